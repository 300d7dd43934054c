//! What a part of a source file takes and gives, in terms that do not depend on its language.

pub(super) use crate::lang::write::IntType;

/// A value that a site reads: a variable, or something like `state->bits`.
#[derive(Clone, Debug)]
pub(super) struct Operand {
    /// It needs no brackets before a binary operator.
    pub text: String,
    pub ty: IntType,
    /// Whether a patch may use it for another value, once it has read it for the last time.
    pub is_reusable: bool,
    pub reading: Reading,
}

/// How an operand becomes an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    AsItIs,
    /// It is a Rust array of bytes, read as one little-endian integer.
    Bytes,
    /// It is Rust's `char`.
    Character,
}

impl Operand {
    pub fn named(name: &str, ty: IntType) -> Operand {
        Operand { text: name.to_owned(), ty, is_reusable: false, reading: Reading::AsItIs }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// All the statements of a function.
    Body,
    /// The same, of a Rust function that returns its result as an array of bytes.
    BytesBody,
    /// The same, of a function that has a [`Compound`] signature.
    CompoundBody,
    Expression {
        /// Whether the value is then converted to the site's type, so that a patch may have any other.
        is_converted: bool,
        /// Whether it is an operand, with no brackets of its own.
        is_operand: bool,
    },
    /// The test of a C statement such as `if`.
    Condition,
    /// A loop or a run of statements, whose only lasting effect is on the site's targets.
    Statements,
}

impl Shape {
    pub fn is_body(self) -> bool {
        matches!(self, Shape::Body | Shape::BytesBody | Shape::CompoundBody)
    }

    pub fn is_expression(self) -> bool {
        matches!(self, Shape::Expression { .. } | Shape::Condition)
    }
}

/// A parameter that points to integers.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub name: String,
    pub element: IntType,
}

#[derive(Clone, Debug)]
pub(super) struct Field {
    /// In a tuple, its position.
    pub name: String,
    pub ty: IntType,
}

#[derive(Clone, Debug)]
pub(super) enum Returned {
    Nothing,
    /// One integer, of the site's result type.
    Integer,
    /// A structure or a tuple of integers.
    Record {
        ty: String,
        fields: Vec<Field>,
    },
}

/// What a function has besides integer parameters and one integer result.
#[derive(Clone, Debug)]
pub(super) struct Compound {
    pub pointers: Vec<Pointer>,
    pub returned: Returned,
}

/// Code that computes one or two integers from others, or the body of a function with a compound signature.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub shape: Shape,
    pub operands: Vec<Operand>,
    /// Where there are several results or none, the type that constants follow.
    pub result: IntType,
    pub compound: Option<Compound>,
    pub old_code: String,
    pub targets: Vec<Target>,
    /// The test of a loop that stores to memory. A patch goes under it too, since it may not store where the loop did not.
    pub condition: Option<String>,
}

/// A variable or a place that some statements leave a result in.
#[derive(Clone, Debug)]
pub(super) struct Target {
    /// Its number among the operands.
    pub operand: usize,
    pub delivery: Delivery,
}

/// How a patch gives a target its value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Delivery {
    Assigned,
    /// With this declaration, which goes up to the `=`.
    Declared(String),
    /// The variable goes, since all that the code did with it was to return it.
    Returned,
}

impl Site {
    pub fn new(shape: Shape, operands: Vec<Operand>, result: IntType, old_code: String) -> Site {
        Site { shape, operands, result, compound: None, old_code, targets: Vec::new(), condition: None }
    }
}
