//! What a tactic hands over for a proof over the integers.

use crate::ir::{Id, IdMap};
use cranelift_entity::{PrimaryMap, entity_impl};
use num_bigint::BigInt;
use std::ops::RangeInclusive;

/// An integer variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom(u32);
entity_impl!(Atom, "a");

/// A polynomial, by its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);
entity_impl!(Term, "sum");

/// Products of atoms, each with its coefficient.
pub type Sum = Vec<(BigInt, Vec<Atom>)>;

/// What an atom stands for, in terms of earlier atoms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Definition<T = Term> {
    /// The bits of a node from `start` up to `end`.
    Field {
        node: Id,
        start: u32,
        end: u32,
    },
    /// The quotient by a positive constant, rounded down.
    Floor {
        dividend: T,
        divisor: BigInt,
    },
    /// 1 if the polynomial is negative, and otherwise 0.
    IsNegative(T),
    IsZero(T),
    /// The quotient rounded down, or 0 unless the divisor is positive.
    Quotient {
        dividend: T,
        divisor: T,
    },
    /// The bitwise and of two unsigned values.
    And(T, T),
    /// 2 to the power of a shift amount, or of the width if that is less.
    Power {
        amount: T,
        width: u32,
    },
}

/// A polynomial, and where it is said to lie.
#[derive(Clone, Debug)]
pub struct Bounded {
    pub term: Term,
    pub bounds: RangeInclusive<BigInt>,
}

/// So many bits of a value, as a number. The fields of a value lie side by side, lowest first.
#[derive(Clone, Debug)]
pub struct Field {
    pub bits: u32,
    pub term: Term,
}

/// What it takes to check a result, beyond the operands.
#[derive(Clone, Debug)]
pub enum Hint {
    None,
    /// The fields of the operand at this position.
    Fields {
        operand: usize,
        fields: Vec<Field>,
    },
    Quotient(Term),
    /// What a shift by a variable multiplies or divides by.
    Power(Term),
}

#[derive(Clone, Debug)]
pub struct Derivation {
    /// An operation that wraps may take any terms that are congruent to its operands.
    pub operands: Vec<Term>,
    /// The result before it is brought into the range of its width.
    pub unwrapped: Bounded,
    pub hint: Hint,
}

#[derive(Clone, Debug)]
pub struct Encoding {
    /// The atoms that first come up at this node.
    pub atoms: Vec<Bounded>,
    /// Without one, the node may have any value, which is the sum of its fields.
    pub derivation: Option<Derivation>,
    pub value: Bounded,
}

/// An instance of a law that lets Z3 reason about a product as if it were a variable.
#[derive(Clone, Debug)]
pub enum ProductLaw {
    /// It is not negative if neither factor is.
    Sign(Term, Term),
    /// McCormick's inequalities, which are the same law on how far each factor is from its bounds.
    Bounds(Bounded, Bounded),
    /// What it is if the first factor is 0 or 1.
    Bit(Term, Term),
}

/// Why the two sides are equal, once each polynomial is known to be its node's value.
#[derive(Clone, Debug)]
pub enum Ending {
    /// Their difference is a multiple of the modulus.
    Congruent,
    /// Z3 sees it at once.
    Equal,
    /// A second query takes the bounds as known, and searches.
    Search {
        /// Is congruent to their difference.
        residue: Term,
        laws: Vec<ProductLaw>,
        rlimit: u32,
    },
}

#[derive(Clone, Debug)]
pub struct Certificate {
    pub terms: PrimaryMap<Term, Sum>,
    pub atoms: PrimaryMap<Atom, Definition>,
    pub nodes: IdMap<Encoding>,
    /// For the query that checks the polynomials.
    pub laws: Vec<ProductLaw>,
    pub rlimit: u32,
    pub ending: Ending,
}
