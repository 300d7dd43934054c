//! Terms for a small table: a line through its entries, a power of two along a line, a sum of two fields, or its entries as the bits of a
//! constant.

use super::bits::{keep, length, low_mask, shift, working_widths};
use super::line::{Hull, Line, Point as Entry};
use super::sum::{self, Scaled};
use crate::ir::{Dag, Id, Op, Width};
use std::collections::BTreeMap;

/// A function's results, by its argument.
pub(super) type Results = BTreeMap<u128, u128>;

/// A function of a small key. Keys without an entry do not matter.
pub(super) struct Table {
    key: Id,
    /// Of the values.
    width: Width,
    /// In order of their keys, and not empty. The values are signed, except at `i1`.
    entries: Vec<Entry>,
    /// The value for every key that is too great to have an entry, if there are such keys.
    default: Option<i128>,
}

fn as_number(width: Width, value: u128) -> i128 {
    if width == Width::BOOL { value as i128 } else { width.signed(value) }
}

/// The narrowest of `width` and the machine words that holds so many bits.
fn width_for(bits: u32, width: Width) -> Option<Width> {
    working_widths(width).find(|width| bits <= width.bits())
}

impl Table {
    pub fn new(key: Id, width: Width, entries: impl IntoIterator<Item = (u128, u128)>, default: Option<u128>) -> Table {
        let entries =
            entries.into_iter().map(|(key, value)| Entry { key: key as i128, value: as_number(width, value) });
        Table { key, width, entries: entries.collect(), default: default.map(|value| as_number(width, value)) }
    }

    fn first(&self) -> Entry {
        self.entries[0]
    }

    fn last(&self) -> Entry {
        self.entries[self.entries.len() - 1]
    }

    /// `slope * key + offset`, at a width.
    fn before_shift(&self, dag: &mut Dag, line: Line, width: Width) -> Id {
        let term = dag.fold_resize(self.key, width, Op::ZExt);
        sum::build(dag, width, &[Scaled { term, factor: width.wrap(line.slope) }], width.wrap(line.offset))
    }

    fn by_lines(&self, dag: &mut Dag) -> Vec<Id> {
        let ends = [self.first().value, self.last().value];
        let is_signed = ends.iter().any(|&value| value < 0);
        let magnitude = length(ends[0].unsigned_abs().max(ends[1].unsigned_abs())) + u32::from(is_signed);
        let build = |line: Line| {
            let width = width_for(magnitude + line.shift, self.width.max(Width::of(2)))?;
            let sum = self.before_shift(dag, line, width);
            let value = dag.fold_constant(if is_signed { Op::AShr } else { Op::LShr }, sum, line.shift.into());
            Some(dag.fold_resize(value, self.width, Op::ZExt))
        };
        Hull::of(&self.entries).iter().flat_map(Hull::simplest_lines).filter_map(build).collect()
    }

    /// Values that rise and start again, as remainders do, as the top bits of a product that wraps round.
    fn by_wrapping_line(&self, dag: &mut Dag) -> Option<Vec<Id>> {
        let bits = length(
            self.entries
                .iter()
                .map(|entry| u128::try_from(entry.value).ok())
                .try_fold(0, |all, value| Some(all | value?))?,
        );
        let mut unwrapped = self.entries.clone();
        for at in 1..unwrapped.len() {
            let rise = (self.entries[at].value - self.entries[at - 1].value).rem_euclid(1 << bits);
            unwrapped[at].value = unwrapped[at - 1].value + rise;
        }
        let shift = Width::I32.bits().checked_sub(bits).filter(|_| bits > 0)?;
        let build = |line: Line| {
            let product = self.before_shift(dag, line, Width::I32);
            let value = dag.fold_constant(Op::LShr, product, shift.into());
            dag.fold_resize(value, self.width, Op::ZExt)
        };
        Some(Hull::of(&unwrapped)?.lines(shift).into_iter().map(build).collect())
    }

    /// The key plus a multiple of a line, as a remainder is, or a number in packed decimal.
    fn by_key_and_line(&self, dag: &mut Dag) -> Vec<Id> {
        let start = self.first().value - self.first().key;
        let excess = |entry: &Entry| entry.value - entry.key - start;
        let unit = self.entries.iter().map(excess).fold(0, num_integer::gcd) * excess(&self.last()).signum();
        if unit.abs() < 2 {
            return Vec::new();
        }
        let quotients = Table {
            entries: self.entries.iter().map(|entry| Entry { value: excess(entry) / unit, ..*entry }).collect(),
            ..*self
        };
        let key = Scaled { term: dag.fold_resize(self.key, self.width, Op::ZExt), factor: 1 };
        let lines = quotients.by_lines(dag);
        lines
            .into_iter()
            .map(|term| {
                sum::build(
                    dag,
                    self.width,
                    &[key, Scaled { term, factor: self.width.wrap(unit) }],
                    self.width.wrap(start),
                )
            })
            .collect()
    }

