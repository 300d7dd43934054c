//! Matching a template against terms, in a DAG or an e-graph. Commutative operators match in both orders.
//!
//! A pattern is compiled to one step for each of its operators, users before operands. A search backtracks over the
//! e-nodes that each step could be. Widths are checked last, once every node is bound.

use crate::ir::{Dag, Id, Meaning, Node, Op, Width, lane};
use crate::lang::template::{Kind, Literal, NodeId, Template};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::borrow::Borrow;

/// The most choices that one search tries. Classes that hold their own operands, as those of truth values soon do, would
/// otherwise give a deep pattern millions.
const MAX_CHOICES: u32 = 128;

/// Anything in which a value is computed by one or more nodes.
pub(crate) trait Terms {
    type Id: Copy + Default + Eq;
    type Node: Borrow<Node<Self::Id>>;
    /// In the order of their operators.
    fn enodes(&self, id: Self::Id) -> &[Self::Node];
    fn width(&self, id: Self::Id) -> Width;
    /// The value, if it is a constant.
    fn value(&self, id: Self::Id) -> Option<u128>;
}

impl<M: Meaning> Terms for Dag<M> {
    type Id = Id;
    type Node = Node;

    fn enodes(&self, id: Id) -> &[Node] {
        std::slice::from_ref(&self[id])
    }

    fn width(&self, id: Id) -> Width {
        self[id].width
    }

    fn value(&self, id: Id) -> Option<u128> {
        self[id].constant()
    }
}

/// What an operand must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Test {
    Anything,
    /// What the same template node matched earlier.
    Same,
    Constant,
    /// A constant whose value depends on no width but its own.
    Literal(Literal),
}

/// One operator to find.
#[derive(Clone, Debug)]
struct Step {
    node: NodeId,
    operation: Node<NodeId>,
    /// One for each operand.
    tests: [Test; 3],
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub root: NodeId,
    /// Users come before their operands.
    steps: Vec<Step>,
    /// The template nodes that a match binds.
    pub bound: Vec<NodeId>,
    /// Those of them that are computed from literals, and so are checked once all widths are known.
    computed: Vec<NodeId>,
    /// For each template node, whether a match makes it a constant: it has no variable but capital ones.
    pub is_constant: PrimaryMap<NodeId, bool>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Match<I: Clone + Default> {
    /// What each bound template node matched.
    pub ids: SecondaryMap<NodeId, I>,
    /// The width of each slot.
    pub widths: Vec<Option<Width>>,
}

/// Whether a variable matches only constants, as `?C` does.
pub(crate) fn names_constant(variable: &str) -> bool {
    variable.trim_start_matches('?').starts_with(char::is_uppercase)
}

/// For each node, whether every variable under it is one that `accepts`.
fn has_only(template: &Template, accepts: impl Fn(&str) -> bool) -> PrimaryMap<NodeId, bool> {
    let mut answers: PrimaryMap<NodeId, bool> = PrimaryMap::new();
    for kind in template.nodes.values() {
        let answer = match kind {
            Kind::Variable(number) => accepts(&template.variables[*number].name),
            _ => kind.operands().iter().all(|&operand| answers[operand]),
        };
        answers.push(answer);
    }
    answers
}

impl Pattern {
    /// `None` unless `root` is an operator over at least one variable.
    pub fn new(template: &Template, root: NodeId) -> Option<Pattern> {
        let is_constant = has_only(template, names_constant);
        let is_ground = has_only(template, |_| false);
        let mut pattern = Pattern { root, steps: Vec::new(), bound: vec![root], computed: Vec::new(), is_constant };
        // `bound` is also the queue of a breadth-first walk.
        let mut next = 0;
        while let Some(&node) = pattern.bound.get(next) {
            next += 1;
            let Kind::Op(operation) = template.nodes[node] else { continue };
            if is_ground[node] {
                continue;
            }
            let mut tests = [Test::Anything; 3];
            for (test, &operand) in tests.iter_mut().zip(operation.args()) {
                *test = pattern.bind(template, operand, is_ground[operand]);
            }
            pattern.steps.push(Step { node, operation, tests });
        }
        if pattern.steps.is_empty() { None } else { Some(pattern) }
    }

    /// Notes that a match binds `node`, and returns the test for it.
    fn bind(&mut self, template: &Template, node: NodeId, is_ground: bool) -> Test {
        if self.bound.contains(&node) {
            return Test::Same;
        }
        self.bound.push(node);
        match template.nodes[node] {
            Kind::Literal(literal) if template.value(literal, Width::MAX, |_| None).is_some() => Test::Literal(literal),
            Kind::Variable(_) if self.is_constant[node] => Test::Constant,
            _ if is_ground => {
                self.computed.push(node);
                Test::Constant
            }
            _ => Test::Anything,
        }
    }

    /// The operator at the root.
    pub fn op(&self) -> Op {
        self.steps[0].operation.op
    }

    /// The template nodes that are matched as operators, the root first.
    pub fn operators(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.steps.iter().map(|step| step.node)
    }

