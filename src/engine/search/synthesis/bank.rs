//! The bank: small terms over the region's own values, one for each distinct vector of values.
//!
//! Its leaves are values that the region already computes, each at the cost of keeping it alive. [`super::grow`] adds
//! layers above them. Vectors lie in one flat array, and a candidate is evaluated into a buffer and copied only if its
//! vector is new.

use super::Problem;
use crate::engine::search::pool::{Pool, Selection};
use crate::engine::search::{Workspace, domain, ones_of};
use crate::ir::{BATCH_SIZE, Batch, Dag, Id, IdMap, Kernel, Lane, Node, Op, Width};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::ops::Range;

const MAX_LEAVES: usize = 28;
const MAX_CONSTANTS: usize = 6;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct EntryId(u32);
entity_impl!(EntryId, "entry");

/// A set of the region's operations that would die with the site unless a term keeps them alive. Bit `n` is for the one
/// whose cost is `Bank::kept_costs[n]`.
type Kept = u128;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// For a leaf, only the width counts.
    node: Node<EntryId>,
    pub leaf: Option<Id>,
    /// That of the new nodes and of the kept ones.
    pub cost: u32,
    new_cost: u32,
    kept: Kept,
    /// Whether it is made only of operations that are common in cheap code.
    pub is_common: bool,
}

impl Entry {
    #[inline]
    pub fn width(&self) -> Width {
        self.node.width
    }

    #[inline]
    pub fn is_constant(&self) -> bool {
        self.node.op == Op::Const
    }

    /// The order in which entries are tried.
    pub fn rank(&self) -> (u32, bool) {
        (self.cost, !self.is_common)
    }
}

/// The entries of one width, other than constants.
pub(super) struct Group {
    pub width: Width,
    /// Cheapest first.
    pub members: Vec<EntryId>,
    /// How many of them cost at most 0, at most 1, and so on.
    affordable: Vec<usize>,
    /// The region's constants, at this width.
    pub constants: Vec<u128>,
}

pub(super) struct Bank<L> {
    pub kernel: Kernel<L>,
    pub entries: PrimaryMap<EntryId, Entry>,
    pub values: PrimaryMap<EntryId, Batch<L>>,
    /// Narrowest first.
    pub groups: Vec<Group>,
    by_digest: FxHashMap<(u64, Width), EntryId>,
    constants: FxHashMap<(u128, Width), EntryId>,
    kept_costs: Vec<u32>,
    /// The most that a useful term costs.
    pub max_cost: u32,
    /// The leaves are the first this many entries.
    pub leaf_count: usize,
    pub last_layer: Range<usize>,
    /// How many candidates have been evaluated.
    pub tried: u64,
}

/// The nodes that a bank may start from, each list in order.
struct Surroundings {
    under_site: Vec<Id>,
    /// Under the site, the best term, the source or a seed.
    known: Vec<Id>,
    /// Those, and the nodes of the care set's conditions.
    all: Vec<Id>,
}

impl Surroundings {
    fn of(work: &Workspace, problem: &Problem) -> Self {
        let roots = [&[problem.site.id, problem.survey.root, work.source], problem.seeds].concat();
        Surroundings {
            under_site: work.dag.cone(&[problem.site.id]),
            known: work.dag.cone(&roots),
            all: work.dag.cone(&[&roots[..], &work.care].concat()),
        }
    }
}

impl<L: Lane> Bank<L> {
    /// The leaves for a site, with their values on the selected samples.
    pub fn new(work: &Workspace, pool: &mut Pool<L>, problem: &Problem, selection: &Selection) -> Self {
        let mut bank = Bank {
            kernel: pool.kernel,
            entries: PrimaryMap::new(),
            values: PrimaryMap::new(),
            groups: Vec::new(),
            by_digest: FxHashMap::default(),
            constants: FxHashMap::default(),
            kept_costs: Vec::new(),
            max_cost: problem.site.saving.saturating_sub(1),
            leaf_count: 0,
            last_layer: 0..0,
            tried: 0,
        };
        let nodes = Surroundings::of(work, problem);
        let usable = bank.usable_nodes(work, problem, &nodes);
        for id in bank.choose_leaves(&work.dag, problem, &usable) {
            let node = Node::new(Op::Input, work.dag[id].width, &[]);
            let kept = usable[&id];
            let entry = Entry { node, leaf: Some(id), cost: bank.cost_of(kept), new_cost: 0, kept, is_common: true };
            bank.insert(entry, &pool.gather(&work.dag, id, selection));
        }
        bank.leaf_count = bank.entries.len();
        bank.last_layer = 0..bank.leaf_count;
        bank.add_groups(&work.dag, problem, &nodes);
        bank.sort_groups();
        bank
    }

