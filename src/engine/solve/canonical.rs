//! The spelling of a result. Of the forms that cost the same, this picks the one that LLVM would leave it in.

use crate::engine::matcher::Match;
use crate::engine::rules::{self, Rule};
use crate::engine::saturate::with_constants_folded;
use crate::engine::search::Workspace;
use crate::ir::{Dag, Id, Node, Width};
use std::sync::LazyLock;

const RULES_TEXT: &str = include_str!("../../../targets/canonical.rules");

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| rules::read_embedded("canonical.rules", RULES_TEXT));

/// The rule's right side, if its left side is `id`.
pub(super) fn applied(rule: &Rule, dag: &mut Dag, id: Id) -> Option<Id> {
    let (node, template) = (dag[id], &rule.template);
    let mut first: Option<(Vec<Id>, Vec<Width>)> = None;
    rule.pattern.search(template, &*dag, (id, &node), &mut Match::default(), &mut |found| {
        if first.is_none() && rule.guard.is_none_or(|guard| found.constant(template, &*dag, guard) == Some(1)) {
            let variables = template.variables.iter().map(|variable| found.ids[variable.node]);
            first = Some((variables.collect(), found.widths.iter().flatten().copied().collect()));
        }
    });
    let (variables, widths) = first?;
    let right = template.build(dag, &widths, |_, number, _| variables[number]).ok()?[rule.rhs];
    Some(with_constants_folded(dag, right))
}

/// Adds a node in its canonical form.
pub(super) fn add_canonical(dag: &mut Dag, node: Node) -> Id {
    let id = dag.add(node);
    let mut rules = RULES.iter().filter(|rule| rule.pattern.op() == node.op);
    rules.find_map(|rule| applied(rule, dag, id)).unwrap_or(id)
}

/// `term` with its new operations in their canonical forms, unless that is dearer.
pub(super) fn canonical(work: &mut Workspace, term: Id) -> Id {
    let mut existing = vec![work.source];
    existing.extend(&work.free);
    let kept = work.dag.cone(&existing);
    let respell =
        |dag: &mut Dag, old: Id, node| if kept.binary_search(&old).is_ok() { old } else { add_canonical(dag, node) };
    let new = work.dag.rebuild(&[term], respell)[&term];
    if new == term || work.price(new).value > work.price(term).value {
        return term;
    }
    work.graph.equate(&work.dag, [term, new], "canonical form", String::new);
    new
}
