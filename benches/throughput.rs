//! How many candidates a second the tuned path evaluates, beside the plain interpreter.
//!
//! A candidate is one of the binary operators that the bank enumerates, other than a division, on one batch of samples.

use bitsat_core::ir::interpret::Interpreter;
use bitsat_core::ir::{BATCH_SIZE, Batch, Dag, Input, Kernel, Lane, Op, Program, Width, random, with_lane};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Candidates a second, where each call of `round` evaluates `candidates` of them.
fn rate(candidates: usize, mut round: impl FnMut()) -> f64 {
    const DURATION: Duration = Duration::from_millis(200);
    const ROUNDS_BETWEEN_LOOKS_AT_THE_CLOCK: usize = 64;
    let start = Instant::now();
    let mut done = 0;
    while start.elapsed() < DURATION {
        for _ in 0..ROUNDS_BETWEEN_LOOKS_AT_THE_CLOCK {
            round();
            done += candidates;
        }
    }
    done as f64 / start.elapsed().as_secs_f64()
}

/// Each result is also hashed, as the bank does.
fn kernel_rate<L: Lane>(ops: &[Op], width: Width, operands: &[Batch<u128>; 2]) -> f64 {
    let kernel = Kernel::<L>::fastest();
    let [a, b] = operands.map(|batch| batch.map(L::of));
    let mut result = [L::ZERO; BATCH_SIZE];
    rate(ops.len(), || {
        for &op in ops {
            kernel.map(op, width, width, [black_box(&a), &b, &b], &mut result);
            black_box(kernel.digest(&result));
        }
    })
}

fn interpreter_rate(ops: &[Op], width: Width, [a, b]: &[Batch<u128>; 2]) -> f64 {
    let program = |&op: &Op| {
        let mut dag = Dag::default();
        let operands = [dag.input(width, 0), dag.input(width, 1)];
        let root = dag.op(op, &operands);
        Program::straight(dag, vec![Input::plain("a", width), Input::plain("b", width)], root)
    };
    let programs: Vec<Program> = ops.iter().map(program).collect();
    let mut interpreters: Vec<Interpreter> = programs.iter().map(Interpreter::new).collect();
    rate(ops.len(), || {
        for interpreter in &mut interpreters {
            for lane in 0..BATCH_SIZE {
                black_box(interpreter.run(&[Some(a[lane]), Some(b[lane])], |_| 0));
            }
        }
    })
}

/// The rates of the tuned path and of the interpreter.
fn throughput(width: Width) -> (f64, f64) {
    let is_measured = |op: &Op| {
        op.arity() == 2 && !op.is_division() && !op.is_mul24() && !op.is_bit_instruction() && op.accepts(width, width)
    };
    let ops: Vec<Op> = Op::pure().filter(is_measured).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut draw = || std::array::from_fn(|_| random::value(&mut rng, width));
    let operands = [draw(), draw()];
    let tuned = with_lane!(width, L => kernel_rate::<L>(&ops, width, &operands));
    (tuned, interpreter_rate(&ops, width, &operands))
}

fn main() {
    for width in [8, 16, 32, 64].map(Width::of) {
        let (tuned, plain) = throughput(width);
        let (millions, interpreted) = (tuned / 1e6, plain / 1e6);
        println!(
            "{width}: {millions:.1} million candidates a second, interpreted {interpreted:.2}: {:.0} times",
            tuned / plain
        );
    }
}
