//! Words as streams of bits, lowest first, which a finite automaton reads.
//!
//! A sum needs only its carry, so its state does not grow with the width. Each open width ends at a step that the
//! automaton is free to choose. What depends on later bits, such as a comparison that a select uses, is guessed at the
//! start and checked when its operands end; a run with a wrong guess is dropped. So every choice of widths and values
//! has a run, and the rule holds if no run ends with the guard true and the sides different.
//!
//! A term's wire is right at the steps below the term's width. After that it means nothing.

use super::automaton::{Automaton, Wire};
use super::terms::{Slot, Terms};
use crate::ir::{Node, Op};
use crate::lang::template::{Kind, Literal, NodeId};
use rustc_hash::FxHashMap;

/// Each step of a shift, and each bit of a factor, is a register that doubles the states.
const MAX_SHIFT: i128 = 8;
const MAX_FACTOR: i128 = 255;

/// The steps of one width.
#[derive(Clone, Copy)]
struct Extent {
    is_inside: Wire,
    is_last: Wire,
}

struct Encoder<'a> {
    terms: &'a Terms<'a>,
    automaton: Automaton,
    /// Of each slot.
    extents: Vec<Extent>,
    wires: FxHashMap<NodeId, Wire>,
    /// The guess at what a wire is at a slot's last step.
    finals: FxHashMap<(Wire, Slot), Wire>,
    /// For a term, `-1` shifted left by it.
    high_masks: FxHashMap<NodeId, Wire>,
}

