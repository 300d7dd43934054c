//! The search from the top. An operator is undone with a term of the bank for one operand, which leaves a goal for the other,
//! and so on until a goal is in the bank. With terms of size `n` in the bank and `n + 1` operations undone, this meets in the middle.

use super::bank::Bank;
use super::inverse::{Side, Wanted, can_undo, undo};
use super::shelf::MAX_KEY_LANES;
use super::space::{START, Slot, Term, TermNode, Terms};
use crate::ir::{Op, Width};
use crate::prove::Meter;
use smallvec::SmallVec;

/// The rate at which steps are charged to the meter. A step is about one lookup.
pub(super) const STEPS_PER_UNIT: u64 = 80;
/// A scan compares this many entries in the time of a step.
pub(super) const SCANNED_PER_STEP: u64 = 32;

/// What is wanted on each sample.
pub(super) type Goal = SmallVec<[Wanted; 16]>;

/// One way to undo a production.
#[derive(Clone, Copy)]
pub(super) struct Peel {
    pub production: usize,
    pub op: Op,
    pub side: Side,
    /// The position and the class of the operand that is sought, and its width.
    pub position: usize,
    pub sought: usize,
    pub width: Width,
    /// The other operand.
    pub other: Other,
}

#[derive(Clone, Copy)]
pub(super) enum Other {
    /// The operator has it built in, as a complement has.
    Fixed(u64),
    Class(usize),
}

/// A term for an operand.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    Entry(usize),
    Constant(u64),
}

impl Peel {
    /// Two of one family in a row are one over a larger term of the bank.
    fn family(&self) -> Op {
        if self.op == Op::Sub { Op::Add } else { self.op }
    }

    pub fn is_mask(&self) -> bool {
        matches!(self.op, Op::And | Op::Or)
    }
}

fn peels_of(bank: &Bank, class: usize) -> Vec<Peel> {
    let mut peels = Vec::new();
    for (number, production) in bank.space.productions.iter().enumerate().filter(|(_, it)| it.class == class) {
        let operator = &bank.space.operators[production.operator];
        let Some(plain) = operator.plain.filter(|plain| plain.slots[0] != plain.slots[1]) else { continue };
        let is_symmetric = operator.is_commutative() && production.operands[0] == production.operands[1];
        for (at, side) in [Side::Left, Side::Right].into_iter().enumerate().take(if is_symmetric { 1 } else { 2 }) {
            let Slot::Operand(position) = plain.slots[at] else { continue };
            let other = match plain.slots[1 - at] {
                Slot::Operand(other) => Other::Class(production.operands[other]),
                Slot::Constant(value) => Other::Fixed(value),
            };
            let has_no_other = operator.operands.len() == if matches!(other, Other::Class(_)) { 2 } else { 1 };
            if can_undo(plain.op, side) && has_no_other {
                let (sought, width) = (production.operands[position], operator.operands[position]);
                peels.push(Peel { production: number, op: plain.op, side, position, sought, width, other });
            }
        }
    }
    peels
}

pub(super) struct Deducer<'d> {
    pub bank: &'d Bank<'d>,
    pub terms: &'d mut Terms,
    meter: &'d mut Meter,
    /// Is shown each term that meets the whole goal, and says whether the search is over.
    judge: &'d mut dyn FnMut(&Terms, Term) -> bool,
    /// By class.
    pub peels: &'d [Vec<Peel>],
    pub whole: Goal,
    /// The operators that have been undone, from the top down, each with its other operand.
    pub path: Vec<(Peel, Choice)>,
    pub steps: u64,
    charged: u64,
    /// The count of steps at which the present branch is given up.
    pub limit: u64,
    is_late: bool,
}

impl<'d> Deducer<'d> {
    pub fn peels(bank: &Bank) -> Vec<Vec<Peel>> {
        (0..bank.shelves.len()).map(|class| peels_of(bank, class)).collect()
    }

