//! Cutting a function into regions: each is a root and the logic that would die with it.
//!
//! A branch counts as a value that the phis at its join read. So where a branch only chooses between pieces of pure
//! logic, it and its condition die with the last of those phis, as any operand would.

use crate::ir::Op;
use crate::llvm::{Block, Function, Kind, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most instructions that one region owns. This is what keeps time and memory linear in the size of a function.
pub(super) const MAX_OWNED: usize = 72;
/// The same for a region of nothing but sums, products and bitwise operators, which may only simplify as a whole.
pub(super) const MAX_OWNED_MIXED: usize = 600;
/// The most blocks between a phi and its dominator, and the most instructions in them, if it is to be read as selects.
const MAX_JOIN_BLOCKS: usize = 48;
const MAX_SPECULATED: usize = 128;

/// A block with phis that is reached from its dominator without a loop.
pub(super) struct Join {
    /// The dominator, and then the blocks in between.
    pub blocks: Vec<Block>,
    /// Whether those do nothing but compute values for it, so that they can go once it has no phi.
    pub is_pure: bool,
}

/// A root, and what would die with it.
#[derive(Clone)]
pub(super) struct Cone {
    pub root: Value,
    /// The root first.
    pub owned: Vec<Value>,
}

pub(super) struct Partition<'f> {
    pub function: &'f Function,
    pub joins: FxHashMap<Block, Join>,
    /// The values whose meaning a region can include.
    pub open: EntitySet<Value>,
    /// The branches that die with their phis.
    pub removable: EntitySet<Value>,
    /// Each value's users, debug records aside.
    pub users: SecondaryMap<Value, Vec<Value>>,
    /// The root of each value's region.
    pub owner: SecondaryMap<Value, Option<Value>>,
    /// In the order of the function.
    pub cones: Vec<Cone>,
    /// The most instructions in a region of sums, products and bitwise operators.
    max_mixed: usize,
}

fn join(function: &Function, block: Block) -> Option<Join> {
    if !function[function.blocks[block].first].is_phi() {
        return None;
    }
    let blocks = function.cfg.blocks_from_dominator(block, MAX_JOIN_BLOCKS)?;
    if !blocks.iter().all(|&from| function.is_scalar_branch(function.blocks[from].terminator)) {
        return None;
    }
    let between = &blocks[1..];
    let stays_inside =
        |&from: &Block| function.terminator(from).targets.iter().all(|to| *to == block || between.contains(to));
    let mut work = between.iter().flat_map(|&inner| function.blocks[inner].values().rev().skip(1));
    let has_no_effect = work.all(|value| function[value].is_logic || function[value].is_debug());
    // A block that is never reached may still name the blocks that would go.
    let is_all_reachable = function.cfg.order.len() == function.blocks.len();
    let is_pure = has_no_effect && is_all_reachable && blocks.iter().all(stays_inside);
    Some(Join { blocks, is_pure })
}

impl<'f> Partition<'f> {
    pub fn of(function: &'f Function) -> Self {
        Partition::keeping_phis(function, &FxHashSet::default(), MAX_OWNED_MIXED)
    }

    /// A partition in which no region reads these phis as selects.
    pub fn keeping_phis(function: &'f Function, kept: &FxHashSet<Value>, max_mixed: usize) -> Self {
        let joins = function.cfg.order.iter().filter_map(|&block| Some((block, join(function, block)?))).collect();
        let mut partition = Partition {
            function,
            joins,
            open: EntitySet::new(),
            removable: EntitySet::new(),
            users: SecondaryMap::new(),
            owner: SecondaryMap::new(),
            cones: Vec::new(),
            max_mixed,
        };
        for join in partition.joins.values().filter(|join| join.is_pure) {
            partition.removable.extend(join.blocks.iter().map(|&from| function.blocks[from].terminator));
        }
        for user in function.values.keys().filter(|&user| !function[user].is_debug()) {
            for value in partition.reads(user) {
                partition.users[value].push(user);
            }
        }
        for value in function.reachable().filter(|&value| function[value].is_logic && !kept.contains(&value)) {
            if !function[value].is_phi() || partition.can_speculate(value) {
                partition.open.insert(value);
            }
        }
        partition.assign_owners();
        partition
    }

    /// The values that an instruction needs; for a phi at a join, also the branches that lead there.
    pub fn reads(&self, user: Value) -> Vec<Value> {
        let instruction = &self.function[user];
        let mut reads: Vec<Value> = instruction.uses().collect();
        if instruction.is_phi_or_pad
            && let Some(join) = self.joins.get(&instruction.block)
        {
            reads.extend(join.blocks.iter().map(|&from| self.function.blocks[from].terminator));
        }
        reads
    }

    /// As [`Partition::reads`], with each branch's condition in its place.
    pub fn operands(&self, user: Value) -> Vec<Value> {
        let through_branch = |value: Value| {
            if self.function.is_scalar_branch(value) { self.function[value].uses().next() } else { Some(value) }
        };
        self.reads(user).into_iter().filter_map(through_branch).collect()
    }

    /// Whether all that a phi chooses from is either there before it, or logic that could run before it.
    fn can_speculate(&self, phi: Value) -> bool {
        if !self.joins.contains_key(&self.function[phi].block) {
            return false;
        }
        let mut pending = self.operands(phi);
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let is_there = self.function.is_reachable(value) && self.function.precedes(value, phi);
            if is_there || !seen.insert(value) {
                continue;
            }
            if !self.open.contains(value) || seen.len() > MAX_SPECULATED {
                return false;
            }
            pending.extend(self.operands(value));
        }
        true
    }

    /// The region that all users of a value are in, if it runs as often as the value does.
    fn common_owner(&self, value: Value) -> Option<Value> {
        let users = &self.users[value];
        let root = self.owner[*users.first()?]?;
        let is_common = users.iter().all(|&user| self.owner[user] == Some(root));
        let runs_as_often = self.function.cfg.in_same_loop(self.function[root].block, self.function[value].block);
        if is_common && runs_as_often { Some(root) } else { None }
    }

    fn has_room(&self, owned: &[Value], value: Value) -> bool {
        let is_mixed = |value: &Value| match self.function[*value].kind {
            Kind::Op(op, _) => op.is_bitwise() || matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl),
            _ => false,
        };
        owned.len() < MAX_OWNED || (owned.len() < self.max_mixed && is_mixed(&value) && owned.iter().all(is_mixed))
    }

    /// Users come first, so a value can join the region of its users or start one of its own.
    fn assign_owners(&mut self) {
        let function = self.function;
        let mut owned: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for value in function.reachable().rev() {
            if !self.open.contains(value) && !self.removable.contains(value) {
                continue;
            }
            let can_be_root = function[value].width().is_some();
            let root = match self.common_owner(value) {
                Some(root) if !can_be_root || self.has_room(&owned[&root], value) => root,
                _ if can_be_root && !self.users[value].is_empty() => value,
                _ => continue,
            };
            self.owner[value] = Some(root);
            owned.entry(root).or_default().push(value);
        }
        self.cones = owned.into_iter().map(|(root, owned)| Cone { root, owned }).collect();
        self.cones.sort_unstable_by_key(|cone| function.position(cone.root));
    }
}
