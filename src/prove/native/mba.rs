//! Claims between mixed boolean-arithmetic terms, proved by their normal forms.

use crate::algebra::Mixed;
use crate::prove::Claim;

/// How many terms of polynomials one claim may make.
const FUEL: usize = 200_000;

/// The normal forms of a claim's terms, if its two sides have the same one.
pub(in crate::prove) fn common_form(claim: &Claim) -> Option<Mixed> {
    let mut mixed = Mixed::new(claim.width(), FUEL);
    mixed.add(&claim.dag, claim.left)?;
    mixed.add(&claim.dag, claim.right)?;
    let sides_coincide = mixed.polynomial(claim.left) == mixed.polynomial(claim.right);
    if sides_coincide { Some(mixed) } else { None }
}
