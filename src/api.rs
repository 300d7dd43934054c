//! The library's interface: text in, text out.

use crate::check::{self, Finding, Side};
use crate::engine::cost::{Objective, Target};
use crate::engine::rules::RuleSet;
use crate::engine::solve::{self, Dialect, Optimizer};
use crate::ir::Width;
use crate::lang::expression::Expression;
use crate::lang::{self, suggestion};
use crate::llvm;
use crate::prove::{self, Engine};
use crate::report::{self, Entry};
use crate::rewrite::Item;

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

/// Who has the last word on a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Prover {
    /// Z3 confirms every step. What it cannot confirm is not proved.
    Z3,
    /// The quickest complete method, which may be one of bitsat's own.
    Any,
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
    /// By default [`Prover::Z3`] where code is changed, and [`Prover::Any`] where it is only verified.
    pub prover: Option<Prover>,
    /// Whether a result may gain a branch, a table index or a division on its data.
    pub allow_timing_changes: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            effort: Effort::default(),
            target: "generic".into(),
            width: 32,
            prover: None,
            allow_timing_changes: false,
        }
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

/// Whether one expression or function may replace another.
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
    /// The two cannot be compared, for this reason.
    Unsupported(String),
}

/// The verdict on one function of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionVerdict {
    /// Without its `@`.
    pub name: String,
    /// Whether the target's function of this name may replace the source's.
    pub verdict: Verdict,
}

fn reading(width: Width) -> lang::infix::Settings {
    lang::infix::Settings { never_true: crate::engine::tactics::never_true, ..width.into() }
}

fn placed(text: &str) -> impl Fn(lang::Error) -> Error {
    move |error| Error(error.render("<text>", text))
}

impl Options {
    fn default_width(&self) -> Result<Width, Error> {
        Width::new(self.width).ok_or_else(|| Error("a width is from 1 to 128".into()))
    }

    fn built_in_target(&self) -> Result<Target, Error> {
        let name = &self.target;
        Target::built_in(name, Objective::Size)
            .ok_or_else(|| Error(format!("unknown target `{name}`{}", suggestion(name, Target::names()))))
    }

    fn prover_or(&self, default: Prover) -> prove::Prover {
        let engine = match self.prover.unwrap_or(default) {
            Prover::Z3 => Engine::Z3Only,
            Prover::Any => Engine::Any,
        };
        crate::engine::tactics::prover(engine)
    }

    fn optimizer(&self) -> Optimizer {
        let effort = match self.effort {
            Effort::Quick => solve::Effort::Quick,
            Effort::Normal => solve::Effort::Normal,
            Effort::Deep => solve::Effort::Deep,
        };
        let mut optimizer = Optimizer::new(RuleSet::new(Vec::new()), effort);
        optimizer.keeps_timing = !self.allow_timing_changes;
        optimizer.prover = self.prover_or(Prover::Z3);
        optimizer
    }
}

fn optimized(text: String, items: &[Item]) -> Optimized {
    let cost_before = items.iter().map(|item| u64::from(item.before)).sum();
    let cost_after = items.iter().map(|item| u64::from(item.after)).sum();
    Optimized { text, cost_before, cost_after }
}

/// Optimizes one expression, in C-style infix or as an s-expression.
pub fn optimize_expression(text: &str, options: &Options) -> Result<Optimized, Error> {
    let width = options.default_width()?;
    let target = options.built_in_target()?;
    let dialect = Dialect::latest(&target);
    let expression = Expression::read(text, reading(width)).map_err(placed(text))?;
    let item = options.optimizer().expression("f", &expression, reading(width), dialect);
    let text = match item.wins.first() {
        Some(win) => expression.write(&win.result, width),
        None => text.to_owned(),
    };
    Ok(optimized(text, &[item]))
}

