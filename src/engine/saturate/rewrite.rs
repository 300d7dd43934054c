//! Running the rules: match everything, then apply, then rebuild, until nothing changes or a limit is met.
//!
//! Guards are checked while matching, and limits count nodes and rounds, never time. A rule with a smaller right side
//! is applied before one that grows the graph, and is still applied when the graph is full.

use super::Graph;
use super::cause::Cause;
use super::instance::Instance;
use super::language::Class;
use crate::engine::matcher::{Match, Terms};
use crate::engine::rules::RuleSet;
use crate::ir::{Dag, Id, Node, Op, OpSet};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub rounds: usize,
    /// How many nodes may be added. Rules that shrink a term may add as many again.
    pub nodes: usize,
}

/// Why the rules stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    /// No rule has anything to add.
    Saturated,
    RoundLimit,
    NodeLimit,
    /// No input meets the assumptions.
    Contradiction,
}

/// How often a rule joined two classes, and how many nodes it added.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RuleUse {
    pub fired: u64,
    pub nodes: u64,
}

/// The matches of one rule at one e-node that are kept in a round.
const MAX_MATCHES: usize = 6;

/// What a round takes for each e-node of the graph, for each search or match, and for each choice in a search.
const STEPS_PER_ENODE: u64 = 4;
const STEPS_PER_SEARCH: u64 = 3;
const STEPS_PER_CHOICE: u64 = 2;

/// A match whose guard holds.
struct Application {
    /// The rule's number in its set.
    rule: usize,
    found: Match<Class>,
}

/// The classes that a root depends on.
struct Reachable {
    classes: Vec<Class>,
    /// By class id, the operators of its e-nodes. Most rules are ruled out by those of their root's operands.
    operators: Vec<Option<OpSet>>,
}

impl Reachable {
    fn operators_of(&self, class: Class) -> OpSet {
        self.operators[usize::from(class)].unwrap_or_default()
    }
}

/// Whether each operand has the operators that a rule needs of it, in some order that `op` allows.
fn operands_fit(op: Op, operands: [OpSet; 3], needs: [OpSet; 3]) -> bool {
    let [a, b, c] = operands;
    let [first, second, third] = needs;
    if a.covers(first) && b.covers(second) && c.covers(third) {
        return true;
    }
    op.is_commutative() && b.covers(first) && a.covers(second)
}

impl Graph {
    /// Rewrites what `root` depends on. `uses` is empty, or has a count for each rule.
    pub fn saturate(
        &mut self,
        dag: &Dag,
        root: Id,
        rules: &RuleSet,
        limits: Limits,
        uses: &mut [RuleUse],
    ) -> StopReason {
        let root = self.class(dag, root);
        let size_at_start = self.size();
        self.rebuild();
        for _ in 0..limits.rounds {
            let mut applications = self.find_applications(rules, root);
            self.steps += STEPS_PER_ENODE * self.size() as u64;
            applications.sort_by_key(|application| rules.get(application.rule).growth);
            let mut changed = false;
            let mut is_full = false;
            for application in &applications {
                let shrinks = rules.get(application.rule).growth < 0;
                let room = if shrinks { 2 * limits.nodes } else { limits.nodes };
                if self.size() >= size_at_start + room {
                    is_full = true;
                    break;
                }
                changed |= self.apply(rules, application, uses);
            }
            self.rebuild();
            if self.is_contradictory() {
                return StopReason::Contradiction;
            }
            if !changed {
                return if is_full { StopReason::NodeLimit } else { StopReason::Saturated };
            }
        }
        StopReason::RoundLimit
    }

    /// Adds a rule's right side to the class that it matched, and says whether that joined two classes.
    fn apply(&mut self, rules: &RuleSet, application: &Application, uses: &mut [RuleUse]) -> bool {
        let instance = Instance { rule: rules.get(application.rule), found: &application.found };
        let size_before = self.size();
        let Some(built) = instance.build(self, instance.rule.rhs) else { return false };
        let fired = self.union(instance.matched(), built, |egraph| Cause::of_rule(egraph, application.rule, instance));
        if let Some(count) = uses.get_mut(application.rule) {
            count.fired += u64::from(fired);
            count.nodes += (self.size() - size_before) as u64;
        }
        fired
    }

