//! Z3. Queries are SMT-LIB text, so what `--dump-smt` writes is exactly what was asked.

use super::Claim;
use crate::ir::{Node, Op, Width};
use std::fmt::Write;
use std::sync::Mutex;
use z3::ast::BV;
use z3::{Config, Params, SatResult, Solver};

/// The clock is only a backstop, for the parts of Z3 that do not count their work.
const BACKSTOP_MS: u32 = 20_000;

pub(super) enum Reply {
    Unsat,
    /// With the values of the inputs that were asked for.
    Sat(Vec<u128>),
    Unknown {
        timed_out: bool,
    },
}

/// The queries put to Z3, each as a file's text.
#[derive(Default)]
pub(crate) struct Dump(pub Mutex<Vec<String>>);

/// A line of advice if the Z3 in use is older than bitsat is made for.
pub(crate) fn z3_advice() -> Option<String> {
    let version = z3::full_version().trim_start_matches("Z3 ");
    let numbers: Vec<u32> = version.split('.').filter_map(|part| part.parse().ok()).collect();
    (numbers[..] < [4, 13, 3][..]).then(|| {
        format!("Z3 {version} is slow and leaves more unproved; `scripts/install` builds bitsat with a newer one")
    })
}

fn literal(bits: u32, value: u128) -> String {
    format!("(_ bv{value} {bits})")
}

/// A node over its operands' names. Every term is a bit-vector, an `i1` too.
fn term(node: &Node, from: Width) -> String {
    let [a, b, c] = node.operands.map(|arg| format!("t{}", arg.index()));
    let (bits, to) = (from.bits(), node.width.bits());
    let truth = |condition: String| format!("(ite {condition} #b1 #b0)");
    let extract = |high: u32, low: u32| format!("((_ extract {high} {low}) {a})");
    let reversed = |step: u32| {
        (0..bits / step)
            .map(|at| extract(at * step + step - 1, at * step))
            .reduce(|high, low| format!("(concat {high} {low})"))
    };
    match node.op {
        Op::Const => literal(to, node.imm),
        Op::Input => format!("x{}", node.imm),
        Op::Eq => truth(format!("(= {a} {b})")),
        Op::Ult | Op::Slt => truth(format!("(bv{} {a} {b})", node.op.name())),
        Op::Select => format!("(ite (= {a} #b1) {b} {c})"),
        Op::ZExt => format!("((_ zero_extend {}) {a})", to - bits),
        Op::SExt => format!("((_ sign_extend {}) {a})", to - bits),
        Op::Trunc => extract(to - 1, 0),
        Op::Ctpop => {
            let (mut counts, mut digits): (Vec<String>, u32) = ((0..bits).map(|bit| extract(bit, bit)).collect(), 1);
            while counts.len() > 1 {
                let add = |pair: &[String]| {
                    pair.iter()
                        .map(|count| format!("((_ zero_extend 1) {count})"))
                        .reduce(|a, b| format!("(bvadd {a} {b})"))
                };
                (counts, digits) = (counts.chunks(2).filter_map(add).collect(), digits + 1);
            }
            format!("((_ zero_extend {}) {})", bits - digits, counts[0])
        }
        Op::Ctlz | Op::Cttz => (0..bits).rev().fold(literal(bits, from.value()), |count, zeros| {
            let bit = if node.op == Op::Cttz { zeros } else { bits - 1 - zeros };
            format!("(ite (= {} #b1) {} {count})", extract(bit, bit), literal(bits, zeros.into()))
        }),
        Op::Bswap => reversed(8).unwrap_or_default(),
        Op::Bitreverse => reversed(1).unwrap_or_default(),
        // By widening, since Z3 4.8's own overflow tests fold constants wrongly.
        Op::UMulO | Op::SMulO => {
            let widen = format!("(_ {}_extend {bits})", if node.op == Op::SMulO { "sign" } else { "zero" });
            truth(format!("(distinct (bvmul ({widen} {a}) ({widen} {b})) ({widen} (bvmul {a} {b})))"))
        }
        op => format!("(bv{} {a} {b})", op.name()),
    }
}

impl Claim {
    /// The negated claim in the theory of bit-vectors.
    pub(super) fn to_smt(&self) -> String {
        let mut text = String::new();
        for (at, width) in self.widths.iter().enumerate() {
            let _ = writeln!(text, "(declare-const x{at} (_ BitVec {}))", width.bits());
        }
        let cone = self.cone();
        text += "(assert\n";
        for &id in &cone {
            let node = &self.dag[id];
            let _ = writeln!(text, " (let ((t{} {}))", id.index(), term(node, self.dag.operand_width(node)));
        }
        let assumed: String = self.assumed.iter().map(|id| format!(" (= t{} #b1)", id.index())).collect();
        text + &format!(
            " (and true{assumed} (distinct t{} t{})){})\n",
            self.left.index(),
            self.right.index(),
            ")".repeat(cone.len())
        )
    }
}

/// Asks Z3 in a new context, so that no earlier query can change the answer. Z3 swallows errors, but text that it
/// rejects only leaves assertions out, and that cannot make a query unsatisfiable.
pub(super) fn ask(logic: &str, query: &str, inputs: &[Width], rlimit: u32, dump: Option<&Dump>) -> Reply {
    let reply = z3::with_z3_config(&Config::new(), || {
        let solver = Solver::new_for_logic(logic).unwrap_or_default();
        let mut params = Params::new();
        params.set_u32("rlimit", rlimit);
        params.set_u32("timeout", BACKSTOP_MS);
        params.set_bool("ctrl_c", false);
        solver.set_params(&params);
        solver.from_string(query);
        let started = std::time::Instant::now();
        match solver.check() {
            SatResult::Unsat => Reply::Unsat,
            SatResult::Unknown => Reply::Unknown { timed_out: started.elapsed().as_millis() >= BACKSTOP_MS.into() },
            SatResult::Sat => {
                let model = solver.get_model();
                let value = |at: usize, bits: u32| {
                    let wide = BV::new_const(format!("x{at}"), bits).zero_ext(129 - bits);
                    let half =
                        |low: u32| model.as_ref()?.eval(&wide.extract(low + 63, low), true)?.as_u64().map(u128::from);
                    half(64).zip(half(0)).map_or(0, |(high, low)| high << 64 | low)
                };
                Reply::Sat(inputs.iter().enumerate().map(|(at, width)| value(at, width.bits())).collect())
            }
        }
    });
    if let Some(dump) = dump {
        let (status, limit) = match reply {
            Reply::Unsat => ("unsat", String::new()),
            Reply::Sat(_) => ("sat", String::new()),
            Reply::Unknown { .. } => ("unknown", format!("(set-option :rlimit {rlimit})\n")),
        };
        let text = format!("(set-info :status {status})\n{limit}(set-logic {logic})\n{query}(check-sat)\n");
        dump.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner).push(text);
    }
    reply
}
