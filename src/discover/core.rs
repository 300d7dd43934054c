//! A core: the smallest equality, still with concrete constants, that lies behind a win or a given pair.

use crate::cost::Target;
use crate::ir::random::Sampler;
use crate::ir::{Constraints, Dag, Id, IdMap, IdSet, Input, Node, Op, Program, Width, poison};
use crate::optimize::Win;
use crate::prove::{Answer, Budget, Claim, Prover};

/// A rule with more nodes is none that anyone would want.
pub(super) const MAX_NODES: usize = 120;
/// Shrinking takes a proof for each node, so a left side with more nodes is not tried.
pub(super) const MAX_NODES_TO_SHRINK: usize = 240;

/// `lhs` equals `rhs` wherever the `conditions` hold. All are total terms.
#[derive(Clone)]
pub(super) struct Core {
    pub dag: Dag,
    /// Of each input.
    pub widths: Vec<Width>,
    pub lhs: Id,
    pub rhs: Id,
    pub conditions: Vec<Id>,
}

/// Two compact cores with one key are the same core.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CoreKey {
    nodes: Vec<Node>,
    roots: Vec<Id>,
}

/// What a rule is wanted for.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// To make code cheaper on this target.
    Saving(&'a Target),
    /// To say what a given pair says, cheaper or not.
    Equality,
}

/// A condition and its negation, each with no complement on top.
#[derive(Clone, Copy)]
struct Polarities {
    holds: Id,
    fails: Id,
}

impl Polarities {
    fn negated(self) -> Polarities {
        Polarities { holds: self.fails, fails: self.holds }
    }

    fn and(self, other: Polarities, dag: &mut Dag) -> Polarities {
        let fails = dag.fold_op(Op::Or, &[self.fails, other.fails]);
        let holds = dag.fold_op(Op::And, &[self.holds, other.holds]);
        Polarities { holds, fails }
    }

    fn or(self, other: Polarities, dag: &mut Dag) -> Polarities {
        self.negated().and(other.negated(), dag).negated()
    }

    /// A select as a conjunction with a part for each arm, so that either may turn out to be needless.
    fn choose(self, yes: Polarities, no: Polarities, dag: &mut Dag) -> Id {
        let if_true = self.negated().or(yes, dag);
        if_true.and(self.or(no, dag), dag).holds
    }

    /// `known` has those of the node's `i1` operands.
    fn of(dag: &mut Dag, id: Id, known: &IdMap<Polarities>) -> Polarities {
        let node = dag[id];
        let [a, b, c] = node.operands;
        if let Some(inner) = dag.complemented(id) {
            return known[&inner].negated();
        }
        match node.op {
            Op::And => known[&a].and(known[&b], dag),
            Op::Or => known[&a].or(known[&b], dag),
            Op::Select if dag[b].constant() == Some(0) => known[&a].negated().and(known[&c], dag),
            Op::Select if dag[b].constant() == Some(1) => known[&a].or(known[&c], dag),
            Op::Select if dag[c].constant() == Some(0) => known[&a].and(known[&b], dag),
            Op::Select if dag[c].constant() == Some(1) => known[&a].negated().or(known[&b], dag),
            Op::Select => Polarities {
                holds: known[&a].choose(known[&b], known[&c], dag),
                fails: known[&a].choose(known[&b].negated(), known[&c].negated(), dag),
            },
            _ => match node.inverse() {
                Some(inverse) => Polarities { holds: id, fails: dag.fold(inverse) },
                None => Polarities { holds: id, fails: dag.fold_not(id) },
            },
        }
    }
}

impl Core {
    pub fn decide(&self, conditions: &[Id]) -> Answer {
        let claim = Claim::new(&self.dag, &self.widths, conditions, self.lhs, self.rhs);
        Prover::default().decide(&claim, Budget::NORMAL)
    }

    fn holds(&self) -> bool {
        matches!(self.decide(&self.conditions), Answer::Proved(_))
    }

    pub fn roots(&self) -> Vec<Id> {
        [&[self.lhs, self.rhs], &self.conditions[..]].concat()
    }

    pub fn key(&self) -> CoreKey {
        CoreKey { nodes: self.dag.nodes().to_vec(), roots: self.roots() }
    }

    pub fn widest(&self) -> Width {
        self.dag.nodes().iter().map(|node| node.width).max().unwrap_or(Width::BOOL)
    }

    pub fn cost_before(&self, target: &Target) -> u32 {
        target.price(&self.dag, self.lhs, &IdSet::default()).value
    }

