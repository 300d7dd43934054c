//! Choosing one node for each class so that the term is cheap as a DAG.
//!
//! That is NP-hard, so it is done in two steps. Bottom up, each class takes the node whose set of needed classes weighs
//! least, which sees sharing within a subterm. Then one choice at a time is changed while the target's own price
//! falls, which sees sharing between subterms, and folds. The second step also starts from the term in hand, so the
//! result is never dearer than that.

use super::Graph;
use super::language::Class;
use crate::cost::{Cost, Target};
use crate::ir::{Dag, Id, IdSet, Node, Op};
use crate::matcher::Terms;

/// A unit of cost outweighs this many tie-breaking points.
const UNIT: u32 = 256;

/// One way to compute a class, over the numbers of other classes.
#[derive(Clone, Copy)]
struct Spelling {
    node: Node<usize>,
    /// The caller's term for a value that is already there.
    given: Option<Id>,
    weight: u32,
}

struct Choices<'a> {
    /// Class 0 is the root.
    spellings: Vec<Vec<Spelling>>,
    target: &'a Target,
    free: &'a IdSet,
}

impl Choices<'_> {
    fn bottom_up(&self) -> Vec<usize> {
        let count = self.spellings.len();
        let (mut choice, mut weights) = (vec![0; count], vec![u32::MAX; count]);
        // What each class needs under its choice, with each weight as it then was.
        let mut needs: Vec<Vec<(usize, u32)>> = vec![Vec::new(); count];
        let (mut changed_at, mut union) = (vec![0; count], Vec::new());
        for pass in 1.. {
            for class in (0..count).rev() {
                for (at, spelling) in self.spellings[class].iter().enumerate() {
                    let args = spelling.node.args();
                    let is_stale = pass > 1 && args.iter().all(|&arg| changed_at[arg] + 1 < pass);
                    if is_stale
                        || args.iter().any(|&arg| weights[arg].saturating_add(spelling.weight) >= weights[class])
                    {
                        continue;
                    }
                    union.clear();
                    args.iter().for_each(|&arg| union.extend_from_slice(&needs[arg]));
                    union.push((class, spelling.weight));
                    union.sort_unstable();
                    let is_cyclic = union.iter().filter(|need| need.0 == class).count() > 1;
                    union.dedup_by_key(|need| need.0);
                    let weight = union.iter().map(|need| need.1).sum();
                    if !is_cyclic && weight < weights[class] {
                        (choice[class], weights[class], changed_at[class]) = (at, weight, pass);
                        needs[class].clone_from(&union);
                    }
                }
            }
            if !changed_at.contains(&pass) {
                break;
            }
        }
        choice
    }

    /// The classes that the root needs, operands first, and their weight; `None` if the choice has a cycle.
    fn cone(&self, choice: &[usize]) -> Option<(Vec<usize>, u32)> {
        const OPEN: u8 = 1;
        const DONE: u8 = 2;
        let (mut state, mut order, mut weight) = (vec![0; choice.len()], Vec::new(), 0);
        let mut path = vec![0];
        while let Some(&class) = path.last() {
            state[class] = OPEN;
            let spelling = &self.spellings[class][choice[class]];
            match spelling.node.args().iter().find(|&&arg| state[arg] != DONE) {
                Some(&arg) if state[arg] == OPEN => return None,
                Some(&arg) => path.push(arg),
                None => {
                    (state[class], weight) = (DONE, weight + spelling.weight);
                    order.extend(path.pop());
                }
            }
        }
        Some((order, weight))
    }

    fn term(&self, dag: &mut Dag, choice: &[usize], order: &[usize]) -> (Cost, Id) {
        let mut terms = vec![Id::default(); choice.len()];
        for &class in order {
            let Spelling { node, given, .. } = self.spellings[class][choice[class]];
            terms[class] = given.unwrap_or_else(|| dag.fold(node.map(|arg| terms[arg])));
        }
        (self.target.price(dag, terms[0], self.free), terms[0])
    }

    fn climb(&self, dag: &mut Dag, mut choice: Vec<usize>) -> Option<(Cost, u32, Id)> {
        let (mut order, mut weight) = self.cone(&choice)?;
        let (mut cost, mut root) = self.term(dag, &choice, &order);
        let shares_pairs = self.spellings.iter().flatten().any(|spelling| spelling.node.op.overflow_base().is_some());
        // How much heavier a choice may look and still be worth pricing.
        let slack = UNIT * if self.target.is_additive() { u32::from(shares_pairs) } else { 4 };
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for class in order.clone() {
                for at in 0..self.spellings[class].len() {
                    let old = std::mem::replace(&mut choice[class], at);
                    if at != old
                        && let Some((new_order, new_weight)) = self.cone(&choice).filter(|cone| cone.1 < weight + slack)
                        && let (new_cost, new_root) = self.term(dag, &choice, &new_order)
                        && (new_cost, new_weight) < (cost, weight)
                    {
                        (order, weight, cost, root, improved) = (new_order, new_weight, new_cost, new_root, true);
                    } else {
                        choice[class] = old;
                    }
                }
            }
        }
        Some((cost, weight, root))
    }
}

