//! Compiled functions as programs.

use crate::check::{self, Side};
use crate::ir::Program;
use crate::llvm::{self, Function, Module};
use crate::lower;
use crate::prove::Prover;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// With these, clang checks for what C leaves undefined but LLVM only makes poison, which an unused value would hide.
pub(super) const STRICT_C: [&str; 2] = ["-fsanitize=shift,signed-integer-overflow,builtin", "-fsanitize-trap=all"];

/// By the function's [`plain_name`].
pub(super) type Programs = FxHashMap<String, Program>;

/// A symbol as the source has it. The hash in a Rust symbol changes when its function becomes small enough to inline.
pub(super) fn plain_name(symbol: &str) -> String {
    crate::project::demangled(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// The same by [`plain_name`], without the functions that share one.
pub(super) fn by_plain_name<T>(by_symbol: impl IntoIterator<Item = (String, T)>) -> FxHashMap<String, T> {
    let mut unique: FxHashMap<String, Option<T>> = FxHashMap::default();
    for (symbol, value) in by_symbol {
        unique.entry(plain_name(&symbol)).and_modify(|known| *known = None).or_insert(Some(value));
    }
    unique.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub(super) fn read(text: &str) -> Result<Module<'_>, String> {
    llvm::read(text).map_err(|error| error.render("the compiler's output", text))
}

/// The one function that has this [`plain_name`].
pub(super) fn function<'m>(module: &'m Module, name: &str) -> Option<&'m Function> {
    let mut named = module.functions.iter().filter(|function| plain_name(&function.name) == name);
    named.next().filter(|_| named.next().is_none())
}

pub(super) fn loops(function: &Function) -> u32 {
    function.cfg.order.iter().filter(|&&block| function.cfg.heads_loop(block)).count() as u32
}

/// A function as a program, if it is integer logic once its loops are unrolled. `prover` shows that those end.
pub(super) fn program(module: &Module, function: &Function, prover: &Prover) -> Option<Program> {
    if function.parameters().any(|value| function[value].width().is_none()) {
        return None;
    }
    match lower::whole(module, function) {
        Ok(whole) => Some(whole.program),
        Err(_) => check::unrolled(Side { module, function }, &mut prover.clone()).ok(),
    }
}

/// The [`program`] of each wanted function that has one.
pub(super) fn programs(module: &Module, is_wanted: &(dyn Fn(&str) -> bool + Sync), prover: &Prover) -> Programs {
    let lowered = |function: &Function| Some((function.name.clone(), program(module, function, prover)?));
    let wanted = module.functions.par_iter().filter(|function| is_wanted(&function.name));
    by_plain_name(wanted.filter_map(lowered).collect::<Vec<_>>())
}

/// C that is compiled with [`STRICT_C`], with each failed check as undefined behaviour: without its trap, it goes
/// straight to `unreachable`.
pub(super) fn without_traps(text: &str) -> String {
    let mut plain = String::new();
    for line in text.lines().filter(|line| !line.trim_start().starts_with("call void @llvm.ubsantrap(")) {
        let is_check = line.starts_with(' ') && line.contains(", !nosanitize ");
        plain += if is_check { line.split(", !").next().unwrap_or(line) } else { line };
        plain.push('\n');
    }
    plain
}
