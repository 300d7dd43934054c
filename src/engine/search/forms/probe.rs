//! Running a site as a function of the bits of a few values.
//!
//! A map that is affine over GF(2), and a weighted sum of bits, are each fixed by what they do to zero and to each
//! single bit. So the site is run on random inputs to see whether it is of either kind, and then on those.

use crate::engine::search::cut::cuts;
use crate::engine::search::site::Site;
use crate::engine::search::{Workspace, ones_of};
use crate::ir::{BATCH_SIZE, Batch, Dag, Evaluator, Id, Lane, Op, Width, random};

const MAX_LEAVES: usize = 16;

/// Whether an operation only moves, masks and merges bits.
fn moves_bits(dag: &Dag, id: Id) -> bool {
    let node = &dag[id];
    match node.op {
        Op::And | Op::Or | Op::Xor | Op::ZExt | Op::Trunc | Op::Bswap | Op::Bitreverse => true,
        Op::Shl | Op::LShr | Op::AShr => dag[node.operands[1]].op == Op::Const,
        Op::Fshl | Op::Fshr => dag[node.operands[2]].op == Op::Const,
        _ => false,
    }
}

/// The sets of values of which the site may be a simple function.
pub(super) fn leaf_sets(work: &Workspace, site: &Site) -> Vec<Vec<Id>> {
    const MAX_SINGLE_VALUES: usize = 3;
    let is_source = |id: Id| id != site.id && !moves_bits(&work.dag, id);
    let mut sources = work.dag.cone_until(&[site.id], is_source);
    sources.retain(|&id| is_source(id) && work.dag[id].op != Op::Const);

    let mut sets = vec![sources, site.operands(work)];
    sets.extend(cuts(work, site).into_iter().filter(|cut| cut.len() == 1).take(MAX_SINGLE_VALUES));
    sets.sort();
    sets.dedup();
    sets.retain(|leaves| (1..=MAX_LEAVES).contains(&leaves.len()));
    sets
}

/// What setting one bit of a leaf does to the result.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub bit: u32,
    /// The bits that it flips, or the number that it adds.
    pub effect: u128,
}

/// One leaf's share of a linear function.
#[derive(Clone)]
pub(super) struct Share {
    pub leaf: Id,
    /// The bits of the leaf that can be one.
    pub possible: u128,
    /// One for each bit of the leaf that is not known, lowest first.
    pub columns: Vec<Column>,
}

/// A function in which the bits of the leaves act independently.
pub(super) struct Affine {
    pub width: Width,
    /// The bits of the result that matter.
    pub demand: u128,
    /// The result where every unknown bit is zero.
    pub base: u128,
    pub shares: Vec<Share>,
}

/// How the effects of single bits combine, as far as samples show.
pub(super) struct Linearity {
    pub over_xor: bool,
    /// And with nothing set where no input bit is.
    pub over_or: bool,
    pub over_add: bool,
}

struct Leaf {
    id: Id,
    width: Width,
    known_ones: u128,
    unknown: u128,
}

pub(super) struct Probe<L> {
    evaluator: Evaluator<L>,
    leaves: Vec<Leaf>,
    site: Id,
    width: Width,
    demand: u128,
}

impl<L: Lane> Probe<L> {
    pub fn new(work: &mut Workspace, site: &Site, leaves: &[Id]) -> Self {
        let evaluator = Evaluator::over(&work.dag, &[site.id], leaves);
        let describe = |&id: &Id| {
            let known = work.graph.facts(&work.dag, id).known;
            let unknown = !(known.zeros | known.ones);
            Leaf { id, width: work.dag[id].width, known_ones: known.ones.value, unknown: unknown.value }
        };
        let leaves = leaves.iter().map(describe).collect();
        Probe { evaluator, leaves, site: site.id, width: work.dag[site.id].width, demand: site.demand }
    }

    /// The site's demanded bits. `set` gives the unknown bits that are one, by a leaf's place and the lane.
    fn run(&mut self, set: impl Fn(usize, usize) -> u128) -> Batch<u128> {
        self.evaluator.run_lanes(|leaf, lane| self.leaves[leaf].known_ones ^ set(leaf, lane));
        self.evaluator.value(self.site).map(|value| value.get() & self.demand)
    }

