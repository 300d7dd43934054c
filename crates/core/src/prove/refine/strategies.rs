//! The search for the source's choices.
//!
//! It is enough that *some* choices match the target, so the source is given a *strategy*, a term for each. A witness
//! against that brings another strategy, until they cover every case together. A counterexample counts only once no
//! choices at all are shown to explain it.

use super::choices::Guesser;
use super::pair::{Counterexample, Pair, Strategy};
use super::{Refinement, UndefInputs, Verdict};
use crate::ir::{Id, Op};
use crate::prove::{Answer, Budget, Claim};

/// How many strategies are learnt for the source before giving up.
const MAX_STRATEGIES: usize = 12;

/// The strategy that makes these choices. An input may be read as another value only if it is seen to be undef.
fn fixed_strategy(pair: &mut Pair, guesser: &Guesser, values: &[u128]) -> Strategy {
    let mut strategy = guesser.strategy();
    for (choice, &value) in guesser.choices.iter().zip(&values[guesser.first_choice..]) {
        let constant = pair.dag.constant(pair.source.program.dag[choice.id].width, value);
        let mut is_free = pair.dag.truth(choice.input.is_none());
        if choice.input.is_some() {
            for reads in pair.reads_of(choice.input).windows(2) {
                let differ = pair.dag.fold_op(Op::Ne, &[reads[0].variable, reads[1].variable]);
                is_free = pair.dag.fold_op(Op::Or, &[is_free, differ]);
            }
        }
        let chosen = pair.dag.fold_op(Op::Select, &[is_free, constant, strategy[&choice.id]]);
        strategy.insert(choice.id, chosen);
    }
    strategy
}

impl Refinement<'_> {
    /// Values for the source's choices that allow what the target does on `witness`, or the proof that none do.
    fn explaining_values(&mut self, pair: &Pair, guesser: &Guesser, witness: &[u128]) -> Answer {
        let Some(replay) = pair.replay(witness) else { return Answer::Unknown };
        let case = replay.case;
        let known = |number: usize| {
            let Some(at) = number.checked_sub(guesser.first_choice) else {
                return Some(*witness.get(number).unwrap_or(&0));
            };
            // Past the choices are more values of unknown functions, which the replay takes for zero.
            let Some(choice) = guesser.choices.get(at) else { return Some(0) };
            let defined = choice.input.filter(|&input| case.undef.iter().all(|undef| undef.input != input))?;
            Some(case.arguments[defined].unwrap_or(0))
        };
        let mut dag = guesser.open.dag.clone();
        let pinned = dag.rebuild(&[guesser.breaks], |dag, id, node| match node.op {
            Op::Input => known(node.imm as usize).map_or(id, |value| dag.constant(node.width, value)),
            _ => dag.fold(node),
        });
        self.prover
            .decide(&Claim::that(&mut dag, &guesser.open.widths, &[], pinned[&guesser.breaks], true), self.budget)
    }

    /// As [`Refinement::explaining_values`], but extreme values are tried before the prover is.
    fn explain(&mut self, pair: &Pair, guesser: &mut Guesser, witness: &[u128]) -> Answer {
        let undef = pair.replay(witness).map(|replay| replay.case.undef).unwrap_or_default();
        let inputs: Vec<usize> = undef.iter().map(|undef| undef.input).collect();
        match guesser.extreme_reads(&inputs) {
            Some(values) => Answer::Refuted(vec![values]),
            None => self.explaining_values(pair, guesser, witness),
        }
    }

    /// Whether the source may do what a [`fixed_strategy`] does. That reads an input as any value once two reads of it
    /// differ, which an early choice cannot have seen, and which an input that is undef only in part does not allow.
    fn may_fix_choices(&self, guesser: &Guesser) -> bool {
        let mut of_inputs = guesser.choices.iter().filter(|choice| choice.input.is_some());
        of_inputs.all(|choice| !choice.is_early && self.undef == UndefInputs::Wholly)
    }

    /// Looks for strategies that together cover every case, or for a case that no choices cover.
    pub fn search(&mut self, pair: &mut Pair, order_matters: bool) -> Verdict {
        let mut guesser = Guesser::new(pair, order_matters);
        let mut strategy = guesser.strategy();
        // For each earlier strategy, the condition under which it fails.
        let mut failures: Vec<Id> = Vec::new();
        // Once a strategy does what the source may not, they are good only for finding a counterexample.
        let mut may_prove = true;
        for _ in 0..MAX_STRATEGIES {
            let old = pair.encode_source(&strategy);
            failures.push(pair.breaks(&old));
            let witness = match guesser.failing_sample(pair, &failures) {
                Some(sample) => sample,
                None => match self.source_allows(pair, &old, &failures[..failures.len() - 1]) {
                    Answer::Proved(methods) if may_prove => return Verdict::Proved(methods),
                    Answer::Refuted(mut witnesses) => witnesses.swap_remove(0),
                    _ => break,
                },
            };
            if let Some(case) = pair.plain_counterexample(witness.clone()) {
                return Verdict::Refuted(case);
            }
            let next = if guesser.explain(pair, &witness) {
                guesser.strategy()
            } else {
                let values = match self.explain(pair, &mut guesser, &witness) {
                    Answer::Proved(_) => {
                        return self.counterexample_for_all_choices(pair, &guesser, &failures, witness);
                    }
                    Answer::Refuted(values) => values,
                    Answer::Unknown => break,
                };
                may_prove &= self.may_fix_choices(&guesser);
                fixed_strategy(pair, &guesser, &values[0])
            };
            // Which strategy applies depends on the target's reads, so all must make the early choices alike.
            let changes_early_choice =
                guesser.choices.iter().any(|choice| choice.is_early && next[&choice.id] != strategy[&choice.id]);
            if changes_early_choice && may_prove {
                failures.clear();
            }
            strategy = next;
            // Claims grow with each strategy, and few that need several are proved only by a long search.
            self.budget = Budget::Quick;
        }
        Verdict::Unknown
    }

    /// The counterexample for a witness that no choices explain, made smaller if that one is not explained either.
    fn counterexample_for_all_choices(
        &mut self,
        pair: &Pair,
        guesser: &Guesser,
        failures: &[Id],
        witness: Vec<u128>,
    ) -> Verdict {
        let real = |witness: &[u128]| pair.replay(witness).map(|replay| replay.case).filter(Counterexample::is_real);
        let Some(case) = real(&witness) else { return Verdict::Unknown };
        let small = pair.shrink(witness, |witness| {
            let values = pair.evaluate(witness);
            failures.iter().all(|failure| values[failure.index()] == 1)
                && real(witness).is_some_and(|other| other.undef.is_empty() == case.undef.is_empty())
        });
        match self.explaining_values(pair, guesser, &small) {
            Answer::Proved(_) => Verdict::Refuted(real(&small).unwrap_or(case)),
            _ => Verdict::Refuted(case),
        }
    }
}
