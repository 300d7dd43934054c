//! Snippets: programs as s-expressions. `docs/formats.md` describes the format.

use super::forms::{self, Form, as_atom};
use super::template::{Kind, Template, is_reserved};
use super::{Error, Result, number, suggestion};
use crate::ir::{Dag, Id, IdMap, Input, Interval, Meaning, Op, Program, Signature, Table, Width};
use rustc_hash::FxHashSet;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct Snippet {
    /// `None` for a bare term.
    pub name: Option<String>,
    pub span: Range<usize>,
    pub program: Program,
    /// What `assume` states, which is a part of the program's requirements.
    pub assumed: Vec<Id>,
    pub names: IdMap<String>,
}

fn width(form: &Form) -> Result<Width> {
    form.atom().and_then(Width::parse).ok_or_else(|| form.error("expected a width from `i1` to `i128`"))
}

fn constant(form: &Form, width: Width) -> Result<u128> {
    let value = form.atom().and_then(number).and_then(|(negative, magnitude)| width.fit(negative, magnitude));
    value.ok_or_else(|| form.error(format!("expected a number that fits in {width}")))
}

fn input(form: &Form, template: &mut Template) -> Result<Input> {
    let Some([name, stated_width, facts @ ..]) = form.list() else {
        return Err(form.error("expected an input such as `(x i32)`"));
    };
    let width = width(stated_width)?;
    template.declare(name).and_then(|node| template.fix(node, width, form))?;
    let mut input = Input::plain(name.name()?, width);
    for fact in facts {
        match fact.call().or(fact.atom().map(|word| (word, &[][..]))) {
            Some(("maybe-poison", [])) => (input.noundef, input.may_be_undef) = (false, true),
            Some(("known-zero", [mask])) => input.constraints.zeros |= constant(mask, width)?,
            Some(("known-one", [mask])) => input.constraints.ones |= constant(mask, width)?,
            Some(("range", [low, high])) => {
                input.constraints.ranges.push(Interval { low: constant(low, width)?, high: constant(high, width)? });
            }
            Some(("sign-bits", [count])) if (1..=width.bits()).contains(&count.count()?) => {
                let high = (width.sign_bit() >> (count.count()? - 1)) - 1;
                input.constraints.ranges.push(Interval { low: !high & width.mask(), high });
            }
            _ => {
                let known =
                    "`maybe-poison`, `(known-zero MASK)`, `(known-one MASK)`, `(range MIN MAX)` or `(sign-bits N)`";
                return Err(fact.error(format!("expected {known}, with N from 1 to the width")));
            }
        }
    }
    match input.constraints.zeros & input.constraints.ones {
        0 => Ok(input),
        _ => Err(form.error("a bit is stated to be both zero and one")),
    }
}

