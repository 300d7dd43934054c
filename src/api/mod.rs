//! The library: an [`Optimizer`], and what goes into it and comes out. Knows nothing of the terminal.

mod analyze;
mod discover;
mod emit;
mod error;
pub(crate) mod inputs;
mod optimize;
mod optimizer;
mod options;
mod pairs;
mod parts;
pub(crate) mod patches;
mod rules;
mod source;
pub mod term;
mod text;
mod verification;
mod verify;

pub use analyze::Analysis;
pub use discover::{Export, Found, Generalization, Mining, RuleFormat, RuleList};
pub use emit::Form;
pub use error::{Error, ErrorKind};
pub use optimize::Optimization;
pub use optimizer::{Event, Optimizer, RuleCount};
pub use options::{Options, Prover};
#[cfg(feature = "cli")]
pub(crate) use parts::Part;
pub use rules::Rule;
pub use source::{EXPRESSION, Format, Purpose, Source, read_text};
pub use text::{
    FunctionVerdict, Optimized, Verdict, optimize_expression, optimize_llvm, verify_expressions, verify_llvm,
};
#[cfg(feature = "cli")]
pub(crate) use verification::in_runs;
pub use verification::{Verification, Widths};

/// Picks functions, snippets and lines by their names.
pub type Wanted<'a> = &'a (dyn Fn(&str) -> bool + Sync);
