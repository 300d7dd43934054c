//! A win as C, for people.

use super::entry::Formula;
use crate::engine::tactics::quick_prover;
use crate::ir::{Dag, Flags, Id, IdSet, Input, Llvm, Node, Op, Program, Width};
use crate::lang::write::formula::{self, type_of};
use crate::prove::{Budget, Verdict};
use crate::rewrite::Win;

/// A reader wants the gist of what was known, and the report has all of it.
const MOST_CONDITIONS: usize = 3;
const LONGEST_CONDITION: usize = 60;

/// `a` to `z`, and then `v26` and so on.
fn letter(position: usize) -> String {
    ('a'..='z').nth(position).map_or_else(|| format!("v{position}"), String::from)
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

/// A node without what is noise to a reader: poison, and the selects that stand for logic on branches.
fn plainly(dag: &mut Dag<Llvm>, node: Node) -> Id {
    let [first, second, third] = node.operands;
    if let Some(arm) = dag.unpoisoned(&node) {
        return arm;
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

/// `names` has one for each input.
fn written(program: &Program, terms: &[Id], names: &[String]) -> String {
    let mut program = program.clone();
    let plain = program.dag.rebuild(terms, |dag, _, node| plainly(dag, node));
    program.roots = terms.iter().map(|term| plain[term]).collect();
    formula::write(&program, names).unwrap_or("/* see the report */".into())
}

fn constraints(input: &Input, name: &str) -> Vec<String> {
    let Input { width, constraints, .. } = input;
    let mut texts = Vec::new();
    let known = constraints.zeros | constraints.ones;
    if known != 0 {
        texts.push(format!("({name} & {known:#x}) == {:#x}", constraints.ones));
    }
    for range in &constraints.ranges {
        let (above, below) = (format!("{name} >= {}", range.low), format!("{name} <= {}", range.high));
        let [low, high] = [range.low, range.high].map(|end| width.signed(end));
        texts.push(match range.low {
            0 => below,
            _ if range.high == width.mask() => above,
            _ if range.low <= range.high => format!("{above} && {below}"),
            _ if low <= high && type_of(*width).width == *width => {
                let signed = format!("(int{}_t){name}", width.bits());
                format!("{signed} >= {low} && {signed} <= {high}")
            }
            _ => format!("{below} || {above}"),
        });
    }
    texts
}

/// What the code around a region says of the `inputs` that the win shows. The win may hold only because of it.
fn conditions(program: &Program, inputs: &[usize], names: &[String]) -> Vec<String> {
    let mut texts = Vec::new();
    let mut is_complete = true;
    for condition in program.assumptions() {
        let read = inputs_read(program, &[condition]);
        let shown = read.iter().filter(|input| inputs.contains(input)).count();
        if shown > 0 && shown == read.len() {
            texts.push(written(program, &[condition], names));
        } else if shown > 0 {
            is_complete = false;
        }
    }
    for &position in inputs {
        texts.extend(constraints(&program.inputs[position], &names[position]));
    }
    let count = texts.len();
    texts.retain(|text| text.len() <= LONGEST_CONDITION);
    texts.truncate(MOST_CONDITIONS);
    if !is_complete || texts.len() < count {
        texts.push(if texts.is_empty() { "what is known here" } else { "and more" }.to_owned());
    }
    texts
}

/// The width of a shift by a variable, if C would do it at a greater one, and so allow amounts that the IR does not.
fn narrow_shift(program: &Program) -> Option<u32> {
    let shifts = program.cone().into_iter().map(|id| program.dag[id]).filter(|node| node.op.is_shift());
    let by_variables = shifts.filter(|shift| program.dag[shift.operands[1]].op != Op::Const);
    by_variables.map(|shift| shift.width.bits()).find(|bits| ![32, 64, 128].contains(bits))
}

/// Whether a win may hold only where the flags of its source do, which C cannot write.
fn leans_on_flags(win: &Win) -> bool {
    let (before, after) = (&win.region.program, &win.result);
    let is_comparable = before.roots.len() == 1 && before.inputs.len() == after.inputs.len();
    if !is_comparable || before.cone().iter().all(|&id| before.dag[id].flags == Flags::NONE) {
        return false;
    }
    let [old, new] = [before, after].map(|program| {
        let mut plain = program.clone();
        let moved = plain.dag.rebuild(&program.roots, |dag, _, node| dag.add(node.with_flags(Flags::NONE)));
        plain.roots = vec![moved[&program.root()]];
        plain
    });
    !matches!(quick_prover().refines(&old, &new, Budget::Glance), Verdict::Proved(_))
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
    if shown.iter().all(|&input| formula::is_name(&names[input])) { Some(names) } else { None }
}

/// The two sides of a win and their inputs, and nothing else yet.
fn bare_formula(win: &Win, shown: &[usize], names: &[String]) -> Formula {
    let (before, after) = (&win.region.program, &win.result);
    let declaration = |&input: &usize| format!("{} {}", type_of(after.inputs[input].width).name, names[input]);
    Formula {
        // Unrolled, a loop would fill pages.
        before: if win.removes_loop() { "a loop".to_owned() } else { written(before, &before.roots, names) },
        after: written(after, &after.roots, names),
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
    let letters = letters(win, &shown);
    let own_names = own_names(win, &shown);
    let names = own_names.as_ref().unwrap_or(&letters);

    let mut formula = bare_formula(win, &shown, names);
    formula.group = if names == &letters { digest(&formula) } else { digest(&bare_formula(win, &shown, &letters)) };
    let is_reused = |root: &Id| win.region.free.contains(root) && win.result.dag[*root].op.arity() > 0;
    if win.result.roots.iter().all(is_reused) {
        formula.after += " /* already computed */";
    }
    if !win.removes_loop() {
        formula.given = conditions(&win.region.program, &shown, names);
        formula.given.extend(narrow_shift(&win.region.program).map(|bits| format!("shifts by less than {bits}")));
        formula.given.extend(leans_on_flags(win).then(|| "the flags of the IR, such as `nuw` or `exact`".to_owned()));
    }
    formula
}
