//! All the small terms of a space, bottom up by size, one for each row of values on some samples.

use super::shelf::{Origin, Shelf};
use super::space::{Class, Operator, Slot, Space, Term, TermNode, Terms};
use super::spec::Point;
use crate::ir::{BATCH_SIZE, Batch, Kernel};
use smallvec::SmallVec;
use std::ops::Range;

/// Operators of three operands are left to the search by cases, once they would give more candidates than this.
const MAX_TERNARY: u64 = 50_000;

/// One production over operands of certain sizes.
struct Product {
    production: usize,
    operands: Vec<Range<usize>>,
}

impl Product {
    fn count(&self) -> u64 {
        self.operands.iter().fold(1, |count, range| count.saturating_mul(range.len() as u64))
    }
}

pub(super) struct Bank<'s> {
    pub space: &'s Space,
    pub kernel: Kernel<u64>,
    /// A power of two, so that a batch holds whole rows.
    pub lanes: usize,
    /// One for each class.
    pub shelves: Vec<Shelf>,
    /// That of the largest terms.
    pub size: usize,
}

/// Each way to write a number as a sum of so many, in order.
fn splits(total: usize, parts: usize) -> Vec<Vec<usize>> {
    if parts == 1 {
        return vec![vec![total]];
    }
    let with_last =
        |last: usize| splits(total - last, parts - 1).into_iter().map(move |rest| [rest, vec![last]].concat());
    (0..=total).flat_map(with_last).collect()
}

impl<'s> Bank<'s> {
    /// The leaves. `given` are terms of some classes that count as leaves too, with their values.
    pub fn new(space: &'s Space, terms: &mut Terms, points: &[Point], given: &[(usize, Term, Vec<u64>)]) -> Bank<'s> {
        let lanes = points.len();
        let mut shelves: Vec<Shelf> = space.classes.iter().map(|class| Shelf::new(class.width, lanes)).collect();
        for (shelf, class) in shelves.iter_mut().zip(&space.classes) {
            for &input in &class.inputs {
                let row: Vec<u64> = points.iter().map(|point| point.inputs[input]).collect();
                shelf.offer(&row, Origin::Given(terms.add(TermNode::Input(input))));
            }
            for &value in &class.constants {
                shelf.offer(&vec![value; lanes], Origin::Given(terms.add(TermNode::Constant(class.width, value))));
            }
        }
        for (class, term, row) in given {
            shelves[*class].offer(row, Origin::Given(*term));
        }
        shelves.iter_mut().for_each(Shelf::end_level);
        Bank { space, kernel: Kernel::fastest(), lanes, shelves, size: 0 }
    }

    /// What the next size is made of. Operators over a leaf come first, since the size may be cut short.
    fn products(&self) -> Vec<Product> {
        let mut products = Vec::new();
        for (number, production) in self.space.productions.iter().enumerate() {
            let classes = &production.operands;
            let commutes = self.space.operators[production.operator].is_commutative() && classes[0] == classes[1];
            for sizes in splits(self.size, classes.len()).into_iter().filter(|sizes| !commutes || sizes[0] >= sizes[1])
            {
                let operands = classes.iter().zip(&sizes).map(|(&class, &size)| self.shelves[class].level(size));
                let product = Product { production: number, operands: operands.collect() };
                if product.count() > 0 && (classes.len() < 3 || product.count() <= MAX_TERNARY) {
                    products.push(((self.size - sizes.iter().max().unwrap_or(&0), classes.len()), product));
                }
            }
        }
        products.sort_by_key(|&(order, _)| order);
        products.into_iter().map(|(_, product)| product).collect()
    }

    /// How many candidates the next size has.
    pub fn next_count(&self) -> u64 {
        self.products().iter().fold(0, |count, product| count.saturating_add(product.count()))
    }

    /// Adds the terms of the next size, or those of them that `most` candidates give. Returns how many were tried.
    pub fn grow(&mut self, most: u64) -> u64 {
        let mut tried = 0;
        for product in self.products() {
            if product.count() <= most - tried {
                tried += product.count();
                self.add(&product);
            }
        }
        self.size += 1;
        self.shelves.iter_mut().for_each(Shelf::end_level);
        tried
    }

    /// The operand with the most entries fills a batch with its rows, and each other is one row, repeated.
    fn add(&mut self, product: &Product) {
        let production = &self.space.productions[product.production];
        let operator = &self.space.operators[production.operator];
        let (ranges, lanes) = (&product.operands, self.lanes);
        let running = (0..ranges.len()).max_by_key(|&at| ranges[at].len()).expect("an operator has operands");
        let mut batches = [[0; BATCH_SIZE]; 3];
        let mut results = [0; BATCH_SIZE];
        let constants = operator.plain.map(|plain| {
            plain.slots.map(|slot| [if let Slot::Constant(value) = slot { value } else { 0 }; BATCH_SIZE])
        });
        for mut choice in 0..product.count() as usize / ranges[running].len() {
            let mut operands = [0; 3];
            for at in (0..ranges.len()).filter(|&at| at != running) {
                let entry = ranges[at].start + choice % ranges[at].len();
                choice /= ranges[at].len();
                operands[at] = entry as u32;
                let row = self.shelves[production.operands[at]].row(entry);
                batches[at].chunks_mut(lanes).for_each(|chunk| chunk.copy_from_slice(row));
            }
            for first in ranges[running].clone().step_by(BATCH_SIZE / lanes) {
                let count = (ranges[running].end - first).min(BATCH_SIZE / lanes);
                let rows = &self.shelves[production.operands[running]].rows[first * lanes..][..count * lanes];
                batches[running][..rows.len()].copy_from_slice(rows);
                self.map(operator, &batches, constants.as_ref(), &mut results);
                for (entry, row) in (first..).zip(results.chunks(lanes).take(count)) {
                    operands[running] = entry as u32;
                    let origin = Origin::Built { production: product.production as u32, operands };
                    self.shelves[production.class].offer(row, origin);
                }
            }
        }
    }

    fn map(
        &self,
        operator: &Operator,
        operands: &[Batch<u64>; 3],
        constants: Option<&[Batch<u64>; 3]>,
        out: &mut Batch<u64>,
    ) {
        let Some((plain, constants)) = operator.plain.zip(constants) else {
            *out = std::array::from_fn(|lane| operator.apply([0, 1, 2].map(|at| operands[at][lane])));
            return;
        };
        let batch =
            |at: usize| if let Slot::Operand(number) = plain.slots[at] { &operands[number] } else { &constants[at] };
        self.kernel.map(plain.op, plain.from, operator.width, [batch(0), batch(1), batch(2)], out);
    }

    pub fn term(&self, terms: &mut Terms, class: usize, entry: usize) -> Term {
        match self.shelves[class].origins[entry] {
            Origin::Given(term) => term,
            Origin::Built { production, operands } => {
                let production = &self.space.productions[production as usize];
                let operands = production.operands.iter().zip(operands);
                let operands: SmallVec<[Term; 3]> =
                    operands.map(|(&class, entry)| self.term(terms, class, entry as usize)).collect();
                let Class { width, has_any_constant, .. } = self.space.classes[class];
                if has_any_constant
                    && operands.iter().all(|&operand| matches!(terms.nodes[operand], TermNode::Constant(..)))
                {
                    return terms.add(TermNode::Constant(width, self.shelves[class].row(entry)[0]));
                }
                terms.add(TermNode::Apply(production.operator, operands))
            }
        }
    }
}
