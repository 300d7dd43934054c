//! The bank: small terms over the region's own values, bottom up, one for each distinct vector of values.
//!
//! Layer 0 holds values that the region already computes, each at the cost of keeping it alive. Each further layer
//! applies one operator to the one before. Vectors lie in one flat array, and a candidate is evaluated into a buffer
//! and copied only if its vector is new.

use super::Workspace;
use super::pool::{Pool, outside, spoil};
use super::site::{Site, Survey};
use crate::ir::{BATCH_SIZE, Batch, Dag, Id, IdMap, Kernel, Lane, Node, Op, Signature, Width};
use rustc_hash::FxHashMap;

const MAX_LEAVES: usize = 28;
const MAX_CONSTANTS: usize = 6;
/// How many of the cheapest leaves serve as second operands.
const MAX_PARTNERS: usize = 7;

/// Operators that are common in cheap code. Only terms made of these are built on, unless the search is deep.
const PLAIN: [Op; 12] =
    [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::Eq, Op::Ne, Op::Ult, Op::Slt];

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Over other entries. For a leaf, only the width counts.
    node: Node<usize>,
    pub leaf: Option<Id>,
    pub cost: u32,
    /// The part of the cost that is for new nodes, and the set of the region's own nodes that makes up the rest.
    added: u32,
    kept: u128,
    is_plain: bool,
}

/// The entries of one width, other than constants.
pub(super) struct Group {
    pub width: Width,
    /// Cheapest first.
    pub members: Vec<usize>,
    /// The region's constants, at this width.
    pub constants: Vec<u128>,
}

pub(super) struct Bank<L> {
    pub kernel: Kernel<L>,
    pub entries: Vec<Entry>,
    pub values: Vec<Batch<L>>,
    pub groups: Vec<Group>,
    by_vector: FxHashMap<(u64, Width), usize>,
    constants: FxHashMap<(u128, Width), usize>,
    /// The cost of each of the region's nodes that `kept` can name.
    weights: Vec<u32>,
    /// The most that a useful term costs.
    limit: u32,
    last_layer: std::ops::Range<usize>,
    leaves: usize,
    /// How many candidates have been evaluated.
    pub tried: u64,
}

impl<L: Lane> Bank<L> {
    /// Layer 0 for a site. `seeds` are more terms to take as leaves.
    pub fn new(
        work: &Workspace,
        pool: &mut Pool<L>,
        survey: &Survey,
        site: &Site,
        chosen: &[u8; BATCH_SIZE],
        seeds: &[Id],
    ) -> Self {
        let (dag, limit) = (&work.dag, site.saving.saturating_sub(1));
        let (entries, values, groups, by_vector, constants, weights) = Default::default();
        let mut bank = Bank {
            kernel: pool.kernel,
            entries,
            values,
            groups,
            by_vector,
            constants,
            weights,
            limit,
            last_layer: 0..0,
            leaves: 0,
            tried: 0,
        };
        let roots: Vec<Id> = [site.id, survey.root, work.source].into_iter().chain(seeds.iter().copied()).collect();
        let (nodes, below) = (dag.cone(&[&roots[..], &work.care].concat()), dag.cone(&[site.id]));
        let known = dag.cone(&roots);
        let stays = |id: Id| {
            !work.is_work(id) || (survey.cone.binary_search(&id).is_ok() && site.dying.binary_search(&id).is_err())
        };
        // For each usable node, what it keeps alive. One that needs the site, or an input that the site lacks, is not.
        let mut kept: IdMap<u128> = IdMap::default();
        for &id in nodes.iter().filter(|&&id| id != site.id && (known.binary_search(&id).is_ok() || stays(id))) {
            let is_foreign = dag[id].op == Op::Input && site.id != survey.root && below.binary_search(&id).is_err();
            let under = dag[id].args().iter().try_fold(0, |all, arg| Some(all | kept.get(arg)?));
            match under.filter(|_| !is_foreign) {
                Some(_) if stays(id) => drop(kept.insert(id, 0)),
                Some(under) if bank.weights.len() < 128 && bank.weight(under) + work.node_cost(id) <= limit => {
                    kept.insert(id, under | 1 << bank.weights.len());
                    bank.weights.push(work.node_cost(id));
                }
                _ => {}
            }
        }
        let is_operand = |id: Id| site.dying.iter().any(|&dead| dag[dead].args().contains(&id));
        let mut leaves: Vec<(u32, bool, Id)> = (kept.iter().filter(|(id, _)| dag[**id].op != Op::Const))
            .map(|(&id, &kept)| (bank.weight(kept), !is_operand(id), id))
            .collect();
        leaves.sort_unstable_by_key(|&(cost, is_far, id)| (cost, is_far, !id.index()));
        let mut ordinary = 0;
        leaves.retain(|leaf| {
            ordinary += 1;
            ordinary <= MAX_LEAVES || seeds.contains(&leaf.2)
        });
        for (cost, _, id) in leaves {
            let node = Node::new(Op::Input, dag[id].width, &[]);
            bank.keep(
                Entry { node, leaf: Some(id), cost, added: 0, kept: kept[&id], is_plain: true },
                &pool.gather(dag, id, chosen),
            );
        }
        let mut widths: Vec<Width> =
            below.iter().map(|&id| dag[id].width).chain(bank.entries.iter().map(Entry::width)).collect();
        widths.push(Width::BOOL);
        widths.sort_unstable();
        widths.dedup();
        let near_first = site.dying.iter().rev().chain(known.iter().rev()).chain(&nodes).flat_map(|&id| dag[id].args());
        let literals: Vec<&Node> =
            near_first.map(|&id| &dag[id]).filter(|node| node.op == Op::Const && node.width != Width::BOOL).collect();
        for width in widths {
            let mut constants = Vec::new();
            for value in literals.iter().map(|node| width.wrap(node.width.signed(node.imm))) {
                if constants.len() < MAX_CONSTANTS && !constants.contains(&value) && ![0, width.mask()].contains(&value)
                {
                    constants.push(value);
                }
            }
            bank.groups.push(Group { width, members: Vec::new(), constants });
        }
        (bank.leaves, bank.last_layer) = (bank.entries.len(), 0..bank.entries.len());
        bank.sort();
        bank
    }

