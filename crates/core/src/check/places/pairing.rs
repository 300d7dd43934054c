//! The walk over two functions side by side, which leaves each step of both paired or in a cut.

use super::Setbacks;
use super::guess::{Text, Texts};
use crate::check::chain::{Chain, End, Region, Start, Step, condition, is_static_alloca, phis, ways_on};
use crate::check::cut_writer::copied;
use crate::llvm::{Block, Function, Kind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// Something of the source, and what stands for it in the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Both<T> {
    pub old: T,
    pub new: T,
}

/// Steps that are compared as functions. Either side may have none.
pub(super) struct Cut {
    pub steps: Both<Vec<Step>>,
    /// The source's instruction that runs first at or after its start.
    pub at: Value,
    /// The source's steps to add to it, if it is too small for a proof.
    pub neighbours: Vec<Value>,
}

/// A way into two paired blocks.
pub(super) struct Edge {
    pub to: Both<Block>,
    /// If a side has several, its last step is a region, which is in `cut`.
    pub from: Both<Vec<Block>>,
    pub cut: Option<usize>,
    pub within: Option<Value>,
}

/// Two instructions with one frame.
pub(super) struct Pair {
    pub values: Both<Value>,
    /// The step to cut if their operands differ.
    pub step: Option<Value>,
}

#[derive(Default)]
pub(super) struct Pairing {
    pub instructions: Vec<Pair>,
    pub cuts: Vec<Cut>,
    pub edges: Vec<Edge>,
    /// The phis of paired blocks, and the locals.
    pub variables: Vec<Both<Value>>,
}

/// Two chains that are still to be walked.
struct Task {
    start: Both<Start>,
    /// The exits of the innermost paired regions that they are in.
    stop: Both<Option<Block>>,
    /// That region of the source, by its first instruction.
    within: Option<Value>,
    /// The cut whose edges they start on.
    after: Option<usize>,
}

struct Walk<'w> {
    texts: &'w Texts<'w>,
    source: &'w Function,
    target: &'w Function,
    setbacks: &'w Setbacks,
    pairing: Pairing,
    tasks: Vec<Task>,
    partners: Both<FxHashMap<Block, Block>>,
    /// The source's joins from which a chain has been started.
    started: FxHashSet<Block>,
}

/// Whether a chain's last step is a region whose own edges lead to the chain's end.
fn ends_in_region(chain: &Chain) -> bool {
    matches!((chain.steps.last(), &chain.end),
        (Some(Step::Region(region)), End::Join { from, .. }) if region.has_edges_from(from[0]))
}

/// For each of a terminator's targets, the position of the first that is the same block.
fn first_ways(function: &Function, terminator: Value) -> Vec<usize> {
    let mut first = FxHashMap::default();
    function[terminator].targets.iter().enumerate().map(|(at, &to)| *first.entry(to).or_insert(at)).collect()
}

