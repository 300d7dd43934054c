//! Terms whose widths are still open: what snippets, rules, idioms and targets are all written in.
//!
//! Each node has a *slot*, and nodes that must have one width share it. A template becomes a term once every slot has
//! a width.

use super::forms::{self, Form, Shape};
use super::{Result, number, suggestion};
use crate::ir::{Dag, Flags, Id, Meaning, Node, Op, Signature, Width};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// A number that takes its width from its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Number {
        negative: bool,
        magnitude: u128,
    },
    IntMin,
    IntMax,
    /// A byte, repeated over the width.
    Splat(u8),
    /// The width of a node, as a number; `None` for the literal's own.
    WidthOf(Option<usize>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Variable(usize),
    Literal(Literal),
    /// A node over other template nodes. Its width means nothing.
    Op(Node<usize>),
}

/// Words that stand for other terms, with `a` and `b` for their operands.
const SHORTHANDS: &str = "
    (not (xor a -1)) (neg (sub 0 a)) (log2 (sub (sub width 1) (ctlz a))) (rotl (fshl a a b)) (rotr (fshr a a b))
    (low-mask (xor (shl -1 a) -1))
    (nonzero (ne a 0)) (nonneg (slt -1 a)) (negative (slt a 0)) (odd (ne (and a 1) 0))
    (pow2 (eq (ctpop a) 1)) (mask (eq (and a (add a 1)) 0))
    (disjoint (eq (and a b) 0)) (subset (eq (and a (not b)) 0))
    (add-nuw (not (uadd.overflow a b))) (add-nsw (not (sadd.overflow a b)))
    (sub-nuw (not (ult a b))) (sub-nsw (not (ssub.overflow a b)))
    (mul-nuw (not (umul.overflow a b))) (mul-nsw (not (smul.overflow a b)))
    (shl-nuw (eq (lshr (shl a b) b) a)) (shl-nsw (eq (ashr (shl a b) b) a))
    (lshr-exact (eq (shl (lshr a b) b) a)) (ashr-exact (eq (shl (ashr a b) b) a))";

static SHORTHAND_FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| forms::read(SHORTHANDS).expect("shorthands parse"));

fn shorthands() -> impl Iterator<Item = (&'static str, &'static Form)> {
    SHORTHAND_FORMS.iter().filter_map(Form::call).map(|(name, body)| (name, &body[0]))
}

/// Whether an atom means something other than a name.
pub(crate) fn is_reserved(atom: &str) -> bool {
    ["width", "int-min", "int-max", "true", "false", "poison"].contains(&atom)
        || Flags::named(atom).is_some()
        || Width::parse(atom).is_some()
        || atom.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit())
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Template {
    /// Operands come before their users.
    pub nodes: Vec<Kind>,
    /// Each variable's name and node.
    pub variables: Vec<(String, usize)>,
    /// While reading, a union-find forest over nodes; after [`Template::finish`], each node's slot.
    slots: Vec<usize>,
    /// The stated width of each slot.
    pub fixed: Vec<Option<Width>>,
    pub spans: Vec<std::ops::Range<usize>>,
    names: FxHashMap<String, usize>,
    /// The number and element width of each table that `load` may name.
    pub tables: FxHashMap<String, (usize, Width)>,
    /// Whether a name that was not declared is an error, and not a new variable.
    pub closed: bool,
}

impl Template {
    fn push(&mut self, kind: Kind, form: &Form) -> usize {
        self.nodes.push(kind);
        self.slots.push(self.slots.len());
        self.fixed.push(None);
        self.spans.push(form.span.clone());
        self.nodes.len() - 1
    }

    fn leader(&mut self, mut node: usize) -> usize {
        while self.slots[node] != node {
            self.slots[node] = self.slots[self.slots[node]];
            node = self.slots[node];
        }
        node
    }

    /// States a node's width; `form` is blamed if it has another.
    pub fn fix(&mut self, node: usize, width: Width, form: &Form) -> Result<usize> {
        let leader = self.leader(node);
        match self.fixed[leader].replace(width) {
            Some(other) if other != width => Err(form.error(format!("widths {width} and {other} are mixed here"))),
            _ => Ok(node),
        }
    }

    /// States that two nodes have one width.
    pub fn unify(&mut self, a: usize, b: usize, form: &Form) -> Result<()> {
        let (a, b) = (self.leader(a), self.leader(b));
        self.slots[b] = a;
        self.fixed[b].map_or(Ok(a), |width| self.fix(a, width, form)).map(drop)
    }

    pub fn bind(&mut self, name: &Form, node: usize) -> Result<usize> {
        let text = name.name()?;
        if is_reserved(text) {
            return Err(name.error(format!("`{text}` cannot be used as a name")));
        }
        match self.names.insert(text.to_owned(), node) {
            Some(_) => Err(name.error(format!("`{text}` is defined twice"))),
            None => Ok(node),
        }
    }

    pub fn declare(&mut self, name: &Form) -> Result<usize> {
        let node = self.push(Kind::Variable(self.variables.len()), name);
        self.variables.push((name.name()?.to_owned(), node));
        self.bind(name, node)
    }

