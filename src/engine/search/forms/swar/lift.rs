//! From a term for one field to a term for all the fields of a word.
//!
//! Each value of the narrow term is run on samples, field by field, which says what its word must be. The forms of its
//! operator are tried on the words of its operands, and the cheapest that gives those values is kept. So a carry is held
//! back, and a shifted bit masked, only where it would do harm.

use super::bench::{Bench, Flags, Operands, Place};
use super::layout::{Layout, ROWS, row_in, rows};
use crate::engine::analysis::{self, Demand, Facts};
use crate::engine::cost::Target;
use crate::engine::search::forms::bits::low_mask;
use crate::engine::search::forms::truth::TruthTable;
use crate::engine::search::ones_of;
use crate::ir::{BATCH_SIZE, Dag, Evaluator, Id, IdMap, Node, Op, Width, random};

/// The most bits of a field whose every value is tried, and of a test that is built as logic.
const MAX_TABLE_BITS: u32 = 12;
const MAX_LOGIC_BITS: usize = 6;

/// A function of one field. Its inputs are that field of each word, and then any scalar.
pub(super) struct Narrow {
    pub dag: Dag,
    pub widths: Vec<Width>,
    pub words: usize,
}

impl Narrow {
    /// The same terms for a field of another size. A constant at an end of the range stays there.
    fn resized(&self, root: Id, size: Width) -> Option<(Dag, IdMap<Id>)> {
        let own = self.widths[0];
        let ends = |width: Width| [width.mask(), width.sign_bit(), width.sign_bit() - 1];
        let mut dag = self.dag.sibling();
        let mut ids = IdMap::default();
        for id in self.dag.cone(&[root]) {
            let mut node = self.dag[id].map(|arg| ids[&arg]);
            let is_scalar = node.op == Op::Input && node.imm as usize >= self.words;
            if node.width == own && !is_scalar {
                node.width = size;
            }
            if let Some(value) = node.constant() {
                node.imm = ends(own).iter().position(|&end| end == value).map_or(value, |at| ends(size)[at]);
            }
            ids.insert(id, dag.is_well_typed(&node).then(|| dag.add(node))?);
        }
        Some((dag, ids))
    }
}

/// The words for a value of the narrow term.
#[derive(Clone, Copy)]
struct Lifted {
    /// It is right in the bits that are demanded.
    cheapest: Id,
    /// It has zeros in the others.
    clean: Id,
    /// The value as one number, if it is the same in every field.
    scalar: Option<Id>,
}

pub(super) struct Lifter<'n> {
    pub bench: Bench<'n>,
    narrow: &'n Narrow,
    /// For each sample, the word of each value. A test fills the fields where it holds.
    expected: IdMap<Vec<u128>>,
    demands: IdMap<u128>,
    /// The terms of the values that depend on no field, at their own widths.
    scalars: IdMap<Id>,
    values: IdMap<Lifted>,
    tests: IdMap<Vec<Flags>>,
}

/// The inputs of a bench, for each sample. Between the slots are random bits.
fn samples(narrow: &Narrow, root: Id, slots: &Layout, sizes: &[u32]) -> Vec<Vec<u128>> {
    let constants: Vec<u128> =
        narrow.dag.cone(&[root]).into_iter().filter_map(|id| narrow.dag[id].constant()).collect();
    let rows: Vec<_> = sizes.iter().map(|&size| rows(size, narrow.words, &constants)).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let sample = |sample: usize| {
        let word = |word: usize| slots.pack(|field| rows[field][row_in(sample, field)][word]);
        let mut inputs: Vec<u128> =
            (0..narrow.words).map(|at| word(at) | rng.u128(..) & slots.width.mask() & !slots.bits()).collect();
        for &width in &narrow.widths[narrow.words..] {
            let choices = [rows[0][sample][0], rng.u128(..u128::from(sizes[0])), random::value(&mut rng, width)];
            inputs.push(choices[sample % choices.len()] & width.mask());
        }
        inputs
    };
    (0..ROWS).map(sample).collect()
}

