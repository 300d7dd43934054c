//! Whether compiled code gets better.

use super::{Subject, meaning};
use crate::project::{Language, assembly};
use rustc_hash::FxHashMap;

/// About what a routine such as `__popcountsi2` or `__aeabi_uidiv` runs.
const RUNTIME_CALL: u32 = 40;
/// A loop runs its instructions many times over, so straight code in its place may be this much longer.
const LOOP_ALLOWANCE: u32 = 16;

/// One function's machine code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size {
    pub instructions: u32,
    pub loops: u32,
    /// Of the compiler's own routines.
    runtime_calls: u32,
}

impl Size {
    fn weight(self) -> u32 {
        self.instructions + RUNTIME_CALL * self.runtime_calls
    }

    /// Whether it has lost a loop, or so many instructions.
    pub(super) fn saves_at_least(self, count: u32, old: Size) -> bool {
        self.loops < old.loops || self.weight() + count <= old.weight()
    }

    pub(super) fn is_better_than(self, old: Size) -> bool {
        if self.loops < old.loops {
            return self.weight() <= old.weight() + LOOP_ALLOWANCE;
        }
        self.loops == old.loops && self.weight() < old.weight()
    }
}

/// The unit's own level counts, unless it is that of a debug build.
pub(super) fn release_flags(subject: &Subject) -> &'static [&'static str] {
    let is_debug = subject
        .origin
        .unit
        .flags
        .iter()
        .any(|flag| matches!(flag.as_str(), "-O0" | "-Og") || flag.ends_with("opt-level=0"));
    match subject.language() {
        _ if !is_debug => &[],
        Language::Rust => &["-Copt-level=3"],
        Language::C | Language::Cpp => &["-O2"],
    }
}

/// rustc makes a function that is like another an alias of it: `@f = unnamed_addr alias i8 (i8), ptr @g`.
fn aliases(module: &str) -> impl Iterator<Item = (&str, &str)> {
    module.lines().filter(|line| line.contains(" alias ")).filter_map(|line| {
        let (name, rest) = line.strip_prefix('@')?.split_once(" = ")?;
        Some((name.trim_matches('"'), rest.rsplit_once('@')?.1.trim_matches('"')))
    })
}

/// Each function of an optimized module, by its plain name.
pub(super) fn sizes(subject: &Subject, text: &str) -> Result<FxHashMap<String, Size>, String> {
    let module = meaning::read(text)?;
    let listings = assembly::compile(text, module.triple, subject.origin.unit.machine)?;
    let mut sizes = FxHashMap::default();
    for function in &module.functions {
        let Some(listing) = listings.get(&function.name) else { continue };
        let calls_runtime =
            |line: &&str| line.split_whitespace().nth(1).is_some_and(|operand| operand.starts_with("__"));
        let runtime_calls = listing.text.lines().filter(calls_runtime).count() as u32;
        sizes.insert(
            function.name.clone(),
            Size { instructions: listing.instructions, loops: meaning::loops(function), runtime_calls },
        );
    }
    for (alias, original) in aliases(text) {
        if let Some(&size) = sizes.get(original) {
            sizes.insert(alias.to_owned(), size);
        }
    }
    Ok(meaning::by_plain_name(sizes))
}
