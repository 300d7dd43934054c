//! Reading a target file. `docs/targets.md` describes the format.

use super::shape::Shape;
use super::target::{Entry, Fold, Objective, Price, Prices, Target};
use crate::ir::{Op, Width};
use crate::matcher::Pattern;
use crate::syntax::forms::{self, Form};
use crate::syntax::template::Template;
use crate::syntax::{Error, Result, suggestion};

/// Keeps the sum over any program far from overflow.
const MAX_PRICE: u32 = 1000;

fn price(size: &Form, latency: &Form) -> Result<Price> {
    let bounded = |form: &Form| match form.count()? {
        count @ ..=MAX_PRICE => Ok(count),
        _ => Err(form.error(format!("a price is at most {MAX_PRICE}"))),
    };
    Ok(Price { size: bounded(size)?, latency: bounded(latency)? })
}

fn width(form: &Form) -> Result<Width> {
    form.atom().and_then(Width::parse).ok_or_else(|| form.error("expected a width from `i1` to `i128`"))
}

fn prices(forms: &[Form]) -> Result<Prices> {
    let one = |form: &Form| match form.list() {
        Some([at, size, latency]) => Ok((width(at)?, price(size, latency)?)),
        _ => Err(form.error("expected a price, as `(WIDTH SIZE LATENCY)`")),
    };
    let mut prices = forms.iter().map(one).collect::<Result<Vec<_>>>()?;
    prices.sort_by_key(|(width, _)| *width);
    Ok(Prices(prices))
}

fn shape(form: &Form) -> Result<Shape> {
    form.atom().and_then(Shape::parse).ok_or_else(|| form.error(format!("expected {}", Shape::NAMES)))
}

/// Takes `key` and its value from the front of `rest`, if they are there.
fn option<'f>(rest: &mut &'f [Form], key: &str) -> Option<&'f Form> {
    let [word, value, after @ ..] = *rest else { return None };
    (word.atom() == Some(key)).then(|| {
        *rest = after;
        value
    })
}

fn fold(term: &Form, mut rest: &[Form]) -> Result<Fold> {
    let mut template = Template::default();
    let root = template.read(term)?;
    template.closed = true;
    let guard =
        option(&mut rest, ":if").map(|form| template.read(form).and_then(|node| template.fix(node, Width::BOOL, form)));
    let guard = guard.transpose()?;
    template.finish();
    template.check_size()?;
    let pattern = Pattern::new(&template, root).ok_or_else(|| term.error("expected an operator over a variable"))?;
    Ok(Fold { template, pattern, guard, prices: prices(rest)? })
}

impl Target {
    pub fn read(text: &str, objective: Objective) -> Result<Target> {
        let mut target = Target {
            objective,
            digest: blake3::hash(text.as_bytes()),
            default: Price { size: 1, latency: 1 },
            entries: vec![Vec::new(); Op::ALL.len()],
            folds: vec![Vec::new(); Op::ALL.len()],
            constants: Vec::new(),
        };
        let forms = forms::read(text)?;
        if forms.is_empty() {
            return Err(Error::at(0..0, "the target has no prices; the shortest is `(default 1 1)`"));
        }
        for form in forms {
            match form.call() {
                Some(("default", [size, latency])) => target.default = price(size, latency)?,
                Some(("constant", [kind, rest @ ..])) => target.constants.push((shape(kind)?, prices(rest)?)),
                Some(("op", [name, rest @ ..])) => {
                    let word = name.name()?;
                    let hint = || suggestion(word, Op::pure().map(Op::name));
                    let op =
                        Op::named(word).ok_or_else(|| name.error(format!("unknown operator `{word}`{}", hint())))?;
                    let mut rest = rest;
                    let to = option(&mut rest, ":to").map(width).transpose()?;
                    let with = option(&mut rest, ":with").map(shape).transpose()?;
                    target.entries[op as usize].push(Entry { to, with, prices: prices(rest)? });
                }
                Some(("fold", [term, rest @ ..])) => {
                    let fold = fold(term, rest)?;
                    target.folds[fold.pattern.op() as usize].push(fold);
                }
                _ => return Err(form.error("expected `(default ...)`, `(constant ...)`, `(op ...)` or `(fold ...)`")),
            }
        }
        Ok(target)
    }
}