impl<'n> Lifter<'n> {
    /// Lifts every value under `root` that it can. `sizes` are those of the fields, which may be less than their slots'.
    pub fn new(narrow: &'n Narrow, root: Id, slots: &Layout, sizes: &[u32], target: &'n Target) -> Option<Self> {
        let mut samples = samples(narrow, root, slots, sizes);
        let cone = narrow.dag.cone(&[root]);
        // A scalar amount that is out of range makes the source poison.
        if cone.iter().any(|&id| narrow.dag[id].op.is_shift() && narrow.dag[narrow.dag[id].operands[1]].op != Op::Const)
        {
            samples
                .iter_mut()
                .flat_map(|inputs| &mut inputs[narrow.words..])
                .for_each(|scalar| *scalar %= u128::from(sizes[0]));
        }
        let mut expected: IdMap<Vec<u128>> = cone.iter().map(|&id| (id, vec![0; ROWS])).collect();
        for (slot, &size) in slots.fields.iter().zip(sizes) {
            let (dag, ids) = narrow.resized(root, Width::of(size))?;
            let mut evaluator = Evaluator::<u128>::new(&dag, &[ids[&root]]);
            for (batch, inputs) in samples.chunks(BATCH_SIZE).enumerate() {
                evaluator.run_lanes(|input, lane| {
                    if input < narrow.words { slot.of(inputs[lane][input]) } else { inputs[lane][input] }
                });
                for (&id, words) in &mut expected {
                    let is_test = narrow.dag[id].width == Width::BOOL;
                    for (word, &value) in words[batch * BATCH_SIZE..].iter_mut().zip(evaluator.value(ids[&id])) {
                        *word |= (if is_test { value.wrapping_neg() } else { value }) << slot.at & slot.bits();
                    }
                }
            }
        }
        let mut facts: IdMap<Facts> = IdMap::default();
        for &id in &cone {
            facts.insert(id, Facts::of(&narrow.dag[id], &narrow.dag, |arg| facts[&arg]));
        }
        let operations: Vec<Id> = cone.iter().copied().filter(|&id| narrow.dag[id].op.arity() > 0).collect();
        let demands = analysis::demands(&narrow.dag, &operations, &[Demand::whole(&narrow.dag, root)], &facts);
        let bench = Bench::new(slots.clone(), target, samples);
        let (scalars, values, tests) = Default::default();
        let mut lifter = Lifter { bench, narrow, expected, demands, scalars, values, tests };
        for id in cone {
            lifter.lift(id);
        }
        Some(lifter)
    }

    /// The word for a value, with zeros in the rest of its slots.
    pub fn word(&self, id: Id) -> Option<Id> {
        Some(self.values.get(&id)?.clean)
    }

    /// The same with anything there.
    pub fn loose_word(&self, id: Id) -> Option<Id> {
        Some(self.values.get(&id)?.cheapest)
    }

    pub fn flags(&self, test: Id) -> Vec<Flags> {
        self.tests.get(&test).cloned().unwrap_or_default()
    }

    fn lift(&mut self, id: Id) {
        let node = self.narrow.dag[id];
        let is_word = node.op == Op::Input && (node.imm as usize) < self.narrow.words;
        if is_word {
            let word = self.bench.dag.input(self.bench.slots.width, node.imm as usize);
            self.values.insert(id, Lifted { cheapest: word, clean: word, scalar: None });
            return;
        }
        if node.op != Op::Load && node.args().iter().all(|arg| self.scalars.contains_key(arg)) {
            let scalar = self.bench.dag.fold(node.map(|arg| self.scalars[&arg]));
            self.scalars.insert(id, scalar);
        }
        if node.width == Width::BOOL {
            let words = self.test_candidates(id);
            self.keep_flags(id, words);
        }
        let words = self.value_candidates(id);
        self.keep_word(id, words);
    }

