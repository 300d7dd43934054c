//! Normal forms over the bits of a few values: maps that are affine over GF(2), and weighted sums of bits.
//!
//! Either kind is fixed by what it does to zero and to each single bit, so the site is run on those, as a function of
//! the values in a cut, and then on random inputs to see whether it is of that kind. A map over GF(2) is rebuilt from
//! the diagonals of its matrix, each a shift and a mask, perhaps after a byte swap or a reversal.

use super::Workspace;
use super::linear::sum;
use super::recognize::cuts;
use super::site::Site;
use crate::ir::{BATCH_SIZE, Batch, Dag, Evaluator, Id, Lane, Op, Width, lane, random};
use std::collections::BTreeMap;

const MAX_DIAGONALS: usize = 8;
const MAX_LEAVES: usize = 16;

/// One value of a cut, and the site's value when each of its unknown bits alone is flipped.
struct Probe {
    leaf: Id,
    /// The bits that can be one.
    possible: u128,
    columns: Vec<(u32, u128)>,
}

/// Whether an operation only moves, masks and merges bits.
fn moves_bits(dag: &Dag, id: Id) -> bool {
    let node = &dag[id];
    let by_constant = || node.args().last().is_some_and(|&amount| dag[amount].op == Op::Const);
    matches!(node.op, Op::And | Op::Or | Op::Xor | Op::ZExt | Op::Trunc | Op::Bswap | Op::Bitreverse)
        || (matches!(node.op, Op::Shl | Op::LShr | Op::AShr | Op::Fshl | Op::Fshr) && by_constant())
}

/// The leaf's share of a map, with `turn` applied to the leaf first, at the leaf's width or else at the result's.
fn by_diagonals(
    dag: &mut Dag,
    probe: &Probe,
    (to, demand): (Width, u128),
    turn: Option<(Op, Width)>,
) -> Option<(Id, u128)> {
    let from = turn.map_or(dag[probe.leaf].width, |(_, width)| width);
    let turned = |bits: u128| turn.map_or(bits, |(op, width)| lane::binary(op, width, bits & width.mask(), 0));
    let (width, possible) = (from.max(to), turned(probe.possible));
    // By the distance that bits rotate left: the result's bits that come from below, and those from above.
    let mut diagonals: BTreeMap<u32, [u128; 2]> = BTreeMap::new();
    for &(bit, column) in probe.columns.iter().filter(|(_, column)| *column != 0) {
        let source = Some(turned(1 << bit).trailing_zeros()).filter(|&source| source < from.bits())?;
        for target in (0..to.bits()).filter(|target| column >> target & 1 == 1) {
            diagonals.entry((target + width.bits() - source) % width.bits()).or_default()
                [usize::from(target < source)] |= 1 << target;
            if diagonals.len() > MAX_DIAGONALS {
                return None;
            }
        }
    }
    let mut leaf = dag.fold_resize(probe.leaf, from, Op::ZExt);
    if let Some((op, _)) = turn {
        leaf = dag.fold_op(op, &[leaf]);
    }
    let leaf = dag.fold_resize(leaf, width, Op::ZExt);
    let (mut all, mut used) = (dag.constant(width, 0), 0);
    for (left, [up, down]) in diagonals {
        let (op, by) = match (up, down) {
            (_, 0) => (Op::Shl, left),
            (0, _) => (Op::LShr, width.bits() - left),
            _ => (Op::Fshl, left),
        };
        let amount = dag.constant(width, by.into());
        let moved = dag.fold_op(op, &[leaf, leaf, amount][3 - op.arity()..]);
        let natural = lane::evaluate(
            op,
            width,
            width,
            if op == Op::Fshl { [possible, possible, by.into()] } else { [possible, by.into(), 0] },
        );
        let masked = if natural & demand == up | down { moved } else { dag.fold_constant(Op::And, moved, up | down) };
        all = dag.fold_op(if used & (up | down) == 0 { Op::Or } else { Op::Xor }, &[all, masked]);
        used |= up | down;
    }
    Some((dag.fold_resize(all, to, Op::ZExt), used))
}

/// The number of ones among some bits of a leaf, at a width.
fn count(dag: &mut Dag, probe: &Probe, bits: u128, to: Width) -> Id {
    let masked = if bits == probe.possible { probe.leaf } else { dag.fold_constant(Op::And, probe.leaf, bits) };
    let ones = dag.fold_op(Op::Ctpop, &[masked]);
    dag.fold_resize(ones, to, Op::ZExt)
}

