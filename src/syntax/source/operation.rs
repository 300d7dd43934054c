//! What the writers of C and Rust both need to know of one node.

use crate::analysis::Facts;
use crate::ir::{Dag, Id, IdMap, Llvm, Node, Op, Width};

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
        self.facts[&self.id(at)].unsigned.max.value < limit
    }

    pub fn is_nonzero(&self, at: usize) -> bool {
        self.facts[&self.id(at)].unsigned.min.value > 0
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
