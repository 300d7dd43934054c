//! Every straight-line program of a given length, with sharing. A lower bound rests on this leaving none out.
//!
//! Lengths are taken in rising order, so a program that matters is as short as any that is right on the samples. That justifies
//! each way in which one is left out:
//!
//! 1. **Nothing is idle.** Each result but the last is read, and so is each input that two of the samples show to matter.
//! 2. **Nothing is computed twice.** A result that equals an earlier value on every sample could give way to that.
//! 3. **One order.** Each instruction has a key that does not depend on its place. Always taking the ready instruction with the
//!    least key gives an order in which each either reads the one before it, or has no smaller key.
//! 4. **One spelling.** Of the instructions that read the same results and have the same values, one stands for all.
//!
//! Where any constant is allowed, an operand may be a *hole*. Programs then have no values, so only 1 and 3 apply.

use super::space::{Operator, Space, TermNode};
use super::spec::Point;
use crate::ir::Width;
use crate::ir::lane::ones_of;
use crate::prove::Meter;
use rustc_hash::{FxHashSet, FxHasher};
use std::hash::{Hash, Hasher};

/// A set of values has one bit for each.
pub(super) const MAX_VALUES: usize = 64;
/// The rate at which evaluations on one sample are charged to the meter.
const STEPS_PER_UNIT: u64 = 200;

/// Its operands are places among the values, which are the leaves and then the results.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Instruction {
    pub operator: usize,
    pub operands: [usize; 3],
}

#[derive(Clone)]
pub(super) struct Leaf {
    pub width: Width,
    /// `None` for a hole, which is another constant at each use.
    pub term: Option<TermNode>,
    pub is_needed: bool,
}

/// What the owner makes of a whole program.
#[derive(PartialEq)]
pub(super) enum Flow {
    Continue,
    Stop,
}

struct Value {
    width: Width,
    key: u64,
}

/// An instruction that may come next, and its values on the samples.
struct Next {
    instruction: Instruction,
    key: u64,
    reads: u64,
    row: Vec<u64>,
}

pub(super) struct Programs<'p> {
    space: &'p Space,
    points: &'p [Point],
    pub meter: &'p mut Meter,
    /// The operators, by the widths of their operands.
    groups: Vec<Vec<usize>>,
    leaf_count: usize,
    holes: u64,
    values: Vec<Value>,
    /// One for each value, unless there are holes.
    rows: Vec<Vec<u64>>,
    program: Vec<Instruction>,
    /// How many unread values one instruction can take away, less the one that it adds.
    absorbed: usize,
    steps: u64,
}

fn key_of(subject: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    subject.hash(&mut hasher);
    hasher.finish()
}

impl<'p> Programs<'p> {
    pub fn new(space: &'p Space, leaves: &[Leaf], points: &'p [Point], meter: &'p mut Meter) -> Programs<'p> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let is_used = |&(number, _): &(usize, _)| space.productions.iter().any(|it| it.operator == number);
        for (number, operator) in space.operators.iter().enumerate().filter(is_used) {
            match groups.iter_mut().find(|group| space.operators[group[0]].operands == operator.operands) {
                Some(group) => group.push(number),
                None => groups.push(vec![number]),
            }
        }
        let row = |leaf: &Leaf| -> Vec<u64> {
            let value = |point: &Point| match leaf.term {
                Some(TermNode::Input(number)) => point.inputs[number],
                Some(TermNode::Constant(_, value)) => value,
                _ => 0,
            };
            points.iter().map(value).collect()
        };
        Programs {
            space,
            points,
            meter,
            groups,
            leaf_count: leaves.len(),
            holes: leaves.iter().rev().fold(0, |holes, leaf| holes << 1 | u64::from(leaf.term.is_none())),
            values: leaves.iter().enumerate().map(|(at, leaf)| Value { width: leaf.width, key: key_of(at) }).collect(),
            rows: leaves.iter().map(row).collect(),
            program: Vec::new(),
            absorbed: space.operators.iter().map(|operator| operator.operands.len() - 1).max().unwrap_or(0),
            steps: 0,
        }
    }

    /// The lists of operands for a group of operators that leave at most `spare` of the `unread` values unread. Each has the set that it reads.
    fn operand_lists(&self, group: &[usize], unread: u64, spare: usize) -> Vec<([usize; 3], u64)> {
        let widths = &self.space.operators[group[0]].operands;
        let mut lists = vec![([0; 3], 0u64)];
        for (position, &width) in widths.iter().enumerate() {
            let room = spare + widths.len() - 1 - position;
            for (operands, reads) in std::mem::take(&mut lists) {
                for at in (0..self.values.len()).filter(|&at| self.values[at].width == width) {
                    let (mut operands, reads) = (operands, reads | 1 << at);
                    operands[position] = at;
                    if (unread & !reads).count_ones() as usize <= room {
                        lists.push((operands, reads));
                    }
                }
            }
        }
        // An operation on holes alone could be a hole, if there are holes of its width.
        let has_hole = |width: Width| ones_of(self.holes.into()).any(|at| self.values[at as usize].width == width);
        if self.holes != 0 && group.iter().all(|&number| has_hole(self.space.operators[number].width)) {
            lists.retain(|(_, reads)| reads & !self.holes != 0);
        }
        lists
    }