    pub fn new(
        (bank, peels): (&'d Bank<'d>, &'d [Vec<Peel>]),
        whole: Goal,
        terms: &'d mut Terms,
        meter: &'d mut Meter,
        judge: &'d mut dyn FnMut(&Terms, Term) -> bool,
    ) -> Deducer<'d> {
        let path = Vec::new();
        Deducer { bank, terms, meter, judge, peels, whole, path, steps: 0, charged: 0, limit: u64::MAX, is_late: false }
    }

    /// Says whether the branch may go on.
    #[inline(always)]
    pub fn spend(&mut self, steps: u64) -> bool {
        self.steps += steps;
        if self.steps - self.charged > 256 * STEPS_PER_UNIT {
            self.meter.charge((self.steps - self.charged) / STEPS_PER_UNIT);
            self.charged = self.steps;
            self.is_late = !self.meter.has_any_left();
        }
        self.steps < self.limit && !self.is_late
    }

    #[inline(always)]
    pub fn value(&self, other: Other, choice: Choice, lane: usize) -> u64 {
        match (other, choice) {
            (Other::Class(class), Choice::Entry(entry)) => self.bank.shelves[class].row(entry)[lane],
            (Other::Fixed(value), _) | (_, Choice::Constant(value)) => value,
        }
    }

    pub fn term(&mut self, class: usize, choice: Choice) -> Term {
        match choice {
            Choice::Entry(entry) => self.bank.term(self.terms, class, entry),
            Choice::Constant(value) => self.terms.add(TermNode::Constant(self.bank.space.classes[class].width, value)),
        }
    }

    /// Whether the path over this operand meets the whole goal, and ends the search.
    pub fn finish(&mut self, class: usize, choice: Choice) -> bool {
        let space = self.bank.space;
        let operator = |peel: &Peel| space.productions[peel.production].operator;
        let is_met = (0..self.bank.lanes).all(|lane| {
            let innermost = self.value(Other::Class(class), choice, lane);
            self.whole[lane].is_met(self.path.iter().rev().fold(innermost, |inner, (peel, other)| {
                let mut operands = [self.value(peel.other, *other, lane); 3];
                operands[peel.position] = inner;
                space.operators[operator(peel)].apply(operands)
            }))
        });
        if !self.spend(4) || !is_met {
            return false;
        }
        let mut term = self.term(class, choice);
        for (peel, choice) in self.path.clone().into_iter().rev() {
            let mut operands = SmallVec::new();
            if let Other::Class(class) = peel.other {
                operands.push(self.term(class, choice));
            }
            operands.insert(peel.position, term);
            term = self.terms.add(TermNode::Apply(operator(&peel), operands));
        }
        self.offer(term)
    }

    pub fn offer(&mut self, term: Term) -> bool {
        self.spend(50 * STEPS_PER_UNIT);
        (self.judge)(self.terms, term)
    }

    /// Tries the terms of the bank that meet a goal.
    pub fn look_up(&mut self, class: usize, goal: &[Wanted]) -> bool {
        /// A weak goal is met by many terms, and the first few speak for the rest.
        const MAX_HITS: usize = 8;
        let (bank, shelf) = (self.bank, &self.bank.shelves[class]);
        if bank.space.classes[class].has_any_constant {
            let ones = goal.iter().fold(0, |ones, wanted| ones | wanted.value);
            if goal.iter().all(|wanted| wanted.is_met(ones)) && self.finish(class, Choice::Constant(ones)) {
                return true;
            }
        }
        let key: SmallVec<[u64; MAX_KEY_LANES]> = goal[..shelf.key_lanes].iter().map(|wanted| wanted.value).collect();
        let quarters = shelf.quarters_in(goal[..shelf.key_lanes].iter().fold(u64::MAX, |all, it| all & it.mask));
        let count = shelf.origins.len();
        let entries: &mut dyn Iterator<Item = usize> = if quarters == 0 {
            self.spend(count as u64 / SCANNED_PER_STEP);
            &mut shelf.scan(bank.kernel, count, goal[0].mask, goal[0].value)
        } else {
            &mut shelf.index(quarters).entries(&key)
        };
        let mut hits = 0;
        for entry in entries {
            if !self.spend(2) || hits == MAX_HITS {
                break;
            }
            if goal.iter().zip(shelf.row(entry)).all(|(wanted, &value)| wanted.is_met(value)) {
                hits += 1;
                if self.finish(class, Choice::Entry(entry)) {
                    return true;
                }
            }
        }
        false
    }

