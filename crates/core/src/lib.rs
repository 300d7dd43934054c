//! What bitsat's proofs trust. This crate knows nothing of egg, of the analyses, of normal forms or of the search.
//!
//! [`llvm`] reads a module, [`lower`] gives its functions a meaning as terms of [`ir`], and [`check`] reduces "this function
//! may replace that one" to claims about terms. Tactics, which live elsewhere, say how a claim might be proved, and the
//! [kernel](prove::kernel) replays that with Z3.

// Its readers audit it, with `cargo doc --document-private-items`.
#![allow(rustdoc::private_intra_doc_links)]

pub mod check;
pub mod ir;
pub mod llvm;
pub mod lower;
pub mod prove;
pub mod text;
