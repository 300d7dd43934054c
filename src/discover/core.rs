//! The core of a win: the smallest equality, still with concrete constants, that is responsible for a saving.

use crate::cost::Target;
use crate::ir::random::Sampler;
use crate::ir::{Dag, Id, IdMap, IdSet, Input, Op, Program, Width, poison};
use crate::optimize::Win;
use crate::prove::{Answer, Budget, Claim, Prover};

/// A larger left side is no rule that anyone would want.
const MAX_SIZE: usize = 60;

/// `lhs` equals `rhs` wherever the `conditions` hold. All are total terms.
#[derive(Clone)]
pub(super) struct Core {
    pub dag: Dag,
    pub widths: Vec<Width>,
    pub lhs: Id,
    pub rhs: Id,
    pub conditions: Vec<Id>,
}

impl Core {
    fn holds(&self) -> bool {
        let claim = Claim::new(&self.dag, &self.widths, &self.conditions, self.lhs, self.rhs);
        matches!(Prover::default().decide(&claim, Budget::NORMAL), Answer::Proved(_))
    }

    fn roots(&self) -> Vec<Id> {
        [&[self.lhs, self.rhs], &self.conditions[..]].concat()
    }

    /// What each side costs, given the values in `free`.
    pub fn costs(&self, target: &Target, free: &IdSet) -> [u32; 2] {
        [self.lhs, self.rhs].map(|side| target.price(&self.dag, side, free).value)
    }

    fn saves(&self, target: &Target) -> bool {
        let [before, after] = self.costs(target, &IdSet::default());
        after < before
    }

    /// The left side, undefined unless the conditions hold.
    pub fn program(&self) -> Program {
        let inputs = self.widths.iter().map(|&width| Input::plain("", width)).collect();
        let mut program = Program::straight(self.dag.clone().read_as_llvm(), inputs, self.lhs);
        program.requires.extend(&self.conditions);
        program
    }

    /// Without the conditions on inputs that the left side does not read; `None` if the right side reads one.
    fn closed(mut self) -> Option<Core> {
        let (dag, left) = (&self.dag, self.dag.cone(&[self.lhs]));
        let is_bound = |root: &Id| dag.cone(&[*root]).iter().all(|id| dag[*id].op != Op::Input || left.contains(id));
        self.conditions.retain(is_bound);
        is_bound(&self.rhs).then_some(self)
    }

    /// With a new input for a subterm, which has the `known` zeros and ones.
    fn abstracted(&self, term: Id, known: (u128, u128)) -> Option<Core> {
        let mut core = self.clone();
        let input = core.dag.input(self.dag[term].width, self.widths.len());
        core.widths.push(self.dag[term].width);
        let new = core.dag.rebuild(&self.roots(), |dag, id, node| if id == term { input } else { dag.add(node) });
        (core.lhs, core.rhs) = (new[&self.lhs], new[&self.rhs]);
        core.conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        let stated = crate::ir::Constraints { zeros: known.0, ones: known.1, ranges: Vec::new() };
        core.conditions.extend(stated.conditions(&mut core.dag, input));
        core.closed().filter(Core::holds)
    }

    /// Splits the conditions into as many as possible, of `and`, `or` and comparisons, with negations pushed inward.
    fn spell_conditions_plainly(&mut self) {
        // For each condition, a term for it being false and one for it being true.
        let (dag, mut spelt) = (&mut self.dag, IdMap::<[Id; 2]>::default());
        for id in dag.cone(&self.conditions) {
            let node = dag[id];
            if node.width != Width::BOOL {
                continue;
            }
            let (of, not) = (|at: usize| spelt[&node.operands[at]], |[no, yes]: [Id; 2]| [yes, no]);
            let arms = [1, 2].map(|at| dag[node.operands[at]].constant());
            let connective = match (node.op, arms) {
                (Op::And | Op::Or, _) => Some((node.op, of(0), of(1))),
                (Op::Select, [Some(0), _]) => Some((Op::And, not(of(0)), of(2))),
                (Op::Select, [_, Some(1)]) => Some((Op::Or, not(of(0)), of(1))),
                _ => None,
            };
            let both = match (connective, dag.complemented(id), node.inverse()) {
                (Some((op, a, b)), ..) => {
                    let dual = if op == Op::And { Op::Or } else { Op::And };
                    [dag.fold_op(dual, &[a[0], b[0]]), dag.fold_op(op, &[a[1], b[1]])]
                }
                (_, Some(_), _) => not(of(0)),
                (.., Some(inverse)) => [dag.fold(inverse), id],
                _ => [dag.fold_not(id), id],
            };
            spelt.insert(id, both);
        }
        self.conditions = self.conditions.iter().flat_map(|id| dag.conjuncts(spelt[id][1], true)).collect();
    }

