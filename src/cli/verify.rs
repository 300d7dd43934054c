//! `bitsat verify`.

use super::args::Verify;
use super::inputs::Inputs;
use super::source::Source;
use super::{Exit, Result, progress, settings, verdicts};
use crate::check::{self, Finding, Settings, Side};
use crate::ir::{Program, Width};
use crate::llvm::Module;
use crate::lower;
use crate::project::{Language, Machine, Stage};
use crate::prove::Prover;
use crate::report::Entry;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

#[derive(Clone)]
enum Code<'a> {
    Function(Side<'a>),
    /// An expression or a snippet.
    Program(Box<Program>),
    /// In place of a function that only the source has.
    Absent,
}

#[derive(Clone)]
struct Unit<'a> {
    name: String,
    code: Code<'a>,
}

/// A target, with its source if it has one.
struct Pair<'a> {
    source: Option<Unit<'a>>,
    target: Unit<'a>,
}

impl<'a> Unit<'a> {
    fn of(name: &str, program: Program) -> Unit<'a> {
        Unit { name: name.to_owned(), code: Code::Program(Box::new(program)) }
    }

    /// It as loop-free scalar logic, and the type of each parameter.
    fn scalar(&self) -> std::result::Result<(Program, Vec<Option<Width>>), String> {
        match &self.code {
            Code::Program(program) => {
                Ok((*program.clone(), program.inputs.iter().map(|input| Some(input.width)).collect()))
            }
            Code::Absent => Err("it has no function of this name".into()),
            Code::Function(Side { module, function }) => {
                let parameters = function.parameters().map(|parameter| function[parameter].width()).collect();
                Ok((lower::whole(module, function)?.program, parameters))
            }
        }
    }
}

impl Pair<'_> {
    fn of_programs(name: &str, source: Program, target: Program) -> Self {
        Pair { source: Some(Unit::of(name, source)), target: Unit::of(name, target) }
    }

    fn programs(&self) -> std::result::Result<[Program; 2], String> {
        let source = self.source.as_ref().ok_or("there is no source of this name")?;
        let (old, old_parameters) = source.scalar().map_err(|reason| format!("the source: {reason}"))?;
        let (new, new_parameters) = self.target.scalar().map_err(|reason| format!("the target: {reason}"))?;
        if old_parameters != new_parameters || old.width() != new.width() {
            return Err("the source and the target have different types".into());
        }
        Ok([old, new])
    }

    fn verify(&self, settings: &Settings, prover: &mut Prover) -> Finding {
        if let (Some(Code::Function(source)), Code::Function(target)) =
            (self.source.as_ref().map(|unit| &unit.code), &self.target.code)
        {
            return check::compare(*source, *target, settings, prover);
        }
        if matches!(self.target.code, Code::Absent) {
            return Finding::Unsupported("there is no target of this name".into());
        }
        match self.programs() {
            Ok([old, new]) => check::compare_programs(&old, &new, settings, prover),
            Err(reason) => Finding::Unsupported(reason),
        }
    }
}

fn units<'a>(source: &Source, module: Option<&'a Module>, width: Width) -> Result<Vec<Unit<'a>>> {
    let Some(module) = module else {
        return Ok(source
            .snippets(width)?
            .into_iter()
            .map(|(name, snippet)| Unit::of(&name, snippet.program))
            .collect());
    };
    // A closure's name is only its number, which says nothing of its namesake's job.
    let is_subject = |name: &str| source.is_own(name) && !(source.is_helper(name) && name.contains("{closure"));
    let functions = module.functions.iter().filter(|function| is_subject(&function.name));
    Ok(functions
        .map(|function| Unit { name: function.name.clone(), code: Code::Function(Side { module, function }) })
        .collect())
}

/// Each replacement that has a result is a pair.
fn from_souper<'a>(files: &[Source]) -> Result<Vec<Pair<'a>>> {
    let [file] = files else { return Err("a file in Souper's format holds its own pairs, so give it alone".into()) };
    let mut pairs = Vec::new();
    for (name, replacement) in file.replacements()? {
        if let Some([source, target]) = replacement.pair() {
            pairs.push(Pair::of_programs(&name, source, target));
        }
    }
    if pairs.is_empty() {
        return Err(format!("{}: expected `cand`, or `infer` with `result`", file.name).into());
    }
    Ok(pairs)
}

