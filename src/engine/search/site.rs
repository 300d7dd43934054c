//! Sites: the values of a term that might be replaced, what replacing each would save, and which of its bits matter.

use super::Workspace;
use super::pool::{Pool, Selection};
use crate::engine::analysis::{self, Demand, Uses};
use crate::ir::{BATCH_SIZE, Batch, Evaluator, Id, IdMap, IdSet, Lane, Op, Width};
use std::cmp::Reverse;

pub(super) struct Site {
    pub id: Id,
    /// Its fanout-free cone: the operations that would die with it, itself included, operands first.
    pub cone: Vec<Id>,
    /// The cost of that cone.
    pub saving: u32,
    /// The bits of it that any user demands.
    pub demand: u128,
}

/// A term, and what every one of its sites needs to know about it.
pub(super) struct Survey {
    pub root: Id,
    pub cone: Vec<Id>,
    /// Those that would save the most come first.
    pub sites: Vec<Site>,
    /// What each operation reads of its operands.
    uses: IdMap<Uses>,
}

/// The operations that are used only on the way to `top`.
fn fanout_free_cone(work: &Workspace, top: Id, use_counts: &IdMap<u32>) -> Vec<Id> {
    let mut cone = Vec::new();
    let mut uses_inside: IdMap<u32> = IdMap::default();
    let mut pending = vec![top];
    while let Some(id) = pending.pop() {
        cone.push(id);
        for &arg in work.dag[id].args().iter().filter(|&&arg| work.is_work(arg)) {
            let count = uses_inside.entry(arg).or_default();
            *count += 1;
            if *count == use_counts[&arg] {
                pending.push(arg);
            }
        }
    }
    cone.sort_unstable();
    cone
}

impl Site {
    /// Whether the node would die with the site.
    pub fn owns(&self, id: Id) -> bool {
        self.cone.binary_search(&id).is_ok()
    }

    /// How many of the term's inputs the site depends on.
    pub fn input_count(&self, work: &Workspace) -> usize {
        work.dag.cone(&[self.id]).into_iter().filter(|&id| work.dag[id].op == Op::Input).count()
    }

    /// The values other than constants that the site's cone reads.
    pub fn operands(&self, work: &Workspace) -> Vec<Id> {
        let mut operands = work.dag.cone_until(&[self.id], |id| !self.owns(id));
        operands.retain(|&id| !self.owns(id) && work.dag[id].op != Op::Const);
        operands
    }

    /// For each count of ones in the cone, whether it is at least one, two and three. Where a count is small or is only
    /// compared, those are cheaper.
    pub fn tests_of_counts(&self, work: &mut Workspace) -> Vec<Id> {
        let mut tests = Vec::new();
        for &count in self.cone.iter().filter(|&&id| work.dag[id].op == Op::Ctpop).take(2).collect::<Vec<_>>() {
            let mut word = work.dag[count].operands[0];
            for _ in 0..3 {
                tests.extend([Op::Ne, Op::Eq].map(|op| work.dag.fold_constant(op, word, 0)));
                let less = work.dag.fold_constant(Op::Add, word, u128::MAX);
                word = work.dag.fold_op(Op::And, &[word, less]);
            }
        }
        tests
    }

    /// Shifts of the inputs and of all ones by a given value that goes up to their width, where a plain shift would be oversized.
    pub fn full_shifts(&self, work: &mut Workspace, lane_bits: u32) -> Vec<Id> {
        let mut words = work.dag.cone(&[self.id]);
        words.retain(|&id| work.dag[id].op == Op::Input);
        let mut amounts: Vec<Id> = work.free.iter().chain(&words).copied().collect();
        amounts.sort_unstable();
        words.push(work.dag.constant_like(self.id, u128::MAX));
        let mut shifts = Vec::new();
        for amount in amounts {
            let greatest = work.graph.facts(&work.dag, amount).unsigned.max.value;
            let dag = &mut work.dag;
            for (&word, op) in words.iter().flat_map(|word| [(word, Op::Shl), (word, Op::LShr)]) {
                let width = dag[word].width;
                if greatest != width.value() || word == amount {
                    continue;
                }
                let wide = Width::new(2 * width.bits()).filter(|wide| wide.bits() <= lane_bits);
                let [operand, by] = [word, amount].map(|value| dag.fold_resize(value, wide.unwrap_or(width), Op::ZExt));
                let shifted = dag.fold_op(op, &[operand, by]);
                let arms = [dag.fold_constant(Op::Eq, amount, greatest), dag.constant(width, 0), shifted];
                shifts.push(if wide.is_some() {
                    dag.fold_resize(shifted, width, Op::ZExt)
                } else {
                    dag.fold_op(Op::Select, &arms)
                });
            }
        }
        shifts
    }

