//! The tree that the parser makes. Types are resolved in it, and names are not.

use super::Type;
use super::lexer::Token;

pub(super) struct Expr<'a> {
    /// What an error points at: the literal, the name or the operator.
    pub token: Token<'a>,
    pub kind: ExprKind<'a>,
}

pub(super) enum ExprKind<'a> {
    Literal,
    Name,
    Unary(Box<Expr<'a>>),
    /// Binary operators, applied from left to right. As a list, a long sum needs no deep recursion.
    Chain(Box<Expr<'a>>, Vec<Link<'a>>),
    Conditional {
        condition: Box<Expr<'a>>,
        yes: Box<Expr<'a>>,
        no: Box<Expr<'a>>,
    },
    /// `=`, or a compound assignment.
    Assign {
        target: Box<Expr<'a>>,
        value: Box<Expr<'a>>,
    },
    /// `++` or `--`.
    Step {
        target: Box<Expr<'a>>,
        is_prefix: bool,
    },
    Cast(TypeName, Box<Expr<'a>>),
    SizeOfType(Type),
    SizeOf(Box<Expr<'a>>),
    Call(Vec<Expr<'a>>),
    /// An entry of the table or the string that the token is.
    Index(Box<Expr<'a>>),
    /// Ghidra's `x._4_2_`, or Java's `table.length`.
    Field(Token<'a>),
}

/// One operator of a chain, with its right operand.
pub(super) struct Link<'a> {
    pub operator: Token<'a>,
    pub operand: Expr<'a>,
}

#[derive(Clone, Copy)]
pub(super) struct TypeName {
    pub of: Type,
    /// A cast to `bool` tests for zero, while one to `u1` truncates.
    pub is_bool: bool,
}

pub(super) struct Declaration<'a> {
    pub name: Token<'a>,
    pub kind: DeclarationKind<'a>,
}

pub(super) enum DeclarationKind<'a> {
    Typed(Type, Option<Expr<'a>>),
    /// With `auto` or `let`.
    Inferred(Expr<'a>),
    Table {
        element: Type,
        length: Option<Expr<'a>>,
        entries: Entries<'a>,
    },
}

pub(super) enum Entries<'a> {
    List(Vec<Expr<'a>>),
    String(Token<'a>),
}

pub(super) struct Statement<'a> {
    /// Its first token after the labels.
    pub token: Token<'a>,
    pub labels: Vec<Label<'a>>,
    pub kind: StatementKind<'a>,
}

pub(super) enum StatementKind<'a> {
    Empty,
    Expression(Expr<'a>),
    Declarations(Vec<Declaration<'a>>),
    Block(Vec<Statement<'a>>),
    If { condition: Expr<'a>, yes: Box<Statement<'a>>, no: Option<Box<Statement<'a>>> },
    Loop(Box<Loop<'a>>),
    Switch { value: Expr<'a>, body: Vec<Statement<'a>> },
    Goto(Token<'a>),
    Break,
    Continue,
    Return(Expr<'a>),
    Assert(Expr<'a>),
}

pub(super) enum Label<'a> {
    Named(Token<'a>),
    /// `default` has no value. The number is unique in the text.
    Case {
        number: usize,
        value: Option<Expr<'a>>,
    },
}

/// `for`, `while` or `do`.
pub(super) struct Loop<'a> {
    pub start: Option<Statement<'a>>,
    pub condition: Option<Expr<'a>>,
    pub step: Option<Expr<'a>>,
    pub body: Statement<'a>,
    /// False for `do`, whose first round has no test.
    pub tests_first: bool,
}

pub(super) struct Parameter<'a> {
    pub name: Token<'a>,
    pub of: Type,
}

pub(super) struct Function<'a> {
    pub name: Token<'a>,
    pub parameters: Vec<Parameter<'a>>,
    pub result: Type,
    pub body: Vec<Statement<'a>>,
}

/// A whole text.
pub(super) struct Unit<'a> {
    pub functions: Vec<Function<'a>>,
    /// Those outside any function.
    pub statements: Vec<Statement<'a>>,
    /// Whether the text stands for its last function, and not for its statements.
    pub ends_in_function: bool,
    /// The empty token after the last.
    pub end: Token<'a>,
}