    /// Reads a term and returns its node.
    pub fn read(&mut self, form: &Form) -> Result<usize> {
        self.term(form, None)
    }

    /// Inside a shorthand, `within` holds its operands and the form to blame.
    fn term(&mut self, form: &Form, within: Option<(&[usize], &Form)>) -> Result<usize> {
        let place = within.map_or(form, |(_, place)| place);
        if let Shape::Atom(text) = &form.shape {
            return match (text.as_str(), within) {
                ("a" | "b", Some((operands, _))) => {
                    let operand = operands.get(usize::from(text == "b"));
                    operand.copied().ok_or_else(|| place.error("an operand is missing"))
                }
                _ => self.atom(text, place),
            };
        }
        let (head, mut rest) = form.call().ok_or_else(|| form.error("expected an operator and its operands"))?;
        match (head, rest) {
            ("splat", [byte]) => {
                let value = byte.atom().and_then(number).and_then(|(sign, size)| Width::of(8).fit(sign, size));
                let value = value.ok_or_else(|| byte.error("expected a byte"))?;
                return Ok(self.push(Kind::Literal(Literal::Splat(value as u8)), place));
            }
            ("width", [of]) => {
                let of = self.read(of)?;
                return Ok(self.push(Kind::Literal(Literal::WidthOf(Some(of))), place));
            }
            ("as", [model, term]) => {
                let (model, term) = (self.read(model)?, self.read(term)?);
                return self.unify(model, term, place).map(|()| term);
            }
            ("let", [name, value, body]) => {
                self.read(value).and_then(|node| self.bind(name, node))?;
                return self.read(body);
            }
            ("load", [table, index]) => {
                let name = table.name()?;
                let &(imm, width) = self.tables.get(name).ok_or_else(|| table.error(format!("no table `{name}`")))?;
                let index = self.read(index).and_then(|node| self.fix(node, Width::I64, index))?;
                let load =
                    self.push(Kind::Op(Node { imm: imm as u128, ..Node::new(Op::Load, width, &[index]) }), place);
                return self.fix(load, width, place);
            }
            _ => {}
        }
        let (mut flags, mut stated) = (Flags::NONE, Width::parse(head));
        while let Some(word) = rest.first().and_then(Form::atom) {
            match (Flags::named(word), Width::parse(word)) {
                (Some(flag), _) => flags = flags | flag,
                (_, Some(width)) if stated.is_none() => stated = Some(width),
                _ => break,
            }
            rest = &rest[1..];
        }
        let operands: Vec<usize> = rest.iter().map(|operand| self.term(operand, within)).collect::<Result<_>>()?;
        let node = self.operation(head, flags, operands, place)?;
        stated.map_or(Ok(node), |width| self.fix(node, width, place))
    }

    fn atom(&mut self, text: &str, place: &Form) -> Result<usize> {
        let literal = match text {
            "width" => Literal::WidthOf(None),
            "int-min" => Literal::IntMin,
            "int-max" => Literal::IntMax,
            "poison" => return Ok(self.push(Kind::Op(Node::new(Op::Poison, Width::BOOL, &[])), place)),
            "true" | "false" => {
                let truth = Literal::Number { negative: false, magnitude: u128::from(text == "true") };
                let node = self.push(Kind::Literal(truth), place);
                return self.fix(node, Width::BOOL, place);
            }
            _ => match (number(text), self.names.get(text)) {
                (Some((negative, magnitude)), _) => Literal::Number { negative, magnitude },
                (_, Some(&node)) => return Ok(node),
                _ if is_reserved(text) => return Err(place.error(format!("`{text}` is not a value of up to 128 bits"))),
                _ if self.closed => {
                    let hint = suggestion(text, self.names.keys().map(String::as_str));
                    return Err(place.error(format!("`{text}` is not defined{hint}")));
                }
                _ => return self.declare(place),
            },
        };
        Ok(self.push(Kind::Literal(literal), place))
    }

