//! Claims in the theory of bit-vectors. Every term is a bit-vector, an `i1` too.

use super::{Query, Strategy, Variable};
use crate::ir::{Id, IdMap, Node, Op, Width};
use crate::prove::Claim;
use std::fmt::Write;

fn literal(bits: u32, value: u128) -> String {
    format!("(_ bv{value} {bits})")
}

fn truth(condition: String) -> String {
    format!("(ite {condition} #b1 #b0)")
}

fn extract(word: &str, low: u32, bits: u32) -> String {
    format!("((_ extract {} {low}) {word})", low + bits - 1)
}

/// Whether a claim's counts of ones are best written as flat sums, which Z3 may regroup with the sums around them. That
/// suits identities among several counts, and code that adds the bits one by one. It is of no use once a carry has run
/// through the bits that are counted.
fn has_flat_counts(claim: &Claim, cone: &[Id]) -> bool {
    const MIN_CHAIN: usize = 24;
    let dag = &claim.dag;
    let counts: Vec<Id> = cone.iter().copied().filter(|&id| dag[id].op == Op::Ctpop).collect();
    let sums = |terms: &[Id]| terms.iter().filter(|&&id| matches!(dag[id].op, Op::Add | Op::Sub)).count();
    (counts.len() > 1 || sums(cone) >= MIN_CHAIN) && sums(&dag.cone(&counts)) == 0
}

/// One flat sum, as a narrow word always gets. Or a balanced tree of sums, each only as wide as it must be, which is
/// like the code that computes a count in parallel.
fn count_ones(word: &str, bits: u32, is_flat: bool) -> String {
    const MAX_NARROW_BITS: u32 = 16;
    if bits >= 2 && (is_flat || bits <= MAX_NARROW_BITS) {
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
fn operation(node: &Node, from: Width, [a, b, c]: [&str; 3], has_flat_counts: bool) -> String {
    let bits = from.bits();
    match node.op {
        Op::Eq => truth(format!("(= {a} {b})")),
        Op::Ult | Op::Slt => truth(format!("(bv{} {a} {b})", node.op.name())),
        Op::Select => format!("(ite (= {a} #b1) {b} {c})"),
        Op::ZExt => format!("((_ zero_extend {}) {a})", node.width.bits() - bits),
        Op::SExt => format!("((_ sign_extend {}) {a})", node.width.bits() - bits),
        Op::Trunc => extract(a, 0, node.width.bits()),
        Op::Ctpop => count_ones(a, bits, has_flat_counts),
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

/// The question whether any of some claims can fail. Inputs and terms are numbered as they are met, so that claims of
/// one shape have one text.
#[derive(Default)]
pub(in crate::prove) struct BitVectorQuery {
    /// The number and the width that each variable has in its claim.
    inputs: Vec<(usize, Width)>,
    failures: String,
}

impl BitVectorQuery {
    pub fn of<'a>(claims: impl IntoIterator<Item = &'a Claim>) -> BitVectorQuery {
        let mut query = BitVectorQuery::default();
        for claim in claims {
            query.add(claim);
        }
        query
    }

    fn variable(&mut self, input: usize, width: Width) -> String {
        let position = self.inputs.iter().position(|&known| known == (input, width)).unwrap_or(self.inputs.len());
        if position == self.inputs.len() {
            self.inputs.push((input, width));
        }
        format!("x{position}")
    }

    fn add(&mut self, claim: &Claim) {
        let mut names: IdMap<String> = IdMap::default();
        let mut bindings = 0;
        let cone = claim.cone();
        let has_flat_counts = has_flat_counts(claim, &cone);
        for id in cone {
            let node = &claim.dag[id];
            let name = match node.op {
                Op::Const => literal(node.width.bits(), node.imm),
                Op::Input => self.variable(node.imm as usize, node.width),
                _ => {
                    let operands = node.map(|arg| names[&arg].as_str()).operands;
                    let term = operation(node, claim.dag.operand_width(node), operands, has_flat_counts);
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

    pub fn with_strategy(&self, strategy: Strategy) -> Query {
        let mut text = String::new();
        let mut variables = Vec::new();
        for (position, (_, width)) in self.inputs.iter().enumerate() {
            let _ = writeln!(text, "(declare-const x{position} (_ BitVec {}))", width.bits());
            variables.push(Variable { name: format!("x{position}"), bits: width.bits() });
        }
        let _ = writeln!(text, "(assert (or false\n{}))", self.failures);
        Query { text, strategy, variables }
    }

    /// For a query about one claim: its inputs, from the values of the variables.
    pub fn inputs(&self, claim: &Claim, values: &[u128]) -> Vec<u128> {
        let mut inputs = vec![0; claim.widths.len()];
        for (&(input, _), &value) in self.inputs.iter().zip(values) {
            inputs[input] = value;
        }
        inputs
    }
}
