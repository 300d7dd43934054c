//! Polynomials as SMT-LIB, and facts that let Z3 reason about their products as if they were variables.
//!
//! Whatever polynomials they are given, the facts are true: each says that a product of two numbers that are not
//! negative is not negative, or what a product with 0 or 1 is.

use crate::algebra::{Atom, Monomial, Polynomial};
use crate::prove::native::integer::{Atoms, Bounds};
use num_bigint::BigInt;
use num_traits::{One, Signed};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub(super) fn number(value: &BigInt) -> String {
    if value.is_negative() { format!("(- {})", -value) } else { value.to_string() }
}

pub(super) fn within(term: &str, bounds: &Bounds) -> String {
    format!("(<= {} {term} {})", number(&bounds.low), number(&bounds.high))
}

fn product(atoms: &[Atom]) -> String {
    match atoms {
        [] => "1".into(),
        [atom] => atom.to_string(),
        _ => format!("(* {})", atoms.iter().map(Atom::to_string).collect::<Vec<_>>().join(" ")),
    }
}

pub(super) struct Products<'a> {
    atoms: &'a Atoms,
    /// The products of atoms that have come up.
    pub monomials: BTreeSet<Monomial>,
    pub facts: Vec<String>,
    /// A long sum is written once, and then goes by a name.
    pub named_sums: Vec<String>,
    names: FxHashMap<Polynomial, String>,
}

impl<'a> Products<'a> {
    pub fn new(atoms: &'a Atoms) -> Self {
        Products {
            atoms,
            monomials: BTreeSet::new(),
            facts: Vec::new(),
            named_sums: Vec::new(),
            names: FxHashMap::default(),
        }
    }

    pub fn text(&mut self, polynomial: &Polynomial) -> String {
        if let Some(name) = self.names.get(polynomial) {
            return name.clone();
        }
        let mut terms = Vec::new();
        for (monomial, coefficient) in polynomial.terms() {
            self.describe(monomial);
            terms.push(match monomial[..] {
                [] => number(coefficient),
                _ if coefficient.is_one() => product(monomial),
                _ => format!("(* {} {})", number(coefficient), product(monomial)),
            });
        }
        match &terms[..] {
            [] => "0".into(),
            [term] => term.clone(),
            _ => {
                let name = format!("sum{}", self.names.len());
                self.named_sums.push(format!("(define-fun {name} () Int (+ {}))", terms.join(" ")));
                self.names.insert(polynomial.clone(), name.clone());
                name
            }
        }
    }

    /// States the facts about the terms that Z3 will get when it multiplies out `a * b`.
    pub fn describe_product(&mut self, a: &Polynomial, b: &Polynomial) {
        for (monomial, _) in a.times(b, |_| false).terms() {
            self.describe(monomial);
        }
    }

    /// The product, which is left for Z3 to multiply out.
    pub fn times(&mut self, a: &Polynomial, b: &Polynomial) -> String {
        self.describe_product(a, b);
        format!("(* {} {})", self.text(a), self.text(b))
    }

    /// States that `a * b` is not negative if neither factor is.
    pub fn state_sign(&mut self, a: &Polynomial, b: &Polynomial) {
        let product = self.times(a, b);
        let [a, b] = [self.text(a), self.text(b)];
        self.facts.push(format!("(=> (and (<= 0 {a}) (<= 0 {b})) (<= 0 {product}))"));
    }

    /// States McCormick's inequalities, the tightest linear bounds on a product of two bounded terms.
    pub fn state_bounds(&mut self, a: &str, a_bounds: &Bounds, b: &str, b_bounds: &Bounds) {
        let slacks = |term: &str, bounds: &Bounds| {
            [format!("(- {term} {})", number(&bounds.low)), format!("(- {} {term})", number(&bounds.high))]
        };
        for a in slacks(a, a_bounds) {
            for b in slacks(b, b_bounds) {
                self.facts.push(format!("(=> (and (<= 0 {a}) (<= 0 {b})) (<= 0 (* {a} {b})))"));
            }
        }
    }

    /// Ties a product to one of its factors and the product of the others.
    fn describe(&mut self, monomial: &Monomial) {
        if monomial.len() < 2 || !self.monomials.insert(monomial.clone()) {
            return;
        }
        let bit = monomial.iter().position(|&atom| self.atoms.is_bit(atom));
        let mut others = monomial.clone();
        let factor = others.remove(bit.unwrap_or(0));
        self.describe(&others);
        let rest = product(&others);
        if bit.is_some() {
            let whole = product(monomial);
            self.facts.push(format!("(=> (<= 0 {factor} 1) (= {whole} (ite (<= {factor} 0) 0 {rest})))"));
        } else {
            let atoms = self.atoms;
            self.state_bounds(&factor.to_string(), &atoms.all[factor].bounds, &rest, &atoms.monomial_bounds(&others));
        }
    }
}
