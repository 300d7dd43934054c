//! A budget of work that many proofs, and whatever else its owner charges, draw on together.
//!
//! A unit takes about a microsecond. Each kind of work is counted in its own steps and converted at a fixed rate, so the
//! count is the same on every machine.

use std::time::Instant;

#[derive(Clone, Copy, Debug)]
pub struct Meter {
    pub limit: u64,
    spent: u64,
    /// Whether the limit has cut any work short. If not, a higher limit would have changed nothing.
    pub ran_out: bool,
    /// After this, no work is left.
    pub deadline: Option<Instant>,
}

impl Default for Meter {
    fn default() -> Meter {
        Meter::with_limit(u64::MAX)
    }
}

impl Meter {
    pub fn with_limit(limit: u64) -> Meter {
        Meter { limit, spent: 0, ran_out: false, deadline: None }
    }

    pub fn spent(&self) -> u64 {
        self.spent
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn left(&self) -> u64 {
        if self.is_late() { 0 } else { self.limit.saturating_sub(self.spent) }
    }

    /// For work that has been done.
    pub fn charge(&mut self, work: u64) {
        self.spent = self.spent.saturating_add(work);
    }

    /// Whether work of this size may start.
    pub fn affords(&mut self, work: u64) -> bool {
        let affords = work <= self.left();
        self.ran_out |= !affords;
        affords
    }

    /// Whether work of unknown size may start.
    pub fn has_any_left(&mut self) -> bool {
        self.affords(1)
    }

    /// Charges for work that is about to start, or says that it may not.
    pub fn try_charge(&mut self, work: u64) -> bool {
        let affords = self.affords(work);
        if affords {
            self.charge(work);
        }
        affords
    }

    /// As many of the `wanted` steps as there is work left for. Nothing is charged.
    pub fn steps_within(&mut self, wanted: u64, steps_per_unit: u64) -> u64 {
        let steps = wanted.min(self.left().saturating_mul(steps_per_unit));
        self.ran_out |= steps < wanted;
        steps
    }
}