    fn weight(&self, mut kept: u128) -> u32 {
        let mut sum = 0;
        while kept != 0 {
            sum += self.weights[kept.trailing_zeros() as usize];
            kept &= kept - 1;
        }
        sum
    }

    /// What two entries cost together.
    pub fn joint_cost(&self, a: usize, b: usize) -> u32 {
        let (first, second) = (&self.entries[a], &self.entries[b]);
        match a == b || first.node.args().contains(&b) || second.node.args().contains(&a) {
            true => first.cost.max(second.cost),
            false => first.added + second.added + self.weight(first.kept | second.kept),
        }
    }

    pub fn group(&self, width: Width) -> Option<&Group> {
        self.groups.iter().find(|group| group.width == width)
    }

    /// The members of a group that cost at most `cost`.
    pub fn affordable<'g>(&self, group: &'g Group, cost: u32) -> &'g [usize] {
        &group.members[..group.members.partition_point(|&member| self.entries[member].cost <= cost)]
    }

    pub fn find(&self, width: Width, values: &Batch<L>) -> Option<usize> {
        self.by_vector.get(&(self.kernel.digest(values), width)).copied()
    }

    pub fn term(&self, dag: &mut Dag, at: usize) -> Id {
        self.entries[at].leaf.unwrap_or_else(|| {
            let node = self.entries[at].node.map(|arg| self.term(dag, arg));
            dag.fold(node)
        })
    }

    #[inline]
    fn keep(&mut self, entry: Entry, values: &Batch<L>) {
        let at = *self.by_vector.entry((self.kernel.digest(values), entry.width())).or_insert(self.entries.len());
        if at == self.entries.len() {
            self.entries.push(entry);
            self.values.push(*values);
        } else if entry.cost < self.entries[at].cost
            && entry.node.args().iter().all(|&arg| arg < at || self.entries[arg].node.op == Op::Const)
        {
            self.entries[at] = entry;
        }
    }

    fn constant(&mut self, width: Width, value: u128) -> usize {
        *self.constants.entry((value & width.mask(), width)).or_insert_with(|| {
            let node = Node::leaf(Op::Const, width, value & width.mask());
            self.entries.push(Entry { node, leaf: None, cost: 0, added: 0, kept: 0, is_plain: true });
            self.values.push([L::of(node.imm); BATCH_SIZE]);
            self.entries.len() - 1
        })
    }

    fn sort(&mut self) {
        for group in &mut self.groups {
            let belongs =
                |&at: &usize| self.entries[at].width() == group.width && self.entries[at].node.op != Op::Const;
            group.members = (0..self.entries.len()).filter(belongs).collect();
            group.members.sort_by_key(|&at| (self.entries[at].cost, !self.entries[at].is_plain));
        }
    }

    #[inline]
    fn consider(&mut self, work: &Workspace, op: Op, to: Width, args: &[usize], is_plain: bool) {
        let (from, node) = (self.entries[args[args.len() - 1]].width(), Node::new(op, to, args));
        let distinct =
            args.iter().enumerate().filter(|&(at, arg)| !args[..at].contains(arg)).map(|(_, &arg)| &self.entries[arg]);
        let (added, kept) = distinct.fold((0, 0), |(added, kept), entry| (added + entry.added, kept | entry.kept));
        let added = added + work.target.node_cost(&node, from, |arg| self.entries[arg].node.constant());
        let cost = added + self.weight(kept);
        if cost > self.limit || !work.allowed.has(op) || !op.accepts(from, to) {
            return;
        }
        self.tried += 1;
        let (operands, mut out) = (node.operands.map(|arg| &self.values[arg]), [L::ZERO; BATCH_SIZE]);
        self.kernel.map(op, from, to, operands, &mut out);
        match outside(&self.kernel, op, to, operands[0], operands[1]) {
            0 => {}
            lanes if op.is_division() || lanes.count_ones() > 56 => return,
            lanes => spoil(&mut out, lanes, to, operands[0]),
        }
        if self.kernel.equal(&out, !L::ZERO, out[0]) != u64::MAX {
            self.keep(Entry { node, leaf: None, cost, added, kept, is_plain }, &out);
        }
    }

    /// Operators with a constant operand, for one width: the operator, the constant's entry, whether it comes first,
    /// and whether the pairing is a common one.
    fn with_constants(&mut self, group: usize) -> Vec<(Op, usize, bool, bool)> {
        use Op::*;
        let Group { width, constants, .. } = &self.groups[group];
        let (width, own, ones) = (*width, constants.clone(), width.mask());
        let (last, sign) = (width.value() - 1, width.sign_bit());
        let mut all: Vec<(Op, usize, bool, bool)> = Vec::new();
        let mut add = |ops: &[Op], values: &[u128], is_first: bool, is_plain: bool| {
            for (&op, &value) in ops.iter().flat_map(|op| values.iter().map(move |value| (op, value))) {
                let is_amount = !is_first && (op.is_shift() || op.is_funnel());
                let constant = self.constant(width, value);
                if (!is_amount || (1..=last).contains(&value))
                    && !all.iter().any(|old| (old.0, old.1, old.2) == (op, constant, is_first))
                {
                    all.push((op, constant, is_first, is_plain));
                }
            }
        };
        add(&[Xor], &[ones], false, true);
        if width == Width::BOOL {
            return all;
        }
        add(&[Add, And], &[1, ones], false, true);
        add(&[Sub, Slt], &[0], true, true);
        add(&[Eq, Ne, Slt], &[0], false, true);
        add(&[Shl, LShr, AShr], &[1, last], false, true);
        add(&[Shl, LShr, Slt], &[ones], true, true);
        add(&[Shl], &[1], true, true);
        add(&[Add, And, Or, Xor, Shl, LShr, AShr], &own, false, true);
        add(
            &[Eq, Ne, Ult, Slt, Mul, UMin, UMax, SMin, SMax, USubSat, UAddSat, Fshl, UDiv, URem, SDiv, SRem],
            &own,
            false,
            false,
        );
        add(&[Sub, Shl, LShr, Ult, Slt], &own, true, false);
        add(&[SMin, SMax], &[0, ones], false, false);
        add(&[Or, Xor, USubSat, UMax, UMin], &[1], false, false);
        add(&[And, Or, Xor], &[sign, sign - 1], false, false);
        add(&[Eq, Ne], &[ones], false, false);
        add(&[LShr], &[sign], true, false);
        for value in own {
            let amount = value.min(last) as u32;
            add(&[Add], &[value.wrapping_neg(), value.wrapping_sub(1), !value], false, false);
            add(&[And, Or], &[!value, value.wrapping_sub(1), ones >> amount, ones << amount], false, false);
            add(
                &[Shl, LShr, AShr],
                &[value.trailing_zeros().into(), value.trailing_ones().into(), width.value().wrapping_sub(value)],
                false,
                false,
            );
        }
        all
    }

    /// Adds the funnel shifts of the cheapest leaves, which have too many operands to be found at the top of a goal.
    pub fn add_funnels(&mut self, work: &Workspace) {
        for group in 0..self.groups.len() {
            let Group { width, members, constants } = &self.groups[group];
            let (width, leaves, amounts) = (*width, members[..members.len().min(4)].to_vec(), constants.clone());
            let fixed: Vec<usize> =
                amounts.into_iter().filter(|&by| by < width.value()).map(|by| self.constant(width, by)).collect();
            let halves: Vec<usize> =
                leaves.iter().copied().chain([0, u128::MAX].map(|fill| self.constant(width, fill))).collect();
            for (&a, &b) in
                halves.iter().flat_map(|a| halves.iter().map(move |b| (a, b))).filter(|_| width != Width::BOOL)
            {
                let are_values = leaves.contains(&a) && leaves.contains(&b);
                for &amount in
                    leaves.iter().filter(|&&by| a != b || by != a).chain(fixed.iter().filter(|_| are_values && a != b))
                {
                    self.consider(work, Op::Fshl, width, &[a, b, amount], false);
                    self.consider(work, Op::Fshr, width, &[a, b, amount], false);
                }
            }
        }
        self.sort();
    }

    /// Adds a layer, trying about `attempts` candidates on the cheapest entries of the last one. With `only_plain`, only
    /// common operators are used.
    pub fn grow(&mut self, work: &Workspace, attempts: u64, only_plain: bool) {
        let mut parents: Vec<usize> =
            self.last_layer.clone().filter(|&at| self.entries[at].node.op != Op::Const).collect();
        parents.retain(|&at| self.entries[at].cost < self.limit.max(1) && (self.entries[at].is_plain || !only_plain));
        parents.sort_by_key(|&at| (self.entries[at].cost, !self.entries[at].is_plain));
        let pairings: Vec<_> = (0..self.groups.len()).map(|group| self.with_constants(group)).collect();
        let widths: Vec<Width> = self.groups.iter().map(|group| group.width).collect();
        let binary: Vec<Op> = Op::pure().filter(|op| op.arity() == 2 && (!only_plain || PLAIN.contains(op))).collect();
        let (start, stop) = (self.entries.len(), self.tried + attempts);
        for a in parents {
            let (width, is_plain) = (self.entries[a].width(), self.entries[a].is_plain);
            for op in [Op::Ctpop, Op::Ctlz, Op::Cttz, Op::Abs, Op::Bswap, Op::Bitreverse] {
                self.consider(work, op, width, &[a], is_plain && op <= Op::Cttz);
            }
            for (&to, op) in widths.iter().flat_map(|to| [Op::ZExt, Op::SExt, Op::Trunc].map(|op| (to, op))) {
                self.consider(work, op, to, &[a], is_plain);
            }
            let result = |op: Op| if op.signature() == Signature::Predicate { Width::BOOL } else { width };
            let group = widths.partition_point(|&other| other < width);
            for &(op, constant, is_first, is_common) in
                pairings[group].iter().filter(|pairing| pairing.3 || !only_plain)
            {
                let args = if op.is_funnel() {
                    &[a, a, constant][..]
                } else if is_first {
                    &[constant, a]
                } else {
                    &[a, constant]
                };
                self.consider(work, op, result(op), args, is_plain && is_common);
            }
            let mut partners = 0;
            for b in 0..self.leaves.min(a) {
                if self.entries[b].width() != width || partners == MAX_PARTNERS {
                    continue;
                }
                partners += 1;
                for &op in binary.iter().filter(|op| width != Width::BOOL || op.is_bitwise() || **op == Op::Ult) {
                    let is_plain = is_plain && PLAIN.contains(&op);
                    self.consider(work, op, result(op), &[a, b], is_plain);
                    if !op.is_commutative() {
                        self.consider(work, op, result(op), &[b, a], is_plain);
                    }
                }
                for condition in (0..self.leaves.min(MAX_PARTNERS)).filter(|_| width != Width::BOOL && !only_plain) {
                    if self.entries[condition].width() == Width::BOOL {
                        self.consider(work, Op::Select, width, &[condition, a, b], is_plain);
                        self.consider(work, Op::Select, width, &[condition, b, a], is_plain);
                    }
                }
            }
            if self.tried >= stop {
                break;
            }
        }
        self.last_layer = start..self.entries.len();
        self.sort();
    }
}

impl Entry {
    #[inline]
    pub fn width(&self) -> Width {
        self.node.width
    }
}
