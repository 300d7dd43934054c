//! Operators, widths, flags, term DAGs and their interpreter. Knows nothing else.
//!
//! A term has two readings. As a *total* function it ignores flags, and oversized shifts and division by zero give
//! what SMT-LIB says ([`lane`]). As part of a [`Program`] it may also be poison ([`interpret`], [`poison`]).

mod batch;
mod dag;
mod evaluator;
mod fold;
pub mod interpret;
pub mod lane;
mod op;
pub mod poison;
mod program;
pub mod random;
mod simplify;
mod width;

pub use crate::with_lane;
pub use batch::{BATCH_SIZE, Batch, Kernel};
pub use dag::{Dag, Id, IdMap, IdSet, Llvm, Meaning, Node, Table};
pub use evaluator::{Applied, Evaluator};
pub use lane::Lane;
pub use op::{Flags, Op, OpSet, Signature};
pub use program::{Constraints, Input, Interval, PINNED, Program};
pub use width::Width;