    /// The nodes that a replacement could afford to use, each with what it keeps alive. One that needs the site is not
    /// among them, nor one that needs an input that an inner site lacks.
    fn usable_nodes(&mut self, work: &Workspace, problem: &Problem, nodes: &Surroundings) -> IdMap<Kept> {
        let Problem { survey, site, .. } = *problem;
        let holds = |sorted: &[Id], id: Id| sorted.binary_search(&id).is_ok();
        let under_seeds = work.dag.cone(problem.seeds);
        let mut usable: IdMap<Kept> = IdMap::default();
        for &id in nodes.all.iter().filter(|&&id| id != site.id) {
            let node = &work.dag[id];
            let is_foreign = node.op == Op::Input && site.id != survey.root && !holds(&nodes.under_site, id);
            if is_foreign || !node.args().iter().all(|arg| usable.contains_key(arg)) {
                continue;
            }
            let stays_anyway = !work.is_work(id) || (holds(&survey.cone, id) && !site.owns(id));
            if stays_anyway {
                usable.insert(id, 0);
            } else if holds(&nodes.known, id)
                && (!problem.is_bare || holds(&under_seeds, id))
                && self.kept_costs.len() < Kept::BITS as usize
            {
                let by_operands = node.args().iter().fold(0, |kept, arg| kept | usable[arg]);
                let own_cost = work.node_cost(id);
                if self.cost_of(by_operands) + own_cost <= self.max_cost {
                    usable.insert(id, by_operands | 1 << self.kept_costs.len());
                    self.kept_costs.push(own_cost);
                }
            }
        }
        usable
    }

    /// The seeds, and the best of the other usable values: the cheapest, then the site's own operands, then the latest.
    fn choose_leaves(&self, dag: &Dag, problem: &Problem, usable: &IdMap<Kept>) -> Vec<Id> {
        let is_operand = |id: Id| problem.site.cone.iter().any(|&user| dag[user].args().contains(&id));
        let mut leaves: Vec<Id> = usable.keys().copied().filter(|&id| dag[id].op != Op::Const).collect();
        leaves.sort_by_cached_key(|&id| (self.cost_of(usable[&id]), !is_operand(id), Reverse(id)));
        let offered = if problem.is_bare { leaves.partition_point(|id| usable[id] == 0) } else { leaves.len() };
        let rest = leaves.split_off(MAX_LEAVES.min(offered));
        leaves.extend(rest.into_iter().filter(|id| problem.seeds.contains(id)));
        leaves
    }

    /// Adds a group for each width in use. It takes the constants that are nearest to the site.
    fn add_groups(&mut self, dag: &Dag, problem: &Problem, nodes: &Surroundings) {
        let mut widths = vec![Width::BOOL];
        widths.extend(nodes.under_site.iter().map(|&id| dag[id].width));
        widths.extend(self.entries.values().map(Entry::width));
        widths.sort_unstable();
        widths.dedup();

        let nearest_first = problem.site.cone.iter().rev().chain(nodes.known.iter().rev()).chain(&nodes.all);
        let operands = nearest_first.flat_map(|&id| dag[id].args()).map(|&arg| &dag[arg]);
        let literals: Vec<i128> = operands
            .filter(|node| node.op == Op::Const && node.width != Width::BOOL)
            .map(|node| node.width.signed(node.imm))
            .collect();
        for width in widths {
            let mut constants = Vec::new();
            for value in literals.iter().map(|&literal| width.wrap(literal)) {
                let is_trivial = value == 0 || value == width.mask();
                if constants.len() < MAX_CONSTANTS && !is_trivial && !constants.contains(&value) {
                    constants.push(value);
                }
            }
            self.groups.push(Group { width, members: Vec::new(), affordable: Vec::new(), constants });
        }
    }

    /// Brings each group's members up to date.
    pub fn sort_groups(&mut self) {
        for group in &mut self.groups {
            let members = self.entries.iter().filter(|(_, entry)| entry.width() == group.width && !entry.is_constant());
            group.members = members.map(|(id, _)| id).collect();
            group.members.sort_by_key(|&id| self.entries[id].rank());
            let dearest = group.members.last().map_or(0, |&id| self.entries[id].cost);
            let within = |cost| group.members.partition_point(|&id| self.entries[id].cost <= cost);
            group.affordable = (0..dearest).map(within).collect();
        }
    }

    #[inline]
    fn cost_of(&self, kept: Kept) -> u32 {
        ones_of(kept).map(|bit| self.kept_costs[bit as usize]).sum()
    }

