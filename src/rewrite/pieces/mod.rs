//! The pieces of a function in which a closed form may find what regions cannot: loops, accesses of adjacent bytes,
//! several results that share their work, and vectors.

mod branches;
mod memory;

use super::partition::MAX_OWNED;
use crate::check::{Piece, may_be_context};
use crate::ir::Op;
use crate::llvm::{Block, Function, Kind, Module, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// Cutting a piece out reads the whole function, so their number is bounded to keep the time linear.
const MAX_PIECES: usize = 256;
/// The most instructions that a piece takes of one block, and of the logic behind its inputs.
const MAX_STRAIGHT: usize = 200;
const MAX_CONTEXT: usize = 6;
/// Of a piece that is taken for its several results.
const MAX_RESULTS: usize = 4;
const MAX_INPUTS: usize = 4;

pub(super) struct Finder<'f> {
    module: &'f Module<'f>,
    function: &'f Function,
    /// Debug records aside.
    users: SecondaryMap<Value, Vec<Value>>,
}

impl<'f> Finder<'f> {
    pub fn new(module: &'f Module, function: &'f Function) -> Self {
        let mut users: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        for (user, instruction) in function.values.iter().filter(|(_, instruction)| !instruction.is_debug()) {
            for used in instruction.uses() {
                users[used].push(user);
            }
        }
        Finder { module, function, users }
    }

    fn is_scalar_logic(&self, value: Value) -> bool {
        self.function[value].is_logic && !self.function[value].is_phi()
    }

    /// `roots`, and what `takes` allows of the instructions of `block` that only they and `also` need.
    fn slice(
        &self,
        block: Block,
        roots: &[Value],
        also: &FxHashSet<Value>,
        takes: impl Fn(Value) -> bool,
    ) -> Vec<Value> {
        let function = self.function;
        let mut slice: BTreeSet<Value> = roots.iter().copied().collect();
        let mut pending: BTreeSet<Value> = roots.iter().chain(also).flat_map(|&root| function[root].uses()).collect();
        // Users come first.
        while let Some(value) = pending.pop_last() {
            let is_needed_elsewhere =
                self.users[value].iter().any(|user| !slice.contains(user) && !also.contains(user));
            let is_here = function[value].block == block && !function[value].is_parameter();
            if is_here && !is_needed_elsewhere && slice.len() < MAX_STRAIGHT && takes(value) && slice.insert(value) {
                pending.extend(function[value].uses().filter(|&used| used < value));
            }
        }
        slice.into_iter().collect()
    }

    /// The piece with the addresses that it starts from, and a little of the logic behind its inputs.
    fn with_context(&self, mut piece: Piece) -> Piece {
        let function = self.function;
        let inner = piece.blocks.iter().flat_map(|&block| function.blocks[block].values());
        let members: BTreeSet<Value> = piece.head.iter().copied().chain(inner).collect();
        let last = piece.head[piece.head.len() - 1];
        let is_lane_wise = self.function.is_lane_wise(last);
        let code = members.iter().filter(|&&member| !function[member].is_debug());
        let mut pending: Vec<Value> = code.flat_map(|&member| function[member].uses()).collect();
        let mut logic = 0;
        let mut next = 0;
        while let Some(&value) = pending.get(next) {
            next += 1;
            let instruction = &function[value];
            if members.contains(&value) || piece.context.contains(&value) || !may_be_context(instruction) {
                continue;
            }
            // With two variables, it would only trade one input for two.
            let is_of_kind = if is_lane_wise { self.function.is_lane_wise(value) } else { self.is_scalar_logic(value) };
            let is_telling = is_of_kind && matches!(instruction.kind, Kind::Op(..)) && instruction.uses().count() == 1;
            if self.constant_step(value).is_some() || (is_telling && logic < MAX_CONTEXT) {
                logic += usize::from(is_telling);
                piece.context.push(value);
                pending.extend(instruction.uses());
            }
        }
        piece.context.sort_unstable_by_key(|&value| function.position(value));
        piece
    }

    fn straight(&self, head: Vec<Value>) -> Piece {
        self.with_context(Piece { head, ..Piece::default() })
    }

    /// The values that some instructions read and do not compute.
    fn inputs(&self, values: &[Value]) -> BTreeSet<Value> {
        let read = values.iter().flat_map(|&value| self.function[value].uses());
        read.filter(|used| !values.contains(used)).collect()
    }

    /// A block's values of one kind as slices, each with the value that other code reads last.
    fn slices(&self, block: Block, is_root: impl Fn(Value) -> bool, takes: impl Fn(Value) -> bool) -> Vec<Vec<Value>> {
        let mut taken = FxHashSet::default();
        let mut slices = Vec::new();
        for root in self.function.blocks[block].values().rev() {
            if is_root(root) && !self.users[root].is_empty() && !taken.contains(&root) {
                let slice = self.slice(block, &[root], &FxHashSet::default(), &takes);
                taken.extend(slice.iter().copied());
                slices.push(slice);
            }
        }
        slices
    }

