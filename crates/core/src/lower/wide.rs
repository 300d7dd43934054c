//! Integers of more than 128 bits, as 64-bit limbs.

use super::instruction::Typed;
use super::shape::{LIMB_BITS, limb_widths};
use super::{Builder, Lanes, Result, unsupported};
use crate::ir::{Flags, Id, Op, Width};
use crate::llvm::Type;

/// An integer of any size. Every limb has 64 bits, and those past `bits` are zero.
#[derive(Clone)]
struct Wide {
    limbs: Vec<Id>,
    bits: u32,
}

/// A result, and the conditions without which it is poison.
struct Checked {
    value: Wide,
    conditions: Vec<Id>,
}

impl Builder {
    fn limb(&mut self, value: u128) -> Id {
        self.dag.constant(Width::I64, value)
    }

    /// The integer of `bits` whose limbs are these, less their bits past its end. Missing limbs are zero.
    fn wide(&mut self, mut limbs: Vec<Id>, bits: u32) -> Wide {
        let zero = self.limb(0);
        limbs.resize(bits.div_ceil(LIMB_BITS) as usize, zero);
        let spare = bits.next_multiple_of(LIMB_BITS) - bits;
        let top = limbs.len() - 1;
        limbs[top] = self.op_constant(Op::And, limbs[top], (u64::MAX >> spare).into());
        Wide { limbs, bits }
    }

    fn wide_of_lanes(&mut self, lanes: &[Id]) -> Wide {
        let bits: u32 = lanes.iter().map(|&lane| self.dag[lane].width.bits()).sum();
        let limbs = self.regroup(lanes, &vec![Width::I64; bits.div_ceil(LIMB_BITS) as usize]);
        Wide { limbs: limbs.into_vec(), bits }
    }

    fn wide_small(&mut self, value: u32, bits: u32) -> Wide {
        let limb = self.limb(value.into());
        self.wide(vec![limb], bits)
    }

    /// All ones if `bit` is set, and otherwise zero.
    fn wide_fill(&mut self, bit: Id, bits: u32) -> Wide {
        let limb = self.resize(bit, Width::I64, Op::SExt);
        self.wide(vec![limb; bits.div_ceil(LIMB_BITS) as usize], bits)
    }

    fn wide_bit(&mut self, bit: Id) -> Wide {
        self.wide_of_lanes(&[bit])
    }

