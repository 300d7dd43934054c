//! Normal forms that both the search and the prover use. Trusted only where Z3 does not confirm a proof.

mod bitwise;
mod factor;
mod linear;
mod mixed;
mod modular;
mod polynomial;

pub(crate) use bitwise::{Bitwise, Conjunction, Leaf};
pub(crate) use linear::Linear;
pub(crate) use mixed::{Mixed, Reading};
pub(crate) use modular::Modular;
pub(crate) use polynomial::{Atom, Monomial, Polynomial};

/// No product of a higher degree is multiplied out. Each squaring doubles the degree, and may leave only one term.
pub(crate) const MAX_DEGREE: usize = 64;

/// The inverse of an odd number, modulo 2^128. The start is right in five bits, and each round of Newton's iteration doubles that.
#[inline(always)]
pub(crate) fn odd_inverse(odd: u128) -> u128 {
    (0..5).fold(odd.wrapping_mul(3) ^ 2, |guess, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess))))
}
