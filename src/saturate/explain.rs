//! The steps from an input to its result.
//!
//! Keeping explanations in the working graph would slow it and could change what it finds. So its unions are only
//! logged, and afterwards replayed in a second graph, from which egg picks those that the result rests on.

use super::Graph;
use super::language::Class;
use crate::analysis::Facts;
use crate::ir::{Dag, Id, Node, Op, Width};
use crate::matcher::Match;
use crate::rules::{Rule, RuleSet};
use crate::syntax::template::Kind;
use egg::TreeTerm;
use rustc_hash::FxHashSet;
use std::rc::Rc;

pub(super) enum Cause {
    Rule { number: usize, variables: Vec<(Class, Facts)>, widths: Vec<Width> },
    Given { old: Id, new: Id, name: String, because: String },
    Analysis,
    Commuted,
}

pub(super) struct Event {
    pub a: Class,
    pub b: Class,
    pub cause: Cause,
}

/// One equality, between two terms of the caller's DAG.
pub(crate) struct Step {
    pub name: String,
    pub old: Id,
    pub new: Id,
    pub because: String,
}

/// A rule's guard, and what was known of each variable in it.
fn guard_text(rule: &Rule, variables: &[(Class, Facts)]) -> String {
    let (Some(guard), Some(form)) = (rule.guard, &rule.forms.2) else { return String::new() };
    let facts = rule.template.cone(guard).into_iter().filter_map(|node| {
        let Kind::Variable(number) = rule.template.nodes[node] else { return None };
        let (name, facts) = (&rule.template.variables[number].name, variables[number].1);
        Some(format!(
            ", {name} = {}",
            facts.constant().map_or_else(|| facts.describe(), |value| facts.width().show(value))
        ))
    });
    format!("{form}{}", facts.collect::<String>())
}

/// Collects the events that an explanation names, each once, and each part of it once however often it is shared.
fn events(
    terms: &[Rc<TreeTerm<Node<Class>>>],
    seen: &mut FxHashSet<*const TreeTerm<Node<Class>>>,
    found: &mut Vec<usize>,
) {
    for term in terms {
        if seen.insert(Rc::as_ptr(term)) {
            let named = term.forward_rule.or(term.backward_rule).and_then(|name| name.as_str().parse().ok());
            found.extend(named.filter(|number| !found.contains(number)));
            term.child_proofs.iter().for_each(|proof| events(proof, seen, found));
        }
    }
}

impl Graph {
    pub(super) fn rule_cause(&self, rule: &Rule, number: usize, found: &Match<Class>) -> Cause {
        let classes = rule.template.variables.iter().map(|variable| found.ids[variable.node]);
        let variables = classes.map(|class| (class, self.egraph[class].data.facts)).collect();
        Cause::Rule { number, variables, widths: found.widths.iter().flatten().copied().collect() }
    }

    /// Why `source` equals `result`. Empty unless the graph was made to explain.
    pub fn explain(&self, dag: &mut Dag, rules: &RuleSet, source: Id, result: Id) -> Vec<Step> {
        let Some(log) = &self.log else { return Vec::new() };
        // Each class is named by the term that it was made for.
        let mut terms: Vec<Id> = Vec::new();
        for node in self.egraph.nodes() {
            terms.push(dag.add(node.map(|arg| terms[usize::from(arg)])));
        }
        let term = |class: Class| terms[usize::from(class)];
        let mut step = |event: &Event| {
            let (old, new) = (term(event.a), term(event.b));
            match &event.cause {
                Cause::Rule { number, variables, widths } => {
                    let rule = rules.get(*number);
                    let built = rule.template.build(dag, widths, |_, at, _| term(variables[at].0));
                    let is_constant = |dag: &Dag, node: &Node| node.args().iter().all(|&arg| dag[arg].op == Op::Const);
                    let mut spelt = |root: Id| {
                        dag.rebuild(
                            &[root],
                            |dag, _, node| if is_constant(dag, &node) { dag.fold(node) } else { dag.add(node) },
                        )[&root]
                    };
                    let [old, new] =
                        built.map_or([old, new], |built| [rule.pattern.root, rule.rhs].map(|side| spelt(built[side])));
                    Some(Step { name: rule.name.clone(), old, new, because: guard_text(rule, variables) })
                }
                Cause::Given { old, new, name, because } => {
                    Some(Step { name: name.clone(), old: *old, new: *new, because: because.clone() })
                }
                Cause::Analysis => {
                    Some(Step { name: "known-bits".into(), old, new, because: "every bit is known".into() })
                }
                Cause::Commuted => None,
            }
        };
        let mut steps: Vec<Option<Step>> = log.iter().map(&mut step).collect();

        let mut replay = egg::EGraph::<Node<Class>, ()>::default()
            .with_explanations_enabled()
            .without_explanation_length_optimization();
        let mut ids: Vec<Class> = Vec::new();
        for id in dag.ids() {
            let node = dag[id].map(|arg| ids[arg.index()]);
            ids.push(replay.add_uncanonical(node));
            let folded = dag.fold(dag[id]);
            let plain = match dag[folded].op {
                Op::Const => Some(dag[folded].map(|_| Class::default())),
                _ => node.op.is_commutative().then(|| node.commuted()),
            };
            let plain = plain.map(|node| replay.add_uncanonical(node));
            for same in plain.into_iter().chain(ids.get(folded.index()).copied()) {
                replay.union_trusted(ids[id.index()], same, "plain");
            }
        }
        let (source, result) = (ids[source.index()], ids[result.index()]);
        for (number, (step, event)) in steps.iter().zip(log).enumerate() {
            let named = step.as_ref().map(|step| (step.old, step.new));
            let name = if named.is_some() { number.to_string() } else { "plain".into() };
            for (old, new) in named.into_iter().chain([(term(event.a), term(event.b))]) {
                replay.rebuild();
                // egg would keep a union of equals as a shortcut, and explain by that.
                if replay.find(ids[old.index()]) != replay.find(ids[new.index()]) {
                    replay.union_trusted(ids[old.index()], ids[new.index()], &name);
                }
            }
        }
        replay.rebuild();
        let mut needed = Vec::new();
        if replay.find(source) == replay.find(result) {
            events(
                &replay.explain_id_equivalence(source, result).explanation_trees,
                &mut FxHashSet::default(),
                &mut needed,
            );
        }
        needed.sort_unstable();
        needed.into_iter().filter_map(|number| steps[number].take()).collect()
    }
}
