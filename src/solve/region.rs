//! A region, the unit of work, and what solving one gives.

use crate::cost::Target;
use crate::ir::{Flags, Id, IdSet, Node, Op, OpSet, Program};
use crate::prove::Methods;
use crate::search::NearMiss;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub program: Program,
    /// The nodes that exist whatever becomes of the region, in order.
    pub free: Vec<Id>,
    /// What the instructions that would die cost, one by one. A phi, for one, is cheaper than the selects that it means.
    pub counted: u32,
}

impl Region {
    /// A program that stands alone.
    pub fn of(program: Program, target: &Target) -> Region {
        Region {
            counted: target.price(&program.dag, program.root(), &IdSet::default()).value,
            program,
            free: Vec::new(),
        }
    }
}

/// What new code is priced by, and what it may be spelt with.
#[derive(Clone, Copy)]
pub(crate) struct Dialect<'a> {
    pub target: &'a Target,
    /// The major version of the LLVM that must read the result, if it is not the latest.
    pub version: Option<u32>,
}

impl Dialect<'_> {
    pub(crate) fn is_at_least(&self, version: u32) -> bool {
        self.version.is_none_or(|own| own >= version)
    }

    pub(crate) fn operators(&self, source: &Program) -> OpSet {
        let exists = |op: Op| self.target.offers(op) && (self.is_at_least(19) || !matches!(op, Op::UCmp | Op::SCmp));
        Op::ALL.iter().copied().filter(|&op| exists(op)).chain(source.dag.nodes().iter().map(|node| node.op)).collect()
    }

    /// The flags worth adding to an operator. Those of a product or a quotient would need the hardest proofs.
    pub(crate) fn flags(&self, op: Op) -> Flags {
        match op {
            Op::Or | Op::ZExt if !self.is_at_least(18) => Flags::NONE,
            Op::Trunc if !self.is_at_least(19) => Flags::NONE,
            _ if op.is_comparison() || op.is_division() || op == Op::Mul => Flags::NONE,
            _ => op.allowed_flags(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StepText {
    pub name: String,
    pub from: String,
    pub to: String,
    pub because: String,
}

/// A cheaper program, proved to refine the region's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Solution {
    /// What it adds to the region's DAG.
    pub nodes: Vec<Node>,
    pub root: Id,
    pub cost: u32,
    pub methods: Methods,
    pub steps: Vec<StepText>,
}

impl Solution {
    pub fn program(&self, region: &Region) -> Program {
        let mut dag = region.program.dag.clone();
        for &node in &self.nodes {
            dag.add(node);
        }
        Program::straight(dag, region.program.inputs.clone(), self.root)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub before: u32,
    pub solution: Option<Solution>,
    /// Whether a cheaper term than the solution was found, but not proved within the budget.
    pub left_unproved: bool,
    pub clock_struck: bool,
    pub near_misses: Vec<NearMiss>,
    pub dot: Option<String>,
}
