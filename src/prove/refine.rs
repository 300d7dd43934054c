//! Refinement: the target is defined wherever the source is, and has the source's value wherever that has one.
//!
//! A freeze of poison may take any value. The target's choices are inputs of the claim, so the proof covers them all.
//! For the source it is enough that *some* choice matches, so each of its freezes is given one, and a counterexample
//! counts only once no choice at all is shown to explain it.

use super::{Answer, Budget, Claim, Methods, Prover};
use crate::ir::interpret::{self, Outcome, Value};
use crate::ir::poison::{self, Lowered, Lowering, lower};
use crate::ir::{Dag, Id, IdMap, Op, Program, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Value,
    Poison,
    Ub,
}

#[derive(Clone, Debug)]
pub(crate) struct Counterexample {
    pub arguments: Vec<Value>,
    pub source: Outcome,
    pub target: Outcome,
}

impl Counterexample {
    pub fn fault(&self) -> Fault {
        match self.target {
            Outcome::Value(_) => Fault::Value,
            Outcome::Poison => Fault::Poison,
            Outcome::Ub => Fault::Ub,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Proved(Methods),
    Refuted(Counterexample),
    /// The source never has a value, so anything would refine it.
    Vacuous,
    Unknown,
}

/// Both programs over one set of variables: each input's bits, then poison flags and the target's choices.
struct Pair<'a> {
    source: &'a Program,
    target: &'a Program,
    dag: Dag,
    widths: Vec<Width>,
    arguments: Vec<Lowered>,
    new: Lowering,
    /// The target's frozen bits, by the bits of what was frozen.
    frozen: IdMap<Id>,
}

impl<'a> Pair<'a> {
    fn new(source: &'a Program, target: &'a Program) -> Self {
        let (mut dag, mut widths) = (Dag::default(), source.inputs.iter().map(|input| input.width).collect::<Vec<_>>());
        let mut variable = |dag: &mut Dag, width: Width| {
            widths.push(width);
            dag.input(width, widths.len() - 1)
        };
        let arguments: Vec<Lowered> = (source.inputs.iter().enumerate())
            .map(|(at, input)| {
                let poison = if input.noundef { dag.truth(false) } else { variable(&mut dag, Width::BOOL) };
                Lowered { bits: dag.input(input.width, at), poison }
            })
            .collect();
        let mut frozen = IdMap::default();
        let new = lower(target, &mut dag, &arguments, |dag, id, operand| {
            // Nothing else can see the bits of a poison argument, so its first freeze may take them as its choice.
            let of = &target.dag[target.dag[id].operands[0]];
            let same_promises = |at: usize| source.inputs[at].constraints == target.inputs[at].constraints;
            let own_bits = of.op == Op::Input && same_promises(of.imm as usize) && !frozen.contains_key(&operand.bits);
            let bits = match own_bits || dag[operand.poison].constant() == Some(0) {
                true => operand.bits,
                false => {
                    let choice = variable(dag, of.width);
                    dag.fold_op(Op::Select, &[operand.poison, choice, operand.bits])
                }
            };
            frozen.entry(operand.bits).or_insert(bits);
            bits
        });
        Pair { source, target, dag, widths, arguments, new, frozen }
    }

    /// The source, with `choice` for each freeze of poison; by default, what the target chose for the same value.
    fn lower_source(&mut self, mut choice: impl FnMut(&mut Dag, Id, Width) -> Option<Id>) -> Lowering {
        lower(self.source, &mut self.dag, &self.arguments, |dag, id, operand| {
            let chosen = choice(dag, id, dag[operand.bits].width).or(self.frozen.get(&operand.bits).copied());
            match chosen.map(|chosen| (chosen, dag[chosen])) {
                Some((chosen, node))
                    if node.op == Op::Select
                        && [node.operands[0], node.operands[2]] == [operand.poison, operand.bits] =>
                {
                    chosen
                }
                Some((chosen, _)) => dag.fold_op(Op::Select, &[operand.poison, chosen, operand.bits]),
                None => operand.bits,
            }
        })
    }

