//! The top level of a module.

use super::debug::DebugInfo;
use super::lexer::{Lexer, Token};
use super::{Function, body, table};
use crate::ir::{Interval, Width};
use crate::syntax::{Result, number, suggestion};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Module<'a> {
    pub text: &'a str,
    pub functions: Vec<Function>,
    /// The names of the functions that are declared.
    pub declared: FxHashSet<&'a str>,
    pub triple: Option<&'a str>,
    /// The first `target-cpu` and `target-features` that the module states.
    pub cpu: Option<&'a str>,
    pub features: Option<&'a str>,
    /// The major version of the LLVM that wrote the module, where it says.
    pub version: Option<u32>,
    debug: DebugInfo<'a>,
}

/// What reading a function needs from the rest of the module.
#[derive(Default)]
pub(super) struct Globals<'a> {
    pub tables: FxHashMap<&'a str, Vec<u8>>,
    pub types: FxHashSet<&'a str>,
    /// The smallest single interval that holds each `!range` list.
    pub ranges: FxHashMap<&'a str, (Width, Interval)>,
    /// Functions whose blocks are named from outside.
    pub addressed: FxHashSet<&'a str>,
}

impl Module<'_> {
    /// The source file and line of a `!dbg` node.
    pub fn source(&self, location: &str) -> Option<(String, u32)> {
        self.debug.source(location)
    }
}

fn range_list(statement: &[Token]) -> Option<(Width, Interval)> {
    let [_, _, _, open, kind, low, .., end, _] = statement else { return None };
    let width = Width::parse(kind.text).filter(|_| open.text == "{" && statement.len().is_multiple_of(2))?;
    let value = |token: &Token| number(token.text).and_then(|(negative, magnitude)| width.fit(negative, magnitude));
    // The pairs are in signed order and only the last may wrap, so they lie between the first start and the last end.
    Some((width, Interval::until(width, value(low)?, value(end)?)))
}

/// The LLVM behind a producer's name, as in `clang version 14.0.6` or `rustc version 1.78.0`.
fn producer_version(text: &str) -> Option<u32> {
    let numbers = |after: &str| text.split_once(after).map(|(_, rest)| rest.split(['.', ' ']).map(str::parse::<u32>));
    if let Some(mut clang) = numbers("clang version ") {
        return clang.next()?.ok();
    }
    let minor = numbers("rustc version ")?.nth(1)?.ok()?;
    // The first release of Rust with each LLVM from 15 on.
    Some(14 + [65, 70, 73, 78, 82, 87].iter().filter(|&&first| minor >= first).count() as u32)
}

const KEYWORDS: [&str; 8] =
    ["define", "declare", "target", "source_filename", "attributes", "module", "uselistorder", "uselistorder_bb"];

pub(crate) fn read(text: &str) -> Result<Module<'_>> {
    let (functions, declared, debug) = Default::default();
    let mut module =
        Module { text, functions, declared, triple: None, cpu: None, features: None, version: None, debug };
    let (mut globals, mut definitions) = (Globals::default(), Vec::new());
    let (mut lexer, mut tokens, mut big_endian) = (Lexer::new(text), Vec::new(), false);
    while lexer.statement(&mut tokens)? {
        let first = tokens[0];
        let string_after = |key: &str| {
            tokens
                .windows(3)
                .find(|three| three[0].text == key && three[1].text == "=")
                .map(|three| three[2].text.trim_matches('"'))
        };
        let assigns = tokens.get(1).is_some_and(|token| token.text == "=");
        match first.text {
            "target" => {
                module.triple = module.triple.or(string_after("triple"));
                big_endian |=
                    string_after("datalayout").is_some_and(|layout| layout.split('-').any(|part| part == "E"));
            }
            "attributes" => {
                module.cpu = module.cpu.or(string_after("\"target-cpu\""));
                module.features = module.features.or(string_after("\"target-features\""));
            }
            "declare" => {
                module.declared.extend(tokens.iter().find(|token| token.text.starts_with('@')).map(Token::name))
            }
            _ if KEYWORDS.contains(&first.text) => {}
            name if assigns && name.starts_with('@') => {
                globals.tables.extend(table::bytes(&tokens).map(|bytes| (name, bytes)))
            }
            name if assigns && name.starts_with('%') => drop(globals.types.insert(first.name())),
            name if assigns && name.starts_with('!') => {
                globals.ranges.extend(range_list(&tokens).map(|range| (name, range)));
                module.debug.record(&tokens);
                if let [_, _, _, _, only, _] = tokens[..] {
                    module.version = module.version.into_iter().chain(producer_version(only.text)).min();
                }
            }
            name if assigns && name.starts_with(['$', '^']) => {}
            other => {
                return Err(
                    first.error(format!("expected an LLVM definition or declaration{}", suggestion(other, KEYWORDS)))
                );
            }
        }
        let addresses = tokens.windows(3).filter(|three| three[0].text == "blockaddress");
        globals.addressed.extend(
            addresses
                .map(|three| three[2].name())
                .chain((first.text == "uselistorder_bb").then(|| tokens[tokens.len().min(2) - 1].name())),
        );
        if first.text == "define" {
            definitions.push(std::mem::take(&mut tokens));
        }
    }
    if big_endian {
        globals.tables.clear();
    }
    let mut defined = FxHashSet::default();
    for tokens in definitions {
        let function = body::read(&tokens, &globals)?;
        if !defined.insert(function.name.clone()) {
            return Err(tokens[0].error(format!("`@{}` is defined twice", function.name)));
        }
        module.functions.push(function);
    }
    Ok(module)
}
