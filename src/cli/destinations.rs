//! Where the result of each input of `optimize` goes.

use super::args::Optimize;
use super::files;
use super::plan::{Content, Plan};
use anyhow::{Result, bail};
use bitsat::Form;
use bitsat::project::{InputFile, Inputs, paths};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

const INPUT_EXTENSIONS: [&str; 8] = ["ll", "sexp", "bc", "c", "cc", "cpp", "cxx", "rs"];

/// By the input's path.
pub(super) type Destinations = FxHashMap<PathBuf, PathBuf>;

/// The form of a file's result, if that may differ from the file's own.
fn new_form(args: &Optimize, file: &InputFile) -> Option<Form> {
    let is_translated = file.is_source_code() || file.extension == "bc";
    if is_translated {
        return Some(args.emit.unwrap_or(Form::Ll));
    }
    args.emit.filter(|form| form.extension() != file.extension)
}

/// Whether another input, of this run or of a later one, could have the same name but for its extension.
fn has_namesake(file: &InputFile) -> bool {
    let own = paths::extension(&file.path);
    file.is_header() || INPUT_EXTENSIONS.iter().any(|&other| other != own && file.path.with_extension(other).exists())
}

/// A result in a new form takes that form's extension in place of its own.
fn short_name(args: &Optimize, file: &InputFile) -> PathBuf {
    match new_form(args, file) {
        Some(form) if form.extension() != paths::extension(&file.path) => {
            file.relative.with_extension(form.extension())
        }
        _ => file.relative.clone(),
    }
}

/// As [`short_name`], but the new extension comes after the old one.
fn long_name(args: &Optimize, file: &InputFile) -> PathBuf {
    let mut name = file.relative.clone().into_os_string();
    if let Some(form) = new_form(args, file)
        && form.extension() != paths::extension(&file.path)
    {
        name.push(format!(".{}", form.extension()));
    }
    name.into()
}

fn in_folder(args: &Optimize, inputs: &Inputs, folder: &Path) -> Destinations {
    let mut claims: FxHashMap<PathBuf, usize> = FxHashMap::default();
    for file in &inputs.files {
        *claims.entry(short_name(args, file)).or_default() += 1;
    }
    let mut destinations = Destinations::default();
    for file in &inputs.files {
        let mut name = short_name(args, file);
        if claims[&name] > 1 || has_namesake(file) {
            name = long_name(args, file);
        }
        destinations.insert(file.path.clone(), folder.join(name));
    }
    destinations
}

/// Empty if there is no `-o`.
pub(super) fn choose(args: &Optimize, inputs: &Inputs) -> Result<Destinations> {
    let Some(output) = &args.output else {
        if !inputs.is_single && !args.check && args.proving.report.is_none() {
            bail!("several inputs need `-o FOLDER`, `--check` or `--report FILE`");
        }
        return Ok(Destinations::default());
    };
    if inputs.is_single && !paths::names_folder(output) {
        return Ok(inputs.files.iter().map(|file| (file.path.clone(), output.clone())).collect());
    }
    if output.is_file() || files::is_stream(output) {
        bail!("{}: several inputs need a folder", output.display());
    }
    Ok(in_folder(args, inputs, output))
}

pub(super) fn add_to_plan(plan: &mut Plan, args: &Optimize, inputs: &Inputs, destinations: &Destinations) {
    for file in &inputs.files {
        let Some(destination) = destinations.get(&file.path) else { continue };
        if let Some(form) = new_form(args, file) {
            plan.converts(&file.path, destination, form.into());
            continue;
        }
        // Where the input's name does not give its format, it is not known yet, and the output's name may say either.
        let is_text = |content: &Content| matches!(content, Content::Llvm | Content::Snippets);
        let content = Content::named_by(&file.path).or(Content::named_by(destination)).filter(is_text);
        let content = content.unwrap_or(Content::Other);
        if args.check {
            plan.converts(&file.path, destination, content);
        } else {
            plan.rewrites(&file.path, destination, content);
        }
    }
}
