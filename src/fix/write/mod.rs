//! A program as the code that a person would write at a site: with the site's own names and types, and no more casts,
//! brackets or variables than it needs. Nothing here is trusted, since the patched file is compiled and proved.

mod compound;
#[cfg(test)]
mod faults;
mod scope;
#[cfg(test)]
mod tests;

pub(super) use crate::lang::write::{Model, Style};
pub(super) use compound::{Access, Accesses};

use super::project::Language;
use super::site::{Delivery, IntType, Operand, Reading, Shape, Site, Target};
use super::source::words;
use crate::ir::Program;
use crate::lang::write::draft::{Context, Draft};
use crate::lang::write::print::Printer;
use crate::lang::write::terms::Wanted;
use crate::lang::write::tree::{Declarator, Expr, Form, Kind, Statement, Suffix};
use crate::lang::write::{print, rust};
use scope::Scope;

#[cfg(test)]
pub(crate) use faults::{FAULTS, Fault};

/// The code for one site.
pub(super) struct Code {
    /// The lines of the statements, or the one expression, that replace the site. None holds a comment or a directive.
    pub parts: Vec<String>,
    /// For each operand, whether the code reads it.
    pub reads: Vec<bool>,
    /// Those of two operands or more.
    pub operations: u32,
    pub casts: u32,
    /// The numbers in it that the old code does not have.
    pub new_constants: Vec<u128>,
}

/// Where code is to stand.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub language: Language,
    pub site: &'a Site,
    /// Those that may be named.
    pub types: &'a [IntType],
    /// A text that holds the names that are taken.
    pub surroundings: &'a str,
    pub style: Style,
    #[cfg(test)]
    pub fault: Option<Fault>,
}

