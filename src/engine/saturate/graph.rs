//! One region's e-graph, fed from and read back into a DAG that the caller keeps.

use super::cause::{Cause, Union};
use super::language::{Class, EGraph, ENode, FactAnalysis};
use crate::engine::analysis::{self, Facts};
use crate::ir::{Dag, Id, IdMap, Node, Op, OpSet};

pub(crate) struct Graph {
    pub(super) egraph: EGraph,
    /// The class of each of the caller's terms that was added.
    classes: IdMap<Class>,
    /// The operators that rules may introduce.
    pub(super) allowed: OpSet,
    /// Every union and its cause, if the steps are wanted.
    pub(super) log: Option<Vec<Union>>,
    /// The steps that matching and extraction have taken since they were last asked for.
    pub(super) steps: u64,
}

impl Graph {
    pub fn new(dag: &Dag, allowed: OpSet, explain: bool) -> Graph {
        let egraph = EGraph::new(FactAnalysis { tables: dag.sibling(), conflict: false });
        let log = if explain { Some(Vec::new()) } else { None };
        Graph { egraph, classes: IdMap::default(), allowed, log, steps: 0 }
    }

    pub fn into_egraph(mut self, dag: &Dag, root: Id) -> (EGraph, Class) {
        self.add(dag, root);
        self.egraph.rebuild();
        let root = self.class(dag, root);
        (self.egraph, root)
    }

    /// The work done since this was last called, in steps of a few tens of nanoseconds.
    pub fn take_steps(&mut self) -> u64 {
        std::mem::take(&mut self.steps)
    }

    /// How many e-nodes were ever added. Class ids are below this.
    pub(super) fn size(&self) -> usize {
        self.egraph.nodes().len()
    }

    /// The class of the node with its operands exchanged, if they commute.
    pub(super) fn lookup_commuted(&self, node: Node<Class>) -> Option<Class> {
        if node.op.is_commutative() { self.egraph.lookup(ENode(node.commuted())) } else { None }
    }

    /// The class of a node, with its operands in either order if they commute.
    pub(super) fn lookup(&self, node: Node<Class>) -> Option<Class> {
        self.egraph.lookup(ENode(node)).or_else(|| self.lookup_commuted(node))
    }

    pub(super) fn insert(&mut self, node: Node<Class>) -> Class {
        self.lookup_commuted(node).unwrap_or_else(|| self.egraph.add(ENode(node)))
    }

    /// The class of one of the caller's terms, which is added if it is new.
    pub(super) fn class(&mut self, dag: &Dag, term: Id) -> Class {
        self.add(dag, term);
        self.egraph.find(self.classes[&term])
    }

    /// Joins two classes, and says whether they were distinct.
    pub(super) fn union(&mut self, a: Class, b: Class, cause: impl FnOnce(&EGraph) -> Cause) -> bool {
        if self.egraph.find(a) == self.egraph.find(b) {
            return false;
        }
        if let Some(log) = &mut self.log {
            log.push(Union { a, b, cause: cause(&self.egraph) });
        }
        self.egraph.union(a, b)
    }

    pub fn add(&mut self, dag: &Dag, term: Id) {
        if self.classes.contains_key(&term) {
            return;
        }
        for id in dag.cone_until(&[term], |id| self.classes.contains_key(&id)) {
            if !self.classes.contains_key(&id) {
                let class = self.insert(dag[id].map(|arg| self.classes[&arg]));
                self.classes.insert(id, class);
            }
        }
    }

    /// Records that two terms are equal, and says whether that was unknown. `name` and `because` are for the
    /// explanation.
    pub fn equate(&mut self, dag: &Dag, [old, new]: [Id; 2], name: &str, because: impl FnOnce() -> String) -> bool {
        let old_class = self.class(dag, old);
        let new_class = self.class(dag, new);
        self.union(old_class, new_class, |_| Cause::Given { old, new, name: name.to_owned(), because: because() })
    }

    pub fn are_equal(&mut self, dag: &Dag, a: Id, b: Id) -> bool {
        self.class(dag, a) == self.class(dag, b)
    }

    /// Narrows the graph to the inputs on which `condition` is true.
    pub fn assume(&mut self, dag: &mut Dag, condition: Id) {
        let negated = dag.complemented(condition);
        let test = negated.unwrap_or(condition);
        let holds = negated.is_none();
        let inverse = dag[test].inverse().map(|node| dag.add(node));

        let says_equal = dag[test].op == if holds { Op::Eq } else { Op::Ne };
        if says_equal {
            let [left, right, _] = dag[test].operands;
            self.assume_equal(dag, left, right);
        }
        self.add(dag, test);
        let implied = analysis::implied(dag, test, holds, &|id| self.egraph[self.classes[&id]].data.facts);
        for (id, facts) in implied {
            self.learn(dag, id, &facts);
        }
        let truth = dag.truth(holds);
        self.assume_equal(dag, test, truth);
        if let Some(inverse) = inverse {
            let opposite = dag.truth(!holds);
            self.assume_equal(dag, inverse, opposite);
        }
    }

    fn assume_equal(&mut self, dag: &Dag, a: Id, b: Id) {
        self.equate(dag, [a, b], "assumption", || "the source is poison or undefined otherwise".to_owned());
    }

    fn learn(&mut self, dag: &Dag, term: Id, facts: &Facts) {
        let class = self.class(dag, term);
        let mut data = self.egraph[class].data.clone();
        if self.egraph.analysis.learn(&mut data, facts) {
            self.egraph.set_analysis_data(class, data);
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
        if self.facts(dag, condition).constant() == Some(1) {
            return true;
        }
        let [left, right, _] = dag[condition].operands;
        dag[condition].op == Op::Eq && self.are_equal(dag, left, right)
    }
}
