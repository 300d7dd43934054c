//! Reading a cheap term out of the graph. [`super::choices`] does the choosing, on a compact copy of the classes that
//! the root can reach. It starts from the term in hand too, so the result is never dearer than that.

use super::Graph;
use super::choices::{COST_WEIGHT, Choices, ClassId, Enode, Selection};
use super::language::Class;
use crate::engine::cost::Target;
use crate::engine::matcher::Terms;
use crate::ir::{Dag, Id, IdSet, Node, Op};
use cranelift_entity::{EntitySet, PrimaryMap};
use std::cell::Cell;

/// What it takes to list and weigh one e-node.
const STEPS_PER_ENODE: u64 = 4;

/// A value that the caller has already.
struct FreeValue {
    term: Id,
    class: Class,
}

/// Numbers egg's classes in the order in which they are met.
struct Numbering {
    classes: PrimaryMap<ClassId, Class>,
    /// By egg's id.
    numbers: Vec<Option<ClassId>>,
}

impl Numbering {
    fn get(&self, class: Class) -> Option<ClassId> {
        self.numbers[usize::from(class)]
    }

    fn get_or_insert(&mut self, class: Class) -> ClassId {
        *self.numbers[usize::from(class)].get_or_insert_with(|| self.classes.push(class))
    }
}

/// Of equally dear e-nodes, LLVM makes the most of plain operators and zero extensions, so those weigh least.
fn tie_weight(op: Op) -> u32 {
    let is_intrinsic = op >= Op::Ctpop;
    match op {
        Op::And | Op::Or | Op::Xor => 1,
        Op::SExt | Op::AShr | Op::Mul => 3,
        _ if is_intrinsic => 3,
        _ => 2,
    }
}

impl Graph {
    /// A term equal to `current` and no dearer. The values in `free` cost nothing.
    pub fn extract(&mut self, dag: &mut Dag, current: Id, target: &Target, free: &IdSet) -> Id {
        let mut free_values: Vec<FreeValue> =
            free.iter().map(|&term| FreeValue { term, class: self.class(dag, term) }).collect();
        free_values.sort_unstable_by_key(|value| value.term);
        let root = self.class(dag, current);

        let mut numbering = Numbering { classes: PrimaryMap::new(), numbers: vec![None; self.size()] };
        numbering.get_or_insert(root);
        let mut choices =
            Choices { classes: PrimaryMap::new(), enodes: PrimaryMap::new(), target, free, steps: Cell::new(0) };
        self.list_choices(&mut choices, &mut numbering, &free_values);

        let bottom_up = choices.bottom_up();
        let in_hand = self.selection_of(dag, current, &choices, &numbering, &bottom_up);
        let starts = if in_hand == bottom_up { vec![bottom_up] } else { vec![in_hand, bottom_up] };
        let best = starts.into_iter().filter_map(|start| choices.improve(dag, start)).min();
        self.steps += choices.steps.get() + STEPS_PER_ENODE * choices.enodes.len() as u64;
        match best {
            Some(best) if best.cost <= target.price(dag, current, free) => best.term,
            _ => current,
        }
    }

    /// Lists the e-nodes of each numbered class. That numbers their operands, which are listed in their turn.
    fn list_choices(&self, choices: &mut Choices, numbering: &mut Numbering, free_values: &[FreeValue]) {
        while let Some(&class) = numbering.classes.get(choices.classes.next_key()) {
            let free_term = free_values.iter().find(|value| value.class == class).map(|value| value.term);
            let mut enodes = Vec::new();
            if let Some(leaf) = self.as_leaf(class, free_term) {
                enodes.push(choices.enodes.push(leaf));
            } else {
                for node in &self.egraph[class].nodes {
                    enodes.push(choices.enodes.push(self.weighed(node, choices.target, numbering)));
                }
            }
            choices.classes.push(enodes);
        }
    }

    /// A class that holds a constant, an input or a free value needs no other e-node.
    fn as_leaf(&self, class: Class, free_term: Option<Id>) -> Option<Enode> {
        let class = &self.egraph[class];
        let leaf = |op, imm, free_term| Enode { node: Node::leaf(op, class.data.width, imm), free_term, weight: 0 };
        // E-nodes are sorted, and leaves come first.
        let first = &class.nodes[0];
        if let Some(value) = class.data.constant {
            Some(leaf(Op::Const, value, None))
        } else if first.op == Op::Input {
            Some(leaf(Op::Input, first.imm, None))
        } else if free_term.is_some() {
            Some(leaf(Op::Input, 0, free_term))
        } else {
            None
        }
    }

    fn weighed(&self, node: &Node<Class>, target: &Target, numbering: &mut Numbering) -> Enode {
        let from = node.args().last().map_or(node.width, |&arg| self.egraph.width(arg));
        let cost = target.node_cost(node, from, |arg| self.egraph.value(arg));
        Enode {
            node: node.map(|arg| numbering.get_or_insert(self.egraph.find(arg))),
            free_term: None,
            weight: COST_WEIGHT * cost + tie_weight(node.op),
        }
    }

    /// The selection that gives `term`, with `otherwise` for the classes that are not in it.
    fn selection_of(
        &mut self,
        dag: &Dag,
        term: Id,
        choices: &Choices,
        numbering: &Numbering,
        otherwise: &Selection,
    ) -> Selection {
        let mut selection = otherwise.clone();
        // Operands come first in a cone, so keeping the first node of each class gives no cycle.
        let mut chosen = EntitySet::new();
        for id in dag.cone(&[term]) {
            let Some(class) = numbering.get(self.class(dag, id)) else { continue };
            if chosen.contains(class) {
                continue;
            }
            chosen.insert(class);
            let wanted = dag[id].map(|arg| numbering.get(self.class(dag, arg)));
            let is_wanted = |node| node == wanted || (wanted.op.is_commutative() && node == wanted.commuted());
            let enodes = &choices.classes[class];
            if let Some(&enode) = enodes.iter().find(|&&enode| is_wanted(choices.enodes[enode].node.map(Some))) {
                selection[class] = enode;
            }
        }
        selection
    }
}
