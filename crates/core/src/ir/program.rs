//! Programs: a term with its inputs, and the conditions without which its behaviour is undefined.

use super::{Dag, Id, Llvm, Meaning, Node, Op, Width};
use serde::{Deserialize, Serialize};

/// The values from `low` up to `high`, both included, wrapping round if need be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Interval {
    pub low: u128,
    pub high: u128,
}

impl Interval {
    /// As LLVM writes a range: `end` is left out.
    pub fn until(width: Width, low: u128, end: u128) -> Interval {
        Interval { low, high: end.wrapping_sub(1) & width.mask() }
    }

    pub fn span(self, width: Width) -> u128 {
        self.high.wrapping_sub(self.low) & width.mask()
    }

    pub fn contains(self, width: Width, value: u128) -> bool {
        value.wrapping_sub(self.low) & width.mask() <= self.span(width)
    }
}

/// What is stated of a value. A value that breaks it is poison.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Constraints {
    pub zeros: u128,
    pub ones: u128,
    /// The value is in every one of these.
    pub ranges: Vec<Interval>,
}

impl Constraints {
    pub fn admits(&self, width: Width, value: u128) -> bool {
        value & (self.zeros | self.ones) == self.ones && self.ranges.iter().all(|range| range.contains(width, value))
    }

    /// The statement as `i1` terms over `value`.
    pub fn conditions(&self, dag: &mut Dag<impl Meaning>, value: Id) -> Vec<Id> {
        let mut conditions = Vec::new();
        if self.zeros | self.ones != 0 {
            let known = dag.op_constant(Op::And, value, self.zeros | self.ones);
            conditions.push(dag.op_constant(Op::Eq, known, self.ones));
        }
        for range in &self.ranges {
            let offset = if range.low == 0 { value } else { dag.op_constant(Op::Add, value, range.low.wrapping_neg()) };
            conditions.push(dag.op_constant(Op::Ule, offset, range.span(dag[value].width)));
        }
        conditions
    }

    /// `value` where it keeps to the statement, and otherwise poison.
    pub fn restrict(&self, dag: &mut Dag<Llvm>, value: Id) -> Id {
        self.conditions(dag, value).into_iter().fold(value, |kept, condition| dag.poison_unless(condition, kept))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    #[serde(skip)]
    pub name: String,
    pub width: Width,
    /// Passing poison is undefined behaviour.
    pub noundef: bool,
    /// Two reads of it may disagree.
    pub may_be_undef: bool,
    pub constraints: Constraints,
}

impl Input {
    /// An ordinary value: never undef or poison.
    pub fn plain(name: impl Into<String>, width: Width) -> Input {
        Input { name: name.into(), width, noundef: true, may_be_undef: false, constraints: Constraints::default() }
    }
}

/// Evaluating a node is never undefined: a division by zero is only poison. What would trap is in `requires`, so that
/// a division behind a branch can be required only where the branch is taken.
#[derive(Clone, Debug)]
pub struct Program {
    pub dag: Dag<Llvm>,
    pub inputs: Vec<Input>,
    /// The results: one for an expression, and for a function one for each thing that its caller can observe.
    pub roots: Vec<Id>,
    /// Behaviour is undefined unless each of these is true and not poison.
    pub requires: Vec<Id>,
}

impl Program {
    /// A program that runs every node under `root` unconditionally.
    pub fn straight(mut dag: Dag<Llvm>, inputs: Vec<Input>, root: Id) -> Program {
        let requires = dag.cone(&[root]).into_iter().filter_map(|id| dag.does_not_trap(id)).collect();
        Program { dag, inputs, roots: vec![root], requires }
    }

    /// The result of a program that has only one.
    pub fn root(&self) -> Id {
        assert_eq!(self.roots.len(), 1, "the program has several results");
        self.roots[0]
    }

    pub fn width(&self) -> Width {
        self.dag[self.root()].width
    }

