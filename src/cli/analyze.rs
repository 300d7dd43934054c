//! `bitsat analyze`.

use super::args::Analyze;
use super::batch::{Batch, File, Source};
use super::{Exit, Failure, Result, files};
use crate::optimize::survey;
use crate::report;

fn file(args: &Analyze, file: &File) -> Result<String> {
    let source = Source::read(&file.path)?;
    let tables: Vec<String> = match source.is_sexp {
        true => source
            .snippets(args.reading.width)?
            .iter()
            .map(|(name, snippet)| report::table(name, &survey::snippet(snippet)))
            .collect(),
        false => source
            .module()?
            .functions
            .iter()
            .map(|function| report::table(&format!("@{}", function.name), &survey::function(function)))
            .collect(),
    };
    Ok(tables.join("\n"))
}

pub(super) fn run(args: &Analyze) -> Result<Exit> {
    if let Some(text) = &args.expression {
        return files::print(&report::table("", &survey::snippet(&args.reading.expression(text)?.snippet)))
            .map(|()| Exit::Done);
    }
    let mut batch = Batch::new(&args.paths, None, None);
    let mut exit = batch.failures.iter().map(Failure::report).max().unwrap_or_default();
    for (input, tables) in batch.each(|_, input| (files::name(&input.path), file(args, input))) {
        match tables {
            Ok(tables) if batch.is_single => files::print(&tables)?,
            Ok(tables) => files::print(&format!("{input}:\n{tables}\n"))?,
            Err(failure) => exit = failure.report(),
        }
    }
    Ok(exit)
}
