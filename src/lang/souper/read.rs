//! Reading replacements.

use super::lexer::{self, PREDECESSOR, Statement, Word};
use super::{is_plain_instruction, overflow_name, suffixes};
use crate::ir::{Dag, Flags, Id, IdMap, Input, Interval, Llvm, Node, Op, Program, Signature, Width};
use crate::lang::sexp::Snippet;
use crate::lang::{Edit, Error, LINE_ENDS, Result, suggestion};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub(crate) struct Replacement {
    /// From its first statement to the end of its last one's line, without the line break.
    pub span: Range<usize>,
    pub source: Program,
    /// What `result` or `cand` offers.
    pub target: Option<Program>,
    /// The bits of the source's value that matter.
    pub demanded: u128,
    /// The path conditions, which are a part of the source's requirements.
    pub assumed: Vec<Id>,
    /// The values that other code uses, and all that they are made of, in order.
    pub free: Vec<Id>,
    /// What the text calls each value.
    pub(super) names: IdMap<String>,
    pub(super) taken_names: FxHashSet<String>,
}

impl Replacement {
    /// The source alone.
    pub fn into_snippet(self) -> Snippet {
        Snippet { name: None, span: self.span, program: self.source, assumed: self.assumed, names: self.names }
    }

    /// The source and the target, with only the demanded bits.
    pub fn pair(&self) -> Option<[Program; 2]> {
        let mut pair = [self.source.clone(), self.target.clone()?];
        for program in &mut pair {
            program.roots = vec![program.dag.simplify_constant(Op::And, program.root(), self.demanded)];
        }
        Some(pair)
    }
}

#[derive(Clone, Copy)]
enum Definition {
    Value(Id),
    /// What an overflow intrinsic gives: its result and its overflow bit.
    Pair([Id; 2]),
    Block(Block),
}

#[derive(Clone, Copy)]
struct Block {
    /// The input that says from which predecessor it was entered.
    predecessor: Id,
    predecessor_count: u128,
}

/// Reads one replacement.
#[derive(Default)]
struct Reader<'a> {
    dag: Dag<Llvm>,
    inputs: Vec<Input>,
    assumed: Vec<Id>,
    used_outside: Vec<Id>,
    definitions: FxHashMap<&'a str, Definition>,
    names: IdMap<String>,
}

fn instruction(name: &str) -> Option<(Op, Flags)> {
    let mut ops = Op::ALL.iter().copied().filter(|&op| is_plain_instruction(op));
    ops.find_map(|op| {
        let suffix = name.strip_prefix(op.name()).or(name.strip_prefix(op.swapped_name()))?;
        suffixes(op).into_iter().find(|&(known, _)| known == suffix).map(|(_, flags)| (op, flags))
    })
}

impl<'a> Reader<'a> {
    fn definition(&self, word: Word) -> Result<Definition> {
        self.definitions.get(word.text).copied().ok_or_else(|| word.error(format!("`{}` is not defined", word.text)))
    }

    fn block(&self, word: Word) -> Result<Block> {
        match self.definition(word)? {
            Definition::Block(block) => Ok(block),
            _ => Err(word.error("expected a block")),
        }
    }

    /// The width that an operand has by itself. A bare number has none.
    fn width_of(&self, word: Word) -> Result<Option<Width>> {
        match self.definitions.get(word.text) {
            Some(Definition::Value(id)) => Ok(Some(self.dag[*id].width)),
            _ if word.text.starts_with('%') => Ok(None),
            _ => word.stated_width(),
        }
    }

    fn operand(&mut self, word: Word, expected: Option<Width>) -> Result<Id> {
        let id = if word.text.starts_with('%') {
            let Definition::Value(id) = self.definition(word)? else { return Err(word.error("this is no integer")) };
            id
        } else {
            let width = word.stated_width()?.or(expected).ok_or_else(|| word.error("this number needs a type"))?;
            self.dag.constant(width, word.value(word.untyped()?, width)?)
        };
        match expected {
            Some(width) if width != self.dag[id].width => {
                Err(word.error(format!("expected {width}, but this is {}", self.dag[id].width)))
            }
            _ => Ok(id),
        }
    }

    /// Operands of one width, which is `fallback` if they are all bare numbers.
    fn operands(&mut self, words: &[Word], fallback: Option<Width>) -> Result<Vec<Id>> {
        let mut width = None;
        for &word in words {
            width = width.or(self.width_of(word)?);
        }
        words.iter().map(|&word| self.operand(word, width.or(fallback))).collect()
    }

