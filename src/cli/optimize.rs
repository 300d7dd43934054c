//! `bitsat optimize`.

use super::args::{Form, Optimize};
use super::batch::Batch;
use super::confirm::{self, Comparisons, Confirmer};
use super::destinations::{self, Destinations};
use super::format::Format;
use super::inputs::{File, Inputs};
use super::places::Locator;
use super::plan::{Content, Plan};
use super::source::Source;
use super::targets::Targets;
use super::{Exit, Failure, Result, files, lines, paths, settings};
use crate::engine::solve::{Dialect, Optimizer};
use crate::fix::project::{self, Machine, Origin};
use crate::ir::{Op, Program};
use crate::lang::expression::{Expression, Notation};
use crate::lang::llvm::ModuleWriter;
use crate::lang::sexp;
use crate::report::{self, Entry, Status};
use crate::rewrite::Item;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::Mutex;

/// What is kept of one input once its result is written.
#[derive(Default)]
struct Done {
    entries: Vec<Entry>,
    drawings: Vec<String>,
    failure: Option<Failure>,
    /// Whether a line of a file of expressions could not be read.
    has_bad_line: bool,
}

/// The results of one input, before they become entries of the report.
struct Results<'a> {
    file: &'a str,
    origin: Option<&'a Origin>,
    items: Vec<Item>,
    /// Empty if no machine code was made.
    comparisons: Comparisons,
}

struct Run<'a> {
    args: &'a Optimize,
    optimizer: Optimizer,
    targets: Targets,
}

