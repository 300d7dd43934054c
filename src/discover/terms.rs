//! Small terms over a sketch's symbols, from which the right side's constants and the guard are made.

use super::runner::Runner;
use super::sketch::{Role, Sketch};
use super::trials::Trials;
use super::words::{self, Phrase, Place};
use crate::ir::{Id, Op, Width, lane};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub id: Id,
    /// Its value on the core's own constants.
    pub original: u128,
    pub has_symbol: bool,
}

pub(super) const COMMON: [Op; 7] = [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr];
const RARE: [Op; 9] = [Op::Mul, Op::AShr, Op::UDiv, Op::SDiv, Op::URem, Op::UMin, Op::UMax, Op::SMin, Op::SMax];

impl Sketch {
    /// As [`words::phrase`], with the words that mention the width.
    pub(super) fn phrase(&self, id: Id, place: Place) -> Phrase {
        let [last_bit, zeros, _] = self.dag[id].operands;
        if self.dag[id].op == Op::Sub
            && self.dag[zeros].op == Op::Ctlz
            && self.last_bit_of(last_bit) == Some(self.dag[id].width)
        {
            return Phrase { word: "log2", operands: self.dag[zeros].args().to_vec() };
        }
        words::phrase(&self.dag, id, place)
    }

    /// For the term `width - 1`, that width.
    pub(super) fn last_bit_of(&self, id: Id) -> Option<Width> {
        let [bits, one, _] = self.dag[id].operands;
        match self.role(bits) {
            Some(Role::WidthOf(of)) if self.dag[id].op == Op::Sub && self.dag[one].constant() == Some(1) => Some(of),
            _ => None,
        }
    }

    pub(super) fn is_int_max(&self, id: Id) -> bool {
        self.dag.complemented(id).is_some_and(|inner| self.role(inner) == Some(Role::IntMin))
    }

    /// The terms, with what is known of each.
    pub(super) fn terms(&self, ids: impl IntoIterator<Item = Id>) -> Vec<Term> {
        let values = self.dag.evaluate(&self.originals());
        let mut has_symbol: Vec<bool> = Vec::new();
        for id in self.dag.ids() {
            has_symbol.push(self.is_symbol(id) || self.dag[id].args().iter().any(|arg| has_symbol[arg.index()]));
        }
        let term = |id: Id| Term { id, original: values[id.index()], has_symbol: has_symbol[id.index()] };
        ids.into_iter().map(term).collect()
    }

    /// The symbols, cast to `width` where they have another, and the literals.
    pub(super) fn atoms(&mut self, width: Width) -> Vec<Term> {
        let mut ids = Vec::new();
        for symbol in self.symbols() {
            ids.extend([Op::ZExt, Op::SExt].map(|extension| self.dag.resize(symbol, width, extension)));
        }
        ids.dedup();
        ids.sort_by_key(|&id| self.dag[id].op != Op::Input);
        ids.extend([0, 1, width.mask()].map(|value| self.dag.constant(width, value)));
        for of in self.widths.clone().into_iter().filter(|&of| of <= width) {
            let bits = self.input(width, Role::WidthOf(of));
            ids.extend([bits, self.dag.op_constant(Op::Sub, bits, 1)]);
        }
        let least = self.input(width, Role::IntMin);
        ids.extend([least, self.dag.not(least), self.dag.constant(width, 2)]);
        self.terms(ids)
    }

    fn log2(&mut self, a: Id) -> Id {
        let width = self.dag[a].width;
        let bits = self.input(width, Role::WidthOf(width));
        let last_bit = self.dag.op_constant(Op::Sub, bits, 1);
        let zeros = self.dag.op(Op::Ctlz, &[a]);
        self.dag.op(Op::Sub, &[last_bit, zeros])
    }

