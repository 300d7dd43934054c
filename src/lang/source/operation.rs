//! What the writers of C and Rust both need to know of one node.

use crate::engine::analysis::Facts;
use crate::ir::{Dag, Id, IdMap, Llvm, Node, Op, Width};
use std::cell::RefCell;
use std::ops::RangeInclusive;

const TABLE_PREFIX: &str = "BITSAT_TABLE";

/// The name of the table that a load reads.
pub(super) fn table_name(load: &Node) -> String {
    format!("{TABLE_PREFIX}{}", load.imm)
}

pub(super) fn is_table_name(name: &str) -> bool {
    name.strip_prefix(TABLE_PREFIX).is_some_and(|number| !number.contains('_'))
}

/// The bits of the native type for a width.
pub(super) fn native_bits(width: Width) -> u32 {
    width.bits().next_power_of_two().max(8)
}

pub(super) fn number(value: u128) -> String {
    if value < 256 { value.to_string() } else { format!("{value:#x}") }
}

/// One node, and what its operands are called. An operand is given by its position.
pub(super) struct Operation<'a> {
    pub dag: &'a Dag<Llvm>,
    pub node: &'a Node,
    pub texts: &'a IdMap<String>,
    pub facts: &'a IdMap<Facts>,
    /// The bounds that the written code relies on so far, each with its value.
    pub relied_on: &'a RefCell<Vec<(Id, RangeInclusive<u128>)>>,
}

impl Operation<'_> {
    pub fn op(&self) -> Op {
        self.node.op
    }

    /// The width of the last operand.
    pub fn width(&self) -> Width {
        self.dag.operand_width(self.node)
    }

    /// The bits of the operands' native type.
    pub fn bits(&self) -> u32 {
        native_bits(self.width())
    }

    /// How many of those bits the operands do not use.
    pub fn spare(&self) -> u32 {
        self.bits() - self.width().bits()
    }

    /// A position past the last stands for the last.
    pub fn id(&self, at: usize) -> Id {
        self.node.operands[at.min(self.op().arity() - 1)]
    }

    pub fn text(&self, at: usize) -> &str {
        &self.texts[&self.id(at)]
    }

    pub fn constant(&self, at: usize) -> Option<u128> {
        self.dag[self.id(at)].constant()
    }

    pub fn is_below(&self, at: usize, limit: u128) -> bool {
        limit > 0 && self.is_within(at, 0..=limit - 1)
    }

    pub fn is_nonzero(&self, at: usize) -> bool {
        self.is_within(at, 1..=u128::MAX)
    }

    fn is_within(&self, at: usize, bounds: RangeInclusive<u128>) -> bool {
        let (id, node) = (self.id(at), &self.dag[self.id(at)]);
        if let Some(value) = node.constant() {
            return bounds.contains(&value);
        }
        let Some(range) = self.facts.get(&id).map(|facts| facts.unsigned) else { return false };
        let is_within = bounds.contains(&range.min.value) && bounds.contains(&range.max.value);
        if is_within {
            self.relied_on.borrow_mut().push((id, *bounds.start()..=node.width.mask().min(*bounds.end())));
        }
        is_within
    }

    /// `add` for `uadd.sat`, or `div` for `sdiv`: the verb in the names of builtins and methods.
    pub fn verb(&self) -> &'static str {
        &self.op().name()[1..4]
    }

    /// Whether the native operation can set bits above the result's width.
    pub fn needs_mask(&self) -> bool {
        use Op::*;
        let width = self.node.width;
        let stays_within = self.op().is_bitwise()
            || self.op().is_min_max()
            || matches!(self.op(), LShr | URem | ZExt | Select | Freeze | Load | Ctpop | Ctlz | Cttz);
        width.bits() != native_bits(width) && !stays_within
    }
}