impl Encoder<'_> {
    /// True from this step on.
    fn is_from(&mut self, step: u32) -> Wire {
        let mut wire = self.automaton.constant(true);
        for _ in 0..step {
            wire = self.automaton.delay(wire);
        }
        wire
    }

    fn is_at(&mut self, step: u32) -> Wire {
        let from = self.is_from(step);
        let after = self.is_from(step + 1);
        self.automaton.and_not(from, after)
    }

    fn add_extents(&mut self) {
        for fixed in self.terms.fixed() {
            let may_end = match fixed {
                Some(width) => self.is_at(width.bits() - 1),
                None => self.automaton.input(),
            };
            let has_ended = self.automaton.ever(may_end).incoming;
            let is_inside = self.automaton.not(has_ended);
            let is_last = self.automaton.and(is_inside, may_end);
            self.extents.push(Extent { is_inside, is_last });
        }
        for order in &self.terms.orders {
            let Extent { is_inside, is_last } = self.extents[order.narrow];
            let is_too_wide = if order.is_strict { is_inside } else { self.automaton.and_not(is_inside, is_last) };
            self.automaton.forbid(self.extents[order.wide].is_last, is_too_wide);
        }
    }

    /// The rule does not apply where the slot has fewer bits.
    fn require_bits(&mut self, slot: Slot, bits: u32) {
        let may_end = self.is_from(bits.saturating_sub(1));
        let is_early = self.automaton.not(may_end);
        self.automaton.forbid(self.extents[slot].is_last, is_early);
    }

    /// What `wire` is at the slot's last step, at every step.
    fn at_last(&mut self, wire: Wire, slot: Slot) -> Wire {
        if let Some(&guess) = self.finals.get(&(wire, slot)) {
            return guess;
        }
        let guess = self.automaton.guess();
        let is_wrong = self.automaton.xor(guess, wire);
        self.automaton.forbid(self.extents[slot].is_last, is_wrong);
        self.finals.insert((wire, slot), guess);
        guess
    }

    fn zero_extended(&mut self, wire: Wire, slot: Slot) -> Wire {
        self.automaton.and(wire, self.extents[slot].is_inside)
    }

    /// Inside the slot both inputs of the carry are `wire`. After it they differ, so that the carry stays.
    fn sign_extended(&mut self, wire: Wire, slot: Slot) -> Wire {
        let is_outside = self.automaton.not(self.extents[slot].is_inside);
        let then_zero = self.zero_extended(wire, slot);
        let then_one = self.automaton.or(wire, is_outside);
        self.automaton.carry(then_zero, then_one, false).outgoing
    }

    fn unknown(&mut self, slot: Slot) -> Wire {
        let input = self.automaton.input();
        self.zero_extended(input, slot)
    }

    fn sum(&mut self, a: Wire, b: Wire, plus_one: bool) -> Wire {
        let carry = self.automaton.carry(a, b, plus_one).incoming;
        let differ = self.automaton.xor(a, b);
        self.automaton.xor(differ, carry)
    }

    fn difference(&mut self, a: Wire, b: Wire) -> Wire {
        let not_b = self.automaton.not(b);
        self.sum(a, not_b, true)
    }

    fn negation(&mut self, a: Wire) -> Wire {
        let zero = self.automaton.constant(false);
        self.difference(zero, a)
    }

    fn is_nonzero(&mut self, a: Wire, slot: Slot) -> Wire {
        let has_one = self.automaton.ever(a).outgoing;
        self.at_last(has_one, slot)
    }

    fn has_one_bit(&mut self, a: Wire, slot: Slot) -> Wire {
        let has_one = self.automaton.ever(a);
        let is_later_one = self.automaton.and(has_one.incoming, a);
        let has_two = self.automaton.ever(is_later_one).outgoing;
        let has_just_one = self.automaton.and_not(has_one.outgoing, has_two);
        self.at_last(has_just_one, slot)
    }

    /// `a < b` if `a - b` borrows. Flipping the top bits makes a signed order an unsigned one.
    fn is_less(&mut self, mut a: Wire, mut b: Wire, slot: Slot, is_signed: bool) -> Wire {
        if is_signed {
            a = self.automaton.xor(a, self.extents[slot].is_last);
            b = self.automaton.xor(b, self.extents[slot].is_last);
        }
        let not_b = self.automaton.not(b);
        let carry = self.automaton.carry(a, not_b, true).outgoing;
        let is_at_least = self.at_last(carry, slot);
        self.automaton.not(is_at_least)
    }

    /// The overflow bit `op` of a sum or a difference. A signed result overflows if the top bit's two carries differ.
    fn overflows(&mut self, op: Op, a: Wire, b: Wire, slot: Slot) -> Wire {
        if op == Op::USubO {
            return self.is_less(a, b, slot, false);
        }
        let subtracts = op == Op::SSubO;
        let is_signed = op != Op::UAddO;
        let addend = if subtracts { self.automaton.not(b) } else { b };
        let carry = self.automaton.carry(a, addend, subtracts);
        let overflow = if is_signed { self.automaton.xor(carry.incoming, carry.outgoing) } else { carry.outgoing };
        self.at_last(overflow, slot)
    }

    fn saturated(&mut self, op: Op, a: Wire, b: Wire, slot: Slot) -> Wire {
        let subtracts = matches!(op, Op::USubSat | Op::SSubSat);
        let is_signed = matches!(op, Op::SAddSat | Op::SSubSat);
        let wrapped = if subtracts { self.difference(a, b) } else { self.sum(a, b, false) };
        let limit = if is_signed {
            let is_negative = self.at_last(a, slot);
            let greatest = self.automaton.not(self.extents[slot].is_last);
            self.automaton.xor(greatest, is_negative)
        } else {
            self.automaton.constant(!subtracts)
        };
        let overflow_bit = match op {
            Op::UAddSat => Op::UAddO,
            Op::SAddSat => Op::SAddO,
            Op::USubSat => Op::USubO,
            _ => Op::SSubO,
        };
        let overflows = self.overflows(overflow_bit, a, b, slot);
        self.automaton.select(overflows, limit, wrapped)
    }

    fn number(&mut self, number: i128, slot: Slot) -> Wire {
        let pattern = if number < 0 { !number } else { number };
        let length = i128::BITS - pattern.leading_zeros();
        self.require_bits(slot, length + u32::from(number < 0));
        let mut wire = self.automaton.constant(number < 0);
        for step in (0..length).filter(|step| pattern >> step & 1 == 1) {
            let bit = self.is_at(step);
            wire = self.automaton.xor(wire, bit);
        }
        wire
    }

    fn product(&mut self, mut a: Wire, factor: i128) -> Wire {
        let mut product = self.automaton.constant(false);
        let mut rest = factor.unsigned_abs();
        while rest != 0 {
            if rest & 1 == 1 {
                product = self.sum(product, a, false);
            }
            rest >>= 1;
            if rest != 0 {
                a = self.automaton.delay(a);
            }
        }
        if factor < 0 { self.negation(product) } else { product }
    }

    /// `-1 << amount`. Of an amount that is no width, all that is used is that the zeros come before the ones.
    fn high_mask(&mut self, amount: NodeId) -> Wire {
        if let Some(slot) = self.terms.width_of(amount) {
            return self.automaton.not(self.extents[slot].is_inside);
        }
        if let Some(slot) = self.terms.last_bit_of(amount) {
            return self.automaton.ever(self.extents[slot].is_last).outgoing;
        }
        let automaton = &mut self.automaton;
        *self.high_masks.entry(amount).or_insert_with(|| {
            let starts = automaton.input();
            automaton.ever(starts).outgoing
        })
    }

    fn left_shift(&mut self, value: NodeId, amount: NodeId) -> Option<Wire> {
        if let Some(steps @ 0..=MAX_SHIFT) = self.terms.number(amount) {
            let mut wire = self.wire(value);
            for _ in 0..steps {
                wire = self.automaton.delay(wire);
            }
            return Some(wire);
        }
        match self.terms.number(value)? {
            -1 => Some(self.high_mask(amount)),
            1 => {
                let mask = self.high_mask(amount);
                let higher = self.automaton.delay(mask);
                Some(self.automaton.and_not(mask, higher))
            }
            _ => None,
        }
    }

    /// `a` shifted right by one, with `fill` on top. Each bit is guessed, and checked a step later.
    fn halved(&mut self, a: Wire, slot: Slot, fill: Wire) -> Wire {
        let Extent { is_inside, is_last } = self.extents[slot];
        let guess = self.unknown(slot);
        let earlier_guess = self.automaton.delay(guess);
        let was_wrong = self.automaton.xor(earlier_guess, a);
        let is_not_first = self.is_from(1);
        let is_checked = self.automaton.and(is_inside, is_not_first);
        self.automaton.forbid(is_checked, was_wrong);
        self.automaton.select(is_last, fill, guess)
    }

    fn right_shift(&mut self, op: Op, value: NodeId, amount: NodeId) -> Option<Wire> {
        let slot = self.terms.slot(value);
        let mut wire = self.wire(value);
        if self.terms.last_bit_of(amount) == Some(slot) {
            let sign = self.at_last(wire, slot);
            let is_first = self.is_at(0);
            return Some(if op == Op::AShr { sign } else { self.automaton.and(sign, is_first) });
        }
        let steps = self.terms.number(amount).filter(|steps| (0..=MAX_SHIFT).contains(steps))?;
        for _ in 0..steps {
            let fill = if op == Op::AShr { wire } else { self.automaton.constant(false) };
            wire = self.halved(wire, slot, fill);
        }
        Some(wire)
    }

    /// For `(pow2 a)`, that `a`.
    fn power_of_two_test(&self, operation: &Node<NodeId>) -> Option<NodeId> {
        let (count, number) = self.terms.with_number(operation)?;
        let count = self.terms.operation(count)?;
        if count.op == Op::Ctpop && number == 1 { Some(count.operands[0]) } else { None }
    }

    fn predicate(&mut self, operation: &Node<NodeId>) -> Option<Wire> {
        let [left, right, _] = operation.operands;
        let slot = self.terms.slot(left);
        if operation.op == Op::Eq
            && let Some(value) = self.power_of_two_test(operation)
        {
            let value = self.wire(value);
            return Some(self.has_one_bit(value, slot));
        }
        // A shift is in range if it leaves the top bit of all ones.
        if operation.op == Op::Ult && self.terms.width_of(right) == Some(slot) {
            let mask = self.high_mask(left);
            return Some(self.at_last(mask, slot));
        }
        let [a, b] = [left, right].map(|operand| self.wire(operand));
        let op = operation.op;
        let is_signed = matches!(op, Op::Slt | Op::Sle);
        let wire = match op {
            Op::Eq | Op::Ne => {
                let differ = self.automaton.xor(a, b);
                self.is_nonzero(differ, slot)
            }
            Op::Ult | Op::Slt => self.is_less(a, b, slot, is_signed),
            Op::Ule | Op::Sle => self.is_less(b, a, slot, is_signed),
            Op::UAddO | Op::SAddO | Op::USubO | Op::SSubO => self.overflows(op, a, b, slot),
            _ => return None,
        };
        // For these, the wire is that of the opposite comparison.
        Some(if matches!(op, Op::Eq | Op::Ule | Op::Sle) { self.automaton.not(wire) } else { wire })
    }

    /// -1, 0 or 1.
    fn ordering(&mut self, a: Wire, b: Wire, slot: Slot, is_signed: bool) -> Wire {
        let is_less = self.is_less(a, b, slot, is_signed);
        let is_greater = self.is_less(b, a, slot, is_signed);
        let is_first = self.is_at(0);
        let one_if_greater = self.automaton.and(is_greater, is_first);
        self.automaton.or(is_less, one_if_greater)
    }

    /// An operator that has a circuit whatever its two operands are.
    fn binary(&mut self, op: Op, left: NodeId, right: NodeId) -> Option<Wire> {
        let slot = self.terms.slot(left);
        let is_signed = matches!(op, Op::SMin | Op::SMax | Op::SCmp);
        let [a, b] = [left, right].map(|operand| self.wire(operand));
        Some(match op {
            Op::Add => self.sum(a, b, false),
            Op::Sub => self.difference(a, b),
            Op::And => self.automaton.and(a, b),
            Op::Or => self.automaton.or(a, b),
            Op::Xor => self.automaton.xor(a, b),
            Op::UMin | Op::SMin => {
                let is_less = self.is_less(a, b, slot, is_signed);
                self.automaton.select(is_less, a, b)
            }
            Op::UMax | Op::SMax => {
                let is_less = self.is_less(a, b, slot, is_signed);
                self.automaton.select(is_less, b, a)
            }
            Op::UCmp | Op::SCmp => self.ordering(a, b, slot, is_signed),
            Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat => self.saturated(op, a, b, slot),
            _ => return None,
        })
    }

    /// `None` outside the fragment.
    fn operation(&mut self, operation: &Node<NodeId>) -> Option<Wire> {
        let [a, b, c] = operation.operands;
        let from = self.terms.slot(a);
        match operation.op {
            Op::Shl => self.left_shift(a, b),
            Op::LShr | Op::AShr => self.right_shift(operation.op, a, b),
            Op::Mul => {
                let (value, factor) = self.terms.with_number(operation).filter(|(_, by)| by.abs() <= MAX_FACTOR)?;
                let value = self.wire(value);
                Some(self.product(value, factor))
            }
            Op::Select => {
                let [condition, yes, no] = [a, b, c].map(|operand| self.wire(operand));
                let condition = self.sign_extended(condition, from);
                Some(self.automaton.select(condition, yes, no))
            }
            Op::Trunc => Some(self.wire(a)),
            Op::ZExt | Op::SExt => {
                let narrow = self.wire(a);
                Some(if operation.op == Op::ZExt {
                    self.zero_extended(narrow, from)
                } else {
                    self.sign_extended(narrow, from)
                })
            }
            Op::Abs => {
                let value = self.wire(a);
                let is_negative = self.at_last(value, from);
                let negation = self.negation(value);
                Some(self.automaton.select(is_negative, negation, value))
            }
            op if op.is_comparison() || op.overflow_base().is_some() => self.predicate(operation),
            op if op.arity() == 2 && !op.is_division() => self.binary(op, a, b),
            _ => None,
        }
    }

    /// Encodes a term, and only those under it that its circuit reads.
    fn wire(&mut self, node: NodeId) -> Wire {
        if let Some(&wire) = self.wires.get(&node) {
            return wire;
        }
        let slot = self.terms.slot(node);
        let known = match self.terms.kind(node) {
            Kind::Variable(_) => None,
            Kind::Literal(Literal::IntMin) => Some(self.extents[slot].is_last),
            Kind::Literal(Literal::IntMax) => Some(self.automaton.not(self.extents[slot].is_last)),
            Kind::Literal(_) => self.terms.number(node).map(|number| self.number(number, slot)),
            Kind::Op(operation) => {
                if matches!(operation.op, Op::UCmp | Op::SCmp) {
                    self.require_bits(slot, 2);
                }
                self.operation(operation)
            }
        };
        let wire = known.unwrap_or_else(|| self.unknown(slot));
        self.wires.insert(node, wire);
        wire
    }

    /// True once every slot has had its last step.
    fn all_ended(&mut self) -> Wire {
        let mut ended = self.automaton.constant(true);
        for &Extent { is_inside, is_last } in &self.extents {
            let goes_on = self.automaton.and_not(is_inside, is_last);
            ended = self.automaton.and_not(ended, goes_on);
        }
        ended
    }
}

pub(super) fn proves(terms: &Terms) -> bool {
    let mut encoder = Encoder {
        terms,
        automaton: Automaton::default(),
        extents: Vec::new(),
        wires: FxHashMap::default(),
        finals: FxHashMap::default(),
        high_masks: FxHashMap::default(),
    };
    encoder.add_extents();
    if let Some(guard) = terms.guard {
        let holds = encoder.wire(guard);
        let fails = encoder.automaton.not(holds);
        encoder.automaton.forbid(encoder.extents[terms.slot(guard)].is_inside, fails);
    }
    let [lhs, rhs] = [terms.lhs, terms.rhs].map(|side| encoder.wire(side));
    let differ = encoder.automaton.xor(lhs, rhs);
    let differ = encoder.zero_extended(differ, terms.slot(terms.lhs));
    let have_differed = encoder.automaton.ever(differ).outgoing;
    let ends = encoder.all_ended();
    encoder.automaton.never_ends_with(ends, have_differed)
}