    /// The forms that have solved constants, and suit any number of entries.
    pub fn by_arithmetic(&self, dag: &mut Dag) -> Vec<Id> {
        let mut terms = self.by_lines(dag);
        if terms.is_empty() && self.width != Width::BOOL {
            terms.extend(self.by_wrapping_line(dag).unwrap_or_default());
            terms.extend(self.by_key_and_line(dag));
        }
        terms
    }

    /// `(factor << line) + addend`, which covers single bits and masks.
    fn by_power(&self, dag: &mut Dag, addend: i128) -> Option<Id> {
        let power = |entry: &Entry| self.width.wrap(entry.value - addend);
        let least_zeros = self.entries.iter().map(power).min_by_key(|power| power.trailing_zeros())?;
        let factor = least_zeros.checked_shr(least_zeros.trailing_zeros())?;
        let exponent = |entry: &Entry| {
            let zeros = power(entry).trailing_zeros();
            let is_multiple = zeros < self.width.bits() && (factor << zeros) & self.width.mask() == power(entry);
            is_multiple.then_some(Entry { value: zeros.into(), ..*entry })
        };
        let exponents = Table { entries: self.entries.iter().map(exponent).collect::<Option<_>>()?, ..*self };
        let operands = [dag.constant(self.width, factor), *exponents.by_lines(dag).first()?];
        let power = dag.fold_op(Op::Shl, &operands);
        Some(dag.fold_constant(Op::Add, power, self.width.wrap(addend)))
    }

    /// `a * low + b * high + c`, where `low` is the key's `low_bits` lowest bits and `high` is the key shifted `down`.
    fn by_two_fields(&self, dag: &mut Dag, low_bits: u32, down: u32) -> Option<Id> {
        let low = |entry: &Entry| entry.key % (1 << low_bits);
        let high = |entry: &Entry| entry.key >> down;
        let first = self.first();
        let beside = self.entries.iter().find(|entry| high(entry) == high(&first) && low(entry) != low(&first))?;
        let low_factor = (beside.value - first.value) / (low(beside) - low(&first));
        let rest = |entry: &Entry| entry.value - low_factor * low(entry);
        let above = self.entries.iter().find(|entry| high(entry) != high(&first))?;
        let high_factor = (rest(above) - rest(&first)) / (high(above) - high(&first));
        let constant = rest(&first) - high_factor * high(&first);
        if self.entries.iter().any(|entry| rest(entry) != high_factor * high(entry) + constant) {
            return None;
        }
        let fields = [dag.fold_constant(Op::And, self.key, low_mask(low_bits)), shift(dag, self.key, -(down as i32))];
        let [low, high] = fields.map(|field| dag.fold_resize(field, self.width, Op::ZExt));
        let terms = [
            Scaled { term: low, factor: self.width.wrap(low_factor) },
            Scaled { term: high, factor: self.width.wrap(high_factor) },
        ];
        Some(sum::build(dag, self.width, &terms, self.width.wrap(constant)))
    }

    /// A set whose members are too far apart for one constant, as the union of those on each side of its widest gap.
    fn by_two_sets(&self, dag: &mut Dag, outside: i128) -> Option<Id> {
        let members: Vec<usize> = (0..self.entries.len()).filter(|&at| self.entries[at].value != outside).collect();
        let gap = members.windows(2).max_by_key(|pair| self.entries[pair[1]].key - self.entries[pair[0]].key)?;
        let (lower, upper) = self.entries.split_at(gap[1]);
        let mut test =
            |entries: &[Entry]| Table { entries: entries.to_vec(), ..*self }.guarded(dag, outside, false).pop();
        let tests = [test(lower)?, test(upper)?];
        Some(dag.fold_op(if outside == 0 { Op::Or } else { Op::And }, &tests))
    }

    /// Each entry less the least, in `stride` bits of a constant, counting from the key `origin`.
    fn by_constant(&self, dag: &mut Dag, origin: i128, rounds_up: bool) -> Option<Id> {
        let least = self.entries.iter().map(|entry| entry.value).min()?;
        let greatest = self.entries.iter().map(|entry| entry.value).max()?;
        // The least is taken off only if that saves bits.
        let bits_from = |base: i128| length((greatest - base) as u128).max(1);
        let base = if least >= 0 && (bits_from(0) == bits_from(least) || rounds_up) { 0 } else { least };
        let bits = bits_from(base);
        let stride = if rounds_up { bits.next_power_of_two() } else { bits };
        let size = (self.last().key - origin + 1) as u32 * stride;
        let width = width_for(size, self.width.max(dag[self.key].width))?;
        let field = |entry: &Entry| ((entry.value - base) as u128) << ((entry.key - origin) as u32 * stride);
        let constant = dag.constant(width, self.entries.iter().map(field).sum());

        let index = dag.fold_constant(Op::Add, self.key, origin.wrapping_neg() as u128);
        let index = dag.fold_resize(index, width, Op::ZExt);
        let amount = sum::build(dag, width, &[Scaled { term: index, factor: stride.into() }], 0);
        let shifted = dag.fold_op(Op::LShr, &[constant, amount]);
        let value = dag.fold_resize(shifted, self.width, Op::ZExt);
        let value = dag.fold_constant(Op::And, value, low_mask(bits));
        Some(dag.fold_constant(Op::Add, value, self.width.wrap(base)))
    }

