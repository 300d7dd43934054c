//! A small term for a polynomial: products are taken out by trial division, and what is linear goes by its signature.

use super::Simplifier;
use crate::engine::algebra::{Bitwise, Conjunction, Leaf, Modular};
use crate::engine::search::forms::linear;
use crate::engine::search::forms::sum::{self, Scaled};
use crate::ir::{Id, Op};

/// A polynomial with more terms than this, or of a higher degree, is left as it was written.
const MAX_TERMS: usize = 300;
const MAX_DEGREE: usize = 8;
/// The most leaves of a signature.
const MAX_SIGNATURE_LEAVES: usize = 6;
/// How many divisions of a polynomial are followed up. Of its quotients and remainders, only the best is.
const BREADTH: usize = 3;
/// How many readings of a linear polynomial are built.
const MAX_READINGS: usize = 3;

/// `divisor * quotient + remainder`.
#[derive(PartialEq)]
struct Division {
    divisor: Modular,
    quotient: Modular,
    remainder: Modular,
}

impl Division {
    /// A guess at the size of its term. A product that is left over costs far more than a linear term.
    fn estimate(&self) -> usize {
        let weight =
            |polynomial: &Modular| polynomial.terms().map(|(product, _)| product.len().pow(2).max(1)).sum::<usize>();
        weight(&self.divisor) + weight(&self.quotient) + 2 * weight(&self.remainder)
    }
}

fn signature_row(sum: &[(Conjunction, i128)], leaves: &[Leaf], row: usize) -> u128 {
    let set = leaves.iter().enumerate().filter(|(position, _)| row >> position & 1 == 1);
    let set = set.fold(Conjunction::EMPTY, |all, (_, &leaf)| all.and(Conjunction::of(leaf)));
    let true_terms = sum.iter().filter(|(conjunction, _)| set.and(*conjunction) == set);
    true_terms.fold(0, |value, &(_, coefficient)| value.wrapping_add(coefficient as u128))
}

/// The terms of a sum in groups that share no leaf. The constant goes with the first.
fn independent_groups(sum: &[(Conjunction, i128)]) -> Vec<Vec<(Conjunction, i128)>> {
    let mut supports: Vec<Conjunction> = Vec::new();
    for &(mut support, _) in sum.iter().filter(|(conjunction, _)| *conjunction != Conjunction::EMPTY) {
        let (joined, apart): (Vec<_>, Vec<_>) = supports.iter().partition(|other| other.meets(support));
        support = joined.into_iter().fold(support, Conjunction::and);
        supports = [apart, vec![support]].concat();
    }
    let mut groups = vec![Vec::new(); supports.len().max(1)];
    for &term in sum {
        groups[supports.iter().position(|support| support.meets(term.0)).unwrap_or(0)].push(term);
    }
    groups
}

impl Simplifier {
    /// `parts` are terms that may be factors.
    pub(super) fn term_for(&mut self, polynomial: &Modular, parts: &[Id]) -> Option<Id> {
        if polynomial.term_count() > MAX_TERMS || polynomial.degree() > MAX_DEGREE {
            return None;
        }
        let factors = parts.iter().map(|&part| self.forms.polynomial(part));
        let factors: Vec<Modular> =
            factors.filter(|factor| factor.degree() == 1).map(Modular::primitive_part).collect();
        self.build(polynomial, &factors, BREADTH)
    }

    fn smallest_of(&self, terms: Vec<Id>) -> Option<Id> {
        terms.into_iter().min_by_key(|&term| self.size(term))
    }

    fn build(&mut self, polynomial: &Modular, factors: &[Modular], breadth: usize) -> Option<Id> {
        let mut terms: Vec<Id> = self.smallest.get(polynomial).copied().into_iter().collect();
        let readings: Vec<_> = self.forms.sums(polynomial).take(MAX_READINGS).collect();
        for sum in readings {
            terms.extend(self.linear_terms(&sum));
        }
        if polynomial.degree() > 1 {
            for division in self.divisions(polynomial, factors).into_iter().take(breadth) {
                terms.extend(self.build_division(&division, factors));
            }
        }
        self.smallest_of(terms)
    }

    fn build_division(&mut self, division: &Division, factors: &[Modular]) -> Option<Id> {
        let remainder = self.build(&division.remainder, factors, 1)?;
        // The constant factor and the signs may be cheapest inside either factor, or outside both.
        let content = division.quotient.content();
        let primitive = division.quotient.primitive_part();
        let mut terms = Vec::new();
        for divisor_sign in [1, u128::MAX] {
            let divisor = self.build(&division.divisor.scaled(divisor_sign), factors, 1)?;
            let mut scales = vec![1, u128::MAX];
            if content != 1 && primitive.degree() == 1 {
                scales.push(content.wrapping_mul(divisor_sign));
            }
            // Each level of a nested product would otherwise double the work.
            if primitive.degree() > 1 {
                scales.truncate(usize::from(divisor_sign == 1));
            }
            for scale in scales {
                let quotient = self.build(&primitive.scaled(scale), factors, 1)?;
                let is_sign = scale == 1 || scale == u128::MAX;
                let factor = if is_sign { content.wrapping_mul(scale).wrapping_mul(divisor_sign) } else { 1 };
                let product = Scaled { term: self.dag.fold_op(Op::Mul, &[divisor, quotient]), factor };
                terms.push(self.add_up(&[product, Scaled { term: remainder, factor: 1 }]));
            }
        }
        self.smallest_of(terms)
    }

