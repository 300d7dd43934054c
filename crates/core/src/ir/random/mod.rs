//! Seeded values of the kinds that tell bit tricks apart.

#[cfg(any(test, feature = "testing"))]
mod programs;
#[cfg(any(test, feature = "testing"))]
pub use programs::program;

use super::{Dag, Op, Width};
use fastrand::Rng;

/// A corner, a single bit, a run of bits, or a sparse, dense or uniform word.
pub fn value(rng: &mut Rng, width: Width) -> u128 {
    let bit = 1u128 << rng.u32(..width.bits());
    let any = rng.u128(..);
    let value = match rng.u32(..20) {
        0 => 0,
        1 => u128::MAX,
        // Near the ends of the signed range, and near zero.
        2 => width.sign_bit().wrapping_add(rng.u128(..4)).wrapping_sub(2),
        3 => rng.u128(..6).wrapping_sub(3),
        4 => bit,
        5 => bit - 1,
        6 => bit.wrapping_neg(),
        7 => !bit,
        // A shift amount.
        8 | 9 => rng.u128(..=width.value()),
        // With each count of leading zeros, of trailing zeros, and of leading ones.
        10 | 11 => (any & (bit - 1)) | bit,
        12 => (any & bit.wrapping_neg()) | bit,
        13 => !(any & (bit - 1)),
        14 => any & rng.u128(..) & rng.u128(..),
        15 => any | rng.u128(..) | rng.u128(..),
        _ => any,
    };
    value & width.mask()
}

/// Draws inputs for one DAG: values near its constants, and inputs near one another, as well as any [`value`].
pub struct Sampler {
    rng: Rng,
    widths: Vec<Width>,
    constants: Vec<u128>,
}

impl Sampler {
    pub fn new(dag: &Dag, widths: Vec<Width>) -> Sampler {
        let literals = dag.nodes().iter().filter(|node| node.op == Op::Const && node.width != Width::BOOL);
        // Sign-extended, so that a small negative number is one at any width.
        let constants = literals.map(|node| node.width.signed(node.imm) as u128).collect();
        Sampler { rng: Rng::with_seed(0x5eed), widths, constants }
    }

    pub fn reseeded(self, seed: u64) -> Sampler {
        Sampler { rng: Rng::with_seed(seed), ..self }
    }

    fn near(&mut self, value: u128) -> u128 {
        match self.rng.u32(..8) {
            0 => value.wrapping_add(1),
            1 => value.wrapping_sub(1),
            2 => value.wrapping_neg(),
            3 => !value,
            4 => value | self.rng.u128(..) & self.rng.u128(..),
            _ => value,
        }
    }

    /// A value for one input. `others` are those of other inputs.
    fn input(&mut self, width: Width, others: &[u128]) -> u128 {
        let seed = match self.rng.u32(..8) {
            0 | 1 => self.rng.choice(&self.constants).copied(),
            2 => self.rng.choice(others).copied(),
            _ => None,
        };
        if width == Width::BOOL {
            return self.rng.u128(..2);
        }
        match seed {
            Some(seed) => self.near(seed) & width.mask(),
            None => value(&mut self.rng, width),
        }
    }

    pub fn draw(&mut self) -> Vec<u128> {
        let mut sample = Vec::with_capacity(self.widths.len());
        for at in 0..self.widths.len() {
            sample.push(self.input(self.widths[at], &sample));
        }
        sample
    }

    /// `sample` with one input changed, a little or wholly.
    pub fn mutate(&mut self, sample: &[u128]) -> Vec<u128> {
        let mut changed = sample.to_vec();
        let Some(at) = self.rng.choice(0..sample.len()) else { return changed };
        let old = sample[at];
        let width = self.widths[at];
        let bit = 1u128 << self.rng.u32(..width.bits());
        let new = match self.rng.u32(..8) {
            0 => old ^ bit,
            1 => old ^ (self.rng.u128(..) & (bit - 1)),
            2 => old ^ (self.rng.u128(..) & bit.wrapping_neg()),
            3 => old.wrapping_add(if self.rng.bool() { 1 } else { u128::MAX }),
            _ => self.input(width, sample),
        };
        changed[at] = new & width.mask();
        changed
    }
}