    fn is_integer_logic(&self, value: Value) -> bool {
        self.is_scalar_logic(value) && self.function[value].width().is_some()
    }

    /// Results whose shared work could die if they were all rewritten, and that have few inputs for their size.
    fn shared_work(&self, block: Block) -> Vec<Piece> {
        let slices = self.slices(block, |root| self.is_integer_logic(root), |value| self.is_scalar_logic(value));
        let mut groups: Vec<Vec<Value>> = Vec::new();
        let mut group_of: FxHashMap<Value, usize> = FxHashMap::default();
        let mut results = FxHashSet::default();
        // Later slices come first, so the users of a slice's root have their groups by now.
        for slice in slices {
            let root = slice[slice.len() - 1];
            let own = groups.len();
            let readers: Option<BTreeSet<usize>> =
                self.users[root].iter().map(|user| group_of.get(user).copied()).collect();
            let mut group = slice;
            match readers {
                Some(readers) if readers.iter().map(|&reader| groups[reader].len()).sum::<usize>() <= MAX_OWNED => {
                    group.extend(readers.into_iter().flat_map(|reader| std::mem::take(&mut groups[reader])));
                }
                _ => drop(results.insert(root)),
            }
            group_of.extend(group.iter().map(|&value| (value, own)));
            groups.push(group);
        }
        let is_promising = |group: &Vec<Value>| {
            let count = group.iter().filter(|value| results.contains(value)).count();
            let inputs = self.inputs(group).len();
            (2..=MAX_RESULTS).contains(&count) && inputs <= MAX_INPUTS && group.len() >= 2 * inputs + count
        };
        let mut pieces = Vec::new();
        for mut group in groups.into_iter().filter(is_promising) {
            group.sort_unstable();
            pieces.push(self.straight(group));
        }
        pieces
    }

    /// Each remainder with a later quotient of the same operands. A region finds one that comes earlier by itself.
    fn divisions(&self, block: Block) -> Vec<Piece> {
        let function = self.function;
        let mut pieces = Vec::new();
        for remainder in function.blocks[block].values().filter(|&value| function[value].is_logic) {
            let wanted = match function[remainder].kind {
                Kind::Op(Op::URem, _) => Op::UDiv,
                Kind::Op(Op::SRem, _) => Op::SDiv,
                _ => continue,
            };
            let is_quotient = |&&user: &&Value| {
                let is_later = function[user].block == block && user > remainder;
                let is_division = matches!(function[user].kind, Kind::Op(op, _) if op == wanted);
                is_later && is_division && function[user].operands == function[remainder].operands
            };
            let quotient =
                function[remainder].uses().take(1).find_map(|used| self.users[used].iter().find(is_quotient));
            pieces.extend(quotient.map(|&quotient| self.straight(vec![remainder, quotient])));
        }
        pieces
    }

    /// Lane-wise logic, and what a vectorizer has made of logic on scalars.
    fn vectors(&self, block: Block) -> Vec<Piece> {
        let function = self.function;
        let is_vector = |value: Value| matches!(function[value].ty, Type::Vector(..));
        if !function.blocks[block].values().any(is_vector) {
            return Vec::new();
        }
        let is_pure = |value: Value| {
            let kind = &function[value].kind;
            let moves_lanes =
                matches!(kind, Kind::ExtractElement | Kind::InsertElement | Kind::Shuffle | Kind::Bitcast);
            moves_lanes || matches!(kind, Kind::Op(..) | Kind::Reduce(_))
        };
        let mut slices = self.slices(block, |root| function[root].width().is_some() && is_pure(root), is_pure);
        slices.retain(|slice| slice.iter().copied().any(is_vector) && !self.inputs(slice).into_iter().any(is_vector));
        slices.extend(self.slices(
            block,
            |root| self.function.is_lane_wise(root),
            |value| self.function.is_lane_wise(value),
        ));
        slices.into_iter().map(|slice| self.straight(slice)).collect()
    }

    /// Those that save most come first. They may overlap, and not all of them are valid.
    pub fn pieces(&self) -> Vec<Piece> {
        let mut pieces = self.branching_pieces();
        for &block in &self.function.cfg.order {
            pieces.extend(self.stored_words(block));
            pieces.extend(self.loaded_words(block));
            pieces.extend(self.vectors(block));
            pieces.extend(self.shared_work(block));
            pieces.extend(self.divisions(block));
        }
        pieces.truncate(MAX_PIECES);
        pieces
    }
}
