//! Which steps and which phis of two functions are likely to correspond. Only the numbers of texts here are trusted.

use super::Setbacks;
use crate::check::Side;
use crate::check::chain::{Step, dead, is_jump, is_quiet};
use crate::llvm::{Block, Function, Kind, Operand, Speller, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::hash::BuildHasher;

/// How many instructions deep a likeness looks.
const DEPTH: usize = 4;
/// The most steps on either side of a cut that go into it unasked.
const MAX_BESIDE: usize = 24;

/// One function, with a number for each text. Two texts have one number only if they mean the same.
pub(super) struct Text<'a> {
    pub side: Side<'a>,
    /// Of each instruction without its operands.
    pub frames: SecondaryMap<Value, u32>,
    /// Of each operand that is a constant.
    pub constants: FxHashMap<(Value, usize), u32>,
    /// A hash of each value's frame, and of those a few instructions behind it.
    likeness: SecondaryMap<Value, u64>,
}

pub(super) struct Texts<'a> {
    pub old: Text<'a>,
    pub new: Text<'a>,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl<'a> Text<'a> {
    fn of(side: Side<'a>, speller: &mut Speller, numbers: &mut FxHashMap<String, u32>) -> Text<'a> {
        let (function, whole) = (side.function, side.module.text_of(side.function));
        let mut number = |text: String| {
            let next = numbers.len() as u32;
            *numbers.entry(text).or_insert(next)
        };
        let mut text =
            Text { side, frames: SecondaryMap::new(), constants: FxHashMap::default(), likeness: SecondaryMap::new() };
        for parameter in function.parameters() {
            text.frames[parameter] = number(format!("{parameter}"));
        }
        for value in function.reachable().filter(|&value| !function[value].is_debug()) {
            let instruction = &function[value];
            let frame = speller.frame(function, instruction);
            // How many ways lead to a phi is no part of what it is.
            let end = if instruction.is_phi() { frame.find("[ _ ,") } else { None };
            text.frames[value] = number(frame[..end.unwrap_or(frame.len())].to_owned());
            for (at, operand) in instruction.operands.iter().enumerate() {
                if let Operand::Constant(constant) = operand {
                    let spelt = speller.text(&whole[instruction.operand_spans[at].clone()]);
                    text.constants.insert((value, at), number(format!("{} {spelt}", constant.ty)));
                }
            }
        }
        for _ in 0..DEPTH {
            text.deepen();
        }
        text
    }

    fn deepen(&mut self) {
        let mut deeper = SecondaryMap::new();
        for (value, instruction) in self.function().values.iter().filter(|(_, instruction)| !instruction.is_debug()) {
            let of_operand = |(at, operand): (usize, &Operand)| match operand.value() {
                Some(used) => self.likeness[used],
                None => self.constants.get(&(value, at)).map_or(0, |&number| number.into()),
            };
            let operands = instruction.operands.iter().enumerate().map(of_operand);
            deeper[value] = operands.fold(u64::from(self.frames[value]), |so_far, next| hash((so_far, next)));
        }
        self.likeness = deeper;
    }

    pub fn function(&self) -> &'a Function {
        self.side.function
    }

    /// Equal for steps that look the same all through.
    pub fn likeness(&self, step: &Step) -> u64 {
        let function = self.function();
        let shown = step.values(function).into_iter().filter(|&v| !function[v].is_debug() && !is_jump(&function[v]));
        shown.fold(0, |so_far, value| hash((so_far, self.likeness[value])))
    }

    /// Equal for steps that could be paired.
    fn kind(&self, step: &Step) -> Option<(u32, usize)> {
        let function = self.function();
        match step {
            Step::Single(value) => Some((self.frames[*value], 0)),
            Step::Region(region) => region.branch.map(|branch| {
                let dead_ways = function[branch].targets.iter().filter(|&&to| dead(function, to).is_some());
                (self.frames[branch], dead_ways.count())
            }),
        }
    }

    /// Equal for steps of the same instructions, whatever those read.
    fn shape(&self, step: &Step) -> u64 {
        let function = self.function();
        let shown = step.values(function).into_iter().filter(|&v| !function[v].is_debug() && !is_jump(&function[v]));
        shown.fold(0, |so_far, value| hash((so_far, self.frames[value])))
    }

    /// Whether a step adds little to a cut: it is a load, or a check that ends the run if it fails.
    fn is_light(&self, step: &Step) -> bool {
        let function = self.function();
        match step {
            Step::Single(value) => {
                matches!(function[*value].kind, Kind::Load { .. } | Kind::TableLoad(_)) && is_quiet(&function[*value])
            }
            Step::Region(region) => {
                let ends_run = |&block: &Block| matches!(function.terminator(block).kind, Kind::Unreachable);
                region.blocks.iter().all(ends_run) && region.exits.len() == 1
            }
        }
    }

    /// Whether a step is better paired than cut: it has a loop, or the outside can tell that it ran.
    fn is_heavy(&self, step: &Step) -> bool {
        let function = self.function();
        let has_loop = matches!(step, Step::Region(region) if region.has_loop(function));
        !self.is_light(step) && (has_loop || step.values(function).into_iter().any(|value| !is_quiet(&function[value])))
    }

    /// What two steps must have in common to be paired on a round. `None` for a step that the round leaves out.
    fn key(&self, step: &Step, round: Round) -> Option<u64> {
        match round {
            Round::Likeness => Some(self.likeness(step)),
            Round::Shape => (!self.is_light(step)).then(|| self.shape(step)),
            Round::Kind => self.is_heavy(step).then(|| hash(self.kind(step))),
        }
    }
}

/// Each round pairs what it can between the pairs of the one before.
#[derive(Clone, Copy)]
enum Round {
    Likeness,
    Shape,
    Kind,
}

