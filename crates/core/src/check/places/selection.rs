//! Which instructions, cuts and conditions a query holds, and which values are its parameters.

use super::context::{Context, Query};
use super::numbers::{Number, original};
use super::pairing::{Both, Cut};
use crate::check::Wanted;
use crate::check::chain::{Region, Step, is_pure, is_quiet, is_static_alloca};
use crate::check::cut_writer::{forks, selected_from};
use crate::ir::Op;
use crate::llvm::{Function, Instruction, Kind, Value};
use crate::lower;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// The most pure instructions that a query looks into: that only one side reads, and that both do.
const MAX_OWN: usize = 2000;
const MAX_SHARED: usize = 48;
/// How many dominators are searched for conditions, how many are used, and how much of each is looked into.
const MAX_DOMINATORS: usize = 100;
const MAX_CONDITIONS: usize = 12;
const MAX_CONDITION_SIZE: usize = 16;

/// The values with one number that a query has come to.
pub(super) type Reached = Both<Option<Value>>;

/// What a query is made of.
#[derive(Default)]
pub(super) struct Selection {
    /// Those that are still to be made a parameter or looked into.
    pending: BTreeMap<Number, Reached>,
    pub inputs: BTreeMap<Number, Reached>,
    opened: FxHashSet<Number>,
    shared_opened: usize,
    /// The source's phis whose operands are read, though a run computes only some of those.
    joins: Vec<Value>,
    pub cuts: BTreeSet<usize>,
    pub conditions: Vec<Step>,
}

/// Whether what a value is made of is worth knowing before anything else is tried, as that of a cast or a mask is.
fn is_telling(instruction: &Instruction) -> bool {
    let has_constant = instruction.operands.iter().any(|operand| operand.constant().is_some());
    match instruction.kind {
        Kind::Op(Op::ZExt | Op::SExt | Op::Trunc, _) | Kind::Gep(_) => true,
        Kind::Op(Op::And | Op::Or | Op::Shl | Op::LShr | Op::AShr, _) => has_constant,
        _ => false,
    }
}

/// A phi may list a value from a block that is never reached, and such a value has no number.
fn live_originals(function: &Function, values: impl IntoIterator<Item = Value>) -> impl Iterator<Item = Value> {
    values.into_iter().filter(|&value| function.is_reachable(value)).map(|value| original(function, value))
}

pub(super) fn all_values(steps: &[Step], function: &Function) -> Vec<Value> {
    steps.iter().flat_map(|step| step.values(function)).collect()
}

