//! Claims between mixed boolean-arithmetic terms, proved by their normal forms.

use crate::algebra::Mixed;
use crate::prove::{Claim, Meter};

/// How many terms of polynomials one claim may make.
const FUEL: usize = 200_000;

/// The normal forms of a claim's terms, if its two sides have the same one.
pub(in crate::prove) fn common_form(claim: &Claim, meter: &mut Meter) -> Option<Mixed> {
    let mut mixed = Mixed::new(claim.width(), FUEL);
    let has_both = mixed.add(&claim.dag, claim.left).is_some() && mixed.add(&claim.dag, claim.right).is_some();
    meter.charge(mixed.work());
    let sides_coincide = has_both && mixed.polynomial(claim.left) == mixed.polynomial(claim.right);
    if sides_coincide { Some(mixed) } else { None }
}