/// The positions that a longest common subsequence pairs.
fn common<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for operation in capture_diff_slices(Algorithm::Myers, old, new) {
        if let DiffOp::Equal { old_index, new_index, len } = operation {
            pairs.extend((0..len).map(|offset| (old_index + offset, new_index + offset)));
        }
    }
    pairs
}

impl Texts<'_> {
    pub fn of<'a>([source, target]: [Side<'a>; 2], [old, new]: &mut [Speller; 2]) -> Texts<'a> {
        let mut numbers = FxHashMap::default();
        Texts { old: Text::of(source, old, &mut numbers), new: Text::of(target, new, &mut numbers) }
    }

    fn pair_in_rounds(
        &self,
        old: &[Step],
        new: &[Step],
        rounds: &[Round],
        is_free: &impl Fn(&Step) -> bool,
    ) -> Vec<(usize, usize)> {
        let are_alike = |(a, b): (&Step, &Step)| is_free(a) && self.old.kind(a) == self.new.kind(b);
        if !matches!(rounds.first(), Some(Round::Likeness))
            && old.len() == new.len()
            && old.iter().zip(new).all(are_alike)
        {
            return (0..old.len()).map(|at| (at, at)).collect();
        }
        let Some((&round, later)) = rounds.split_first() else { return Vec::new() };
        let keyed = |text: &Text, steps: &[Step], is_free: &dyn Fn(&Step) -> bool| -> (Vec<usize>, Vec<u64>) {
            let free = steps.iter().enumerate().filter(|(_, step)| is_free(step));
            free.filter_map(|(at, step)| Some((at, text.key(step, round)?))).unzip()
        };
        let ((old_at, old_keys), (new_at, new_keys)) =
            (keyed(&self.old, old, is_free), keyed(&self.new, new, &|_| true));
        let mut pairs = Vec::new();
        let mut next = (0, 0);
        let found = common(&old_keys, &new_keys).into_iter().map(|(a, b)| (old_at[a], new_at[b]));
        for (a, b) in found.chain([(old.len(), new.len())]) {
            let between = self.pair_in_rounds(&old[next.0..a], &new[next.1..b], later, is_free);
            pairs.extend(between.into_iter().map(|(x, y)| (next.0 + x, next.1 + y)));
            pairs.push((a, b));
            next = (a + 1, b + 1);
        }
        pairs.pop();
        pairs
    }

    /// The steps of two chains to pair, by their positions and in order.
    pub fn pair_steps(&self, old: &[Step], new: &[Step], setbacks: &Setbacks) -> Vec<(usize, usize)> {
        let is_free = |step: &Step| !setbacks.steps.contains(&step.first(self.old.function()));
        let mut pairs = self.pair_in_rounds(old, new, &[Round::Likeness, Round::Shape, Round::Kind], &is_free);
        pairs.push((old.len(), new.len()));

        // A load beside a cut goes into it, since only there is it known to read what another load does.
        let is_light = |&(a, _): &(usize, usize)| a < old.len() && self.old.is_light(&old[a]);
        let mut kept = Vec::new();
        let runs: Vec<_> = pairs.chunk_by(|first, second| (first.0 + 1, first.1 + 1) == *second).collect();
        // Freezes that only the target has are no reason for that.
        let is_freeze = |step: &Step| matches!(*step, Step::Single(value) if self.new.function()[value].is_freeze());
        let has_cut_before = |number: usize| {
            let after_last =
                number.checked_sub(1).and_then(|last| runs[last].last()).map_or((0, 0), |(a, b)| (a + 1, b + 1));
            let (a, b) = runs[number][0];
            a != after_last.0 || !new[after_last.1..b].iter().all(is_freeze)
        };
        for (number, &run) in runs.iter().enumerate() {
            let is_after_cut = has_cut_before(number);
            let is_before_cut = number + 1 < runs.len() && has_cut_before(number + 1);
            let start =
                if is_after_cut { run.iter().take(MAX_BESIDE).take_while(|pair| is_light(pair)).count() } else { 0 };
            let run = &run[start..];
            let end = if is_before_cut {
                run.iter().rev().take(MAX_BESIDE).take_while(|pair| is_light(pair)).count()
            } else {
                0
            };
            kept.extend(&run[..run.len() - end]);
        }
        kept.pop();
        kept
    }

    /// Pairs some phis or locals of the source with some of the target's, each at most once and with one frame.
    pub fn pair_values(&self, old: &[Value], new: &[Value], setbacks: &Setbacks) -> Vec<(Value, Value)> {
        // A compiler tells values of one name apart by numbers, which a change elsewhere shifts.
        let stem = |function: &Function, value: Value| function[value].plain_name().replace(char::is_numeric, "");
        let (source, target) = (self.old.function(), self.new.function());
        let mut left: Vec<(Value, String)> = new.iter().map(|&value| (value, stem(target, value))).collect();
        let mut unpaired: Vec<(Value, String)> = old.iter().map(|&value| (value, stem(source, value))).collect();
        let mut pairs = Vec::new();
        for (by_name, by_likeness) in [(true, true), (false, true), (true, false), (false, false)] {
            unpaired.retain(|(a, name)| {
                let fits = |(b, other): &(Value, String)| {
                    self.old.frames[*a] == self.new.frames[*b]
                        && (!by_name || name == other)
                        && (!by_likeness || self.old.likeness[*a] == self.new.likeness[*b])
                        && !setbacks.phis.contains(&(*a, *b))
                };
                let Some(at) = left.iter().position(fits) else { return true };
                pairs.push((*a, left.remove(at).0));
                false
            });
        }
        pairs
    }
}
