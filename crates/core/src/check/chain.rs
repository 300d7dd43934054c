//! A function as chains of steps that run one after another.
//!
//! A step is one instruction that does more than compute, or a region of branches and loops with one way in and one way
//! on. So any run of steps in a chain could be a call, and may be cut out. Pure instructions are in no step: each is a
//! function of its operands wherever it stands.

use crate::ir::Op;
use crate::llvm::{Block, Function, Instruction, Kind, Value};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// A larger region is not looked for. Its branches are then steps of no chain, as those of a `goto` are.
const MAX_BLOCKS: usize = 1000;

/// A constant other than 0 and -1, with which no division traps.
fn has_safe_divisor(division: &Instruction) -> bool {
    division.operands[1]
        .int()
        .zip(division.width())
        .is_some_and(|(divisor, width)| divisor != 0 && divisor != width.mask())
}

/// Whether an instruction only computes: it has no effect, no undefined behaviour and no choice to make.
pub fn is_pure(instruction: &Instruction) -> bool {
    let computes = match instruction.kind {
        Kind::Op(op, _) if op.is_division() => has_safe_divisor(instruction),
        Kind::Op(op, _) => op != Op::Freeze,
        Kind::WithOverflow(_) | Kind::Reduce(_) | Kind::Gep(_) | Kind::Bitcast => true,
        Kind::ExtractValue(_) | Kind::InsertValue(_) | Kind::ExtractElement | Kind::InsertElement | Kind::Shuffle => {
            true
        }
        _ => false,
    };
    let promised = &instruction.attributes;
    computes && !promised.noundef && promised.dereferenceable == 0 && instruction.noundef_operands.is_empty()
}

/// Whether the outside cannot tell that an instruction ran, unless its behaviour is undefined.
pub fn is_quiet(instruction: &Instruction) -> bool {
    match instruction.kind {
        Kind::Load { .. } => instruction.ty.spelling().is_some(),
        Kind::Store { .. } | Kind::Call(_) | Kind::Alloca { .. } | Kind::PtrToInt | Kind::Return | Kind::Opaque(_) => {
            false
        }
        _ => true,
    }
}

pub fn is_jump(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Branch) && instruction.operands.is_empty()
}

/// Whether a value is a local of a fixed size, which is there from the function's start.
pub(super) fn is_static_alloca(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Alloca { .. })
        && instruction.block == Block::ENTRY
        && instruction.uses().next().is_none()
}

/// The `unreachable` of a block that does nothing else.
pub(super) fn dead(function: &Function, block: Block) -> Option<Value> {
    let first = function.blocks[block].values().find(|&value| !function[value].is_phi() && !function[value].is_debug());
    first.filter(|&value| matches!(function[value].kind, Kind::Unreachable))
}

pub(super) fn phis(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    function.blocks[block].values().take_while(|&value| function[value].is_phi())
}

/// Blocks that are entered only from one branch, or only along one edge into a loop.
#[derive(Clone, Debug)]
pub struct Region {
    pub from: Block,
    /// The terminator of `from`, unless the region starts with a loop.
    pub branch: Option<Value>,
    /// In reverse postorder, without the dead ones.
    pub blocks: Vec<Block>,
    /// Where its ways lead: nowhere if they leave the function, and to two blocks only if it is a [`condition`].
    pub exits: Vec<Block>,
}

impl Region {
    /// Its branch, and all of its blocks.
    pub fn values(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.branch.into_iter().chain(self.blocks.iter().flat_map(|&block| function.blocks[block].values()))
    }

    /// Whether the edges that leave a block are the region's.
    pub fn has_edges_from(&self, block: Block) -> bool {
        self.blocks.contains(&block) || (self.branch.is_some() && block == self.from)
    }

    /// The blocks from which it leads to `exit`.
    pub fn edges_to(&self, function: &Function, exit: Block) -> Vec<Block> {
        function.cfg.predecessors[exit].iter().copied().filter(|&from| self.has_edges_from(from)).collect()
    }

    /// Whether nothing else leads to `exit`, so that the phis there are the region's.
    pub fn owns(&self, function: &Function, exit: Block) -> bool {
        self.exits.contains(&exit) && function.cfg.predecessors[exit].iter().all(|&from| self.has_edges_from(from))
    }

    pub fn has_loop(&self, function: &Function) -> bool {
        self.blocks.iter().any(|&block| function.cfg.heads_loop(block))
    }
}

/// A region while it grows.
struct Search<'f> {
    function: &'f Function,
    from: Block,
    branch: Option<Value>,
    inside: FxHashSet<Block>,
    /// The blocks that it leads to, with their ranks.
    frontier: BTreeSet<(usize, Block)>,
    returns: bool,
}

impl<'f> Search<'f> {
    fn new(function: &'f Function, from: Block, branch: Option<Value>) -> Self {
        let mut search =
            Search { function, from, branch, inside: FxHashSet::default(), frontier: BTreeSet::new(), returns: false };
        if branch.is_some() {
            search.follow(from);
        }
        search
    }

