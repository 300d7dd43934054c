//! Enumeration of a stated [`Space`] of programs: finding one that meets a [`Spec`], and proving that none is shorter.
//!
//! Both work on a few samples, and a program that is right on those goes to the prover, whose counterexamples join them (CEGIS).
//!
//! | To | See |
//! | --- | --- |
//! | Find a program | [`bank`] from the bottom, [`deduce`] from the top, [`slices`] and [`cases`] |
//! | Say a known term in the space's operators | [`guide`] |
//! | Rule out every shorter program | [`programs`], and [`constants`] where any are allowed |
//! | Fill the holes of a given term | [`satisfy`] |

mod bank;
mod bound;
mod cases;
mod constants;
mod deduce;
mod enumerator;
mod find;
mod guide;
mod inverse;
mod programs;
mod satisfy;
mod shelf;
mod slices;
mod space;
mod spec;
#[cfg(test)]
mod tests;

pub use bound::Bound;
pub(crate) use constants::Sketch;
pub(crate) use enumerator::Enumerator;
pub(crate) use satisfy::constants_for;
pub(crate) use space::{Class, Operator, Production, Space, Term, TermNode, Terms, substituted};
pub(crate) use spec::{Point, Spec, conjunction, failing_point};
