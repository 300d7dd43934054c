//! The steps from a region to its solution, as text for people.

use crate::engine::rules::RuleSet;
use crate::engine::saturate::Step;
use crate::engine::search::Workspace;
use crate::ir::{Dag, Id, Input, Meaning, Op, Program};
use crate::lang::sexp;
use serde::{Deserialize, Serialize};

/// How many levels of a term a step shows.
const SHOWN_DEPTH: usize = 3;

/// One step of an explanation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StepText {
    /// The rule, or the method of the search.
    pub name: String,
    /// The top of the term that is replaced, as an s-expression.
    pub from: String,
    /// The same of what replaces it.
    pub to: String,
    /// The facts or the proof that allow it. It may be empty.
    pub because: String,
}

/// A term with whatever lies deeper than `depth` left out.
fn abridged(dag: &Dag<impl Meaning>, inputs: &[Input], id: Id, depth: usize) -> String {
    let node = &dag[id];
    if node.op == Op::Input {
        return inputs[node.imm as usize].name.clone();
    }
    if node.op.arity() > 0 && depth == 0 {
        return "…".into();
    }
    sexp::operation(dag, id, |arg| abridged(dag, inputs, arg, depth - 1))
}

/// Why `result` equals `source`, in at least one step.
pub(super) fn explain(work: &mut Workspace, rules: &RuleSet, source: &Program, result: Id) -> Vec<StepText> {
    let steps = work.graph.explain(&mut work.dag, rules, work.source, result);
    let text = |id: Id| abridged(&work.dag, &source.inputs, id, SHOWN_DEPTH);
    if !steps.is_empty() {
        let as_text =
            |step: Step| StepText { name: step.name, from: text(step.old), to: text(step.new), because: step.because };
        return steps.into_iter().map(as_text).collect();
    }
    // The graph had no part in it.
    let (name, because) = match work.dag[result].op {
        Op::Poison => ("no-value", "the source is always poison or undefined"),
        _ => ("fold", "constants and trivial operations fold as they are read"),
    };
    let from = abridged(&source.dag, &source.inputs, source.root(), SHOWN_DEPTH);
    vec![StepText { name: name.into(), from, to: text(result), because: because.into() }]
}
