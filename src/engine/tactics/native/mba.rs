//! Claims between mixed boolean-arithmetic terms, proved by their normal forms.

use crate::engine::algebra::Mixed;
use crate::engine::tactics::goal::Goal;
use crate::prove::Meter;

/// How many terms of polynomials one claim may make.
const FUEL: usize = 200_000;

/// The normal forms of a claim's terms, if its two sides have the same one.
pub(in crate::engine::tactics) fn common_form(claim: &Goal, meter: &mut Meter) -> Option<Mixed> {
    let mut mixed = Mixed::new(claim.width(), FUEL);
    let has_both = mixed.add(&claim.dag, claim.left).is_some() && mixed.add(&claim.dag, claim.right).is_some();
    meter.charge(mixed.work());
    let sides_coincide = has_both && mixed.polynomial(claim.left) == mixed.polynomial(claim.right);
    if sides_coincide { Some(mixed) } else { None }
}
