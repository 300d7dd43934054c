//! A program as the code that a person would write at a site: with the site's own names and types, and no more casts,
//! brackets or variables than it needs. Nothing here is trusted, since the patched file is compiled and proved.

mod c;
mod compound;
mod expand;
mod phrase;
mod rust;
#[cfg(test)]
mod tests;
mod text;

use super::site::{IntType, Shape, Site, words};
use crate::analysis;
use crate::ir::{Id, IdMap, Input, Node, Op, Program};
use crate::project::Language;
use text::{Terms, Text, Top};

pub(super) use compound::{Access, Accesses};

/// A longer expression is split over statements.
const LONGEST_STATEMENT: usize = 72;
/// What has no statements to split over is not written if it is longer than this.
const LONGEST_EXPRESSION: usize = 200;
/// Until its name is chosen, a variable is its number between two of these.
const PLACEHOLDER: char = '\0';

/// How one language writes things.
trait Syntax {
    /// Whether an operator is better left as it is than expanded.
    fn has(node: &Node) -> bool;
    /// `None` if the language cannot say it well.
    fn operation(terms: &Terms, id: Id) -> Option<Text>;
    /// A root, in the type that is wanted of it.
    fn result(terms: &Terms, root: Id, wanted: &Wanted) -> Option<Text>;
    /// A text with the type and the bounds of a variable that holds it.
    fn stored(terms: &Terms, id: Id, text: Text) -> Option<Text>;
    fn declaration(name: &str, ty: &IntType, value: &str) -> String;
    /// Gives a new value to a name whose old one is no longer needed.
    fn reuse(name: &str, value: &str) -> String;
    fn body_result(value: &str) -> String;
    /// What starts a character literal that has the type of the numbers in `code`, if one does.
    fn character_prefix(site: &Site, code: &str) -> Option<&'static str>;
}

/// The code for one site.
pub(super) struct Code {
    /// The statements, or the one expression, that replace the site.
    pub parts: Vec<String>,
    /// The body of a function that computes the same from the operands' parameters.
    pub outline: String,
    /// For each operand, whether the code reads it.
    pub reads: Vec<bool>,
    /// Those of two operands or more.
    pub operations: u32,
}

/// What a root is written as.
struct Wanted {
    ty: IntType,
    /// Whether the code round it converts it to that type.
    is_converted: bool,
}

/// Where code is to stand.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub language: Language,
    pub site: &'a Site,
    /// Those that may be named.
    pub types: &'a [IntType],
    /// A text that holds the names that are taken.
    pub surroundings: &'a str,
}

impl Setting<'_> {
    /// The program's inputs are the site's operands.
    pub fn code(self, program: &Program) -> Option<Code> {
        match self.language {
            Language::Rust => self.code_in::<rust::Rust>(program),
            Language::C | Language::Cpp => self.code_in::<c::C>(program),
        }
    }

    fn code_in<S: Syntax>(self, program: &Program) -> Option<Code> {
        let site = self.site;
        let is_converted = !matches!(site.shape, Shape::Expression { is_converted: false, .. } | Shape::BytesBody);
        let draft = Draft::of::<S>(site, program, &[Wanted { ty: site.result.clone(), is_converted }], self.types)?;
        Some(draft.finish::<S>(site, self.surroundings))
    }
}

fn placeholder(number: usize) -> String {
    format!("{PLACEHOLDER}{number}{PLACEHOLDER}")
}

/// The text with each placeholder replaced by its name.
fn filled(text: &str, names: &[String]) -> String {
    let mut result = String::new();
    for (position, part) in text.split(PLACEHOLDER).enumerate() {
        let is_placeholder = position % 2 == 1;
        result += if is_placeholder { &names[part.parse::<usize>().expect("it holds a number")] } else { part };
    }
    result
}

/// `x = x ^ y;` as `x ^= y;`.
fn assignment(name: &str, value: &str) -> String {
    for mark in ["+", "-", "*", "&", "|", "^", "<<", ">>"] {
        let Some(right) = value.strip_prefix(&format!("{name} {mark} ")) else { continue };
        let right_is_one_operand = outside_brackets(right).all(|letter| letter != ' ');
        if right_is_one_operand {
            let is_bracketed = right.starts_with('(') && outside_brackets(right).next().is_none();
            return format!("{name} {mark}= {};", if is_bracketed { &right[1..right.len() - 1] } else { right });
        }
    }
    format!("{name} = {value};")
}

