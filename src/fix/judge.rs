//! Which candidates become patches: those that together make the machine code better, and are [proved](super::proof) in
//! every build.
//!
//! All are tried at once, so the compilations do not grow in number with the patches. Where a trial objects to several,
//! halving them finds which is to blame. What is left is then tried again, so the last trial is of just what is written.

use super::build::{Build, Variant, files_of};
use super::candidate::{CHANGES_TIMING, Candidate};
use super::machine::{self, Size};
use super::project::{Stage, read_output};
use super::proof::{self, Objection, Proof, Proofs};
use super::source::overlap;
use super::{Finding, Kind, comments, portability};
use crate::check::Memo;
use crate::lang::Edit;
use crate::llvm::globals_in;
use crate::prove::{Methods, Prover};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// What a trial shows of a patch that it does not object to.
#[derive(Clone, Default)]
struct Verdict {
    /// Of its function.
    sizes: Option<(Size, Size)>,
    methods: Methods,
    builds: Vec<String>,
    unused: Vec<String>,
}

/// The functions of a build before any patch: those with candidates, and those that call them.
struct Baseline {
    sizes: FxHashMap<String, Size>,
    callers: Vec<(String, String)>,
}

/// A build, and some candidates by their numbers.
type Case = (usize, Vec<usize>);

/// What each case has shown, so that none is compiled twice.
type Tried<T> = Mutex<FxHashMap<Case, Result<T, Vec<Objection>>>>;

pub(super) struct Judge<'j> {
    candidates: &'j [Candidate],
    /// In the order in which they are tried. Each group is tried only if those before it have no objection.
    builds: Vec<Build>,
    prover: &'j Prover,
    memo: Memo,
    baselines: Vec<OnceLock<Result<Baseline, String>>>,
    measured: Tried<Vec<(Size, Size)>>,
    proved: Tried<Proofs>,
}

fn remembered<T: Clone>(known: &Mutex<FxHashMap<Case, T>>, case: &Case, work: impl FnOnce() -> T) -> T {
    let lock = || known.lock().unwrap_or_else(PoisonError::into_inner);
    let earlier = lock().get(case).cloned();
    earlier.unwrap_or_else(|| {
        let result = work();
        lock().insert(case.clone(), result.clone());
        result
    })
}

impl<'j> Judge<'j> {
    pub fn new(candidates: &'j [Candidate], builds: Vec<Build>, prover: &'j Prover) -> Self {
        let baselines = builds.iter().map(|_| OnceLock::new()).collect();
        Judge {
            candidates,
            builds,
            prover,
            memo: Memo::default(),
            baselines,
            measured: Mutex::default(),
            proved: Mutex::default(),
        }
    }

