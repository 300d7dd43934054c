//! Two functions lowered over the same inputs, with their loops cut at one bound, and the verdict on them.

use super::Side;
use super::definitions::{differing_definition, is_variable_of_source_alone};
use super::judgement::{Judgement, Legend, NO_METHOD, Subject};
use super::library::{self, library_callee};
use crate::ir::{Id, IdSet, Program};
use crate::lower::{self, Behaviour, Builder, Event, Options, Unsupported};
use crate::prove::{Budget, Engine, Methods, Prover, UndefInputs, Verdict};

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
        let mut old = lower(source, "source")?;
        let mut new = lower(target, "target")?;
        if let Some(name) = differing_definition(source, target, new.unseen.iter().cloned().collect()) {
            new.note_unmodelled(&format!("another definition of `@{name}` than the source"));
        }
        if let Some(name) = old.unseen.iter().find(|name| is_variable_of_source_alone(source, target, name)) {
            old.inexact = Some(format!("what `@{name}` can hold"));
        }
        if library::is_known(&source.function.name) && source.function.attributes != target.function.attributes {
            old.inexact = Some(format!("the library's `@{}`", source.function.name));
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
        prover.refines_for(&source, &self.build.program(vec![overruns], Vec::new()), Budget::Full, self.undef_inputs)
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

    /// A callee to which the two pass a value in different places.
    fn changed_abi(&self) -> Option<&String> {
        let changes = |number: &u128, new: &Event| {
            self.old.calls.get(number).into_iter().flatten().any(|old| old.callee == new.callee && old.abi != new.abi)
        };
        let changed = self.new.calls.iter().find_map(|(number, events)| events.iter().find(|new| changes(number, new)));
        changed.map(|event| &event.callee)
    }

    /// Something that is modelled as allowing more than it does, so that a counterexample may not be real.
    fn inexact(&self) -> Option<String> {
        if let Some(name) = library_callee(&self.old).or(library_callee(&self.new)) {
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
        match prover.refines_for(&source, &target, Budget::Full, self.undef_inputs) {
            Verdict::Proved(methods) => Some(methods),
            _ => None,
        }
    }

    /// Proves what a proof in the model leaves open. The error says what is in the way.
    fn complete_proof(&mut self, source: &Program, roots: &Roots, prover: &mut Prover) -> Result<Methods, String> {
        if let Some(promise) = self.unchecked_promise() {
            return Err(format!("the target: it has {promise}, which is not modelled"));
        }
        if let Some(callee) = self.changed_abi() {
            return Err(format!("the target: it calls {callee} with another calling convention or `inreg`"));
        }
        let Some(of_stores) = self.prove_all(roots.adds_no_store.clone(), source, prover) else {
            return Err(
                "the target: it may store to a byte that the source does not, which another thread may own".into()
            );
        };
        let Some(of_captures) = self.prove_all(roots.adds_no_capture.clone(), source, prover) else {
            return Err("the target: it may capture an argument against its attributes".into());
        };
        let Some(of_vectors) = self.prove_all(self.old.packed_without_poison.clone(), source, prover) else {
            return Err("the source: it may store poison in a vector whose elements are not whole bytes".into());
        };
        let keeps_tags = self.build.keeps_alias_tags(&self.old, &self.new);
        let Some(of_tags) = self.prove_all(keeps_tags, source, prover) else {
            return Err("the target: it has metadata about aliasing that the source does not bear out".into());
        };
        let mut methods = of_stores.and(of_captures).and(of_vectors).and(of_tags);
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

    /// Lowering folds constants with bitsat's interpreter. Where Z3 is to confirm a proof, it confirms those too.
    fn confirm_folds(&mut self, prover: &mut Prover) -> Option<Methods> {
        if prover.engine == Engine::Any {
            return Some(Methods::default());
        }
        let (holds, anywhere) = (self.build.dag.folds_hold(), self.build.program(Vec::new(), Vec::new()));
        self.prove_all(vec![holds], &anywhere, prover)
    }

    /// The verdict on the runs in which every loop ends within its bound.
    pub fn decide(mut self, prover: &mut Prover, budget: Budget) -> Judgement {
        let roots = self.roots();
        let mut assumed = self.source_requires();
        if let Some(overruns) = self.overruns() {
            assumed.push(self.build.dag.simplify_not(overruns));
        }
        let known: IdSet = assumed.iter().copied().collect();
        let required = self.new.requires.iter().copied().filter(|required| !known.contains(required)).collect();
        let stores_frozen = roots.stores_frozen(&self.build);
        let source = self.build.program(roots.old.clone(), assumed);
        let target = self.build.program(roots.new.clone(), required);
        // Memory is compared at one address, and a freeze must not choose anew for each.
        let mut verdict = if stores_frozen {
            prover.refines_with_fixed_freezes(&source, &target, budget, self.undef_inputs)
        } else {
            prover.refines_for(&source, &target, budget, self.undef_inputs)
        };

        if matches!(verdict, Verdict::Refuted(_))
            && let Some(what) = self.inexact()
        {
            return Judgement::Unknown(format!(
                "a counterexample was found, but {what} is not modelled exactly and may rule it out"
            ));
        }
        if let Verdict::Proved(methods) = &mut verdict {
            match self.complete_proof(&source, &roots, prover) {
                Ok(more) => *methods = methods.and(more),
                Err(reason) => return Judgement::Unsupported(reason),
            }
            if self.confirm_folds(prover).is_none() {
                return Judgement::Unknown(NO_METHOD.into());
            }
            // A function with effects does something even if its result is poison.
            let has_effects = !self.old.calls.is_empty() || self.old.writes_memory;
            let results = if has_effects { Vec::new() } else { roots.results };
            if prover.is_vacuous(&Program { roots: results, ..source.clone() }) {
                return Judgement::Vacuous;
            }
        }
        let legend = Legend { roles: &self.build.roles, unknowns: &self.build.unknowns, subjects: &roots.subjects };
        Judgement::of(&source, &verdict, &legend)
    }
}

/// The roots of the two programs, pair by pair.
#[derive(Default)]
pub(super) struct Roots {
    pub old: Vec<Id>,
    pub new: Vec<Id>,
    pub subjects: Vec<Subject>,
    /// All of the source's results, whether or not they need a proof.
    pub results: Vec<Id>,
    /// That the target shows no argument that it promises not to capture, where the source shows poison.
    pub adds_no_capture: Vec<Id>,
    /// That the target stores only to bytes that the source does. Another thread may own any other.
    pub adds_no_store: Vec<Id>,
}
