//! What all the functions of one unit share: its module, its files, its types and its macros.

use super::types::Types;
use crate::fix::project::{Language, Origin};
use crate::fix::source::{SourceFile, Sources, words};
use crate::llvm::{DebugNode, Function, Kind, Module, Value};
use crate::lower::callee_name;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Arc;

/// The most instructions, in all, of the functions that a site may call.
const MAX_HELPER_SIZE: usize = 1000;
/// The intrinsics that act on the frame of the function that they are in. In a cut, LLVM rejects them or means another frame.
const OF_THE_FRAME: [&str; 7] = [
    "llvm.va_start",
    "llvm.localescape",
    "llvm.coro.",
    "llvm.eh.",
    "llvm.returnaddress",
    "llvm.addressofreturnaddress",
    "llvm.frameaddress",
];

pub(super) struct UnitReader<'a> {
    pub module: &'a Module<'a>,
    pub origin: &'a Origin,
    pub types: Types<'a>,
    /// Whether `--target` names a machine, so that a patch need not hold on others.
    pub is_for_one_machine: bool,
    sources: &'a Sources,
    /// The text of each of the user's macros: of all its definitions, whichever this build has.
    macros: FxHashMap<String, String>,
    /// What each `-D` gives its name.
    flags: FxHashMap<&'a str, &'a str>,
}

/// Each `#define` of a file, as its name and the rest.
fn definitions(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('#').filter_map(|(at, _)| {
        let rest = text[at + 1..].trim_start_matches([' ', '\t']).strip_prefix("define")?;
        let continued =
            rest.split_inclusive('\n').take_while(|line| line.trim_end().ends_with('\\')).map(str::len).sum();
        let whole = rest[..continued + rest[continued..].find('\n').unwrap_or(rest.len() - continued)].trim_start();
        words(whole).next().and_then(|name| Some((name, whole.strip_prefix(name)?)))
    })
}

impl<'a> UnitReader<'a> {
    pub fn new(module: &'a Module, origin: &'a Origin, sources: &'a Sources) -> Self {
        let unit = &origin.unit;
        let mut macros: FxHashMap<String, String> = FxHashMap::default();
        let files = origin.own_files().filter(|_| unit.language != Language::Rust);
        for file in files.filter_map(|path| sources.get(path, unit.language).ok()) {
            for (name, rest) in definitions(&file.text) {
                macros.entry(name.to_owned()).or_default().extend([rest, " "]);
            }
        }
        let apart = unit.flags.windows(2).filter(|pair| pair[0] == "-D").map(|pair| pair[1].as_str());
        let defined = unit.flags.iter().filter_map(|flag| flag.strip_prefix("-D")).chain(apart);
        let defined = defined.filter(|_| unit.language != Language::Rust);
        let flags = defined
            .filter_map(|flag| Some((words(flag).next()?, flag.split_once('=').unwrap_or_default().1)))
            .collect();
        let types = Types::of(module, unit.language);
        UnitReader { module, origin, types, is_for_one_machine: unit.machine.is_some(), sources, macros, flags }
    }

    pub fn is_macro(&self, name: &str) -> bool {
        self.macros.contains_key(name) || self.flags.contains_key(name)
    }

    /// Whether a `-D` makes a name an integer type.
    pub fn is_type_flag(&self, name: &str) -> bool {
        self.flags.get(name).is_some_and(|value| self.types.named(value).is_some())
    }

    /// The words that a macro may put in the code, with those of the macros among them.
    pub fn macro_words(&self, name: &str) -> FxHashSet<&str> {
        let mut found = FxHashSet::default();
        let mut pending: Vec<&String> = self.macros.get(name).into_iter().collect();
        while let Some(text) = pending.pop() {
            let parameters = text.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or("", |(list, _)| list);
            let free = words(text).filter(|word| words(parameters).all(|parameter| parameter != *word));
            pending.extend(free.filter(|word| found.insert(*word)).filter_map(|word| self.macros.get(word)));
        }
        found
    }

    /// The file and the line where something is defined, if that is one of the user's.
    pub fn line_of(&self, node: DebugNode) -> Option<(Arc<SourceFile>, Range<usize>)> {
        let file = self.sources.get(&self.origin.own_file(&node.file()?)?, self.origin.unit.language).ok()?;
        let span = file.span_of_line(node.number("line")? as usize)?;
        Some((file, span))
    }

    /// The functions that some instructions call, and that those do. `None` unless all of it is a little logic.
    pub fn helpers(&self, function: &'a Function, values: impl Iterator<Item = Value>) -> Option<Vec<String>> {
        let mut found: Vec<String> = Vec::new();
        let mut size = 0;
        let mut pending: Vec<(&Function, Value)> = values.map(|value| (function, value)).collect();
        while let Some((function, value)) = pending.pop() {
            let instruction = &function[value];
            if callee_name(instruction).is_some_and(|name| OF_THE_FRAME.iter().any(|start| name.starts_with(start))) {
                return None;
            }
            // A panic that cannot happen is gone once the code is optimized.
            let ends_run = matches!(function.terminator(instruction.block).kind, Kind::Unreachable);
            match instruction.kind {
                Kind::Opaque(_) => return None,
                Kind::Call(_) if !ends_run => {}
                _ => continue,
            }
            let name = callee_name(instruction)?;
            if name.starts_with("llvm.") || found.iter().any(|known| known == name) {
                continue;
            }
            let callee = self.module.function(name)?;
            let own: Vec<Value> = callee.reachable().filter(|&value| !callee[value].is_debug()).collect();
            size += own.len();
            (size <= MAX_HELPER_SIZE).then_some(())?;
            found.push(name.to_owned());
            pending.extend(own.into_iter().map(|value| (callee, value)));
        }
        Some(found)
    }
}
