//! Sites: the values of a term that might be replaced, what replacing each would save, and which of its bits matter.

use super::Workspace;
use super::goal::Goal;
use super::pool::Pool;
use crate::analysis::{self, Demand};
use crate::ir::{BATCH_SIZE, Batch, Evaluator, Id, IdMap, IdSet, Lane, Op};

pub(super) struct Site {
    pub id: Id,
    /// The cost of the nodes that would die with it.
    pub saving: u32,
    /// The nodes that would die with it, itself included, operands first.
    pub dying: Vec<Id>,
    /// The bits of it that any user demands.
    pub demand: u128,
}

/// A term, and what every one of its sites needs to know about it.
pub(super) struct Survey {
    pub root: Id,
    pub cone: Vec<Id>,
    /// Those that would save the most come first.
    pub sites: Vec<Site>,
    operand_demands: IdMap<Vec<u128>>,
}

impl Site {
    /// Each value that the site reads, masked to the bits whose flipping ever changes it, where that is not all of them.
    pub fn masked_operands<L: Lane>(&self, work: &mut Workspace, pool: &mut Pool<L>) -> Vec<Id> {
        let is_outside = |id: Id| self.dying.binary_search(&id).is_err();
        let (order, mut masked) = (work.dag.cone_until(&[self.id], is_outside), Vec::new());
        let leaves: Vec<Id> =
            order.iter().copied().filter(|&id| is_outside(id) && work.dag[id].op != Op::Const).collect();
        if self.saving < 3 || leaves.len() > 2 {
            return masked;
        }
        let chosen = pool.choose(&work.dag, self.id);
        let batches: Vec<Batch<L>> = leaves.iter().map(|&leaf| pool.gather(&work.dag, leaf, &chosen)).collect();
        let mut evaluator = Evaluator::over(&work.dag, &[self.id], &leaves);
        for (at, &leaf) in leaves.iter().enumerate() {
            let width = work.dag[leaf].width;
            let mut flipped = |flip: u128| {
                let batch =
                    |other: usize| batches[other].map(|value| if other == at { value ^ L::of(flip) } else { value });
                evaluator.run(batch);
                *evaluator.value(self.id)
            };
            let plain = flipped(0);
            let mask = (0..width.bits()).map(|bit| 1 << bit).filter(|&bit| flipped(bit) != plain).sum::<u128>();
            masked.extend((mask != 0 && mask != width.mask()).then(|| work.dag.fold_constant(Op::And, leaf, mask)));
        }
        masked
    }
}

impl Survey {
    pub fn of(work: &mut Workspace, root: Id) -> Survey {
        let cone = work.cone(root);
        let facts = work.facts(&cone);
        let operations: Vec<Id> = cone.iter().copied().filter(|&id| work.is_work(id)).collect();
        let (uses, dag) = (work.dag.use_counts(&operations), &work.dag);
        let demands = analysis::demands(dag, &operations, &[Demand::whole(dag, root)], &facts);
        let (mut sites, mut operand_demands) = (Vec::new(), IdMap::default());
        for &id in operations.iter().rev() {
            let uses_of_operands = analysis::operand_uses(&dag[id], demands[&id], &facts);
            operand_demands.insert(id, uses_of_operands.iter().map(|operand| operand.bits).collect());
            let (mut dying, mut lost, mut next) = (vec![id], IdMap::<u32>::default(), 0);
            while let Some(&dead) = dying.get(next) {
                next += 1;
                for &arg in dag[dead].args().iter().filter(|&&arg| work.is_work(arg)) {
                    *lost.entry(arg).or_default() += 1;
                    dying.extend((lost[&arg] == uses[&arg]).then_some(arg));
                }
            }
            dying.sort_unstable();
            sites.push(Site {
                id,
                saving: dying.iter().map(|&id| work.node_cost(id)).sum(),
                dying,
                demand: demands[&id],
            });
        }
        sites.sort_by_key(|site| !site.saving);
        Survey { root, cone, sites, operand_demands }
    }

    /// What a replacement for `site` must give on the chosen samples. A bit is left open in a lane where a `select`, an
    /// `and` or an `or` hides it behind a value that does not itself depend on the site.
    pub fn goal<L: Lane>(
        &self,
        work: &Workspace,
        pool: &mut Pool<L>,
        site: &Site,
        chosen: &[u8; BATCH_SIZE],
    ) -> Goal<L> {
        let dag = &work.dag;
        let mut above: IdSet = [site.id].into_iter().collect();
        for &id in self.cone.iter().filter(|&&id| id > site.id && work.is_work(id)) {
            if dag[id].args().iter().any(|arg| above.contains(arg)) {
                above.insert(id);
            }
        }
        let mut masks: IdMap<Batch<L>> =
            [(self.root, [L::of(dag[self.root].width.mask()); BATCH_SIZE])].into_iter().collect();
        for &id in self.cone.iter().rev().filter(|&&id| id != site.id && above.contains(&id)) {
            let (node, seen) = (dag[id], masks[&id]);
            for (at, &arg) in node.args().iter().enumerate().filter(|(_, arg)| above.contains(arg)) {
                let other = node.operands[usize::from(at == 0)];
                let gate = if above.contains(&other) { None } else { Some(pool.gather(dag, other, chosen)) };
                let always = L::of(self.operand_demands[&id][at]);
                for (lane, mask) in masks.entry(arg).or_insert([L::ZERO; BATCH_SIZE]).iter_mut().enumerate() {
                    let needed = match (node.op, gate.as_ref().map(|gate| gate[lane])) {
                        (Op::And, Some(gate)) => seen[lane] & gate,
                        (Op::Or, Some(gate)) => seen[lane] & !gate,
                        (Op::Select, Some(gate)) if at > 0 && (gate == L::ONE) != (at == 1) => L::ZERO,
                        (Op::Select, _) if at > 0 => seen[lane],
                        (Op::Xor, _) => seen[lane],
                        _ if seen[lane] == L::ZERO => L::ZERO,
                        _ => always,
                    };
                    *mask = *mask | needed;
                }
            }
        }
        Goal::new(&pool.kernel.clone(), dag[site.id].width, &pool.gather(dag, site.id, chosen), masks[&site.id])
    }
}
