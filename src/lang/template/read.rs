//! Reading s-expressions into a template, and inferring which nodes share a width.

use super::shorthand::{self, Shorthand};
use super::{Kind, Literal, NodeId, Template, Variable};
use crate::ir::{Flags, Node, Op, Signature, Width};
use crate::lang::forms::Form;
use crate::lang::{Error, MAX_NESTING, Result, number, suggestion};
use rustc_hash::FxHashMap;

/// Whether an atom means something other than a name.
pub(crate) fn is_reserved(atom: &str) -> bool {
    ["width", "int-min", "int-max", "true", "false", "poison"].contains(&atom)
        || Flags::named(atom).is_some()
        || Width::parse(atom).is_some()
        || atom.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit())
}

/// One use of a shorthand, whose body is being read.
#[derive(Clone, Copy)]
struct Expansion<'a> {
    operands: &'a [NodeId],
    /// What the user wrote, which errors point at.
    place: &'a Form,
}

/// What may stand between an operator and its operands, as in `(zext nneg i64 x)`.
struct Modifiers {
    flags: Flags,
    width: Option<Width>,
}

/// The modifiers after `head`, and the operands after them. A width can itself be the head, as in `(i8 x)`.
fn split_modifiers<'f>(head: &str, mut rest: &'f [Form]) -> (Modifiers, &'f [Form]) {
    let mut modifiers = Modifiers { flags: Flags::NONE, width: Width::parse(head) };
    while let Some(word) = rest.first().and_then(Form::atom) {
        if let Some(flag) = Flags::named(word) {
            modifiers.flags = modifiers.flags | flag;
        } else if modifiers.width.is_none() && Width::parse(word).is_some() {
            modifiers.width = Width::parse(word);
        } else {
            break;
        }
        rest = &rest[1..];
    }
    (modifiers, rest)
}

fn check_arity(head: &str, operands: &[NodeId], arity: usize, place: &Form) -> Result<()> {
    if operands.len() == arity {
        return Ok(());
    }
    let noun = if arity == 1 { "operand" } else { "operands" };
    Err(place.error(format!("`{head}` takes {arity} {noun}")))
}

fn unknown_operator(head: &str, place: &Form) -> Error {
    let operators = Op::pure().flat_map(|op| [op.name(), op.swapped_name()]);
    let shorthands = shorthand::ALL.iter().map(|shorthand| shorthand.name.as_str());
    place.error(format!("unknown operator `{head}`{}", suggestion(head, operators.chain(shorthands))))
}

impl Template {
    /// Reads a term and returns its node.
    pub fn read(&mut self, form: &Form) -> Result<NodeId> {
        self.term(form, None)
    }

    /// Reads a term that must be an `i1`.
    pub fn read_condition(&mut self, form: &Form) -> Result<NodeId> {
        let node = self.read(form)?;
        self.fix(node, Width::BOOL, form)
    }

    /// States a node's width, and returns the node. `form` is blamed if it has another width.
    pub fn fix(&mut self, node: NodeId, width: Width, form: &Form) -> Result<NodeId> {
        let root = self.reading.root(node);
        match self.reading.stated[root].replace(width) {
            Some(other) if other != width => Err(form.error(format!("widths {width} and {other} are mixed here"))),
            _ => Ok(node),
        }
    }

    /// States that two nodes have one width.
    pub fn unify(&mut self, a: NodeId, b: NodeId, form: &Form) -> Result<()> {
        let kept = self.reading.root(a);
        let merged = self.reading.root(b);
        self.reading.parents[merged] = kept;
        if let Some(width) = self.reading.stated[merged] {
            self.fix(kept, width, form)?;
        }
        Ok(())
    }

    /// Gives a node a name, and returns the node.
    pub fn bind(&mut self, name: &Form, node: NodeId) -> Result<NodeId> {
        let text = name.name()?;
        if is_reserved(text) {
            return Err(name.error(format!("`{text}` cannot be used as a name")));
        }
        if self.reading.names.insert(text.to_owned(), node).is_some() {
            return Err(name.error(format!("`{text}` is defined twice")));
        }
        Ok(node)
    }

