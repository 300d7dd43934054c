//! How many candidates a second the tuned path evaluates, beside the plain interpreter.

use crate::ir::interpret::Interpreter;
use crate::ir::{BATCH_SIZE, Batch, Dag, Input, Kernel, Lane, Op, Program, Width, random, with_lane};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Calls `batch`, which evaluates `size` candidates, for a fifth of a second, and returns candidates a second.
fn rate(size: usize, mut batch: impl FnMut()) -> f64 {
    let (start, mut done) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(200) {
        (0..64).for_each(|_| batch());
        done += 64 * size;
    }
    done as f64 / start.elapsed().as_secs_f64()
}

/// The rates of the tuned path and of the interpreter. A candidate is one of the binary operators that the bank
/// enumerates, other than a division, on one batch of samples; the tuned path also hashes the result, as the bank does.
pub(crate) fn throughput(width: Width) -> (f64, f64) {
    let ops: Vec<Op> = Op::pure()
        .filter(|op| op.arity() == 2 && !op.is_division() && !op.is_mul24() && op.accepts(width, width))
        .collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b]: [Batch<u128>; 2] = std::array::from_fn(|_| std::array::from_fn(|_| random::value(&mut rng, width)));
    let tuned = with_lane!(width, L => {
        let (kernel, a, b, mut out) = (Kernel::<L>::fastest(), a.map(L::of), b.map(L::of), [L::ZERO; BATCH_SIZE]);
        rate(ops.len(), || ops.iter().for_each(|&op| {
            kernel.map(op, width, width, [black_box(&a), &b, &b], &mut out);
            black_box(kernel.digest(&out));
        }))
    });
    let program = |&op: &Op| {
        let mut dag = Dag::default();
        let operands = [0, 1].map(|at| dag.input(width, at));
        let root = dag.op(op, &operands);
        Program::straight(dag, vec![Input::plain("a", width), Input::plain("b", width)], root)
    };
    let programs: Vec<Program> = ops.iter().map(program).collect();
    let mut interpreters: Vec<Interpreter> = programs.iter().map(Interpreter::new).collect();
    let plain = rate(ops.len(), || {
        for (interpreter, lane) in interpreters.iter_mut().map(|interpreter| (interpreter, 0..BATCH_SIZE)) {
            for lane in lane {
                black_box(interpreter.run(&[Some(a[lane]), Some(b[lane])], |_| 0));
            }
        }
    });
    (tuned, plain)
}
