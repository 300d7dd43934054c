//! The analyses run over a whole term, and facts read backwards from a condition.

use super::{Bits, Facts, Known, Word, demanded};
use crate::ir::{Dag, Flags, Id, IdMap, Input, Interval, Meaning, Node, Op};
use smallvec::SmallVec;

/// What a condition's value says of the terms inside it.
pub(crate) fn implied(
    dag: &Dag<impl Meaning>,
    condition: Id,
    holds: bool,
    facts: &dyn Fn(Id) -> Facts,
) -> Vec<(Id, Facts)> {
    let mut found = vec![(condition, Facts::exactly(dag[condition].width, u128::from(holds)))];
    let mut next = 0;
    // Shared terms may be met many times; the limit keeps that from multiplying.
    while next < found.len().min(64) {
        let (id, result) = found[next];
        found.extend(operand_facts(dag, &dag[id], &result.meet(&facts(id)), facts));
        next += 1;
    }
    found
}

fn operand_facts(
    dag: &Dag<impl Meaning>,
    node: &Node,
    result: &Facts,
    facts: &dyn Fn(Id) -> Facts,
) -> Vec<(Id, Facts)> {
    let [a, b, _] = node.operands;
    let width = dag.operand_width(node);
    let within =
        |low: u128, high: u128| Facts::within(width, Interval { low: low & width.mask(), high: high & width.mask() });
    let bits = |zeros: Bits, ones: Bits| Facts { known: Known { zeros, ones }, ..Facts::nothing(width) };
    let (known, none) = (result.known, Bits::new(width, 0));
    match (node.op, result.constant()) {
        (Op::Eq, Some(1)) | (Op::Ne, Some(0)) => vec![(a, facts(b)), (b, facts(a))],
        (Op::Eq | Op::Ne, Some(_)) => {
            let others = |value: u128| (a, within(value.wrapping_add(1), value.wrapping_sub(1)));
            facts(b).constant().map(others).into_iter().collect()
        }
        (Op::Ult | Op::Ule | Op::Slt | Op::Sle, Some(value)) => {
            let (low, high) = if value == 1 { (a, b) } else { (b, a) };
            let gap = u128::from(matches!(node.op, Op::Ult | Op::Slt) == (value == 1));
            let signed = matches!(node.op, Op::Slt | Op::Sle);
            let range = |id: Id| if signed { facts(id).signed } else { facts(id).unsigned };
            let least = if signed { width.sign_bit() } else { 0 };
            let below = within(least, range(high).max.value.wrapping_sub(gap));
            vec![(low, below), (high, within(range(low).min.value.wrapping_add(gap), !least))]
        }
        (Op::And, _) => [(a, b), (b, a)].map(|(x, y)| (x, bits(known.zeros & facts(y).known.ones, known.ones))).into(),
        (Op::Or, _) => [(a, b), (b, a)].map(|(x, y)| (x, bits(known.zeros, known.ones & facts(y).known.zeros))).into(),
        (Op::Xor | Op::Add, _) => {
            let inverse = Node::new(if node.op == Op::Add { Op::Sub } else { Op::Xor }, width, &[0, 1]);
            vec![(a, Facts::of(&inverse, dag, |at| if at == 0 { *result } else { facts(b) }))]
        }
        (Op::ZExt | Op::SExt, _) => vec![(a, Facts::of(&Node::new(Op::Trunc, width, &[0]), dag, |_| *result))],
        (Op::Trunc, _) => vec![(a, bits(none.like(known.zeros.value), none.like(known.ones.value)))],
        _ => Vec::new(),
    }
}

/// The facts of every node under `roots`, which hold wherever that node is not poison and `assumed` are all true.
pub(crate) fn facts(dag: &Dag<impl Meaning>, inputs: &[Input], roots: &[Id], assumed: &[Id]) -> IdMap<Facts> {
    let cone = dag.cone(&[roots, assumed].concat());
    let forward = |learnt: &IdMap<Facts>| {
        let mut all: IdMap<Facts> = IdMap::default();
        for &id in &cone {
            let node = &dag[id];
            let own = match (node.op, dag.unpoisoned(node)) {
                (Op::Input, _) => Facts::stated(node.width, &inputs[node.imm as usize].constraints),
                (Op::Freeze, _) if dag[node.operands[0]].op == Op::Input => {
                    let defined = inputs[dag[node.operands[0]].imm as usize].noundef;
                    if defined { all[&node.operands[0]] } else { Facts::nothing(node.width) }
                }
                (_, Some(arm)) => implied(dag, node.operands[0], arm == node.operands[1], &|id| all[&id])
                    .iter()
                    .filter(|(about, _)| *about == arm)
                    .fold(all[&arm], |facts, (_, more)| facts.meet(more)),
                _ => Facts::of(node, dag, |arg| all[&arg]),
            };
            let sharper = learnt.get(&id).map_or(own, |more| own.meet(more));
            all.insert(id, if sharper.conflict() { Facts::nothing(node.width) } else { sharper });
        }
        all
    };
    let plain = forward(&IdMap::default());
    let mut learnt: IdMap<Facts> = IdMap::default();
    for (id, more) in assumed.iter().flat_map(|&condition| implied(dag, condition, true, &|id| plain[&id])) {
        learnt.entry(id).and_modify(|facts| *facts = facts.meet(&more)).or_insert(more);
    }
    if learnt.is_empty() { plain } else { forward(&learnt) }
}

/// The bits of each operand that one use of `node` demands, those that its flags keep alive included.
pub(crate) fn operand_demands(node: &Node, demand: Bits, facts: &IdMap<Facts>) -> [Bits; 3] {
    let known = std::array::from_fn(|at| facts[node.args().get(at).unwrap_or(&node.operands[0])].known);
    let mut masks = demanded::transfer(node.op, demand, known);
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
