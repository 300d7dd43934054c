//! Arithmetic between all the fields of two words at once, such as the channels of two pixels.
//!
//! The top bit of each field is kept out of a sum, so that no carry crosses into the next field, and is then put right.

use super::bits::{low_mask, repeated, shift};
use crate::ir::{BATCH_SIZE, Batch, Dag, Evaluator, Id, Lane, Op, Width};

const FIELD_SIZES: [u32; 4] = [4, 8, 16, 32];

/// An operation on two unsigned fields.
#[derive(Clone, Copy)]
enum Operation {
    Add,
    Subtract,
    FloorAverage,
    CeilingAverage,
    SaturatingAdd,
    SaturatingSubtract,
    Min,
    Max,
    Distance,
}

impl Operation {
    const ALL: [Operation; 9] = {
        use Operation::*;
        [Add, Subtract, FloorAverage, CeilingAverage, SaturatingAdd, SaturatingSubtract, Min, Max, Distance]
    };

    fn on_fields(self, a: u128, b: u128, max: u128) -> u128 {
        match self {
            Operation::Add => (a + b) & max,
            Operation::Subtract => a.wrapping_sub(b) & max,
            Operation::FloorAverage => (a + b) / 2,
            Operation::CeilingAverage => (a + b).div_ceil(2),
            Operation::SaturatingAdd => (a + b).min(max),
            Operation::SaturatingSubtract => a.saturating_sub(b),
            Operation::Min => a.min(b),
            Operation::Max => a.max(b),
            Operation::Distance => a.abs_diff(b),
        }
    }

    fn on_words(self, a: u128, b: u128, size: u32, width: Width) -> u128 {
        let max = low_mask(size);
        let field = |at: u32| self.on_fields(a >> at & max, b >> at & max, max) << at;
        (0..width.bits()).step_by(size as usize).map(field).sum()
    }
}

/// Builds terms over words whose fields have `size` bits.
struct Fields<'d> {
    dag: &'d mut Dag,
    size: u32,
    /// The top bit of every field.
    tops: u128,
}

impl Fields<'_> {
    fn op(&mut self, op: Op, a: Id, b: Id) -> Id {
        self.dag.fold_op(op, &[a, b])
    }

    fn masked(&mut self, term: Id, mask: u128) -> Id {
        self.dag.fold_constant(Op::And, term, mask)
    }

    /// `(a ^ b) / 2` in each field.
    fn half_difference(&mut self, a: Id, b: Id) -> Id {
        let different = self.op(Op::Xor, a, b);
        let halved = shift(self.dag, different, -1);
        self.masked(halved, !self.tops)
    }

    /// All ones in each field where `a + b` carries out, which is where their average has its top bit.
    fn carries(&mut self, a: Id, b: Id) -> Id {
        let average = self.build(Operation::FloorAverage, a, b);
        let flags = self.masked(average, self.tops);
        let above = shift(self.dag, flags, 1);
        let bottom = shift(self.dag, flags, 1 - self.size as i32);
        self.op(Op::Sub, above, bottom)
    }

    /// All ones in each field where `a > b`.
    fn exceeds(&mut self, a: Id, b: Id) -> Id {
        let complement = self.dag.fold_not(b);
        self.carries(a, complement)
    }

    /// `a ^ b` in each field where `a > b`: what exchanges the two where they are out of order.
    fn exchange(&mut self, a: Id, b: Id) -> Id {
        let different = self.op(Op::Xor, a, b);
        let exceeds = self.exceeds(a, b);
        self.op(Op::And, different, exceeds)
    }

    fn build(&mut self, operation: Operation, a: Id, b: Id) -> Id {
        let tops = self.tops;
        let (op, left, right) = match operation {
            Operation::Add => {
                let [low_a, low_b] = [a, b].map(|word| self.masked(word, !tops));
                let different = self.op(Op::Xor, a, b);
                (Op::Xor, self.op(Op::Add, low_a, low_b), self.masked(different, tops))
            }
            Operation::Subtract => {
                let with_borrows = self.dag.fold_constant(Op::Or, a, tops);
                let low_b = self.masked(b, !tops);
                let different = self.op(Op::Xor, a, b);
                let same = self.dag.fold_not(different);
                (Op::Xor, self.op(Op::Sub, with_borrows, low_b), self.masked(same, tops))
            }
            Operation::FloorAverage => (Op::Add, self.op(Op::And, a, b), self.half_difference(a, b)),
            Operation::CeilingAverage => (Op::Sub, self.op(Op::Or, a, b), self.half_difference(a, b)),
            Operation::SaturatingAdd => (Op::Or, self.build(Operation::Add, a, b), self.carries(a, b)),
            Operation::SaturatingSubtract => (Op::Sub, a, self.build(Operation::Min, a, b)),
            Operation::Min => (Op::Xor, a, self.exchange(a, b)),
            Operation::Max => (Op::Xor, b, self.exchange(a, b)),
            Operation::Distance => (Op::Sub, self.build(Operation::Max, a, b), self.build(Operation::Min, a, b)),
        };
        self.op(op, left, right)
    }
}

/// A term for a site that depends on the inputs only through two words.
pub(super) fn build<L: Lane>(dag: &mut Dag, site: Id, words: [Id; 2]) -> Option<Id> {
    let width = dag[site].width;
    if words.iter().any(|&word| dag[word].width != width) {
        return None;
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let samples: [Batch<u128>; 2] = std::array::from_fn(|_| std::array::from_fn(|_| rng.u128(..) & width.mask()));
    let mut evaluator = Evaluator::<L>::over(dag, &[site], &words);
    evaluator.run_lanes(|word, lane| samples[word][lane]);
    let results = evaluator.value(site);
    for size in FIELD_SIZES.into_iter().filter(|&size| size < width.bits() && width.bits().is_multiple_of(size)) {
        for operation in Operation::ALL {
            for [a, b] in [[0, 1], [1, 0]] {
                let is_right = |lane: usize| {
                    operation.on_words(samples[a][lane], samples[b][lane], size, width) == results[lane].get()
                };
                if (0..BATCH_SIZE).all(is_right) {
                    let tops = repeated(1 << (size - 1), size, width);
                    return Some(Fields { dag, size, tops }.build(operation, words[a], words[b]));
                }
            }
        }
    }
    None
}
