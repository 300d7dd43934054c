//! The pieces of a function in which a closed form may find what regions cannot: loops, accesses of adjacent bytes,
//! several results that share their work, and vectors.

use super::partition::MAX_OWNED;
use crate::check::{Piece, may_be_context, may_be_in_piece};
use crate::llvm::{Block, Form, Function, Kind, Module, Operand, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most instructions in a piece with a loop, and in one without.
const MAX_LOOP: usize = 150;
const MAX_STRAIGHT: usize = 200;
const MAX_CONTEXT: usize = 6;
/// Of a piece that is taken for its several results.
const MAX_RESULTS: usize = 4;
const MAX_INPUTS: usize = 4;

/// A load or a store of an integer, at a constant offset from a pointer.
struct Access {
    value: Value,
    base: Base,
    offset: i64,
    bytes: i64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    Value(Value),
    Global(String),
}

pub(super) struct Finder<'f> {
    module: &'f Module<'f>,
    function: &'f Function,
    /// Debug records aside.
    users: SecondaryMap<Value, Vec<Value>>,
}

/// Whether some two of these are next to each other.
fn has_neighbours(accesses: &[Access]) -> bool {
    let starts: BTreeSet<(&Base, i64)> = accesses.iter().map(|access| (&access.base, access.offset)).collect();
    accesses.iter().any(|access| starts.contains(&(&access.base, access.offset + access.bytes)))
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

    /// How many bytes a `getelementptr` with constant indices adds.
    fn constant_step(&self, address: Value) -> Option<i64> {
        let (instruction, layout) = (&self.function[address], self.module.layout());
        let Kind::Gep(gep) = &instruction.kind else { return None };
        let mut pointee = &gep.pointee;
        let mut step = 0i64;
        for (at, index) in instruction.operands[1..].iter().enumerate() {
            let index = i64::try_from(self.function.type_of(index).width()?.signed(index.int()?)).ok()?;
            if at == 0 {
                step = index.checked_mul(layout.size(pointee)?.try_into().ok()?)?;
            } else {
                step = step.checked_add(layout.offset(pointee, index.try_into().ok()?)?.try_into().ok()?)?;
                pointee = pointee.member(index.try_into().ok()?)?;
            }
        }
        Some(step).filter(|&step| i32::try_from(step).is_ok())
    }

    /// Of less than a register, since nothing wider can be merged.
    fn access(&self, value: Value) -> Option<Access> {
        let instruction = &self.function[value];
        let (ty, mut pointer) = match instruction.kind {
            Kind::Load { .. } => (&instruction.ty, &instruction.operands[0]),
            Kind::Store { .. } => (self.function.type_of(&instruction.operands[0]), &instruction.operands[1]),
            _ => return None,
        };
        let bits = ty.width().map(|width| width.bits()).filter(|bits| matches!(bits, 8 | 16 | 32))?;
        let mut offset = 0;
        while let Some(address) = pointer.value()
            && let Some(step) = self.constant_step(address)
        {
            offset += step;
            pointer = &self.function[address].operands[0];
        }
        let base = match pointer {
            Operand::Value(base) => Base::Value(*base),
            Operand::Constant(constant) => {
                let Form::Global { name, offset: start, .. } = &constant.form else { return None };
                offset = offset.checked_add(*start)?;
                Base::Global(name.to_string())
            }
        };
        Some(Access { value, base, offset, bytes: i64::from(bits / 8) })
    }

    /// Whether it is an operator on vectors whose constants are the same in every lane.
    fn is_lane_wise(&self, value: Value) -> bool {
        let instruction = &self.function[value];
        let is_uniform = |operand: &Operand| {
            let ty = self.function.type_of(operand);
            let Type::Vector(length, _) = *ty else { return false };
            let is_splat = operand.constant().is_none_or(|constant| {
                let lane = |at: u32| constant.member(at.into()).and_then(|member| member.int());
                lane(0).is_some() && (1..length).all(|at| lane(at) == lane(0))
            });
            is_splat && ty.scalar().width().is_some()
        };
        matches!(instruction.kind, Kind::Op(..)) && instruction.operands.iter().all(is_uniform)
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
        let is_lane_wise = self.is_lane_wise(last);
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
            let is_of_kind = if is_lane_wise { self.is_lane_wise(value) } else { self.is_scalar_logic(value) };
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

    /// The blocks that `start` branches into, up to the first that all ways come to once they are past `through`.
    fn branches_from(&self, start: Block, through: Block) -> Option<Piece> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let mut blocks = Vec::new();
        let mut ahead: BTreeMap<usize, Block> = BTreeMap::new();
        let mut size = 0;
        let mut from = start;
        loop {
            let targets = function.terminator(from).targets.iter().filter(|to| !blocks.contains(*to));
            ahead.extend(targets.map(|&to| (cfg.rank(to), to)));
            let is_past = |block: Block| {
                blocks.contains(&through) && !cfg.loops_round(block).any(|header| blocks.contains(&header))
            };
            if let [only] = ahead.values().copied().collect::<Vec<_>>()[..]
                && (is_past(only) || only == through && !cfg.heads_loop(through))
            {
                let members = blocks.iter().flat_map(|&block| function.blocks[block].values()).collect();
                let terminator = function.blocks[start].terminator;
                let head = self.slice(start, &[terminator], &members, |value| self.is_scalar_logic(value));
                return Some(self.with_context(Piece { head, blocks, exit: Some(only), context: Vec::new() }));
            }
            let is_inner = |&(_, &block): &(&usize, &Block)| {
                let values = || function.blocks[block].values();
                block != start && cfg.dominates(start, block) && values().all(|value| may_be_in_piece(&function[value]))
            };
            let (&rank, &next) = ahead.iter().find(is_inner)?;
            ahead.remove(&rank);
            size += function.blocks[next].values().filter(|&value| !function[value].is_debug()).count();
            if size > MAX_LOOP {
                return None;
            }
            blocks.push(next);
            from = next;
        }
    }

    /// Whether a loop could be unrolled to accesses at constant offsets: it has none, or counts up to a constant.
    fn may_have_fixed_accesses(&self, blocks: &[Block]) -> bool {
        let function = self.function;
        let in_loops = blocks.iter().filter(|&&block| {
            function.cfg.heads_loop(block)
                || function.cfg.innermost_loop[block].is_some_and(|header| blocks.contains(&header))
        });
        let values: Vec<Value> = in_loops.flat_map(|&block| function.blocks[block].values()).collect();
        let is_access = |&value: &Value| matches!(function[value].kind, Kind::Load { .. } | Kind::Store { .. });
        let is_counter = |value: Value| {
            let is_started =
                |phi: Value| function[phi].is_phi() && function[phi].operands.iter().any(|way| way.int().is_some());
            let is_step = function[value].operands.last().is_some_and(|step| step.int().is_some());
            is_started(value) || (is_step && function[value].uses().all(is_started))
        };
        let is_counted = |&value: &Value| {
            let mut tested = function[value].uses().flat_map(|test| function[test].uses());
            !function.is_scalar_branch(value) || tested.all(is_counter)
        };
        !values.iter().any(is_access) || values.iter().all(is_counted)
    }

    /// Each loop, with the test that skips it if there is one.
    fn loops(&self) -> Vec<Piece> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let mut pieces = Vec::new();
        for &header in cfg.order.iter().filter(|&&block| cfg.heads_loop(block) && !cfg.is_irreducible) {
            let Some(before) = cfg.dominator[header] else { continue };
            let is_preheader = function.terminator(before).targets.len() == 1 && cfg.predecessors[before].len() == 1;
            let guard = cfg.dominator[before].filter(|_| is_preheader);
            let found = guard.into_iter().chain([before]).filter_map(|start| self.branches_from(start, header));
            pieces.extend(found.filter(|piece| self.may_have_fixed_accesses(&piece.blocks)).take(1));
        }
        pieces
    }

    /// The branches that choose among several values at once.
    fn joins(&self) -> Vec<Piece> {
        let (function, cfg) = (self.function, &self.function.cfg);
        let mut pieces = Vec::new();
        for &block in cfg.order.iter().filter(|&&block| !cfg.heads_loop(block)) {
            let phis: Vec<Value> =
                function.blocks[block].values().take_while(|&value| function[value].is_phi()).collect();
            let Some(start) = cfg.dominator[block].filter(|_| (2..=MAX_RESULTS).contains(&phis.len())) else {
                continue;
            };
            let Some(piece) = self.branches_from(start, block).filter(|piece| piece.exit == Some(block)) else {
                continue;
            };
            let inner = piece.blocks.iter().flat_map(|&inner| function.blocks[inner].values());
            let mut values: Vec<Value> = piece.head.iter().copied().chain(inner).chain(phis).collect();
            values.retain(|&value| !function[value].is_debug());
            let is_pure = values.iter().all(|&value| function[value].is_logic || function.is_scalar_branch(value));
            if is_pure
                && self.inputs(&values).len() <= MAX_INPUTS
                && !piece.blocks.iter().any(|&inner| cfg.heads_loop(inner))
            {
                pieces.push(piece);
            }
        }
        pieces
    }

    /// Whether a slice may hold a value, if it is to merge accesses.
    fn is_near_memory(&self, value: Value) -> bool {
        self.is_scalar_logic(value) || self.constant_step(value).is_some() || self.access(value).is_some()
    }

    /// The stores of a block that write adjacent parts of one value, with nothing that has an effect between them.
    fn stored_words(&self, block: Block) -> Vec<Piece> {
        let function = self.function;
        let mut runs: Vec<Vec<Access>> = vec![Vec::new()];
        for value in function.blocks[block].values() {
            let run = runs.last_mut().expect("there is one");
            // Back ends merge constants themselves.
            let instruction = &function[value];
            let stores_variable =
                matches!(instruction.kind, Kind::Store { .. }) && instruction.operands[0].value().is_some();
            let store = if stores_variable { self.access(value) } else { None };
            match store {
                Some(store) if run.last().is_none_or(|last| last.base == store.base) => run.push(store),
                Some(store) => runs.push(vec![store]),
                None if matches!(function[value].kind, Kind::Store { .. } | Kind::Call(_) | Kind::Opaque(_)) => {
                    runs.push(Vec::new())
                }
                None => {}
            }
        }
        let mut pieces = Vec::new();
        for run in runs.into_iter().filter(|run| has_neighbours(run)) {
            let stores: Vec<Value> = run.iter().map(|store| store.value).collect();
            let head = self.slice(block, &stores, &FxHashSet::default(), |value| self.is_near_memory(value));
            // Unrelated values cost more to put together than to store.
            let integers = self.inputs(&head).into_iter().filter(|&input| function[input].width().is_some()).count();
            let loads: Vec<Access> = self.loads_of(&head);
            let sources = integers + if has_neighbours(&loads) { 1 } else { loads.len() };
            if (1..=(stores.len() / 2).min(MAX_INPUTS)).contains(&sources) {
                pieces.push(self.straight(head));
            }
        }
        pieces
    }

    fn loads_of(&self, values: &[Value]) -> Vec<Access> {
        let loads = values.iter().filter(|&&value| matches!(self.function[value].kind, Kind::Load { .. }));
        loads.filter_map(|&load| self.access(load)).collect()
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

    /// The values of a block that are computed from adjacent loads.
    fn loaded_words(&self, block: Block) -> Vec<Piece> {
        let values: Vec<Value> = self.function.blocks[block].values().collect();
        if !has_neighbours(&self.loads_of(&values)) {
            return Vec::new();
        }
        let mut pieces = Vec::new();
        for slice in self.slices(block, |root| self.is_integer_logic(root), |value| self.is_near_memory(value)) {
            // Two whole fields that are merely added or compared are not the parts of a word, nor are indices.
            let loads = self.loads_of(&slice);
            let is_narrow = |load: &&Access| {
                let is_widened = |&user: &Value| self.function[user].width() > self.function[load.value].width();
                load.bytes == 1 || self.users[load.value].iter().all(is_widened)
            };
            let indexes_table = slice.iter().any(|&value| matches!(self.function[value].kind, Kind::TableLoad(_)));
            if !indexes_table && has_neighbours(&loads) && loads.iter().filter(is_narrow).count() >= 2 {
                pieces.push(self.straight(slice));
            }
        }
        pieces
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
        slices.extend(self.slices(block, |root| self.is_lane_wise(root), |value| self.is_lane_wise(value)));
        slices.into_iter().map(|slice| self.straight(slice)).collect()
    }

    /// Those that save most come first. They may overlap, and not all of them are valid.
    pub fn pieces(&self) -> Vec<Piece> {
        // A block that is never reached may still name the blocks that would go.
        let is_all_reachable = self.function.cfg.order.len() == self.function.blocks.len();
        let mut pieces = if is_all_reachable { [self.loops(), self.joins()].concat() } else { Vec::new() };
        for &block in &self.function.cfg.order {
            pieces.extend(self.stored_words(block));
            pieces.extend(self.loaded_words(block));
            pieces.extend(self.vectors(block));
            pieces.extend(self.shared_work(block));
        }
        pieces
    }
}