    fn keep_word(&mut self, id: Id, mut words: Vec<Id>) {
        let slots = self.bench.slots.clone();
        let width = self.narrow.dag[id].width;
        let demand = self.demands.get(&id).copied().filter(|_| slots.size().is_some()).unwrap_or(u128::MAX);
        let demanded = slots.pack(|_| if width == Width::BOOL { 1 } else { demand });
        let expected: Vec<u128> = self.expected[&id].iter().map(|word| word & demanded).collect();
        words.retain(|&word| self.bench.compare(word, &expected)[0] & demanded == 0);
        let cleaned = |&word: &Id| match self.bench.compare(word, &expected)[0] & slots.bits() {
            0 => word,
            _ => self.bench.masked(word, demanded),
        };
        let clean: Vec<Id> = words.iter().map(cleaned).collect();
        let [Some(cheapest), Some(clean)] =
            [words, clean].map(|words| words.into_iter().min_by_key(|&word| self.bench.price(word)))
        else {
            return;
        };
        let scalar = self.scalars.get(&id).map(|&scalar| self.bench.dag.fold_resize(scalar, slots.width, Op::ZExt));
        self.values.insert(id, Lifted { cheapest, clean, scalar });
    }

    /// Keeps the cheapest of the words for each place that has the test's outcome.
    fn keep_flags(&mut self, id: Id, mut words: Vec<Id>) {
        const MAX_KEPT: usize = 4;
        let smallest = self.bench.slots.fields.iter().map(|field| field.size).min().unwrap_or(1);
        words.sort_by_cached_key(|&word| self.bench.price(word));
        let mut kept: Vec<Flags> = Vec::new();
        for word in words {
            let wrong = self.bench.compare(word, &self.expected[&id]);
            for place in [Place::Top].into_iter().chain((0..smallest - 1).map(Place::Bit)) {
                let polarity = wrong.iter().position(|wrong| wrong & self.bench.marks(place) == 0);
                if let Some(is_negated) = polarity.map(|at| at == 1)
                    && !kept.iter().any(|other| (other.place, other.is_negated) == (place, is_negated))
                {
                    kept.push(Flags { word, place, is_negated });
                }
            }
        }
        kept.truncate(MAX_KEPT);
        self.tests.insert(id, kept);
    }

    /// The ways to give a form one or two values, in this order.
    fn operands(&self, values: &[Id]) -> Vec<Operands> {
        let lifted = |at: usize| values.get(at).or(values.first()).and_then(|id| self.values.get(id));
        let (Some(a), Some(b), ..=2) = (lifted(0), lifted(1), values.len()) else { return Vec::new() };
        let mut all = vec![Operands { a: a.cheapest, b: b.cheapest, k: b.scalar }];
        if (a.cheapest, b.cheapest) != (a.clean, b.clean) {
            all.push(Operands { a: a.clean, b: b.clean, k: b.scalar });
        }
        all
    }

    /// The forms with these names on a node's operands in both orders, and on the nearest values below it that have words.
    fn on_operands(&mut self, id: Id, is_own: impl Fn(&str) -> bool, is_other: impl Fn(&str) -> bool) -> Vec<Id> {
        let dag = &self.narrow.dag;
        let below = |stops: &dyn Fn(Id) -> bool| {
            let mut found = dag.cone_until(dag[id].args(), stops);
            found.retain(|&below| stops(below) && dag[below].op != Op::Const);
            found
        };
        let nearest = below(&|below| self.values.contains_key(&below) && dag[below].width != Width::BOOL);
        let leaves = below(&|below| dag[below].op == Op::Input || self.scalars.contains_key(&below));
        let mut words = Vec::new();
        let sets =
            [(dag[id].args().to_vec(), &is_own as &dyn Fn(&str) -> bool), (nearest, &is_other), (leaves, &is_other)];
        for (mut values, is_wanted) in sets {
            for _ in 0..values.len() {
                for operands in self.operands(&values) {
                    words.extend(self.bench.forms(is_wanted, operands));
                }
                values.reverse();
            }
        }
        words.sort_unstable();
        words.dedup();
        words
    }

