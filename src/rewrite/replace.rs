//! Replacing a function, or pieces of it, by closed forms.

use super::closed_form::{Attempt, ClosedForm, Subject};
use super::editor::NewText;
use super::item::Excerpts;
use super::job::Job;
use super::pieces::Finder;
use super::settle::{Placement, Solved, Written, settle};
use super::{Item, Status, Win, paste};
use crate::check::{Cut, Hints, Rejection, check_edit, may_be_in_piece};
use crate::engine::solve::{Region, StepText, share};
use crate::llvm::{Function, Kind, Module, Value};
use crate::prove::{Methods, Prover};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most instructions in a function that is unrolled as a whole.
const MAX_INSTRUCTIONS: usize = 250;

/// A piece, and that piece as a function.
struct CutOut<'f> {
    cut: Cut<'f>,
    key: PieceKey,
    inner: Function,
}

/// What tells pieces apart. Two with one text differ if it starts with more context in one of them.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PieceKey {
    text: String,
    context: usize,
}

/// What has become of a function's pieces. They are found anew after each replacement.
#[derive(Default)]
pub(super) struct Progress {
    /// Those with a closed form that has not been checked yet.
    waiting: FxHashMap<PieceKey, Attempt>,
    done: FxHashSet<PieceKey>,
}

/// A function as people read it, without what refers to the rest of its module.
fn excerpt(module: &Module, function: &Function) -> String {
    let text = module.text_of(function);
    let parameters: Vec<&str> =
        function.parameters().map(|parameter| &text[function[parameter].span.clone()]).collect();
    let last_return = function.reachable().rfind(|&value| matches!(function[value].kind, Kind::Return));
    let spelled = last_return.and_then(|value| {
        let instruction = &function[value];
        Some(text[instruction.span.start + "ret".len()..instruction.operand_spans.first()?.start].trim())
    });
    let mut lines = vec![format!("define {} @f({}) {{", spelled.unwrap_or("void"), parameters.join(", "))];
    for block in function.blocks.values() {
        if function.blocks.len() > 1 {
            lines.push(format!("{}:", &block.name[1..]));
        }
        for value in block.values().filter(|&value| !function[value].is_debug()) {
            let line = &text[function[value].span.clone()];
            let code = [", !", " #"].iter().fold(line, |code, mark| code.split(mark).next().unwrap_or(code));
            lines.push(format!("  {code}"));
        }
    }
    lines.join("\n") + "\n}"
}

