//! The control-flow graph: order, dominance and loops.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Cfg {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<Block>,
    /// Each reachable block's place in `order`.
    rank: SecondaryMap<Block, Option<usize>>,
    /// The reachable ones, once for each edge.
    pub predecessors: SecondaryMap<Block, Vec<Block>>,
    /// The immediate dominator. The entry has none.
    pub dominator: SecondaryMap<Block, Option<Block>>,
    /// Each block's subtree of the dominator tree, as a range of preorder numbers.
    subtree: SecondaryMap<Block, Range<usize>>,
    /// The header of the innermost loop that each block is in.
    pub innermost_loop: SecondaryMap<Block, Option<Block>>,
    /// For a loop's header, the header of the loop round that loop.
    pub outer_loop: SecondaryMap<Block, Option<Block>>,
    /// Whether some cycle has two entries, and so no header. Then no loops are listed.
    pub is_irreducible: bool,
}

/// A block on the path of a depth-first search.
struct Frame {
    block: Block,
    successors_seen: usize,
}

fn postorder(successors: &PrimaryMap<Block, &[Block]>) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen = EntitySet::new();
    seen.insert(Block::ENTRY);
    let mut path = vec![Frame { block: Block::ENTRY, successors_seen: 0 }];
    while let Some(frame) = path.last_mut() {
        // The last successor is visited first, so that the reverse order keeps to the text where it can.
        let Some(&successor) = successors[frame.block].iter().nth_back(frame.successors_seen) else {
            order.push(frame.block);
            path.pop();
            continue;
        };
        frame.successors_seen += 1;
        if seen.insert(successor) {
            path.push(Frame { block: successor, successors_seen: 0 });
        }
    }
    order
}

impl Cfg {
    pub(super) fn of(successors: &PrimaryMap<Block, &[Block]>) -> Cfg {
        let mut cfg = Cfg { order: postorder(successors), ..Cfg::default() };
        cfg.order.reverse();
        for (rank, &block) in cfg.order.iter().enumerate() {
            cfg.rank[block] = Some(rank);
            for &successor in successors[block] {
                cfg.predecessors[successor].push(block);
            }
        }
        cfg.find_dominators();
        cfg.number_subtrees();
        cfg.find_loops();
        cfg
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.rank[a] > self.rank[b] { &mut a } else { &mut b };
            *later = self.dominator[*later].expect("only the entry has no dominator, and it is first");
        }
        a
    }

    /// Iterates to the fixed point in which each block's dominator is the common ancestor of its predecessors.
    fn find_dominators(&mut self) {
        let mut changed = true;
        while changed {
            changed = false;
            for &block in &self.order[1..] {
                // Latest first, so that a long chain of branches to one block is walked once.
                let predecessors = self.predecessors[block].iter().rev().copied();
                let placed = predecessors.filter(|&from| from == Block::ENTRY || self.dominator[from].is_some());
                let ancestor = placed.reduce(|a, b| self.common_dominator(a, b));
                changed |= ancestor != self.dominator[block];
                self.dominator[block] = ancestor;
            }
        }
    }

    fn number_subtrees(&mut self) {
        let mut size: SecondaryMap<Block, usize> = SecondaryMap::with_default(1);
        for &block in self.order.iter().rev() {
            if let Some(parent) = self.dominator[block] {
                size[parent] += size[block];
            }
        }
        let mut next_free: SecondaryMap<Block, usize> = SecondaryMap::new();
        for &block in &self.order {
            let mut start = 0;
            if let Some(parent) = self.dominator[block] {
                start = next_free[parent];
                next_free[parent] += size[block];
            }
            self.subtree[block] = start..start + size[block];
            next_free[block] = start + 1;
        }
    }

    /// Outer headers come first, so inner loops overwrite them.
    fn find_loops(&mut self) {
        let has_side_entry = |&header: &Block| self.latches(header).any(|latch| !self.dominates(header, latch));
        self.is_irreducible = self.order.iter().any(has_side_entry);
        if self.is_irreducible {
            return;
        }
        for &header in &self.order {
            let mut pending: Vec<Block> = self.latches(header).collect();
            if !pending.is_empty() {
                self.outer_loop[header] = self.innermost_loop[header].replace(header);
            }
            while let Some(block) = pending.pop() {
                if self.innermost_loop[block].replace(header) != Some(header) {
                    pending.extend(&self.predecessors[block]);
                }
            }
        }
    }

    fn latches(&self, block: Block) -> impl Iterator<Item = Block> {
        // Predecessors are listed in order, so the latches are the last.
        self.predecessors[block].iter().rev().copied().take_while(move |&from| self.rank[from] >= self.rank[block])
    }

    /// A block's place in [`Cfg::order`]. One that is not reachable comes after all that are.
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block].unwrap_or(self.order.len() + block.index())
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block].is_some()
    }

    pub fn heads_loop(&self, block: Block) -> bool {
        self.latches(block).next().is_some()
    }

    pub fn has_loop(&self) -> bool {
        self.order.iter().any(|&block| self.heads_loop(block))
    }

    /// Whether two blocks are sure to be in the same loop, or both in none.
    pub fn in_same_loop(&self, a: Block, b: Block) -> bool {
        a == b || (!self.is_irreducible && self.innermost_loop[a] == self.innermost_loop[b])
    }

    /// The headers of the loops that a block is in, innermost first.
    pub fn loops_round(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost_loop[block], |&header| self.outer_loop[header])
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.is_reachable(b) && self.subtree[a].contains(&self.subtree[b].start)
    }

    /// The blocks on the way from `block`'s dominator to it, in order, the dominator first. `None` if the way holds a
    /// loop or more than `limit` blocks.
    pub fn blocks_from_dominator(&self, block: Block, limit: usize) -> Option<Vec<Block>> {
        let mut found = vec![self.dominator[block]?];
        let mut pending = vec![block];
        while let Some(next) = pending.pop() {
            if self.heads_loop(next) || found.len() > limit || self.predecessors[next].len() > limit {
                return None;
            }
            for &from in &self.predecessors[next] {
                if !found.contains(&from) {
                    found.push(from);
                    pending.push(from);
                }
            }
        }
        found.sort_unstable_by_key(|&block| self.rank[block]);
        Some(found)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(pub(super) u32);
entity_impl!(Block, "block");

impl Block {
    pub const ENTRY: Block = Block(0);
}
