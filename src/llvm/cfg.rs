//! Control flow: order, dominance and loops.

use super::{Block, BlockId, Function, Instruction, Kind, Value};

const NONE: usize = usize::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Flow {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<BlockId>,
    /// Each block's place in `order`.
    pub rank: Vec<usize>,
    /// The reachable ones, once for each edge.
    pub predecessors: Vec<Vec<BlockId>>,
    /// The immediate dominator; the entry's is itself.
    pub dominator: Vec<BlockId>,
    /// Each block's subtree of the dominator tree, as a range of preorder numbers.
    subtree: Vec<std::ops::Range<usize>>,
    /// Blocks with one number here run in one loop, or in none.
    pub innermost_loop: Vec<usize>,
}

fn postorder(successors: &[Vec<BlockId>]) -> Vec<BlockId> {
    let (mut order, mut seen, mut path) = (Vec::new(), vec![false; successors.len()], vec![(0, 0)]);
    seen[0] = true;
    while let Some((block, next)) = path.pop() {
        match successors[block].iter().nth_back(next) {
            None => order.push(block),
            Some(&successor) => {
                path.push((block, next + 1));
                if !std::mem::replace(&mut seen[successor], true) {
                    path.push((successor, 0));
                }
            }
        }
    }
    order
}

impl Flow {
    pub(super) fn of(blocks: &[Block], instructions: &[Instruction]) -> Flow {
        let successors: Vec<Vec<BlockId>> =
            blocks.iter().map(|block| instructions[block.terminator()].successors().collect()).collect();
        let order: Vec<BlockId> = postorder(&successors).into_iter().rev().collect();
        let (mut rank, mut predecessors) = (vec![NONE; blocks.len()], vec![Vec::new(); blocks.len()]);
        for (at, &block) in order.iter().enumerate() {
            rank[block] = at;
            successors[block].iter().for_each(|&successor| predecessors[successor].push(block));
        }
        let (dominator, subtree, innermost_loop) =
            (vec![NONE; blocks.len()], vec![0..0; blocks.len()], vec![NONE; blocks.len()]);
        let mut flow = Flow { order, rank, predecessors, dominator, subtree, innermost_loop };
        flow.find_dominators();
        flow.find_loops();
        flow
    }

    /// Iterates to the fixed point in which each block's dominator is the common ancestor of its predecessors.
    fn find_dominators(&mut self) {
        self.dominator[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &self.order[1..] {
                let placed = self.predecessors[block].iter().copied().filter(|&from| self.dominator[from] != NONE);
                let ancestor = placed.reduce(|mut a, mut b| {
                    while a != b {
                        if self.rank[a] > self.rank[b] { a = self.dominator[a] } else { b = self.dominator[b] }
                    }
                    a
                });
                changed |= ancestor != Some(self.dominator[block]);
                self.dominator[block] = ancestor.expect("a block comes after one of its predecessors");
            }
        }
        let mut size = vec![1; self.rank.len()];
        for &block in self.order[1..].iter().rev() {
            size[self.dominator[block]] += size[block];
        }
        let mut next_free = vec![1; self.rank.len()];
        self.subtree[0] = 0..size[0];
        for &block in &self.order[1..] {
            let start = next_free[self.dominator[block]];
            next_free[self.dominator[block]] += size[block];
            (self.subtree[block], next_free[block]) = (start..start + size[block], start + 1);
        }
    }

    /// Outer headers come first, so inner loops overwrite them.
    fn find_loops(&mut self) {
        for &header in &self.order {
            let mut pending: Vec<BlockId> = self.latches(header).collect();
            if pending.iter().any(|&latch| !self.dominates(header, latch)) {
                // A cycle with two entries has no header, so no two blocks are taken to run equally often.
                self.innermost_loop = (0..self.rank.len()).collect();
                return;
            }
            if !pending.is_empty() {
                self.innermost_loop[header] = header;
            }
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut self.innermost_loop[block], header) != header {
                    pending.extend(&self.predecessors[block]);
                }
            }
        }
    }

    fn latches(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        self.predecessors[block].iter().copied().filter(move |&from| self.rank[from] >= self.rank[block])
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rank[block] != NONE
    }

    pub fn heads_loop(&self, block: BlockId) -> bool {
        self.latches(block).next().is_some()
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.is_reachable(b) && self.subtree[a].contains(&self.subtree[b].start)
    }

    /// The blocks on the way from `block`'s dominator to it, in order, the dominator first. `None` if the way holds a
    /// loop or more than `limit` blocks.
    pub fn approach(&self, block: BlockId, limit: usize) -> Option<Vec<BlockId>> {
        let (mut found, mut pending) = (vec![self.dominator[block]], vec![block]);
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

impl Function {
    /// Whether `value` has always been computed by the time that `user` runs.
    pub fn precedes(&self, value: Value, user: Value) -> bool {
        let (from, to) = (self.instructions[value].block, self.instructions[user].block);
        if from == to { value < user } else { self.flow.dominates(from, to) }
    }

    /// A key that sorts reachable values after those that they use, other than round a loop.
    pub fn position(&self, value: Value) -> (usize, Value) {
        (self.flow.rank[self.instructions[value].block], value)
    }

    /// Every reachable instruction, in the order of [`Function::position`].
    pub fn reachable(&self) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self.flow.order.iter().flat_map(|&block| self.blocks[block].instructions.clone())
    }

    pub fn parameters(&self) -> impl Iterator<Item = (Value, &Instruction)> {
        self.instructions.iter().enumerate().take_while(|(_, instruction)| matches!(instruction.kind, Kind::Parameter))
    }

    pub fn terminator(&self, block: BlockId) -> &Instruction {
        &self.instructions[self.blocks[block].terminator()]
    }
}
