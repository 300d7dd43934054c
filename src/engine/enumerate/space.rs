//! A space of programs: a grammar in which each production is one operator over classes of terms.

use crate::ir::lane::Shape;
use crate::ir::{Dag, Id, Node, Op, Width};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// An operand of an IR operation, as an [`Operator`] fills it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Operand(usize),
    Constant(u64),
}

/// An operator that is one operation of the IR.
#[derive(Clone, Copy)]
pub(super) struct Plain {
    pub op: Op,
    pub from: Width,
    pub slots: [Slot; 3],
    shape: Shape<u64>,
}

/// A function of up to three operands that counts as one operation. No value in a space has more than 64 bits.
#[derive(Clone)]
pub(crate) struct Operator {
    pub name: String,
    pub operands: Vec<Width>,
    pub width: Width,
    /// Its inputs are the operands.
    pub(super) dag: Dag,
    pub(super) root: Id,
    pub(super) plain: Option<Plain>,
}

impl Operator {
    pub fn new(name: &str, operands: Vec<Width>, dag: Dag, root: Id) -> Operator {
        let node = dag[root];
        let slot = |id: Id| match dag[id].op {
            Op::Input => Some(Slot::Operand(dag[id].imm as usize)),
            _ => dag[id].constant().map(|value| Slot::Constant(value as u64)),
        };
        let is_plain = node.op.is_pure() && node.args().iter().all(|&arg| slot(arg).is_some());
        let plain = is_plain.then(|| {
            let from = dag.operand_width(&node);
            let slots = node.map(slot).operands.map(|slot| slot.unwrap_or(Slot::Constant(0)));
            Plain { op: node.op, from, slots, shape: Shape::new(from, node.width) }
        });
        Operator { name: name.to_owned(), operands, width: node.width, dag, root, plain }
    }

    /// The IR's own operator, whose last operand has the width `from`.
    pub fn of(op: Op, from: Width, to: Width) -> Operator {
        let mut operands = vec![from; op.arity()];
        if op == Op::Select {
            operands[0] = Width::BOOL;
        }
        let mut dag = Dag::default();
        let inputs: Vec<Id> = operands.iter().enumerate().map(|(at, &width)| dag.input(width, at)).collect();
        let root = dag.add(Node::new(op, to, &inputs));
        Operator::new(op.name(), operands, dag, root)
    }

    /// Whether each of the IR's operations in it passes a test.
    pub fn is_made_of(&self, passes: impl Fn(&Dag, &Node) -> bool) -> bool {
        self.dag.cone(&[self.root]).into_iter().all(|id| passes(&self.dag, &self.dag[id]))
    }

    pub fn ops(&self) -> impl Iterator<Item = Op> {
        self.dag.nodes().iter().map(|node| node.op)
    }

    pub(super) fn is_commutative(&self) -> bool {
        self.plain.is_some_and(|plain| plain.op.is_commutative()) && self.operands.len() == 2
    }

    #[inline(always)]
    pub(super) fn apply(&self, operands: [u64; 3]) -> u64 {
        let Some(plain) = &self.plain else { return self.value_of(self.root, operands) };
        let [a, b, c] = plain.slots.map(|slot| match slot {
            Slot::Operand(at) => operands[at],
            Slot::Constant(value) => value,
        });
        plain.shape.apply(plain.op, a, b, c)
    }

    /// The value of one node of its body.
    pub(super) fn value_of(&self, node: Id, operands: [u64; 3]) -> u64 {
        self.dag.evaluate(&operands.map(u128::from))[node.index()] as u64
    }

    pub(super) fn build(&self, dag: &mut Dag, operands: &[Id]) -> Id {
        substituted(&self.dag, self.root, dag, operands)
    }
}

/// A copy of a term in another DAG, with these terms for its inputs.
pub(crate) fn substituted(from: &Dag, root: Id, into: &mut Dag, inputs: &[Id]) -> Id {
    let build =
        |dag: &mut Dag, _, node: Node| if node.op == Op::Input { inputs[node.imm as usize] } else { dag.add(node) };
    from.copy(&[root], into, build)[&root]
}

/// A nonterminal, with its leaves.
#[derive(Clone)]
pub(crate) struct Class {
    pub width: Width,
    pub inputs: Vec<usize>,
    pub constants: Vec<u64>,
    /// Then `constants` are only those that the search starts from.
    pub has_any_constant: bool,
}

impl Class {
    pub fn empty(width: Width) -> Class {
        Class { width, inputs: Vec::new(), constants: Vec::new(), has_any_constant: false }
    }

    /// Adds another's leaves.
    pub fn include(&mut self, other: &Class) {
        self.inputs.extend(other.inputs.iter().filter(|input| !self.inputs.contains(input)).collect::<Vec<_>>());
        self.add_constants(other.constants.iter().copied());
        self.has_any_constant |= other.has_any_constant;
    }