impl<'c> Context<'c, '_> {
    fn reach_old(&self, selection: &mut Selection, values: impl IntoIterator<Item = Value>) {
        for value in live_originals(self.source(), values) {
            selection.pending.entry(self.numbers.old[value]).or_default().old = Some(value);
        }
    }

    fn reach_new(&self, selection: &mut Selection, values: impl IntoIterator<Item = Value>) {
        for value in live_originals(self.target(), values) {
            selection.pending.entry(self.numbers.new[value]).or_default().new = Some(value);
        }
    }

    /// Whether a cut only computes, so that it may be run again anywhere.
    fn is_repeatable(&self, cut: &Cut) -> bool {
        let computes = |function: &Function, steps: &[Step]| {
            let mut instructions = all_values(steps, function).into_iter().map(|value| &function[value]);
            instructions.all(|instruction| is_quiet(instruction) && !matches!(instruction.kind, Kind::Load { .. }))
        };
        // A proof holds for any choice that the target's freezes make, but it picks those of the source.
        let freezes = all_values(&cut.steps.old, self.source()).into_iter().any(|v| self.source()[v].is_freeze());
        let is_condition = matches!(cut.steps.old.last(), Some(Step::Region(last)) if last.exits.len() == 2);
        !is_condition && !freezes && computes(self.source(), &cut.steps.old) && computes(self.target(), &cut.steps.new)
    }

    /// Adds a cut, unless the query has one already that touches memory or calls. Says whether the query has it.
    fn add_cut(&self, selection: &mut Selection, number: usize) -> bool {
        let cuts = &self.pairing.cuts;
        if selection.cuts.contains(&number) {
            return true;
        }
        if !self.is_repeatable(&cuts[number]) && selection.cuts.iter().any(|&other| !self.is_repeatable(&cuts[other])) {
            return false;
        }
        selection.cuts.insert(number);
        let reads = |function: &'c Function, steps: &[Step]| {
            let does_more = |value: &Value| {
                let instruction = &function[*value];
                !is_pure(instruction) && !instruction.is_phi() && !instruction.is_debug()
            };
            all_values(steps, function).into_iter().filter(does_more).flat_map(|value| function[value].uses())
        };
        self.reach_old(selection, reads(self.source(), &cuts[number].steps.old));
        self.reach_new(selection, reads(self.target(), &cuts[number].steps.new));
        true
    }

    /// Whether a local is used only within the query's cuts, and holds nothing when they start.
    fn is_own_local(
        &self,
        selection: &Selection,
        function: &Function,
        cut_of: &FxHashMap<Value, usize>,
        local: Value,
    ) -> bool {
        let mut pointers = FxHashSet::from_iter([local]);
        for value in function.reachable().filter(|&value| !function[value].is_debug()) {
            if !function[value].uses().any(|used| pointers.contains(&used)) {
                continue;
            }
            let is_inside = cut_of.get(&value).is_some_and(|cut| selection.cuts.contains(cut));
            match function[value].kind {
                Kind::Gep(_) => drop(pointers.insert(value)),
                Kind::Store { .. } if function[value].operands[0].value().is_some_and(|v| pointers.contains(&v)) => {
                    return false;
                }
                Kind::Load { .. } | Kind::Store { .. } if is_inside => {}
                Kind::Call(_)
                    if is_inside && lower::callee_name(&function[value]).is_some_and(|n| n.starts_with("llvm.")) => {}
                _ => return false,
            }
        }
        let source = self.source();
        let runs_once =
            |&cut: &usize| source.cfg.in_same_loop(source[self.pairing.cuts[cut].at].block, crate::llvm::Block::ENTRY);
        selection.cuts.iter().all(runs_once)
    }

    /// Whether a cut that computes a value has run for sure. If not, its undefined behaviour must not be counted on.
    fn has_run(&self, selection: &Selection, cut: usize, reached: Reached) -> bool {
        let (source, start) = (self.source(), self.pairing.cuts[cut].at);
        let is_beside = |&phi: &Value| source.position(start) < source.position(phi) && !source.precedes(start, phi);
        reached.old.is_none() || !selection.joins.iter().any(is_beside)
    }

    fn opens(&self, selection: &mut Selection, reached: Reached, is_deep: bool) -> bool {
        let (function, cut_of, value) = match reached {
            Both { old: Some(value), .. } => (self.source(), &self.cut_of.old, value),
            Both { new, .. } => (self.target(), &self.cut_of.new, new.expect("one side came to it")),
        };
        let instruction = &function[value];
        let is_shared = reached.old.is_some() && reached.new.is_some();
        if !is_pure(instruction) {
            let is_paired =
                || self.pairing.variables.iter().any(|pair| self.numbers.old[pair.old] == self.number(reached));
            return match cut_of.get(&value) {
                Some(&cut) => self.has_run(selection, cut, reached) && self.add_cut(selection, cut),
                None if instruction.is_phi() => {
                    let opens = reached.new.is_none() && !is_paired() && forks(function, value).is_some();
                    selection.joins.extend(opens.then_some(value));
                    opens
                }
                None => {
                    is_static_alloca(instruction)
                        && !is_paired()
                        && self.is_own_local(selection, function, cut_of, value)
                }
            };
        }
        if instruction.uses().any(|used| function[used].ty.spelling().is_none()) {
            return false;
        }
        if !is_shared {
            return selection.opened.len() < MAX_OWN;
        }
        selection.shared_opened += 1;
        // A load from a table is known as one only by its address.
        instruction.is_logic && instruction.width().is_none()
            || (selection.shared_opened <= MAX_SHARED && (is_deep || is_telling(instruction)))
    }

    fn number(&self, reached: Reached) -> Number {
        reached
            .old
            .map_or_else(|| self.numbers.new[reached.new.expect("one side came to it")], |old| self.numbers.old[old])
    }

    fn reads(&self, selection: &Selection, value: Value) -> Vec<Value> {
        let source = self.source();
        match selection.joins.contains(&value).then(|| forks(source, value)).flatten() {
            Some(forks) => selected_from(source, value, &forks),
            None => source[value].uses().collect(),
        }
    }

    /// Decides of each pending value. The highest number goes first, so that both sides have come to it if they ever do.
    fn descend(&self, selection: &mut Selection, is_deep: bool) {
        let mut seen: FxHashSet<Reached> = FxHashSet::default();
        while let Some((number, reached)) = selection.pending.pop_last() {
            if let Some(known) = selection.inputs.get_mut(&number) {
                *known = Both { old: known.old.or(reached.old), new: known.new.or(reached.new) };
            } else if selection.opened.contains(&number) || self.opens(selection, reached, is_deep) {
                selection.opened.insert(number);
                if seen.insert(reached) {
                    let reads = reached.old.map(|value| self.reads(selection, value));
                    self.reach_old(selection, reads.unwrap_or_default());
                    self.reach_new(selection, reached.new.into_iter().flat_map(|value| self.target()[value].uses()));
                }
            } else {
                selection.inputs.insert(number, reached);
            }
        }
    }

    /// Whether a branch or an assumption speaks of something that the query has.
    fn is_relevant(&self, selection: &Selection, test: Value) -> bool {
        let source = self.source();
        let mut behind: Vec<Value> = source[test].uses().collect();
        let mut next = 0;
        while next < behind.len().min(MAX_CONDITION_SIZE) {
            if is_pure(&source[behind[next]]) {
                behind.extend(source[behind[next]].uses());
            }
            next += 1;
        }
        let numbers = behind.into_iter().map(|value| self.numbers.old[value]);
        numbers.into_iter().any(|number| selection.opened.contains(&number) || selection.inputs.contains_key(&number))
    }

    /// Adds the branches that were taken to come to `at`, as regions whose other ways are dead, and the assumptions.
    fn add_conditions(&self, selection: &mut Selection, at: Value) {
        let source = self.source();
        let cfg = &source.cfg;
        let dominators = std::iter::successors(Some(source[at].block), |&block| cfg.dominator[block]);
        let mut found = Vec::new();
        for block in dominators.take(MAX_DOMINATORS) {
            let [from] = cfg.predecessors[block][..] else { continue };
            let branch = source.blocks[from].terminator;
            if matches!(source[branch].kind, Kind::Branch | Kind::Switch(_)) {
                found.push(Step::Region(Region { from, branch: Some(branch), blocks: Vec::new(), exits: vec![block] }));
            }
        }
        found.extend(self.assumptions.iter().filter(|&&assume| source.precedes(assume, at)).map(|&v| Step::Single(v)));
        found.retain(|step| {
            let test = step.first(source);
            !self.cut_of.old.contains_key(&test) && self.is_relevant(selection, test)
        });
        found.truncate(MAX_CONDITIONS);
        self.reach_old(selection, found.iter().flat_map(|step| source[step.first(source)].uses()));
        selection.conditions = found;
    }

    /// The cut that runs last. The others have run by then, and their proofs are their own.
    pub fn main_cut(&self, selection: &Selection) -> Option<usize> {
        selection.cuts.iter().copied().max_by_key(|&cut| (self.source().position(self.pairing.cuts[cut].at), cut))
    }

    pub fn select(&self, query: &Query, is_deep: bool) -> Selection {
        let mut selection = Selection::default();
        if let Some(cut) = query.cut {
            self.add_cut(&mut selection, cut);
        }
        let steps = query.cut.map(|cut| &self.pairing.cuts[cut].steps);
        let reads = |function: &Function, wanted: Wanted, steps: Option<&Vec<Step>>| match wanted {
            Wanted::Operand(user, at) => function[user].operands[at].value().into_iter().collect(),
            Wanted::Incoming(phi) => {
                let Some(Step::Region(last)) = steps.and_then(|steps| steps.last()) else { return Vec::new() };
                let ways = function[phi].targets.iter().zip(&function[phi].operands);
                ways.filter(|(from, _)| last.has_edges_from(**from)).filter_map(|(_, given)| given.value()).collect()
            }
            Wanted::Value(value) => vec![value],
            Wanted::SecondExit => Vec::new(),
        };
        if let Some(wanted) = query.wanted {
            self.reach_old(&mut selection, reads(self.source(), wanted.old, steps.map(|steps| &steps.old)));
            self.reach_new(&mut selection, reads(self.target(), wanted.new, steps.map(|steps| &steps.new)));
        }
        self.descend(&mut selection, is_deep);
        if is_deep {
            let at = self.main_cut(&selection).map_or(query.at, |cut| self.pairing.cuts[cut].at);
            self.add_conditions(&mut selection, at);
            self.descend(&mut selection, is_deep);
        }
        selection
    }
}
