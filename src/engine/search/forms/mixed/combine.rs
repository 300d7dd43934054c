//! Guessing that a term is one operator over two of its parts, from their values on a few samples. That undoes an
//! identity such as `(x ^ y) + 2 * (x & y)` for `x + y`, whatever `x` and `y` are.

use crate::ir::{Dag, Id, Op};
use rustc_hash::FxHashMap;

/// The samples are uniform words, so few are needed. A wrong guess is caught by its normal form.
const SAMPLES: usize = 4;
const MAX_GUESSES: usize = 24;

type Sample = [u128; SAMPLES];

/// The values of the nodes of one growing DAG.
#[derive(Default)]
pub(super) struct Values(Vec<Sample>);

impl Values {
    fn update(&mut self, dag: &Dag) {
        for node in &dag.nodes()[self.0.len()..] {
            let sample = if node.op == Op::Input {
                let mut rng = fastrand::Rng::with_seed(node.imm as u64);
                std::array::from_fn(|_| rng.u128(..) & node.width.mask())
            } else {
                std::array::from_fn(|lane| dag.apply(node, node.map(|arg| self.0[arg.index()][lane]).operands))
            };
            self.0.push(sample);
        }
    }
}

#[derive(Clone, Copy)]
enum Sign {
    Plain,
    Complemented,
    Negated,
}

impl Sign {
    const ALL: [Sign; 3] = [Sign::Plain, Sign::Complemented, Sign::Negated];

    /// Each sign undoes itself.
    fn apply(self, sample: Sample, mask: u128) -> Sample {
        sample.map(|value| match self {
            Sign::Plain => value,
            Sign::Complemented => !value & mask,
            Sign::Negated => value.wrapping_neg() & mask,
        })
    }

    fn build(self, dag: &mut Dag, term: Id) -> Id {
        match self {
            Sign::Plain => term,
            Sign::Complemented => dag.fold_not(term),
            Sign::Negated => dag.negate(term),
        }
    }
}

/// A part with a sign. It is built only if a guess needs it.
#[derive(Clone, Copy)]
struct Operand {
    part: Id,
    sign: Sign,
    sample: Sample,
}

struct Operands {
    all: Vec<Operand>,
    by_sample: FxHashMap<Sample, Operand>,
    mask: u128,
}

struct Pair {
    op: Op,
    operands: [Operand; 2],
}

impl Operands {
    fn new(values: &Values, parts: &[Id], mask: u128) -> Operands {
        let mut operands = Operands { all: Vec::new(), by_sample: FxHashMap::default(), mask };
        for sign in Sign::ALL {
            for &part in parts {
                let operand = Operand { part, sign, sample: sign.apply(values.0[part.index()], mask) };
                operands.by_sample.entry(operand.sample).or_insert_with(|| {
                    operands.all.push(operand);
                    operand
                });
            }
        }
        operands
    }

    /// For the operators that can be undone, the first operand says what the second must be.
    fn invertible_pairs(&self, goal: Sample, pairs: &mut Vec<Pair>) {
        for &first in &self.all {
            for op in [Op::Add, Op::Sub, Op::Xor] {
                let wanted: Sample = std::array::from_fn(|lane| match op {
                    Op::Add => goal[lane].wrapping_sub(first.sample[lane]) & self.mask,
                    Op::Sub => first.sample[lane].wrapping_sub(goal[lane]) & self.mask,
                    _ => goal[lane] ^ first.sample[lane],
                });
                if let Some(&second) = self.by_sample.get(&wanted) {
                    pairs.push(Pair { op, operands: [first, second] });
                }
            }
        }
    }

    fn other_pairs(&self, op: Op, goal: Sample, pairs: &mut Vec<Pair>) {
        let apply = |a: u128, b: u128| match op {
            Op::And => a & b,
            Op::Or => a | b,
            _ => a.wrapping_mul(b) & self.mask,
        };
        // An operand of `&` has all the bits of the result, one of `|` no others, and a factor no more low zeros.
        let may_take_part = |operand: &&Operand| {
            operand.sample.iter().zip(goal).all(|(&value, goal)| match op {
                Op::Mul => value.trailing_zeros() <= goal.trailing_zeros(),
                _ => apply(value, goal) == goal,
            })
        };
        let candidates: Vec<&Operand> = self.all.iter().filter(may_take_part).collect();
        for (position, &first) in candidates.iter().enumerate() {
            for &second in &candidates[position..] {
                if (0..SAMPLES).all(|lane| apply(first.sample[lane], second.sample[lane]) == goal[lane]) {
                    pairs.push(Pair { op, operands: [*first, *second] });
                }
            }
        }
    }
}

/// Terms over `parts` that have the values of `goal` on the samples.
pub(super) fn guesses(dag: &mut Dag, values: &mut Values, goal: Id, parts: &[Id]) -> Vec<Id> {
    values.update(dag);
    let mask = dag[goal].width.mask();
    let operands = Operands::new(values, parts, mask);
    let goal = values.0[goal.index()];
    let mut guesses = Vec::new();
    if let Some(operand) = operands.by_sample.get(&goal) {
        guesses.push(operand.sign.build(dag, operand.part));
    }
    for sign in Sign::ALL {
        let inner = sign.apply(goal, mask);
        let mut pairs = Vec::new();
        operands.invertible_pairs(inner, &mut pairs);
        for op in [Op::And, Op::Or, Op::Mul] {
            operands.other_pairs(op, inner, &mut pairs);
        }
        // Many pairs are other spellings of one, so those with the fewest signs and the oldest parts are kept.
        pairs.sort_by_key(|Pair { operands: [a, b], .. }| {
            let signs = [a, b].iter().filter(|operand| !matches!(operand.sign, Sign::Plain)).count();
            (signs, a.part.max(b.part))
        });
        for pair in pairs.into_iter().take(MAX_GUESSES) {
            let args = pair.operands.map(|operand| operand.sign.build(dag, operand.part));
            let term = dag.fold_op(pair.op, &args);
            guesses.push(sign.build(dag, term));
        }
    }
    guesses
}
