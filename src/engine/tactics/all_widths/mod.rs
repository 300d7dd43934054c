//! Proofs of a rule for every width at once.
//!
//! Each method decides a fragment of the rule language. An operator outside its fragment becomes an unknown value, which
//! can lose a proof but not make one.
//!
//! | Method | Fragment |
//! | --- | --- |
//! | [`ring`] | Sums, products and left shifts of bitwise terms, with no guard |
//! | [`streams`] | Sums, bitwise operators, comparisons, selects and casts, with any such guard |
//! | [`index`] | Shifts by any amount, masks, casts and permutations, with guards on the amounts |

mod automaton;
mod index;
mod ring;
mod streams;
mod terms;
#[cfg(test)]
mod tests;

use crate::engine::rules::Rule;
use crate::prove::Method;
use terms::Terms;

/// The method, if any, that proves the rule at every choice of widths, whatever its `:widths` say. A rule with no open
/// width has nothing for them to do.
pub(super) fn prove(rule: &Rule) -> Option<Method> {
    if rule.open_widths() == 0 {
        return None;
    }
    let terms = Terms::new(rule);
    if ring::proves(&terms) {
        return Some(Method::Polynomial);
    }
    if streams::proves(&terms) {
        return Some(Method::Automaton);
    }
    if index::proves(&terms) { Some(Method::BitIndex) } else { None }
}

pub(crate) fn holds_at_all_widths(rule: &Rule) -> bool {
    prove(rule).is_some()
}