    /// The terms that are right on the entries, whatever they give elsewhere.
    fn on_entries(&self, dag: &mut Dag) -> Vec<Id> {
        if self.entries.iter().all(|entry| entry.value == self.first().value) {
            return vec![dag.constant(self.width, self.width.wrap(self.first().value))];
        }
        let mut terms = self.by_arithmetic(dag);
        for addend in [0, -1] {
            terms.extend(self.by_power(dag, addend));
        }
        for origin in [0, self.first().key] {
            for rounds_up in [false, true] {
                terms.extend(self.by_constant(dag, origin, rounds_up));
            }
        }
        terms
    }

    /// A range check, and `outside` for the keys beyond it. Inside are the entries from the first to the last that have
    /// some other value; or from zero, which saves a subtraction.
    fn guarded(&self, dag: &mut Dag, outside: i128, from_zero: bool) -> Vec<Id> {
        let is_inside = |entry: &Entry| entry.value != outside;
        let Some(last) = self.entries.iter().rposition(is_inside) else { return Vec::new() };
        let first = if from_zero { 0 } else { self.entries.iter().position(is_inside).unwrap_or(0) };
        let inside = Table { entries: self.entries[first..=last].to_vec(), default: None, ..*self };
        let origin = if from_zero { 0 } else { inside.first().key };
        let index = dag.fold_constant(Op::Add, self.key, origin.wrapping_neg() as u128);
        if (inside.last().key - origin) as u128 == dag[index].width.mask() {
            return Vec::new();
        }
        let is_in_range = dag.fold_constant(Op::Ult, index, (inside.last().key - origin + 1) as u128);
        let outside = dag.constant(self.width, self.width.wrap(outside));
        inside.on_entries(dag).into_iter().map(|term| dag.fold_op(Op::Select, &[is_in_range, term, outside])).collect()
    }

    /// The same function of a few bits of the key, if those decide it. Where few keys matter, they often do.
    fn by_field(&self, dag: &mut Dag, lowest: u32, bits: u32) -> Option<Table> {
        let mut values = BTreeMap::new();
        for entry in &self.entries {
            let field = (entry.key >> lowest) & low_mask(bits) as i128;
            if *values.entry(field).or_insert(entry.value) != entry.value {
                return None;
            }
        }
        let key = shift(dag, self.key, -(lowest as i32));
        let key = keep(dag, key, low_mask(length(self.last().key as u128)) >> lowest, low_mask(bits));
        Some(Table { key, entries: values.into_iter().map(|(key, value)| Entry { key, value }).collect(), ..*self })
    }

    pub fn build(&self, dag: &mut Dag) -> Vec<Id> {
        let mut terms = Vec::new();
        let outside = self.default.unwrap_or(self.last().value);
        for from_zero in [true, false] {
            terms.extend(self.guarded(dag, outside, from_zero));
        }
        if self.width == Width::BOOL {
            terms.extend(self.by_two_sets(dag, outside));
        }
        if self.default.is_some() {
            return terms;
        }
        terms.extend(self.on_entries(dag));
        let key_bits = length(self.last().key as u128);
        for down in 1..key_bits {
            terms.extend((1..=down).filter_map(|low_bits| self.by_two_fields(dag, low_bits, down)));
        }
        let mut fields = (1..key_bits).flat_map(|bits| (0..=key_bits - bits).map(move |lowest| (lowest, bits)));
        if let Some(smaller) = fields.find_map(|(lowest, bits)| self.by_field(dag, lowest, bits)) {
            terms.extend(smaller.on_entries(dag));
        }
        terms
    }
}

/// A staircase of a few steps, as a sum of comparisons. `results` are by the value of `leaf`.
pub(super) fn by_thresholds(dag: &mut Dag, leaf: Id, results: &Results, width: Width) -> Vec<Id> {
    const MAX_STEPS: usize = 5;
    let Some(&start) = results.values().next() else { return Vec::new() };
    let mut level = start;
    let mut steps = Vec::new();
    for (&value, &result) in results {
        if result != level {
            steps.push((value, result.wrapping_sub(level)));
            level = result;
        }
    }
    if steps.len() > MAX_STEPS || width == Width::BOOL {
        return Vec::new();
    }
    let bits = length(results.keys().copied().next_back().unwrap_or(0));
    let mut spellings = [Vec::new(), Vec::new()];
    for (threshold, factor) in steps {
        let below = dag.constant_like(leaf, threshold - 1);
        let is_past = dag.fold_op(Op::Ult, &[below, leaf]);
        spellings[0].push(Scaled { term: dag.fold_resize(is_past, width, Op::ZExt), factor });
        // A value with room above it is past a threshold where a sum carries into that room.
        if bits < width.bits() {
            let wide = dag.fold_resize(leaf, width, Op::ZExt);
            let sum = dag.fold_constant(Op::Add, wide, (1 << bits) - threshold);
            spellings[1].push(Scaled { term: shift(dag, sum, -(bits as i32)), factor });
        }
    }
    spellings.iter().filter(|terms| !terms.is_empty()).map(|terms| sum::build(dag, width, terms, start)).collect()
}
