//! Proofs over the integers, from a certificate that gives each node of the goal a polynomial.
//!
//! Nothing about the polynomials is taken on trust. Their atoms are only *defined*, in ways that some value always meets.
//! Node by node, Z3 then checks that the operator's meaning on the operands' polynomials is the node's polynomial, and that
//! each bound holds. So by induction each polynomial is its node's unsigned value. All that Z3 is told besides is the goal's
//! own assumptions, and instances of three laws of products.

mod certificate;
mod query;

pub use certificate::{
    Atom, Bounded, Certificate, Definition, Derivation, Encoding, Ending, Field, Hint, ProductLaw, Sum, Term,
};
