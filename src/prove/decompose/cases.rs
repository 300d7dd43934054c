//! Case splits: on the low bits of a shift amount, and on a factor or divisor that has few values.

use crate::ir::{Id, Op, Width};
use crate::prove::Claim;
use crate::prove::claim::Statement;
use std::collections::{BTreeMap, BTreeSet};

const SAMPLE_BATCHES: usize = 2;
/// A term with at most this many values on the samples may have no others.
const FEW_VALUES: usize = 4;

/// An input that shift amounts are computed from.
#[derive(Clone, Copy)]
pub(in crate::prove) struct Amount {
    pub input: usize,
    /// How many of its low bits an amount can use.
    pub bits: u32,
}

/// A term that seems to have only these values.
pub(in crate::prove) struct FewValues {
    node: Id,
    pub values: Vec<u128>,
}

/// A short list of values that has all those seen: they themselves, the single bits, or the masks from one end.
fn family(seen: &BTreeSet<u128>, width: Width) -> Option<Vec<u128>> {
    if seen.len() <= FEW_VALUES {
        return Some(seen.iter().copied().collect());
    }
    let single_bits: Vec<u128> = (0..width.bits()).map(|bit| 1 << bit).chain([0]).collect();
    let low_masks = single_bits.iter().map(|&bit| bit.wrapping_sub(1) & width.mask()).collect();
    let high_masks = single_bits.iter().map(|&bit| width.negate(bit)).collect();
    [single_bits, low_masks, high_masks].into_iter().find(|family| seen.iter().all(|value| family.contains(value)))
}

impl Claim {
    /// The first factor, dividend or divisor that seems to have few values.
    pub(in crate::prove) fn operand_with_few_values(&self) -> Option<FewValues> {
        let hard = self.cone().into_iter().filter(|&id| self.is_hard(id));
        let operands = hard.flat_map(|id| self.dag[id].args()).copied();
        let operands: Vec<Id> = operands.filter(|&id| self.dag[id].op != Op::Const).collect();
        let samples = self.samples(&operands, SAMPLE_BATCHES);
        if samples.count <= FEW_VALUES {
            return None;
        }
        operands.into_iter().find_map(|node| {
            let seen = samples.values[&node].iter().copied().collect();
            Some(FewValues { node, values: family(&seen, self.dag[node].width)? })
        })
    }

    /// The claim that the term has no other values. With a case for each value, it implies this one.
    pub(in crate::prove) fn cover(&self, split: &FewValues) -> Claim {
        let mut dag = self.dag.clone();
        let mut is_listed = dag.truth(false);
        for &value in &split.values {
            let is_value = dag.op_constant(Op::Eq, split.node, value);
            is_listed = dag.op(Op::Or, &[is_listed, is_value]);
        }
        let statement = Statement { assumed: self.assumed.clone(), left: is_listed, right: dag.truth(true) };
        self.related(&dag, &statement)
    }

    /// This claim, on the inputs where the term has one of its values.
    pub(in crate::prove) fn where_value_is(&self, split: &FewValues, value: u128) -> Claim {
        let mut dag = self.dag.clone();
        let constant = dag.constant_like(split.node, value);
        let new = dag.rebuild(&self.roots(), |dag, id, node| if id == split.node { constant } else { dag.add(node) });
        let mut statement = self.statement().renamed(&new);
        statement.assumed.push(dag.op(Op::Eq, &[split.node, constant]));
        self.related(&dag, &statement)
    }

    /// The inputs that shift amounts are computed from, in order.
    pub(in crate::prove) fn amounts(&self) -> Vec<Amount> {
        self.amounts_of(|_| true)
    }

    /// The same without the shifts of constants, which only make masks.
    pub(in crate::prove) fn amounts_that_move_variables(&self) -> Vec<Amount> {
        self.amounts_of(|shifted| self.dag[shifted].op != Op::Const)
    }

    /// `counts` picks shifts by what they shift.
    fn amounts_of(&self, counts: impl Fn(Id) -> bool) -> Vec<Amount> {
        let dag = &self.dag;
        // The low bits of these operators do not come from the low bits of their operands.
        let reads_high_bits =
            |op: Op| matches!(op, Op::Ctlz | Op::Cttz | Op::Ctpop | Op::Eq | Op::Ult | Op::Slt | Op::LShr | Op::AShr);
        // How many low bits of each node go into an amount. Users come before their operands here.
        let mut used_bits = vec![0; dag.len()];
        let mut amounts = BTreeMap::new();
        for id in self.cone().into_iter().rev() {
            let node = &dag[id];
            let own = used_bits[id.index()];
            if node.op == Op::Input && own > 0 {
                amounts.insert(node.imm as usize, node.width.bits().min(own));
            }
            if !reads_high_bits(node.op) {
                for arg in node.args() {
                    used_bits[arg.index()] = used_bits[arg.index()].max(own);
                }
            }
            if node.op.is_shift() && counts(node.operands[0]) {
                let amount = &mut used_bits[node.operands[1].index()];
                *amount = node.width.bits().next_power_of_two().ilog2().max(*amount);
            }
        }
        amounts.into_iter().map(|(input, bits)| Amount { input, bits }).collect()
    }

    fn is_input(&self, id: Id, input: usize) -> bool {
        self.dag[id].op == Op::Input && self.dag[id].imm == input as u128
    }

    /// Whether an assumption says that the input has only its low bits.
    fn is_assumed_small(&self, amount: Amount) -> bool {
        self.assumed.iter().any(|&id| match (self.dag[id].op, self.with_constant(id)) {
            (Op::Ult, Some((operand, limit))) => self.is_input(operand, amount.input) && limit <= 1 << amount.bits,
            _ => false,
        })
    }

    /// This claim with an input's low bits fixed. The claims for all their values together are this one.
    pub(in crate::prove) fn where_amount_is(&self, amount: Amount, low_bits: u128) -> Claim {
        let width = self.widths[amount.input];
        let is_small = self.is_assumed_small(amount);
        self.substituted(self.widths.clone(), |dag, id| {
            if !self.is_input(id, amount.input) {
                return None;
            }
            if is_small {
                return Some(dag.constant(width, low_bits));
            }
            let whole = dag.input(width, amount.input);
            let high_bits = self.form.op_constant(dag, Op::And, whole, u128::MAX << amount.bits);
            Some(self.form.op_constant(dag, Op::Or, high_bits, low_bits))
        })
    }
}
