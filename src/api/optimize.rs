//! Optimizing a term, or all that a source holds.

use super::parts::Part;
use super::term::Term;
use super::{Error, Event, Format, Optimizer, Source, Wanted};
use crate::engine::cost::Objective;
use crate::engine::saturate::EGraph;
use crate::engine::solve::{Dialect, Region, Solver};
use crate::fix::confirm::{self, Confirmer};
use crate::fix::project::assembly::BackEnd;
use crate::fix::project::{Language, Platform};
use crate::ir::{Op, Width};
use crate::lang::Edit;
use crate::rewrite::Item;
use crate::synthesize::{Question, Synthesis};

/// What optimizing a source gives.
pub struct Optimization {
    /// The source's text, with each result in its place. Whatever does not improve stays byte for byte.
    pub text: String,
    /// What became of each function, snippet or expression that was wanted.
    pub items: Vec<Item>,
    /// One for each item, unless it is a module.
    pub(crate) parts: Vec<Part>,
    pub(crate) width: Width,
    /// Whether an operation costs at least 1, so that a bound on operations is one on the cost.
    pub(crate) counts_operations: bool,
}

impl Optimization {
    /// Those of the lines that could not be read. Each also has an item that has failed.
    pub fn errors(&self) -> impl Iterator<Item = &Error> {
        self.parts.iter().filter_map(|part| part.code.as_ref().err())
    }

    /// If the whole source is one expression, what it now is. That has none of the declarations that the text had.
    pub fn expression(&self) -> Option<String> {
        let [part @ Part { line: None, code: Ok(super::parts::Code::Expression(_)), .. }] = &self.parts[..] else {
            return None;
        };
        part.write(&self.items[0].program.as_ref()?.0, self.width)
    }
}

impl Optimizer {
    /// Finds the cheapest term that is proved to refine this one. [`Item::term`] gives it.
    pub fn optimize(&self, Term(term): &Term) -> Item {
        let name = term.name.as_deref().unwrap_or("f");
        let dialect = Dialect { wishes: self.wishes, ..Dialect::latest(self.target(None)) };
        self.install(|| self.solver().program(name, &term.program, &term.assumed, dialect))
    }

    /// Makes a function from a task in SyGuS 2.1, or from a table of examples. Errors call the text `name`.
    pub fn synthesize(&self, name: &str, text: &str) -> Result<Synthesis, Error> {
        self.install(|| {
            let question = Question::read(text, self.width).map_err(Error::within(name, text))?;
            Ok(self.solver().synthesize(question, self.target(None)))
        })
    }

    /// The e-graph of a term once the rules and the search are done with it, and the class of its result.
    pub fn egraph(&self, Term(term): &Term) -> (EGraph, egg::Id) {
        let target = self.target(None);
        self.install(|| self.searcher().explored(&Region::of(term.program.clone(), target), Dialect::latest(target)))
    }

    /// Optimizes the functions, snippets or expressions of a source that are wanted.
    pub fn optimize_source(&self, source: &Source, wanted: Wanted) -> Result<Optimization, Error> {
        self.optimize_with(self.solver(), source, wanted)
    }

    pub(super) fn optimize_with(
        &self,
        solver: &Solver,
        source: &Source,
        wanted: Wanted,
    ) -> Result<Optimization, Error> {
        let mut optimization = self.install(|| match source.format {
            Format::Llvm => self.optimize_module(solver, source, wanted),
            _ => self.optimize_parts(solver, source, wanted),
        })?;
        for item in optimization.items.iter_mut().filter(|_| solver.wishes.is_minimal) {
            item.bound.get_or_insert_default();
        }
        Ok(optimization)
    }

    fn llc(&self) -> Option<BackEnd<'_>> {
        self.options.confirm_with_llc.then(|| BackEnd::Llc(self.machine().map(|machine| &**machine)))
    }

    fn optimize_module(&self, solver: &Solver, source: &Source, wanted: Wanted) -> Result<Optimization, Error> {
        let module = &source.module()?;
        let target = self.target(Some(module));
        let is_wanted = |name: &str| wanted(name) && source.is_own(name);
        self.tell(Event::Planned(module.functions.iter().filter(|function| is_wanted(&function.name)).count()));
        let (mut text, mut items) = solver.module(module, target, &is_wanted, || self.tell(Event::Finished(1)));

        // The compiler that made a module of C or C++ is at hand, so it judges the changes even if nobody asks.
        let wants_short_code = target.is_machine()
            && target.objective == Objective::Size
            && !self.wishes.repertoire.is_limited()
            && std::ptr::eq(solver, self.solver());
        let clang = source.origin.as_ref().filter(|origin| {
            wants_short_code && origin.unit.language != Language::Rust && origin.platform == Platform::Target
        });
        if let Some(back_end) = self.llc().or(clang.map(BackEnd::Clang)) {
            let confirmed = Confirmer { solver, module, target, back_end }.confirm(&mut text, &mut items);
            confirmed.map_err(|error| Error::tool(format!("{}: {error}", source.name)))?;
        }
        Ok(Optimization {
            text,
            items,
            parts: Vec::new(),
            width: self.width,
            counts_operations: target.counts_operations(),
        })
    }

    fn optimize_parts(&self, solver: &Solver, source: &Source, wanted: Wanted) -> Result<Optimization, Error> {
        let mut parts = self.parts(source)?;
        parts.retain(|part| wanted(&part.name));
        if let Some(hole) = parts.iter().find_map(Part::hole) {
            return Err(Error::input(format!("{}: `{hole}` is a hole, which only `verify` solves for", source.name)));
        }
        let dialect = Dialect { wishes: solver.wishes, ..Dialect::latest(self.target(None)) };
        let done = self.each(&parts, |part| part.optimize(source, solver, self.reading(), dialect));
        let (mut items, edits): (Vec<Item>, Vec<Option<Edit>>) = done.into_iter().unzip();
        if let Some(llc) = self.llc() {
            confirm::terms(&mut items, llc).map_err(|error| Error::tool(format!("{}: {error}", source.name)))?;
        }
        let is_poison = |(result, _): &(crate::ir::Program, _)| result.dag[result.root()].op == Op::Poison;
        if source.assumptions.is_some() && items.iter().filter_map(|item| item.program.as_ref()).any(is_poison) {
            self.tell(Event::Warning("the expression is undefined for every input, so any result will do"));
        }
        let kept: Vec<Edit> =
            edits.into_iter().zip(&items).filter_map(|(edit, it)| edit.filter(|_| it.is_improved())).collect();
        Ok(Optimization {
            text: Edit::apply(&source.text, &kept),
            items,
            parts,
            width: self.width,
            counts_operations: dialect.target.counts_operations(),
        })
    }
}
