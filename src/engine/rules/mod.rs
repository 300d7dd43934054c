//! The rule language, and the rules and idioms under `rules/` that the binary embeds. Knows nothing of egg or Z3.

mod file;
mod idiom;
pub(crate) mod json;
mod rule;
mod set;

pub(crate) use file::read;
pub(crate) use idiom::{Idiom, field_forms, idioms};
pub(crate) use json::Finding;
pub(crate) use rule::{Forms, Instance, Rule, Texts};
pub(crate) use set::{BuiltIn, RuleSet, built_in, read_embedded};