fn snippet(form: &Form, default: Width, width_of: &dyn Fn(&str) -> Option<Width>) -> Result<Snippet> {
    let (name, clauses, result) = match form.call() {
        Some(("snippet", [name, clauses @ .., result])) => (Some(name.name()?.to_owned()), clauses, result),
        Some(("snippet", _)) => return Err(form.error("expected `(snippet NAME CLAUSE... TERM)`")),
        _ => (None, &[][..], form),
    };
    let (mut template, mut dag) = (Template::default(), Dag::default());
    let (mut inputs, mut assumed, mut lets) = (Vec::new(), Vec::new(), Vec::new());
    let mut assume = |template: &mut Template, condition: &Form| {
        template
            .read(condition)
            .and_then(|node| template.fix(node, Width::BOOL, condition))
            .map(|node| assumed.push(node))
    };
    for clause in clauses {
        match clause.call() {
            Some(("inputs", declared)) if template.nodes.is_empty() => {
                inputs = declared.iter().map(|form| input(form, &mut template)).collect::<Result<_>>()?;
                template.closed = true;
            }
            Some(("let", [name, value])) => {
                lets.push((name.name()?, template.read(value).and_then(|node| template.bind(name, node))?));
            }
            Some(("assume", [condition])) => assume(&mut template, condition)?,
            Some(("table", [name, element, values @ ..])) => {
                let (name, width) = (name.name()?.to_owned(), width(element)?);
                let values = values.iter().map(|value| constant(value, width)).collect::<Result<_>>()?;
                template.tables.insert(name.clone(), (dag.tables.len(), width));
                dag.tables.push(Arc::new(Table { name, width, values }));
            }
            other => {
                let hint = other.map(|(head, _)| {
                    suggestion(head, ["inputs", "let", "assume", "table"].into_iter().filter(|&known| known != head))
                });
                let known =
                    "`(inputs ...)` first, then `(table NAME WIDTH N...)`, `(let NAME TERM)` or `(assume TERM)`";
                return Err(clause.error(format!("expected {known}{}", hint.unwrap_or_default())));
            }
        }
    }
    let root = template.read(result)?;
    for (name, node) in template.variables.clone().into_iter().skip(inputs.len()) {
        width_of(&name).map(|width| template.fix(node, width, form)).transpose()?;
    }
    template.finish();
    let widths: Vec<Width> = template.fixed.iter().map(|fixed| fixed.unwrap_or(default)).collect();
    let undeclared = template.variables.iter().skip(inputs.len());
    inputs.extend(undeclared.map(|(name, node)| Input::plain(name, widths[template.slot(*node)])));
    let built = template.build(&mut dag, &widths, |dag, number, width| dag.input(width, number)).map_err(|node| {
        let width = |node: usize| widths[template.slot(node)];
        let message = match &template.nodes[node] {
            Kind::Op(bad) => {
                format!("there is no `{}` from {} to {}", bad.op.name(), width(bad.operands[0]), width(node))
            }
            _ => format!("this number does not fit in {}", width(node)),
        };
        Error::at(template.spans[node].clone(), message)
    })?;
    let assumed: Vec<Id> = assumed.into_iter().map(|node| built[node]).collect();
    let mut program = Program::straight(dag, inputs, built[root]);
    program.requires.extend(&assumed);
    let names = lets.into_iter().map(|(name, node)| (built[node], name.to_owned())).collect();
    Ok(Snippet { name, span: form.span.clone(), program, assumed, names })
}

/// Every snippet of a text. Widths that nothing states are `default`.
pub(crate) fn read(text: &str, default: Width) -> Result<Vec<Snippet>> {
    forms::read(text)?.iter().map(|form| snippet(form, default, &|_| None)).collect()
}

/// One term or snippet. `width_of` gives the widths of inputs that it does not declare.
pub(crate) fn read_one(text: &str, default: Width, width_of: &dyn Fn(&str) -> Option<Width>) -> Result<Snippet> {
    match &forms::read(text)?[..] {
        [] => Err(Error::at(0..0, "expected an expression")),
        [only] => snippet(only, default, width_of),
        [_, second, ..] => Err(second.error("expected one expression")),
    }
}

/// `wanted`, changed as little as possible to be an atom that is not in `taken`.
fn fresh(wanted: &str, taken: &mut FxHashSet<String>) -> String {
    let mut name = as_atom(wanted);
    while name.is_empty() || is_reserved(&name) || !taken.insert(name.clone()) {
        name.insert(0, 'v');
    }
    name
}

