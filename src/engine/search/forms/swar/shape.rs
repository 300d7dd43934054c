//! Finding by experiment how a site treats the fields of its words: it maps each to a part of the result, or it tests or
//! measures each and reduces the outcomes to one value.

use super::layout::{Field, Layout, ROWS, Row, row_in, rows};
use crate::engine::search::forms::bits::{length, low_mask};
use crate::engine::search::ones_of;
use crate::ir::{BATCH_SIZE, Batch, Width, random};

/// What a scalar operand is while the shape is sought. It is in range as an amount, and in all but the smallest fields.
pub(super) const SCALAR: u128 = 3;

/// A site as a function of one or two words.
pub(super) struct Subject<'r> {
    /// Gives the demanded bits of the result, from the words of each lane.
    pub run: &'r mut dyn FnMut(&Batch<Row>) -> Batch<u128>,
    pub words: usize,
    /// Of the words.
    pub width: Width,
    pub result: Width,
    /// The bits of the words that it reads.
    pub live: u128,
    pub constants: &'r [u128],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reduction {
    Any,
    Count,
    First,
    Last,
}

/// The result is `none` if no field passes a test. Otherwise it is `base + step * n`, where `n` is the count of those
/// that do, or the number of the first or the last of them.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub reduction: Reduction,
    pub none: u128,
    pub base: u128,
    pub step: u128,
    /// A row that fails the test.
    pub failing: Row,
}

impl Tally {
    /// The result for a set of fields that pass.
    fn of(self, passing: u128) -> u128 {
        let n = match self.reduction {
            _ if passing == 0 => return self.none,
            Reduction::Any | Reduction::Count => passing.count_ones(),
            Reduction::First => passing.trailing_zeros(),
            Reduction::Last => passing.ilog2(),
        };
        self.base.wrapping_add(self.step.wrapping_mul(n.into()))
    }
}

pub(super) enum Kind {
    /// Each field gives this part of the result.
    Map(Vec<Field>),
    Test(Tally),
    /// The result is `base` plus a function of each field, which is zero at zero and at most `max`.
    Sum {
        base: u128,
        max: u128,
    },
}

pub(super) struct Shape {
    pub layout: Layout,
    pub kind: Kind,
}

fn word(layout: &Layout, mut row: impl FnMut(usize) -> Row) -> Row {
    let rows: Vec<Row> = (0..layout.fields.len()).map(&mut row).collect();
    [0, 1].map(|word| layout.pack(|field| rows[field][word]))
}

/// Whether each field passes, in samples that go from none of them to all. The first few have just one.
fn mixtures(fields: usize) -> Batch<u128> {
    let mut rng = fastrand::Rng::with_seed(1);
    std::array::from_fn(|lane| match lane {
        0 | 1 => 1 << lane,
        2 => 1 << (fields - 1),
        3 => 0,
        4 => low_mask(fields as u32) - 1,
        _ => (0..fields).map(|field| u128::from(rng.usize(..BATCH_SIZE * BATCH_SIZE) < lane * lane) << field).sum(),
    })
}

