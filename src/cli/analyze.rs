//! `bitsat analyze`.

use super::args::Analyze;
use super::batch::Batch;
use super::format::Format;
use super::inputs::{File, Inputs};
use super::source::Source;
use super::{Exit, Failure, Result, files, lines, paths};
use crate::lang::sexp::Snippet;
use crate::report;
use crate::rewrite::survey;

/// What there is to print of one file.
#[derive(Default)]
struct Analysis {
    /// One for each function, snippet or expression.
    tables: Vec<String>,
    bad_lines: Vec<Failure>,
}

impl Analysis {
    fn add(&mut self, name: &str, snippet: &Snippet) {
        self.tables.push(report::table(name, &survey::snippet(snippet)));
    }
}

fn analyze(args: &Analyze, file: &File) -> Result<Analysis> {
    let source = Source::of(file)?;
    let mut analysis = Analysis::default();
    match source.format {
        Format::Llvm => {
            let module = source.module()?;
            for function in module.functions.iter().filter(|function| source.is_own(&function.name)) {
                let title = format!("@{}", function.name);
                analysis.tables.push(report::table(&title, &survey::function(&module, function)));
            }
        }
        Format::Snippets => {
            for snippet in source.snippets(args.reading.width)? {
                analysis.add(&snippet.name, &snippet.code);
            }
        }
        Format::Souper => {
            for replacement in source.replacements()? {
                analysis.add(&replacement.name, &replacement.code.into_snippet());
            }
        }
        Format::Expressions => {
            for line in lines::read(&source, args.reading.settings()) {
                match line.expression {
                    Ok(expression) => analysis.add(&line.name, &expression.snippet),
                    Err(message) => analysis.bad_lines.push(message.into()),
                }
            }
        }
    }
    Ok(analysis)
}

pub(super) fn run(args: &Analyze) -> Result<Exit> {
    if let Some(text) = &args.expression {
        let snippet = args.reading.expression(text)?.snippet;
        files::print(report::table("", &survey::snippet(&snippet)))?;
        return Ok(Exit::Done);
    }
    let mut batch = Batch::new(Inputs::find(&args.paths, &args.compiling, "generic", None)?, None);
    let mut exit = batch.inputs.report_failures();
    for (name, analysis) in batch.each(|_, file| (paths::name(&file.path), analyze(args, file))) {
        let analysis = match analysis {
            Ok(analysis) => analysis,
            Err(failure) => {
                exit = failure.report();
                continue;
            }
        };
        let tables = analysis.tables.join("\n");
        files::print(&if batch.inputs.is_single { tables } else { format!("{name}:\n{tables}\n") })?;
        for failure in analysis.bad_lines {
            exit = failure.report();
        }
    }
    Ok(exit)
}
