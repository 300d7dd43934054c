//! The sites of one Rust function: its body, its loops, and its largest expressions of integer logic.

use super::survey::{Survey, is_compound_assignment, is_constant_name};
use super::types::{Known, Types, is_integer_method, plain_name};
use super::{Definition, span};
use crate::fix::site::{
    Compound, Edit, IfUnused, IntType, Operand, Returned, Shape, Site, SourceFile, apply, has_branch, is_assertion,
    words,
};
use rustc_hash::FxHashMap;
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{Expr, FnArg, Pat, ReturnType, Stmt, Type};

/// With fewer, an expression holds nothing that a compiler would miss.
const FEWEST_OPERATORS: usize = 3;

fn is_loop(expr: &Expr) -> bool {
    matches!(expr, Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_))
}

/// Whether it only names, selects and indexes, so that reading it once more or less changes nothing but a panic.
fn is_plain_place(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Paren(inner) => is_plain_place(&inner.expr),
        Expr::Cast(cast) => is_plain_place(&cast.expr),
        Expr::Field(field) => is_plain_place(&field.base),
        Expr::Index(index) => is_plain_place(&index.expr) && is_plain_place(&index.index),
        Expr::Binary(binary) => {
            !is_compound_assignment(&binary.op) && is_plain_place(&binary.left) && is_plain_place(&binary.right)
        }
        _ => false,
    }
}

/// A variable that a parameter or a `let` declares.
#[derive(Clone)]
pub(super) struct Local {
    /// What goes if it is no longer changed: its `mut`, or all of a `let mut x = x;`.
    pub mutability: Option<Range<usize>>,
    /// How many loops and closures its declaration is in.
    pub open_loops: usize,
    pub start: Option<Start>,
}

/// A `let` whose value is a literal.
#[derive(Clone)]
pub(super) struct Start {
    pub statement: Range<usize>,
    pub pattern: Range<usize>,
    pub value: Range<usize>,
    pub block: Range<usize>,
}

pub(super) struct Finder<'a> {
    pub file: &'a SourceFile,
    pub types: &'a mut Types,
    pub definition: &'a Definition<'a>,
    /// Of the whole body.
    pub survey: Survey,
    pub locals: FxHashMap<String, Local>,
    /// Whether the expression about to be visited is an operand, with no brackets of its own.
    is_operand: bool,
    /// A closure counts as a loop, since it may run again.
    pub open_loops: usize,
    sites: Vec<Site>,
}

impl<'a> Finder<'a> {
    pub fn new(file: &'a SourceFile, types: &'a mut Types, definition: &'a Definition<'a>) -> Self {
        let mut survey = Survey::default();
        survey.visit_block(definition.body);
        let locals = FxHashMap::default();
        Finder { file, types, definition, survey, locals, is_operand: false, open_loops: 0, sites: Vec::new() }
    }

    pub fn sites(mut self) -> Vec<Site> {
        for parameter in &self.definition.signature.inputs {
            if let FnArg::Typed(typed) = parameter {
                self.bind(&typed.pat, self.types.declared(&typed.ty), None);
            }
        }
        self.sites.extend(self.body_site());
        self.visit_block(self.definition.body);
        for site in &mut self.sites {
            site.may_stand_alone &= !self.survey.has_item;
        }
        self.sites
    }

    fn bind(&mut self, pattern: &Pat, known: Option<Known>, start: Option<Start>) {
        match pattern {
            Pat::Type(typed) => self.bind(&typed.pat, self.types.declared(&typed.ty), start),
            Pat::Reference(reference) => self.bind(&reference.pat, known, None),
            Pat::Ident(name) if name.by_ref.is_none() => {
                let mutability = name.mutability.as_ref().map(|word| span(word).start..span(&name.ident).start);
                self.types.variables.insert(name.ident.to_string(), known);
                self.locals.insert(name.ident.to_string(), Local { mutability, open_loops: self.open_loops, start });
            }
            other => self.visit_pat(other),
        }
    }

    fn visit_let(&mut self, local: &syn::Local, block: &syn::Block) {
        let Some(init) = &local.init else { return self.bind(&local.pat, None, None) };
        let value = &*init.expr;
        self.visit_expr(value);
        let start = Start { statement: span(local), pattern: span(&local.pat), value: span(value), block: span(block) };
        let is_literal = matches!(value, Expr::Lit(_)) && local.attrs.is_empty();
        self.bind(&local.pat, self.types.of(value), is_literal.then_some(start));
        if let Pat::Ident(name) = &local.pat
            && plain_name(value).is_some_and(|copied| name.ident == copied)
            && let Some(Local { mutability: Some(word), .. }) = self.locals.get_mut(&name.ident.to_string())
        {
            *word = self.file.with_own_line(span(local));
        }
    }

