//! Runs a tree on symbolic inputs, which gives its program.
//!
//! Both ways of every branch are run, each in a state of its own, and where they meet their variables are joined by
//! selects. Loops are unrolled and calls are inlined. An operation that can be undefined adds a requirement that holds
//! wherever its state is not reached, so it counts exactly when C would evaluate it, whether or not its value is used.

mod builtins;
mod calls;
mod decompiled;
mod evaluator;
mod expression;
mod frame;
mod names;
mod operators;
mod state;
mod statement;
mod terms;
mod variables;

pub(super) use calls::intrinsic_name;

use super::ast::{Expr, ExprKind, Function, Statement, StatementKind, Unit};
use super::lexer::Token;
use super::{Context, Language, Reading, Settings, Type};
use crate::ir::{Id, IdMap, IdSet, Input, Op, Program, Width};
use crate::lang::sexp::Snippet;
use crate::lang::{Error, MAX_NESTING, Result};
use evaluator::Evaluator;
use frame::Frame;
use rustc_hash::FxHashSet;
use state::{ITEMS_PER_STEP, State};
use terms::{Terms, Value};
use variables::Variables;

/// The most expressions and statements that are run, with loops unrolled and calls inlined.
const MAX_STEPS: usize = 1_000_000;
/// Between two brackets there can be operators of several precedences.
const MAX_DEPTH: usize = 4 * MAX_NESTING;

pub(super) fn unit<'a>(
    unit: &'a Unit<'a>,
    settings: Settings,
    language: Language,
    context: &'a Context,
) -> Result<Reading> {
    let mut evaluator = Evaluator::new(settings, language, context, &unit.functions);
    evaluator.statements(&unit.statements)?;
    evaluator.note_unused_values(&unit.statements);
    if !unit.ends_in_function {
        let result = evaluator.result_of_statements(unit.end)?;
        return Ok(evaluator.finish(None, result));
    }
    if let Some(jump) = evaluator.frame.jumps.first() {
        return Err(jump.token.error("this is outside any function"));
    }
    let function = &unit.functions[unit.functions.len() - 1];
    let mut arguments = Vec::new();
    for parameter in &function.parameters {
        arguments.push(evaluator.new_input(parameter.name, parameter.of)?);
    }
    let result = evaluator.inline(function.name, function, &arguments)?;
    evaluator.note_unused_functions(function);
    Ok(evaluator.finish(Some(function.name.text.to_owned()), result))
}

/// Whether a statement is operators and their operands, of a kind that is not written for its effects.
fn is_only_arithmetic(statement: &Statement) -> bool {
    let StatementKind::Expression(Expr { kind: ExprKind::Chain(_, links), .. }) = &statement.kind else { return false };
    !links.iter().any(|link| matches!(link.operator.text, "," | "&&" | "||"))
}

/// The condition of an `#if`, whose numbers have 64 bits.
pub(super) fn preprocessor_condition(condition: &Expr) -> Result<bool> {
    let context = Context { inputs: Vec::new(), is_closed: true };
    let mut evaluator = Evaluator::new(Width::I64.into(), Language::C, &context, &[]);
    Ok(evaluator.constant(condition, Type::BOOL)? == 1)
}

impl<'a> Evaluator<'a> {
    fn new(settings: Settings, language: Language, context: &'a Context, functions: &'a [Function<'a>]) -> Self {
        Evaluator {
            settings,
            language,
            context,
            functions,
            terms: Terms::new(settings.width),
            variables: Variables::new(),
            state: State::default(),
            frame: Frame::default(),
            callers: Vec::new(),
            called: FxHashSet::default(),
            requires: Vec::new(),
            is_freezing: false,
            names: IdMap::default(),
            notes: Vec::new(),
            has_64_bit_literal: false,
            steps: 0,
            depth: 0,
        }
    }

    /// Runs one expression or statement, within the limits on work and depth.
    fn step<T>(&mut self, token: Token, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.steps += 1;
        if self.steps + self.terms.dag.len() > MAX_STEPS {
            return Err(token.error(format!("unrolled, this has more than {MAX_STEPS} steps")));
        }
        if self.depth == MAX_DEPTH {
            return Err(Error::too_deep(token.span()));
        }
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    /// Makes behaviour undefined where the current state is reached and `condition` is false.
    fn require(&mut self, condition: Id) {
        if self.state.is_dead() || self.terms.dag[condition].constant() == Some(1) {
            return;
        }
        self.steps += self.state.size();
        let reached = self.state.reached(&mut self.terms);
        let always = self.terms.dag.truth(true);
        self.requires.push(self.terms.choose(reached, condition, always));
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// `a & b; c` is more likely two expressions, or `&amp;` from a web page, than a way to say `c`.
    fn note_unused_values(&mut self, statements: &[Statement]) {
        let mut proper = statements.iter().filter(|statement| !matches!(statement.kind, StatementKind::Empty));
        proper.next_back();
        if proper.any(is_only_arithmetic) {
            self.note("a value before a `;` is not used; only the last statement gives the result".into());
        }
    }

    fn note_unused_functions(&mut self, last: &Function) {
        let names = self.functions.iter().map(|function| function.name.text);
        let unused: Vec<String> =
            names.filter(|name| !self.called.contains(name)).map(|name| format!("`{name}`")).collect();
        if !unused.is_empty() {
            let (name, unused) = (last.name.text, unused.join(", "));
            self.note(format!("the result is that of the last function, `{name}`, which does not use {unused}"));
        }
    }

    /// The program for `root` under the requirements so far, without the terms that neither needs. Also returns where
    /// each of its terms has moved to.
    fn program(&self, root: Id) -> (Program, IdMap<Id>) {
        let mut dag = self.terms.dag.sibling();
        let needed = [&self.requires[..], &[root]].concat();
        let moved = self.terms.dag.copy(&needed, &mut dag, |dag, _, node| match node.op {
            Op::Freeze => dag.freeze(node.operands[0]),
            _ => dag.add(node),
        });
        let mut seen = IdSet::default();
        let requires = self.requires.iter().map(|id| moved[id]).filter(|&id| seen.insert(id)).collect();
        let inputs = self.variables.inputs.iter().map(|input| Input::plain(input.name, input.of.width)).collect();
        (Program { dag, inputs, roots: vec![moved[&root]], requires }, moved)
    }

    fn finish(mut self, name: Option<String>, result: Value) -> Reading {
        if self.variables.has_untyped_input && self.has_64_bit_literal && self.settings.width < Width::I64 {
            let bits = self.settings.width.bits();
            self.note(format!(
                "undeclared names have {bits} bits, and a number here has more; `--width 64` widens them"
            ));
        }
        let (program, moved) = self.program(result.id);
        let mut names = IdMap::default();
        for (id, name) in self.names {
            if let Some(&id) = moved.get(&id)
                && program.dag[id].op.arity() > 0
            {
                names.insert(id, name);
            }
        }
        Reading {
            snippet: Snippet { name, span: 0..0, program, assumed: Vec::new(), names },
            input_types: self.variables.inputs.iter().map(|input| input.of).collect(),
            result_type: result.of,
            notes: self.notes,
        }
    }
}