    fn add_up(&mut self, terms: &[Scaled]) -> Id {
        let mut constant: u128 = 0;
        let mut others = Vec::new();
        for &scaled in terms {
            match self.dag[scaled.term].constant() {
                Some(value) => constant = constant.wrapping_add(value.wrapping_mul(scaled.factor)),
                None => others.push(scaled),
            }
        }
        sum::build(&mut self.dag, self.width, &others, constant)
    }

    /// The likeliest linear factors of a polynomial.
    fn divisors(&self, polynomial: &Modular, factors: &[Modular]) -> Vec<Modular> {
        let mut divisors = Vec::new();
        let variables = polynomial.variables_in_products();
        for &variable in &variables {
            divisors.push(Modular::conjunction(self.width, variable));
            // If only one factor has the variable, this is the other.
            let cofactor = polynomial.divided_by(&Modular::conjunction(self.width, variable), variable);
            divisors.extend(cofactor.map(|quotient| quotient.primitive_part()));
        }
        divisors.extend(polynomial.factor_of_quadratic());
        divisors.extend_from_slice(factors);
        // Over two leaves there are few bitwise functions, so all are tried.
        let support = variables.iter().copied().fold(Conjunction::EMPTY, Conjunction::and);
        if let [a, b] = support.leaves().collect::<Vec<_>>()[..] {
            let [a, b] = [a, b].map(Bitwise::leaf);
            let [not_a, not_b] = [a.complement(), b.complement()];
            let pairs = [(Op::Or, &a, &b), (Op::Xor, &a, &b), (Op::And, &a, &not_b), (Op::And, &not_a, &b)];
            let functions = pairs.into_iter().filter_map(|(op, a, b)| a.apply(op, b));
            divisors.extend(functions.map(|function| self.forms.written_out(&function)));
        }
        divisors.retain(|divisor| divisor.degree() == 1);
        // A complement is `-1 - f`, so the same factor may do better with 1 added or with no constant.
        let one = Modular::word(self.width, 1);
        let mut variants = Vec::new();
        for divisor in divisors {
            let bare = divisor.without_constant();
            for variant in [divisor, bare.clone().plus(1u8, &one), bare] {
                if !variants.contains(&variant) {
                    variants.push(variant);
                }
            }
        }
        variants
    }

    /// Ways to take a product out of a polynomial, the most promising first.
    fn divisions(&mut self, polynomial: &Modular, factors: &[Modular]) -> Vec<Division> {
        let mut divisions = Vec::new();
        for divisor in self.divisors(polynomial, factors) {
            for pivot in divisor.variables() {
                let Some(left) = self.divisions_left.checked_sub(1 + polynomial.term_count() / 8) else {
                    return Vec::new();
                };
                self.divisions_left = left;
                let Some(quotient) = polynomial.divided_by(&divisor, pivot) else { continue };
                for quotient in [quotient.without_constant(), quotient] {
                    let remainder = polynomial.minus(&divisor.times(&quotient));
                    let division = Division { divisor: divisor.clone(), quotient, remainder };
                    // The remainder must have fewer products, or building it would never end.
                    if division.remainder.product_count() < polynomial.product_count() {
                        divisions.push(division);
                    }
                }
            }
        }
        divisions.sort_by_cached_key(Division::estimate);
        divisions.dedup();
        divisions
    }

    /// Terms for a sum of conjunctions: as a whole, and group by group.
    fn linear_terms(&mut self, sum: &[(Conjunction, i128)]) -> Vec<Id> {
        let sum: Vec<(Conjunction, i128)> = sum.iter().copied().filter(|&(_, coefficient)| coefficient != 0).collect();
        let mut terms = self.terms_of_signature(&sum);
        let conjunctions: Vec<Scaled> = sum
            .iter()
            .map(|&(conjunction, factor)| Scaled { term: self.conjunction(conjunction), factor: factor as u128 })
            .collect();
        terms.push(self.add_up(&conjunctions));

        let groups = independent_groups(&sum);
        if groups.len() > 1 {
            let mut parts = Vec::new();
            for group in groups {
                let terms = self.linear_terms(&group);
                parts.extend(self.smallest_of(terms).map(|term| Scaled { term, factor: 1 }));
            }
            terms.push(self.add_up(&parts));
        }
        terms
    }

    fn terms_of_signature(&mut self, sum: &[(Conjunction, i128)]) -> Vec<Id> {
        let support = sum.iter().fold(Conjunction::EMPTY, |all, &(conjunction, _)| all.and(conjunction));
        let leaves: Vec<Leaf> = support.leaves().collect();
        if leaves.is_empty() || leaves.len() > MAX_SIGNATURE_LEAVES {
            return Vec::new();
        }
        let rows = (0..1 << leaves.len()).map(|row| signature_row(sum, &leaves, row) & self.width.mask());
        let terms: Vec<Id> = leaves.iter().map(|&leaf| self.leaf(leaf)).collect();
        linear::terms_of_signature(&mut self.dag, self.width, &terms, rows)
    }

    fn leaf(&self, leaf: Leaf) -> Id {
        self.simplest(self.forms.leaf_term(leaf))
    }

    fn conjunction(&mut self, conjunction: Conjunction) -> Id {
        let mut term = self.dag.constant(self.width, u128::MAX);
        for leaf in conjunction.leaves() {
            term = self.dag.fold_op(Op::And, &[term, self.leaf(leaf)]);
        }
        term
    }
}
