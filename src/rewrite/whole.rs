//! Optimizing a function of loop-free scalar logic as one term.

use super::editor::NewText;
use super::job::Job;
use super::partition::Partition;
use super::settle::{Placement, Solved, Written, settle};
use super::splice::{DeadCode, Rewrite, forget_split_pairs, replace_body, splice};
use super::{Item, Win};
use crate::check::{Hints, Rejection, check_edit};
use crate::engine::solve::Region;
use crate::ir::IdMap;
use crate::llvm::{Block, Value};
use crate::lower::Whole;
use crate::prove::{Methods, Prover};

struct AsBody<'j> {
    job: &'j Job<'j>,
    whole: &'j Whole,
}

impl Placement for AsBody<'_> {
    type Cut = ();
    type Text = NewText;

    fn changes_timing(&self, solved: &Solved<()>) -> bool {
        self.job.changes_timing(Some(self.job.function), &solved.win)
    }

    fn write(&self, solved: &mut Vec<Solved<()>>, _: u32) -> Option<Written<NewText>> {
        let win = &mut solved[0].win;
        Some(Written { text: self.job.with_body(self.whole, win)?, applied: vec![0], cost: win.cost_after })
    }

    fn work_for_check(&self, _: usize) -> u64 {
        self.job.solver.effort.allowance().lone_check.of(self.job.function.values.len())
    }

    fn check(
        &self,
        _: &[Solved<()>],
        written: &Written<NewText>,
        prover: &mut Prover,
    ) -> Result<Vec<Methods>, Rejection> {
        check_edit(self.job.module, self.job.function, &written.text.text, &Hints::Whole, prover)
    }

    fn second_try(&self, Solved { win, .. }: &Solved<()>, _: bool) -> Option<Solved<()>> {
        let Job { solver, dialect, .. } = *self.job;
        let work = solver.effort.allowance().whole.of(win.region.instruction_count());
        let outcome = solver.solve_confirmed(&win.region, dialect, work);
        Some(Solved { cut: (), win: Win::of(&win.region, &outcome, win.place.clone())? })
    }
}

impl Job<'_> {
    /// The function with a win's code for its body, unless that is no cheaper once it is counted.
    fn with_body(&self, whole: &Whole, win: &mut Win) -> Option<NewText> {
        let function = self.function;
        let is_one_block = function.blocks.len() == 1;
        // Where two values have one term, the earlier is used.
        let usable = function.values.keys().rev().filter(|&value| is_one_block || function[value].is_parameter());
        let mut existing: IdMap<Value> = usable.filter_map(|value| Some((*whole.terms.get(&value)?, value))).collect();
        forget_split_pairs(&win.result, &[], &mut existing);
        if !is_one_block {
            let names = existing.iter().filter_map(|(&id, &value)| Some((id, function[value].name.clone()?))).collect();
            return Some(replace_body(self.module, function, 0, |editor| {
                let mut lines = Vec::new();
                let results = editor.write_roots(&win.result, names, None, &mut lines);
                lines.push(format!("ret {} {}", win.result.width(), results[0]));
                lines
            }));
        }
        let rewrite =
            Rewrite { root: function.blocks[Block::ENTRY].terminator, program: &win.result, existing: &existing };
        let spliced = splice(self.module, &Partition::of(function), &[rewrite], self.dialect, DeadCode::Remove);
        if self.dialect.target.is_additive() {
            win.cost_after = spliced.cost;
        }
        if win.is_forced || win.cost_after < win.cost_before { Some(spliced.new) } else { None }
    }

    pub(super) fn as_a_whole(&self, whole: &Whole, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        let region = Region { program: whole.program.clone(), free: Vec::new(), counted: item.cost_before };
        let outcome = self.solver.solve(&region, self.dialect);
        (item.cost_before, item.cost_after) = (outcome.before, outcome.before);
        let place = self.place(function.reachable().rev().filter(|&value| function[value].is_logic));
        item.note(&region, &outcome, &place);
        let solved = Win::of(&region, &outcome, place).map(|win| Solved { cut: (), win });
        let new = settle(self.solver, &AsBody { job: self, whole }, Vec::from_iter(solved), item);
        item.note_wishes(&region, &outcome);
        let new = new?;
        item.program = Some((item.wins[0].result.clone(), Vec::new()));
        Some(new)
    }
}
