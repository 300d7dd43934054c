//! LLVM's passes, run by `opt` on what a front end wrote.

use super::Language;
use super::definitions::{header, read_output};
use super::tools::{self, Scratch};
use crate::lang::Edit;
use crate::llvm::Module;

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

/// Makes the `kept` functions external, so that passes keep them and assume nothing of their callers. Any other goes once
/// nothing calls it.
pub(super) fn keeping(module: &Module, is_kept: impl Fn(&str) -> bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    for function in &module.functions {
        let (rest, start) = (&header(module, function)["define ".len()..], function.span.start + "define ".len());
        match (LINKAGES.iter().find(|&linkage| rest.starts_with(linkage)), is_kept(&function.name)) {
            (Some(linkage), true) => edits.push(Edit::remove(start..start + linkage.len())),
            (None, false) if !rest.starts_with("weak ") => {
                edits.push(Edit { span: start..start, text: "linkonce_odr ".into() });
            }
            _ => {}
        }
    }
    edits
}

/// Takes an attribute out of every group.
fn without_attribute(module: &Module, attribute: &str) -> Vec<Edit> {
    module.group_words().filter(|span| module.text[span.clone()] == *attribute).map(Edit::remove).collect()
}

/// The `kept` functions with their locals in registers. In Rust, where an iterator or a conversion is a call, all others
/// are inlined first. No pass runs that could drop a check, or that looks from one of them into another.
pub(super) fn promoted(text: &str, language: Language, is_kept: impl Fn(&str) -> bool) -> Result<String, String> {
    let module = read_output(text)?;
    let mut edits = keeping(&module, &is_kept);
    if language != Language::Rust {
        return run(&Edit::apply(text, &edits), &["-passes=globaldce,function(sroa)"]);
    }
    for function in module.functions.iter().filter(|function| is_kept(&function.name)) {
        let at = header(&module, function).find(" unnamed_addr ").map(|at| function.span.start + at);
        edits.extend(at.map(|at| Edit { span: at..at + " unnamed_addr".len(), text: " unnamed_addr noinline".into() }));
    }
    edits.extend(without_attribute(&module, "alwaysinline"));
    let passes = "-passes=globaldce,function(sroa),cgscc(inline,function(sroa)),globaldce";
    run(&Edit::apply(text, &edits), &[passes, "-inline-threshold=1000"])
}

/// The `kept` functions of a module that was [`promoted`], as a release build has them, but in scalar code.
pub(crate) fn optimized(text: &str, language: Language, is_kept: impl Fn(&str) -> bool) -> Result<String, String> {
    let module = read_output(text)?;
    let mut edits = keeping(&module, is_kept);
    let mut level = "-passes=globaldce,default<O2>";
    if language == Language::Rust {
        edits.extend(without_attribute(&module, "noinline"));
        level = "-passes=globaldce,default<O3>";
    }
    let text = Edit::apply(text, &edits);
    let options = [&[level, "-strip-debug"][..], &SCALAR].concat();
    // An older `opt` has neither the pass nor its option.
    run(&text, &[&options[..], &[NO_CRC_TABLES]].concat())
        .or_else(|message| if message.contains(NO_CRC_TABLES) { run(&text, &options) } else { Err(message) })
}
