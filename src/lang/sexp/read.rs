//! Reading snippets.

use crate::ir::{Dag, Id, IdMap, Input, Interval, Llvm, Program, Table, Width};
use crate::lang::forms::{self, Form};
use crate::lang::template::{DeclaredTable, Kind, NodeId, Template, Variable};
use crate::lang::{Error, Result, family, suggestion};
use std::ops::Range;
use std::sync::Arc;

/// Gives the width of an input that a snippet does not declare, if it is known from elsewhere.
type WidthOf<'a> = &'a dyn Fn(&str) -> Option<Width>;

/// Every snippet of a text. Widths that nothing states are `default`.
pub(crate) fn read(text: &str, default: Width) -> Result<Vec<Snippet>> {
    forms::read(text)?.iter().map(|form| snippet(form, default, &|_| None)).collect()
}

/// As [`read`], for a text that may have `for`. Its snippets have no spans of their own.
pub(crate) fn read_families(text: &str, default: Width) -> Result<Vec<Snippet>> {
    family::read(text)?.iter().map(|form| snippet(form, default, &|_| None)).collect()
}

/// One term or snippet.
pub(crate) fn read_one(text: &str, default: Width, width_of: WidthOf) -> Result<Snippet> {
    match &forms::read(text)?[..] {
        [] => Err(Error::at(0..0, "expected an expression")),
        [only] => snippet(only, default, width_of),
        [_, second, ..] => Err(second.error("expected one expression")),
    }
}

fn snippet(form: &Form, default: Width, width_of: WidthOf) -> Result<Snippet> {
    let mut reader = Reader::default();
    let mut result = form;
    if let Some(("snippet", parts)) = form.call() {
        let [name, clauses @ .., last] = parts else {
            return Err(form.error("expected `(snippet NAME CLAUSE... TERM)`"));
        };
        reader.name = Some(name.name()?.to_owned());
        for clause in clauses {
            reader.clause(clause)?;
        }
        result = last;
    }
    let root = reader.template.read(result)?;
    for variable in reader.undeclared() {
        if let Some(width) = width_of(&variable.name) {
            reader.template.fix(variable.node, width, form)?;
        }
    }
    reader.finish(form, root, default)
}

#[derive(Default)]
struct Reader {
    name: Option<String>,
    template: Template,
    /// Holds only the tables until the template is built.
    dag: Dag<Llvm>,
    inputs: Vec<Input>,
    assumed: Vec<NodeId>,
    lets: Vec<Variable>,
}

impl Reader {
    fn clause(&mut self, clause: &Form) -> Result<()> {
        match clause.call() {
            Some(("inputs", declarations)) if self.template.nodes.is_empty() => {
                for declaration in declarations {
                    self.input(declaration)?;
                }
                self.template.closed = true;
            }
            Some(("let", [name, value])) => {
                let text = name.name()?.to_owned();
                let node = self.template.read(value)?;
                self.template.bind(name, node)?;
                self.lets.push(Variable { name: text, node });
            }
            Some(("assume", [condition])) => self.assumed.push(self.template.read_condition(condition)?),
            Some(("table", [name, element, values @ ..])) => self.table(name, element, values)?,
            _ => return Err(unknown_clause(clause)),
        }
        Ok(())
    }

    fn input(&mut self, form: &Form) -> Result<()> {
        let Some([name, stated_width, facts @ ..]) = form.list() else {
            return Err(form.error("expected an input such as `(x i32)`"));
        };
        let width = width(stated_width)?;
        let node = self.template.declare(name)?;
        self.template.fix(node, width, form)?;
        let mut input = Input::plain(name.name()?, width);
        for fact in facts {
            add_fact(&mut input, fact)?;
        }
        if input.constraints.zeros & input.constraints.ones != 0 {
            return Err(form.error("a bit is stated to be both zero and one"));
        }
        self.inputs.push(input);
        Ok(())
    }

    fn table(&mut self, name: &Form, element: &Form, values: &[Form]) -> Result<()> {
        let name = name.name()?.to_owned();
        let element = width(element)?;
        let values = values.iter().map(|value| constant(value, element)).collect::<Result<_>>()?;
        self.template.tables.insert(name.clone(), DeclaredTable { number: self.dag.tables.len(), element });
        self.dag.tables.push(Arc::new(Table { name, width: element, values }));
        Ok(())
    }