    /// Adds a variable.
    pub fn declare(&mut self, name: &Form) -> Result<NodeId> {
        let node = self.push(Kind::Variable(self.variables.len()), name);
        self.variables.push(Variable { name: name.name()?.to_owned(), node });
        self.bind(name, node)
    }

    /// Numbers the slots. Nothing more may be read.
    pub fn finish(&mut self) {
        let mut reading = std::mem::take(&mut self.reading);
        let mut slot_of_root = FxHashMap::default();
        for node in self.nodes.keys() {
            let root = reading.root(node);
            let slot = *slot_of_root.entry(root).or_insert(self.fixed.len());
            if slot == self.fixed.len() {
                self.fixed.push(reading.stated[root]);
            }
            self.slots.push(slot);
        }
    }

    fn push(&mut self, kind: Kind, place: &Form) -> NodeId {
        let node = self.nodes.push(kind);
        self.spans.push(place.span.clone());
        self.reading.parents.push(node);
        self.reading.stated.push(None);
        node
    }

    fn term(&mut self, form: &Form, expansion: Option<Expansion>) -> Result<NodeId> {
        let place = expansion.map_or(form, |expansion| expansion.place);
        if let Some(text) = form.atom() {
            return match (text, expansion) {
                ("a", Some(expansion)) => Ok(expansion.operands[0]),
                ("b", Some(expansion)) => Ok(expansion.operands[1]),
                _ => self.atom(text, place),
            };
        }
        let (head, rest) = form.call().ok_or_else(|| form.error("expected an operator and its operands"))?;
        match (head, rest) {
            ("splat", [byte]) => self.splat(byte, place),
            ("load", [table, index]) => self.load(table, index, place),
            ("width", [measured]) => {
                let measured = self.read(measured)?;
                Ok(self.push(Kind::Literal(Literal::WidthOf(Some(measured))), place))
            }
            ("as", [model, term]) => {
                let model = self.read(model)?;
                let term = self.read(term)?;
                self.unify(model, term, place)?;
                Ok(term)
            }
            ("let", [name, value, body]) => {
                let value = self.read(value)?;
                self.bind(name, value)?;
                self.read(body)
            }
            _ => {
                let (modifiers, rest) = split_modifiers(head, rest);
                let operands = rest.iter().map(|operand| self.term(operand, expansion)).collect::<Result<_>>()?;
                let node = self.application(head, modifiers.flags, operands, place)?;
                if let Some(width) = modifiers.width {
                    self.fix(node, width, place)?;
                }
                Ok(node)
            }
        }
    }

    fn atom(&mut self, text: &str, place: &Form) -> Result<NodeId> {
        let kind = match text {
            "width" => Kind::Literal(Literal::WidthOf(None)),
            "int-min" => Kind::Literal(Literal::IntMin),
            "int-max" => Kind::Literal(Literal::IntMax),
            "poison" => Kind::Op(Node::new(Op::Poison, Width::BOOL, &[])),
            "true" | "false" => {
                let truth = Literal::Number { negative: false, magnitude: u128::from(text == "true") };
                let node = self.push(Kind::Literal(truth), place);
                return self.fix(node, Width::BOOL, place);
            }
            _ => match number(text) {
                Some(number) => {
                    Kind::Literal(Literal::Number { negative: number.is_negative, magnitude: number.magnitude })
                }
                None => return self.named(text, place),
            },
        };
        Ok(self.push(kind, place))
    }

    fn named(&mut self, name: &str, place: &Form) -> Result<NodeId> {
        if let Some(&node) = self.reading.names.get(name) {
            return Ok(node);
        }
        if is_reserved(name) {
            return Err(place.error(format!("`{name}` is not a value of up to 128 bits")));
        }
        if self.closed {
            let hint = suggestion(name, self.reading.names.keys().map(String::as_str));
            return Err(place.error(format!("`{name}` is not defined{hint}")));
        }
        self.declare(place)
    }

