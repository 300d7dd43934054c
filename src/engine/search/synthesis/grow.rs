//! Which candidates the bank tries. Each layer applies one operator to the entries of the layer before.

use super::bank::{Bank, EntryId};
use crate::engine::search::Workspace;
use crate::ir::{Lane, Op, Signature, Width};
use cranelift_entity::EntityRef;

/// How many of the cheapest leaves serve as second operands.
const MAX_PARTNERS: usize = 7;

/// The binary operators that are common in cheap code.
const COMMON: [Op; 12] =
    [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::Eq, Op::Ne, Op::Ult, Op::Slt];

#[derive(Clone, Copy)]
pub(in crate::engine::search) struct Layer {
    /// About how many candidates to try.
    candidates: u64,
    /// Whether it keeps to common operators, over entries that are made of such.
    only_common: bool,
}

impl Layer {
    pub const fn any(candidates: u64) -> Layer {
        Layer { candidates, only_common: false }
    }

    pub const fn common(candidates: u64) -> Layer {
        Layer { candidates, only_common: true }
    }
}

/// Where a constant stands among an operator's operands.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

/// An operator with a constant operand.
#[derive(Clone, Copy)]
struct WithConstant {
    op: Op,
    side: Side,
    constant: EntryId,
    is_common: bool,
}

/// Calls `add` with each set of operators, the side of their constant, and its values. These are common in cheap code.
fn common_constants(width: Width, own: &[u128], mut add: impl FnMut(&[Op], Side, &[u128])) {
    use {Op::*, Side::*};
    let ones = width.mask();
    add(&[Xor], Right, &[ones]);
    if width == Width::BOOL {
        return;
    }
    add(&[Add, And], Right, &[1, ones]);
    add(&[Sub, Slt], Left, &[0]);
    add(&[Eq, Ne, Slt], Right, &[0]);
    add(&[Shl, LShr, AShr], Right, &[1, width.value() - 1]);
    add(&[Shl, LShr, Slt], Left, &[ones]);
    add(&[Shl], Left, &[1]);
    add(&[Add, And, Or, Xor, Shl, LShr, AShr], Right, own);
}

/// As [`common_constants`], for the rest.
fn rarer_constants(width: Width, own: &[u128], mut add: impl FnMut(&[Op], Side, &[u128])) {
    use {Op::*, Side::*};
    if width == Width::BOOL {
        return;
    }
    let ones = width.mask();
    let sign = width.sign_bit();
    add(&[Eq, Ne, Ult, Slt, Mul, UMin, UMax, SMin, SMax, USubSat, UAddSat, Fshl, UDiv, URem, SDiv, SRem], Right, own);
    add(&[Sub, Shl, LShr, Ult, Slt], Left, own);
    add(&[SMin, SMax], Right, &[0, ones]);
    add(&[Or, Xor, USubSat, UMax, UMin], Right, &[1]);
    add(&[And, Or, Xor], Right, &[sign, sign - 1]);
    add(&[Eq, Ne], Right, &[ones]);
    add(&[LShr], Left, &[sign]);
    // What the region's constants become when an operator is moved past them.
    for &value in own {
        let amount = value.min(width.value() - 1);
        let amounts = [value.trailing_zeros().into(), value.trailing_ones().into(), width.value().wrapping_sub(value)];
        add(&[Add], Right, &[value.wrapping_neg(), value.wrapping_sub(1), !value]);
        add(&[And, Or], Right, &[!value, value.wrapping_sub(1), ones >> amount, ones << amount]);
        add(&[Shl, LShr, AShr], Right, &amounts);
    }
}

fn result_width(op: Op, operands: Width) -> Width {
    if op.signature() == Signature::Predicate { Width::BOOL } else { operands }
}

impl<L: Lane> Bank<L> {
    fn operators_with_constants(&mut self, width: Width) -> Vec<WithConstant> {
        let own = self.region_constants(width).to_vec();
        let mut all: Vec<WithConstant> = Vec::new();
        let mut add = |ops: &[Op], side: Side, values: &[u128], is_common: bool| {
            for &op in ops {
                for &value in values {
                    let constant = self.constant(width, value);
                    let is_amount = side == Side::Right && (op.is_shift() || op.is_funnel());
                    let is_useful = !is_amount || (1..width.value()).contains(&value);
                    let is_listed = all.iter().any(|old| old.op == op && old.side == side && old.constant == constant);
                    if is_useful && !is_listed {
                        all.push(WithConstant { op, side, constant, is_common });
                    }
                }
            }
        };
        common_constants(width, &own, |ops, side, values| add(ops, side, values, true));
        rarer_constants(width, &own, |ops, side, values| add(ops, side, values, false));
        all
    }

    fn widths(&self) -> Vec<Width> {
        self.groups.iter().map(|group| group.width).collect()
    }