    /// For each operand of the root, the operator that it must have, if any.
    pub fn operand_ops(&self) -> [Option<Op>; 3] {
        let root = &self.steps[0];
        let mut ops = [None; 3];
        for (at, &operand) in root.operation.args().iter().enumerate() {
            ops[at] = match root.tests[at] {
                Test::Constant | Test::Literal(_) => Some(Op::Const),
                _ => self.steps.iter().find(|step| step.node == operand).map(|step| step.operation.op),
            };
        }
        ops
    }

    /// Calls `found` for each way that `enode`, which is one of `id`'s, matches. `state` is scratch space. Returns how many
    /// choices were tried.
    pub fn search<T: Terms>(
        &self,
        template: &Template,
        terms: &T,
        (id, enode): (T::Id, &T::Node),
        state: &mut Match<T::Id>,
        found: &mut impl FnMut(&Match<T::Id>),
    ) -> u32 {
        state.ids[self.root] = id;
        let mut search = Search { pattern: self, template, terms, state, found, choices: 0 };
        search.try_enodes(0, std::slice::from_ref(enode));
        search.choices
    }
}

struct Search<'a, T: Terms, F> {
    pattern: &'a Pattern,
    template: &'a Template,
    terms: &'a T,
    state: &'a mut Match<T::Id>,
    found: &'a mut F,
    choices: u32,
}

impl<T: Terms, F: FnMut(&Match<T::Id>)> Search<'_, T, F> {
    /// Tries each e-node as the operator of step `at`.
    fn try_enodes(&mut self, at: usize, enodes: &[T::Node]) {
        let op = self.pattern.steps[at].operation.op;
        let first = enodes.partition_point(|enode| enode.borrow().op < op);
        for enode in enodes[first..].iter().map(Borrow::borrow).take_while(|enode| enode.op == op) {
            if self.choices == MAX_CHOICES {
                return;
            }
            self.choices += 1;
            let [a, b, c] = enode.operands;
            self.try_operands(at, [a, b, c]);
            if a != b && op.is_commutative() {
                self.try_operands(at, [b, a, c]);
            }
        }
    }

    #[inline]
    fn try_operands(&mut self, at: usize, operands: [T::Id; 3]) {
        let step = &self.pattern.steps[at];
        for (position, &node) in step.operation.args().iter().enumerate() {
            if !self.passes(step.tests[position], node, operands[position]) {
                return;
            }
            self.state.ids[node] = operands[position];
        }
        if let Some(next) = self.pattern.steps.get(at + 1) {
            let enodes = self.terms.enodes(self.state.ids[next.node]);
            self.try_enodes(at + 1, enodes);
        } else if self.assign_widths() && self.computed_constants_agree() {
            (self.found)(self.state);
        }
    }

    #[inline]
    fn passes(&self, test: Test, node: NodeId, id: T::Id) -> bool {
        match test {
            Test::Anything => true,
            Test::Same => self.state.ids[node] == id,
            Test::Constant => self.terms.value(id).is_some(),
            Test::Literal(literal) => {
                let Some(value) = self.terms.value(id) else { return false };
                self.template.value(literal, self.terms.width(id), |_| None) == Some(value)
            }
        }
    }

    /// Gives each slot the width of the nodes in it. False if they disagree.
    fn assign_widths(&mut self) -> bool {
        self.state.widths.clone_from(&self.template.fixed);
        for &node in &self.pattern.bound {
            let width = self.terms.width(self.state.ids[node]);
            let slot_width = self.state.widths[self.template.slot(node)].get_or_insert(width);
            if *slot_width != width {
                return false;
            }
        }
        true
    }

    fn computed_constants_agree(&self) -> bool {
        self.pattern.computed.iter().all(|&node| {
            let expected = self.state.constant(self.template, self.terms, node);
            expected == self.terms.value(self.state.ids[node])
        })
    }
}

impl<I: Copy + Default + Eq> Match<I> {
    pub fn width(&self, template: &Template, node: NodeId) -> Option<Width> {
        self.widths[template.slot(node)]
    }

    /// The value of a template node over constants, if it exists at the widths of this match.
    pub fn constant(&self, template: &Template, terms: &impl Terms<Id = I>, node: NodeId) -> Option<u128> {
        let width = self.width(template, node)?;
        let operation = match &template.nodes[node] {
            Kind::Variable(_) => return terms.value(self.ids[node]),
            Kind::Literal(literal) => return template.value(*literal, width, |slot| self.widths[slot]),
            Kind::Op(operation) => operation,
        };
        let mut values = [0; 3];
        for (value, &operand) in values.iter_mut().zip(operation.args()) {
            *value = self.constant(template, terms, operand)?;
        }
        let from = self.width(template, *operation.args().last()?)?;
        if from == width && matches!(operation.op, Op::ZExt | Op::SExt | Op::Trunc) {
            return Some(values[0]);
        }
        if !operation.op.accepts(from, width) {
            return None;
        }
        Some(lane::evaluate(operation.op, from, width, values))
    }
}
