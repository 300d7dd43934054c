//! The pieces of a source file that a patch may replace, in terms that do not depend on its language.

use crate::ir::Width;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

/// A comment with these words silences what follows it.
const IGNORE: &str = "bitsat: ignore";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct IntType {
    /// As the source writes it.
    pub name: String,
    pub width: Width,
    pub is_signed: bool,
}

impl IntType {
    pub fn new(name: impl Into<String>, bits: u32, is_signed: bool) -> IntType {
        IntType { name: name.into(), width: Width::of(bits), is_signed }
    }

    pub fn bits(&self) -> u32 {
        self.width.bits()
    }

    pub fn is_bool(&self) -> bool {
        self.width == Width::BOOL
    }

    pub fn is_like(&self, other: &IntType) -> bool {
        self.width == other.width && self.is_signed == other.is_signed
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    /// In bytes.
    pub span: Range<usize>,
    pub text: String,
}

impl Edit {
    pub(super) fn insert(at: usize, text: impl Into<String>) -> Edit {
        Edit { span: at..at, text: text.into() }
    }

    pub(super) fn remove(span: Range<usize>) -> Edit {
        Edit { span, text: String::new() }
    }
}

/// The edits must not overlap.
pub(crate) fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> String {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let mut result = String::new();
    let mut copied = 0;
    for edit in edits {
        result += &text[copied..edit.span.start];
        result += &edit.text;
        copied = edit.span.end;
    }
    result + &text[copied..]
}

/// What happens to a variable if a patch no longer reads it.
#[derive(Clone, Debug)]
pub(super) enum IfUnused {
    /// Other code uses it.
    Nothing,
    /// Its declaration, which has this span, goes too.
    Remove(Range<usize>),
    /// The compiler would warn of it.
    Warning,
    /// Reading it may panic, as `v[i]` may, so a run that did not read it would differ.
    LosesPanic,
}

/// A value that a site reads: a variable, or something like `state->bits`.
#[derive(Clone, Debug)]
pub(super) struct Operand {
    /// It needs no brackets before a binary operator.
    pub text: String,
    /// What the site's probe calls it.
    pub parameter: String,
    pub ty: IntType,
    /// Whether a patch may use it for another value, once it has read it for the last time.
    pub is_reusable: bool,
    /// Whether it may be read on paths where the site does not read it.
    pub is_always_readable: bool,
    pub if_unused: IfUnused,
}

impl Operand {
    /// A variable that other code uses too.
    pub fn named(name: &str, ty: IntType) -> Operand {
        Operand {
            text: name.to_owned(),
            parameter: name.to_owned(),
            ty,
            is_reusable: false,
            is_always_readable: true,
            if_unused: IfUnused::Nothing,
        }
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
    /// A loop whose only lasting effect is on the operand with this number.
    Loop { target: usize },
}

impl Shape {
    pub fn is_body(self) -> bool {
        matches!(self, Shape::Body | Shape::BytesBody | Shape::CompoundBody)
    }

    pub fn is_expression(self) -> bool {
        matches!(self, Shape::Expression { .. } | Shape::Condition)
    }
}

/// A private table of constants that a site reads, and that a patch folds away.
#[derive(Clone, Debug)]
pub(super) struct TableUse {
    pub name: String,
    pub mentions: usize,
    /// In the whole unit.
    pub all_mentions: usize,
}

/// A parameter that points to integers.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub name: String,
    /// Its own type, as the source writes it.
    pub ty: String,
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

impl Returned {
    /// Of its integers.
    pub fn count(&self) -> usize {
        match self {
            Returned::Nothing => 0,
            Returned::Integer => 1,
            Returned::Record { fields, .. } => fields.len(),
        }
    }
}

/// What a function has besides integer parameters and one integer result.
#[derive(Clone, Debug)]
pub(super) struct Compound {
    pub pointers: Vec<Pointer>,
    pub returned: Returned,
}

/// Code that computes one integer from others, or the body of a function with a compound signature.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub span: Range<usize>,
    pub shape: Shape,
    pub operands: Vec<Operand>,
    /// Where there are several results or none, the type that constants follow.
    pub result: IntType,
    pub compound: Option<Compound>,
    /// The body of a function that computes the same from the operands' parameters.
    pub outline: String,
    /// Why it is only reported, and not patched.
    pub obstacle: Option<String>,
    /// What must change with it, such as a `mut` that is no longer needed.
    pub tidying: Vec<Edit>,
    pub tables: Vec<TableUse>,
    /// The declaration of a loop's variable, up to its `=`, if the tidying removes that for the patch to make it.
    pub declaration: Option<String>,
    /// Whether its names mean in its probe what they mean in place.
    pub may_stand_alone: bool,
}

impl Site {
    pub fn new(span: Range<usize>, shape: Shape, operands: Vec<Operand>, result: IntType, outline: String) -> Site {
        Site {
            span,
            shape,
            operands,
            result,
            compound: None,
            outline,
            obstacle: None,
            tidying: Vec::new(),
            tables: Vec::new(),
            declaration: None,
            may_stand_alone: !shape.is_body(),
        }
    }
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

#[derive(Debug)]
pub(super) struct Function {
    pub name: String,
    /// Its name in LLVM, where the parser tells.
    pub symbol: Option<String>,
    /// From its first attribute to its closing brace.
    pub span: Range<usize>,
    pub name_start: usize,
    /// A place where another function may be defined, which sees the same names.
    pub probes_at: usize,
    /// Larger sites come before those within them.
    pub sites: Vec<Site>,
}

pub(super) struct SourceFile {
    /// Absolute, with no links.
    pub path: PathBuf,
    pub text: String,
    pub functions: Vec<Function>,
    /// The types that a patch may name without declaring or including anything, best first.
    pub types: Vec<IntType>,
    line_starts: Vec<usize>,
}

impl SourceFile {
    pub fn read(path: PathBuf) -> Result<SourceFile, String> {
        let name = path.display().to_string();
        let bytes = std::fs::read(&path).map_err(|error| format!("{name}: {error}"))?;
        let text = crate::syntax::decode(bytes, &name)?;
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Ok(SourceFile { path, text, functions: Vec::new(), types: Vec::new(), line_starts })
    }