impl Walk<'_> {
    /// `None` if one has another partner.
    fn pair_blocks(&mut self, blocks: Both<Block>) -> Option<()> {
        let known = (self.partners.old.get(&blocks.old), self.partners.new.get(&blocks.new));
        if known != (None, None) {
            return (known == (Some(&blocks.new), Some(&blocks.old))).then_some(());
        }
        self.partners.old.insert(blocks.old, blocks.new);
        self.partners.new.insert(blocks.new, blocks.old);
        let joins = |function, block| phis(function, block).filter(|&phi| copied(function, phi).is_none()).collect();
        self.pair_variables(joins(self.source, blocks.old), joins(self.target, blocks.new));
        Some(())
    }

    fn pair_variables(&mut self, old: Vec<Value>, new: Vec<Value>) {
        let pairs = self.texts.pair_values(&old, &new, self.setbacks);
        let same_frames = pairs.into_iter().filter(|&(a, b)| self.texts.old.frames[a] == self.texts.new.frames[b]);
        self.pairing.variables.extend(same_frames.map(|(old, new)| Both { old, new }));
    }

    fn pair_instructions(&mut self, values: Both<Value>, step: Option<Value>) -> Option<()> {
        (self.texts.old.frames[values.old] == self.texts.new.frames[values.new]).then_some(())?;
        self.pairing.instructions.push(Pair { values, step });
        Some(())
    }

    /// Two conditions, unless they are branches that can be paired one by one.
    fn differing_conditions(&self, branches: Both<Value>, stop: Both<Option<Block>>) -> Option<Both<Region>> {
        let is_branch = |function: &Function, value: Value| matches!(function[value].kind, Kind::Branch);
        (is_branch(self.source, branches.old) && is_branch(self.target, branches.new)).then_some(())?;
        let old = condition(self.source, branches.old, |block| Some(block) != stop.old)?;
        let mut new = condition(self.target, branches.new, |block| Some(block) != stop.new)?;
        if old.blocks.len() == new.blocks.len() {
            return None;
        }
        // rustc writes blocks in no order, so the exits go by their code.
        let look = |text: &Text, exit: Block| {
            let function = text.function();
            let first = function.blocks[exit].values().find(|&value| !function[value].is_debug());
            first.map(|first| text.likeness(&Step::Single(first)))
        };
        let matches = |a: usize, b: usize| look(&self.texts.old, old.exits[a]) == look(&self.texts.new, new.exits[b]);
        if !matches(0, 0) && !matches(1, 1) && (matches(0, 1) || matches(1, 0)) {
            new.exits.reverse();
        }
        Some(Both { old, new })
    }

    /// Pairs two terminators and the chains that they lead to. `before` is the cut that ends just before them.
    fn branches(&mut self, branches: Both<Value>, before: Option<usize>, inner: &Task) -> Option<()> {
        let task = |old, new, after| Task { start: Both { old, new }, stop: inner.stop, within: inner.within, after };
        let Some(Both { old, new }) = self.differing_conditions(branches, inner.stop) else {
            self.pair_instructions(branches, inner.within)?;
            // No block is walked twice, since a value has one partner.
            let [old, new] = [first_ways(self.source, branches.old), first_ways(self.target, branches.new)];
            (old == new).then_some(())?;
            let ways = ways_on(self.source, branches.old).zip(ways_on(self.target, branches.new)).enumerate();
            self.tasks.extend(ways.filter(|&(at, _)| old[at] == at).map(|(_, (old, new))| task(old, new, None)));
            return Some(());
        };
        let number = before.unwrap_or_else(|| self.add_cut(&[], &[], branches.old, Vec::new()));
        for (&to, &new_to) in old.exits.iter().zip(&new.exits) {
            let old = Start::Edges { from: old.edges_to(self.source, to), to };
            let new = Start::Edges { from: new.edges_to(self.target, new_to), to: new_to };
            self.tasks.push(task(old, new, Some(number)));
        }
        let cut = &mut self.pairing.cuts[number];
        cut.steps.old.push(Step::Region(old));
        cut.steps.new.push(Step::Region(new));
        cut.neighbours = inner.within.into_iter().collect();
        Some(())
    }

    /// Pairs the insides of two regions.
    fn regions(&mut self, old: &Region, new: &Region, before: Option<usize>) -> Option<()> {
        let stop = Both { old: old.exits.first().copied(), new: new.exits.first().copied() };
        let first = old.branch.unwrap_or_else(|| self.source.blocks[old.blocks[0]].first);
        let is_owned = |region: &Region, function| region.exits.first().map(|&exit| region.owns(function, exit));
        (is_owned(old, self.source) == is_owned(new, self.target)).then_some(())?;
        let start = |block| Start::Within(block);
        match (old.branch, new.branch) {
            (Some(a), Some(b)) => {
                let start = Both { old: start(old.from), new: start(new.from) };
                self.branches(Both { old: a, new: b }, before, &Task { start, stop, within: Some(first), after: None })
            }
            (None, None) => {
                let headers = Both { old: old.blocks[0], new: new.blocks[0] };
                self.pair_blocks(headers)?;
                self.started.insert(headers.old);
                let from = Both { old: vec![old.from], new: vec![new.from] };
                self.pairing.edges.push(Edge { to: headers, from, cut: None, within: Some(first) });
                let start = Both { old: start(headers.old), new: start(headers.new) };
                self.tasks.push(Task { start, stop, within: Some(first), after: None });
                Some(())
            }
            _ => None,
        }
    }

    fn add_cut(&mut self, old: &[Step], new: &[Step], at: Value, neighbours: Vec<Value>) -> usize {
        self.pairing.cuts.push(Cut { steps: Both { old: old.to_vec(), new: new.to_vec() }, at, neighbours });
        self.pairing.cuts.len() - 1
    }

    /// Pairs the ends of two chains. `before` is the cut that they end with.
    fn ends(&mut self, ends: Both<End>, before: Option<usize>, is_walked: bool, task: &Task) -> Option<()> {
        match (ends.old, ends.new) {
            (End::Leaves, End::Leaves) => Some(()),
            (End::Terminator(old), End::Terminator(new)) => self.branches(Both { old, new }, before, task),
            (End::Join { block: old, from }, End::Join { block: new, from: new_from }) => {
                let to = Both { old, new };
                let stops = task.stop.old == Some(old);
                (stops == (task.stop.new == Some(new))).then_some(())?;
                self.pair_blocks(to)?;
                if !stops && self.started.insert(old) {
                    let start = Both { old: Start::Within(old), new: Start::Within(new) };
                    self.tasks.push(Task { start, after: None, ..*task });
                }
                if !is_walked {
                    let from = Both { old: from, new: new_from };
                    self.pairing.edges.push(Edge { to, from, cut: before, within: task.within });
                }
                Some(())
            }
            _ => None,
        }
    }

    /// The error is the step to cut.
    fn chains(&mut self, task: &Task) -> Result<(), Option<Value>> {
        let old = Chain::from(self.source, task.start.old.clone(), task.stop.old);
        // The source has undefined behaviour here, and the target may do anything.
        if matches!(old.steps[..], [Step::Single(only)] if matches!(self.source[only].kind, Kind::Unreachable)) {
            return Ok(());
        }
        let new = Chain::from(self.target, task.start.new.clone(), task.stop.new);
        let pairs = self.texts.pair_steps(&old.steps, &new.steps, self.setbacks);
        let first = |at: usize| old.steps.get(at).map(|step| step.first(self.source));
        let mut next = (0, 0);
        let mut last_cut = task.after;
        for (a, b) in pairs.into_iter().chain([(old.steps.len(), new.steps.len())]) {
            let mut before = None;
            if (a, b) != next {
                let around = next.0.checked_sub(1).and_then(first).into_iter().chain(first(a));
                let mut neighbours: Vec<Value> = around.collect();
                if neighbours.is_empty() {
                    neighbours.extend(task.within);
                }
                let at = match &old.end {
                    End::Terminator(last) => first(next.0).unwrap_or(*last),
                    End::Join { from, .. } => first(next.0).unwrap_or(self.source.blocks[from[0]].terminator),
                    End::Leaves => first(next.0).ok_or(task.within)?,
                };
                before = Some(self.add_cut(&old.steps[next.0..a], &new.steps[next.1..b], at, neighbours));
                last_cut = before;
            }
            next = (a + 1, b + 1);
            let paired = match (old.steps.get(a), new.steps.get(b)) {
                (None, None) => break,
                (Some(&Step::Single(old)), Some(&Step::Single(new))) => {
                    self.pair_instructions(Both { old, new }, Some(old))
                }
                (Some(Step::Region(old)), Some(Step::Region(new))) => self.regions(old, new, before),
                _ => None,
            };
            paired.ok_or(first(a))?;
            last_cut = None;
        }
        // The chains within paired regions have come to the end by themselves.
        let is_walked = last_cut.is_none() && ends_in_region(&old);
        if last_cut.is_none() && is_walked != ends_in_region(&new) {
            return Err(old.steps.len().checked_sub(1).and_then(first));
        }
        self.ends(Both { old: old.end, new: new.end }, last_cut, is_walked, task).ok_or(task.within)
    }
}

impl Pairing {
    /// `None` if the walk came to something that it could not pair. `setbacks` then has the steps to cut, if there are any.
    pub fn find(texts: &Texts, setbacks: &mut Setbacks) -> Option<Pairing> {
        let (source, target) = (texts.old.function(), texts.new.function());
        let start = Both { old: Start::Within(Block::ENTRY), new: Start::Within(Block::ENTRY) };
        let mut walk = Walk {
            texts,
            source,
            target,
            setbacks,
            pairing: Pairing::default(),
            tasks: vec![Task { start, stop: Both { old: None, new: None }, within: None, after: None }],
            partners: Both { old: FxHashMap::default(), new: FxHashMap::default() },
            started: FxHashSet::default(),
        };
        let locals = |function: &Function| {
            function.blocks[Block::ENTRY].values().filter(|&value| is_static_alloca(&function[value])).collect()
        };
        walk.pair_variables(locals(source), locals(target));
        let mut failures = Vec::new();
        while let Some(task) = walk.tasks.pop() {
            failures.extend(walk.chains(&task).err());
        }
        let pairing = walk.pairing;
        setbacks.steps.extend(failures.iter().flatten());
        failures.is_empty().then_some(pairing)
    }
}
