//! All that the outside can see of two functions, as pairs of roots.
//!
//! They are which function each call is of, its arguments, the result, and a byte of memory at each call and at the
//! return. The byte's address is an input, so the proof covers every byte.

use super::judgement::Subject;
use super::lowered::{Lowered, Roots};
use crate::ir::{Id, Op, Width};
use crate::lower::{Builder, Event};
use std::collections::BTreeSet;

impl Roots {
    /// Whether the source's memory depends on a freeze.
    pub fn stores_frozen(&self, build: &Builder) -> bool {
        let bytes = self.old.iter().zip(&self.subjects).filter(|(_, subject)| matches!(subject, Subject::Byte(_)));
        let bytes: Vec<Id> = bytes.map(|(&byte, _)| byte).collect();
        build.dag.cone(&bytes).into_iter().any(|id| build.dag[id].op == Op::Freeze)
    }
}

/// The calls with one number, or the returns, in the source and in the target. On each side at most one happens.
#[derive(Clone, Copy)]
struct Events<'e> {
    /// `None` for the returns.
    number: Option<u128>,
    old: &'e [Event],
    new: &'e [Event],
}

/// One thing that the outside sees, lane by lane, in the source and in the target.
struct Observation {
    old: Vec<Id>,
    new: Vec<Id>,
    subjects: Vec<Subject>,
}

fn calls_of<'e>(events: &'e [Event], callee: &str) -> Vec<&'e Event> {
    events.iter().filter(|event| event.callee == callee).collect()
}

/// Passing undef where `noundef` is promised is undefined behaviour. These are the requirements for the value at `at`.
fn defined_where_promised(build: &mut Builder, events: &[&Event], at: usize) -> Vec<Id> {
    let always = build.dag.truth(true);
    let mut requires = Vec::new();
    for event in events.iter().filter(|event| event.values[at].noundef) {
        for &lane in &event.values[at].lanes {
            let is_defined = build.is_defined(lane);
            requires.push(build.choose(event.happens, is_defined, always));
        }
    }
    requires
}

impl Lowered {
    /// The lanes that `of` gives for whichever of `events` happens, and otherwise poison. `None` if it gives none for any.
    fn when(&mut self, events: &[Event], of: impl Fn(&Event) -> Option<Vec<Id>>) -> Option<Vec<Id>> {
        let build = &mut self.build;
        let mut merged: Option<Vec<Id>> = None;
        for event in events {
            let Some(lanes) = of(event) else { continue };
            let so_far = merged
                .get_or_insert_with(|| lanes.iter().map(|&lane| build.dag.poison(build.dag[lane].width)).collect());
            for (term, lane) in so_far.iter_mut().zip(lanes) {
                *term = build.choose(event.happens, lane, *term);
            }
        }
        merged
    }

    /// `None` if only one side has the lanes. Then the callees differ, or the other side has undefined behaviour.
    fn observe(
        &mut self,
        events: Events,
        subjects: Vec<Subject>,
        of: impl Fn(&Event) -> Option<Vec<Id>>,
    ) -> Option<Observation> {
        let old = self.when(events.old, &of);
        let new = self.when(events.new, &of);
        Some(Observation { old: old?, new: new?, subjects })
    }

    fn require_defined(&mut self, events: Events, callee: &str, at: usize) {
        let old = calls_of(events.old, callee);
        self.old.requires.extend(defined_where_promised(&mut self.build, &old, at));
        // A target that refines a value which is defined in the source needs no proof of its own.
        let is_promised = !old.is_empty() && old.iter().all(|event| event.values[at].noundef);
        if !is_promised {
            self.new.requires.extend(defined_where_promised(&mut self.build, &calls_of(events.new, callee), at));
        }
    }

    /// Where only some of the source's calls with one number make a promise, the target's may make it only on their runs.
    fn require_promises(&mut self, events: Events) {
        for event in events.new {
            let alike = calls_of(events.old, &event.callee);
            for promise in &event.promises {
                let promising: Vec<&Event> =
                    alike.iter().copied().filter(|old| old.promises.contains(promise)).collect();
                if promising.is_empty() || promising.len() == alike.len() {
                    continue;
                }
                let always = self.build.dag.truth(true);
                let mut is_promised = self.build.dag.truth(false);
                for old in promising {
                    is_promised = self.build.choose(old.happens, always, is_promised);
                }
                self.new.requires.push(self.build.choose(event.happens, is_promised, always));
            }
        }
    }

    /// A call may use any local that it knows of, so one that is alive for it in the source must be so in the target.
    fn require_live_locals(&mut self, events: Events) {
        for new in events.new {
            for old in events.old {
                for (&was_alive, &is_alive) in old.live_locals.iter().zip(&new.live_locals) {
                    if was_alive != is_alive && self.build.dag[is_alive].constant() != Some(1) {
                        self.new.requires.push(self.build.implies(&[new.happens, old.happens, was_alive], is_alive));
                    }
                }
            }
        }
    }

    /// Which of `callees` is called, as in [`Subject::Callee`].
    fn which_callee(&mut self, events: &[Event], callees: &[String]) -> Id {
        let mut which = self.build.dag.constant(Width::I32, 0);
        for event in events {
            let position = callees.binary_search(&event.callee).expect("it is listed");
            let this = self.build.dag.constant(Width::I32, position as u128 + 1);
            which = self.build.choose(event.happens, this, which);
        }
        which
    }

