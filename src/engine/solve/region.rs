//! A region, the unit of work, and what solving one gives.

use super::{StepText, Wishes};
use crate::engine::cost::Target;
use crate::engine::enumerate::Bound;
use crate::engine::search::NearMiss;
use crate::ir::{Flags, Id, IdSet, Input, Node, Op, OpSet, Program};
use crate::prove::Methods;
use serde::{Deserialize, Serialize};
use std::time::Instant;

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
        Region::beside(program, Vec::new(), target)
    }

    /// A program whose `free` nodes other code needs too.
    pub fn beside(program: Program, free: Vec<Id>, target: &Target) -> Region {
        let counted = target.price(&program.dag, program.root(), &free.iter().copied().collect::<IdSet>()).value;
        Region { program, free, counted }
    }

    pub fn instruction_count(&self) -> usize {
        self.instructions().len()
    }

    /// Those that the region could replace.
    pub(super) fn instructions(&self) -> Vec<Id> {
        let dag = &self.program.dag;
        let cone = dag.cone_until(&self.program.roots, |id| self.free.contains(&id));
        cone.into_iter().filter(|id| dag[*id].op.arity() > 0 && !self.free.contains(id)).collect()
    }

    /// Other code sees what a freeze under a free value chose, so the region may not choose again. If there are such
    /// freezes, this is the region with an input in place of each. Ids stay as they are, so a solution of one region
    /// is a solution of the other.
    pub(super) fn with_shared_freezes_as_inputs(&self) -> Option<Region> {
        let source = &self.program.dag;
        let mut shared = source.cone(&self.free);
        shared.retain(|&id| source[id].op == Op::Freeze);
        if shared.is_empty() {
            return None;
        }
        let mut region = self.clone();
        let Program { dag, inputs, .. } = &mut region.program;
        *dag = source.sibling();
        for id in source.ids() {
            if shared.contains(&id) {
                dag.input(source[id].width, inputs.len());
                inputs.push(Input::plain("freeze", source[id].width));
            } else {
                dag.add(source[id]);
            }
        }
        Some(region)
    }
}

/// What new code is priced by, and what it may be written with.
#[derive(Clone, Copy)]
pub(crate) struct Dialect<'a> {
    pub target: &'a Target,
    /// The major version of the LLVM that must read the result, if it is not the latest.
    pub version: Option<u32>,
    /// The operators that the function's processor lacks.
    pub missing: OpSet,
    /// Whether a word in memory must be aligned.
    pub needs_alignment: bool,
    /// Whether a compiler wrote it for a machine. Its back end has yet to run, and what that will do is no gain.
    pub is_compiled: bool,
    /// Whether it is one lane of vectors.
    pub is_lane: bool,
    /// When the search for it must stop.
    pub deadline: Option<Instant>,
    pub wishes: Wishes,
}

impl<'a> Dialect<'a> {
    /// For code that stands in no module.
    pub(crate) fn latest(target: &'a Target) -> Self {
        Dialect {
            target,
            version: None,
            missing: OpSet::default(),
            needs_alignment: target.needs_alignment,
            is_compiled: false,
            is_lane: false,
            deadline: None,
            wishes: Wishes::default(),
        }
    }

    /// For one lane of vectors, which have no tables, no overflow bits and none of a machine's own instructions.
    pub(crate) fn for_vectors(self) -> Self {
        let is_scalar_only =
            |op: Op| op == Op::Load || op.overflow_base().is_some() || op.is_mul24() || op.is_bit_instruction();
        let missing = Op::ALL.iter().copied().filter(|&op| is_scalar_only(op) || self.missing.has(op)).collect();
        Dialect { target: self.target.for_vectors(), missing, is_lane: true, ..self }
    }

    pub(crate) fn is_at_least(&self, version: u32) -> bool {
        self.version.is_none_or(|own| own >= version)
    }

    /// The operators that a result may use: those that the target and the LLVM have, and those that the source does.
    pub(crate) fn operators(&self, source: &Program) -> OpSet {
        let available = Op::ALL.iter().copied().filter(|&op| self.has_operator(op));
        available.chain(source.dag.nodes().iter().map(|node| node.op)).collect()
    }

    fn has_operator(&self, op: Op) -> bool {
        match op {
            Op::UCmp | Op::SCmp => self.is_at_least(19),
            Op::Clmul if !self.is_at_least(22) => false,
            _ => self.target.offers(op) && !self.missing.has(op),
        }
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
    /// What the region costs as it stands.
    pub before: u32,
    pub solution: Option<Solution>,
    /// Whether the region has an operator that is not permitted, so that a solution replaces it whatever it costs.
    pub is_forced: bool,
    /// If they were wished for: a lower bound, and other programs that cost what the best does.
    pub bound: Option<Bound>,
    pub equals: Vec<Solution>,
    /// Whether a cheaper term than the solution was found, but not proved within the budget.
    pub left_unproved: bool,
    /// Whether the wall clock ended a proof, so that a faster machine might answer otherwise.
    pub clock_struck: bool,
    /// What solving it was charged, in the units of a [`Meter`](crate::prove::Meter).
    pub work: u64,
    /// Whether the budget cut the search or a proof short, so that more work might find more.
    pub out_of_budget: bool,
    pub near_misses: Vec<NearMiss>,
    /// The e-graph as a drawing, if one was asked for.
    pub dot: Option<String>,
}

impl Outcome {
    /// What the region costs once it is solved.
    pub fn cost(&self) -> u32 {
        self.solution.as_ref().map_or(self.before, |solution| solution.cost)
    }
}