/// Pairs each function of the last file with its namesake in the first, or in one file each `@tgt` with its `@src`.
fn from_files<'a>(files: &[Source], modules: &'a [Option<Module>], width: Width) -> Result<Vec<Pair<'a>>> {
    let (first, last) = (&files[0], &files[files.len() - 1]);
    let is_one_file = files.len() == 1;
    let mut targets = units(last, modules[files.len() - 1].as_ref(), width)?;
    let sources = if is_one_file { targets.clone() } else { units(first, modules[0].as_ref(), width)? };
    let mut sources: FxHashMap<String, Unit> = sources.into_iter().map(|unit| (unit.name.clone(), unit)).collect();
    targets.retain(|target| !is_one_file || target.name.starts_with("tgt"));
    let mut pairs = Vec::new();
    for target in targets {
        let namesake = if is_one_file { target.name.replacen("tgt", "src", 1) } else { target.name.clone() };
        let source = sources.remove(&namesake);
        if source.is_some() || !last.is_helper(&target.name) {
            pairs.push(Pair { source, target });
        }
    }
    if pairs.iter().all(|pair| pair.source.is_none()) {
        if is_one_file {
            return Err(
                format!("{}: expected a function `@src` and a function `@tgt`, or a second file", last.name).into()
            );
        }
        return Err(format!("{}: no function here has a namesake in {}", last.name, first.name).into());
    }
    let mut unpaired: Vec<Unit> = sources.into_values().filter(|unit| !first.is_helper(&unit.name)).collect();
    if is_one_file || unpaired.is_empty() {
        return Ok(pairs);
    }
    // An optimizer drops the functions of a module that it has inlined, but source code loses none by itself.
    if first.origin.is_none() {
        note!("note: {} of the functions in {} have no namesake in {}", unpaired.len(), first.name, last.name);
        return Ok(pairs);
    }
    unpaired.sort_by(|a, b| a.name.cmp(&b.name));
    for source in unpaired {
        let target = Unit { name: source.name.clone(), code: Code::Absent };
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
        return Err(settings::unknown_target(target).into());
    }
    let mut unit = crate::project::Unit::of(path, &[], Machine::named(target));
    if unit.is_some() && !args.paths.is_empty() {
        let inputs = Inputs::find(&[path.to_owned()], &args.compiling, target, None)?;
        unit = inputs.files.into_iter().find_map(|file| file.unit);
    }
    Source::at_stage(path, unit.as_ref(), stage)
}

/// With no other input, `--` only ends the options.
fn paths(args: &Verify) -> Result<Vec<PathBuf>> {
    if !args.paths.is_empty() {
        return Ok(args.paths.clone());
    }
    if args.compiling.flags.len() > 2 {
        return Err("give a source and a target file, or one file with both".into());
    }
    Ok(args.compiling.flags.iter().map(PathBuf::from).collect())
}

/// Reads the pairs that the arguments name, and gives them to `work` with the name of the targets' file.
fn with_pairs<T>(args: &Verify, stage: Stage, work: impl FnOnce(&str, &[Pair]) -> T) -> Result<T> {
    if !args.expression.is_empty() {
        return Ok(work("<expression>", &[from_expressions(args)?]));
    }
    let files = paths(args)?.iter().map(|path| read(args, path, stage)).collect::<Result<Vec<_>>>()?;
    let name = &files[files.len() - 1].name;
    if files.iter().any(Source::is_souper) {
        return Ok(work(name, &from_souper(&files)?));
    }
    let modules = files.iter().map(|file| if file.is_sexp { Ok(None) } else { file.module().map(Some) });
    let modules = modules.collect::<Result<Vec<_>>>()?;
    Ok(work(name, &from_files(&files, &modules, args.reading.width)?))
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
        let file = args.paths.first().map_or(last_file.to_owned(), |path| super::files::name(path));
        let name = |pair: &Pair| pair.source.as_ref().unwrap_or(&pair.target).name.clone();
        pairs
            .iter()
            .map(|pair| ProgramPair { file: file.clone(), name: name(pair), programs: pair.programs() })
            .collect()
    })
}

pub(super) fn run(args: &Verify) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let mut plan = args.proving.plan();
    let paths = paths(args)?;
    plan.reads(paths.iter().chain(&args.compiling.database));
    plan.check()?;
    // C and Rust have no way to pass undef.
    let is_source_code = paths.iter().any(|path| Language::of(path).is_some());
    let settings = Settings { undef: !args.no_undef && !is_source_code, unroll: args.unroll.map(usize::from) };
    let entries: Vec<Entry> = with_pairs(args, Stage::AsWritten, |file, pairs| {
        let verify = |pair: &Pair| {
            let mut prover = prover.clone();
            let entry = Entry::compared(&pair.target.name, file, pair.verify(&settings, &mut prover));
            Entry { timed_out: prover.clock_struck, ..entry }
        };
        let progress = progress::bar(pairs.len());
        pairs.par_iter().with_max_len(1).map(verify).inspect(|_| progress.inc(1)).collect()
    })?;
    args.proving.finish("verify", &entries, &prover)?;
    verdicts::conclude(&entries)
}