/// The characters of a text that are in no brackets. Where a second pair opens, that counts as one.
fn outside_brackets(text: &str) -> impl Iterator<Item = char> {
    let mut depth = 0;
    text.char_indices().filter_map(move |(at, letter)| {
        let is_outside = depth == 0 && (letter != '(' || at > 0);
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        is_outside.then_some(letter)
    })
}

/// Code whose variables have no names yet. They are numbered after the operands.
struct Draft {
    variables: Vec<Text>,
    /// One for each root.
    results: Vec<Text>,
    operations: u32,
}

impl Draft {
    fn of<S: Syntax>(site: &Site, program: &Program, wanted: &[Wanted], types: &[IntType]) -> Option<Draft> {
        let program = phrase::rephrased(&expand::expanded(program, S::has));
        let dag = &program.dag;
        let cone = dag.cone(&program.roots);
        let inputs: Vec<Input> = program.inputs.iter().map(|input| Input::plain("", input.width)).collect();
        let own_types = site.operands.iter().map(|operand| &operand.ty).chain([&site.result]);
        let mut terms = Terms {
            dag,
            facts: analysis::facts(dag, &inputs, &program.roots, &[]),
            texts: IdMap::default(),
            // A pointer-sized or a plain `char` type is right for its own values, and odd for any other.
            types: own_types
                .filter(|ty| !ty.name.contains("size") && ty.name != "char")
                .chain(types)
                .cloned()
                .collect(),
            result: &site.result,
        };
        let mut uses = dag.use_counts(&cone);
        if program.roots.len() > 1 {
            for root in &program.roots {
                *uses.entry(*root).or_default() += 1;
            }
        }
        // A rotation names its value once.
        for rotation in cone.iter().map(|&id| &dag[id]).filter(|node| node.op.is_funnel()) {
            uses.entry(rotation.operands[0]).and_modify(|count| *count -= 1);
        }
        let has_statements = !site.shape.is_expression();
        let mut variables = Vec::new();
        for &id in cone.iter().filter(|&&id| dag[id].op != Op::Const) {
            let node = &dag[id];
            let text = match node.op {
                Op::Input => {
                    let operand = &site.operands[node.imm as usize];
                    let top = if operand.text.starts_with('*') { Top::Prefix } else { Top::Atom };
                    Text::new(placeholder(node.imm as usize), top, &operand.ty)
                }
                _ => S::operation(&terms, id)?,
            };
            let mut text = terms.settled(id, text);
            let is_name =
                text.text.starts_with(PLACEHOLDER) && text.text.ends_with(PLACEHOLDER) && text.top == Top::Atom;
            let is_mere_cast = matches!(node.op, Op::ZExt | Op::SExt | Op::Trunc) && !text.text.contains(' ');
            let is_worth_a_name =
                (uses[&id] > 1 && !is_name && !is_mere_cast) || (uses[&id] > 0 && text.text.len() > LONGEST_STATEMENT);
            if has_statements && node.op != Op::Input && is_worth_a_name {
                let stored = terms.settled(id, S::stored(&terms, id, text)?);
                text =
                    Text { text: placeholder(site.operands.len() + variables.len()), top: Top::Atom, ..stored.clone() };
                variables.push(stored);
            }
            if text.text.len() > LONGEST_EXPRESSION {
                return None;
            }
            terms.texts.insert(id, text);
        }
        let results = program.roots.iter().zip(wanted).map(|(&root, wanted)| S::result(&terms, root, wanted));
        let operations = cone.iter().filter(|&&id| dag[id].op.arity() > 1).count() as u32;
        Some(Draft { variables, operations, results: results.collect::<Option<_>>()? })
    }

    fn reads_from(&self, first_statement: usize, number: usize) -> bool {
        let mut later = self.variables[first_statement..].iter().chain(&self.results);
        later.any(|text| text.text.split(PLACEHOLDER).skip(1).step_by(2).any(|read| read.parse() == Ok(number)))
    }

