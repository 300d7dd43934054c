//! One region's e-graph, fed from and read back into a DAG that the caller keeps.

use super::explain::{Cause, Event};
use super::language::{Class, EGraph, Knowledge};
use crate::analysis::{self, Facts};
use crate::ir::{Dag, Id, IdMap, Node, Op, OpSet};

pub(crate) struct Graph {
    pub(super) egraph: EGraph,
    /// The class of each of the caller's terms that was added.
    classes: IdMap<Class>,
    /// The operators that rules may introduce.
    pub(super) allowed: OpSet,
    /// Every union and its cause, if the steps are wanted.
    pub(super) log: Option<Vec<Event>>,
}

impl Graph {
    pub fn new(dag: &Dag, allowed: OpSet, explain: bool) -> Graph {
        let egraph = EGraph::new(Knowledge { tables: dag.sibling(), conflict: false });
        Graph { egraph, classes: IdMap::default(), allowed, log: explain.then(Vec::new) }
    }

    /// The class of a node, with its operands in either order if they commute.
    pub(super) fn lookup(&self, node: Node<Class>) -> Option<Class> {
        self.egraph.lookup(node).or_else(|| node.op.is_commutative().then(|| self.egraph.lookup(node.commuted()))?)
    }

    pub(super) fn insert(&mut self, node: Node<Class>) -> Class {
        let commuted = node.op.is_commutative().then(|| self.egraph.lookup(node.commuted()));
        commuted.flatten().unwrap_or_else(|| self.egraph.add(node))
    }

    pub(super) fn class(&mut self, dag: &Dag, term: Id) -> Class {
        if !self.classes.contains_key(&term) {
            for id in dag.cone_until(&[term], |id| self.classes.contains_key(&id)) {
                if !self.classes.contains_key(&id) {
                    let class = self.insert(dag[id].map(|arg| self.classes[&arg]));
                    self.classes.insert(id, class);
                }
            }
        }
        self.egraph.find(self.classes[&term])
    }

    pub(super) fn unite(&mut self, a: Class, b: Class, cause: impl FnOnce(&Self) -> Cause) -> bool {
        if self.egraph.find(a) == self.egraph.find(b) {
            return false;
        }
        if self.log.is_some() {
            let event = Event { a, b, cause: cause(self) };
            self.log.get_or_insert_default().push(event);
        }
        self.egraph.union(a, b)
    }

    pub fn add(&mut self, dag: &Dag, term: Id) {
        self.class(dag, term);
    }

    /// Records that two terms are equal. `name` and `because` are for the explanation.
    pub fn equate(&mut self, dag: &Dag, [old, new]: [Id; 2], name: &str, because: impl FnOnce() -> String) -> bool {
        let (a, b) = (self.class(dag, old), self.class(dag, new));
        self.unite(a, b, |_| Cause::Given { old, new, name: name.to_owned(), because: because() })
    }

    pub fn are_equal(&mut self, dag: &Dag, a: Id, b: Id) -> bool {
        self.class(dag, a) == self.class(dag, b)
    }

    /// Narrows the graph to the inputs on which `condition` is true.
    pub fn assume(&mut self, dag: &mut Dag, condition: Id) {
        let (test, holds) = dag.complemented(condition).map_or((condition, true), |inner| (inner, false));
        let mut settled = vec![(test, holds)];
        settled.extend(dag[test].inverse().map(|node| (dag.add(node), !holds)));
        let because = || "the source is poison or undefined otherwise".to_owned();
        if matches!((dag[test].op, holds), (Op::Eq, true) | (Op::Ne, false)) {
            self.equate(dag, [dag[test].operands[0], dag[test].operands[1]], "assumption", because);
        }
        self.add(dag, test);
        for (id, facts) in analysis::implied(dag, test, holds, &|id| self.egraph[self.classes[&id]].data.facts) {
            let class = self.class(dag, id);
            let mut data = self.egraph[class].data.clone();
            if self.egraph.analysis.learn(&mut data, &facts) {
                self.egraph.set_analysis_data(class, data);
            }
        }
        for (id, value) in settled {
            let truth = dag.truth(value);
            self.equate(dag, [id, truth], "assumption", because);
        }
    }

    /// Whether the assumptions were found to contradict one another.
    pub fn is_contradictory(&self) -> bool {
        self.egraph.analysis.conflict
    }

    /// What is known of a term wherever the assumptions hold.
    pub fn facts(&mut self, dag: &Dag, term: Id) -> Facts {
        let class = self.class(dag, term);
        self.egraph[class].data.facts
    }

    /// Whether an `i1` term is known to be true wherever the assumptions hold.
    pub fn knows(&mut self, dag: &Dag, condition: Id) -> bool {
        let [a, b, _] = dag[condition].operands;
        self.facts(dag, condition).constant() == Some(1) || (dag[condition].op == Op::Eq && self.are_equal(dag, a, b))
    }
}
