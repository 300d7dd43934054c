//! Which candidates become patches: those that make the machine code better, and are proved as source.
//!
//! The file is compiled with the candidates in it and the same flags, and each changed function is proved to refine
//! the original. New C is not optimized at all, so none of its undefined behaviour is lost. The original may be, since
//! that only refines it. A function may be more than integer logic. A piece of C is then proved on its own instead, as
//! two probes, for all values of what it reads.
//!
//! A round tries one candidate in each function, so one compilation judges many and each has its own verdict.

use super::candidate::Candidate;
use super::machine::{self, Size};
use super::meaning::{self, Programs};
use super::probes::{self, Probe};
use super::site::{Edit, Shape, apply, overlap};
use super::{Finding, Gain, Kind, Subject};
use crate::ir::Program;
use crate::project::{Compiled, Language, Origin, Stage};
use crate::prove::{Methods, Prover, Verdict};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A candidate whose probe compiles to better code than its site's.
pub(super) struct Promising<'a> {
    candidate: Candidate<'a>,
    before: Size,
    after: Size,
}

impl Promising<'_> {
    fn finding(self, kind: impl FnOnce(Gain, Vec<Edit>) -> Kind) -> Finding {
        let Candidate { function, site, code, edits, methods, .. } = self.candidate;
        let gain = Gain { code, before: self.before, after: self.after, methods };
        Finding { function: function.name.clone(), span: site.span.clone(), kind: kind(gain, edits) }
    }

    fn unpatched(self, reason: String) -> Finding {
        self.finding(|gain, _| Kind::Unpatched { gain, reason })
    }
}

fn old_probe<'a>(candidate: &Candidate<'a>) -> Probe<'a> {
    Probe { function: candidate.function, site: candidate.site, body: candidate.site.outline.clone() }
}

fn new_probe<'a>(candidate: &Candidate<'a>) -> Probe<'a> {
    Probe { body: candidate.outline.clone(), ..old_probe(candidate) }
}

/// Drops the candidates that the compiler would have found by itself.
pub(super) fn promising<'a>(subject: &Subject, candidates: Vec<Candidate<'a>>) -> Result<Vec<Promising<'a>>, String> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let pairs: Vec<Probe> =
        candidates.iter().flat_map(|candidate| [old_probe(candidate), new_probe(candidate)]).collect();
    let compiled = probes::compile(subject, &pairs, Stage::Optimized, machine::release_flags(subject))?;
    let sizes = machine::sizes(subject, &compiled.text)?;
    let by_position: FxHashMap<usize, Size> =
        sizes.iter().filter_map(|(symbol, &size)| Some((probes::position(symbol)?, size))).collect();
    let mut kept = Vec::new();
    for (number, candidate) in candidates.into_iter().enumerate() {
        if let (Some(&before), Some(&after)) = (by_position.get(&(2 * number)), by_position.get(&(2 * number + 1)))
            && after.is_better_than(before)
        {
            kept.push(Promising { candidate, before, after });
        }
    }
    Ok(kept)
}

/// What came of a proof.
enum Proof {
    Proved(Methods),
    Refuted,
    Unknown,
}

struct Judge<'a> {
    subject: &'a Subject,
    prover: &'a Prover,
    /// The candidates' functions as they are, where they are integer logic.
    originals: Programs,
    /// Of the file as it is.
    origin: &'a Origin,
    /// Of each function, with the patches so far.
    sizes: FxHashMap<String, Size>,
    accepted: Vec<Promising<'a>>,
    findings: Vec<Finding>,
}

pub(super) fn judge(subject: &Subject, promising: Vec<Promising>, prover: &Prover) -> Result<Vec<Finding>, String> {
    let (mut waiting, blocked): (Vec<_>, Vec<_>) =
        promising.into_iter().partition(|next| next.candidate.obstacle.is_none());
    let mut findings = Vec::new();
    if !waiting.is_empty() {
        let original = optimized(subject, [], subject.scalar_flags())?;
        let names: Vec<String> = waiting
            .iter()
            .filter_map(|next| subject.compiled_name(next.candidate.function, &original.origin))
            .collect();
        let is_wanted = |symbol: &str| names.contains(&meaning::plain_name(symbol));
        let baseline = optimized(subject, [], machine::release_flags(subject))?;
        let mut judge = Judge {
            subject,
            prover,
            originals: meaning::programs(&meaning::read(&original.text)?, &is_wanted, prover),
            origin: &original.origin,
            sizes: machine::sizes(subject, &baseline.text)?,
            accepted: Vec::new(),
            findings: Vec::new(),
        };
        while !waiting.is_empty() {
            let round = first_of_each_function(&mut waiting);
            judge.try_round(round)?;
            waiting.retain(|next| !judge.accepted.iter().any(|patch| conflict(&patch.candidate, &next.candidate)));
        }
        findings = judge.findings;
        for patch in judge.accepted {
            findings.push(patch.finding(|gain, edits| Kind::Patch { gain, edits }));
        }
    }
    for next in blocked {
        let reason = next.candidate.obstacle.clone().unwrap_or_default();
        findings.push(next.unpatched(reason));
    }
    Ok(without_repeats(findings))
}

