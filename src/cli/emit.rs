//! Results in another form than their input's. Only what is one term can be written so.

use super::args::Form;
use crate::ir::Width;
use crate::llvm::write::ModuleWriter;
use crate::optimize::Item;
use crate::syntax::source::{self, Language};
use crate::syntax::{forms, sexp};

const REASON: &str = "it is not loop-free integer logic";

impl Form {
    pub fn extension(self) -> &'static str {
        match self {
            Form::Ll => "ll",
            Form::Sexp => "sexp",
            Form::C => "c",
            Form::Rust => "rs",
        }
    }

    pub fn write(self, items: &[Item], width: Width) -> String {
        let definitions = items
            .iter()
            .map(|item| (item.name.as_str(), item.program.as_ref().map(|(program, _)| program).ok_or(REASON)));
        match self {
            Form::C => source::write(Language::C, &definitions.collect::<Vec<_>>()),
            Form::Rust => source::write(Language::Rust, &definitions.collect::<Vec<_>>()),
            Form::Sexp => {
                let snippet = |item: &Item| match &item.program {
                    Some((program, assumed)) => sexp::write(Some(&item.name), program, assumed, width) + "\n",
                    None => format!("; {} is left out: {REASON}.\n", forms::as_atom(&item.name)),
                };
                items.iter().map(snippet).collect::<Vec<_>>().join("\n")
            }
            Form::Ll => {
                let mut module = ModuleWriter::default();
                for item in items {
                    if let Some((program, assumed)) = &item.program {
                        let (program, assumed) = crate::syntax::speculate::without_guarded_traps(program, assumed);
                        module.function(&item.name, &program, &assumed);
                    }
                }
                module.finish()
            }
        }
    }
}
