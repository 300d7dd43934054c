//! The steps from an input to its result.
//!
//! Keeping explanations in the working graph would slow it and could change what it finds. So its unions are only
//! logged, and afterwards replayed in a second graph, from which egg picks those that the result rests on.

use super::Graph;
use super::cause::{Binding, Cause, Union};
use super::instance::Instance;
use super::language::{Class, EGraph, ENode};
use crate::engine::rules::{Rule, RuleSet};
use crate::ir::{Dag, Id, Node, Op};
use crate::lang::template::Kind;
use egg::TreeTerm;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::rc::Rc;

/// egg restores congruence in a pass over the whole graph, so a long log is replayed in batches.
const MAX_BATCHES: usize = 24;

impl Cause {
    pub fn of_rule(egraph: &EGraph, number: usize, Instance { rule, found }: Instance) -> Cause {
        let classes = rule.template.variables.iter().map(|variable| found.ids[variable.node]);
        let bindings = classes.map(|class| Binding { class, facts: egraph[class].data.facts }).collect();
        Cause::Rule { number, bindings, widths: found.widths.iter().flatten().copied().collect() }
    }
}

/// One equality, between two terms of the caller's DAG.
pub(crate) struct Step {
    pub name: String,
    pub old: Id,
    pub new: Id,
    pub because: String,
}

/// For each class of the working graph, the term that it was made for.
struct FirstTerms {
    by_class: Vec<Id>,
}

impl FirstTerms {
    fn new(egraph: &EGraph, dag: &mut Dag) -> FirstTerms {
        let mut terms = FirstTerms { by_class: Vec::new() };
        for node in egraph.nodes() {
            let term = dag.add(node.map(|arg| terms.of(arg)));
            terms.by_class.push(term);
        }
        terms
    }

    fn of(&self, class: Class) -> Id {
        self.by_class[usize::from(class)]
    }
}

/// A rule's guard, and what was known of each variable in it.
fn guard_text(rule: &Rule, bindings: &[Binding]) -> String {
    let (Some(guard), Some(form)) = (rule.guard, &rule.forms.guard) else { return String::new() };
    let mut text = form.to_string();
    for node in rule.template.cone(guard) {
        let Kind::Variable(number) = rule.template.nodes[node] else { continue };
        let name = &rule.template.variables[number].name;
        let facts = bindings[number].facts;
        let known = match facts.constant() {
            Some(value) => facts.width().show(value),
            None => facts.describe(),
        };
        text += &format!(", {name} = {known}");
    }
    text
}

/// A term with its arithmetic on constants done, and nothing else changed.
pub(crate) fn with_constants_folded(dag: &mut Dag, root: Id) -> Id {
    let rebuilt = dag.rebuild(&[root], |dag, _, node| {
        let is_constant = node.args().iter().all(|&arg| dag[arg].op == Op::Const);
        if is_constant { dag.fold(node) } else { dag.add(node) }
    });
    rebuilt[&root]
}

impl Union {
    /// The union as a step, unless it is too plain to be shown.
    fn step(&self, dag: &mut Dag, rules: &RuleSet, terms: &FirstTerms) -> Option<Step> {
        let mut old = terms.of(self.a);
        let mut new = terms.of(self.b);
        match &self.cause {
            Cause::Rule { number, bindings, widths } => {
                let rule = rules.get(*number);
                // The rule's own two sides say more than whichever terms first made the two classes.
                if let Ok(built) = rule.template.build(dag, widths, |_, at, _| terms.of(bindings[at].class)) {
                    old = with_constants_folded(dag, built[rule.pattern.root]);
                    new = with_constants_folded(dag, built[rule.rhs]);
                }
                Some(Step { name: rule.name.clone(), old, new, because: guard_text(rule, bindings) })
            }
            Cause::Given { old, new, name, because } => {
                Some(Step { name: name.clone(), old: *old, new: *new, because: because.clone() })
            }
            Cause::Analysis => Some(Step { name: "known-bits".into(), old, new, because: "every bit is known".into() }),
            Cause::Commuted => None,
        }
    }
}

/// The second graph. The reason that egg keeps for a union is its place in the log, or else [`Replay::PLAIN`].
struct Replay {
    egraph: egg::EGraph<ENode, ()>,
    /// For each term of the DAG.
    classes: Vec<Class>,
}