    /// Each operand masked to the bits whose flipping ever changes the site, where that is not all of them.
    pub fn masked_operands<L: Lane>(&self, work: &mut Workspace, pool: &mut Pool<L>) -> Vec<Id> {
        const MIN_SAVING: u32 = 3;
        const MAX_OPERANDS: usize = 2;
        let operands = self.operands(work);
        if self.saving < MIN_SAVING || operands.len() > MAX_OPERANDS {
            return Vec::new();
        }
        let selection = pool.select(&work.dag, self.id);
        let values: Vec<Batch<L>> = operands.iter().map(|&id| pool.gather(&work.dag, id, &selection)).collect();
        let mut evaluator = Evaluator::<L>::over(&work.dag, &[self.id], &operands);
        evaluator.run(|operand| values[operand]);
        let unchanged = *evaluator.value(self.id);

        let mut masked = Vec::new();
        for (flipped, &operand) in operands.iter().enumerate() {
            let width = work.dag[operand].width;
            let mut mask = 0;
            for bit in 0..width.bits() {
                let flip = |at: usize| if at == flipped { L::ONE.up(bit) } else { L::ZERO };
                evaluator.run(|at| values[at].map(|value| value ^ flip(at)));
                if *evaluator.value(self.id) != unchanged {
                    mask |= 1 << bit;
                }
            }
            if mask != 0 && mask != width.mask() {
                masked.push(work.dag.fold_constant(Op::And, operand, mask));
            }
        }
        masked
    }
}

impl Survey {
    /// Only the last `max_sites` operations are sites.
    pub fn of(work: &mut Workspace, root: Id, max_sites: usize) -> Survey {
        let cone = work.cone(root);
        let facts = work.facts(&cone);
        let operations = work.operations(root);
        let use_counts = work.dag.use_counts(&operations);
        let demands = analysis::demands(&work.dag, &operations, &[Demand::whole(&work.dag, root)], &facts);
        let mut sites = Vec::new();
        let mut uses = IdMap::default();
        for &id in operations.iter().rev() {
            let demand = demands[&id];
            uses.insert(id, analysis::operand_uses(&work.dag[id], demand, &facts));
            if sites.len() == max_sites {
                continue;
            }
            let cone = fanout_free_cone(work, id, &use_counts);
            let saving = cone.iter().map(|&id| work.node_cost(id)).sum();
            sites.push(Site { id, cone, saving, demand });
        }
        sites.sort_by_key(|site| Reverse(site.saving));
        Survey { root, cone, sites, uses }
    }

    /// The site and the operations that depend on it.
    fn dependents(&self, work: &Workspace, site: &Site) -> IdSet {
        let mut dependents = IdSet::default();
        dependents.insert(site.id);
        for &id in self.cone.iter().filter(|&&id| id > site.id && work.is_work(id)) {
            if work.dag[id].args().iter().any(|arg| dependents.contains(arg)) {
                dependents.insert(id);
            }
        }
        dependents
    }

    /// For each selected sample, the bits of `site` that reach the root. A bit is hidden where a `select`, an `and` or
    /// an `or` puts it behind a value that does not itself depend on the site.
    pub fn observed_bits<L: Lane>(
        &self,
        work: &Workspace,
        pool: &mut Pool<L>,
        site: &Site,
        selection: &Selection,
    ) -> Batch<L> {
        let dag = &work.dag;
        let dependents = self.dependents(work, site);
        let mut observed: IdMap<Batch<L>> = IdMap::default();
        observed.insert(self.root, [L::of(dag[self.root].width.mask()); BATCH_SIZE]);
        for &user in self.cone.iter().rev().filter(|&&id| id != site.id && dependents.contains(&id)) {
            let node = dag[user];
            let of_result = observed[&user];
            for (position, &operand) in node.args().iter().enumerate() {
                if !dependents.contains(&operand) {
                    continue;
                }
                // The condition of a select, or the other operand of a binary operator.
                let gate = if position == 0 { node.operands[1] } else { node.operands[0] };
                let gate = if dependents.contains(&gate) { None } else { Some(pool.gather(dag, gate, selection)) };
                let demanded = L::of(self.uses[&user][position].bits);
                let of_operand = observed.entry(operand).or_insert([L::ZERO; BATCH_SIZE]);
                for lane in 0..BATCH_SIZE {
                    let gate = gate.as_ref().map(|values| values[lane]);
                    of_operand[lane] =
                        of_operand[lane] | observed_through(node.op, position, gate, of_result[lane], demanded);
                }
            }
        }
        observed[&site.id]
    }
}

/// The bits of one operand that show in the `observed` bits of a result, on one sample. `demanded` are those that
/// may show on any sample.
fn observed_through<L: Lane>(op: Op, position: usize, gate: Option<L>, observed: L, demanded: L) -> L {
    let is_arm = op == Op::Select && position > 0;
    let taken_arm = gate.map(|condition| if condition == L::ONE { 1 } else { 2 });
    match (op, gate) {
        (Op::And, Some(gate)) => observed & gate,
        (Op::Or, Some(gate)) => observed & !gate,
        (Op::Xor, _) => observed,
        _ if is_arm && taken_arm.is_some_and(|taken| taken != position) => L::ZERO,
        _ if is_arm || observed == L::ZERO => observed,
        _ => demanded,
    }
}
