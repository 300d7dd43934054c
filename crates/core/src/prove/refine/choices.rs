//! Guessing the source's choices: what each of its reads of undef sees, and what each freeze of poison gives.
//!
//! A choice is picked from a few terms over the target's variables, by trying combinations on samples. Nothing here
//! is trusted but what [`Choice::candidates`] holds: a guess counts only once the claim that it makes is proved.

use super::pair::{Pair, Strategy, TargetRead};
use super::undef::Read;
use super::unknowns::variable;
use crate::ir::poison::{Encoded, Encoding};
use crate::ir::random::Sampler;
use crate::ir::{BATCH_SIZE, Evaluator, Id, IdSet, Node, Op, Width};

/// The most combinations that are tried for one witness.
const MAX_TRIES: usize = 300;

pub(super) struct Choice {
    /// Its node in the source.
    pub id: Id,
    /// For a read of an input, which one.
    pub input: Option<usize>,
    /// Whether it is made before any result is read, and so may not depend on what the target's reads see.
    pub is_early: bool,
    /// The terms that it may be, the likeliest first.
    candidates: Vec<Id>,
}

/// For each choice, a position among its candidates.
type Picks = Vec<usize>;

pub(super) struct Guesser<'a> {
    pub choices: Vec<Choice>,
    /// A copy of the pair in which each choice is a variable, from `first_choice` on.
    pub open: Pair<'a>,
    pub first_choice: usize,
    /// In that copy, whether the target does what the source does not allow.
    pub breaks: Id,
    evaluator: Evaluator<u128>,
    /// The first is the witness in hand.
    samples: Vec<Vec<u128>>,
    /// The value of every node of the pair on each sample.
    values: Vec<Vec<u128>>,
    picks: Picks,
}

/// How alike two reads are: whether the same uses lead up from them.
fn likeness(a: &Read, b: &Read) -> usize {
    a.trail.iter().zip(&b.trail).take_while(|(a, b)| a == b).count()
}

/// The target's reads that a read in the source may copy, the likeliest first. `nth` counts its like before it.
fn reads_to_copy(pair: &Pair, read: &Read, width: Width, nth: usize, is_early: bool) -> Vec<Id> {
    let mut reads = pair.reads_of(read.input);
    let may_copy = |other: &TargetRead| {
        pair.dag[other.variable].width == width && (pair.target.reads[&other.id].is_frozen || !is_early)
    };
    reads.retain(may_copy);
    if !reads.is_empty() {
        let turn = nth % reads.len();
        reads.rotate_left(turn);
    }
    reads.sort_by_key(|other| std::cmp::Reverse(likeness(read, &pair.target.reads[&other.id])));
    reads.into_iter().map(|other| other.variable).collect()
}

/// Terms that would make a result of the source the target's, if a choice were added to it, or were it.
fn echoes(pair: &mut Pair, width: Width, with_zeros: &[Encoded]) -> Vec<Id> {
    let mut echoes = Vec::new();
    for (old, new) in with_zeros.iter().zip(pair.new.results.clone()).take(2) {
        let dag = &mut pair.dag;
        let (old, new) = (old.bits, new.bits);
        let terms = [
            new,
            dag.fold_op(Op::Sub, &[new, old]),
            dag.fold_op(Op::Xor, &[new, old]),
            dag.fold_op(Op::Sub, &[old, new]),
        ];
        echoes.extend(terms.map(|term| dag.fold_resize(term, width, Op::ZExt)));
    }
    echoes
}

/// Terms that would make a comparison with a choice give the target's truth value.
fn comparands(pair: &mut Pair, choice: Id, plain: &Encoding) -> Vec<Id> {
    let source = &pair.source.program.dag;
    let Some(wanted) = pair.new.results.first().map(|result| result.bits) else { return Vec::new() };
    let compares = |node: &&Node| node.op.is_comparison() && node.args().contains(&choice);
    let others = source.nodes().iter().filter(compares).flat_map(Node::args).filter(|&&other| other != choice);
    let mut terms = Vec::new();
    for other in others
        .filter_map(|other| plain.values.get(other))
        .filter(|_| pair.dag[wanted].width == Width::BOOL)
        .map(|other| other.bits)
        .collect::<Vec<_>>()
    {
        for beside in [1, u128::MAX].map(|step| pair.dag.op_constant(Op::Add, other, step)) {
            terms.extend(
                [[other, beside], [beside, other]].map(|[yes, no]| pair.dag.op(Op::Select, &[wanted, yes, no])),
            );
        }
    }
    terms
}