    /// The value at `at` of the events that have the callee of `like`.
    fn observe_value(&mut self, events: Events, like: &Event, at: usize) -> Option<Observation> {
        let subject = |path: &String| match events.number {
            Some(number) => {
                Subject::Argument(format!("argument {}{path} of call {number}, of {},", at + 1, like.callee))
            }
            None => Subject::Result(path.clone()),
        };
        let mut subjects: Vec<Subject> = like.values[at].paths.iter().map(subject).collect();
        let identities = &like.values[at].identities;
        for &lane in identities {
            subjects[lane] = Subject::Provenance;
        }
        let lanes =
            |event: &Event| if event.callee == like.callee { Some(event.values[at].lanes.to_vec()) } else { None };
        let mut observation = self.observe(events, subjects, lanes)?;
        for &lane in identities {
            // Null reaches no object, so any pointer with its address may stand for it.
            let (dag, old) = (&mut self.build.dag, &observation.old);
            let is_null = [lane - 1, lane].map(|lane| dag.simplify_constant(Op::Eq, old[lane], 0));
            let is_null = dag.simplify_op(Op::And, &is_null);
            if old[lane] != observation.new[lane] {
                observation.old[lane] = self.build.choose(is_null, observation.new[lane], old[lane]);
            }
        }
        Some(observation)
    }

    fn observe_memory(&mut self, events: Events) -> Option<Observation> {
        let when = events.number.map_or("at the return".into(), |number| format!("at call {number}"));
        let subjects = vec![Subject::Byte(when), Subject::Provenance];
        let compares_tags = self.old.uses_tags || self.new.uses_tags;
        self.observe(events, subjects, |event| {
            let [byte, tag] = event.seen?;
            Some(if compares_tags { vec![byte, tag] } else { vec![byte] })
        })
    }

    fn stores_are_the_sources(&mut self, events: Events) -> Option<Id> {
        let never = self.build.dag.truth(false);
        let [old, new] = [events.old, events.new].map(|events| {
            let written = events.iter().filter_map(|event| Some((event.happens, event.has_written?)));
            written.fold(never, |otherwise, (happens, written)| self.build.choose(happens, written, otherwise))
        });
        (old != new && new != never).then(|| self.build.implies(&[new], old))
    }

    /// That the target's identity is not that of an uncaptured argument, if the source's is poison.
    fn keeps_uncaptured(&mut self, old: Id, new: Id) -> Vec<Id> {
        let mut conditions = Vec::new();
        for &identity in &self.new.uncaptured {
            let [old_has_value, new_has_value] = [old, new].map(|lane| self.build.is_not_poison(lane));
            let is_captured = self.build.dag.simplify_op(Op::Eq, &[new, identity]);
            conditions.push(self.build.implies(&[new_has_value, is_captured], old_has_value));
        }
        conditions
    }

    fn observations(&mut self, events: Events) -> Vec<Observation> {
        self.require_promises(events);
        self.require_live_locals(events);
        let mut one_for_each_callee: Vec<&Event> = events.old.iter().chain(events.new).collect();
        one_for_each_callee.sort_by_key(|event| &event.callee);
        one_for_each_callee.dedup_by_key(|event| &event.callee);

        let mut observations = Vec::new();
        if let Some(number) = events.number {
            let callees: Vec<String> = one_for_each_callee.iter().map(|event| event.callee.clone()).collect();
            let old = vec![self.which_callee(events.old, &callees)];
            let new = vec![self.which_callee(events.new, &callees)];
            observations.push(Observation { old, new, subjects: vec![Subject::Callee { number, callees }] });
        }
        for like in one_for_each_callee {
            for at in 0..like.values.len() {
                self.require_defined(events, &like.callee, at);
                observations.extend(self.observe_value(events, like, at));
            }
        }
        observations.extend(self.observe_memory(events));
        observations
    }

    /// Also adds to both functions what their events require.
    pub fn roots(&mut self) -> Roots {
        let (old_calls, new_calls) = (self.old.calls.clone(), self.new.calls.clone());
        let numbers: BTreeSet<u128> = old_calls.keys().chain(new_calls.keys()).copied().collect();
        let (old_result, new_result) = (self.old.result.clone(), self.new.result.clone());
        let calls = numbers.into_iter().map(|number| {
            let [old, new] = [&old_calls, &new_calls].map(|calls| calls.get(&number).map_or(&[][..], Vec::as_slice));
            Events { number: Some(number), old, new }
        });
        let mut observations = Vec::new();
        let mut roots = Roots::default();
        for events in calls.chain([Events { number: None, old: old_result.as_slice(), new: new_result.as_slice() }]) {
            observations.extend(self.observations(events));
            roots.adds_no_store.extend(self.stores_are_the_sources(events));
        }

        for Observation { old, new, subjects } in observations {
            let tag = self.build.fresh_tag();
            if matches!(subjects.first(), Some(Subject::Result(_))) {
                roots.results.extend(&old);
            }
            // A freeze is never the same term in both, so these are the same on every run.
            if old == new {
                continue;
            }
            for ((old, new), subject) in old.into_iter().zip(new).zip(subjects) {
                if matches!(subject, Subject::Provenance) && old != new {
                    roots.adds_no_capture.extend(self.keeps_uncaptured(old, new));
                }
                roots.old.push(self.build.read(old, tag));
                roots.new.push(self.build.read(new, tag));
                roots.subjects.push(subject);
            }
        }
        roots
    }
}
