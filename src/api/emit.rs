//! Results in another form than their input's. Only what is one term can be written so.

use super::{Optimization, Optimizer};
use crate::ir::Width;
use crate::lang::llvm::ModuleWriter;
use crate::lang::write::{self, Language};
use crate::lang::{forms, sexp, speculate};
use crate::rewrite::{Item, Status};

/// A notation that results can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Form {
    /// LLVM text
    Ll,
    /// S-expressions
    Sexp,
    /// C functions, for GCC or clang
    C,
    /// Rust functions
    Rust,
}

fn why_left_out(item: &Item) -> &'static str {
    if matches!(item.status, Status::Failed(_)) { "it gave an error" } else { "it is not loop-free integer logic" }
}

fn as_source(language: Language, items: &[Item]) -> String {
    let mut definitions = Vec::new();
    for item in items {
        let program = item.program.as_ref().map(|(program, _)| program);
        definitions.push((item.name.as_str(), program.ok_or(why_left_out(item))));
    }
    write::functions(language, &definitions)
}

fn as_snippet(item: &Item, width: Width) -> String {
    match &item.program {
        Some((program, assumed)) => sexp::write(Some(&item.name), program, assumed, width) + "\n",
        None => format!("; {} is left out: {}.\n", forms::as_atom(&item.name), why_left_out(item)),
    }
}

fn as_module(items: &[Item]) -> String {
    let mut module = ModuleWriter::default();
    for item in items {
        if let Some((program, assumed)) = &item.program {
            let (program, assumed) = speculate::without_guarded_traps(program, assumed);
            module.function(&item.name, &program, &assumed);
        }
    }
    module.finish()
}

impl Form {
    /// Of a file in this form.
    pub fn extension(self) -> &'static str {
        match self {
            Form::Ll => "ll",
            Form::Sexp => "sexp",
            Form::C => "c",
            Form::Rust => "rs",
        }
    }
}

impl Optimizer {
    /// Each result that is loop-free integer logic, as a function or a snippet of its own.
    pub fn emit(&self, Optimization { items, .. }: &Optimization, form: Form) -> String {
        self.install(|| match form {
            Form::Ll => as_module(items),
            Form::Sexp => items.iter().map(|item| as_snippet(item, self.width)).collect::<Vec<_>>().join("\n"),
            Form::C => as_source(Language::C, items),
            Form::Rust => as_source(Language::Rust, items),
        })
    }
}
