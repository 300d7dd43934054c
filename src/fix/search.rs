//! From sites to candidates: the optimizer finds a cheaper program for each, and that is written as source.

use super::candidate::{CHANGES_TIMING, Candidate, Meaning};
use super::compound::dialect;
use super::find::{Located, Sites};
use super::machine::processor_attributes;
use super::project::{Language, Origin, passes, read_output};
use super::site::{Reading, Shape};
use super::source::{overlap, words};
use super::write::{Code, Setting, Style};
use super::{Finding, Fixer, Kind, compound, machine, portability};
use crate::check::{self, Side};
use crate::engine::cost::Target;
use crate::engine::solve::{Dialect, JointOutcome, Outcome, Region};
use crate::engine::tactics::quick_prover;
use crate::ir::{Flags, Id, Node, Op, Program};
use crate::lang::Edit;
use crate::lang::llvm::ModuleWriter;
use crate::llvm::Module;
use crate::lower;
use crate::prove::{Budget, Meter, Prover, Verdict};
use crate::rewrite::NearMiss;
use rayon::prelude::*;
use std::sync::Arc;

/// With more operations, a patch is no longer something that a person would review.
const MOST_OPERATIONS: u32 = 40;
/// How many times a result is optimized again, so that a second run finds nothing.
const MAX_PASSES: usize = 2;
/// A result with no more operations than this needs no search for a plainer one.
const PLAIN_OPERATIONS: usize = 2;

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
    /// Whether the whole site was searched in vain, so that its parts hold nothing either.
    is_barren: bool,
}