    fn value_candidates(&mut self, id: Id) -> Vec<Id> {
        let node = self.narrow.dag[id];
        let slots = self.bench.slots.clone();
        if node.op == Op::Const {
            return vec![self.bench.constant(self.expected[&id][0])];
        }
        if let Some(&scalar) = self.scalars.get(&id) {
            let wide = self.bench.dag.fold_resize(scalar, slots.width, Op::ZExt);
            let own = self.demands.get(&id).copied().unwrap_or(u128::MAX) & low_mask(slots.fields[0].size);
            return [wide, self.bench.masked(wide, own)]
                .map(|value| self.bench.dag.fold_constant(Op::Mul, value, slots.lows()))
                .into();
        }
        if node.width == Width::BOOL {
            return self.flags(id).into_iter().map(|flags| self.bench.ones(flags)).collect();
        }
        // Values that are not negative are in the same order either way.
        let unsigned = node.op.name().replacen('s', "u", 1).replace("ashr", "lshr");
        let is_value = |name: &str| !matches!(name, "test" | "first");
        let mut words = self.on_operands(id, |name| name == node.op.name() || name == unsigned, is_value);
        let [first, ..] = node.operands;
        if node.op.arity() == 1 {
            words.extend(self.values.get(&first).into_iter().flat_map(|value| [value.cheapest, value.clean]));
        }
        match node.op {
            Op::Select => words.extend(self.selects(&node)),
            Op::SExt => words.extend(self.flags(first).into_iter().flat_map(|flags| self.bench.filled(flags))),
            _ => {}
        }
        words.extend(self.by_two_differences(id));
        words
    }

    /// A value that is the field itself, or zero, changed by one of two constants: the word changed by one of them, and then
    /// by their difference times a flag.
    fn by_two_differences(&mut self, id: Id) -> Vec<Id> {
        let (Some((word, table)), Some(size)) = (self.table(id), self.bench.slots.size()) else { return Vec::new() };
        let zero = self.bench.constant(0);
        let mut words = Vec::new();
        for (start, op) in [(zero, Op::Add), (word, Op::Xor), (word, Op::Add)] {
            let change = |(field, &value): (u128, &u128)| match op {
                _ if start == zero => value,
                Op::Xor => value ^ field,
                _ => value.wrapping_sub(field),
            } & low_mask(size);
            let changes: Vec<u128> = (0..).zip(&table).map(change).collect();
            let Some(&other) = changes.iter().find(|&&change| change != changes[0]) else { continue };
            if changes.iter().any(|&change| change != changes[0] && change != other) {
                continue;
            }
            let members: Vec<bool> = changes.iter().map(|&change| change == other).collect();
            let slots = self.bench.slots.clone();
            let filled = |word: &u128| {
                slots.pack(|field| u128::from(members[slots.fields[field].of(*word) as usize]).wrapping_neg())
            };
            // The test is no value of the narrow term, so it borrows a number that none has.
            let test = Id::new(self.narrow.dag.len());
            self.expected.insert(test, self.bench.values(word).iter().map(filled).collect());
            let candidates = self.class_candidates(word, &members);
            self.keep_flags(test, candidates);
            for flags in self.flags(test) {
                let opposite = Flags { is_negated: !flags.is_negated, ..flags };
                for (flags, usual, special) in [(flags, changes[0], other), (opposite, other, changes[0])] {
                    let base = self.bench.each(op, start, usual);
                    words.extend(self.changed(base, flags, [special ^ usual, special.wrapping_sub(usual)]));
                }
            }
        }
        words
    }

    /// Words that are `base` where a test fails. Where it holds, it has some bits flipped or a number added.
    fn changed(&mut self, base: Id, flags: Flags, [flipped, added]: [u128; 2]) -> Vec<Id> {
        let mask = low_mask(self.bench.slots.fields[0].size);
        let ones = self.bench.ones(flags);
        let place = self.bench.marks(flags.place).trailing_zeros() - self.bench.slots.fields[0].at;
        let mut words = Vec::new();
        for (op, amount) in [(Op::Xor, flipped & mask), (Op::Add, added & mask), (Op::Sub, added.wrapping_neg() & mask)]
        {
            let mut changes = vec![self.bench.dag.fold_constant(Op::Mul, ones, amount)];
            if amount.is_power_of_two() {
                let alone = self.bench.alone(flags);
                changes.push(crate::engine::search::forms::bits::shift(
                    &mut self.bench.dag,
                    alone,
                    amount.ilog2() as i32 - place as i32,
                ));
            }
            for change in changes {
                let operands = Operands { a: base, b: change, k: None };
                words.extend(self.bench.forms(|name| name == op.name(), operands));
            }
        }
        words
    }