type Proof = Rc<TreeTerm<ENode>>;

impl Replay {
    const PLAIN: &str = "plain";

    /// Holds every term of the DAG, joined with what folding or commuting makes of it.
    fn new(dag: &mut Dag) -> Replay {
        let mut egraph = egg::EGraph::default().with_explanations_enabled().without_explanation_length_optimization();
        let mut classes: Vec<Class> = Vec::new();
        for id in dag.ids() {
            let node = dag[id].map(|arg| classes[arg.index()]);
            let class = egraph.add_uncanonical(ENode(node));
            classes.push(class);
            let folded = dag.fold(dag[id]);
            if let Some(value) = dag[folded].constant() {
                let constant = egraph.add_uncanonical(ENode(Node::leaf(Op::Const, node.width, value)));
                egraph.union_trusted(class, constant, Replay::PLAIN);
            } else if node.op.is_commutative() {
                let commuted = egraph.add_uncanonical(ENode(node.commuted()));
                egraph.union_trusted(class, commuted, Replay::PLAIN);
            }
            if let Some(&earlier) = classes.get(folded.index()) {
                egraph.union_trusted(class, earlier, Replay::PLAIN);
            }
        }
        egraph.rebuild();
        Replay { egraph, classes }
    }

    fn are_equal(&self, a: Id, b: Id) -> bool {
        self.egraph.find(self.classes[a.index()]) == self.egraph.find(self.classes[b.index()])
    }

    /// Joins each pair, for the reason at its place in the log, and then whatever has become congruent.
    fn union_all(&mut self, pairs: impl Iterator<Item = (Id, Id, Option<usize>)>) {
        for (a, b, place) in pairs {
            // egg would keep a union of equals as a shortcut, and explain by that.
            if !self.are_equal(a, b) {
                let reason = place.map_or(Replay::PLAIN.to_owned(), |place| place.to_string());
                self.egraph.union_trusted(self.classes[a.index()], self.classes[b.index()], reason);
            }
        }
        if !self.egraph.clean {
            self.egraph.rebuild();
        }
    }

    /// The places in the log of the unions that make two terms equal.
    fn needed_unions(&mut self, a: Id, b: Id) -> BTreeSet<usize> {
        let mut needed = BTreeSet::new();
        if !self.are_equal(a, b) {
            return needed;
        }
        let explanation = self.egraph.explain_id_equivalence(self.classes[a.index()], self.classes[b.index()]);
        let mut pending: Vec<&Proof> = explanation.explanation_trees.iter().collect();
        // Proofs share their parts, and would be exponentially large as trees.
        let mut seen = FxHashSet::default();
        while let Some(proof) = pending.pop() {
            if !seen.insert(Rc::as_ptr(proof)) {
                continue;
            }
            if let Some(reason) = proof.forward_rule.or(proof.backward_rule)
                && let Ok(place) = reason.as_str().parse()
            {
                needed.insert(place);
            }
            pending.extend(proof.child_proofs.iter().flatten());
        }
        needed
    }
}

impl Graph {
    /// Why `source` equals `result`. Empty unless the graph was made to explain.
    pub fn explain(&self, dag: &mut Dag, rules: &RuleSet, source: Id, result: Id) -> Vec<Step> {
        let Some(log) = &self.log else { return Vec::new() };
        let terms = FirstTerms::new(&self.egraph, dag);
        let mut steps: Vec<Option<Step>> = log.iter().map(|union| union.step(dag, rules, &terms)).collect();

        let mut replay = Replay::new(dag);
        let places: Vec<usize> = (0..log.len()).collect();
        for batch in places.chunks(log.len() / MAX_BATCHES + 1) {
            if replay.are_equal(source, result) {
                break;
            }
            replay.union_all(
                batch.iter().filter_map(|&at| steps[at].as_ref().map(|step| (step.old, step.new, Some(at)))),
            );
            // Nearly all of these are equal by now.
            let logged = |&at: &usize| (terms.of(log[at].a), terms.of(log[at].b), steps[at].is_some().then_some(at));
            replay.union_all(batch.iter().map(logged));
        }
        replay.needed_unions(source, result).into_iter().filter_map(|place| steps[place].take()).collect()
    }
}
