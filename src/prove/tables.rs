//! Claims that read large tables many times.
//!
//! A load becomes a tree of selects with a leaf for each entry, which no method can afford a few dozen times over. Such a
//! claim is first made more general. Each load becomes a new input, of which only two things are kept: it has no bit
//! that no entry has, and loads of one table at one index are equal. The real tables have both properties, so a proof
//! carries over. A counterexample counts only if it refutes the claim about the real tables.

use super::Answer;
use super::claim::Statement;
use crate::ir::{Dag, Id, Node, Op, Width};

/// A trick that rests on what a table holds has no more loads than this, or else small tables.
const MAX_LOADS: usize = 4;
/// Of all the loads together.
const MAX_ENTRIES: usize = 16_384;

/// A claim about the real tables.
#[derive(Clone, Debug)]
pub(super) struct Exact {
    dag: Dag,
    statement: Statement,
    input_count: usize,
}

/// The more general claim, and the one that it stands for.
pub(super) struct Generalized {
    pub dag: Dag,
    pub widths: Vec<Width>,
    pub statement: Statement,
    pub exact: Exact,
}

/// A load, and the input that it gives unless an earlier load had its index.
struct Read {
    load: Node,
    unknown: Id,
}

/// `None` if the claim's loads are affordable as they are.
pub(super) fn generalize(dag: &Dag, widths: &[Width], statement: &Statement) -> Option<Generalized> {
    if dag.tables.is_empty() {
        return None;
    }
    let roots = statement.roots();
    let mut loads = dag.cone(&roots);
    loads.retain(|&id| dag[id].op == Op::Load);
    let entries: usize = loads.iter().map(|&id| dag.table(&dag[id]).values.len()).sum();
    if loads.len() <= MAX_LOADS || entries <= MAX_ENTRIES {
        return None;
    }

    let mut exact_dag = dag.sibling();
    let copies = dag.copy(&roots, &mut exact_dag, |into, _, node| into.add(node));
    let exact = Exact { dag: exact_dag, statement: statement.renamed(&copies), input_count: widths.len() };

    let mut general: Dag = dag.sibling();
    let mut widths = widths.to_vec();
    let mut reads: Vec<Read> = Vec::new();
    let copies = dag.copy(&roots, &mut general, |into, _, node| {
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
    Some(Generalized { dag: general, widths, statement: statement.renamed(&copies), exact })
}

impl Exact {
    /// What counterexamples to the general claim say of this one.
    pub fn refuted_by(&self, mut candidates: Vec<Vec<u128>>) -> Answer {
        for inputs in &mut candidates {
            inputs.truncate(self.input_count);
        }
        let Statement { assumed, left, right } = &self.statement;
        candidates.retain(|inputs| {
            let values = self.dag.evaluate(inputs);
            values[left.index()] != values[right.index()] && assumed.iter().all(|id| values[id.index()] == 1)
        });
        if candidates.is_empty() { Answer::Unknown } else { Answer::Refuted(candidates) }
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{Dag, Id, Op, Table, Width};
    use crate::prove::{Answer, Budget, Claim, Prover};
    use std::sync::Arc;

    /// Six loads, each at an index that the one before gives.
    fn chain(dag: &mut Dag, start: Id) -> Id {
        let values = (0..4096).map(|at| at * at % 127).collect();
        let table = Arc::new(Table { name: "t".into(), width: Width::I64, values });
        (0..6).fold(start, |index, _| dag.load(&table, index))
    }

    fn decide(dag: &Dag, left: Id, right: Id) -> Answer {
        let claim = Claim::new(dag, &[Width::I64], &[], left, right);
        assert!(claim.dag.len() < 1000, "no table is written out");
        Prover::default().decide(&claim, Budget::NORMAL)
    }

    #[test]
    fn many_large_loads_are_known_by_their_index_and_their_bits_alone() {
        let mut dag = Dag::default();
        let x = dag.input(Width::I64, 0);
        let loaded = chain(&mut dag, x);

        let negated = dag.negate(x);
        let same_index = dag.negate(negated);
        let loaded_again = chain(&mut dag, same_index);
        assert!(matches!(decide(&dag, loaded, loaded_again), Answer::Proved(_)));

        let masked = dag.op_constant(Op::And, loaded, 127);
        assert!(matches!(decide(&dag, loaded, masked), Answer::Proved(_)));

        let one_more = dag.op_constant(Op::Add, loaded, 1);
        assert!(matches!(decide(&dag, loaded, one_more), Answer::Refuted(found) if found[0].len() == 1));

        // No entry is 127, so this is true, but only of the real table.
        let limited = dag.op_constant(Op::UMin, loaded, 126);
        assert_eq!(decide(&dag, loaded, limited), Answer::Unknown);
    }
}
