//! One goal as two small functions over the same parameters, and the verdict on them.
//!
//! A value that both sides read is a parameter. The target's refines the source's, and no instruction does anything new
//! when an operand is refined, so the proof may give both the same. Any other parameter stands for any value at all.

use super::Values;
use super::guess::Texts;
use super::numbers::{Number, Numbers, original};
use super::pairing::{Both, Cut, Pairing};
use crate::check::chain::{Region, Step, is_pure, is_quiet, is_static_alloca, phis};
use crate::check::compare::compare_pieces;
use crate::check::finding::NO_METHOD;
use crate::check::{CutWriter, Finding, Settings, Side, Wanted};
use crate::ir::Op;
use crate::llvm::{Access, Attributes, Form, Function, Instruction, Kind, Type, Value};
use crate::lower;
use crate::prove::{Methods, Prover};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

/// The most pure instructions that a query looks into: that only one side reads, and that both do.
const MAX_OWN: usize = 2000;
const MAX_SHARED: usize = 48;
/// How many dominators are searched for conditions, how many are used, and how much of each is looked into.
const MAX_DOMINATORS: usize = 100;
const MAX_CONDITIONS: usize = 12;
const MAX_CONDITION_SIZE: usize = 16;

pub(super) struct Query {
    /// With none, only the cut is compared.
    pub wanted: Option<Both<Wanted>>,
    pub cut: Option<usize>,
    /// The source's instruction whose conditions hold, unless the query has a cut.
    pub at: Value,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// With the cut that is proved too.
    Proved {
        methods: Methods,
        cut: Option<usize>,
    },
    /// It is false, or beyond the model, as it was put.
    Failed,
    OutOfWork,
}

/// The verdicts on queries that mean the same in any module.
#[derive(Default)]
pub(crate) struct Memo(Mutex<FxHashMap<(Both<String>, bool), Answer>>);

pub(super) struct Context<'c> {
    pub texts: &'c Texts<'c>,
    pub pairing: &'c Pairing,
    pub numbers: Numbers,
    values: Values,
    memo: &'c Memo,
    /// The cut that computes each of these values.
    cut_of: Both<FxHashMap<Value, usize>>,
    may_be_undef: Both<EntitySet<Value>>,
    assumptions: Vec<Value>,
}

/// The values with one number that a query has come to.
type Reached = Both<Option<Value>>;

/// What a query is made of.
#[derive(Default)]
struct Selection {
    /// Those that are still to be made a parameter or looked into.
    pending: BTreeMap<Number, Reached>,
    inputs: BTreeMap<Number, Reached>,
    opened: FxHashSet<Number>,
    shared_opened: usize,
    cuts: BTreeSet<usize>,
    conditions: Vec<Step>,
}