    fn input(&mut self, name: &str, width: Width) -> Id {
        self.inputs.push(Input::plain(name, width));
        self.dag.input(width, self.inputs.len() - 1)
    }

    fn state_fact(&mut self, variable: Id, word: Word) -> Result<()> {
        let width = self.dag[variable].width;
        let constraints = &mut self.inputs[self.dag[variable].imm as usize].constraints;
        match word.attribute()? {
            ("knownBits", row) => {
                constraints.zeros |= word.bits_with(row, b'0', width)?;
                constraints.ones |= word.bits_with(row, b'1', width)?;
            }
            ("nonNegative", "") => constraints.zeros |= width.sign_bit(),
            ("negative", "") => constraints.ones |= width.sign_bit(),
            ("nonZero", "") => constraints.ranges.push(Interval { low: 1, high: width.mask() }),
            ("signBits", count) => {
                let count = count.parse().ok().filter(|count| (1..=width.bits()).contains(count));
                let count: u32 =
                    count.ok_or_else(|| word.error(format!("{width} has 1 to {} sign bits", width.bits())))?;
                let limit = width.sign_bit() >> (count - 1);
                constraints.ranges.push(Interval::until(width, width.negate(limit), limit));
            }
            ("range", bounds) => {
                let bounds = bounds.strip_prefix('[').and_then(|rest| rest.strip_suffix(')')?.split_once(','));
                let (low, end) = bounds.ok_or_else(|| word.error("expected `(range=[LOW,END))`"))?;
                constraints.ranges.push(Interval::until(
                    width,
                    word.value(low.trim(), width)?,
                    word.value(end.trim(), width)?,
                ));
            }
            ("powerOfTwo", "") => {
                let ones = self.dag.op(Op::Ctpop, &[variable]);
                self.assumed.push(self.dag.op_constant(Op::Eq, ones, 1));
            }
            ("hasExternalUses", "") => {}
            (name, _) => return Err(word.error(format!("unknown attribute `{name}`"))),
        }
        Ok(())
    }

    fn phi(&mut self, block: Word, arms: &[Word], stated: Option<Width>) -> Result<Id> {
        let Block { predecessor, predecessor_count: count } = self.block(block)?;
        if arms.len() as u128 != count {
            return Err(block.error(format!("this block has {count} predecessors")));
        }
        let arms = self.operands(arms, stated)?;
        let mut value = arms[0];
        for (number, &arm) in arms.iter().enumerate().skip(1) {
            let is_taken = self.dag.op_constant(Op::Eq, predecessor, number as u128);
            value = self.dag.op(Op::Select, &[is_taken, arm, value]);
        }
        Ok(value)
    }

    fn operation(&mut self, head: Word, words: &[Word], stated: Option<Width>) -> Result<Id> {
        let Some((op, flags)) = instruction(head.text) else {
            let hint = suggestion(head.text, Op::pure().filter(|&op| is_plain_instruction(op)).map(Op::name));
            return Err(head.error(format!("unknown instruction `{}`{hint}", head.text)));
        };
        if words.len() != op.arity() {
            return Err(head.error(format!("`{}` takes {} operands", head.text, op.arity())));
        }
        let mut operands = match op.signature() {
            Signature::Select => {
                [vec![self.operand(words[0], Some(Width::BOOL))?], self.operands(&words[1..], stated)?].concat()
            }
            Signature::Uniform(_) => self.operands(words, stated)?,
            _ => self.operands(words, None)?,
        };
        if Op::named_swapped(head.text).is_some() {
            operands.reverse();
        }
        let mut node = self.dag.node(op, &operands).with_flags(flags);
        if op.signature() == Signature::Cast {
            node.width = stated.ok_or_else(|| head.error("a cast's result needs a type"))?;
        }
        if !self.dag.is_well_typed(&node) {
            return Err(head.error(format!(
                "there is no `{}` of {} that gives {}",
                head.text,
                self.dag.operand_width(&node),
                node.width
            )));
        }
        Ok(if op == Op::Freeze { self.dag.freeze(operands[0]) } else { self.dag.add(node) })
    }

