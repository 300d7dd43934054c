//! A candidate is cheaper code, as text, that is not yet known to be better in place, nor right. This file says when one is
//! worth a maintainer's review.

use super::find::Located;
use super::machine::Size;
use super::project::Origin;
use super::source::{overlap, words};
use super::{Finding, Gain, Kind, Loop};
use crate::ir::Program;
use crate::lang::Edit;
use crate::prove::{Budget, Methods, Prover, Verdict};
use std::sync::Arc;

/// One instruction may be only the register allocator's luck.
const LEAST_SAVING: u32 = 2;
/// A function's name says what a clever body does, but nothing explains a clever expression among others.
const LEAST_SAVING_OF_A_PART: u32 = 4;
/// A patch must save an instruction for every so many operations that it gives its reader to check.
const OPERATIONS_PER_SAVING: u32 = 4;
/// What a new number and a cast ask of a reader, and how much of that one saved instruction makes up for.
const BURDEN_OF_A_MAGIC_NUMBER: u32 = 6;
const BURDEN_OF_A_NUMBER: u32 = 1;
const BURDEN_OF_A_CAST: u32 = 2;
const BURDEN_PER_SAVING: u32 = 2;
const BURDEN_PER_SAVING_IN_A_LOOP: u32 = 4;

pub(super) const CHANGES_TIMING: &str = "its time would depend on its data, which `--allow-timing-changes` permits";

/// Whether a reader would wonder where a number comes from. A small one, a single bit and a mask of low bits explain themselves.
pub(super) fn is_magic(value: u128) -> bool {
    value > 0xff && !value.is_power_of_two() && !value.wrapping_add(1).is_power_of_two()
}

/// What the old and the new code mean.
pub(super) struct Meaning {
    pub old: Program,
    pub new: Program,
}

pub(super) struct Candidate {
    pub at: Arc<Located>,
    /// The unit in which it was found.
    pub home: Arc<Origin>,
    /// What replaces the site's span.
    pub code: String,
    pub operations: u32,
    pub casts: u32,
    /// The numbers in it that the old code does not have.
    pub new_constants: Vec<u128>,
    /// That replacement, and then what goes with it.
    pub edits: Vec<Edit>,
    /// Why it is only reported.
    pub obstacle: Option<String>,
    /// Whether the time of the old code is independent of some of its data, and has to stay so.
    pub keeps_timing: bool,
    /// Whether it is there to say with one standard call what many words did, and so need save no instruction.
    pub is_for_style: bool,
    /// A closed form of memory accesses has none.
    pub meaning: Option<Meaning>,
    /// The machine code of the old and the new code, each as a function of its own.
    pub alone: Option<(Size, Size)>,
    /// How often the old code's loop goes round at most.
    pub rounds: Option<u32>,
}

impl Candidate {
    /// What it must save in its function: more for each operation, cast and new number that its reader has to check, and
    /// less where it runs often.
    pub fn least_saving(&self) -> u32 {
        let least = if self.at.site.shape.is_body() { LEAST_SAVING } else { LEAST_SAVING_OF_A_PART };
        let burden_of = |&value: &u128| match value {
            0 | 1 => 0,
            _ if is_magic(value) => BURDEN_OF_A_MAGIC_NUMBER,
            _ => BURDEN_OF_A_NUMBER,
        };
        let burden = self.new_constants.iter().map(burden_of).sum::<u32>() + BURDEN_OF_A_CAST * self.casts;
        let per_saving = if self.at.is_hot { BURDEN_PER_SAVING_IN_A_LOOP } else { BURDEN_PER_SAVING };
        least.max(self.operations.div_ceil(OPERATIONS_PER_SAVING)) + burden.div_ceil(per_saving)
    }

    pub fn has_magic_number(&self) -> bool {
        self.new_constants.iter().copied().any(is_magic)
    }

    pub fn is_much_shorter(&self) -> bool {
        2 * words(&self.code).count() <= words(&self.at.site.old_code).count()
    }

    /// Whether a change saves enough to be worth its review. Any saving does, if it leaves half as much to read and no new
    /// magic number.
    pub fn is_worth_patching(&self, before: Size, after: Size, least_saving: u32) -> bool {
        if self.is_for_style && !before.is_better_than(after) {
            return true;
        }
        let is_plainer = self.is_much_shorter() && !self.has_magic_number();
        // Plain arithmetic and comparisons say what they mean, so nothing but a shorter text improves on them.
        let length = |code: &str| code.chars().filter(|letter| !letter.is_whitespace()).count();
        let is_shorter = 3 * length(&self.code) <= 2 * length(&self.at.site.old_code);
        let may_be_clever = self.at.is_bit_code || (is_shorter && !self.has_magic_number());
        let saves_enough = is_plainer || (may_be_clever && after.saves_at_least(least_saving, before));
        after.is_better_than(before) && saves_enough
    }

    /// On its own, a part of a function must also lose a third.
    pub fn is_promising(&self) -> bool {
        self.alone.is_none_or(|(before, after)| {
            let third = if self.at.site.shape.is_body() { 0 } else { before.instructions.div_ceil(3) };
            self.is_worth_patching(before, after, self.least_saving().max(third))
        })
    }

    pub fn conflicts_with(&self, other: &Candidate) -> bool {
        Arc::ptr_eq(&self.at.file, &other.at.file)
            && self.edits.iter().any(|own| other.edits.iter().any(|edit| overlap(&own.span, &edit.span)))
    }

    pub fn gain(&self, (before, after): (Size, Size), methods: Methods) -> Gain {
        let removed_loop =
            self.alone.zip(self.rounds).filter(|((old, new), _)| new.loops < old.loops && old.looped > 0);
        let removed_loop = removed_loop.map(|((old, new), rounds)| Loop {
            rounds,
            per_round: old.looped,
            once: old.instructions - old.looped,
            replacement: new.instructions,
        });
        Gain { code: self.code.clone(), before, after, methods, removed_loop }
    }

    /// A note, if the change is worth making by hand: it saves a loop, or a third of the code and more than noise. Not even
    /// a note shows code that is not proved.
    pub fn note(&self, reason: &str, prover: &Prover) -> Option<Finding> {
        let (before, after) = self.alone?;
        let Meaning { old, new } = self.meaning.as_ref()?;
        let third = before.instructions.div_ceil(3);
        if !self.is_for_style && !after.saves_at_least(third.max(LEAST_SAVING), before) {
            return None;
        }
        let Verdict::Proved(methods) =
            prover.clone().refines(&old.with_reads_marked(), &new.with_reads_marked(), Budget::Full)
        else {
            return None;
        };
        Some(self.at.finding(Kind::Unpatched { gain: self.gain((before, after), methods), reason: reason.to_owned() }))
    }
}

impl Located {
    pub(super) fn finding(&self, kind: Kind) -> Finding {
        Finding { file: self.file.clone(), function: self.function.name.clone(), span: self.span.clone(), kind }
    }
}
