//! Lower bounds against brute force, which shares nothing with them but the operators' meaning.

use super::{Enumerator, Operator, Space, Spec};
use crate::engine::tactics::quick_prover;
use crate::ir::{Dag, Id, Op, Width, lane};
use crate::prove::Budget;
use rustc_hash::FxHashMap;

type Table = Vec<u8>;

/// A program, as the operator and the operands' places for each instruction.
type Listing = Vec<(Op, usize, usize)>;

/// For each function that some program of up to `length` instructions computes, a shortest one.
fn brute_force(width: Width, ops: &[Op], leaves: Vec<Table>, length: usize) -> FxHashMap<Table, Listing> {
    let mut shortest: FxHashMap<Table, Listing> = leaves.iter().map(|leaf| (leaf.clone(), Vec::new())).collect();
    let mut pending = vec![(leaves, Listing::new())];
    while let Some((values, listing)) = pending.pop() {
        for (a, b) in (0..values.len()).flat_map(|a| (0..values.len()).map(move |b| (a, b))) {
            for &op in ops {
                let apply = |(&x, &y): (&u8, &u8)| lane::binary(op, width, x.into(), y.into()) as u8;
                let table: Table = values[a].iter().zip(&values[b]).map(apply).collect();
                let longer = [&listing[..], &[(op, a, b)]].concat();
                if longer.len() < length {
                    pending.push(([&values[..], std::slice::from_ref(&table)].concat(), longer.clone()));
                }
                if shortest.get(&table).is_none_or(|known| known.len() > longer.len()) {
                    shortest.insert(table, longer);
                }
            }
        }
    }
    shortest
}

fn check(bits: u32, inputs: usize, ops: &[Op], constants: Option<&[u64]>, length: usize) {
    let width = Width::of(bits);
    let listed: Vec<u64> = constants.map_or((0..1 << bits).collect(), <[u64]>::to_vec);
    let rows = 0..1usize << (bits as usize * inputs);
    let of_input =
        |at: usize| rows.clone().map(|row| (row >> (bits as usize * at)) as u8 & width.mask() as u8).collect();
    let leaves = (0..inputs).map(of_input).chain(listed.iter().map(|&value| vec![value as u8; rows.len()]));
    let mut listings: Vec<Listing> = brute_force(width, ops, leaves.collect(), length).into_values().collect();
    listings.retain(|listing| !listing.is_empty());
    listings.sort();
    fastrand::Rng::with_seed(1).shuffle(&mut listings);
    for listing in listings.iter().take(120) {
        let mut dag = Dag::default();
        let mut values: Vec<Id> = (0..inputs).map(|at| dag.input(width, at)).collect();
        values.extend(listed.iter().map(|&value| dag.constant(width, value.into())).collect::<Vec<_>>());
        for &(op, a, b) in listing {
            values.push(dag.op(op, &[values[a], values[b]]));
        }
        let widths = vec![width; inputs];
        let mut space =
            Space::of_operators(&widths, width, ops.iter().map(|&op| Operator::of(op, width, width)).collect());
        space.classes[0].has_any_constant = constants.is_none();
        space.classes[0].add_constants(constants.unwrap_or_default().iter().copied());
        let spec = Spec::of_term(&dag, &widths, &[], values[values.len() - 1]);
        let mut enumerator = Enumerator::new(space, spec, quick_prover(), Budget::Normal);
        let (bound, shortest) = enumerator.lower_bound(length as u32 + 1, u64::MAX);
        let size = shortest.map(|term| enumerator.terms.size(term) as usize);
        assert_eq!((bound as usize, size), (listing.len(), Some(listing.len())), "{listing:?}");
        assert!(constants.is_none() || enumerator.find(u32::MAX, 1_000_000).is_some(), "{listing:?}");
    }
}

#[test]
fn the_bound_over_listed_constants_is_the_true_minimum() {
    check(3, 2, &[Op::Add, Op::And, Op::Xor, Op::LShr], Some(&[1]), 3);
    check(4, 1, &[Op::Sub, Op::Or, Op::AShr], Some(&[3]), 4);
}

#[test]
fn the_bound_over_any_constants_is_the_true_minimum() {
    check(4, 1, &[Op::Sub, Op::Mul, Op::And, Op::LShr, Op::UDiv], None, 2);
    check(3, 1, &[Op::Add, Op::Or, Op::AShr], None, 3);
}

/// Most samples cannot tell the inner values of its shortest program from constants.
#[test]
fn a_function_that_is_nearly_its_input_gets_no_false_bound() {
    let (width, mut dag) = (Width::I32, Dag::default());
    let x = dag.input(width, 0);
    let is_odd_one = dag.op_constant(Op::Eq, x, 0x1234_5678);
    let flip = dag.resize(is_odd_one, width, Op::ZExt);
    let root = dag.op(Op::Xor, &[x, flip]);
    let operators = [(Op::Eq, width, Width::BOOL), (Op::ZExt, Width::BOOL, width), (Op::Xor, width, width)];
    let mut space =
        Space::of_operators(&[width], width, operators.map(|(op, from, to)| Operator::of(op, from, to)).to_vec());
    space.classes.iter_mut().for_each(|class| class.has_any_constant = false);
    space.classes[0].add_constants([0x1234_5678]);
    let mut enumerator =
        Enumerator::new(space, Spec::of_term(&dag, &[width], &[], root), quick_prover(), Budget::Normal);
    assert_eq!(enumerator.lower_bound(5, u64::MAX).0, 3);
}
