//! The rule behind a given pair of programs.

use super::core::{Core, MAX_NODES, MAX_NODES_TO_MINIMIZE};
use super::examples::constants_of;
use super::generalize::{self, Obstacle};
use super::minimize::Goal;
use super::rank::bare_numbers;
use crate::engine::rules::Rule;
use crate::ir::poison::{self, CareForm};
use crate::ir::{Dag, Flags, Id, IdMap, Node, Op, Program};
use crate::prove::Answer;

const TOO_LARGE: &str = "it is too large for one rule";

/// Copies a program as its author wrote it, but without flags, freezes and poison. Returns each node's copy.
fn as_written(program: &Program, into: &mut Dag) -> IdMap<Id> {
    let mut copies: IdMap<Id> = IdMap::default();
    for id in program.dag.cone(&program.roots) {
        let old = &program.dag[id];
        let mut node = old.with_flags(Flags::NONE).map(|arg| copies[&arg]);
        // One order of operands lets the two sides share a term that they wrote in different orders.
        let rank = |arg: Id| (into[arg].op == Op::Const, arg);
        if node.op.is_commutative() && rank(node.operands[0]) > rank(node.operands[1]) {
            node = node.commuted();
        }
        let copy = if let Some(arm) = program.dag.unpoisoned(old) {
            copies[&arm]
        } else if node.op == Op::Freeze {
            node.operands[0]
        } else if node.op == Op::Poison {
            into.constant(node.width, 0)
        } else if node.args().iter().all(|&arg| into[arg].op == Op::Const) {
            into.fold(node)
        } else {
            into.add(node)
        };
        copies.insert(id, copy);
    }
    copies
}

/// The care set speaks of folded terms. Returns it in terms of their `written` forms.
fn conditions_as_written(dag: &mut Dag, total: &CareForm, written: &IdMap<Id>) -> Vec<Id> {
    let mut unfolded: IdMap<Id> = IdMap::default();
    for (original, &copy) in written {
        let folded = total.terms[original];
        if dag[folded].op.arity() > 0 {
            unfolded.entry(folded).and_modify(|first| *first = copy.min(*first)).or_insert(copy);
        }
    }
    let unfold = |dag: &mut Dag, id: Id, node: Node| unfolded.get(&id).copied().unwrap_or_else(|| dag.add(node));
    let new = dag.rebuild(&total.care, unfold);
    total.care.iter().map(|condition| new[condition]).collect()
}

/// Whether weakening has traded away a condition on one of the left side's constants, such as a shift's `exact`.
fn lost_a_condition_on_a_constant(given: &Core, weakened: &Core) -> bool {
    let dag = &given.dag;
    let mut constants = dag.cone(&[given.lhs]);
    constants.retain(|&id| dag[id].constant().is_some_and(|value| value != 0));
    let mut lost = given.conditions.clone();
    lost.retain(|condition| !weakened.conditions.contains(condition));
    dag.cone(&lost).iter().any(|id| constants.contains(id))
}

/// The whole pair as an equality of total terms, or why it is none.
fn equality(source: &Program, target: &Program) -> Result<Core, &'static str> {
    if source.roots.len() != 1 || target.roots.len() != 1 {
        return Err("a rule has one result, and no effects");
    }
    let reads_a_table = |program: &Program| program.cone().iter().any(|&id| program.dag[id].op == Op::Load);
    if reads_a_table(source) || reads_a_table(target) {
        return Err("a rule cannot read a table");
    }
    if source.cone().len().max(target.cone().len()) > MAX_NODES_TO_MINIMIZE {
        return Err(TOO_LARGE);
    }
    let mut dag = Dag::default();
    let written = as_written(source, &mut dag);
    let lhs = written[&source.root()];
    let rhs = as_written(target, &mut dag)[&target.root()];
    if lhs == rhs {
        return Err("the two sides differ only in flags and freezes, which a rule does not have");
    }
    if dag[lhs].op.arity() == 0 {
        return Err("the source has no operation on a variable for a rule to match");
    }
    let total = poison::total(source, &mut dag);
    let conditions = conditions_as_written(&mut dag, &total, &written);
    let widths = source.inputs.iter().map(|input| input.width).collect();
    let Some(core) = (Core { dag, widths, lhs, rhs, conditions }).closed() else {
        return Err("the target reads an input that the source's result does not");
    };
    if matches!(core.decide(&core.conditions), Answer::Refuted(_)) {
        return Err("it rests on what a freeze chooses, or on inputs that the result does not read");
    }
    Ok(core)
}

/// The pair's core with weakened conditions. A weaker condition may suffice only for the pair's own constants, as
/// `x != -1` may stand in for `lshr exact x, 1`. If that is possible, the core with the given conditions follows.
fn cores(source: &Program, target: &Program) -> Result<Vec<Core>, &'static str> {
    let given = equality(source, target)?.minimized(Goal::Equality);
    let weakened = given.clone().weakened();
    let mut cores = vec![weakened.compact()];
    if cores[0].dag.len() > MAX_NODES {
        return Err(TOO_LARGE);
    }
    if lost_a_condition_on_a_constant(&given, &weakened) {
        cores.push(given.compact());
    }
    Ok(cores)
}

/// The most general rule that turns `source` into `target`, or why there is none. If that rule is not proved at the
/// pair's own width, a narrower one that is follows it. Each comes with why it has only numbers, if it has.
pub(crate) fn from_pair(source: &Program, target: &Program) -> Result<Vec<(Rule, Option<Obstacle>)>, &'static str> {
    let (rules, obstacle) = generalize::for_pair(&cores(source, target)?);
    if rules.is_empty() {
        return Err("no rule for it was proved within the budget");
    }
    let explained = |rule: Rule| {
        let keeps_numbers = constants_of(&rule).is_empty() && bare_numbers(&rule) > 0;
        (rule, keeps_numbers.then_some(obstacle))
    };
    Ok(rules.into_iter().map(explained).collect())
}
