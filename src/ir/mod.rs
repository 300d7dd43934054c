//! Operators, widths, flags, term DAGs and their interpreter. Knows nothing else.
//!
//! A term has two readings. As a *total* function it ignores flags, and oversized shifts and division by zero give
//! what SMT-LIB says ([`lane`]). As part of a [`Program`] it may also be poison ([`interpret`], [`poison`]).

mod batch;
mod dag;
mod evaluator;
mod fold;
pub(crate) mod interpret;
pub(crate) mod lane;
mod op;
pub(crate) mod poison;
mod program;
pub(crate) mod random;
mod simplify;
mod width;

pub(crate) use batch::{BATCH_SIZE, Batch, Kernel, with_lane};
pub(crate) use dag::{Dag, Id, IdMap, IdSet, Llvm, Meaning, Node, Table};
pub(crate) use evaluator::{Applied, Evaluator};
pub(crate) use lane::Lane;
pub(crate) use op::{Flags, Op, OpSet, Signature};
pub(crate) use program::{Constraints, Input, Interval, PINNED, Program};
pub(crate) use width::Width;
