//! Optimizing a term that stands alone: an expression, a snippet, or a replacement in Souper's format.

use super::holes::{self, Filling};
use super::settle::{Placement, Solved, Written, settle};
use super::{Item, Status, Win};
use crate::check::Rejection;
use crate::engine::solve::{Dialect, Region, Solver};
use crate::ir::{Id, Node, Op, Program};
use crate::lang::expression::Expression;
use crate::lang::infix;
use crate::lang::souper::{self, Replacement};
use crate::prove::{Budget, Methods, Prover, Verdict};

/// A term with more operations than this is skipped.
const MAX_OPERATIONS: usize = 5000;

/// The text that a term came from. Its result is written in the same notation, read back, and proved again.
#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    /// The result is data, or is a snippet, which says just what the term does.
    Term,
    Expression(&'a Expression, infix::Settings),
    /// With the text of the replacement.
    Souper(&'a Replacement, &'a str),
}

struct Alone<'a> {
    solver: &'a Solver,
    dialect: Dialect<'a>,
    origin: Origin<'a>,
}

/// A result in Souper's own instructions: its lines, and the replacement that they complete. A last mask that keeps every
/// demanded bit is left out.
fn answered(question: &Replacement, text: &str, win: &Win) -> Option<(Vec<String>, Replacement)> {
    let mut result = win.result.clone();
    let Node { op, operands: [value, mask, _], .. } = result.dag[result.root()];
    if op == Op::And && result.dag[mask].constant().is_some_and(|mask| question.demanded & !mask == 0) {
        result.roots = vec![value];
    }
    let lines = souper::write_result(question, &souper::expressible(&result)?);
    let answered = souper::read(&format!("{text}\n{}", lines.join("\n"))).into_iter().next()?.1.ok()?;
    Some((lines, answered))
}

fn is_proved(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Proved(_) | Verdict::Vacuous)
}

/// Whether the text of a proved result is proved too. It need only refine that result, which is far easier than the input.
fn reads_back(
    expression: &Expression,
    settings: infix::Settings,
    text: &str,
    result: &Program,
    prover: &mut Prover,
) -> bool {
    let mut original = expression.clone();
    let written = original.beside(text, infix::Settings { language: Some(infix::Language::C), ..settings });
    let mut olds = [result, &original.snippet.program].into_iter();
    written.is_ok_and(|new| olds.any(|old| old.width() == new.width() && is_proved(&prover.verify(old, &new))))
}

impl Alone<'_> {
    /// Whether the text of a proved result is proved too.
    fn check_text(&self, win: &Win, lines: &[String], prover: &mut Prover) -> Result<(), Rejection> {
        match self.origin {
            Origin::Term => Ok(()),
            Origin::Expression(expression, settings) => {
                let holds = reads_back(expression, settings, &lines[0], &win.result, prover);
                if holds { Ok(()) } else { Err("the result's text, read back, is not proved".into()) }
            }
            Origin::Souper(question, text) => {
                let pair = answered(question, text, win).and_then(|(_, answered)| answered.pair());
                let holds = pair.is_some_and(|[source, target]| is_proved(&prover.verify(&source, &target)));
                if holds { Ok(()) } else { Err(Rejection::Unproved(vec![0])) }
            }
        }
    }
}

impl Placement for Alone<'_> {
    type Cut = ();
    type Text = Vec<String>;

    fn changes_timing(&self, Solved { win, .. }: &Solved<()>) -> bool {
        self.dialect.target.abilities("", "").gains_hazard(&win.region.program, &win.result, &win.region.free)
    }

    fn write(&self, solved: &mut Vec<Solved<()>>, cost: u32) -> Option<Written<Vec<String>>> {
        let win = &mut solved[0].win;
        let text = match self.origin {
            Origin::Term => Vec::new(),
            Origin::Expression(expression, settings) => vec![expression.write(&win.result, settings.width)],
            Origin::Souper(question, text) => {
                let (lines, answered) = answered(question, text, win)?;
                win.cost_after = Region::beside(answered.target?, answered.free, self.dialect.target).counted;
                lines
            }
        };
        (win.is_forced || win.cost_after < cost).then(|| Written { text, applied: vec![0], cost: win.cost_after })
    }

    fn work_for_check(&self, _: usize) -> u64 {
        u64::MAX
    }

    fn check(
        &self,
        solved: &[Solved<()>],
        written: &Written<Vec<String>>,
        prover: &mut Prover,
    ) -> Result<Vec<Methods>, Rejection> {
        let win = &solved[0].win;
        match prover.refines(&win.region.program.with_reads_marked(), &win.result.with_reads_marked(), Budget::Full) {
            Verdict::Proved(methods) => self.check_text(win, &written.text, prover).map(|()| vec![methods]),
            Verdict::Refuted(_) => Err(Rejection::Refuted),
            Verdict::Unknown | Verdict::Vacuous => Err(Rejection::Unproved(vec![0])),
        }
    }

    fn second_try(&self, first: &Solved<()>, _: bool) -> Option<Solved<()>> {
        let region = &first.win.region;
        let work = self.solver.effort.allowance().whole.of(region.instruction_count());
        let outcome = self.solver.solve_confirmed(region, self.dialect, work);
        Some(Solved { cut: (), win: Win::of(region, &outcome, None)? })
    }
}

