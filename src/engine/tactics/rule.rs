//! Rules, proved at each width that they apply to.

use super::all_widths;
use super::goal::Goal;
use crate::engine::rules::{Instance, Rule};
use crate::ir::Width;
use crate::prove::{Answer, Budget, Claim, Engine, Methods, Prover};

/// The widths at which a rule is proved, unless it names its own.
pub(crate) const WIDTHS: [u32; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32, 64, 128];

/// Up to this width, a rule that is proved for all widths is proved on its own as well, as a check of that method.
const CHECKED: Width = Width::of(5);

#[derive(Clone, Debug, Default)]
pub(crate) struct RuleProof {
    /// Where the rule applies, its guard can hold, and it is proved. A rule with casts counts by its widest type.
    pub proved: Vec<Width>,
    pub unknown: Vec<Width>,
    /// Whether an argument covers every width at once.
    pub all_widths: bool,
    pub methods: Methods,
    /// The narrowest instance that fails, and its variables' values.
    pub refuted: Option<(Instance, Vec<u128>)>,
}

impl RuleProof {
    pub fn holds(&self) -> bool {
        self.refuted.is_none() && self.unknown.is_empty() && !self.proved.is_empty()
    }
}

fn guard_never_holds(prover: &mut Prover, instance: &Instance, budget: Budget) -> bool {
    let Some(guard) = instance.guard else { return false };
    let never = Claim::that(&mut instance.dag.clone(), &instance.variables, &[], guard, false);
    Goal::folded(&never).refute_by_samples(1).is_none() && matches!(prover.decide(&never, budget), Answer::Proved(_))
}

/// `None` if the guard cannot hold in this instance.
pub(super) fn prove_instance(prover: &mut Prover, instance: &Instance, budget: Budget) -> Option<Answer> {
    let Instance { dag, variables, lhs, rhs, guard, .. } = instance;
    let answer = prover.decide(&Claim::new(dag, variables, guard.as_slice(), *lhs, *rhs), budget);
    if !matches!(answer, Answer::Refuted(_)) && guard_never_holds(prover, instance, budget) {
        return None;
    }
    Some(answer)
}

/// Proves a rule at each of its widths, and stops at the first instance that fails.
pub(crate) fn prove_rule(prover: &mut Prover, rule: &Rule, budget: Budget) -> RuleProof {
    let usual = WIDTHS.map(Width::of);
    let general = if rule.widths.is_none() { all_widths::prove(rule) } else { None };
    let takes_general = general.is_some() && prover.engine == Engine::Any;
    let mut proof = RuleProof::default();
    for width in rule.widths.clone().unwrap_or_else(|| rule.usual_widths(&usual)) {
        if !takes_general || width <= CHECKED {
            rule_at(prover, rule, width, budget, &mut proof);
        } else if rule.instances(width, &usual).any(|instance| !guard_never_holds(prover, &instance, Budget::Quick)) {
            proof.proved.push(width);
        }
        if proof.refuted.is_some() {
            return proof;
        }
    }
    if proof.holds()
        && let Some(method) = general
    {
        proof.all_widths = true;
        let others = if takes_general { Methods::default() } else { proof.methods };
        proof.methods = others.with(method);
    }
    proof
}

/// Adds to `proof` the instances whose widest type is `width`.
fn rule_at(prover: &mut Prover, rule: &Rule, width: Width, budget: Budget, proof: &mut RuleProof) {
    let mut applies = false;
    for instance in rule.instances(width, &WIDTHS.map(Width::of)) {
        match prove_instance(prover, &instance, budget) {
            None => {}
            Some(Answer::Proved(theorem)) => {
                applies = true;
                proof.methods = proof.methods.and(theorem.methods());
            }
            Some(Answer::Refuted(mut inputs)) => {
                proof.refuted = Some((instance, inputs.swap_remove(0)));
                return;
            }
            Some(Answer::Unknown) => {
                proof.unknown.push(width);
                return;
            }
        }
    }
    if applies {
        proof.proved.push(width);
    }
}
