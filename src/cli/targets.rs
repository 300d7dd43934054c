//! From `--target` to the prices for each input.

use super::args::Searching;
use super::{Result, files};
use crate::engine::cost::{Objective, Target};
use crate::lang::suggestion;
use crate::llvm::Module;
use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) enum Targets {
    One(Box<Target>),
    /// `generic`, because none was asked for.
    Default {
        target: Box<Target>,
        /// Whether some module was for a machine that has prices of its own.
        met_machine: AtomicBool,
    },
    /// Whatever each module says that it is for.
    Auto(Objective),
}

/// The name of the built-in target that a module is for.
fn stated_target(module: &Module) -> &'static str {
    let [triple, cpu, features] = [module.triple, module.cpu, module.features].map(Option::unwrap_or_default);
    Target::detect(triple, cpu, features)
}

impl Targets {
    pub fn of(&self, module: Option<&Module>) -> Cow<'_, Target> {
        match self {
            Targets::One(target) => Cow::Borrowed(target),
            Targets::Default { target, met_machine } => {
                if module.is_some_and(|module| stated_target(module) != "generic") {
                    met_machine.store(true, Ordering::Relaxed);
                }
                Cow::Borrowed(target)
            }
            Targets::Auto(objective) => {
                let name = module.map_or("generic", stated_target);
                Cow::Owned(Target::built_in(name, *objective).expect("it names a built-in target"))
            }
        }
    }

    /// A line of advice, if the run could have had better prices.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Targets::Default { met_machine, .. } if met_machine.load(Ordering::Relaxed) => {
                Some("costs count LLVM instructions; `--target auto` prices the machine that the input is for")
            }
            _ => None,
        }
    }
}

pub(super) fn unknown_target(name: &str) -> String {
    let hint = suggestion(name, Target::names());
    let names = Target::names().collect::<Vec<_>>().join(", ");
    format!("unknown target `{name}`{hint}\n  the targets are {names}")
}

impl Searching {
    pub fn target(&self) -> &str {
        self.target.as_deref().unwrap_or("generic")
    }

    pub fn targets(&self) -> Result<Targets> {
        let name = self.target();
        if name == "auto" {
            return Ok(Targets::Auto(self.objective));
        }
        if let Some(target) = Target::built_in(name, self.objective) {
            let target = Box::new(target);
            if self.target.is_some() {
                return Ok(Targets::One(target));
            }
            return Ok(Targets::Default { target, met_machine: AtomicBool::new(false) });
        }
        let path = Path::new(name);
        if !path.exists() && !name.contains(['/', '.']) {
            return Err(format!("{}, auto, or a file", unknown_target(name)).into());
        }
        let text = files::read(path)?;
        let target = Target::read(&text, self.objective).map_err(|error| error.render(name, &text))?;
        Ok(Targets::One(Box::new(target)))
    }
}
