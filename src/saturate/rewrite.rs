//! Running the rules: match everything, then apply, then rebuild, until nothing changes or a limit is met.
//!
//! Guards are checked while matching, and limits count nodes and rounds, never time. A rule with a smaller right side
//! is applied before one that grows the graph, and is still applied when the graph is full.

use super::Graph;
use super::explain::Cause;
use super::language::Class;
use crate::analysis::Facts;
use crate::ir::{Node, Op, OpSet, Signature};
use crate::matcher::{Match, Terms};
use crate::rules::{Rule, RuleSet};
use crate::syntax::template::{Kind, NodeId};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub rounds: usize,
    /// How many nodes may be added.
    pub nodes: usize,
}

/// How often a rule joined two classes, and how many nodes it added.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RuleUse {
    pub fired: u64,
    pub nodes: u64,
}

/// The matches of one rule at one node that are kept in a round.
const MAX_MATCHES: usize = 6;

impl Graph {
    /// The class of a template node under a match, if the graph already has it.
    fn existing(&self, rule: &Rule, found: &Match<Class>, node: NodeId) -> Option<Class> {
        let (template, width) = (&rule.template, found.width(&rule.template, node)?);
        match &template.nodes[node] {
            Kind::Variable(_) => Some(found.ids[node]),
            Kind::Op(operation) if !rule.pattern.is_constant[node] => {
                let mut operands = [Class::default(); 3];
                for (class, &arg) in operands.iter_mut().zip(operation.args()) {
                    *class = self.existing(rule, found, arg)?;
                }
                self.lookup(Node::new(operation.op, width, &operands))
            }
            _ => self.egraph.lookup(Node::leaf(Op::Const, width, found.constant(template, &self.egraph, node)?)),
        }
    }

    /// What the analysis knows of a part of a guard, whether or not the graph has that term.
    fn guard_facts(&self, rule: &Rule, found: &Match<Class>, node: NodeId) -> Option<Facts> {
        let (template, width) = (&rule.template, found.width(&rule.template, node)?);
        if rule.pattern.is_constant[node] {
            return Some(Facts::exactly(width, found.constant(template, &self.egraph, node)?));
        }
        if let Some(class) = self.existing(rule, found, node) {
            return Some(self.egraph[class].data.facts);
        }
        let Kind::Op(operation) = &template.nodes[node] else { return None };
        let mut operands = [self.guard_facts(rule, found, operation.operands[0])?; 3];
        for (facts, &arg) in operands.iter_mut().zip(operation.args()).skip(1) {
            *facts = self.guard_facts(rule, found, arg)?;
        }
        let from = operands[operation.op.arity() - 1].width();
        match operation.op.accepts(from, width) {
            true => Some(Facts::of(&Node::new(operation.op, width, &[0, 1, 2]), &self.egraph.analysis.tables, |at| {
                operands[at]
            })),
            false => (from == width && operation.op.signature() == Signature::Cast).then_some(operands[0]),
        }
    }

    fn holds(&self, rule: &Rule, found: &Match<Class>, guard: NodeId) -> bool {
        let same = |a: NodeId, b: NodeId| {
            self.existing(rule, found, a).is_some_and(|a| self.existing(rule, found, b) == Some(a))
        };
        match &rule.template.nodes[guard] {
            _ if rule.pattern.is_constant[guard] => found.constant(&rule.template, &self.egraph, guard) == Some(1),
            Kind::Op(Node { op: Op::And, operands: [a, b, _], .. }) => {
                self.holds(rule, found, *a) && self.holds(rule, found, *b)
            }
            Kind::Op(Node { op: Op::Or, operands: [a, b, _], .. })
                if self.holds(rule, found, *a) || self.holds(rule, found, *b) =>
            {
                true
            }
            Kind::Op(Node { op: Op::Eq, operands: [a, b, _], .. }) if same(*a, *b) => true,
            _ => self.guard_facts(rule, found, guard).is_some_and(|facts| facts.constant() == Some(1)),
        }
    }

    /// Adds a template node, unless it does not exist at the match's widths or uses an operator that is not allowed.
    fn build(&mut self, rule: &Rule, found: &Match<Class>, node: NodeId) -> Option<Class> {
        let (template, width) = (&rule.template, found.width(&rule.template, node)?);
        match &template.nodes[node] {
            Kind::Variable(_) => Some(found.ids[node]),
            Kind::Op(operation) if !rule.pattern.is_constant[node] => {
                let (op, from) = (operation.op, found.width(template, *operation.args().last()?)?);
                if from == width && op.signature() == Signature::Cast {
                    return self.build(rule, found, operation.operands[0]);
                }
                if !op.accepts(from, width) || !self.allowed.has(op) {
                    return None;
                }
                let mut operands = [Class::default(); 3];
                for (class, &arg) in operands.iter_mut().zip(operation.args()) {
                    *class = self.build(rule, found, arg)?;
                }
                Some(self.insert(Node::new(op, width, &operands)))
            }
            _ => Some(self.insert(Node::leaf(Op::Const, width, found.constant(template, &self.egraph, node)?))),
        }
    }