    /// The goal that undoing an operator leaves.
    pub fn inner(&self, peel: &Peel, choice: Choice, goal: &[Wanted]) -> Option<Goal> {
        let undone =
            |(lane, &wanted)| undo(peel.op, peel.side, peel.width, self.value(peel.other, choice, lane), wanted);
        goal.iter().enumerate().map(undone).collect()
    }

    /// Undoes an operator, and then `depth` more operations.
    pub fn descend(&mut self, peel: &Peel, choice: Choice, goal: &[Wanted], depth: usize) -> bool {
        let known_bits = |goal: &[Wanted]| goal.iter().map(|wanted| wanted.mask.count_ones()).sum::<u32>();
        let Some(inner) = self.inner(peel, choice, goal) else { return false };
        // Little is found from a goal that has lost nearly all that was known.
        if !self.spend(goal.len() as u64) || inner[..] == *goal || 8 * known_bits(&inner) < known_bits(goal) {
            return false;
        }
        self.path.push((*peel, choice));
        let is_over = self.solve(peel.sought, &inner, depth);
        self.path.pop();
        is_over
    }

    /// Whether the bank may have what a last peel leaves. This is the inner loop, so it looks only at the key.
    #[inline(always)]
    fn may_end(&self, peel: &Peel, other: &[u64], goal: &[Wanted]) -> bool {
        let shelf = &self.bank.shelves[peel.sought];
        let (mut key, mut mask) = ([0; MAX_KEY_LANES], u64::MAX);
        for lane in 0..shelf.key_lanes {
            let Some(inner) = undo(peel.op, peel.side, peel.width, other[lane], goal[lane]) else { return false };
            key[lane] = inner.value;
            mask &= inner.mask;
        }
        let quarters = shelf.quarters_in(mask);
        let may_be_constant = self.bank.space.classes[peel.sought].has_any_constant && (key[0] ^ key[1]) & mask == 0;
        may_be_constant || (quarters != 0 && shelf.index(quarters).may_have(&key[..shelf.key_lanes]))
    }

    /// Looks for a term that has `depth` operations, with their other operands, above one of the bank.
    pub fn solve(&mut self, class: usize, goal: &[Wanted], depth: usize) -> bool {
        if depth == 0 {
            return self.look_up(class, goal);
        }
        let (bank, peels) = (self.bank, self.peels);
        let above = self.path.last().map(|(peel, _)| *peel);
        let above =
            above.filter(|peel| matches!(peel.other, Other::Class(other) if other == class && peel.sought == class));
        for peel in peels[class].iter().filter(|peel| above.is_none_or(|above| above.family() != peel.family())) {
            let other = match peel.other {
                Other::Fixed(value) if self.descend(peel, Choice::Constant(value), goal, depth - 1) => return true,
                Other::Class(other) if !peel.is_mask() => &bank.shelves[other],
                _ => continue,
            };
            for size in 0..depth {
                let rest = depth - 1 - size;
                for entry in other.level(size) {
                    if !self.spend(1) {
                        return false;
                    }
                    let is_open = rest > 0 || size == 0 || self.may_end(peel, other.row(entry), goal);
                    if is_open && self.descend(peel, Choice::Entry(entry), goal, rest) {
                        return true;
                    }
                }
            }
        }
        peels[class].iter().filter(|peel| peel.is_mask()).any(|peel| self.by_slices(peel, goal, depth))
    }

    pub fn solve_whole(&mut self, depth: usize) -> bool {
        self.solve(START, &self.whole.clone(), depth)
    }
}
