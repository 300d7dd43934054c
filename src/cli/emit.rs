//! Results in another form than their input's. Only what is one term can be written so.

use super::args::Form;
use super::format::Format;
use super::plan::Content;
use crate::engine::tactics::never_true;
use crate::ir::Width;
use crate::lang::llvm::ModuleWriter;
use crate::lang::source::{self, Language};
use crate::lang::{forms, sexp, speculate};
use crate::rewrite::{Item, Status};

fn why_left_out(item: &Item) -> &'static str {
    if matches!(item.status, Status::Failed(_)) { "it gave an error" } else { "it is not loop-free integer logic" }
}

fn as_source(language: Language, items: &[Item]) -> String {
    let mut definitions = Vec::new();
    for item in items {
        let program = item.program.as_ref().map(|(program, _)| program);
        definitions.push((item.name.as_str(), program.ok_or(why_left_out(item))));
    }
    source::write(language, &definitions, &never_true)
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

impl Format {
    /// What `--emit` calls it.
    pub fn form(self) -> Option<Form> {
        match self {
            Format::Llvm => Some(Form::Ll),
            Format::Snippets => Some(Form::Sexp),
            _ => None,
        }
    }
}

impl Form {
    pub fn extension(self) -> &'static str {
        match self {
            Form::Ll => "ll",
            Form::Sexp => "sexp",
            Form::C => "c",
            Form::Rust => "rs",
        }
    }

    pub fn content(self) -> Content {
        match self {
            Form::Ll => Content::Llvm,
            Form::Sexp => Content::Snippets,
            Form::C => Content::C,
            Form::Rust => Content::Rust,
        }
    }

    pub fn write(self, items: &[Item], width: Width) -> String {
        match self {
            Form::Ll => as_module(items),
            Form::Sexp => items.iter().map(|item| as_snippet(item, width)).collect::<Vec<_>>().join("\n"),
            Form::C => as_source(Language::C, items),
            Form::Rust => as_source(Language::Rust, items),
        }
    }
}
