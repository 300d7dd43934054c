//! `bitsat verify`.

use super::args::Verify;
use super::source::Source;
use super::{Exit, Result, progress, verdicts};
use crate::ir::{Program, Width};
use crate::llvm::Function;
use crate::report::{Entry, Status};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A function or a snippet: its name, the type of each parameter, and its program or why it has none.
#[derive(Clone)]
struct Unit {
    name: String,
    parameters: Vec<Option<Width>>,
    program: std::result::Result<Program, String>,
}

impl Unit {
    fn of(name: String, program: Program) -> Unit {
        Unit { name, parameters: program.inputs.iter().map(|input| Some(input.width)).collect(), program: Ok(program) }
    }
}

fn units(source: &Source, width: Width) -> Result<Vec<Unit>> {
    if source.is_sexp {
        return Ok(source
            .snippets(width)?
            .into_iter()
            .map(|(name, snippet)| Unit::of(name, snippet.program))
            .collect());
    }
    let unit = |function: &Function| Unit {
        name: function.name.clone(),
        parameters: function.parameters().map(|(_, parameter)| parameter.width).collect(),
        program: function.whole().map(|whole| whole.program),
    };
    Ok(source.module()?.functions.iter().map(unit).collect())
}

/// Each target, with its source if it has one.
type Pairs = Vec<(Option<Unit>, Unit)>;

/// Each replacement that has a result is a pair.
fn from_souper(files: &[Source]) -> Result<Pairs> {
    let [file] = files else { return Err("a file in Souper's format holds its own pairs, so give it alone".into()) };
    let mut pairs = Vec::new();
    for (name, replacement) in file.replacements()? {
        if let Some([source, target]) = replacement.pair() {
            pairs.push((Some(Unit::of(name.clone(), source)), Unit::of(name, target)));
        }
    }
    if pairs.is_empty() {
        return Err(format!("{}: expected `cand`, or `infer` with `result`", file.name).into());
    }
    Ok(pairs)
}

fn from_files(args: &Verify) -> Result<(String, Pairs)> {
    let files = args.paths.iter().map(|path| Source::read(path)).collect::<Result<Vec<_>>>()?;
    let (first, last) = (&files[0], &files[files.len() - 1]);
    if files.iter().any(Source::is_souper) {
        return Ok((last.name.clone(), from_souper(&files)?));
    }
    let mut targets = units(last, args.reading.width)?;
    let sources = if files.len() == 1 { targets.clone() } else { units(first, args.reading.width)? };
    let mut sources: FxHashMap<String, Unit> = sources.into_iter().map(|unit| (unit.name.clone(), unit)).collect();
    targets.retain(|target| files.len() == 2 || target.name.starts_with("tgt"));
    let namesake =
        |target: &Unit| if files.len() == 1 { target.name.replacen("tgt", "src", 1) } else { target.name.clone() };
    let pairs: Pairs = targets.into_iter().map(|target| (sources.remove(&namesake(&target)), target)).collect();
    if pairs.iter().all(|(source, _)| source.is_none()) {
        return Err(match files.len() {
            1 => format!("{}: expected a function `@src` and a function `@tgt`, or a second file", last.name).into(),
            _ => format!("{}: no function here has a namesake in {}", last.name, first.name).into(),
        });
    }
    if files.len() == 2 && !sources.is_empty() {
        note!("note: {} of the functions in {} have no namesake in {}", sources.len(), first.name, last.name);
    }
    Ok((last.name.clone(), pairs))
}

fn from_expressions(args: &Verify) -> Result<(String, Pairs)> {
    let [source, target] = &args.expression[..] else {
        return Err("give `-e` twice: the source, and then the target".into());
    };
    let mut first = args.reading.expression(source)?;
    let second =
        first.beside(target, args.reading.settings()).map_err(|error| error.render("<second expression>", target))?;
    for assumption in &first.notes {
        note!("note: in the second expression, {assumption}");
    }
    Ok(("<expression>".into(), vec![(Some(Unit::of("f".into(), first.snippet.program)), Unit::of("f".into(), second))]))
}

/// A source and a target for `generalize`, under the source's name.
pub(super) struct ProgramPair {
    pub file: String,
    pub name: String,
    /// The source and the target, or why they cannot be compared.
    pub programs: std::result::Result<[Program; 2], String>,
}

fn programs(source: Option<Unit>, target: Unit) -> std::result::Result<[Program; 2], String> {
    let source = source.ok_or("there is no source of this name")?;
    let old = source.program.map_err(|reason| format!("the source: {reason}"))?;
    let new = target.program.map_err(|reason| format!("the target: {reason}"))?;
    if source.parameters != target.parameters || old.width() != new.width() {
        return Err("the source and the target have different types".into());
    }
    Ok([old, new])
}

pub(super) fn program_pairs(args: &Verify) -> Result<Vec<ProgramPair>> {
    let (last_file, pairs) = if args.expression.is_empty() { from_files(args)? } else { from_expressions(args)? };
    let file = args.paths.first().map_or(last_file, |path| super::files::name(path));
    let pair = |(source, target): (Option<Unit>, Unit)| {
        let name = source.as_ref().unwrap_or(&target).name.clone();
        ProgramPair { file: file.clone(), name, programs: programs(source, target) }
    };
    Ok(pairs.into_iter().map(pair).collect())
}

pub(super) fn run(args: &Verify) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let mut plan = args.proving.plan();
    plan.reads(&args.paths);
    plan.check()?;
    let (file, pairs) = if args.expression.is_empty() { from_files(args)? } else { from_expressions(args)? };
    let verify = |(source, target): &(Option<Unit>, Unit)| {
        let unsupported =
            |reason: String| Entry { reason: Some(reason), ..Entry::new(&target.name, &file, Status::Unsupported) };
        let Some(source) = source else { return unsupported("there is no source of this name".into()) };
        match (&source.program, &target.program) {
            (Err(reason), _) => unsupported(format!("the source: {reason}")),
            (_, Err(reason)) => unsupported(format!("the target: {reason}")),
            (Ok(old), Ok(new)) if source.parameters != target.parameters || old.width() != new.width() => {
                unsupported("the source and the target have different types".into())
            }
            (Ok(old), Ok(new)) => {
                let mut prover = prover.clone();
                let entry = Entry::verified(&target.name, &file, old, &prover.verify(old, new));
                Entry { timed_out: prover.clock_struck, ..entry }
            }
        }
    };
    let progress = progress::bar(pairs.len());
    let entries: Vec<Entry> = pairs.par_iter().with_max_len(1).map(verify).inspect(|_| progress.inc(1)).collect();
    drop(progress);
    args.proving.finish("verify", &entries, &prover)?;
    verdicts::conclude(&entries)
}