/// If every bit that counts flips the same one bit of the result, that is their parity.
fn parity(dag: &mut Dag, probe: &Probe, to: Width) -> Option<(Id, u128)> {
    let live: Vec<&(u32, u128)> = probe.columns.iter().filter(|(_, column)| *column != 0).collect();
    let column = live
        .get(2)
        .map(|pair| pair.1)
        .filter(|&column| column.is_power_of_two() && live.iter().all(|pair| pair.1 == column))?;
    let ones = count(dag, probe, live.iter().fold(0, |bits, (bit, _)| bits | 1 << bit), to);
    let odd = dag.fold_constant(Op::And, ones, 1);
    Some((dag.fold_constant(Op::Shl, odd, column.ilog2().into()), column))
}

fn affine_map(work: &mut Workspace, probes: &[Probe], base: u128, result: (Width, u128)) -> Option<Id> {
    let (mut all, mut used) = (work.dag.constant(result.0, 0), 0);
    for probe in probes {
        let widths = [work.dag[probe.leaf].width, result.0];
        let turns = [Op::Bswap, Op::Bitreverse].into_iter().flat_map(|op| widths.map(|width| (op, width)));
        let turns = [None].into_iter().chain(turns.filter(|&(op, width)| op.accepts(width, width)).map(Some));
        let mut spellings: Vec<(Id, u128)> =
            turns.filter_map(|turn| by_diagonals(&mut work.dag, probe, result, turn)).collect();
        spellings.extend(parity(&mut work.dag, probe, result.0));
        let (term, bits) = spellings.into_iter().min_by_key(|&(term, _)| work.price(term))?;
        all = work.dag.fold_op(if used & bits == 0 { Op::Or } else { Op::Xor }, &[all, term]);
        used |= bits;
    }
    Some(work.dag.fold_constant(Op::Xor, all, base))
}

/// Counts the bits that share the commonest weight, or with `counts_all` every bit; the rest are fields, scaled.
fn weighted_sum(dag: &mut Dag, probes: &[Probe], base: u128, to: Width, counts_all: bool) -> Option<Id> {
    let mut terms = Vec::new();
    for probe in probes {
        let sharing = |weight: u128| probe.columns.iter().filter(move |column| column.1 == weight);
        let commonest = probe
            .columns
            .iter()
            .map(|column| column.1)
            .filter(|&weight| weight != 0)
            .max_by_key(|&weight| sharing(weight).count());
        let common = commonest.filter(|&weight| sharing(weight).count() >= 3).unwrap_or(0);
        let counted = probe
            .columns
            .iter()
            .filter(|column| common != 0 && (counts_all || column.1 == common))
            .fold(0, |bits, column| bits | 1 << column.0);
        if counted != 0 {
            terms.push((count(dag, probe, counted, to), common));
        }
        // A field is keyed by how far down it is shifted, and its factor.
        let mut fields: BTreeMap<(u32, u128), u128> = BTreeMap::new();
        for &(bit, weight) in &probe.columns {
            let rest = weight.wrapping_sub(if counted >> bit & 1 == 1 { common } else { 0 }) & to.mask();
            let down = bit.saturating_sub(rest.trailing_zeros());
            let joins = |&&(by, factor): &&(u32, u128)| by <= bit && factor << (bit - by) & to.mask() == rest;
            let key = fields.keys().find(joins).copied().unwrap_or((down, to.wrap(to.signed(rest) >> (bit - down))));
            if rest != 0 {
                *fields.entry(key).or_default() |= 1 << bit;
            }
            if fields.len() > 3 {
                return None;
            }
        }
        for ((down, factor), bits) in fields {
            let moved = dag.fold_constant(Op::LShr, probe.leaf, down.into());
            let field = if bits >> down == probe.possible >> down {
                moved
            } else {
                dag.fold_constant(Op::And, moved, bits >> down)
            };
            terms.push((dag.fold_resize(field, to, Op::ZExt), factor));
        }
    }
    Some(sum(dag, to, &terms, base))
}

