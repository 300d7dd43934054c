//! The functions in a compiler's output, and where the source defines each.

use crate::lang::Render;
use crate::llvm::{self, Function, Module};
use rustc_hash::FxHashSet;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub symbol: String,
    /// As the debug info has it. Code that the compiler made up has none.
    pub file: Option<PathBuf>,
    pub line: u32,
    /// Whether only this unit can call it, and does.
    pub is_helper: bool,
}

impl Definition {
    /// Whether its name is one that only the compiler and its headers may use, such as `_mm_add_epi8`.
    pub(super) fn is_reserved(&self) -> bool {
        demangled(&self.symbol).as_ref().unwrap_or(&self.symbol).starts_with('_')
    }
}

/// A Rust or C++ symbol as its source spells it.
pub fn demangled(symbol: &str) -> Option<String> {
    // Rust's older scheme is a subset of C++'s, so it is tried first.
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{name:#}"));
    }
    // Without the prefix, `f` would be read as the type `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}

pub(crate) fn read_output(text: &str) -> Result<Module<'_>, String> {
    llvm::read(text).map_err(|error| error.render("the compiler's output", text))
}

/// From `define` up to the body.
pub(super) fn header<'a>(module: &Module<'a>, function: &Function) -> &'a str {
    &module.text[function.span.start..function.body_start]
}

pub(super) fn of(module: &Module) -> Vec<Definition> {
    let bodies = module.functions.iter().map(|function| &module.text[function.body_start..function.span.end]);
    let variables = module.symbols().filter(|symbol| !module.declares(symbol)).filter_map(|it| module.symbol_text(it));
    let used: FxHashSet<_> = bodies.chain(variables).flat_map(llvm::global_uses).map(|(name, _)| name).collect();
    let definition = |function: &Function| {
        let subprogram = module.subprogram(function);
        let is_private = ["define internal ", "define private ", "define linkonce_odr "]
            .iter()
            .any(|start| header(module, function).starts_with(start));
        Definition {
            symbol: function.name.clone(),
            file: subprogram.and_then(|node| node.file()),
            line: subprogram.and_then(|node| node.number("line")).unwrap_or(0) as u32,
            is_helper: is_private && used.contains(function.name.as_str()),
        }
    };
    module.functions.iter().map(definition).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_only_if_they_are_mangled() {
        assert_eq!(demangled("_ZN5input1f17h0ced12171a36d261E").as_deref(), Some("input::f"));
        assert_eq!(demangled("_ZN3lib4rotlEjj").as_deref(), Some("lib::rotl(unsigned int, unsigned int)"));
        assert_eq!(demangled("f"), None);
    }

    #[test]
    fn a_definition_has_its_file_and_line() {
        let text = r#"define internal i8 @"\C3\A9"(i8 %x) !dbg !4 {
  ret i8 %x
}
define void @made_up() {
  call i8 @"\C3\A9"(i8 0)
  ret void
}
!4 = distinct !DISubprogram(name: "g", scope: !5, file: !5, line: 7, spFlags: DISPFlagLocalToUnit)
!5 = !DIFile(filename: "a\\b\22.c", directory: ".")"#;
        let [first, second] = &of(&read_output(text).unwrap())[..] else { panic!("there are two") };
        assert_eq!((first.symbol.as_str(), first.line, first.is_helper), (r"\C3\A9", 7, true));
        assert_eq!(first.file, Some("a\\b\".c".into()));
        assert_eq!((second.symbol.as_str(), &second.file), ("made_up", &None));
    }
}
