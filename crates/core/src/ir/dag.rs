//! Terms as hash-consed DAGs. A node's operands always come before it.

use super::{Flags, Op, Signature, Width, lane};
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(u32);

pub type IdMap<T> = FxHashMap<Id, T>;
pub type IdSet = FxHashSet<Id>;

impl Id {
    pub fn new(index: usize) -> Id {
        Id(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One operation. `op` is the first field so that sorting keeps equal operators together, as egg requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node<I = Id> {
    pub op: Op,
    pub width: Width,
    pub flags: Flags,
    /// Those past the operator's arity hold the default.
    pub operands: [I; 3],
    /// A constant's value; the number of an input, a table or an unknown function; or the tag that keeps two freezes,
    /// two uses or two undefs apart.
    pub imm: u128,
}

impl<I: Copy + Default> Node<I> {
    pub fn new(op: Op, width: Width, args: &[I]) -> Self {
        let operands = std::array::from_fn(|at| args.get(at).copied().unwrap_or_default());
        Node { op, width, flags: Flags::NONE, operands, imm: 0 }
    }

    pub fn leaf(op: Op, width: Width, imm: u128) -> Self {
        Node { imm, ..Node::new(op, width, &[]) }
    }

    #[inline]
    pub fn args(&self) -> &[I] {
        &self.operands[..self.op.arity()]
    }

    pub fn map<J: Copy + Default>(&self, mut change: impl FnMut(I) -> J) -> Node<J> {
        let mut operands = [J::default(); 3];
        for (new, &old) in operands.iter_mut().zip(self.args()) {
            *new = change(old);
        }
        Node { op: self.op, width: self.width, flags: self.flags, operands, imm: self.imm }
    }

    pub fn with_flags(self, flags: Flags) -> Self {
        Node { flags, ..self }
    }

    /// The node with its first two operands exchanged.
    pub fn commuted(self) -> Self {
        let [a, b, c] = self.operands;
        Node { operands: [b, a, c], ..self }
    }

    /// The comparison that is true exactly when this one is false.
    pub fn inverse(self) -> Option<Self> {
        let op = match self.op {
            Op::Eq => Op::Ne,
            Op::Ne => Op::Eq,
            Op::Ult => Op::Ule,
            Op::Ule => Op::Ult,
            Op::Slt => Op::Sle,
            Op::Sle => Op::Slt,
            _ => return None,
        };
        Some(Node { op, ..self.commuted() })
    }

    #[inline]
    pub fn constant(&self) -> Option<u128> {
        if self.op == Op::Const { Some(self.imm) } else { None }
    }
}

/// A constant array of integers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub width: Width,
    pub values: Vec<u128>,
}

impl Table {
    /// As a total function, a load past the end gives zero.
    pub fn at(&self, index: u128) -> u128 {
        usize::try_from(index).ok().and_then(|index| self.values.get(index)).copied().unwrap_or(0)
    }
}

/// How the terms of a [`Dag`] are read. The same nodes mean different things in the two readings, so a DAG's type says
/// which it holds.
pub trait Meaning: Clone + Default {}

/// Every term has a value on every input. There are no flags and no freezes, and an oversized shift or a division by
/// zero gives what SMT-LIB says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Total;

/// Terms mean what LLVM's instructions do, and so may be poison.
#[derive(Clone, Copy, Debug, Default)]
pub struct Llvm;

impl Meaning for Total {}
impl Meaning for Llvm {}

#[derive(Clone, Debug, Default)]
pub struct Dag<M = Total> {
    nodes: Vec<Node>,
    known: FxHashMap<Node, Id>,
    pub tables: Vec<Arc<Table>>,
    /// Whether an operation on constants is added as well as its value, so that a prover can check the fold.
    pub(super) keeps_folded: bool,
    meaning: PhantomData<M>,
}

impl<M> std::ops::Index<Id> for Dag<M> {
    type Output = Node;
    #[inline]
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl<M: Meaning> Dag<M> {
    pub fn keeping_folded() -> Self {
        Dag { keeps_folded: true, ..Dag::default() }
    }

    /// An empty DAG that numbers tables as this one does.
    pub fn sibling<N: Meaning>(&self) -> Dag<N> {
        Dag { tables: self.tables.clone(), ..Dag::default() }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<M> {
        (0..self.len()).map(Id::new)
    }

    pub fn add(&mut self, node: Node) -> Id {
        debug_assert!(self.is_well_typed(&node), "ill-typed {node:?}");
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Id::new(self.nodes.len() - 1)
        })
    }

    pub fn find(&self, node: &Node) -> Option<Id> {
        self.known.get(node).copied()
    }

    pub fn is_well_typed(&self, node: &Node) -> bool {
        if node.args().iter().any(|arg| arg.index() >= self.len()) || !node.op.allowed_flags().has(node.flags) {
            return false;
        }
        let from = self.operand_width(node);
        let expected = |at: usize| if node.op == Op::Select && at == 0 { Width::BOOL } else { from };
        node.op.accepts(from, node.width)
            && node.args().iter().enumerate().all(|(at, &arg)| self[arg].width == expected(at))
            && (node.op != Op::Const || node.imm <= node.width.mask())
            && (node.op != Op::Load || node.imm < self.tables.len() as u128)
    }

    /// The width of the node's last operand; for a leaf, its own.
    #[inline]
    pub fn operand_width(&self, node: &Node) -> Width {
        node.args().last().map_or(node.width, |&arg| self[arg].width)
    }

    pub fn constant(&mut self, width: Width, value: u128) -> Id {
        self.add(Node::leaf(Op::Const, width, value & width.mask()))
    }

    /// A constant as wide as `like`.
    pub fn constant_like(&mut self, like: Id, value: u128) -> Id {
        self.constant(self[like].width, value)
    }

    pub fn truth(&mut self, value: bool) -> Id {
        self.constant(Width::BOOL, u128::from(value))
    }

    pub fn input(&mut self, width: Width, number: usize) -> Id {
        self.add(Node::leaf(Op::Input, width, number as u128))
    }

    /// The node for an operator whose result width follows from its operands.
    pub fn node(&self, op: Op, args: &[Id]) -> Node {
        let width = if op.signature() == Signature::Predicate { Width::BOOL } else { self[args[args.len() - 1]].width };
        Node::new(op, width, args)
    }

    pub fn op(&mut self, op: Op, args: &[Id]) -> Id {
        self.add(self.node(op, args))
    }

    /// `a op value`.
    pub fn op_constant(&mut self, op: Op, a: Id, value: u128) -> Id {
        let b = self.constant_like(a, value);
        self.op(op, &[a, b])
    }

    pub fn not(&mut self, a: Id) -> Id {
        self.op_constant(Op::Xor, a, u128::MAX)
    }

    /// `b`, if `a` is its complement.
    pub fn complemented(&self, a: Id) -> Option<Id> {
        let node = &self[a];
        let is_complement = node.op == Op::Xor && self[node.operands[1]].constant() == Some(node.width.mask());
        if is_complement { Some(node.operands[0]) } else { None }
    }

    pub fn negate(&mut self, a: Id) -> Id {
        let zero = self.constant_like(a, 0);
        self.op(Op::Sub, &[zero, a])
    }

    /// `a` at `width`: truncated, unchanged, or extended by `extension`.
    pub fn resize(&mut self, a: Id, width: Width, extension: Op) -> Id {
        match self[a].width.cmp(&width) {
            std::cmp::Ordering::Less => self.add(Node::new(extension, width, &[a])),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.add(Node::new(Op::Trunc, width, &[a])),
        }
    }

    pub fn load(&mut self, table: &Arc<Table>, index: Id) -> Id {
        let number = self.tables.iter().position(|known| known == table).unwrap_or_else(|| {
            self.tables.push(table.clone());
            self.tables.len() - 1
        });
        self.add(Node { imm: number as u128, ..Node::new(Op::Load, table.width, &[index]) })
    }

    pub fn table(&self, load: &Node) -> &Arc<Table> {
        &self.tables[load.imm as usize]
    }

    /// The nodes that `roots` need, operands first.
    pub fn cone(&self, roots: &[Id]) -> Vec<Id> {
        self.cone_until(roots, |_| false)
    }

    /// As [`Dag::cone`], but without looking inside the nodes where `stop` holds.
    pub fn cone_until(&self, roots: &[Id], stop: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut seen = FixedBitSet::with_capacity(self.len());
        let (mut found, mut pending) = (Vec::with_capacity(16), roots.to_vec());
        while let Some(id) = pending.pop() {
            if !seen.put(id.index()) {
                found.push(id);
                if !stop(id) {
                    pending.extend(self[id].args());
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// The overflow bit among `nodes` whose instruction also computes the flagless node `id`.
    pub fn overflow_bit_of(&self, id: Id, nodes: &[Id]) -> Option<Id> {
        let node = &self[id];
        if !matches!(node.op, Op::Add | Op::Sub | Op::Mul) || node.flags != Flags::NONE {
            return None;
        }
        let same = |bit: &Node| {
            bit.operands == node.operands || (node.op != Op::Sub && bit.commuted().operands == node.operands)
        };
        nodes.iter().copied().find(|&bit| self[bit].op.overflow_base() == Some(node.op) && same(&self[bit]))
    }

    /// How many operands in `cone` name each node.
    pub fn use_counts(&self, cone: &[Id]) -> IdMap<u32> {
        let mut uses: IdMap<u32> = cone.iter().map(|&id| (id, 0)).collect();
        for arg in cone.iter().flat_map(|&id| self[id].args()) {
            *uses.entry(*arg).or_default() += 1;
        }
        uses
    }

    /// Copies the cone of `roots` into `into`. `build` gets each old id and its node over the new operands.
    pub fn copy<N: Meaning>(
        &self,
        roots: &[Id],
        into: &mut Dag<N>,
        mut build: impl FnMut(&mut Dag<N>, Id, Node) -> Id,
    ) -> IdMap<Id> {
        let mut new = IdMap::default();
        for id in self.cone(roots) {
            let built = build(into, id, self[id].map(|arg| new[&arg]));
            new.insert(id, built);
        }
        new
    }

    /// As [`Dag::copy`], within this DAG.
    pub fn rebuild(&mut self, roots: &[Id], mut build: impl FnMut(&mut Self, Id, Node) -> Id) -> IdMap<Id> {
        let mut new = IdMap::default();
        for id in self.cone(roots) {
            let node = self[id].map(|arg| new[&arg]);
            new.insert(id, build(self, id, node));
        }
        new
    }

    /// The node's total value, given those of its operands. An input is the caller's to supply.
    #[inline]
    pub fn apply(&self, node: &Node, operands: [u128; 3]) -> u128 {
        match node.op {
            Op::Const => node.imm,
            Op::Load => self.table(node).at(operands[0]),
            op => lane::evaluate(op, self.operand_width(node), node.width, operands),
        }
    }
}

impl Dag<Total> {
    /// The same nodes with LLVM's meaning. A term keeps its value, except that it is poison where a shift in it is
    /// oversized, a division has no result, or a load is past its table's end.
    pub fn read_as_llvm(self) -> Dag<Llvm> {
        Dag { nodes: self.nodes, known: self.known, tables: self.tables, ..Dag::default() }
    }

    /// The total value of every node.
    pub fn evaluate(&self, inputs: &[u128]) -> Vec<u128> {
        let mut values: Vec<u128> = Vec::with_capacity(self.len());
        for node in &self.nodes {
            values.push(match node.op {
                Op::Input => inputs[node.imm as usize],
                _ => self.apply(node, node.map(|arg| values[arg.index()]).operands),
            });
        }
        values
    }
}
