//! `bitsat optimize`.

use super::args::Optimize;
use super::exit::{Exit, complain, complain_of};
use super::plan::{Content, Plan};
use super::{destinations, files, setup};
use anyhow::{Result, ensure};
use bitsat::project::{InputFile, paths};
use bitsat::report::{self, Entry, Status};
use bitsat::{Form, Format, Optimization, Optimizer, Options, Purpose, Source, Wanted};
use std::path::Path;

/// What is kept of one input once its result is written.
#[derive(Default)]
struct Done {
    entries: Vec<Entry>,
    drawings: Vec<String>,
    failure: Option<anyhow::Error>,
    /// Whether a line of a file of expressions could not be read.
    has_bad_line: bool,
}

struct Run<'a> {
    args: &'a Optimize,
    optimizer: Optimizer,
}

impl<'a> Run<'a> {
    fn new(args: &'a Optimize, mut options: Options) -> Result<Run<'a>> {
        args.proving.set(&mut options)?;
        args.reading.set(&mut options);
        args.wishing.set(&mut options);
        options.explain |= args.explain;
        options.allow_timing_changes = args.timing.allow_timing_changes;
        (options.draw, options.count_rules, options.confirm_with_llc) =
            (args.dot.is_some(), args.rule_stats, args.confirm);
        Ok(Run { args, optimizer: args.searching.optimizer(options)? })
    }

    /// The files that the options read and write, whatever the inputs are.
    fn plan(&self) -> Plan {
        let mut plan = self.args.proving.plan();
        plan.reads(self.args.searching.paths());
        plan.reads(&self.args.compiling.database);
        plan.writes(self.args.dot.as_deref(), Content::Drawing);
        plan
    }

    fn done(&self, source: &Source, optimization: &Optimization) -> Done {
        Done {
            entries: Entry::of_optimization(
                source,
                optimization,
                self.args.check || self.args.proving.report.is_some(),
            ),
            has_bad_line: optimization.errors().next().is_some(),
            drawings: optimization.items.iter().flat_map(|item| item.drawings.clone()).collect(),
            failure: None,
        }
    }

    fn expression(&self, text: &str) -> Result<Done> {
        let args = self.args;
        let mut plan = self.plan();
        let own_content = if Format::of("", text) == Format::Snippets { Content::Snippets } else { Content::Other };
        plan.writes(args.output.as_deref(), args.emit.map_or(own_content, Content::from));
        plan.check()?;
        let source = Source::expression(text, &args.reading.assume);
        let optimization = self.optimizer.optimize_source(&source, &|_| true)?;
        let done = self.done(&source, &optimization);
        if (!args.check || args.output.is_some()) && !done.entries[0].beyond_limits {
            let text = match args.emit {
                Some(form) => self.optimizer.emit(&optimization, form),
                None => optimization
                    .expression()
                    .iter()
                    .chain(&done.entries[0].alternatives)
                    .flat_map(|text| [text, "\n"])
                    .collect(),
            };
            files::write(args.output.as_deref(), text)?;
        }
        Ok(done)
    }

    /// With no destination, the result is printed if `is_printed`.
    fn file(&self, file: &InputFile, wanted: Wanted, destination: Option<&Path>, is_printed: bool) -> Result<Done> {
        let source = self.optimizer.read(file, Purpose::Optimize)?;
        let optimization =
            self.optimizer.optimize_source(&source, &|name| wanted(name) && self.args.functions.has(name))?;
        let is_in_place = destination
            .is_some_and(|path| !files::is_stream(path) && paths::real_path(path) == paths::real_path(&file.path));
        ensure!(
            !is_in_place || optimization.expression().is_none(),
            "{}: its lines are one expression, whose result would replace them all",
            source.name
        );
        let mut failure = None;
        if destination.is_some() || is_printed {
            failure = match (self.args.emit, source.format) {
                (None, _) | (Some(Form::Ll), Format::Llvm) | (Some(Form::Sexp), Format::Snippets) => {
                    let is_unchanged = !optimization.items.iter().any(|item| item.is_improved());
                    let compiled = if is_unchanged { self.optimizer.as_compiled(&source)? } else { None };
                    files::write(destination, compiled.as_ref().unwrap_or(&optimization.text)).err()
                }
                (Some(form), _) => files::write(destination, self.optimizer.emit(&optimization, form)).err(),
            };
        }
        Ok(Done { failure, ..self.done(&source, &optimization) })
    }

    /// Also gives the exit code for the folders and projects that could not be read.
    fn files(&self) -> Result<(Vec<Done>, Exit)> {
        let args = self.args;
        let inputs = args.compiling.inputs(&self.optimizer, &args.paths, args.output.as_deref())?;
        let destinations = destinations::choose(args, &inputs)?;
        let mut plan = self.plan();
        plan.reads(&args.paths);
        plan.reads(inputs.paths());
        destinations::add_to_plan(&mut plan, args, &inputs, &destinations);
        plan.check()?;

        let exit = complain_of(&inputs.failures);
        let all = setup::each_file(&self.optimizer, &inputs, args.searching.shard, |file, wanted| {
            let destination = destinations.get(&file.path).map(AsRef::as_ref);
            self.file(file, wanted, destination, inputs.is_single && !args.check).unwrap_or_else(|failure| {
                let entries = vec![Entry::failed(&paths::name(&file.path), &failure.to_string())];
                Done { entries, failure: Some(failure), ..Done::default() }
            })
        });
        if args.searching.shard.is_none() && all.iter().all(|done| done.entries.is_empty()) {
            args.functions.none_found()?;
        }
        Ok((all, exit))
    }

    /// Says what there is to say of one input, and gives the exit code that it asks for.
    fn remark_on(&self, done: &mut Done) -> Exit {
        if let Some(failure) = done.failure.take() {
            return complain(failure);
        }
        for line in done.entries.iter().flat_map(|entry| report::remarks(entry, self.args.explain)) {
            note!("{line}");
        }
        if done.has_bad_line {
            return Exit::BadInput;
        }
        let has_failed = done.entries.iter().any(|entry| entry.status == Status::Failed || entry.beyond_limits);
        if has_failed { Exit::Unknown } else { Exit::Done }
    }

    /// Writes all that is about the whole run. `exit` is what has gone wrong so far.
    fn conclude(&self, all: Vec<Done>, mut exit: Exit) -> Result<Exit> {
        let args = self.args;
        let mut entries = Vec::new();
        let mut drawings = String::new();
        for mut done in all {
            exit = exit.max(self.remark_on(&mut done));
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
        args.proving.finish("optimize", &entries, &self.optimizer)?;
        setup::warn_of_cache(&self.optimizer);
        // After the error of a lone input there is nothing to sum up.
        if exit != Exit::BadInput || entries.len() > 1 {
            if let Some(line) = report::machine_savings(&entries) {
                note!("{line}");
            }
            note!("{}", report::savings(&entries));
        }
        if args.rule_stats {
            note!("{:>8} {:>8}  rule", "fired", "nodes");
            for count in self.optimizer.rule_counts() {
                note!("{:8} {:8}  {}", count.fired, count.nodes, count.name);
            }
        }
        Ok(exit)
    }
}

pub(super) fn run(args: &Optimize, options: Options) -> Result<Exit> {
    let run = Run::new(args, options)?;
    run.optimizer.install(|| {
        let (all, exit) = match &args.expression {
            Some(text) => (vec![run.expression(text)?], Exit::Done),
            None => run.files()?,
        };
        run.conclude(all, exit)
    })
}
