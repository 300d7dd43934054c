//! Statements. Every `return`, `break`, `continue`, `goto` and `case` is a jump forwards: its state is put aside, and
//! joins the current one when the run gets to its target.

use super::expression::string;
use super::frame::{Frame, Jump, Target};
use super::state::State;
use super::terms::Value;
use super::variables::{Binding, Scope};
use super::{Evaluator, ITEMS_PER_STEP};
use crate::ir::{Id, Op, Table, Width};
use crate::lang::Result;
use crate::lang::infix::ast::{
    Declaration, DeclarationKind, Entries, Expr, Function, Label, Loop, Statement, StatementKind,
};
use crate::lang::infix::lexer::Token;
use crate::lang::infix::{Type, parse};
use std::sync::Arc;

/// The most rounds of a loop that may each be its last.
const MAX_OPEN_ROUNDS: usize = 1024;
/// As large as a table that a 16-bit value indexes.
const MAX_TABLE_LENGTH: u128 = 1 << 16;

/// Whether to ask if a loop has ended after so many rounds. Each question is a proof, so they grow rarer; a loop over
/// the bits of a word ends after a power of two, or one round more.
fn is_checkpoint(rounds: usize) -> bool {
    rounds <= 10 || (rounds <= 129 && (rounds.is_power_of_two() || (rounds - 1).is_power_of_two()))
}

impl<'a> Evaluator<'a> {
    pub(super) fn fork(&mut self, condition: Id) -> State {
        self.steps += self.state.size();
        self.state.fork(&self.terms, condition)
    }

    fn put_aside(&mut self, token: Token<'a>, target: Target<'a>, state: State) {
        // A case is kept even when dead, to show that its label belongs to a switch.
        if !state.is_dead() || matches!(target, Target::Case(_)) {
            self.frame.jumps.push(Jump { token, target, state });
        }
    }

    fn jump(&mut self, token: Token<'a>, target: Target<'a>) {
        self.put_aside(token, target, self.state.clone());
        self.state.kill();
    }

    /// Joins the jumps to `target` to the current state. Says whether there were any.
    fn land(&mut self, target: Target) -> bool {
        self.steps += self.frame.jumps.len() / ITEMS_PER_STEP;
        let jumps = self.frame.jumps.extract_if(.., |jump| jump.target == target);
        let states: Vec<State> = jumps.map(|jump| jump.state).collect();
        let has_landed = !states.is_empty();
        self.state.merge(states, &mut self.terms, &mut self.variables);
        has_landed
    }

