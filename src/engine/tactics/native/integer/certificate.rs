//! A goal's polynomials as a certificate for the kernel.

use super::products::Products;
use super::{Bounds, Definition, Derivation, Hint, Integers, power};
use crate::engine::algebra::Polynomial;
use crate::ir::{Id, IdMap, Op};
use crate::prove::kernel::integers::{self as kernel, Atom, Certificate, Encoding, Ending};
use cranelift_entity::EntityRef;

/// How many factors a quotient is compared with, and how many terms each may have.
const MAX_FACTORS: usize = 6;
const MAX_FACTOR_TERMS: usize = 4;

impl Integers<'_> {
    /// States the laws that help with the product in an operation, if it has one.
    fn describe_operation(&self, id: Id, hint: &Hint, products: &mut Products) {
        let node = &self.claim.dag[id];
        if matches!(node.op, Op::Mul | Op::UMulO) && self.claim.with_constant(id).is_none() {
            let [a, b] = [self.operand(id, 0), self.operand(id, 1)];
            products.describe_product(&a.polynomial, &b.polynomial);
            products.state_bounds(&a.polynomial, &a.bounds, &b.polynomial, &b.bounds);
        }
        if let Hint::Power(factor) = hint {
            let shifted = self.value(node.operands[0]);
            products.state_bounds(
                &shifted.polynomial,
                &shifted.bounds,
                factor,
                &Bounds::new(1, power(node.width.bits())),
            );
        }
    }

    fn definition(&self, atom: Atom, products: &mut Products) -> kernel::Definition {
        use kernel::Definition::*;
        match &self.atoms.all[atom].definition {
            &Field { node, start, end } => Field { node, start, end },
            Floor { dividend, divisor } => Floor { dividend: products.term(dividend), divisor: divisor.clone() },
            IsNegative(value) => IsNegative(products.term(value)),
            IsZero(value) => IsZero(products.term(value)),
            Power { amount, width } => Power { amount: products.term(amount), width: *width },
            And(a, b) => And(products.term(a), products.term(b)),
            Quotient { dividend, divisor } => {
                // These two bound the quotient by 0 and by the dividend.
                let own = Polynomial::atom(atom);
                products.state_sign(&divisor.minus(&Polynomial::constant(1)), &own);
                products.state_sign(divisor, &Polynomial::constant(-1).minus(&own));
                Quotient { dividend: products.term(dividend), divisor: products.term(divisor) }
            }
        }
    }

    fn derivation(&self, id: Id, derivation: &Derivation, products: &mut Products) -> kernel::Derivation {
        let hint = match &derivation.hint {
            Hint::None => kernel::Hint::None,
            Hint::Quotient(quotient) => kernel::Hint::Quotient(products.term(quotient)),
            Hint::Power(factor) => kernel::Hint::Power(products.term(factor)),
            Hint::Fields { operand, fields } => {
                let field = |it: &super::Field| kernel::Field {
                    bits: it.end - it.start,
                    term: products.term(&it.value.polynomial),
                };
                kernel::Hint::Fields { operand: *operand, fields: fields.iter().map(field).collect() }
            }
        };
        let operands =
            (0..self.claim.dag[id].op.arity()).map(|at| products.term(&self.operand(id, at).polynomial)).collect();
        let unwrapped = products.bounded(&derivation.unwrapped.polynomial, &derivation.unwrapped.bounds);
        kernel::Derivation { operands, unwrapped, hint }
    }

    /// The small terms that a quotient may be equal to, the likeliest first.
    fn factors(&self, products: &Products) -> Vec<Polynomial> {
        let claim = self.claim;
        let multiplied = claim.cone().into_iter().filter(|&id| matches!(claim.dag[id].op, Op::Mul | Op::UMulO));
        let operands = multiplied.flat_map(|id| claim.dag[id].args()).map(|&id| self.value(id).polynomial.clone());
        let atoms = products.monomials.iter().flatten().filter(|&&atom| !self.atoms.is_bit(atom));
        let is_quotient = |atom: &Atom| matches!(self.atoms.all[*atom].definition, Definition::Quotient { .. });
        let quotients = self.atoms.all.keys().filter(is_quotient).map(Polynomial::atom);
        let mut factors = Vec::new();
        for factor in
            self.magnitudes.iter().cloned().chain(quotients).chain(operands).chain(atoms.copied().map(Polynomial::atom))
        {
            if factor.term_count() <= MAX_FACTOR_TERMS && !factors.contains(&factor) {
                factors.push(factor);
            }
        }
        factors
    }

    /// Multiplies what is known of each quotient by the goal's factors. That settles tests for overflow, and remainders
    /// that are taken by a reciprocal, without a search over products.
    fn relate_quotients_to_factors(&self, products: &mut Products) {
        let (factors, one) = (self.factors(products), Polynomial::constant(1));
        for (atom, data) in &self.atoms.all {
            let Definition::Quotient { dividend, divisor } = &data.definition else { continue };
            let quotient = Polynomial::atom(atom);
            let remainder = dividend.minus(&divisor.times(&quotient));
            for factor in factors.iter().filter(|&factor| factor != divisor && *factor != quotient).take(MAX_FACTORS) {
                // A factor is below, at or above the quotient, and its product with the divisor goes with it.
                for excess in [factor.minus(&quotient), quotient.minus(factor)] {
                    products.state_sign(&excess, divisor);
                    products.state_sign(&excess.minus(&one), divisor);
                }
                let scaled = remainder.times(factor);
                if scaled.terms().all(|(monomial, _)| monomial.len() < 2 || products.monomials.contains(monomial)) {
                    products.state_sign(&remainder, factor);
                    products.state_sign(&divisor.minus(&one).minus(&remainder), factor);
                }
            }
        }
    }

    /// With a `search`, Z3 gets that `rlimit` to show that the sides are equal. With none, they must coincide.
    pub fn certificate(&self, rlimit: u32, search: Option<u32>) -> Certificate {
        let mut products = Products::new(&self.atoms);
        let (cone, mut nodes, mut atom_count) = (self.claim.cone(), IdMap::default(), 0);
        for &id in &cone {
            let encoded = &self.nodes[&id];
            if let Some(derivation) = &encoded.derivation {
                self.describe_operation(id, &derivation.hint, &mut products);
            }
            let new_atoms = (std::mem::replace(&mut atom_count, encoded.atom_count)..atom_count).map(Atom::new);
            let atoms =
                new_atoms.map(|atom| products.bounded(&Polynomial::atom(atom), &self.atoms.all[atom].bounds)).collect();
            let value = products.bounded(&encoded.value.polynomial, &encoded.value.bounds);
            nodes.insert(id, Encoding { atoms, derivation: None, value });
        }
        let atoms = self.atoms.all.keys().map(|atom| self.definition(atom, &mut products)).collect();
        let ending = match search {
            None if self.residue().is_zero() => Ending::Congruent,
            None => Ending::Equal,
            Some(rlimit) => {
                let residue = products.term(&self.residue());
                // Each of the two queries gets only the laws that it needs.
                let shared = (products.laws.clone(), products.monomials.clone());
                self.relate_quotients_to_factors(&mut products);
                products.monomials = shared.1;
                Ending::Search { residue, laws: std::mem::replace(&mut products.laws, shared.0), rlimit }
            }
        };
        for id in cone {
            let derivation = self.nodes[&id].derivation.as_ref().map(|it| self.derivation(id, it, &mut products));
            nodes.get_mut(&id).expect("it is in the cone").derivation = derivation;
        }
        Certificate { terms: products.terms, atoms, nodes, laws: products.laws, rlimit, ending }
    }
}
