//! The sites of one Rust function: its body, its loops, and its largest expressions of integer logic.

use super::types::{Known, Types, is_integer_method, is_integer_name, plain_name};
use super::{Definition, span};
use crate::fix::site::{Edit, IfUnused, IntType, Operand, Shape, Site, SourceFile, apply, words};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, FnArg, Pat, ReturnType, Stmt, Type};

/// With fewer, an expression holds nothing that a compiler would miss.
const FEWEST_OPERATORS: usize = 3;

fn is_compound_assignment(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

fn is_constant_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

/// What some code names, binds and does.
#[derive(Default)]
struct Survey {
    /// The plain names that it uses, in order.
    names: Vec<String>,
    bound: FxHashSet<String>,
    assigned: Vec<String>,
    /// Whether it calls a function that is not the standard library's, whose name a patch would lose.
    calls_own_code: bool,
    /// Whether it has a macro other than `matches!`: an assertion, say, that a release build leaves out.
    has_macro: bool,
    has_attribute: bool,
    returns: bool,
}

impl<'ast> Visit<'ast> for Survey {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        self.names.extend(plain_name(expr));
        match expr {
            Expr::Assign(assign) => self.assigned.push(plain_name(&assign.left).unwrap_or_default()),
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.assigned.push(plain_name(&binary.left).unwrap_or_default())
            }
            Expr::Return(_) | Expr::Try(_) => self.returns = true,
            Expr::Call(call) => {
                let Expr::Path(callee) = &*call.func else { return self.calls_own_code = true };
                let first = callee.path.segments[0].ident.to_string();
                let is_standard = matches!(first.as_str(), "core" | "std" | "Some") || is_integer_name(&first);
                self.calls_own_code |= !is_standard;
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        self.bound.insert(pattern.ident.to_string());
    }

    fn visit_item_const(&mut self, constant: &'ast syn::ItemConst) {
        self.bound.insert(constant.ident.to_string());
    }

    fn visit_item_static(&mut self, table: &'ast syn::ItemStatic) {
        self.bound.insert(table.ident.to_string());
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.has_macro |= !call.path.is_ident("matches");
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {
        self.has_attribute = true;
    }
}

impl Survey {
    fn obstacle(&self) -> Option<String> {
        if self.has_macro {
            return Some("it uses a macro".to_owned());
        }
        if self.has_attribute {
            return Some("it has an attribute".to_owned());
        }
        let constant = self.names.iter().find(|name| is_constant_name(name) && !self.bound.contains(*name))?;
        Some(format!("a patch would lose the name `{constant}`"))
    }
}

pub(super) struct Finder<'a> {
    file: &'a SourceFile,
    types: &'a mut Types,
    definition: &'a Definition<'a>,
    /// The span of the `mut` of each variable that has one.
    mutables: FxHashMap<String, Range<usize>>,
    /// Whether the expression about to be visited is an operand, with no brackets of its own.
    is_operand: bool,
    open_loops: usize,
    sites: Vec<Site>,
}

impl<'a> Finder<'a> {
    pub fn new(file: &'a SourceFile, types: &'a mut Types, definition: &'a Definition<'a>) -> Self {
        Finder {
            file,
            types,
            definition,
            mutables: FxHashMap::default(),
            is_operand: false,
            open_loops: 0,
            sites: Vec::new(),
        }
    }

    pub fn sites(mut self) -> Vec<Site> {
        for parameter in &self.definition.signature.inputs {
            if let FnArg::Typed(typed) = parameter {
                self.bind(&typed.pat, self.types.declared(&typed.ty));
            }
        }
        self.sites.extend(self.body_site());
        self.visit_block(self.definition.body);
        self.sites
    }

    fn bind(&mut self, pattern: &Pat, known: Option<Known>) {
        match pattern {
            Pat::Type(typed) => self.bind(&typed.pat, self.types.declared(&typed.ty)),
            Pat::Ident(name) if name.by_ref.is_none() => {
                self.types.variables.insert(name.ident.to_string(), known);
                match &name.mutability {
                    Some(word) => {
                        self.mutables.insert(name.ident.to_string(), span(word).start..span(&name.ident).start)
                    }
                    None => self.mutables.remove(&name.ident.to_string()),
                };
            }
            other => self.visit_pat(other),
        }
    }

    fn text(&self, span: Range<usize>) -> &'a str {
        &self.file.text[span]
    }

    /// A variable as an operand of the site at `span`.
    fn operand(&self, name: &str, ty: IntType, span: &Range<usize>) -> Operand {
        let function = &self.definition.span;
        let outside = words(self.text(function.start..span.start)).chain(words(self.text(span.end..function.end)));
        // One mention is its declaration.
        let is_used_outside = outside.filter(|&word| word == name).count() > 1;
        Operand {
            text: name.to_owned(),
            parameter: name.to_owned(),
            ty,
            is_reusable: false,
            is_always_readable: true,
            if_unused: if is_used_outside { IfUnused::Nothing } else { IfUnused::Warning },
        }
    }

    fn body_site(&self) -> Option<Site> {
        let Definition { signature, body, .. } = self.definition;
        let mut survey = Survey::default();
        survey.visit_block(body);
        let ReturnType::Type(_, result) = &signature.output else { return None };
        if survey.calls_own_code || signature.asyncness.is_some() {
            return None;
        }
        let span = span(body.stmts.first()?).start..span(body.stmts.last()?).end;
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
        let (shape, result) = match self.types.integer(result) {
            Some(ty) => {
                outline += statements;
                (Shape::Body, ty)
            }
            None => {
                let ty = self.types.of_bytes(result)?;
                outline += &format!("{}::from_le_bytes((|| -> [u8; {}] {{ {statements} }})())", ty.name, ty.bits() / 8);
                (Shape::BytesBody, ty)
            }
        };
        let tidying = self.mutables.values().cloned().map(Edit::remove).collect();
        Some(Site { span, shape, operands, result, outline, obstacle: survey.obstacle(), tidying })
    }

    fn loop_site(&self, looping: &Expr) -> Option<Site> {
        let mut survey = Survey::default();
        survey.visit_expr(looping);
        if survey.calls_own_code || survey.returns {
            return None;
        }
        let span = span(looping);
        let mut operands: Vec<Operand> = Vec::new();
        for name in &survey.names {
            let is_outer = !survey.bound.contains(name) && self.types.variables.contains_key(name);
            if is_outer && operands.iter().all(|known| known.text != *name) {
                let Some(Known::Integer(ty)) = self.types.variables[name].clone() else { return None };
                operands.push(self.operand(name, ty, &span));
            }
        }

        let function = &self.definition.span;
        let later: FxHashSet<&str> = words(self.text(span.end..function.end)).collect();
        let mut whole = Survey::default();
        whole.visit_block(self.definition.body);
        let mut lasting = Vec::new();
        let mut tidying = Vec::new();
        for (number, operand) in operands.iter().enumerate() {
            let writes = |survey: &Survey| survey.assigned.iter().filter(|&name| *name == operand.text).count();
            if writes(&survey) > 0 && (later.contains(operand.text.as_str()) || self.open_loops > 0) {
                lasting.push(number);
            } else if writes(&survey) > 0 && writes(&survey) == writes(&whole) {
                tidying.extend(self.mutables.get(&operand.text).cloned().map(Edit::remove));
            }
        }
        let [target] = lasting[..] else { return None };
        Some(Site {
            shape: Shape::Loop { target },
            result: operands[target].ty.clone(),
            outline: format!("{} {}", self.text(span.clone()), operands[target].text),
            obstacle: survey.obstacle(),
            operands,
            tidying,
            span,
        })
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
            Expr::Path(_) | Expr::Field(_) | Expr::Index(_) => {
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
                    operand.if_unused = IfUnused::Nothing;
                }
                operands.push(operand);
            }
            let place = place.start - whole.start..place.end - whole.start;
            renamings.push(Edit { span: place, text: operands[number].parameter.clone() });
        }
        let mut survey = Survey::default();
        survey.visit_expr(expr);
        Some(Site {
            shape: Shape::Expression { is_converted: false, is_operand: self.is_operand },
            operands,
            result: self.types.integer_of(expr)?,
            outline: apply(self.text(whole.clone()), &renamings),
            obstacle: survey.obstacle(),
            tidying: Vec::new(),
            span: whole,
        })
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_block(&mut self, block: &'ast syn::Block) {
        let outer = (self.types.variables.clone(), self.mutables.clone());
        for statement in &block.stmts {
            self.is_operand = false;
            match statement {
                Stmt::Item(_) | Stmt::Macro(_) => {}
                Stmt::Local(local) => {
                    let value = local.init.as_ref().map(|init| &*init.expr);
                    if let Some(value) = value {
                        self.visit_expr(value);
                    }
                    self.bind(&local.pat, value.and_then(|value| self.types.of(value)));
                }
                Stmt::Expr(looping @ (Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_)), semicolon) => {
                    if semicolon.is_none() {
                        self.sites.extend(self.loop_site(looping));
                    }
                    self.open_loops += 1;
                    self.visit_expr(looping);
                    self.open_loops -= 1;
                }
                Stmt::Expr(expr, _) => self.visit_expr(expr),
            }
        }
        (self.types.variables, self.mutables) = outer;
    }

    fn visit_expr(&mut self, expr: &'ast Expr) {
        if let Some(site) = self.expression_site(expr) {
            return self.sites.push(site);
        }
        let has_operands = match expr {
            Expr::Binary(binary) => !is_compound_assignment(&binary.op),
            _ => matches!(expr, Expr::Unary(_) | Expr::Cast(_) | Expr::Reference(_) | Expr::Range(_)),
        };
        // A receiver that is more than a call has brackets, which are then a part of its site.
        if let Expr::MethodCall(call) = expr {
            self.is_operand = true;
            self.visit_expr(&call.receiver);
            for argument in &call.args {
                self.is_operand = false;
                self.visit_expr(argument);
            }
            return;
        }
        let outer = std::mem::replace(&mut self.is_operand, has_operands);
        visit::visit_expr(self, expr);
        self.is_operand = outer;
    }

    /// A name that a pattern binds hides what was known of it.
    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        self.types.variables.insert(pattern.ident.to_string(), None);
    }
}