    /// Whether the target does something that `old` does not allow.
    fn breaks(&mut self, old: &Lowering) -> Id {
        let (dag, new) = (&mut self.dag, &self.new);
        let differs = dag.fold_op(Op::Ne, &[old.result.bits, new.result.bits]);
        let [defined, valued] = [old.undefined, old.result.poison].map(|term| dag.fold_not(term));
        let wrong = dag.fold_op(Op::Or, &[differs, new.result.poison]);
        let wrong = dag.fold_op(Op::And, &[valued, wrong]);
        let wrong = dag.fold_op(Op::Or, &[new.undefined, wrong]);
        dag.fold_op(Op::And, &[defined, wrong])
    }

    /// Runs both programs on a witness. The flag says whether the source froze poison, and so had a choice.
    fn replay(&self, witness: &[u128]) -> (Counterexample, bool) {
        let values = self.dag.evaluate(witness);
        let argument = |lowered: &Lowered| (values[lowered.poison.index()] == 0).then(|| values[lowered.bits.index()]);
        let arguments: Vec<Value> = self.arguments.iter().map(argument).collect();
        let mut chose = false;
        let source = interpret::run(self.source, &arguments, |_| {
            chose = true;
            0
        });
        let target = interpret::run(self.target, &arguments, |freeze| values[self.new.values[&freeze].bits.index()]);
        (Counterexample { arguments, source, target }, chose)
    }

    /// Makes a counterexample's numbers as small as they go while it keeps its fault.
    fn shrink(&self, mut witness: Vec<u128>) -> Counterexample {
        let fault = self.replay(&witness).0.fault();
        for at in (0..witness.len()).rev().chain(0..witness.len()) {
            let bits = (0..self.widths[at].bits()).rev();
            let small = [0, 1, -1, 2, -2, 3]
                .map(|value| (0, self.widths[at].wrap(value)))
                .into_iter()
                .chain(bits.map(|bit| (!(1 << bit), 0)));
            for (keep, set) in small {
                let mut smaller = witness.clone();
                smaller[at] = smaller[at] & keep | set;
                let size = |value: u128| (self.widths[at].signed(value).unsigned_abs(), value);
                if size(smaller[at]) < size(witness[at])
                    && let (case, false) = self.replay(&smaller)
                    && !case.source.allows(case.target)
                    && case.fault() == fault
                {
                    witness = smaller;
                }
            }
        }
        self.replay(&witness).0
    }
}

impl Prover {
    /// The three questions, for one way to make the source's choices.
    fn questions(&mut self, pair: &mut Pair, budget: Budget) -> Answer {
        let old = pair.lower_source(|_, _, _| None);
        let Pair { dag, widths, new, .. } = pair;
        let defined = dag.conjuncts(old.undefined, false);
        let valued = [defined.clone(), dag.conjuncts(old.result.poison, false)].concat();
        let mut claims = Vec::new();
        for (assumed, bad) in [(&defined, new.undefined), (&valued, new.result.poison)] {
            for condition in dag.conjuncts(bad, false).into_iter().filter(|condition| !assumed.contains(condition)) {
                claims.push(Claim::that(dag, widths, assumed, condition, true));
            }
        }
        claims.push(Claim::new(dag, widths, &valued, old.result.bits, new.result.bits));
        let mut all = Answer::Proved(Methods::default());
        for claim in claims {
            all = match (all, self.decide(&claim, budget)) {
                (_, refuted @ Answer::Refuted(_)) => return refuted,
                (Answer::Proved(some), Answer::Proved(more)) => Answer::Proved(some.and(more)),
                _ => Answer::Unknown,
            };
        }
        all
    }

