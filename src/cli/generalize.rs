//! `bitsat generalize`.

use super::args::Generalize;
use super::pairs::{self, ProgramPair};
use super::plan::Content;
use super::verdicts::sum_up;
use super::{Exit, Result, files, progress};
use crate::discover::{self, Catalog};
use crate::engine::rules::Finding;
use crate::ir::Program;
use crate::prove::{Prover, Verdict};
use crate::report::{self, Status};
use rayon::prelude::*;

/// What became of one pair.
struct Outcome {
    verdict: report::Entry,
    rules: Vec<discover::Entry>,
}

/// A pair that is wrong only for undef still has a rule, which says what to freeze.
fn without_undef(program: &Program) -> Program {
    let mut program = program.clone();
    for input in &mut program.inputs {
        input.may_be_undef = false;
    }
    program
}

fn generalize(pair: &ProgramPair, mut prover: Prover) -> Outcome {
    let unsupported = |reason: &str| {
        let verdict = report::Entry::new(&pair.name, &pair.file, Status::Unsupported);
        Outcome { verdict: report::Entry { reason: Some(reason.to_owned()), ..verdict }, rules: Vec::new() }
    };
    let [source, target] = match &pair.programs {
        Ok(programs) => programs.each_ref().map(without_undef),
        Err(reason) => return unsupported(reason),
    };
    let verdict = prover.verify(&source, &target);
    let entry = report::Entry::verified(&pair.name, &pair.file, &source, &verdict);
    // A pair that is too hard at its own width may still have a rule at smaller ones.
    if matches!(verdict, Verdict::Refuted(_) | Verdict::Vacuous) {
        return Outcome { verdict: entry, rules: Vec::new() };
    }
    let rules = match discover::from_pair(&source, &target) {
        Ok(rules) => rules,
        Err(_) if entry.status == Status::Unknown => Vec::new(),
        Err(reason) => return unsupported(reason),
    };
    let origin = format!("{}:{}", pair.file, pair.name);
    let finding = |rule| Finding { occurrences: 1, origins: vec![origin.clone()], ..Finding::from(rule) };
    Outcome { verdict: entry, rules: rules.into_iter().map(finding).filter_map(discover::Entry::prove).collect() }
}

pub(super) fn run(args: &Generalize) -> Result<Exit> {
    let proving = &args.pairs.proving;
    let prover = proving.prover()?;
    let mut plan = proving.plan();
    plan.reads(&args.pairs.paths);
    plan.writes(args.output.as_deref(), Content::RuleJson);
    plan.check()?;
    let pairs = pairs::program_pairs(&args.pairs)?;
    let progress = progress::bar(pairs.len());
    let outcomes = pairs.par_iter().with_max_len(1).map(|pair| generalize(pair, prover.started()));
    let outcomes: Vec<Outcome> = outcomes.inspect(|_| progress.inc(1)).collect();
    drop(progress);

    let catalog = Catalog::default();
    let mut verdicts = Vec::new();
    let mut text = String::new();
    for Outcome { verdict, rules } in outcomes {
        text += &report::verdict(&verdict);
        for entry in rules {
            text += &report::general_rule(&entry);
            catalog.insert(entry);
        }
        verdicts.push(verdict);
    }
    if let Some(output) = &args.output {
        let mut entries = catalog.entries();
        discover::make_names_distinct(entries.iter_mut().map(|entry| &mut entry.finding.rule));
        files::write(Some(output), discover::to_json(&entries, false))?;
    }
    proving.finish("generalize", &verdicts, &prover)?;
    if args.output.as_deref().is_some_and(|output| output == "-") {
        note!("{}", text.trim_end());
    } else {
        files::print(&text)?;
    }
    Ok(sum_up(&verdicts))
}