/// One function, without the declarations that follow it.
fn as_llvm(program: &Program) -> String {
    let mut module = ModuleWriter::default();
    module.function("f", program, &program.assumptions());
    module.finish().lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

impl<'a> Run<'a> {
    fn new(args: &'a Optimize) -> Result<Run<'a>> {
        let prover = args.proving.confirming_prover()?;
        let targets = args.searching.targets()?;
        let mut optimizer = args.searching.optimizer()?;
        optimizer.prover = prover;
        optimizer.explain = args.explain || args.proving.wants_page();
        optimizer.keeps_timing = !args.timing.allow_timing_changes;
        optimizer.dot = args.dot.is_some();
        if args.rule_stats {
            optimizer.rule_uses = Some(Mutex::default());
        }
        Ok(Run { args, optimizer, targets })
    }

    fn machine(&self) -> Option<&'static Machine> {
        Machine::named(self.args.searching.target())
    }

    /// Without a destination, only a lone input's result is printed.
    fn wants_result(&self, batch: &Batch, destination: Option<&Path>) -> bool {
        destination.is_some() || (batch.inputs.is_single && !self.args.check)
    }

    fn confirm_programs(&self, items: &mut [Item]) -> Result<Comparisons> {
        if !self.args.confirm {
            return Ok(Vec::new());
        }
        Ok(confirm::programs(items, self.machine())?)
    }

    /// `notation` writes a program as the input would.
    fn done(&self, results: Results, notation: &dyn Fn(&Program) -> String) -> Done {
        let shows_code = self.args.check || self.args.proving.report.is_some();
        let notation = if shows_code { Some(notation) } else { None };
        let mut locator = Locator::new(results.origin);
        let mut comparisons = results.comparisons.into_iter();
        let mut done = Done::default();
        for item in results.items {
            let mut locate = |place: Option<&_>| locator.locate(&item.name, place);
            let mut entry = Entry::optimized(results.file, &item, &mut locate, notation);
            entry.demangled = project::demangled(&item.name);
            if let Some(code) = comparisons.next().flatten() {
                entry.confirm(code);
            }
            done.entries.push(entry);
            done.drawings.extend(item.dots);
        }
        done
    }

    fn expression(&self, expression: &Expression) -> Result<Done> {
        let args = self.args;
        let width = args.reading.width;
        let snippet = &expression.snippet;
        let target = self.targets.of(None);
        let dialect = Dialect::latest(&target);
        let name = snippet.name.as_deref().unwrap_or("f");
        let mut items = vec![self.optimizer.expression(name, expression, args.reading.settings(), dialect)];
        let comparisons = self.confirm_programs(&mut items)?;

        let result = items[0].wins.first().map_or(&snippet.program, |win| &win.result);
        if result.dag[result.root()].op == Op::Poison {
            note!("warning: the expression is undefined for every input, so any result will do");
        }
        if !args.check || args.output.is_some() {
            let text = match args.emit {
                Some(form) => form.write(&items, width),
                None => expression.write(result, width) + "\n",
            };
            files::write(args.output.as_deref(), &text)?;
        }
        let results = Results { file: report::EXPRESSION, origin: None, items, comparisons };
        Ok(self.done(results, &|program| expression.write(program, width)))
    }

    fn file(&self, batch: &Batch, file: &File, destination: Option<&Path>) -> Result<Done> {
        let Run { args, optimizer, targets } = self;
        let width = args.reading.width;
        let source = Source::of(file)?;
        if source.format == Format::Expressions {
            return self.lines(batch, file, &source, destination);
        }
        let mut optimized = batch.optimize(&source, optimizer, targets, width)?;
        let confirmer = Confirmer { optimizer, targets, machine: self.machine(), width };
        let comparisons = if args.confirm {
            confirmer.with_llc(&source, &mut optimized)?
        } else {
            confirmer.with_own_compiler(&source, &mut optimized)?
        };

        let mut failure = None;
        if self.wants_result(batch, destination) {
            let text = match args.emit {
                Some(form) if Some(form) != source.format.form() => form.write(&optimized.items, width),
                _ => optimized.text,
            };
            failure = files::write(destination, &text).err();
        }
        let notation = |program: &Program| match source.format {
            Format::Snippets => sexp::write(None, program, &program.assumptions(), width),
            _ => as_llvm(program),
        };
        let results =
            Results { file: &source.name, origin: source.origin.as_ref(), items: optimized.items, comparisons };
        Ok(Done { failure, ..self.done(results, &notation) })
    }

    /// A file of expressions. Its result is the same text, with each that improved in its place.
    fn lines(&self, batch: &Batch, file: &File, source: &Source, destination: Option<&Path>) -> Result<Done> {
        let args = self.args;
        let lines = batch.lines(source, args.reading.settings());
        if let [only] = &lines[..]
            && only.is_whole_file
        {
            if let Err(message) = &only.expression {
                return Err(message.as_str().into());
            }
            if let Some(path) = destination
                && !files::is_stream(path)
                && paths::real_path(path) == paths::real_path(&file.path)
            {
                let name = &source.name;
                return Err(format!("{name}: its lines are one expression, whose result would replace them all").into());
            }
        }
        let target = self.targets.of(None);
        let mut items = batch.optimize_lines(&lines, &self.optimizer, Dialect::latest(&target));
        let comparisons = self.confirm_programs(&mut items)?;

        let mut done = Done { has_bad_line: lines.iter().any(|line| line.expression.is_err()), ..Done::default() };
        if self.wants_result(batch, destination) {
            let text = match args.emit {
                Some(form) => form.write(&items, args.reading.width),
                None => lines::with_results(source, &lines, &items, args.reading.width),
            };
            done.failure = files::write(destination, &text).err();
        }
        let mut comparisons = comparisons.into_iter();
        for (line, item) in lines.iter().zip(items) {
            let comparisons = Vec::from_iter(comparisons.next());
            let results = Results { file: &source.name, origin: None, items: vec![item], comparisons };
            let mut own = self.done(results, &|program| line.write(program, args.reading.width));
            if !line.is_whole_file {
                for entry in &mut own.entries {
                    entry.set_place(&line.place(source));
                }
            }
            done.entries.extend(own.entries);
            done.drawings.extend(own.drawings);
        }
        Ok(done)
    }

    fn files(&self, batch: &mut Batch, destinations: &Destinations) -> Vec<Done> {
        batch.each(|batch, file| {
            let destination = destinations.get(&file.path).map(AsRef::as_ref);
            self.file(batch, file, destination).unwrap_or_else(|failure| {
                let entries = vec![Entry::failed(&paths::name(&file.path), &failure.message)];
                Done { entries, failure: Some(failure), ..Done::default() }
            })
        })
    }

    /// Says what there is to say of one input, and gives the exit code that it asks for.
    fn remark_on(&self, done: &Done) -> Exit {
        if let Some(failure) = &done.failure {
            return failure.report();
        }
        for line in done.entries.iter().flat_map(|entry| report::remarks(entry, self.args.explain)) {
            note!("{line}");
        }
        if done.has_bad_line {
            return Exit::BadInput;
        }
        let has_failed = done.entries.iter().any(|entry| entry.status == Status::Failed);
        if has_failed { Exit::Unknown } else { Exit::Done }
    }

    /// Writes all that is about the whole run. `exit` is what has gone wrong so far.
    fn conclude(self, all: Vec<Done>, mut exit: Exit) -> Result<Exit> {
        let args = self.args;
        let mut entries = Vec::new();
        let mut drawings = String::new();
        for done in all {
            exit = exit.max(self.remark_on(&done));
            entries.extend(done.entries);
            drawings.extend(done.drawings);
        }
        if args.check && entries.iter().any(|entry| entry.status == Status::Improved) {
            files::print(report::diagnostics(&entries))?;
            exit = exit.max(Exit::Refuted);
        }
        if let Some(path) = &args.dot {
            files::write(Some(path), &drawings)?;
        }
        args.proving.finish("optimize", &entries, &self.optimizer.prover)?;
        settings::warn_of_cache(&self.optimizer);
        if let Some(hint) = self.targets.hint() {
            note!("note: {hint}");
        }
        // After the error of a lone input there is nothing to sum up.
        if exit != Exit::BadInput || entries.len() > 1 {
            if let Some(line) = report::machine_savings(&entries) {
                note!("{line}");
            }
            note!("{}", report::savings(&entries));
        }
        if args.rule_stats {
            show_rule_stats(self.optimizer);
        }
        Ok(exit)
    }
}

fn show_rule_stats(optimizer: Optimizer) {
    let mut uses = optimizer.rule_uses.and_then(|uses| uses.into_inner().ok()).unwrap_or_default();
    uses.resize(optimizer.rules.len(), Default::default());
    let mut rows: Vec<_> = uses.iter().enumerate().collect();
    rows.sort_by_key(|(_, used)| Reverse(used.fired));
    note!("{:>8} {:>8}  rule", "fired", "nodes");
    for (number, used) in rows {
        note!("{:8} {:8}  {}", used.fired, used.nodes, optimizer.rules.get(number).name);
    }
}

/// The files that the options read and write, whatever the inputs are.
fn plan(args: &Optimize) -> Plan {
    let mut plan = args.proving.plan();
    plan.reads(args.searching.paths());
    plan.reads(&args.compiling.database);
    plan.writes(args.dot.as_deref(), Content::Drawing);
    plan
}

fn run_on_expression(args: &Optimize, text: &str) -> Result<Exit> {
    let mut plan = plan(args);
    let expression = args.reading.expression(text)?;
    let is_infix = expression.notation == Notation::Infix;
    let own_content = if is_infix { Content::Other } else { Content::Snippets };
    plan.writes(args.output.as_deref(), args.emit.map_or(own_content, Form::content));
    plan.check()?;

    let run = Run::new(args)?;
    let done = run.expression(&expression)?;
    run.conclude(vec![done], Exit::Done)
}

fn run_on_files(args: &Optimize) -> Result<Exit> {
    let run = Run::new(args)?;
    let inputs = Inputs::find(&args.paths, &args.compiling, args.searching.target(), args.output.as_deref())?;
    let destinations = destinations::choose(args, &inputs)?;
    let mut plan = plan(args);
    plan.reads(&args.paths);
    plan.reads(inputs.paths());
    destinations::add_to_plan(&mut plan, args, &inputs, &destinations);
    plan.check()?;

    let mut batch = Batch::new(inputs, args.searching.shard);
    batch.functions = args.functions.clone();
    let exit = batch.inputs.report_failures();
    let all = run.files(&mut batch, &destinations);
    if args.searching.shard.is_none() && all.iter().all(|done| done.entries.is_empty()) {
        args.functions.none_found()?;
    }
    run.conclude(all, exit)
}

pub(super) fn run(args: &Optimize) -> Result<Exit> {
    match &args.expression {
        Some(text) => run_on_expression(args, text),
        None => run_on_files(args),
    }
}
