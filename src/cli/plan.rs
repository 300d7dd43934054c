//! The files that a run will read and write, checked before any work so that no output destroys something.

use super::files;
use anyhow::{Result, anyhow, bail};
use bitsat::Form;
use bitsat::project::{is_build_file, paths};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Llvm,
    Bitcode,
    Snippets,
    C,
    Rust,
    Rules,
    RuleJson,
    /// A `Cargo.toml` or a `compile_commands.json`.
    Build,
    Report,
    Drawing,
    /// Text with no extension of its own.
    Other,
}

impl From<Form> for Content {
    fn from(form: Form) -> Content {
        match form {
            Form::Ll => Content::Llvm,
            Form::Sexp => Content::Snippets,
            Form::C => Content::C,
            Form::Rust => Content::Rust,
        }
    }
}

impl Content {
    /// What a file's name says that it holds, if that is something that people write or build.
    pub fn named_by(path: &Path) -> Option<Content> {
        if is_build_file(path) {
            return Some(Content::Build);
        }
        match paths::extension(path).as_str() {
            "ll" => Some(Content::Llvm),
            "bc" => Some(Content::Bitcode),
            "sexp" => Some(Content::Snippets),
            "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "hxx" => Some(Content::C),
            "rs" => Some(Content::Rust),
            "rules" => Some(Content::Rules),
            _ => None,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Content::Llvm => "LLVM text",
            Content::Bitcode => "bitcode",
            Content::Snippets => "s-expressions",
            Content::C => "C or C++",
            Content::Rust => "Rust",
            Content::Rules => "rules",
            Content::RuleJson => "rule JSON",
            Content::Build => "build settings",
            Content::Report => "the report",
            Content::Drawing => "the drawing",
            Content::Other => "the result",
        }
    }
}

struct Output {
    path: PathBuf,
    content: Content,
    /// The input that it is made from, if there is just one.
    origin: Option<PathBuf>,
    /// Whether it holds all that its origin does, in the same format, and so may take its place.
    may_replace_origin: bool,
}

impl Output {
    fn description(&self) -> String {
        match &self.origin {
            Some(origin) => format!("the result of {}", paths::name(origin)),
            None => self.content.description().to_owned(),
        }
    }
}

#[derive(Default)]
pub(super) struct Plan {
    /// Each input's name as it was given, by its real path.
    inputs: FxHashMap<PathBuf, PathBuf>,
    outputs: Vec<Output>,
}

impl Plan {
    pub fn reads(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        for path in paths {
            let path = path.as_ref();
            self.inputs.insert(paths::real_path(path), path.to_owned());
        }
    }

    /// An output that may replace no input.
    pub fn writes(&mut self, path: Option<&Path>, content: Content) {
        if let Some(path) = path {
            self.outputs.push(Output { path: path.to_owned(), content, origin: None, may_replace_origin: false });
        }
    }

    /// A result of `input` that may not take its place.
    pub fn converts(&mut self, input: &Path, output: &Path, content: Content) {
        let origin = Some(input.to_owned());
        self.outputs.push(Output { path: output.to_owned(), content, origin, may_replace_origin: false });
    }

    /// A new version of `input`, which may be written over it.
    pub fn rewrites(&mut self, input: &Path, output: &Path, content: Content) {
        let origin = Some(input.to_owned());
        self.outputs.push(Output { path: output.to_owned(), content, origin, may_replace_origin: true });
    }

    pub fn check(&self) -> Result<()> {
        let mut taken: FxHashMap<PathBuf, &Output> = FxHashMap::default();
        for output in self.outputs.iter().filter(|output| !files::is_stream(&output.path)) {
            let place = paths::real_path(&output.path);
            self.check_output(output, &place)?;
            if let Some(other) = taken.insert(place, output) {
                let (first, second) = (other.description(), output.description());
                bail!("{}: both {first} and {second} would go here", output.path.display());
            }
        }
        Ok(())
    }

    fn check_output(&self, output: &Output, place: &Path) -> Result<()> {
        let shown = output.path.display();
        if place.is_dir() || paths::names_folder(&output.path) {
            bail!("{shown}: this is a folder, so {} cannot go here", output.description());
        }
        if let Some(file) = place.ancestors().skip(1).find(|ancestor| ancestor.is_file()) {
            bail!("{shown}: {} is a file, and not a folder", paths::shortened(file).display());
        }
        let is_origin = output.origin.as_deref().is_some_and(|origin| paths::real_path(origin) == place);
        if is_origin && output.may_replace_origin {
            return Ok(());
        }
        let content = output.content.description();
        if let Some(input) = self.inputs.get(place) {
            let replacement = if is_origin { content.to_owned() } else { output.description() };
            bail!("{shown}: {replacement} would replace the input {}", input.display());
        }
        // `-o *.c` with the output's name forgotten makes an output of the first source.
        match Content::named_by(place) {
            Some(held) if held != output.content && place.is_file() => {
                Err(anyhow!("{shown}: {content} would replace this file of {}", held.description()))
            }
            _ => Ok(()),
        }
    }
}
