//! Reduced, ordered binary decision diagrams with negated edges, under a budget of steps.

use super::ite::{Canonical, Edge, Ite};
use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct DecisionId(u32);
entity_impl!(DecisionId, "decision");

/// Two diagrams of one [`Diagrams`] are the same function exactly when they are equal.
pub(super) type Diagram = Edge<DecisionId>;

/// A variable's place in the order. The one at level 0 is tested first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level(u32);
entity_impl!(Level, "level");

/// The constant's node. It is never in the table of decisions, so there it marks an empty slot.
const TERMINAL: DecisionId = DecisionId(0);
const TERMINAL_LEVEL: Level = Level(u32::MAX);

const FIRST_TABLE_SIZE: usize = 1024;

/// What a diagram is where a variable is set, and where it is clear.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Branches {
    pub high: Diagram,
    pub low: Diagram,
}

#[derive(Clone, Copy, PartialEq)]
struct Decision {
    level: Level,
    /// `low` is never negated, which leaves each function one form.
    branches: Branches,
}

#[derive(Clone, Copy)]
struct Memo {
    ite: Ite<DecisionId>,
    result: Diagram,
}

impl Memo {
    /// No canonical if-then-else has a constant condition, so this matches nothing.
    const EMPTY: Memo =
        Memo { ite: Ite { condition: Edge::FALSE, yes: Edge::FALSE, no: Edge::FALSE }, result: Edge::FALSE };
}

/// The budget is spent.
pub(super) struct OutOfSteps;

pub(super) struct Diagrams {
    decisions: PrimaryMap<DecisionId, Decision>,
    /// An open-addressed set of the decisions. Its size is a power of two, as is that of `memos`.
    unique: Vec<DecisionId>,
    /// Recent results. A new one overwrites whatever has its slot.
    memos: Vec<Memo>,
    pub steps_left: u64,
}

#[inline(always)]
fn hash(a: u32, b: u32, c: u32) -> usize {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(c);
    (mixed.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 36) as usize
}

impl Diagrams {
    pub fn new(steps: u64) -> Diagrams {
        let mut decisions = PrimaryMap::new();
        decisions.push(Decision { level: TERMINAL_LEVEL, branches: Branches { high: Edge::FALSE, low: Edge::FALSE } });
        Diagrams {
            decisions,
            unique: vec![TERMINAL; FIRST_TABLE_SIZE],
            memos: vec![Memo::EMPTY; FIRST_TABLE_SIZE / 2],
            steps_left: steps,
        }
    }

    pub fn variable(&mut self, level: Level) -> Diagram {
        self.decision(level, Branches { high: Edge::TRUE, low: Edge::FALSE })
    }

    /// `level` must not be below the diagram's first test.
    #[inline(always)]
    pub fn branches(&self, diagram: Diagram, level: Level) -> Branches {
        let decision = &self.decisions[diagram.node()];
        if decision.level != level {
            return Branches { high: diagram, low: diagram };
        }
        let Branches { high, low } = decision.branches;
        Branches { high: high.negated_if(diagram.is_negated()), low: low.negated_if(diagram.is_negated()) }
    }

    pub fn and(&mut self, a: Diagram, b: Diagram) -> Result<Diagram, OutOfSteps> {
        self.ite(a, b, Edge::FALSE)
    }

    pub fn ite(&mut self, condition: Diagram, yes: Diagram, no: Diagram) -> Result<Diagram, OutOfSteps> {
        let (ite, is_negated) = match Ite::new(condition, yes, no).canonical() {
            Canonical::Plain(diagram) => return Ok(diagram),
            Canonical::Gate { ite, is_negated } => (ite, is_negated),
        };
        let memo = self.memos[self.memo_slot(ite)];
        if memo.ite == ite {
            return Ok(memo.result.negated_if(is_negated));
        }
        self.steps_left = self.steps_left.checked_sub(1).ok_or(OutOfSteps)?;

        let level = self.level(ite.condition).min(self.level(ite.yes)).min(self.level(ite.no));
        let condition = self.branches(ite.condition, level);
        let yes = self.branches(ite.yes, level);
        let no = self.branches(ite.no, level);
        let high = self.ite(condition.high, yes.high, no.high)?;
        let low = self.ite(condition.low, yes.low, no.low)?;
        let result = self.decision(level, Branches { high, low });

        // The tables may have grown since the slot was last found.
        let slot = self.memo_slot(ite);
        self.memos[slot] = Memo { ite, result };
        Ok(result.negated_if(is_negated))
    }

    #[inline(always)]
    fn level(&self, diagram: Diagram) -> Level {
        self.decisions[diagram.node()].level
    }

    #[inline(always)]
    fn memo_slot(&self, ite: Ite<DecisionId>) -> usize {
        hash(ite.condition.key(), ite.yes.key(), ite.no.key()) & (self.memos.len() - 1)
    }

    /// The slot that holds this decision, or the empty one where it belongs.
    #[inline(always)]
    fn unique_slot(&self, decision: Decision) -> usize {
        let last = self.unique.len() - 1;
        let mut slot = hash(decision.branches.high.key(), decision.branches.low.key(), decision.level.0) & last;
        while self.unique[slot] != TERMINAL && self.decisions[self.unique[slot]] != decision {
            slot = (slot + 1) & last;
        }
        slot
    }

    fn decision(&mut self, level: Level, Branches { high, low }: Branches) -> Diagram {
        if high == low {
            return low;
        }
        let is_negated = low.is_negated();
        let branches = Branches { high: high.negated_if(is_negated), low: low.negated_if(is_negated) };
        let decision = Decision { level, branches };
        if self.decisions.len() * 2 > self.unique.len() {
            self.grow();
        }
        let slot = self.unique_slot(decision);
        if self.unique[slot] == TERMINAL {
            self.unique[slot] = self.decisions.push(decision);
        }
        Edge::to(self.unique[slot]).negated_if(is_negated)
    }

    fn grow(&mut self) {
        self.memos = vec![Memo::EMPTY; self.unique.len()];
        self.unique = vec![TERMINAL; self.unique.len() * 4];
        for id in self.decisions.keys().skip(1) {
            let slot = self.unique_slot(self.decisions[id]);
            self.unique[slot] = id;
        }
    }
}