/// A fault in bitsat costs one site, and not the run.
fn isolated<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok().flatten()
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
    fn candidate(&self, program: &Program, write: impl Fn(Setting) -> Option<Code>) -> Option<Candidate> {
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
        let obstacle = at.obstacle.clone().or_else(|| (self.fixer.refusal)(&at.file.path));
        Some(Candidate {
            at: at.clone(),
            home: self.home.clone(),
            obstacle: obstacle
                .or_else(|| portability::guard(at, &text).err())
                .or(changes_timing.then(|| CHANGES_TIMING.to_owned())),
            code: text,
            operations: code.operations,
            casts: code.casts,
            new_constants: code.new_constants,
            edits,
            keeps_timing: self.keeps_timing(),
            is_for_style: false,
            meaning: None,
            alone: None,
            rounds: None,
        })
    }

    /// The site as a program, if it is integer logic once its loops are unrolled.
    fn program(&self) -> Option<Program> {
        let whole = lower::whole(self.side.module, self.side.function).map(|whole| whole.program);
        whole.ok().or_else(|| check::unrolled(self.side, &mut self.fixer.loop_prover()).ok())
    }

    /// A loop or a body of bit code gets the work of a function. Any other site gets what `optimize` gives a cut.
    fn work(&self, program: &Program) -> u64 {
        let (allowance, site) = (self.fixer.solver.effort.allowance(), &self.at.site);
        let is_rich = site.old_code.contains(['&', '|', '^'])
            || ["<<", ">>", "while", "for", "loop"].iter().any(|mark| site.old_code.contains(mark));
        let size = program.cone().len();
        if is_rich && !site.shape.is_expression() {
            allowance.whole.of(size)
        } else {
            allowance.first_extra + allowance.cuts.each * size as u64
        }
    }

    fn outcome(&self, region: &Region, dialect: Dialect) -> Arc<Outcome> {
        let solver = self.fixer.solver;
        solver.solve_within(
            region,
            Dialect { deadline: solver.prover.deadline(), ..dialect },
            self.work(&region.program),
        )
    }

    /// A cheaper program. Only bitsat's own methods have proved it; Z3's turn comes with the patched file.
    fn improved(&self, program: &Program, dialect: Dialect) -> Option<Program> {
        if program.roots.len() == 1 {
            let region = Region::of(program.clone(), dialect.target);
            return Some(self.outcome(&region, dialect).solution.as_ref()?.program(&region));
        }
        let solver = self.fixer.solver;
        let dialect = Dialect { deadline: solver.prover.deadline(), ..dialect };
        let price =
            |program: &Program| dialect.target.price_of_all(&program.dag, &program.roots, &Default::default()).value;
        Some(solver.solve_jointly(program, &[], dialect, self.work(program), &mut JointOutcome::default()))
            .filter(|new| price(new) < price(program))
    }

    /// A result whose counts of zeros are never of zero, if that is proved. C then needs no test for it.
    fn without_zero_tests(&self, source: &Program, result: &Program) -> Option<Program> {
        let mut new = result.clone();
        let moved = new.dag.rebuild(&result.roots, |dag, _, node| {
            dag.add(if matches!(node.op, Op::Ctlz | Op::Cttz) { node.with_flags(Flags::NONZERO) } else { node })
        });
        new.roots = result.roots.iter().map(|root| moved[root]).collect();
        let is_open = self.at.file.language != Language::Rust && new.roots != result.roots;
        (is_open && matches!(self.fixer.loop_prover().refines(source, &new, Budget::Quick), Verdict::Proved(_)))
            .then_some(new)
    }

    /// The fewest operations read best. An operator that the language must spell out is many.
    fn plain_dialect(&self, best: Option<&Program>) -> Dialect<'static> {
        let is_c = self.at.file.language != Language::Rust;
        // No language has a funnel shift that is not a rotation.
        let joins_two_words = |node: &Node| node.op.is_funnel() && node.operands[0] != node.operands[1];
        let has_funnel = best.is_some_and(|best| best.cone().into_iter().any(|id| joins_two_words(&best.dag[id])));
        let is_spelt_out = |op: &Op| match op {
            Op::Fshl | Op::Fshr => has_funnel || (is_c && !self.at.style.has_bit_header),
            _ => is_c && matches!(op, Op::USubSat | Op::UAddSat | Op::SSubSat | Op::SAddSat),
        };
        Dialect { missing: Op::ALL.iter().copied().filter(is_spelt_out).collect(), ..dialect(Target::generic()) }
    }

    /// Whether a program is little more than one call of the language's own.
    fn is_standard_call(&self, program: &Program, candidate: &Candidate) -> bool {
        let site = &self.at.site;
        let has_bytes =
            site.shape == Shape::BytesBody || site.operands.iter().any(|operand| operand.reading == Reading::Bytes);
        let calls = ["__builtin_", "std::", "_bytes(", "_bits(", "_ones(", "_zeros(", "rotate_"];
        let has_call = |code: &str| calls.iter().any(|call| code.contains(call));
        let is_idiom = has_bytes || program.cone().into_iter().any(|id| program.dag[id].op.is_intrinsic());
        is_idiom
            && candidate.operations <= 2
            && candidate.is_much_shorter()
            && has_call(&candidate.code)
            && !has_call(&site.old_code)
    }

    fn near_misses(&self, program: &Program) -> Vec<Finding> {
        let at = self.at;
        // An assertion, which this build may leave out, is likely there to rule out just those inputs.
        if program.roots.len() > 1 || at.function.has_assertion || !at.helpers.is_empty() {
            return Vec::new();
        }
        let outcome = self.outcome(&Region::of(program.clone(), self.target), dialect(self.target));
        // So may code above a site that is not the whole function.
        let shown = outcome.near_misses.iter().filter(|miss| miss.edit.is_some() || at.site.shape.is_body());
        shown
            .map(|miss| at.finding(Kind::NearMiss(NearMiss::message(miss, |number| &at.site.operands[number].text))))
            .collect()
    }

    fn run(&self) -> Option<Found> {
        let (at, solver) = (self.at, self.fixer.solver);
        if let Some(compound) = &at.site.compound {
            let (program, accesses) = compound::closed_form(self.side, &at.site, compound, solver, self.target)?;
            let write = |setting: Setting| setting.compound_code(compound, program.clone(), accesses.clone());
            return Some(Found { candidates: vec![self.candidate(&program, write)?], ..Found::default() });
        }
        let program = self.program()?;
        let best = self.improved(&program, dialect(self.target));
        let mut found = Found {
            near_misses: self.near_misses(&program),
            is_barren: best.is_none() && !self.fixer.is_for_style,
            ..Found::default()
        };
        if found.is_barren {
            return Some(found);
        }
        let settled = |start: Program, dialect: Dialect| {
            std::iter::successors(Some(start), |last| self.improved(last, dialect)).take(MAX_PASSES).last()
        };
        let best = best.and_then(|best| settled(best, dialect(self.target)));
        let plain = self.plain_dialect(best.as_ref());
        let is_plain = |result: &Program| {
            let operators: Vec<Op> =
                result.cone().into_iter().map(|id| result.dag[id].op).filter(|op| op.arity() > 1).collect();
            operators.len() <= PLAIN_OPERATIONS
                && operators.iter().all(|&op| !plain.missing.has(op) && !op.is_bit_instruction())
        };
        let plainest =
            best.as_ref().filter(|best| !is_plain(best)).and_then(|_| settled(self.improved(&program, plain)?, plain));
        let as_compiled = self.fixer.is_for_style.then(|| program.clone());
        let results = plainest
            .into_iter()
            .chain(best)
            .flat_map(|result| self.without_zero_tests(&program, &result).into_iter().chain([result]));
        for result in results.chain(as_compiled) {
            let Some(mut new) = self.candidate(&result, |setting| setting.code(&result)) else { continue };
            new.is_for_style = self.fixer.is_for_style && self.is_standard_call(&result, &new);
            let is_its_own = new.is_for_style || (!at.is_wrapper && result.roots != program.roots);
            new.meaning = Some(Meaning { old: program.clone(), new: result });
            if is_its_own && found.candidates.iter().all(|known| known.code != new.code) {
                found.candidates.push(new);
            }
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
        if let Some(meaning) = &candidate.meaning {
            // One more instruction for each further result keeps them all alive.
            let mut program = meaning.new.clone();
            let Program { dag, roots, .. } = &mut program;
            let widest = roots.iter().map(|&root| dag[root].width).max().expect("it has a root");
            let results: Vec<Id> = roots.iter().map(|&root| dag.resize(root, widest, Op::ZExt)).collect();
            *roots = results.into_iter().reduce(|a, b| dag.op(Op::Xor, &[a, b])).into_iter().collect();
            writer.function(&name(number), &program, &[]);
            kept.extend([name(number), candidate.at.symbol.clone()]);
        }
    }
    if kept.is_empty() {
        return Ok(());
    }
    let attributes = processor_attributes(module.cpu.unwrap_or_default(), module.features.unwrap_or_default());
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

/// Puts the best way to write one site first. A longer text must earn its place by more than one instruction.
fn rank(same_site: &mut [Candidate]) {
    const WORDS_PER_INSTRUCTION: usize = 3;
    same_site.sort_by_key(|candidate| {
        let instructions = candidate.alone.map_or(0, |(_, after)| after.weight() as usize);
        (!candidate.is_for_style, WORDS_PER_INSTRUCTION * instructions + words(&candidate.code).count())
    });
}

impl Fixer<'_> {
    fn loop_prover(&self) -> Prover {
        let mut prover = quick_prover();
        prover.meter = Meter::with_limit(self.solver.effort.allowance().loop_bound);
        prover
    }

    /// Finds how often the loops of one site go round, for its candidates to show.
    fn count_rounds(&self, module: &Module, same_site: &mut [Candidate]) {
        let Some(function) = module.function(&same_site[0].at.symbol) else { return };
        if !function.cfg.has_loop() || same_site.iter().all(|candidate| candidate.alone.is_none()) {
            return;
        }
        let rounds = isolated(|| check::most_rounds(Side { module, function }, &mut self.loop_prover()));
        for candidate in same_site {
            candidate.rounds = rounds.map(|rounds| rounds as u32);
        }
    }

    /// The candidates that the compiler would not have found by itself, the better first, and the near misses. `promoted`
    /// is the module that the sites were cut from.
    pub(super) fn candidates(
        &self,
        home: &Arc<Origin>,
        promoted: &str,
        mut sites: Sites,
    ) -> Result<(Vec<Candidate>, Vec<Finding>), String> {
        let located: Vec<Arc<Located>> =
            sites.all.drain(..).filter(|at| self.is_for_style || !at.is_wrapper).map(Arc::new).collect();
        if located.is_empty() {
            return Ok(Default::default());
        }
        let is_site = |symbol: &str| located.iter().any(|at| at.symbol == symbol);
        let text = passes::optimized(&format!("{promoted}\n{}", sites.definitions), home.unit.language, is_site)?;
        let module = read_output(&text)?;
        let target = self.targets.of(Some(&module));
        let search_function = |own: &[Arc<Located>]| {
            let mut all: Vec<(&Located, Found)> = Vec::new();
            for at in own {
                let covers = |(outer, found): &(&Located, Found)| {
                    found.is_barren
                        && outer.span != at.span
                        && outer.span.start <= at.span.start
                        && at.span.end <= outer.span.end
                };
                let Some(function) = module.function(&at.symbol).filter(|_| !all.iter().any(covers)) else { continue };
                let search =
                    Search { fixer: self, at, home, sites: &sites, side: Side { module: &module, function }, target };
                all.extend(isolated(|| search.run()).map(|found| (&**at, found)));
            }
            all.into_iter().map(|(_, found)| found).collect::<Vec<Found>>()
        };
        let functions: Vec<&[Arc<Located>]> = located.chunk_by(|a, b| a.function.symbol == b.function.symbol).collect();
        let mut candidates = Vec::new();
        let mut near_misses: Vec<Finding> = Vec::new();
        for found in functions.into_par_iter().with_max_len(1).flat_map_iter(search_function).collect::<Vec<_>>() {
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
        candidates.retain(|candidate| {
            candidate.is_for_style || !candidate.at.helpers.iter().any(|helper| improved.contains(helper))
        });
        for candidate in candidates.iter_mut().filter(|candidate| candidate.keeps_timing) {
            if candidate.alone.is_some_and(|(before, after)| after.gains_hazard(before)) {
                candidate.obstacle.get_or_insert(CHANGES_TIMING.to_owned());
            }
        }
        candidates.par_chunk_by_mut(|a, b| Arc::ptr_eq(&a.at, &b.at)).for_each(|same_site| {
            self.count_rounds(&module, same_site);
            rank(same_site);
        });
        Ok((candidates, near_misses))
    }
}
