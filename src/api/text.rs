//! Text in, text out, for a caller who has one thing to ask.

use super::pairs::Unpaired;
use super::{Error, Format, Optimizer, Options, Source, Verification};
use crate::check::Judgement;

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

/// With as many threads as the caller's own rayon pool has, unless the options say.
fn optimizer(options: &Options) -> Result<Optimizer, Error> {
    Optimizer::new(&Options {
        threads: options.threads.or_else(|| Some(rayon::current_num_threads())),
        ..options.clone()
    })
}

fn optimize(source: &Source, options: &Options) -> Result<Optimized, Error> {
    let optimization = optimizer(options)?.optimize_source(source, &|_| true)?;
    let cost_before = optimization.items.iter().map(|item| u64::from(item.cost_before)).sum();
    let cost_after = optimization.items.iter().map(|item| u64::from(item.cost_after)).sum();
    Ok(Optimized { text: optimization.text, cost_before, cost_after })
}

fn verify(sources: &[Source; 2], options: &Options) -> Result<Vec<FunctionVerdict>, Error> {
    let verdict = |verification: Verification| {
        let verdict = match &verification.judgement {
            Judgement::Proved(_) => Verdict::Proved,
            Judgement::Vacuous => Verdict::Vacuous,
            Judgement::Unknown(_) => Verdict::Unknown,
            Judgement::Unsupported(reason) => Verdict::Unsupported(reason.clone()),
            Judgement::Refuted(_) => Verdict::Refuted(verification.to_string()),
        };
        FunctionVerdict { name: verification.name, verdict }
    };
    Ok(optimizer(options)?
        .verify_all(sources, &|_| true, Unpaired::Listed, &|_| ())?
        .into_iter()
        .map(verdict)
        .collect())
}

/// Optimizes one expression, in C-style infix or as an s-expression.
pub fn optimize_expression(text: &str, options: &Options) -> Result<Optimized, Error> {
    optimize(&Source::expression(text, &[]), options)
}

/// Optimizes a module of LLVM text. Whatever does not improve comes back byte for byte.
pub fn optimize_llvm(text: &str, options: &Options) -> Result<Optimized, Error> {
    optimize(&Source::new("<text>", text, Format::Llvm), options)
}

/// Decides whether the expression `target` has the value of `source` wherever that has one.
pub fn verify_expressions(source: &str, target: &str, options: &Options) -> Result<Verdict, Error> {
    Ok(verify(&[source, target].map(|text| Source::expression(text, &[])), options)?.remove(0).verdict)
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
    verify(&[Source::new("<source>", source, Format::Llvm), Source::new("<target>", target, Format::Llvm)], options)
}
