//! Terms as data: building one, and reading one.
//!
//! Operators mean what LLVM's instructions and intrinsics do. A broken flag or an oversized shift gives poison, and a
//! division by zero is undefined behaviour.

pub use crate::ir::interpret::Outcome;
pub use crate::ir::{Constraints, Flags, Id, Input, Interval, Node, Op, Table, Width};

use super::Error;
use crate::ir::{Dag, Llvm, Program, Signature, interpret};
use crate::lang::sexp::{self, Snippet};
use crate::rewrite::{Item, Win};
use std::fmt;
use std::sync::Arc;

/// Straight-line integer code with one result. It is shown as an s-expression.
#[derive(Clone)]
pub struct Term(pub(super) Snippet);

/// Builds a [`Term`], operands first. Equal operations are one node.
#[derive(Clone, Default)]
pub struct Builder {
    dag: Dag<Llvm>,
    inputs: Vec<Input>,
    assumed: Vec<Id>,
}

impl Builder {
    /// Adds an input, with what is known of it. Inputs are numbered from 0 in the order in which they are added.
    pub fn input(&mut self, input: Input) -> Result<Id, Error> {
        let (width, Constraints { zeros, ones, ranges }) = (input.width, &input.constraints);
        let mut numbers = ranges.iter().flat_map(|range| [range.low, range.high]).chain([*zeros, *ones]);
        if zeros & ones != 0 || numbers.any(|number| number > width.mask()) {
            return Err(Error::input(format!("the facts about `{}` conflict, or do not fit in {width}", input.name)));
        }
        if self.inputs.iter().any(|known| known.name == input.name) {
            return Err(Error::input(format!("there are two inputs named `{}`", input.name)));
        }
        self.inputs.push(input);
        Ok(self.dag.input(width, self.inputs.len() - 1))
    }

    /// The bits of `value` above the width are dropped.
    pub fn constant(&mut self, width: Width, value: u128) -> Id {
        self.dag.constant(width, value)
    }

    /// An operation whose width follows from its operands.
    pub fn op(&mut self, op: Op, operands: &[Id]) -> Result<Id, Error> {
        self.op_with(op, Flags::NONE, operands)
    }

    /// The same with flags, such as `Flags::NSW | Flags::NUW`.
    pub fn op_with(&mut self, op: Op, flags: Flags, operands: &[Id]) -> Result<Id, Error> {
        if matches!(op.signature(), Signature::Cast | Signature::Ordering) {
            return Err(Error::input(format!("`{}` needs the width of its result", op.name())));
        }
        let last = self.widths(operands)?.pop().filter(|_| op.signature() != Signature::Predicate);
        self.op_to(op, flags, operands, last.unwrap_or(Width::BOOL))
    }

    /// An operation with a result of this width, as a cast or a three-way comparison needs.
    pub fn op_to(&mut self, op: Op, flags: Flags, operands: &[Id], width: Width) -> Result<Id, Error> {
        let (widths, node) = (self.widths(operands)?, Node::new(op, width, operands).with_flags(flags));
        if !(op.is_pure() || op == Op::Freeze) || operands.len() != op.arity() || !self.dag.is_well_typed(&node) {
            let widths: Vec<String> = widths.iter().map(Width::to_string).collect();
            let name = format!("{}{}", op.name(), flags.to_text());
            return Err(Error::input(format!("there is no `{name}` from ({}) to {width}", widths.join(", "))));
        }
        Ok(if op == Op::Freeze { self.dag.freeze(operands[0]) } else { self.dag.add(node) })
    }

    /// An entry of a constant table. The index has 64 bits, and one past the end is undefined behaviour.
    pub fn load(&mut self, table: &Arc<Table>, index: Id) -> Result<Id, Error> {
        if self.widths(&[index])? != [Width::I64] || table.values.iter().any(|&value| value > table.width.mask()) {
            return Err(Error::input(format!("`{}` needs an i64 index, and entries that fit its width", table.name)));
        }
        Ok(self.dag.load(table, index))
    }

    /// States that an `i1` value is true wherever the term is used.
    pub fn assume(&mut self, condition: Id) -> Result<(), Error> {
        if self.widths(&[condition])? != [Width::BOOL] {
            return Err(Error::input("an assumption is an i1"));
        }
        self.assumed.push(condition);
        Ok(())
    }

    /// The term with this result, and with all the inputs and assumptions so far.
    pub fn finish(&self, result: Id) -> Result<Term, Error> {
        self.widths(&[result])?;
        let mut program = Program::straight(self.dag.clone(), self.inputs.clone(), result);
        program.requires.extend(&self.assumed);
        Ok(Term::of(program, self.assumed.clone()))
    }

    fn widths(&self, values: &[Id]) -> Result<Vec<Width>, Error> {
        let widths = values.iter().map(|id| Some(self.dag.nodes().get(id.index())?.width));
        widths.collect::<Option<_>>().ok_or_else(|| Error::input("a value is from another builder"))
    }
}

impl Term {
    pub(super) fn of(program: Program, assumed: Vec<Id>) -> Term {
        Term(Snippet { name: None, span: 0..0, program, assumed, names: Default::default() })
    }

    /// A node of [`Op::Input`] has its position here as its `imm`.
    pub fn inputs(&self) -> &[Input] {
        &self.0.program.inputs
    }

    /// The node that is its value.
    pub fn result(&self) -> Id {
        self.0.program.root()
    }

    /// The nodes that the result needs, operands first. A constant has its value as its `imm`.
    pub fn nodes(&self) -> impl Iterator<Item = (Id, &Node)> {
        let dag = &self.0.program.dag;
        dag.cone(&[self.result()]).into_iter().map(move |id| (id, &dag[id]))
    }

    /// A node of [`Op::Load`] has its table's position here as its `imm`.
    pub fn tables(&self) -> &[Arc<Table>] {
        &self.0.program.dag.tables
    }

    /// Runs it on one value for each input. A freeze of poison gives 0.
    pub fn evaluate(&self, arguments: &[u128]) -> Result<Outcome, Error> {
        if arguments.len() != self.inputs().len() {
            return Err(Error::input(format!(
                "the term has {} inputs, and not {}",
                self.inputs().len(),
                arguments.len()
            )));
        }
        let arguments: Vec<_> =
            self.inputs().iter().zip(arguments).map(|(to, value)| Some(value & to.width.mask())).collect();
        Ok(interpret::run(&self.0.program, &arguments, |_| 0))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&sexp::write(self.0.name.as_deref(), &self.0.program, &self.0.assumed, Width::I32))
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Item {
    /// What it now computes, over the inputs that it had. `None` for a function that is more than loop-free integer logic.
    pub fn term(&self) -> Option<Term> {
        let (program, assumed) = self.program.clone()?;
        let (mut program, assumed) = crate::lang::speculate::without_guarded_traps(&program, &assumed);
        program.requires.extend(&assumed);
        Some(Term::of(program, assumed))
    }
}

impl Win {
    /// The cut and its replacement. `None` if it has a loop, memory or several results.
    pub fn terms(&self) -> Option<[Term; 2]> {
        let term = |program: &Program| Term::of(program.clone(), program.assumptions());
        self.excerpts.is_none().then(|| [&self.region.program, &self.result].map(term))
    }
}
