//! Matching a template against terms, in a DAG or an e-graph. Commutative operators match in both orders.

use crate::ir::{Dag, Id, Meaning, Node, Op, Width, lane};
use crate::syntax::template::{Kind, Template};

/// Anything in which a value has one or more spellings.
pub(crate) trait Terms {
    type Id: Copy + Default + Eq;
    fn spellings(&self, id: Self::Id) -> &[Node<Self::Id>];
    fn width(&self, id: Self::Id) -> Width;
    fn value(&self, id: Self::Id) -> Option<u128>;
}

impl<M: Meaning> Terms for Dag<M> {
    type Id = Id;

    fn spellings(&self, id: Id) -> &[Node] {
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
    /// A constant that its own width settles.
    Literal,
}

#[derive(Clone, Debug)]
struct Step {
    node: usize,
    operation: Node<usize>,
    tests: [Test; 3],
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub root: usize,
    /// The operators to find, users before operands.
    steps: Vec<Step>,
    /// The template nodes that a match binds.
    pub bound: Vec<usize>,
    /// Those of them that are computed from literals, and so are checked once all widths are known.
    computed: Vec<usize>,
    /// For each template node, whether a match makes it a constant: it has no variable but capital ones.
    pub is_constant: Vec<bool>,
}

/// One match, indexed by template node and by slot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Match<I> {
    pub ids: Vec<I>,
    pub widths: Vec<Option<Width>>,
}

pub(crate) fn names_constant(variable: &str) -> bool {
    variable.trim_start_matches('?').starts_with(|first: char| first.is_uppercase())
}

impl Pattern {
    /// `None` unless `root` is an operator over at least one variable.
    pub fn new(template: &Template, root: usize) -> Option<Pattern> {
        let (mut is_constant, mut is_closed): (Vec<bool>, Vec<bool>) = Default::default();
        for kind in &template.nodes {
            let (constant, closed) = match kind {
                Kind::Variable(number) => (names_constant(&template.variables[*number].0), false),
                Kind::Literal(_) => (true, true),
                Kind::Op(node) => {
                    (node.args().iter().all(|&arg| is_constant[arg]), node.args().iter().all(|&arg| is_closed[arg]))
                }
            };
            is_constant.push(constant);
            is_closed.push(closed);
        }
        let mut pattern = Pattern { root, steps: Vec::new(), bound: vec![root], computed: Vec::new(), is_constant };
        let mut next = 0;
        while let Some(&node) = pattern.bound.get(next) {
            next += 1;
            let (Kind::Op(operation), false) = (&template.nodes[node], is_closed[node]) else { continue };
            let mut tests = [Test::Anything; 3];
            for (test, &arg) in tests.iter_mut().zip(operation.args()) {
                *test = match &template.nodes[arg] {
                    _ if pattern.bound.contains(&arg) => Test::Same,
                    Kind::Literal(literal) if template.value(*literal, Width::MAX, |_| None).is_some() => Test::Literal,
                    Kind::Variable(_) if pattern.is_constant[arg] => Test::Constant,
                    _ if is_closed[arg] => {
                        pattern.computed.push(arg);
                        Test::Constant
                    }
                    _ => Test::Anything,
                };
                pattern.bound.extend((*test != Test::Same).then_some(arg));
            }
            pattern.steps.push(Step { node, operation: *operation, tests });
        }
        (!pattern.steps.is_empty()).then_some(pattern)
    }

    pub fn op(&self) -> Op {
        self.steps[0].operation.op
    }