    pub fn add_constants(&mut self, values: impl IntoIterator<Item = u64>) {
        for value in values.into_iter().map(|value| value & self.width.mask() as u64) {
            if !self.constants.contains(&value) {
                self.constants.push(value);
            }
        }
    }
}

#[derive(Clone, PartialEq)]
pub(crate) struct Production {
    pub class: usize,
    pub operator: usize,
    /// Classes.
    pub operands: Vec<usize>,
}

/// The class of whole programs.
pub(super) const START: usize = 0;

#[derive(Clone, Default)]
pub(crate) struct Space {
    pub parameters: Vec<Width>,
    pub operators: Vec<Operator>,
    pub classes: Vec<Class>,
    pub productions: Vec<Production>,
}

impl Space {
    /// Every well-typed program over some operators and any constants.
    pub fn of_operators(parameters: &[Width], result: Width, operators: Vec<Operator>) -> Space {
        let mut space = Space { parameters: parameters.to_vec(), ..Space::default() };
        space.class_of_width(result);
        for (number, &width) in parameters.iter().enumerate() {
            let class = space.class_of_width(width);
            space.classes[class].inputs.push(number);
        }
        for (number, operator) in operators.iter().enumerate() {
            let operands = operator.operands.iter().map(|&width| space.class_of_width(width)).collect();
            let class = space.class_of_width(operator.width);
            space.productions.push(Production { class, operator: number, operands });
        }
        space.classes.iter_mut().for_each(|class| class.has_any_constant = true);
        Space { operators, ..space }
    }

    fn class_of_width(&mut self, width: Width) -> usize {
        self.classes.iter().position(|class| class.width == width).unwrap_or_else(|| {
            self.classes.push(Class::empty(width));
            self.classes.len() - 1
        })
    }

    /// Drops the productions of the other operators.
    pub fn retain(&mut self, is_kept: impl Fn(&Operator) -> bool) {
        self.productions.retain(|production| is_kept(&self.operators[production.operator]));
    }

    pub(super) fn width(&self) -> Width {
        self.classes[START].width
    }

    /// Whether a term of the right width may stand anywhere.
    pub(super) fn is_flat(&self) -> bool {
        self.classes.iter().map(|class| class.width).collect::<FxHashSet<_>>().len() == self.classes.len()
    }

    /// Gives the classes that admit any constant some to start from.
    pub(super) fn suggest(&mut self, constants: &[u64]) {
        for class in self.classes.iter_mut().filter(|class| class.has_any_constant) {
            class.add_constants(constants.iter().copied());
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u32);
entity_impl!(Term, "term");

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum TermNode {
    Input(usize),
    Constant(Width, u64),
    /// An operator of the space, by its number.
    Apply(usize, SmallVec<[Term; 3]>),
}

/// Terms of a space, each stored once.
#[derive(Default)]
pub(crate) struct Terms {
    pub nodes: PrimaryMap<Term, TermNode>,
    known: FxHashMap<TermNode, Term>,
}

impl Terms {
    pub(super) fn add(&mut self, node: TermNode) -> Term {
        *self.known.entry(node.clone()).or_insert_with(|| self.nodes.push(node))
    }

    pub fn operands(&self, term: Term) -> &[Term] {
        if let TermNode::Apply(_, operands) = &self.nodes[term] { operands } else { &[] }
    }

    /// The distinct parts of a term, operands first.
    pub fn cone(&self, root: Term) -> Vec<Term> {
        let (mut seen, mut pending) = (std::collections::BTreeSet::new(), vec![root]);
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                pending.extend(self.operands(term));
            }
        }
        seen.into_iter().collect()
    }

    /// Its operations, each shared one counted once.
    pub fn size(&self, root: Term) -> u32 {
        self.cone(root).into_iter().filter(|&term| !self.operands(term).is_empty()).count() as u32
    }

    /// The term in the IR, over these inputs.
    pub fn build(&self, space: &Space, root: Term, dag: &mut Dag, inputs: &[Id]) -> Id {
        let mut built = FxHashMap::default();
        for term in self.cone(root) {
            let id = match &self.nodes[term] {
                &TermNode::Input(number) => inputs[number],
                &TermNode::Constant(width, value) => dag.constant(width, value.into()),
                TermNode::Apply(operator, operands) => {
                    let operands: Vec<Id> = operands.iter().map(|operand| built[operand]).collect();
                    space.operators[*operator].build(dag, &operands)
                }
            };
            built.insert(term, id);
        }
        built[&root]
    }

    /// The same in a DAG of its own, whose inputs are the space's parameters.
    pub fn alone(&self, space: &Space, root: Term) -> (Dag, Id) {
        let mut dag = Dag::default();
        let inputs: Vec<Id> = space.parameters.iter().enumerate().map(|(at, &width)| dag.input(width, at)).collect();
        let root = self.build(space, root, &mut dag, &inputs);
        (dag, root)
    }
}
