//! A verdict, with its counterexample in the user's terms.

use crate::ir::interpret::Outcome;
use crate::ir::{Program, Width};
use crate::lower::Role;
use crate::prove::{Counterexample, Fault, Methods, Verdict};
use num_bigint::BigUint;
use serde::Serialize;
use std::fmt;

/// Whether a target may replace its source.
#[derive(Clone, Debug)]
pub enum Judgement {
    /// On every input, by these methods.
    Proved(Methods),
    /// The source never has a value.
    Vacuous,
    Refuted(Refutation),
    /// Nothing was decided, for this reason.
    Unknown(String),
    /// The two cannot be compared, for this reason.
    Unsupported(String),
}

/// An input on which the target does something that the source does not allow.
#[derive(Clone, Debug)]
pub struct Refutation {
    pub difference: Difference,
    /// The difference, as a sentence.
    pub reason: String,
    pub inputs: Vec<Argument>,
    pub source: Observed,
    pub target: Observed,
}

/// In what a target differs from its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Difference {
    Value,
    Poison,
    Ub,
    Undef,
    Call,
    Memory,
}

/// One input of a counterexample.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub bits: u32,
    pub value: Observed,
}

/// What an input is, or what a program does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Observed {
    Number(Width, u128),
    /// One of several limbs.
    WideNumber(BigUint),
    Poison,
    Undef,
    Ub,
    /// Anything else, such as a call, in words.
    Other(String),
}

impl Observed {
    /// The bits of a number.
    pub fn number(&self) -> Option<u128> {
        if let Observed::Number(_, value) = self { Some(*value) } else { None }
    }
}

impl Argument {
    pub fn number(name: &str, width: Width, value: u128) -> Argument {
        Argument { name: name.to_owned(), bits: width.bits(), value: Observed::Number(width, value) }
    }
}

impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Observed::Number(width, value) => f.write_str(&width.show(*value)),
            Observed::WideNumber(number) if number.bits() > 8 => write!(f, "{number:#x}"),
            Observed::WideNumber(number) => write!(f, "{number}"),
            Observed::Poison => f.write_str("poison"),
            Observed::Undef => f.write_str("undef"),
            Observed::Ub => f.write_str("undefined behaviour"),
            Observed::Other(words) => f.write_str(words),
        }
    }
}

/// What a root of two programs stands for.
#[derive(Clone)]
pub(super) enum Subject {
    /// The result, or the part of it that this path leads to.
    Result(String),
    /// Which of `callees` the call with this number is of, from 1, or 0 if there is no such call.
    Callee { number: u128, callees: Vec<String> },
    /// A part of an argument, described in full.
    Argument(String),
    /// A byte at the address that the outside picks, when this happens.
    Byte(String),
    /// What kind of value that byte is part of, or which object a pointer may reach.
    Provenance,
}

/// What the inputs and the roots of two programs stand for.
pub(super) struct Legend<'a> {
    pub roles: &'a [Role],
    pub unknowns: &'a [String],
    pub subjects: &'a [Subject],
}

pub(super) const NO_METHOD: &str = "no method finished within its budget";

fn given(case: &Counterexample, input: usize) -> Observed {
    match case.arguments[input] {
        None => Observed::Poison,
        Some(_) if case.undef.iter().any(|undef| undef.input == input) => Observed::Undef,
        Some(value) => Observed::WideNumber(value.into()),
    }
}

/// The input at `first`, with the limbs or the poison flag that follow it.
fn binding(source: &Program, case: &Counterexample, roles: &[Role], first: usize) -> Argument {
    use Observed::{Number, Poison, Undef, WideNumber};
    let input = &source.inputs[first];
    let mut bits = input.width.bits();
    let mut value = given(case, first);
    for at in (first + 1..roles.len()).take_while(|&at| matches!(roles[at], Role::Limb | Role::PoisonOfLast)) {
        let is_limb = roles[at] == Role::Limb;
        value = match (value, given(case, at)) {
            (Poison, _) | (_, Poison) => Poison,
            (Undef, _) | (_, Undef) => Undef,
            (WideNumber(low), WideNumber(limb)) if is_limb => WideNumber(low | limb << bits),
            (address, _) => address,
        };
        if is_limb {
            bits += source.inputs[at].width.bits();
        }
    }
    if matches!(value, WideNumber(_)) && bits == input.width.bits() {
        value = Number(input.width, case.arguments[first].unwrap_or(0));
    }
    Argument { name: input.name.clone(), bits, value }
}

fn bindings(source: &Program, case: &Counterexample, legend: &Legend) -> Vec<Argument> {
    let mut bindings = Vec::new();
    for (at, input) in source.inputs.iter().enumerate() {
        let is_shown = match legend.roles[at] {
            Role::Data => true,
            Role::Limb | Role::PoisonOfLast | Role::Observer => false,
            Role::Circumstance => {
                // What a pointer may reach, as in `p: end offset`, explains only undefined behaviour.
                let is_about_pointer = input.name.contains(": ");
                case.arguments[at] != Some(0) && (case.target == Outcome::Ub || !is_about_pointer)
            }
        };
        if is_shown {
            bindings.push(binding(source, case, legend.roles, at));
        }
    }
    bindings.extend(memory(case, legend));
    bindings
}

