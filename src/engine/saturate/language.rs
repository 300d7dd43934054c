//! bitsat's nodes as an egg language, with known bits and ranges as the analysis.

use crate::engine::analysis::{Facts, KnownBits};
use crate::engine::matcher::Terms;
use crate::ir::{Dag, Node, Op, Width};
use egg::{Analysis, DidMerge, Language};
use std::borrow::Borrow;
use std::ops::Deref;

pub(crate) type Class = egg::Id;
/// Its nodes have no flags, and the terms of a class are equal wherever the optimized term has a value.
pub type EGraph = egg::EGraph<ENode, FactAnalysis>;

/// An operation on e-classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ENode(pub Node<Class>);

impl Deref for ENode {
    type Target = Node<Class>;

    fn deref(&self) -> &Node<Class> {
        &self.0
    }
}

impl Borrow<Node<Class>> for ENode {
    fn borrow(&self) -> &Node<Class> {
        &self.0
    }
}

impl Language for ENode {
    type Discriminant = Op;

    fn discriminant(&self) -> Op {
        self.op
    }

    fn matches(&self, other: &Self) -> bool {
        (self.op, self.width, self.imm) == (other.op, other.width, other.imm)
    }

    fn children(&self) -> &[Class] {
        self.args()
    }

    fn children_mut(&mut self) -> &mut [Class] {
        &mut self.0.operands[..self.0.op.arity()]
    }
}

/// A range can shrink by one on each trip round a cycle, so a class takes only this many changes of range alone.
const MAX_NARROWINGS: u8 = 6;

/// What is known of every term in a class.
#[derive(Clone, Debug)]
pub struct ClassData {
    pub(crate) facts: Facts,
    /// Of its terms.
    pub width: Width,
    /// Its value, if it has only one. The matcher reads this too often to work it out from the facts each time.
    pub constant: Option<u128>,
    /// How often the ranges have shrunk with no bit becoming known.
    narrowings: u8,
}

impl ClassData {
    /// Its known bits and ranges.
    pub fn known(&self) -> KnownBits {
        self.facts.into()
    }

    pub(super) fn new(facts: Facts) -> ClassData {
        ClassData { facts, width: facts.width(), constant: facts.constant(), narrowings: 0 }
    }
}

/// The e-class analysis: known bits, and a signed and an unsigned range.
pub struct FactAnalysis {
    /// Holds the tables that loads read.
    pub(super) tables: Dag,
    /// Two facts of one class contradicted each other, so no input meets the assumptions. Neither fact is used.
    pub(super) conflict: bool,
}

impl FactAnalysis {
    /// Adds to what is known of a class, and says whether that changed anything.
    pub(super) fn learn(&mut self, data: &mut ClassData, facts: &Facts) -> bool {
        if data.facts == *facts {
            return false;
        }
        let both = data.facts.meet(facts);
        if both.conflict() {
            self.conflict = true;
            return false;
        }
        if both == data.facts {
            return false;
        }
        let mut narrowings = data.narrowings;
        if both.known == data.facts.known {
            if narrowings >= MAX_NARROWINGS {
                return false;
            }
            narrowings += 1;
        }
        *data = ClassData { narrowings, ..ClassData::new(both) };
        true
    }
}

impl Analysis<ENode> for FactAnalysis {
    type Data = ClassData;

    fn make(egraph: &mut EGraph, node: &ENode, _: Class) -> ClassData {
        let facts = Facts::of(node, &egraph.analysis.tables, |arg| egraph[arg].data.facts);
        if facts.conflict() {
            egraph.analysis.conflict = true;
            return ClassData::new(Facts::nothing(node.width));
        }
        ClassData::new(facts)
    }

    fn merge(&mut self, data: &mut ClassData, other: ClassData) -> DidMerge {
        let first_changed = self.learn(data, &other.facts);
        let second_changed = data.facts != other.facts;
        DidMerge(first_changed, second_changed)
    }
}

impl Terms for EGraph {
    type Id = Class;
    type Node = ENode;

    /// A constant is matched only by its value: its class collects every settled condition and dead term.
    fn enodes(&self, id: Class) -> &[ENode] {
        let class = &self[id];
        if class.data.constant.is_some() { &[] } else { &class.nodes }
    }

    fn width(&self, id: Class) -> Width {
        self[id].data.width
    }

    fn value(&self, id: Class) -> Option<u128> {
        self[id].data.constant
    }
}
