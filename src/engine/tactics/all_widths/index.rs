//! Reasoning about one bit, whose index is a symbol.
//!
//! Widths, indices and shift amounts are integers for Z3. Each term has a function `b` from an index to its bit there,
//! and an integer `v`, its unsigned value. A slot has its width `w`, and `h`, the value of its top bit. A shift only
//! moves the index, so the question is mostly one of linear arithmetic.
//!
//! Every assertion is true of a real counterexample, so if they have no model there is none. They are not all that is
//! true: `h` is only known to be at least `w`, and a term's bits and value meet only at its top bit and in comparisons.

use super::terms::Terms;
use crate::ir::{Node, Op, Signature};
use crate::lang::template::{Kind, Literal, NodeId};
use crate::prove::Prover;
use crate::prove::kernel::{Query, Strategy};
use cranelift_entity::EntityRef;

const MAX_NODES: usize = 80;
const RLIMIT: u32 = 500_000;

/// The index at which the two sides differ.
const GOAL: &str = "goal";

struct Encoder<'a> {
    terms: &'a Terms<'a>,
    lines: Vec<String>,
}

fn value(node: NodeId) -> String {
    format!("v{}", node.index())
}

fn bit(node: NodeId, index: &str) -> String {
    format!("(b{} {index})", node.index())
}

/// For a comparison, the highest index at which its operands differ, if they do.
fn witness(comparison: NodeId) -> String {
    format!("k{}", comparison.index())
}

/// For a funnel shift's amount, that amount modulo the width.
fn reduced(amount: NodeId) -> String {
    format!("m{}", amount.index())
}

fn within(index: &str, limit: &str) -> String {
    format!("(and (<= 0 {index}) (< {index} {limit}))")
}

