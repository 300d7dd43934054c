//! `bitsat analyze`.

use super::args::Analyze;
use super::exit::{Exit, complain, complain_of};
use super::{files, setup};
use anyhow::Result;
use bitsat::project::paths;
use bitsat::{Analysis, Error, Options, Purpose, Source, report};

/// Prints the tables of one input, under its name if there are several inputs.
fn show(name: Option<&str>, analyses: &[Result<Analysis, Error>]) -> Result<Exit> {
    let tables: Vec<String> = analyses.iter().flatten().map(|it| report::table(&it.name, &it.values)).collect();
    files::show(&name.map_or(tables.join("\n"), |name| format!("{name}:\n{}\n", tables.join("\n"))))?;
    Ok(complain_of(analyses.iter().filter_map(|analysis| analysis.as_ref().err())))
}

pub(super) fn run(args: &Analyze, mut options: Options) -> Result<Exit> {
    args.reading.set(&mut options);
    let optimizer = setup::optimizer(&options)?;
    if let Some(text) = &args.expression {
        return show(None, &optimizer.analyze(&Source::expression(text, &args.reading.assume))?);
    }
    let inputs = args.compiling.inputs(&optimizer, &args.paths, None)?;
    let mut exit = complain_of(&inputs.failures);
    let all = setup::each_file(&optimizer, &inputs, None, |file, _| {
        (paths::name(&file.path), optimizer.read(file, Purpose::Optimize).and_then(|source| optimizer.analyze(&source)))
    });
    for (name, analyses) in all {
        exit = exit.max(match analyses {
            Ok(analyses) => show((!inputs.is_single).then_some(&name), &analyses)?,
            Err(error) => complain(error),
        });
    }
    Ok(exit)
}
