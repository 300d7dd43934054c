//! Which prices a module gets.

use crate::engine::cost::{Objective, Target};
use crate::llvm::Module;
use std::borrow::Cow;

pub(crate) enum Targets {
    One(Cow<'static, Target>),
    /// Whatever each module says that it is for.
    Auto(Objective),
}

/// The name of the built-in target that a module is for.
fn stated_target(module: &Module) -> &'static str {
    let [triple, cpu, features] = [module.triple, module.cpu, module.features].map(Option::unwrap_or_default);
    Target::detect(triple, cpu, features)
}

impl Targets {
    pub fn of(&self, module: Option<&Module>) -> &Target {
        match self {
            Targets::One(target) => target,
            Targets::Auto(objective) => {
                Target::built_in(module.map_or("portable", stated_target), *objective).expect("it is built in")
            }
        }
    }
}
