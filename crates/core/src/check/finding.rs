//! A verdict, with its counterexample in the user's terms.

use crate::ir::interpret::Outcome;
use crate::ir::{Program, Width};
use crate::lower::Role;
use crate::prove::{Counterexample, Fault, Methods, Verdict};
use num_bigint::BigUint;

#[derive(Clone)]
pub enum Finding {
    Proved(Methods),
    /// The source never has a value.
    Vacuous,
    Refuted(Refutation),
    /// With the reason.
    Unknown(String),
    Unsupported(String),
}

#[derive(Clone)]
pub struct Binding {
    pub name: String,
    pub bits: u32,
    pub value: String,
}

#[derive(Clone)]
pub struct Refutation {
    /// `value`, `poison`, `ub`, `undef`, `call` or `memory`.
    pub fault: &'static str,
    pub reason: String,
    pub inputs: Vec<Binding>,
    pub source: String,
    pub target: String,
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

/// An input in a counterexample. A number may be of several limbs.
enum Shown {
    Poison,
    Undef,
    Number(BigUint),
}

fn shown(case: &Counterexample, input: usize) -> Shown {
    match case.arguments[input] {
        None => Shown::Poison,
        Some(_) if case.undef.iter().any(|undef| undef.input == input) => Shown::Undef,
        Some(value) => Shown::Number(value.into()),
    }
}

/// The input at `first`, with the limbs or the poison flag that follow it.
fn binding(source: &Program, case: &Counterexample, roles: &[Role], first: usize) -> Binding {
    let input = &source.inputs[first];
    let mut bits = input.width.bits();
    let mut whole = shown(case, first);
    for at in (first + 1..roles.len()).take_while(|&at| matches!(roles[at], Role::Limb | Role::PoisonOfLast)) {
        let is_limb = roles[at] == Role::Limb;
        whole = match (whole, shown(case, at)) {
            (Shown::Poison, _) | (_, Shown::Poison) => Shown::Poison,
            (Shown::Undef, _) | (_, Shown::Undef) => Shown::Undef,
            (Shown::Number(low), Shown::Number(limb)) if is_limb => Shown::Number(low | limb << bits),
            (address, _) => address,
        };
        if is_limb {
            bits += source.inputs[at].width.bits();
        }
    }
    let value = match whole {
        Shown::Poison => "poison".into(),
        Shown::Undef => "undef".into(),
        Shown::Number(_) if bits == input.width.bits() => input.width.show(case.arguments[first].unwrap_or(0)),
        Shown::Number(number) if number.bits() > 8 => format!("{number:#x}"),
        Shown::Number(number) => number.to_string(),
    };
    Binding { name: input.name.clone(), bits, value }
}

fn bindings(source: &Program, case: &Counterexample, legend: &Legend) -> Vec<Binding> {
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
fn memory(case: &Counterexample, legend: &Legend) -> Vec<Binding> {
    let mut bytes: Vec<Binding> = Vec::new();
    for sample in case.unknowns.iter().filter(|sample| sample.value != 0) {
        let function = &legend.unknowns[sample.function as usize];
        let (when, value) = match (function.strip_prefix("byte"), function.strip_prefix("poison")) {
            (Some(when), _) => (when, Width::of(8).show(sample.value)),
            (_, Some(when)) => (when, "poison".into()),
            _ => continue,
        };
        let name = format!("the byte at {:#x}{when}", sample.operand);
        match bytes.iter_mut().find(|byte| byte.name == name) {
            Some(byte) if value == "poison" => byte.value = value,
            Some(_) => {}
            None => bytes.push(Binding { name, bits: 8, value }),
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
        (Outcome::Ub, _) => "undefined behaviour".to_owned(),
        (_, None) if outcome == Outcome::Poison || !has_one_result => "no undefined behaviour".into(),
        (Outcome::Poison, _) => "poison".into(),
        (Outcome::Value(0), Some(Subject::Callee { .. })) => "no such call".into(),
        (Outcome::Value(which), Some(Subject::Callee { callees, .. })) => {
            format!("a call of {}", callees[which as usize - 1])
        }
        (Outcome::Value(value), _) => source.dag[source.roots[case.root.unwrap_or(0)]].width.show(value),
    };
    let observer = legend.roles.iter().position(|&role| role == Role::Observer);
    let address = observer.and_then(|observer| case.arguments[observer]).unwrap_or(0);
    let is_poison = case.fault() == Fault::Poison;
    let how = if is_poison { "is poison in the target and not in the source" } else { "differs" };
    let (mut fault, mut reason) = match subject {
        None => ("ub", "the target has undefined behaviour (UB) where the source has none".to_owned()),
        Some(Subject::Result(path)) if !path.is_empty() => {
            (if is_poison { "poison" } else { "value" }, format!("result{path} {how}"))
        }
        Some(Subject::Result(_)) if is_poison => ("poison", "the target is poison where the source is not".into()),
        Some(Subject::Result(_)) => ("value", "the values differ".into()),
        Some(Subject::Callee { number, .. }) => ("call", format!("call {number} is not the same call")),
        Some(Subject::Argument(argument)) => ("call", format!("{argument} {how}")),
        Some(Subject::Byte(when)) => ("memory", format!("the byte at {address:#x} {how} {when}")),
        Some(Subject::Provenance) => ("memory", "a pointer has another provenance".into()),
    };
    if let Some(undef) = undef_reason(source, case) {
        reason = format!("{reason}: {undef}");
        fault = "undef";
    }
    Refutation {
        fault,
        reason,
        inputs: bindings(source, case, legend),
        source: show(case.source),
        target: show(case.target),
    }
}

impl Finding {
    /// The verdict on two programs of one result, whose inputs are all the user's.
    pub fn of_programs(source: &Program, verdict: &Verdict) -> Finding {
        let roles = vec![Role::Data; source.inputs.len()];
        let legend = Legend { roles: &roles, unknowns: &[], subjects: &[Subject::Result(String::new())] };
        Finding::of(source, verdict, &legend)
    }

    pub(super) fn of(source: &Program, verdict: &Verdict, legend: &Legend) -> Finding {
        match verdict {
            Verdict::Proved(methods) => Finding::Proved(*methods),
            Verdict::Vacuous => Finding::Vacuous,
            Verdict::Unknown => Finding::Unknown(NO_METHOD.into()),
            Verdict::Refuted(case)
                if matches!(case.root.and_then(|root| legend.subjects.get(root)), Some(Subject::Provenance)) =>
            {
                Finding::Unknown("the two may differ in a pointer's provenance, which is not modelled exactly".into())
            }
            Verdict::Refuted(case) => Finding::Refuted(refutation(source, case, legend)),
        }
    }
}