impl Job<'_> {
    /// Whether the function has a loop or a local to see through, and no call.
    fn is_worth_unrolling(&self) -> bool {
        let function = self.function;
        let is_local = |value: Value| matches!(function[value].kind, Kind::Alloca { .. });
        let is_seen_through = |value: Value| {
            may_be_in_piece(&function[value]) || is_local(value) || matches!(function[value].kind, Kind::Return)
        };
        let has_vector = function.values.values().any(|instruction| instruction.ty != *instruction.ty.scalar());
        function.reachable().filter(|&value| !function[value].is_debug()).count() <= MAX_INSTRUCTIONS
            && function.reachable().all(is_seen_through)
            && function.return_type == *function.return_type.scalar()
            && (function.cfg.has_loop()
                || function.reachable().any(is_local)
                || (has_vector && function.blocks.len() > 1))
    }

    fn attempt(&self, function: &Function, context: usize, work: u64) -> Attempt {
        self.solver.closed_form(Subject { module: self.module, function, context, dialect: self.dialect, work })
    }

    /// The text that `paste` makes of a closed form, if it is proved. The win is then recorded.
    fn accept(&self, pasting: &Pasting, form: ClosedForm, item: &mut Item) -> Option<NewText> {
        // A loop that is priced by its rounds was dearer than the count of the function's text said.
        let uncounted = form.before.saturating_sub(form.counted);
        let checked_before = item.checking;
        let new = settle(self.solver, pasting, vec![pasting.solved(form)?], item);
        item.work += item.checking - checked_before;
        new.inspect(|_| item.cost_before += uncounted)
    }

    /// The last of these instructions that has a source line, or else the last.
    fn last_located(&self, values: impl DoubleEndedIterator<Item = Value> + Clone) -> Option<Value> {
        let is_located = |&value: &Value| {
            let instruction = &self.function[value];
            !instruction.is_debug() && self.module.place(instruction).is_some()
        };
        values.clone().rfind(is_located).or(values.last())
    }

    /// The function without its loops and locals.
    pub(super) fn as_closed_form(&self, item: &mut Item) -> Option<NewText> {
        if !self.is_worth_unrolling() {
            return None;
        }
        let function = self.function;
        let attempt = self.attempt(function, 0, self.solver.effort.allowance().whole.of(function.values.len()));
        item.note_joint(&attempt.outcome);
        let form = attempt.found?;
        let paste = |form: &ClosedForm| paste::as_body(self.module, function, 0, form);
        let logic: Vec<Value> = function.reachable().filter(|&value| function[value].is_logic).collect();
        let place = self.last_located(logic.into_iter());
        let old = Old { function, context: 0, name: None, place, loop_depth: 0, steps: attempt.outcome.steps };
        let is_one_term = function.return_type.width().is_some() && !form.source.has_accesses();
        let result = form.result.clone();
        let new = self.accept(&Pasting { job: self, paste: &paste, hints: Hints::Unrolled, old }, form, item)?;
        let has_only_integers = function.parameters().all(|parameter| function[parameter].width().is_some());
        if has_only_integers && is_one_term {
            item.program = Some((result, Vec::new()));
        }
        Some(new)
    }

    /// The pieces that are not done. Those that are new are solved.
    fn open_pieces(&self, progress: &mut Progress, item: &mut Item) -> Vec<CutOut<'_>> {
        let (module, function) = (self.module, self.function);
        let cut_out = |piece| {
            let cut = Cut::new(function, module.text_of(function), piece)?;
            let key = PieceKey { text: cut.as_function(), context: cut.piece.context.len() };
            if progress.done.contains(&key) {
                return None;
            }
            Some(CutOut { cut, inner: module.read_function(&key.text).ok()?, key })
        };
        let pieces: Vec<CutOut> = Finder::new(module, function).pieces().into_par_iter().filter_map(cut_out).collect();
        let new: Vec<&CutOut> = pieces.iter().filter(|piece| !progress.waiting.contains_key(&piece.key)).collect();
        // Together they leave half of what is left to the regions.
        let allowance = self.solver.effort.allowance();
        let left = allowance.cuts.of(function.values.len()).saturating_sub(item.work);
        let work = share(left / 2, new.len()).min(allowance.piece);
        let attempts: Vec<Attempt> =
            new.par_iter().map(|piece| self.attempt(&piece.inner, piece.key.context, work)).collect();
        for (piece, attempt) in new.into_iter().zip(attempts) {
            item.note_joint(&attempt.outcome);
            progress.waiting.insert(piece.key.clone(), attempt);
        }
        pieces
    }

    /// The function with the first piece replaced that has a proved closed form.
    pub(super) fn replace_a_piece(&self, progress: &mut Progress, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        let allowance = self.solver.effort.allowance();
        let budget = allowance.whole.fixed + allowance.cuts.of(function.values.len());
        for CutOut { cut, key, inner } in self.open_pieces(progress, item) {
            let Some(attempt) = progress.waiting.remove(&key) else { continue };
            progress.done.insert(key);
            let Some(form) = attempt.found else { continue };
            if item.work > budget {
                item.out_of_budget = true;
                break;
            }
            let inner_values = cut.piece.blocks.iter().flat_map(|&block| function.blocks[block].values());
            let values: Vec<Value> = cut.piece.head.iter().copied().chain(inner_values).collect();
            let place = self.last_located(values.into_iter()).expect("a piece has a head");
            let name = cut.outputs.last().and_then(|&output| function[output].name.clone());
            if !self.wants(name.as_deref()) {
                continue;
            }
            let old = Old {
                function: &inner,
                context: cut.piece.context.len(),
                name,
                place: Some(place),
                loop_depth: function.cfg.loops_round(cut.head_block()).count() as u32,
                steps: attempt.outcome.steps,
            };
            let paste = |form: &ClosedForm| paste::as_piece(self.module, &cut, form, self.dialect, place);
            let pasting = Pasting { job: self, paste: &paste, hints: Hints::Piece(&cut), old };
            if let Some(new) = self.accept(&pasting, form, item) {
                return Some(new);
            }
            if item.status != Status::Unchanged {
                break;
            }
        }
        None
    }
}

