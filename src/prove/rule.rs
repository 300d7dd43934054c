//! Rules, proved at each width that they apply to.

use super::{Answer, Budget, Claim, Methods, Prover};
use crate::algebra::Linear;
use crate::ir::{Op, Width};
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

/// Whether the rule is an identity of linear mixed boolean-arithmetic, perhaps where some bitwise terms are zero.
fn holds_at_all_widths(rule: &Rule) -> bool {
    let template = &rule.template;
    let plain = |kind: &Kind| match kind {
        Kind::Literal(literal) => matches!(literal, Literal::Number { magnitude: ..=0xffff_ffff, .. }),
        Kind::Op(node) => node.op.is_bitwise() || matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Eq),
        Kind::Variable(_) => true,
    };
    let widths: Vec<Width> = template.fixed.iter().map(|fixed| fixed.unwrap_or(Width::MAX)).collect();
    let Some(Instance { mut dag, lhs, rhs, guard, .. }) =
        rule.instance(&widths).filter(|_| template.nodes.values().all(plain))
    else {
        return false;
    };
    let mut roots = vec![lhs, rhs];
    for condition in guard.map_or(Vec::new(), |guard| dag.conjuncts(guard, true)) {
        let node = dag[condition];
        if node.op != Op::Eq || dag[node.operands[1]].constant() != Some(0) {
            return false;
        }
        roots.push(node.operands[0]);
    }
    let bitwise = dag.cone(&roots[2..]).into_iter().all(|id| dag[id].op.is_bitwise() || dag[id].op.arity() == 0);
    let linear = Linear::of(&dag, &roots, |_| false)
        .filter(|_| bitwise && roots.iter().all(|&root| dag[root].width == Width::MAX));
    linear.is_some_and(|Linear { signatures, .. }| {
        let excluded = |row: usize| signatures[2..].iter().any(|zero| zero[row] != 0);
        signatures[2..].iter().flatten().all(|entry| (0..=1).contains(entry))
            && (0..signatures[0].len()).all(|row| excluded(row) || signatures[0][row] == signatures[1][row])
    })
}

impl Prover {
    /// `None` if the guard cannot hold in this instance.
    pub fn instance(&mut self, instance: &Instance, budget: Budget) -> Option<Answer> {
        let Instance { dag, variables, lhs, rhs, guard, .. } = instance;
        let answer = self.decide(&Claim::new(dag, variables, guard.as_slice(), *lhs, *rhs), budget);
        let never = guard
            .filter(|_| !matches!(answer, Answer::Refuted(_)))
            .map(|guard| Claim::that(&mut dag.clone(), variables, &[], guard, false));
        match never.filter(|never| never.refute_by_samples(1).is_none()).map(|never| self.decide(&never, budget)) {
            Some(Answer::Proved(_)) => None,
            _ => Some(answer),
        }
    }

    pub fn rule(&mut self, rule: &Rule, budget: Budget) -> RuleProof {
        let mut proof = RuleProof::default();
        for width in rule.widths.clone().unwrap_or_else(|| rule.usual_widths(&WIDTHS.map(Width::of))) {
            let (mut applies, mut unknown) = (false, false);
            for instance in rule.instances(width, &WIDTHS.map(Width::of)) {
                match self.instance(&instance, budget) {
                    Some(Answer::Proved(methods)) => (applies, proof.methods) = (true, proof.methods.and(methods)),
                    Some(Answer::Refuted(mut inputs)) => {
                        return RuleProof { refuted: Some((instance, inputs.swap_remove(0))), ..proof };
                    }
                    Some(Answer::Unknown) => unknown = true,
                    None => {}
                }
                if unknown {
                    break;
                }
            }
            proof.unknown.extend(unknown.then_some(width));
            proof.proved.extend((applies && !unknown).then_some(width));
        }
        proof.all_widths = proof.holds() && rule.widths.is_none() && holds_at_all_widths(rule);
        proof
    }
}