    fn wide_bitwise(&mut self, op: Op, a: &Wide, b: &Wide) -> Wide {
        let limbs = a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| self.op(op, &[a, b])).collect();
        Wide { limbs, bits: a.bits }
    }

    fn wide_select(&mut self, condition: Id, yes: &Wide, no: &Wide) -> Wide {
        let limbs = yes.limbs.iter().zip(&no.limbs).map(|(&yes, &no)| self.choose(condition, yes, no)).collect();
        Wide { limbs, bits: yes.bits }
    }

    fn wide_sign(&mut self, a: &Wide) -> Id {
        let top = self.op_constant(Op::LShr, a.limbs[a.limbs.len() - 1], ((a.bits - 1) % LIMB_BITS).into());
        self.resize(top, Width::BOOL, Op::ZExt)
    }

    /// Truncates, or extends with zeros or with the sign.
    fn wide_resize(&mut self, a: &Wide, bits: u32, is_signed: bool) -> Wide {
        let mut limbs = a.limbs.clone();
        if is_signed && bits > a.bits {
            let spare = u128::from(a.bits.next_multiple_of(LIMB_BITS) - a.bits);
            let top = limbs.len() - 1;
            let raised = self.op_constant(Op::Shl, limbs[top], spare);
            limbs[top] = self.op_constant(Op::AShr, raised, spare);
            let fill = self.op_constant(Op::AShr, raised, (LIMB_BITS - 1).into());
            limbs.resize(bits.div_ceil(LIMB_BITS) as usize, fill);
        }
        self.wide(limbs, bits)
    }

    /// `op` is `Add` or `Sub`.
    fn wide_add(&mut self, op: Op, a: &Wide, b: &Wide) -> Wide {
        let carries = if op == Op::Add { Op::UAddO } else { Op::USubO };
        let mut carry = self.dag.truth(false);
        let mut limbs = Vec::new();
        for (&a, &b) in a.limbs.iter().zip(&b.limbs) {
            let carry_in = self.resize(carry, Width::I64, Op::ZExt);
            let partial = self.op(op, &[a, b]);
            limbs.push(self.op(op, &[partial, carry_in]));
            carry = self.op(carries, &[a, b]);
            if self.dag[carry_in].constant() != Some(0) {
                let second = self.op(carries, &[partial, carry_in]);
                carry = self.op(Op::Or, &[carry, second]);
            }
        }
        self.wide(limbs, a.bits)
    }

    fn wide_multiply(&mut self, a: &Wide, b: &Wide) -> Wide {
        // The terms of `a * b` and of `b * a` are then the same.
        let (a, b) = if a.limbs <= b.limbs { (a, b) } else { (b, a) };
        let zero = self.limb(0);
        let mut total = vec![zero; a.limbs.len()];
        for (row, &left) in a.limbs.iter().enumerate().filter(|&(_, &limb)| limb != zero) {
            let mut carry = self.dag.constant(Width::MAX, 0);
            for (column, &right) in b.limbs[..total.len() - row].iter().enumerate() {
                // Two limbs' product plus two more limbs always fits in 128 bits.
                let mut sum = self.resize(total[row + column], Width::MAX, Op::ZExt);
                if right != zero {
                    let factors = [left, right].map(|limb| self.resize(limb, Width::MAX, Op::ZExt));
                    let product = self.op(Op::Mul, &factors);
                    sum = self.op(Op::Add, &[sum, product]);
                }
                sum = self.op(Op::Add, &[sum, carry]);
                total[row + column] = self.resize(sum, Width::I64, Op::ZExt);
                carry = self.op_constant(Op::LShr, sum, LIMB_BITS.into());
            }
        }
        self.wide(total, a.bits)
    }

    fn wide_equal(&mut self, a: &Wide, b: &Wide) -> Id {
        let each: Vec<Id> = a.limbs.iter().zip(&b.limbs).map(|(&a, &b)| self.op(Op::Eq, &[a, b])).collect();
        self.all(&each)
    }

    fn wide_is_zero(&mut self, a: &Wide) -> Id {
        let zero = self.wide_small(0, a.bits);
        self.wide_equal(a, &zero)
    }

    fn wide_less(&mut self, a: &Wide, b: &Wide, is_signed: bool) -> Id {
        let whole = a.bits.next_multiple_of(LIMB_BITS);
        let (a, b) = (self.wide_resize(a, whole, is_signed), self.wide_resize(b, whole, is_signed));
        let mut less = self.dag.truth(false);
        for (at, (&left, &right)) in a.limbs.iter().zip(&b.limbs).enumerate() {
            let op = if is_signed && at + 1 == a.limbs.len() { Op::Slt } else { Op::Ult };
            let (is_same, is_less) = (self.op(Op::Eq, &[left, right]), self.op(op, &[left, right]));
            less = self.choose(is_same, less, is_less);
        }
        less
    }

    /// Shifts by the low bits of `amount`, a limb, that can be below the width: first by whole limbs, then within one.
    fn wide_shift(&mut self, op: Op, a: &Wide, amount: Id) -> Wide {
        let mut limbs = self.wide_resize(a, a.bits.next_multiple_of(LIMB_BITS), op == Op::AShr).limbs;
        let count = limbs.len();
        let fill = if op == Op::AShr { self.op_constant(Op::AShr, limbs[count - 1], 63) } else { self.limb(0) };
        // The limb that is `distance` away in the direction that bits come from.
        let from = |limbs: &[Id], at: usize, distance: usize| {
            let source = if op == Op::Shl { at.checked_sub(distance) } else { Some(at + distance) };
            source.and_then(|source| limbs.get(source).copied()).unwrap_or(fill)
        };
        for step in 0..count.next_power_of_two().ilog2() {
            let shifted = self.op_constant(Op::LShr, amount, (LIMB_BITS.ilog2() + step).into());
            let is_set = self.resize(shifted, Width::BOOL, Op::ZExt);
            limbs = (0..count).map(|at| self.choose(is_set, from(&limbs, at, 1 << step), limbs[at])).collect();
        }
        let within = self.op_constant(Op::And, amount, (LIMB_BITS - 1).into());
        let mut result = Vec::new();
        for (at, &own) in limbs.iter().enumerate() {
            let neighbour = from(&limbs, at, 1);
            result.push(match op {
                _ if self.dag[within].constant() == Some(0) => own,
                Op::Shl => self.op(Op::Fshl, &[own, neighbour, within]),
                _ => self.op(Op::Fshr, &[neighbour, own, within]),
            });
        }
        self.wide(result, a.bits)
    }

    fn wide_count(&mut self, op: Op, a: &Wide) -> Wide {
        let mut count = self.limb(0);
        // From the limb that matters least, since the count of a later one replaces it unless that limb is zero.
        let mut limbs = a.limbs.clone();
        if op == Op::Cttz {
            limbs.reverse();
        }
        for limb in limbs {
            let own = self.op(op, &[limb]);
            let sum = self.op(Op::Add, &[count, own]);
            let is_zero = self.op_constant(Op::Eq, limb, 0);
            count = if op == Op::Ctpop { sum } else { self.choose(is_zero, sum, own) };
        }
        count = match op {
            Op::Ctlz => self.op_constant(Op::Sub, count, (a.bits.next_multiple_of(LIMB_BITS) - a.bits).into()),
            Op::Cttz => self.op_constant(Op::UMin, count, a.bits.into()),
            _ => count,
        };
        self.wide(vec![count], a.bits)
    }

    /// `op` is `Bswap` or `Bitreverse`.
    fn wide_reverse(&mut self, op: Op, a: &Wide) -> Wide {
        let whole = a.bits.next_multiple_of(LIMB_BITS);
        let limbs = a.limbs.iter().rev().map(|&limb| self.op(op, &[limb])).collect();
        let spare = self.limb((whole - a.bits).into());
        let lowered = self.wide_shift(Op::LShr, &Wide { limbs, bits: whole }, spare);
        self.wide(lowered.limbs, a.bits)
    }

    fn wide_funnel(&mut self, op: Op, high: &Wide, low: &Wide, amount: &Wide) -> Wide {
        // The amount modulo the width, limb by limb from the top.
        let bits = high.bits;
        let limb_weight = (1u128 << LIMB_BITS) % u128::from(bits);
        let mut rest = self.limb(0);
        // If the width divides a limb's weight, only the lowest limb matters.
        let limbs = if limb_weight == 0 { &amount.limbs[..1] } else { &amount.limbs[..] };
        for &limb in limbs.iter().rev() {
            let carried = self.op_constant(Op::Mul, rest, limb_weight);
            let own = self.op_constant(Op::URem, limb, bits.into());
            let sum = self.op(Op::Add, &[carried, own]);
            rest = self.op_constant(Op::URem, sum, bits.into());
        }
        let width = self.limb(bits.into());
        let other = self.op(Op::Sub, &[width, rest]);
        let (up, down) = if op == Op::Fshl { (rest, other) } else { (other, rest) };
        let (raised, lowered) = (self.wide_shift(Op::Shl, high, up), self.wide_shift(Op::LShr, low, down));
        let joined = self.wide_bitwise(Op::Or, &raised, &lowered);
        let is_unmoved = self.op_constant(Op::Eq, rest, 0);
        self.wide_select(is_unmoved, if op == Op::Fshl { high } else { low }, &joined)
    }

    /// Whether a sum, a difference or a product is the same when it is computed with bits to spare.
    fn wide_fits(&mut self, op: Op, a: &Wide, b: &Wide, is_signed: bool) -> Id {
        let roomy = if op == Op::Mul { 2 * a.bits } else { a.bits + 1 };
        let (left, right) = (self.wide_resize(a, roomy, is_signed), self.wide_resize(b, roomy, is_signed));
        let exact = if op == Op::Mul { self.wide_multiply(&left, &right) } else { self.wide_add(op, &left, &right) };
        self.wide_survives_truncation(&exact, a.bits, is_signed)
    }

    fn wide_survives_truncation(&mut self, a: &Wide, bits: u32, is_signed: bool) -> Id {
        let narrow = self.wide_resize(a, bits, false);
        let back = self.wide_resize(&narrow, a.bits, is_signed);
        self.wide_equal(&back, a)
    }

    /// The largest value, or if `is_negative` the least.
    fn wide_limit(&mut self, is_negative: Id, bits: u32, is_signed: bool) -> Wide {
        let is_positive = self.dag.simplify_not(is_negative);
        let filled = self.wide_fill(is_positive, bits);
        if !is_signed {
            return filled;
        }
        let (one, top) = (self.wide_small(1, bits), self.limb((bits - 1).into()));
        let sign_bit = self.wide_shift(Op::Shl, &one, top);
        self.wide_bitwise(Op::Xor, &filled, &sign_bit)
    }

    /// The power of two that `a` is, if it is a constant one.
    fn wide_log(&self, a: &Wide) -> Option<u32> {
        let limbs: Vec<u128> = a.limbs.iter().map(|&limb| self.dag[limb].constant()).collect::<Option<_>>()?;
        let at = limbs.iter().position(|&limb| limb != 0)?;
        let ones: u32 = limbs.iter().map(|limb| limb.count_ones()).sum();
        if ones == 1 { Some(at as u32 * LIMB_BITS + limbs[at].ilog2()) } else { None }
    }

    /// An unsigned division by a power of two is a shift. No other is modelled.
    fn wide_divide(&mut self, op: Op, flags: Flags, a: &Wide, b: &Wide) -> Result<Checked> {
        let (Op::UDiv | Op::URem, Some(log)) = (op, self.wide_log(b)) else {
            return unsupported("a division of integers of more than 128 bits");
        };
        if op == Op::UDiv {
            let amount = self.wide_small(log, a.bits);
            return Ok(self.wide_checked_shift(Op::LShr, flags, a, &amount));
        }
        let one = self.wide_small(1, a.bits);
        let mask = self.wide_add(Op::Sub, b, &one);
        Ok(Checked { value: self.wide_bitwise(Op::And, a, &mask), conditions: Vec::new() })
    }

    fn wide_checked_shift(&mut self, op: Op, flags: Flags, a: &Wide, amount: &Wide) -> Checked {
        let value = self.wide_shift(op, a, amount.limbs[0]);
        let width = self.wide_small(a.bits, a.bits);
        let mut conditions = vec![self.wide_less(amount, &width, false)];
        for flag in flags.each() {
            let back = match flag {
                Flags::NUW => Op::LShr,
                Flags::NSW => Op::AShr,
                _ => Op::Shl,
            };
            let restored = self.wide_shift(back, &value, amount.limbs[0]);
            conditions.push(self.wide_equal(&restored, a));
        }
        Checked { value, conditions }
    }

    fn wide_saturating(&mut self, op: Op, a: &Wide, b: &Wide) -> Checked {
        let is_signed = matches!(op, Op::SAddSat | Op::SSubSat | Op::SShlSat);
        let is_negative = if is_signed { self.wide_sign(a) } else { self.dag.truth(op == Op::USubSat) };
        let limit = self.wide_limit(is_negative, a.bits, is_signed);
        if op.is_shift() {
            let shifted = self.wide_checked_shift(Op::Shl, if is_signed { Flags::NSW } else { Flags::NUW }, a, b);
            let [is_in_range, fits] = shifted.conditions[..] else { unreachable!("it has one flag") };
            return Checked { value: self.wide_select(fits, &shifted.value, &limit), conditions: vec![is_in_range] };
        }
        let plain = if matches!(op, Op::UAddSat | Op::SAddSat) { Op::Add } else { Op::Sub };
        let (wrapped, fits) = (self.wide_add(plain, a, b), self.wide_fits(plain, a, b, is_signed));
        Checked { value: self.wide_select(fits, &wrapped, &limit), conditions: Vec::new() }
    }

    fn wide_compare(&mut self, op: Op, a: &Wide, b: &Wide) -> Id {
        let is_signed = matches!(op, Op::Slt | Op::Sle | Op::SAddO | Op::SSubO | Op::SMulO);
        let opposite = match op {
            Op::Eq => return self.wide_equal(a, b),
            Op::Ult | Op::Slt => return self.wide_less(a, b, is_signed),
            Op::Ne => self.wide_equal(a, b),
            Op::Ule | Op::Sle => self.wide_less(b, a, is_signed),
            _ => self.wide_fits(op.overflow_base().expect("it is an overflow bit"), a, b, is_signed),
        };
        self.dag.simplify_not(opposite)
    }

    /// The value of an operator that is not a shift or a division, and does not saturate.
    fn wide_value(&mut self, op: Op, args: &[Wide], bits: u32) -> Wide {
        let (a, b) = (&args[0], args.get(1).unwrap_or(&args[0]));
        let is_signed = matches!(op, Op::SExt | Op::SMin | Op::SMax | Op::SCmp);
        match op {
            Op::Add | Op::Sub => self.wide_add(op, a, b),
            Op::Mul => self.wide_multiply(a, b),
            Op::And | Op::Or | Op::Xor => self.wide_bitwise(op, a, b),
            Op::ZExt | Op::SExt | Op::Trunc => self.wide_resize(a, bits, is_signed),
            Op::Ctpop | Op::Ctlz | Op::Cttz => self.wide_count(op, a),
            Op::Bswap | Op::Bitreverse => self.wide_reverse(op, a),
            Op::Fshl | Op::Fshr => self.wide_funnel(op, a, b, &args[2]),
            Op::Abs => {
                let (zero, is_negative) = (self.wide_small(0, bits), self.wide_sign(a));
                let negated = self.wide_add(Op::Sub, &zero, a);
                self.wide_select(is_negative, &negated, a)
            }
            Op::UMin | Op::SMin | Op::UMax | Op::SMax => {
                let is_less = self.wide_less(a, b, is_signed);
                if matches!(op, Op::UMin | Op::SMin) {
                    self.wide_select(is_less, a, b)
                } else {
                    self.wide_select(is_less, b, a)
                }
            }
            Op::UCmp | Op::SCmp => {
                let (is_less, is_greater) = (self.wide_less(a, b, is_signed), self.wide_less(b, a, is_signed));
                let (minus_one, one) = (self.wide_fill(is_less, bits), self.wide_bit(is_greater));
                let one = self.wide_resize(&one, bits, false);
                self.wide_bitwise(Op::Or, &minus_one, &one)
            }
            _ => {
                let holds = self.wide_compare(op, a, b);
                self.wide_bit(holds)
            }
        }
    }

    /// Whether an operator that is not a shift keeps the promise of one flag.
    fn wide_keeps(&mut self, op: Op, flag: Flags, args: &[Wide], result: &Wide) -> Id {
        let (a, b) = (&args[0], &args[args.len() - 1]);
        let is_broken = match op {
            Op::Add | Op::Sub | Op::Mul => return self.wide_fits(op, a, b, flag == Flags::NSW),
            Op::Trunc => return self.wide_survives_truncation(a, result.bits, flag == Flags::NSW),
            Op::Or => {
                let common = self.wide_bitwise(Op::And, a, b);
                return self.wide_is_zero(&common);
            }
            Op::ZExt => self.wide_sign(a),
            Op::Ctlz | Op::Cttz => self.wide_is_zero(a),
            Op::Abs => self.wide_sign(result),
            // What is left is `samesign`, on a comparison.
            _ => {
                let signs = [self.wide_sign(a), self.wide_sign(b)];
                self.op(Op::Ne, &signs)
            }
        };
        self.dag.simplify_not(is_broken)
    }

    /// An operator with a wide operand or a wide result.
    pub(super) fn wide_operation(&mut self, op: Op, flags: Flags, args: &[Typed], to: &Type) -> Result<Lanes> {
        let Type::Int(bits) = *to else { return unsupported(format!("`{}` on `{to}`", op.name())) };
        let operands: Vec<Wide> = args.iter().map(|arg| self.wide_of_lanes(arg.lanes)).collect();
        let (a, b) = (&operands[0], &operands[operands.len() - 1]);
        let Checked { value, mut conditions } = match op {
            Op::Shl | Op::LShr | Op::AShr => self.wide_checked_shift(op, flags, a, b),
            Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat | Op::UShlSat | Op::SShlSat => {
                self.wide_saturating(op, a, b)
            }
            _ if op.is_division() => self.wide_divide(op, flags, a, b)?,
            _ => {
                let value = self.wide_value(op, &operands, bits);
                let conditions = flags.each().map(|flag| self.wide_keeps(op, flag, &operands, &value)).collect();
                Checked { value, conditions }
            }
        };
        // A limb of the result need not read every operand, but it is poison if any is.
        conditions.extend(args.iter().map(|arg| self.is_not_poison(arg.lanes[0])));
        let is_defined = self.all(&conditions);
        let lanes = self.regroup(&value.limbs, &limb_widths(bits));
        Ok(lanes.into_iter().map(|lane| self.poison_unless(is_defined, lane)).collect())
    }
}
