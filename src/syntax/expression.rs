//! One expression from a user, in either notation, and what is assumed of it or compared with it.

use super::infix::{self, Type};
use super::sexp::{self, Snippet};
use super::{Error, Result};
use crate::ir::{Id, Op, Program, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Infix,
    Sexp,
}

pub(crate) struct Expression {
    pub snippet: Snippet,
    pub notation: Notation,
    /// Of each input.
    pub types: Vec<Type>,
    /// Whether a wider result would extend its sign.
    pub is_signed: bool,
}

/// Whether text that neither reader accepts was meant as an s-expression: `(word operand`, perhaps after a comment.
fn is_meant_as_sexp(text: &str) -> bool {
    let text = text.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    let mut words = text.strip_prefix('(').into_iter().flat_map(str::split_whitespace);
    let is_head =
        |word: &str| word.chars().all(|letter| letter.is_alphanumeric() || ".-".contains(letter)) && word != "unsigned";
    let starts_operand = |word: &str| word.starts_with(|first: char| first.is_alphanumeric() || first == '(');
    text.starts_with(';') || (words.next().is_some_and(is_head) && words.next().is_some_and(starts_operand))
}

impl Expression {
    pub fn read(text: &str, default: Width) -> Result<Expression> {
        Expression::read_with(text, default, &[], false)
    }

    fn read_with(text: &str, default: Width, known: &[(String, Type)], is_closed: bool) -> Result<Expression> {
        infix::read(text, default, known, is_closed).or_else(|as_infix| {
            let width_of = |name: &str| known.iter().find(|(known, _)| known == name).map(|(_, of)| of.width);
            let snippet = sexp::read_one(text, default, &width_of);
            let snippet = snippet.map_err(|as_sexp| if is_meant_as_sexp(text) { as_sexp } else { as_infix })?;
            let types = snippet.program.inputs.iter().map(|input| Type::unsigned(input.width)).collect();
            Ok(Expression { snippet, notation: Notation::Sexp, types, is_signed: false })
        })
    }

    /// Reads another expression into this one's DAG, with inputs of one name shared, and returns it.
    fn join(&mut self, text: &str, default: Width, is_closed: bool) -> Result<Expression> {
        let Program { dag, inputs, .. } = &mut self.snippet.program;
        let known: Vec<_> = inputs.iter().map(|input| input.name.clone()).zip(self.types.iter().copied()).collect();
        let mut other = Expression::read_with(text, default, &known, is_closed)?;
        let (theirs, mut places) = (&mut other.snippet.program, Vec::new());
        for (input, &of) in theirs.inputs.iter().zip(&other.types) {
            let (name, blame) = (&input.name, |message: String| Err(Error::at(0..text.len(), message)));
            places.push(match inputs.iter().position(|own| own.name == *name) {
                Some(at) if inputs[at].width == input.width => at,
                Some(at) => {
                    return blame(format!(
                        "`{name}` is {} here and {} in the other expression",
                        input.width, inputs[at].width
                    ));
                }
                None if is_closed => return blame(format!("the expression has no input `{name}`")),
                None => {
                    inputs.push(input.clone());
                    self.types.push(of);
                    inputs.len() - 1
                }
            });
        }
        let new = theirs.dag.copy(&[&theirs.requires[..], &theirs.roots].concat(), dag, |dag, _, node| match node.op {
            Op::Input => dag.input(node.width, places[node.imm as usize]),
            Op::Load => dag.load(theirs.dag.table(&node), node.operands[0]),
            Op::Freeze => dag.freeze(node.operands[0]),
            _ => dag.add(node),
        });
        let requires = theirs.requires.iter().map(|id| new[id]).collect();
        *theirs = Program { dag: dag.clone(), inputs: inputs.clone(), roots: vec![new[&theirs.root()]], requires };
        Ok(other)
    }

    /// Makes the expression undefined unless a condition on its inputs is nonzero.
    pub fn assume(&mut self, text: &str, default: Width) -> Result<()> {
        let condition = self.join(text, default, true)?.snippet.program;
        let Snippet { program, assumed, .. } = &mut self.snippet;
        let is_truth = condition.width() == Width::BOOL;
        let holds: Id = if is_truth { condition.root() } else { program.dag.op_constant(Op::Ne, condition.root(), 0) };
        program.requires.extend(condition.requires.into_iter().chain([holds]));
        assumed.push(holds);
        Ok(())
    }

    /// Reads a second expression over the same inputs. The narrower result of the two is extended.
    pub fn beside(&mut self, text: &str, default: Width) -> Result<Program> {
        let mut other = self.join(text, default, false)?;
        let width = self.snippet.program.width().max(other.snippet.program.width());
        for side in [&mut *self, &mut other] {
            let program = &mut side.snippet.program;
            program.roots[0] =
                program.dag.resize(program.root(), width, if side.is_signed { Op::SExt } else { Op::ZExt });
        }
        Ok(other.snippet.program)
    }

    /// A program over this expression's inputs, in its notation.
    pub fn write(&self, program: &Program, default: Width) -> String {
        match self.notation {
            Notation::Infix => infix::write(program, &self.types, default),
            Notation::Sexp => sexp::write(self.snippet.name.as_deref(), program, &self.snippet.assumed, default),
        }
    }
}