    /// The variables that no `inputs` clause names.
    fn undeclared(&self) -> Vec<Variable> {
        self.template.variables[self.inputs.len()..].to_vec()
    }

    fn finish(mut self, form: &Form, root: NodeId, default: Width) -> Result<Snippet> {
        self.template.finish();
        let widths: Vec<Width> = self.template.fixed.iter().map(|fixed| fixed.unwrap_or(default)).collect();
        for variable in self.undeclared() {
            self.inputs.push(Input::plain(variable.name, widths[self.template.slot(variable.node)]));
        }
        let built = self.template.build(&mut self.dag, &widths, |dag, number, width| dag.input(width, number));
        let built = built.map_err(|node| ill_typed(&self.template, node, &widths))?;
        let assumed: Vec<Id> = self.assumed.iter().map(|&node| built[node]).collect();
        let mut program = Program::straight(self.dag, self.inputs, built[root]);
        program.requires.extend(&assumed);
        let names = self.lets.into_iter().map(|named| (built[named.node], named.name)).collect();
        Ok(Snippet { name: self.name, span: form.span.clone(), program, assumed, names })
    }
}

fn width(form: &Form) -> Result<Width> {
    form.atom().and_then(Width::parse).ok_or_else(|| form.error("expected a width from `i1` to `i128`"))
}

fn constant(form: &Form, width: Width) -> Result<u128> {
    form.number(width).ok_or_else(|| form.error(format!("expected a number that fits in {width}")))
}

fn add_fact(input: &mut Input, fact: &Form) -> Result<()> {
    let width = input.width;
    let word_and_arguments = match fact.atom() {
        Some(word) => Some((word, &[][..])),
        None => fact.call(),
    };
    match word_and_arguments {
        Some(("maybe-poison", [])) => {
            input.noundef = false;
            input.may_be_undef = true;
        }
        Some(("known-zero", [mask])) => input.constraints.zeros |= constant(mask, width)?,
        Some(("known-one", [mask])) => input.constraints.ones |= constant(mask, width)?,
        Some(("range", [low, high])) => {
            input.constraints.ranges.push(Interval { low: constant(low, width)?, high: constant(high, width)? });
        }
        Some(("sign-bits", [count])) if (1..=width.bits()).contains(&count.count()?) => {
            // With n sign bits, a value is in the signed range of a type that is n - 1 bits narrower.
            let high = (width.sign_bit() >> (count.count()? - 1)) - 1;
            input.constraints.ranges.push(Interval { low: !high & width.mask(), high });
        }
        _ => {
            let known = "`maybe-poison`, `(known-zero MASK)`, `(known-one MASK)`, `(range MIN MAX)` or `(sign-bits N)`";
            return Err(fact.error(format!("expected {known}, with N from 1 to the width")));
        }
    }
    Ok(())
}

fn unknown_clause(clause: &Form) -> Error {
    let mut message = String::from(
        "expected `(inputs ...)` first, then `(table NAME WIDTH N...)`, `(let NAME TERM)` or `(assume TERM)`",
    );
    if let Some((head, _)) = clause.call() {
        let others = ["inputs", "let", "assume", "table"].into_iter().filter(|&known| known != head);
        message += &suggestion(head, others);
    }
    clause.error(message)
}

fn ill_typed(template: &Template, node: NodeId, widths: &[Width]) -> Error {
    let width = widths[template.slot(node)];
    let message = match &template.nodes[node] {
        Kind::Op(operation) => {
            let from = widths[template.slot(operation.operands[0])];
            format!("there is no `{}` from {from} to {width}", operation.op.name())
        }
        _ => format!("this number does not fit in {width}"),
    };
    Error::at(template.spans[node].clone(), message)
}

#[derive(Clone)]
pub(crate) struct Snippet {
    /// `None` for a bare term.
    pub name: Option<String>,
    pub span: Range<usize>,
    pub program: Program,
    /// What `assume` states, which is a part of the program's requirements.
    pub assumed: Vec<Id>,
    /// What the text calls its inner values.
    pub names: IdMap<String>,
}