/// The bytes of memory that are not zero.
fn memory(case: &Counterexample, legend: &Legend) -> Vec<Argument> {
    let mut bytes: Vec<Argument> = Vec::new();
    for sample in case.unknowns.iter().filter(|sample| sample.value != 0) {
        let function = &legend.unknowns[sample.function as usize];
        let (when, value) = match (function.strip_prefix("byte"), function.strip_prefix("poison")) {
            (Some(when), _) => (when, Observed::Number(Width::of(8), sample.value)),
            (_, Some(when)) => (when, Observed::Poison),
            _ => continue,
        };
        let name = format!("the byte at {:#x}{when}", sample.operand);
        match bytes.iter_mut().find(|byte| byte.name == name) {
            Some(byte) if value == Observed::Poison => byte.value = value,
            Some(_) => {}
            None => bytes.push(Argument { name, bits: 8, value }),
        }
    }
    bytes
}

/// Says which value is read twice, and what would mend that.
fn undef_reason(source: &Program, case: &Counterexample) -> Option<String> {
    let undef = case.undef.first()?;
    let input = &source.inputs[undef.input];
    let [first, second] = [0, 1].map(|at| input.width.show(undef.reads[at]));
    let name = &input.name;
    Some(format!(
        "`{name}` is undef and is read twice, as {first} and as {second}, which the source does not allow; \
        `freeze` or `noundef` on `{name}` would mend that"
    ))
}

fn refutation(source: &Program, case: &Counterexample, legend: &Legend) -> Refutation {
    let subject = case.root.and_then(|root| legend.subjects.get(root));
    let has_one_result = matches!(legend.subjects, [Subject::Result(_)]);
    let show = |outcome: Outcome| match (outcome, subject) {
        (Outcome::Ub, _) => Observed::Ub,
        (_, None) if outcome == Outcome::Poison || !has_one_result => Observed::Other("no undefined behaviour".into()),
        (Outcome::Poison, _) => Observed::Poison,
        (Outcome::Value(0), Some(Subject::Callee { .. })) => Observed::Other("no such call".into()),
        (Outcome::Value(which), Some(Subject::Callee { callees, .. })) => {
            Observed::Other(format!("a call of {}", callees[which as usize - 1]))
        }
        (Outcome::Value(value), _) => Observed::Number(source.dag[source.roots[case.root.unwrap_or(0)]].width, value),
    };
    let observer = legend.roles.iter().position(|&role| role == Role::Observer);
    let address = observer.and_then(|observer| case.arguments[observer]).unwrap_or(0);
    let is_poison = case.fault() == Fault::Poison;
    let how = if is_poison { "is poison in the target and not in the source" } else { "differs" };
    let (mut difference, mut reason) = match subject {
        None => (Difference::Ub, "the target has undefined behaviour (UB) where the source has none".to_owned()),
        Some(Subject::Result(path)) if !path.is_empty() => {
            (if is_poison { Difference::Poison } else { Difference::Value }, format!("result{path} {how}"))
        }
        Some(Subject::Result(_)) if is_poison => {
            (Difference::Poison, "the target is poison where the source is not".into())
        }
        Some(Subject::Result(_)) => (Difference::Value, "the values differ".into()),
        Some(Subject::Callee { number, .. }) => (Difference::Call, format!("call {number} is not the same call")),
        Some(Subject::Argument(argument)) => (Difference::Call, format!("{argument} {how}")),
        Some(Subject::Byte(when)) => (Difference::Memory, format!("the byte at {address:#x} {how} {when}")),
        Some(Subject::Provenance) => (Difference::Memory, "a pointer has another provenance".into()),
    };
    if let Some(undef) = undef_reason(source, case) {
        reason = format!("{reason}: {undef}");
        difference = Difference::Undef;
    }
    Refutation {
        difference,
        reason,
        inputs: bindings(source, case, legend),
        source: show(case.source),
        target: show(case.target),
    }
}

impl Judgement {
    /// The verdict on two programs of one result, whose inputs are all the user's.
    pub fn of_programs(source: &Program, verdict: &Verdict) -> Judgement {
        let roles = vec![Role::Data; source.inputs.len()];
        let legend = Legend { roles: &roles, unknowns: &[], subjects: &[Subject::Result(String::new())] };
        Judgement::of(source, verdict, &legend)
    }

    pub(super) fn of(source: &Program, verdict: &Verdict, legend: &Legend) -> Judgement {
        match verdict {
            Verdict::Proved(methods) => Judgement::Proved(*methods),
            Verdict::Vacuous => Judgement::Vacuous,
            Verdict::Unknown => Judgement::Unknown(NO_METHOD.into()),
            Verdict::Refuted(case)
                if matches!(case.root.and_then(|root| legend.subjects.get(root)), Some(Subject::Provenance)) =>
            {
                Judgement::Unknown("the two may differ in a pointer's provenance, which is not modelled exactly".into())
            }
            Verdict::Refuted(case) => Judgement::Refuted(refutation(source, case, legend)),
        }
    }
}