/// Optimizes a module of LLVM text, on rayon's current thread pool. Whatever does not improve comes back byte for byte.
pub fn optimize_llvm(text: &str, options: &Options) -> Result<Optimized, Error> {
    let target = options.built_in_target()?;
    let module = llvm::read(text).map_err(placed(text))?;
    let (text, items) = options.optimizer().module(&module, &target, &|_: &str| true, || ());
    Ok(optimized(text, &items))
}

/// Decides whether the expression `target` has the value of `source` wherever that has one.
pub fn verify_expressions(source: &str, target: &str, options: &Options) -> Result<Verdict, Error> {
    let width = options.default_width()?;
    let mut first = Expression::read(source, reading(width)).map_err(placed(source))?;
    let new = first.beside(target, reading(width)).map_err(placed(target))?;
    let old = &first.snippet.program;
    Ok(match options.prover_or(Prover::Any).verify(old, &new) {
        prove::Verdict::Proved(_) => Verdict::Proved,
        prove::Verdict::Vacuous => Verdict::Vacuous,
        prove::Verdict::Unknown => Verdict::Unknown,
        refuted => Verdict::Refuted(report::verdict(&Entry::verified("", report::EXPRESSION, old, &refuted))),
    })
}

fn verdict(name: &str, finding: Finding) -> Verdict {
    match finding {
        Finding::Proved(_) => Verdict::Proved,
        Finding::Vacuous => Verdict::Vacuous,
        Finding::Unknown(_) => Verdict::Unknown,
        Finding::Unsupported(reason) => Verdict::Unsupported(reason),
        refuted @ Finding::Refuted(_) => Verdict::Refuted(report::verdict(&Entry::compared(name, "<text>", refuted))),
    }
}

/// Decides whether each function of the module `target` may replace its namesake in `source`. Both are LLVM text.
///
/// There is a verdict for every function of either module. One without a namesake is [`Verdict::Unsupported`].
///
/// ```
/// use bitsat::{Options, Verdict, verify_llvm};
///
/// let module = |code: &str| format!("define i8 @f(i8 %x) {{\n  %y = {code}\n  ret i8 %y\n}}");
/// let verdicts = verify_llvm(&module("mul i8 %x, 2"), &module("shl i8 %x, 1"), &Options::default())?;
/// assert_eq!((verdicts[0].name.as_str(), &verdicts[0].verdict), ("f", &Verdict::Proved));
///
/// // If `%x` is undef, its two uses may differ.
/// let verdicts = verify_llvm(&module("shl i8 %x, 1"), &module("add i8 %x, %x"), &Options::default())?;
/// assert!(matches!(verdicts[0].verdict, Verdict::Refuted(_)));
/// # Ok::<(), bitsat::Error>(())
/// ```
pub fn verify_llvm(source: &str, target: &str, options: &Options) -> Result<Vec<FunctionVerdict>, Error> {
    let old = llvm::read(source).map_err(|error| Error(error.render("<source>", source)))?;
    let new = llvm::read(target).map_err(|error| Error(error.render("<target>", target)))?;
    let comparison = check::Comparison::new(check::Settings { undef: true, unroll: None }, crate::rewrite::GUESSES);
    let prover = options.prover_or(Prover::Any);

    let only_in_target = new.functions.iter().filter(|function| old.function(&function.name).is_none());
    let mut verdicts = Vec::new();
    for name in old.functions.iter().chain(only_in_target).map(|function| &function.name) {
        let finding = match (old.function(name), new.function(name)) {
            (Some(before), Some(after)) => {
                let source = Side { module: &old, function: before };
                let target = Side { module: &new, function: after };
                comparison.decide(source, target, &mut prover.clone())
            }
            (None, _) => Finding::Unsupported("there is no source of this name".into()),
            (_, None) => Finding::Unsupported("there is no target of this name".into()),
        };
        verdicts.push(FunctionVerdict { name: name.clone(), verdict: verdict(name, finding) });
    }
    Ok(verdicts)
}
