//! From sites to candidates: cheaper code, as text, that is not yet known to be better in place, nor right.

use super::compound::dialect;
use super::find::{Located, Sites};
use super::machine::{self, Size};
use super::project::{Origin, passes, read_output};
use super::source::{overlap, words};
use super::write::{Code, Setting, Style};
use super::{Finding, Fixer, Gain, Kind, compound};
use crate::check::{self, Side};
use crate::engine::cost::Target;
use crate::engine::tactics::quick_prover;
use crate::ir::Program;
use crate::lang::Edit;
use crate::lang::llvm::ModuleWriter;
use crate::llvm::Module;
use crate::lower;
use crate::prove::{Meter, Methods};
use crate::rewrite::NearMiss;
use rayon::prelude::*;
use std::sync::Arc;

/// With more operations, a patch is no longer something that a person would review.
const MOST_OPERATIONS: u32 = 40;
/// How many times a result is optimized again, so that a second run finds nothing.
const MAX_PASSES: usize = 3;
/// One instruction may be only the register allocator's luck.
const LEAST_SAVING: u32 = 2;
/// A function's name says what a clever body does, but nothing explains a clever expression among others.
const LEAST_SAVING_OF_AN_EXPRESSION: u32 = 4;
/// A patch must save an instruction for every so many operations that it gives its reader to check.
const OPERATIONS_PER_SAVING: u32 = 4;

pub(super) const CHANGES_TIMING: &str = "its time would depend on its data, which `--allow-timing-changes` permits";

pub(super) struct Candidate {
    pub at: Arc<Located>,
    /// The unit in which it was found.
    pub home: Arc<Origin>,
    /// What replaces the site's span.
    pub code: String,
    operations: u32,
    /// That replacement, and then what goes with it.
    pub edits: Vec<Edit>,
    /// Why it is only reported.
    pub obstacle: Option<String>,
    /// Whether the time of the old code is independent of some of its data, and has to stay so.
    pub keeps_timing: bool,
    /// What the code means, and how the optimizer proved that. A closed form has no such proof.
    meaning: Option<(Program, Methods)>,
    /// The machine code of the old and the new code, each as a function of its own.
    pub alone: Option<(Size, Size)>,
}

impl Candidate {
    /// What it must save in its function.
    pub fn least_saving(&self) -> u32 {
        let least = if self.at.site.shape.is_expression() { LEAST_SAVING_OF_AN_EXPRESSION } else { LEAST_SAVING };
        least.max(self.operations.div_ceil(OPERATIONS_PER_SAVING))
    }

    /// Whether a change saves enough to be worth its review. Any saving does, if it leaves half as much to read.
    pub fn is_worth_patching(&self, before: Size, after: Size, least_saving: u32) -> bool {
        let is_much_shorter = 2 * words(&self.code).count() <= words(&self.at.site.old_code).count();
        after.is_better_than(before) && (is_much_shorter || after.saves_at_least(least_saving, before))
    }

    /// On its own, an expression must also lose a third.
    fn is_promising(&self) -> bool {
        self.alone.is_none_or(|(before, after)| {
            let third = if self.at.site.shape.is_expression() { before.instructions.div_ceil(3) } else { 0 };
            self.is_worth_patching(before, after, self.least_saving().max(third))
        })
    }

    pub fn conflicts_with(&self, other: &Candidate) -> bool {
        Arc::ptr_eq(&self.at.file, &other.at.file)
            && self.edits.iter().any(|own| other.edits.iter().any(|edit| overlap(&own.span, &edit.span)))
    }

    pub fn finding(&self, kind: Kind) -> Finding {
        finding(&self.at, kind)
    }

    /// A note, if the change is worth making by hand: it saves a loop, or a third of the code and more than noise. Not even
    /// a note shows code that nothing has proved.
    pub fn note(&self, reason: &str) -> Option<Finding> {
        let ((before, after), (_, methods)) = (self.alone?, self.meaning.as_ref()?);
        let gain = Gain { code: self.code.clone(), before, after, methods: *methods };
        let is_worth_it = after.saves_at_least(before.instructions.div_ceil(3).max(LEAST_SAVING), before);
        is_worth_it.then(|| self.finding(Kind::Unpatched { gain, reason: reason.to_owned() }))
    }
}

fn finding(at: &Located, kind: Kind) -> Finding {
    Finding { file: at.file.clone(), function: at.function.name.clone(), span: at.span.clone(), kind }
}

/// A file that asks which compiler it has before it uses a builtin does without it elsewhere on purpose.
fn portability_obstacle(at: &Located, code: &str) -> Option<String> {
    let file = &at.file.text;
    let is_avoided = |builtin: &&str| file.contains(builtin) && !at.site.old_code.contains(builtin);
    let builtin = words(code).filter(|word| word.starts_with("__builtin_")).find(is_avoided)?;
    let asks = words(file).any(|word| matches!(word, "__GNUC__" | "__clang__" | "__has_builtin" | "_MSC_VER"));
    asks.then(|| format!("the file uses `{builtin}` only with some compilers"))
}