    fn in_block<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.variables.blocks.push(Scope::default());
        let result = run(self)?;
        self.variables.close_block(&mut self.state);
        Ok(result)
    }

    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) -> Result<()> {
        for statement in statements {
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        self.land_on_labels(statement)?;
        let accesses = self.variables.accesses.len();
        let path = self.state.path.clone();
        let (jumps, entries) = (self.frame.jumps.len(), self.frame.entries);
        self.steps += self.state.size();
        self.step(statement.token, |this| this.run(statement))?;
        self.variables.forget_accesses_since(accesses);
        // If nothing jumped in or out, the end is reached whenever the start is, and that condition is the simpler.
        if self.frame.jumps.len() == jumps && self.frame.entries == entries {
            self.state.path = path;
        }
        Ok(())
    }

    fn land_on_labels(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        for label in &statement.labels {
            let target = match label {
                Label::Named(name) => Target::Label(name.text),
                Label::Case { number, .. } => Target::Case(*number),
            };
            if self.land(target) {
                self.frame.entries += 1;
            } else if matches!(label, Label::Case { .. }) {
                return Err(statement.token.error("a `case` is read only directly inside its `switch`"));
            }
        }
        Ok(())
    }

    fn run(&mut self, statement: &'a Statement<'a>) -> Result<()> {
        let token = statement.token;
        match &statement.kind {
            StatementKind::Empty => {}
            StatementKind::Expression(expr) => self.frame.last = Some(self.expression(expr)?),
            StatementKind::Declarations(declarations) => {
                for declaration in declarations {
                    self.declaration(declaration)?;
                }
            }
            StatementKind::Block(statements) => self.in_block(|this| this.statements(statements))?,
            StatementKind::If { condition, yes, no } => {
                let condition = self.condition(condition)?;
                let run_no = |this: &mut Self| no.as_ref().map_or(Ok(()), |no| this.statement(no));
                self.branch(condition, |this| this.statement(yes), run_no)?;
                self.frame.last = None;
            }
            StatementKind::Loop(looping) => self.in_block(|this| this.unroll(token, looping))?,
            StatementKind::Switch { value, body } => self.in_block(|this| this.switch(token, value, body))?,
            StatementKind::Goto(label) => self.jump(*label, Target::Label(label.text)),
            StatementKind::Break if self.frame.open_loops_and_switches > 0 => {
                self.jump(token, Target::Break(self.frame.open_loops_and_switches));
            }
            StatementKind::Continue if self.frame.open_loops > 0 => {
                self.jump(token, Target::Continue(self.frame.open_loops))
            }
            StatementKind::Break | StatementKind::Continue => return Err(token.error("this is outside any loop")),
            StatementKind::Assert(condition) => {
                let holds = self.condition(condition)?;
                self.require(holds);
                self.note("an assertion is taken as a precondition: the result need agree only where it holds".into());
            }
            StatementKind::Return(value) => {
                let mut value = self.expression(value)?;
                if let Some(to) = self.frame.returns {
                    value = self.terms.convert(value, to);
                }
                self.state.result = Some(value);
                self.jump(token, Target::Return);
            }
        }
        Ok(())
    }

    fn declaration(&mut self, declaration: &'a Declaration<'a>) -> Result<()> {
        let name = declaration.name;
        let is_global = self.variables.blocks.is_empty();
        let (variable, value) = match &declaration.kind {
            DeclarationKind::Table { element, length, entries } => {
                let table = self.declared_table(name, *element, length.as_ref(), entries)?;
                self.variables.bind(name.text, Binding::Table(Arc::new(table), *element));
                return Ok(());
            }
            DeclarationKind::Typed(of, None) => {
                if is_global {
                    self.check_new_input(name)?;
                }
                self.variables.declare(name.text, *of);
                return Ok(());
            }
            // In a block, as in C, a name is in scope in its own initializer.
            DeclarationKind::Typed(of, Some(value)) if !is_global => {
                (self.variables.declare(name.text, *of), self.expression(value)?)
            }
            DeclarationKind::Typed(of, Some(value)) => {
                let value = self.expression(value)?;
                (self.variables.declare(name.text, *of), value)
            }
            DeclarationKind::Inferred(value) => {
                let value = self.expression(value)?;
                (self.variables.declare(name.text, value.of), value)
            }
        };
        self.frame.last = Some(self.store(variable, value, name)?);
        Ok(())
    }

    fn declared_table(
        &mut self,
        name: Token,
        element: Type,
        length: Option<&'a Expr<'a>>,
        entries: &'a Entries<'a>,
    ) -> Result<Table> {
        let mut values = match entries {
            Entries::List(entries) => {
                entries.iter().map(|entry| self.constant(entry, element)).collect::<Result<_>>()?
            }
            Entries::String(text) if element.width.bits() == 8 => string(*text)?,
            Entries::String(text) => return Err(text.error("a string fills only a table of bytes")),
        };
        let length = match length {
            Some(length) => self.constant(length, Type::unsigned(Width::MAX))?,
            None => values.len() as u128,
        };
        if !(1..=MAX_TABLE_LENGTH).contains(&length) {
            return Err(name.error(format!("a table has from 1 to {MAX_TABLE_LENGTH} entries")));
        }
        // The zero that ends a string may be left off.
        let needed = values.len() - usize::from(matches!(entries, Entries::String(_)));
        if needed as u128 > length {
            return Err(name.error(format!("`{}` has {needed} entries, and room for {length}", name.text)));
        }
        values.resize(length as usize, 0);
        self.steps += values.len() / ITEMS_PER_STEP;
        Ok(Table { name: name.text.to_owned(), width: element.width, values })
    }

    fn switch(&mut self, token: Token<'a>, value: &'a Expr<'a>, body: &'a [Statement<'a>]) -> Result<()> {
        let value = self.expression(value)?;
        let value = self.terms.promote(value);
        self.frame.open_loops_and_switches += 1;
        let end = Target::Break(self.frame.open_loops_and_switches);
        let mut default = end;
        for label in body.iter().flat_map(|statement| &statement.labels) {
            match label {
                Label::Case { number, value: Some(case) } => {
                    let case = self.constant(case, value.of)?;
                    let matches = self.terms.op_constant(Op::Eq, value.id, case);
                    let otherwise = self.fork(matches);
                    let taken = std::mem::replace(&mut self.state, otherwise);
                    self.put_aside(token, Target::Case(*number), taken);
                }
                Label::Case { number, value: None } => default = Target::Case(*number),
                Label::Named(_) => {}
            }
        }
        self.jump(token, default);
        self.statements(body)?;
        self.land(end);
        self.frame.open_loops_and_switches -= 1;
        self.frame.last = None;
        Ok(())
    }

    /// Runs round after round, until no input is left that needs another.
    fn unroll(&mut self, token: Token<'a>, looping: &'a Loop<'a>) -> Result<()> {
        if let Some(start) = &looping.start {
            self.statement(start)?;
        }
        self.frame.open_loops += 1;
        self.frame.open_loops_and_switches += 1;
        let end = Target::Break(self.frame.open_loops_and_switches);
        if looping.tests_first {
            self.leave_unless(token, looping.condition.as_ref(), end)?;
        }
        let accesses = self.variables.accesses.len();
        let mut open_rounds = 0;
        loop {
            let jumps = self.frame.jumps.len();
            self.variables.forget_accesses_since(accesses);
            self.statement(&looping.body)?;
            self.land(Target::Continue(self.frame.open_loops));
            if let Some(step) = &looping.step {
                self.expression(step)?;
            }
            self.leave_unless(token, looping.condition.as_ref(), end)?;
            if self.frame.jumps.len() > jumps && !self.state.is_dead() {
                open_rounds += 1;
                if is_checkpoint(open_rounds) && self.is_never_reached() {
                    self.state.kill();
                }
            }
            if self.state.is_dead() {
                break;
            }
            if open_rounds == MAX_OPEN_ROUNDS {
                return Err(token.error(format!("this loop is not known to end within {MAX_OPEN_ROUNDS} rounds")));
            }
        }
        self.land(end);
        self.frame.open_loops -= 1;
        self.frame.open_loops_and_switches -= 1;
        self.frame.last = None;
        Ok(())
    }

    fn leave_unless(&mut self, token: Token<'a>, condition: Option<&'a Expr<'a>>, end: Target<'a>) -> Result<()> {
        if let Some(condition) = condition {
            let condition = self.condition(condition)?;
            let leaving = self.fork(condition);
            self.put_aside(token, end, leaving);
        }
        Ok(())
    }

    fn is_never_reached(&mut self) -> bool {
        /// What one proof counts for among the steps.
        const PROOF_STEPS: usize = 1000;
        self.steps += PROOF_STEPS;
        let reached = self.state.reached(&mut self.terms);
        let (program, _) = self.program(reached);
        (self.settings.never_true)(&program)
    }

    /// Runs a function on arguments, and returns its result.
    pub(super) fn inline(&mut self, call: Token, function: &'a Function<'a>, arguments: &[Value]) -> Result<Value> {
        if arguments.len() != function.parameters.len() {
            return Err(parse::wrong_argument_count(call, function.parameters.len()));
        }
        if self.callers.contains(&function.name.text) {
            return Err(call.error("a function that calls itself is not read; write it as a loop"));
        }
        self.callers.push(function.name.text);
        self.called.insert(function.name.text);
        let caller = std::mem::replace(&mut self.frame, Frame { returns: Some(function.result), ..Frame::default() });
        let caller_blocks = std::mem::take(&mut self.variables.blocks);
        let caller_state = self.state.clone();
        self.in_block(|this| {
            for (parameter, &argument) in function.parameters.iter().zip(arguments) {
                let variable = this.variables.declare(parameter.name.text, parameter.of);
                this.store(variable, argument, parameter.name)?;
            }
            this.statements(&function.body)
        })?;
        let result = self.result_of_function(function)?;
        // A function changes nothing outside itself.
        self.state = caller_state;
        self.variables.blocks = caller_blocks;
        self.frame = caller;
        self.callers.pop();
        Ok(result)
    }

    fn result_of_function(&mut self, function: &Function) -> Result<Value> {
        let has_return = self.frame.jumps.iter().any(|jump| jump.target == Target::Return);
        if !has_return && !self.state.is_dead() {
            return Err(function.name.error("expected a `return` that gives the result"));
        }
        // Running off the end is undefined.
        let never = self.terms.dag.truth(false);
        self.require(never);
        self.state.kill();
        self.state.result = Some(self.terms.constant(function.result, 0));
        self.join_returns(function.name)
    }

    /// Without a `return`, the last statement gives the result.
    pub(super) fn result_of_statements(&mut self, end: Token) -> Result<Value> {
        self.state.result = self.frame.last;
        self.join_returns(end)
    }

    fn join_returns(&mut self, end: Token) -> Result<Value> {
        self.land(Target::Return);
        if let Some(jump) = self.frame.jumps.first() {
            return Err(jump.token.error(format!("there is no label `{}` after this", jump.token.text)));
        }
        self.state.result.ok_or_else(|| end.error("expected an expression or a `return` that gives the result"))
    }
}
