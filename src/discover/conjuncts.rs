//! Splitting conditions into conjuncts in negation normal form, so that each can be dropped or weakened on its own.

use crate::ir::{Dag, Id, IdMap, Op, Width};

/// A condition and its negation, each with no complement on top.
#[derive(Clone, Copy)]
struct Polarities {
    holds: Id,
    fails: Id,
}

impl Polarities {
    fn negated(self) -> Polarities {
        Polarities { holds: self.fails, fails: self.holds }
    }

    fn and(self, other: Polarities, dag: &mut Dag) -> Polarities {
        let fails = dag.fold_op(Op::Or, &[self.fails, other.fails]);
        let holds = dag.fold_op(Op::And, &[self.holds, other.holds]);
        Polarities { holds, fails }
    }

    fn or(self, other: Polarities, dag: &mut Dag) -> Polarities {
        self.negated().and(other.negated(), dag).negated()
    }

    /// A select as a conjunction with a part for each arm, so that either may turn out to be needless.
    fn choose(self, yes: Polarities, no: Polarities, dag: &mut Dag) -> Id {
        let if_true = self.negated().or(yes, dag);
        if_true.and(self.or(no, dag), dag).holds
    }

    /// `known` has those of the node's `i1` operands.
    fn of(dag: &mut Dag, id: Id, known: &IdMap<Polarities>) -> Polarities {
        let node = dag[id];
        let [a, b, c] = node.operands;
        if let Some(inner) = dag.complemented(id) {
            return known[&inner].negated();
        }
        match node.op {
            Op::And => known[&a].and(known[&b], dag),
            Op::Or => known[&a].or(known[&b], dag),
            Op::Select if dag[b].constant() == Some(0) => known[&a].negated().and(known[&c], dag),
            Op::Select if dag[b].constant() == Some(1) => known[&a].or(known[&c], dag),
            Op::Select if dag[c].constant() == Some(0) => known[&a].and(known[&b], dag),
            Op::Select if dag[c].constant() == Some(1) => known[&a].negated().or(known[&b], dag),
            Op::Select => Polarities {
                holds: known[&a].choose(known[&b], known[&c], dag),
                fails: known[&a].choose(known[&b].negated(), known[&c].negated(), dag),
            },
            _ => match node.inverse() {
                Some(inverse) => Polarities { holds: id, fails: dag.fold(inverse) },
                None => Polarities { holds: id, fails: dag.fold_not(id) },
            },
        }
    }
}

/// As many conditions as possible that together say what `conditions` do. They are made of `and`, `or` and comparisons.
pub(super) fn split(dag: &mut Dag, conditions: &[Id]) -> Vec<Id> {
    let mut known: IdMap<Polarities> = IdMap::default();
    for id in dag.cone(conditions) {
        if dag[id].width == Width::BOOL {
            let polarities = Polarities::of(dag, id, &known);
            known.insert(id, polarities);
        }
    }
    conditions.iter().flat_map(|condition| dag.conjuncts(known[condition].holds, true)).collect()
}