    /// What two entries cost together.
    pub fn joint_cost(&self, a: EntryId, b: EntryId) -> u32 {
        let first = &self.entries[a];
        let second = &self.entries[b];
        let one_contains_the_other = a == b || first.node.args().contains(&b) || second.node.args().contains(&a);
        if one_contains_the_other {
            return first.cost.max(second.cost);
        }
        first.new_cost + second.new_cost + self.cost_of(first.kept | second.kept)
    }

    fn group(&self, width: Width) -> Option<&Group> {
        self.groups.iter().find(|group| group.width == width)
    }

    /// The entries of a width, other than constants, cheapest first.
    pub fn members(&self, width: Width) -> &[EntryId] {
        self.group(width).map_or(&[], |group| &group.members)
    }

    /// Those of [`Bank::members`] that cost at most `cost`.
    pub fn affordable(&self, width: Width, cost: u32) -> &[EntryId] {
        let Some(Group { members, affordable, .. }) = self.group(width) else { return &[] };
        &members[..affordable.get(cost as usize).copied().unwrap_or(members.len())]
    }

    pub fn region_constants(&self, width: Width) -> &[u128] {
        self.group(width).map_or(&[], |group| &group.constants)
    }

    pub fn find(&self, width: Width, values: &Batch<L>) -> Option<EntryId> {
        self.by_digest.get(&(self.kernel.digest(values), width)).copied()
    }

    pub fn term(&self, dag: &mut Dag, id: EntryId) -> Id {
        let entry = &self.entries[id];
        if let Some(leaf) = entry.leaf {
            return leaf;
        }
        let node = entry.node.map(|arg| self.term(dag, arg));
        dag.fold(node)
    }

    /// Adds an entry with new values, or puts it in the place of a dearer one with the same.
    #[inline]
    fn insert(&mut self, entry: Entry, values: &Batch<L>) {
        let key = (self.kernel.digest(values), entry.width());
        let id = *self.by_digest.entry(key).or_insert(self.entries.next_key());
        if id.index() == self.entries.len() {
            self.entries.push(entry);
            self.values.push(*values);
            return;
        }
        // An operand that is later than the old entry might be made of it.
        let makes_no_cycle = |&arg: &EntryId| arg < id || self.entries[arg].is_constant();
        if entry.cost < self.entries[id].cost && entry.node.args().iter().all(makes_no_cycle) {
            self.entries[id] = entry;
        }
    }

    pub fn constant(&mut self, width: Width, value: u128) -> EntryId {
        let value = value & width.mask();
        *self.constants.entry((value, width)).or_insert_with(|| {
            let node = Node::leaf(Op::Const, width, value);
            self.values.push([L::of(value); BATCH_SIZE]);
            self.entries.push(Entry { node, leaf: None, cost: 0, new_cost: 0, kept: 0, is_common: true })
        })
    }

    /// Evaluates a candidate, and keeps it if it is affordable, is not constant, and is new or cheaper.
    #[inline]
    pub fn consider(&mut self, work: &Workspace, op: Op, to: Width, args: &[EntryId], is_common: bool) {
        /// A shift that is oversized on more samples than this says too little.
        const MAX_OVERSIZED: u32 = 56;
        let from = self.entries[args[args.len() - 1]].width();
        let node = Node::new(op, to, args);
        let mut new_cost = work.target.node_cost(&node, from, |arg| self.entries[arg].node.constant());
        let mut kept = 0;
        for (position, &arg) in args.iter().enumerate() {
            if !args[..position].contains(&arg) {
                new_cost += self.entries[arg].new_cost;
                kept |= self.entries[arg].kept;
            }
        }
        let cost = new_cost + self.cost_of(kept);
        if cost > self.max_cost || !work.allowed.has(op) || !op.accepts(from, to) {
            return;
        }
        self.tried += 1;
        let operands = node.operands.map(|arg| &self.values[arg]);
        let mut result = [L::ZERO; BATCH_SIZE];
        self.kernel.map(op, from, to, operands, &mut result);
        let outside = domain::lanes_outside(&self.kernel, op, to, operands[0], operands[1]);
        if outside != 0 && (op.is_division() || outside.count_ones() > MAX_OVERSIZED) {
            return;
        }
        domain::add_noise(&mut result, outside, to, operands[0]);
        let is_constant = self.kernel.equal(&result, !L::ZERO, result[0]) == u64::MAX;
        if !is_constant {
            self.insert(Entry { node, leaf: None, cost, new_cost, kept, is_common }, &result);
        }
    }
}