/// A choice for each of the source's reads of an undef.
fn read_choices(pair: &Pair, order_matters: bool) -> Vec<Choice> {
    let source = pair.source;
    let mut choices: Vec<Choice> = Vec::new();
    for id in source.program.cone() {
        let Some(read) = source.reads.get(&id) else { continue };
        let is_early = order_matters && read.is_frozen;
        let nth = choices.iter().filter(|earlier| earlier.input == read.input).count();
        let mut candidates = reads_to_copy(pair, read, source.program.dag[id].width, nth, is_early);
        if candidates.is_empty()
            && let Some(input) = read.input
        {
            // Any one member of the input's set, which no read in the target is tied to.
            candidates.push(pair.arguments[input].bits);
        }
        choices.push(Choice { id, input: read.input, is_early, candidates });
    }
    choices
}

/// What the target's freezes of this width give, and what a fold may have made of that.
fn freezes_to_copy(pair: &mut Pair, width: Width) -> Vec<Id> {
    let target = pair.target.program;
    let mut freezes = target.cone();
    freezes.retain(|&id| target.dag[id].op == Op::Freeze && target.dag[id].width == width);
    let mut terms: Vec<Id> = freezes.iter().map(|id| pair.new.values[id].bits).collect();
    // A fold may move a negation or a complement through a freeze.
    for frozen in terms.clone() {
        terms.extend([pair.dag.negate(frozen), pair.dag.not(frozen)]);
    }
    terms
}

fn choices(pair: &mut Pair, order_matters: bool) -> Vec<Choice> {
    let source = pair.source.program;
    let mut choices = read_choices(pair, order_matters);
    let of_inputs = choices.iter().filter(|choice| choice.input.is_some());
    let plain = pair.encode_source(&of_inputs.map(|choice| (choice.id, choice.candidates[0])).collect());
    for id in source.cone().into_iter().filter(|&id| source.dag[id].op == Op::Freeze) {
        let mut candidates = vec![plain.values[&id].bits];
        candidates.extend(freezes_to_copy(pair, source.dag[id].width));
        choices.push(Choice { id, input: None, is_early: order_matters, candidates });
    }
    // A choice that is not a read of an input may be any value at all.
    for choice in choices.iter_mut().filter(|choice| choice.input.is_none()) {
        let width = source.dag[choice.id].width;
        choice.candidates.extend([0, u128::MAX, 1].map(|value| pair.dag.constant(width, value)));
        if !choice.is_early {
            choice.candidates.extend(echoes(pair, width, &plain.results));
            choice.candidates.extend(comparands(pair, choice.id, &plain));
        }
        let mut seen = IdSet::default();
        choice.candidates.retain(|&candidate| seen.insert(candidate));
    }
    choices
}

