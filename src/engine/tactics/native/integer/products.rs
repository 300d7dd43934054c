//! The polynomials of a certificate, and the laws that let Z3 reason about their products as if they were variables.

use super::{Atoms, Bounds};
use crate::engine::algebra::{Monomial, Polynomial};
use crate::prove::kernel::integers::{Bounded, ProductLaw, Sum, Term};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub(super) struct Products<'a> {
    atoms: &'a Atoms,
    /// The products of atoms that have come up.
    pub monomials: BTreeSet<Monomial>,
    pub laws: Vec<ProductLaw>,
    pub terms: PrimaryMap<Term, Sum>,
    numbers: FxHashMap<Polynomial, Term>,
}

impl<'a> Products<'a> {
    pub fn new(atoms: &'a Atoms) -> Self {
        let (terms, numbers) = Default::default();
        Products { atoms, monomials: BTreeSet::new(), laws: Vec::new(), terms, numbers }
    }

    pub fn term(&mut self, polynomial: &Polynomial) -> Term {
        for (monomial, _) in polynomial.terms() {
            self.describe(monomial);
        }
        if let Some(&known) = self.numbers.get(polynomial) {
            return known;
        }
        let sum = polynomial.terms().map(|(monomial, coefficient)| (coefficient.clone(), monomial.to_vec()));
        let term = self.terms.push(sum.collect());
        self.numbers.insert(polynomial.clone(), term);
        term
    }

    pub fn bounded(&mut self, polynomial: &Polynomial, bounds: &Bounds) -> Bounded {
        Bounded { term: self.term(polynomial), bounds: bounds.low.clone()..=bounds.high.clone() }
    }

    /// States the laws for the terms that Z3 will get when it multiplies out `a * b`.
    pub fn describe_product(&mut self, a: &Polynomial, b: &Polynomial) {
        for (monomial, _) in a.times(b).terms() {
            self.describe(monomial);
        }
    }

    pub fn state_sign(&mut self, a: &Polynomial, b: &Polynomial) {
        self.describe_product(a, b);
        let law = ProductLaw::Sign(self.term(a), self.term(b));
        self.laws.push(law);
    }

    pub fn state_bounds(&mut self, a: &Polynomial, a_bounds: &Bounds, b: &Polynomial, b_bounds: &Bounds) {
        let law = ProductLaw::Bounds(self.bounded(a, a_bounds), self.bounded(b, b_bounds));
        self.laws.push(law);
    }

    /// Ties a product to one of its factors and the product of the others.
    fn describe(&mut self, monomial: &Monomial) {
        if monomial.len() < 2 || !self.monomials.insert(monomial.clone()) {
            return;
        }
        let atoms = self.atoms;
        let bit = monomial.iter().position(|&atom| atoms.is_bit(atom));
        let mut others = monomial.clone();
        let first = others.remove(bit.unwrap_or(0));
        let (factor, mut rest) = (Polynomial::atom(first), Polynomial::default());
        rest.add_term(others.clone(), 1.into());
        if bit.is_some() {
            let law = ProductLaw::Bit(self.term(&factor), self.term(&rest));
            self.laws.push(law);
        } else {
            self.state_bounds(&factor, &atoms.all[first].bounds, &rest, &atoms.monomial_bounds(&others));
        }
    }
}
