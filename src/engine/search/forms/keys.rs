//! Reading a site as a small table. Its *key* is a small function of one value: the value itself, a field of it, or a
//! count of its bits. The site is run on every small value, on those near its constants and on words of every shape, and
//! a key stands if it decides the result on all of them.

use super::bits::{demanded_bits, length, low_mask};
use super::table::{self, Results, Table};
use super::{DEAR, sets};
use crate::engine::search::site::Site;
use crate::engine::search::{Workspace, has_lane};
use crate::ir::{BATCH_SIZE, Dag, Evaluator, Id, Lane, Op, Width, lane};
use rustc_hash::FxHashSet;

/// Keys from this up share one entry, as the default of a `switch` does.
pub(super) const MAX_KEYS: u128 = 256;

/// One operation on the way from the leaf to a key.
#[derive(Clone, Copy)]
enum Step {
    /// With a constant for its second operand, if it has one.
    Apply(Op, u128),
    /// Complements a negative value, so that its sign bits are leading zeros.
    FoldSign,
}

/// A few steps that are applied to the leaf in turn.
struct Key(Vec<Step>);

impl Key {
    fn all(width: Width, demanded: u128) -> Vec<Key> {
        use Step::{Apply, FoldSign};
        let lowest = demanded.trailing_zeros();
        let mut field = vec![Apply(Op::LShr, lowest.into())];
        if length(demanded) < width.bits() {
            field.push(Apply(Op::And, low_mask(length(demanded >> lowest))));
        }
        let complement = Apply(Op::Xor, width.mask());
        let mut keys = vec![Key(field), Key(vec![complement, Apply(Op::Cttz, 0)])];
        keys.extend([Op::Ctpop, Op::Ctlz, Op::Cttz].map(|count| Key(vec![Apply(count, 0)])));
        let before_ctlz = [Apply(Op::Or, 1), complement, Apply(Op::Add, width.mask()), Apply(Op::USubSat, 1), FoldSign];
        keys.extend(before_ctlz.map(|first| Key(vec![first, Apply(Op::Ctlz, 0)])));
        keys
    }

    fn of(&self, value: u128, width: Width) -> u128 {
        self.0.iter().fold(value, |value, &step| match step {
            Step::Apply(op, constant) => lane::binary(op, width, value, constant),
            Step::FoldSign => value ^ lane::binary(Op::AShr, width, value, width.value() - 1),
        })
    }

    fn build(&self, dag: &mut Dag, mut term: Id) -> Id {
        for &step in &self.0 {
            term = match step {
                Step::Apply(op, _) if op.arity() == 1 => dag.fold_op(op, &[term]),
                Step::Apply(op, constant) => dag.fold_constant(op, term, constant),
                Step::FoldSign => {
                    let sign = dag.fold_constant(Op::AShr, term, dag[term].width.value() - 1);
                    dag.fold_op(Op::Xor, &[term, sign])
                }
            };
        }
        term
    }

    /// The results by the key's value, if it decides them.
    fn tabulate(&self, by_leaf: &Results, width: Width) -> Option<Results> {
        let mut by_key = Results::new();
        for (&value, &result) in by_leaf {
            if *by_key.entry(self.of(value, width).min(MAX_KEYS)).or_insert(result) != result {
                return None;
            }
        }
        Some(by_key)
    }
}

/// The values of the leaf to try. The most varied come first, since they rule out most sites.
fn trial_values(dag: &Dag, site: Id, leaf: Id, demanded: u128) -> Vec<u128> {
    let width = dag[leaf].width;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut values: Vec<u128> = (0..BATCH_SIZE).map(|_| rng.u128(..)).collect();
    for bit in (0..width.bits()).map(|place| 1u128 << place) {
        let any = rng.u128(..);
        let shapes = [bit, bit - 1, bit + 1, bit | (any & (bit - 1)), bit | (any & !(bit - 1))];
        values.extend(shapes.into_iter().flat_map(|value| [value, !value]));
    }
    values.extend((0..=MAX_KEYS).map(|key| key << demanded.trailing_zeros()));
    for id in dag.cone_until(&[site], |id| id == leaf) {
        if dag[id].op.is_comparison() {
            let bounds = dag[id].args().iter().filter_map(|&arg| dag[arg].constant());
            values.extend(bounds.flat_map(|bound| [bound.wrapping_sub(1), bound, bound.wrapping_add(1)]));
        }
    }
    values.into_iter().map(|value| value & width.mask()).collect()
}

/// The conditions of the care set that depend on the inputs only through `leaf`.
fn conditions_on(work: &Workspace, leaf: Id) -> Vec<Id> {
    let is_decided = |&condition: &Id| {
        let cone = work.dag.cone_until(&[condition], |id| id == leaf);
        cone.into_iter().all(|id| id == leaf || work.dag[id].op != Op::Input)
    };
    work.care.iter().copied().filter(is_decided).collect()
}