    /// The requirements that say more than that some value is not poison or does not trap.
    pub fn assumptions(&self) -> Vec<Id> {
        let mut dag = self.dag.clone();
        let implied: Vec<Id> = self.dag.cone(&self.roots).into_iter().filter_map(|id| dag.does_not_trap(id)).collect();
        let says_more = |id: &Id| {
            !implied.contains(id)
                && dag[*id].op != Op::Const
                && (dag[*id].op != Op::Eq || dag[*id].operands[0] != dag[*id].operands[1])
        };
        self.requires.iter().copied().filter(says_more).collect()
    }

    /// The nodes that the roots and the requirements need, operands first.
    pub fn cone(&self) -> Vec<Id> {
        self.dag.cone(&[&self.requires[..], &self.roots].concat())
    }
}

/// The tag of a `Use` that reads its operand once for the whole run, wherever it is used. It is for a value that is
/// required to be the same on every read.
pub const PINNED: u128 = u128::MAX;

impl Dag<Llvm> {
    /// A read of `value`, which may see another undef than a read with another tag does.
    pub fn read(&mut self, value: Id, tag: u128) -> Id {
        self.add(Node { imm: tag, ..self.node(Op::Use, &[value]) })
    }

    /// A freeze that is distinct from every other.
    pub fn freeze(&mut self, a: Id) -> Id {
        self.add(Node { imm: self.len() as u128, ..self.node(Op::Freeze, &[a]) })
    }

    pub fn poison_unless(&mut self, condition: Id, value: Id) -> Id {
        let poison = self.add(Node::new(Op::Poison, self[value].width, &[]));
        self.op(Op::Select, &[condition, value, poison])
    }

    /// The requirement that `value` is not poison.
    pub fn is_not_poison(&mut self, value: Id) -> Id {
        self.op(Op::Eq, &[value, value])
    }

    /// Adds a node, and if it is a division or a load, steers it clear of trapping without changing its defined values.
    pub fn add_without_trap(&mut self, mut node: Node) -> Id {
        if !node.op.is_division() && node.op != Op::Load {
            return self.add(node);
        }
        if node.op.is_division()
            && self[node.operands[1]].constant().is_some_and(|by| by != 0 && by != node.width.mask())
        {
            return self.add(node);
        }
        // A poison operand could trap as well.
        node = node.map(|arg| if self[arg].op == Op::Const { arg } else { self.freeze(arg) });
        let (plain, last) = (self.add(node), node.operands[node.op.arity() - 1]);
        let safe = self.does_not_trap(plain).expect("it is a division or a load");
        let harmless = self.constant_like(last, u128::from(node.op != Op::Load));
        node.operands[node.op.arity() - 1] = self.op(Op::Select, &[safe, last, harmless]);
        self.add(node)
    }
}

impl<M: Meaning> Dag<M> {
    /// For a node that is its one arm unless it is poison, that arm.
    pub fn unpoisoned(&self, node: &Node) -> Option<Id> {
        let [_, a, b] = node.operands;
        match node.op {
            Op::Select if self[b].op == Op::Poison => Some(a),
            Op::Select if self[a].op == Op::Poison => Some(b),
            _ => None,
        }
    }

    /// What running a division or a load requires.
    pub fn does_not_trap(&mut self, id: Id) -> Option<Id> {
        let node = self[id];
        let [a, b, _] = node.operands;
        match node.op {
            Op::UDiv | Op::URem => Some(self.op_constant(Op::Ne, b, 0)),
            Op::SDiv | Op::SRem => {
                let by_minus_one = self.op_constant(Op::Eq, b, u128::MAX);
                let fits = self.op_constant(Op::Ne, a, node.width.sign_bit());
                let nonzero = self.op_constant(Op::Ne, b, 0);
                Some(self.op(Op::Select, &[by_minus_one, fits, nonzero]))
            }
            Op::Load => Some(self.op_constant(Op::Ult, a, self.table(&node).values.len() as u128)),
            _ => None,
        }
    }
}
