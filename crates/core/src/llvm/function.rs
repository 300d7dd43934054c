//! A function as it was read: its instructions and blocks, each with its place in the text.

use super::cfg::{Block, Cfg};
use super::{Attributes, Constant, Form, Type};
use crate::ir::{Flags, Op, Table, Width};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use std::ops::Range;
use std::sync::Arc;

/// A parameter or an instruction. They are numbered in the order of the text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Value(Value),
    Constant(Constant),
}

impl Operand {
    pub fn value(&self) -> Option<Value> {
        match self {
            Operand::Value(value) => Some(*value),
            Operand::Constant(_) => None,
        }
    }

    pub fn constant(&self) -> Option<&Constant> {
        match self {
            Operand::Value(_) => None,
            Operand::Constant(constant) => Some(constant),
        }
    }

    pub fn int(&self) -> Option<u128> {
        self.constant()?.int()
    }
}

/// A `getelementptr`. Its operands are the pointer and then the indices.
#[derive(Clone, Debug)]
pub struct Gep {
    pub pointee: Type,
    pub is_inbounds: bool,
    /// `NSW` stands for `nusw`.
    pub flags: Flags,
}

/// A call of a function that is not a known intrinsic. Its operands are the arguments and then the callee.
#[derive(Clone, Debug)]
pub struct Call {
    /// Those of the call and of the callee's declaration together, as are those of each argument.
    pub attributes: Attributes,
    pub arguments: Vec<Attributes>,
}

/// A load from a constant table, through a `getelementptr` in which at most one index is not zero.
#[derive(Clone, Debug)]
pub struct TableLoad {
    pub table: Arc<Table>,
    /// That index, as a position among the operands of the `getelementptr`.
    pub index: Option<usize>,
    /// How many elements of the table one step of the index passes.
    pub stride: u64,
    /// The width that the index is truncated to first, if any.
    pub wraps_at: Option<Width>,
}

/// An instruction's meaning, over its [`Instruction::operands`].
#[derive(Clone, Debug)]
pub enum Kind {
    Parameter,
    /// On vectors, lane by lane.
    Op(Op, Flags),
    /// A call of a `with.overflow` intrinsic, named by its overflow bit.
    WithOverflow(Op),
    /// A call of a `vector.reduce` intrinsic.
    Reduce(Op),
    ExtractValue(Vec<u64>),
    InsertValue(Vec<u64>),
    ExtractElement,
    InsertElement,
    Shuffle,
    Bitcast,
    PtrToInt,
    /// One operand for each of its targets.
    Phi,
    /// Of one value of this type, or of as many as its operand says.
    Alloca {
        ty: Type,
        alignment: u64,
    },
    Gep(Gep),
    Load {
        alignment: u64,
    },
    TableLoad(TableLoad),
    /// Its operands are the value and the pointer.
    Store {
        alignment: u64,
    },
    Call(Box<Call>),
    Assume,
    /// With no operand, a jump. Otherwise to the first target if it is true.
    Branch,
    /// The default target is first, and then one for each case.
    Switch(Vec<u128>),
    Return,
    Unreachable,
    /// A debug record or a call of `llvm.dbg.*`, which keeps no value alive.
    Debug,
    /// Not modelled, because of this.
    Opaque(String),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// As written, with its `%`. A result that is given no name has its number.
    pub name: Option<String>,
    pub kind: Kind,
    pub ty: Type,
    pub block: Block,
    pub span: Range<usize>,
    /// Every value and constant that it reads, whether or not it is modelled.
    pub operands: Vec<Operand>,
    pub operand_spans: Vec<Range<usize>>,
    /// Every block that it names. A terminator's are its successors.
    pub targets: Vec<Block>,
    pub target_spans: Vec<Range<usize>>,
    /// What is promised of its result.
    pub attributes: Attributes,
    /// The operands of an intrinsic, by position, that are marked `noundef`.
    pub noundef_operands: Vec<usize>,
    /// Nothing may precede a phi or an exception pad in its block.
    pub is_phi_or_pad: bool,
    /// Whether it is scalar integer logic, or a step towards some: it has no effect, and a region may own it.
    pub is_logic: bool,
    /// The node of its `!dbg` attachment, such as `!12`.
    pub location: Option<String>,
    /// The node of its `!llvm.loop`.
    pub loop_id: Option<String>,
    pub alias_tags: Vec<AliasTag>,
}

