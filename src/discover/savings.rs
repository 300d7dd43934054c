//! The cores behind a win. One win may be several savings, each inside the next.

use super::core::{Core, MAX_NODES, MAX_NODES_TO_MINIMIZE};
use super::minimize::Goal;
use super::samples::Samples;
use crate::engine::cost::Target;
use crate::ir::{Dag, Id, Node, poison};
use crate::rewrite::Win;

fn proved_saving(core: Core, target: &Target) -> Option<Core> {
    if !core.meets(Goal::Saving(target)) {
        return None;
    }
    core.closed().filter(Core::holds)
}

/// The first inner value of the left side that has a cheaper equal on the right.
fn innermost_saving(whole: &Core, target: &Target) -> Option<Core> {
    let dag = &whole.dag;
    let mut samples = Samples::new(dag, &whole.widths);
    samples.runs.retain(|run| run.all_hold(&whole.conditions));
    let right = dag.cone(&[whole.rhs]);
    for lhs in dag.cone(&[whole.lhs]) {
        if lhs == whole.lhs || right.contains(&lhs) {
            continue;
        }
        for &rhs in &right {
            if dag[lhs].width == dag[rhs].width
                && samples.agree(lhs, rhs)
                && let Some(part) = proved_saving(Core { lhs, rhs, ..whole.clone() }, target)
            {
                return Some(part);
            }
        }
    }
    None
}

/// The win has one result.
pub(super) fn cores(win: &Win, target: &Target) -> Vec<Core> {
    let source = &win.region.program;
    let mut dag = Dag::default();
    let before = poison::total(source, &mut dag);
    let after = poison::total(&win.result, &mut dag);
    let widths = source.inputs.iter().map(|input| input.width).collect();
    let mut whole = Core { dag, widths, lhs: before.root, rhs: after.root, conditions: before.care };

    // Each saving is made in the left side, so that the next is what remains.
    let mut parts = Vec::new();
    while let Some(part) = innermost_saving(&whole, target) {
        let replace = |dag: &mut Dag, id: Id, node: Node| if id == part.lhs { part.rhs } else { dag.fold(node) };
        whole.lhs = whole.dag.rebuild(&[whole.lhs], replace)[&whole.lhs];
        parts.push(part);
    }
    parts.extend(proved_saving(whole, target));

    let mut cores = Vec::new();
    for part in parts {
        if part.dag.cone(&[part.lhs]).len() > MAX_NODES_TO_MINIMIZE {
            continue;
        }
        let core = part.minimized(Goal::Saving(target)).weakened().compact();
        if core.dag.len() <= MAX_NODES && !core.reads_a_table() {
            cores.push(core);
        }
    }
    cores
}
