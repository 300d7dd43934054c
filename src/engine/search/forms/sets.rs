//! Tests for a small set, such as a class of characters. Members that come in pairs one bit apart, as letters do, are
//! tested once with that bit set. What is left is a few ranges, or the bits of a constant.

use super::bits::{cheapest, length};
use super::table::{Results, Table};
use crate::engine::search::Workspace;
use crate::ir::{Dag, Id, Op, Width};
use std::collections::BTreeMap;

/// A constant's bits are cheaper than more ranges than this.
const MAX_RANGES: usize = 3;
/// Fewer pairs do not pay for setting their bit.
const MIN_PAIRS: usize = 2;

/// Whether each key is a member. A key without an entry does not matter, but none past the last is a member.
type Set = BTreeMap<u128, bool>;

#[derive(Clone, Copy)]
struct Range {
    first: u128,
    last: u128,
}

fn ranges(set: &Set) -> Vec<Range> {
    let mut ranges: Vec<Range> = Vec::new();
    let mut follows_member = false;
    for (&key, &is_member) in set {
        match ranges.last_mut() {
            Some(range) if is_member && follows_member => range.last = key,
            _ if is_member => ranges.push(Range { first: key, last: key }),
            _ => {}
        }
        follows_member = is_member;
    }
    ranges
}

fn by_ranges(dag: &mut Dag, key: Id, ranges: &[Range]) -> Option<Id> {
    if ranges.len() > MAX_RANGES {
        return None;
    }
    if let [low, high] = ranges
        && low.first == low.last
        && high.first == high.last
        && (high.first - low.first).is_power_of_two()
    {
        let offset = dag.fold_constant(Op::Add, key, low.first.wrapping_neg());
        let other_bits = dag.fold_constant(Op::And, offset, !(high.first - low.first));
        return Some(dag.fold_constant(Op::Eq, other_bits, 0));
    }
    let mut any = dag.truth(false);
    for range in ranges {
        let is_inside = if range.first == range.last {
            dag.fold_constant(Op::Eq, key, range.first)
        } else {
            let offset = dag.fold_constant(Op::Add, key, range.first.wrapping_neg());
            dag.fold_constant(Op::Ult, offset, range.last - range.first + 1)
        };
        any = dag.fold_op(Op::Or, &[any, is_inside]);
    }
    Some(any)
}

fn cheapest_test(work: &mut Workspace, key: Id, set: &Set) -> Option<Id> {
    let mut terms = Vec::from_iter(by_ranges(&mut work.dag, key, &ranges(set)));
    if !set.is_empty() {
        let entries: Results = set.iter().map(|(&key, &is_member)| (key, is_member.into())).collect();
        terms.extend(Table::new(key, Width::BOOL, entries, Some(0)).build(&mut work.dag));
    }
    cheapest(work, terms)
}

/// The test that treats the members alike which differ only in `bit`.
fn by_pairs(work: &mut Workspace, key: Id, set: &Set, bit: u128) -> Option<Id> {
    let is_member = |key: u128| set.get(&key) == Some(&true);
    let is_paired = |key: u128| is_member(key | bit) && is_member(key & !bit);
    let pairs: Set = set.keys().map(|&key| (key | bit, is_paired(key))).collect();
    if pairs.values().filter(|&&is_pair| is_pair).count() < MIN_PAIRS {
        return None;
    }
    let mut others = set.clone();
    others.retain(|&key, _| !is_paired(key));
    let with_bit = work.dag.fold_constant(Op::Or, key, bit);
    let tests = [cheapest_test(work, with_bit, &pairs)?, cheapest_test(work, key, &others)?];
    Some(work.dag.fold_op(Op::Or, &tests))
}

/// A term for a table of truth values. `outside` is the value of every key past the last entry.
pub(super) fn build(work: &mut Workspace, key: Id, entries: &Results, outside: u128) -> Option<Id> {
    let set: Set = entries.iter().map(|(&key, &value)| (key, value != outside)).collect();
    let key_bits = length(ranges(&set).last()?.last);
    // In a whole register, a difference needs no mask before it is compared.
    let widened = work.dag.fold_resize(key, work.dag[key].width.max(Width::I32), Op::ZExt);
    let mut terms = Vec::new();
    for key in [key, widened] {
        terms.extend(cheapest_test(work, key, &set));
        terms.extend((0..key_bits).filter_map(|place| by_pairs(work, key, &set, 1 << place)));
    }
    let is_member = cheapest(work, terms)?;
    Some(if outside == 0 { is_member } else { work.dag.fold_not(is_member) })
}
