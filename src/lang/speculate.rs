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

/// Adds a shift whose amount is brought into range.
fn add_masked(dag: &mut Dag<Llvm>, mut shift: Node) -> Id {
    let (amount, bits) = (shift.operands[1], shift.width.value());
    shift.operands[1] = if bits.is_power_of_two() {
        dag.op_constant(Op::And, amount, bits - 1)
    } else {
        dag.op_constant(Op::URem, amount, bits)
    };
    dag.add(shift)
}

/// The shifts whose amounts might be too large on an input for which the program is defined.
pub(super) fn guarded_shifts(program: &Program) -> IdSet {
    let (dag, unguarded) = (&program.dag, unguarded(&program.dag, &program.roots));
    let may_be_oversized =
        |node: &Node| node.op.is_shift() && !is_plainly_below(dag, node.operands[1], node.width.value());
    program.cone().into_iter().filter(|id| may_be_oversized(&dag[*id]) && !unguarded.contains(id)).collect()
}

/// The program for a notation that has no `freeze`, and no flags: what a freeze would hide is given some value.
pub(super) fn without_freezes(program: &Program) -> Program {
    let freezes: Vec<Id> = program.cone().into_iter().filter(|&id| program.dag[id].op == Op::Freeze).collect();
    let (frozen, shifts) = (program.dag.cone(&freezes), guarded_shifts(program));
    let mut plain = program.clone();
    let moved = plain.dag.rebuild(&[&program.roots[..], &program.requires].concat(), |dag, old, node| match node.op {
        _ if frozen.binary_search(&old).is_err() => dag.add(node),
        Op::Freeze => node.operands[0],
        Op::Poison => dag.constant(node.width, 0),
        _ if shifts.contains(&old) => add_masked(dag, node),
        _ => dag.add(node),
    });
    plain.roots.iter_mut().chain(&mut plain.requires).for_each(|id| *id = moved[id]);
    plain
}

/// The program in a form of which any part may be put in a temporary of C.
pub(super) fn harmless(program: &Program) -> Program {
    let (traps, shifts) = (guarded_traps(program, &program.roots), guarded_shifts(program));
    let mut harmless = program.clone();
    let moved = harmless.dag.rebuild(&program.roots, |dag, old, node| match old {
        _ if traps.contains(&old) => dag.add_without_trap(node),
        _ if shifts.contains(&old) => add_masked(dag, node),
        _ => dag.add(node),
    });
    harmless.roots.iter_mut().for_each(|id| *id = moved[id]);
    harmless
}
