//! The binary, as users run it.

mod arithmetic;
mod batch;
mod cc;
mod commands;
mod constructions;
mod corpus;
mod discover;
mod faults;
mod findings;
mod fix;
mod generalize;
mod input;
mod instructions;
mod library;
mod llvm_folds;
mod messages;
mod modules;
mod other_compilers;
mod outputs;
mod page;
mod pasted;
mod pieces;
mod projects;
mod refinement;
mod safety;
mod sandbox;
mod sources;
mod stored;
mod synthesis;
mod targets;
#[path = "../../src/testing.rs"]
mod testing;

use sandbox::*;
