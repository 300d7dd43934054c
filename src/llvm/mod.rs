//! LLVM text. The integer subset is parsed; everything else is carried as spans of the original text.

mod body;
mod cfg;
mod debug;
mod instruction;
mod lexer;
mod module;
mod table;
pub(crate) mod write;

pub(crate) use cfg::Flow;
pub(crate) use lexer::unquoted;
pub(crate) use module::{Module, read};

use crate::ir::{Constraints, Flags, Op, Table, Width};
use std::ops::Range;
use std::sync::Arc;

/// An index into [`Function::instructions`].
pub(crate) type Value = usize;
/// An index into [`Function::blocks`].
pub(crate) type BlockId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Value(Value),
    Constant(Width, u128),
    Poison(Width),
}

impl Operand {
    pub fn value(self) -> Option<Value> {
        if let Operand::Value(value) = self { Some(value) } else { None }
    }
}

/// What `noundef` and `range`, as attributes or as metadata, promise of a value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Promises {
    pub noundef: bool,
    pub constraints: Constraints,
}

/// An instruction's meaning, over its [`Instruction::operands`].
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Parameter,
    Op(Op, Flags),
    /// A call of an overflow intrinsic, named by its overflow bit.
    Pair(Op),
    /// A field of the pair that is its operand.
    Field(usize),
    /// One operand for each of these predecessors.
    Phi(Vec<BlockId>),
    /// The address of a constant global, plus each operand times its stride in bytes.
    Address {
        global: String,
        strides: Vec<u64>,
    },
    /// A load from a constant table, through the address that is its operand.
    Load(Arc<Table>),
    Assume,
    /// With no operand, a jump. Otherwise to the first target if it is true.
    Branch,
    /// The default target is first, and then one for each case.
    Switch(Vec<u128>),
    Return,
    Unreachable,
    /// A debug record or a call of `llvm.dbg.*`, which keeps no value alive.
    Debug,
    /// Not modelled, for this reason.
    Opaque(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    /// As written, with its `%`.
    pub name: Option<String>,
    pub kind: Kind,
    pub block: BlockId,
    pub span: Range<usize>,
    /// Of an integer result. That of an opaque value is learnt from its uses.
    pub width: Option<Width>,
    pub operands: Vec<Operand>,
    /// Every value that the text names, and where.
    pub mentions: Vec<(Value, Range<usize>)>,
    /// Every block that the text names, and where. A terminator's are its successors.
    pub targets: Vec<(BlockId, Range<usize>)>,
    pub promises: Promises,
    /// The operands, by position, that are marked `noundef`.
    pub strict: Vec<usize>,
    /// Whether it is a phi or an exception pad, which nothing may precede in a block.
    pub leads: bool,
    /// The node of its `!dbg` attachment, such as `!12`.
    pub location: Option<String>,
}

impl Instruction {
    /// Whether it is integer logic: it has no effect, and its meaning is known.
    pub fn is_logic(&self) -> bool {
        use Kind::*;
        matches!(self.kind, Op(..) | Pair(_) | Field(_) | Phi(_) | Address { .. } | Load(_))
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.mentions.iter().map(|(value, _)| *value)
    }

    pub fn successors(&self) -> impl Iterator<Item = BlockId> + '_ {
        self.targets.iter().map(|(block, _)| *block)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// With a `%`.
    pub name: String,
    /// Of the name where it is defined, if it is written.
    pub label: Option<Range<usize>>,
    pub instructions: Range<Value>,
}

impl Block {
    pub fn terminator(&self) -> Value {
        self.instructions.end - 1
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub name: String,
    /// The parameters, and then every instruction in the order of the text.
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Block>,
    pub returns: Promises,
    pub flow: Flow,
    /// Why the function as a whole has no model, although its instructions may.
    pub unknown_attribute: Option<String>,
    /// Why its text cannot be edited safely.
    pub frozen: Option<&'static str>,
}
