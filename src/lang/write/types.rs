//! The languages that are written, and their integer types.

use crate::ir::Width;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    C,
    Cpp,
    Rust,
}

impl Language {
    pub fn of(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?;
        match extension.to_lowercase().as_str() {
            // To a compiler, `.C` is C++.
            "c" | "h" if extension.chars().all(char::is_lowercase) => Some(Language::C),
            "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" => Some(Language::Cpp),
            "rs" => Some(Language::Rust),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IntType {
    /// As the source writes it.
    pub name: String,
    pub width: Width,
    pub is_signed: bool,
}

impl IntType {
    pub fn new(name: impl Into<String>, bits: u32, is_signed: bool) -> IntType {
        IntType { name: name.into(), width: Width::of(bits), is_signed }
    }

    pub fn bits(&self) -> u32 {
        self.width.bits()
    }

    pub fn is_bool(&self) -> bool {
        self.width == Width::BOOL
    }

    pub fn is_like(&self, other: &IntType) -> bool {
        self.width == other.width && self.is_signed == other.is_signed
    }
}
