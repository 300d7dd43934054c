//! Claims that read large tables many times.
//!
//! A load becomes a tree of selects with a leaf for each entry, which no method can afford a few dozen times over. Such a
//! claim is first made more general. Each load becomes a new input, of which only two things are kept: it has no bit
//! that no entry has, and loads of one table at one index are equal. The real tables have both properties, so a proof
//! carries over. A counterexample counts only if it refutes the claim about the real tables.

use super::Claim;
use crate::ir::{Dag, Id, Node, Op};

/// A trick that rests on what a table holds has no more loads than this, or else small tables.
const MAX_LOADS: usize = 4;
/// Of all the loads together.
const MAX_ENTRIES: usize = 16_384;

/// A load, and the input that it gives unless an earlier load had its index.
struct Read {
    load: Node,
    unknown: Id,
}

/// `None` if the claim's loads are affordable as they are.
pub(super) fn generalize(claim: &Claim) -> Option<Claim> {
    let dag = &claim.dag;
    if dag.tables.is_empty() {
        return None;
    }
    let mut loads = claim.cone();
    loads.retain(|&id| dag[id].op == Op::Load);
    let entries: usize = loads.iter().map(|&id| dag.table(&dag[id]).values.len()).sum();
    if loads.len() <= MAX_LOADS || entries <= MAX_ENTRIES {
        return None;
    }

    let mut widths = claim.widths.clone();
    let mut reads: Vec<Read> = Vec::new();
    let general = Claim::copied(dag, Vec::new(), &claim.statement(), |into: &mut Dag, _, node| {
        if node.op != Op::Load {
            return into.add(node);
        }
        let unknown = into.input(node.width, widths.len());
        widths.push(node.width);
        let mut value = unknown;
        // The earliest load at this index wins.
        for earlier in reads.iter().rev().filter(|earlier| earlier.load.imm == node.imm) {
            let is_same_index = into.op(Op::Eq, &[earlier.load.operands[0], node.operands[0]]);
            value = into.op(Op::Select, &[is_same_index, earlier.unknown, value]);
        }
        reads.push(Read { load: node, unknown });
        let possible_bits = dag.table(&node).values.iter().fold(0, |bits, entry| bits | entry);
        into.op_constant(Op::And, value, possible_bits)
    });
    Some(Claim { widths, ..general })
}
