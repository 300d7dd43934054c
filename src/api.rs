//! The library's interface: text in, text out.

use crate::cost::{Objective, Target};
use crate::ir::Width;
use crate::llvm;
use crate::optimize::{Item, Status};
use crate::prove::{self, Prover};
use crate::report::{self, Entry};
use crate::rules::RuleSet;
use crate::solve::{self, Dialect, Optimizer};
use crate::syntax::expression::Expression;
use crate::syntax::{self, suggestion};

/// Bad input or a bad option. Its text names the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// How hard to look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Rules, idioms and normal forms.
    Quick,
    /// Also synthesis.
    #[default]
    Normal,
    /// Synthesis and proofs with a far larger budget.
    Deep,
}

/// Settings, to be changed from their [`Default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How hard to look.
    pub effort: Effort,
    /// The name of a built-in target; `generic` by default.
    pub target: String,
    /// The width of whatever an expression leaves unstated; 32 by default.
    pub width: u32,
}

impl Default for Options {
    fn default() -> Options {
        Options { effort: Effort::default(), target: "generic".into(), width: 32 }
    }
}

/// Code that is proved to refine its input, and no dearer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Optimized {
    /// In the input's notation.
    pub text: String,
    /// What the input costs on the target.
    pub cost_before: u64,
    /// What the result costs.
    pub cost_after: u64,
}

/// Whether one expression may replace another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// On every input.
    Proved,
    /// With a counterexample, described for people.
    Refuted(String),
    /// The source never has a value.
    Vacuous,
    /// No method finished within its budget.
    Unknown,
}

fn reading(width: Width) -> syntax::infix::Settings {
    syntax::infix::Settings { never_true: prove::never_true, ..width.into() }
}

fn placed(text: &str) -> impl Fn(syntax::Error) -> Error {
    move |error| Error(error.render("<text>", text))
}

impl Options {
    fn default_width(&self) -> Result<Width, Error> {
        Width::new(self.width).ok_or_else(|| Error("a width is from 1 to 128".into()))
    }

    fn prepare(&self) -> Result<(Optimizer, Target), Error> {
        let effort = match self.effort {
            Effort::Quick => solve::Effort::Quick,
            Effort::Normal => solve::Effort::Normal,
            Effort::Deep => solve::Effort::Deep,
        };
        let unknown =
            || Error(format!("unknown target `{}`{}", self.target, suggestion(&self.target, Target::names())));
        Ok((
            Optimizer::new(RuleSet::new(Vec::new()), effort),
            Target::built_in(&self.target, Objective::Size).ok_or_else(unknown)?,
        ))
    }
}

fn optimized(text: String, items: &[Item]) -> Optimized {
    let total = |cost: fn(&Item) -> u32| items.iter().map(cost).map(u64::from).sum();
    Optimized { text, cost_before: total(|item| item.before), cost_after: total(|item| item.after) }
}

/// Optimizes one expression, in C-style infix or as an s-expression.
pub fn optimize_expression(text: &str, options: &Options) -> Result<Optimized, Error> {
    let (width, (optimizer, target)) = (options.default_width()?, options.prepare()?);
    let expression = Expression::read(text, reading(width)).map_err(placed(text))?;
    let (snippet, dialect) = (&expression.snippet, Dialect { target: &target, version: None });
    let item = optimizer.program("f", &snippet.program, &snippet.assumed, dialect);
    let text =
        if item.status == Status::Improved { expression.write(&item.wins[0].result, width) } else { text.to_owned() };
    Ok(optimized(text, &[item]))
}

/// Optimizes a module of LLVM text, on rayon's current thread pool. Whatever does not improve comes back byte for byte.
pub fn optimize_llvm(text: &str, options: &Options) -> Result<Optimized, Error> {
    let (optimizer, target) = options.prepare()?;
    let (text, items) = optimizer.module(&llvm::read(text).map_err(placed(text))?, &target, |_| true, || ());
    Ok(optimized(text, &items))
}

/// Decides whether the expression `target` has the value of `source` wherever that has one.
pub fn verify_expressions(source: &str, target: &str, options: &Options) -> Result<Verdict, Error> {
    let width = options.default_width()?;
    let mut first = Expression::read(source, reading(width)).map_err(placed(source))?;
    let (new, old) = (first.beside(target, reading(width)).map_err(placed(target))?, &first.snippet.program);
    Ok(match Prover::default().verify(old, &new) {
        prove::Verdict::Proved(_) => Verdict::Proved,
        prove::Verdict::Vacuous => Verdict::Vacuous,
        prove::Verdict::Unknown => Verdict::Unknown,
        refuted => Verdict::Refuted(report::verdict(&Entry::verified("", "<expression>", old, &refuted))),
    })
}