    fn selects(&mut self, select: &Node) -> Vec<Id> {
        let [test, yes, no] = select.operands;
        let mut words = Vec::new();
        if let (Some(&test), Some(yes), Some(no)) =
            (self.scalars.get(&test), self.values.get(&yes), self.values.get(&no))
        {
            return vec![self.bench.dag.fold_op(Op::Select, &[test, yes.cheapest, no.cheapest])];
        }
        for flags in self.flags(test) {
            for (flags, taken, other) in [(flags, yes, no), (Flags { is_negated: !flags.is_negated, ..flags }, no, yes)]
            {
                let Some(&Lifted { cheapest, clean, .. }) = self.values.get(&other) else { continue };
                let [a, b] = [taken, other].map(|arm| self.bench.slots.fields[0].of(self.expected[&arm][0]));
                for base in [cheapest, clean] {
                    words.extend(self.changed(base, flags, [a ^ b, a.wrapping_sub(b)]));
                }
                let Some(taken) = self.loose_word(taken) else { continue };
                for filled in self.bench.filled(flags) {
                    let difference = self.bench.op(Op::Xor, taken, cheapest);
                    let change = self.bench.op(Op::And, difference, filled);
                    words.extend([self.bench.op(Op::Xor, cheapest, change), self.bench.op(Op::Or, cheapest, filled)]);
                }
            }
        }
        words
    }

    /// The inputs that a value depends on.
    fn inputs(&self, id: Id) -> Vec<Id> {
        let dag = &self.narrow.dag;
        dag.cone(&[id]).into_iter().filter(|&input| dag[input].op == Op::Input).collect()
    }

    /// The values of a node for each setting of a few bits. Each is given by its input and its place, and the rest are zero.
    fn tabulate(&self, id: Id, bits: &[(Id, u32)]) -> Vec<u128> {
        let dag = &self.narrow.dag;
        let mut evaluator = Evaluator::<u128>::new(dag, &[id]);
        let mut table = Vec::new();
        for first in (0..1 << bits.len()).step_by(BATCH_SIZE) {
            let value = |input: usize, lane: usize| {
                let own = bits.iter().enumerate().filter(|(_, (id, _))| dag[*id].imm as usize == input);
                own.map(|(at, (_, bit))| ((first + lane) as u128 >> at & 1) << bit).sum()
            };
            evaluator.run_lanes(value);
            table.extend(evaluator.value(id));
        }
        table.truncate(1 << bits.len());
        table
    }

    /// For a function of one small field: that field's word, and the function's table.
    fn table(&self, id: Id) -> Option<(Id, Vec<u128>)> {
        let [input] = self.inputs(id)[..] else { return None };
        let size = self.narrow.dag[input].width.bits();
        let is_small =
            size <= MAX_TABLE_BITS && self.bench.slots.size().is_some() && !self.scalars.contains_key(&input);
        let bits: Vec<(Id, u32)> = (0..size).map(|bit| (input, bit)).collect();
        is_small.then(|| (self.values[&input].clean, self.tabulate(id, &bits)))
    }

    fn class_candidates(&mut self, word: Id, members: &[bool]) -> Vec<Id> {
        let mut words = self.bench.class_tests(word, members);
        // One value is cheaper to test once it is zero.
        for kind in [true, false] {
            let mut values = (0..members.len()).filter(|&value| members[value] == kind);
            if let (Some(only), None) = (values.next(), values.next()) {
                let b = self.bench.constant(self.bench.slots.pack(|_| only as u128));
                words.extend(self.bench.forms(|name| name == "test", Operands { a: word, b, k: None }));
            }
        }
        words
    }

