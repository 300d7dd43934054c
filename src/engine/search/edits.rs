//! Small edits that would make a site an idiom: another mask, another amount, or one more step of a ladder of shifts.

use super::Workspace;
use super::instance::{Instance, mismatches};
use super::pool::Pool;
use super::site::Site;
use crate::ir::{BATCH_SIZE, Dag, Evaluator, Id, Lane, Node, Op, Width, lane};
use crate::prove::{Answer, Budget, Claim};

/// One use of a constant: the operation, and which of its operands it is.
#[derive(Clone, Copy)]
struct Use {
    user: Id,
    position: usize,
    /// The one operation that is to see the edit, if the user is a mask that the code repeats.
    reader: Option<Id>,
}

/// Whether an edit does what it is said to do, on the samples and then by proof.
fn mends<L: Lane>(work: &mut Workspace, pool: &mut Pool<L>, mended: Id, instance: &Instance) -> bool {
    if pool.differences(&work.dag, mended, instance.term, u128::MAX).next().is_some() {
        return false;
    }
    let claim = Claim::new(&work.dag, &work.widths, &work.care, mended, instance.term);
    matches!(work.prover.decide(&claim, Budget::Quick), Answer::Proved(_))
}

/// What a slip of the hand may have made `value` of: any other amount, or a mask that is moved or has one other digit.
fn slips(user: &Node, width: Width, value: u128) -> Vec<u128> {
    let mut values: Vec<u128> = if user.op.is_shift() || user.op.is_funnel() {
        (1..width.value()).collect()
    } else {
        let moved = (1..width.value()).map(|by| lane::evaluate(Op::Fshl, width, width, [value, value, by]));
        let digits = (0..width.bits()).step_by(4).flat_map(|at| (1..16).map(move |change| value ^ change << at));
        moved.chain(digits).chain([value.wrapping_add(1), value.wrapping_sub(1)]).collect()
    };
    // Without a mask, or with its complement, the code is something else on purpose.
    values.retain(|&other| other != 0 && other < width.mask() && other != value && other != !value & width.mask());
    values
}

fn describe(dag: &Dag, Use { user, position, reader }: Use, new: u128) -> String {
    let node = &dag[user];
    let width = dag[node.operands[position]].width;
    let [old, new] = [dag[node.operands[position]].imm, new].map(|value| width.show(value));
    let shift = |node: &Node| {
        let way = if node.op == Op::Shl { "left" } else { "right" };
        Some(format!("the shift {way} by {}", dag[node.operands[1]].constant().filter(|_| node.op.is_shift())?))
    };
    if let Some(after) = reader.and_then(|reader| shift(&dag[reader])) {
        return format!("the mask before {after} were {new} and not {old}");
    }
    match (node.op, shift(node), shift(&dag[node.operands[0]])) {
        (_, Some(own), _) => format!("{own} were by {new}"),
        (Op::And, _, Some(before)) => format!("the mask after {before} were {new} and not {old}"),
        (Op::And, ..) => format!("the mask {old} were {new}"),
        _ => format!("the constant {old} were {new}"),
    }
}

/// `site` with another value for one use of a constant.
fn edited(work: &mut Workspace, site: &Site, Use { user, position, reader }: Use, value: u128) -> Id {
    let mut node = work.dag[user];
    node.operands[position] = work.dag.constant_like(node.operands[position], value);
    let new = work.dag.fold(node);
    let Some(reader) = reader else { return work.replaced(site.id, user, new) };
    let new = work.dag.fold(work.dag[reader].map(|arg| if arg == user { new } else { arg }));
    work.replaced(site.id, reader, new)
}

