//! An equality-saturation superoptimizer for bit manipulation that proves every result.
//!
//! ```
//! use bitsat::{Options, Verdict};
//!
//! let options = Options::default();
//! let result = bitsat::optimize_expression("(x | y) - (x & y)", &options)?;
//! assert_eq!((result.text.as_str(), result.cost_before, result.cost_after), ("x ^ y", 3, 1));
//!
//! assert_eq!(bitsat::verify_expressions("x / 8", "x >> 3", &options)?, Verdict::Proved);
//! assert!(matches!(bitsat::verify_expressions("(int)x / 8", "(int)x >> 3", &options)?, Verdict::Refuted(_)));
//! # Ok::<(), bitsat::Error>(())
//! ```

#![warn(missing_docs)]

mod api;
mod cli;
mod discover;
mod engine;
mod fix;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod interrupt;
mod lang;
mod report;
mod rewrite;
#[cfg(test)]
mod testing;

use bitsat_core::{check, ir, llvm, lower, prove};

pub use api::{
    Effort, Error, FunctionVerdict, Optimized, Options, Prover, Verdict, optimize_expression, optimize_llvm,
    verify_expressions, verify_llvm,
};

/// Runs the `bitsat` command on the process's own arguments.
pub fn run_command_line() -> std::process::ExitCode {
    cli::main()
}