impl Replacement {
    fn region(&self, program: &Program, dialect: Dialect) -> Region {
        Region::beside(program.clone(), self.free.clone(), dialect.target)
    }
}

impl Solver {
    /// As [`Solver::term`], for a replacement with this text. If only some bits are demanded, it is first solved under their mask.
    pub fn replacement(&self, name: &str, question: &Replacement, text: &str, dialect: Dialect) -> (Item, Vec<String>) {
        let solve = |program: &Program| {
            self.term(
                name,
                &question.region(program, dialect),
                &question.assumed,
                Origin::Souper(question, text),
                dialect,
            )
        };
        if question.demanded != question.source.width().mask() {
            let mut masked = question.source.clone();
            masked.roots = vec![masked.dag.op_constant(Op::And, masked.root(), question.demanded)];
            let (item, lines) = solve(&masked);
            if item.is_improved() {
                return (item, lines);
            }
        }
        solve(&question.source)
    }

    /// For a replacement whose result has holes, its text with constants in their places.
    pub fn completed(
        &self,
        name: &str,
        question: &Replacement,
        text: &str,
        dialect: Dialect,
    ) -> (Item, Option<String>) {
        Item::guarded(name, |item| {
            let mut prover = self.prover.started();
            let filling = holes::fill(&question.pair()?, &prover);
            item.status = Status::Skipped(match filling {
                None => "it already has a result".into(),
                Some(Filling::Impossible) => "no constants make its result right".into(),
                _ => "no constants were found for its result".into(),
            });
            let Some(Filling::Found(constants, _)) = filling else { return None };
            let literal =
                |it: &crate::check::Argument| Some((it.name.clone(), format!("{}:i{}", it.value.number()?, it.bits)));
            let new = souper::with_constants(text, &constants.iter().map(literal).collect::<Option<Vec<_>>>()?);
            let answered = souper::read(&new).into_iter().next()?.1.ok()?;
            let [source, target] = answered.pair()?;
            let Verdict::Proved(methods) = prover.verify(&source, &target) else { return None };
            let (region, result) = (answered.region(&answered.source, dialect), answered.target.clone()?);
            (item.cost_before, item.cost_after) = (region.counted, answered.region(&result, dialect).counted);
            item.wins.push(Win { methods, ..Win::new(region, result, item.cost_before, item.cost_after) });
            item.status = Status::Improved;
            Some(new)
        })
    }

    /// As [`Solver::term`], for a program that has no text and shares no value.
    pub fn program(&self, name: &str, program: &Program, assumed: &[Id], dialect: Dialect) -> Item {
        self.term(name, &Region::of(program.clone(), dialect.target), assumed, Origin::Term, dialect).0
    }

    /// `assumed` is the part of the region's requirements that the result may keep. If it improves, this also gives the
    /// lines of the result in the notation of its origin.
    pub fn term(
        &self,
        name: &str,
        region: &Region,
        assumed: &[Id],
        origin: Origin,
        dialect: Dialect,
    ) -> (Item, Vec<String>) {
        let dialect = Dialect { deadline: self.prover.deadline(), ..dialect };
        let program = &region.program;
        let (mut item, lines) = Item::guarded(name, |item| {
            (item.cost_before, item.cost_after) = (region.counted, region.counted);
            let cone = program.dag.cone(&program.roots);
            if cone.into_iter().filter(|&id| program.dag[id].op.arity() > 0).count() > MAX_OPERATIONS {
                let reason = format!(
                    "it has more than {MAX_OPERATIONS} operations; give it as LLVM IR, which is optimized in parts"
                );
                item.status = Status::Skipped(reason);
                return None;
            }
            let outcome = self.solve(region, dialect);
            let before = match origin {
                // The region may have a mask that the text has not.
                Origin::Souper(question, _) => outcome.before.min(question.region(&question.source, dialect).counted),
                _ => outcome.before,
            };
            (item.cost_before, item.cost_after) = (before, before);
            item.note(region, &outcome, &None);
            let win =
                Win::of(region, &outcome, None).map(|win| Solved { cut: (), win: Win { cost_before: before, ..win } });
            let alone = Alone { solver: self, dialect, origin };
            let lines = settle(self, &alone, Vec::from_iter(win), item);
            item.note_wishes(region, &outcome);
            if let Origin::Expression(expression, settings) = origin {
                let text = |other: &Program| expression.write(other, settings.width);
                item.equals
                    .retain(|other| reads_back(expression, settings, &text(other), other, &mut self.prover.clone()));
            }
            lines.inspect(|_| item.status = Status::Improved)
        });
        let result = item.wins.first().map_or(program, |win| &win.result);
        item.program = Some((result.clone(), assumed.to_vec()));
        (item, lines.unwrap_or_default())
    }
}
