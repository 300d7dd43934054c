//! The nodes of a program, with the expressions that have been written for them so far.

use super::bounds::{Bounds, saturated};
use super::tree::Expr;
use super::{IntType, Language, Style};
use crate::engine::analysis::{self, Facts};
use crate::ir::{Dag, Id, IdMap, Input, Llvm, Node, Program, Width};

/// Whether a type has one width and sign on every machine, as far as its name tells. One that has not, such as `size_t`
/// or plain `char`, is right for its own values and wrong as a way to get a width.
pub(crate) fn is_fixed(ty: &IntType) -> bool {
    let name = ty.name.to_ascii_lowercase();
    let is_long = name.matches("long").count() == 1;
    let is_unsized_alias = name.ends_with("_t") && !name.contains(|letter: char| letter.is_ascii_digit());
    let has_loose_size = ["size", "ptr", "fast"].iter().any(|word| name.contains(word));
    !(name == "char" || is_long || is_unsized_alias || has_loose_size)
}

/// What holds for any inputs.
pub(crate) fn facts(program: &Program) -> IdMap<Facts> {
    let inputs: Vec<Input> = program.inputs.iter().map(|input| Input::plain("", input.width)).collect();
    analysis::facts(&program.dag, &inputs, &program.roots, &[])
}

/// The values of the constants, and nothing that an analysis would have to be trusted for.
pub(crate) fn no_facts(program: &Program) -> IdMap<Facts> {
    let of =
        |node: &Node| node.constant().map_or(Facts::nothing(node.width), |value| Facts::exactly(node.width, value));
    program.dag.ids().map(|id| (id, of(&program.dag[id]))).collect()
}

/// What a root is written as.
pub(crate) struct Wanted {
    pub ty: IntType,
    /// Whether the code round it converts it to that type.
    pub is_converted: bool,
}

/// What the writers of both languages work on.
pub(crate) struct Terms<'a> {
    pub dag: &'a Dag<Llvm>,
    pub facts: IdMap<Facts>,
    /// Of each node so far that is no constant.
    pub exprs: IdMap<Expr>,
    /// The types that may be named, best first.
    pub types: Vec<IntType>,
    pub result: &'a IntType,
    pub language: Language,
    pub style: Style,
}

impl Terms<'_> {
    pub fn width(&self, id: Id) -> Width {
        self.dag[id].width
    }

    /// The narrowest type with at least this width.
    pub fn named_type(&self, width: Width, is_signed: bool) -> Option<IntType> {
        let candidates = self.types.iter().filter(|ty| ty.width >= width && ty.is_signed == is_signed && !ty.is_bool());
        candidates.min_by_key(|ty| ty.width).cloned()
    }

    /// A node's own values, read with or without a sign.
    pub fn bounds(&self, id: Id, is_signed: bool) -> Bounds {
        let (facts, width) = (&self.facts[&id], self.width(id));
        let bounds = if is_signed {
            Bounds { min: width.signed(facts.signed.min.value), max: width.signed(facts.signed.max.value) }
        } else {
            Bounds { min: saturated(facts.unsigned.min.value), max: saturated(facts.unsigned.max.value) }
        };
        if bounds.min <= bounds.max { bounds } else { Bounds::of(width, is_signed) }
    }

    /// Whether an expression has exactly its node's value, read with or without a sign.
    pub fn is_exact(&self, id: Id, expr: &Expr, is_signed: bool) -> bool {
        expr.bounds.is_within(Bounds::of(self.width(id), is_signed))
    }

    /// A node's expression, with its bounds narrowed by what is known of the node.
    pub fn settled(&self, id: Id, mut expr: Expr) -> Expr {
        for is_signed in [false, true] {
            if self.is_exact(id, &expr, is_signed) {
                expr.bounds = expr.bounds.intersection(self.bounds(id, is_signed));
            }
        }
        expr
    }

    /// The `n` of `x + -n`, which people write as `x - n`.
    pub fn subtracted(&self, addend: Id) -> Option<u128> {
        let width = self.width(addend);
        let magnitude = width.negate(self.dag[addend].constant()?);
        (magnitude < width.sign_bit() && magnitude != 0).then_some(magnitude)
    }
}