    fn reachable(&self, root: Class) -> Reachable {
        let mut reachable = Reachable { classes: Vec::new(), operators: vec![None; self.size()] };
        let mut pending = vec![self.egraph.find(root)];
        while let Some(class) = pending.pop() {
            let operators = &mut reachable.operators[usize::from(class)];
            if operators.is_some() {
                continue;
            }
            let enodes = self.egraph.enodes(class);
            let is_constant = enodes.is_empty();
            *operators = Some(if is_constant {
                OpSet::from_iter([Op::Const])
            } else {
                enodes.iter().map(|enode| enode.op).collect()
            });
            pending.extend(enodes.iter().flat_map(|enode| enode.args()));
            reachable.classes.push(class);
        }
        reachable
    }

    /// The matches that are worth applying, in the classes that `root` can reach.
    fn find_applications(&mut self, rules: &RuleSet, root: Class) -> Vec<Application> {
        let reachable = self.reachable(root);
        let mut applications = Vec::new();
        let mut scratch = Match::default();
        let mut steps = 0;
        for &class in &reachable.classes {
            for enode in self.egraph.enodes(class) {
                let operands = enode.map(|arg| reachable.operators_of(arg)).operands;
                for candidate in rules.rooted_at(enode.op) {
                    if !operands_fit(enode.op, operands, candidate.needs) {
                        continue;
                    }
                    steps += STEPS_PER_SEARCH;
                    let rule = rules.get(candidate.number);
                    let limit = applications.len() + MAX_MATCHES;
                    let choices =
                        rule.pattern.search(&rule.template, &self.egraph, (class, enode), &mut scratch, &mut |found| {
                            steps += STEPS_PER_SEARCH;
                            if applications.len() < limit && (Instance { rule, found }).is_worth_applying(self) {
                                applications.push(Application { rule: candidate.number, found: found.clone() });
                            }
                        });
                    steps += STEPS_PER_CHOICE * u64::from(choices);
                }
            }
        }
        self.steps += steps;
        applications
    }

    /// Restores egg's invariants and two of our own: a class whose value is known holds that constant, and `a + b` is
    /// in the class of `b + a`.
    fn rebuild(&mut self) {
        loop {
            self.egraph.rebuild();
            let constants = self.missing_constants();
            let twins = self.commuted_twins();
            if constants.is_empty() && twins.is_empty() {
                return;
            }
            for (class, constant) in constants {
                let constant = self.insert(constant);
                self.union(class, constant, |_| Cause::Analysis);
            }
            for [a, b] in twins {
                self.union(a, b, |_| Cause::Commuted);
            }
        }
    }

    /// The classes whose value the analysis knows, each with the constant that it does not hold yet.
    fn missing_constants(&self) -> Vec<(Class, Node<Class>)> {
        let mut missing = Vec::new();
        for class in self.egraph.classes() {
            // E-nodes are sorted, and a constant comes first.
            if let Some(value) = class.data.constant
                && class.nodes[0].op != Op::Const
            {
                missing.push((class.id, Node::leaf(Op::Const, class.data.width, value)));
            }
        }
        missing
    }

    /// The pairs of classes that hold one operation with its operands in the two orders.
    fn commuted_twins(&self) -> Vec<[Class; 2]> {
        let mut twins = Vec::new();
        for class in self.egraph.classes().filter(|class| class.data.constant.is_none()) {
            for &enode in &class.nodes {
                // Each pair is found from one side only.
                if enode.operands[0] < enode.operands[1]
                    && let Some(other) = self.lookup_commuted(*enode)
                    && other != class.id
                {
                    twins.push([class.id, other]);
                }
            }
        }
        twins
    }
}
