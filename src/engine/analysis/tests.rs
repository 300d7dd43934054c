//! Every transfer function on every abstract input of a few bits: for soundness, and separately for precision.

use super::*;
use crate::ir::{Dag, Flags, Interval, Node, Op, Width, lane, random};

fn values(width: Width) -> impl Iterator<Item = u128> + Clone {
    0..=width.mask()
}

/// An abstract value, and the values that it describes.
struct Described<T> {
    description: T,
    members: Vec<u128>,
}

fn all_pairs(width: Width) -> impl Iterator<Item = [Bits; 2]> {
    values(width).flat_map(move |a| values(width).map(move |b| [Bits::new(width, a), Bits::new(width, b)]))
}

/// The descriptions that admit some value.
fn inhabited<T: Copy>(
    width: Width,
    all: impl Iterator<Item = T>,
    admits: impl Fn(T, Bits) -> bool,
) -> Vec<Described<T>> {
    let mut described = Vec::new();
    for description in all {
        let members: Vec<u128> = values(width).filter(|&value| admits(description, Bits::new(width, value))).collect();
        if !members.is_empty() {
            described.push(Described { description, members });
        }
    }
    described
}

fn all_known(width: Width) -> Vec<Described<Known<Bits>>> {
    inhabited(width, all_pairs(width).map(|[zeros, ones]| Known { zeros, ones }), Known::admits)
}

fn all_ranges(order: Order, width: Width) -> Vec<Described<Range<Bits>>> {
    inhabited(width, all_pairs(width).map(|[min, max]| Range { min, max }), |range, value| order.admits(range, value))
}

/// An operator at small widths.
#[derive(Clone, Copy)]
struct Operation {
    op: Op,
    from: Width,
    to: Width,
}

impl Operation {
    fn all() -> impl Iterator<Item = Operation> {
        Op::pure().filter_map(|op| {
            let from = Width::of(if op.arity() == 3 { 2 } else { 3 });
            let to = [from, Width::BOOL, Width::of(4)].into_iter().find(|&to| op.accepts(from, to))?;
            Some(Operation { op, from, to })
        })
    }

    fn apply(self, operands: [u128; 3]) -> Bits {
        Bits::new(self.to, lane::evaluate(self.op, self.from, self.to, operands))
    }

    /// Calls `check` with each choice of abstract operands, and every tuple of values that they admit.
    fn for_each_input<T: Copy>(self, all: impl Fn(Width) -> Vec<Described<T>>, check: impl Fn([T; 3], &[[u128; 3]])) {
        let [firsts, seconds, thirds] = [0, 1, 2].map(|position| {
            let mut choices = all(if self.op == Op::Select && position == 0 { Width::BOOL } else { self.from });
            if position >= self.op.arity() {
                choices.truncate(1);
                choices[0].members.truncate(1);
            }
            choices
        });
        for a in &firsts {
            for b in &seconds {
                for c in &thirds {
                    check([a.description, b.description, c.description], &tuples(&a.members, &b.members, &c.members));
                }
            }
        }
    }
}

fn tuples(firsts: &[u128], seconds: &[u128], thirds: &[u128]) -> Vec<[u128; 3]> {
    let mut tuples = Vec::new();
    for &a in firsts {
        for &b in seconds {
            tuples.extend(thirds.iter().map(|&c| [a, b, c]));
        }
    }
    tuples
}

#[test]
fn known_bits_admit_every_result() {
    for operation @ Operation { op, to, .. } in Operation::all() {
        operation.for_each_input(all_known, |known, tuples| {
            let result = known::transfer(op, to, known);
            assert!(tuples.iter().all(|&tuple| result.admits(operation.apply(tuple))), "{op:?} of {known:?}");
        });
    }
}

#[test]
fn known_bits_are_exact_where_they_can_be() {
    use Op::*;
    let exact = [And, Or, Xor, Add, Sub, Select, ZExt, SExt, Trunc, Bitreverse];
    for operation @ Operation { op, to, .. } in Operation::all().filter(|operation| exact.contains(&operation.op)) {
        operation.for_each_input(all_known, |known, tuples| {
            let best = tuples.iter().map(|&tuple| Known::exactly(operation.apply(tuple))).reduce(Known::join);
            assert_eq!(Some(known::transfer(op, to, known)), best, "{op:?} of {known:?}");
        });
    }
}

#[test]
fn ranges_admit_every_result() {
    for order in [UNSIGNED, SIGNED] {
        for operation @ Operation { op, to, .. } in Operation::all() {
            let all = |width| all_ranges(order, width);
            operation.for_each_input(all, |ranges, tuples| {
                let result = order.transfer(op, to, ranges);
                assert!(
                    tuples.iter().all(|&tuple| order.admits(result, operation.apply(tuple))),
                    "{op:?} of {ranges:?}"
                );
            });
        }
    }
}

fn ranges_are_exact(order: Order, ops: &[Op]) {
    for operation @ Operation { op, to, .. } in Operation::all().filter(|operation| ops.contains(&operation.op)) {
        let all = |width| all_ranges(order, width);
        operation.for_each_input(all, |ranges, tuples| {
            let best =
                tuples.iter().map(|&tuple| Range::exactly(operation.apply(tuple))).reduce(|a, b| order.join(a, b));
            assert_eq!(Some(order.transfer(op, to, ranges)), best, "{op:?} of {ranges:?}");
        });
    }
}

#[test]
fn ranges_are_exact_for_monotone_operators() {
    use Op::*;
    ranges_are_exact(UNSIGNED, &[UMin, UMax, UAddSat, USubSat, Ult, Ule, ZExt]);
    ranges_are_exact(SIGNED, &[SMin, SMax, SAddSat, SSubSat, Slt, Sle, SExt]);
}

#[test]
fn bits_that_are_not_demanded_change_nothing() {
    const FLIPS: [[u128; 3]; 4] = [[u128::MAX; 3], [5, 2, 1], [2, 7, 0], [1, 0, 3]];
    for operation @ Operation { op, to, .. } in Operation::all() {
        operation.for_each_input(all_known, |known, tuples| {
            for demand in values(to).map(|demand| Bits::new(to, demand)) {
                let masks = demanded::transfer(op, demand, known);
                let idle = |at: usize| !masks[at].value & known[at].ones.width().mask();
                for (&tuple, flips) in tuples.iter().zip(FLIPS.iter().cycle()) {
                    let changed = std::array::from_fn(|at| tuple[at] ^ (flips[at] & idle(at)));
                    let difference = operation.apply(tuple) ^ operation.apply(changed);
                    assert!((difference & demand).is(0), "{op:?} of {tuple:?} and {changed:?}, for {demand:?}");
                }
            }
        });
    }
}

#[test]
fn demand_is_narrow_where_it_can_be() {
    let width = Width::of(16);
    let bits = |value| Bits::new(width, value);
    let open = Known::nothing(bits(0));
    let is = |value| Known::exactly(bits(value));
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
    for op in Op::pure().flat_map(|op| [op; 300]) {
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