impl Subject<'_> {
    fn on(&mut self, mut words: impl FnMut(usize) -> Row) -> Batch<u128> {
        (self.run)(&std::array::from_fn(&mut words))
    }

    fn on_each(&mut self, words: &[Row]) -> Vec<u128> {
        let batches = words.chunks(BATCH_SIZE).flat_map(|batch| self.on(|lane| batch[lane % batch.len()]));
        batches.take(words.len()).collect()
    }

    /// Fields of any sizes that stay where they are. A field starts wherever the bits on the two sides never affect one
    /// another. That misses a change that random words seldom show, such as one to a single value.
    fn in_place(&mut self) -> Option<Shape> {
        const ROUNDS: usize = 3;
        let mut rng = fastrand::Rng::with_seed(1);
        let bits = self.width.min(self.result).bits();
        let mut starts = low_mask(bits) - 1;
        // A few rounds try each place once, and so rule out most. Those that are left then get whole batches.
        for round in 0..ROUNDS + 2 * bits as usize {
            let open: Vec<u32> = ones_of(starts).collect();
            if open.is_empty() || (round >= ROUNDS && (open.len() > bits as usize / 2 || round >= ROUNDS + open.len()))
            {
                break;
            }
            let place = |lane: usize| open[(lane + round * BATCH_SIZE) % open.len()];
            let [low, high]: [Batch<Row>; 2] = [(); 2].map(|()| std::array::from_fn(|_| [rng.u128(..), rng.u128(..)]));
            let mixed =
                |lane: usize, low: u128, high: u128| low & low_mask(place(lane)) | high & !low_mask(place(lane));
            let [of_low, of_high] = [self.on(|lane| low[lane]), self.on(|lane| high[lane])];
            let of_both = self.on(|lane| [0, 1].map(|word| mixed(lane, low[lane][word], high[lane][word])));
            for lane in (0..BATCH_SIZE).filter(|&lane| of_both[lane] != mixed(lane, of_low[lane], of_high[lane])) {
                starts &= !(1 << place(lane));
            }
        }
        let edges: Vec<u32> = [0].into_iter().chain(ones_of(starts)).chain([bits]).collect();
        let fields = edges.windows(2).map(|edge| Field { at: edge[0], size: edge[1] - edge[0] });
        let fields: Vec<Field> = fields.filter(|field| field.size > 1).collect();
        (fields.len() > 1)
            .then(|| Shape { layout: Layout { width: self.width, fields: fields.clone() }, kind: Kind::Map(fields) })
    }

    /// The layouts of equal fields that the live bits allow, the smallest fields first.
    fn layouts(&self) -> Vec<Layout> {
        let [lowest, end] = [self.live.trailing_zeros(), length(self.live)];
        let layout = |size: u32, start: u32| {
            let fields: Vec<Field> = (start..end).step_by(size as usize).map(|at| Field { at, size }).collect();
            // A compiler may have masked off idle low bits in some of the fields only.
            let is_like_first = |field: &Field| {
                field.at + size <= self.width.bits() && length(field.of(self.live)) == length(fields[0].of(self.live))
            };
            (fields.len() > 1 && fields.iter().all(is_like_first)).then_some(Layout { width: self.width, fields })
        };
        (2..=self.width.bits() / 2)
            .filter_map(|size| layout(size, lowest - lowest % size).or_else(|| layout(size, lowest)))
            .collect()
    }

    /// `alike` has the result where every field has one row.
    fn as_map(&mut self, layout: &Layout, rows: &[Row], alike: &[u128]) -> Option<Kind> {
        let count = layout.fields.len();
        // A few rows between them change every bit that any does.
        let mut varying = 0;
        let mut telling = Vec::new();
        for (&row, result) in rows.iter().zip(alike) {
            if (result ^ alike[0]) & !varying != 0 {
                varying |= result ^ alike[0];
                telling.push(row);
            }
        }
        let alone = |field: usize, row: Row| word(layout, |other| if other == field { row } else { rows[0] });
        let mut owned = Vec::new();
        for field in 0..count {
            let results = self.on(|lane| alone(field, telling[lane % telling.len()]));
            let changed = results.iter().fold(0, |bits, result| bits | result ^ alike[0]);
            if changed == 0 || owned.iter().any(|other| other & changed != 0) {
                return None;
            }
            owned.push(changed);
        }
        let step = owned[1].trailing_zeros() as i32 - owned[0].trailing_zeros() as i32;
        let size = step.unsigned_abs();
        let lowest = owned[0].trailing_zeros();
        let first = if length(owned[0]) <= lowest - lowest % size + size { lowest - lowest % size } else { lowest };
        let part = |number: usize| {
            let at = first.checked_add_signed(step * number as i32).filter(|at| at + size <= self.result.bits())?;
            (owned[number] == owned[0] >> first << at && owned[number] >> at <= low_mask(size))
                .then_some(Field { at, size })
        };
        let parts: Vec<Field> = (0..count).map(part).collect::<Option<_>>()?;
        let expected = |lane: usize| {
            (0..count).fold(alike[0] & !varying, |all, field| all | alike[row_in(lane, field)] & owned[field])
        };
        let results = self.on(|lane| word(layout, |field| rows[row_in(lane, field)]));
        (0..BATCH_SIZE).all(|lane| results[lane] == expected(lane)).then_some(Kind::Map(parts))
    }

    fn as_test(&mut self, layout: &Layout, rows: &[Row], alike: &[u128]) -> Option<Kind> {
        let other = *alike.iter().find(|&&result| result != alike[0])?;
        if alike.iter().any(|&result| result != alike[0] && result != other) {
            return None;
        }
        let passes = mixtures(layout.fields.len());
        let mut rng = fastrand::Rng::with_seed(1);
        for none in [alike[0], other] {
            let classes: [Vec<Row>; 2] = [true, false]
                .map(|fails| (0..ROWS).filter(|&row| (alike[row] == none) == fails).map(|row| rows[row]).collect());
            let mut draw = |passes: u128| classes[passes as usize][rng.usize(..classes[passes as usize].len())];
            let results = self.on(|lane| word(layout, |field| draw(passes[lane] >> field & 1)));
            let mask = self.result.mask();
            for reduction in [Reduction::Any, Reduction::Count, Reduction::First, Reduction::Last] {
                let (base, step) = match reduction {
                    Reduction::Any => (results[0], 0),
                    Reduction::Count => (none, results[0].wrapping_sub(none) & mask),
                    Reduction::First | Reduction::Last => (results[0], results[1].wrapping_sub(results[0]) & mask),
                };
                let tally = Tally { reduction, none, base, step, failing: classes[0][0] };
                if results == passes.map(|passing| tally.of(passing) & mask) {
                    return Some(Kind::Test(tally));
                }
            }
        }
        None
    }

    fn as_sum(&mut self, layout: &Layout, rows: &[Row], alike: &[u128]) -> Option<Kind> {
        let (count, mask, base) = (layout.fields.len(), self.result.mask(), alike[0]);
        let share = |row: usize| (alike[row].wrapping_sub(base) & mask) / count as u128;
        let expected =
            |lane: usize| (0..count).fold(base, |sum, field| sum.wrapping_add(share(row_in(lane, field)))) & mask;
        let results = self.on(|lane| word(layout, |field| rows[row_in(lane, field)]));
        let max = (0..ROWS).map(share).max()?;
        (max > 0 && (0..BATCH_SIZE).all(|lane| results[lane] == expected(lane))).then_some(Kind::Sum { base, max })
    }

    /// Whether the result is what the fields give one by one, on words with runs, single bits and the like. Random words
    /// never show what happens past a long run of zeros.
    fn bears_out(&mut self, Shape { layout, kind }: &Shape) -> bool {
        let mut rng = fastrand::Rng::with_seed(1);
        let words: Batch<Row> = std::array::from_fn(|lane| {
            let [a, b] = [(); 2].map(|()| random::value(&mut rng, self.width));
            [a, if lane % 2 == 0 { b } else { a ^ b }]
        });
        let background = if let Kind::Test(tally) = kind { tally.failing } else { [0; 2] };
        // Fields of one size are all tried in the first place.
        let place = |field: usize| if layout.size().is_some() { 0 } else { field };
        let alone = |field: usize| {
            let row = |lane: usize| words[lane].map(|word| layout.fields[field].of(word));
            self.on(|lane| word(layout, |other| if other == place(field) { row(lane) } else { background }))
        };
        let alone: Vec<Batch<u128>> = (0..layout.fields.len()).map(alone).collect();
        let (results, mask) = (self.on(|lane| words[lane]), self.result.mask());
        (0..BATCH_SIZE).all(|lane| {
            let mut fields = alone.iter().map(|results| results[lane]).enumerate();
            match *kind {
                Kind::Map(ref parts) => {
                    fields.all(|(field, own)| parts[place(field)].of(own) == parts[field].of(results[lane]))
                }
                Kind::Test(tally) => {
                    tally.of(fields.map(|(field, own)| u128::from(own != tally.none) << field).sum()) & mask
                        == results[lane]
                }
                Kind::Sum { base, .. } => {
                    fields.fold(base, |sum, (_, own)| sum.wrapping_add(own.wrapping_sub(base))) & mask == results[lane]
                }
            }
        })
    }

    /// Whether it is affine over GF(2), which another form is better at.
    pub fn is_linear(&mut self, layout: &Layout) -> bool {
        let mut rng = fastrand::Rng::with_seed(1);
        let rows = rows(layout.fields[0].size, self.words, self.constants);
        let at_zero = self.on(|_| [0; 2])[0];
        (0..ROWS).step_by(BATCH_SIZE).all(|first| {
            let a: Batch<Row> = std::array::from_fn(|lane| word(layout, |field| rows[row_in(first + lane, field)]));
            let b: Batch<Row> = std::array::from_fn(|_| [rng.u128(..), rng.u128(..)]);
            let [of_a, of_b] = [a, b].map(|words| self.on(|lane| words[lane]));
            let of_sum = self.on(|lane| [0, 1].map(|word| a[lane][word] ^ b[lane][word]));
            (0..BATCH_SIZE).all(|lane| of_a[lane] ^ of_b[lane] ^ at_zero == of_sum[lane])
        })
    }

    pub fn shape(&mut self) -> Option<Shape> {
        for layout in self.layouts() {
            let rows = rows(layout.fields[0].size, self.words, self.constants);
            let lows = layout.lows();
            let alike = self.on_each(&rows.iter().map(|row| row.map(|value| value * lows)).collect::<Vec<_>>());
            if alike.iter().all(|&result| result == alike[0]) {
                continue;
            }
            let kind = self.as_test(&layout, &rows, &alike);
            let kind =
                kind.or_else(|| self.as_map(&layout, &rows, &alike)).or_else(|| self.as_sum(&layout, &rows, &alike));
            if let Some(shape) = kind.map(|kind| Shape { layout, kind }).filter(|shape| self.bears_out(shape)) {
                return Some(shape);
            }
        }
        self.in_place().filter(|shape| self.bears_out(shape))
    }
}
