//! Ring normal forms.
//!
//! Words of any width are the integers modulo a power of two. So if the two sides are one polynomial over the integers,
//! they are equal at every width. Each term becomes a polynomial whose value is the term's, modulo two to the term's
//! width. That also holds modulo any lower power of two, which is why a truncation changes nothing.

use super::terms::Terms;
use crate::engine::algebra::{Atom, MAX_DEGREE, Polynomial};
use crate::ir::{Node, Op};
use crate::lang::template::NodeId;
use cranelift_entity::EntityRef;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

/// Products of sums grow exponentially.
const MAX_MONOMIALS: usize = 256;

/// An integer that the polynomials know nothing else of.
#[derive(Clone, PartialEq)]
enum Unknown {
    /// A term's value, read as unsigned.
    Value(NodeId),
    /// Two to the power of a term's value.
    Power(NodeId),
    /// A term's top bit.
    Sign(NodeId),
    /// The `and` of several terms.
    Conjunction(Vec<NodeId>),
    /// By its operator and operands, since a remainder has one too.
    Quotient(Op, [NodeId; 2]),
}

struct Normalizer<'a> {
    terms: &'a Terms<'a>,
    /// By their atoms' numbers.
    unknowns: Vec<Unknown>,
    values: FxHashMap<NodeId, Polynomial>,
    /// Any one bit of a term, as a polynomial in that bit of the terms under its bitwise operators. Its atoms are nodes.
    bits: FxHashMap<NodeId, Polynomial>,
}

fn one() -> Polynomial {
    Polynomial::constant(1)
}

impl Normalizer<'_> {
    fn unknown(&mut self, unknown: Unknown) -> Polynomial {
        let number = self.unknowns.iter().position(|known| *known == unknown).unwrap_or(self.unknowns.len());
        if number == self.unknowns.len() {
            self.unknowns.push(unknown);
        }
        Polynomial::atom(Atom::new(number))
    }

    fn times(&self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        a.times_over_bits(b, |atom| match self.unknowns[atom.index()] {
            Unknown::Sign(_) => true,
            Unknown::Value(node) => self.terms.is_bool(node),
            _ => false,
        })
    }

    /// An `i1` as exactly 0 or 1. Its polynomial in `values` is right only modulo two.
    fn truth(&mut self, node: NodeId) -> Polynomial {
        self.unknown(Unknown::Value(node))
    }

    fn bit(&self, node: NodeId) -> Polynomial {
        match (self.terms.number(node), self.terms.operation(node)) {
            (Some(0), _) => Polynomial::default(),
            (Some(-1), _) => one(),
            (_, Some(Node { op, operands: [a, b, _], .. })) if op.is_bitwise() => {
                let both = self.bits[&a].times_over_bits(&self.bits[&b], |_| true);
                let sum = self.bits[&a].clone().plus(1, &self.bits[&b]);
                match op {
                    Op::And => both,
                    Op::Or => sum.plus(-1, &both),
                    _ => sum.plus(-2, &both),
                }
            }
            _ => Polynomial::atom(Atom::new(node.index())),
        }
    }

    /// Sums a polynomial in one bit over all bits, each with its weight. A product of bits becomes an `and` of words.
    fn word(&mut self, bit: &Polynomial) -> Polynomial {
        let mut sum = Polynomial::default();
        for (monomial, coefficient) in bit.terms() {
            let nodes: Vec<NodeId> = monomial.iter().map(|atom| NodeId::new(atom.index())).collect();
            let word = match nodes[..] {
                [] => Polynomial::constant(-1),
                [node] => self.values[&node].clone(),
                _ => self.unknown(Unknown::Conjunction(nodes)),
            };
            sum = sum.plus(coefficient.clone(), &word);
        }
        sum
    }

    fn power(&mut self, exponent: NodeId) -> Polynomial {
        match self.terms.number(exponent) {
            Some(small @ 0..=128) => Polynomial::constant(BigInt::from(1) << small),
            _ => self.unknown(Unknown::Power(exponent)),
        }
    }

    fn value(&mut self, node: NodeId) -> Polynomial {
        if let Some(number) = self.terms.number(node) {
            return Polynomial::constant(number);
        }
        let Some(Node { op, operands: [a, b, c], .. }) = self.terms.operation(node) else {
            return self.unknown(Unknown::Value(node));
        };
        let first = self.values[&a].clone();
        match op {
            Op::Add => first.plus(1, &self.values[&b]),
            Op::Sub => first.minus(&self.values[&b]),
            Op::Mul => self.times(&first, &self.values[&b]),
            Op::And | Op::Or | Op::Xor => self.word(&self.bits[&node].clone()),
            Op::Trunc => first,
            Op::ZExt if self.terms.is_bool(a) => self.truth(a),
            Op::SExt if self.terms.is_bool(a) => Polynomial::default().minus(&self.truth(a)),
            Op::Shl => {
                let power = self.power(b);
                self.times(&first, &power)
            }
            Op::Select => {
                let condition = self.truth(a);
                self.times(&condition, &self.values[&b].minus(&self.values[&c])).plus(1, &self.values[&c])
            }
            Op::Abs => {
                let sign = self.unknown(Unknown::Sign(a));
                self.times(&first, &one().plus(-2, &sign))
            }
            Op::UDiv | Op::SDiv => self.unknown(Unknown::Quotient(op, [a, b])),
            // This holds for a divisor of zero too, where the remainder is the dividend.
            Op::URem | Op::SRem => {
                let division = if op == Op::URem { Op::UDiv } else { Op::SDiv };
                let quotient = self.unknown(Unknown::Quotient(division, [a, b]));
                first.minus(&self.times(&quotient, &self.values[&b]))
            }
            _ => self.unknown(Unknown::Value(node)),
        }
    }
}

pub(super) fn proves(terms: &Terms) -> bool {
    let mut normalizer =
        Normalizer { terms, unknowns: Vec::new(), values: FxHashMap::default(), bits: FxHashMap::default() };
    for &node in &terms.nodes {
        let bit = normalizer.bit(node);
        if bit.term_count() > MAX_MONOMIALS {
            return false;
        }
        normalizer.bits.insert(node, bit);
        let value = normalizer.value(node);
        if value.term_count() > MAX_MONOMIALS || value.degree() > MAX_DEGREE {
            return false;
        }
        normalizer.values.insert(node, value);
    }
    normalizer.values[&terms.lhs] == normalizer.values[&terms.rhs]
}