    fn operation(&mut self, head: &str, flags: Flags, mut operands: Vec<usize>, place: &Form) -> Result<usize> {
        let wrong_count = |expected: usize| {
            let noun = if expected == 1 { "operand" } else { "operands" };
            place.error(format!("`{head}` takes {expected} {noun}"))
        };
        if Op::named_swapped(head).is_some() {
            operands.reverse();
        }
        let op = Op::named(head).or(Op::named_swapped(head)).filter(|&op| op != Op::Load);
        if !op.map_or(Flags::NONE, Op::allowed_flags).has(flags) {
            return Err(place.error(format!("`{head}` does not take the flag{}", flags.to_text())));
        }
        let Some(op) = op else {
            if Width::parse(head).is_some() {
                return if operands.len() == 1 { Ok(operands[0]) } else { Err(wrong_count(1)) };
            }
            let Some((_, body)) = shorthands().find(|&(name, _)| name == head) else {
                let known =
                    Op::pure().flat_map(|op| [op.name(), op.swapped_name()]).chain(shorthands().map(|pair| pair.0));
                return Err(place.error(format!("unknown operator `{head}`{}", suggestion(head, known))));
            };
            let expected = 1 + usize::from(body.to_string().contains(" b"));
            return match operands.len() == expected {
                true => self.term(body, Some((&operands, place))),
                false => Err(wrong_count(expected)),
            };
        };
        if op.is_associative() && operands.len() > 2 && operands.len() <= super::MAX_NESTING {
            return operands[1..]
                .iter()
                .try_fold(operands[0], |all, &next| self.operation(head, flags, vec![all, next], place));
        }
        if operands.len() != op.arity() {
            return Err(wrong_count(op.arity()));
        }
        let imm = if op == Op::Freeze { self.nodes.len() as u128 } else { 0 };
        let node = self.push(Kind::Op(Node { imm, flags, ..Node::new(op, Width::BOOL, &operands) }), place);
        let (same, boolean): (Vec<usize>, _) = match op.signature() {
            Signature::Uniform(_) => (operands.into_iter().chain([node]).collect(), None),
            Signature::Predicate => (operands, Some(node)),
            Signature::Select => (vec![operands[1], operands[2], node], Some(operands[0])),
            _ => (operands, None),
        };
        same.windows(2).try_for_each(|pair| self.unify(pair[0], pair[1], place))?;
        boolean.map(|truth| self.fix(truth, Width::BOOL, place)).transpose()?;
        if op.is_mul24() { self.fix(node, Width::I32, place) } else { Ok(node) }
    }

    /// Numbers the slots. Nothing more may be read.
    pub fn finish(&mut self) {
        let (mut numbers, mut fixed) = (FxHashMap::default(), Vec::new());
        let leaders: Vec<usize> = (0..self.nodes.len()).map(|node| self.leader(node)).collect();
        for (node, leader) in leaders.into_iter().enumerate() {
            self.slots[node] = *numbers.entry(leader).or_insert_with(|| {
                fixed.push(self.fixed[leader]);
                fixed.len() - 1
            });
        }
        self.fixed = fixed;
        self.names = FxHashMap::default();
    }

    /// Refuses a template that is too large to match, counting a shared term at each use.
    pub fn check_size(&self) -> Result<()> {
        const MAX_SIZE: usize = 2000;
        let mut sizes: Vec<usize> = Vec::new();
        for (kind, span) in self.nodes.iter().zip(&self.spans) {
            let below = if let Kind::Op(node) = kind { node.args().iter().map(|&arg| sizes[arg]).sum() } else { 0 };
            if below >= MAX_SIZE {
                return Err(super::Error::at(span.clone(), format!("a pattern may have at most {MAX_SIZE} nodes")));
            }
            sizes.push(below + 1);
        }
        Ok(())
    }

    #[inline]
    pub fn slot(&self, node: usize) -> usize {
        self.slots[node]
    }

    /// The nodes under `root`, operands first.
    pub fn cone(&self, root: usize) -> Vec<usize> {
        let mut needed = vec![false; root + 1];
        needed[root] = true;
        for node in (0..=root).rev() {
            if let (true, Kind::Op(operation)) = (needed[node], &self.nodes[node]) {
                operation.args().iter().for_each(|&arg| needed[arg] = true);
            }
        }
        (0..=root).filter(|&node| needed[node]).collect()
    }

    /// A literal's value, if it fits its slot's width.
    #[inline]
    pub fn value(&self, literal: Literal, width: Width, width_of: impl Fn(usize) -> Option<Width>) -> Option<u128> {
        match literal {
            Literal::Number { negative, magnitude } => width.fit(negative, magnitude),
            Literal::IntMin => Some(width.sign_bit()),
            Literal::IntMax => Some(width.sign_bit() - 1),
            Literal::Splat(byte) => {
                width.bits().is_multiple_of(8).then(|| u128::from_le_bytes([byte; 16]) & width.mask())
            }
            Literal::WidthOf(None) => Some(width.value()),
            Literal::WidthOf(Some(node)) => width.fit(false, width_of(self.slot(node))?.value()),
        }
    }

    /// Builds every node at the slots' `widths`, or returns the first that cannot exist at them. A cast to its
    /// operand's own width is left out.
    pub fn build<M: Meaning>(
        &self,
        dag: &mut Dag<M>,
        widths: &[Width],
        mut variable: impl FnMut(&mut Dag<M>, usize, Width) -> Id,
    ) -> std::result::Result<Vec<Id>, usize> {
        let mut built: Vec<Id> = Vec::with_capacity(self.nodes.len());
        for (at, kind) in self.nodes.iter().enumerate() {
            let width = widths[self.slot(at)];
            built.push(match kind {
                Kind::Variable(number) => variable(dag, *number, width),
                Kind::Literal(literal) => {
                    dag.constant(width, self.value(*literal, width, |slot| Some(widths[slot])).ok_or(at)?)
                }
                Kind::Op(node) => {
                    let node = Node { width, ..node.map(|arg| built[arg]) };
                    match dag.is_well_typed(&node) {
                        true => dag.add(node),
                        false if node.op.signature() == Signature::Cast && dag.operand_width(&node) == width => {
                            node.operands[0]
                        }
                        false => return Err(at),
                    }
                }
            });
        }
        Ok(built)
    }
}