    /// Makes every subterm that can be one a variable, outermost first, and drops the conditions that are not needed.
    fn shrunk(mut self, target: &Target) -> Core {
        loop {
            let (left, right) = (self.dag.cone(&[self.lhs]), self.dag.cone(&[self.rhs]));
            let inner = left.iter().rev().skip(1).copied().filter(|&id| self.dag[id].op.arity() > 0);
            let plainly =
                inner.clone().find_map(|term| self.abstracted(term, (0, 0)).filter(|core| core.saves(target)));
            let by_known_bits = || {
                let facts = crate::analysis::facts(&self.dag, &self.program().inputs, &[self.lhs], &[]);
                let shared = inner.filter(|term| right.contains(term)).map(|term| (term, facts[&term].known));
                let mut shared =
                    shared.filter(|(_, known)| known.zeros.value != 0 && self.dag[self.rhs].op.arity() > 0);
                shared.find_map(|(term, known)| {
                    self.abstracted(term, (known.zeros.value, 0)).filter(|core| core.saves(target))
                })
            };
            match plainly.or_else(by_known_bits) {
                Some(smaller) => self = smaller,
                None => break,
            }
        }
        self.spell_conditions_plainly();
        for at in (0..self.conditions.len()).rev() {
            let condition = self.conditions.remove(at);
            if !self.holds() {
                self.conditions.insert(at, condition);
            }
        }
        self
    }

    /// In a DAG of its own, so that equal cores have equal nodes.
    fn compact(&self) -> Core {
        let (mut dag, mut widths) = (Dag::default(), Vec::new());
        let new = self.dag.copy(&self.roots(), &mut dag, |dag, _, node| match node.op {
            Op::Input => {
                widths.push(node.width);
                dag.input(node.width, widths.len() - 1)
            }
            _ => dag.add(node),
        });
        let conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        Core { dag, widths, lhs: new[&self.lhs], rhs: new[&self.rhs], conditions }
    }

    /// An inner value of the left side, the first that has a cheaper equal on the right.
    fn innermost(&self, target: &Target) -> Option<Core> {
        let mut sampler = Sampler::new(&self.dag, self.widths.clone());
        let runs = (0..256).map(|_| self.dag.evaluate(&sampler.draw()));
        let runs: Vec<_> = runs.filter(|values| self.conditions.iter().all(|id| values[id.index()] == 1)).collect();
        let (left, right) = (self.dag.cone(&[self.lhs]), self.dag.cone(&[self.rhs]));
        let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
        let is_alike = |&(a, b): &(Id, Id)| {
            let is_inner = a != self.lhs && !right.contains(&a) && self.dag[a].width == self.dag[b].width;
            is_inner && runs.iter().all(|values| values[a.index()] == values[b.index()])
        };
        let parts = pairs.filter(is_alike).map(|(lhs, rhs)| Core { lhs, rhs, ..self.clone() });
        parts.filter(|part| part.saves(target)).filter_map(Core::closed).find(Core::holds)
    }
}

pub(super) fn cores(win: &Win, target: &Target) -> Vec<Core> {
    let (source, mut dag) = (&win.region.program, Dag::default());
    let (before, after) = (poison::total(source, &mut dag), poison::total(&win.result, &mut dag));
    let widths = source.inputs.iter().map(|input| input.width).collect();
    let mut whole = Core { dag, widths, lhs: before.root, rhs: after.root, conditions: before.care };
    let mut parts = Vec::new();
    while let Some(part) = whole.innermost(target) {
        let new: IdMap<Id> =
            whole.dag.rebuild(&[whole.lhs], |dag, id, node| if id == part.lhs { part.rhs } else { dag.fold(node) });
        whole.lhs = new[&whole.lhs];
        parts.push(part);
    }
    parts.extend(Some(whole).filter(|whole| whole.saves(target)).and_then(Core::closed).filter(Core::holds));
    parts.retain(|part| part.dag.cone(&[part.lhs]).len() <= 4 * MAX_SIZE);
    let is_sayable =
        |core: &Core| core.dag.len() <= 2 * MAX_SIZE && core.dag.nodes().iter().all(|node| node.op != Op::Load);
    parts.into_iter().map(|part| part.shrunk(target).compact()).filter(is_sayable).collect()
}
