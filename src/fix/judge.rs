//! Which candidates become patches: those that make the machine code better by enough, and are [proved](super::proof).
//!
//! A round tries one candidate in each function, so one compilation judges many and each has its own verdict.

use super::candidate::Candidate;
use super::machine::{self, Size};
use super::probes::{self, Probe};
use super::proof::{Original, Proof};
use super::site::{Edit, Site, TableUse, overlap, words};
use super::{Finding, Gain, Kind, Subject};
use crate::project::Stage;
use crate::prove::Prover;
use rustc_hash::FxHashMap;

/// One instruction may be only the register allocator's luck.
const LEAST_SAVING: u32 = 2;
/// A function's name says what a clever body does, but nothing explains a clever expression among others.
const LEAST_SAVING_OF_AN_EXPRESSION: u32 = 4;
/// A patch must save an instruction for every so many operations that it gives its reader to check.
const OPERATIONS_PER_SAVING: u32 = 4;

/// A candidate whose probe compiles to better code than its site's.
pub(super) struct Promising<'a> {
    candidate: Candidate<'a>,
    before: Size,
    after: Size,
    /// Whether to report it, if it does not become a patch.
    is_worth_a_note: bool,
}

impl Promising<'_> {
    fn finding(self, kind: impl FnOnce(Gain, Vec<Edit>) -> Kind) -> Finding {
        let Candidate { function, site, code, edits, methods, .. } = self.candidate;
        let gain = Gain { code, before: self.before, after: self.after, methods: methods.unwrap_or_default() };
        Finding { function: function.name.clone(), span: site.span.clone(), kind: kind(gain, edits) }
    }

    fn unpatched(self, reason: &str) -> Option<Finding> {
        self.is_worth_a_note.then(|| self.finding(|gain, _| Kind::Unpatched { gain, reason: reason.to_owned() }))
    }
}

/// Whether a change saves enough to be worth its review. Any saving does, if it leaves half as much to read.
fn is_worth_patching(candidate: &Candidate, before: Size, after: Size, least_saving: u32) -> bool {
    let is_much_shorter = 2 * words(&candidate.code).count() <= words(&candidate.site.outline).count();
    after.is_better_than(before) && (is_much_shorter || after.saves_at_least(least_saving, before))
}

/// What a patch must save in its function.
fn least_saving(candidate: &Candidate) -> u32 {
    let least = if candidate.site.shape.is_expression() { LEAST_SAVING_OF_AN_EXPRESSION } else { LEAST_SAVING };
    least.max(candidate.operations.div_ceil(OPERATIONS_PER_SAVING))
}

/// What it must save in its probe, where an expression must also lose a third.
fn least_saving_alone(candidate: &Candidate, before: Size) -> u32 {
    let third = if candidate.site.shape.is_expression() { before.instructions.div_ceil(3) } else { 0 };
    least_saving(candidate).max(third)
}

/// Whether a change is worth making by hand: it saves a loop, or a third of the piece and more than noise.
fn is_worth_a_note(before: Size, after: Size) -> bool {
    after.saves_at_least(before.instructions.div_ceil(3).max(LEAST_SAVING), before)
}

/// The best candidate of each site, unless the compiler would have found as good by itself.
pub(super) fn promising<'a>(subject: &Subject, candidates: Vec<Candidate<'a>>) -> Result<Vec<Promising<'a>>, String> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let mut pairs = Vec::new();
    for &Candidate { function, site, ref outline, .. } in &candidates {
        pairs.extend([&site.outline, outline].map(|body| Probe {
            function,
            site,
            body: probes::measured_body(site, body),
        }));
    }
    let compiled = probes::compile(subject, &pairs, Stage::Optimized, machine::release_flags(subject))?;
    let sizes = machine::sizes(subject, &compiled.text)?;
    let by_position: FxHashMap<usize, Size> =
        sizes.iter().filter_map(|(symbol, &size)| Some((probes::position(symbol)?, size))).collect();
    let mut kept: Vec<Promising> = Vec::new();
    for (number, candidate) in candidates.into_iter().enumerate() {
        let (Some(&before), Some(&after)) = (by_position.get(&(2 * number)), by_position.get(&(2 * number + 1))) else {
            continue;
        };
        if !is_worth_patching(&candidate, before, after, least_saving_alone(&candidate, before)) {
            continue;
        }
        // Not even a note shows code that nothing has proved.
        let is_worth_a_note = candidate.methods.is_some() && is_worth_a_note(before, after);
        let new = Promising { is_worth_a_note, candidate, before, after };
        match kept.last_mut().filter(|known| std::ptr::eq(known.candidate.site, new.candidate.site)) {
            Some(known) if after.is_better_than(known.after) => *known = new,
            Some(_) => {}
            None => kept.push(new),
        }
    }
    Ok(kept)
}

