//! Probes: pieces of code, each compiled as a function of its own beside the function that it comes from.

use super::Subject;
use super::site::{Compound, Edit, Field, Function, IntType, Returned, Shape, Site, apply};
use crate::project::{Compiled, Language, Stage};
use std::ops::RangeInclusive;

/// How many times a file is compiled again without the probes that the compiler objects to.
const MAX_RETRIES: usize = 4;

pub(super) struct Probe<'a> {
    pub function: &'a Function,
    pub site: &'a Site,
    /// Its statements, over the parameters of the site's operands.
    pub body: String,
}

/// The name of the probe at this position in its list. In C++ it is a part of the symbol.
fn name(position: usize) -> String {
    format!("bitsat_probe_{position}_")
}

/// The position of the probe that has this symbol, if it is one.
pub(super) fn position(symbol: &str) -> Option<usize> {
    let (_, rest) = symbol.split_once("bitsat_probe_")?;
    let (number, after) = rest.split_once('_')?;
    // A closure in a probe has the probe's name in its own.
    if after.contains("closure") { None } else { number.parse().ok() }
}

pub(super) fn is_probe(symbol: &str) -> bool {
    position(symbol).is_some()
}

impl Probe<'_> {
    /// A record is returned field by field, through a pointer for each. No calling convention then packs it.
    fn c_definition(&self, name: &str, language: Language) -> String {
        let Probe { site, body, .. } = self;
        let type_name =
            |ty: &IntType| if language == Language::Cpp && ty.is_bool() { "bool".into() } else { ty.name.clone() };
        let pointers = site.compound.iter().flat_map(|compound| &compound.pointers);
        let integers = site.operands.iter().map(|operand| (&operand.ty.name, &operand.parameter));
        let named: Vec<_> = integers.chain(pointers.map(|pointer| (&pointer.ty, &pointer.name))).collect();
        let mut parameters: Vec<String> = named.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
        let define = |result: &str, parameters: &[String], body: &str| {
            format!("\n__attribute__((used)) static {result} {name}({}) {{\n{body}\n}}\n", parameters.join(", "))
        };
        let (ty, fields) = match site.compound.as_ref().map(|compound| &compound.returned) {
            None | Some(Returned::Integer) => return define(&type_name(&site.result), &parameters, body),
            Some(Returned::Nothing) => return define("void", &parameters, body),
            Some(Returned::Record { ty, fields }) => (ty, fields),
        };

        let inner = name.replace("probe", "body");
        let inner_definition = format!(
            "\n__attribute__((always_inline)) static inline {ty} {inner}({}) {{\n{body}\n}}",
            parameters.join(", ")
        );
        let arguments: Vec<&str> = named.iter().map(|(_, name)| name.as_str()).collect();
        let mut outer = format!("{ty} bitsat_record = {inner}({});", arguments.join(", "));
        for Field { name, ty } in fields {
            parameters.push(format!("{} *bitsat_field_{name}", type_name(ty)));
            outer += &format!(" *bitsat_field_{name} = bitsat_record.{name};");
        }
        inner_definition + &define("void", &parameters, &outer)
    }

    fn rust_definition(&self, name: &str) -> String {
        let Probe { site, body, .. } = self;
        let mut parameters: Vec<String> =
            site.operands.iter().map(|operand| format!("mut {}: {}", operand.parameter, operand.ty.name)).collect();
        let define = |result: &str, parameters: &[String], body: &str| {
            format!("\n#[unsafe(no_mangle)] fn {name}({}) -> {result} {{\n{body}\n}}\n", parameters.join(", "))
        };
        let Some(Compound { returned: Returned::Record { ty, fields }, .. }) = &site.compound else {
            return define(&site.result.name, &parameters, body);
        };
        let mut outer = format!("let bitsat_record = (move || -> {ty} {{\n{body}\n}})();");
        for Field { name, ty } in fields {
            parameters.push(format!("bitsat_field_{name}: &mut {}", ty.name));
            outer += &format!(" *bitsat_field_{name} = bitsat_record.{name};");
        }
        define("()", &parameters, &outer)
    }

    fn definition(&self, name: &str, language: Language) -> String {
        if language == Language::Rust { self.rust_definition(name) } else { self.c_definition(name, language) }
    }
}