/// What a closed form replaces.
struct Old<'f> {
    function: &'f Function,
    context: usize,
    name: Option<String>,
    /// The instruction whose source line stands for it.
    place: Option<Value>,
    loop_depth: u32,
    steps: Vec<StepText>,
}

struct Pasting<'j> {
    job: &'j Job<'j>,
    paste: &'j dyn Fn(&ClosedForm) -> NewText,
    hints: Hints<'j>,
    old: Old<'j>,
}

impl Pasting<'_> {
    fn solved(&self, form: ClosedForm) -> Option<Solved<ClosedForm>> {
        let (module, old) = (self.job.module, &self.old);
        let after = module.read_function(&paste::as_body(module, old.function, old.context, &form).text).ok()?;
        let win = Win {
            is_forced: false,
            value: old.name.clone(),
            block: None,
            place: old.place.and_then(|place| module.place(&self.job.function[place])),
            loop_depth: old.loop_depth,
            region: Region { program: form.source.program.clone(), free: Vec::new(), counted: form.counted },
            result: form.result.clone(),
            cost_before: form.before,
            cost_after: form.after,
            methods: Methods::default(),
            steps: old.steps.clone(),
            excerpts: Some(Excerpts {
                before: excerpt(module, old.function),
                after: excerpt(module, &after),
                removes_loop: old.function.cfg.has_loop(),
            }),
            is_second: false,
        };
        Some(Solved { cut: form, win })
    }
}

impl Placement for Pasting<'_> {
    type Cut = ClosedForm;
    type Text = NewText;

    fn changes_timing(&self, solved: &Solved<ClosedForm>) -> bool {
        self.job.changes_timing(Some(self.old.function), &solved.win)
    }

    fn write(&self, solved: &mut Vec<Solved<ClosedForm>>, cost: u32) -> Option<Written<NewText>> {
        let form = &solved[0].cut;
        let cost = (cost + form.before.saturating_sub(form.counted)).saturating_sub(form.before - form.after);
        Some(Written { text: (self.paste)(form), applied: vec![0], cost })
    }

    fn work_for_check(&self, _: usize) -> u64 {
        self.job.solver.effort.allowance().lone_check.fixed
    }

    fn check(
        &self,
        _: &[Solved<ClosedForm>],
        written: &Written<NewText>,
        prover: &mut Prover,
    ) -> Result<Vec<Methods>, Rejection> {
        check_edit(self.job.module, self.job.function, &written.text.text, &self.hints, prover)
    }

    /// The search knows nothing of poison in one byte of a word, of aliasing, or of a freeze that two roots read.
    fn is_guess(&self, form: &ClosedForm) -> bool {
        form.source.program.roots.len() > 1 || form.source.has_accesses()
    }

    fn second_try(&self, first: &Solved<ClosedForm>, was_refuted: bool) -> Option<Solved<ClosedForm>> {
        let mut form = first.cut.clone();
        (was_refuted && form.freeze_bytes(self.job.dialect.target)).then(|| self.solved(form))?
    }
}
