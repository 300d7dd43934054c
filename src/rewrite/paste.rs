//! Putting a closed form in the place of a function's body, or of a piece of it.

use super::closed_form::{Body, ClosedForm};
use super::editor::{Editor, NewText};
use super::names::Names;
use super::splice::replace_body;
use crate::check::Cut;
use crate::engine::solve::Dialect;
use crate::llvm::{Block, Function, Instruction, Kind, Module, Type, Value};
use cranelift_entity::EntityRef;
use std::collections::BTreeSet;

/// The function with a closed form for all but its first `context` instructions.
pub(super) fn as_body(module: &Module, function: &Function, context: usize, form: &ClosedForm) -> NewText {
    let last_return = function.reachable().rfind(|&value| matches!(function[value].kind, Kind::Return));
    let last_return = &function[last_return.expect("a function with a closed form returns")];
    replace_body(module, function, context, |editor| {
        let Body { mut lines, results } = form.write(editor, &|value| function[value].name.clone().unwrap_or_default());
        let Some(operand) = last_return.operand_spans.first() else {
            lines.push("ret void".into());
            return lines;
        };
        // A struct may be known by a name, which only the text has.
        let spelled = module.text_of(function)[last_return.span.start + "ret".len()..operand.start].trim();
        let ty = &function.return_type;
        let mut returned = results.first().cloned().unwrap_or_default();
        if !matches!(ty, Type::Int(_) | Type::Vector(..)) {
            returned = "poison".into();
            for (at, result) in (0..).zip(results) {
                let (name, member) = (editor.fresh_name(), ty.member(at).expect("each result is a member"));
                lines.push(format!("{name} = insertvalue {spelled} {returned}, {member} {result}, {at}"));
                returned = name;
            }
        }
        lines.push(format!("ret {spelled} {returned}"));
        lines
    })
}

/// Gives a phi one way in from the head's block, with this operand, for all the ways through the piece.
fn merge_ways(editor: &mut Editor, cut: &Cut, names: &Names, phi: Value, result: Option<&String>) {
    let mut ways = Vec::new();
    let mut is_merged = false;
    for (at, &from) in cut.function[phi].targets.iter().enumerate() {
        let own = names.operand(editor, phi, at);
        if !cut.has_edges_from(from) {
            ways.push((own, from));
        } else if !is_merged {
            ways.push((result.cloned().unwrap_or(own), cut.head_block()));
            is_merged = true;
        }
    }
    names.set_ways(editor, phi, ways);
}

/// Whether a debug record names a value of the piece, and stands before the code that will now compute it.
fn comes_too_soon(cut: &Cut, value: Value) -> bool {
    let record = &cut.function[value];
    let is_before = record.block == cut.head_block() && value < cut.last();
    record.is_debug() && is_before && record.uses().any(|used| cut.contains(used))
}

/// For each variable that the piece assigns, a record that its value is not known. A debugger would otherwise go on showing
/// the value from before the piece.
fn lost_records(editor: &Editor, cut: &Cut) -> BTreeSet<String> {
    let records = cut.function.values.iter().filter(|&(value, record)| record.is_debug() && cut.contains(value));
    let unknown = |(_, record): (Value, &Instruction)| {
        let start = record.span.start;
        let mut text = editor.text[record.span.clone()].to_owned();
        for span in record.operand_spans.iter().rev() {
            text.replace_range(span.start - start..span.end - start, "poison");
        }
        text
    };
    let is_assignment =
        |text: &String| text.split('(').next().is_some_and(|it| it.ends_with("value") || it.ends_with("assign"));
    records.map(unknown).filter(is_assignment).collect()
}

/// The function with a closed form for one piece. `place` locates the new code.
pub(super) fn as_piece(module: &Module, cut: &Cut, form: &ClosedForm, dialect: Dialect, place: Value) -> NewText {
    let (function, piece) = (cut.function, &cut.piece);
    let mut editor = Editor::new(module, function);
    let stays = |block: Block| !piece.blocks.contains(&block);
    let mut names = Names::new(function, dialect, |value| !cut.contains(value), stays);

    // As a function, the piece starts with the inputs, and then the context.
    let outer: Vec<Value> = [&cut.inputs[..], &piece.context].concat();
    let name = |inner: Value| names.values[outer[inner.index()]].clone();
    let Body { mut lines, results } = form.write(&mut editor, &name);
    lines.extend(piece.exit.map(|exit| format!("br label {}", names.block(exit))));
    let result_of = |value: Value| cut.outputs.iter().position(|&output| output == value).map(|at| &results[at]);
    for &output in cut.outputs.iter().filter(|&&output| cut.contains(output)) {
        names.values[output] = result_of(output).expect("it is an output").clone();
    }

    for (block, data) in function.blocks.iter() {
        if !stays(block) {
            editor.remove_block(block);
            continue;
        }
        names.relabel(&mut editor, block);
        for value in data.values() {
            if value == cut.last() && !lines.is_empty() {
                let separator = editor.separator(value);
                let records: String =
                    lost_records(&editor, cut).into_iter().map(|record| record + &separator).collect();
                let text = records + &editor.located(&lines, place, value);
                editor.replace(function[value].span.clone(), text);
            } else if cut.contains(value) {
                editor.remove(function[value].span.clone());
            } else if cut.is_shared_phi(value) {
                merge_ways(&mut editor, cut, &names, value, result_of(value));
            } else if comes_too_soon(cut, value) {
                editor.forget_operands(value);
            } else {
                names.rename(&mut editor, value);
            }
        }
    }
    editor.finish()
}