    fn visit_for(&mut self, looping: &syn::ExprForLoop) {
        self.visit_expr(&looping.expr);
        let outer = (self.types.variables.clone(), self.locals.clone());
        let item = self.types.item_of(&looping.expr, matches!(*looping.pat, Pat::Reference(_)));
        self.bind(&looping.pat, item, None);
        self.visit_block(&looping.body);
        (self.types.variables, self.locals) = outer;
    }

    pub fn text(&self, span: Range<usize>) -> &'a str {
        &self.file.text[span]
    }

    /// A variable as an operand of the site at `span`.
    pub fn operand(&self, name: &str, ty: IntType, span: &Range<usize>) -> Operand {
        let function = &self.definition.span;
        let outside = words(self.text(function.start..span.start)).chain(words(self.text(span.end..function.end)));
        // One mention is its declaration.
        let is_used_outside = outside.filter(|&word| word == name).count() > 1;
        let if_unused = if is_used_outside { IfUnused::Nothing } else { IfUnused::Warning };
        Operand { if_unused, ..Operand::named(name, ty) }
    }

    fn body_site(&self) -> Option<Site> {
        let Definition { signature, body, .. } = self.definition;
        let ReturnType::Type(_, result) = &signature.output else { return None };
        if self.survey.calls_own_code || signature.asyncness.is_some() {
            return None;
        }
        // The assertions that a body opens with stay.
        let asserts = |statement: &Stmt| words(self.text(span(statement))).next().is_some_and(is_assertion);
        let rest = &body.stmts[body.stmts.iter().position(|statement| !asserts(statement))?..];
        let mut survey = Survey::default();
        for statement in rest {
            survey.visit_stmt(statement);
        }
        let span = span(rest.first()?).start..span(rest.last()?).end;
        let mut operands = Vec::new();
        let mut outline = String::new();
        for parameter in &signature.inputs {
            let FnArg::Typed(typed) = parameter else { return None };
            let Pat::Ident(name) = &*typed.pat else { return None };
            let name = name.ident.to_string();
            if !words(self.text(span.clone())).any(|word| word == name) {
                continue;
            }
            if let Some(ty) = self.types.integer(&typed.ty) {
                operands.push(Operand { is_reusable: true, ..self.operand(&name, ty, &span) });
                continue;
            }
            // An array of bytes is read as one integer.
            let (array, borrow, dereference) = match &*typed.ty {
                Type::Reference(reference) if reference.mutability.is_none() => (&*reference.elem, "&", "*"),
                owned => (owned, "", ""),
            };
            let ty = self.types.of_bytes(array)?;
            outline += &format!("let mut {name} = {borrow}{name}.to_le_bytes(); ");
            let text = format!("{}::from_le_bytes({dereference}{name})", ty.name);
            operands.push(Operand { text, ..self.operand(&name, ty, &span) });
        }

        let statements = self.text(span.clone());
        let mut site = if let Some(ty) = self.types.integer(result) {
            Site::new(span, Shape::Body, operands, ty, outline + statements)
        } else if let Some(fields) = self.types.of_tuple(result) {
            let site = Site::new(span, Shape::CompoundBody, operands, fields.first()?.ty.clone(), outline + statements);
            let returned = Returned::Record { ty: self.text(super::span(result)).to_owned(), fields };
            Site { compound: Some(Compound { pointers: Vec::new(), returned }), ..site }
        } else {
            let ty = self.types.of_bytes(result)?;
            outline += &format!("{}::from_le_bytes((|| -> [u8; {}] {{ {statements} }})())", ty.name, ty.bits() / 8);
            Site::new(span, Shape::BytesBody, operands, ty, outline)
        };
        site.obstacle = survey.obstacle();
        site.tidying = self.locals.values().filter_map(|local| local.mutability.clone()).map(Edit::remove).collect();
        Some(site)
    }

    /// Collects what an expression reads, and counts its operators. `None` if it is not all integer logic.
    fn collect_reads<'e>(&self, expr: &'e Expr, reads: &mut Vec<&'e Expr>) -> Option<usize> {
        match expr {
            Expr::Lit(_) => Some(0),
            Expr::Paren(inner) => self.collect_reads(&inner.expr, reads),
            Expr::Cast(cast) => self.collect_reads(&cast.expr, reads),
            Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => {
                Some(1 + self.collect_reads(&unary.expr, reads)?)
            }
            Expr::Binary(binary) if !is_compound_assignment(&binary.op) => {
                Some(1 + self.collect_reads(&binary.left, reads)? + self.collect_reads(&binary.right, reads)?)
            }
            Expr::MethodCall(call) if is_integer_method(&call.method) => {
                let mut operators = 1 + self.collect_reads(&call.receiver, reads)?;
                for argument in &call.args {
                    operators += self.collect_reads(argument, reads)?;
                }
                Some(operators)
            }
            Expr::Path(_) if plain_name(expr).is_none_or(|name| is_constant_name(&name)) => Some(0),
            Expr::Call(call) if call.args.len() == 1 && self.text(span(&call.func)).ends_with("::from") => {
                self.collect_reads(&call.args[0], reads)
            }
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) if is_plain_place(expr) => {
                self.types.integer_of(expr)?;
                reads.push(expr);
                Some(0)
            }
            _ => None,
        }
    }

    fn expression_site(&self, expr: &Expr) -> Option<Site> {
        let mut reads = Vec::new();
        if self.collect_reads(expr, &mut reads)? < FEWEST_OPERATORS || reads.is_empty() {
            return None;
        }
        let whole = span(expr);
        let mut operands: Vec<Operand> = Vec::new();
        let mut renamings = Vec::new();
        for read in reads {
            let place = span(read);
            let text = self.text(place.clone());
            let number = operands.iter().position(|known| known.text == text).unwrap_or(operands.len());
            if number == operands.len() {
                let mut operand = self.operand(text, self.types.integer_of(read)?, &whole);
                if plain_name(read).is_none() {
                    operand.parameter = format!("bitsat_operand_{number}");
                    operand.if_unused = if text.contains('[') { IfUnused::LosesPanic } else { IfUnused::Nothing };
                    operand.is_always_readable = !text.contains('[') || !has_branch(self.text(whole.clone()));
                }
                operands.push(operand);
            }
            let place = place.start - whole.start..place.end - whole.start;
            renamings.push(Edit { span: place, text: operands[number].parameter.clone() });
        }
        let mut survey = Survey::default();
        survey.visit_expr(expr);
        let shape = Shape::Expression { is_converted: false, is_operand: self.is_operand };
        let outline = apply(self.text(whole.clone()), &renamings);
        let site = Site::new(whole, shape, operands, self.types.integer_of(expr)?, outline);
        Some(Site { obstacle: survey.obstacle(), ..site })
    }

    fn visit_operands(&mut self, expr: &Expr) {
        let has_operands = match expr {
            Expr::Binary(binary) => !is_compound_assignment(&binary.op),
            _ => matches!(expr, Expr::Unary(_) | Expr::Cast(_) | Expr::Reference(_) | Expr::Range(_)),
        };
        let outer = std::mem::replace(&mut self.is_operand, has_operands);
        match expr {
            Expr::ForLoop(looping) => self.visit_for(looping),
            // A receiver that is more than a call has brackets, which are then a part of its site.
            Expr::MethodCall(call) => {
                self.is_operand = true;
                self.visit_expr(&call.receiver);
                for argument in &call.args {
                    self.is_operand = false;
                    self.visit_expr(argument);
                }
            }
            _ => visit::visit_expr(self, expr),
        }
        self.is_operand = outer;
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_block(&mut self, block: &'ast syn::Block) {
        let outer = (self.types.variables.clone(), self.locals.clone());
        for statement in &block.stmts {
            self.is_operand = false;
            match statement {
                Stmt::Item(_) | Stmt::Macro(_) => {}
                Stmt::Local(local) => self.visit_let(local, block),
                Stmt::Expr(expr, semicolon) => {
                    if is_loop(expr) && semicolon.is_none() {
                        self.sites.extend(self.loop_site(expr, block));
                    }
                    self.visit_expr(expr);
                }
            }
        }
        (self.types.variables, self.locals) = outer;
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        if let Some(site) = self.expression_site(expr) {
            return self.sites.push(site);
        }
        let repeats = usize::from(is_loop(expr) || matches!(expr, Expr::Closure(_)));
        self.open_loops += repeats;
        self.visit_operands(expr);
        self.open_loops -= repeats;
    }

    /// A name that a pattern binds hides what was known of it.
    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        self.types.variables.insert(pattern.ident.to_string(), None);
        self.locals.remove(&pattern.ident.to_string());
    }
}
