//! Guarded operations, in notations that have no guards.
//!
//! In a program, a division under a select may be by zero where that arm is not chosen. A snippet, straight-line LLVM
//! and a temporary in C all run it regardless, so there it must first be made harmless.

use crate::ir::{Dag, Id, IdSet, Llvm, Meaning, Node, Op, Program};

/// The nodes whose poison always reaches one of `roots`, so that none of them can fail where the roots have values.
pub(super) fn unguarded(dag: &Dag<Llvm>, roots: &[Id]) -> IdSet {
    let mut found: IdSet = roots.iter().copied().collect();
    for id in dag.cone(roots).into_iter().rev() {
        if !found.contains(&id) {
            continue;
        }
        match dag[id].op {
            Op::Freeze => {}
            Op::Select => found.extend(&dag[id].args()[..1]),
            _ => found.extend(dag[id].args()),
        }
    }
    found
}

/// Whether an operand can be seen at a glance to be below `limit`.
pub(super) fn is_plainly_below(dag: &Dag<impl Meaning>, id: Id, limit: u128) -> bool {
    let node = &dag[id];
    match node.op {
        Op::Const => node.imm < limit,
        Op::And => node.args().iter().any(|&mask| dag[mask].constant().is_some_and(|mask| mask < limit)),
        Op::ZExt => dag.operand_width(node).mask() < limit || is_plainly_below(dag, node.operands[0], limit),
        _ => false,
    }
}

fn can_trap(dag: &Dag<Llvm>, node: &Node) -> bool {
    let divisor = || dag[node.operands[1]].constant();
    match node.op {
        Op::UDiv | Op::URem => divisor().is_none_or(|by| by == 0),
        Op::SDiv | Op::SRem => divisor().is_none_or(|by| by == 0 || by == node.width.mask()),
        Op::Load => !is_plainly_below(dag, node.operands[0], dag.table(node).values.len() as u128),
        _ => false,
    }
}

/// The divisions and loads under `roots` that might trap on an input for which the program is defined.
pub(super) fn guarded_traps(program: &Program, roots: &[Id]) -> IdSet {
    let mut dag = program.dag.clone();
    let unguarded = unguarded(&dag, roots);
    let required: IdSet = program.requires.iter().copied().collect();
    let mut traps = IdSet::default();
    for id in program.dag.cone(roots) {
        if can_trap(&dag, &dag[id]) && !unguarded.contains(&id) {
            let is_required = dag.does_not_trap(id).is_some_and(|condition| required.contains(&condition));
            if !is_required {
                traps.insert(id);
            }
        }
    }
    traps
}

/// The same program and assumptions, in a form of which every operation may be run.
pub(crate) fn without_guarded_traps(program: &Program, assumed: &[Id]) -> (Program, Vec<Id>) {
    let roots = [assumed, &program.roots].concat();
    let traps = guarded_traps(program, &roots);
    let mut safe = program.clone();
    let moved = safe.dag.rebuild(
        &roots,
        |dag, old, node| if traps.contains(&old) { dag.add_without_trap(node) } else { dag.add(node) },
    );
    safe.roots = program.roots.iter().map(|root| moved[root]).collect();
    (safe, assumed.iter().map(|condition| moved[condition]).collect())
}
