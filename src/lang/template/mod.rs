//! Terms whose widths are still open: what snippets, rules, idioms and targets are all written in.
//!
//! Each node has a *slot*, and nodes that must have one width share it. A template becomes a term once every slot has
//! a width. Slots are numbered from zero, so a choice of widths is a plain slice.

mod read;
mod shorthand;
mod state;

pub(crate) use read::is_reserved;
pub(crate) use state::NodeId;

use super::{Error, Result};
use crate::ir::{Dag, Id, Meaning, Node, Signature, Width};
use cranelift_entity::{EntitySet, PrimaryMap};
use rustc_hash::FxHashMap;
use state::State;
use std::ops::Range;

/// A number that takes its width from its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Number {
        negative: bool,
        magnitude: u128,
    },
    IntMin,
    IntMax,
    /// A byte, repeated over the width.
    Splat(u8),
    /// The width of a node, as a number; `None` for the literal's own.
    WidthOf(Option<NodeId>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The variable with this number.
    Variable(usize),
    Literal(Literal),
    /// A node over other template nodes. Its width means nothing.
    Op(Node<NodeId>),
}

impl Kind {
    pub fn operands(&self) -> &[NodeId] {
        match self {
            Kind::Op(operation) => operation.args(),
            Kind::Variable(_) | Kind::Literal(_) => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub node: NodeId,
}

/// A table that `load` may name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeclaredTable {
    /// Its place among the tables of the DAG that the template is built in.
    pub number: usize,
    pub element: Width,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    /// Operands come before their users.
    pub nodes: PrimaryMap<NodeId, Kind>,
    pub spans: PrimaryMap<NodeId, Range<usize>>,
    pub variables: Vec<Variable>,
    /// The stated width of each slot. Empty until [`Template::finish`].
    pub fixed: Vec<Option<Width>>,
    /// Each node's slot. Empty until [`Template::finish`].
    slots: PrimaryMap<NodeId, usize>,
    pub tables: FxHashMap<String, DeclaredTable>,
    /// Whether a name that was not declared is an error, and not a new variable.
    pub closed: bool,
    reading: State,
}

impl Template {
    #[inline]
    pub fn slot(&self, node: NodeId) -> usize {
        self.slots[node]
    }

    /// Refuses a template that is too large to match, counting a shared term at each use.
    pub fn check_size(&self) -> Result<()> {
        const MAX_SIZE: usize = 2000;
        let mut sizes: PrimaryMap<NodeId, usize> = PrimaryMap::new();
        for (node, kind) in &self.nodes {
            let size = 1 + kind.operands().iter().map(|&operand| sizes[operand]).sum::<usize>();
            if size > MAX_SIZE {
                let message = format!("a pattern may have at most {MAX_SIZE} nodes");
                return Err(Error::at(self.spans[node].clone(), message));
            }
            sizes.push(size);
        }
        Ok(())
    }

    /// The nodes under `root`, operands first.
    pub fn cone(&self, root: NodeId) -> Vec<NodeId> {
        let mut needed = EntitySet::new();
        needed.insert(root);
        for (node, kind) in self.nodes.iter().rev() {
            if needed.contains(node) {
                for &operand in kind.operands() {
                    needed.insert(operand);
                }
            }
        }
        self.nodes.keys().filter(|&node| needed.contains(node)).collect()
    }

    /// A literal's value, if it fits in `width`. `width_of` gives the width of a slot.
    #[inline]
    pub fn value(&self, literal: Literal, width: Width, width_of: impl Fn(usize) -> Option<Width>) -> Option<u128> {
        match literal {
            Literal::Number { negative, magnitude } => width.fit(negative, magnitude),
            Literal::IntMin => Some(width.sign_bit()),
            Literal::IntMax => Some(width.sign_bit() - 1),
            Literal::Splat(_) if !width.bits().is_multiple_of(8) => None,
            Literal::Splat(byte) => Some(u128::from_le_bytes([byte; 16]) & width.mask()),
            Literal::WidthOf(None) => Some(width.value()),
            Literal::WidthOf(Some(node)) => width.fit(false, width_of(self.slot(node))?.value()),
        }
    }

    /// Builds every node at the slots' `widths`, or returns the first that cannot exist at them. `variable` gives the
    /// term for a variable's number and width.
    pub fn build<M: Meaning>(
        &self,
        dag: &mut Dag<M>,
        widths: &[Width],
        mut variable: impl FnMut(&mut Dag<M>, usize, Width) -> Id,
    ) -> std::result::Result<PrimaryMap<NodeId, Id>, NodeId> {
        let mut built = PrimaryMap::with_capacity(self.nodes.len());
        for (node, kind) in &self.nodes {
            let width = widths[self.slot(node)];
            let term = match kind {
                Kind::Variable(number) => variable(dag, *number, width),
                Kind::Literal(literal) => {
                    let value = self.value(*literal, width, |slot| Some(widths[slot])).ok_or(node)?;
                    dag.constant(width, value)
                }
                Kind::Op(operation) => {
                    let operation = Node { width, ..operation.map(|operand| built[operand]) };
                    add_if_well_typed(dag, operation).ok_or(node)?
                }
            };
            built.push(term);
        }
        Ok(built)
    }
}

/// A cast to its operand's own width is left out.
fn add_if_well_typed(dag: &mut Dag<impl Meaning>, node: Node) -> Option<Id> {
    if dag.is_well_typed(&node) {
        return Some(dag.add(node));
    }
    if node.op.signature() == Signature::Cast && dag.operand_width(&node) == node.width {
        return Some(node.operands[0]);
    }
    None
}
