//! The state at one point of the code: when it is reached, and what the variables then hold.
//!
//! Any two states that meet are never both reached. So either one's condition can choose between their values, and
//! the part of it that they share can be left out. That keeps the selects as small as the `if`s that the user wrote.

use super::terms::{Terms, Value};
use super::variables::{Binding, TypedInput, VariableId, Variables};
use crate::ir::{Id, Op};
use std::collections::{BTreeMap, BTreeSet};

/// A condition, and the value that it has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Decision {
    condition: Id,
    holds: bool,
    /// How many of the user's own conditions it is made of.
    weight: usize,
}

impl Decision {
    fn select(self, terms: &mut Terms, taken: Id, not_taken: Id) -> Id {
        if self.holds {
            terms.choose(self.condition, taken, not_taken)
        } else {
            terms.choose(self.condition, not_taken, taken)
        }
    }

    fn is_opposite_of(self, other: Decision) -> bool {
        self.condition == other.condition && self.holds != other.holds
    }

    /// All of `path`. Selects, unlike `and`, hide the poison of a condition that is not evaluated.
    fn all(terms: &mut Terms, path: &[Decision]) -> Decision {
        let Some((&first, rest)) = path.split_first() else {
            return Decision { condition: terms.dag.truth(true), holds: true, weight: 0 };
        };
        let mut all = first;
        for &next in rest {
            // The result has the polarity of `next`, so nothing needs negating.
            let failed = terms.dag.truth(!next.holds);
            let condition = all.select(terms, next.condition, failed);
            all = Decision { condition, holds: next.holds, weight: all.weight.saturating_add(next.weight) };
        }
        all
    }

    fn either(terms: &mut Terms, a: Decision, b: Decision) -> Decision {
        let succeeded = terms.dag.truth(b.holds);
        let condition = a.select(terms, succeeded, b.condition);
        Decision { condition, holds: b.holds, weight: a.weight.saturating_add(b.weight) }
    }
}

/// What a variable holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Contents {
    pub value: Id,
    /// Whether it has been assigned. Where it has not, `value` means nothing.
    pub is_set: Id,
}

#[derive(Clone, Default)]
pub(super) struct State {
    /// The state is reached when all of these are so.
    pub path: Vec<Decision>,
    /// Code that is never reached is still run, for its types and its labels.
    is_dead: bool,
    pub contents: BTreeMap<VariableId, Contents>,
    /// What is being returned.
    pub result: Option<Value>,
}

impl State {
    pub fn is_dead(&self) -> bool {
        self.is_dead
    }

    pub fn kill(&mut self) {
        self.is_dead = true;
    }

    /// A measure of the work of copying it.
    pub fn size(&self) -> usize {
        (self.path.len() + self.contents.len()) / ITEMS_PER_STEP
    }

    /// The `i1` term that is true when a live state is reached.
    pub fn reached(&self, terms: &mut Terms) -> Id {
        let all = Decision::all(terms, &self.path);
        if all.holds { all.condition } else { terms.dag.simplify_not(all.condition) }
    }

    /// Goes on where `condition` is true, and returns the state where it is false.
    pub fn fork(&mut self, terms: &Terms, condition: Id) -> State {
        let mut other = self.clone();
        match terms.dag[condition].constant() {
            Some(0) => self.kill(),
            Some(_) => other.kill(),
            None => {
                self.path.push(Decision { condition, holds: true, weight: 1 });
                other.path.push(Decision { condition, holds: false, weight: 1 });
            }
        }
        other
    }

    fn shared_length(&self, other: &State) -> usize {
        self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count()
    }

    /// Joins other states to this one.
    pub fn merge(&mut self, others: Vec<State>, terms: &mut Terms, variables: &mut Variables) {
        let mut live: Vec<State> = others.into_iter().filter(|state| !state.is_dead).collect();
        if live.is_empty() {
            return;
        }
        if !self.is_dead {
            live.push(std::mem::take(self));
        }
        // Sorted, the states are the leaves of the tree of decisions. Those that parted last are joined first.
        live.sort_by(|a, b| a.path.cmp(&b.path));
        let mut stack: Vec<State> = Vec::new();
        for next in live {
            while let [.., below, top] = &stack[..]
                && below.shared_length(top) >= top.shared_length(&next)
            {
                join_top(&mut stack, terms, variables);
            }
            stack.push(next);
        }
        while stack.len() > 1 {
            join_top(&mut stack, terms, variables);
        }
        *self = stack.remove(0);
    }
}

fn join_top(stack: &mut Vec<State>, terms: &mut Terms, variables: &mut Variables) {
    let a = stack.pop().expect("there are two states");
    let b = stack.pop().expect("there are two states");
    stack.push(join(a, b, terms, variables));
}

fn join(a: State, b: State, terms: &mut Terms, variables: &mut Variables) -> State {
    let shared = a.shared_length(&b);
    let only_a = Decision::all(terms, &a.path[shared..]);
    let only_b = Decision::all(terms, &b.path[shared..]);
    let mut joined = State { path: a.path[..shared].to_vec(), ..State::default() };
    if !only_a.is_opposite_of(only_b) {
        joined.path.push(Decision::either(terms, only_a, only_b));
    }

    let (chooser, mut yes, mut no) = if only_a.weight <= only_b.weight { (only_a, a, b) } else { (only_b, b, a) };
    if !chooser.holds {
        std::mem::swap(&mut yes, &mut no);
    }
    let assigned: BTreeSet<VariableId> = yes.contents.keys().chain(no.contents.keys()).copied().collect();
    for variable in assigned {
        if variables.is_in_scope(variable) {
            let if_yes = variables.contents(variable, &yes, terms);
            let if_no = variables.contents(variable, &no, terms);
            joined.contents.insert(variable, join_contents(terms, chooser.condition, if_yes, if_no));
        }
    }
    if let (Some(if_yes), Some(if_no)) = (yes.result, no.result) {
        joined.result = Some(terms.select(chooser.condition, if_yes, if_no));
    }
    joined
}

fn join_contents(terms: &mut Terms, condition: Id, yes: Contents, no: Contents) -> Contents {
    let is_unset = |contents: Contents| terms.dag[contents.is_set].constant() == Some(0);
    let value = if is_unset(yes) {
        no.value
    } else if is_unset(no) || yes.value == no.value {
        yes.value
    } else {
        terms.op(Op::Select, &[condition, yes.value, no.value])
    };
    Contents { value, is_set: terms.choose(condition, yes.is_set, no.is_set) }
}

/// Copying or scanning this many items counts as one step.
pub(super) const ITEMS_PER_STEP: usize = 16;

impl Variables<'_> {
    pub fn close_block(&mut self, state: &mut State) {
        for binding in self.blocks.pop().unwrap_or_default().into_values() {
            if let Binding::Variable(variable) = binding {
                self.all[variable].is_in_scope = false;
                state.contents.remove(&variable);
            }
        }
    }

    /// What a variable holds in a state.
    pub fn contents(&mut self, id: VariableId, state: &State, terms: &mut Terms) -> Contents {
        if let Some(&contents) = state.contents.get(&id) {
            return contents;
        }
        let variable = &mut self.all[id];
        if !variable.is_global {
            return Contents { value: terms.dag.poison(variable.of.width), is_set: terms.dag.truth(false) };
        }
        let number = *variable.input.get_or_insert(self.inputs.len());
        if number == self.inputs.len() {
            self.inputs.push(TypedInput { name: variable.name, of: variable.of });
        }
        Contents { value: terms.dag.input(variable.of.width, number), is_set: terms.dag.truth(true) }
    }
}
