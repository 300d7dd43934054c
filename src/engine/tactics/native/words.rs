//! The circuit of each basic operator.

use super::circuit::{Circuit, InputBit, Wire, Word};
use crate::ir::{Node, Op};

fn constant(width: usize, value: u128) -> Word {
    (0..width).map(|bit| Wire::constant(value >> bit & 1 == 1)).collect()
}

fn zero(width: usize) -> Word {
    vec![Wire::FALSE; width]
}

fn not(a: &[Wire]) -> Word {
    a.iter().map(|&wire| !wire).collect()
}

fn sign(a: &[Wire]) -> Wire {
    a[a.len() - 1]
}

/// Truncates, or extends with copies of `fill`.
fn resized(a: &[Wire], width: usize, fill: Wire) -> Word {
    let mut word = a.to_vec();
    word.resize(width, fill);
    word
}

/// Maps the signed order to the unsigned one.
fn with_sign_flipped(a: &[Wire]) -> Word {
    let mut word = a.to_vec();
    word[a.len() - 1] = !sign(a);
    word
}

/// What it takes to have a word choose the rows of a product: a variable bit needs gates that a constant one does not.
fn row_cost(word: &[Wire]) -> usize {
    let cost = |&wire: &Wire| match wire {
        Wire::FALSE => 0,
        Wire::TRUE => 1,
        _ => 2,
    };
    word.iter().map(cost).sum()
}

struct Sum {
    word: Word,
    carry: Wire,
}

struct Division {
    quotient: Word,
    remainder: Word,
}

impl Circuit {
    /// The value of a node, from those of its operands.
    pub(super) fn operation(&mut self, node: &Node, [a, b, c]: [&[Wire]; 3]) -> Word {
        let width = node.width.bits() as usize;
        match node.op {
            Op::Const => constant(width, node.imm),
            Op::Input => {
                let input = node.imm as usize;
                (0..node.width.bits()).map(|position| self.input(InputBit { input, position })).collect()
            }
            Op::Add => self.add(a, b, Wire::FALSE).word,
            Op::Sub => self.subtract(a, b).word,
            Op::Mul => self.multiply(a, b),
            Op::UDiv => self.divide(a, b).quotient,
            Op::URem => self.divide(a, b).remainder,
            Op::And => self.bit_by_bit(Circuit::and, a, b),
            Op::Or => self.bit_by_bit(Circuit::or, a, b),
            Op::Xor => self.bit_by_bit(Circuit::xor, a, b),
            Op::Shl | Op::LShr | Op::AShr => self.shift(node.op, a, b),
            Op::Eq => vec![!self.differs(a, b)],
            Op::Ult => vec![self.less(a, b)],
            Op::Slt => vec![self.less(&with_sign_flipped(a), &with_sign_flipped(b))],
            Op::Select => self.select(a[0], b, c),
            Op::ZExt | Op::Trunc => resized(a, width, Wire::FALSE),
            Op::SExt => resized(a, width, sign(a)),
            Op::Ctpop => self.count_ones(a),
            Op::Cttz => self.count_trailing_zeros(a),
            Op::Ctlz => self.count_trailing_zeros(&a.iter().rev().copied().collect::<Word>()),
            Op::Bswap => a.chunks(8).rev().flatten().copied().collect(),
            Op::Bitreverse => a.iter().rev().copied().collect(),
            Op::UMulO => vec![self.product_overflows(a, b, |_| Wire::FALSE)],
            Op::SMulO => vec![self.product_overflows(a, b, sign)],
            op => unreachable!("a claim has no {op:?}"),
        }
    }

    pub(super) fn bit_by_bit(&mut self, gate: impl Fn(&mut Self, Wire, Wire) -> Wire, a: &[Wire], b: &[Wire]) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn any(&mut self, wires: &[Wire]) -> Wire {
        let mut any = Wire::FALSE;
        for &wire in wires {
            any = self.or(wire, any);
        }
        any
    }

    fn differs(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let differences = self.bit_by_bit(Circuit::xor, a, b);
        self.any(&differences)
    }

    fn select(&mut self, condition: Wire, yes: &[Wire], no: &[Wire]) -> Word {
        self.bit_by_bit(|circuit, yes, no| circuit.ite(condition, yes, no), yes, no)
    }