impl<'a> Guesser<'a> {
    pub fn new(pair: &mut Pair<'a>, order_matters: bool) -> Guesser<'a> {
        let choices = choices(pair, order_matters);
        let mut sampler = Sampler::new(&pair.dag, pair.widths.clone());
        let mut samples: Vec<Vec<u128>> = (0..BATCH_SIZE).map(|_| sampler.draw()).collect();
        // Poison in the source allows anything, so such a sample tells little.
        let flags = pair.arguments.iter().map(|argument| argument.poison).chain(pair.unknowns.variables());
        for flag in flags.map(|flag| pair.dag[flag]).filter(|flag| flag.op == Op::Input && flag.width == Width::BOOL) {
            for sample in &mut samples[..BATCH_SIZE * 7 / 8] {
                sample[flag.imm as usize] = 0;
            }
        }
        let values = samples.iter().map(|sample| pair.evaluate(sample)).collect();

        let mut open = pair.clone();
        let first_choice = open.widths.len();
        let width = |choice: &Choice| pair.source.program.dag[choice.id].width;
        let strategy = choices
            .iter()
            .map(|choice| (choice.id, variable(&mut open.dag, &mut open.widths, width(choice))))
            .collect();
        let old = open.encode_source(&strategy);
        let breaks = open.breaks(&old);
        let evaluator = Evaluator::new(&open.dag, &[breaks]);
        Guesser { picks: vec![0; choices.len()], choices, open, first_choice, breaks, evaluator, samples, values }
    }

    pub fn strategy(&self) -> Strategy {
        self.choices.iter().zip(&self.picks).map(|(choice, &pick)| (choice.id, choice.candidates[pick])).collect()
    }

    /// The samples on which the source, with these picks, allows what the target does.
    fn explained(&mut self, picks: &Picks) -> u64 {
        let Guesser { choices, first_choice, samples, values, .. } = self;
        self.evaluator.run_lanes(|variable, lane| match variable.checked_sub(*first_choice) {
            None => samples[lane].get(variable).copied().unwrap_or(0),
            Some(at) if at < choices.len() => values[lane][choices[at].candidates[picks[at]].index()],
            Some(_) => 0,
        });
        !self.evaluator.lanes_where(&[self.breaks])
    }

    /// A sample on which all of `failures` are true.
    pub fn failing_sample(&self, pair: &Pair, failures: &[Id]) -> Option<Vec<u128>> {
        let mut evaluator = Evaluator::<u128>::new(&pair.dag, failures);
        evaluator.run_lanes(|variable, lane| self.samples[lane].get(variable).copied().unwrap_or(0));
        self.samples.get(evaluator.lanes_where(failures).trailing_zeros() as usize).cloned()
    }

    /// The combination with this number, if there are few enough to list them all.
    fn nth(&self, mut number: usize) -> Option<Picks> {
        let mut picks = Vec::new();
        for choice in &self.choices {
            picks.push(number % choice.candidates.len());
            number /= choice.candidates.len();
        }
        if number == 0 { Some(picks) } else { None }
    }

    /// Looks for the picks that explain `witness` and the most samples besides. Says whether any explain it.
    pub fn explain(&mut self, pair: &Pair, witness: &[u128]) -> bool {
        self.samples[0] = witness.to_vec();
        self.values[0] = pair.evaluate(witness);
        let is_listed = self.nth(MAX_TRIES).is_none();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut best = self.picks.clone();
        let mut best_score = 0;
        for number in 0..MAX_TRIES {
            let mut picks = best.clone();
            if is_listed {
                let Some(next) = self.nth(number) else { break };
                picks = next;
            } else {
                // Two reads often have to change places, so one change at a time would not get there.
                for _ in 0..rng.usize(1..=3) {
                    let at = rng.usize(..picks.len());
                    picks[at] = rng.usize(..self.choices[at].candidates.len());
                }
            }
            let explained = self.explained(&picks);
            // The witness, which is the first sample, outweighs all the others.
            let score = explained.count_ones() + if explained & 1 == 1 { u64::BITS } else { 0 };
            if score > best_score || (score == best_score && !is_listed) {
                (best, best_score) = (picks, score);
            }
            if explained == u64::MAX {
                break;
            }
        }
        self.picks = best;
        best_score > u64::BITS
    }

    /// Values for all variables with which every read of one input is an extreme, such as makes a shift poison or a
    /// division trap. They are those that explain the witness in hand and the most samples, if any do.
    pub fn extreme_reads(&mut self, undef_inputs: &[usize]) -> Option<Vec<u128>> {
        let mut best = None;
        let mut most_explained = 0;
        for &input in undef_inputs {
            let width = self.open.widths[input];
            for extreme in [width.mask(), 0, width.sign_bit(), width.sign_bit() - 1] {
                let Guesser { choices, first_choice, samples, values, picks, .. } = self;
                let value = |variable: usize, lane: usize| match variable.checked_sub(*first_choice) {
                    None => samples[lane].get(variable).copied().unwrap_or(0),
                    Some(at) if at >= choices.len() => 0,
                    Some(at) if choices[at].input == Some(input) => extreme,
                    Some(at) => values[lane][choices[at].candidates[picks[at]].index()],
                };
                self.evaluator.run_lanes(value);
                let explained = !self.evaluator.lanes_where(&[self.breaks]);
                if explained & 1 == 1 && explained.count_ones() > most_explained {
                    most_explained = explained.count_ones();
                    best = Some((0..self.open.widths.len()).map(|variable| value(variable, 0)).collect());
                }
            }
        }
        best
    }
}
