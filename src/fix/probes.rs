//! Probes: pieces of code, each compiled as a function of its own beside the function that it comes from.

use super::Subject;
use super::site::{Edit, Function, Shape, Site, apply};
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
    fn definition(&self, name: &str, language: Language) -> String {
        let Probe { site, body, .. } = self;
        if language == Language::Rust {
            let parameters: Vec<String> =
                site.operands.iter().map(|operand| format!("mut {}: {}", operand.parameter, operand.ty.name)).collect();
            return format!(
                "\n#[unsafe(no_mangle)] fn {name}({}) -> {} {{\n{body}\n}}\n",
                parameters.join(", "),
                site.result.name
            );
        }
        let parameters: Vec<String> =
            site.operands.iter().map(|operand| format!("{} {}", operand.ty.name, operand.parameter)).collect();
        let result = if language == Language::Cpp && site.result.is_bool() { "bool" } else { &site.result.name };
        format!("\n__attribute__((used)) static {result} {name}({}) {{\n{body}\n}}\n", parameters.join(", "))
    }
}

/// The body of a probe for new code. Where the code round a C expression takes its type as it is, the probe compiles
/// only if that type has the old one's size and sign.
pub(super) fn checked_body(site: &Site, outline: &str, language: Language) -> String {
    if language == Language::Rust || !matches!(site.shape, Shape::Expression { is_converted: false, .. }) {
        return outline.to_owned();
    }
    let new = format!("__typeof__(+({}))", outline.trim_start_matches("return ").trim_end_matches(';'));
    let old = format!("__typeof__(+({})0)", site.result.name);
    let is_same = format!("sizeof({new}) == sizeof({old}) && (({new})-1 < 0) == (({old})-1 < 0)");
    format!("typedef char bitsat_same_type[{is_same} ? 1 : -1]; {outline}")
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