/// The search in one site.
struct Search<'s> {
    fixer: &'s Fixer<'s>,
    at: &'s Arc<Located>,
    home: &'s Arc<Origin>,
    sites: &'s Sites,
    side: Side<'s>,
    target: &'s Target,
}

/// What the optimizer made of one site.
#[derive(Default)]
struct Found {
    /// Other ways to write one thing, the plainest first.
    candidates: Vec<Candidate>,
    near_misses: Vec<Finding>,
}

impl Search<'_> {
    fn keeps_timing(&self) -> bool {
        !self.fixer.allows_timing_changes && self.at.timing.hides_data()
    }

    fn setting(&self, is_branch_free: bool) -> Setting<'_> {
        Setting {
            language: self.at.file.language,
            site: &self.at.site,
            types: &self.sites.types,
            surroundings: &self.at.function.surroundings,
            style: Style { is_branch_free, ..self.at.style },
            #[cfg(test)]
            fault: self.fixer.fault,
        }
    }

    /// `write` gives the code for a setting.
    fn candidate(
        &self,
        program: &Program,
        methods: Option<Methods>,
        write: impl Fn(Setting) -> Option<Code>,
    ) -> Option<Candidate> {
        let at = self.at;
        let divides = program.cone().into_iter().any(|id| program.dag[id].op.is_division());
        let branch_free = write(self.setting(true)).filter(|_| self.keeps_timing() && (at.timing.divides || !divides));
        let changes_timing = self.keeps_timing() && branch_free.is_none();
        let code =
            branch_free.or_else(|| write(self.setting(false))).filter(|code| code.operations <= MOST_OPERATIONS)?;

        let text = code.parts.join(&at.file.separator(&at.span));
        let mut edits = vec![Edit { span: at.span.clone(), text: text.clone() }];
        let read = at.site.operands.iter().zip(&code.reads).filter(|(_, is_read)| **is_read);
        let read: Vec<&str> = read.flat_map(|(operand, _)| words(&operand.text)).collect();
        let by_use = at
            .tidying
            .by_use
            .iter()
            .filter_map(|(name, unread, edit)| if read.contains(&name.as_str()) { edit } else { unread }.as_ref());
        for edit in at.tidying.edits.iter().chain(by_use) {
            // Two variables of one declaration may both want its comma.
            if edits.iter().all(|known| !overlap(&known.span, &edit.span)) {
                edits.push(edit.clone());
            }
        }
        let obstacle = at
            .obstacle
            .clone()
            .or_else(|| (self.fixer.refusal)(&at.file.path))
            .or_else(|| portability_obstacle(at, &text));
        Some(Candidate {
            at: at.clone(),
            home: self.home.clone(),
            code: text,
            operations: code.operations,
            edits,
            obstacle: obstacle.or(changes_timing.then(|| CHANGES_TIMING.to_owned())),
            keeps_timing: self.keeps_timing(),
            meaning: methods.map(|methods| (program.clone(), methods)),
            alone: None,
        })
    }

    /// The site as a program, if it is integer logic once its loops are unrolled.
    fn program(&self) -> Option<Program> {
        match lower::whole(self.side.module, self.side.function) {
            Ok(whole) => Some(whole.program),
            Err(_) => {
                let mut prover = quick_prover();
                prover.meter = Meter::with_limit(self.fixer.solver.effort.allowance().loop_bound);
                check::unrolled(self.side, &mut prover).ok()
            }
        }
    }

    fn settled(&self, mut program: Program, target: &Target) -> Program {
        for _ in 1..MAX_PASSES {
            let item = self.fixer.solver.program(&self.at.function.name, &program, &[], dialect(target));
            let Some(win) = item.wins.into_iter().next() else { break };
            program = win.result;
        }
        program
    }

    fn run(&self) -> Option<Found> {
        let (at, solver) = (self.at, self.fixer.solver);
        if let Some(compound) = &at.site.compound {
            let (program, accesses) = compound::closed_form(self.side, &at.site, compound, solver, self.target)?;
            let write = |setting: Setting| setting.compound_code(compound, program.clone(), accesses.clone());
            return Some(Found { candidates: vec![self.candidate(&program, None, write)?], near_misses: Vec::new() });
        }
        let program = self.program()?;
        let item = solver.program(&at.function.name, &program, &[], dialect(self.target));
        let mut found = Found::default();
        // An assertion, which this build may leave out, is likely there to rule out just those inputs.
        // So may a guard above a site that is not the whole function.
        let is_shown = |miss: &&NearMiss| !at.function.has_assertion && at.helpers.is_empty() && (miss.has_edit || at.site.shape.is_body());
        for miss in item.near_misses.iter().filter(is_shown) {
            let names = at.site.operands.iter().enumerate().rev();
            let message = names.fold(miss.message.clone(), |text, (at, operand)| {
                text.replace(&format!("in{at} = "), &format!("{} = ", operand.text))
            });
            found.near_misses.push(finding(at, Kind::NearMiss(message)));
        }
        let Some(win) = item.wins.first() else { return Some(found) };
        // The fewest operations read best, and need no instruction that the language has no safe way to write.
        let generic = Target::generic();
        let plain = solver.program(&at.function.name, &program, &[], dialect(generic));
        let plainest = plain.wins.first().map(|win| self.settled(win.result.clone(), generic));
        for result in plainest.into_iter().chain([self.settled(win.result.clone(), self.target)]) {
            let new = self.candidate(&result, Some(win.methods), |setting| setting.code(&result));
            found.candidates.extend(new.filter(|new| found.candidates.iter().all(|known| known.code != new.code)));
        }
        Some(found)
    }
}

