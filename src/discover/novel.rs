//! Asking LLVM's own optimizer whether a fold is news to it.

use super::entry::Entry;
use crate::cost::Target;
use crate::ir::{Id, Input, Program, Width};
use crate::llvm::{self, write::ModuleWriter};
use crate::optimize::cost_of;
use rustc_hash::FxHashMap;

/// Runs `opt -O2` on the text of a module.
pub(crate) type Opt<'a> = &'a (dyn Fn(&str) -> Result<String, String> + Sync);

/// Two ways to compute one thing where `assumed`, which are terms of `source`, hold.
pub(super) struct Question {
    pub source: Program,
    pub target: Program,
    pub assumed: Vec<Id>,
}

/// LLVM holds back some folds that it knows, for fear of undef. That is no missed fold.
fn with_defined_inputs(program: &Program) -> Program {
    let inputs = program.inputs.iter().map(|input| Input::plain(&input.name, input.width)).collect();
    Program { inputs, ..program.clone() }
}

/// For each question, whether its target is still the cheaper once LLVM has optimized both. It is not if LLVM makes the
/// fold itself, or turns the target back into the source.
pub(super) fn are_novel(questions: &[Question], opt: Opt, machine: &Target) -> Result<Vec<bool>, String> {
    if questions.is_empty() {
        return Ok(Vec::new());
    }
    let mut module = ModuleWriter::default();
    for (at, question) in questions.iter().enumerate() {
        module.function(&format!("src{at}"), &with_defined_inputs(&question.source), &question.assumed);
        module.function(&format!("tgt{at}"), &with_defined_inputs(&question.target), &[]);
    }
    let text = opt(&module.finish())?;
    let optimized = llvm::read(&text).map_err(|error| error.render("the output of opt", &text))?;
    let costs: FxHashMap<&str, u32> =
        optimized.functions.iter().map(|function| (function.name.as_str(), cost_of(function, machine))).collect();
    let cost = |side: &str, at: usize| costs.get(format!("{side}{at}").as_str());
    Ok((0..questions.len())
        .map(|at| cost("tgt", at).zip(cost("src", at)).is_some_and(|(new, old)| new < old))
        .collect())
}

impl Entry {
    fn is_for_one_type(&self) -> bool {
        matches!(self.proof.proved[..], [only] if only != Width::BOOL)
    }

    /// Keeps the entries whose examples LLVM misses, and that it could take: they are for more than one type, and
    /// shorten the IR and not just one machine's code.
    pub fn keep_novel(mut entries: Vec<Entry>, opt: Opt, machine: &Target) -> Result<Vec<Entry>, String> {
        entries.retain(|entry| entry.cost_after() < entry.cost_before() && !entry.is_for_one_type());
        let examples = entries.iter().filter_map(|entry| entry.example.clone());
        let questions: Vec<Question> =
            examples.map(|fold| Question { source: fold.source, target: fold.target, assumed: fold.assumed }).collect();
        let verdicts = are_novel(&questions, opt, machine)?;
        Ok(entries.into_iter().zip(verdicts).filter(|(_, is_novel)| *is_novel).map(|(entry, _)| entry).collect())
    }
}
