//! Seeded values of the kinds that tell bit tricks apart, and random programs for tests.

use super::{Dag, Width};
use fastrand::Rng;

/// A corner, a single bit, a run of bits, or a sparse, dense or uniform word.
pub(crate) fn value(rng: &mut Rng, width: Width) -> u128 {
    let (bit, any) = (1u128 << rng.u32(..width.bits()), rng.u128(..));
    let value = match rng.u32(..20) {
        0 => 0,
        1 => u128::MAX,
        2 => width.sign_bit().wrapping_add(rng.u128(..4)).wrapping_sub(2),
        3 => rng.u128(..6).wrapping_sub(3),
        4 => bit,
        5 => bit - 1,
        6 => bit.wrapping_neg(),
        7 => !bit,
        8 | 9 => rng.u128(..=width.value()),
        10 | 11 => any & (bit - 1) | bit,
        12 => any & bit.wrapping_neg() | bit,
        13 => !(any & (bit - 1)),
        14 => any & rng.u128(..) & rng.u128(..),
        15 => any | rng.u128(..) | rng.u128(..),
        _ => any,
    };
    value & width.mask()
}

/// Draws inputs for one DAG: values near its constants, and inputs near one another, as well as any [`value`].
pub(crate) struct Sampler {
    rng: Rng,
    widths: Vec<Width>,
    constants: Vec<u128>,
}

impl Sampler {
    pub fn new(dag: &Dag, widths: Vec<Width>) -> Sampler {
        let constants = dag.nodes().iter().filter(|node| node.width != Width::BOOL);
        let constants = constants.filter_map(|node| Some(node.width.signed(node.constant()?) as u128)).collect();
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

    fn one(&mut self, width: Width, others: &[u128]) -> u128 {
        let seed = match self.rng.u32(..8) {
            0 | 1 => self.rng.choice(&self.constants).copied(),
            2 => self.rng.choice(others).copied(),
            _ => None,
        };
        match seed {
            _ if width == Width::BOOL => self.rng.u128(..2),
            Some(seed) => self.near(seed) & width.mask(),
            None => value(&mut self.rng, width),
        }
    }

    pub fn draw(&mut self) -> Vec<u128> {
        let mut sample = Vec::with_capacity(self.widths.len());
        for at in 0..self.widths.len() {
            sample.push(self.one(self.widths[at], &sample));
        }
        sample
    }

    /// `sample` with one input changed, a little or wholly.
    pub fn mutate(&mut self, sample: &[u128]) -> Vec<u128> {
        let mut changed = sample.to_vec();
        if let Some(at) = self.rng.choice(0..sample.len()) {
            let width = self.widths[at];
            let bit = 1u128 << self.rng.u32(..width.bits());
            changed[at] = width.mask()
                & match self.rng.u32(..8) {
                    0 => sample[at] ^ bit,
                    1 => sample[at] ^ self.rng.u128(..) & (bit - 1),
                    2 => sample[at] ^ self.rng.u128(..) & bit.wrapping_neg(),
                    3 => sample[at].wrapping_add(if self.rng.bool() { 1 } else { u128::MAX }),
                    _ => self.one(width, sample),
                };
        }
        changed
    }
}

/// A random program of about `size` operations over two of `widths`, with flags, freezes and inputs that may be poison.
#[cfg(test)]
pub(crate) fn program(rng: &mut Rng, widths: &[u32], size: usize) -> super::Program {
    use super::{Flags, Id, Input, Node, Op, Program};
    let mut widths = [0; 3].map(|_| Width::of(widths[rng.usize(..widths.len())]));
    widths[2] = Width::BOOL;
    let mut dag = Dag::default();
    let inputs: Vec<Input> = [widths[0], widths[0], widths[1], Width::BOOL]
        .into_iter()
        .zip(["x", "y", "z", "c"])
        .map(|(width, name)| {
            let noundef = rng.bool();
            Input { noundef, may_be_undef: !noundef, ..Input::plain(name, width) }
        })
        .collect();
    let mut values: Vec<Id> = inputs.iter().enumerate().map(|(at, input)| dag.input(input.width, at)).collect();
    let common = [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::Select, Op::Freeze];
    let ops: Vec<Op> = Op::pure().chain(common).chain(common).collect();
    while values.len() < inputs.len() + size {
        let (op, last) = (ops[rng.usize(..ops.len())], values[values.len() - 1 - rng.usize(..2)]);
        let (from, to) = (dag[last].width, widths[rng.usize(..3)]);
        if !op.accepts(from, to) {
            continue;
        }
        let mut args = vec![last];
        for at in 1..op.arity() {
            let width = if op == Op::Select && at == 2 { Width::BOOL } else { from };
            let same: Vec<Id> = values.iter().copied().filter(|&id| dag[id].width == width).collect();
            let constant = if op.is_shift() { rng.u128(..width.value()) } else { value(rng, width) };
            args.push(if rng.u32(..3) == 0 { dag.constant(width, constant) } else { same[rng.usize(..same.len())] });
        }
        if op == Op::Select {
            args.reverse();
        }
        let flags = op.allowed_flags().each().filter(|_| rng.u32(..4) == 0).fold(Flags::NONE, |all, flag| all | flag);
        values.push(if op == Op::Freeze {
            dag.freeze(last)
        } else {
            dag.add(Node::new(op, to, &args).with_flags(flags))
        });
    }
    Program::straight(dag, inputs, values[values.len() - 1])
}
