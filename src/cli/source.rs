//! One input as text, and the format that it is in.

use super::format::Format;
use super::inputs::File;
use super::{Result, files, paths};
use crate::fix::project::{Origin, Platform, Stage, Unit, tools};
use crate::ir::Width;
use crate::lang::sexp::{self, Snippet};
use crate::lang::souper::{self, Replacement};
use crate::llvm;
use std::path::Path;

/// A snippet or a replacement, with what reports call it.
pub(super) struct Named<T> {
    pub name: String,
    pub code: T,
}

pub(super) struct Source {
    pub name: String,
    pub text: String,
    pub format: Format,
    /// If the text is a compiler's, what it was made from.
    pub origin: Option<Origin>,
}

impl Source {
    pub fn of(file: &File) -> Result<Source> {
        Source::at_stage(&file.path, file.unit.as_ref(), Stage::Scalar)
    }

    pub fn at_stage(path: &Path, unit: Option<&Unit>, stage: Stage) -> Result<Source> {
        let name = paths::name(path);
        // Of a missing file, our own message is clearer than a compiler's.
        if let Some(unit) = unit
            && path.is_file()
        {
            return Source::compile(name, unit, stage);
        }
        let is_bitcode = paths::extension(path) == "bc" && path.is_file();
        let text = if is_bitcode { tools::run("llvm-dis", &["-o", "-"], path)? } else { files::read(path)? };
        Ok(Source { name, format: Format::of(path, &text), text, origin: None })
    }

    fn compile(name: String, unit: &Unit, stage: Stage) -> Result<Source> {
        let compiled = unit.compile(stage).map_err(|error| format!("{name}: {error}"))?;
        if let Some(machine) = unit.machine
            && compiled.origin.platform == Platform::Host
        {
            let target = machine.name;
            note!(
                "warning: {name}: it does not compile for {target} here, so it has this machine's libraries and sizes"
            );
        }
        Ok(Source { name, text: compiled.text, format: Format::Llvm, origin: Some(compiled.origin) })
    }

    /// Whether a function is the user's, and not from a system header or another crate.
    pub fn is_own(&self, function: &str) -> bool {
        self.origin.as_ref().is_none_or(|origin| origin.own_functions.contains_key(function))
    }

    /// Whether a function is private to its source file and used there, so that its callers stand for it.
    pub fn is_helper(&self, function: &str) -> bool {
        let definition = self.origin.as_ref().and_then(|origin| origin.own_functions.get(function));
        definition.is_some_and(|definition| definition.is_helper)
    }

    pub fn module(&self) -> Result<llvm::Module<'_>> {
        llvm::read(&self.text).map_err(|error| error.render(&self.name, &self.text).into())
    }

    /// Each snippet, with its name or else its place in the file.
    pub fn snippets(&self, width: Width) -> Result<Vec<Named<Snippet>>> {
        let snippets = sexp::read(&self.text, width).map_err(|error| error.render(&self.name, &self.text))?;
        let mut named = Vec::new();
        for (index, snippet) in snippets.into_iter().enumerate() {
            let name = snippet.name.clone().unwrap_or_else(|| format!("term{}", index + 1));
            named.push(Named { name, code: snippet });
        }
        Ok(named)
    }

    /// Each replacement in Souper's format, named by its place in the file.
    pub fn replacements(&self) -> Result<Vec<Named<Replacement>>> {
        let replacements = souper::read(&self.text).map_err(|error| error.render(&self.name, &self.text))?;
        let mut named = Vec::new();
        for (index, replacement) in replacements.into_iter().enumerate() {
            named.push(Named { name: format!("replacement{}", index + 1), code: replacement });
        }
        Ok(named)
    }

    /// The line break that new text should have.
    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }
}
