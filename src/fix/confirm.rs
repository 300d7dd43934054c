//! A lower cost is a prediction. Here a compiler makes machine code of each changed function, and a change that makes it
//! longer is dropped.

use super::machine::{Measured, measure};
use super::project::assembly::BackEnd;
use crate::engine::cost::Target;
use crate::engine::solve::Solver;
use crate::ir::Program;
use crate::lang::llvm::ModuleWriter;
use crate::llvm::Module;
use crate::rewrite::{Item, MachineCode, Selection, Win};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function's wins are split into at most this many groups, and it is compiled once without each.
const MAX_GROUPS: usize = 6;

/// Each function's machine code, by name.
type Listing = FxHashMap<String, Measured>;

/// The machine code of a module before and after its changes.
struct Listings {
    before: Listing,
    after: Listing,
}

impl Listings {
    fn of(back_end: BackEnd, before: &str, after: &str) -> Result<Listings, String> {
        let (before, after) = rayon::join(|| measure(before, back_end), || measure(after, back_end));
        Ok(Listings { before: before?, after: after? })
    }

    fn machine_code(&self, symbol: &str) -> Option<MachineCode> {
        let (old, new) = (self.before.get(symbol)?, self.after.get(symbol)?);
        Some(MachineCode {
            instructions_before: old.size.instructions,
            instructions_after: new.size.instructions,
            assembly_before: old.assembly.clone(),
            assembly_after: new.assembly.clone(),
            is_longer: new.size.is_longer_than(old.size),
        })
    }

    /// Undoes an item unless its function is no longer. A body that is only there to be inlined has no machine code, so
    /// nothing confirms its change.
    fn judge(&self, item: &mut Item, symbol: &str) {
        item.machine_code = self.machine_code(symbol);
        if item.machine_code.as_ref().is_none_or(|code| code.is_longer) {
            item.undo();
        }
    }
}

/// Confirms terms, each of which is one win.
pub(crate) fn terms(items: &mut [Item], back_end: BackEnd) -> Result<(), String> {
    let changed: Vec<&mut Item> = items.iter_mut().filter(|item| item.is_improved()).collect();
    if changed.is_empty() {
        return Ok(());
    }
    let module_of = |side: fn(&Win) -> &Program| {
        let mut module = ModuleWriter::default();
        for (position, item) in changed.iter().enumerate() {
            module.function(&format!("f{position}"), side(&item.wins[0]), &[]);
        }
        module.finish()
    };
    let listings = Listings::of(back_end, &module_of(|win| &win.region.program), &module_of(|win| &win.result))?;
    for (position, item) in changed.into_iter().enumerate() {
        listings.judge(item, &format!("f{position}"));
    }
    Ok(())
}

/// For each function that is still changed, the values whose wins are left out.
type LeftOut = FxHashMap<String, FxHashSet<String>>;

impl Selection for LeftOut {
    fn has_function(&self, function: &str) -> bool {
        self.contains_key(function)
    }

    fn has_win(&self, function: &str, value: &str) -> bool {
        !self[function].contains(value)
    }
}

/// What is left out already and one more group of `wins`, for each item that has so many groups.
fn without_group(left_out: &LeftOut, items: &[Item], wins: &[Vec<String>], group: usize) -> LeftOut {
    let mut trial = LeftOut::default();
    // Without its only win, a function is as it was.
    for (item, values) in items.iter().zip(wins).filter(|(_, values)| values.len() > 1) {
        if let Some(more) = values.chunks(values.len().div_ceil(MAX_GROUPS)).nth(group) {
            trial.insert(item.name.clone(), left_out[&item.name].iter().chain(more).cloned().collect());
        }
    }
    trial
}

/// The solver remembers each region's solution, so running it again on a module repeats no search.
pub(crate) struct Confirmer<'a> {
    pub solver: &'a Solver,
    pub module: &'a Module<'a>,
    pub target: &'a Target,
    pub back_end: BackEnd<'a>,
}

impl Confirmer<'_> {
    /// One win can cost a register and so outweigh all the others. This leaves out each group of wins in turn, for good
    /// if its function is shorter without it. `after` is kept up to date.
    fn leave_out_harmful(&self, left_out: &mut LeftOut, items: &mut [Item], after: &mut Listing) -> Result<(), String> {
        let values = |item: &Item| item.wins.iter().filter_map(|win| win.value.clone()).collect::<Vec<_>>();
        let wins: Vec<Vec<String>> = items.iter().map(values).collect();
        for group in 0..MAX_GROUPS {
            let mut trial = without_group(left_out, items, &wins, group);
            if trial.is_empty() {
                break;
            }
            let (text, tried) = self.solver.module(self.module, self.target, &trial, || ());
            let mut listing = measure(&text, self.back_end)?;
            for tried in tried.into_iter().filter(Item::is_improved) {
                if let (Some(code), Some(best)) = (listing.remove(&tried.name), after.get_mut(&tried.name))
                    && best.size.is_longer_than(code.size)
                {
                    *best = code;
                    left_out.extend(trial.remove_entry(&tried.name));
                    let item = items.iter_mut().find(|item| item.name == tried.name).expect("it was among them");
                    *item = tried;
                }
            }
        }
        Ok(())
    }

    /// Takes the changes that the back end does not confirm out of the module's new `text`, and out of its items.
    pub fn confirm(&self, text: &mut String, items: &mut [Item]) -> Result<(), String> {
        let changed = items.iter().filter(|item| item.is_improved());
        let mut left_out: LeftOut = changed.map(|item| (item.name.clone(), FxHashSet::default())).collect();
        if left_out.is_empty() {
            return Ok(());
        }
        let (all, mut listings) = (left_out.clone(), Listings::of(self.back_end, self.module.text, text)?);
        let is_llc = matches!(self.back_end, BackEnd::Llc(_));
        if is_llc {
            self.leave_out_harmful(&mut left_out, items, &mut listings.after)?;
        }
        for item in items.iter_mut().filter(|item| item.is_improved()) {
            let symbol = item.name.clone();
            // Clang unrolls and vectorizes what it gets back, so it only vetoes, and not where a loop has gone.
            let is_vetoed = || {
                !item.wins.iter().any(Win::removes_loop)
                    && listings.machine_code(&symbol).is_some_and(|code| code.is_longer)
            };
            if is_llc || is_vetoed() {
                listings.judge(item, &symbol);
            }
            if !item.is_improved() {
                left_out.remove(&symbol);
            }
        }
        if left_out != all {
            (*text, _) = self.solver.module(self.module, self.target, &left_out, || ());
        }
        Ok(())
    }
}
