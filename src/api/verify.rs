//! Deciding whether one term or function may replace another.

use super::pairs::{Pair, Parsed, Unpaired};
use super::term::Term;
use super::{EXPRESSION, Error, Event, Optimizer, Prover, Source, Verification, Wanted};
use crate::check::{Comparison, Judgement, Settings};
use crate::prove;
use crate::rewrite::holes::{self, Filling};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// Is given each verdict as soon as it is known.
type Listener<'a> = &'a (dyn Fn(&Verification) + Sync);

/// Tries each claim that has no verdict yet, by its position. A verdict is told once those before it are tried, so that
/// the order does not depend on the threads.
fn decide_in_order(
    verdicts: &mut [Option<Verification>],
    work: impl Fn(usize) -> Option<Verification> + Sync,
    tell: Listener,
) {
    let open: Vec<usize> = (0..verdicts.len()).filter(|&at| verdicts[at].is_none()).collect();
    let state = Mutex::new((open.iter().copied().peekable(), BTreeMap::new(), verdicts));
    open.iter().par_bridge().for_each(|&at| {
        let verdict = work(at);
        let (untold, waiting, verdicts) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
        waiting.insert(at, verdict);
        while let Some(next) = untold.next_if(|next| waiting.contains_key(next)) {
            verdicts[next] = waiting.remove(&next).flatten();
            verdicts[next].iter().for_each(tell);
        }
    });
}

/// `None` if the verdict would take long, and `may_be_slow` is not set.
fn verify(
    pair: &Pair,
    file: &str,
    comparison: &Comparison,
    may_be_slow: bool,
    prover: &prove::Prover,
) -> Option<Verification> {
    let mut prover = prover.started();
    let filling = pair.terms().and_then(|terms| holes::fill(&terms, &prover));
    let mut constants = filling.as_ref().map(|_| Vec::new());
    let mut judgement = match filling {
        None => pair.verify(comparison, may_be_slow, &mut prover)?,
        Some(Filling::Unknown) => Judgement::Unknown("no constants were found, and none were ruled out".into()),
        Some(Filling::Impossible) => Judgement::Refuted(super::verification::without_constants()),
        Some(Filling::Found(found, filled)) => {
            constants = Some(found);
            crate::check::compare_programs(&filled[0], &filled[1], &comparison.settings, &mut prover)
        }
    };
    let is_late = prover.meter.is_late() && matches!(judgement, Judgement::Unknown(_));
    if is_late {
        judgement = Judgement::Unknown("the time that `--timeout` gives ran out".into());
    }
    Some(Verification {
        constants,
        timed_out: prover.clock_struck || is_late,
        ..Verification::new(pair.name(), file, judgement)
    })
}

impl Optimizer {
    fn comparison(&self, may_pass_undef: bool) -> Comparison {
        let settings = Settings { undef: self.options.undef && may_pass_undef, unroll: self.options.unroll };
        Comparison::new(settings, crate::rewrite::GUESSES)
    }

    /// Decides whether `target` has the value of `source` wherever that has one. Their inputs go by position.
    pub fn verify(&self, Term(source): &Term, Term(target): &Term) -> Verification {
        let pair = Pair::of_programs("f", source.program.clone(), target.program.clone());
        let verdict =
            self.install(|| verify(&pair, EXPRESSION, &self.comparison(true), true, &self.prover_or(Prover::Any)));
        verdict.expect("it may be slow")
    }

    /// Verifies each pair that is wanted: of two sources, the namesakes; of one, each `@src` with its `@tgt`. `tell` is
    /// given each verdict as soon as it is known, and the quick ones first.
    pub fn verify_sources(
        &self,
        sources: &[Source],
        wanted: Wanted,
        tell: Listener,
    ) -> Result<Vec<Verification>, Error> {
        self.verify_all(sources, wanted, Unpaired::MayBeInlined, tell)
    }

    pub(super) fn verify_all(
        &self,
        sources: &[Source],
        wanted: Wanted,
        policy: Unpaired,
        tell: Listener,
    ) -> Result<Vec<Verification>, Error> {
        self.install(|| {
            let parsed = sources.iter().map(Parsed::of).collect::<Result<Vec<_>, _>>()?;
            let pairs = self.pairs(&parsed, wanted, policy)?;
            // C and Rust have no way to pass undef.
            let comparison = self.comparison(sources.iter().all(|source| source.origin.is_none()));
            let (file, prover) = (&sources[sources.len() - 1].name, self.prover_or(Prover::Any));
            let tell = |verdict: &Verification| {
                tell(verdict);
                self.tell(Event::Finished(1));
            };
            self.tell(Event::Planned(pairs.len()));
            let mut verdicts = vec![None; pairs.len()];
            for may_be_slow in [false, true] {
                decide_in_order(&mut verdicts, |at| verify(&pairs[at], file, &comparison, may_be_slow, &prover), &tell);
            }
            Ok(verdicts.into_iter().flatten().collect())
        })
    }
}