    /// Logic on the few bits of the fields that decide a test.
    fn by_logic(&mut self, id: Id) -> Option<Vec<Id>> {
        let inputs = self.inputs(id);
        if inputs.iter().any(|input| self.scalars.contains_key(input)) || self.bench.slots.size().is_none() {
            return None;
        }
        let all =
            inputs.iter().flat_map(|&input| ones_of(self.narrow.dag[input].width.mask()).map(move |bit| (input, bit)));
        let all: Vec<(Id, u32)> = all.collect();
        let whole = (all.len() <= MAX_TABLE_BITS as usize).then(|| self.tabulate(id, &all))?;
        let matters = |at: &usize| (0..whole.len()).any(|row| whole[row] != whole[row ^ 1 << at]);
        let bits: Vec<(Id, u32)> = (0..all.len()).filter(matters).map(|at| all[at]).collect();
        let rows = (bits.len() <= MAX_LOGIC_BITS).then(|| self.tabulate(id, &bits))?;
        let table = TruthTable::from_fn(bits.len(), |row| rows[row] == 1);
        let leaves: Vec<(Id, u32)> = bits.iter().map(|(input, bit)| (self.values[input].clean, *bit)).collect();
        let places = [0, bits.iter().map(|&(_, bit)| bit).max()?];
        Some(
            places
                .into_iter()
                .flat_map(|place| [table, !table].map(|table| self.bench.by_logic(table, &leaves, place)))
                .collect(),
        )
    }

    fn test_candidates(&mut self, id: Id) -> Vec<Id> {
        let Node { op, operands: [a, b, _], .. } = self.narrow.dag[id];
        if let Some(&scalar) = self.scalars.get(&id) {
            return vec![self.bench.dag.fold_resize(scalar, self.bench.slots.width, Op::SExt)];
        }
        let mut words = self.on_operands(id, |name| name == "test", |name| name == "test");
        if let Some((word, table)) = self.table(id) {
            words.extend(self.class_candidates(word, &table.iter().map(|&value| value == 1).collect::<Vec<_>>()));
        }
        words.extend(self.by_logic(id).unwrap_or_default());
        for left in self.flags(a).into_iter().filter(|_| op.is_bitwise()) {
            for right in self.flags(b) {
                let pair = [left, right].map(|flags| {
                    if left.place == right.place { self.bench.positive(flags) } else { self.bench.ones(flags) }
                });
                words.push(self.bench.op(op, pair[0], pair[1]));
            }
        }
        words
    }

    /// Words that may have a test's outcome in the top bit of each field, up to the lowest where it holds.
    pub fn first_flags(&mut self, id: Id) -> Vec<Flags> {
        let id = self.narrow.dag.complemented(id).unwrap_or(id);
        let mut words = self.on_operands(id, |name| name == "first", |name| name == "first");
        if let Some((word, table)) = self.table(id) {
            for outcome in [0, 1] {
                let members: Vec<bool> = table.iter().map(|&value| value == outcome).collect();
                words.extend(self.bench.first_in_class(word, &members));
                let first = members.iter().position(|&is_member| is_member);
                for bound in [first, members.iter().position(|&is_member| !is_member)].into_iter().flatten() {
                    let b = self.bench.constant(self.bench.slots.pack(|_| bound as u128));
                    words.extend(self.bench.forms(|name| name == "first", Operands { a: word, b, k: None }));
                }
            }
        }
        words.into_iter().map(|word| Flags { word, place: Place::Top, is_negated: false }).collect()
    }

    /// Whether some flags have the lowest field for which a test holds right, and those below it.
    pub fn agrees_up_to_first(&mut self, flags: Flags, test: Id) -> bool {
        let (word, tops) = (self.bench.alone(flags), self.bench.slots.tops());
        let lowest = |word: u128| (word & tops).trailing_zeros();
        self.bench
            .values(word)
            .iter()
            .zip(&self.expected[&test])
            .all(|(&word, &expected)| lowest(word) == lowest(expected))
    }
}
