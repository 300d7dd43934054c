//! A function with loops or locals, as the closed form of all that it computes.

use super::editor::NewText;
use super::function::Job;
use super::splice::replace_body;
use super::{Item, Win};
use crate::check::{self, Hints, Rejection, Side, check_edit};
use crate::ir::IdMap;
use crate::llvm::{Kind, Value};
use crate::prove::{Meter, Prover};
use crate::solve::Region;

/// The most instructions that a function may have before it is unrolled, and the most terms after.
const MAX_INSTRUCTIONS: usize = 150;
const MAX_TERMS: usize = 5000;
/// The work that goes into finding a bound, and into the proof of a closed form, in the units of a [`Meter`].
const BOUND_WORK: u64 = 200_000;
const PROOF_WORK: u64 = 1_000_000;

impl Job<'_> {
    /// Whether the function's only effects may be on its own locals, and it has a loop or a local to see through.
    fn is_worth_unrolling(&self) -> bool {
        let function = self.function;
        let is_local = |value: Value| matches!(function[value].kind, Kind::Alloca { .. });
        let is_seen_through = |value: Value| match function[value].kind {
            Kind::Load { .. } | Kind::Store { .. } | Kind::Gep(_) | Kind::Alloca { .. } | Kind::Debug => true,
            _ => function[value].is_logic || function.is_scalar_control(value),
        };
        function.values.len() <= MAX_INSTRUCTIONS
            && function.return_type.width().is_some()
            && function.parameters().all(|parameter| function[parameter].width().is_some())
            && function.reachable().all(is_seen_through)
            && (function.cfg.has_loop() || function.reachable().any(is_local))
    }

    /// The function without its loops and locals, if that is shorter than it is now. A loop that runs at all takes at
    /// least as long as its text, so that is never slower by the count.
    pub(super) fn as_closed_form(&self, item: &mut Item) -> Option<NewText> {
        if !self.is_worth_unrolling() {
            return None;
        }
        let function = self.function;
        let mut prover = Prover::default();
        prover.meter = Meter::with_limit(BOUND_WORK);
        let mut program = check::unrolled(Side { module: self.module, function }, &mut prover).ok()?;
        if program.dag.len() > MAX_TERMS {
            return None;
        }
        let mut parameters: IdMap<Value> = IdMap::default();
        for (at, (input, parameter)) in program.inputs.iter_mut().zip(function.parameters()).enumerate() {
            input.may_be_undef = !input.noundef;
            parameters.insert(program.dag.input(input.width, at), parameter);
        }
        let region = Region { program, free: Vec::new(), counted: item.before };
        let outcome = self.optimizer.solve_unrolled(&region, self.dialect, function.values.len());
        item.work += outcome.work;
        let place = self.place(function.reachable().rev().filter(|&value| function[value].is_logic));
        let win = Win::of(&region, &outcome, place)?;
        let new = replace_body(self.module, function, &win.result, &parameters);

        let mut prover = self.optimizer.prover.clone();
        prover.meter = Meter::with_limit(self.optimizer.effort.scaled(PROOF_WORK));
        match check_edit(self.module, function, &new.text, &Hints::Unrolled, &mut prover) {
            Ok(proofs) => {
                item.after = win.after;
                item.program = Some((win.result.clone(), Vec::new()));
                item.wins.push(Win { methods: proofs[0], before: item.before, ..win });
                return Some(new);
            }
            Err(Rejection::Unproved(_)) => item.note_unconfirmed(),
            Err(Rejection::Wrong(reason)) => item.fail(&reason),
        }
        None
    }
}
