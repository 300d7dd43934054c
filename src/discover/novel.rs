//! Asking LLVM whether a fold is new to it, and whether its machine code gains by it.

use super::proved::ProvedRule;
use crate::engine::cost::{Machine, Target};
use crate::fix::machine::{Measured, measure};
use crate::fix::project::assembly::BackEnd;
use crate::fix::project::tools;
use crate::ir::{Id, Input, Program, Width};
use crate::lang::Render;
use crate::lang::llvm::ModuleWriter;
use crate::llvm;
use crate::rewrite::cost_of;
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

/// LLVM's `opt` and `llc`.
#[derive(Clone)]
pub(crate) struct Llvm<'a> {
    /// Those whose code a fold must shorten.
    pub machines: Vec<&'a Machine>,
}

impl Llvm<'_> {
    pub fn opt(&self, module: &str) -> Result<String, String> {
        let scratch = tools::Scratch::new()?;
        tools::run("opt", &["-O2", "-vectorize-slp=false", "-S", "-o", "-"], &scratch.write("instances.ll", module)?)
    }

    /// A machine that the user's `llc` has no back end for is left out.
    pub fn llc(&self, module: &str) -> Vec<FxHashMap<String, Measured>> {
        self.machines.iter().filter_map(|&machine| measure(module, BackEnd::Llc(Some(machine))).ok()).collect()
    }
}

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

/// The questions as the functions `src0`, `tgt0` and so on, once LLVM has optimized them.
fn optimized(questions: &[Question], llvm: &Llvm) -> Result<String, String> {
    let mut module = ModuleWriter::default();
    for (at, question) in questions.iter().enumerate() {
        module.function(&format!("src{at}"), &with_defined_inputs(&question.source), &question.assumed);
        module.function(&format!("tgt{at}"), &with_defined_inputs(&question.target), &[]);
    }
    llvm.opt(&module.finish())
}

/// For each question, whether its target is still the cheaper in the `text` that LLVM has made of them. It is not if LLVM
/// makes the fold itself, or turns the target back into the source.
fn stay_cheaper(questions: &[Question], text: &str, machine: &Target) -> Result<Vec<bool>, String> {
    let optimized = llvm::read(text).map_err(|error| error.render("the output of opt", text))?;
    let costs: FxHashMap<&str, u32> =
        optimized.functions.iter().map(|function| (function.name.as_str(), cost_of(function, machine))).collect();
    let cost = |side: &str, at: usize| costs.get(format!("{side}{at}").as_str());
    let is_cheaper = |at: usize| match (cost("src", at), cost("tgt", at)) {
        (Some(before), Some(after)) => after < before,
        _ => false,
    };
    Ok((0..questions.len()).map(is_cheaper).collect())
}

/// Whether the target of the question with this number is shorter on some machine, and longer on none. LLVM's own count
/// would have a three-way comparison or a funnel shift stand for any two instructions.
fn shortens_code(machines: &[FxHashMap<String, Measured>], at: usize) -> bool {
    let change = |code: &FxHashMap<String, Measured>| {
        Some(code.get(&format!("tgt{at}"))?.size.compare_as_fold(code.get(&format!("src{at}"))?.size))
    };
    let changes: Vec<Ordering> = machines.iter().filter_map(change).collect();
    changes.is_empty() || (changes.contains(&Ordering::Less) && !changes.contains(&Ordering::Greater))
}

/// For each question, whether LLVM misses the fold and would gain by it.
pub(super) fn are_novel(questions: &[Question], llvm: &Llvm, machine: &Target) -> Result<Vec<bool>, String> {
    if questions.is_empty() {
        return Ok(Vec::new());
    }
    let text = optimized(questions, llvm)?;
    let machines = llvm.llc(&text);
    let verdicts = stay_cheaper(questions, &text, machine)?.into_iter().enumerate();
    Ok(verdicts.map(|(at, is_cheaper)| is_cheaper && shortens_code(&machines, at)).collect())
}

impl ProvedRule {
    fn is_for_one_type(&self) -> bool {
        matches!(self.proof.proved[..], [only] if only != Width::BOOL)
    }

    /// Keeps the entries whose examples LLVM misses, and that it could take: they are for more than one type, and
    /// shorten the IR and not just one machine's code.
    pub(crate) fn keep_novel(
        mut entries: Vec<ProvedRule>,
        llvm: &Llvm,
        machine: &Target,
    ) -> Result<Vec<ProvedRule>, String> {
        entries.retain(|entry| entry.cost_after() < entry.cost_before() && !entry.is_for_one_type());
        let examples = entries.iter().filter_map(|entry| entry.example.clone());
        let questions: Vec<Question> =
            examples.map(|fold| Question { source: fold.source, target: fold.target, assumed: fold.assumed }).collect();
        let mut verdicts = stay_cheaper(&questions, &optimized(&questions, llvm)?, machine)?.into_iter();
        entries.retain(|_| verdicts.next() == Some(true));
        Ok(entries)
    }
}
