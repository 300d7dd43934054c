//! Loads from constant tables, which are integer logic.

use super::context::Context;
use super::lexer::quoted;
use super::{Form, Function, Gep, Instruction, Kind, Layout, TableLoad, Type};
use crate::ir::{Table, Width};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A constant's bytes as integers of `width`, which is a whole number of bytes.
pub fn elements(bytes: &[u8], width: Width, layout: &Layout) -> Vec<u128> {
    let append = |value: u128, byte: &u8| value << 8 | u128::from(*byte);
    let element = |chunk: &[u8]| {
        if layout.is_big_endian { chunk.iter().fold(0, append) } else { chunk.iter().rev().fold(0, append) }
    };
    bytes.chunks_exact(width.bits() as usize / 8).map(element).collect()
}

/// The one index of a `getelementptr` that is not zero.
struct Step {
    /// Its position among the operands.
    position: usize,
    bytes: u64,
}

/// The steps that an address takes through nested arrays. `None` if it goes into anything else.
fn steps(function: &Function, address: &Instruction, gep: &Gep, layout: &Layout) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut pointee = &gep.pointee;
    for (position, index) in address.operands.iter().enumerate().skip(1) {
        if position > 1 {
            let Type::Array(_, element) = pointee else { return None };
            pointee = element;
        }
        if !function.is_scalar(index) || function.type_of(index).width()? > Width::I64 {
            return None;
        }
        if index.int() != Some(0) {
            steps.push(Step { position, bytes: layout.size(pointee)? });
        }
    }
    Some(steps)
}

/// The tables made so far, by the name of the global and the width of an element.
type Tables = FxHashMap<(Arc<str>, Width), Arc<Table>>;

fn recognize(function: &Function, load: &Instruction, context: &Context, tables: &mut Tables) -> Option<TableLoad> {
    let layout = &context.types.layout;
    let Kind::Load { alignment } = load.kind else { return None };
    let address = &function[load.operands[0].value()?];
    let Kind::Gep(gep) = &address.kind else { return None };
    let Form::Global { name, offset: 0, .. } = &address.operands[0].constant()?.form else { return None };
    let global = context.globals.get(&**name)?;
    let bytes = global.bytes.as_ref()?;
    let width = load.width().filter(|width| matches!(width.bits(), 8 | 16 | 32 | 64))?;
    let size = u64::from(width.bits() / 8);
    if alignment > size.min(global.alignment) || layout.size(&load.ty) != Some(size) || address.ty != Type::Pointer(0) {
        return None;
    }

    // With one index that moves, no sum of offsets can leave the table and come back. With `inbounds` or a step of one
    // byte, no product can wrap round into it.
    let steps = steps(function, address, gep, layout)?;
    let (index, stride) = match steps[..] {
        [] => (None, 1),
        [Step { position, bytes }] if (gep.is_inbounds || bytes == 1) && bytes > 0 && bytes.is_multiple_of(size) => {
            (Some(position), bytes / size)
        }
        _ => return None,
    };
    // An index is truncated to the width of an address. With a flag, one that this would change is poison, and the
    // load is then as undefined as one past the table's end.
    let address_width = layout.address_width()?;
    let is_truncated = index.is_some_and(|at| function.type_of(&address.operands[at]).width() > Some(address_width));
    let wraps_at = if is_truncated && gep.flags == crate::ir::Flags::NONE { Some(address_width) } else { None };

    let table = tables.entry((name.clone(), width)).or_insert_with(|| {
        let values = elements(bytes, width, layout);
        Arc::new(Table { name: format!("@{}", quoted(name)), width, values })
    });
    Some(TableLoad { table: table.clone(), index, stride, wraps_at })
}

/// Turns the loads that read a constant table into [`Kind::TableLoad`], and marks them and their addresses as logic.
pub(super) fn recognize_loads(function: &mut Function, context: &Context) {
    let mut tables = Tables::default();
    for value in function.values.keys() {
        let Some(load) = recognize(function, &function[value], context, &mut tables) else { continue };
        let address = function[value].uses().next().expect("it was recognized by its address");
        function.values[value].kind = Kind::TableLoad(load);
        function.values[value].is_logic = true;
        function.values[address].is_logic = true;
    }
}