    /// Complement, negation, counts, a low mask and the logarithm, and the permutations that the left side has.
    pub(super) fn unary_terms(&mut self, operands: &[Term]) -> Vec<Term> {
        let left = self.dag.cone(&[self.lhs]);
        let mut ops = vec![Op::Bswap, Op::Bitreverse];
        ops.retain(|&op| left.iter().any(|&id| self.dag[id].op == op));
        ops.extend([Op::Cttz, Op::Ctlz, Op::Ctpop]);
        let mut ids = Vec::new();
        for &Term { id, has_symbol, .. } in operands {
            let width = self.dag[id].width;
            if has_symbol {
                ids.extend([self.dag.not(id), self.dag.negate(id)]);
                ids.extend(ops.iter().filter(|op| op.accepts(width, width)).map(|&op| self.dag.op(op, &[id])));
                ids.push(self.log2(id));
            }
            ids.push(words::low_mask(&mut self.dag, id));
        }
        self.terms(ids)
    }

    /// Each operator between a left and a right term, if it would have the `wanted` value or none is wanted.
    pub(super) fn binary_terms(
        &mut self,
        ops: &[Op],
        left: &[Term],
        right: &[Term],
        wanted: Option<u128>,
    ) -> Vec<Term> {
        let mut terms = Vec::new();
        for a in left {
            let width = self.dag[a.id].width;
            for b in right {
                // Two numbers would fold into one that means nothing at another width.
                if a.id == b.id || (self.dag[a.id].op == Op::Const && self.dag[b.id].op == Op::Const) {
                    continue;
                }
                for &op in ops {
                    let original = lane::binary(op, width, a.original, b.original);
                    let is_oversized = op.is_shift() && b.original >= width.value();
                    let is_by_zero = op.is_division() && b.original == 0;
                    if wanted.is_none_or(|wanted| wanted == original) && !is_oversized && !is_by_zero {
                        let id = self.dag.fold_op(op, &[a.id, b.id]);
                        terms.push(Term { id, original, has_symbol: a.has_symbol || b.has_symbol });
                    }
                }
            }
        }
        terms
    }

    /// `(a - 1) / b + 1` for each two symbols: the quotient rounded up, which bounds on products need.
    fn rounded_up_quotients(&mut self, atoms: &[Term]) -> Vec<Term> {
        let symbols: Vec<Id> = atoms.iter().filter(|atom| atom.has_symbol).map(|atom| atom.id).collect();
        let mut ids = Vec::new();
        for &a in &symbols {
            for &b in symbols.iter().filter(|&&b| b != a) {
                let less = self.dag.op_constant(Op::Sub, a, 1);
                let quotient = self.dag.op(Op::UDiv, &[less, b]);
                ids.push(self.dag.op_constant(Op::Add, quotient, 1));
            }
        }
        self.terms(ids)
    }

    /// Each symbol rotated by each count, if the left side rotates.
    fn rotations(&mut self, atoms: &[Term]) -> Vec<Term> {
        let mut ids = Vec::new();
        if self.dag.cone(&[self.lhs]).iter().any(|&id| self.dag[id].op.is_funnel()) {
            for count in atoms.iter().filter(|atom| self.counts.contains(&atom.id)) {
                for value in atoms.iter().filter(|atom| atom.has_symbol && atom.id != count.id) {
                    ids.extend([Op::Fshl, Op::Fshr].map(|op| self.dag.op(op, &[value.id, value.id, count.id])));
                }
            }
        }
        self.terms(ids)
    }

    /// The place of the bit that each symbol is about: a count itself, or where a power of two or a mask has its edge.
    fn exponents(&mut self, atoms: &[Term]) -> Vec<Id> {
        let mut exponents = Vec::new();
        for &Term { id, original, .. } in atoms {
            if !self.is_symbol(id) {
                continue;
            }
            let negated = original.wrapping_neg() & self.dag[id].width.mask();
            if self.counts.contains(&id) {
                exponents.push(id);
            } else if original.is_power_of_two() {
                exponents.push(self.log2(id));
            } else if original.wrapping_add(1).is_power_of_two() {
                exponents.push(self.dag.op(Op::Ctpop, &[id]));
            } else if negated.is_power_of_two() {
                exponents.push(self.dag.op(Op::Cttz, &[id]));
            }
        }
        exponents
    }

