//! The text of a rule's patterns and of what it builds.

use super::{Refusal, stored};
use crate::engine::rules::Rule;
use crate::ir::{Node, Op, Width};
use crate::lang::template::{Kind, Literal, NodeId};
use rustc_hash::FxHashSet;

/// Cranelift does not commute operands when it matches, so each order needs a rule. Only this many operators get both.
const MAX_COMMUTED: usize = 4;

/// How open widths are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    Variables,
    Types,
}

pub(super) struct Writer<'a> {
    rule: &'a Rule,
    widths: &'a [Width],
    naming: Naming,
    /// The operators of the left side whose operands change places.
    commuted: Vec<NodeId>,
    /// The variables and the slots that the pattern has bound, in order.
    variables: Vec<NodeId>,
    slots: Vec<usize>,
    literals: Vec<BoundLiteral>,
    conditions: Vec<String>,
    fresh_names: usize,
}

/// A literal that the pattern binds to a name, which is compared once all types are known.
struct BoundLiteral {
    name: String,
    literal: NodeId,
}

/// One `simplify` rule.
struct Text {
    /// The pattern and the conditions.
    head: String,
    result: String,
}

/// An instruction's name, and the rule's operands that it takes.
struct Instruction {
    name: &'static str,
    operands: Vec<NodeId>,
}

fn plain_name(op: Op) -> Result<&'static str, Refusal> {
    Ok(match op {
        Op::Add => "iadd",
        Op::Sub => "isub",
        Op::Mul => "imul",
        Op::And => "band",
        Op::Or => "bor",
        Op::Xor => "bxor",
        Op::Shl => "ishl",
        Op::LShr => "ushr",
        Op::AShr => "sshr",
        Op::ZExt => "uextend",
        Op::SExt => "sextend",
        Op::Trunc => "ireduce",
        Op::Ctpop => "popcnt",
        Op::Ctlz => "clz",
        Op::Cttz => "ctz",
        Op::Bitreverse => "bitrev",
        Op::Abs => "iabs",
        Op::Select | Op::Bswap => op.name(),
        _ if op.is_comparison() || op.is_min_max() => op.name(),
        _ if op.is_division() => return Err("a division traps, so `simplify` can neither match nor build one".into()),
        _ => return Err(format!("Cranelift has no `{}` that `simplify` can use", op.name())),
    })
}