impl<'a> Setting<'a> {
    fn context(self) -> Context<'a> {
        let Setting { language, site, types, style, .. } = self;
        Context { language, style, types, result: &site.result, has_statements: !site.shape.is_expression() }
    }

    /// The program's inputs are the site's operands.
    pub fn code(self, program: &Program) -> Option<Code> {
        let site = self.site;
        let is_converted = !matches!(site.shape, Shape::Expression { is_converted: false, .. } | Shape::BytesBody);
        let mut scope = Scope::of(self.language, self.site, self.surroundings);
        let mut types: Vec<&IntType> = site.targets.iter().map(|target| &site.operands[target.operand].ty).collect();
        types.resize(program.roots.len(), &site.result);
        let wanted: Vec<Wanted> = types.into_iter().map(|ty| Wanted { ty: ty.clone(), is_converted }).collect();
        let mut draft = Draft::of(self.context(), program, &self.operands(), scope.len(), &wanted)?;
        for definition in &mut draft.definitions {
            self.follow_old_code(&mut definition.value, false);
        }
        draft.results.iter_mut().for_each(|result| self.follow_old_code(result, !is_converted));

        let mut statements = scope.define(&draft);
        let value = draft.results[0].clone();
        match site.shape {
            Shape::Body | Shape::CompoundBody => statements.push(Statement::Return(value)),
            Shape::BytesBody => statements.push(Statement::Return(rust::to_bytes(value))),
            Shape::Statements => statements.extend(self.deliver(&draft.results, &mut scope)),
            Shape::Expression { is_operand, .. } => statements.push(Statement::Value { value, is_operand }),
            Shape::Condition => statements.push(Statement::Value { value, is_operand: false }),
        }
        self.printed(statements, &scope, &draft)
    }

    /// The statements that give the targets their values. None is changed while another still needs its old value.
    fn deliver(self, values: &[Expr], scope: &mut Scope) -> Vec<Statement> {
        let mut pending: Vec<(&Target, Expr)> = self.site.targets.iter().zip(values.iter().cloned()).collect();
        let mut statements = Vec::new();
        let is_too_early = |pending: &[(&Target, Expr)], scope: &Scope| matches!(pending, [(first, _), (_, second)] if scope.is_read_by(first.operand, second));
        if is_too_early(&pending, scope) {
            pending.reverse();
        }
        if is_too_early(&pending, scope) {
            let ty = &self.site.operands[pending[1].0.operand].ty;
            let variable = scope.add("t", ty);
            let value = Some(std::mem::replace(&mut pending[1].1, Expr::variable(variable, ty)));
            statements.push(Statement::Declare { variable, declarator: Declarator::Typed(ty.name.clone()), value });
        }
        statements.extend(pending.into_iter().map(
            |(&Target { operand: variable, ref delivery }, value)| match delivery {
                Delivery::Assigned => scope.assignment(variable, value),
                Delivery::Declared(head) => {
                    Statement::Declare { variable, declarator: Declarator::Original(head.clone()), value: Some(value) }
                }
                Delivery::Returned => Statement::Return(value),
            },
        ));
        statements
    }

    fn operands(self) -> Vec<Expr> {
        let read = |(number, operand): (usize, &Operand)| {
            let variable = Expr::variable(number, &operand.ty);
            match operand.reading {
                Reading::AsItIs => variable,
                Reading::Bytes => rust::from_bytes(variable, &operand.ty),
                Reading::Character => Expr::cast(variable, &operand.ty),
            }
        };
        self.site.operands.iter().enumerate().map(read).collect()
    }

    /// The numbers of the old code, and how each is written.
    fn old_numbers(self) -> Vec<(u128, Form)> {
        let number = |word: &str| {
            let word = word.to_ascii_lowercase().replace('_', "");
            let (digits, radix, form) = match word.split_at_checked(2) {
                Some(("0x", digits)) => (digits, 16, Form::Hexadecimal),
                Some(("0b", digits)) => (digits, 2, Form::Binary),
                _ => (&word[..], 10, Form::Decimal),
            };
            let end = digits.find(|letter: char| !letter.is_digit(radix)).unwrap_or(digits.len());
            Some((u128::from_str_radix(&digits[..end], radix).ok()?, form))
        };
        let code = &self.site.old_code;
        let characters = code.as_bytes().windows(3).filter(|three| three[0] == b'\'' && three[2] == b'\'');
        words(code).filter_map(number).chain(characters.map(|three| (three[1].into(), Form::Character))).collect()
    }

    /// Writes a number in the base that the old code has it in, and `48` as `'0'` where the old code does, unless that would
    /// change a type that matters.
    fn follow_old_code(self, expr: &mut Expr, type_matters: bool) {
        let keeps_type = match self.language {
            Language::C => true,
            Language::Cpp => !type_matters,
            Language::Rust => expr.ty.name == "u8",
        };
        match &mut expr.kind {
            Kind::Literal(literal) => {
                let old = self
                    .old_numbers()
                    .into_iter()
                    .find(|&(value, form)| value == literal.magnitude && form != Form::Character);
                literal.form = old.map_or(literal.form, |(_, form)| form);
                let is_bare = literal.form == Form::Decimal && literal.suffix == Suffix::None && !literal.is_negative;
                let code = u8::try_from(literal.magnitude).ok().filter(u8::is_ascii_alphanumeric);
                let is_used =
                    code.is_some_and(|code| self.site.old_code.contains(&print::character(self.language, code)));
                if is_bare && is_used && keeps_type {
                    literal.form = Form::Character;
                }
            }
            Kind::Binary(operator) if operator.is_shift() => self.follow_old_code(&mut expr.operands[0], false),
            kind => {
                let is_passed_on = type_matters && *kind == Kind::Conditional;
                expr.operands.iter_mut().for_each(|operand| self.follow_old_code(operand, is_passed_on));
            }
        }
    }

    /// Every patch passes through here, and becomes text nowhere else.
    fn printed(self, statements: Vec<Statement>, scope: &Scope, draft: &Draft) -> Option<Code> {
        #[cfg(test)]
        let statements = faults::planted(self.fault, statements);
        let statements = self.style.admit(statements)?;
        let may_wrap = self.site.old_code.contains('\n');
        let printer = Printer { language: self.language, names: &scope.names(), may_wrap };
        let mut parts: Vec<String> = statements.iter().flat_map(|statement| printer.statement(statement)).collect();
        if let Some(test) = &self.site.condition {
            let step = if self.site.old_code.contains("\n\t") { "\t" } else { "    " };
            let head =
                if self.language == Language::Rust { format!("if {test} {{") } else { format!("if ({test}) {{") };
            parts = [head]
                .into_iter()
                .chain(parts.iter().map(|part| format!("{step}{part}")))
                .chain(["}".to_owned()])
                .collect();
        }
        // Operands and declarations are the source's own text, which may hold anything.
        if parts.iter().any(|part| ["\n", "\r", "/*", "//"].iter().any(|mark| part.contains(mark))) {
            return None;
        }
        let reads = (0..self.site.operands.len())
            .map(|number| draft.reads_from(0, number) || self.site.condition.is_some())
            .collect();
        let old = self.old_numbers();
        let mut new_constants: Vec<u128> =
            statements.iter().filter_map(Statement::value).flat_map(Expr::magnitudes).collect();
        new_constants.retain(|&new| old.iter().all(|&(value, _)| value != new));
        new_constants.sort_unstable();
        new_constants.dedup();
        let casts =
            statements.iter().filter_map(Statement::value).flat_map(|value| &value.operands).map(Expr::casts).sum();
        Some(Code { parts, reads, casts, operations: draft.operations, new_constants })
    }
}
