//! An equality-saturation superoptimizer for bit manipulation that proves every result.
//!
//! An [`Optimizer`] owns the rules, the target, the effort, the threads and the cache. Give it a [`term`] that you have
//! built, with flags and with what you know of its inputs:
//!
//! ```
//! use bitsat::term::{Builder, Input, Op, Width};
//! use bitsat::{Optimizer, Options};
//!
//! let mut code = Builder::default();
//! let mut byte = Input::plain("byte", Width::I32);
//! byte.constraints.zeros = 0xffff_ff00;
//! let (byte, word) = (code.input(byte)?, code.input(Input::plain("word", Width::I32))?);
//! let eight = code.constant(Width::I32, 8);
//! let shifted = code.op(Op::Shl, &[word, eight])?;
//! let joined = code.op(Op::Add, &[shifted, byte])?;
//! let low = code.op(Op::Xor, &[joined, shifted])?;
//! let term = code.finish(low)?;
//!
//! let optimizer = Optimizer::new(&Options::default())?;
//! let item = optimizer.optimize(&term);
//! assert_eq!((item.cost_before, item.cost_after), (3, 0));
//! assert!(optimizer.verify(&term, &item.term().unwrap()).is_proved());
//! assert_eq!(optimizer.known_bits(&term).of(shifted).unwrap().known.zeros, 0xff);
//! # Ok::<(), bitsat::Error>(())
//! ```
//!
//! It also takes a [`Source`], which is a text in any format that the command line reads. For one question about one text
//! there are four functions:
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
mod discover;
mod engine;
mod fix;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
pub mod interrupt;
mod lang;
#[cfg(feature = "cli")]
pub mod report;
mod rewrite;
mod synthesize;
#[cfg(test)]
mod testing;

use bitsat_core::{check, ir, llvm, lower, prove};

pub use api::{
    Analysis, EXPRESSION, Error, ErrorKind, Event, Export, Form, Format, Found, FunctionVerdict, Generalization,
    Mining, Optimization, Optimized, Optimizer, Options, Prover, Purpose, Rule, RuleCount, RuleFormat, RuleList,
    Source, Verdict, Verification, Wanted, Widths, optimize_expression, optimize_llvm, read_text, term,
    verify_expressions, verify_llvm,
};
pub use check::{Argument, Difference, Judgement, Observed, Refutation};
pub use discover::{InLlvm, ProvedRule, Tally};
pub use engine::analysis::KnownBits;
pub use engine::cost::Objective;
#[doc(hidden)]
pub use engine::effort::Component;
pub use engine::effort::Effort;
pub use engine::enumerate::Bound;
pub use engine::solve::StepText as Step;
pub use lang::diagnostic::Location;
pub use lang::infix::Language;
pub use llvm::Place;
pub use prove::{Method, Methods, z3_advice};
pub use rewrite::survey::ValueFacts;
pub use rewrite::{Item, MachineCode, NearMiss, Status, Win};
pub use synthesize::Synthesis;

/// The e-graph that [`Optimizer::egraph`] gives, and the version of egg that it is of.
pub mod egraph {
    pub use crate::engine::saturate::{ClassData, EGraph, ENode, FactAnalysis};
    pub use egg;
}

/// A user's files and builds: finding them, patching them, and standing in for their compilers.
pub mod project {
    pub use crate::api::inputs::{InputFile, Inputs, Search, is_build_file};
    pub use crate::api::patches::{PatchedFile, Patches, Scope};
    pub use crate::fix::cc::{Helper, stand_in_for_clang};
    pub use crate::fix::machine::Size;
    pub use crate::fix::project::cargo::stand_in_for_rustc;
    pub use crate::fix::project::tools::cache_folder;
    pub use crate::fix::project::{demangled, paths};
    pub use crate::fix::{Finding, Gain, Kind, Loop};
    pub use crate::lang::Edit;
}

/// The guide's Rust is run as a test.
#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
struct Guide;