/// The site's results on the trial values that are in the care set, unless there are too many for a table.
fn results<L: Lane>(work: &mut Workspace, site: &Site, leaf: Id, demanded: u128) -> Option<Results> {
    /// A count has at most this many values.
    const MAX_RESULTS: usize = 65;
    let facts = work.graph.facts(&work.dag, leaf);
    let constraints = facts.to_constraints();
    let mut values = trial_values(&work.dag, site.id, leaf, demanded);
    for value in &mut values {
        *value = (*value & !constraints.zeros) | constraints.ones;
    }
    let mut seen = FxHashSet::default();
    values.retain(|&value| constraints.admits(facts.width(), value) && seen.insert(value));

    let conditions = conditions_on(work, leaf);
    let mut evaluator = Evaluator::<L>::over(&work.dag, &[&conditions[..], &[site.id]].concat(), &[leaf]);
    let is_narrow = demanded >> demanded.trailing_zeros() < MAX_KEYS || facts.unsigned.max.value < MAX_KEYS;
    let mut by_leaf = Results::new();
    let mut distinct = FxHashSet::default();
    for batch in values.chunks(BATCH_SIZE) {
        evaluator.run_lanes(|_, lane| batch[lane % batch.len()]);
        let cared = evaluator.lanes_where(&conditions);
        for lane in (0..batch.len()).filter(|&lane| has_lane(cared, lane)) {
            let result = evaluator.value(site.id)[lane].get() & site.demand;
            by_leaf.insert(batch[lane], result);
            distinct.insert(result);
        }
        if distinct.len() > MAX_RESULTS && !is_narrow {
            return None;
        }
    }
    (distinct.len() > 1).then_some(by_leaf)
}

/// Terms for a site that depends on the inputs only through `leaf`.
pub(super) fn build<L: Lane>(work: &mut Workspace, site: &Site, leaf: Id) -> Vec<Id> {
    let width = work.dag[site.id].width;
    let leaf_width = work.dag[leaf].width;
    let demanded = demanded_bits(work, site, leaf);
    if demanded.count_ones() < 3 || width > Width::I64 {
        return Vec::new();
    }
    let Some(by_leaf) = results::<L>(work, site, leaf, demanded) else { return Vec::new() };
    let mut terms = table::by_thresholds(&mut work.dag, leaf, &by_leaf, width);
    for key in Key::all(leaf_width, demanded) {
        let Some(mut entries) = key.tabulate(&by_leaf, leaf_width) else { continue };
        let default = entries.remove(&MAX_KEYS);
        let Some((_, &last_value)) = entries.last_key_value() else { continue };
        let key = key.build(&mut work.dag, leaf);
        terms.extend(Table::new(key, width, entries.clone(), default).build(&mut work.dag));
        if width == Width::BOOL && site.saving >= DEAR {
            terms.extend(sets::build(work, key, &entries, default.unwrap_or(last_value)));
        }
    }
    terms
}

/// Terms with solved constants, for a site that divides a function of `leaf`. The range of that is run whole, or if it is long,
/// at both ends, where the errors of a line are greatest.
pub(super) fn over_range<L: Lane>(work: &mut Workspace, site: &Site, leaf: Id) -> Vec<Id> {
    const MAX_KEYS: u128 = 1 << 24;
    const END: u128 = 1 << 13;
    let read = low_mask(length(demanded_bits(work, site, leaf)));
    let range = work.graph.facts(&work.dag, leaf).unsigned;
    let (key, least, greatest) = if range.max.value <= read {
        (leaf, range.min.value, range.max.value)
    } else {
        (work.dag.fold_constant(Op::And, leaf, read), 0, read)
    };
    let width = work.dag[site.id].width;
    if greatest >= MAX_KEYS || least >= greatest || width > Width::I64 {
        return Vec::new();
    }
    let middle = (least + END).min(greatest + 1);
    let keys: Vec<u128> = (least..middle).chain(middle.max(greatest.saturating_sub(END))..=greatest).collect();
    let conditions = if key == leaf { conditions_on(work, leaf) } else { Vec::new() };
    let mut evaluator = Evaluator::<L>::over(&work.dag, &[&conditions[..], &[site.id]].concat(), &[leaf]);
    let mut entries = Vec::new();
    for batch in keys.chunks(BATCH_SIZE) {
        evaluator.run_lanes(|_, lane| batch[lane % batch.len()]);
        let cared = evaluator.lanes_where(&conditions);
        let results =
            batch.iter().zip(evaluator.value(site.id)).map(|(&key, result)| (key, result.get() & site.demand));
        entries.extend(results.enumerate().filter(|&(lane, _)| has_lane(cared, lane)).map(|(_, entry)| entry));
    }
    work.prover.meter.charge(keys.len() as u64 / 16);
    if entries.is_empty() { Vec::new() } else { Table::new(key, width, entries, None).by_arithmetic(&mut work.dag) }
}
