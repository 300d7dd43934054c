//! Cutting a function into regions: each is a root and the logic that would die with it.
//!
//! A branch counts as a value that the phis at its join read. So where a branch only chooses between pieces of pure
//! logic, it and its condition die with the last of those phis, as any operand would.

use crate::cost::Target;
use crate::ir::{Node, Op, Width};
use crate::llvm::{BlockId, Function, Kind, Operand, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most instructions that one region owns. This is what keeps time and memory linear in the size of a function.
pub(super) const MAX_OWNED: usize = 72;
/// The same for a region of nothing but sums, products and bitwise operators, which may only simplify as a whole.
const MAX_OWNED_MIXED: usize = 600;
/// The most blocks between a phi and its dominator, and the most instructions in them, if it is to be read as selects.
const MAX_APPROACH: usize = 48;
const MAX_SPECULATED: usize = 128;

/// A block with phis that is reached from its dominator without a loop.
pub(super) struct Join {
    /// The dominator, and then the blocks in between.
    pub approach: Vec<BlockId>,
    /// Whether those do nothing but compute values for it, so that they can go once it has no phi.
    pub is_pure: bool,
}

pub(super) struct Partition<'f> {
    pub function: &'f Function,
    pub joins: FxHashMap<BlockId, Join>,
    /// The values whose meaning a region can include.
    pub is_open: Vec<bool>,
    /// The branches that die with their phis.
    pub is_removable: Vec<bool>,
    /// Each value's users, debug records aside.
    pub users: Vec<Vec<Value>>,
    /// The root of each value's region.
    pub owner: Vec<Option<Value>>,
    /// Each root and what it owns, in the order of the function.
    pub regions: Vec<(Value, Vec<Value>)>,
}

fn join(function: &Function, block: BlockId) -> Option<Join> {
    let first = &function.instructions[function.blocks[block].instructions.start];
    let approach = function.flow.approach(block, MAX_APPROACH).filter(|_| first.leads && !first.targets.is_empty())?;
    let is_branch = |from: &BlockId| matches!(function.terminator(*from).kind, Kind::Branch | Kind::Switch(_));
    let stays_inside =
        |from: &BlockId| function.terminator(*from).successors().all(|to| to == block || approach[1..].contains(&to));
    let mut between = approach[1..].iter().flat_map(|&inner| function.blocks[inner].instructions.clone().rev().skip(1));
    let has_no_effect = between.all(|value| {
        function.instructions[value].is_logic() || matches!(function.instructions[value].kind, Kind::Debug)
    });
    let is_pure =
        has_no_effect && approach.iter().all(stays_inside) && function.flow.order.len() == function.blocks.len();
    approach.iter().all(is_branch).then_some(Join { approach, is_pure })
}

impl<'f> Partition<'f> {
    pub fn of(function: &'f Function) -> Self {
        let count = function.instructions.len();
        let joins =
            function.flow.order[1..].iter().filter_map(|&block| Some((block, join(function, block)?))).collect();
        let (is_open, is_removable, users, owner) =
            (vec![false; count], vec![false; count], vec![Vec::new(); count], vec![None; count]);
        let mut partition = Partition { function, joins, is_open, is_removable, users, owner, regions: Vec::new() };
        for &from in partition.joins.values().filter(|join| join.is_pure).flat_map(|join| &join.approach) {
            partition.is_removable[function.blocks[from].terminator()] = true;
        }
        for user in (0..count).filter(|&user| !matches!(function.instructions[user].kind, Kind::Debug)) {
            for value in partition.reads(user) {
                partition.users[value].push(user);
            }
        }
        for value in function.reachable() {
            let instruction = &function.instructions[value];
            partition.is_open[value] =
                instruction.is_logic() && (!matches!(instruction.kind, Kind::Phi(_)) || partition.can_speculate(value));
        }
        partition.assign();
        partition
    }

    /// The values that an instruction needs; for a phi at a join, also the branches that lead there.
    pub fn reads(&self, user: Value) -> Vec<Value> {
        let instruction = &self.function.instructions[user];
        let join = self.joins.get(&instruction.block).filter(|_| instruction.leads);
        let branches =
            join.into_iter().flat_map(|join| &join.approach).map(|&from| self.function.blocks[from].terminator());
        instruction.uses().chain(branches).collect()
    }

    /// As [`Partition::reads`], with each branch's condition in its place.
    pub fn operands(&self, user: Value) -> Vec<Value> {
        let through = |value: Value| match self.function.instructions[value].kind {
            Kind::Branch | Kind::Switch(_) => self.function.instructions[value].uses().next(),
            _ => Some(value),
        };
        self.reads(user).into_iter().filter_map(through).collect()
    }

