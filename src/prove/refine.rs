//! Refinement: the target is defined wherever the source is, and has the source's value wherever that has one.
//!
//! A read of undef, or a freeze of poison, may take any value. The target's choices are variables of the claim, so the
//! proof covers them all. For the source it is enough that *some* choices match, so it is given a *strategy*, a term
//! for each. A witness against that brings another strategy, until they cover every case together. A counterexample
//! counts only once no choices at all are shown to explain it.
//!
//! One order must be kept. A freeze chooses before the results are read, so it may not copy a bare read of undef.

use super::choices::Guesser;
pub(crate) use super::pair::{Counterexample, Fault};
use super::pair::{Pair, Side, Strategy};
use super::undef::{Expanded, expand};
use super::unknowns::{Unknowns, variable};
use super::{Answer, Budget, Claim, Engine, Methods, Prover};
use crate::ir::poison::{Encoded, Encoding, Folding, Open, encode};
use crate::ir::{Dag, Id, IdMap, IdSet, Node, Op, Program, Width};
use rustc_hash::FxHashMap;

/// How many strategies are learnt for the source before giving up.
const MAX_STRATEGIES: usize = 12;
/// The most assumptions from which those that bear on a question are picked.
const MAX_SLICED: usize = 128;

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Proved(Methods),
    Refuted(Counterexample),
    /// The source never has a value, so anything would refine it.
    Vacuous,
    Unknown,
}

/// What an input that may be undef can be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UndefInputs {
    /// Any set of values, as a value within a function can.
    InPart,
    /// One value, or wholly undef. This is what Alive2 takes an argument for.
    Wholly,
}

/// Some of the roots and of the target's requirements, whose choices in the source no other goal shares.
#[derive(Default)]
struct Goal {
    roots: Vec<usize>,
    requires: Vec<Id>,
}

/// A claim with its variables numbered as they are met, so that the lanes of a vector make the same one.
#[derive(PartialEq, Eq, Hash)]
struct Canonical {
    nodes: Vec<Node>,
    terms: Vec<Id>,
}

struct Refinement<'p> {
    prover: &'p mut Prover,
    budget: Budget,
    undef: UndefInputs,
    proved: FxHashMap<Canonical, Methods>,
}

/// That `left` equals `right` wherever all `assumed` are true.
struct Question {
    assumed: Vec<Id>,
    left: Id,
    right: Id,
}

fn has(program: &Program, op: Op) -> bool {
    program.cone().into_iter().any(|id| program.dag[id].op == op)
}

/// Whether a program reads an undef other than through a freeze.
fn has_bare_read(expanded: &Expanded) -> bool {
    expanded.reads.values().any(|read| !read.is_frozen && !read.is_pinned)
}

fn goals(source: &Expanded, target: &Expanded) -> Vec<Goal> {
    let count = source.program.roots.len();
    if source.reads.is_empty() || has(&source.program, Op::Freeze) {
        return vec![Goal { roots: (0..count).collect(), requires: target.program.requires.clone() }];
    }
    let mut goals: Vec<(Goal, IdSet)> = Vec::new();
    for (at, &root) in source.program.roots.iter().enumerate() {
        let mut reads: IdSet =
            source.program.dag.cone(&[root]).into_iter().filter(|id| source.reads.contains_key(id)).collect();
        let mut goal = Goal::default();
        for (other, others_reads) in goals.extract_if(.., |(_, others)| !others.is_disjoint(&reads)).collect::<Vec<_>>()
        {
            goal.roots.extend(other.roots);
            reads.extend(others_reads);
        }
        goal.roots.push(at);
        goals.push((goal, reads));
    }
    // An input that is `noundef` in the target alone is part of every goal, so there is always one.
    let first = Goal::default();
    let requirements =
        target.program.requires.iter().map(|&required| Goal { roots: Vec::new(), requires: vec![required] });
    [first].into_iter().chain(requirements).chain(goals.into_iter().map(|(goal, _)| goal)).collect()
}

