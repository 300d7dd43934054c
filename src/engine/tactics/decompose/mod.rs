//! Ways to turn a goal into easier ones. Each proposes one of the kernel's steps.

mod abstraction;
mod by_mask;
mod cases;
mod folding;
mod idiom;
mod induction;
pub(super) mod mixed;
mod recurrence;
mod rewriter;
mod sweep;
mod words;

pub(super) use cases::Amount;
pub(super) use sweep::Sweep;

impl super::goal::Goal {
    /// The first induction whose lemma holds on samples.
    pub(super) fn induction(&self) -> Option<induction::Induction> {
        self.induction_by_sum().or_else(|| self.induction_by_mask())
    }
}
