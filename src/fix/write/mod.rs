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
use super::site::{IntType, Operand, Shape, Site};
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
        let wanted = [Wanted { ty: site.result.clone(), is_converted }];
        let mut draft = Draft::of(self.context(), program, &self.operands(), scope.len(), &wanted)?;
        for definition in &mut draft.definitions {
            self.use_characters(&mut definition.value, false);
        }
        self.use_characters(&mut draft.results[0], !is_converted);

        let mut statements = scope.define(&draft);
        let value = draft.results[0].clone();
        statements.push(match site.shape {
            Shape::Body | Shape::CompoundBody => Statement::Return(value),
            Shape::BytesBody => Statement::Return(rust::to_bytes(value)),
            Shape::Loop { target } => match site.declaration.clone().map(Declarator::Original) {
                Some(declarator) => Statement::Declare { variable: target, declarator, value: Some(value) },
                None => scope.assignment(target, value),
            },
            Shape::Expression { is_operand, .. } => Statement::Value { value, is_operand },
            Shape::Condition => Statement::Value { value, is_operand: false },
        });
        self.printed(statements, &scope, &draft)
    }

    fn operands(self) -> Vec<Expr> {
        let read = |(number, operand): (usize, &Operand)| {
            let variable = Expr::variable(number, &operand.ty);
            if operand.is_bytes { rust::from_bytes(variable, &operand.ty) } else { variable }
        };
        self.site.operands.iter().enumerate().map(read).collect()
    }

    /// Writes `48` as `'0'` where the old code does, unless that would change a type that matters.
    fn use_characters(self, expr: &mut Expr, type_matters: bool) {
        let keeps_type = match self.language {
            Language::C => true,
            Language::Cpp => !type_matters,
            Language::Rust => expr.ty.name == "u8",
        };
        match &mut expr.kind {
            Kind::Literal(literal) => {
                let is_bare = literal.form == Form::Decimal && literal.suffix == Suffix::None && !literal.is_negative;
                let code = u8::try_from(literal.magnitude).ok().filter(u8::is_ascii_alphanumeric);
                let is_used =
                    code.is_some_and(|code| self.site.old_code.contains(&print::character(self.language, code)));
                if is_bare && is_used && keeps_type {
                    literal.form = Form::Character;
                }
            }
            Kind::Binary(operator) if operator.is_shift() => self.use_characters(&mut expr.operands[0], false),
            kind => {
                let is_passed_on = type_matters && *kind == Kind::Conditional;
                expr.operands.iter_mut().for_each(|operand| self.use_characters(operand, is_passed_on));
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
        let parts: Vec<String> = statements.iter().flat_map(|statement| printer.statement(statement)).collect();
        // Operands and declarations are the source's own text, which may hold anything.
        if parts.iter().any(|part| ["\n", "\r", "/*", "//"].iter().any(|mark| part.contains(mark))) {
            return None;
        }
        let reads = (0..self.site.operands.len()).map(|number| draft.reads_from(0, number)).collect();
        Some(Code { parts, reads, operations: draft.operations })
    }
}