    fn add(&mut self, a: &[Wire], b: &[Wire], mut carry: Wire) -> Sum {
        let mut word = Word::with_capacity(a.len());
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.xor(a, b);
            word.push(self.xor(differ, carry));
            // Where the bits agree either is the carry. Taking the older gives `a + b` and `b + a` the same gates.
            carry = self.ite(differ, carry, a.min(b));
        }
        Sum { word, carry }
    }

    /// The carry says that `a` is at least `b`.
    fn subtract(&mut self, a: &[Wire], b: &[Wire]) -> Sum {
        self.add(a, &not(b), Wire::TRUE)
    }

    fn negate(&mut self, a: &[Wire]) -> Word {
        self.add(&not(a), &zero(a.len()), Wire::TRUE).word
    }

    fn less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        // The highest bit that differs decides.
        let mut less = Wire::FALSE;
        for (&a, &b) in a.iter().zip(b) {
            let differ = self.xor(a, b);
            less = self.ite(differ, b, less);
        }
        less
    }

    fn multiply(&mut self, a: &[Wire], b: &[Wire]) -> Word {
        if row_cost(a) < row_cost(b) {
            return self.multiply(b, a);
        }
        let width = a.len();
        let is_constant = b.iter().all(|wire| wire.is_constant());
        if is_constant && row_cost(b) > width / 2 + 2 {
            // A constant that is mostly ones has a negation with fewer rows.
            let negated = self.negate(b);
            let product = self.multiply(a, &negated);
            return self.negate(&product);
        }
        let mut product = zero(width);
        for (shift, &bit) in b.iter().enumerate() {
            if bit == Wire::FALSE {
                continue;
            }
            let row = self.select(bit, &a[..width - shift], &zero(width - shift));
            let sum = self.add(&product[shift..], &row, Wire::FALSE);
            product[shift..].copy_from_slice(&sum.word);
        }
        product
    }

    /// Whether the full product is not the extension of its low half. `fill` gives the bit that extends a word.
    fn product_overflows(&mut self, a: &[Wire], b: &[Wire], fill: fn(&[Wire]) -> Wire) -> Wire {
        let width = a.len();
        let product = self.multiply(&resized(a, 2 * width, fill(a)), &resized(b, 2 * width, fill(b)));
        let (low, high) = product.split_at(width);
        self.differs(high, &vec![fill(low); width])
    }

    /// Long division. A divisor of zero gives all ones, and leaves the dividend.
    fn divide(&mut self, dividend: &[Wire], divisor: &[Wire]) -> Division {
        let width = dividend.len();
        // A divisor that cannot be zero keeps the remainder within its own bits.
        let mut remainder_width = width;
        if divisor.contains(&Wire::TRUE) {
            remainder_width -= divisor.iter().rev().take_while(|&&wire| wire == Wire::FALSE).count();
        }
        let mut quotient = zero(width);
        let mut remainder = Word::new();
        for position in (0..width).rev() {
            remainder.insert(0, dividend[position]);
            let (divisor_low, divisor_high) = divisor.split_at(remainder.len());
            let difference = self.subtract(&remainder, divisor_low);
            let is_too_large = self.any(divisor_high);
            quotient[position] = self.and(difference.carry, !is_too_large);
            remainder = self.select(quotient[position], &difference.word, &remainder);
            remainder.truncate(remainder_width);
        }
        Division { quotient, remainder: resized(&remainder, width, Wire::FALSE) }
    }

    /// A barrel shifter.
    fn shift(&mut self, op: Op, a: &[Wire], amount: &[Wire]) -> Word {
        let width = a.len();
        let fill = if op == Op::AShr { sign(a) } else { Wire::FALSE };
        let (stages, high_bits) = amount.split_at(width.next_power_of_two().ilog2() as usize);
        let mut word = a.to_vec();
        for (stage, &bit) in stages.iter().enumerate() {
            if bit == Wire::FALSE {
                continue;
            }
            let distance = 1 << stage;
            let vacated = vec![fill; distance];
            let moved = match op {
                Op::Shl => [&vacated, &word[..width - distance]].concat(),
                _ => [&word[distance..], &vacated].concat(),
            };
            word = self.select(bit, &moved, &word);
        }
        let is_oversized = self.any(high_bits);
        self.select(is_oversized, &vec![fill; width], &word)
    }

    fn count_ones(&mut self, a: &[Wire]) -> Word {
        let digits = a.len().ilog2() as usize + 1;
        let mut count = zero(digits);
        for &bit in a {
            count = self.add(&count, &zero(digits), bit).word;
        }
        resized(&count, a.len(), Wire::FALSE)
    }

    fn count_trailing_zeros(&mut self, a: &[Wire]) -> Word {
        let digits = a.len().ilog2() as usize + 1;
        let mut count = constant(digits, a.len() as u128);
        for (zeros, &bit) in a.iter().enumerate().rev() {
            count = self.select(bit, &constant(digits, zeros as u128), &count);
        }
        resized(&count, a.len(), Wire::FALSE)
    }
}