impl Refinement<'_> {
    fn decide_whole(&mut self, pair: &Pair, question: &Question) -> Answer {
        self.prover
            .decide(&Claim::new(&pair.dag, &pair.widths, &question.assumed, question.left, question.right), self.budget)
    }

    /// Decides a question on the variables that it has, with only the assumptions that bear on them.
    fn decide_part(&mut self, pair: &Pair, question: &Question) -> Answer {
        let variables = |roots: &[Id]| -> IdSet {
            pair.dag.cone(roots).into_iter().filter(|&id| pair.dag[id].op == Op::Input).collect()
        };
        // Telling which of very many assumptions matter would cost more than it saves.
        if question.assumed.len() > MAX_SLICED {
            return self.decide_whole(pair, question);
        }
        let mut relevant = variables(&[question.left, question.right]);
        let mut others: Vec<(Id, IdSet)> = question.assumed.iter().map(|&id| (id, variables(&[id]))).collect();
        let mut terms = vec![question.left, question.right];
        while let Some(at) = others.iter().position(|(_, own)| own.is_empty() || !own.is_disjoint(&relevant)) {
            let (assumption, own) = others.remove(at);
            terms.push(assumption);
            relevant.extend(own);
        }
        let (mut dag, mut widths): (Dag, _) = (pair.dag.sibling(), Vec::new());
        let mut numbers = Vec::new();
        let new = pair.dag.copy(&terms, &mut dag, |dag, _, node| {
            if node.op != Op::Input {
                return dag.add(node);
            }
            numbers.push(node.imm as usize);
            variable(dag, &mut widths, node.width)
        });
        let terms: Vec<Id> = terms.iter().map(|term| new[term]).collect();
        let canonical = Canonical { nodes: dag.nodes().to_vec(), terms: terms.clone() };
        // Tables are numbered by each pair's own DAG.
        if let (Some(&methods), true) = (self.proved.get(&canonical), dag.tables.is_empty()) {
            return Answer::Proved(methods);
        }
        let found = match self.prover.decide(&Claim::new(&dag, &widths, &terms[2..], terms[0], terms[1]), self.budget) {
            Answer::Proved(methods) => {
                self.proved.insert(canonical, methods);
                return Answer::Proved(methods);
            }
            Answer::Refuted(found) => found,
            Answer::Unknown => return Answer::Unknown,
        };
        // The other assumptions share no variable with this part, so any values that satisfy them complete the witness.
        let mut dag = pair.dag.clone();
        let (rest, never): (Vec<Id>, Id) = (others.iter().map(|&(id, _)| id).collect(), dag.truth(false));
        let mut witness =
            match self.prover.decide(&Claim::that(&mut dag, &pair.widths, &rest, never, true), self.budget) {
                Answer::Refuted(mut satisfying) => satisfying.swap_remove(0),
                other => return other,
            };
        for (&number, &value) in numbers.iter().zip(&found[0]) {
            witness[number] = value;
        }
        Answer::Refuted(vec![witness])
    }

    /// Whether the source, as `old`, allows what the target does wherever all of `given` hold.
    fn questions(&mut self, pair: &mut Pair, old: &Encoding, given: &[Id]) -> Answer {
        let (dag, new) = (&mut pair.dag, &pair.new);
        let defined = [dag.conjuncts(old.ub, false), given.to_vec()].concat();
        let mut questions = Vec::new();
        let ask_that_never = |dag: &mut Dag, questions: &mut Vec<Question>, assumed: &[Id], bad: Id| {
            for condition in dag.conjuncts(bad, false).into_iter().filter(|condition| !assumed.contains(condition)) {
                questions.push(Question { assumed: assumed.to_vec(), left: condition, right: dag.truth(true) });
            }
        };
        ask_that_never(dag, &mut questions, &defined, new.ub);
        for (old, new) in old.results.iter().zip(&new.results) {
            let has_value = [defined.clone(), dag.conjuncts(old.poison, false)].concat();
            ask_that_never(dag, &mut questions, &has_value, new.poison);
            questions.push(Question { assumed: has_value, left: old.bits, right: new.bits });
        }
        let is_small = old.results.len() == 1 && pair.source.reads.is_empty() && pair.widths.len() <= 16;
        let mut all = Answer::Proved(Methods::default());
        for question in questions {
            if !is_small
                && !self.prover.meter.try_charge((pair.dag.len() * (1 + question.assumed.len() / 16) / 16) as u64)
            {
                return Answer::Unknown;
            }
            let answer = if is_small { self.decide_whole(pair, &question) } else { self.decide_part(pair, &question) };
            all = match (all, answer) {
                (_, refuted @ Answer::Refuted(_)) => return refuted,
                (Answer::Proved(some), Answer::Proved(more)) => Answer::Proved(some.and(more)),
                _ => Answer::Unknown,
            };
            // What is left can only refute, which takes little if it can be done.
            if all == Answer::Unknown && !is_small {
                self.budget = Budget::QUICK;
            }
        }
        all
    }

    /// A counterexample in which the source makes no choice, as small as it goes.
    fn plain_counterexample(pair: &Pair, witness: Vec<u128>) -> Option<Counterexample> {
        let plain =
            |witness: &[u128]| pair.replay(witness).filter(|replay| !replay.source_chose && replay.case.is_real());
        let fault = plain(&witness)?.case.fault();
        let small = pair.shrink(witness, |witness| plain(witness).is_some_and(|replay| replay.case.fault() == fault));
        Some(plain(&small)?.case)
    }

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

    /// The strategy that makes these choices. An input may be read as another value only if it is seen to be undef.
    fn fixed_strategy(pair: &mut Pair, guesser: &Guesser, values: &[u128]) -> Strategy {
        let mut strategy = guesser.strategy();
        for (choice, &value) in guesser.choices.iter().zip(&values[guesser.first_choice..]) {
            let constant = pair.dag.constant(pair.source.program.dag[choice.id].width, value);
            let mut is_free = pair.dag.truth(choice.input.is_none());
            for reads in pair.reads_of(choice.input).windows(2).filter(|_| choice.input.is_some()) {
                let differ = pair.dag.fold_op(Op::Ne, &[reads[0].1, reads[1].1]);
                is_free = pair.dag.fold_op(Op::Or, &[is_free, differ]);
            }
            let chosen = pair.dag.fold_op(Op::Select, &[is_free, constant, strategy[&choice.id]]);
            strategy.insert(choice.id, chosen);
        }
        strategy
    }

    /// Looks for strategies that together cover every case, or for a case that no choices cover.
    fn search(&mut self, pair: &mut Pair, order_matters: bool) -> Verdict {
        let mut guesser = Guesser::new(pair, order_matters);
        let mut strategy = guesser.strategy();
        // For each earlier strategy, the condition under which it fails.
        let mut failures: Vec<Id> = Vec::new();
        // Whether a strategy did what the source may not, so that they are good only for finding a counterexample.
        let mut is_unfair = false;
        for _ in 0..MAX_STRATEGIES {
            let old = pair.encode_source(&strategy);
            failures.push(pair.breaks(&old));
            let witness = match guesser.failing_sample(pair, &failures) {
                Some(sample) => sample,
                None => match self.questions(pair, &old, &failures[..failures.len() - 1]) {
                    Answer::Proved(methods) if !is_unfair => return Verdict::Proved(methods),
                    Answer::Refuted(mut witnesses) => witnesses.swap_remove(0),
                    _ => break,
                },
            };
            if let Some(case) = Self::plain_counterexample(pair, witness.clone()) {
                return Verdict::Refuted(case);
            }
            let next = if guesser.explain(pair, &witness) {
                guesser.strategy()
            } else {
                let undef = pair.replay(&witness).map(|replay| replay.case.undef).unwrap_or_default();
                let answer = match guesser.extreme_reads(&undef.iter().map(|undef| undef.input).collect::<Vec<_>>()) {
                    Some(values) => Answer::Refuted(vec![values]),
                    None => self.explaining_values(pair, &guesser, &witness),
                };
                match answer {
                    Answer::Proved(_) => {
                        return self.counterexample_for_all_choices(pair, &guesser, &failures, witness);
                    }
                    Answer::Refuted(values) => {
                        let frees = |early: bool| {
                            guesser.choices.iter().any(|choice| choice.input.is_some() && (choice.is_early || !early))
                        };
                        is_unfair |= frees(true) || (self.undef == UndefInputs::InPart && frees(false));
                        Self::fixed_strategy(pair, &guesser, &values[0])
                    }
                    Answer::Unknown => break,
                }
            };
            // Which strategy applies depends on the target's reads, so all must make the early choices alike.
            if guesser.choices.iter().any(|choice| choice.is_early && next[&choice.id] != strategy[&choice.id])
                && !is_unfair
            {
                failures.clear();
            }
            strategy = next;
            // Claims grow with each strategy, and few that need several are proved only by a long search.
            self.budget = Budget::QUICK;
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

    fn compare(&mut self, source: Side, target: Side, order_matters: bool, unknowns: Unknowns) -> Verdict {
        let folding = if self.prover.engine == Engine::Z3Only { Folding::AsWritten } else { Folding::Folded };
        let mut pair = Pair::new(source, target, folding, unknowns);
        let has_freeze = has(source.program, Op::Freeze);
        if !has(source.program, Op::Undef) && !order_matters {
            let old = pair.encode_source(&Strategy::default());
            let witness = match self.questions(&mut pair, &old, &[]) {
                Answer::Proved(methods) => return Verdict::Proved(methods),
                Answer::Refuted(mut witnesses) => witnesses.swap_remove(0),
                Answer::Unknown => return Verdict::Unknown,
            };
            match Self::plain_counterexample(&pair, witness) {
                Some(case) => return Verdict::Refuted(case),
                None if !has_freeze && !pair.unknowns.is_exact => {
                    return self.compare(source, target, false, Unknowns::new(true));
                }
                None if !has_freeze => return Verdict::Unknown,
                None => {}
            }
        }
        if !pair.unknowns.is_exact && has(source.program, Op::Unknown) {
            pair = Pair::new(source, target, folding, Unknowns::new(true));
        }
        self.search(&mut pair, order_matters)
    }

    /// Compares two expanded programs goal by goal. `is_settled` tells the goals that need no proof.
    fn by_goals(&mut self, source: &Expanded, target: &Expanded, is_settled: impl Fn(&[Id]) -> bool) -> Verdict {
        let order_matters = has(&source.program, Op::Freeze) && has_bare_read(target);
        let mut all = Verdict::Proved(Methods::default());
        for goal in goals(source, target) {
            if !self.prover.meter.try_charge((source.program.dag.len() + target.program.dag.len()) as u64 / 2) {
                return Verdict::Unknown;
            }
            let roots = |side: &Expanded| goal.roots.iter().map(|&at| side.program.roots[at]).collect::<Vec<_>>();
            if is_settled(&[roots(target), goal.requires.clone()].concat()) {
                continue;
            }
            let old = Program { roots: roots(source), ..source.program.clone() };
            let new = Program { roots: roots(target), requires: goal.requires.clone(), ..target.program.clone() };
            let sides = [(&old, source), (&new, target)].map(|(program, side)| Side { program, reads: &side.reads });
            all = match (all, self.compare(sides[0], sides[1], order_matters, Unknowns::new(false))) {
                (_, Verdict::Refuted(case)) if source.is_whole => {
                    return Verdict::Refuted(Counterexample { root: case.root.map(|at| goal.roots[at]), ..case });
                }
                (Verdict::Proved(some), Verdict::Proved(more)) if target.is_whole => Verdict::Proved(some.and(more)),
                _ => Verdict::Unknown,
            };
        }
        if target.is_whole { all } else { Verdict::Unknown }
    }

    /// Compares the two with these inputs undef. With none, only a constant `undef` is.
    fn with_undef(&mut self, source: &Program, target: &Program, is_undef: &[bool]) -> Verdict {
        let has_freeze = has(source, Op::Freeze);
        let mut new = expand(target, is_undef, 1);
        let has_undef_input = is_undef.contains(&true);
        // Two reads of one result show whether it is more undefined than a frozen one.
        let times = if has_freeze && has_bare_read(&new) { 2 } else { 1 };
        if times == 2 {
            new = expand(target, is_undef, times);
        } else if has_undef_input && new.is_whole && !reads_twice_in_one_result(target, &new, has_freeze) {
            return Verdict::Proved(Methods::default());
        }
        let old = expand(source, is_undef, times);
        let verdict = self.by_goals(&old, &new, |terms| has_undef_input && !has_freeze && !new.reads_twice(terms));
        let Verdict::Refuted(case) = verdict else { return verdict };
        Verdict::Refuted(Counterexample { root: case.root.map(|at| at % source.roots.len()), ..case })
    }

    fn refines(&mut self, source: &Program, target: &Program) -> Verdict {
        let no_inputs = vec![false; source.inputs.len()];
        let no_reads = IdMap::default();
        let without_undef = if has(source, Op::Undef) || has(target, Op::Undef) {
            self.with_undef(source, target, &no_inputs)
        } else {
            let [old, new] = [source, target].map(|program| Side { program, reads: &no_reads });
            self.compare(old, new, false, Unknowns::new(false))
        };
        let is_undef: Vec<bool> = source.inputs.iter().map(|input| input.may_be_undef).collect();
        if matches!(without_undef, Verdict::Refuted(_)) || !is_undef.contains(&true) || !has(target, Op::Use) {
            return without_undef;
        }
        if matches!(without_undef, Verdict::Unknown) {
            self.budget = Budget::QUICK;
        }
        match (without_undef, self.with_undef(source, target, &is_undef)) {
            (Verdict::Proved(some), Verdict::Proved(more)) => Verdict::Proved(some.and(more)),
            (_, refuted @ Verdict::Refuted(_)) => refuted,
            _ => Verdict::Unknown,
        }
    }
}

/// Whether one result, or one requirement, reads an input twice. The lanes of a result are uses with one tag. A freeze
/// in the source has one choice for all results, so with one they count together.
fn reads_twice_in_one_result(target: &Program, expanded: &Expanded, source_has_freeze: bool) -> bool {
    let Program { roots, requires, .. } = &expanded.program;
    if source_has_freeze {
        return expanded.reads_twice(&[&roots[..], requires].concat());
    }
    let mut results: FxHashMap<Option<u128>, Vec<Id>> = FxHashMap::default();
    for (original, &root) in target.roots.iter().map(|&root| &target.dag[root]).zip(roots) {
        results.entry(if original.op == Op::Use { Some(original.imm) } else { None }).or_default().push(root);
    }
    results.values().any(|lanes| expanded.reads_twice(lanes))
        || requires.iter().any(|&required| expanded.reads_twice(&[required]))
}

impl Prover {
    /// Whether `target` refines `source`. They must have inputs and results of the same widths. Inputs that may be undef
    /// are taken to be so if the programs mark their reads.
    pub fn refines(&mut self, source: &Program, target: &Program, budget: Budget) -> Verdict {
        self.refines_for(source, target, budget, UndefInputs::InPart)
    }

    pub fn refines_for(&mut self, source: &Program, target: &Program, budget: Budget, undef: UndefInputs) -> Verdict {
        Refinement { prover: self, budget, undef, proved: FxHashMap::default() }.refines(source, target)
    }

    /// Whether a program is shown to have undefined behaviour, or only poison for results, on every input.
    pub fn is_vacuous(&mut self, program: &Program) -> bool {
        let mut dag = Dag::default();
        let mut widths: Vec<Width> = program.inputs.iter().map(|input| input.width).collect();
        let poison = dag.truth(false);
        let arguments: Vec<Encoded> =
            widths.iter().enumerate().map(|(at, &width)| Encoded { bits: dag.input(width, at), poison }).collect();
        let old = encode(program, &mut dag, &arguments, Folding::Folded, |dag, id, open| {
            let any = variable(dag, &mut widths, program.dag[id].width);
            let Open::Freeze(operand) = open else { return any };
            dag.fold_op(Op::Select, &[operand.poison, any, operand.bits])
        });
        let mut is_all_poison = dag.truth(!old.results.is_empty());
        for result in &old.results {
            is_all_poison = dag.fold_op(Op::And, &[is_all_poison, result.poison]);
        }
        let has_no_value = dag.fold_op(Op::Or, &[old.ub, is_all_poison]);
        let never = Claim::that(&mut dag, &widths, &[], has_no_value, true);
        never.refute_by_samples(2).is_none() && matches!(self.decide(&never, Budget::NORMAL), Answer::Proved(_))
    }

    /// As [`Prover::refines`], for whole functions, and a source that never has a value is reported.
    pub fn verify(&mut self, source: &Program, target: &Program) -> Verdict {
        match self.refines_for(source, target, Budget::FULL, UndefInputs::Wholly) {
            Verdict::Proved(_) if self.is_vacuous(source) => Verdict::Vacuous,
            other => other,
        }
    }
}