    pub fn linearity(&mut self) -> Linearity {
        // Lane 0 sets no bit. Of each three lanes after it, two set disjoint bits and the third sets both.
        let mut rng = fastrand::Rng::with_seed(1);
        let mut inputs = vec![[0; BATCH_SIZE]; self.leaves.len()];
        for (leaf, lanes) in self.leaves.iter().zip(&mut inputs) {
            for triple in lanes[1..].as_chunks_mut().0 {
                let mut both = random::value(&mut rng, leaf.width);
                if rng.bool() {
                    both ^= rng.u128(..);
                }
                both &= leaf.unknown;
                let split = rng.u128(..);
                *triple = [both & split, both & !split, both];
            }
        }
        let results = self.run(|leaf, lane| inputs[leaf][lane]);
        let base = results[0];
        let triples: &[[u128; 3]] = results[1..].as_chunks().0;
        // A sum can be read only modulo a power of two.
        let is_low_mask = self.demand & self.demand.wrapping_add(1) == 0;
        let adds_up = |&[a, b, both]: &[u128; 3]| a.wrapping_add(b).wrapping_sub(base) & self.demand == both;
        Linearity {
            over_xor: triples.iter().all(|&[a, b, both]| a ^ b ^ base == both),
            over_or: base == 0 && triples.iter().all(|&[a, b, both]| a | b == both),
            over_add: is_low_mask && triples.iter().all(adds_up),
        }
    }

    /// The site as a map that is linear over `xor` or `or`, if it is one.
    pub fn bit_map(&mut self) -> Affine {
        self.affine(|result, base| result ^ base)
    }

    /// The site as a weighted sum of bits, if it is one.
    pub fn bit_sum(&mut self) -> Affine {
        self.affine(u128::wrapping_sub)
    }

    fn affine(&mut self, difference: fn(u128, u128) -> u128) -> Affine {
        let base = self.run(|_, _| 0)[0];
        let mut shares = Vec::new();
        for place in 0..self.leaves.len() {
            let Leaf { id, known_ones, unknown, .. } = self.leaves[place];
            let mut columns = Vec::new();
            for bits in ones_of(unknown).collect::<Vec<u32>>().chunks(BATCH_SIZE) {
                let results =
                    self.run(|leaf, lane| if leaf == place && lane < bits.len() { 1 << bits[lane] } else { 0 });
                for (&bit, result) in bits.iter().zip(results) {
                    columns.push(Column { bit, effect: difference(result, base) & self.demand });
                }
            }
            shares.push(Share { leaf: id, possible: unknown | known_ones, columns });
        }
        Affine { width: self.width, demand: self.demand, base, shares }
    }
}

impl Share {
    /// Whether bits reach more places than two diagonals give. The copies of one sign do not count, and real code has many of those.
    pub fn mixes(&self) -> bool {
        let is_run = |bits: u128| (bits | (bits - 1)).wrapping_add(1) & bits == 0;
        let mut heavy = self.live().filter(|column| column.effect.count_ones() >= 3);
        heavy.next().is_some_and(|first| !is_run(first.effect) || heavy.next().is_some())
    }

    /// The columns of the bits that have an effect.
    pub fn live(&self) -> impl Iterator<Item = Column> + Clone + '_ {
        self.columns.iter().copied().filter(|column| column.effect != 0)
    }

    /// The bits that some column affects.
    pub fn reach(&self) -> u128 {
        self.columns.iter().fold(0, |bits, column| bits | column.effect)
    }

    /// The number of ones among some bits of the leaf, at a width.
    pub fn count_ones(&self, dag: &mut Dag, bits: u128, width: Width) -> Id {
        let masked = if bits == self.possible { self.leaf } else { dag.fold_constant(Op::And, self.leaf, bits) };
        let count = dag.fold_op(Op::Ctpop, &[masked]);
        dag.fold_resize(count, width, Op::ZExt)
    }
}

/// The set of the bits that these columns are for.
pub(super) fn bits_of(columns: impl Iterator<Item = Column>) -> u128 {
    columns.map(|column| 1 << column.bit).sum()
}
