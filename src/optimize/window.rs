//! A region as a program: what it owns, a little of what lies behind that, and the conditions under which it runs.

use super::facts::FunctionFacts;
use super::partition::{Partition, instruction_cost};
use crate::cost::Target;
use crate::ir::{Constraints, Flags, IdMap, Op};
use crate::llvm::{BlockId, Kind, Value};
use crate::lower::Lifter;
use crate::solve::Region;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many instructions that other code also needs are looked into, and how many beside the region are offered.
const MAX_SHARED: usize = 12;
const MAX_NEIGHBOURS: usize = 6;
/// How many dominators are searched for conditions, how many are used, and how large each may be.
const MAX_DOMINATORS: usize = 24;
const MAX_CONDITIONS: usize = 6;
const MAX_CONDITION_SIZE: usize = 8;

pub(super) struct Window {
    pub region: Region,
    /// The values that exist by the time that the root does.
    pub existing: IdMap<Value>,
    /// The inputs whose stated facts come from the analysis.
    pub relies_on: Vec<Value>,
}

pub(super) struct Windows<'w> {
    partition: &'w Partition<'w>,
    /// The assumptions that speak of each value.
    assumptions: FxHashMap<Value, Vec<Value>>,
}

/// The values of a window. Those that are not open are its inputs.
#[derive(Default)]
struct Members {
    all: Vec<Value>,
    is_open: FxHashMap<Value, bool>,
}

enum Condition {
    Edge(BlockId, BlockId),
    Assumed(Value),
}

impl<'w> Windows<'w> {
    pub fn new(partition: &'w Partition<'w>) -> Self {
        let mut windows = Windows { partition, assumptions: FxHashMap::default() };
        let function = partition.function;
        for assume in function.reachable().filter(|&value| matches!(function.instructions[value].kind, Kind::Assume)) {
            for value in windows.behind(assume) {
                windows.assumptions.entry(value).or_default().push(assume);
            }
        }
        windows
    }

    /// Whether a value is logic that is the same wherever it is computed.
    fn is_plain(&self, value: Value) -> bool {
        matches!(self.partition.function.instructions[value].kind, Kind::Op(op, _) if op != Op::Freeze)
    }

    /// The first few values behind a branch or an assumption.
    fn behind(&self, user: Value) -> Vec<Value> {
        let (mut found, mut next) = (self.partition.operands(user), 0);
        while let Some(&value) = found.get(next).filter(|_| found.len() < MAX_CONDITION_SIZE) {
            found.extend(self.is_plain(value).then(|| self.partition.operands(value)).into_iter().flatten());
            next += 1;
        }
        found
    }

    /// Opens a value, and whatever under it cannot be an input: it is not an integer, or not there before `root`.
    fn open(&self, members: &mut Members, value: Value, root: Value) {
        let (function, mut pending) = (self.partition.function, vec![(value, true)]);
        while let Some((value, wanted)) = pending.pop() {
            let must = matches!(function.instructions[value].kind, Kind::Pair(_) | Kind::Address { .. })
                || !function.precedes(value, root);
            let was_open = members.is_open.get(&value).copied();
            members.all.extend(was_open.is_none().then_some(value));
            members.is_open.insert(value, wanted || must || was_open == Some(true));
            if (wanted || must) && was_open != Some(true) {
                pending.extend(self.partition.operands(value).into_iter().map(|operand| (operand, false)));
            }
        }
    }

    fn conditions(&self, members: &Members, root: Value) -> Vec<(Value, Condition)> {
        let function = self.partition.function;
        let dominators = std::iter::successors(Some(function.instructions[root].block), |&block| {
            (block != 0).then(|| function.flow.dominator[block])
        });
        let edges = dominators.take(MAX_DOMINATORS).filter_map(|to| match function.flow.predecessors[to][..] {
            [from] => Some((function.blocks[from].terminator(), Condition::Edge(from, to))),
            _ => None,
        });
        let is_small = |branch: Value| {
            matches!(&function.instructions[branch].kind, Kind::Branch | Kind::Switch(_))
                && function.instructions[branch].targets.len() <= 8
        };
        let mut found: Vec<_> = edges
            .filter(|&(branch, _)| {
                is_small(branch) && self.behind(branch).iter().any(|value| members.is_open.contains_key(value))
            })
            .collect();
        let mut assumed: Vec<Value> = members
            .all
            .iter()
            .filter_map(|value| self.assumptions.get(value))
            .flat_map(|all| all.iter().take(MAX_DOMINATORS))
            .copied()
            .collect();
        assumed.sort_unstable();
        assumed.dedup();
        found.extend(
            assumed
                .into_iter()
                .filter(|&assume| function.precedes(assume, root))
                .map(|assume| (assume, Condition::Assumed(assume))),
        );
        found.truncate(MAX_CONDITIONS);
        found
    }