fn over_cut<L: Lane>(work: &mut Workspace, site: &Site, leaves: &[Id]) -> Vec<(&'static str, Id)> {
    let known: Vec<_> = leaves.iter().map(|&leaf| work.graph.facts(&work.dag, leaf).known).collect();
    let open = |at: usize| !(known[at].zeros.value | known[at].ones.value) & work.dag[leaves[at]].width.mask();
    let (dag, to) = (&work.dag, work.dag[site.id].width);
    let mut evaluator = Evaluator::<L>::over(dag, &[site.id], leaves);
    let mut evaluate = |flips: &dyn Fn(usize, usize) -> u128| {
        evaluator.run_lanes(|at, lane| known[at].ones.value ^ flips(at, lane));
        evaluator.value(site.id).map(|value| value.get() & site.demand)
    };
    // Lanes 3n+1 and 3n+2 flip disjoint bits and lane 3n+3 flips both, which tests both kinds at once.
    let mut rng = fastrand::Rng::with_seed(1);
    let trials: Vec<Batch<u128>> = (0..leaves.len())
        .map(|at| {
            let mut flips = [0; BATCH_SIZE];
            for three in flips[1..].chunks_exact_mut(3) {
                let (both, split) = (
                    (random::value(&mut rng, dag[leaves[at]].width) ^ if rng.bool() { rng.u128(..) } else { 0 })
                        & open(at),
                    rng.u128(..),
                );
                three.copy_from_slice(&[both & split, both & !split, both]);
            }
            flips
        })
        .collect();
    let values = evaluate(&|at, lane| trials[at][lane]);
    let (base, mut threes) = (values[0], values[1..].chunks_exact(3));
    let is_map = threes.clone().all(|three| three[0] ^ three[1] ^ base == three[2]);
    let is_sum = site.demand & site.demand.wrapping_add(1) == 0
        && threes.all(|three| three[0].wrapping_add(three[1]).wrapping_sub(base) & site.demand == three[2]);
    if !is_map && !is_sum {
        return Vec::new();
    }
    let mut probes: Vec<Probe> = Vec::new();
    for (at, &leaf) in leaves.iter().enumerate() {
        let bits: Vec<u32> = (0..128).filter(|bit| open(at) >> bit & 1 == 1).collect();
        let mut flipped =
            |bits: &[u32]| evaluate(&|other, lane| bits.get(lane).filter(|_| other == at).map_or(0, |bit| 1 << bit));
        let columns = bits.chunks(BATCH_SIZE).flat_map(|bits| bits.iter().copied().zip(flipped(bits))).collect();
        probes.push(Probe { leaf, possible: open(at) | known[at].ones.value, columns });
    }
    let relative = |change: &dyn Fn(u128) -> u128| -> Vec<Probe> {
        let columns = |probe: &Probe| probe.columns.iter().map(|&(bit, value)| (bit, change(value))).collect();
        probes.iter().map(|probe| Probe { columns: columns(probe), ..*probe }).collect()
    };
    let mut forms = Vec::new();
    if is_map {
        forms.extend(
            affine_map(work, &relative(&|value| value ^ base), base, (to, site.demand)).map(|term| ("bit-map", term)),
        );
    }
    if is_sum {
        let weights = relative(&|value| value.wrapping_sub(base) & site.demand);
        forms.extend(
            [false, true]
                .into_iter()
                .filter_map(|all| Some(("bit-sum", weighted_sum(&mut work.dag, &weights, base, to, all)?))),
        );
    }
    forms
}

pub(super) fn forms<L: Lane>(work: &mut Workspace, site: &Site) -> Vec<(&'static str, Id)> {
    if site.dying.len() < 3 {
        return Vec::new();
    }
    let boundary = |stops: &dyn Fn(Id) -> bool| {
        let is_leaf = |id: Id| id != site.id && stops(id);
        let mut leaves = work.dag.cone_until(&[site.id], is_leaf);
        leaves.retain(|&id| is_leaf(id) && work.dag[id].op != Op::Const);
        leaves
    };
    let mut all =
        vec![boundary(&|id| !moves_bits(&work.dag, id)), boundary(&|id| site.dying.binary_search(&id).is_err())];
    all.extend(cuts(work, site).into_iter().filter(|cut| cut.len() == 1).take(3));
    all.sort();
    all.dedup();
    all.retain(|leaves| (1..=MAX_LEAVES).contains(&leaves.len()));
    all.iter().flat_map(|leaves| over_cut::<L>(work, site, leaves)).collect()
}