    /// Whether all that a phi chooses from is either there before it, or logic that could run before it.
    fn can_speculate(&self, phi: Value) -> bool {
        let (mut pending, mut seen) = (self.operands(phi), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let is_live = self.function.flow.is_reachable(self.function.instructions[value].block);
            if is_live && self.function.precedes(value, phi) || !seen.insert(value) {
                continue;
            }
            if !self.is_open[value] || seen.len() > MAX_SPECULATED {
                return false;
            }
            pending.extend(self.operands(value));
        }
        self.joins.contains_key(&self.function.instructions[phi].block)
    }

    fn assign(&mut self) {
        let (function, mut owned) = (self.function, FxHashMap::<Value, Vec<Value>>::default());
        let loop_of = |value: Value| function.flow.innermost_loop[function.instructions[value].block];
        let is_mixed = |value: &Value| match function.instructions[*value].kind {
            Kind::Op(op, _) => op.is_bitwise() || matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl),
            _ => false,
        };
        let has_room = |owned: &[Value], value: Value| {
            owned.len() < MAX_OWNED || (owned.len() < MAX_OWNED_MIXED && is_mixed(&value) && owned.iter().all(is_mixed))
        };
        for value in function.reachable().rev().filter(|&value| self.is_open[value] || self.is_removable[value]) {
            let users = &self.users[value];
            let common = users
                .first()
                .and_then(|&first| self.owner[first])
                .filter(|&root| users.iter().all(|&user| self.owner[user] == Some(root)));
            let is_integer = function.instructions[value].width.is_some()
                && !matches!(function.instructions[value].kind, Kind::Pair(_));
            self.owner[value] = match common
                .filter(|&root| loop_of(root) == loop_of(value) && (has_room(&owned[&root], value) || !is_integer))
            {
                None if is_integer && !users.is_empty() => Some(value),
                root => root,
            };
            self.owner[value].inspect(|&root| owned.entry(root).or_default().push(value));
        }
        self.regions = owned.into_iter().collect();
        self.regions.sort_unstable_by_key(|(root, _)| function.position(*root));
    }
}

/// What one instruction costs on its own. One that is not integer logic counts as 1.
pub(super) fn instruction_cost(function: &Function, value: Value, target: &Target) -> u32 {
    let instruction = &function.instructions[value];
    let width = |operand: Option<&Operand>| match operand {
        Some(&Operand::Value(value)) => function.instructions[value].width.unwrap_or(Width::I64),
        Some(&(Operand::Constant(width, _) | Operand::Poison(width))) => width,
        None => Width::I64,
    };
    let (from, to) = (width(instruction.operands.last()), instruction.width.unwrap_or(Width::BOOL));
    let constant = |at: usize| {
        if let Some(&Operand::Constant(_, value)) = instruction.operands.get(at) { Some(value) } else { None }
    };
    let cost = |op: Op| target.node_cost(&Node::new(op, to, &[0, 1, 2]), from, constant);
    match &instruction.kind {
        Kind::Op(Op::Freeze, _) | Kind::Parameter | Kind::Field(_) | Kind::Assume | Kind::Debug => 0,
        Kind::Branch | Kind::Return | Kind::Unreachable => 0,
        Kind::Op(op, _) | Kind::Pair(op) => cost(*op),
        // Its branch is counted with the comparison, and what is left is a move.
        Kind::Phi(_) => cost(Op::Select).min(1),
        Kind::Switch(cases) => cases.len() as u32 * cost(Op::Eq),
        Kind::Load(_) => cost(Op::Load).saturating_sub(1),
        Kind::Opaque(_) if value == function.blocks[instruction.block].terminator() => 0,
        Kind::Address { .. } | Kind::Opaque(_) => 1,
    }
}

/// What the instructions that `stays` picks cost, leaving out those that only feed an assumption.
pub(super) fn function_cost(
    function: &Function,
    target: &Target,
    stays: impl Fn(Value) -> bool,
    also_read: &[Value],
) -> u32 {
    let count = function.instructions.len();
    let (mut assumed, mut needed) = (vec![false; count], vec![false; count]);
    also_read.iter().for_each(|&value| needed[value] = true);
    let mut cost = 0;
    for value in
        (0..count).rev().filter(|&value| stays(value) && !matches!(function.instructions[value].kind, Kind::Debug))
    {
        let instruction = &function.instructions[value];
        let is_free =
            matches!(instruction.kind, Kind::Assume) || (assumed[value] && !needed[value] && instruction.is_logic());
        instruction.uses().for_each(|used| *(if is_free { &mut assumed[used] } else { &mut needed[used] }) = true);
        cost += if is_free { 0 } else { instruction_cost(function, value, target) };
    }
    cost
}

pub(crate) fn cost_of(function: &Function, target: &Target) -> u32 {
    function_cost(function, target, |_| true, &[])
}