/// The body of a probe for new code. Where the code round a C expression takes its type as it is, the probe compiles
/// only if that type has the old one's size and sign.
pub(super) fn checked_body(site: &Site, outline: &str, language: Language) -> String {
    if language == Language::Rust || !matches!(site.shape, Shape::Expression { is_converted: false, .. }) {
        return outline.to_owned();
    }
    let new = format!("__typeof__(+({}))", value_of(outline));
    let old = format!("__typeof__(+({})0)", site.result.name);
    let is_same = format!("sizeof({new}) == sizeof({old}) && (({new})-1 < 0) == (({old})-1 < 0)");
    format!("typedef char bitsat_same_type[{is_same} ? 1 : -1]; {outline}")
}

/// The body of a probe whose machine code is counted. A condition is a branch, which costs otherwise than its value.
pub(super) fn measured_body(site: &Site, outline: &str) -> String {
    if site.shape != Shape::Condition {
        return outline.to_owned();
    }
    format!("if ({}) __asm__ volatile(\"\"); return 0;", value_of(outline))
}

fn value_of(outline: &str) -> &str {
    outline.trim_start_matches("return ").trim_end_matches(';')
}

/// The file with these probes in it, and the lines that each has there.
fn text_with(subject: &Subject, probes: &[Probe], kept: &[usize]) -> (String, Vec<RangeInclusive<usize>>) {
    let mut edits = Vec::new();
    let mut lines = Vec::new();
    let mut added_lines = 0;
    for &position in kept {
        let at = probes[position].function.probes_at;
        let definition = probes[position].definition(&name(position), subject.language());
        let length = definition.matches('\n').count();
        let line = subject.file.line_of(at) + added_lines;
        lines.push(line + 1..=line + length - 1);
        added_lines += length;
        edits.push(Edit::insert(at, definition));
    }
    (apply(subject.text(), &edits), lines)
}

/// The lines of the subject's file that a compiler's message points at.
fn blamed_lines(subject: &Subject, message: &str) -> Vec<usize> {
    let file = format!("{}:", subject.path().file_name().unwrap_or_default().to_string_lossy());
    message.split(&file).skip(1).filter_map(|after| after.split(':').next()?.parse().ok()).collect()
}

/// Compiles the file with the probes. Those that do not compile, as one that needs a local type does not, are left out.
pub(super) fn compile(subject: &Subject, probes: &[Probe], stage: Stage, flags: &[&str]) -> Result<Compiled, String> {
    let mut flags = flags.to_vec();
    if subject.language() != Language::Rust {
        flags.push("-ferror-limit=0");
    }
    let mut kept: Vec<usize> = (0..probes.len()).collect();
    kept.sort_by_key(|&position| probes[position].function.probes_at);
    let mut retries = 0;
    loop {
        let (text, lines) = text_with(subject, probes, &kept);
        let message = match subject.compile(&text, stage, &flags) {
            Ok(compiled) => return Ok(compiled),
            Err(message) => message,
        };
        let blamed = blamed_lines(subject, &message);
        let is_innocent = |lines: &RangeInclusive<usize>| !blamed.iter().any(|line| lines.contains(line));
        let innocent: Vec<usize> =
            kept.iter().zip(&lines).filter(|(_, lines)| is_innocent(lines)).map(|(&position, _)| position).collect();
        if innocent.len() == kept.len() || retries == MAX_RETRIES {
            return Err(format!("it does not compile with bitsat's copies of its code in it: {message}"));
        }
        kept = innocent;
        retries += 1;
    }
}
