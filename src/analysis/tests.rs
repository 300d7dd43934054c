//! Every transfer function on every abstract input of a few bits: for soundness, and separately for precision.

use super::*;
use crate::ir::{Dag, Flags, Interval, Node, Op, Signature, Width, lane, random};

fn values(width: Width) -> impl Iterator<Item = u128> + Clone {
    0..=width.mask()
}

fn all_known(width: Width) -> Vec<(Known<Bits>, Vec<u128>)> {
    let pairs = values(width)
        .flat_map(|zeros| values(width).map(move |ones| (zeros, ones)))
        .filter(|(zeros, ones)| zeros & ones == 0);
    let known = pairs.map(|(zeros, ones)| Known { zeros: Bits::new(width, zeros), ones: Bits::new(width, ones) });
    known.map(|known| (known, values(width).filter(|&value| known.admits(Bits::new(width, value))).collect())).collect()
}

fn all_ranges(order: Order, width: Width) -> Vec<(Range<Bits>, Vec<u128>)> {
    let ranges = values(width)
        .flat_map(|min| values(width).map(move |max| Range { min: Bits::new(width, min), max: Bits::new(width, max) }));
    let members = |range: Range<Bits>| {
        values(width).filter(|&value| order.admits(range, Bits::new(width, value))).collect::<Vec<_>>()
    };
    ranges.map(|range| (range, members(range))).filter(|(_, members)| !members.is_empty()).collect()
}

/// The operators that exist at small widths, each with its operands' and its result's width.
fn shapes() -> impl Iterator<Item = (Op, Width, Width)> {
    Op::pure().filter_map(|op| {
        let from = Width::of(if op.arity() == 3 { 2 } else { 3 });
        let results =
            [from, Width::BOOL, Width::of(4)].into_iter().skip(usize::from(op.signature() == Signature::Cast));
        results.into_iter().find(|&to| op.accepts(from, to)).map(|to| (op, from, to))
    })
}

/// Calls `check` with each choice of abstract operands, and every tuple of values that they admit.
fn each_input<T: Copy>(
    op: Op,
    from: Width,
    all: impl Fn(Width) -> Vec<(T, Vec<u128>)>,
    mut check: impl FnMut([T; 3], &[[u128; 3]]),
) {
    let choices = [0, 1, 2].map(|at| {
        let mut choices = all(if op == Op::Select && at == 0 { Width::BOOL } else { from });
        choices.truncate(if at < op.arity() { usize::MAX } else { 1 });
        choices.iter_mut().for_each(|(_, members)| members.truncate(if at < op.arity() { usize::MAX } else { 1 }));
        choices
    });
    for (a, b, c) in choices[0]
        .iter()
        .flat_map(|a| choices[1].iter().map(move |b| (a, b)))
        .flat_map(|(a, b)| choices[2].iter().map(move |c| (a, b, c)))
    {
        let tuples: Vec<[u128; 3]> =
            a.1.iter().flat_map(|&a| b.1.iter().flat_map(move |&b| c.1.iter().map(move |&c| [a, b, c]))).collect();
        check([a.0, b.0, c.0], &tuples);
    }
}

#[test]
fn known_bits_admit_every_result() {
    for (op, from, to) in shapes() {
        each_input(op, from, all_known, |known, tuples| {
            let result = known::transfer(op, to, known);
            assert!(
                tuples.iter().all(|&tuple| result.admits(Bits::new(to, lane::evaluate(op, from, to, tuple)))),
                "{op:?} of {known:?}"
            );
        });
    }
}

#[test]
fn known_bits_are_exact_where_they_can_be() {
    use Op::*;
    for (op, from, to) in
        shapes().filter(|(op, ..)| matches!(op, And | Or | Xor | Add | Sub | Select | ZExt | SExt | Trunc | Bitreverse))
    {
        each_input(op, from, all_known, |known, tuples| {
            let results =
                tuples.iter().map(|&tuple| Known::exactly(Bits::new(to, lane::evaluate(op, from, to, tuple))));
            assert_eq!(Some(known::transfer(op, to, known)), results.reduce(Known::join), "{op:?} of {known:?}");
        });
    }
}

#[test]
fn ranges_admit_every_result() {
    for ((op, from, to), order) in shapes().flat_map(|shape| [(shape, UNSIGNED), (shape, SIGNED)]) {
        each_input(
            op,
            from,
            |width| all_ranges(order, width),
            |ranges, tuples| {
                let result = order.transfer(op, to, ranges);
                assert!(
                    tuples
                        .iter()
                        .all(|&tuple| order.admits(result, Bits::new(to, lane::evaluate(op, from, to, tuple)))),
                    "{op:?} of {ranges:?}"
                );
            },
        );
    }
}

