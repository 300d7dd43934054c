//! Declaring, reading and assigning variables by their names.

use super::Evaluator;
use super::state::Contents;
use super::terms::Value;
use super::variables::{Binding, TypedInput, VariableId};
use crate::ir::Op;
use crate::lang::infix::lexer::Token;
use crate::lang::infix::{Language, Type, literal};
use crate::lang::{Result, suggestion};

/// More than a region can use, and few enough to look through.
pub(super) const MAX_INPUTS: usize = 1000;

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
