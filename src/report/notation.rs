//! A win in C-like notation, for people.

use super::entry::Formula;
use crate::ir::{Dag, Id, IdSet, Input, Llvm, Node, Op, Program, Width};
use crate::lang::infix::{self, Type};
use crate::rewrite::Win;
use std::collections::BTreeMap;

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

/// A node without what is noise to a reader: poison, freezes, and the selects that stand for logic on branches.
fn plainly(dag: &mut Dag<Llvm>, node: Node) -> Id {
    let [first, second, third] = node.operands;
    if let Some(arm) = dag.unpoisoned(&node) {
        return arm;
    }
    if node.op == Op::Freeze {
        return first;
    }
    if node.op != Op::Select || node.width != Width::BOOL {
        return dag.add(node);
    }
    match (dag[second].constant(), dag[third].constant()) {
        (Some(1), Some(0)) => first,
        (Some(0), Some(1)) => match dag[first].inverse() {
            Some(inverse) => dag.add(inverse),
            None => dag.not(first),
        },
        (_, Some(0)) => dag.op(Op::And, &[first, second]),
        (Some(1), _) => dag.op(Op::Or, &[first, third]),
        _ => dag.add(node),
    }
}

/// The width that most of a program has. Arithmetic at that width is written without casts.
fn usual_width(program: &Program) -> Width {
    let mut counts: BTreeMap<Width, usize> = BTreeMap::new();
    for id in program.dag.cone(&program.roots) {
        *counts.entry(program.dag[id].width).or_default() += 1;
    }
    counts.retain(|width, _| width.bits() >= 8);
    counts.into_iter().max_by_key(|&(_, count)| count).map_or(Width::I32, |(width, _)| width)
}

struct Style<'a> {
    /// One for each input.
    names: &'a [String],
    usual_width: Width,
}

fn written(program: &Program, terms: &[Id], style: &Style) -> String {
    let mut program = program.clone();
    for (input, name) in program.inputs.iter_mut().zip(style.names) {
        input.name.clone_from(name);
    }
    let types: Vec<Type> = program.inputs.iter().map(|input| Type::unsigned(input.width)).collect();
    let plain = program.dag.rebuild(terms, |dag, _, node| plainly(dag, node));
    let mut texts = Vec::new();
    for term in terms {
        program.roots = vec![plain[term]];
        texts.push(infix::write(&program, &types, style.usual_width));
    }
    texts.join(", ")
}

fn constraints(input: &Input, name: &str) -> Vec<String> {
    let Input { width, constraints, .. } = input;
    let mut texts = Vec::new();
    let known = constraints.zeros | constraints.ones;
    if known != 0 {
        texts.push(format!("({name} & {known:#x}) == {:#x}", constraints.ones));
    }
    for range in &constraints.ranges {
        let (low, high) = (width.show(range.low), width.show(range.high));
        let wraps = range.low > range.high;
        texts.push(if wraps { format!("{name} <= {high} or >= {low}") } else { format!("{name} in {low}..={high}") });
    }
    texts
}

/// What the code around a region says of the `inputs` that the win shows. The win may hold only because of it.
fn conditions(program: &Program, inputs: &[usize], style: &Style) -> Vec<String> {
    let mut texts = Vec::new();
    let mut is_complete = true;
    for condition in program.assumptions() {
        let read = inputs_read(program, &[condition]);
        let shown = read.iter().filter(|input| inputs.contains(input)).count();
        if shown > 0 && shown == read.len() {
            texts.push(written(program, &[condition], style));
        } else if shown > 0 {
            is_complete = false;
        }
    }
    for &position in inputs {
        texts.extend(constraints(&program.inputs[position], &style.names[position]));
    }
    let count = texts.len();
    texts.retain(|text| text.len() <= LONGEST_CONDITION);
    texts.truncate(MOST_CONDITIONS);
    if !is_complete || texts.len() < count {
        texts.push(if texts.is_empty() { "what is known here" } else { "and more" }.to_owned());
    }
    texts
}

/// The positions of the inputs that either side of a win reads, in the order in which they are mentioned.
fn inputs_shown(win: &Win) -> Vec<usize> {
    let before = &win.region.program;
    let mut inputs = inputs_read(before, &before.roots);
    for input in inputs_read(&win.result, &win.result.roots) {
        if !inputs.contains(&input) {
            inputs.push(input);
        }
    }
    inputs
}

/// A name for each input, with letters for those that are `shown`.
fn letters(win: &Win, shown: &[usize]) -> Vec<String> {
    let count = win.region.program.inputs.len().max(win.result.inputs.len());
    let mut names = vec!["_".to_owned(); count];
    for (position, &input) in shown.iter().enumerate() {
        names[input] = letter(position);
    }
    names
}

/// A whole function's inputs have the user's names. Those of a region are the compiler's temporaries.
fn own_names(win: &Win, shown: &[usize]) -> Option<Vec<String>> {
    if win.value.is_some() {
        return None;
    }
    let names: Vec<String> =
        win.result.inputs.iter().map(|input| input.name.trim_start_matches('%').to_owned()).collect();
    if shown.iter().all(|&input| is_identifier(&names[input])) { Some(names) } else { None }
}

/// The two sides of a win and their inputs, and nothing else yet.
fn bare_formula(win: &Win, shown: &[usize], style: &Style) -> Formula {
    let (before, after) = (&win.region.program, &win.result);
    let declaration = |&input: &usize| format!("u{} {}", after.inputs[input].width.bits(), style.names[input]);
    Formula {
        // Unrolled, a loop would fill pages.
        before: if win.removes_loop() { "a loop".to_owned() } else { written(before, &before.roots, style) },
        after: written(after, &after.roots, style),
        inputs: shown.iter().map(declaration).collect(),
        given: Vec::new(),
        group: String::new(),
    }
}

fn digest(formula: &Formula) -> String {
    const DIGITS: usize = 16;
    let text = format!("{:?}", ((&formula.before, &formula.after), &formula.inputs));
    blake3::hash(text.as_bytes()).to_hex()[..DIGITS].to_owned()
}

pub(super) fn formula(win: &Win) -> Formula {
    let shown = inputs_shown(win);
    let usual_width = usual_width(&win.region.program);
    let letters = letters(win, &shown);
    let own_names = own_names(win, &shown);
    let style = Style { names: own_names.as_ref().unwrap_or(&letters), usual_width };

    let mut formula = bare_formula(win, &shown, &style);
    formula.group = digest(&bare_formula(win, &shown, &Style { names: &letters, usual_width }));
    let is_reused = |root: &Id| win.region.free.contains(root) && win.result.dag[*root].op.arity() > 0;
    if win.result.roots.iter().all(is_reused) {
        formula.after += " /* already computed */";
    }
    if !win.removes_loop() {
        formula.given = conditions(&win.region.program, &shown, &style);
    }
    formula
}