/// The locals that may have no value yet, with what is computed from them.
fn uninitialized(function: &Function) -> EntitySet<Value> {
    let mut found = EntitySet::new();
    loop {
        let reads_none = |value: Value| {
            let is_unset = |operand: &crate::llvm::Operand| match operand.constant() {
                Some(constant) => matches!(constant.form, Form::Undef | Form::Poison),
                None => operand.value().is_some_and(|used| found.contains(used)),
            };
            function[value].is_phi() && function[value].operands.iter().any(is_unset)
        };
        let more: Vec<Value> = function.reachable().filter(|&v| !found.contains(v) && reads_none(v)).collect();
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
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

fn all_values(steps: &[Step], function: &Function) -> Vec<Value> {
    steps.iter().flat_map(|step| step.values(function)).collect()
}

/// What an input or a result is promised to be, as attributes.
fn promises(ty: &Type, attributes: &Attributes, is_defined: bool) -> String {
    let mut text = if is_defined || attributes.noundef { "noundef ".to_owned() } else { String::new() };
    if let (Some(width), Some(range)) = (ty.width(), attributes.hull().ranges.first()) {
        let end = range.high.wrapping_add(1) & width.mask();
        if end != range.low {
            text += &format!("range({ty} {}, {}) ", width.signed(range.low), width.signed(end));
        }
    }
    text
}

impl<'c> Context<'c> {
    pub fn new(texts: &'c Texts, pairing: &'c Pairing, numbers: Numbers, values: Values, memo: &'c Memo) -> Self {
        let (source, target) = (texts.old.function(), texts.new.function());
        let cut_of = |function: &Function, steps: fn(&Cut) -> &[Step]| {
            let mut cut_of = FxHashMap::default();
            for (number, step) in
                pairing.cuts.iter().enumerate().flat_map(|(n, cut)| steps(cut).iter().map(move |s| (n, s)))
            {
                cut_of.extend(step.values(function).into_iter().map(|value| (value, number)));
                let Step::Region(region) = step else { continue };
                let owned = region.exits.iter().filter(|&&exit| region.owns(function, exit));
                cut_of.extend(owned.flat_map(|&exit| phis(function, exit)).map(|phi| (phi, number)));
            }
            cut_of
        };
        let may_be_undef = if values == Values::Defined { uninitialized } else { lower::may_be_undef };
        Context {
            texts,
            pairing,
            numbers,
            values,
            memo,
            cut_of: Both { old: cut_of(source, |cut| &cut.steps.old), new: cut_of(target, |cut| &cut.steps.new) },
            may_be_undef: Both { old: may_be_undef(source), new: may_be_undef(target) },
            assumptions: source.reachable().filter(|&value| matches!(source[value].kind, Kind::Assume)).collect(),
        }
    }

    fn source(&self) -> &'c Function {
        self.texts.old.function()
    }

    fn target(&self) -> &'c Function {
        self.texts.new.function()
    }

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
            all_values(steps, function).into_iter().map(|value| &function[value]).all(|instruction| {
                is_quiet(instruction) && !matches!(instruction.kind, Kind::Load { .. }) && !instruction.is_freeze()
            })
        };
        let is_condition = matches!(cut.steps.old.last(), Some(Step::Region(last)) if last.exits.len() == 2);
        !is_condition && computes(self.source(), &cut.steps.old) && computes(self.target(), &cut.steps.new)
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
                Some(&cut) => self.add_cut(selection, cut),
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

    /// Decides of each pending value. The highest number goes first, so that both sides have come to it if they ever do.
    fn descend(&self, selection: &mut Selection, is_deep: bool) {
        let mut seen: FxHashSet<Reached> = FxHashSet::default();
        while let Some((number, reached)) = selection.pending.pop_last() {
            if let Some(known) = selection.inputs.get_mut(&number) {
                *known = Both { old: known.old.or(reached.old), new: known.new.or(reached.new) };
            } else if selection.opened.contains(&number) || self.opens(selection, reached, is_deep) {
                selection.opened.insert(number);
                if seen.insert(reached) {
                    self.reach_old(selection, reached.old.into_iter().flat_map(|value| self.source()[value].uses()));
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
    fn main_cut(&self, selection: &Selection) -> Option<usize> {
        selection.cuts.iter().copied().max_by_key(|&cut| (self.source().position(self.pairing.cuts[cut].at), cut))
    }

    fn select(&self, query: &Query, is_deep: bool) -> Selection {
        let mut selection = Selection::default();
        if let Some(cut) = query.cut {
            self.add_cut(&mut selection, cut);
        }
        let reads = |function: &Function, wanted: Wanted| match wanted {
            Wanted::Operand(user, at) => function[user].operands[at].value().into_iter().collect(),
            Wanted::Incoming(phi) => function[phi].uses().collect(),
            Wanted::Value(value) => vec![value],
            Wanted::SecondExit => Vec::new(),
        };
        if let Some(wanted) = query.wanted {
            self.reach_old(&mut selection, reads(self.source(), wanted.old));
            self.reach_new(&mut selection, reads(self.target(), wanted.new));
        }
        self.descend(&mut selection, is_deep);
        if is_deep {
            let at = self.main_cut(&selection).map_or(query.at, |cut| self.pairing.cuts[cut].at);
            self.add_conditions(&mut selection, at);
            self.descend(&mut selection, is_deep);
        }
        selection
    }

    /// The parameters, and whether one of them may be undef.
    fn parameters(&self, selection: &Selection) -> Option<(String, bool)> {
        let mut parameters = Vec::new();
        let mut has_undef = false;
        for (position, reached) in selection.inputs.values().enumerate() {
            let (instruction, may_be_undef) = match *reached {
                Both { old: Some(old), .. } => (&self.source()[old], self.may_be_undef.old.contains(old)),
                Both { new, .. } => (&self.target()[new?], self.may_be_undef.new.contains(new?)),
            };
            let is_defined = instruction.is_freeze()
                || is_static_alloca(instruction)
                || (self.values == Values::Defined && !may_be_undef && instruction.ty.member_count().is_none());
            has_undef |= may_be_undef && self.values == Values::Llvm { undef: true };
            let promises = promises(&instruction.ty, &instruction.attributes, is_defined);
            parameters.push(format!("{} {promises}%in{position}", instruction.ty.spelling()?));
        }
        Some((parameters.join(", "), has_undef))
    }

    /// One side's function.
    fn text(
        &self,
        side: Side,
        steps: &[&Step],
        input: &dyn Fn(Value) -> Option<String>,
        wanted: Option<Wanted>,
        parameters: &str,
    ) -> Option<String> {
        let function = side.function;
        let mut writer = CutWriter::new(side, steps, input);
        writer.loads_are_defined = self.values == Values::Defined;
        if writer.leaves() {
            let (body, _) = writer.write(&[]).filter(|_| wanted.is_none())?;
            let (ty, attributes) = (&function.return_type, &function.return_attributes);
            let header = format!("{}{} @cut({parameters})", promises(ty, attributes, false), ty.spelling()?);
            return Some(CutWriter::define(&header, &body, ""));
        }
        let ty = match wanted {
            None => &Type::Void,
            Some(Wanted::SecondExit) => &Type::BOOL,
            Some(Wanted::Operand(user, at)) => function.type_of(&function[user].operands[at]),
            Some(Wanted::Value(value) | Wanted::Incoming(value)) => &function[value].ty,
        };
        let ty = ty.spelling()?;
        let (body, results) = writer.write(wanted.as_slice())?;
        Some(CutWriter::define(
            &format!("{ty} @cut({parameters})"),
            &body,
            &format!("  ret {ty} {}\n", results.concat()),
        ))
    }

    fn texts(&self, query: &Query, selection: &Selection, parameters: &str) -> Option<Both<String>> {
        let (source, target) = (self.source(), self.target());
        let cuts = || selection.cuts.iter().map(|&cut| &self.pairing.cuts[cut].steps);
        let mut old: Vec<&Step> = cuts().flat_map(|steps| &steps.old).chain(&selection.conditions).collect();
        let mut new: Vec<&Step> = cuts().flat_map(|steps| &steps.new).collect();
        old.sort_by_key(|step| source.position(step.first(source)));
        new.sort_by_key(|step| target.position(step.first(target)));
        let positions: FxHashMap<Number, usize> = selection.inputs.keys().copied().zip(0..).collect();
        let name = |number: Number| positions.get(&number).map(|position| format!("%in{position}"));
        let (old_input, new_input) = (|value| name(self.numbers.old[value]), |value| name(self.numbers.new[value]));
        Some(Both {
            old: self.text(self.texts.old.side, &old, &old_input, query.wanted.map(|both| both.old), parameters)?,
            new: self.text(self.texts.new.side, &new, &new_input, query.wanted.map(|both| both.new), parameters)?,
        })
    }

    /// Whether a proof of a cut as a function holds in its place, where more is promised of it.
    fn may_stand_alone(&self, cut: &Cut) -> bool {
        let (source, target) = (self.source(), self.target());
        let (old, new) = (all_values(&cut.steps.old, source), all_values(&cut.steps.new, target));
        let touches_memory = |function: &Function, values: &[Value]| {
            values
                .iter()
                .any(|&value| matches!(function[value].kind, Kind::Load { .. } | Kind::Store { .. } | Kind::Call(_)))
        };
        if source.attributes.has("null_pointer_is_valid")
            && (touches_memory(source, &old) || touches_memory(target, &new))
        {
            return false;
        }
        // The target might read what the source only writes.
        let forbids_reads = |attributes: &Attributes| {
            [attributes.argument_memory, attributes.other_memory].contains(&Access::WRITE)
                || attributes.others.iter().any(|other| other.starts_with("initializes"))
        };
        let is_write_only =
            forbids_reads(&source.attributes) || source.parameters().any(|p| forbids_reads(&source[p].attributes));
        let writes = old.iter().any(|&value| matches!(source[value].kind, Kind::Store { .. } | Kind::Call(_)));
        if is_write_only
            && writes
            && new.iter().any(|&value| matches!(target[value].kind, Kind::Load { .. } | Kind::Call(_)))
        {
            return false;
        }
        // A way round a loop that is outside the cut may say that the loop ends.
        let is_outer_latch = |&&value: &&Value| {
            let is_outer = |&to: &crate::llvm::Block| {
                target.cfg.dominates(to, target[value].block) && !new.contains(&target.blocks[to].terminator)
            };
            target[value].targets.iter().any(is_outer)
        };
        let has_partner =
            |&latch: &Value| old.iter().any(|&v| self.texts.old.frames[v] == self.texts.new.frames[latch]);
        new.iter().filter(is_outer_latch).all(has_partner)
    }

    /// Whether the source's side of a cut chooses values. Two proofs could have it choose differently.
    fn chooses(&self, cut: &Cut) -> bool {
        let source = self.source();
        let is_own_call = |value: Value| {
            lower::callee_name(&source[value]).is_some_and(|name| self.texts.old.side.module.function(name).is_some())
        };
        let mut values = all_values(&cut.steps.old, source).into_iter();
        self.values != Values::Defined && values.any(|value| source[value].is_freeze() || is_own_call(value))
    }

    fn compare(&self, texts: Both<String>, undef: bool, prover: &mut Prover) -> Answer {
        let modules = Both { old: self.texts.old.side.module, new: self.texts.new.side.module };
        let (Ok(old), Ok(new)) = (modules.old.read_function(&texts.old), modules.new.read_function(&texts.new)) else {
            return Answer::Failed;
        };
        let is_plain = |function: &Function| {
            function.values.keys().all(|value| {
                function[value].width().is_some() || function[value].is_logic || function.is_scalar_control(value)
            }) && function
                .values
                .values()
                .all(|i| !matches!(i.kind, Kind::Call(_) | Kind::TableLoad(_) | Kind::Load { .. } | Kind::Opaque(_)))
        };
        let key = (is_plain(&old) && is_plain(&new)).then_some((texts, undef));
        let memo = || self.memo.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = key.as_ref().and_then(|key| memo().get(key).copied()).as_ref() {
            return known;
        }
        let [old, new] = [(modules.old, &old), (modules.new, &new)].map(|(module, function)| Side { module, function });
        let mut own = prover.clone();
        let finding = compare_pieces(old, new, &Settings { undef, unroll: None }, &mut own);
        let answer = match finding {
            Finding::Proved(methods) => Answer::Proved { methods, cut: None },
            Finding::Vacuous => Answer::Proved { methods: Methods::default(), cut: None },
            Finding::Unknown(reason) if reason == NO_METHOD || own.meter.ran_out => Answer::OutOfWork,
            _ => Answer::Failed,
        };
        prover.clock_struck |= own.clock_struck;
        if let Some(key) = key {
            memo().insert(key, answer);
        }
        answer
    }

    /// Tries first with little of what both sides share, and then with more and with the conditions that hold.
    pub fn ask(&self, query: &Query, proved_cuts: &FxHashSet<usize>, prover: &mut Prover) -> Answer {
        let mut tried = None;
        for is_deep in [false, true] {
            let selection = self.select(query, is_deep);
            let main = self.main_cut(&selection);
            let is_sound = |&number: &usize| {
                let cut = &self.pairing.cuts[number];
                let has_chosen = self.chooses(cut) && (proved_cuts.contains(&number) || main != Some(number));
                self.may_stand_alone(cut) && !has_chosen
            };
            if query.cut.is_some_and(|cut| main != Some(cut)) || !selection.cuts.iter().all(is_sound) {
                break;
            }
            let Some((parameters, undef)) = self.parameters(&selection) else { break };
            let Some(texts) = self.texts(query, &selection, &parameters).filter(|texts| tried.as_ref() != Some(texts))
            else {
                break;
            };
            tried = Some(texts.clone());
            match self.compare(texts, undef, prover) {
                Answer::Proved { methods, .. } => return Answer::Proved { methods, cut: main },
                Answer::OutOfWork => return Answer::OutOfWork,
                Answer::Failed => {}
            }
        }
        Answer::Failed
    }
}
