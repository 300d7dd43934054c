//! Finding the widths at which a rule is proved.

use crate::engine::rules::Rule;
use crate::engine::tactics::{RuleProof, WIDTHS, holds_at_all_widths, prove_rule, quick_prover};
use crate::ir::Width;
use crate::prove::Budget;

fn proof_at(rule: &Rule, width: Width, budget: Budget) -> RuleProof {
    prove_rule(&mut quick_prover(), &Rule { widths: Some(vec![width]), ..rule.clone() }, budget)
}

/// The widths at which the rule is proved, or `None` if it needs no limit. It is known to hold at `own`.
fn limit(rule: &Rule, own: Width) -> Option<Vec<Width>> {
    let mut widths = vec![own];
    let mut fails_somewhere = false;
    for width in WIDTHS.map(Width::of).into_iter().filter(|&width| width != own) {
        let proof = proof_at(rule, width, Budget::Normal);
        if proof.holds() {
            widths.push(width);
        }
        let is_unknown = !proof.unknown.is_empty();
        fails_somewhere |= is_unknown || proof.refuted.is_some();
        // Wider ones would be unknown too.
        if is_unknown && width > own {
            break;
        }
    }
    widths.sort_unstable();
    // With open widths, a rule that applies at just one had better say so.
    let is_particular = widths.len() == 1 && rule.open_widths() > 0;
    if fails_somewhere || is_particular { Some(widths) } else { None }
}

/// The rule, limited to the widths at which it is proved, if `own` is among them.
pub(super) fn proved(rule: Rule, own: Width) -> Option<Rule> {
    let exists_at_own_width = rule.instances(own, &WIDTHS.map(Width::of)).next().is_some();
    if exists_at_own_width && holds_at_all_widths(&rule) {
        return Some(rule);
    }
    if !proof_at(&rule, own, Budget::Normal).holds() {
        return None;
    }
    Some(Rule { widths: limit(&rule, own), ..rule })
}

/// Whether a brief search finds no counterexample.
pub(super) fn is_unrefuted(rule: &Rule, width: Width) -> bool {
    proof_at(rule, width, Budget::Glance).refuted.is_none()
}

pub(super) fn has_several_widths(rule: &Rule) -> bool {
    rule.widths.as_ref().is_none_or(|widths| widths.len() > 1)
}
