//! Where terms over words of fields are built, run on samples and priced.

use super::layout::{BATCHES, Layout, ROWS};
use crate::engine::cost::{Cost, Target};
use crate::engine::rules::field_forms;
use crate::engine::search::forms::bits::shift;
use crate::ir::{BATCH_SIZE, Dag, Evaluator, Id, IdSet, Node, Op, Width};

/// A word whose fields each hold the outcome of a test in one bit. Its other bits may be anything.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Flags {
    pub word: Id,
    pub place: Place,
    /// Whether the bit is clear where the test holds.
    pub is_negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Top,
    Bit(u32),
}

/// The operands of a form of `rules/fields.sexp`.
#[derive(Clone, Copy)]
pub(super) struct Operands {
    pub a: Id,
    pub b: Id,
    pub k: Option<Id>,
}

pub(super) struct Bench<'t> {
    /// Its inputs are the words, and then any scalar.
    pub dag: Dag,
    pub slots: Layout,
    target: &'t Target,
    /// The value of each input, for each of [`ROWS`] samples.
    samples: Vec<Vec<u128>>,
    evaluator: Evaluator<u128, BATCHES>,
}

impl<'t> Bench<'t> {
    pub fn new(slots: Layout, target: &'t Target, samples: Vec<Vec<u128>>) -> Self {
        Bench { dag: Dag::default(), slots, target, samples, evaluator: Evaluator::empty() }
    }

    pub fn values(&mut self, term: Id) -> &[u128] {
        let input =
            |number: usize, batch: usize| std::array::from_fn(|lane| self.samples[batch * BATCH_SIZE + lane][number]);
        self.evaluator.extend(&self.dag, term, input, |_| {});
        self.evaluator.values(term)
    }

    /// The bits in which a term differs from `expected` on some sample, and those in which it agrees on some.
    pub fn compare(&mut self, term: Id, expected: &[u128]) -> [u128; 2] {
        debug_assert_eq!(expected.len(), ROWS);
        let differences = self.values(term).iter().zip(expected).map(|(value, expected)| value ^ expected);
        differences.fold([0, 0], |[differs, agrees], difference| [differs | difference, agrees | !difference])
    }

    pub fn price(&self, term: Id) -> Cost {
        self.target.price(&self.dag, term, &IdSet::default())
    }

    pub fn constant(&mut self, value: u128) -> Id {
        self.dag.constant(self.slots.width, value)
    }

    pub fn op(&mut self, op: Op, a: Id, b: Id) -> Id {
        self.dag.fold_op(op, &[a, b])
    }

    pub fn masked(&mut self, term: Id, bits: u128) -> Id {
        self.dag.fold_constant(Op::And, term, bits)
    }

    /// `term op value`, with the value in every field.
    pub fn each(&mut self, op: Op, term: Id, value: u128) -> Id {
        self.dag.fold_constant(op, term, self.slots.pack(|_| value))
    }

    /// The forms whose names `is_wanted` picks.
    pub fn forms(&mut self, is_wanted: impl Fn(&str) -> bool, operands: Operands) -> Vec<Id> {
        let slots = self.slots.clone();
        // With unequal fields, this input only marks the shifts that take a top bit down.
        let mark = self.dag.input(slots.width, self.samples[0].len());
        let last = slots.size().map_or(mark, |size| self.constant((size - 1).into()));
        let [tops, lows, rest] =
            [slots.tops(), slots.lows(), slots.bits() ^ slots.tops()].map(|bits| self.constant(bits));
        let Operands { a, b, k } = operands;
        let named = [
            ("a", Some(a)),
            ("b", Some(b)),
            ("k", k),
            ("tops", Some(tops)),
            ("lows", Some(lows)),
            ("rest", Some(rest)),
            ("last", Some(last)),
        ];
        let operand = |name: &str| named.iter().find(|(known, _)| *known == name)?.1;
        let mut terms = Vec::new();
        for form in field_forms().iter().filter(|form| is_wanted(&form.name)) {
            let Some(mut term) = form.apply_by_name(&mut self.dag, operand) else { continue };
            if last == mark {
                let lower = |dag: &mut Dag, _, node: Node| match node.op {
                    Op::LShr if node.operands[1] == mark => lowered(dag, &slots, node.operands[0]),
                    _ => dag.fold(node),
                };
                term = self.dag.rebuild(&[term], lower)[&term];
            }
            if last != mark || !self.dag.cone(&[term]).contains(&mark) {
                terms.push(term);
            }
        }
        terms
    }

    pub fn marks(&self, place: Place) -> u128 {
        match place {
            Place::Top => self.slots.tops(),
            Place::Bit(bit) => self.slots.lows() << bit,
        }
    }

    /// The word of the flags, with their bits set where the test holds.
    pub fn positive(&mut self, flags: Flags) -> Id {
        if flags.is_negated { self.dag.fold_not(flags.word) } else { flags.word }
    }

    /// The same with no other bits.
    pub fn alone(&mut self, flags: Flags) -> Id {
        let word = self.positive(flags);
        self.masked(word, self.marks(flags.place))
    }

    /// 1 in each field where the test holds, and otherwise 0.
    pub fn ones(&mut self, flags: Flags) -> Id {
        let word = self.positive(flags);
        let word = match flags.place {
            Place::Top => lowered(&mut self.dag, &self.slots, word),
            Place::Bit(bit) => shift(&mut self.dag, word, -(bit as i32)),
        };
        self.masked(word, self.slots.lows())
    }

    /// Words with all ones in each field where the test holds, and otherwise 0.
    pub fn filled(&mut self, flags: Flags) -> Vec<Id> {
        let ones = self.ones(flags);
        let mut words = Vec::new();
        if let Some(size) = self.slots.size() {
            let above = shift(&mut self.dag, ones, size as i32);
            words
                .extend([self.op(Op::Sub, above, ones), self.dag.fold_constant(Op::Mul, ones, Width::of(size).mask())]);
        }
        if flags.place == Place::Top {
            let tops = self.alone(flags);
            let above = shift(&mut self.dag, tops, 1);
            let lows = lowered(&mut self.dag, &self.slots, tops);
            words.push(self.op(Op::Sub, above, lows));
        }
        words
    }
}

/// A word with each field's top bit in its lowest. If it has no other bits, neither has the result.
fn lowered(dag: &mut Dag, slots: &Layout, word: Id) -> Id {
    if let Some(size) = slots.size() {
        return shift(dag, word, 1 - size as i32);
    }
    let mut sizes: Vec<u32> = slots.fields.iter().map(|field| field.size).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let mut all = dag.constant(slots.width, 0);
    for size in sizes {
        let moved = shift(dag, word, 1 - size as i32);
        let part = dag.fold_constant(Op::And, moved, slots.pack(|number| (slots.fields[number].size == size).into()));
        all = dag.fold_op(Op::Or, &[all, part]);
    }
    all
}