    /// Restores the graph's invariants, gives each settled class its constant, and joins commuted twins.
    fn settle(&mut self) {
        loop {
            self.egraph.rebuild();
            let (mut constants, mut twins) = (Vec::new(), Vec::new());
            for class in self.egraph.classes() {
                if let Some(value) = class.data.constant {
                    constants.extend((class.nodes[0].op != Op::Const).then_some((class.id, class.data.width, value)));
                    continue;
                }
                let commuted =
                    class.nodes.iter().filter(|node| node.op.is_commutative() && node.operands[0] < node.operands[1]);
                let others = commuted.filter_map(|node| self.egraph.lookup(node.commuted()));
                twins.extend(others.filter(|&other| other != class.id).map(|other| (class.id, other)));
            }
            if constants.is_empty() && twins.is_empty() {
                return;
            }
            for (class, width, value) in constants {
                let constant = self.insert(Node::leaf(Op::Const, width, value));
                self.unite(class, constant, |_| Cause::Analysis);
            }
            for (a, b) in twins {
                self.unite(a, b, |_| Cause::Commuted);
            }
        }
    }

    /// The matches whose guards hold and whose right sides are news, under the classes that `root` can reach.
    fn matches(&self, rules: &RuleSet, root: Class) -> Vec<(usize, Match<Class>)> {
        let mut spelt_with = vec![None; self.egraph.nodes().len()];
        let (mut reached, mut pending) = (Vec::new(), vec![self.egraph.find(root)]);
        while let Some(id) = pending.pop() {
            if spelt_with[usize::from(id)].is_none() {
                let spellings = self.egraph.enodes(id);
                let constant = spellings.is_empty().then_some(Op::Const);
                spelt_with[usize::from(id)] =
                    Some(spellings.iter().map(|node| node.op).chain(constant).collect::<OpSet>());
                pending.extend(spellings.iter().flat_map(Node::args));
                reached.push(id);
            }
        }
        let (mut all, mut state) = (Vec::new(), Match::default());
        for (id, node) in reached.into_iter().flat_map(|id| self.egraph.enodes(id).iter().map(move |node| (id, node))) {
            let [a, b, c] = node.map(|arg| spelt_with[usize::from(arg)].unwrap_or_default()).operands;
            for &(number, [first, second, third]) in rules.rooted_at(node.op) {
                let straight = a.covers(first) && b.covers(second) && c.covers(third);
                if !(straight || (node.op.is_commutative() && b.covers(first) && a.covers(second))) {
                    continue;
                }
                let (rule, limit) = (rules.get(number), all.len() + MAX_MATCHES);
                rule.pattern.search(&rule.template, &self.egraph, (id, node), &mut state, &mut |found| {
                    let widest = || found.widths.iter().flatten().max();
                    if all.len() < limit
                        && rule
                            .widths
                            .as_ref()
                            .is_none_or(|widths| widest().is_some_and(|widest| widths.contains(widest)))
                        && self.existing(rule, found, rule.rhs) != Some(id)
                        && rule.guard.is_none_or(|guard| self.holds(rule, found, guard))
                    {
                        all.push((number, found.clone()));
                    }
                });
            }
        }
        all
    }

    /// Rewrites what `root` depends on. `uses` is empty, or has a count for each rule.
    pub fn saturate(
        &mut self,
        dag: &crate::ir::Dag,
        root: crate::ir::Id,
        rules: &RuleSet,
        limits: Limits,
        uses: &mut [RuleUse],
    ) {
        let root = self.class(dag, root);
        let full = self.egraph.nodes().len() + limits.nodes;
        self.settle();
        for _ in 0..limits.rounds {
            let (mut matches, mut changed) = (self.matches(rules, root), false);
            matches.sort_by_key(|(number, _)| rules.get(*number).growth);
            for (number, found) in matches {
                let (rule, before) = (rules.get(number), self.egraph.nodes().len());
                if before >= full + if rule.growth < 0 { limits.nodes } else { 0 } {
                    break;
                }
                let Some(built) = self.build(rule, &found, rule.rhs) else { continue };
                let fired =
                    self.unite(found.ids[rule.pattern.root], built, |graph| graph.rule_cause(rule, number, &found));
                changed |= fired;
                if let Some(count) = uses.get_mut(number) {
                    count.fired += u64::from(fired);
                    count.nodes += (self.egraph.nodes().len() - before) as u64;
                }
            }
            self.settle();
            if !changed || self.is_contradictory() {
                break;
            }
        }
    }
}