    fn splat(&mut self, byte: &Form, place: &Form) -> Result<NodeId> {
        let value = byte.number(Width::of(8)).ok_or_else(|| byte.error("expected a byte"))?;
        Ok(self.push(Kind::Literal(Literal::Splat(value as u8)), place))
    }

    fn load(&mut self, table: &Form, index: &Form, place: &Form) -> Result<NodeId> {
        let name = table.name()?;
        let table = *self.tables.get(name).ok_or_else(|| table.error(format!("no table `{name}`")))?;
        let index_node = self.read(index)?;
        self.fix(index_node, Width::I64, index)?;
        let load = Node { imm: table.number as u128, ..Node::new(Op::Load, table.element, &[index_node]) };
        let node = self.push(Kind::Op(load), place);
        self.fix(node, table.element, place)
    }

    /// Applies an operator, a shorthand or a width to operands that have been read.
    fn application(&mut self, head: &str, flags: Flags, mut operands: Vec<NodeId>, place: &Form) -> Result<NodeId> {
        // A well-formed `load` names a table, and has been read by now.
        let mut op = Op::named(head).filter(|&op| op != Op::Load);
        if let Some(swapped) = Op::named_swapped(head) {
            op = Some(swapped);
            operands.reverse();
        }
        if !op.map_or(Flags::NONE, Op::allowed_flags).has(flags) {
            return Err(place.error(format!("`{head}` does not take the flag{}", flags.to_text())));
        }
        if let Some(op) = op {
            if op.is_associative() && (3..=MAX_NESTING).contains(&operands.len()) {
                return self.chain(op, flags, &operands, place);
            }
            check_arity(head, &operands, op.arity(), place)?;
            return self.operation(op, flags, &operands, place);
        }
        if Width::parse(head).is_some() {
            check_arity(head, &operands, 1, place)?;
            return Ok(operands[0]);
        }
        let shorthand = Shorthand::named(head).ok_or_else(|| unknown_operator(head, place))?;
        check_arity(head, &operands, shorthand.arity, place)?;
        self.term(&shorthand.body, Some(Expansion { operands: &operands, place }))
    }

    /// `(op a b c)` is `(op (op a b) c)`.
    fn chain(&mut self, op: Op, flags: Flags, operands: &[NodeId], place: &Form) -> Result<NodeId> {
        let mut result = operands[0];
        for &operand in &operands[1..] {
            result = self.operation(op, flags, &[result, operand], place)?;
        }
        Ok(result)
    }

    fn operation(&mut self, op: Op, flags: Flags, operands: &[NodeId], place: &Form) -> Result<NodeId> {
        let mut operation = Node::new(op, Width::BOOL, operands).with_flags(flags);
        if op == Op::Freeze {
            // Two freezes of one value may differ, so each gets a tag of its own.
            operation.imm = self.nodes.len() as u128;
        }
        let node = self.push(Kind::Op(operation), place);
        match op.signature() {
            Signature::Uniform(_) => self.unify_all(&[operands, &[node]].concat(), place)?,
            Signature::Predicate => {
                self.unify_all(operands, place)?;
                self.fix(node, Width::BOOL, place)?;
            }
            Signature::Select => {
                self.unify_all(&[operands[1], operands[2], node], place)?;
                self.fix(operands[0], Width::BOOL, place)?;
            }
            _ => self.unify_all(operands, place)?,
        }
        if op.is_mul24() || op.crc_bits().is_some() {
            self.fix(node, Width::I32, place)?;
        }
        Ok(node)
    }

    fn unify_all(&mut self, nodes: &[NodeId], place: &Form) -> Result<()> {
        for pair in nodes.windows(2) {
            self.unify(pair[0], pair[1], place)?;
        }
        Ok(())
    }
}