/// Writes one node, over the text of its operands.
pub(crate) fn operation(dag: &Dag<impl Meaning>, id: Id, mut operand: impl FnMut(Id) -> String) -> String {
    let node = &dag[id];
    let mut args = node.args().to_vec();
    let mut name = node.op.name();
    let literal = |arg: &Id| matches!(dag[*arg].op, Op::Const | Op::Poison);
    match node.op {
        Op::Const if node.width == Width::BOOL => return (node.imm == 1).to_string(),
        Op::Const => return node.width.show(node.imm),
        Op::Poison => return name.to_owned(),
        Op::Load => return format!("(load {} {})", as_atom(&dag.table(node).name), operand(args[0])),
        op if (op.is_comparison() || op.is_commutative()) && literal(&args[0]) => {
            args.reverse();
            name = op.swapped_name();
        }
        _ => {}
    }
    let mut text = format!("({name}{}", node.flags.to_text());
    if matches!(node.op.signature(), Signature::Cast | Signature::Ordering) {
        text += &format!(" {}", node.width);
    }
    // Literals alone would leave the width open.
    let open = args.iter().skip(usize::from(node.op == Op::Select)).all(literal);
    for (at, &arg) in args.iter().enumerate() {
        let typed = open && at + 1 == args.len() && dag[arg].width != Width::BOOL;
        text += &if typed { format!(" ({} {})", dag[arg].width, operand(arg)) } else { format!(" {}", operand(arg)) };
    }
    text + ")"
}

/// Writes a program's root and the conditions `assumed`. Without a name, a bare term if nothing needs declaring.
pub(crate) fn write(name: Option<&str>, program: &Program, assumed: &[Id], default: Width) -> String {
    /// A term longer than this gets a `let`, which also bounds the nesting.
    const LONGEST_TERM: usize = 100;
    let dag = &program.dag;
    let cone = dag.cone(&[assumed, &[program.root()]].concat());
    let (uses, mut taken) = (dag.use_counts(&cone), FxHashSet::default());
    let inputs: Vec<String> = program.inputs.iter().map(|input| fresh(&input.name, &mut taken)).collect();
    let (mut texts, mut clauses, mut lets): (IdMap<String>, Vec<String>, usize) = Default::default();
    for id in cone {
        let node = &dag[id];
        let mut text = match node.op {
            Op::Input => inputs[node.imm as usize].clone(),
            _ => operation(dag, id, |arg| texts[&arg].clone()),
        };
        if node.op == Op::Load {
            let table = dag.table(node);
            let values: String = table.values.iter().map(|&value| format!(" {}", table.width.show(value))).collect();
            let clause = format!("(table {} {}{values})", as_atom(&table.name), table.width);
            if !clauses.contains(&clause) {
                clauses.push(clause);
            }
        }
        if node.op.arity() > 0 && id != program.root() && (uses[&id] > 1 || text.len() > LONGEST_TERM) {
            lets += 1;
            let name = fresh(&format!("t{lets}"), &mut taken);
            clauses.push(format!("(let {name} {text})"));
            text = name;
        }
        texts.insert(id, text);
    }
    clauses.extend(assumed.iter().map(|condition| format!("(assume {})", texts[condition])));
    let result = match dag[program.root()].op {
        Op::Const | Op::Poison if ![default, Width::BOOL].contains(&program.width()) => {
            format!("({} {})", program.width(), texts[&program.root()])
        }
        _ => texts[&program.root()].clone(),
    };
    let plain = |input: &Input| *input == Input::plain(&input.name, default);
    if name.is_none() && clauses.is_empty() && program.inputs.iter().all(plain) {
        return result;
    }
    let mut text = format!("(snippet {}\n  (inputs", as_atom(name.unwrap_or("result")));
    for (input, name) in program.inputs.iter().zip(&inputs) {
        let (width, stated) = (input.width, &input.constraints);
        let _ = write!(text, " ({name} {width}{}", if input.noundef { "" } else { " maybe-poison" });
        for (word, mask) in [("zero", stated.zeros), ("one", stated.ones)].into_iter().filter(|pair| pair.1 != 0) {
            let _ = write!(text, " (known-{word} {mask:#x})");
        }
        for range in &stated.ranges {
            let _ = write!(text, " (range {} {})", width.show(range.low), width.show(range.high));
        }
        text.push(')');
    }
    text.push(')');
    clauses.iter().chain([&result]).fold(text, |text, line| text + "\n  " + line) + ")"
}