/// Drops what is only reported, where a patch or a larger report covers the same code.
fn without_repeats(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings
        .sort_by_key(|finding| (!matches!(finding.kind, Kind::Patch { .. }), std::cmp::Reverse(finding.span.len())));
    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        if !kept.iter().any(|known| overlap(&known.span, &finding.span)) {
            kept.push(finding);
        }
    }
    kept
}

fn conflict(a: &Candidate, b: &Candidate) -> bool {
    a.edits.iter().any(|first| b.edits.iter().any(|second| overlap(&first.span, &second.span)))
}

fn first_of_each_function<'a>(waiting: &mut Vec<Promising<'a>>) -> Vec<Promising<'a>> {
    let mut round: Vec<Promising> = Vec::new();
    for next in std::mem::take(waiting) {
        let is_taken = round.iter().any(|chosen| std::ptr::eq(chosen.candidate.function, next.candidate.function));
        if is_taken { waiting.push(next) } else { round.push(next) }
    }
    round
}

/// The file with some edits, optimized, and with code for each function even if it is inlined.
fn optimized<'e>(
    subject: &Subject,
    edits: impl IntoIterator<Item = &'e Edit>,
    flags: &[&str],
) -> Result<Compiled, String> {
    let mut edits: Vec<Edit> = edits.into_iter().cloned().collect();
    if subject.language() != Language::Rust {
        edits.extend(
            subject.file.functions.iter().map(|function| Edit::insert(function.span.start, "__attribute__((used)) ")),
        );
    }
    subject.compile(&apply(subject.text(), &edits), Stage::Optimized, flags)
}

impl<'a> Judge<'a> {
    /// Those of the patches so far, and of a round.
    fn edits<'s>(&'s self, round: &'s [Promising]) -> Vec<&'s Edit> {
        let accepted = self.accepted.iter().flat_map(|patch| &patch.candidate.edits);
        accepted.chain(round.iter().flat_map(|next| &next.candidate.edits)).collect()
    }

    fn try_round(&mut self, mut round: Vec<Promising<'a>>) -> Result<(), String> {
        let Ok(compiled) = optimized(self.subject, self.edits(&round), machine::release_flags(self.subject)) else {
            // Some candidate does not compile in place. Halving the round finds it.
            if round.len() > 1 {
                let second_half = round.split_off(round.len() / 2);
                self.try_round(round)?;
                self.try_round(second_half)?;
            }
            return Ok(());
        };
        let sizes = machine::sizes(self.subject, &compiled.text)?;
        let mut better = Vec::new();
        for mut next in round {
            let name = self.name(&next);
            match (self.sizes.get(&name), sizes.get(&name)) {
                (Some(&before), Some(&after)) if after.is_better_than(before) => {
                    (next.before, next.after) = (before, after);
                    better.push(next);
                }
                (Some(_), Some(_)) => {}
                _ => self
                    .findings
                    .push(next.unpatched("the function has no machine code of its own in this build".to_owned())),
            }
        }
        for patch in self.proved(better)? {
            let name = self.name(&patch);
            self.sizes.insert(name, patch.after);
            self.accepted.push(patch);
        }
        Ok(())
    }

