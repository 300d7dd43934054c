//! Holes: the inputs of a pair with names such as `?C` are constants to solve for.

use crate::check::Argument;
use crate::engine::enumerate::{Sketch, conjunction, constants_for};
use crate::ir::{Op, Program, poison};
use crate::prove::{Answer, Prover};

/// What the search may spend, which is some ten seconds.
const MAX_WORK: u64 = 10_000_000;

/// As in rules, `?x` is any value and `?C` a constant. Souper's reader writes `?%name`.
pub(crate) fn is_hole(name: &str) -> bool {
    name.strip_prefix('?').is_some_and(|rest| rest.starts_with(|first: char| first.is_uppercase() || first == '%'))
}

/// What a pair's holes come to.
pub(crate) enum Filling {
    /// The pair with these constants in it. It is still to be verified.
    Found(Vec<Argument>, Box<[Program; 2]>),
    /// It is proved that none make the target refine the source.
    Impossible,
    Unknown,
}

fn with_constants(program: &Program, holes: &[usize], values: &[u128]) -> Program {
    let mut filled = program.clone();
    let new = filled.dag.rebuild(&[&program.roots[..], &program.requires].concat(), |dag, _, node| {
        match holes.iter().position(|&hole| node.op == Op::Input && node.imm == hole as u128) {
            Some(at) => dag.constant(node.width, values[at]),
            None => dag.add(node),
        }
    });
    filled.roots.iter_mut().chain(&mut filled.requires).for_each(|id| *id = new[id]);
    filled
}

/// `None` if the pair has no hole. The two have the same inputs.
pub(crate) fn fill([source, target]: &[Program; 2], prover: &Prover) -> Option<Filling> {
    let inputs = &target.inputs;
    let holes: Vec<usize> = (0..inputs.len()).filter(|&at| is_hole(&inputs[at].name)).collect();
    holes.first()?;
    let mut dag = target.dag.sibling();
    let [old, new] = [source, target].map(|program| poison::total(program, &mut dag));
    let is_equal = dag.op(Op::Eq, &[old.root, new.root]);
    let is_right = conjunction(&mut dag, &[&new.care[..], &[is_equal]].concat());
    let matters = conjunction(&mut dag, &old.care);
    let is_free = dag.not(matters);
    let mut refines = dag.op(Op::Or, &[is_free, is_right]);
    // Constants that leave the source undefined everywhere would do for any target, so it must be defined where it can be.
    let reads_hole = |node: &crate::ir::Node| node.op == Op::Input && holes.contains(&(node.imm as usize));
    for &condition in &old.care {
        if dag.cone(&[condition]).into_iter().all(|id| dag[id].op != Op::Input || reads_hole(&dag[id])) {
            refines = dag.op(Op::And, &[refines, condition]);
        }
    }
    let mut own = dag.sibling();
    let renumbered = dag.copy(&[refines], &mut own, |own, _, node| {
        match holes.iter().position(|&hole| reads_hole(&node) && node.imm == hole as u128) {
            Some(at) => own.input(node.width, inputs.len() + at),
            None => own.add(node),
        }
    });
    let widths: Vec<_> = inputs.iter().map(|input| input.width).collect();
    let sketch = Sketch {
        dag: own,
        root: renumbered[&refines],
        parameters: inputs.len(),
        holes: holes.iter().map(|&at| widths[at]).collect(),
    };
    let mut limited = prover.clone();
    limited.allow(MAX_WORK);
    Some(match constants_for(&sketch, &widths, &mut limited) {
        // A freeze stands for any value, and the search has taken it for one.
        Answer::Proved(_)
            if [source, target].iter().any(|it| it.cone().iter().any(|&id| it.dag[id].op == Op::Freeze)) =>
        {
            Filling::Unknown
        }
        Answer::Proved(_) => Filling::Impossible,
        Answer::Unknown => Filling::Unknown,
        Answer::Refuted(values) => {
            // Souper's own names start with `%`.
            let named = |(&at, &value): (&usize, &u128)| {
                Argument::number(&inputs[at].name.replace("?%", "%"), widths[at], value)
            };
            let pair = [source, target].map(|program| with_constants(program, &holes, &values[0]));
            Filling::Found(holes.iter().zip(&values[0]).map(named).collect(), Box::new(pair))
        }
    })
}