impl Writer<'_> {
    pub fn kind(&self, node: NodeId) -> Kind {
        self.rule.template.nodes[node].clone()
    }

    pub fn is_constant(&self, node: NodeId) -> bool {
        self.rule.pattern.is_constant[node]
    }

    fn width(&self, node: NodeId) -> Width {
        self.widths[self.rule.template.slot(node)]
    }

    pub fn is_bool(&self, node: NodeId) -> bool {
        self.width(node) == Width::BOOL
    }

    pub fn number(&self, node: NodeId) -> Option<i128> {
        let Kind::Literal(Literal::Number { negative, magnitude }) = self.kind(node) else { return None };
        let magnitude = i128::try_from(magnitude).ok()?;
        Some(if negative { -magnitude } else { magnitude })
    }

    pub fn require(&mut self, condition: String) {
        if !self.conditions.contains(&condition) {
            self.conditions.push(condition);
        }
    }

    pub fn fresh_name(&mut self) -> String {
        self.fresh_names += 1;
        format!("t{}", self.fresh_names)
    }

    /// Variables are named in the order of the pattern, so that two orders that match the same code have one text.
    pub fn name(&self, variable: NodeId) -> String {
        let is_constant = self.is_constant(variable);
        let mut alike = self.variables.iter().filter(|&&other| self.is_constant(other) == is_constant);
        let place = alike.position(|&other| other == variable).expect("the pattern binds every variable");
        match ["x", "y", "z"].get(place) {
            _ if is_constant => format!("k{}", place + 1),
            Some(letter) => (*letter).into(),
            None => format!("x{}", place + 1),
        }
    }

    fn is_open(&self, node: NodeId) -> bool {
        self.naming == Naming::Variables && self.rule.template.fixed[self.rule.template.slot(node)].is_none()
    }

    pub fn type_of(&self, node: NodeId) -> String {
        let slot = self.rule.template.slot(node);
        match self.slots.iter().position(|&bound| bound == slot) {
            Some(0) => "ty".into(),
            Some(place) => format!("ty{}", place + 1),
            None => format!("$I{}", stored(self.width(node)).bits()),
        }
    }

    /// The first pattern for an open type keeps out vectors, floats and `i128`.
    fn type_pattern(&mut self, node: NodeId) -> String {
        let slot = self.rule.template.slot(node);
        if !self.is_open(node) || self.slots.contains(&slot) {
            return self.type_of(node);
        }
        self.slots.push(slot);
        format!("(fits_in_64 (ty_int {}))", self.type_of(node))
    }

    fn instruction(&self, node: NodeId, operation: &Node<NodeId>) -> Result<Instruction, Refusal> {
        let [a, b, c] = operation.operands;
        let is_truth = self.is_bool(node);
        let instruction = |name: &'static str, operands: &[NodeId]| Instruction { name, operands: operands.to_vec() };
        Ok(match operation.op {
            Op::Xor if self.number(b) == Some(-1) && !is_truth => instruction("bnot", &[a]),
            Op::Sub if self.number(a) == Some(0) => instruction("ineg", &[b]),
            Op::SExt if self.is_bool(a) => instruction("bmask", &[a]),
            Op::Fshl if a == b => instruction("rotl", &[a, c]),
            Op::Fshr if a == b => instruction("rotr", &[a, c]),
            // Cranelift moves a constant to the right.
            op if op.is_comparison() && self.is_constant(a) => instruction(op.swapped_name(), &[b, a]),
            op if op.is_commutative() && self.is_constant(a) => instruction(plain_name(op)?, &[b, a]),
            op => instruction(plain_name(op)?, operation.args()),
        })
    }

    /// A masked amount is another number, so the rule is kept to constants that the mask leaves alone.
    fn bound_amount(&mut self, node: NodeId, operation: &Node<NodeId>) -> Result<(), Refusal> {
        let amount = operation.operands[1];
        let is_small = self.number(amount).is_some_and(|number| (0..8).contains(&number));
        if operation.op.is_shift() && self.is_constant(amount) && !is_small {
            let amount = self.constant(amount)?;
            self.require(format!("(if-let true (u64_lt {amount} (ty_bits_u64 {})))", self.type_of(node)));
        }
        Ok(())
    }

    fn constant_pattern(&mut self, node: NodeId) -> Result<String, Refusal> {
        let template = &self.rule.template;
        if template.cone(node).iter().any(|&inner| matches!(template.nodes[inner], Kind::Variable(_))) {
            return Err("its left side has an operation on constants, which Cranelift has already folded".into());
        }
        let of_type = self.type_pattern(node);
        Ok(match self.number(node) {
            Some(number) if number >= 0 => format!("(iconst_u {of_type} {number})"),
            Some(number) if !self.is_bool(node) => format!("(iconst_s {of_type} {number})"),
            _ => {
                let name = self.fresh_name();
                self.literals.push(BoundLiteral { name: name.clone(), literal: node });
                format!("(iconst_u {of_type} {name})")
            }
        })
    }

    /// `is_typed` says whether the user's own type settles this node's.
    fn variable_pattern(&mut self, node: NodeId, is_typed: bool) -> String {
        let is_new = !self.variables.contains(&node);
        if is_new {
            self.variables.push(node);
        }
        let name = self.name(node);
        if self.is_constant(node) {
            format!("(iconst_u {} {name})", self.type_pattern(node))
        } else if is_new && !is_typed {
            format!("{name} @ (value_type {})", self.type_pattern(node))
        } else {
            name
        }
    }

    fn pattern(&mut self, node: NodeId, is_typed: bool) -> Result<String, Refusal> {
        let operation = match self.kind(node) {
            Kind::Variable(_) => return Ok(self.variable_pattern(node, is_typed)),
            Kind::Op(operation) if !self.is_constant(node) => operation,
            _ => return self.constant_pattern(node),
        };
        let Instruction { name, mut operands } = self.instruction(node, &operation)?;
        if self.commuted.contains(&node) {
            operands.reverse();
        }
        let mut text = format!("({name} {}", self.type_pattern(node));
        let template = &self.rule.template;
        for (place, operand) in operands.into_iter().enumerate() {
            // Cranelift lets an amount, and a select's condition, have any type.
            let is_amount = place == 1 && (operation.op.is_shift() || operation.op.is_funnel());
            let is_condition = place == 0 && operation.op == Op::Select;
            let is_typed = if operation.op.is_comparison() {
                place == 1
            } else {
                !is_amount && !is_condition && template.slot(operand) == template.slot(node)
            };
            text += &format!(" {}", self.pattern(operand, is_typed)?);
        }
        Ok(text + ")")
    }

    fn expression(&mut self, node: NodeId) -> Result<String, Refusal> {
        if self.is_constant(node) {
            return Ok(format!("(iconst_u {} {})", self.type_of(node), self.constant(node)?));
        }
        let Kind::Op(operation) = self.kind(node) else { return Ok(self.name(node)) };
        self.bound_amount(node, &operation)?;
        let Instruction { mut name, operands } = self.instruction(node, &operation)?;
        let mut texts = Vec::new();
        for &operand in &operands {
            texts.push(self.expression(operand)?);
        }
        let is_needless_cast = stored(self.width(operands[0])) == stored(self.width(node));
        match name {
            "uextend" if self.naming == Naming::Variables => name = "uextend_maybe",
            "sextend" if self.naming == Naming::Variables => name = "sextend_maybe",
            "uextend" | "sextend" | "ireduce" if is_needless_cast => return Ok(texts.remove(0)),
            _ => {}
        }
        Ok(format!("({name} {} {})", self.type_of(node), texts.join(" ")))
    }

    fn write(mut self) -> Result<Text, Refusal> {
        let rule = self.rule;
        let pattern = self.pattern(rule.pattern.root, true)?;
        for BoundLiteral { name, literal } in std::mem::take(&mut self.literals) {
            let value = self.constant(literal)?;
            self.require(format!("(if-let true (u64_eq {name} {value}))"));
        }
        for node in rule.pattern.operators() {
            if let Kind::Op(operation) = self.kind(node) {
                self.bound_amount(node, &operation)?;
            }
        }
        if let Some(guard) = rule.guard {
            self.guard(guard, true)?;
        }
        let mut result = self.expression(rule.rhs)?;
        // Nothing is better than an operand or a constant, so Cranelift need not keep the other forms.
        if self.is_constant(rule.rhs) || matches!(self.kind(rule.rhs), Kind::Variable(_)) {
            result = format!("(subsume {result})");
        }
        let conditions: String = self.conditions.iter().map(|condition| format!("      {condition}\n")).collect();
        Ok(Text { head: format!("(rule (simplify {pattern})\n{conditions}"), result: format!("      {result})\n") })
    }
}

/// The rule at one choice of widths, once for each order of its commutative operands.
pub(super) fn rules(rule: &Rule, widths: &[Width], naming: Naming) -> Result<Vec<String>, Refusal> {
    let commutes = |node: &NodeId| {
        let Kind::Op(operation) = &rule.template.nodes[*node] else { return false };
        operation.op.is_commutative() && !operation.args().iter().any(|&operand| rule.pattern.is_constant[operand])
    };
    let commutative: Vec<NodeId> = rule.pattern.operators().filter(commutes).take(MAX_COMMUTED).collect();
    let mut texts = Vec::new();
    let mut seen = FxHashSet::default();
    for choice in 0..1 << commutative.len() {
        let commuted = (0..commutative.len()).filter(|at| choice >> at & 1 == 1).map(|at| commutative[at]).collect();
        let writer = Writer {
            rule,
            widths,
            naming,
            commuted,
            variables: Vec::new(),
            slots: Vec::new(),
            literals: Vec::new(),
            conditions: Vec::new(),
            fresh_names: 0,
        };
        let Text { head, result } = writer.write()?;
        if seen.insert(head.clone()) {
            texts.push(head + &result);
        }
    }
    Ok(texts)
}
