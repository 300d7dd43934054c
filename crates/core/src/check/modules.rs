//! The functions of two modules, each against its counterpart.
//!
//! A proof [by places](super::places) takes a call on both sides for the same call. It holds once every function that it
//! leads to refines its namesake, by induction on the depth of calls. Each of those is proved once for all its callers.

use super::compare::{calls_own_function, compare, guarded};
use super::places::{Facts, Memo, Proof, Values, compare_in_places, differing_symbol};
use super::{Hints, Judgement, Settings, Side, check_edit};
use crate::llvm::{Function, Value};
use crate::prove::{Methods, Prover};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A loop-free function of up to this many instructions is quick to compare whole.
const MAX_SMALL: usize = 200;
/// With up to this many, that is also quicker than to compare it by places.
const MAX_TINY: usize = 60;
/// The most work on one place, in the units of a meter.
const WORK_FOR_PLACE: u64 = 5_000_000;

/// How a source may have lost branches.
pub struct Pruning {
    /// The source with constants for their conditions.
    pub decided: Function,
    /// That without the ways that are never taken, and those of its values that stay.
    pub text: String,
    pub kept: Vec<Value>,
}

/// Where guesses come from. Nothing is believed of them.
#[derive(Clone, Copy)]
pub struct Guesses {
    pub facts: Facts,
    pub pruning: fn(Side, &Function) -> Option<Pruning>,
}

/// A function's proof, given those of some callees.
struct Partial {
    methods: Methods,
    callees: Vec<String>,
}

/// By the source's name. The first thread that needs an entry fills it, while any other waits.
type Table<T> = Mutex<FxHashMap<String, Arc<OnceLock<Arc<T>>>>>;

fn once<T>(table: &Table<T>, source: Side, make: impl FnOnce() -> T) -> Arc<T> {
    let name = source.function.name.clone();
    let entry = table.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_default().clone();
    entry.get_or_init(|| Arc::new(make())).clone()
}

/// All its sources are of one module, and so are all its targets.
pub struct Comparison {
    pub settings: Settings,
    guesses: Guesses,
    memo: Memo,
    by_places: Table<Option<Partial>>,
    whole: Table<Judgement>,
}

fn is_small(side: Side) -> bool {
    !side.function.cfg.has_loop() && side.function.values.len() <= MAX_SMALL && !calls_own_function(side)
}

impl Comparison {
    pub fn new(settings: Settings, guesses: Guesses) -> Comparison {
        Comparison { settings, guesses, memo: Memo::default(), by_places: Table::default(), whole: Table::default() }
    }

    fn in_places(&self, source: Side, target: Side, prover: &mut Prover) -> Option<Proof> {
        let values = Values::Llvm { undef: self.settings.undef };
        compare_in_places(source, target, values, &self.memo, self.guesses.facts, prover)
    }

    /// In three steps, each a refinement: conditions become constants, dead ways go, and what is left is compared.
    fn after_pruning(&self, source: Side, target: Side, prover: &mut Prover) -> Option<Proof> {
        let Pruning { decided, text, kept } = (self.guesses.pruning)(source, target.function)?;
        let first = self.in_places(source, Side { function: &decided, ..source }, prover)?;
        check_edit(source.module, &decided, &text, &Hints::Pruned(&kept), prover).ok()?;
        let pruned = source.module.read_function(&text).ok()?;
        let last = self.in_places(Side { function: &pruned, ..source }, target, prover)?;
        Some(Proof { methods: first.methods.and(last.methods), ..last })
    }

    fn partial(&self, source: Side, target: Side, prover: &mut Prover) -> Arc<Option<Partial>> {
        once(&self.by_places, source, || {
            // With `--unroll`, the user asks for the runs within a bound.
            if self.settings.unroll.is_some() {
                return None;
            }
            prover.allow(WORK_FOR_PLACE);
            let proof = guarded(|| {
                self.after_pruning(source, target, prover).or_else(|| self.in_places(source, target, prover))
            })??;
            let is_one_module = std::ptr::eq(source.module, target.module);
            let callees = if is_one_module {
                Vec::new()
            } else {
                differing_symbol(source.module, target.module, proof.symbols).ok()?
            };
            Some(Partial { methods: proof.methods, callees })
        })
    }

    fn whole(&self, source: Side, target: Side, prover: &mut Prover) -> Arc<Judgement> {
        once(&self.whole, source, || {
            prover.allow(u64::MAX);
            compare(source, target, &self.settings, prover)
        })
    }

    /// A callee that has no proof by places is compared whole if it is small, or if there is time to unroll.
    fn with_callees(&self, source: Side, target: Side, may_unroll: bool, prover: &mut Prover) -> Option<Methods> {
        let own = self.partial(source, target, prover);
        let Partial { methods, callees } = own.as_ref().as_ref()?;
        let (mut methods, mut pending) = (*methods, callees.clone());
        let mut seen = FxHashSet::default();
        while let Some(name) = pending.pop() {
            let [old, new] = [source, target]
                .map(|Side { module, .. }| Side { module, function: module.function(&name).expect("both define it") });
            if !seen.insert(name) {
                continue;
            }
            if let Some(partial) = self.partial(old, new, prover).as_ref() {
                methods = methods.and(partial.methods);
                pending.extend_from_slice(&partial.callees);
            } else if (may_unroll || (is_small(old) && is_small(new)))
                && let Judgement::Proved(more) = *self.whole(old, new, prover)
            {
                methods = methods.and(more);
            } else {
                return None;
            }
        }
        Some(methods)
    }

    /// The verdict, unless it would take unrolling or inlining the whole of a function.
    pub fn try_quickly(&self, source: Side, target: Side, prover: &mut Prover) -> Option<Judgement> {
        let is_small = is_small(source) && is_small(target);
        let whole = |prover: &mut Prover| is_small.then(|| Judgement::clone(&self.whole(source, target, prover)));
        if source.function.values.len() <= MAX_TINY
            && let decided @ Some(Judgement::Proved(_) | Judgement::Vacuous | Judgement::Refuted(_)) = whole(prover)
        {
            return decided;
        }
        self.with_callees(source, target, false, prover).map(Judgement::Proved).or_else(|| whole(prover))
    }

    /// Whether `target` may replace `source`.
    pub fn decide(&self, source: Side, target: Side, prover: &mut Prover) -> Judgement {
        self.try_quickly(source, target, prover)
            .or_else(|| self.with_callees(source, target, true, prover).map(Judgement::Proved))
            .unwrap_or_else(|| Judgement::clone(&self.whole(source, target, prover)))
    }
}
