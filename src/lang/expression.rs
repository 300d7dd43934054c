//! One expression from a user, in either notation, and what is assumed of it or compared with it.

use super::infix::{self, Context, Settings, Type};
use super::sexp::{self, Snippet};
use super::{Error, Result, is_blank};
use crate::ir::{Input, Op, Program, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Infix,
    Sexp,
}

/// Whether a second text may have inputs that the first has not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NewInputs {
    Added,
    Refused,
}

#[derive(Clone)]
pub(crate) struct Expression {
    pub snippet: Snippet,
    pub notation: Notation,
    /// Of each input.
    pub types: Vec<Type>,
    /// Whether a wider result would extend its sign.
    pub is_signed: bool,
    /// What was assumed where the text could mean two things, each as a sentence.
    pub notes: Vec<String>,
}

/// Whether text that neither reader accepts was meant as an s-expression: `(word operand`, perhaps after a comment.
fn is_meant_as_sexp(text: &str) -> bool {
    let text = text.trim_start_matches(is_blank);
    let Some(inside) = text.strip_prefix('(') else { return text.starts_with(';') };
    let mut words = inside.split_whitespace();
    let (Some(head), Some(operand)) = (words.next(), words.next()) else { return false };
    let is_operator = head.chars().all(|letter| letter.is_alphanumeric() || letter == '.' || letter == '-');
    let starts_cast = matches!(head, "unsigned" | "signed" | "long" | "short" | "const");
    is_operator && !starts_cast && operand.starts_with(|first: char| first.is_alphanumeric() || first == '(')
}

impl Expression {
    pub fn read(text: &str, settings: impl Into<Settings>) -> Result<Expression> {
        Expression::read_in(text, settings.into(), &Context::default())
    }

    fn read_in(text: &str, settings: Settings, context: &Context) -> Result<Expression> {
        let infix_error = match infix::read(text, settings, context) {
            Ok(reading) => {
                return Ok(Expression {
                    snippet: reading.snippet,
                    notation: Notation::Infix,
                    types: reading.input_types,
                    is_signed: reading.result_type.is_signed,
                    notes: reading.notes,
                });
            }
            Err(error) => error,
        };
        // An s-expression has `let` too.
        let hinted = |error: Error| match infix::foreign::hint(&text.replace("(let ", "(")) {
            Some(hint) => Error { message: format!("{}; {hint}", error.message), ..error },
            None => error,
        };
        // Any word is an s-expression, but one that infix refuses must not become an input.
        if !text.contains('(') && !is_meant_as_sexp(text) {
            return Err(hinted(infix_error));
        }
        match sexp::read_one(text, settings.width, &|name| context.type_of(name).map(|of| of.width)) {
            Ok(snippet) => {
                let types = snippet.program.inputs.iter().map(|input| Type::unsigned(input.width)).collect();
                Ok(Expression { snippet, notation: Notation::Sexp, types, is_signed: false, notes: Vec::new() })
            }
            Err(sexp_error) if is_meant_as_sexp(text) => Err(hinted(sexp_error)),
            Err(_) => Err(hinted(infix_error)),
        }
    }

    /// The number of the input with this one's name.
    fn share_input(&mut self, input: &Input, of: Type, new_inputs: NewInputs) -> std::result::Result<usize, String> {
        let inputs = &mut self.snippet.program.inputs;
        let name = &input.name;
        match inputs.iter().position(|own| own.name == *name) {
            Some(number) if inputs[number].width == input.width => Ok(number),
            Some(number) => {
                Err(format!("`{name}` is {} here and {} in the other expression", input.width, inputs[number].width))
            }
            None if new_inputs == NewInputs::Refused => Err(format!("the expression has no input `{name}`")),
            None => {
                inputs.push(input.clone());
                self.types.push(of);
                Ok(inputs.len() - 1)
            }
        }
    }

    /// Reads another expression into this one's DAG, with inputs of one name shared, and returns it.
    fn join(&mut self, text: &str, settings: Settings, new_inputs: NewInputs) -> Result<Expression> {
        let names = self.snippet.program.inputs.iter().map(|input| input.name.clone());
        let is_closed = new_inputs == NewInputs::Refused;
        let context = Context { inputs: names.zip(self.types.iter().copied()).collect(), is_closed };
        let mut other = Expression::read_in(text, settings, &context)?;
        let theirs = &other.snippet.program;
        let mut numbers = Vec::new();
        for (input, &of) in theirs.inputs.iter().zip(&other.types) {
            let number =
                self.share_input(input, of, new_inputs).map_err(|message| Error::at(0..text.len(), message))?;
            numbers.push(number);
        }

        let own = &mut self.snippet.program;
        let needed = [&theirs.requires[..], &theirs.roots].concat();
        let moved = theirs.dag.copy(&needed, &mut own.dag, |dag, _, node| match node.op {
            Op::Input => dag.input(node.width, numbers[node.imm as usize]),
            Op::Load => dag.load(theirs.dag.table(&node), node.operands[0]),
            Op::Freeze => dag.freeze(node.operands[0]),
            _ => dag.add(node),
        });
        other.snippet.program = Program {
            dag: own.dag.clone(),
            inputs: own.inputs.clone(),
            roots: vec![moved[&theirs.root()]],
            requires: theirs.requires.iter().map(|id| moved[id]).collect(),
        };
        other.notes.retain(|note| !self.notes.contains(note));
        self.notes.append(&mut other.notes);
        Ok(other)
    }

    /// Makes the expression undefined unless a condition on its inputs is nonzero.
    pub fn assume(&mut self, text: &str, settings: impl Into<Settings>) -> Result<()> {
        let condition = self.join(text, settings.into(), NewInputs::Refused)?.snippet.program;
        let program = &mut self.snippet.program;
        let mut holds = condition.root();
        if condition.width() != Width::BOOL {
            holds = program.dag.op_constant(Op::Ne, holds, 0);
        }
        program.requires.extend(condition.requires);
        program.requires.push(holds);
        self.snippet.assumed.push(holds);
        Ok(())
    }

    /// Reads a second expression over the same inputs. The narrower result of the two is extended.
    pub fn beside(&mut self, text: &str, settings: impl Into<Settings>) -> Result<Program> {
        let mut other = self.join(text, settings.into(), NewInputs::Added)?;
        let width = self.snippet.program.width().max(other.snippet.program.width());
        self.extend_result(width);
        other.extend_result(width);
        Ok(other.snippet.program)
    }

    fn extend_result(&mut self, width: Width) {
        let extension = if self.is_signed { Op::SExt } else { Op::ZExt };
        let program = &mut self.snippet.program;
        program.roots[0] = program.dag.resize(program.root(), width, extension);
    }

    /// A program over this expression's inputs, in its notation.
    pub fn write(&self, program: &Program, default: Width) -> String {
        match self.notation {
            Notation::Infix => infix::write(program, &self.types, default),
            Notation::Sexp => sexp::write(self.snippet.name.as_deref(), program, &self.snippet.assumed, default),
        }
    }
}