    fn patches(&self, numbers: &[usize]) -> Vec<&'j Candidate> {
        numbers.iter().map(|&number| &self.candidates[number]).collect()
    }

    fn is_home(build: &Build, candidate: &Candidate) -> bool {
        Arc::ptr_eq(&build.origin, &candidate.home)
    }

    fn baseline(&self, build: &Build) -> Result<Baseline, String> {
        let own: Vec<&Candidate> = self.candidates.iter().filter(|candidate| Self::is_home(build, candidate)).collect();
        let text = build.compile(Stage::FrontEnd, &own, false)?.promoted()?;
        let module = read_output(&text)?;
        // What is inlined may be compiled to a branch there, and not on its own.
        let guarded: FxHashSet<&String> =
            own.iter().filter(|it| it.keeps_timing).map(|it| &it.at.function.symbol).collect();
        let mut callers = Vec::new();
        for function in module.functions.iter().filter(|_| !guarded.is_empty()) {
            let callees = globals_in(&text[function.body_start..function.span.end]).into_iter();
            callers.extend(
                callees.filter(|callee| guarded.contains(callee)).map(|callee| (function.name.clone(), callee)),
            );
        }
        let is_kept = |symbol: &str| {
            own.iter().any(|it| it.at.function.symbol == symbol) || callers.iter().any(|(caller, _)| caller == symbol)
        };
        Ok(Baseline { sizes: machine::sizes(&text, &build.origin.unit, is_kept)?, callers })
    }

    /// The machine code of each patch's function, before and after. The patches were found in this build.
    fn measure(&self, number: usize, patches: &[&Candidate]) -> Result<Vec<(Size, Size)>, Vec<Objection>> {
        let build = &self.builds[number];
        let against_all =
            |reason: &str| vec![Objection { suspects: (0..patches.len()).collect(), reason: Some(reason.to_owned()) }];
        let old = self.baselines[number]
            .get_or_init(|| self.baseline(build))
            .as_ref()
            .map_err(|failure| against_all(failure))?;
        let compiled = build
            .compile(Stage::FrontEnd, patches, true)
            .map_err(|failure| proof::compile_errors(build, patches, &failure))?;
        let new = compiled
            .promoted()
            .and_then(|text| machine::sizes(&text, &build.origin.unit, |symbol| old.sizes.contains_key(symbol)));
        let new = new.map_err(|failure| against_all(&failure))?;

        let sizes_of = |symbol: &String| old.sizes.get(symbol).copied().zip(new.get(symbol).copied());
        let mut objections = Vec::new();
        let mut sizes = Vec::new();
        for (at, patch) in patches.iter().enumerate() {
            let symbol = &patch.at.function.symbol;
            let suspects: Vec<usize> =
                (0..patches.len()).filter(|&other| patches[other].at.function.symbol == *symbol).collect();
            let (before, after) = sizes_of(symbol).unwrap_or_default();
            let is_worth_it = if suspects.len() == 1 {
                patch.is_worth_patching(before, after, patch.least_saving())
            } else {
                after.is_better_than(before) || (patch.is_for_style && !before.is_better_than(after))
            };
            let callers =
                old.callers.iter().filter(|(_, callee)| callee == symbol).filter_map(|(caller, _)| sizes_of(caller));
            let changes_timing = patch.keeps_timing
                && callers.chain([(before, after)]).any(|(before, after)| after.gains_hazard(before));
            if changes_timing || (!is_worth_it && suspects[0] == at) {
                objections.push(Objection { suspects, reason: is_worth_it.then(|| CHANGES_TIMING.to_owned()) });
            }
            sizes.push((before, after));
        }
        if objections.is_empty() { Ok(sizes) } else { Err(objections) }
    }

    /// What the builds that are `wanted` have to compile of the chosen candidates.
    fn cases(&self, chosen: &[usize], is_wanted: impl Fn(&Build, &Candidate) -> bool) -> Vec<Case> {
        let mut cases = Vec::new();
        for (number, build) in self.builds.iter().enumerate() {
            let own: Vec<usize> = chosen.iter().copied().filter(|&at| is_wanted(build, &self.candidates[at])).collect();
            if build.variant != Variant::NarrowUsize {
                cases.push((number, own));
                continue;
            }
            for file in files_of(&self.patches(&own)) {
                cases.push((
                    number,
                    own.iter().copied().filter(|&at| Arc::ptr_eq(&self.candidates[at].at.file, file)).collect(),
                ));
            }
        }
        cases.retain(|(_, own)| !own.is_empty());
        cases
    }

    /// Runs some cases, and has `note` take each result. The objections are by the candidates' own numbers.
    fn run<T: Send>(
        cases: &[Case],
        work: impl Fn(&Case) -> Result<Vec<T>, Vec<Objection>> + Sync,
        mut note: impl FnMut(usize, usize, T),
    ) -> Result<(), Vec<Objection>> {
        let mut all = Vec::new();
        for ((build, own), result) in cases.iter().zip(cases.par_iter().with_max_len(1).map(&work).collect::<Vec<_>>())
        {
            match result {
                Ok(results) => own.iter().zip(results).for_each(|(&candidate, result)| note(*build, candidate, result)),
                Err(objections) => all.extend(objections.into_iter().map(|Objection { suspects, reason }| Objection {
                    suspects: suspects.into_iter().map(|at| own[at]).collect(),
                    reason,
                })),
            }
        }
        if all.is_empty() { Ok(()) } else { Err(all) }
    }

    fn trial(&self, chosen: &[usize]) -> Result<FxHashMap<usize, Verdict>, Vec<Objection>> {
        let mut verdicts: FxHashMap<usize, Verdict> = chosen.iter().map(|&at| (at, Verdict::default())).collect();
        let homes =
            self.cases(chosen, |build, candidate| build.variant == Variant::AsGiven && Self::is_home(build, candidate));
        let measure = |case: &Case| remembered(&self.measured, case, || self.measure(case.0, &self.patches(&case.1)));
        Self::run(&homes, measure, |_, at, sizes| verdicts.entry(at).or_default().sizes = Some(sizes))?;

        // A variant is of the unit that a patch was found in. Most patches that fail do so there, and those go first.
        let all = self.cases(chosen, |build, it| {
            build.bears_on(it) && (build.variant == Variant::AsGiven || Self::is_home(build, it))
        });
        let is_home = |case: &Case| homes.iter().any(|(home, _)| *home == case.0);
        let (first, rest): (Vec<Case>, Vec<Case>) = all.into_iter().partition(is_home);
        let (variants, others): (Vec<Case>, Vec<Case>) =
            rest.into_iter().partition(|case| self.builds[case.0].variant != Variant::AsGiven);
        let prove = |case: &Case| {
            remembered(&self.proved, case, || {
                proof::prove(&self.builds[case.0], &self.patches(&case.1), &self.memo, self.prover)
            })
        };
        for cases in [first, variants, others] {
            Self::run(&cases, prove, |build, at, proof: Option<Proof>| {
                let (Some(Proof { methods, unused }), verdict) = (proof, verdicts.entry(at).or_default()) else {
                    return;
                };
                for name in unused {
                    if !verdict.unused.contains(&name) {
                        verdict.unused.push(name);
                    }
                }
                verdict.methods = verdict.methods.and(methods);
                verdict.builds.push(self.builds[build].name.clone());
            })?;
        }
        Ok(verdicts)
    }

    /// The candidates that are to blame for some objections, each with its reason.
    fn culprits(&self, objections: Vec<Objection>) -> Vec<(usize, Option<String>)> {
        let (single, shared): (Vec<_>, Vec<_>) =
            objections.into_iter().partition(|objection| objection.suspects.len() == 1);
        let mut culprits: Vec<_> =
            single.into_iter().map(|objection| (objection.suspects[0], objection.reason)).collect();
        let is_open = |objection: &Objection| culprits.iter().all(|(known, _)| !objection.suspects.contains(known));
        let shared: Vec<Objection> = shared.into_iter().filter(is_open).collect();
        if shared.is_empty() {
            return culprits;
        }
        let mut suspects: Vec<usize> = shared.iter().flat_map(|objection| objection.suspects.clone()).collect();
        suspects.sort_unstable();
        suspects.dedup();
        let is_early = |at: &usize| {
            let own =
                &shared.iter().find(|objection| objection.suspects.contains(at)).expect("it is a suspect").suspects;
            own[..own.len() / 2].contains(at)
        };
        let (early, late): (Vec<usize>, Vec<usize>) = suspects.into_iter().partition(is_early);
        for half in [early, late] {
            culprits.extend(self.trial(&half).err().into_iter().flat_map(|objections| self.culprits(objections)));
        }
        // Each is harmless without the others, as two are that share a table. That which saves least goes.
        let saving = |&at: &usize| {
            self.candidates[at]
                .alone
                .map(|(before, after)| i64::from(before.instructions) - i64::from(after.instructions))
        };
        for objection in shared {
            if culprits.iter().all(|(known, _)| !objection.suspects.contains(known)) {
                culprits.extend(objection.suspects.into_iter().min_by_key(saving).map(|at| (at, objection.reason)));
            }
        }
        culprits
    }

    /// The patches, and a note for each candidate that is held back.
    pub fn findings(&self) -> Vec<Finding> {
        let mut rejected: FxHashMap<usize, Option<String>> = FxHashMap::default();
        rejected
            .extend(self.candidates.iter().enumerate().filter_map(|(at, it)| Some((at, Some(it.obstacle.clone()?)))));
        let verdicts = loop {
            let mut chosen: Vec<usize> = Vec::new();
            for at in (0..self.candidates.len()).filter(|at| !rejected.contains_key(at)) {
                if chosen.iter().all(|&other| !self.candidates[at].conflicts_with(&self.candidates[other])) {
                    chosen.push(at);
                }
            }
            match self.trial(&chosen) {
                Ok(verdicts) => break verdicts,
                Err(objections) => rejected.extend(self.culprits(objections).into_iter().rev()),
            }
        };

        let mut findings: Vec<Finding> = Vec::new();
        let mut taken: Vec<(&Candidate, Edit)> = Vec::new();
        for (at, candidate) in self.candidates.iter().enumerate() {
            let Some(Verdict { sizes, methods, builds, unused }) = verdicts.get(&at).cloned() else { continue };
            let shares_function =
                |&other: &usize| other != at && Self::is_same_function(candidate, &self.candidates[other]);
            let sizes = candidate.alone.filter(|_| verdicts.keys().any(shares_function)).or(sizes).unwrap_or_default();
            let is_taken = |edit: &Edit| {
                let others = verdicts.keys().filter(|&&other| other != at).map(|&other| &self.candidates[other]);
                let proved = others.flat_map(|other| other.edits.iter().map(move |edit| (other, edit)));
                let mut all = proved.chain(taken.iter().map(|(other, edit)| (*other, edit)));
                all.any(|(other, known)| {
                    Arc::ptr_eq(&other.at.file, &candidate.at.file)
                        && (known == edit || overlap(&known.span, &edit.span))
                })
            };
            // Two patches may both want one comment.
            let mut edits = comments::final_edits(candidate);
            if edits.iter().any(is_taken) {
                edits.clone_from(&candidate.edits);
            }
            if portability::needs_bit_header(&candidate.code) {
                edits.extend(portability::bit_header(&candidate.at).filter(|edit| !is_taken(edit)));
            }
            taken.extend(edits.iter().map(|edit| (candidate, edit.clone())));
            findings.push(candidate.at.finding(Kind::Patch {
                gain: candidate.gain(sizes, methods),
                edits,
                builds,
                unused,
            }));
        }
        // A note is left out where a patch or a larger note covers the same code.
        let mut held_back: Vec<(&Candidate, &String)> = (0..self.candidates.len())
            .filter_map(|at| Some((&self.candidates[at], rejected.get(&at)?.as_ref()?)))
            .collect();
        held_back.sort_by_key(|(candidate, _)| std::cmp::Reverse(candidate.at.span.len()));
        for (candidate, reason) in held_back {
            if !findings.iter().any(|known| known.overlaps(&candidate.at.file, &candidate.at.span)) {
                findings.extend(candidate.note(reason, self.prover));
            }
        }
        findings
    }

    fn is_same_function(a: &Candidate, b: &Candidate) -> bool {
        Arc::ptr_eq(&a.at.file, &b.at.file) && a.at.function.span == b.at.function.span
    }
}
