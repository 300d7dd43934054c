//! What a rule's translation means in Cranelift, and the proof that it is right.
//!
//! Terms over constants are worked out while Cranelift compiles, by code that gives them their values in the rule. All
//! other operators become instructions.

use super::{Refusal, stored};
use crate::engine::rules::{Instance, Rule};
use crate::engine::tactics::quick_prover;
use crate::ir::{Dag, Id, IdMap, IdSet, Node, Op, Signature, Width};
use crate::prove::{Answer, Budget, Claim};

/// Adds the instruction for a node whose operands are as Cranelift stores them. `from` is their width in the rule.
fn add_instruction(dag: &mut Dag, node: Node, from: Width) -> Id {
    let [a, b, c] = node.operands;
    let width = stored(node.width);
    match node.op {
        Op::Shl | Op::LShr | Op::AShr => {
            let amount = dag.op_constant(Op::And, b, width.value() - 1);
            dag.op(node.op, &[a, amount])
        }
        Op::Select => {
            let is_set = dag.op_constant(Op::Ne, a, 0);
            dag.op(Op::Select, &[is_set, b, c])
        }
        // `bmask`.
        Op::SExt if from == Width::BOOL => {
            let is_set = dag.op_constant(Op::Ne, a, 0);
            dag.resize(is_set, width, Op::SExt)
        }
        Op::ZExt | Op::SExt | Op::Trunc => dag.resize(a, width, node.op),
        op if op.signature() == Signature::Predicate => {
            let truth = dag.op(op, &[a, b]);
            dag.resize(truth, width, Op::ZExt)
        }
        _ => dag.add(Node { width, ..node }),
    }
}

/// Proves the translation at one choice of types. It takes for granted that constant amounts are below the width, and
/// the translation's text checks that.
pub(super) fn prove(rule: &Rule, instance: &Instance) -> Result<(), Refusal> {
    let mut dag = instance.dag.clone();
    let mut widths = instance.variables.clone();
    let mut assumed: Vec<Id> = instance.guard.into_iter().collect();
    let mut constants = IdSet::default();
    let mut stored_values: IdMap<Id> = IdMap::default();
    for id in dag.cone(&[instance.lhs, instance.rhs]) {
        let node = dag[id];
        let is_constant = match node.op {
            Op::Input => rule.is_constant(node.imm as usize),
            _ => node.args().iter().all(|operand| constants.contains(operand)),
        };
        let value = if is_constant {
            constants.insert(id);
            dag.resize(id, stored(node.width), Op::ZExt)
        } else if node.op == Op::Input {
            // Nothing says that a byte which the rule takes for a truth value is 0 or 1.
            widths.push(stored(node.width));
            dag.input(stored(node.width), widths.len() - 1)
        } else {
            if node.op.is_shift() && constants.contains(&node.operands[1]) {
                assumed.push(dag.op_constant(Op::Ult, node.operands[1], node.width.value()));
            }
            let from = dag.operand_width(&node);
            add_instruction(&mut dag, node.map(|operand| stored_values[&operand]), from)
        };
        stored_values.insert(id, value);
    }
    let claim = Claim::new(&dag, &widths, &assumed, stored_values[&instance.lhs], stored_values[&instance.rhs]);
    match quick_prover().decide(&claim, Budget::Normal) {
        Answer::Proved(_) => Ok(()),
        Answer::Refuted(_) => Err("it is wrong where shift amounts are masked and a truth value is any byte".into()),
        Answer::Unknown => Err("it was not proved again within the budget".into()),
    }
}