    /// Adds earlier values that are computed from members alone, in case the region's is one of them.
    fn add_neighbours(&self, members: &mut Members, root: Value) {
        let (function, limit, mut next) = (self.partition.function, members.all.len() + MAX_NEIGHBOURS, 0);
        while let Some(&value) = members.all.get(next).filter(|_| members.all.len() < limit) {
            for &user in self.partition.users[value].iter().take(2 * MAX_NEIGHBOURS) {
                let instruction = &function.instructions[user];
                let is_harmless =
                    matches!(instruction.kind, Kind::Op(op, Flags::NONE) if op != Op::Freeze && !op.is_division());
                let is_new = !members.is_open.contains_key(&user)
                    && instruction.uses().all(|used| members.is_open.contains_key(&used));
                let promises_nothing = instruction.promises.constraints == Constraints::default();
                if is_harmless
                    && is_new
                    && promises_nothing
                    && function.flow.is_reachable(instruction.block)
                    && function.precedes(user, root)
                {
                    self.open(members, user, root);
                }
            }
            next += 1;
        }
    }

    /// The region of `root`. Without `trusts_facts`, its inputs have only what their own instructions promise.
    pub fn window(
        &self,
        (root, owned): &(Value, Vec<Value>),
        facts: &FunctionFacts,
        trusts_facts: bool,
        target: &Target,
    ) -> Window {
        let (partition, function, root) = (self.partition, self.partition.function, *root);
        let mut members = Members::default();
        owned.iter().filter(|&&value| partition.is_open[value]).for_each(|&value| self.open(&mut members, value, root));
        let (limit, mut next) = (members.all.len() + MAX_SHARED, 0);
        while let Some(&value) = members.all.get(next).filter(|_| members.all.len() < limit) {
            // One that may read an undef twice could not be reused, so it serves better as an input.
            let undef_operands = function.instructions[value].uses().filter(|&used| facts.may_be_undef[used]).count();
            if self.is_plain(value) && undef_operands < 2 {
                self.open(&mut members, value, root);
            }
            next += 1;
        }
        let conditions = self.conditions(&members, root);
        for &(user, _) in &conditions {
            for value in self.behind(user) {
                match self.is_plain(value) {
                    true => self.open(&mut members, value, root),
                    false => members.all.extend((!members.is_open.contains_key(&value)).then_some(value)),
                }
                members.is_open.entry(value).or_insert(false);
            }
        }
        self.add_neighbours(&mut members, root);

        let is_parameter = |value: Value| matches!(function.instructions[value].kind, Kind::Parameter);
        members.all.sort_unstable_by_key(|&value| (!is_parameter(value), function.position(value)));
        let (mut lifter, mut relies_on) = (Lifter::new(function), Vec::new());
        for &value in &members.all {
            let instruction = &function.instructions[value];
            match instruction.width.filter(|_| !members.is_open[&value]) {
                Some(width) => {
                    let mut input = instruction.as_input(width);
                    input.may_be_undef = facts.may_be_undef[value];
                    input.noundef |= matches!(instruction.kind, Kind::Op(Op::Freeze, _));
                    if trusts_facts && instruction.is_logic() {
                        input.constraints = facts.get(value, width).to_constraints();
                        relies_on.push(value);
                    }
                    lifter.input(value, input);
                }
                None => {
                    let required = lifter.lift(value);
                    lifter
                        .requires
                        .extend(required.into_iter().filter(|_| value == root || function.precedes(value, root)));
                }
            }
        }
        for (_, condition) in conditions {
            let holds = match condition {
                Condition::Edge(from, to) => lifter.edge(from, to),
                Condition::Assumed(assume) => Some(lifter.operand(function.instructions[assume].operands[0])),
            };
            lifter.requires.extend(holds);
        }
        let before_root = members.all.iter().rev().filter(|&&value| function.precedes(value, root));
        let existing: Vec<_> = before_root.filter_map(|&value| Some((*lifter.terms.get(&value)?, value))).collect();
        // Only a root is sure to outlive the other regions' rewrites.
        let stays: FxHashSet<_> =
            existing.iter().filter(|(_, value)| partition.owner[*value] == Some(*value)).copied().collect();
        let mut free: Vec<_> = stays.iter().map(|(id, _)| *id).filter(|&id| lifter.dag[id].op.arity() > 0).collect();
        free.sort_unstable();
        free.dedup();
        let existing = existing
            .iter()
            .filter(|pair| !stays.contains(pair))
            .chain(existing.iter().filter(|pair| stays.contains(pair)))
            .copied()
            .collect();
        let (counted, term) =
            (owned.iter().map(|&value| instruction_cost(function, value, target)).sum(), lifter.terms[&root]);
        Window { region: Region { program: lifter.finish(term), free, counted }, existing, relies_on }
    }
}
