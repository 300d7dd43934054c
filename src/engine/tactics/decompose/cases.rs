//! Case splits: on the low bits of a shift amount, and on a factor or divisor that has few values.

use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, Op, Width};
use crate::prove::kernel::{Split, Step};
use std::collections::{BTreeMap, BTreeSet};

const SAMPLE_BATCHES: usize = 2;
/// A term with at most this many values on the samples may have no others.
const FEW_VALUES: usize = 4;

/// An input that shift amounts are computed from.
#[derive(Clone, Copy)]
pub(in crate::engine::tactics) struct Amount {
    pub input: usize,
    /// How many of its low bits an amount can use.
    pub bits: u32,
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

impl Goal {
    /// A split on the first factor, dividend or divisor that seems to have few values.
    pub(in crate::engine::tactics) fn split_on_operand(&self) -> Option<Step> {
        let hard = self.cone().into_iter().filter(|&id| self.is_hard(id));
        let operands = hard.flat_map(|id| self.dag[id].args()).copied();
        let operands: Vec<Id> = operands.filter(|&id| self.dag[id].op != Op::Const).collect();
        let samples = self.samples(&operands, SAMPLE_BATCHES);
        if samples.count <= FEW_VALUES {
            return None;
        }
        operands.into_iter().find_map(|term| {
            let values = family(&samples.values[&term].iter().copied().collect(), self.dag[term].width)?;
            let mut dag = self.dag.clone();
            let cases = values.into_iter().map(|value| vec![dag.constant_like(term, value)]).collect();
            Some(Step::Split(Split { dag, terms: vec![term], cases, assumes: true }))
        })
    }

    /// The inputs that shift amounts are computed from, in order.
    pub(in crate::engine::tactics) fn amounts(&self) -> Vec<Amount> {
        self.amounts_of(|_| true)
    }

    /// The same without the shifts of constants, which only make masks.
    pub(in crate::engine::tactics) fn amounts_that_move_variables(&self) -> Vec<Amount> {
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

    /// An input with its low bits fixed.
    fn with_low_bits(&self, dag: &mut Dag, amount: Amount, low_bits: u128) -> Id {
        let width = self.widths[amount.input];
        if amount.bits == width.bits() || self.is_assumed_small(amount) {
            return dag.constant(width, low_bits);
        }
        let mut term = dag.input(width, amount.input);
        for (op, value) in [(Op::And, u128::MAX << amount.bits), (Op::Or, low_bits)] {
            let constant = dag.constant(width, value);
            term = self.form.add(dag, dag.node(op, &[term, constant]));
        }
        term
    }

    /// One case of [`Goal::split_on_amounts`], for a method that is believed and so can take them one at a time.
    pub(in crate::engine::tactics) fn where_amount_is(&self, amount: Amount, low_bits: u128) -> Goal {
        self.substituted(|dag, id| self.is_input(id, amount.input).then(|| self.with_low_bits(dag, amount, low_bits)))
    }

    /// A case for each value of the low bits of these inputs.
    pub(in crate::engine::tactics) fn split_on_amounts(&self, amounts: &[Amount]) -> Step {
        let mut dag = self.dag.clone();
        let terms = amounts.iter().map(|amount| dag.input(self.widths[amount.input], amount.input)).collect();
        let mut cases = vec![Vec::new()];
        for &amount in amounts {
            let values: Vec<Id> = (0..1 << amount.bits).map(|low| self.with_low_bits(&mut dag, amount, low)).collect();
            cases = cases.iter().flat_map(|case| values.iter().map(|&value| [&case[..], &[value]].concat())).collect();
        }
        Step::Split(Split { dag, terms, cases, assumes: false })
    }
}
