//! The sources and targets that `verify` and `generalize` are given, each target paired with its source.

use super::args::Verify;
use super::format::Format;
use super::inputs::Inputs;
use super::source::{Named, Source};
use super::{Result, paths, targets};
use crate::check::{self, Comparison, Finding, Side};
use crate::fix::project::{Machine, Stage, Unit};
use crate::ir::{Program, Width};
use crate::llvm::Module;
use crate::lower;
use crate::prove::Prover;
use crate::report;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

const ONE_OR_TWO_FILES: &str = "give a source and a target file, or one file with both";

enum Code<'a> {
    Function(Side<'a>),
    /// An expression or a snippet.
    Program(Box<Program>),
    /// In place of a function that only the source has.
    Absent,
}

/// Code as loop-free scalar logic.
struct Scalar {
    program: Program,
    /// The width of each parameter that is an integer.
    parameters: Vec<Option<Width>>,
}

impl Code<'_> {
    fn scalar(&self) -> std::result::Result<Scalar, String> {
        match self {
            Code::Program(program) => {
                let parameters = program.inputs.iter().map(|input| Some(input.width)).collect();
                Ok(Scalar { program: *program.clone(), parameters })
            }
            Code::Function(Side { module, function }) => {
                let parameters = function.parameters().map(|parameter| function[parameter].width()).collect();
                Ok(Scalar { program: lower::whole(module, function)?.program, parameters })
            }
            Code::Absent => Err("it has no function of this name".into()),
        }
    }
}

type Definition<'a> = Named<Code<'a>>;

fn definition<'a>(name: &str, program: Program) -> Definition<'a> {
    Named { name: name.to_owned(), code: Code::Program(Box::new(program)) }
}

/// A target, with its source if it has one.
pub(super) struct Pair<'a> {
    source: Option<Definition<'a>>,
    target: Definition<'a>,
}

impl Pair<'_> {
    fn of_programs(name: &str, source: Program, target: Program) -> Self {
        Pair { source: Some(definition(name, source)), target: definition(name, target) }
    }

    /// The target's.
    pub fn name(&self) -> &str {
        &self.target.name
    }

    fn programs(&self) -> std::result::Result<[Program; 2], String> {
        let source = self.source.as_ref().ok_or("there is no source of this name")?;
        let old = source.code.scalar().map_err(|reason| format!("the source: {reason}"))?;
        let new = self.target.code.scalar().map_err(|reason| format!("the target: {reason}"))?;
        if old.parameters != new.parameters || old.program.width() != new.program.width() {
            return Err("the source and the target have different types".into());
        }
        Ok([old.program, new.program])
    }

    /// `None` if the verdict would take long, and `may_be_slow` is not set.
    pub fn verify(&self, comparison: &Comparison, may_be_slow: bool, prover: &mut Prover) -> Option<Finding> {
        if let Some(Named { code: Code::Function(source), .. }) = self.source
            && let Code::Function(target) = self.target.code
        {
            return if may_be_slow {
                Some(comparison.decide(source, target, prover))
            } else {
                comparison.try_quickly(source, target, prover)
            };
        }
        if matches!(self.target.code, Code::Absent) {
            return Some(Finding::Unsupported("there is no target of this name".into()));
        }
        Some(match self.programs() {
            Ok([old, new]) => check::compare_programs(&old, &new, &comparison.settings, prover),
            Err(reason) => Finding::Unsupported(reason),
        })
    }
}

/// A file, with its module if it is LLVM text.
struct Parsed<'a> {
    source: &'a Source,
    module: Option<Module<'a>>,
}

impl<'a> Parsed<'a> {
    fn of(source: &'a Source) -> Result<Parsed<'a>> {
        let module = match source.format {
            Format::Llvm => Some(source.module()?),
            Format::Snippets | Format::Souper => None,
            Format::Expressions => {
                let name = &source.name;
                return Err(format!("{name}: this holds expressions; give a source and a target with `-e`").into());
            }
        };
        Ok(Parsed { source, module })
    }

    fn definitions(&self, width: Width) -> Result<Vec<Definition<'_>>> {
        let Some(module) = &self.module else {
            let snippets = self.source.snippets(width)?.into_iter();
            return Ok(snippets.map(|snippet| definition(&snippet.name, snippet.code.program)).collect());
        };
        let mut definitions = Vec::new();
        for function in &module.functions {
            let name = &function.name;
            // A closure's name is only its number, which says nothing of its namesake's job.
            let is_closure = self.source.is_helper(name) && name.contains("{closure");
            if self.source.is_own(name) && !is_closure {
                definitions.push(Named { name: name.clone(), code: Code::Function(Side { module, function }) });
            }
        }
        Ok(definitions)
    }
}

fn by_name<'a>(definitions: impl IntoIterator<Item = Definition<'a>>) -> FxHashMap<String, Definition<'a>> {
    definitions.into_iter().map(|definition| (definition.name.clone(), definition)).collect()
}

/// Each replacement that has a result is a pair.
fn from_souper<'a>(files: &[Source]) -> Result<Vec<Pair<'a>>> {
    let [file] = files else { return Err("a file in Souper's format holds its own pairs, so give it alone".into()) };
    let mut pairs = Vec::new();
    for replacement in file.replacements()? {
        if let Some([source, target]) = replacement.code.pair() {
            pairs.push(Pair::of_programs(&replacement.name, source, target));
        }
    }
    if pairs.is_empty() {
        return Err(format!("{}: expected `cand`, or `infer` with `result`", file.name).into());
    }
    Ok(pairs)
}