struct Judge<'a> {
    subject: &'a Subject,
    original: Original<'a>,
    /// Of each function, with the patches so far.
    sizes: FxHashMap<String, Size>,
    accepted: Vec<Promising<'a>>,
    findings: Vec<Finding>,
}

/// A compiler warns of a table that nothing reads. Of the candidates that would together leave one so, that which
/// saves least is only reported.
fn keep_tables_in_use(promising: &mut [Promising]) {
    let mut order: Vec<&mut Promising> =
        promising.iter_mut().filter(|next| next.candidate.obstacle.is_none()).collect();
    order.sort_by_key(|next| i64::from(next.after.instructions) - i64::from(next.before.instructions));
    let mut chosen: Vec<&Site> = Vec::new();
    for Promising { candidate, .. } in order {
        let site = candidate.site;
        let is_left_unused = |table: &&TableUse| {
            let others =
                chosen.iter().filter(|other| !overlap(&other.span, &site.span)).flat_map(|other| &other.tables);
            let lost: usize = others.filter(|other| other.name == table.name).map(|other| other.mentions).sum();
            lost + table.mentions >= table.all_mentions
        };
        match site.tables.iter().find(is_left_unused) {
            Some(table) => candidate.obstacle = Some(format!("a patch would leave `{}` unused", table.name)),
            None => chosen.push(site),
        }
    }
}

pub(super) fn judge(subject: &Subject, mut promising: Vec<Promising>, prover: &Prover) -> Result<Vec<Finding>, String> {
    keep_tables_in_use(&mut promising);
    let (mut waiting, blocked): (Vec<_>, Vec<_>) =
        promising.into_iter().partition(|next| next.candidate.obstacle.is_none());
    let mut findings = Vec::new();
    if !waiting.is_empty() {
        let candidates: Vec<&Candidate> = waiting.iter().map(|next| &next.candidate).collect();
        let baseline = subject.optimized([], machine::release_flags(subject))?;
        let mut judge = Judge {
            subject,
            original: Original::of(subject, &candidates, prover)?,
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
        findings.extend(next.unpatched(&reason));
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

impl<'a> Judge<'a> {
    /// Those of the patches so far, and of a round.
    fn edits<'s>(&'s self, round: &'s [Promising]) -> Vec<&'s Edit> {
        let accepted = self.accepted.iter().flat_map(|patch| &patch.candidate.edits);
        accepted.chain(round.iter().flat_map(|next| &next.candidate.edits)).collect()
    }

    fn try_round(&mut self, mut round: Vec<Promising<'a>>) -> Result<(), String> {
        let Ok(compiled) = self.subject.optimized(self.edits(&round), machine::release_flags(self.subject)) else {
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
            let name = self.original.name(&next.candidate);
            match (self.sizes.get(&name), sizes.get(&name)) {
                (Some(&before), Some(&after))
                    if is_worth_patching(&next.candidate, before, after, least_saving(&next.candidate)) =>
                {
                    (next.before, next.after) = (before, after);
                    better.push(next);
                }
                (Some(_), Some(_)) => {}
                _ => self.findings.extend(next.unpatched("the function has no machine code of its own in this build")),
            }
        }
        for patch in self.proved(better)? {
            let name = self.original.name(&patch.candidate);
            self.sizes.insert(name, patch.after);
            self.accepted.push(patch);
        }
        Ok(())
    }

    /// A new body has no calls but those in the assertions that it keeps.
    fn calls_nothing(&self, candidate: &Candidate) -> bool {
        candidate.site.shape.is_body() && !self.subject.has_assertion(candidate.function)
    }

    /// Those of a round that are proved. One function's proof may lean on another's new body, so when some candidates
    /// fall, the rest are proved again without them.
    fn proved(&mut self, mut round: Vec<Promising<'a>>) -> Result<Vec<Promising<'a>>, String> {
        while !round.is_empty() {
            let candidates: Vec<&Candidate> = round.iter().map(|next| &next.candidate).collect();
            let proofs = self.original.proofs(&candidates, &self.edits(&round))?;
            let count = round.len();
            let mut survivors = Vec::new();
            for (mut next, proof) in round.into_iter().zip(proofs) {
                match proof {
                    Proof::Proved(methods) => {
                        next.candidate.methods = Some(methods);
                        survivors.push(next);
                    }
                    Proof::Unknown => self.findings.extend(next.unpatched("the patched source was not proved")),
                    Proof::Refuted => {}
                }
            }
            round = survivors;
            if round.len() == count || round.iter().all(|next| self.calls_nothing(&next.candidate)) {
                break;
            }
        }
        Ok(round)
    }
}
