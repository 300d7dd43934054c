//! What is kept while a template is read.

use crate::ir::Width;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// What is needed only until the template is finished.
#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) names: FxHashMap<String, NodeId>,
    /// A union-find forest, in which the nodes of one tree have one width.
    pub(super) parents: PrimaryMap<NodeId, NodeId>,
    /// For the root of each tree, its width if that was stated.
    pub(super) stated: PrimaryMap<NodeId, Option<Width>>,
}

impl State {
    pub(super) fn root(&mut self, mut node: NodeId) -> NodeId {
        while self.parents[node] != node {
            let grandparent = self.parents[self.parents[node]];
            self.parents[node] = grandparent;
            node = grandparent;
        }
        node
    }
}

/// A node of a template.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub(super) u32);
entity_impl!(NodeId, "node");
