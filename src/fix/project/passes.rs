//! LLVM's passes, run by `opt` on what a front end wrote.

use super::definitions::defined_symbol;
use super::tools::{self, Scratch};
use super::{Compiled, Language};

const LINKAGES: [&str; 6] =
    ["internal ", "private ", "linkonce_odr ", "linkonce ", "available_externally ", "weak_odr "];
/// Vector code and a loop that is partly unrolled only hide what the code does.
const SCALAR: [&str; 4] =
    ["-vectorize-loops=false", "-vectorize-slp=false", "-unroll-runtime=false", "-unroll-allow-partial=false"];
/// LLVM 22 hides a CRC loop behind a table, which GCC does not.
const NO_CRC_TABLES: &str = "-disable-loop-idiom-hashrecognize";

fn run(text: &str, options: &[&str]) -> Result<String, String> {
    let scratch = Scratch::new()?;
    // Up to version 18, clang marks an index into a vtable in a way that a newer `opt` cannot read. It is only a hint.
    let text = text.replace(", inrange i", ", i");
    tools::output(tools::command("opt")?.args(options).args(["-S", "-o", "-"]).arg(scratch.write("module.ll", text)?))
}

/// The text with the `kept` functions external, so that passes keep them and assume nothing of their callers. Any other
/// goes once nothing calls it.
pub(crate) fn keeping(text: &str, is_kept: impl Fn(&str) -> bool) -> String {
    let mut new = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let Some((symbol, rest)) = defined_symbol(line).zip(line.strip_prefix("define ")) else {
            new += line;
            continue;
        };
        match LINKAGES.iter().find_map(|linkage| rest.strip_prefix(linkage)) {
            Some(rest) if is_kept(&symbol) => new.extend(["define ", rest]),
            None if !is_kept(&symbol) && !rest.starts_with("weak ") => new.extend(["define linkonce_odr ", rest]),
            _ => new += line,
        }
    }
    new
}

impl Compiled {
    /// Whether a function is the user's, and one that they named. A Rust closure is a part of the function that has it.
    pub fn is_named_function(&self, symbol: &str) -> bool {
        let is_closure = || super::demangled(symbol).is_some_and(|name| name.contains("{closure"));
        self.origin.own_functions.contains_key(symbol) && !is_closure()
    }

    /// The user's functions with their locals in registers. In Rust, where an iterator or a conversion is a call, those of
    /// libraries are inlined first. No pass runs that could drop a check, or that looks from one of them into another.
    pub fn promoted(&self) -> Result<String, String> {
        let text = keeping(&self.text, |symbol| self.is_named_function(symbol));
        if self.origin.unit.language != Language::Rust {
            return run(&text, &["-passes=globaldce,function(sroa)"]);
        }
        let pinned = |line: &str| match defined_symbol(line) {
            Some(symbol) if self.is_named_function(&symbol) => {
                line.replacen(" unnamed_addr ", " unnamed_addr noinline ", 1)
            }
            None if line.starts_with("attributes ") => line.replace(" alwaysinline", ""),
            _ => line.to_owned(),
        };
        let text: String = text.split_inclusive('\n').map(pinned).collect();
        run(
            &text,
            &["-passes=globaldce,function(sroa),cgscc(inline,function(sroa)),globaldce", "-inline-threshold=1000"],
        )
    }
}

/// The `kept` functions of a module that was [`Compiled::promoted`], as a release build has them, but in scalar code.
pub(crate) fn optimized(text: &str, language: Language, is_kept: impl Fn(&str) -> bool) -> Result<String, String> {
    let mut text = keeping(text, is_kept);
    let mut level = "-passes=globaldce,default<O2>";
    if language == Language::Rust {
        let unpinned =
            |line: &str| if line.starts_with("attributes ") { line.replace(" noinline", "") } else { line.to_owned() };
        text = text.split_inclusive('\n').map(unpinned).collect();
        level = "-passes=globaldce,default<O3>";
    }
    let options = [&[level, "-strip-debug"][..], &SCALAR].concat();
    // An older `opt` has neither the pass nor its option.
    run(&text, &[&options[..], &[NO_CRC_TABLES]].concat())
        .or_else(|message| if message.contains(NO_CRC_TABLES) { run(&text, &options) } else { Err(message) })
}
