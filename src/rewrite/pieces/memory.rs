//! Pieces with loads or stores of adjacent bytes.

use super::{Finder, MAX_INPUTS};
use crate::check::Piece;
use crate::llvm::{Block, Form, Kind, Operand, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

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

/// Whether some two of these are next to each other.
fn has_neighbours(accesses: &[Access]) -> bool {
    let starts: BTreeSet<(&Base, i64)> = accesses.iter().map(|access| (&access.base, access.offset)).collect();
    accesses.iter().any(|access| starts.contains(&(&access.base, access.offset + access.bytes)))
}

impl Finder<'_> {
    /// How many bytes a `getelementptr` with constant indices adds.
    pub(super) fn constant_step(&self, address: Value) -> Option<i64> {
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

    /// Whether a slice may hold a value, if it is to merge accesses.
    fn is_near_memory(&self, value: Value) -> bool {
        self.is_scalar_logic(value) || self.constant_step(value).is_some() || self.access(value).is_some()
    }

    fn loads_of(&self, values: &[Value]) -> Vec<Access> {
        let loads = values.iter().filter(|&&value| matches!(self.function[value].kind, Kind::Load { .. }));
        loads.filter_map(|&load| self.access(load)).collect()
    }

    /// The stores of a block that write adjacent parts of one value, with nothing that has an effect between them.
    pub(super) fn stored_words(&self, block: Block) -> Vec<Piece> {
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

    /// The values of a block that are computed from adjacent loads.
    pub(super) fn loaded_words(&self, block: Block) -> Vec<Piece> {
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
}
