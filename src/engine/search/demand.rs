//! Simplifying operands for the bits that their users demand.
//!
//! Users are visited before operands. Each use takes the simplest value that agrees with its operand on the bits that
//! this use needs, and passes its demand to *that* value. A node is changed in place only for the union of all its
//! demands. So no user sees a bit change that it reads, and only the root is known to keep its whole value: the root
//! alone joins the graph.

use super::Workspace;
use crate::engine::analysis::{self, Bits, Demand, Facts, Uses, Word};
use crate::ir::{Dag, Id, IdMap, Node, Op, Width};

/// Whether `kept op other` agrees with `kept` on the bits of `demand`.
fn leaves_alone(op: Op, kept: &Facts, other: &Facts, demand: u128) -> bool {
    let unchanged = match op {
        Op::And => other.known.ones | kept.known.zeros,
        Op::Or => other.known.zeros | kept.known.ones,
        _ => other.known.zeros,
    };
    // In a sum, a carry brings every lower bit to bear.
    let relevant = if op.is_bitwise() { demand } else { Bits::new(kept.width(), demand).smeared().value };
    relevant & !unchanged.value == 0
}

/// An existing value that agrees with `id` on the bits of `demand`.
fn bypass(dag: &Dag, facts: &IdMap<Facts>, id: Id, demand: u128) -> Option<Id> {
    let Node { op, width, operands: [a, b, _], .. } = dag[id];
    let inner = dag[a];
    let source = inner.operands[0];
    match (op, inner.op) {
        (Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub, _) => {
            if leaves_alone(op, &facts[&a], &facts[&b], demand) {
                return Some(a);
            }
            (op != Op::Sub && leaves_alone(op, &facts[&b], &facts[&a], demand)).then_some(b)
        }
        (Op::ZExt | Op::SExt, Op::Trunc) => {
            (dag[source].width == width && demand <= inner.width.mask()).then_some(source)
        }
        // A shift there and back keeps the bits that did not fall off.
        (Op::LShr | Op::AShr, Op::Shl) | (Op::Shl, Op::LShr | Op::AShr) if inner.operands[1] == b => {
            let amount = constant_amount(dag, &dag[id])?;
            let kept = if op == Op::Shl { width.mask() << amount } else { width.mask() >> amount };
            (demand & !kept == 0).then_some(source)
        }
        _ => None,
    }
}

/// The amount of a shift, if it is a constant below the width.
fn constant_amount(dag: &Dag, shift: &Node) -> Option<u128> {
    dag[shift.operands[1]].constant().filter(|&amount| amount < shift.width.value())
}

/// The last of the values that bypassing leads to. A live value is not given up for one that would need computing.
fn simplest(work: &Workspace, facts: &IdMap<Facts>, used: Demand) -> Id {
    let mut value = used.value;
    while let Some(simpler) = bypass(&work.dag, facts, value, used.bits) {
        if work.free.contains(&value) && work.is_work(simpler) {
            break;
        }
        value = simpler;
    }
    value
}

/// Of the constants that agree with `value` on the bits that are used, the one that costs `user` least.
fn best_constant(work: &Workspace, user: &Node, used: Demand, value: u128) -> u128 {
    let width = work.dag[used.value].width;
    let up_to_highest_used = Width::of((u128::BITS - used.bits.leading_zeros()).max(1));
    let sign_extended = width.wrap(up_to_highest_used.signed(value));
    let choices = [value, value & used.bits, sign_extended, (value | !used.bits) & width.mask()];
    let rank = |&choice: &u128| {
        let constant = |arg: Id| if arg == used.value { Some(choice) } else { work.dag[arg].constant() };
        let cost = work.target.node_cost(user, work.dag.operand_width(user), constant);
        let is_trivial = choice == 0 || choice == width.mask();
        (cost, !is_trivial, width.signed(choice).unsigned_abs())
    };
    choices.into_iter().min_by_key(rank).unwrap_or(value)
}

/// The node's operator, or its unsigned twin if no copy of the sign is demanded.
fn weakest_operator(dag: &Dag, node: &Node, demand: u128) -> Op {
    match node.op {
        Op::SExt if demand <= dag.operand_width(node).mask() => Op::ZExt,
        Op::AShr if constant_amount(dag, node).is_some_and(|amount| demand <= node.width.mask() >> amount) => Op::LShr,
        op => op,
    }
}

/// A node that agrees with `old` on the bits of `demand`, and what it reads.
fn simplify_node(work: &mut Workspace, facts: &IdMap<Facts>, old: Node, demand: u128) -> (Node, Uses) {
    let mut new = Node { op: weakest_operator(&work.dag, &old, demand), ..old };
    let mut uses = Uses::new();
    for (position, used) in analysis::operand_uses(&old, demand, facts).into_iter().enumerate() {
        let operand = simplest(work, facts, used);
        let known = facts[&operand].known;
        if used.bits & !(known.zeros | known.ones).value == 0 {
            let value = best_constant(work, &old, used, known.ones.value);
            new.operands[position] = work.dag.constant_like(operand, value);
        } else {
            new.operands[position] = operand;
            uses.push(Demand { value: operand, ..used });
        }
    }
    (new, uses)
}

/// Says whether the graph changed.
pub(super) fn simplify(work: &mut Workspace, root: Id) -> bool {
    let mut nodes = work.dag.cone(&[root]);
    let facts = work.facts(&nodes);
    nodes.retain(|&id| work.is_work(id));
    let mut users_first: Vec<(Id, Node)> = Vec::new();
    analysis::propagate_demands(&nodes, &[Demand::whole(&work.dag, root)], |id, demand| {
        let (node, uses) = simplify_node(work, &facts, work.dag[id], demand);
        users_first.push((id, node));
        uses
    });
    let mut rebuilt: IdMap<Id> = IdMap::default();
    for (id, node) in users_first.into_iter().rev() {
        let new = work.dag.fold(node.map(|arg| rebuilt.get(&arg).copied().unwrap_or(arg)));
        rebuilt.insert(id, new);
    }
    let simplified = rebuilt.get(&root).copied().unwrap_or(root);
    let because = || "no user reads the bits that change".to_owned();
    work.graph.equate(&work.dag, [root, simplified], "demanded-bits", because)
}