/// Pairs each `@tgt` with its `@src`.
fn from_one_file<'a>(file: &'a Parsed, width: Width) -> Result<Vec<Pair<'a>>> {
    let (targets, others): (Vec<Definition>, Vec<Definition>) =
        file.definitions(width)?.into_iter().partition(|definition| definition.name.starts_with("tgt"));
    let mut sources = by_name(others);
    let mut pairs = Vec::new();
    for target in targets {
        let source = sources.remove(&target.name.replacen("tgt", "src", 1));
        if source.is_some() || !file.source.is_helper(&target.name) {
            pairs.push(Pair { source, target });
        }
    }
    if pairs.iter().all(|pair| pair.source.is_none()) {
        let name = &file.source.name;
        return Err(format!("{name}: expected a function `@src` and a function `@tgt`, or a second file").into());
    }
    Ok(pairs)
}

/// Pairs each function of `new` with its namesake in `old`.
fn from_two_files<'a>(old: &'a Parsed, new: &'a Parsed, width: Width) -> Result<Vec<Pair<'a>>> {
    let (old_name, new_name) = (&old.source.name, &new.source.name);
    let targets = new.definitions(width)?;
    let mut sources = by_name(old.definitions(width)?);
    let mut pairs = Vec::new();
    for target in targets {
        let source = sources.remove(&target.name);
        if source.is_some() || !new.source.is_helper(&target.name) {
            pairs.push(Pair { source, target });
        }
    }
    if pairs.iter().all(|pair| pair.source.is_none()) {
        return Err(format!("{new_name}: no function here has a namesake in {old_name}").into());
    }

    let mut unpaired: Vec<Definition> = sources.into_values().collect();
    unpaired.retain(|source| !old.source.is_helper(&source.name));
    // An optimizer drops the functions of a module that it has inlined, but source code loses none by itself.
    if !unpaired.is_empty() && old.source.origin.is_none() {
        note!("note: {} of the functions in {old_name} have no namesake in {new_name}", unpaired.len());
        return Ok(pairs);
    }
    unpaired.sort_by(|a, b| a.name.cmp(&b.name));
    for source in unpaired {
        let target = Named { name: source.name.clone(), code: Code::Absent };
        pairs.push(Pair { source: Some(source), target });
    }
    Ok(pairs)
}

fn from_expressions<'a>(args: &Verify) -> Result<Pair<'a>> {
    let [source, target] = &args.expression[..] else {
        return Err("give `-e` twice: the source, and then the target".into());
    };
    let mut first = args.reading.expression(source)?;
    let second =
        first.beside(target, args.reading.settings()).map_err(|error| error.render("<second expression>", target))?;
    for assumption in &first.notes {
        note!("note: in the second expression, {assumption}");
    }
    Ok(Pair::of_programs("f", first.snippet.program, second))
}

fn read(args: &Verify, path: &Path, stage: Stage) -> Result<Source> {
    let target = args.target.as_deref().unwrap_or("generic");
    if Machine::named(target).is_none() && !["generic", "auto"].contains(&target) {
        return Err(targets::unknown_target(target).into());
    }
    let mut unit = Unit::of(path, &[], Machine::named(target));
    if unit.is_some() && !args.paths.is_empty() {
        let inputs = Inputs::find(&[path.to_owned()], &args.compiling, target, None)?;
        unit = inputs.files.into_iter().find_map(|file| file.unit);
    }
    Source::at_stage(path, unit.as_ref(), stage)
}

impl Verify {
    /// With no other input, `--` only ends the options.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        if !self.paths.is_empty() {
            return Ok(self.paths.clone());
        }
        if self.compiling.flags.len() > 2 {
            return Err(ONE_OR_TWO_FILES.into());
        }
        Ok(self.compiling.flags.iter().map(PathBuf::from).collect())
    }
}

/// Reads the pairs that the arguments name, and gives them to `work` with the name of the targets' file.
pub(super) fn with_pairs<T>(args: &Verify, stage: Stage, work: impl FnOnce(&str, &[Pair]) -> T) -> Result<T> {
    if !args.expression.is_empty() {
        return Ok(work(report::EXPRESSION, &[from_expressions(args)?]));
    }
    let sources = args.files()?.iter().map(|path| read(args, path, stage)).collect::<Result<Vec<_>>>()?;
    let name = &sources.last().ok_or(ONE_OR_TWO_FILES)?.name;
    if sources.iter().any(|source| source.format == Format::Souper) {
        return Ok(work(name, &from_souper(&sources)?));
    }
    let parsed = sources.iter().map(Parsed::of).collect::<Result<Vec<_>>>()?;
    let mut pairs = match &parsed[..] {
        [both] => from_one_file(both, args.reading.width)?,
        [old, new] => from_two_files(old, new, args.reading.width)?,
        _ => return Err(ONE_OR_TWO_FILES.into()),
    };
    pairs.retain(|pair| pair.source.iter().chain([&pair.target]).any(|side| args.functions.has(&side.name)));
    if pairs.is_empty() {
        args.functions.none_found().map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(work(name, &pairs))
}

/// A source and a target for `generalize`, under the source's name.
pub(super) struct ProgramPair {
    pub file: String,
    pub name: String,
    /// The source and the target, or why they cannot be compared.
    pub programs: std::result::Result<[Program; 2], String>,
}

pub(super) fn program_pairs(args: &Verify) -> Result<Vec<ProgramPair>> {
    with_pairs(args, Stage::Optimized, |last_file, pairs| {
        let file = args.paths.first().map_or(last_file.to_owned(), |path| paths::name(path));
        let name = |pair: &Pair| pair.source.as_ref().unwrap_or(&pair.target).name.clone();
        pairs
            .iter()
            .map(|pair| ProgramPair { file: file.clone(), name: name(pair), programs: pair.programs() })
            .collect()
    })
}