    /// `%name:type = head words...`
    fn define(&mut self, result: Word<'a>, head: Word, words: &[Word], attributes: &[Word]) -> Result<()> {
        let name = result.untyped()?;
        let overflow = Op::pure().find(|&op| op.overflow_base().is_some() && overflow_name(op) == head.text);
        // A pair's type counts its overflow bit, and so may be wider than any integer here.
        let stated = if overflow.is_some() { None } else { result.stated_width()? };
        let definition = match (head.text, words, overflow) {
            ("var", [], _) => {
                let variable = self.input(name, stated.ok_or_else(|| result.error("a `var` needs a type"))?);
                attributes.iter().try_for_each(|&fact| self.state_fact(variable, fact))?;
                Definition::Value(variable)
            }
            ("reservedconst", [], _) => {
                let width = stated.ok_or_else(|| result.error("a `reservedconst` needs a type"))?;
                Definition::Value(self.input(&format!("?{name}"), width))
            }
            ("block", [count], _) if count.count()? > 0 => {
                let predecessor = self.input(name, PREDECESSOR);
                let all = Interval::until(PREDECESSOR, 0, count.count()?);
                self.inputs[self.dag[predecessor].imm as usize].constraints.ranges.push(all);
                Definition::Block(Block { predecessor, predecessor_count: count.count()? })
            }
            ("phi", [block, arms @ ..], _) => Definition::Value(self.phi(*block, arms, stated)?),
            ("extractvalue", [pair, index], _) => match (self.definition(*pair)?, index.count()?) {
                (Definition::Pair(fields), field @ (0 | 1)) => Definition::Value(fields[field as usize]),
                _ => return Err(pair.error("expected the result of an overflow intrinsic, and 0 or 1")),
            },
            (_, [_, _], Some(bit)) => {
                let operands = self.operands(words, None)?;
                let base = bit.overflow_base().expect("it was found by that");
                Definition::Pair([base, bit].map(|op| self.dag.op(op, &operands)))
            }
            _ => Definition::Value(self.operation(head, words, stated)?),
        };
        if head.text != "var"
            && let Some(unknown) = attributes.iter().find(|word| word.text != "(hasExternalUses)")
        {
            return Err(unknown.error("only a `var` may have this attribute"));
        }
        if attributes.iter().any(|word| word.text == "(hasExternalUses)") {
            match definition {
                Definition::Value(id) => self.used_outside.push(id),
                Definition::Pair(fields) => self.used_outside.extend(fields),
                Definition::Block(_) => {}
            }
        }
        if let Definition::Value(id) = definition {
            if stated.is_some_and(|width| width != self.dag[id].width) {
                return Err(result.error(format!("the result is {}", self.dag[id].width)));
            }
            self.names.entry(id).or_insert(name.to_owned());
        }
        if self.definitions.insert(name, definition).is_some() {
            return Err(result.error(format!("`{name}` is defined twice")));
        }
        Ok(())
    }

    fn equation(&mut self, a: Word, b: Word) -> Result<Id> {
        let sides = self.operands(&[a, b], None)?;
        let is_test = self.dag[sides[1]] == Node::leaf(Op::Const, Width::BOOL, 1);
        Ok(if is_test { sides[0] } else { self.dag.op(Op::Eq, &sides) })
    }

    /// A definition or a path condition.
    fn step(&mut self, statement: &Statement<'a>) -> Result<()> {
        let texts: Vec<&str> = statement.words.iter().map(|word| word.text).collect();
        match (&texts[..], &statement.words[..]) {
            ([name, "=", ..], [result, _, head, words @ ..]) if name.starts_with('%') => {
                return self.define(*result, *head, words, &statement.attributes);
            }
            (["pc", ..], &[_, a, b]) if statement.attributes.is_empty() => {
                let holds = self.equation(a, b)?;
                self.assumed.push(holds);
            }
            (["blockpc", ..], &[_, block, number, a, b]) if statement.attributes.is_empty() => {
                let predecessor = self.block(block)?.predecessor;
                let holds = self.equation(a, b)?;
                let is_taken = self.dag.op_constant(Op::Eq, predecessor, number.count()?);
                let anyway = self.dag.truth(true);
                self.assumed.push(self.dag.op(Op::Select, &[is_taken, holds, anyway]));
            }
            _ => {
                let expected = "expected `%name = ...`, `pc`, `blockpc`, `infer`, `cand`, or `result` after `infer`";
                return Err(Error::at(statement.span.clone(), expected));
            }
        }
        Ok(())
    }