    /// Those of a round that are proved. One function's proof may lean on another's new body, so when some candidates
    /// fall, the rest are proved again without them.
    fn proved(&mut self, mut round: Vec<Promising<'a>>) -> Result<Vec<Promising<'a>>, String> {
        while !round.is_empty() {
            let proofs = self.proofs(&round)?;
            let count = round.len();
            let mut survivors = Vec::new();
            for (mut next, proof) in round.into_iter().zip(proofs) {
                match proof {
                    Proof::Proved(methods) => {
                        next.candidate.methods = methods;
                        survivors.push(next);
                    }
                    Proof::Unknown => {
                        self.findings.push(next.unpatched("the patched source was not proved".to_owned()))
                    }
                    Proof::Refuted => {}
                }
            }
            round = survivors;
            // A new body calls nothing.
            if round.len() == count || round.iter().all(|next| next.candidate.site.shape == Shape::Body) {
                break;
            }
        }
        Ok(round)
    }

    /// Empty if the function is not compiled.
    fn name(&self, next: &Promising) -> String {
        self.subject.compiled_name(next.candidate.function, self.origin).unwrap_or_default()
    }

    fn patched_programs(&self, round: &[Promising]) -> Result<Programs, String> {
        let subject = self.subject;
        let mut names: Vec<String> = round.iter().map(|next| self.name(next)).collect();
        names.retain(|name| self.originals.contains_key(name));
        let is_wanted = |symbol: &str| names.contains(&meaning::plain_name(symbol));
        if names.is_empty() {
            return Ok(Programs::default());
        }
        if subject.language() == Language::Rust {
            // A patch is safe code, which has no undefined behaviour to lose, and a panic would stay as a call.
            let compiled = optimized(subject, self.edits(round), subject.scalar_flags())?;
            return Ok(meaning::programs(&meaning::read(&compiled.text)?, &is_wanted, self.prover));
        }
        let compiled =
            subject.compile(&apply(subject.text(), self.edits(round)), Stage::AsWritten, &meaning::STRICT_C)?;
        Ok(meaning::programs(&meaning::read(&meaning::without_traps(&compiled.text))?, &is_wanted, self.prover))
    }

    fn proofs(&self, round: &[Promising]) -> Result<Vec<Proof>, String> {
        let patched = self.patched_programs(round)?;
        let in_place = |next: &Promising| {
            let name = self.name(next);
            self.prove(self.originals.get(&name), patched.get(&name))
        };
        let mut proofs: Vec<Proof> = round.par_iter().with_max_len(1).map(in_place).collect();

        let may_stand_alone = |&number: &usize| {
            let candidate = &round[number].candidate;
            !matches!(proofs[number], Proof::Proved(_))
                && candidate.is_self_contained
                && candidate.site.shape != Shape::Body
        };
        let open: Vec<usize> = (0..round.len()).filter(may_stand_alone).collect();
        let candidates: Vec<&Candidate> = open.iter().map(|&number| &round[number].candidate).collect();
        for (number, proof) in open.into_iter().zip(self.proofs_of_probes(&candidates)?) {
            proofs[number] = proof;
        }
        Ok(proofs)
    }

    fn proofs_of_probes(&self, candidates: &[&Candidate]) -> Result<Vec<Proof>, String> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let old: Vec<Probe> = candidates.iter().map(|candidate| old_probe(candidate)).collect();
        let new: Vec<Probe> = candidates.iter().map(|candidate| new_probe(candidate)).collect();
        let old = probes::compile(self.subject, &old, Stage::Optimized, self.subject.scalar_flags())?;
        let new = probes::compile(self.subject, &new, Stage::AsWritten, &meaning::STRICT_C)?;
        let old = meaning::programs(&meaning::read(&old.text)?, &probes::is_probe, self.prover);
        let new =
            meaning::programs(&meaning::read(&meaning::without_traps(&new.text))?, &probes::is_probe, self.prover);
        let alone = |position: usize| match old.iter().find(|(symbol, _)| probes::position(symbol) == Some(position)) {
            Some((symbol, program)) => self.prove(Some(program), new.get(symbol)),
            None => Proof::Unknown,
        };
        Ok((0..candidates.len()).into_par_iter().map(alone).collect())
    }

    fn prove(&self, old: Option<&Program>, new: Option<&Program>) -> Proof {
        let (Some(old), Some(new)) = (old, new) else { return Proof::Unknown };
        // The optimizer may drop a parameter of a private function, and inputs are paired by their places.
        let widths = |program: &Program| program.inputs.iter().map(|input| input.width).collect::<Vec<_>>();
        if widths(old) != widths(new) || old.width() != new.width() {
            return Proof::Unknown;
        }
        // In C and in safe Rust, only code that has undefined behaviour gives poison.
        let mut old = old.clone();
        let has_value = old.dag.is_not_poison(old.root());
        old.requires.push(has_value);
        match self.prover.clone().verify(&old, new) {
            Verdict::Proved(methods) => Proof::Proved(methods),
            Verdict::Refuted(_) => Proof::Refuted,
            _ => Proof::Unknown,
        }
    }
}
