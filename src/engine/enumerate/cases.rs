//! Conditionals, by cases. A few terms that are each right on some samples cover them all, and a decision tree over the
//! bank's conditions tells those samples apart.

use super::deduce::{Choice, Deducer};
use super::space::{Production, START, Term, TermNode};
use crate::ir::{Node, Op};
use rustc_hash::FxHashSet;

/// How many of the smallest terms are tried as conditions.
const MAX_CONDITIONS: usize = 30_000;

/// A set of samples.
type Lanes = u64;

/// An operator that picks one of two operands by a test of a third.
struct Conditional<'p> {
    production: &'p Production,
    /// The positions of the tested operand, and of those that it gives if the test holds and if not.
    positions: [usize; 3],
}

/// How mixed the arms are that some samples need, as their count times the entropy.
fn disorder(lanes: Lanes, arms: &[(usize, Lanes)]) -> f64 {
    let weighted = |count: u32| f64::from(count) * f64::from(count.max(1)).log2();
    let (mut left, mut sum) = (lanes, weighted(lanes.count_ones()));
    // A sample that several arms serve counts for the one that serves most.
    while let Some(most) = arms.iter().map(|(_, right)| right & left).max_by_key(|right| right.count_ones())
        && most != 0
    {
        sum -= weighted(most.count_ones());
        left &= !most;
    }
    sum
}

impl<'d> Deducer<'d> {
    fn conditional(&self) -> Option<Conditional<'d>> {
        let space = self.bank.space;
        space.productions.iter().filter(|it| it.class == START && it.operands.len() == 3).find_map(|production| {
            let operator = &space.operators[production.operator];
            let Node { op: Op::Select, operands: [test, yes, no], .. } = operator.dag[operator.root] else {
                return None;
            };
            let position =
                |id| Some(&operator.dag[id]).filter(|it: &&Node| it.op == Op::Input).map(|it| it.imm as usize);
            let tested: Vec<usize> = operator.dag.cone(&[test]).into_iter().filter_map(position).collect();
            let positions = [*tested.first().filter(|_| tested.len() == 1)?, position(yes)?, position(no)?];
            let is_recursive = positions[1..].iter().all(|&at| production.operands[at] == START && at != positions[0]);
            is_recursive.then_some(Conditional { production, positions })
        })
    }

    /// Entries that between them are right on every sample, each with where it is.
    fn arms(&mut self) -> Option<Vec<(usize, Lanes)>> {
        let shelf = &self.bank.shelves[START];
        let right = |entry: usize| {
            let lanes = self.whole.iter().zip(shelf.row(entry)).rev();
            (entry, lanes.fold(0, |right, (wanted, &value)| right << 1 | u64::from(wanted.is_met(value))))
        };
        let mut seen = FxHashSet::default();
        let all: Vec<(usize, Lanes)> =
            (0..shelf.origins.len()).map(right).filter(|&(_, it)| it != 0 && seen.insert(it)).collect();
        self.spend(shelf.rows.len() as u64 / 8);
        let (mut left, mut arms) = (u64::MAX >> (64 - self.bank.lanes), Vec::new());
        while left != 0 {
            let &(entry, right) = all.iter().rev().max_by_key(|(_, right)| (right & left).count_ones())?;
            (right & left != 0).then_some(())?;
            arms.push((entry, right));
            left &= !right;
        }
        Some(arms)
    }

    /// For each way in which a small term splits the samples, the first such term.
    fn conditions(&mut self, conditional: &Conditional) -> Vec<(usize, Lanes)> {
        let operator = &self.bank.space.operators[conditional.production.operator];
        let test = operator.dag[operator.root].operands[0];
        let shelf = &self.bank.shelves[conditional.production.operands[conditional.positions[0]]];
        let mut evaluator = crate::ir::Evaluator::<u64>::new(&operator.dag, &[test]);
        let holds = |entry: usize| {
            evaluator.run(|_| std::array::from_fn(|lane| shelf.row(entry)[lane & (self.bank.lanes - 1)]));
            (entry, evaluator.lanes_where(&[test]))
        };
        let count = shelf.origins.len().min(MAX_CONDITIONS);
        let mut seen = FxHashSet::default();
        let conditions = (0..count).map(holds).filter(|&(_, lanes)| seen.insert(lanes)).collect();
        self.spend(16 * count as u64);
        conditions
    }

    fn tree(
        &mut self,
        conditional: &Conditional,
        lanes: Lanes,
        [arms, conditions]: [&[(usize, Lanes)]; 2],
    ) -> Option<Term> {
        if let Some(&(entry, _)) = arms.iter().find(|(_, right)| lanes & !right == 0) {
            return Some(self.term(START, Choice::Entry(entry)));
        }
        self.spend((conditions.len() * arms.len()) as u64).then_some(())?;
        let splitting = conditions.iter().filter(|&(_, holds)| lanes & holds != 0 && lanes & !holds != 0);
        let scored = splitting
            .map(|&(entry, holds)| (disorder(lanes & holds, arms) + disorder(lanes & !holds, arms), entry, holds));
        let (_, entry, holds) = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let [tested, yes, no] = conditional.positions;
        let mut operands = [Term::default(); 3];
        operands[tested] = self.term(conditional.production.operands[tested], Choice::Entry(entry));
        operands[yes] = self.tree(conditional, lanes & holds, [arms, conditions])?;
        operands[no] = self.tree(conditional, lanes & !holds, [arms, conditions])?;
        Some(self.terms.add(TermNode::Apply(conditional.production.operator, operands.into())))
    }

    /// A term that meets the whole goal, if it needs at most so many arms.
    pub(super) fn by_cases(&mut self, most_arms: usize) -> Option<Term> {
        let conditional = self.conditional()?;
        let arms = self.arms().filter(|arms| (2..=most_arms).contains(&arms.len()))?;
        let conditions = self.conditions(&conditional);
        self.tree(&conditional, u64::MAX >> (64 - self.bank.lanes), [&arms, &conditions])
    }
}
