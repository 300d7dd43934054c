//! `bitsat optimize`.

use super::args::{Form, Optimize};
use super::batch::{Batch, File, Source};
use super::settings::{self, Targets};
use super::{Exit, Failure, Result, files};
use crate::ir::Program;
use crate::llvm::write::ModuleWriter;
use crate::optimize::Item;
use crate::project::tools;
use crate::report::{self, Entry, Status};
use crate::solve::{Dialect, Optimizer};
use crate::syntax::sexp;
use std::path::PathBuf;
use std::sync::Mutex;

/// What is kept of one input once its result is written.
#[derive(Default)]
struct Done {
    entries: Vec<Entry>,
    dots: Vec<String>,
    failure: Option<Failure>,
}

impl Done {
    fn of(args: &Optimize, file: &str, items: Vec<Item>, show: &dyn Fn(&Program) -> String) -> Done {
        let show = args.proving.report.is_some().then_some(show);
        let entries = items.iter().map(|item| Entry::optimized(file, item, show)).collect();
        Done { entries, dots: items.into_iter().flat_map(|item| item.dots).collect(), failure: None }
    }
}

fn expression(args: &Optimize, text: &str, optimizer: &Optimizer, targets: &Targets) -> Result<Done> {
    let (expression, width) = (args.reading.expression(text)?, args.reading.width);
    let (snippet, dialect) = (&expression.snippet, Dialect { target: &targets.of(None), version: None });
    let items =
        vec![optimizer.program(snippet.name.as_deref().unwrap_or("f"), &snippet.program, &snippet.assumed, dialect)];
    let result = items[0].program.as_ref().map_or(&snippet.program, |(program, _)| program);
    if !args.check || args.output.is_some() {
        let text = args.emit.map_or_else(|| expression.write(result, width) + "\n", |form| form.write(&items, width));
        files::write(args.output.as_deref(), &text)?;
    }
    Ok(Done::of(args, "<expression>", items, &|program| expression.write(program, width)))
}

/// Where a file's result goes. It changes its extension with its form, unless that could be another input's name.
fn destination(args: &Optimize, batch: &Batch, file: &File) -> Option<PathBuf> {
    let output = args.output.as_ref()?;
    if batch.is_single && !output.is_dir() {
        return Some(output.clone());
    }
    let own = files::extension(&file.path);
    let form = args.emit.or(tools::translator(&own).map(|_| Form::Ll)).filter(|form| form.extension() != own);
    let has_sibling = || {
        let extensions = ["ll", "sexp", "bc", "c", "cc", "cpp", "cxx", "rs"].into_iter().filter(|&other| other != own);
        extensions.map(|other| file.path.with_extension(other)).any(|sibling| sibling.exists())
    };
    Some(output.join(match form {
        Some(form) if has_sibling() => file.relative.with_extension(format!("{own}.{}", form.extension())),
        Some(form) => file.relative.with_extension(form.extension()),
        None => file.relative.clone(),
    }))
}

fn as_llvm(program: &Program) -> String {
    let mut module = ModuleWriter::default();
    module.function("f", program, &program.assumptions());
    module.finish().lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn file(args: &Optimize, batch: &Batch, file: &File, optimizer: &Optimizer, targets: &Targets) -> Result<Done> {
    let (source, width) = (Source::read(&file.path)?, args.reading.width);
    let (text, items) = batch.optimize(&source, optimizer, targets, width)?;
    let form =
        args.emit.filter(|&form| source.is_souper() || form != if source.is_sexp { Form::Sexp } else { Form::Ll });
    let destination = destination(args, batch, file);
    let is_wanted = destination.is_some() || (batch.is_single && !args.check);
    let written =
        is_wanted.then(|| files::write(destination.as_deref(), &form.map_or(text, |form| form.write(&items, width))));
    let show = |program: &Program| {
        if source.is_sexp { sexp::write(None, program, &program.assumptions(), width) } else { as_llvm(program) }
    };
    Ok(Done { failure: written.and_then(Result::err), ..Done::of(args, &source.name, items, &show) })
}

fn show_rule_stats(optimizer: Optimizer) {
    let mut uses = optimizer.rule_uses.and_then(|uses| uses.into_inner().ok()).unwrap_or_default();
    uses.resize(optimizer.rules.len(), Default::default());
    let mut rows: Vec<_> = uses
        .iter()
        .enumerate()
        .map(|(number, used)| (used.fired, used.nodes, &optimizer.rules.get(number).name))
        .collect();
    rows.sort_by_key(|&(fired, ..)| !fired);
    note!("{:>8} {:>8}  rule", "fired", "nodes");
    rows.iter().for_each(|(fired, nodes, name)| note!("{fired:8} {nodes:8}  {name}"));
}

pub(super) fn run(args: &Optimize) -> Result<Exit> {
    let (prover, targets) = (args.proving.prover()?, args.searching.targets()?);
    let mut optimizer = args.searching.optimizer()?;
    (optimizer.explain, optimizer.dot) = (args.explain || args.proving.wants_page(), args.dot.is_some());
    (optimizer.prover, optimizer.rule_uses) = (prover, args.rule_stats.then(Mutex::default));
    let mut exit = Exit::Done;
    let all = match &args.expression {
        Some(text) => vec![expression(args, text, &optimizer, &targets)?],
        None => {
            let mut batch = Batch::new(&args.paths, args.output.as_deref(), args.searching.shard);
            match &args.output {
                _ if batch.is_single => {}
                None if !args.check && args.proving.report.is_none() => {
                    return Err("several inputs need `-o FOLDER`, `--check` or `--report FILE`".into());
                }
                Some(output) if output.is_file() || output == "-" => {
                    return Err(format!("{}: several inputs need a folder", output.display()).into());
                }
                _ => {}
            }
            exit = batch.failures.iter().map(Failure::report).max().unwrap_or_default();
            batch.each(|batch, input| {
                file(args, batch, input, &optimizer, &targets).unwrap_or_else(|failure| {
                    let entries = vec![Entry::failed(&files::name(&input.path), &failure.message)];
                    Done { entries, failure: Some(failure), ..Done::default() }
                })
            })
        }
    };
    let (mut entries, mut dots) = (Vec::new(), String::new());
    for done in all {
        for entry in done.entries.iter().filter(|_| done.failure.is_none()) {
            report::remarks(entry, args.explain).iter().for_each(|line| note!("{line}"));
            exit = exit.max(if entry.status == Status::Failed { Exit::Unknown } else { Exit::Done });
        }
        exit = exit.max(done.failure.map_or(Exit::Done, |failure| failure.report()));
        entries.extend(done.entries);
        dots.extend(done.dots);
    }
    if args.check && entries.iter().any(|entry| entry.status == Status::Improved) {
        files::print(&entries.iter().flat_map(report::findings).collect::<String>())?;
        exit = exit.max(Exit::Refuted);
    }
    args.dot.as_ref().map(|path| files::write(Some(path), &dots)).transpose()?;
    args.proving.finish("optimize", &entries, &optimizer.prover)?;
    settings::warn_of_cache(&optimizer);
    if exit != Exit::BadInput || entries.len() > 1 {
        note!("{}", report::savings(&entries));
    }
    args.rule_stats.then(|| show_rule_stats(optimizer));
    Ok(exit)
}
