//! The passes that each budget allows.

use crate::prove::{Budget, Methods};

/// Who may close a goal, and with how much work.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pass {
    /// bitsat's own complete methods, with this many steps.
    Own(u64),
    /// Z3 with this `rlimit`, on what our own algebra has made of the goal.
    Z3(u32),
    /// Only Z3, on a literal goal. Our own methods choose what to ask, and are not believed.
    Confirm {
        rlimit: u32,
        /// The methods that have proved the goal already.
        found_by: Methods,
    },
}

impl Pass {
    /// Whether it also tries the tactics that are dear to start.
    pub fn is_thorough(self) -> bool {
        match self {
            Pass::Own(steps) => steps > 100_000,
            Pass::Z3(rlimit) | Pass::Confirm { rlimit, .. } => rlimit > 1_000_000,
        }
    }
}

/// The passes that decide a claim, cheapest first.
pub(super) fn searches(budget: Budget) -> &'static [Pass] {
    use Pass::{Own, Z3};
    match budget {
        Budget::Glance => &[Own(4_000)],
        Budget::Quick => &[Own(8_000), Own(150_000), Z3(150_000)],
        Budget::Normal => &[Own(8_000), Own(150_000), Z3(300_000), Own(2_500_000)],
        Budget::Full => &[Own(8_000), Own(150_000), Z3(300_000), Own(6_000_000), Z3(15_000_000)],
    }
}

/// The `rlimit` of each pass in which Z3 tries to confirm a proof.
pub(super) fn confirmations(budget: Budget) -> &'static [u32] {
    match budget {
        Budget::Glance => &[100_000],
        Budget::Quick => &[700_000],
        Budget::Normal => &[700_000, 5_000_000],
        Budget::Full => &[700_000, 5_000_000, 30_000_000],
    }
}
