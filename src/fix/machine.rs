//! Whether compiled code gets better, and whether its time comes to depend on its data.

use crate::fix::project::assembly::{self, Hazards};
use crate::fix::project::{Unit, passes};
use crate::llvm::{self, Module};
use rustc_hash::FxHashMap;

/// About what a routine such as `__popcountsi2` or `__aeabi_uidiv` runs.
const RUNTIME_CALL: u32 = 40;
/// A loop runs its instructions many times over, so straight code in its place may be this much longer.
const LOOP_ALLOWANCE: u32 = 16;

/// One function's machine code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub instructions: u32,
    pub loops: u32,
    hazards: Hazards,
}

impl Size {
    fn weight(self) -> u32 {
        self.instructions + RUNTIME_CALL * self.hazards.runtime_calls
    }

    /// Whether it has lost a loop, or so many instructions.
    pub(super) fn saves_at_least(self, count: u32, old: Size) -> bool {
        self.loops < old.loops || self.weight() + count <= old.weight()
    }

    pub(super) fn is_better_than(self, old: Size) -> bool {
        if self.loops < old.loops {
            return self.weight() <= old.weight() + LOOP_ALLOWANCE * (old.loops - self.loops);
        }
        self.loops == old.loops && self.weight() < old.weight()
    }

    /// Whether it has a branch, a division, a table or a routine that the old code had not. A loop that goes takes its own
    /// branch with it, and no other may come in its place.
    pub(super) fn gains_hazard(self, old: Size) -> bool {
        let (now, before) = (self.hazards, old.hazards);
        now.branches > before.branches.saturating_sub(old.loops.saturating_sub(self.loops))
            || now.divisions > before.divisions
            || now.runtime_calls > before.runtime_calls
            || now.tables > before.tables
    }
}

pub(super) fn read(text: &str) -> Result<Module<'_>, String> {
    llvm::read(text).map_err(|error| error.render("the compiler's output", text))
}

/// The `kept` functions of a module as a release build of the unit has them, by their symbols.
pub(super) fn sizes(
    text: &str,
    unit: &Unit,
    is_kept: impl Fn(&str) -> bool,
) -> Result<FxHashMap<String, Size>, String> {
    let text = passes::optimized(text, unit.language, is_kept)?;
    let module = read(&text)?;
    let listings = assembly::compile(&text, module.triple, unit.machine)?;
    let size = |function: &llvm::Function| {
        let listing = listings.get(function.name.trim_start_matches("\\01"))?;
        let loops = function.cfg.order.iter().filter(|&&block| function.cfg.heads_loop(block)).count() as u32;
        Some((function.name.clone(), Size { instructions: listing.instructions, loops, hazards: listing.hazards }))
    };
    Ok(module.functions.iter().filter_map(size).collect())
}
