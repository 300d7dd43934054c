//! What LLVM's instructions mean, as scalar terms. This is the one place that knows it, and every proof trusts it.
//!
//! A value is a list of *lanes*, each a term of at most 128 bits with its own poison ([`shape`]). Branches and phis
//! become selects ([`decision`]), loops are unrolled ([`walk`]), a load selects among earlier stores ([`memory`]), and
//! what would be undefined behaviour becomes a requirement under the condition that it is reached.
//!
//! [`Lowerer::instruction`] gives one instruction its meaning. It serves both a whole function ([`walk`]) and a
//! [`Window`] into one.

mod access;
mod alias_tags;
mod attributes;
mod builder;
mod call;
mod decision;
mod effects;
mod gep;
mod heap;
mod initializes;
mod inline;
mod instruction;
mod intrinsic;
mod lanes;
mod lifetime;
mod listing;
mod load_store;
mod lowerer;
mod memory;
mod object;
mod observed;
mod pointer;
mod progress;
mod run;
mod shape;
mod undef;
mod unknown_call;
mod unsupported;
mod vector;
mod visit;
mod walk;
mod whole;
mod wide;
mod window;
mod x86;

pub use builder::{Builder, Role};
pub use call::callee_name;
pub use lowerer::{Frame, Lowerer};
pub use observed::{Base, Behaviour, Event, ListedAccess, Listing};
pub use run::Options;
pub use shape::Lanes;
pub use undef::may_be_undef;
pub use unsupported::Unsupported;
pub use whole::{Whole, behaviour, logic, scalar_arguments, whole};
pub use window::{Condition, Member, Window};

use unsupported::{Result, unsupported};
