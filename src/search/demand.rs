//! Simplifying operands for the bits that their users demand.
//!
//! Users are visited before operands. Each use takes the simplest value that agrees with its operand on the bits that
//! this use needs, and passes its demand to *that* value. A node is changed in place only for the union of all its
//! demands. So no user sees a bit change that it reads, and only the root is known to keep its whole value: the root
//! alone joins the graph.

use super::Workspace;
use crate::analysis::{self, Bits, Demand, Facts, Word};
use crate::ir::{Dag, Id, IdMap, Node, Op, Width};

/// An existing value that agrees with `id` on the bits of `demand`.
fn bypass(dag: &Dag, facts: &IdMap<Facts>, id: Id, demand: u128) -> Option<Id> {
    let Node { op, width, operands: [a, b, _], .. } = dag[id];
    let known = |id: Id| facts.get(&id).map_or((0, 0), |facts| (facts.known.zeros.value, facts.known.ones.value));
    let carries = Bits::new(width, demand).smeared().value;
    let leaves_alone = |kept: Id, other: Id| match op {
        Op::And => demand & !(known(other).1 | known(kept).0) == 0,
        Op::Or => demand & !(known(other).0 | known(kept).1) == 0,
        Op::Xor => demand & !known(other).0 == 0,
        _ => carries & !known(other).0 == 0,
    };
    let inner = dag[a];
    match (op, inner.op) {
        (Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub, _) if leaves_alone(a, b) => Some(a),
        (Op::And | Op::Or | Op::Xor | Op::Add, _) if leaves_alone(b, a) => Some(b),
        (Op::ZExt | Op::SExt, Op::Trunc) if dag[inner.operands[0]].width == width && demand <= inner.width.mask() => {
            Some(inner.operands[0])
        }
        (Op::LShr | Op::AShr, Op::Shl) | (Op::Shl, Op::LShr | Op::AShr) if inner.operands[1] == b => {
            let by = dag[b].constant().filter(|&by| by < width.value())?;
            (demand & !if op == Op::Shl { width.mask() << by } else { width.mask() >> by } == 0)
                .then_some(inner.operands[0])
        }
        _ => None,
    }
}

/// Of the constants that agree with `value` on `demand`, the one that costs least as operand `at` of `user`.
fn best_constant(work: &Workspace, user: &Node, at: usize, value: u128, demand: u128) -> u128 {
    let width = work.dag[user.operands[at]].width;
    let top = Width::of((128 - demand.leading_zeros()).max(1));
    let choices = [value, value & demand, width.wrap(top.signed(value)), (value | !demand) & width.mask()];
    let cost = |choice: u128| {
        let constant = |arg: Id| if arg == user.operands[at] { Some(choice) } else { work.dag[arg].constant() };
        let is_trivial = choice == 0 || choice == width.mask();
        (
            work.target.node_cost(user, work.dag.operand_width(user), constant),
            !is_trivial,
            width.signed(choice).unsigned_abs(),
        )
    };
    choices.into_iter().min_by_key(|&choice| cost(choice)).unwrap_or(value)
}

/// Says whether the simplified root was news to the graph.
pub(super) fn simplify(work: &mut Workspace, root: Id) -> bool {
    let all = work.dag.cone(&[root]);
    let facts = work.facts(&all);
    let operations: Vec<Id> = all.iter().copied().filter(|&id| work.is_work(id)).collect();
    let mut plan: Vec<(Id, Node)> = Vec::new();
    analysis::propagate_demands(&operations, &[Demand::whole(&work.dag, root)], |id, demand| {
        let (old, mut node) = (work.dag[id], work.dag[id]);
        let mut uses = analysis::Uses::new();
        for (at, Demand { bits: mask, .. }) in analysis::operand_uses(&old, demand, &facts).into_iter().enumerate() {
            let operand = &mut node.operands[at];
            while let Some(simpler) = bypass(&work.dag, &facts, *operand, mask)
                .filter(|&simpler| !work.free.contains(operand) || !work.is_work(simpler))
            {
                *operand = simpler;
            }
            let known = facts[operand].known;
            if mask & !(known.zeros | known.ones).value == 0 {
                let value = best_constant(work, &old, at, known.ones.value, mask);
                *operand = work.dag.constant_like(*operand, value);
            } else {
                uses.push(Demand { value: *operand, bits: mask });
            }
        }
        let by = old.args().get(1).and_then(|&by| work.dag[by].constant()).filter(|&by| by < old.width.value());
        match old.op {
            Op::SExt if demand <= work.dag.operand_width(&old).mask() => node.op = Op::ZExt,
            Op::AShr if by.is_some_and(|by| demand <= old.width.mask() >> by) => node.op = Op::LShr,
            _ => {}
        }
        plan.push((id, node));
        uses
    });
    let mut new = IdMap::default();
    for (id, node) in plan.into_iter().rev() {
        let built = work.dag.fold(node.map(|arg| new.get(&arg).copied().unwrap_or(arg)));
        new.insert(id, built);
    }
    let simplified = new.get(&root).copied().unwrap_or(root);
    work.graph
        .equate(&work.dag, [root, simplified], "demanded-bits", || "no user reads the bits that change".to_owned())
}
