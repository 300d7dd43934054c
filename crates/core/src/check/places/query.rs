//! One goal as two small functions over the same parameters, and the verdict on them.
//!
//! A value that both sides read is a parameter. The target's refines the source's, and no instruction does anything new
//! when an operand is refined, so the proof may give both the same. Any other parameter stands for any value at all.

use super::Values;
use super::context::{Answer, Context, Memo, Query};
use super::guess::Texts;
use super::numbers::{Number, Numbers};
use super::pairing::{Both, Cut, Pairing};
use super::selection::{Selection, all_values};
use crate::check::chain::{Step, is_static_alloca, phis};
use crate::check::compare::compare_pieces;
use crate::check::facts::FactChecker;
use crate::check::judgement::NO_METHOD;
use crate::check::{CutWriter, Judgement, Settings, Side, Wanted};
use crate::ir::Constraints;
use crate::llvm::{Access, Attributes, Form, Function, Kind, Type, Value};
use crate::lower;
use crate::prove::{Methods, Prover};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::sync::PoisonError;

/// A query's parameters.
struct Parameters {
    list: String,
    /// A first block that gives some of them their known bits.
    prelude: String,
    has_undef: bool,
    /// The source's values whose facts they have.
    relies_on: Vec<Value>,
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

/// What an input or a result is promised to be, as attributes.
fn promises(ty: &Type, facts: &Constraints, is_defined: bool) -> String {
    let mut text = if is_defined { "noundef ".to_owned() } else { String::new() };
    if let Some(width) = ty.width()
        && let Some(range) = facts.ranges.iter().min_by_key(|range| range.span(width))
    {
        let end = range.high.wrapping_add(1) & width.mask();
        if end != range.low {
            text += &format!("range({ty} {}, {}) ", width.signed(range.low), width.signed(end));
        }
    }
    text
}

impl<'c, 'f> Context<'c, 'f> {
    pub fn new(
        texts: &'c Texts,
        pairing: &'c Pairing,
        values: Values,
        memo: &'c Memo,
        facts: &'c RefCell<FactChecker<'f>>,
    ) -> Self {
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
            numbers: Numbers::of(texts, pairing),
            values,
            memo,
            facts,
            cut_of: Both { old: cut_of(source, |cut| &cut.steps.old), new: cut_of(target, |cut| &cut.steps.new) },
            may_be_undef: Both { old: may_be_undef(source), new: may_be_undef(target) },
            assumptions: source.reachable().filter(|&value| matches!(source[value].kind, Kind::Assume)).collect(),
        }
    }

    pub fn source(&self) -> &'c Function {
        self.texts.old.function()
    }

    pub fn target(&self) -> &'c Function {
        self.texts.new.function()
    }

    fn parameters(&self, selection: &Selection, with_facts: bool) -> Option<Parameters> {
        let (mut list, mut prelude, mut relies_on) = (Vec::new(), String::new(), Vec::new());
        let mut has_undef = false;
        // Any pointer may be based on such an argument, and to put it for poison would capture it anew.
        let target = self.target();
        let limits_captures =
            target.parameters().any(|at| target[at].attributes.others.iter().any(|it| it.contains("capture")));
        for (position, reached) in selection.inputs.values().enumerate() {
            let (instruction, may_be_undef) = match *reached {
                Both { old: Some(old), .. } => (&self.source()[old], self.may_be_undef.old.contains(old)),
                Both { new, .. } => (&self.target()[new?], self.may_be_undef.new.contains(new?)),
            };
            let is_defined = instruction.is_freeze()
                || is_static_alloca(instruction)
                || (self.values == Values::Defined && !may_be_undef && instruction.ty.member_count().is_none());
            has_undef |= may_be_undef && self.values == Values::Llvm { undef: true };
            let mut facts = instruction.attributes.hull();
            if let Some(old) = reached.old.filter(|_| with_facts) {
                let guessed = self.facts.borrow().guess(old);
                if guessed != Constraints::default() {
                    relies_on.push(old);
                    facts = guessed;
                }
            }
            let mut promises = promises(&instruction.ty, &facts, is_defined || instruction.attributes.noundef);
            if limits_captures && instruction.ty == Type::Pointer(0) {
                promises += "captures(none) ";
            }
            let (ty, mut name) = (instruction.ty.spelling()?, format!("%in{position}"));
            if let Some(width) = instruction.width().filter(|_| facts.zeros | facts.ones != 0) {
                let (mask, ones) = (width.signed(!facts.zeros & width.mask()), width.signed(facts.ones));
                prelude += &format!(
                    "  {name}.masked = and {ty} {name}.any, {mask}\n  {name} = or {ty} {name}.masked, {ones}\n"
                );
                name += ".any";
            }
            list.push(format!("{ty} {promises}{name}"));
        }
        if !prelude.is_empty() {
            prelude = format!("facts:\n{prelude}  br label %entry\n");
        }
        Some(Parameters { list: list.join(", "), prelude, has_undef, relies_on })
    }

    /// One side's function.
    fn text(
        &self,
        side: Side,
        steps: &[&Step],
        input: &dyn Fn(Value) -> Option<String>,
        wanted: Option<Wanted>,
        Parameters { list: parameters, prelude, .. }: &Parameters,
    ) -> Option<String> {
        let function = side.function;
        let mut writer = CutWriter::new(side, steps, input);
        writer.loads_are_defined = self.values == Values::Defined;
        if writer.leaves() {
            let (body, _) = writer.write(&[]).filter(|_| wanted.is_none())?;
            let (ty, attributes) = (&function.return_type, &function.return_attributes);
            let header = format!(
                "{}{} @cut({parameters})",
                promises(ty, &attributes.hull(), attributes.noundef),
                ty.spelling()?
            );
            return Some(CutWriter::define(&header, &format!("{prelude}{body}"), ""));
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
            &format!("{prelude}{body}"),
            &format!("  ret {ty} {}\n", results.concat()),
        ))
    }

    fn texts(&self, query: &Query, selection: &Selection, parameters: &Parameters) -> Option<Both<String>> {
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
        let judgement = compare_pieces(old, new, &Settings { undef, unroll: None }, &mut own);
        let answer = match judgement {
            Judgement::Proved(methods) => Answer::Proved { methods, cut: None },
            Judgement::Vacuous => Answer::Proved { methods: Methods::default(), cut: None },
            Judgement::Unknown(reason) if reason == NO_METHOD || own.meter.ran_out => Answer::OutOfWork,
            _ => Answer::Failed,
        };
        prover.clock_struck |= own.clock_struck;
        if let Some(key) = key {
            memo().insert(key, answer);
        }
        answer
    }

    /// Tries first with little of what both sides share, and then with more, with the conditions that hold and with facts.
    pub fn ask(&self, query: &Query, proved_cuts: &FxHashSet<usize>, prover: &mut Prover) -> Answer {
        let mut tried = None;
        for (is_deep, with_facts) in [(false, false), (true, false), (true, true)] {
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
            let Some(parameters) = self.parameters(&selection, with_facts) else { break };
            let Some(texts) = self.texts(query, &selection, &parameters) else { break };
            if tried.replace(texts.clone()).as_ref() == Some(&texts) {
                continue;
            }
            match self.compare(texts, parameters.has_undef, prover) {
                Answer::Proved { methods, .. } if self.facts.borrow_mut().hold(&parameters.relies_on, prover) => {
                    return Answer::Proved { methods, cut: main };
                }
                Answer::OutOfWork => return Answer::OutOfWork,
                Answer::Proved { .. } | Answer::Failed => {}
            }
        }
        Answer::Failed
    }
}
