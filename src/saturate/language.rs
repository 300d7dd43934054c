//! bitsat's nodes as an egg language, with known bits and ranges as the analysis.

use crate::analysis::Facts;
use crate::ir::{Dag, Node, Op, Width};
use crate::matcher::Terms;
use egg::{Analysis, DidMerge, Language};

pub(super) type Class = egg::Id;
pub(super) type EGraph = egg::EGraph<Node<Class>, Knowledge>;

impl Language for Node<Class> {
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
        &mut self.operands[..self.op.arity()]
    }
}

/// A range can shrink by one on each trip round a cycle, so a class takes only this many changes of range alone.
const MAX_NARROWINGS: u8 = 6;

#[derive(Clone, Debug)]
pub(super) struct Data {
    pub facts: Facts,
    pub width: Width,
    pub constant: Option<u128>,
    narrowings: u8,
}

impl Data {
    pub fn new(facts: Facts) -> Data {
        Data { facts, width: facts.width(), constant: facts.constant(), narrowings: 0 }
    }
}

pub(super) struct Knowledge {
    /// Holds the tables that loads read.
    pub tables: Dag,
    /// Two facts of one class contradicted each other, so no input meets the assumptions. Neither fact is used.
    pub conflict: bool,
}

impl Knowledge {
    /// Adds to what is known of a class, and says whether that was news.
    pub fn learn(&mut self, data: &mut Data, facts: &Facts) -> bool {
        if data.facts == *facts {
            return false;
        }
        let both = data.facts.meet(facts);
        self.conflict |= both.conflict();
        let only_ranges = both.known == data.facts.known;
        if both == data.facts || both.conflict() || (only_ranges && data.narrowings >= MAX_NARROWINGS) {
            return false;
        }
        *data = Data { narrowings: data.narrowings + u8::from(only_ranges), ..Data::new(both) };
        true
    }
}

impl Analysis<Node<Class>> for Knowledge {
    type Data = Data;

    fn make(egraph: &mut EGraph, node: &Node<Class>, _: Class) -> Data {
        let facts = Facts::of(node, &egraph.analysis.tables, |arg| egraph[arg].data.facts);
        egraph.analysis.conflict |= facts.conflict();
        Data::new(if facts.conflict() { Facts::nothing(node.width) } else { facts })
    }

    fn merge(&mut self, data: &mut Data, other: Data) -> DidMerge {
        DidMerge(self.learn(data, &other.facts), data.facts != other.facts)
    }
}

impl Terms for EGraph {
    type Id = Class;

    /// A constant is matched only by its value: its class collects every settled condition and dead term.
    fn enodes(&self, id: Class) -> &[Node<Class>] {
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
