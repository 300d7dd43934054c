//! Each built-in rule, run on its own instances.

use super::examples;
use crate::engine::rules::{Instance, Rule, RuleSet, built_in};
use crate::engine::saturate::{Graph, Limits, RuleUse};
use crate::ir::{Dag, Id, Op, Width};

/// A rule's two sides and its guard, with numbers for its constants.
struct Case {
    dag: Dag,
    lhs: Id,
    rhs: Id,
    guard: Option<Id>,
}

impl Case {
    fn new(rule: &Rule, instance: &Instance, values: &[u128]) -> Case {
        let mut dag = Dag::default();
        let new = instance.dag.copy(&instance.roots(), &mut dag, |dag, _, node| match node.op {
            Op::Input if rule.is_constant(node.imm as usize) => dag.constant(node.width, values[node.imm as usize]),
            _ if node.args().iter().all(|&operand| dag[operand].op == Op::Const) => dag.fold(node),
            _ => dag.add(node),
        });
        Case { dag, lhs: new[&instance.lhs], rhs: new[&instance.rhs], guard: instance.guard.map(|guard| new[&guard]) }
    }

    /// Whether one round of `rules` joins the two sides.
    fn is_joined_by(&self, rules: &RuleSet, uses: &mut [RuleUse]) -> bool {
        let mut dag = self.dag.clone();
        let mut graph = Graph::new(&dag, Op::ALL.iter().copied().collect(), false);
        graph.add(&dag, self.lhs);
        for condition in self.guard.map_or(Vec::new(), |guard| dag.conjuncts(guard, true)) {
            graph.assume(&mut dag, condition);
        }
        graph.saturate(&dag, self.lhs, rules, Limits { rounds: 1, nodes: 200 }, uses);
        graph.are_equal(&dag, self.lhs, self.rhs)
    }
}

fn cases(rule: &Rule) -> impl Iterator<Item = Case> {
    let widths = rule.widths.clone().unwrap_or([32, 64, 16, 8, 1].map(Width::of).into());
    let instances = widths.into_iter().flat_map(move |width| rule.instances(width, &[16, 8, 4].map(Width::of)));
    instances.flat_map(move |instance| {
        let choices = examples::choices(rule, &instance);
        choices.into_iter().map(move |values| Case::new(rule, &instance, &values))
    })
}

fn fires(rule: &Rule, case: &Case) -> bool {
    let mut uses = [RuleUse::default()];
    case.is_joined_by(&RuleSet::alone(vec![rule.clone()]), &mut uses) && uses[0].fired > 0
}

fn names_of_rules_that(is_at_fault: impl Fn(usize, &Rule) -> bool) -> Vec<&'static str> {
    let rules = built_in().iter().map(|known| known.rule()).enumerate();
    rules.filter(|&(number, rule)| is_at_fault(number, rule)).map(|(_, rule)| rule.name.as_str()).collect()
}

#[test]
fn every_rule_fires_on_its_own_instance() {
    let idle = names_of_rules_that(|_, rule| !cases(rule).any(|case| fires(rule, &case)));
    assert!(idle.is_empty(), "these never fire, or the analyses already know them: {idle:?}");
}

/// A rule that others derive only in several rounds still earns its place, since a pass has few.
#[test]
fn no_rule_is_an_instance_of_others() {
    let derived = names_of_rules_that(|number, rule| {
        let rivals = built_in()
            .iter()
            .enumerate()
            .filter(|&(other, known)| other != number && known.rule().pattern.op() == rule.pattern.op());
        let others = RuleSet::alone(rivals.map(|(_, known)| known.rule().clone()).collect());
        cases(rule).all(|case| case.is_joined_by(&others, &mut []))
    });
    assert!(derived.is_empty(), "one round of the others derives these: {derived:?}");
}
