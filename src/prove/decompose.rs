//! Ways to turn a claim into easier ones: abstraction, equal inner values and case splits.

use super::Claim;
use crate::ir::{BATCH_SIZE, Id, IdMap, IdSet, Op, Width};
use rustc_hash::FxHashMap;

/// Restating assumptions stops at this many.
const MAX_ASSUMPTIONS: usize = 64;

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

    /// Inner values that agree on samples, operands before users, each with the smallest term that it agrees with.
    pub(super) fn likely_equal(&self) -> Vec<(Id, Id)> {
        let (mut sampler, mut evaluator, cone) = (self.sampler(), self.evaluator::<u128>(), self.cone());
        let mut columns: IdMap<Vec<u128>> = cone.iter().map(|&id| (id, Vec::new())).collect();
        for _ in 0..3 {
            let samples: [Vec<u128>; BATCH_SIZE] = std::array::from_fn(|_| sampler.draw());
            evaluator.run_lanes(|input, lane| samples[lane][input]);
            let assumed = evaluator.lanes_where(&self.assumed);
            for (id, column) in &mut columns {
                column.extend(
                    (0..BATCH_SIZE).filter(|lane| assumed >> lane & 1 == 1).map(|lane| evaluator.value(*id)[lane]),
                );
            }
        }
        let mut by_size = cone;
        by_size.sort_by_cached_key(|&id| (self.dag.cone(&[id]).len(), id));
        let (mut firsts, mut pairs) = (FxHashMap::default(), Vec::new());
        for id in
            by_size.into_iter().filter(|id| ![self.left, self.right].contains(id) || self.dag[*id].op.arity() == 0)
        {
            let (column, width) = (&columns[&id], self.dag[id].width);
            // That a condition is rarely true says little.
            if column.len() >= 8 && (width != Width::BOOL || column.iter().any(|&value| value != column[0])) {
                let first = *firsts.entry((width, column)).or_insert(id);
                pairs.extend((first != id && self.dag[id].op.arity() > 0).then_some((id, first)));
            }
        }
        pairs
    }

    /// The claim, under the same assumptions, that two of its terms are equal.
    pub(super) fn about(&self, left: Id, right: Id) -> Claim {
        Claim { left, right, ..self.clone() }
    }

    /// Puts `new` for `old`, which equals it under the assumptions, in both sides and in `others`. The assumptions stay,
    /// since the equality may rest on them, and what they say of `old` is now also assumed of `new`.
    pub(super) fn merge(&mut self, old: Id, new: Id, others: &mut [(Id, Id)]) {
        let roots: Vec<Id> = others.iter().flat_map(|&(a, b)| [a, b]).chain(self.roots()).collect();
        let moved = self.dag.rebuild(&roots, |dag, id, node| if id == old { new } else { dag.fold(node) });
        (self.left, self.right) = (moved[&self.left], moved[&self.right]);
        others.iter_mut().for_each(|pair| *pair = (moved[&pair.0], moved[&pair.1]));
        let restated: Vec<Id> =
            self.assumed.iter().map(|id| moved[id]).filter(|id| !self.assumed.contains(id)).collect();
        self.assumed.extend(restated.into_iter().take(MAX_ASSUMPTIONS.saturating_sub(self.assumed.len())));
    }

    /// The same claim, with whatever its assumptions settle folded in.
    pub(super) fn rebuilt(&self) -> Claim {
        self.substituted(self.widths.clone(), |_, _| None)
    }

    /// The same claim, in which an input that is assumed to be small is masked to the bits that it can have.
    pub(super) fn with_bounds_as_masks(&self) -> Claim {
        let dag = &self.dag;
        let bound = |&id: &Id| {
            let (test, at) = dag.complemented(id).map_or((&dag[id], 0), |inner| (&dag[inner], 1));
            let limit = dag[test.operands[1 - at]]
                .constant()
                .filter(|_| test.op == Op::Ult && dag[test.operands[at]].op == Op::Input)?;
            let most = if at == 0 { limit.checked_sub(1)? } else { limit };
            Some((test.operands[at], u128::MAX.checked_shr(most.leading_zeros()).unwrap_or(0)))
        };
        let masks: IdMap<u128> = self.assumed.iter().filter_map(bound).collect();
        let mut claim = self.clone();
        let new = claim.dag.rebuild(&[self.left, self.right], |dag, id, node| match masks.get(&id) {
            Some(&mask) => dag.fold_constant(Op::And, id, mask),
            None => dag.fold(node),
        });
        Claim { left: new[&self.left], right: new[&self.right], ..claim }
    }

    /// If a factor or a divisor seems to have at most one bit set: the claim that it does, and this claim for each such
    /// value. Together they imply this one.
    pub(super) fn one_hot_cases(&self) -> Option<impl Iterator<Item = Claim>> {
        let hard = self.cone().into_iter().filter(|&id| self.is_hard(id));
        let mut operands = hard.flat_map(|id| self.dag[id].args()).filter(|&&arg| self.dag[arg].op != Op::Const);
        let (node, cover) = operands.find_map(|&node| {
            let mut dag = self.dag.clone();
            let less = dag.op_constant(Op::Add, node, u128::MAX);
            let (others, zero) = (dag.op(Op::And, &[node, less]), dag.constant_like(node, 0));
            let cover = Claim::new(&dag, &self.widths, &self.assumed, others, zero);
            cover.refute_by_samples(2).is_none().then_some((node, cover))
        })?;
        let case = move |value: u128| {
            let mut dag = self.dag.clone();
            let constant = dag.constant_like(node, value);
            let new = dag.rebuild(&self.roots(), |dag, id, old| if id == node { constant } else { dag.add(old) });
            let assumed: Vec<Id> =
                self.assumed.iter().map(|id| new[id]).chain([dag.op(Op::Eq, &[node, constant])]).collect();
            Claim::new(&dag, &self.widths, &assumed, new[&self.left], new[&self.right])
        };
        let values = (0..self.dag[node].width.bits()).map(|bit| 1 << bit).chain([0]);
        Some([cover].into_iter().chain(values.map(case)))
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