    fn follow(&mut self, block: Block) {
        let (function, terminator) = (self.function, self.function.terminator(block));
        self.returns |= terminator.targets.is_empty() && !matches!(terminator.kind, Kind::Unreachable);
        let live = terminator.targets.iter().filter(|&&to| dead(function, to).is_none() && !self.inside.contains(&to));
        self.frontier.extend(live.map(|&to| (function.cfg.rank(to), to)));
    }

    /// Whether every way into a block, other than round its own loop, is from the region.
    fn may_take(&self, block: Block) -> bool {
        let cfg = &self.function.cfg;
        let is_own = |from: Block| self.inside.contains(&from) || (self.branch.is_some() && from == self.from);
        let is_latch = |from: Block| !cfg.is_irreducible && cfg.dominates(block, from);
        block != self.from && cfg.predecessors[block].iter().all(|&from| is_own(from) || is_latch(from))
    }

    /// Takes a block, with its loop if it heads one.
    fn take(&mut self, first: Block) {
        let cfg = &self.function.cfg;
        let mut taken = vec![first];
        self.inside.insert(first);
        let mut pending: Vec<Block> = cfg.predecessors[first].clone();
        while let Some(block) = pending.pop() {
            if cfg.dominates(first, block) && self.inside.insert(block) {
                taken.push(block);
                pending.extend(&cfg.predecessors[block]);
            }
        }
        self.frontier.remove(&(cfg.rank(first), first));
        for block in taken {
            self.follow(block);
        }
    }

    /// Whether a block soon comes to `unreachable`, as a failed assertion does.
    fn is_dead_end(&self, block: Block) -> bool {
        const MAX_JUMPS: usize = 4;
        let next = |last: &&'f Instruction| is_jump(last).then(|| self.function.terminator(last.targets[0]));
        let mut terminators = std::iter::successors(Some(self.function.terminator(block)), next).take(MAX_JUMPS);
        terminators.any(|terminator| matches!(terminator.kind, Kind::Unreachable))
    }

    fn candidates(&self) -> impl Iterator<Item = Block> {
        self.frontier.iter().map(|&(_, block)| block).filter(|&block| self.may_take(block))
    }

    fn region(&self) -> Region {
        let mut blocks: Vec<Block> = self.inside.iter().copied().collect();
        blocks.sort_unstable_by_key(|&block| self.function.cfg.rank(block));
        let mut exits: Vec<Block> = self.frontier.iter().map(|&(_, block)| block).collect();
        exits.sort_unstable();
        Region { from: self.from, branch: self.branch, blocks, exits }
    }

    /// The smallest region, which takes no block that is `stop`.
    fn finish(mut self, stop: Option<Block>) -> Option<Region> {
        while self.frontier.len() > usize::from(!self.returns) {
            let candidates = || self.candidates().filter(|&block| Some(block) != stop);
            let next = candidates().find(|&block| self.is_dead_end(block)).or_else(|| candidates().next())?;
            self.take(next);
            if self.inside.len() > MAX_BLOCKS {
                return None;
            }
        }
        Some(self.region())
    }
}

/// A branch with those that `&&` and `||` add to it, as a region with two exits. It takes only blocks that are `allowed`.
pub fn condition(function: &Function, branch: Value, allowed: impl Fn(Block) -> bool) -> Option<Region> {
    let mut search = Search::new(function, function[branch].block, Some(branch));
    let mut found = (search.frontier.len() == 2).then(|| search.region())?;
    let is_test = |&block: &Block| {
        let only_tests = function.blocks[block].values().all(|value| is_quiet(&function[value]));
        only_tests && allowed(block) && !function.cfg.heads_loop(block)
    };
    while search.frontier.len() >= 2 {
        let Some(next) = search.candidates().find(is_test) else { break };
        let targets = &function.terminator(next).targets;
        let rejoins = targets.len() > 1 && search.frontier.iter().any(|(_, known)| targets.contains(known));
        search.take(next);
        if rejoins && search.frontier.len() == 2 {
            found = search.region();
        }
    }
    Some(found)
}

#[derive(Clone, Debug)]
pub enum Step {
    Single(Value),
    Region(Region),
}

impl Step {
    /// Its instructions, with the pure ones that stand in its blocks.
    pub fn values(&self, function: &Function) -> Vec<Value> {
        match self {
            Step::Single(value) => vec![*value],
            Step::Region(region) => region.values(function).collect(),
        }
    }

    /// The instruction that stands for it.
    pub fn first(&self, function: &Function) -> Value {
        match self {
            Step::Single(value) | Step::Region(Region { branch: Some(value), .. }) => *value,
            Step::Region(region) => function.blocks[region.blocks[0]].first,
        }
    }
}

#[derive(Clone, Debug)]
pub enum End {
    /// The last step leaves the function, or never ends.
    Leaves,
    /// A terminator that starts no region.
    Terminator(Value),
    /// The chain comes, from these blocks, to one that others lead to as well.
    Join { block: Block, from: Vec<Block> },
}