    pub fn cost_after(&self, target: &Target) -> u32 {
        target.price(&self.dag, self.rhs, &IdSet::default()).value
    }

    fn meets(&self, goal: Goal) -> bool {
        match goal {
            Goal::Saving(target) => self.cost_after(target) < self.cost_before(target),
            Goal::Equality => self.lhs != self.rhs,
        }
    }

    pub fn reads_a_table(&self) -> bool {
        self.dag.nodes().iter().any(|node| node.op == Op::Load)
    }

    /// The left side, undefined unless the conditions hold.
    pub fn program(&self) -> Program {
        let inputs = self.widths.iter().map(|&width| Input::plain("", width)).collect();
        let mut program = Program::straight(self.dag.clone().read_as_llvm(), inputs, self.lhs);
        program.requires.extend(&self.conditions);
        program
    }

    /// Without the conditions on inputs that the left side does not read; `None` if the right side reads one.
    pub fn closed(mut self) -> Option<Core> {
        let dag = &self.dag;
        let left = dag.cone(&[self.lhs]);
        let is_bound = |root: Id| dag.cone(&[root]).iter().all(|id| dag[*id].op != Op::Input || left.contains(id));
        if !is_bound(self.rhs) {
            return None;
        }
        self.conditions.retain(|&condition| is_bound(condition));
        Some(self)
    }

    /// With a new input in place of a subterm, if that is still true. The input's bits under `zeros` are zero.
    fn abstracted(&self, term: Id, zeros: u128, goal: Goal) -> Option<Core> {
        let mut core = self.clone();
        let width = self.dag[term].width;
        let input = core.dag.input(width, self.widths.len());
        core.widths.push(width);
        let new = core.dag.rebuild(&self.roots(), |dag, id, node| if id == term { input } else { dag.add(node) });
        core.lhs = new[&self.lhs];
        core.rhs = new[&self.rhs];
        core.conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        // A flag's promise relates the term to its operands. Kept, it would smuggle the term into the guard.
        let mut operands = self.dag.cone(&[term]);
        operands.retain(|&id| self.dag[id].op == Op::Input);
        core.conditions.retain(|&condition| {
            let read = core.dag.cone(&[condition]);
            !(read.contains(&input) && operands.iter().any(|operand| read.contains(operand)))
        });
        let known = Constraints { zeros, ..Constraints::default() };
        core.conditions.extend(known.conditions(&mut core.dag, input));
        core.closed().filter(|core| core.meets(goal) && core.holds())
    }

    /// With the outermost subterm that can be a variable made one.
    fn with_one_more_variable(&self, goal: Goal) -> Option<Core> {
        let mut inner = self.dag.cone(&[self.lhs]);
        inner.retain(|&id| id != self.lhs && self.dag[id].op.arity() > 0);
        inner.reverse();
        if let Some(core) = inner.iter().find_map(|&term| self.abstracted(term, 0, goal)) {
            return Some(core);
        }
        // A term that both sides share may matter only for its known bits. Whoever gives a pair wants its shape kept.
        if matches!(goal, Goal::Equality) || self.dag[self.rhs].op.arity() == 0 {
            return None;
        }
        let right = self.dag.cone(&[self.rhs]);
        let facts = crate::analysis::facts(&self.dag, &self.program().inputs, &[self.lhs], &[]);
        for term in inner {
            let zeros = facts[&term].known.zeros.value;
            if zeros != 0
                && right.contains(&term)
                && let Some(core) = self.abstracted(term, zeros, goal)
            {
                return Some(core);
            }
        }
        None
    }

    /// Splits the conditions into as many as possible, of `and`, `or` and comparisons, with negations pushed inward.
    fn split_conditions(&mut self) {
        let mut known: IdMap<Polarities> = IdMap::default();
        for id in self.dag.cone(&self.conditions) {
            if self.dag[id].width == Width::BOOL {
                let polarities = Polarities::of(&mut self.dag, id, &known);
                known.insert(id, polarities);
            }
        }
        let whole = std::mem::take(&mut self.conditions);
        for condition in whole {
            self.conditions.extend(self.dag.conjuncts(known[&condition].holds, true));
        }
    }

    fn drop_needless_conditions(&mut self) {
        for at in (0..self.conditions.len()).rev() {
            let condition = self.conditions.remove(at);
            if !self.holds() {
                self.conditions.insert(at, condition);
            }
        }
    }

