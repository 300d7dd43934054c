//! `bitsat verify`.

use super::args::Verify;
use super::source::Source;
use super::{Exit, Result, progress, verdicts};
use crate::check::{self, Finding, Settings, Side};
use crate::ir::{Program, Width};
use crate::llvm::Module;
use crate::lower;
use crate::prove::Prover;
use crate::report::Entry;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

#[derive(Clone)]
enum Code<'a> {
    Function(Side<'a>),
    /// An expression or a snippet.
    Program(Box<Program>),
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
    let functions = module.functions.iter();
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
        pairs.push(Pair { source: sources.remove(&namesake), target });
    }
    if pairs.iter().all(|pair| pair.source.is_none()) {
        if is_one_file {
            return Err(
                format!("{}: expected a function `@src` and a function `@tgt`, or a second file", last.name).into()
            );
        }
        return Err(format!("{}: no function here has a namesake in {}", last.name, first.name).into());
    }
    if !is_one_file && !sources.is_empty() {
        note!("note: {} of the functions in {} have no namesake in {}", sources.len(), first.name, last.name);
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

/// Reads the pairs that the arguments name, and gives them to `work` with the name of the targets' file.
fn with_pairs<T>(args: &Verify, work: impl FnOnce(&str, &[Pair]) -> T) -> Result<T> {
    if !args.expression.is_empty() {
        return Ok(work("<expression>", &[from_expressions(args)?]));
    }
    let files = args.paths.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>>>()?;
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
    with_pairs(args, |last_file, pairs| {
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
    plan.reads(&args.paths);
    plan.check()?;
    let settings = Settings { undef: !args.no_undef, unroll: args.unroll.map(usize::from) };
    let entries: Vec<Entry> = with_pairs(args, |file, pairs| {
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