    /// The template nodes that are matched as operators, the root first.
    pub fn operators(&self) -> impl Iterator<Item = usize> + '_ {
        self.steps.iter().map(|step| step.node)
    }

    /// For each operand of the root, the operator that it must have, if any.
    pub fn operand_ops(&self) -> [Option<Op>; 3] {
        let Step { operation, tests, .. } = &self.steps[0];
        std::array::from_fn(|at| match (operation.args().get(at), tests[at]) {
            (_, Test::Constant | Test::Literal) => Some(Op::Const),
            (arg, _) => self.steps.iter().find(|step| Some(&step.node) == arg).map(|step| step.operation.op),
        })
    }

    /// Calls `found` for each way that `spelling`, which is one of `id`'s, matches.
    pub fn search<T: Terms>(
        &self,
        template: &Template,
        terms: &T,
        (id, spelling): (T::Id, &Node<T::Id>),
        state: &mut Match<T::Id>,
        found: &mut impl FnMut(&Match<T::Id>),
    ) {
        if state.ids.len() < template.nodes.len() {
            state.ids.resize(template.nodes.len(), id);
        }
        state.ids[self.root] = id;
        self.step(0, std::slice::from_ref(spelling), template, terms, state, found);
    }

    fn step<T: Terms>(
        &self,
        at: usize,
        spellings: &[Node<T::Id>],
        template: &Template,
        terms: &T,
        state: &mut Match<T::Id>,
        found: &mut impl FnMut(&Match<T::Id>),
    ) {
        let Step { operation, tests, .. } = &self.steps[at];
        for spelling in spellings.iter().filter(|spelling| spelling.op == operation.op) {
            let [a, b, c] = spelling.operands;
            for operands in [[a, b, c], [b, a, c]].iter().take(1 + usize::from(a != b && operation.op.is_commutative()))
            {
                let fits = operation.args().iter().zip(operands).zip(tests).all(|((&node, &id), test)| {
                    let earlier = if *test == Test::Same { state.ids[node] } else { id };
                    state.ids[node] = earlier;
                    match (test, &template.nodes[node]) {
                        (Test::Literal, Kind::Literal(literal)) => terms
                            .value(id)
                            .is_some_and(|value| Some(value) == template.value(*literal, terms.width(id), |_| None)),
                        (Test::Constant, _) => terms.value(id).is_some(),
                        _ => earlier == id,
                    }
                });
                match self.steps.get(at + 1) {
                    _ if !fits => {}
                    Some(next) => {
                        self.step(at + 1, terms.spellings(state.ids[next.node]), template, terms, state, found)
                    }
                    None if self.settle(template, terms, state) => found(state),
                    None => {}
                }
            }
        }
    }

    fn settle<T: Terms>(&self, template: &Template, terms: &T, state: &mut Match<T::Id>) -> bool {
        state.widths.clone_from(&template.fixed);
        self.bound.iter().all(|&node| {
            let width = terms.width(state.ids[node]);
            *state.widths[template.slot(node)].get_or_insert(width) == width
        }) && self.computed.iter().all(|&node| state.constant(template, terms, node) == terms.value(state.ids[node]))
    }
}

impl<I: Copy + Default + Eq> Match<I> {
    pub fn width(&self, template: &Template, node: usize) -> Option<Width> {
        self.widths[template.slot(node)]
    }

    /// The value of a template node over constants, if it exists at the widths of this match.
    pub fn constant(&self, template: &Template, terms: &impl Terms<Id = I>, node: usize) -> Option<u128> {
        let width = self.width(template, node)?;
        match &template.nodes[node] {
            Kind::Variable(_) => terms.value(self.ids[node]),
            Kind::Literal(literal) => template.value(*literal, width, |slot| self.widths[slot]),
            Kind::Op(operation) => {
                let mut operands = [0; 3];
                for (value, &arg) in operands.iter_mut().zip(operation.args()) {
                    *value = self.constant(template, terms, arg)?;
                }
                let from = self.width(template, *operation.args().last()?)?;
                match operation.op {
                    Op::ZExt | Op::SExt | Op::Trunc if from == width => Some(operands[0]),
                    op => op.accepts(from, width).then(|| lane::evaluate(op, from, width, operands)),
                }
            }
        }
    }
}