/// One of `instances` that the site would be with one other constant, and that edit in words.
pub(super) fn by_one_constant<'i, L: Lane>(
    work: &mut Workspace,
    pool: &mut Pool<L>,
    site: &Site,
    instances: &'i [Instance],
) -> Option<(&'i Instance, String)> {
    // Each use is an input of its own in a copy, so that one run tries a batch of values for it.
    let mut uses = Vec::new();
    let mut copy = work.dag.sibling();
    let use_counts = work.dag.use_counts(&site.cone);
    let is_repeated_mask = |id: Id| {
        let node = &work.dag[id];
        node.op == Op::And && work.dag[node.operands[1]].op == Op::Const && use_counts.get(&id) > Some(&1)
    };
    let root = work.dag.copy(&[site.id], &mut copy, |copy, user, mut node| {
        for (position, &arg) in work.dag[user].args().iter().enumerate().filter(|_| site.owns(user)) {
            let open = Node::leaf(Op::Input, work.dag[arg].width, (work.widths.len() + uses.len()) as u128);
            if work.dag[arg].op == Op::Const {
                node.operands[position] = copy.add(open);
                uses.push(Use { user, position, reader: None });
            } else if is_repeated_mask(arg) {
                let own = [copy[node.operands[position]].operands[0], copy.add(open)];
                node.operands[position] = copy.add(Node::new(Op::And, open.width, &own));
                uses.push(Use { user: arg, position: 1, reader: Some(user) });
            }
        }
        copy.add(node)
    })[&site.id];
    let original = |dag: &Dag, Use { user, position, .. }: Use| dag[dag[user].operands[position]];
    let mut evaluator = Evaluator::<L>::new(&copy, &[root]);
    // Two samples on which the site is wrong rule out nearly every edit.
    for instance in instances {
        let wrong = mismatches(work, pool, site, instance.term);
        let [Some(&first), Some(&last)] = [wrong.first(), wrong.last()] else { continue };
        for (number, &used) in uses.iter().enumerate() {
            let Node { width, imm, .. } = original(&work.dag, used);
            for values in slips(&work.dag[used.user], width, imm).chunks(BATCH_SIZE) {
                let mut lanes: Vec<usize> = (0..values.len()).collect();
                for place in [first, last] {
                    let wanted = pool.values(&work.dag, instance.term)[place];
                    evaluator.run_lanes(|input, lane| match input.checked_sub(work.widths.len()) {
                        None => pool.sample(place)[input],
                        Some(other) if other == number => values[lane % values.len()],
                        Some(other) => original(&work.dag, uses[other]).imm,
                    });
                    lanes.retain(|&lane| evaluator.value(root)[lane] == wanted);
                    if lanes.is_empty() {
                        break;
                    }
                }
                for value in lanes.into_iter().map(|lane| values[lane]) {
                    let mended = edited(work, site, used, value);
                    if mends(work, pool, mended, instance) {
                        return Some((instance, describe(&work.dag, used, value)));
                    }
                }
            }
        }
    }
    None
}

/// The step, such as `x |= x >> 32`, that would make the site an instance, in words.
pub(super) fn by_one_step<L: Lane>(
    work: &mut Workspace,
    pool: &mut Pool<L>,
    site: &Site,
    instance: &Instance,
) -> Option<String> {
    for &id in &site.cone {
        let Node { op, width, operands: [a, b, _], .. } = work.dag[id];
        let is_copy = |&&shift: &&Id| work.dag[shift].op.is_shift() && [a, b].contains(&work.dag[shift].operands[0]);
        let Some(shift) =
            work.dag[id].args().iter().find(is_copy).filter(|_| op.is_bitwise()).map(|&shift| work.dag[shift])
        else {
            continue;
        };
        let Some(amount) = work.dag[shift.operands[1]].constant() else { continue };
        for other in [2 * amount, amount / 2].into_iter().filter(|other| (1..width.value()).contains(other)) {
            let copy = work.dag.fold_constant(shift.op, id, other);
            let step = work.dag.fold_op(op, &[id, copy]);
            let mended = work.replaced(site.id, id, step);
            if mends(work, pool, mended, instance) {
                return Some(format!("it had a step that shifts by {other} as well as by {amount}"));
            }
        }
    }
    None
}