#[test]
fn ranges_are_exact_for_monotone_operators() {
    use Op::*;
    let exact = [
        (UNSIGNED, [UMin, UMax, UAddSat, USubSat, Ult, Ule, ZExt]),
        (SIGNED, [SMin, SMax, SAddSat, SSubSat, Slt, Sle, SExt]),
    ];
    for (order, ops) in exact {
        for (op, from, to) in shapes().filter(|(op, ..)| ops.contains(op)) {
            each_input(
                op,
                from,
                |width| all_ranges(order, width),
                |ranges, tuples| {
                    let results =
                        tuples.iter().map(|&tuple| Range::exactly(Bits::new(to, lane::evaluate(op, from, to, tuple))));
                    assert_eq!(
                        Some(order.transfer(op, to, ranges)),
                        results.reduce(|a, b| order.join(a, b)),
                        "{op:?} of {ranges:?}"
                    );
                },
            );
        }
    }
}

#[test]
fn bits_that_are_not_demanded_change_nothing() {
    for (op, from, to) in shapes() {
        each_input(op, from, all_known, |known, tuples| {
            for demand in values(to) {
                let masks = demanded::transfer(op, Bits::new(to, demand), known).map(|mask| mask.value);
                for (&tuple, flips) in
                    tuples.iter().zip([[u128::MAX; 3], [5, 2, 1], [2, 7, 0], [1, 0, 3]].into_iter().cycle())
                {
                    let changed =
                        std::array::from_fn(|at| tuple[at] ^ (flips[at] & !masks[at] & known[at].ones.width().mask()));
                    let [before, after] = [tuple, changed].map(|tuple| lane::evaluate(op, from, to, tuple) & demand);
                    assert_eq!(before, after, "{op:?} of {tuple:?} and {changed:?}, for {demand:#b}");
                }
            }
        });
    }
}

#[test]
fn demand_is_narrow_where_it_can_be() {
    let (width, bits) = (Width::of(16), |value| Bits::new(Width::of(16), value));
    let (open, is) = (Known::nothing(bits(0)), |value| Known::exactly(bits(value)));
    let demanded = |op, demand, known| demanded::transfer(op, bits(demand), known).map(|mask| mask.value);
    assert_eq!(demanded(Op::And, 0xff, [open, is(0x0f0f), open])[0], 0x0f);
    assert_eq!(demanded(Op::Or, 0xff, [open, is(0x0f0f), open])[0], 0xf0);
    assert_eq!(demanded(Op::Mul, 0x10, [open; 3])[0], 0x1f);
    assert_eq!(demanded(Op::Bswap, 0xf0, [open; 3])[0], 0xf000);
    assert_eq!(demanded(Op::Fshl, width.mask(), [open; 3])[2], 15);
    assert_eq!(demanded(Op::Cttz, width.mask(), [Known { ones: bits(0x20), ..open }; 3])[0], 0x3f);
    // No carry gets past a bit that is zero on both sides.
    assert_eq!(demanded(Op::Add, 0x100, [Known { zeros: bits(0x10), ..open }; 3])[0], 0x1f0);
    assert_eq!(demanded::by_flag(Op::Shl, Flags::NUW, [open, is(4), open])[0].value, 0xf000);
}

#[test]
fn combined_facts_admit_sampled_results_at_every_size() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (op, _) in Op::pure().flat_map(|op| (0..300).map(move |round| (op, round))) {
        let [from, other] = [0; 2].map(|_| Width::of([1, 7, 16, 32, 33, 64, 128][rng.usize(..7)]));
        let Some(to) = [from, Width::BOOL, other].into_iter().rfind(|&to| op.accepts(from, to)) else { continue };
        let operands = [0, 1, 2].map(|at| {
            let width = if op == Op::Select && at == 0 { Width::BOOL } else { from };
            let [value, other, below] = [0; 3].map(|_| random::value(&mut rng, width));
            let around = Facts::within(width, Interval { low: value.saturating_sub(below), high: value.max(other) });
            (value, Facts::exactly(width, value).join(&Facts::exactly(width, other)).meet(&around))
        });
        let facts = Facts::of(&Node::new(op, to, &[0, 1, 2]), &<Dag>::default(), |at| operands[at].1);
        let result = lane::evaluate(op, from, to, operands.map(|operand| operand.0));
        assert!(facts.to_constraints().admits(to, result), "{op:?} of {operands:?}");
    }
}