    /// From 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn lines_of(&self, span: Range<usize>) -> RangeInclusive<usize> {
        self.line_of(span.start)..=self.line_of(span.end)
    }

    /// What stands before `offset` on its line.
    pub fn line_before(&self, offset: usize) -> &str {
        &self.text[self.line_starts[self.line_of(offset) - 1]..offset]
    }

    /// What to put between statements that replace `span`: a line break and their indentation, or in code that is all
    /// on one line, a space.
    pub fn separator(&self, span: Range<usize>) -> String {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let before = self.line_before(span.start);
        if before.trim().is_empty() {
            return format!("{newline}{before}");
        }
        let Some((_, last_line)) = self.text[span].rsplit_once('\n') else { return " ".to_owned() };
        format!("{newline}{}", &last_line[..last_line.len() - last_line.trim_start().len()])
    }

    /// The span of a statement with its line, if it has that to itself.
    pub fn with_own_line(&self, span: Range<usize>) -> Range<usize> {
        let before = self.line_before(span.start);
        let after = self.text[span.end..].split_inclusive('\n').next().unwrap_or("");
        if before.trim().is_empty() && after.trim().is_empty() {
            return span.start - before.len()..span.end + after.len();
        }
        span.start..span.end + (after.len() - after.trim_start_matches(' ').len())
    }

    /// The lines that `bitsat: ignore` applies to: its own, and the next that holds code.
    fn silenced_lines(&self) -> Vec<usize> {
        let mut silenced = Vec::new();
        let mut is_pending = false;
        for (index, line) in self.text.lines().enumerate() {
            let code = line.trim_start();
            let is_comment =
                code.is_empty() || code == "*" || ["//", "/*", "* ", "*/"].iter().any(|mark| code.starts_with(mark));
            if line.contains(IGNORE) {
                silenced.push(index + 1);
                is_pending = true;
            } else if is_pending && !is_comment {
                silenced.push(index + 1);
                is_pending = false;
            }
        }
        silenced
    }

    pub fn drop_silenced_sites(&mut self) {
        let silenced = self.silenced_lines();
        let mut functions = std::mem::take(&mut self.functions);
        let is_silenced = |span: Range<usize>| {
            let lines = self.lines_of(span);
            silenced.iter().any(|line| lines.contains(line))
        };
        functions.retain(|function| !is_silenced(function.span.start..function.name_start));
        for function in &mut functions {
            function.sites.retain(|site| !is_silenced(site.span.clone()));
        }
        self.functions = functions;
    }
}

/// The identifiers and numbers of a text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The bracketed list that a text starts with, after any blanks. Empty if there is none.
pub(super) fn bracketed(text: &str) -> &str {
    if !text.trim_start().starts_with('(') {
        return "";
    }
    let mut depth = 0;
    for (at, bracket) in text.match_indices(['(', ')']) {
        depth += if bracket == "(" { 1 } else { -1 };
        if depth == 0 {
            return &text[..=at];
        }
    }
    ""
}

/// Whether Rust code may leave a part of itself unevaluated.
pub(super) fn has_branch(code: &str) -> bool {
    code.contains("&&") || code.contains("||") || words(code).any(|word| word == "if")
}

/// Whether a word is `assert`, `debug_assert`, `MY_ASSERT` or the like.
pub(super) fn is_assertion(word: &str) -> bool {
    word.to_ascii_lowercase().split('_').any(|part| part == "assert")
}