/// Compiles each candidate and its site as functions of their own. `module` has the sites.
fn measure(module: &Module, home: &Origin, candidates: &mut [Candidate]) -> Result<(), String> {
    let name = |number: usize| format!("bitsat.candidate.{number}");
    let mut writer = ModuleWriter::default();
    let mut kept = Vec::new();
    for (number, candidate) in candidates.iter().enumerate() {
        if let Some((program, _)) = &candidate.meaning {
            writer.function(&name(number), program, &[]);
            kept.extend([name(number), candidate.at.symbol.clone()]);
        }
    }
    if kept.is_empty() {
        return Ok(());
    }
    let stated = [("target-cpu", module.cpu), ("target-features", module.features)];
    let attributes: String =
        stated.iter().filter_map(|(key, value)| Some(format!(" \"{key}\"=\"{}\"", (*value)?))).collect();
    let mut text = module.text.to_owned();
    for line in writer.finish().lines() {
        let is_known = |line: &str| {
            crate::llvm::globals_in(line)
                .first()
                .is_some_and(|name| module.declares(name) || module.global(name).is_some())
        };
        match line.strip_suffix(" {") {
            Some(header) => text += &format!("{header} nounwind{attributes} {{\n"),
            None if !line.starts_with(' ') && is_known(line) => {}
            None => text.extend([line, "\n"]),
        }
    }
    let sizes = machine::sizes(&text, &home.unit, |symbol| kept.iter().any(|name| name == symbol))?;
    for (number, candidate) in candidates.iter_mut().enumerate() {
        candidate.alone = sizes.get(&candidate.at.symbol).copied().zip(sizes.get(&name(number)).copied());
    }
    Ok(())
}

impl Fixer<'_> {
    /// The candidates that the compiler would not have found by itself, the better first, and the near misses. `promoted`
    /// is the module that the sites were cut from.
    pub(super) fn candidates(
        &self,
        home: &Arc<Origin>,
        promoted: &str,
        mut sites: Sites,
    ) -> Result<(Vec<Candidate>, Vec<Finding>), String> {
        if sites.all.is_empty() {
            return Ok(Default::default());
        }
        let located: Vec<Arc<Located>> = sites.all.drain(..).map(Arc::new).collect();
        let is_site = |symbol: &str| symbol.starts_with("bitsat.site.") && !symbol.ends_with(".code");
        let text = passes::optimized(&format!("{promoted}\n{}", sites.definitions), home.unit.language, is_site)?;
        let module = read_output(&text)?;
        let target = self.targets.of(Some(&module));
        let search = |at: &Arc<Located>| {
            let side = Side { module: &module, function: module.function(&at.symbol)? };
            Search { fixer: self, at, home, sites: &sites, side, target }.run()
        };
        let mut candidates = Vec::new();
        let mut near_misses: Vec<Finding> = Vec::new();
        for found in located.par_iter().with_max_len(1).filter_map(search).collect::<Vec<_>>() {
            candidates.extend(found.candidates);
            for miss in found.near_misses {
                // A body and the expression in it have the same miss.
                if !near_misses.iter().any(|known| known.overlaps(&miss.file, &miss.span)) {
                    near_misses.push(miss);
                }
            }
        }
        // Code that is likely wrong should be mended, and not made to do the wrong thing faster.
        candidates
            .retain(|candidate| !near_misses.iter().any(|miss| miss.overlaps(&candidate.at.file, &candidate.at.span)));

        measure(&module, home, &mut candidates)?;
        candidates.retain(Candidate::is_promising);
        // What a helper gains by itself is not its caller's gain.
        let improved: Vec<String> = candidates.iter().map(|candidate| candidate.at.function.symbol.clone()).collect();
        candidates.retain(|candidate| !candidate.at.helpers.iter().any(|helper| improved.contains(helper)));
        for candidate in candidates.iter_mut().filter(|candidate| candidate.keeps_timing) {
            if candidate.alone.is_some_and(|(before, after)| after.gains_hazard(before)) {
                candidate.obstacle.get_or_insert(CHANGES_TIMING.to_owned());
            }
        }
        for same_site in candidates.chunk_by_mut(|a, b| Arc::ptr_eq(&a.at, &b.at)) {
            if let [Candidate { alone: Some((_, first)), .. }, Candidate { alone: Some((_, second)), .. }] = same_site
                && second.is_better_than(*first)
            {
                same_site.reverse();
            }
        }
        Ok((candidates, near_misses))
    }
}