#[derive(Clone, Debug)]
pub struct Chain {
    pub steps: Vec<Step>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub(super) enum Start {
    /// After the block's phis.
    Within(Block),
    Edges {
        from: Vec<Block>,
        to: Block,
    },
}

impl Chain {
    /// Adds the steps of a block, and returns where the chain goes on.
    fn add_block(&mut self, function: &Function, block: Block, stop: Option<Block>) -> Option<Start> {
        let last = function.blocks[block].terminator;
        for value in function.blocks[block].values() {
            let instruction = &function[value];
            let is_silent = is_pure(instruction) || instruction.is_debug() || instruction.is_phi();
            let goes_on = value == last && !instruction.targets.is_empty();
            if !is_silent && !is_static_alloca(instruction) && !goes_on {
                self.steps.push(Step::Single(value));
            }
        }
        let terminator = &function[last];
        if terminator.targets.is_empty() {
            return None;
        }
        // The jump round a loop may say that the loop must end, and so has to be compared.
        if is_jump(terminator) && !function.cfg.dominates(terminator.targets[0], block) {
            return Some(Start::Edges { from: vec![block], to: terminator.targets[0] });
        }
        let is_branch = matches!(terminator.kind, Kind::Branch | Kind::Switch(_)) && !is_jump(terminator);
        match Search::new(function, block, Some(last)).finish(stop).filter(|_| is_branch) {
            Some(region) => self.add_region(function, region),
            None => {
                self.end = End::Terminator(last);
                None
            }
        }
    }

    fn add_region(&mut self, function: &Function, region: Region) -> Option<Start> {
        let next = region.exits.first().map(|&to| Start::Edges { from: region.edges_to(function, to), to });
        self.steps.push(Step::Region(region));
        next
    }

    fn add_edges(&mut self, function: &Function, from: Vec<Block>, to: Block, stop: Option<Block>) -> Option<Start> {
        if let Some(unreachable) = dead(function, to) {
            self.steps.push(Step::Single(unreachable));
            return None;
        }
        let cfg = &function.cfg;
        let mut others = cfg.predecessors[to].iter().filter(|block| !from.contains(block)).peekable();
        let is_way_round = from.iter().any(|&block| cfg.dominates(to, block));
        if Some(to) != stop && !is_way_round {
            if others.peek().is_none() {
                return Some(Start::Within(to));
            }
            // A region's exit is paired with the region, and so must not be in a step of its own.
            let follows_region = matches!(self.steps.last(), Some(Step::Region(last)) if last.has_edges_from(from[0]));
            if from.len() == 1
                && !follows_region
                && !cfg.is_irreducible
                && others.all(|&latch| cfg.dominates(to, latch))
            {
                let mut search = Search::new(function, from[0], None);
                search.take(to);
                if let Some(region) = search.finish(stop) {
                    return self.add_region(function, region);
                }
            }
        }
        self.end = End::Join { block: to, from };
        None
    }

    /// The longest chain from `start`. It ends at `stop`, if it comes there.
    pub(super) fn from(function: &Function, start: Start, stop: Option<Block>) -> Chain {
        let mut chain = Chain { steps: Vec::new(), end: End::Leaves };
        let mut next = Some(start);
        while let Some(position) = next {
            next = match position {
                Start::Within(block) => chain.add_block(function, block, stop),
                Start::Edges { from, to } => chain.add_edges(function, from, to, stop),
            };
        }
        chain
    }
}

/// Where a terminator leads, one start for each of its targets.
pub(super) fn ways_on(function: &Function, terminator: Value) -> impl Iterator<Item = Start> {
    let instruction = &function[terminator];
    instruction.targets.iter().map(|&to| Start::Edges { from: vec![instruction.block], to })
}

/// All of a function's chains. Those within a region come after the chain that has it as a step.
pub fn chains(function: &Function) -> Vec<Chain> {
    let mut all = Vec::new();
    let mut pending = vec![(Start::Within(Block::ENTRY), None)];
    let mut is_started = vec![false; function.blocks.len()];
    while let Some((start, stop)) = pending.pop() {
        let chain = Chain::from(function, start, stop);
        for step in &chain.steps {
            let Step::Region(region) = step else { continue };
            let exit = region.exits.first().copied();
            match region.branch {
                Some(branch) => pending.extend(ways_on(function, branch).map(|start| (start, exit))),
                None => {
                    is_started[region.blocks[0].index()] = true;
                    pending.push((Start::Within(region.blocks[0]), exit));
                }
            }
        }
        match chain.end {
            End::Terminator(terminator) => pending.extend(ways_on(function, terminator).map(|start| (start, stop))),
            End::Join { block, .. }
                if Some(block) != stop && !std::mem::replace(&mut is_started[block.index()], true) =>
            {
                pending.push((Start::Within(block), stop))
            }
            _ => {}
        }
        all.push(chain);
    }
    all
}