impl Graph {
    /// A term equal to `current` and no dearer. The values in `free` cost nothing.
    pub fn extract(&mut self, dag: &mut Dag, current: Id, target: &Target, free: &IdSet) -> Id {
        let mut given: Vec<(Id, Class)> = free.iter().map(|&id| (id, self.class(dag, id))).collect();
        given.sort_unstable();
        let mut classes = vec![self.class(dag, current)];
        let mut numbers = vec![usize::MAX; self.egraph.nodes().len()];
        numbers[usize::from(classes[0])] = 0;
        let mut choices = Choices { spellings: Vec::new(), target, free };
        while let Some(&id) = classes.get(choices.spellings.len()) {
            let (class, given) =
                (&self.egraph[id], given.iter().find(|(_, class)| *class == id).map(|(term, _)| *term));
            let leaf =
                |op: Op, imm: u128, given| Spelling { node: Node::leaf(op, class.data.width, imm), given, weight: 0 };
            let mut spelling = |node: &Node<Class>| {
                let from = self.egraph.width(*node.args().last().unwrap_or(&id));
                // Of equally dear spellings, LLVM makes the most of plain operators and zero extensions.
                let points = match node.op {
                    Op::And | Op::Or | Op::Xor => 1,
                    Op::SExt | Op::AShr | Op::Mul => 3,
                    op => 2 + u32::from(op >= Op::Ctpop),
                };
                let weight = UNIT * target.node_cost(node, from, |arg| self.egraph.value(arg)) + points;
                let node = node.map(|arg| {
                    let arg = self.egraph.find(arg);
                    if numbers[usize::from(arg)] == usize::MAX {
                        numbers[usize::from(arg)] = classes.len();
                        classes.push(arg);
                    }
                    numbers[usize::from(arg)]
                });
                Spelling { node, given: None, weight }
            };
            choices.spellings.push(match (class.data.constant, class.nodes[0].op) {
                (Some(value), _) => vec![leaf(Op::Const, value, None)],
                (_, Op::Input) => vec![leaf(Op::Input, class.nodes[0].imm, None)],
                _ if given.is_some() => vec![leaf(Op::Input, 0, given)],
                _ => class.nodes.iter().map(&mut spelling).collect(),
            });
        }
        let fresh = choices.bottom_up();
        // Operands come first in a cone and the first spelling of a class wins, so this choice has no cycle.
        let (mut as_given, mut placed) = (fresh.clone(), vec![false; fresh.len()]);
        for id in dag.cone(&[current]) {
            let mut number = |id: Id| numbers[usize::from(self.class(dag, id))];
            let (class, node) = (number(id), dag[id].map(number));
            let is_same =
                |other: &Spelling| other.node == node || (node.op.is_commutative() && other.node == node.commuted());
            if class != usize::MAX && !std::mem::replace(&mut placed[class], true) {
                as_given[class] = choices.spellings[class].iter().position(is_same).unwrap_or(fresh[class]);
            }
        }
        let starts = (as_given != fresh).then_some(as_given).into_iter().chain([fresh]);
        let best = starts.filter_map(|choice| choices.climb(dag, choice)).min();
        best.filter(|&(cost, ..)| cost <= target.price(dag, current, free)).map_or(current, |(.., root)| root)
    }
}
