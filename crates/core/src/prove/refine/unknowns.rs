//! Unknown functions, such as what memory holds, as variables.
//!
//! Each application gets a variable. On its own that forgets that equal operands give equal values, which can only lose
//! a proof. To be exact, an application first looks for an earlier one with an equal operand (Ackermann's reduction).

use crate::ir::{Dag, Id, Op, Width};

#[derive(Clone)]
struct Application {
    function: u128,
    operand: Id,
    variable: Id,
    value: Id,
}

/// The value of an unknown function at one operand, in a counterexample.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub function: u128,
    pub operand: u128,
    pub value: u128,
}

#[derive(Clone)]
pub(super) struct Unknowns {
    pub is_exact: bool,
    applications: Vec<Application>,
}

/// A new variable of a claim whose variables have `widths`.
pub(super) fn variable(dag: &mut Dag, widths: &mut Vec<Width>, width: Width) -> Id {
    widths.push(width);
    dag.input(width, widths.len() - 1)
}

/// Whether two terms are equal. Addresses are mostly a base plus a constant, so two bases are compared only once.
fn equal(dag: &mut Dag, a: Id, b: Id) -> Id {
    let [(first, left), (second, right)] = [a, b].map(|term| match (dag[term].op, dag[term].operands) {
        (Op::Add, [base, offset, _]) if dag[offset].op == Op::Const => (base, dag[offset].imm),
        _ => (term, 0),
    });
    let difference = dag.fold_op(Op::Sub, &[first, second]);
    dag.fold_constant(Op::Eq, difference, right.wrapping_sub(left))
}

impl Unknowns {
    /// Applications at different terms have nothing to do with one another.
    pub fn independent() -> Unknowns {
        Unknowns { is_exact: false, applications: Vec::new() }
    }

    pub fn exact() -> Unknowns {
        Unknowns { is_exact: true, applications: Vec::new() }
    }

    pub fn apply(&mut self, dag: &mut Dag, widths: &mut Vec<Width>, function: u128, operand: Id, width: Width) -> Id {
        let earlier = self.applications.iter().filter(|earlier| earlier.function == function);
        if let Some(same) = earlier.clone().find(|earlier| earlier.operand == operand) {
            return same.value;
        }
        let own = variable(dag, widths, width);
        let mut value = own;
        if self.is_exact {
            for earlier in earlier.rev() {
                let is_same = equal(dag, operand, earlier.operand);
                value = dag.fold_op(Op::Select, &[is_same, earlier.variable, value]);
            }
        }
        self.applications.push(Application { function, operand, variable: own, value });
        value
    }

    /// The variables of the applications.
    pub fn variables(&self) -> impl Iterator<Item = Id> {
        self.applications.iter().map(|application| application.variable)
    }

    /// The functions that the values of a DAG's nodes give. `None` if one has two values at one operand.
    pub fn samples(&self, values: &[u128]) -> Option<Vec<Sample>> {
        let mut samples: Vec<Sample> = Vec::new();
        for &Application { function, operand, value, .. } in &self.applications {
            let (operand, value) = (values[operand.index()], values[value.index()]);
            match samples.iter().find(|sample| (sample.function, sample.operand) == (function, operand)) {
                Some(earlier) if earlier.value != value => return None,
                Some(_) => {}
                None => samples.push(Sample { function, operand, value }),
            }
        }
        Some(samples)
    }
}