    /// Without the last operation of both sides, if it is the same but for one operand and has no part in the equality.
    fn peeled(&self) -> Option<Core> {
        let (left, mut right) = (self.dag[self.lhs], self.dag[self.rhs]);
        if right.op.is_commutative() && left.args().iter().rev().zip(right.args()).any(|(old, new)| old == new) {
            right = right.commuted();
        }
        let mut differing = left.args().iter().zip(right.args()).filter(|(old, new)| old != new);
        let (&lhs, &rhs) = differing.next()?;
        let is_alike = left.op == right.op && self.dag[lhs].width == self.dag[rhs].width;
        if !is_alike || differing.next().is_some() || self.dag[lhs].op.arity() == 0 {
            return None;
        }
        Core { lhs, rhs, ..self.clone() }.closed().filter(Core::holds)
    }

    /// Makes every subterm that can be one a variable, and drops the conditions that are not needed.
    pub fn minimized(mut self, goal: Goal) -> Core {
        while let Some(inner) = self.peeled().filter(|inner| inner.meets(goal)) {
            self = inner;
        }
        while let Some(smaller) = self.with_one_more_variable(goal) {
            self = smaller;
        }
        self.split_conditions();
        self.drop_needless_conditions();
        self
    }

    /// With conditions that are as weak as they can be.
    pub fn weakened(mut self) -> Core {
        if self.weaken_conditions() {
            self.drop_needless_conditions();
        }
        self
    }

    /// In a DAG of its own, so that equal cores have equal nodes.
    pub fn compact(&self) -> Core {
        let mut dag = self.dag.sibling();
        let mut widths = Vec::new();
        let new = self.dag.copy(&self.roots(), &mut dag, |dag, _, node| {
            if node.op != Op::Input {
                return dag.add(node);
            }
            widths.push(node.width);
            dag.input(node.width, widths.len() - 1)
        });
        let conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        Core { dag, widths, lhs: new[&self.lhs], rhs: new[&self.rhs], conditions }
    }

    /// The first inner value of the left side that has a cheaper equal on the right.
    fn innermost(&self, target: &Target) -> Option<Core> {
        const SAMPLES: usize = 256;
        let mut sampler = Sampler::new(&self.dag, self.widths.clone());
        let mut runs: Vec<Vec<u128>> = (0..SAMPLES).map(|_| self.dag.evaluate(&sampler.draw())).collect();
        runs.retain(|values| self.conditions.iter().all(|id| values[id.index()] == 1));
        let agree = |a: Id, b: Id| {
            self.dag[a].width == self.dag[b].width && runs.iter().all(|values| values[a.index()] == values[b.index()])
        };
        let right = self.dag.cone(&[self.rhs]);
        for lhs in self.dag.cone(&[self.lhs]) {
            if lhs == self.lhs || right.contains(&lhs) {
                continue;
            }
            for &rhs in right.iter().filter(|&&rhs| agree(lhs, rhs)) {
                if let Some(part) = (Core { lhs, rhs, ..self.clone() }).proved_saving(target) {
                    return Some(part);
                }
            }
        }
        None
    }

    fn proved_saving(self, target: &Target) -> Option<Core> {
        if !self.meets(Goal::Saving(target)) {
            return None;
        }
        self.closed().filter(Core::holds)
    }
}

/// One win may be several savings, each inside the next.
pub(super) fn cores(win: &Win, target: &Target) -> Vec<Core> {
    // A rule has one result, and no loop.
    if win.result.roots.len() > 1 || win.removes_loop() {
        return Vec::new();
    }
    let source = &win.region.program;
    let mut dag = Dag::default();
    let before = poison::total(source, &mut dag);
    let after = poison::total(&win.result, &mut dag);
    let widths = source.inputs.iter().map(|input| input.width).collect();
    let mut whole = Core { dag, widths, lhs: before.root, rhs: after.root, conditions: before.care };
    let mut parts = Vec::new();
    while let Some(part) = whole.innermost(target) {
        let replace = |dag: &mut Dag, id: Id, node: Node| if id == part.lhs { part.rhs } else { dag.fold(node) };
        whole.lhs = whole.dag.rebuild(&[whole.lhs], replace)[&whole.lhs];
        parts.push(part);
    }
    parts.extend(whole.proved_saving(target));
    parts.retain(|part| part.dag.cone(&[part.lhs]).len() <= MAX_NODES_TO_SHRINK);
    let shrunk = parts.into_iter().map(|part| part.minimized(Goal::Saving(target)).weakened().compact());
    shrunk.filter(|core| core.dag.len() <= MAX_NODES && !core.reads_a_table()).collect()
}
