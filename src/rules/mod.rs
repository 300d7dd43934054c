//! The rule language, and the rules and idioms under `rules/` that the binary embeds. Knows nothing of egg or Z3.

mod idiom;
pub(crate) mod json;
mod rule;
mod set;

pub(crate) use idiom::{Idiom, idioms};
pub(crate) use rule::{Instance, Rule, read};
pub(crate) use set::{RuleSet, built_in};
