//! Rules, proved at each width that they apply to.

use super::{Answer, Budget, Claim, Methods, Prover};
use crate::algebra::Linear;
use crate::ir::{Dag, Id, Op, Width};
use crate::rules::{Instance, Rule};
use crate::syntax::template::{Kind, Literal};

/// The widths at which a rule is proved, unless it names its own.
pub(crate) const WIDTHS: [u32; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32, 64, 128];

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

/// Whether a part of a rule means the same at every width.
fn is_independent_of_width(kind: &Kind) -> bool {
    match kind {
        Kind::Literal(literal) => matches!(literal, Literal::Number { magnitude: ..=0xffff_ffff, .. }),
        Kind::Op(node) => node.op.is_bitwise() || matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Eq),
        Kind::Variable(_) => true,
    }
}

/// The terms that a guard says are zero, if it says nothing else and they are all bitwise.
fn bitwise_zeros(dag: &mut Dag, guard: Id) -> Option<Vec<Id>> {
    let mut zeros = Vec::new();
    for condition in dag.conjuncts(guard, true) {
        let node = dag[condition];
        if node.op != Op::Eq || dag[node.operands[1]].constant() != Some(0) {
            return None;
        }
        zeros.push(node.operands[0]);
    }
    let is_bitwise = dag.cone(&zeros).into_iter().all(|id| dag[id].op.is_bitwise() || dag[id].op.arity() == 0);
    is_bitwise.then_some(zeros)
}

/// Whether the rule is an identity of linear mixed boolean-arithmetic, perhaps where some bitwise terms are zero.
fn holds_at_all_widths(rule: &Rule) -> bool {
    if !rule.template.nodes.values().all(is_independent_of_width) {
        return false;
    }
    let widths: Vec<Width> = rule.template.fixed.iter().map(|fixed| fixed.unwrap_or(Width::MAX)).collect();
    let Some(Instance { mut dag, lhs, rhs, guard, .. }) = rule.instance(&widths) else { return false };
    let mut roots = vec![lhs, rhs];
    if let Some(guard) = guard {
        let Some(zeros) = bitwise_zeros(&mut dag, guard) else { return false };
        roots.extend(zeros);
    }
    if roots.iter().any(|&root| dag[root].width != Width::MAX) {
        return false;
    }
    let Some(linear) = Linear::of(&dag, &roots, |_| false) else { return false };
    let [left, right, zeros @ ..] = &linear.signatures[..] else { return false };
    // A constant in the guard would make it say more than that some rows never occur.
    if zeros.iter().flatten().any(|entry| !(0..=1).contains(entry)) {
        return false;
    }
    (0..left.len()).all(|row| left[row] == right[row] || zeros.iter().any(|zero| zero[row] != 0))
}

impl Prover {
    /// `None` if the guard cannot hold in this instance.
    pub fn instance(&mut self, instance: &Instance, budget: Budget) -> Option<Answer> {
        let Instance { dag, variables, lhs, rhs, guard, .. } = instance;
        let answer = self.decide(&Claim::new(dag, variables, guard.as_slice(), *lhs, *rhs), budget);
        if let Some(guard) = *guard
            && !matches!(answer, Answer::Refuted(_))
        {
            let never = Claim::that(&mut dag.clone(), variables, &[], guard, false);
            if never.refute_by_samples(1).is_none() && matches!(self.decide(&never, budget), Answer::Proved(_)) {
                return None;
            }
        }
        Some(answer)
    }

    /// Proves a rule at each of its widths, and stops at the first instance that fails.
    pub fn rule(&mut self, rule: &Rule, budget: Budget) -> RuleProof {
        let mut proof = RuleProof::default();
        for width in rule.widths.clone().unwrap_or_else(|| rule.usual_widths(&WIDTHS.map(Width::of))) {
            self.rule_at(rule, width, budget, &mut proof);
            if proof.refuted.is_some() {
                return proof;
            }
        }
        proof.all_widths = proof.holds() && rule.widths.is_none() && holds_at_all_widths(rule);
        proof
    }

    /// Adds to `proof` the instances whose widest type is `width`.
    fn rule_at(&mut self, rule: &Rule, width: Width, budget: Budget, proof: &mut RuleProof) {
        let mut applies = false;
        for instance in rule.instances(width, &WIDTHS.map(Width::of)) {
            match self.instance(&instance, budget) {
                None => {}
                Some(Answer::Proved(methods)) => {
                    applies = true;
                    proof.methods = proof.methods.and(methods);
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
}
