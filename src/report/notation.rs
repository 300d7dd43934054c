//! A win in C-like notation, for people.

use super::entry::Formula;
use crate::ir::{Id, IdSet, Op, Program, Width};
use crate::optimize::Win;
use crate::syntax::infix::{self, Type};

/// A reader wants the gist of what was known, and the report has all of it.
const MOST_CONDITIONS: usize = 3;
const LONGEST_CONDITION: usize = 60;

/// `a` to `z`, and then `v26` and so on.
fn letter(position: usize) -> String {
    ('a'..='z').nth(position).map_or_else(|| format!("v{position}"), String::from)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_alphanumeric() || character == '_')
}

/// The positions of the inputs that some terms read, in the order in which the terms mention them.
fn inputs_read(program: &Program, terms: &[Id]) -> Vec<usize> {
    let mut seen = IdSet::default();
    let mut pending: Vec<Id> = terms.iter().rev().copied().collect();
    let mut inputs = Vec::new();
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        let node = &program.dag[id];
        if node.op == Op::Input {
            inputs.push(node.imm as usize);
        }
        pending.extend(node.args().iter().rev());
    }
    inputs
}

/// `names` has one for each input.
fn written(program: &Program, terms: &[Id], names: &[String]) -> String {
    let mut program = program.clone();
    for (input, name) in program.inputs.iter_mut().zip(names) {
        input.name.clone_from(name);
    }
    let types: Vec<Type> = program.inputs.iter().map(|input| Type::unsigned(input.width)).collect();
    let default_width = program.dag[terms[0]].width.max(Width::I32);
    let mut texts = Vec::new();
    // What an attribute or a flag makes poison is noise to a reader.
    let plain = program.dag.rebuild(terms, |dag, _, node| dag.unpoisoned(&node).unwrap_or_else(|| dag.add(node)));
    for term in terms {
        program.roots = vec![plain[term]];
        texts.push(infix::write(&program, &types, default_width));
    }
    texts.join(", ")
}

/// What the code around a region says of the `inputs` that the win shows.
fn conditions(program: &Program, inputs: &[usize], names: &[String]) -> Vec<String> {
    let mut conditions = Vec::new();
    for condition in program.assumptions() {
        if inputs_read(program, &[condition]).iter().all(|input| inputs.contains(input)) {
            conditions.push(written(program, &[condition], names));
        }
    }
    for &position in inputs {
        let (input, name) = (&program.inputs[position], &names[position]);
        let known = input.constraints.zeros | input.constraints.ones;
        if known != 0 {
            conditions.push(format!("({name} & {known:#x}) == {:#x}", input.constraints.ones));
        }
        for range in input.constraints.ranges.iter().filter(|range| range.low <= range.high) {
            conditions.push(format!("{name} in {}..={}", input.width.show(range.low), input.width.show(range.high)));
        }
    }
    conditions.retain(|text| text.len() <= LONGEST_CONDITION);
    conditions.truncate(MOST_CONDITIONS);
    conditions
}

pub(super) fn formula(win: &Win) -> Formula {
    let (before, after) = (&win.region.program, &win.result);
    let mut inputs = inputs_read(before, &before.roots);
    for input in inputs_read(after, &after.roots) {
        if !inputs.contains(&input) {
            inputs.push(input);
        }
    }
    let mut letters = vec!["_".to_owned(); before.inputs.len().max(after.inputs.len())];
    for (position, &input) in inputs.iter().enumerate() {
        letters[input] = letter(position);
    }
    let sides = |names: &[String]| (written(before, &before.roots, names), written(after, &after.roots, names));
    let declarations = |names: &[String]| -> Vec<String> {
        inputs.iter().map(|&input| format!("u{} {}", after.inputs[input].width.bits(), names[input])).collect()
    };
    let digest = blake3::hash(format!("{:?}", (sides(&letters), declarations(&letters))).as_bytes());

    // A whole function's inputs have the user's names. Those of a region are the compiler's temporaries.
    let own_names: Vec<String> =
        after.inputs.iter().map(|input| input.name.trim_start_matches('%').to_owned()).collect();
    let has_own_names = win.value.is_none() && inputs.iter().all(|&input| is_identifier(&own_names[input]));
    let names = if has_own_names { &own_names } else { &letters };
    let (old, new) = sides(names);
    Formula {
        before: old,
        after: new,
        inputs: declarations(names),
        given: conditions(before, &inputs, names),
        group: digest.to_hex()[..16].to_owned(),
    }
}
