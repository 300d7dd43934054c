//! The one judge of machine code: whether it gets better, and whether its time comes to depend on its data.

use crate::fix::project::assembly::{BackEnd, Hazards};
use crate::fix::project::{Unit, passes, read_output};
use crate::llvm::Function;
use rustc_hash::FxHashMap;
use std::cmp::Ordering;

/// About what a routine such as `__popcountsi2` or `__aeabi_uidiv` runs.
const RUNTIME_CALL: u32 = 40;
/// How many simple instructions take the time of a division, at the least.
const DIVISION: u32 = 12;
/// A loop runs its instructions many times over, so straight code in its place may be this much longer.
const LOOP_ALLOWANCE: u32 = 16;

/// One function's machine code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    /// How many it has.
    pub instructions: u32,
    moves: u32,
    /// How many of them are in a loop.
    pub(super) looped: u32,
    /// How many loops it has.
    pub loops: u32,
    hazards: Hazards,
}

impl Size {
    pub(super) fn weight(self) -> u32 {
        self.instructions + RUNTIME_CALL * self.hazards.runtime_calls + DIVISION * self.hazards.divisions
    }

    /// How many divisions it has.
    pub fn divisions(self) -> u32 {
        self.hazards.divisions
    }

    pub(crate) fn is_longer_than(self, old: Size) -> bool {
        self.instructions > old.instructions
    }

    /// For a fold on its own, whose moves between registers the code round it would not need.
    pub(crate) fn compare_as_fold(self, old: Size) -> Ordering {
        (self.instructions - self.moves).cmp(&(old.instructions - old.moves))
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

/// A function as a back end has compiled it.
pub(crate) struct Measured {
    pub size: Size,
    pub assembly: String,
}

/// Each function of a module that has machine code, by its symbol.
pub(crate) fn measure(text: &str, back_end: BackEnd) -> Result<FxHashMap<String, Measured>, String> {
    let module = read_output(text)?;
    let mut listings = back_end.compile(&module)?;
    let measured = |function: &Function| {
        let listing = listings.remove(function.name.trim_start_matches("\\01"))?;
        let loops = function.cfg.order.iter().filter(|&&block| function.cfg.heads_loop(block)).count() as u32;
        let size = Size {
            instructions: listing.instructions,
            moves: listing.moves,
            looped: listing.looped,
            loops,
            hazards: listing.hazards,
        };
        Some((function.name.clone(), Measured { size, assembly: listing.text }))
    };
    Ok(module.functions.iter().filter_map(measured).collect())
}

/// The `kept` functions of a module as a release build of the unit has them.
pub(super) fn sizes(
    text: &str,
    unit: &Unit,
    is_kept: impl Fn(&str) -> bool,
) -> Result<FxHashMap<String, Size>, String> {
    let all = measure(&passes::optimized(text, unit.language, is_kept)?, BackEnd::Llc(unit.machine.as_deref()))?;
    Ok(all.into_iter().map(|(symbol, measured)| (symbol, measured.size)).collect())
}

/// The attributes that compile a function for a processor. What is empty is left unstated.
pub(super) fn processor_attributes(name: &str, features: &str) -> String {
    let stated = [("target-cpu", name), ("target-features", features)];
    stated.iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!(" \"{key}\"=\"{value}\"")).collect()
}
