//! From sites to candidates: cheaper code, as text, that is not yet known to be better or right.

use super::compound::CompoundProbe;
use super::probes::{self, Probe};
use super::site::{Edit, Function, IfUnused, Shape, Site, has_branch, overlap, words};
use super::write::{Code, Setting};
use super::{Finding, Fixer, Kind, Subject, meaning};
use crate::cost::Target;
use crate::ir::Program;
use crate::llvm;
use crate::project::Stage;
use crate::prove::{Methods, Prover};
use crate::solve::Dialect;
use rayon::prelude::*;

/// With more operations, a patch is no longer something that a person would review.
const MOST_OPERATIONS: u32 = 40;
/// How many times a result is optimized again, so that a second run finds nothing.
const MAX_PASSES: usize = 3;

pub(super) struct Candidate<'a> {
    pub function: &'a Function,
    pub site: &'a Site,
    /// What replaces the site's span.
    pub code: String,
    pub operations: u32,
    /// That replacement, and then what goes with it.
    pub edits: Vec<Edit>,
    /// The body of a probe for the new code.
    pub outline: String,
    /// Whether a proof of the probes holds in place too: the code reads nothing that the site might not have read.
    pub is_self_contained: bool,
    /// Why it is only reported.
    pub obstacle: Option<String>,
    /// Of the proof of the patch, or until then of the optimizer's own. A closed form has none of its own.
    pub methods: Option<Methods>,
}

/// What the optimizer made of one site.
#[derive(Default)]
struct Found<'a> {
    /// Other ways to write one thing, the plainest first.
    candidates: Vec<Candidate<'a>>,
    near_misses: Vec<Finding>,
}

/// What results may be made of. Source has no three-way comparison and no carry-less product, and nor has LLVM 18.
pub(super) fn dialect(target: &Target) -> Dialect<'_> {
    Dialect { version: Some(18), ..Dialect::latest(target) }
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
        let mut compiled_probes = Vec::new();
        for function in &module.functions {
            compiled_probes
                .extend(probes::position(&meaning::plain_name(&function.name)).map(|position| (position, function)));
        }
        compiled_probes.sort_by_key(|&(position, _)| position);

        let search = |&(position, function): &(usize, &llvm::Function)| {
            let probe = probes.get(position)?;
            if let Some(compound) = &probe.site.compound {
                let compiled = CompoundProbe { module: &module, function, site: probe.site, compound };
                return self.search_compound(subject, probe, &compiled, &target);
            }
            let program = meaning::program(&module, function, &Prover::default())?;
            has_types_of(&program, probe.site).then(|| self.search(subject, probe, &program, &target))
        };
        let all: Vec<Found> = compiled_probes.par_iter().with_max_len(1).filter_map(search).collect();
        let mut candidates = Vec::new();
        let mut near_misses: Vec<Finding> = Vec::new();
        for found in all {
            candidates.extend(found.candidates);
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
        let item = self.optimizer.program(&function.name, program, &[], dialect(target));
        let mut found = Found::default();
        // An assertion, which this build may leave out, is likely there to rule out just those inputs.
        let has_assertion = subject.has_assertion(function);
        for miss in item.near_misses.iter().filter(|_| !has_assertion) {
            let kind = Kind::NearMiss(miss.message.clone());
            found.near_misses.push(Finding { function: function.name.clone(), span: site.span.clone(), kind });
        }
        let Some(win) = item.wins.first() else { return found };
        // The fewest operations read best, and need no instruction that the language has no safe way to write.
        let generic = Target::generic();
        let plain = self.optimizer.program(&function.name, program, &[], dialect(&generic));
        let plainest = plain.wins.first().and_then(|win| self.code(subject, probe, win.result.clone(), &generic));
        for code in plainest.into_iter().chain(self.code(subject, probe, win.result.clone(), target)) {
            let new = candidate(subject, probe, code, Some(win.methods));
            if found.candidates.iter().all(|known| known.code != new.code) {
                found.candidates.push(new);
            }
        }
        found
    }

    fn code(&self, subject: &Subject, probe: &Probe, mut program: Program, target: &Target) -> Option<Code> {
        for _ in 1..MAX_PASSES {
            let item = self.optimizer.program(&probe.function.name, &program, &[], dialect(target));
            let Some(win) = item.wins.into_iter().next() else { break };
            program = win.result;
        }
        setting(subject, probe).code(&program).filter(|code| code.operations <= MOST_OPERATIONS)
    }

    fn search_compound<'a>(
        &self,
        subject: &'a Subject,
        probe: &Probe<'a>,
        compiled: &CompoundProbe,
        target: &Target,
    ) -> Option<Found<'a>> {
        let form = compiled.closed_form(self.optimizer, target)?;
        let code = setting(subject, probe).compound_code(compiled.compound, form.program, form.accesses)?;
        if code.operations > MOST_OPERATIONS {
            return None;
        }
        let candidates = vec![candidate(subject, probe, code, None)];
        Some(Found { candidates, near_misses: Vec::new() })
    }
}

fn setting<'a>(subject: &'a Subject, probe: &Probe<'a>) -> Setting<'a> {
    let surroundings = &subject.text()[probe.function.span.clone()];
    Setting { language: subject.language(), site: probe.site, types: &subject.file.types, surroundings }
}

/// A file that asks which compiler it has before it uses a builtin does without it elsewhere on purpose.
fn portability_obstacle(subject: &Subject, site: &Site, code: &str) -> Option<String> {
    let file = subject.text();
    let asks = words(file).any(|word| matches!(word, "__GNUC__" | "__clang__" | "__has_builtin" | "_MSC_VER"));
    let is_avoided = |builtin: &&str| file.contains(builtin) && !site.outline.contains(builtin);
    let builtin = words(code).filter(|word| word.starts_with("__builtin_")).find(is_avoided).filter(|_| asks)?;
    Some(format!("the file uses `{builtin}` only with some compilers"))
}

fn candidate<'a>(subject: &Subject, probe: &Probe<'a>, code: Code, methods: Option<Methods>) -> Candidate<'a> {
    let Probe { function, site, .. } = *probe;
    let text = code.parts.join(&subject.file.separator(site.span.clone()));
    let mut edits = vec![Edit { span: site.span.clone(), text: text.clone() }];
    edits.extend(site.tidying.iter().cloned());
    let mut obstacle = site.obstacle.clone().or_else(|| portability_obstacle(subject, site, &text));
    let mut is_self_contained = site.may_stand_alone;
    for (number, (operand, &is_read)) in site.operands.iter().zip(&code.reads).enumerate() {
        if matches!(operand.if_unused, IfUnused::LosesPanic) {
            is_self_contained &= is_read && !has_branch(&text);
        }
        if is_read || site.shape == (Shape::Loop { target: number }) {
            is_self_contained &= !is_read || operand.is_always_readable;
            continue;
        }
        match &operand.if_unused {
            IfUnused::Nothing | IfUnused::LosesPanic => {}
            // Two variables of one declaration may both want its comma.
            IfUnused::Remove(declaration) if edits.iter().all(|edit| !overlap(&edit.span, declaration)) => {
                edits.push(Edit::remove(declaration.clone()))
            }
            IfUnused::Remove(_) | IfUnused::Warning => {
                obstacle = obstacle.or(Some(format!("a patch would leave `{}` unused", operand.parameter)))
            }
        }
    }
    let outline = probes::checked_body(site, &code.outline, subject.language());
    Candidate {
        function,
        site,
        code: text,
        operations: code.operations,
        edits,
        outline,
        is_self_contained,
        obstacle,
        methods,
    }
}