impl Instruction {
    pub(super) fn new(kind: Kind, ty: Type, block: Block) -> Instruction {
        Instruction {
            name: None,
            kind,
            ty,
            block,
            span: 0..0,
            operands: Vec::new(),
            operand_spans: Vec::new(),
            targets: Vec::new(),
            target_spans: Vec::new(),
            attributes: Attributes::default(),
            noundef_operands: Vec::new(),
            is_phi_or_pad: false,
            is_logic: false,
            location: None,
            loop_id: None,
            alias_tags: Vec::new(),
        }
    }

    /// Of a result that is one integer term.
    pub fn width(&self) -> Option<Width> {
        self.ty.width()
    }

    /// Its name without the `%` or quotes.
    pub fn plain_name(&self) -> String {
        self.name.as_deref().map_or(String::new(), |name| super::lexer::canonical_name(&name[1..]).into_owned())
    }

    pub fn is_debug(&self) -> bool {
        matches!(self.kind, Kind::Debug)
    }

    pub fn is_parameter(&self) -> bool {
        matches!(self.kind, Kind::Parameter)
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.kind, Kind::Phi)
    }

    pub fn is_freeze(&self) -> bool {
        matches!(self.kind, Kind::Op(Op::Freeze, _))
    }

    /// Its text without its name, its operands and its targets. `text` is what its spans are of.
    pub fn frame<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let mut holes: Vec<_> = self.operand_spans.iter().chain(&self.target_spans).collect();
        holes.sort_by_key(|hole| hole.start);
        let written_name = self.name.as_ref().filter(|name| text[self.span.start..].starts_with(*name));
        let mut at = self.span.start + written_name.map_or(0, String::len);
        let mut parts = Vec::new();
        for hole in holes {
            parts.push(&text[at..hole.start]);
            at = hole.end;
        }
        parts.push(&text[at..self.span.end]);
        parts
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> + '_ {
        self.operands.iter().filter_map(Operand::value)
    }
}

#[derive(Clone, Debug)]
pub struct BlockData {
    /// With a `%`.
    pub name: String,
    /// Of the name where it is defined, if it is written.
    pub label: Option<Range<usize>>,
    pub first: Value,
    pub terminator: Value,
}

impl BlockData {
    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (self.first.index()..self.terminator.index() + 1).map(Value::new)
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// What its spans are of, if it was read on its own. Otherwise they are of its module's text.
    pub(super) own_text: Option<Arc<str>>,
    /// From `define` to the closing brace.
    pub span: Range<usize>,
    /// Where its opening brace is.
    pub body_start: usize,
    pub return_type: Type,
    pub return_attributes: Attributes,
    pub attributes: Attributes,
    /// Whether the linker or the loader may put another definition in its place.
    pub is_interposable: bool,
    pub values: PrimaryMap<Value, Instruction>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub cfg: Cfg,
    /// Whether its numbered names leave gaps, which only LLVM 19 and later accept.
    pub skips_numbers: bool,
    /// Why its text cannot be edited safely.
    pub not_editable: Option<&'static str>,
}

impl std::ops::Index<Value> for Function {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.values[value]
    }
}

/// Sorts reachable values after those that they use, other than round a loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    block_rank: usize,
    value: Value,
}

impl Function {
    /// Whether `value` has always been computed by the time that `user` runs.
    pub fn precedes(&self, value: Value, user: Value) -> bool {
        let (from, to) = (self[value].block, self[user].block);
        if from == to { value < user } else { self.cfg.dominates(from, to) }
    }

