//! Which of Z3's tactics a query goes to. The choice changes how long an answer takes, and never what it means.

use ::z3::{Params, Solver, Tactic};

/// How Z3 goes about a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// Its own choice for bit-vectors, which prepares the query with care.
    BitVectors,
    /// Straight to a SAT problem. On a small query this takes a third of the time.
    Sat,
    /// Multiplies out products of bit-vectors, and gives up unless that settles the query.
    Ring,
    /// Multiplies out products of integers, and then searches.
    Integers,
    /// The same without relevancy, which does more in a short search and less in a long one.
    IntegersBriefly,
    /// The same as `Integers`, but first settles what interval arithmetic can. That is most of the steps to a polynomial.
    Intervals,
}

impl Strategy {
    /// For a search over the integers within `rlimit`.
    pub(super) fn for_search(rlimit: u32) -> Strategy {
        const BRIEF: u32 = 100_000;
        if rlimit <= BRIEF { Strategy::IntegersBriefly } else { Strategy::Integers }
    }

    pub(super) fn is_over_integers(self) -> bool {
        matches!(self, Strategy::Integers | Strategy::IntegersBriefly | Strategy::Intervals)
    }

    /// Z3's tactics, in order. `som` multiplies out products.
    fn tactics(self) -> &'static [TacticCall] {
        const MULTIPLY_OUT: TacticCall =
            ("simplify", &[("som", Setting::Flag(true)), ("som_blowup", Setting::Number(1_000_000))]);
        // This brings both sides of many claims to one form, and saves a third of the time on real code.
        const SORT: TacticCall = (
            "simplify",
            &[("som", Setting::Flag(true)), ("bv_sort_ac", Setting::Flag(true)), ("mul2concat", Setting::Flag(true))],
        );
        const SEARCH: TacticCall = ("smt", &[("auto_config", Setting::Flag(false)), ("relevancy", Setting::Number(0))]);
        match self {
            Strategy::BitVectors => &[("simplify", &[]), ("qfbv", &[])],
            Strategy::Sat => &[
                SORT,
                ("propagate-values", &[]),
                ("max-bv-sharing", &[]),
                ("bit-blast", &[]),
                ("aig", &[]),
                ("sat", &[]),
            ],
            Strategy::Ring => &[MULTIPLY_OUT, ("skip", &[])],
            Strategy::Integers => &[MULTIPLY_OUT, ("smt", &[])],
            Strategy::IntegersBriefly => &[MULTIPLY_OUT, SEARCH],
            Strategy::Intervals => &[MULTIPLY_OUT, ("propagate-ineqs", &[]), ("smt", &[])],
        }
    }

    pub(super) fn solver(self) -> Solver {
        let tactic = |&(name, settings): &TacticCall| {
            let mut params = Params::new();
            for &(key, setting) in settings {
                match setting {
                    Setting::Flag(value) => params.set_bool(key, value),
                    Setting::Number(value) => params.set_u32(key, value),
                }
            }
            Tactic::new(name).with(&params)
        };
        self.tactics()
            .iter()
            .map(tactic)
            .reduce(|all, next| all.and_then(&next))
            .expect("a strategy has tactics")
            .solver()
    }

    /// A script for a stock Z3 that does what [`Strategy::solver`] does.
    pub(super) fn script(self, query: &str) -> String {
        let setting = |&(key, setting): &(&str, Setting)| match setting {
            Setting::Flag(value) => format!(" :{key} {value}"),
            Setting::Number(value) => format!(" :{key} {value}"),
        };
        let tactic = |&(name, settings): &TacticCall| match settings {
            [] => format!(" {name}"),
            _ => format!(" (using-params {name}{})", settings.iter().map(setting).collect::<String>()),
        };
        let logic = if self.is_over_integers() { "QF_UFNIA" } else { "QF_BV" };
        let tactics: String = self.tactics().iter().map(tactic).collect();
        format!("(set-logic {logic})\n{query}(check-sat-using (then{tactics}))\n")
    }
}

/// One of Z3's tactics, with its parameters.
type TacticCall = (&'static str, &'static [(&'static str, Setting)]);

#[derive(Clone, Copy)]
enum Setting {
    Flag(bool),
    Number(u32),
}
