//! Names and their scopes, and reading and writing variables.

use super::Evaluator;
use super::state::{Contents, State};
use super::terms::{Terms, Value};
use crate::ir::{Op, Table};
use crate::lang::infix::lexer::Token;
use crate::lang::infix::{Language, Type, literal};
use crate::lang::{Error, Result, suggestion};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// More than a region can use, and few enough to look through.
const MAX_INPUTS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VariableId(u32);
entity_impl!(VariableId);

struct Variable<'a> {
    name: &'a str,
    of: Type,
    /// Outside any function or block. Such a variable is an input until it is assigned; any other has no value.
    is_global: bool,
    is_declared: bool,
    is_in_scope: bool,
    /// Its number as an input, once its first value has been read.
    input: Option<usize>,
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
    all: PrimaryMap<VariableId, Variable<'a>>,
    globals: Scope<'a>,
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
    fn imply(&mut self, name: &'a str, of: Type) -> VariableId {
        let variable = Variable { name, of, is_global: true, is_declared: false, is_in_scope: true, input: None };
        let variable = self.all.push(variable);
        self.globals.insert(name, Binding::Variable(variable));
        variable
    }

    pub fn close_block(&mut self, state: &mut State) {
        for binding in self.blocks.pop().unwrap_or_default().into_values() {
            if let Binding::Variable(variable) = binding {
                self.all[variable].is_in_scope = false;
                state.contents.remove(&variable);
            }
        }
    }

    pub fn is_in_scope(&self, variable: VariableId) -> bool {
        self.all[variable].is_in_scope
    }

    pub fn type_of(&self, variable: VariableId) -> Type {
        self.all[variable].of
    }

    /// What a variable holds in a state.
    pub fn contents(&mut self, id: VariableId, state: &State, terms: &mut Terms) -> Contents {
        if let Some(&contents) = state.contents.get(&id) {
            return contents;
        }
        let variable = &mut self.all[id];
        if !variable.is_global {
            return Contents { value: terms.dag.poison(variable.of.width), is_set: terms.dag.truth(false) };
        }
        let number = *variable.input.get_or_insert(self.inputs.len());
        if number == self.inputs.len() {
            self.inputs.push(TypedInput { name: variable.name, of: variable.of });
        }
        Contents { value: terms.dag.input(variable.of.width, number), is_set: terms.dag.truth(true) }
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

impl<'a> Evaluator<'a> {
    /// A parameter of the function that the text stands for.
    pub(super) fn new_input(&mut self, name: Token<'a>, of: Type) -> Result<Value> {
        self.check_new_input(name)?;
        self.variables.inputs.push(TypedInput { name: name.text, of });
        Ok(Value { id: self.terms.dag.input(of.width, self.variables.inputs.len() - 1), of })
    }

    /// Inputs are told apart by their names.
    pub(super) fn check_new_input(&self, name: Token) -> Result<()> {
        if self.variables.inputs.iter().any(|input| input.name == name.text) {
            return Err(name.error(format!("`{}` is already an input", name.text)));
        }
        if self.variables.inputs.len() >= MAX_INPUTS {
            return Err(name.error(format!("an expression may have at most {MAX_INPUTS} inputs")));
        }
        Ok(())
    }

    /// Whether a name has a type before anything is assigned to it.
    pub(super) fn is_known(&self, name: &str) -> bool {
        self.variables.lookup(name).is_some() || self.context.type_of(name).is_some()
    }

    /// The variable that a name stands for. A new one has the type `implied`, or else the default.
    pub(super) fn variable(&mut self, name: Token<'a>, implied: Option<Type>) -> Result<VariableId> {
        let text = name.text;
        match self.variables.lookup(text) {
            Some(Binding::Variable(variable)) => return Ok(*variable),
            Some(Binding::Table(..)) => return Err(name.error(format!("`{text}` is a table, and needs an index"))),
            None => self.check_new_input(name)?,
        }
        if let Some(of) = self.context.type_of(text) {
            return Ok(self.variables.imply(text, of));
        }
        if literal::is_platform_constant(text) || literal::limit(text, self.settings.width).is_some() {
            return Err(name.error(format!("`{text}` is a constant that is not known here; write its value")));
        }
        if self.context.is_closed || !self.callers.is_empty() {
            let scopes = self.variables.blocks.iter().chain([&self.variables.globals]);
            let declared = scopes.flat_map(|scope| scope.keys().copied());
            let mut hint = suggestion(text, declared.chain(self.context.inputs.iter().map(|(name, _)| name.as_str())));
            if hint.is_empty() && !self.context.is_closed {
                hint = format!("; to make it an input, declare it before the function, as in `int {text};`");
            }
            return Err(name.error(format!("`{text}` is not defined{hint}")));
        }
        self.variables.has_untyped_input |= implied.is_none();
        let default = Type { width: self.settings.width, is_signed: self.language == Language::Java };
        Ok(self.variables.imply(text, implied.unwrap_or(default)))
    }

    /// Reading a variable that has not been assigned is undefined.
    pub(super) fn load(&mut self, variable: VariableId) -> Value {
        self.variables.accesses.push(variable);
        let contents = self.variables.contents(variable, &self.state, &mut self.terms);
        self.require(contents.is_set);
        Value { id: contents.value, of: self.variables.type_of(variable) }
    }

    /// The value of a variable of which a part is about to be replaced. If it has none, its bits are arbitrary.
    pub(super) fn load_for_update(&mut self, variable: VariableId) -> Value {
        let of = self.variables.type_of(variable);
        let contents = self.variables.contents(variable, &self.state, &mut self.terms);
        if self.terms.dag[contents.is_set].constant() == Some(1) {
            return Value { id: contents.value, of };
        }
        let poison = self.terms.dag.poison(of.width);
        let arbitrary = self.terms.dag.freeze(poison);
        Value { id: self.terms.dag.simplify_op(Op::Select, &[contents.is_set, contents.value, arbitrary]), of }
    }

    /// Assigns to a variable, and returns its new value.
    pub(super) fn store(&mut self, id: VariableId, value: Value, place: Token) -> Result<Value> {
        let variable = &self.variables.all[id];
        let name = variable.name;
        if variable.is_global && !self.callers.is_empty() {
            return Err(place.error(format!("`{name}` is outside the function, which may only compute its result")));
        }
        if !variable.is_declared && variable.of == Type::BOOL && value.of != Type::BOOL {
            return Err(place.error(format!("`{name}` has one bit, from its first value; declare it with a type")));
        }
        let value = self.terms.convert(value, variable.of);
        let is_set = self.terms.dag.truth(true);
        self.state.contents.insert(id, Contents { value: value.id, is_set });
        self.variables.writes.push(self.variables.accesses.len());
        self.variables.accesses.push(id);
        self.names.insert(value.id, name.to_owned());
        Ok(value)
    }
}
