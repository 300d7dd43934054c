//! One input, as LLVM text or as snippets.

use super::inputs::File;
use super::{Result, files};
use crate::ir::Width;
use crate::llvm;
use crate::project::{Origin, Platform, Stage, Unit, tools};
use crate::syntax::sexp::{self, Snippet};
use std::path::Path;

pub(super) struct Source {
    pub name: String,
    pub text: String,
    pub is_sexp: bool,
    /// If the text is a compiler's, what it was made from.
    pub origin: Option<Origin>,
}

/// Of a file whose name does not say.
fn looks_like_snippets(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    lines.find(|line| !line.is_empty() && !line.starts_with(';')).is_some_and(|line| line.starts_with('('))
}

impl Source {
    pub fn of(file: &File) -> Result<Source> {
        Source::at_stage(&file.path, file.unit.as_ref(), Stage::Scalar)
    }

    pub fn at_stage(path: &Path, unit: Option<&Unit>, stage: Stage) -> Result<Source> {
        let name = files::name(path);
        // Of a missing file, our own message is clearer than a compiler's.
        if let Some(unit) = unit.filter(|_| path.is_file()) {
            return Source::compile(name, unit, stage);
        }
        let extension = files::extension(path);
        let text = match extension.as_str() {
            "bc" if path.is_file() => tools::run("llvm-dis", &["-o", "-"], path)?,
            _ => files::read(path)?,
        };
        let is_sexp = extension == "sexp" || (extension != "ll" && looks_like_snippets(&text));
        Ok(Source { name, text, is_sexp, origin: None })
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
        Ok(Source { name, text: compiled.text, is_sexp: false, origin: Some(compiled.origin) })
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
    pub fn snippets(&self, width: Width) -> Result<Vec<(String, Snippet)>> {
        let snippets = sexp::read(&self.text, width).map_err(|error| error.render(&self.name, &self.text))?;
        let mut named = Vec::new();
        for (index, snippet) in snippets.into_iter().enumerate() {
            let name = snippet.name.clone().unwrap_or_else(|| format!("term{}", index + 1));
            named.push((name, snippet));
        }
        Ok(named)
    }
}
