//! What each effort may spend. All budgets count work and not time, so a result never depends on load.
//!
//! Work is in the units of a [`Meter`](crate::prove::Meter). The numbers are held by `scripts/bench`: its table of cost and
//! time by effort, and its real libraries, show what changing one buys.

use crate::prove::Budget;

/// How hard to look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Effort {
    /// Rules and the analyses alone
    Rules,
    /// Also idioms and normal forms; no enumeration
    Quick,
    /// Also synthesis
    #[default]
    Normal,
    /// Synthesis and proofs with some fifty times the budget
    Deep,
}

/// An amount that grows with the size of the code.
#[derive(Clone, Copy)]
pub(crate) struct Linear {
    pub fixed: u64,
    pub each: u64,
}

impl Linear {
    pub fn of(self, size: usize) -> u64 {
        self.fixed + self.each * size as u64
    }
}

/// One row of the table.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// For one pass of the rules: its rounds, and its e-nodes by those of the term.
    pub rounds: usize,
    pub nodes: Linear,
    /// For all the synthesis on one term, in candidates.
    pub fuel: i64,
    /// For the proof of each guess, and how many of those may end undecided.
    pub guess_proof: Budget,
    pub undecided_guesses: u32,
    pub result_proof: Budget,

    /// For a function that is one term, by its instructions.
    pub whole: Linear,
    /// For all the cuts of any other function.
    pub cuts: Linear,
    /// The most that a cut first gets beyond what its instructions earn, and the most when it is tried again.
    pub first_extra: u64,
    pub second_share: u64,
    /// The most for a cut with a loop or with memory.
    pub piece: u64,
    /// For finding the bound of a loop in source code.
    pub loop_bound: u64,

    /// The least that the check of one cut gets, and what the checks of a few may share.
    pub check: u64,
    pub shared_check: u64,
    /// For the one check of a function or of a loop. These are few and save much, so even the quick efforts wait for them.
    pub lone_check: Linear,

    /// For finding a program by enumeration, and for proving that none is shorter.
    pub enumeration: u64,
    pub lower_bound: u64,
    /// For enumeration on a term that the rules and the search are done with.
    pub last_enumeration: u64,
}

const fn linear(fixed: u64, each: u64) -> Linear {
    Linear { fixed, each }
}

/// A function may be tried whole and then in cuts. The two together are to take no more than about two seconds, and five
/// milliseconds an instruction.
const NORMAL: Allowance = Allowance {
    rounds: 5,
    nodes: linear(60, 6),
    fuel: 500_000,
    guess_proof: Budget::Normal,
    undecided_guesses: 2,
    result_proof: Budget::Normal,
    whole: linear(1_300_000, 1_500),
    cuts: linear(900_000, 1_500),
    first_extra: 32_768,
    second_share: 262_144,
    piece: 229_376,
    loop_bound: 400_000,
    check: 500_000,
    shared_check: 1_800_000,
    lone_check: linear(1_800_000, 1_500),
    enumeration: 8_000_000,
    lower_bound: 1_200_000,
    last_enumeration: 0,
};

/// A third of that for a whole function, and a quarter for cuts, where few proofs are worth a long wait.
const QUICK: Allowance = Allowance {
    rounds: 4,
    nodes: linear(30, 5),
    fuel: 0,
    guess_proof: Budget::Quick,
    undecided_guesses: 1,
    whole: linear(433_333, 500),
    cuts: linear(225_000, 375),
    first_extra: 8_192,
    second_share: 65_536,
    piece: 57_344,
    loop_bound: 100_000,
    check: 125_000,
    shared_check: 450_000,
    enumeration: 1_000_000,
    lower_bound: 300_000,
    last_enumeration: 0,
    ..NORMAL
};

/// Fifty times the work.
const DEEP: Allowance = Allowance {
    rounds: 10,
    nodes: linear(600, 30),
    fuel: 80_000_000,
    guess_proof: Budget::Full,
    undecided_guesses: 4,
    result_proof: Budget::Full,
    whole: linear(65_000_000, 75_000),
    cuts: linear(45_000_000, 75_000),
    first_extra: 1_638_400,
    second_share: 13_107_200,
    piece: 11_468_800,
    loop_bound: 20_000_000,
    check: 25_000_000,
    shared_check: 90_000_000,
    lone_check: linear(90_000_000, 75_000),
    enumeration: 400_000_000,
    lower_bound: 60_000_000,
    last_enumeration: 2_000_000,
};

impl Effort {
    pub(crate) fn allowance(self) -> &'static Allowance {
        match self {
            Effort::Rules | Effort::Quick => &QUICK,
            Effort::Normal => &NORMAL,
            Effort::Deep => &DEEP,
        }
    }

    pub(crate) fn searches(self) -> bool {
        self > Effort::Rules
    }
}

/// A part of the optimizer that can be turned off, to measure what it adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Component {
    /// The built-in rules
    Rules,
    /// The rules whose guards ask for known bits or ranges
    Guards,
    /// Keeping several forms: after each round of rules, only the cheapest term is kept
    Forms,
    /// Building on guesses that are not cheaper at once
    Detours,
}