impl Encoder<'_> {
    fn assert(&mut self, fact: String) {
        self.lines.push(format!("(assert {fact})"));
    }

    fn declare_below(&mut self, name: &str, limit: &str) {
        self.lines.push(format!("(declare-const {name} Int)"));
        self.assert(within(name, limit));
    }

    fn width(&self, node: NodeId) -> String {
        format!("w{}", self.terms.slot(node))
    }

    fn half(&self, node: NodeId) -> String {
        format!("h{}", self.terms.slot(node))
    }

    fn modulus(&self, node: NodeId) -> String {
        format!("(* 2 {})", self.half(node))
    }

    fn top_bit(&self, node: NodeId) -> String {
        bit(node, &format!("(- {} 1)", self.width(node)))
    }

    fn signed(&self, node: NodeId) -> String {
        format!("(ite (< {0} {1}) {0} (- {0} {2}))", value(node), self.half(node), self.modulus(node))
    }

    fn declare_slots(&mut self) {
        for (slot, fixed) in self.terms.fixed().iter().enumerate() {
            self.lines.push(format!("(declare-const w{slot} Int) (declare-const h{slot} Int)"));
            self.assert(match fixed {
                Some(width) => format!("(and (= w{slot} {}) (= h{slot} {}))", width.bits(), width.sign_bit()),
                None => format!("(and (<= 1 w{slot} h{slot}) (= (= w{slot} 1) (= h{slot} 1)))"),
            });
        }
        for order in &self.terms.orders {
            let (narrow, wide) = (order.narrow, order.wide);
            let grows = format!("(and (< w{narrow} w{wide}) (<= (* 2 h{narrow}) h{wide}))");
            let stays = format!("(and (= w{narrow} w{wide}) (= h{narrow} h{wide}))");
            self.assert(if order.is_strict { grows } else { format!("(or {grows} {stays})") });
        }
    }

    /// Bit `i` of a literal.
    fn literal_bit(&self, node: NodeId, literal: Literal) -> Option<String> {
        let is_top = format!("(= i (- {} 1))", self.width(node));
        match literal {
            Literal::IntMin => Some(is_top),
            Literal::IntMax => Some(format!("(not {is_top})")),
            _ => {
                let number = self.terms.number(node)?;
                let pattern = if number < 0 { !number } else { number };
                let ones = (0..i128::BITS).filter(|index| pattern >> index & 1 == 1);
                let places: String = ones.map(|index| format!(" (= i {index})")).collect();
                Some(format!("(xor {} (or false{places}))", number < 0))
            }
        }
    }

    /// A comparison or an overflow bit, by its operands' values.
    fn predicate(&self, op: Op, a: NodeId, b: NodeId) -> Option<String> {
        let [x, y] = [a, b].map(value);
        let [signed_x, signed_y] = [a, b].map(|operand| self.signed(operand));
        let half = self.half(a);
        let modulus = self.modulus(a);
        Some(match op {
            Op::Eq => format!("(= {x} {y})"),
            Op::Ne => format!("(distinct {x} {y})"),
            Op::Ult | Op::USubO => format!("(< {x} {y})"),
            Op::Ule => format!("(<= {x} {y})"),
            Op::Slt => format!("(< {signed_x} {signed_y})"),
            Op::Sle => format!("(<= {signed_x} {signed_y})"),
            Op::UAddO => format!("(>= (+ {x} {y}) {modulus})"),
            Op::UMulO => format!("(>= (* {x} {y}) {modulus})"),
            Op::SAddO => format!("(not {})", within(&format!("(+ {signed_x} {signed_y} {half})"), &modulus)),
            Op::SSubO => format!("(not {})", within(&format!("(+ (- {signed_x} {signed_y}) {half})"), &modulus)),
            _ => return None,
        })
    }

    /// Bit `i` of an operation, for `i` below its width.
    fn operation_bit(&self, node: NodeId, operation: &Node<NodeId>) -> Option<String> {
        let [a, b, c] = operation.operands;
        let width = self.width(node);
        let from = self.width(a);
        let above = format!("(+ i {})", value(b));
        // Bit `index` of `a` and `b` side by side, with `b` as the low half.
        let joined = |index: String| {
            format!("(ite (< {index} {width}) {} {})", bit(b, &index), bit(a, &format!("(- {index} {width})")))
        };
        Some(match operation.op {
            Op::And | Op::Or | Op::Xor => format!("({} {} {})", operation.op.name(), bit(a, "i"), bit(b, "i")),
            Op::Select => format!("(ite {} {} {})", bit(a, "0"), bit(b, "i"), bit(c, "i")),
            Op::Shl => format!("(and (>= i {}) {})", value(b), bit(a, &format!("(- i {})", value(b)))),
            Op::LShr => format!("(and (< {above} {width}) {})", bit(a, &above)),
            Op::AShr => format!("(ite (< {above} {width}) {} {})", bit(a, &above), self.top_bit(a)),
            Op::Fshl => joined(format!("(- (+ i {width}) {})", reduced(c))),
            Op::Fshr => joined(format!("(+ i {})", reduced(c))),
            Op::Trunc => bit(a, "i"),
            Op::ZExt => format!("(and (< i {from}) {})", bit(a, "i")),
            Op::SExt => format!("(ite (< i {from}) {} {})", bit(a, "i"), self.top_bit(a)),
            Op::Bitreverse => bit(a, &format!("(- {width} 1 i)")),
            Op::Bswap => bit(a, &format!("(+ (- {width} 8 (* 8 (div i 8))) (mod i 8))")),
            op if op.signature() == Signature::Predicate => self.predicate(op, a, b)?,
            _ => return None,
        })
    }

    /// A literal that does not fit has no value in range, and there the rule does not apply.
    fn literal_value(&self, node: NodeId, literal: Literal) -> Option<String> {
        Some(match literal {
            Literal::Number { negative: false, magnitude } => magnitude.to_string(),
            Literal::Number { negative: true, magnitude } => format!("(- {} {magnitude})", self.modulus(node)),
            Literal::IntMin => self.half(node),
            Literal::IntMax => format!("(- {} 1)", self.half(node)),
            Literal::WidthOf(_) => format!("w{}", self.terms.width_of(node)?),
            Literal::Splat(_) => return None,
        })
    }

    /// What is known of an operation's value.
    fn operation_fact(&self, node: NodeId, operation: &Node<NodeId>) -> Option<String> {
        let own = value(node);
        let modulus = self.modulus(node);
        let [x, y, z] = operation.operands.map(value);
        let unless_it_wraps = |exact: String| Some(format!("(=> (< {exact} {modulus}) (= {own} {exact}))"));
        let exact = match operation.op {
            Op::Add => format!("(- (+ {x} {y}) (ite (< (+ {x} {y}) {modulus}) 0 {modulus}))"),
            Op::Sub => format!("(+ (- {x} {y}) (ite (< {x} {y}) {modulus} 0))"),
            Op::UDiv => format!("(ite (= {y} 0) (- {modulus} 1) (div {x} {y}))"),
            Op::URem => format!("(ite (= {y} 0) {x} (mod {x} {y}))"),
            Op::UMin => format!("(ite (< {x} {y}) {x} {y})"),
            Op::UMax => format!("(ite (< {x} {y}) {y} {x})"),
            Op::UAddSat => format!("(ite (< (+ {x} {y}) {modulus}) (+ {x} {y}) (- {modulus} 1))"),
            Op::USubSat => format!("(ite (< {x} {y}) 0 (- {x} {y}))"),
            Op::Select => format!("(ite (= {x} 1) {y} {z})"),
            Op::ZExt => x,
            Op::Trunc => return unless_it_wraps(x),
            Op::Mul => return unless_it_wraps(format!("(* {x} {y})")),
            Op::Xor => match self.terms.with_number(operation)? {
                (inner, -1) => format!("(- {modulus} 1 {})", value(inner)),
                _ => return None,
            },
            Op::And => return Some(format!("(and (<= {own} {x}) (<= {own} {y}))")),
            Op::Ctlz | Op::Cttz | Op::Ctpop => return Some(format!("(<= {own} {})", self.width(node))),
            Op::Bswap => return Some(format!("(= (mod {} 16) 0)", self.width(node))),
            _ => return None,
        };
        Some(format!("(= {own} {exact})"))
    }

    fn declare_reduced(&mut self, amount: NodeId) {
        let width = self.width(amount);
        let whole = value(amount);
        let rest = reduced(amount);
        self.declare_below(&rest, &width);
        self.assert(format!("(=> (< {whole} (* 2 {width})) (or (= {whole} {rest}) (= {whole} (+ {rest} {width}))))"));
    }

    fn declare_node(&mut self, node: NodeId) {
        let own = value(node);
        self.declare_below(&own, &self.modulus(node));
        let (bit, fact) = match self.terms.kind(node) {
            Kind::Variable(_) => (None, None),
            Kind::Literal(literal) => {
                let fact = self.literal_value(node, *literal).map(|exact| format!("(= {own} {exact})"));
                (self.literal_bit(node, *literal), fact)
            }
            Kind::Op(operation) => (self.operation_bit(node, operation), self.operation_fact(node, operation)),
        };
        self.lines.push(match bit {
            Some(bit) => format!("(define-fun b{} ((i Int)) Bool {bit})", node.index()),
            None => format!("(declare-fun b{} (Int) Bool)", node.index()),
        });
        self.assert(fact.unwrap_or("true".into()));
        self.assert(format!("(= {} (>= {own} {}))", self.top_bit(node), self.half(node)));
        let is_funnel_amount = |user: &NodeId| {
            self.terms.operation(*user).is_some_and(|user| user.op.is_funnel() && user.operands[2] == node)
        };
        if self.terms.nodes.iter().any(is_funnel_amount) {
            self.declare_reduced(node);
        }
    }

    fn operations(&self, is_wanted: impl Fn(Op) -> bool) -> Vec<(NodeId, Node<NodeId>)> {
        let all = self.terms.nodes.iter().filter_map(|&node| Some((node, self.terms.operation(node)?)));
        all.filter(|(_, operation)| is_wanted(operation.op)).collect()
    }

    /// The comparisons of words. One with a width is about an amount, whose bits do not matter.
    fn comparisons(&self) -> Vec<(NodeId, Node<NodeId>)> {
        let mut all = self.operations(Op::is_comparison);
        all.retain(|(_, comparison)| comparison.args().iter().all(|&operand| self.terms.width_of(operand).is_none()));
        all
    }

    /// `starts`, and what each becomes through any one shift.
    fn shifted_indices(&self, starts: &[String]) -> Vec<String> {
        let mut indices = starts.to_vec();
        for (_, shift) in self.operations(Op::is_shift) {
            for start in starts {
                indices.extend(["+", "-"].map(|sign| format!("({sign} {start} {})", value(shift.operands[1]))));
            }
        }
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// Two values are equal, or have a highest bit in which they differ, where the greater has a one. That they agree in
    /// the other bits is said only of the indices that are likely to matter, so that the query has no quantifier.
    fn relate_comparisons_to_bits(&mut self) {
        let comparisons = self.comparisons();
        let mut starts = vec![GOAL.to_owned()];
        for &(comparison, Node { operands: [a, b, _], .. }) in &comparisons {
            let highest = witness(comparison);
            self.declare_below(&highest, &self.width(a));
            let [x, y] = [a, b].map(value);
            let [x_bit, y_bit] = [a, b].map(|operand| bit(operand, &highest));
            self.assert(format!("(or (= {x} {y}) (and (distinct {x_bit} {y_bit}) (= {y_bit} (< {x} {y}))))"));
            starts.extend([highest, format!("(- {} 1)", self.width(a))]);
        }
        let indices = self.shifted_indices(&starts);
        for &(comparison, Node { operands: [a, b, _], .. }) in &comparisons {
            for index in &indices {
                let must_agree = format!("(or (= {} {}) (> {index} {}))", value(a), value(b), witness(comparison));
                let applies = format!("(and {must_agree} {})", within(index, &self.width(a)));
                self.assert(format!("(=> {applies} (= {} {}))", bit(a, index), bit(b, index)));
            }
        }
    }
}

pub(super) fn proves(terms: &Terms) -> bool {
    if terms.nodes.len() > MAX_NODES {
        return false;
    }
    let mut encoder = Encoder { terms, lines: Vec::new() };
    encoder.declare_slots();
    for &node in &terms.nodes {
        encoder.declare_node(node);
    }
    encoder.declare_below(GOAL, &encoder.width(terms.lhs));
    encoder.relate_comparisons_to_bits();
    if let Some(guard) = terms.guard {
        encoder.assert(bit(guard, "0"));
    }
    encoder.assert(format!("(distinct {} {})", bit(terms.lhs, GOAL), bit(terms.rhs, GOAL)));
    encoder.assert(format!("(distinct {} {})", value(terms.lhs), value(terms.rhs)));
    Prover::plain().is_unsatisfiable(&Query::new(encoder.lines.join("\n"), Strategy::Integers), RLIMIT)
}
