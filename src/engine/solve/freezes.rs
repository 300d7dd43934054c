//! Where new code needs a freeze, so that it is right when an input is undef, wholly or in some bits.
//!
//! A total term equals the source on ordinary values. Two more conditions make it right on undef ones:
//!
//! 1. It reads each such input at most once, a freeze being one read. The source can then take that value at every
//!    read of its own.
//! 2. Where the source freezes something that depends on the input, that one read is under a freeze. Otherwise the
//!    result could differ from one use to the next, where the source's cannot.

use crate::ir::{Dag, Id, IdMap, IdSet};

/// A count of reads goes no higher than this.
const MANY: u32 = 2;

/// All of these sets hold terms of `dag`.
pub(super) struct Needs<'a> {
    pub dag: &'a Dag,
    /// The inputs that may be undef.
    pub undef_inputs: IdSet,
    /// The inputs that must be frozen in any case, because the source hides their poison.
    pub poison_inputs: IdSet,
    /// What the source freezes.
    pub source_frozen: IdSet,
}

pub(super) struct Plan {
    /// The free values that may be read as they are. The others are computed anew.
    pub reused: IdSet,
    /// The values that are read only through one freeze.
    pub frozen: IdSet,
}

/// Where new code meets what was there: a reused value, or an input that may be undef.
struct Leaf {
    id: Id,
    /// How often it reads each value under it, itself included.
    reads: IdMap<u32>,
}

/// How many paths lead from `root` to each value. No path goes through `opaque`, and all those through one of `frozen`
/// go on as one.
fn count_reads(dag: &Dag, root: Id, opaque: &IdSet, frozen: &IdSet) -> IdMap<u32> {
    let mut reads = IdMap::from_iter([(root, 1)]);
    for id in dag.cone_until(&[root], |id| opaque.contains(&id)).into_iter().rev() {
        if opaque.contains(&id) {
            continue;
        }
        let paths = if frozen.contains(&id) { 1 } else { reads[&id] };
        for &arg in dag[id].args() {
            let count = reads.entry(arg).or_default();
            *count = MANY.min(*count + paths);
        }
    }
    reads
}

impl Leaf {
    fn reads_any(&self, inputs: &IdSet) -> bool {
        self.reads.keys().any(|id| inputs.contains(id))
    }
}

impl Needs<'_> {
    /// The plan for computing `term`, given the values in `free`.
    pub fn plan(&self, term: Id, free: &IdSet) -> Plan {
        // A freeze of the source's stays where it is if the term has that value too.
        let mut kept = self.source_frozen.clone();
        kept.retain(|&frozen| !self.undef_inputs_under(&[frozen]).is_empty());

        let mut reused = free.clone();
        loop {
            let reads = count_reads(self.dag, term, &reused, &kept);
            let leaves = self.leaves(&reads, &reused);
            let hides_read = |leaf: &&Leaf| reused.contains(&leaf.id) && self.needs_freeze_inside(leaf, &leaves);
            if let Some(leaf) = leaves.iter().rev().find(hides_read) {
                reused.remove(&leaf.id);
                continue;
            }

            let is_always_frozen = |id: &Id| kept.contains(id) || self.poison_inputs.contains(id);
            let mut frozen: IdSet = reads.keys().copied().filter(is_always_frozen).collect();
            let unfrozen_part = self.dag.cone_until(&[term], |id| kept.contains(&id) || reused.contains(&id));
            let frozen_by_source = self.undef_inputs_under(&Vec::from_iter(kept.iter().copied()));
            for leaf in &leaves {
                let is_read_twice = reads[&leaf.id] > 1 && leaf.reads_any(&self.undef_inputs);
                let lost_its_freeze = unfrozen_part.contains(&leaf.id) && leaf.reads_any(&frozen_by_source);
                if is_read_twice || lost_its_freeze {
                    frozen.insert(leaf.id);
                }
            }
            return Plan { reused, frozen };
        }
    }

    fn undef_inputs_under(&self, roots: &[Id]) -> IdSet {
        self.dag.cone(roots).into_iter().filter(|id| self.undef_inputs.contains(id)).collect()
    }

    /// In the DAG's order.
    fn leaves(&self, reads: &IdMap<u32>, reused: &IdSet) -> Vec<Leaf> {
        let mut ids: Vec<Id> = reads.keys().copied().collect();
        ids.retain(|id| reused.contains(id) || self.undef_inputs.contains(id));
        ids.sort_unstable();
        let nothing = IdSet::default();
        ids.into_iter().map(|id| Leaf { id, reads: count_reads(self.dag, id, &nothing, &nothing) }).collect()
    }

    /// Whether an input under a reused value must be frozen. No freeze can reach inside code that is already there.
    fn needs_freeze_inside(&self, leaf: &Leaf, all: &[Leaf]) -> bool {
        let total_reads = |input: &Id| all.iter().filter_map(|other| other.reads.get(input)).sum::<u32>();
        leaf.reads_any(&self.poison_inputs)
            || leaf.reads.keys().any(|id| self.undef_inputs.contains(id) && total_reads(id) > 1)
    }
}
