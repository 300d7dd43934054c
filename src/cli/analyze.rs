//! `bitsat analyze`.

use super::args::Analyze;
use super::batch::Batch;
use super::inputs::{File, Inputs};
use super::source::{Format, Source};
use super::{Exit, Result, files, paths};
use crate::optimize::survey;
use crate::report;

/// A table for each function or snippet of a file.
fn tables(args: &Analyze, file: &File) -> Result<String> {
    let source = Source::of(file)?;
    let mut tables = Vec::new();
    if source.format == Format::Snippets {
        for snippet in source.snippets(args.reading.width)? {
            tables.push(report::table(&snippet.name, &survey::snippet(&snippet.code)));
        }
    } else {
        let module = source.module()?;
        for function in module.functions.iter().filter(|function| source.is_own(&function.name)) {
            tables.push(report::table(&format!("@{}", function.name), &survey::function(&module, function)));
        }
    }
    Ok(tables.join("\n"))
}

pub(super) fn run(args: &Analyze) -> Result<Exit> {
    if let Some(text) = &args.expression {
        let snippet = args.reading.expression(text)?.snippet;
        files::print(&report::table("", &survey::snippet(&snippet)))?;
        return Ok(Exit::Done);
    }
    let mut batch = Batch::new(Inputs::find(&args.paths, &args.compiling, "generic", None)?, None);
    let mut exit = batch.inputs.report_failures();
    for (name, tables) in batch.each(|_, file| (paths::name(&file.path), tables(args, file))) {
        match tables {
            Ok(tables) if batch.inputs.is_single => files::print(&tables)?,
            Ok(tables) => files::print(&format!("{name}:\n{tables}\n"))?,
            Err(failure) => exit = failure.report(),
        }
    }
    Ok(exit)
}