    /// Halves of one exponent, and sums and differences of two or three.
    fn exponent_arithmetic(&mut self, exponents: &[Id]) -> Vec<Id> {
        let dag = &mut self.dag;
        let mut results = Vec::new();
        for &a in exponents {
            let next = dag.op_constant(Op::Add, a, 1);
            results.extend([next, dag.op_constant(Op::LShr, a, 1), dag.op_constant(Op::LShr, next, 1)]);
            for &b in exponents.iter().filter(|&&b| b != a) {
                let difference = dag.op(Op::Sub, &[a, b]);
                results.extend([dag.op(Op::Add, &[a, b]), difference]);
                for &c in exponents.iter().filter(|&&c| c != a && c != b) {
                    results.extend([Op::Add, Op::Sub].map(|op| dag.op(op, &[difference, c])));
                }
            }
        }
        results
    }

    /// Terms that had a hole's value and work on the places of bits, as `log2(C) - D - log2(E)` does. They are too long
    /// for [`Sketch::terms_for`] to reach.
    pub(super) fn exponent_terms_for(&mut self, hole: Id, atoms: &[Term], trials: &[Trials]) -> Vec<Id> {
        const MAX_KEPT: usize = 12;
        let exponents = self.exponents(atoms);
        let mut ids = Vec::new();
        for count in self.exponent_arithmetic(&exponents) {
            if self.counts.contains(&hole) {
                ids.push(count);
                continue;
            }
            ids.push(words::low_mask(&mut self.dag, count));
            for shifted in [1, u128::MAX] {
                let shifted = self.dag.constant_like(count, shifted);
                ids.push(self.dag.op(Op::Shl, &[shifted, count]));
            }
        }
        let value = self.original(hole);
        let mut terms = self.terms(ids);
        terms.retain(|term| term.original == value);
        self.distinct(terms, trials, MAX_KEPT).into_iter().map(|term| term.id).collect()
    }

    /// Keeps the lightest term of each behaviour, and sorts them by weight.
    pub(super) fn distinct(&self, mut terms: Vec<Term>, trials: &[Trials], limit: usize) -> Vec<Term> {
        /// Every weight is a whole number of quarters.
        const QUARTERS: f64 = 4.0;
        terms.sort_by_cached_key(|term| (QUARTERS * self.weight(term.id)) as u32);
        terms.truncate(limit);
        let roots: Vec<Id> = terms.iter().map(|term| term.id).collect();
        let mut runners = Vec::new();
        for trial in trials {
            if let Some(mut runner) = Runner::new(self, &roots, &trial.scale) {
                runner.run_on(&trial.choices);
                runners.push(runner);
            }
        }
        let mut seen = FxHashSet::default();
        terms.retain(|term| {
            let behaviour: Vec<_> = runners.iter().map(|runner| runner.value(term.id)).collect();
            seen.insert((term.original, behaviour))
        });
        terms
    }

    /// Terms of about two operators that had this value, the lightest first.
    pub(super) fn terms_for(&mut self, atoms: &[Term], value: u128, trials: &[Trials]) -> Vec<Id> {
        const MAX_COMPARED: usize = 3200;
        const MAX_KEPT: usize = 160;
        let mut small = atoms.to_vec();
        small.extend(self.unary_terms(atoms));
        small.extend(self.binary_terms(&[&COMMON[..], &RARE].concat(), atoms, atoms, None));
        let small = self.distinct(small, trials, usize::MAX);
        let mut all = small.clone();
        all.extend(self.unary_terms(&small));
        all.extend(self.rounded_up_quotients(atoms));
        all.extend(self.rotations(atoms));
        all.retain(|term| term.original == value);
        all.extend(self.binary_terms(&COMMON, &small, atoms, Some(value)));
        all.extend(self.binary_terms(&COMMON, atoms, &small, Some(value)));
        self.distinct(all, trials, MAX_COMPARED).into_iter().take(MAX_KEPT).map(|term| term.id).collect()
    }
}