    pub fn position(&self, value: Value) -> Position {
        Position { block_rank: self.cfg.rank(self[value].block), value }
    }

    /// Every reachable instruction, in the order of [`Function::position`].
    pub fn reachable(&self) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self.cfg.order.iter().flat_map(|&block| self.blocks[block].values())
    }

    pub fn is_reachable(&self, value: Value) -> bool {
        self.cfg.is_reachable(self[value].block)
    }

    pub fn parameters(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.blocks[Block::ENTRY].first.index()).map(Value::new)
    }

    pub fn terminator(&self, block: Block) -> &Instruction {
        &self[self.blocks[block].terminator]
    }

    pub fn type_of<'f>(&'f self, operand: &'f Operand) -> &'f Type {
        match operand {
            Operand::Value(value) => &self[*value].ty,
            Operand::Constant(constant) => &constant.ty,
        }
    }

    /// Whether an operand is one integer term: a value, a number or `poison`.
    pub fn is_scalar(&self, operand: &Operand) -> bool {
        let is_plain = operand.constant().is_none_or(|constant| matches!(constant.form, Form::Int(_) | Form::Poison));
        is_plain && self.type_of(operand).width().is_some()
    }

    /// Whether an operand is a vector of integer terms that is a value, or the same number in every lane.
    pub fn is_uniform_vector(&self, operand: &Operand) -> bool {
        let ty = self.type_of(operand);
        let Type::Vector(length, _) = *ty else { return false };
        let is_splat = operand.constant().is_none_or(|constant| {
            let lane = |at: u32| constant.member(at.into()).and_then(|member| member.int());
            lane(0).is_some() && (1..length).all(|at| lane(at) == lane(0))
        });
        is_splat && ty.scalar().width().is_some()
    }

    /// Whether it is an operator that does the same in every lane of a vector.
    pub fn is_lane_wise(&self, value: Value) -> bool {
        let instruction = &self[value];
        matches!(instruction.kind, Kind::Op(..))
            && instruction.operands.iter().all(|operand| self.is_uniform_vector(operand))
    }

    /// Whether it is an assumption, a branch or a return that reads only what logic can give.
    pub fn is_scalar_control(&self, value: Value) -> bool {
        let instruction = &self[value];
        let is_control = matches!(
            instruction.kind,
            Kind::Assume | Kind::Branch | Kind::Switch(_) | Kind::Return | Kind::Unreachable
        );
        is_control && instruction.operands.iter().all(|operand| self.is_scalar(operand))
    }

    /// Whether it is a `br` or a `switch` that reads only what logic can give.
    pub fn is_scalar_branch(&self, value: Value) -> bool {
        matches!(self[value].kind, Kind::Branch | Kind::Switch(_)) && self.is_scalar_control(value)
    }

    /// Marks the instructions that are scalar integer logic. Table loads are marked as they are recognized.
    pub(super) fn mark_logic(&mut self) {
        for value in self.values.keys() {
            let instruction = &self[value];
            let has_scalar_operands = instruction.operands.iter().all(|operand| self.is_scalar(operand));
            let is_logic = match instruction.kind {
                Kind::Op(..) | Kind::Phi => has_scalar_operands && instruction.width().is_some(),
                Kind::WithOverflow(_) => has_scalar_operands,
                _ => false,
            };
            self.values[value].is_logic = is_logic && instruction.attributes.others.is_empty();
        }
        for value in self.values.keys() {
            let is_logic_pair = |pair: Value| matches!(self[pair].kind, Kind::WithOverflow(_)) && self[pair].is_logic;
            if matches!(self[value].kind, Kind::ExtractValue(_)) && self[value].uses().any(is_logic_pair) {
                self.values[value].is_logic = true;
            }
        }
    }
}

/// An attachment that makes a promise about aliasing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AliasTag {
    /// As in `!tbaa`.
    pub kind: String,
    /// As in `!4`.
    pub node: String,
}
