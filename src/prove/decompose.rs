//! Ways to turn a claim into easier ones: abstraction, equal inner values and case splits.

use super::Claim;
use super::evaluate::Runner;
use crate::ir::{Id, IdMap, IdSet, LANES, Op};
use rustc_hash::FxHashMap;

impl Claim {
    /// The claim with `nodes` replaced by new inputs. It implies this one, so a proof carries over, but a
    /// counterexample to it refutes nothing.
    fn abstracted(&self, nodes: &[Id]) -> Claim {
        let widths = self.widths.iter().copied().chain(nodes.iter().map(|&id| self.dag[id].width)).collect();
        self.substituted(widths, |dag, id| {
            nodes.iter().position(|&node| node == id).map(|at| dag.input(self.dag[id].width, self.widths.len() + at))
        })
    }

    /// Abstractions worth trying: of the largest terms that both sides share, and of every product and quotient.
    pub(super) fn abstractions(&self) -> Vec<Claim> {
        let left: IdSet = self.dag.cone(&[self.left]).into_iter().collect();
        let is_shared = |id: Id| left.contains(&id) && self.dag[id].op.arity() > 0;
        let mut shared = self.dag.cone_until(&[self.right], is_shared);
        shared.retain(|&id| is_shared(id));
        let mut hard = self.cone();
        hard.retain(|&id| self.is_hard(id));
        let mut choices = vec![hard, shared];
        choices.dedup();
        choices.iter().filter(|nodes| !nodes.is_empty()).map(|nodes| self.abstracted(nodes)).collect()
    }

    /// Inner values of the two sides that agree on samples, operands before users, the simpler one second.
    pub(super) fn likely_equal(&self) -> Vec<(Id, Id)> {
        let (mut sampler, mut runner) = (self.sampler(), Runner::<u128>::new(self));
        let sides = [self.left, self.right].map(|side| self.dag.cone(&[side]));
        let mut prints: IdMap<u64> =
            sides.iter().flatten().map(|&id| (id, u64::from(self.dag[id].width.bits()))).collect();
        let mut seen = 0;
        for _ in 0..3 {
            let samples: [Vec<u128>; LANES] = std::array::from_fn(|_| sampler.draw());
            let assumed = runner.run(|input, lane| samples[lane][input]);
            seen += assumed.count_ones();
            for (id, print) in &mut prints {
                let values = runner.values[id.index()].iter().enumerate().filter(|(lane, _)| assumed >> lane & 1 == 1);
                *print = values.fold(*print, |print, (_, &value)| {
                    (print.rotate_left(23) ^ value as u64 ^ ((value >> 64) as u64).rotate_left(7))
                        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                });
            }
        }
        let on_right: FxHashMap<u64, Id> = sides[1].iter().rev().map(|id| (prints[id], *id)).collect();
        let size = |id: Id| self.dag.cone(&[id]).len();
        let pairs = sides[0].iter().filter_map(|&id| Some((id, *on_right.get(&prints[&id])?)));
        let pairs = pairs.filter(|&(a, b)| {
            seen >= 8 && a != b && a != self.left && b != self.right && self.dag[a].width == self.dag[b].width
        });
        pairs.map(|(a, b)| if (size(a), a) > (size(b), b) { (a, b) } else { (b, a) }).collect()
    }

    /// The claim, under the same assumptions, that two of its terms are equal.
    pub(super) fn about(&self, left: Id, right: Id) -> Claim {
        Claim { left, right, ..self.clone() }
    }

    /// Puts `new` for `old` in both sides and in `others`. The assumptions stay, since the equality may rest on them.
    pub(super) fn merge(&mut self, old: Id, new: Id, others: &mut [(Id, Id)]) {
        let roots: Vec<Id> = others.iter().flat_map(|&(a, b)| [a, b]).chain([self.left, self.right]).collect();
        let moved = self.dag.rebuild(&roots, |dag, id, node| if id == old { new } else { dag.fold(node) });
        (self.left, self.right) = (moved[&self.left], moved[&self.right]);
        others.iter_mut().for_each(|pair| *pair = (moved[&pair.0], moved[&pair.1]));
    }

    /// The inputs that shift amounts are computed from, each with how many of its low bits an amount can use.
    pub(super) fn amounts(&self) -> Vec<(usize, u32)> {
        let dag = &self.dag;
        let digests = |id: Id| {
            matches!(dag[id].op, Op::Ctlz | Op::Cttz | Op::Ctpop | Op::Eq | Op::Ult | Op::Slt | Op::LShr | Op::AShr)
        };
        let mut found: Vec<(usize, u32)> = Vec::new();
        for shift in self
            .cone()
            .into_iter()
            .map(|id| &dag[id])
            .filter(|node| node.op.is_shift() && dag[node.operands[1]].op != Op::Const)
        {
            for input in dag
                .cone_until(&[shift.operands[1]], digests)
                .into_iter()
                .map(|id| &dag[id])
                .filter(|node| node.op == Op::Input)
            {
                found
                    .push((input.imm as usize, shift.width.bits().next_power_of_two().ilog2().min(input.width.bits())));
            }
        }
        found.sort_unstable_by_key(|&(input, bits)| (input, !bits));
        found.dedup_by_key(|(input, _)| *input);
        found.retain(|&(_, bits)| bits > 0);
        found
    }

    /// One claim for each value of an input's low `bits`, with that value. Together they are this claim.
    pub(super) fn cases(&self, input: usize, bits: u32) -> impl Iterator<Item = (u128, Claim)> {
        let width = self.widths[input];
        // Where the assumptions keep the input small, its high bits are zero in every case and the shifts fold away.
        let bounded = self.assumed.iter().map(|&id| &self.dag[id]).any(|node| {
            let (value, limit) = (&self.dag[node.operands[0]], self.dag[node.operands[1]].constant());
            node.op == Op::Ult
                && value.op == Op::Input
                && value.imm == input as u128
                && limit.is_some_and(|limit| limit <= 1 << bits)
        });
        (0..1u128 << bits).map(move |low| {
            let case = self.substituted(self.widths.clone(), |dag, id| {
                (self.dag[id].op == Op::Input && self.dag[id].imm == input as u128).then(|| {
                    let whole = dag.input(width, input);
                    let high = dag.fold_constant(Op::And, whole, if bounded { 0 } else { u128::MAX << bits });
                    dag.fold_constant(Op::Or, high, low)
                })
            });
            (low, case)
        })
    }
}
