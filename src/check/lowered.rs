//! Two functions lowered over the same inputs, with their loops cut at one bound, and the verdict on them.

use super::Side;
use super::definitions::differing_definition;
use super::finding::{Finding, Legend};
use super::library::folded_callee;
use crate::ir::{Id, IdSet, Program};
use crate::lower::{self, Behaviour, Builder, Options, Unsupported};
use crate::prove::{Budget, Methods, Prover, UndefInputs, Verdict};

pub(super) struct Lowered {
    pub build: Builder,
    pub old: Behaviour,
    pub new: Behaviour,
    pub undef_inputs: UndefInputs,
}

impl Lowered {
    /// The error says which of the two has what is not modelled.
    pub fn new(source: Side, target: Side, options: Options, undef_inputs: UndefInputs) -> Result<Lowered, String> {
        let mut build = Builder::for_proof();
        let mut lower = |side: Side, name: &str| {
            lower::behaviour(&mut build, side.module, side.function, options)
                .map_err(|Unsupported(what)| format!("the {name}: it has {what}"))
        };
        let old = lower(source, "source")?;
        let mut new = lower(target, "target")?;
        if let Some(name) = differing_definition(source, target, new.unseen.iter().cloned().collect()) {
            new.note_unmodelled(&format!("another definition of `@{name}` than the source"));
        }
        Ok(Lowered { build, old, new, undef_inputs })
    }

    /// Whether some loop of either function runs past where it was cut. `None` if none was cut.
    fn overruns(&mut self) -> Option<Id> {
        let always = self.build.dag.truth(true);
        let overruns = self.old.overruns.iter().chain(&self.new.overruns).copied();
        overruns.reduce(|any, more| self.build.choose(more, always, any))
    }

    fn source_requires(&self) -> Vec<Id> {
        [&self.build.axioms[..], &self.old.requires, &self.old.assumes].concat()
    }

    /// Whether every loop ends within its bound, wherever the source is defined.
    pub fn ends(&mut self, prover: &mut Prover) -> Verdict {
        let Some(overruns) = self.overruns() else { return Verdict::Proved(Default::default()) };
        let never = self.build.dag.truth(false);
        let source = self.build.program(vec![never], self.source_requires());
        prover.refines_for(&source, &self.build.program(vec![overruns], Vec::new()), Budget::FULL, self.undef_inputs)
    }

    /// Something that the target promises, and that is neither checked nor promised by the source.
    fn unchecked_promise(&self) -> Option<&String> {
        self.new.unmodelled.as_ref().or(self.new.promises.difference(&self.old.promises).next())
    }

    /// A promise that the model of a call in the source takes for granted, and that the target's call lacks.
    fn dropped_promise(&self) -> Option<&String> {
        for (number, events) in &self.new.calls {
            for new in events {
                let alike = self.old.calls.get(number).into_iter().flatten().filter(|old| old.callee == new.callee);
                if let Some(promise) = alike.flat_map(|old| old.relies_on.difference(&new.promises)).next() {
                    return Some(promise);
                }
            }
        }
        None
    }

    /// Something that is modelled as allowing more than it does, so that a counterexample may not be real.
    fn inexact(&self) -> Option<String> {
        if let Some(name) = folded_callee(&self.old, &self.new) {
            return Some(format!("the library's `@{name}`"));
        }
        // A promise of the target's that was ignored can only make it worse.
        let noted = [&self.old.inexact, &self.old.unmodelled, &self.new.inexact];
        let mut noted = noted.into_iter().flatten().chain(self.old.initializes.keys());
        noted.next().or(self.dropped_promise()).cloned()
    }

    /// The proof that `conditions` hold on every run of `source` that is defined.
    fn prove_all(&self, mut conditions: Vec<Id>, source: &Program, prover: &mut Prover) -> Option<Methods> {
        conditions.retain(|&condition| self.build.dag[condition].constant() != Some(1));
        if conditions.is_empty() {
            return Some(Methods::default());
        }
        let source = self.build.program(Vec::new(), source.requires.clone());
        let target = self.build.program(Vec::new(), conditions);
        match prover.refines_for(&source, &target, Budget::FULL, self.undef_inputs) {
            Verdict::Proved(methods) => Some(methods),
            _ => None,
        }
    }

    /// Proves what a proof in the model leaves open. The error says what is in the way.
    fn complete_proof(&mut self, source: &Program, prover: &mut Prover) -> Result<Methods, String> {
        if let Some(promise) = self.unchecked_promise() {
            return Err(format!("the target: it has {promise}, which is not modelled"));
        }
        let Some(of_vectors) = self.prove_all(self.old.packed_without_poison.clone(), source, prover) else {
            return Err("the source: it may store poison in a vector whose elements are not whole bytes".into());
        };
        let keeps_tags = self.build.keeps_alias_tags(&self.old, &self.new);
        let Some(of_tags) = self.prove_all(keeps_tags, source, prover) else {
            return Err("the target: it has metadata about aliasing that the source does not bear out".into());
        };
        let mut methods = of_vectors.and(of_tags);
        for (promise, conditions) in &self.new.initializes {
            let proof = match conditions {
                Some(conditions) => self.prove_all(conditions.clone(), source, prover),
                None if self.old.initializes.contains_key(promise) => continue,
                None => None,
            };
            let Some(more) = proof else {
                return Err(format!("the target: it has {promise}, which it was not shown to keep"));
            };
            methods = methods.and(more);
        }
        Ok(methods)
    }

    /// The verdict on the runs in which every loop ends within its bound.
    pub fn decide(mut self, prover: &mut Prover, budget: Budget) -> Finding {
        let roots = self.roots();
        let mut assumed = self.source_requires();
        if let Some(overruns) = self.overruns() {
            assumed.push(self.build.dag.simplify_not(overruns));
        }
        let known: IdSet = assumed.iter().copied().collect();
        let required = self.new.requires.iter().copied().filter(|required| !known.contains(required)).collect();
        let stores_frozen = roots.stores_frozen(&self.build);
        let source = self.build.program(roots.old, assumed);
        let target = self.build.program(roots.new, required);
        // Memory is compared at one address, and a freeze must not choose anew for each.
        let mut verdict = if stores_frozen {
            prover.refines_with_fixed_freezes(&source, &target, budget, self.undef_inputs)
        } else {
            prover.refines_for(&source, &target, budget, self.undef_inputs)
        };

        if matches!(verdict, Verdict::Refuted(_))
            && let Some(what) = self.inexact()
        {
            return Finding::Unknown(format!(
                "a counterexample was found, but {what} is not modelled exactly and may rule it out"
            ));
        }
        if let Verdict::Proved(methods) = &mut verdict {
            match self.complete_proof(&source, prover) {
                Ok(more) => *methods = methods.and(more),
                Err(reason) => return Finding::Unsupported(reason),
            }
            // A function with effects does something even if its result is poison.
            let has_effects = !self.old.calls.is_empty() || self.old.writes_memory;
            let results = if has_effects { Vec::new() } else { roots.results };
            if prover.is_vacuous(&Program { roots: results, ..source.clone() }) {
                return Finding::Vacuous;
            }
        }
        let legend = Legend { roles: &self.build.roles, unknowns: &self.build.unknowns, subjects: &roots.subjects };
        Finding::of(&source, &verdict, &legend)
    }
}