    #[inline(always)]
    fn value_at(&self, operator: &Operator, operands: [usize; 3], lane: usize) -> u64 {
        operator.apply(operands.map(|at| self.rows[at][lane]))
    }

    fn choices(&mut self, unread: u64, spare: usize) -> Vec<Next> {
        let (mut choices, mut seen) = (Vec::new(), FxHashSet::default());
        let last = self.values.len() - 1;
        // Reading another leaf changes nothing that follows.
        let telling = unread | u64::MAX << self.leaf_count;
        let mut row = Vec::new();
        for group in &self.groups {
            let lists = self.operand_lists(group, unread, spare);
            self.steps += (2 * self.points.len() * lists.len() * group.len()) as u64;
            for (number, operator) in group.iter().map(|&number| (number, &self.space.operators[number])) {
                for &(operands, reads) in lists.iter().filter(|([a, b, _], _)| a <= b || !operator.is_commutative()) {
                    row.clear();
                    let key = if self.holes == 0 {
                        row.extend((0..self.points.len()).map(|lane| self.value_at(operator, operands, lane)));
                        key_of((&row, operator.width))
                    } else {
                        let mut keys = operands.map(|at| self.values[at].key);
                        keys[..if operator.is_commutative() { 2 } else { 0 }].sort_unstable();
                        key_of((number, &keys[..operator.operands.len()]))
                    };
                    if !self.program.is_empty() && reads >> last == 0 && key < self.values[last].key {
                        continue;
                    }
                    let is_known = |at: usize| self.rows[at] == row && self.values[at].width == operator.width;
                    if self.holes != 0
                        || (!(0..=last).any(is_known) && seen.insert((row.clone(), operator.width, reads & telling)))
                    {
                        let instruction = Instruction { operator: number, operands };
                        choices.push(Next { instruction, key, reads, row: row.clone() });
                    }
                }
            }
        }
        choices
    }

    /// Tries each last instruction. Without holes, only a program that is right on the samples is shown.
    fn finish(&mut self, unread: u64, visit: &mut dyn FnMut(&[Instruction], &mut Meter) -> Flow) -> Flow {
        let mut whole = Vec::new();
        for group in &self.groups {
            let lists = self.operand_lists(group, unread, 0);
            self.steps += (40 + lists.len() * group.len()) as u64;
            let operators = group.iter().map(|&number| (number, &self.space.operators[number]));
            for (number, operator) in operators.filter(|(_, operator)| operator.width == self.space.width()) {
                let commutes = operator.is_commutative();
                for &(operands, _) in lists.iter().filter(|([a, b, _], _)| a <= b || !commutes) {
                    let is_met = |(lane, point): (usize, &Point)| point.is_met(self.value_at(operator, operands, lane));
                    if self.holes != 0 || self.points.iter().enumerate().all(is_met) {
                        whole.push(Instruction { operator: number, operands });
                    }
                }
            }
        }
        let mut programs = whole.into_iter().map(|last| [&self.program[..], &[last]].concat());
        if programs.any(|program| visit(&program, self.meter) == Flow::Stop) { Flow::Stop } else { Flow::Continue }
    }

    /// Shows the programs that have `length` more instructions and read all of `unread`. Stops if the work runs out.
    pub fn each(
        &mut self,
        length: usize,
        unread: u64,
        visit: &mut dyn FnMut(&[Instruction], &mut Meter) -> Flow,
    ) -> Flow {
        if self.steps > 100 * STEPS_PER_UNIT && !self.meter.try_charge(std::mem::take(&mut self.steps) / STEPS_PER_UNIT)
        {
            return Flow::Stop;
        }
        if length == 1 {
            return self.finish(unread, visit);
        }
        for Next { instruction, key, reads, row } in self.choices(unread, (length - 1) * self.absorbed) {
            let unread = unread & !reads | 1 << self.values.len();
            self.values.push(Value { width: self.space.operators[instruction.operator].width, key });
            self.rows.push(row);
            self.program.push(instruction);
            let flow = self.each(length - 1, unread, visit);
            self.values.pop();
            self.rows.pop();
            self.program.pop();
            if flow == Flow::Stop {
                return flow;
            }
        }
        Flow::Continue
    }
}
