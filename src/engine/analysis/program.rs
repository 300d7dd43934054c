//! The analyses run over a whole term.

use super::{Bits, Facts, demanded, implied};
use crate::ir::{Dag, Flags, Id, IdMap, Input, Meaning, Node, Op};
use smallvec::SmallVec;

/// The facts of one node, given those of the nodes before it.
fn node_facts(dag: &Dag<impl Meaning>, inputs: &[Input], node: &Node, earlier: &IdMap<Facts>) -> Facts {
    let [first, second, _] = node.operands;
    if node.op == Op::Input {
        return Facts::stated(node.width, &inputs[node.imm as usize].constraints);
    }
    // Freezing poison gives any value at all, so facts survive only a freeze of what cannot be poison.
    if node.op == Op::Freeze && dag[first].op == Op::Input && inputs[dag[first].imm as usize].noundef {
        return earlier[&first];
    }
    let Some(arm) = dag.unpoisoned(node) else { return Facts::of(node, dag, |arg| earlier[&arg]) };
    // Wherever this select is not poison, its condition has chosen the arm.
    let mut facts = earlier[&arm];
    for (about, more) in implied(dag, first, arm == second, &|id| earlier[&id]) {
        if about == arm {
            facts = facts.meet(&more);
        }
    }
    facts
}

/// The facts of each node of `cone`, operands first, sharpened by what has been `learnt` of it.
fn forward(dag: &Dag<impl Meaning>, inputs: &[Input], cone: &[Id], learnt: &IdMap<Facts>) -> IdMap<Facts> {
    let mut all: IdMap<Facts> = IdMap::default();
    for &id in cone {
        let mut facts = node_facts(dag, inputs, &dag[id], &all);
        if let Some(more) = learnt.get(&id) {
            facts = facts.meet(more);
        }
        all.insert(id, if facts.conflict() { Facts::nothing(dag[id].width) } else { facts });
    }
    all
}

/// The facts of every node under `roots`, which hold wherever that node is not poison and `assumed` are all true.
pub(crate) fn facts(dag: &Dag<impl Meaning>, inputs: &[Input], roots: &[Id], assumed: &[Id]) -> IdMap<Facts> {
    let cone = dag.cone(&[roots, assumed].concat());
    let mut learnt: IdMap<Facts> = IdMap::default();
    let unconditional = forward(dag, inputs, &cone, &learnt);
    for &condition in assumed {
        for (id, more) in implied(dag, condition, true, &|id| unconditional[&id]) {
            learnt.entry(id).and_modify(|facts| *facts = facts.meet(&more)).or_insert(more);
        }
    }
    if learnt.is_empty() { unconditional } else { forward(dag, inputs, &cone, &learnt) }
}

/// The bits of each operand that one use of `node` demands, those that its flags keep alive included.
pub(crate) fn operand_demands(node: &Node, demand: Bits, facts: &IdMap<Facts>) -> [Bits; 3] {
    // Past the arity any will do.
    let known = std::array::from_fn(|at| facts[node.args().get(at).unwrap_or(&node.operands[0])].known);
    let mut masks = demanded::transfer(node.op, demand, known);
    // A count of zeros already demands the bits that decide whether its operand is zero.
    for flag in node.flags.each().filter(|&flag| flag != Flags::NONZERO) {
        let alive = demanded::by_flag(node.op, flag, known);
        masks = std::array::from_fn(|at| masks[at] | alive[at]);
    }
    masks
}

/// Some bits of a value that something reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    pub value: Id,
    pub bits: u128,
}

impl Demand {
    pub fn whole(dag: &Dag<impl Meaning>, value: Id) -> Demand {
        Demand { value, bits: dag[value].width.mask() }
    }
}

/// What one node reads.
pub(crate) type Uses = SmallVec<[Demand; 3]>;

/// What `node` reads of each of its operands, in their order, when `demanded` is read of it.
pub(crate) fn operand_uses(node: &Node, demanded: u128, facts: &IdMap<Facts>) -> Uses {
    let masks = operand_demands(node, Bits::new(node.width, demanded), facts);
    node.args().iter().zip(masks).map(|(&value, mask)| Demand { value, bits: mask.value }).collect()
}

/// The bits that are read of each value, when `roots` are read from outside. Demand passes only through `nodes`, which
/// are in order, operands first. A value that nothing reads has no entry.
pub(crate) fn demands(dag: &Dag<impl Meaning>, nodes: &[Id], roots: &[Demand], facts: &IdMap<Facts>) -> IdMap<u128> {
    propagate_demands(nodes, roots, |id, demanded| {
        let node = &dag[id];
        if node.op.arity() == 0 { Uses::new() } else { operand_uses(node, demanded, facts) }
    })
}

/// As [`demands`], with `uses` to say what a node reads. It is called once for each node that is read, after all of
/// that node's users, with the bits that they demand.
pub(crate) fn propagate_demands(nodes: &[Id], roots: &[Demand], mut uses: impl FnMut(Id, u128) -> Uses) -> IdMap<u128> {
    let mut demands: IdMap<u128> = IdMap::default();
    for root in roots {
        *demands.entry(root.value).or_default() |= root.bits;
    }
    for &id in nodes.iter().rev() {
        let Some(&demanded) = demands.get(&id) else { continue };
        for used in uses(id, demanded) {
            *demands.entry(used.value).or_default() |= used.bits;
        }
    }
    demands
}
