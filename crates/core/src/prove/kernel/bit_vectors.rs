//! Claims in the theory of bit-vectors. Every term is a bit-vector, an `i1` too.

use super::strategy::Strategy;
use super::z3::Query;
use crate::ir::{IdMap, Node, Op, Width};
use crate::prove::Claim;
use std::fmt::Write;

/// How some goals are put to Z3. None of it changes what they mean.
#[derive(Clone, Copy, Debug)]
pub struct Ask {
    pub strategy: Strategy,
    pub counts: Counts,
    pub rlimit: u32,
}

/// How a count of ones is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counts {
    /// As one sum, which Z3 may regroup with the sums around it.
    Flat,
    /// As a balanced tree of sums, each only as wide as it must be, like the code that computes a count in parallel.
    Tree,
}

fn literal(bits: u32, value: u128) -> String {
    format!("(_ bv{value} {bits})")
}

fn truth(condition: String) -> String {
    format!("(ite {condition} #b1 #b0)")
}

fn extract(word: &str, low: u32, bits: u32) -> String {
    format!("((_ extract {} {low}) {word})", low + bits - 1)
}

fn count_ones(word: &str, bits: u32, counts: Counts) -> String {
    const MAX_NARROW_BITS: u32 = 16;
    if bits >= 2 && (counts == Counts::Flat || bits <= MAX_NARROW_BITS) {
        let widened = (0..bits).map(|bit| format!("((_ zero_extend {}) {})", bits - 1, extract(word, bit, 1)));
        return format!("(bvadd {})", widened.collect::<Vec<_>>().join(" "));
    }
    let mut counts: Vec<String> = (0..bits).map(|bit| extract(word, bit, 1)).collect();
    let mut digits = 1;
    while counts.len() > 1 {
        let sum = |pair: &[String]| match pair {
            [a, b] => format!("(bvadd ((_ zero_extend 1) {a}) ((_ zero_extend 1) {b}))"),
            _ => format!("((_ zero_extend 1) {})", pair[0]),
        };
        counts = counts.chunks(2).map(sum).collect();
        digits += 1;
    }
    format!("((_ zero_extend {}) {})", bits - digits, counts[0])
}

/// How many of these bits of the word are zero before the first one that is set.
fn count_zeros(word: &str, bits: u32, positions: impl Iterator<Item = u32>) -> String {
    let digits = bits.ilog2() + 1;
    let mut count = String::new();
    for (zeros, position) in (0..).zip(positions) {
        let _ = write!(count, "(ite (= {} #b1) {} ", extract(word, position, 1), literal(digits, zeros));
    }
    let otherwise = literal(digits, bits.into());
    format!("((_ zero_extend {}) {count}{otherwise}{})", bits - digits, ")".repeat(bits as usize))
}

/// The word's pieces of `step` bits in the opposite order.
fn reversed(word: &str, bits: u32, step: u32) -> String {
    let mut text = extract(word, 0, step);
    for piece in 1..bits / step {
        text = format!("(concat {text} {})", extract(word, piece * step, step));
    }
    text
}

/// An operation over its operands' names. `from` is the width of its last operand.
fn operation(node: &Node, from: Width, [a, b, c]: [&str; 3], counts: Counts) -> String {
    let bits = from.bits();
    match node.op {
        Op::Eq => truth(format!("(= {a} {b})")),
        Op::Ult | Op::Slt => truth(format!("(bv{} {a} {b})", node.op.name())),
        Op::Select => format!("(ite (= {a} #b1) {b} {c})"),
        Op::ZExt => format!("((_ zero_extend {}) {a})", node.width.bits() - bits),
        Op::SExt => format!("((_ sign_extend {}) {a})", node.width.bits() - bits),
        Op::Trunc => extract(a, 0, node.width.bits()),
        Op::Ctpop => count_ones(a, bits, counts),
        Op::Cttz => count_zeros(a, bits, 0..bits),
        Op::Ctlz => count_zeros(a, bits, (0..bits).rev()),
        Op::Bswap => reversed(a, bits, 8),
        Op::Bitreverse => reversed(a, bits, 1),
        // By widening, since Z3 4.8's own overflow tests fold constants wrongly.
        Op::UMulO | Op::SMulO => {
            let widen = format!("(_ {}_extend {bits})", if node.op == Op::SMulO { "sign" } else { "zero" });
            truth(format!("(distinct (bvmul ({widen} {a}) ({widen} {b})) ({widen} (bvmul {a} {b})))"))
        }
        op => format!("(bv{} {a} {b})", op.name()),
    }
}

/// Inputs and terms are numbered as they are met, so that claims of one shape have one text.
#[derive(Default)]
struct Encoder {
    /// The number and the width that each variable has in its claim.
    inputs: Vec<(usize, Width)>,
    failures: String,
}

impl Encoder {
    fn variable(&mut self, input: usize, width: Width) -> String {
        let position = self.inputs.iter().position(|&known| known == (input, width)).unwrap_or(self.inputs.len());
        if position == self.inputs.len() {
            self.inputs.push((input, width));
        }
        format!("x{position}")
    }

    fn add(&mut self, claim: &Claim, counts: Counts) {
        let mut names: IdMap<String> = IdMap::default();
        let mut bindings = 0;
        for id in claim.cone() {
            let node = &claim.dag[id];
            let name = match node.op {
                Op::Const => literal(node.width.bits(), node.imm),
                Op::Input => self.variable(node.imm as usize, node.width),
                _ => {
                    let operands = node.map(|arg| names[&arg].as_str()).operands;
                    let term = operation(node, claim.dag.operand_width(node), operands, counts);
                    bindings += 1;
                    let _ = writeln!(self.failures, " (let ((t{bindings} {term}))");
                    format!("t{bindings}")
                }
            };
            names.insert(id, name);
        }
        self.failures += " (and true";
        for id in &claim.assumed {
            let _ = write!(self.failures, " (= {} #b1)", names[id]);
        }
        let closing = ")".repeat(bindings);
        let _ = writeln!(self.failures, " (not (= {} {}))){closing}", names[&claim.left], names[&claim.right]);
    }
}

impl Ask {
    pub fn sat(rlimit: u32) -> Ask {
        Ask { strategy: Strategy::Sat, counts: Counts::Tree, rlimit }
    }

    /// The question whether any of some claims can fail.
    pub fn query<'a>(self, claims: impl IntoIterator<Item = &'a Claim>) -> Query {
        let mut encoder = Encoder::default();
        for claim in claims {
            encoder.add(claim, self.counts);
        }
        let mut text = String::new();
        for (position, (_, width)) in encoder.inputs.iter().enumerate() {
            let _ = writeln!(text, "(declare-const x{position} (_ BitVec {}))", width.bits());
        }
        let _ = writeln!(text, "(assert (or false\n{}))", encoder.failures);
        let mut query = Query::new(text, self.strategy);
        query.variables = encoder.inputs;
        query
    }
}