    /// Whether `target` refines `source`. They must have inputs and a result of the same widths.
    pub fn refines(&mut self, source: &Program, target: &Program, budget: Budget) -> Verdict {
        /// How many sets of choices are learnt for the source before giving up.
        const ROUNDS: usize = 6;
        let mut pair = Pair::new(source, target);
        let mut answer = self.questions(&mut pair, budget);
        let mut failures = Vec::new();
        for _ in 0..ROUNDS {
            let witness = match answer {
                Answer::Proved(methods) => return Verdict::Proved(methods),
                Answer::Refuted(mut witnesses) => witnesses.swap_remove(0),
                Answer::Unknown => break,
            };
            match pair.replay(&witness) {
                (case, false) if case.source.allows(case.target) => break,
                (_, false) => return Verdict::Refuted(pair.shrink(witness)),
                (case, true) => match self.explaining_choices(&mut pair, &witness, budget) {
                    Ok(choices) => {
                        let result = pair.new.result.bits;
                        let first = failures.is_empty().then(|| pair.lower_source(|_, _, _| None));
                        let echo = failures
                            .is_empty()
                            .then(|| pair.lower_source(|dag, _, width| Some(dag.resize(result, width, Op::ZExt))));
                        let learnt = pair.lower_source(|dag, id, width| Some(dag.constant(width, choices[&id])));
                        failures.extend(first.into_iter().chain(echo).chain([learnt]).map(|old| pair.breaks(&old)));
                    }
                    Err(Answer::Proved(_)) if !case.source.allows(case.target) => return Verdict::Refuted(case),
                    Err(_) => break,
                },
            }
            let (last, others) = failures.split_last().expect("one was just added");
            answer = self.decide(&Claim::that(&mut pair.dag, &pair.widths, others, *last, false), budget);
        }
        Verdict::Unknown
    }

    /// Choices for the source's freezes that allow what the target does on `witness`, or the proof that none do.
    fn explaining_choices(&mut self, pair: &mut Pair, witness: &[u128], budget: Budget) -> Result<IdMap<u128>, Answer> {
        let (mut widths, mut freezes) = (pair.widths.clone(), Vec::new());
        // These terms have inputs past the pair's own, so they are built in a copy of its DAG.
        let original = pair.dag.clone();
        let old = pair.lower_source(|dag, id, width| {
            freezes.push(id);
            widths.push(width);
            Some(dag.input(width, widths.len() - 1))
        });
        let breaks = pair.breaks(&old);
        let mut dag = std::mem::replace(&mut pair.dag, original);
        let pinned = dag.rebuild(&[breaks], |dag, _, node| {
            match witness.get(node.imm as usize).filter(|_| node.op == Op::Input) {
                Some(&value) => dag.constant(node.width, value),
                None => dag.fold(node),
            }
        });
        match self.decide(&Claim::that(&mut dag, &widths, &[], pinned[&breaks], true), budget) {
            Answer::Refuted(found) => Ok(freezes.into_iter().zip(found[0][witness.len()..].iter().copied()).collect()),
            other => Err(other),
        }
    }

    /// As [`Prover::refines`], but a source that never has a value is reported.
    pub fn verify(&mut self, source: &Program, target: &Program) -> Verdict {
        let verdict = self.refines(source, target, Budget::FULL);
        let (mut dag, mut widths) = (Dag::default(), source.inputs.iter().map(|input| input.width).collect::<Vec<_>>());
        let poison = dag.truth(false);
        let arguments: Vec<Lowered> =
            widths.iter().enumerate().map(|(at, &width)| Lowered { bits: dag.input(width, at), poison }).collect();
        let old = poison::lower(source, &mut dag, &arguments, |dag, _, operand| {
            widths.push(dag[operand.bits].width);
            let choice = dag.input(dag[operand.bits].width, widths.len() - 1);
            dag.fold_op(Op::Select, &[operand.poison, choice, operand.bits])
        });
        let valueless = dag.fold_op(Op::Or, &[old.undefined, old.result.poison]);
        let never = Claim::that(&mut dag, &widths, &[], valueless, true);
        match verdict {
            Verdict::Proved(_)
                if never.refute_by_samples(2).is_none()
                    && matches!(self.decide(&never, Budget::FULL), Answer::Proved(_)) =>
            {
                Verdict::Vacuous
            }
            other => other,
        }
    }
}
