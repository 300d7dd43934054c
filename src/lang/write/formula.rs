//! A program as one line of C, for a report: some declarations, and then the value.

use super::draft::{Context, Draft};
use super::functions::{int_type, standard_types};
use super::native::{container, native};
use super::print::Printer;
use super::terms::Wanted;
use super::tree::{Declarator, Expr, Statement};
use super::{IntType, Language, Style, c_names};
use crate::ir::{Op, Program, Width};
use crate::lang::{Names, speculate};

/// The unsigned type that holds a value.
pub(crate) fn type_of(width: Width) -> IntType {
    int_type(Language::C, container(width), false)
}

/// Whether C allows a name for a variable.
pub(crate) fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
        && !c_names::is_reserved(name)
}

fn draft(program: &Program, is_total: bool) -> Option<Draft> {
    let inputs: Vec<Expr> =
        program.inputs.iter().enumerate().map(|(at, it)| Expr::variable(at, &type_of(it.width))).collect();
    let wanted: Vec<Wanted> =
        program.roots.iter().map(|&root| Wanted { ty: type_of(program.dag[root].width), is_converted: true }).collect();
    let (style, types) = (Style { is_formula: true, is_total, ..Style::default() }, standard_types(Language::C));
    let context =
        Context { language: Language::C, style, types: &types, result: &wanted.first()?.ty, has_statements: true };
    Draft::of(context, program, &inputs, inputs.len(), &wanted)
}

fn text(draft: Draft, inputs: &[String]) -> String {
    let mut taken = Names::new(|_| false);
    inputs.iter().for_each(|name| _ = taken.fresh(name));
    let temporaries: Vec<String> = draft.definitions.iter().map(|_| taken.temporary()).collect();
    let names: Vec<&str> = inputs.iter().chain(&temporaries).map(String::as_str).collect();
    let printer = Printer { language: Language::C, names: &names, may_wrap: false };
    let mut parts = Vec::new();
    for (definition, variable) in draft.definitions.into_iter().zip(inputs.len()..) {
        let declarator = Declarator::Typed(definition.ty.name);
        parts.extend(printer.statement(&Statement::Declare { variable, declarator, value: Some(definition.value) }));
    }
    parts.push(draft.results.iter().map(|result| printer.expr(result)).collect::<Vec<_>>().join(", "));
    parts.join(" ")
}

/// The inputs have these names, and the types that [`type_of`] gives. Several roots are parted by commas.
pub(crate) fn write(program: &Program, names: &[String]) -> Option<String> {
    let mut program = speculate::without_freezes(program);
    for at in 0..program.roots.len() {
        let root = program.roots[at];
        program.roots[at] = program.dag.resize(root, container(program.dag[root].width), Op::ZExt);
    }
    let plain = draft(&program, false).filter(|draft| draft.definitions.is_empty());
    if let Some(draft) = plain.or_else(|| draft(&speculate::harmless(&program), false)) {
        return Some(text(draft, names));
    }
    // What C has no short way to say is written as `--emit c` writes it.
    let alone = |&root| {
        Some(text(draft(&native(&Program { roots: vec![root], ..program.clone() }, Language::C), true)?, names))
    };
    Some(program.roots.iter().map(alone).collect::<Option<Vec<_>>>()?.join(", "))
}
