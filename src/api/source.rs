//! One input as text, and the format that it is in.

use super::inputs::InputFile;
use super::{Error, Event, Optimizer};
use crate::fix::project::{self, Origin, Platform, Stage, paths, tools};
use crate::ir::Width;
use crate::lang::sexp;
use crate::llvm;
use std::path::Path;

/// The name of a source that is one expression.
pub const EXPRESSION: &str = "<expression>";

/// How the first statement of LLVM text starts, unless that names a type.
const LLVM_STARTS: [&str; 10] = [
    "define ",
    "declare ",
    "target triple",
    "target datalayout",
    "source_filename",
    "attributes #",
    "module asm",
    "@",
    "$",
    "!",
];

/// What a text is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// LLVM's textual IR.
    Llvm,
    /// S-expressions.
    Snippets,
    /// Souper's replacements.
    Souper,
    /// One expression a line, or one pasted function.
    Expressions,
}

impl Format {
    /// The extension says which it is, and failing that, the text's first statement does.
    pub fn of(extension: &str, text: &str) -> Format {
        let first = text
            .split(crate::lang::LINE_ENDS)
            .map(str::trim_start)
            .find(|line| !line.is_empty() && !line.starts_with(';'));
        // The width is not known here, and a snippet's numbers or casts may need a large one.
        let are_snippets = || [Width::I32, Width::MAX].into_iter().any(|width| sexp::read(text, width).is_ok());
        // Expressions may start with `@`, `$` or `!` too.
        let is_llvm = |line: &str| {
            let is_plain = line.starts_with(char::is_alphabetic) || line.contains(" = ") && llvm::read(text).is_ok();
            line.contains("= type ") || (is_plain && LLVM_STARTS.iter().any(|start| line.starts_with(start)))
        };
        match (extension, first) {
            ("ll" | "bc", _) => Format::Llvm,
            ("sexp", _) => Format::Snippets,
            ("opt", _) => Format::Souper,
            ("expr", _) => Format::Expressions,
            (_, None) => Format::Llvm,
            (_, Some(line)) if is_llvm(line) => Format::Llvm,
            (_, Some(line)) if line.starts_with('%') => Format::Souper,
            (_, Some(line)) if line.starts_with("(snippet") || (line.starts_with('(') && are_snippets()) => {
                Format::Snippets
            }
            _ => Format::Expressions,
        }
    }
}

/// What source code is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// As a release build would, but with no vector code or partly unrolled loop, which only hide what it does.
    Optimize,
    /// With the source's own meaning: no undefined behaviour is lost or exploited.
    Verify,
    /// As a release build would.
    Generalize,
}

/// A text to optimize, verify or analyze.
pub struct Source {
    /// What errors and reports call it.
    pub name: String,
    /// Of source code, this is the LLVM text that its compiler made.
    pub text: String,
    /// What the text is written in.
    pub format: Format,
    /// If it is one expression, what is assumed of its inputs.
    pub(super) assumptions: Option<Vec<String>>,
    /// If the text is a compiler's, what it was made from.
    pub(crate) origin: Option<Origin>,
}

/// A file's text, or for `-` standard input's, without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, Error> {
    project::read_text(path).map_err(Error::input)
}

impl Source {
    /// A text in this format.
    pub fn new(name: &str, text: impl Into<String>, format: Format) -> Source {
        Source { name: name.to_owned(), text: text.into(), format, assumptions: None, origin: None }
    }

    /// One expression, in C-style infix or as an s-expression, with conditions on its inputs such as `n < 32`.
    pub fn expression(text: &str, assumptions: &[String]) -> Source {
        Source { assumptions: Some(assumptions.to_vec()), ..Source::new(EXPRESSION, text, Format::Expressions) }
    }

    /// Whether a function is the user's, and not from a system header or another crate.
    pub(super) fn is_own(&self, function: &str) -> bool {
        self.origin.as_ref().is_none_or(|origin| origin.own_functions.contains_key(function))
    }

    /// Whether a function is private to its source file and used there, so that its callers stand for it.
    pub(super) fn is_helper(&self, function: &str) -> bool {
        let definition = self.origin.as_ref().and_then(|origin| origin.own_functions.get(function));
        definition.is_some_and(|definition| definition.is_helper)
    }

    pub(super) fn module(&self) -> Result<llvm::Module<'_>, Error> {
        llvm::read(&self.text).map_err(Error::within(&self.name, &self.text))
    }
}

impl Optimizer {
    /// The module that the compiler alone makes of source code. [`Optimizer::read`] stops it before it vectorizes, and a
    /// second run of its passes does not always make up for that, so this is the one to keep if nothing was improved.
    pub fn as_compiled(&self, source: &Source) -> Result<Option<String>, Error> {
        let compile = |origin: &Origin| origin.unit.compile_on(origin.platform, Stage::Optimized, &[]);
        let compiled = self.install(|| source.origin.as_ref().map(compile).transpose());
        Ok(compiled.map_err(|error| Error::tool(format!("{}: {error}", source.name)))?.map(|compiled| compiled.text))
    }

    /// Reads a file, or has it compiled.
    pub fn read(&self, file: &InputFile, purpose: Purpose) -> Result<Source, Error> {
        let (path, name) = (&file.path, paths::name(&file.path));
        if path == "-" && (file.is_source_code() || file.extension == "bc") {
            return Err(Error::input(format!("{name}: source code and bitcode must be in a file")));
        }
        // Of a missing file, our own message is clearer than a compiler's.
        let Some(unit) = file.unit.as_ref().filter(|_| path.is_file()) else {
            let text = match file.extension.as_str() {
                "bc" if path.is_file() => tools::run("llvm-dis", &["-o", "-"], path).map_err(Error::tool)?,
                _ => read_text(path)?,
            };
            let format = self.install(|| Format::of(&file.extension, &text));
            return Ok(Source::new(&name, text, format));
        };
        let stage = match purpose {
            Purpose::Optimize => Stage::Scalar,
            Purpose::Verify => Stage::AsWritten,
            Purpose::Generalize => Stage::Optimized,
        };
        let compiled = self.install(|| unit.compile(stage)).map_err(|error| Error::tool(format!("{name}: {error}")))?;
        if let Some(machine) = unit.machine.as_ref().filter(|_| compiled.origin.platform == Platform::Host) {
            let triple = &machine.triple;
            self.tell(Event::Warning(&format!(
                "{name}: it does not compile for {triple} here, so it has this machine's libraries and sizes"
            )));
        }
        Ok(Source { origin: Some(compiled.origin), ..Source::new(&name, compiled.text, Format::Llvm) })
    }
}
