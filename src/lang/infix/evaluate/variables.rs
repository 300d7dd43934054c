//! Names and their scopes, and reading and writing variables.

use crate::ir::Table;
use crate::lang::Error;
use crate::lang::infix::Type;
use crate::lang::infix::lexer::Token;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VariableId(u32);
entity_impl!(VariableId);

pub(super) struct Variable<'a> {
    pub name: &'a str,
    pub of: Type,
    /// Outside any function or block. Such a variable is an input until it is assigned; any other has no value.
    pub is_global: bool,
    pub is_declared: bool,
    pub is_in_scope: bool,
    /// Its number as an input, once its first value has been read.
    pub input: Option<usize>,
}

pub(super) struct TypedInput<'a> {
    pub name: &'a str,
    pub of: Type,
}

#[derive(Clone)]
pub(super) enum Binding {
    Variable(VariableId),
    Table(Arc<Table>, Type),
}

pub(super) type Scope<'a> = FxHashMap<&'a str, Binding>;

pub(super) struct Variables<'a> {
    pub all: PrimaryMap<VariableId, Variable<'a>>,
    pub globals: Scope<'a>,
    /// The open blocks of the current function, the innermost last.
    pub blocks: Vec<Scope<'a>>,
    /// In the order in which they are first read.
    pub inputs: Vec<TypedInput<'a>>,
    /// Whether an input has the default width because nothing gives it a type.
    pub has_untyped_input: bool,
    /// Each read and write in the current statement, in order.
    pub accesses: Vec<VariableId>,
    /// The places in `accesses` of the writes.
    pub writes: Vec<usize>,
}

impl<'a> Variables<'a> {
    pub fn new() -> Self {
        Variables {
            all: PrimaryMap::new(),
            globals: Scope::default(),
            blocks: Vec::new(),
            inputs: Vec::new(),
            has_untyped_input: false,
            accesses: Vec::new(),
            writes: Vec::new(),
        }
    }

    pub fn lookup(&self, name: &str) -> Option<&Binding> {
        self.blocks.iter().rev().chain([&self.globals]).find_map(|scope| scope.get(name))
    }

    pub fn bind(&mut self, name: &'a str, binding: Binding) {
        self.blocks.last_mut().unwrap_or(&mut self.globals).insert(name, binding);
    }

    pub fn declare(&mut self, name: &'a str, of: Type) -> VariableId {
        let is_global = self.blocks.is_empty();
        let variable =
            self.all.push(Variable { name, of, is_global, is_declared: true, is_in_scope: true, input: None });
        self.bind(name, Binding::Variable(variable));
        variable
    }

    /// A variable that the text uses without declaring it.
    pub(super) fn imply(&mut self, name: &'a str, of: Type) -> VariableId {
        let variable = Variable { name, of, is_global: true, is_declared: false, is_in_scope: true, input: None };
        let variable = self.all.push(variable);
        self.globals.insert(name, Binding::Variable(variable));
        variable
    }

    pub fn is_in_scope(&self, variable: VariableId) -> bool {
        self.all[variable].is_in_scope
    }

    pub fn type_of(&self, variable: VariableId) -> Type {
        self.all[variable].of
    }

    pub fn forget_accesses_since(&mut self, start: usize) {
        self.accesses.truncate(start);
        self.writes.truncate(self.writes.partition_point(|&at| at < start));
    }

    /// Whether `variable` was written since `accesses` had the length `start`.
    pub fn is_written_since(&self, start: usize, variable: VariableId) -> bool {
        self.writes.iter().rev().take_while(|&&at| at >= start).any(|&at| self.accesses[at] == variable)
    }

    /// A variable that one operand writes and the other uses. The operands' accesses begin at `start` and `middle`.
    pub fn shared_with_write(&self, start: usize, middle: usize) -> Option<VariableId> {
        for &at in self.writes.iter().rev().take_while(|&&at| at >= start) {
            let other_operand = if at < middle { &self.accesses[middle..] } else { &self.accesses[start..middle] };
            if other_operand.contains(&self.accesses[at]) {
                return Some(self.accesses[at]);
            }
        }
        None
    }

    pub fn unsequenced(&self, variable: VariableId, operator: Token) -> Error {
        let name = self.all[variable].name;
        operator.error(format!("`{name}` is both changed and used here, and C does not say which comes first"))
    }
}