    /// `question` is the `infer` or the `cand`.
    fn finish(self, span: Range<usize>, question: &Statement, source: Id, target: Option<Id>) -> Result<Replacement> {
        let width = self.dag[source].width;
        let mut demanded = width.mask();
        for &word in &question.attributes {
            match word.attribute()? {
                ("demandedBits", row) => demanded = !word.bits_with(row, b'0', width)? & width.mask(),
                ("harvestedFromUse", "") => {}
                (name, _) => return Err(word.error(format!("unknown attribute `{name}`"))),
            }
        }
        // All uses of the source itself go to the result.
        let outside: Vec<Id> = self.used_outside.iter().copied().filter(|&id| id < source).collect();
        let mut free = self.dag.cone(&outside);
        free.retain(|&id| self.dag[id].op.arity() > 0);
        let program = |root: Id| Program::straight(self.dag.clone(), self.inputs.clone(), root);
        let mut source = program(source);
        source.requires.extend(&self.assumed);
        let target = target.map(program);
        let taken_names = self.definitions.keys().map(|&name| name.to_owned()).collect();
        Ok(Replacement { span, source, target, demanded, assumed: self.assumed, free, names: self.names, taken_names })
    }
}

/// The positions of the first `infer` or `cand`, and of the last statement of its replacement.
fn extent(all: &[Statement]) -> (usize, usize) {
    let asked = all.iter().position(|statement| matches!(statement.keyword(), "infer" | "cand")).unwrap_or(all.len());
    // The definitions after an `infer` are its result's if `result` comes next, and otherwise the next replacement's.
    let next = (asked + 1..all.len()).find(|&at| !all[at].keyword().starts_with('%'));
    let answer = next.filter(|&at| all[at].keyword() == "result" && all[asked].keyword() == "infer");
    (asked, answer.unwrap_or(asked.min(all.len() - 1)))
}

/// `all` are its statements, of which that at `asked` is the question.
fn replacement(all: &[Statement], asked: usize) -> Result<Replacement> {
    let mut reader = Reader::default();
    all[..asked].iter().try_for_each(|statement| reader.step(statement))?;
    let Some(question) = all.get(asked) else {
        return Err(Error::at(all[asked - 1].span.clone(), "expected `infer` or `cand` after this"));
    };
    let last = all.len() - 1;
    let answer = all.last().filter(|_| last > asked);
    let (source, target) = match (question.keyword(), &question.words[1..], answer) {
        ("cand", words @ [_, _], _) => {
            let sides = reader.operands(words, None)?;
            (sides[0], Some(sides[1]))
        }
        ("infer", &[source], None) => (reader.operand(source, None)?, None),
        ("infer", &[source], Some(answer)) => {
            let source = reader.operand(source, None)?;
            all[asked + 1..last].iter().try_for_each(|statement| reader.step(statement))?;
            let ([_, target], []) = (&answer.words[..], &answer.attributes[..]) else {
                return Err(Error::at(answer.span.clone(), "`result` takes one value"));
            };
            (source, Some(reader.operand(*target, Some(reader.dag[source].width))?))
        }
        _ => return Err(Error::at(question.span.clone(), "`infer` takes one value, and `cand` two")),
    };
    reader.finish(all[0].span.start..all[last].span.end, question, source, target)
}

/// Each replacement with its span. One that is bad does not stop the others.
pub(crate) fn read(text: &str) -> Vec<(Range<usize>, Result<Replacement>)> {
    let statements = lexer::statements(text);
    let mut rest = &statements[..];
    let mut replacements = Vec::new();
    while !rest.is_empty() {
        let (asked, last) = extent(rest);
        replacements.push((rest[0].span.start..rest[last].span.end, replacement(&rest[..=last], asked)));
        rest = &rest[last + 1..];
    }
    replacements
}

/// A replacement's text with a literal for each use of some names, and without their definitions.
pub(crate) fn with_constants(text: &str, constants: &[(String, String)]) -> String {
    let literal = |word: &Word| constants.iter().find(|(name, _)| word.untyped().is_ok_and(|own| own == name));
    let mut edits = Vec::new();
    for statement in lexer::statements(text) {
        if statement.words.first().is_some_and(|word| literal(word).is_some()) {
            let end = text.len() - text[statement.span.end..].trim_start_matches(LINE_ENDS).len();
            edits.push(Edit { span: statement.span.start..end, text: String::new() });
            continue;
        }
        edits.extend(
            statement.words.iter().filter_map(|word| Some(Edit { span: word.span(), text: literal(word)?.1.clone() })),
        );
    }
    Edit::apply(text, &edits)
}