    /// The statements that give the variables their values. Adds their names to those of the operands.
    fn statements<S: Syntax>(&self, site: &Site, names: &mut Vec<String>, surroundings: &str) -> Vec<String> {
        let operands = site.operands.len();
        let is_taken = |name: &String| words(surroundings).any(|word| word == name);
        let short_names = ["t", "u", "v", "w"].map(str::to_owned);
        let mut fresh =
            short_names.into_iter().chain((1..).map(|number| format!("t{number}"))).filter(|name| !is_taken(name));
        let mut statements = Vec::new();
        for (position, variable) in self.variables.iter().enumerate() {
            let value = filled(&variable.text, names);
            let first_read = variable.text.split(PLACEHOLDER).nth(1).and_then(|read| read.parse().ok());
            // A value that this statement is the last to read gives up its name, as in `x ^= x >> 4`.
            let is_free = |&number: &usize| {
                let (ty, is_reusable) = match site.operands.get(number) {
                    // `b = a + b` would leave the reader guessing what `b` is.
                    Some(operand) => (&operand.ty, operand.is_reusable && first_read == Some(number)),
                    None => (&self.variables[number - operands].ty, true),
                };
                is_reusable
                    && ty.is_like(&variable.ty)
                    && self.reads_from(position, number)
                    && !self.reads_from(position + 1, number)
            };
            let name = match (0..names.len()).rfind(is_free) {
                Some(number) => {
                    statements.push(S::reuse(&names[number], &value));
                    names[number].clone()
                }
                None => {
                    let name = fresh.next().expect("numbers do not run out");
                    statements.push(S::declaration(&name, &variable.ty, &value));
                    name
                }
            };
            names.push(name);
        }
        statements
    }

    /// The code, and its value, with these names for the operands.
    fn parts<S: Syntax>(&self, site: &Site, mut names: Vec<String>, surroundings: &str) -> (Vec<String>, String) {
        let statements = self.statements::<S>(site, &mut names, surroundings);
        (statements, filled(&self.results[0].text, &names))
    }

    fn finish<S: Syntax>(&self, site: &Site, surroundings: &str) -> Code {
        let parameters = site.operands.iter().map(|operand| operand.parameter.clone()).collect();
        let (mut outline, value) = self.parts::<S>(site, parameters, surroundings);
        outline.push(S::body_result(&value));

        let texts = site.operands.iter().map(|operand| operand.text.clone()).collect();
        let (mut parts, value) = self.parts::<S>(site, texts, surroundings);
        let value = with_big_endian_reads(site, value);
        let is_tight = matches!(self.results[0].top, Top::Atom | Top::Literal);
        parts.push(match site.shape {
            Shape::Body | Shape::CompoundBody => S::body_result(&value),
            Shape::BytesBody if is_tight => format!("{value}.to_le_bytes()").replace(".swap_bytes().to_le_", ".to_be_"),
            Shape::BytesBody => format!("({value}).to_le_bytes()"),
            Shape::Loop { target } => match &site.declaration {
                Some(declaration) => format!("{declaration} = {value};"),
                None => assignment(&site.operands[target].text, &value),
            },
            Shape::Expression { is_operand: true, .. } if !is_tight => format!("({value})"),
            Shape::Expression { .. } | Shape::Condition => value,
        });
        for part in &mut parts {
            *part = with_characters::<S>(site, part);
        }
        let reads = (0..site.operands.len()).map(|number| self.reads_from(0, number)).collect();
        Code { parts, outline: outline.join(" "), reads, operations: self.operations }
    }
}

/// Writes `48` as `'0'` where the old code does.
fn with_characters<S: Syntax>(site: &Site, code: &str) -> String {
    let Some(prefix) = S::character_prefix(site, code) else { return code.to_owned() };
    let mut written = String::new();
    for piece in code.split_inclusive([' ', '(', ')', ';']) {
        let number = piece.trim_end_matches([' ', ')', ';']);
        let letter = number.parse::<u8>().ok().filter(u8::is_ascii_alphanumeric);
        let literal = letter.map(|letter| format!("{prefix}'{}'", char::from(letter)));
        let is_amount = written.ends_with("<< ") || written.ends_with(">> ");
        match literal.filter(|literal| !is_amount && site.outline.contains(literal)) {
            Some(literal) => written += &piece.replacen(number, &literal, 1),
            None => written += piece,
        }
    }
    written
}

/// Rust's `from_le_bytes(b).swap_bytes()` is `from_be_bytes(b)`.
fn with_big_endian_reads(site: &Site, mut text: String) -> String {
    for operand in site.operands.iter().filter(|operand| operand.text.contains("::from_le_bytes")) {
        text = text.replace(&format!("{}.swap_bytes()", operand.text), &operand.text.replace("from_le_", "from_be_"));
    }
    text
}
