//! Programs as whole functions of C or Rust, which are defined on every input. Parameters and results are unsigned.

use super::draft::{Context, Draft};
use super::native::{container, native};
use super::print::Printer;
use super::terms::Wanted;
use super::tree::{Declarator, Expr, Statement};
use super::{IntType, Language, Style, c_names, helpers};
use crate::ir::{Node, Op, Program, Table, Width};
use crate::lang::Names;
use std::collections::{BTreeMap, BTreeSet};

/// The keywords, and the prelude's names that a pattern would match and not bind.
const RESERVED_IN_RUST: &str = "\
    abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if \
    impl in let loop macro match mod move mut override priv pub ref return self Self static struct super trait true \
    try type typeof unsafe unsized use virtual where while yield None Some Ok Err";

/// A function's name, and its program or the reason that it has none.
pub(crate) type Definition<'a> = (&'a str, Result<&'a Program, &'a str>);

fn is_ours(name: &str) -> bool {
    helpers::NAMES.contains(&name)
        || name.strip_prefix(helpers::TABLE_PREFIX).is_some_and(|number| !number.contains('_'))
}

fn is_reserved_in_rust(name: &str) -> bool {
    is_ours(name) || name == "main" || RESERVED_IN_RUST.split_whitespace().any(|word| word == name)
}

pub(super) fn int_type(language: Language, width: Width, is_signed: bool) -> IntType {
    let name = match (language, width.bits(), is_signed) {
        (_, 1, _) => "bool".to_owned(),
        (Language::Rust, bits, _) => format!("{}{bits}", if is_signed { 'i' } else { 'u' }),
        (_, 128, _) => format!("{}__int128", if is_signed { "" } else { "unsigned " }),
        (_, bits, _) => format!("{}int{bits}_t", if is_signed { "" } else { "u" }),
    };
    IntType { name, width, is_signed }
}

pub(super) fn standard_types(language: Language) -> Vec<IntType> {
    [8, 16, 32, 64, 128].map(|bits| [false, true].map(|sign| int_type(language, Width::of(bits), sign))).concat()
}

fn table(language: Language, name: &str, table: &Table) -> String {
    let ty = int_type(language, container(table.width).max(Width::of(8)), false).name;
    let entry = |&value: &u128| match value {
        ..256 => value.to_string(),
        _ if language == Language::Rust || value <= Width::I64.mask() => format!("{value:#x}"),
        _ => format!("({ty}){:#x} << 64 | {:#x}", value >> 64, value as u64),
    };
    let values = table.values.iter().map(entry).collect::<Vec<_>>().join(", ");
    match language {
        Language::Rust => format!("static {name}: [{ty}; {}] = [{values}];", table.values.len()),
        _ => format!("static const {ty} {name}[] = {{{values}}};"),
    }
}

fn function(language: Language, name: &str, program: &Program) -> Option<String> {
    let is_rust = language == Language::Rust;
    let types = standard_types(language);
    let result = int_type(language, program.width(), false);
    let inputs = program.inputs.iter().enumerate();
    let inputs: Vec<Expr> =
        inputs.map(|(at, input)| Expr::variable(at, &int_type(language, input.width, false))).collect();
    let style = Style { is_total: true, ..Style::default() };
    let context = Context { language, style, types: &types, result: &result, has_statements: true };
    let draft =
        Draft::of(context, program, &inputs, inputs.len(), &[Wanted { ty: result.clone(), is_converted: true }])?;

    let mut taken =
        Names::new(if is_rust { is_reserved_in_rust } else { |name| is_ours(name) || c_names::is_reserved(name) });
    let mut names: Vec<String> = program.inputs.iter().map(|input| taken.fresh(&input.name)).collect();
    names.extend(draft.definitions.iter().map(|_| taken.temporary()));
    let definitions =
        draft.definitions.into_iter().zip(inputs.len()..).map(|(definition, variable)| Statement::Declare {
            variable,
            declarator: Declarator::Typed(definition.ty.name),
            value: Some(definition.value),
        });
    let loads = nodes(program).filter(|node| node.op == Op::Load);
    let tables: BTreeMap<String, &Table> =
        loads.map(|load| (helpers::table_name(load), &**program.dag.table(load))).collect();
    let mut lines: Vec<String> = tables.iter().map(|(name, values)| table(language, name, values)).collect();
    let printer = Printer { language, names: &names.iter().map(String::as_str).collect::<Vec<_>>(), may_wrap: false };
    lines.extend(
        definitions.chain(draft.results.into_iter().map(Statement::Return)).flat_map(|it| printer.statement(&it)),
    );

    let declared = |(input, name): (&Expr, &String)| {
        if is_rust { format!("{name}: {}", input.ty.name) } else { format!("{} {name}", input.ty.name) }
    };
    let parameters = inputs.iter().zip(&names).map(declared).collect::<Vec<_>>().join(", ");
    let header = match (is_rust, result.name) {
        (true, ty) => format!("#[allow(unused, non_snake_case)]\npub fn {name}({parameters}) -> {ty}"),
        (false, ty) => format!("{ty} {name}({})", if inputs.is_empty() { "void" } else { &parameters }),
    };
    Some(format!("{header} {{\n    {}\n}}\n", lines.join("\n    ")))
}

fn nodes(program: &Program) -> impl Iterator<Item = &Node> {
    program.dag.cone(&program.roots).into_iter().map(|id| &program.dag[id])
}

/// A whole file. The C needs GCC or clang, for the builtins.
pub(crate) fn functions(language: Language, definitions: &[Definition]) -> String {
    let is_rust = language == Language::Rust;
    let is_reserved_in_c =
        |name: &str| is_ours(name) || c_names::is_reserved(name) || c_names::is_built_in_function(name);
    let mut names = Names::new(if is_rust { is_reserved_in_rust } else { is_reserved_in_c });
    let (mut helpers, mut functions) = (BTreeSet::new(), Vec::new());
    for &(name, program) in definitions {
        let name = names.fresh(name);
        let written = program.map(|program| native(program, language)).and_then(|program| {
            helpers.extend(
                nodes(&program).filter_map(|node| helpers::of(node.op)).map(|it| if is_rust { it.rust } else { it.c }),
            );
            function(language, &name, &program).ok_or("bitsat cannot write it in this language")
        });
        functions.push(written.unwrap_or_else(|reason| format!("// {name} is left out: {reason}.\n")));
    }
    let prelude = (!is_rust).then_some("#include <stdbool.h>\n#include <stdint.h>\n");
    prelude.into_iter().chain(helpers).chain(functions.iter().map(String::as_str)).collect::<Vec<_>>().join("\n")
}
