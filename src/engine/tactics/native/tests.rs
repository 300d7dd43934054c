//! Each operator's circuit and diagram against the interpreter, on every input at small widths.

use super::bdd::{self, Order};
use super::circuit::{Circuit, Gate, Wire};
use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, Node, Op, Width, lane};
use crate::prove::{Answer, Claim};
use cranelift_entity::SecondaryMap;

/// An operator at one type.
#[derive(Clone, Copy, Debug)]
struct Operation {
    op: Op,
    from: Width,
    to: Width,
}

impl Operation {
    /// Every operator with operands of these widths, and with each kind of result that it has.
    fn all(widths: &[u32]) -> Vec<Operation> {
        let mut all = Vec::new();
        for op in Op::pure() {
            for from in widths.iter().map(|&bits| Width::of(bits)) {
                let mut results = vec![Width::BOOL, Width::of(2), from, Width::of(from.bits() + 3)];
                results.sort_unstable();
                results.dedup();
                all.extend(results.into_iter().filter(|&to| op.accepts(from, to)).map(|to| Operation { op, from, to }));
            }
        }
        all
    }

    fn operand_widths(self) -> Vec<Width> {
        let width = |position: usize| if self.op == Op::Select && position == 0 { Width::BOOL } else { self.from };
        (0..self.op.arity()).map(width).collect()
    }

    fn every_input(self) -> Vec<[u128; 3]> {
        let mut inputs = vec![[0; 3]];
        for (position, width) in self.operand_widths().into_iter().enumerate() {
            let with_value = |mut input: [u128; 3], value: u128| {
                input[position] = value;
                input
            };
            inputs = inputs
                .iter()
                .flat_map(|&input| (0..=width.mask()).map(move |value| with_value(input, value)))
                .collect();
        }
        inputs
    }

    /// The operation on inputs, but for a constant last operand if one is given.
    fn term(self, dag: &mut Dag, last: Option<u128>) -> Id {
        let widths = self.operand_widths().into_iter().enumerate();
        let mut args: Vec<Id> = widths.map(|(number, width)| dag.input(width, number)).collect();
        if let Some(value) = last {
            args[self.op.arity() - 1] = dag.constant(self.from, value);
        }
        dag.add(Node::new(self.op, self.to, &args))
    }

    /// A circuit whose differences are the bits of the result. Nothing is folded, so constants reach the gates.
    fn circuit(self, last: Option<u128>) -> Circuit {
        let mut dag = Dag::default();
        let result = self.term(&mut dag, last);
        let zero = dag.constant(self.to, 0);
        Circuit::of(&Goal::literal(&Claim::new(&dag, &self.operand_widths(), &[], result, zero)), 100_000).unwrap()
    }

    fn value(self, input: [u128; 3]) -> u128 {
        lane::evaluate(self.op, self.from, self.to, input)
    }
}

fn simulate(circuit: &Circuit, input: [u128; 3]) -> u128 {
    let mut values = SecondaryMap::new();
    let read = |values: &SecondaryMap<_, bool>, wire: Wire| values[wire.node()] != wire.is_negated();
    for (id, gate) in &circuit.gates {
        values[id] = match gate {
            Gate::False => false,
            Gate::Input(bit) => input[bit.input] >> bit.position & 1 == 1,
            Gate::Ite(ite) => read(&values, if read(&values, ite.condition) { ite.yes } else { ite.no }),
        };
    }
    circuit.differences.iter().enumerate().map(|(bit, &wire)| u128::from(read(&values, wire)) << bit).sum()
}

#[test]
fn each_circuit_agrees_with_the_interpreter_on_every_input() {
    let mut operations = Operation::all(&[1, 2, 3, 4, 5]);
    // A byte swap needs this many bits.
    operations.push(Operation { op: Op::Bswap, from: Width::of(16), to: Width::of(16) });
    for operation in operations {
        let circuit = operation.circuit(None);
        for input in operation.every_input() {
            assert_eq!(simulate(&circuit, input), operation.value(input), "{operation:?} on {input:?}");
        }
    }
}

/// A constant operand takes other paths: fewer rows of a product, a narrower remainder, fewer stages of a shift.
#[test]
fn each_circuit_with_a_constant_operand_agrees_with_the_interpreter() {
    for operation in Operation::all(&[3, 7]).into_iter().filter(|operation| operation.op.arity() == 2) {
        for constant in 0..=operation.from.mask() {
            let circuit = operation.circuit(Some(constant));
            for input in (0..=operation.from.mask()).map(|value| [value, constant, 0]) {
                assert_eq!(simulate(&circuit, input), operation.value(input), "{operation:?} on {input:?}");
            }
        }
    }
}

/// The claim that an operation is its table of values, with the entry for `wrong` changed if that is given.
fn claim_of_table(operation: Operation, wrong: Option<[u128; 3]>) -> Goal {
    let mut dag = Dag::default();
    let widths = operation.operand_widths();
    let result = operation.term(&mut dag, None);
    let mut table = dag.constant(operation.to, 0);
    for input in operation.every_input() {
        let mut is_here = dag.truth(true);
        for (number, &width) in widths.iter().enumerate() {
            let operand = dag.input(width, number);
            let matches = dag.op_constant(Op::Eq, operand, input[number]);
            is_here = dag.op(Op::And, &[is_here, matches]);
        }
        let entry = dag.constant(operation.to, operation.value(input) ^ u128::from(wrong == Some(input)));
        table = dag.op(Op::Select, &[is_here, entry, table]);
    }
    Goal::folded(&Claim::new(&dag, &widths, &[], result, table))
}

#[test]
fn each_diagram_is_the_interpreters_table_and_finds_one_wrong_entry() {
    let mut rng = fastrand::Rng::with_seed(5);
    for operation in Operation::all(&[1, 2, 3]) {
        for order in [Order::Interleaved, Order::DepthFirst] {
            let decide = |claim: Goal| {
                let circuit = Circuit::of(&claim, 100_000).unwrap();
                bdd::decide(&claim, &circuit, order, &[], &mut 1_000_000)
            };
            assert!(matches!(decide(claim_of_table(operation, None)), Answer::Proved(_)), "{operation:?}");
            let wrong = rng.choice(operation.every_input()).unwrap();
            let expected = Answer::Refuted(vec![wrong[..operation.op.arity()].to_vec()]);
            assert_eq!(decide(claim_of_table(operation, Some(wrong))), expected, "{operation:?}");
        }
    }
}
