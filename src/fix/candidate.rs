//! From sites to candidates: cheaper code, as text, that is not yet known to be better or right.

use super::probes::{self, Probe};
use super::site::{Edit, Function, IfUnused, Shape, Site, overlap};
use super::write::{self, Code};
use super::{Finding, Fixer, Kind, Subject, meaning};
use crate::cost::{Objective, Target};
use crate::ir::Program;
use crate::project::{Language, Stage};
use crate::prove::{Methods, Prover};
use crate::solve::Dialect;
use rayon::prelude::*;

/// With more operations, a patch is no longer something that a person would review.
const MOST_OPERATIONS: usize = 40;
/// How many times a result is optimized again, so that a second run finds nothing.
const MAX_PASSES: usize = 3;

pub(super) struct Candidate<'a> {
    pub function: &'a Function,
    pub site: &'a Site,
    /// What replaces the site's span.
    pub code: String,
    /// That replacement, and what goes with it.
    pub edits: Vec<Edit>,
    /// The body of a probe for the new code.
    pub outline: String,
    /// Whether a proof of the probes holds in place too: the code reads nothing that the site might not have read.
    pub is_self_contained: bool,
    /// Why it is only reported.
    pub obstacle: Option<String>,
    /// Of the optimizer's own proof.
    pub methods: Methods,
}

/// What the optimizer made of one site.
#[derive(Default)]
struct Found<'a> {
    candidate: Option<Candidate<'a>>,
    near_misses: Vec<Finding>,
}

/// Whether a probe's program has its site's types. A calling convention may split a parameter or widen it.
fn has_types_of(program: &Program, site: &Site) -> bool {
    let widths = program.inputs.iter().map(|input| input.width);
    widths.eq(site.operands.iter().map(|operand| operand.ty.width)) && program.width() == site.result.width
}

impl Fixer<'_> {
    /// The candidates, in the order of their sites, and the near misses.
    pub(super) fn candidates<'a>(&self, subject: &'a Subject) -> Result<(Vec<Candidate<'a>>, Vec<Finding>), String> {
        let probes: Vec<Probe> =
            subject.sites().map(|(function, site)| Probe { function, site, body: site.outline.clone() }).collect();
        let compiled = probes::compile(subject, &probes, Stage::Optimized, subject.scalar_flags())?;
        let module = meaning::read(&compiled.text)?;
        let target = (self.target_of)(&module);
        let mut programs = Vec::new();
        for (symbol, program) in meaning::programs(&module, &probes::is_probe, &Prover::default()) {
            if let Some(position) = probes::position(&symbol)
                && probes.get(position).is_some_and(|probe| has_types_of(&program, probe.site))
            {
                programs.push((position, program));
            }
        }
        programs.sort_by_key(|&(position, _)| position);

        let search =
            |(position, program): &(usize, Program)| self.search(subject, &probes[*position], program, &target);
        let all: Vec<Found> = programs.par_iter().with_max_len(1).map(search).collect();
        let mut candidates = Vec::new();
        let mut near_misses: Vec<Finding> = Vec::new();
        for found in all {
            candidates.extend(found.candidate);
            for miss in found.near_misses {
                // A body and the expression in it have the same miss.
                if !near_misses.iter().any(|known| known.span.contains(&miss.span.start)) {
                    near_misses.push(miss);
                }
            }
        }
        // Code that is likely wrong should be mended, and not made to do the wrong thing faster.
        candidates.retain(|candidate| !near_misses.iter().any(|miss| overlap(&miss.span, &candidate.site.span)));
        Ok((candidates, near_misses))
    }

    fn search<'a>(&self, subject: &'a Subject, probe: &Probe<'a>, program: &Program, target: &Target) -> Found<'a> {
        let Probe { function, site, .. } = *probe;
        let item = self.optimizer.program(&function.name, program, &[], Dialect::latest(target));
        let mut found = Found::default();
        for miss in &item.near_misses {
            let kind = Kind::NearMiss(miss.message.clone());
            found.near_misses.push(Finding { function: function.name.clone(), span: site.span.clone(), kind });
        }
        let Some(win) = item.wins.first() else { return found };
        let mut code = self.code(subject, probe, win.result.clone(), target);
        if code.is_none() {
            // The result may need one of the machine's instructions that the language has no safe way to write.
            let portable = Target::built_in("generic", Objective::Size).expect("it is built in");
            let item = self.optimizer.program(&function.name, program, &[], Dialect::latest(&portable));
            code = item.wins.first().and_then(|win| self.code(subject, probe, win.result.clone(), &portable));
        }
        found.candidate = code.map(|code| candidate(subject, probe, code, win.methods));
        found
    }

    fn code(&self, subject: &Subject, probe: &Probe, mut program: Program, target: &Target) -> Option<Code> {
        for _ in 1..MAX_PASSES {
            let item = self.optimizer.program(&probe.function.name, &program, &[], Dialect::latest(target));
            let Some(win) = item.wins.into_iter().next() else { break };
            program = win.result;
        }
        let cone = program.dag.cone(&program.roots);
        if cone.iter().filter(|&&id| program.dag[id].op.arity() > 1).count() > MOST_OPERATIONS {
            return None;
        }
        let surroundings = &subject.text()[probe.function.span.clone()];
        write::code(subject.language(), probe.site, &program, &subject.file.types, surroundings)
    }
}

fn candidate<'a>(subject: &Subject, probe: &Probe<'a>, code: Code, methods: Methods) -> Candidate<'a> {
    let Probe { function, site, .. } = *probe;
    let text = code.parts.join(&subject.file.separator(site.span.clone()));
    let mut edits = vec![Edit { span: site.span.clone(), text: text.clone() }];
    edits.extend(site.tidying.iter().cloned());
    let mut obstacle = site.obstacle.clone();
    let mut is_self_contained = subject.language() != Language::Rust;
    for (number, (operand, &is_read)) in site.operands.iter().zip(&code.reads).enumerate() {
        if is_read || site.shape == (Shape::Loop { target: number }) {
            is_self_contained &= !is_read || operand.is_always_readable;
            continue;
        }
        match &operand.if_unused {
            IfUnused::Nothing => {}
            IfUnused::Remove(declaration) => edits.push(Edit::remove(declaration.clone())),
            IfUnused::Warning => {
                obstacle = obstacle.or(Some(format!("a patch would leave `{}` unused", operand.parameter)))
            }
        }
    }
    let outline = probes::checked_body(site, &code.outline, subject.language());
    Candidate { function, site, code: text, edits, outline, is_self_contained, obstacle, methods }
}
