//! Known bits and ranges together, each sharpening the other.

use super::{Bits, Known, Range, SIGNED, UNSIGNED, Word, known};
use crate::ir::{Constraints, Dag, Interval, Meaning, Node, Op, Table, Width};

/// What is known of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts<W = Bits> {
    pub known: Known<W>,
    pub unsigned: Range<W>,
    pub signed: Range<W>,
}

/// The range of the values with these known bits, in unsigned and in signed order.
pub(crate) fn ranges_of_bits<W: Word>(known: Known<W>) -> [Range<W>; 2] {
    let open_sign = !(known.zeros | known.ones) & known.ones.sign_bit();
    let unsigned = Range { min: known.ones, max: !known.zeros };
    let signed = Range { min: unsigned.min | open_sign, max: unsigned.max ^ open_sign };
    [unsigned, signed]
}

/// The leading bits that both ends of a range share, in either order.
pub(crate) fn bits_of_range<W: Word>(range: Range<W>) -> Known<W> {
    let shared = !(range.min ^ range.max).smeared();
    Known { zeros: !range.min & shared, ones: range.min & shared }
}

/// A range in the other order, which is the same range if its ends have one sign.
pub(crate) fn in_other_order<W: Word>(range: Range<W>, otherwise: Range<W>) -> Range<W> {
    Range::either((range.min ^ range.max).is_negative(), || otherwise, || range)
}

impl Facts {
    pub fn nothing(width: Width) -> Facts {
        let zero = Bits::new(width, 0);
        Facts { known: Known::nothing(zero), unsigned: UNSIGNED.full(zero), signed: SIGNED.full(zero) }
    }

    pub fn exactly(width: Width, value: u128) -> Facts {
        let value = Bits::new(width, value);
        Facts { known: Known::exactly(value), unsigned: Range::exactly(value), signed: Range::exactly(value) }
    }

    /// The facts of the values in an interval.
    pub fn within(width: Width, interval: Interval) -> Facts {
        let mut facts = Facts::nothing(width);
        let range = Range { min: Bits::new(width, interval.low), max: Bits::new(width, interval.high) };
        if interval.low <= interval.high {
            facts.unsigned = range;
        }
        if width.signed(interval.low) <= width.signed(interval.high) {
            facts.signed = range;
        }
        facts.tightened()
    }

    pub fn stated(width: Width, stated: &Constraints) -> Facts {
        let known = Known { zeros: Bits::new(width, stated.zeros), ones: Bits::new(width, stated.ones) };
        let mut facts = Facts { known, ..Facts::nothing(width) }.tightened();
        for &range in &stated.ranges {
            facts = facts.meet(&Facts::within(width, range));
        }
        facts
    }

    /// The facts as a statement, less the ranges that the known bits imply.
    pub fn to_constraints(self) -> Constraints {
        let [unsigned, signed] = ranges_of_bits(self.known);
        let mut ranges = Vec::new();
        for (range, implied) in [(self.unsigned, unsigned), (self.signed, signed)] {
            let interval = Interval { low: range.min.value, high: range.max.value };
            if range != implied && !ranges.contains(&interval) {
                ranges.push(interval);
            }
        }
        Constraints { zeros: self.known.zeros.value, ones: self.known.ones.value, ranges }
    }

    pub fn width(&self) -> Width {
        self.known.ones.width()
    }

    /// The facts of a node's total value. `operand` gives those of its operands, by position.
    pub fn of<I: Copy + Default>(node: &Node<I>, tables: &Dag<impl Meaning>, operand: impl Fn(I) -> Facts) -> Facts {
        let Node { op, width, .. } = *node;
        match op {
            Op::Const => return Facts::exactly(width, node.imm),
            Op::Input | Op::Poison | Op::Freeze => return Facts::nothing(width),
            _ => {}
        }
        let first = operand(node.operands[0]);
        // Operands past the arity are ignored, so any will do.
        let other = |at: usize| node.args().get(at).map_or(first, |&arg| operand(arg));
        let operands = [first, other(1), other(2)];
        if op == Op::Load {
            return Facts::of_load(&tables.tables[node.imm as usize], first.unsigned);
        }
        if let [Some(a), Some(b), Some(c)] = operands.each_ref().map(Facts::constant) {
            let from = operands[op.arity() - 1].width();
            return Facts::exactly(width, crate::ir::lane::evaluate(op, from, width, [a, b, c]));
        }
        Facts {
            known: known::transfer(op, width, operands.map(|facts| facts.known)),
            unsigned: UNSIGNED.transfer(op, width, operands.map(|facts| facts.unsigned)),
            signed: SIGNED.transfer(op, width, operands.map(|facts| facts.signed)),
        }
        .tightened()
    }

    fn of_load(table: &Table, index: Range<Bits>) -> Facts {
        // Every index past the end gives the same value, so the first of them stands for all.
        let last = index.max.value.min(table.values.len() as u128);
        let first = index.min.value.min(last);
        let entries = (first..=last).map(|at| Facts::exactly(table.width, table.at(at)));
        entries.reduce(|all, entry| all.join(&entry)).expect("the range is not empty")
    }

    /// Lets the known bits sharpen both ranges, each range the other, and the ranges the known bits.
    fn tightened(self) -> Facts {
        let [unsigned, signed] = ranges_of_bits(self.known);
        let unsigned = UNSIGNED.meet(self.unsigned, unsigned);
        let signed = SIGNED.meet(self.signed, signed);
        let unsigned = UNSIGNED.meet(unsigned, in_other_order(signed, unsigned));
        let signed = SIGNED.meet(signed, in_other_order(unsigned, signed));
        Facts { known: self.known.meet(bits_of_range(unsigned)), unsigned, signed }
    }

    /// The facts of a value that both describe.
    pub fn meet(&self, other: &Facts) -> Facts {
        Facts {
            known: self.known.meet(other.known),
            unsigned: UNSIGNED.meet(self.unsigned, other.unsigned),
            signed: SIGNED.meet(self.signed, other.signed),
        }
        .tightened()
    }

    /// The facts of a value that either describes.
    pub fn join(&self, other: &Facts) -> Facts {
        Facts {
            known: self.known.join(other.known),
            unsigned: UNSIGNED.join(self.unsigned, other.unsigned),
            signed: SIGNED.join(self.signed, other.signed),
        }
    }

    /// Whether the facts plainly contradict one another.
    pub fn conflict(&self) -> bool {
        !(self.known.zeros & self.known.ones).is(0)
            || self.unsigned.max.test(Op::Ult, self.unsigned.min)
            || self.signed.max.test(Op::Slt, self.signed.min)
    }

    pub fn constant(&self) -> Option<u128> {
        if self.known.zeros == !self.known.ones { Some(self.known.ones.value) } else { None }
    }

    /// How many leading bits are copies of the sign, the sign included.
    pub fn sign_bits(&self) -> u32 {
        self.signed.magnitude_bits().unary(Op::Ctlz).value as u32
    }

    /// The known bits, and any range that says more than they do.
    pub fn describe(&self) -> String {
        let width = self.width();
        match self.to_constraints().ranges.first() {
            Some(range) => format!("{} in {}..={}", self.pattern(), width.show(range.low), width.show(range.high)),
            None => self.pattern(),
        }
    }

    /// The known bits, highest first, as in `0000????????1?00`.
    pub fn pattern(&self) -> String {
        let letter = |bit: u32| match (self.known.zeros.value >> bit & 1, self.known.ones.value >> bit & 1) {
            (1, _) => '0',
            (_, 1) => '1',
            _ => '?',
        };
        (0..self.width().bits()).rev().map(letter).collect()
    }
}
