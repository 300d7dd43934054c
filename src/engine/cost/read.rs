//! Reading a target file. `docs/targets.md` describes the format.

use super::fold::Fold;
use super::machine::Machine;
use super::shape::Shape;
use super::table::{Price, Prices};
use super::target::{ImmediateForm, Objective, Operator, RegisterForm, Target};
use crate::engine::matcher::Pattern;
use crate::ir::{Op, Width};
use crate::lang::forms::{self, Form};
use crate::lang::template::Template;
use crate::lang::{Error, Result, suggestion};
use std::sync::Arc;

/// Keeps the sum over any program far from overflow.
const MAX_PRICE: u32 = 1000;

fn amount(form: &Form) -> Result<u32> {
    let count = form.count()?;
    if count > MAX_PRICE {
        return Err(form.error(format!("a price is at most {MAX_PRICE}")));
    }
    Ok(count)
}

fn price(size: &Form, latency: &Form) -> Result<Price> {
    Ok(Price { size: amount(size)?, latency: amount(latency)?, is_call: false })
}

fn width(form: &Form) -> Result<Width> {
    form.atom().and_then(Width::parse).ok_or_else(|| form.error("expected a width from `i1` to `i128`"))
}

fn prices(forms: &[Form]) -> Result<Prices> {
    let mut prices = Vec::new();
    for form in forms {
        match form.list() {
            Some([at, size, latency]) => prices.push((width(at)?, price(size, latency)?)),
            Some([at, size, latency, mark]) if mark.atom() == Some("call") => {
                prices.push((width(at)?, Price { is_call: true, ..price(size, latency)? }));
            }
            _ => return Err(form.error("expected a price, as `(WIDTH SIZE LATENCY)`, perhaps with `call` at its end")),
        }
    }
    prices.sort_by_key(|(width, _)| *width);
    Ok(Prices(prices))
}

fn immediate_form(shape: &Form, rest: &[Form]) -> Result<ImmediateForm> {
    let expected = || shape.error(format!("expected {}", Shape::NAMES));
    Ok(ImmediateForm { shape: shape.atom().and_then(Shape::parse).ok_or_else(expected)?, prices: prices(rest)? })
}

/// Takes `key` and its value from the front of `rest`, if they are there.
fn take_option<'f>(rest: &mut &'f [Form], key: &str) -> Option<&'f Form> {
    let [word, value, after @ ..] = *rest else { return None };
    if word.atom() != Some(key) {
        return None;
    }
    *rest = after;
    Some(value)
}

fn operator_named(form: &Form) -> Result<Op> {
    let name = form.name()?;
    Op::named(name).ok_or_else(|| {
        let hint = suggestion(name, Op::pure().map(Op::name));
        form.error(format!("unknown operator `{name}`{hint}"))
    })
}

fn built_in(form: &Form, objective: Objective) -> Result<&'static Target> {
    let name = form.name()?;
    Target::built_in(name, objective)
        .ok_or_else(|| form.error(format!("unknown target `{name}`{}", suggestion(name, Target::names()))))
}

/// Reads what follows the name in `(op NAME ...)`.
fn add_form(operator: &mut Operator, mut rest: &[Form]) -> Result<()> {
    let to = take_option(&mut rest, ":to").map(width).transpose()?;
    if let Some(shape) = take_option(&mut rest, ":with") {
        operator.constant_last.push(immediate_form(shape, rest)?);
    } else if let Some(shape) = take_option(&mut rest, ":first") {
        operator.constant_first.push(immediate_form(shape, rest)?);
    } else {
        operator.in_registers.push(RegisterForm { to, prices: prices(rest)? });
    }
    Ok(())
}

fn fold(term: &Form, mut rest: &[Form]) -> Result<Fold> {
    let mut template = Template::default();
    let root = template.read(term)?;
    template.closed = true;
    let mut guard = None;
    if let Some(form) = take_option(&mut rest, ":if") {
        let condition = template.read(form)?;
        guard = Some(template.fix(condition, Width::BOOL, form)?);
    }
    template.finish();
    template.check_size()?;
    let pattern = Pattern::new(&template, root).ok_or_else(|| term.error("expected an operator over a variable"))?;
    Ok(Fold::new(template, pattern, guard, prices(rest)?))
}

impl Target {
    pub fn read(text: &str, objective: Objective) -> Result<Target> {
        let forms = forms::read(text)?;
        if forms.is_empty() {
            return Err(Error::at(0..0, "the target has no prices; the shortest is `(default 1 1)`"));
        }
        Target::of_forms(&forms, objective, blake3::hash(text.as_bytes()))
    }

    fn of_forms(forms: &[Form], objective: Objective, digest: blake3::Hash) -> Result<Target> {
        let mut default = Price::of_instructions(1);
        let mut needs_alignment = false;
        let (mut machine, mut vectors) = (None, None);
        let mut operators = vec![Operator::default(); Op::ALL.len()];
        let (mut constants, mut stands_for) = (Vec::new(), Vec::new());
        for form in forms {
            match form.call() {
                Some(("default", [size, latency])) => default = price(size, latency)?,
                Some(("constant", [shape, rest @ ..])) => constants.push(immediate_form(shape, rest)?),
                Some(("op", [name, rest @ ..])) => add_form(&mut operators[operator_named(name)? as usize], rest)?,
                Some(("fold", [term, rest @ ..])) => {
                    let fold = fold(term, rest)?;
                    operators[fold.pattern.op() as usize].folds.push(fold);
                }
                Some(("machine", facts)) => machine = Some(Arc::new(Machine::read(form, facts)?)),
                Some(("stands-for", names)) => {
                    stands_for = names.iter().map(|name| built_in(name, objective)).collect::<Result<_>>()?;
                }
                Some(("aligned-words", [])) => needs_alignment = true,
                Some(("vectors", prices)) => {
                    let digest = blake3::hash(digest.as_bytes());
                    vectors = Some(Box::new(Target::of_forms(prices, objective, digest)?));
                }
                _ => {
                    let expected = "`(machine ...)`, `(stands-for ...)`, `(default ...)`, `(constant ...)`, `(op ...)`, `(fold ...)`, `(vectors ...)` or `(aligned-words)`";
                    return Err(form.error(format!("expected {expected}")));
                }
            }
        }
        let is_machine = !constants.is_empty() || operators.iter().any(|operator| !operator.folds.is_empty());
        Ok(Target {
            machine,
            stands_for,
            objective,
            digest,
            default,
            operators,
            constants,
            is_machine,
            needs_alignment,
            vectors,
        })
    }
}