    /// Adds the funnel shifts of the cheapest leaves, which have too many operands to be found at the top of a goal.
    pub fn add_funnels(&mut self, work: &Workspace) {
        const MAX_LEAVES: usize = 4;
        for width in self.widths() {
            let leaves: Vec<EntryId> = self.members(width).iter().copied().take(MAX_LEAVES).collect();
            let mut in_range = self.region_constants(width).to_vec();
            in_range.retain(|&amount| amount < width.value());
            let constant_amounts: Vec<EntryId> = in_range.iter().map(|&amount| self.constant(width, amount)).collect();
            let halves = [&leaves[..], &[self.constant(width, 0), self.constant(width, u128::MAX)]].concat();
            if width == Width::BOOL {
                continue;
            }
            for &high in &halves {
                for &low in &halves {
                    let mut amounts = leaves.clone();
                    if high == low {
                        amounts.retain(|&amount| amount != high);
                    } else if leaves.contains(&high) && leaves.contains(&low) {
                        // Any other funnel by a constant is a rotation or a shift, and is found as that.
                        amounts.extend(&constant_amounts);
                    }
                    for amount in amounts {
                        self.consider(work, Op::Fshl, width, &[high, low, amount], false);
                        self.consider(work, Op::Fshr, width, &[high, low, amount], false);
                    }
                }
            }
        }
        self.sort_groups();
    }

    /// The entries of the last layer that are worth building on, the best first.
    fn parents(&self, layer: Layer) -> Vec<EntryId> {
        let mut parents: Vec<EntryId> = self.last_layer.clone().map(EntryId::new).collect();
        parents.retain(|&id| {
            let entry = &self.entries[id];
            !entry.is_constant() && entry.cost < self.max_cost.max(1) && (entry.is_common || !layer.only_common)
        });
        parents.sort_by_key(|&id| self.entries[id].rank());
        parents
    }

    pub fn grow(&mut self, work: &Workspace, layer: Layer) {
        let parents = self.parents(layer);
        let widths = self.widths();
        let mut with_constants: Vec<_> = widths.iter().map(|&width| self.operators_with_constants(width)).collect();
        let mut binary: Vec<Op> = Op::pure().filter(|op| op.arity() == 2 && !op.is_bit_instruction()).collect();
        if layer.only_common {
            binary.retain(|op| COMMON.contains(op));
            for choices in &mut with_constants {
                choices.retain(|choice| choice.is_common);
            }
        }
        let first_new = self.entries.len();
        let stop = self.tried + layer.candidates;
        for id in parents {
            // A cheaper term may take the entry's place meanwhile, so this is read once.
            let parent = Parent { id, width: self.entries[id].width(), is_common: self.entries[id].is_common };
            let group = widths.partition_point(|&other| other < parent.width);
            self.apply_unary(work, parent, &widths);
            self.apply_with_constants(work, parent, &with_constants[group]);
            self.apply_with_leaves(work, parent, &binary, layer);
            if self.tried >= stop {
                break;
            }
        }
        self.last_layer = first_new..self.entries.len();
        self.sort_groups();
    }

    fn apply_unary(&mut self, work: &Workspace, parent: Parent, widths: &[Width]) {
        for op in [Op::Ctpop, Op::Ctlz, Op::Cttz] {
            self.consider(work, op, parent.width, &[parent.id], parent.is_common);
        }
        for op in [Op::Abs, Op::Bswap, Op::Bitreverse] {
            self.consider(work, op, parent.width, &[parent.id], false);
        }
        for &to in widths {
            for op in [Op::ZExt, Op::SExt, Op::Trunc] {
                self.consider(work, op, to, &[parent.id], parent.is_common);
            }
        }
    }

    fn apply_with_constants(&mut self, work: &Workspace, parent: Parent, choices: &[WithConstant]) {
        for &WithConstant { op, side, constant, is_common } in choices {
            let args: &[EntryId] = match side {
                Side::Right if op.is_funnel() => &[parent.id, parent.id, constant],
                Side::Right => &[parent.id, constant],
                Side::Left => &[constant, parent.id],
            };
            self.consider(work, op, result_width(op, parent.width), args, parent.is_common && is_common);
        }
    }

    fn apply_with_leaves(&mut self, work: &Workspace, parent: Parent, binary: &[Op], layer: Layer) {
        let Parent { id: a, width, .. } = parent;
        let earlier_leaves = (0..self.leaf_count.min(a.index())).map(EntryId::new);
        let partners: smallvec::SmallVec<[EntryId; MAX_PARTNERS]> =
            earlier_leaves.filter(|&leaf| self.entries[leaf].width() == width).take(MAX_PARTNERS).collect();
        for b in partners {
            for &op in binary {
                // On one bit, every other operator is one of these, or its complement.
                if width == Width::BOOL && !op.is_bitwise() && op != Op::Ult {
                    continue;
                }
                let is_common = parent.is_common && COMMON.contains(&op);
                self.consider(work, op, result_width(op, width), &[a, b], is_common);
                if !op.is_commutative() {
                    self.consider(work, op, result_width(op, width), &[b, a], is_common);
                }
            }
            if width == Width::BOOL || layer.only_common {
                continue;
            }
            for condition in (0..self.leaf_count.min(MAX_PARTNERS)).map(EntryId::new) {
                if self.entries[condition].width() == Width::BOOL {
                    self.consider(work, Op::Select, width, &[condition, a, b], parent.is_common);
                    self.consider(work, Op::Select, width, &[condition, b, a], parent.is_common);
                }
            }
        }
    }
}

/// An entry that is being built on.
#[derive(Clone, Copy)]
struct Parent {
    id: EntryId,
    width: Width,
    is_common: bool,
}
