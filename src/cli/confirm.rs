//! A lower cost is a prediction. Here a compiler makes machine code of each changed function, and a change that makes it
//! longer is dropped.

use super::Result;
use super::batch;
use super::format::Format;
use super::results::{Optimized, is_changed, undo};
use super::source::Source;
use super::targets::Targets;
use crate::engine::cost::{Objective, Target};
use crate::engine::solve::Optimizer;
use crate::fix::project::assembly::{self, Assembly};
use crate::fix::project::{Language, Machine, Platform};
use crate::ir::{Program, Width};
use crate::lang::llvm::ModuleWriter;
use crate::llvm::Module;
use crate::report::MachineCode;
use crate::rewrite::{Item, Selection, Win};
use rustc_hash::{FxHashMap, FxHashSet};

/// A function's wins are split into at most this many groups, and it is compiled once without each.
const MAX_GROUPS: usize = 6;

/// For each item, its machine code if it had changed and was compiled.
pub(super) type Comparisons = Vec<Option<MachineCode>>;

/// Each function's machine code, by name.
type Listing = FxHashMap<String, Assembly>;
type Compiler<'a> = &'a (dyn Fn(&str) -> std::result::Result<Listing, String> + Sync);

/// The machine code of a module before and after its changes.
struct Listings {
    before: Listing,
    after: Listing,
}

impl Listings {
    fn of(compile: Compiler, before: &str, after: &str) -> std::result::Result<Listings, String> {
        let (before, after) = rayon::join(|| compile(before), || compile(after));
        Ok(Listings { before: before?, after: after? })
    }

    fn machine_code(&self, symbol: &str) -> Option<MachineCode> {
        let old = self.before.get(symbol)?;
        let new = self.after.get(symbol)?;
        Some(MachineCode {
            instructions_before: old.instructions,
            instructions_after: new.instructions,
            assembly_before: old.text.clone(),
            assembly_after: new.text.clone(),
        })
    }

    /// Undoes the items that got longer. `symbol` names an item's function, given its position.
    fn drop_longer(&self, items: &mut [Item], symbol: impl Fn(usize, &Item) -> String) -> Comparisons {
        let mut comparisons = Vec::new();
        for (position, item) in items.iter_mut().enumerate() {
            if !is_changed(item) {
                comparisons.push(None);
                continue;
            }
            let code = self.machine_code(&symbol(position, item));
            // A body that is only there to be inlined has no machine code, so nothing confirms its change.
            if code.as_ref().is_none_or(MachineCode::is_longer) {
                undo(item);
            }
            comparisons.push(code);
        }
        comparisons
    }
}

/// Confirms expressions or snippets, each of which is one win.
pub(super) fn programs(items: &mut [Item], machine: Option<&Machine>) -> std::result::Result<Comparisons, String> {
    if !items.iter().any(is_changed) {
        return Ok(Vec::new());
    }
    let symbol = |position: usize, _: &Item| format!("f{position}");
    let module_of = |side: fn(&Win) -> &Program| {
        let mut module = ModuleWriter::default();
        for (position, item) in items.iter().enumerate() {
            if let Some(win) = item.wins.first() {
                module.function(&symbol(position, item), side(win), &[]);
            }
        }
        module.finish()
    };
    let compile = |text: &str| assembly::compile(text, None, machine);
    let listings = Listings::of(&compile, &module_of(|win| &win.region.program), &module_of(|win| &win.result))?;
    Ok(listings.drop_longer(items, symbol))
}

/// For each function that is still changed, the values whose wins are left out.
type LeftOut = FxHashMap<String, FxHashSet<String>>;

/// The optimizer remembers each region's solution, so running it again on a module repeats no search.
struct Rerun<'a> {
    optimizer: &'a Optimizer,
    module: &'a Module<'a>,
    target: &'a Target,
    left_out: LeftOut,
}

impl Selection for LeftOut {
    fn has_function(&self, function: &str) -> bool {
        self.contains_key(function)
    }

    fn has_win(&self, function: &str, value: &str) -> bool {
        !self[function].contains(value)
    }
}

impl Rerun<'_> {
    /// What is left out already and one more group of `wins`, for each item that has so many groups.
    fn without_group(&self, items: &[Item], wins: &[Vec<String>], group: usize) -> LeftOut {
        let mut trial = LeftOut::default();
        for (item, values) in items.iter().zip(wins) {
            // Without its only win, a function is as it was.
            if values.len() <= 1 {
                continue;
            }
            let group_size = values.len().div_ceil(MAX_GROUPS);
            if let Some(more) = values.chunks(group_size).nth(group) {
                let mut left_out = self.left_out[&item.name].clone();
                left_out.extend(more.iter().cloned());
                trial.insert(item.name.clone(), left_out);
            }
        }
        trial
    }

    /// One win can cost a register and so outweigh all the others. This leaves out each group of wins in turn, for good
    /// if its function is shorter without it. `after` is kept up to date.
    fn leave_out_harmful(
        &mut self,
        items: &mut [Item],
        after: &mut Listing,
        compile: Compiler,
    ) -> std::result::Result<(), String> {
        let values = |item: &Item| item.wins.iter().filter_map(|win| win.value.clone()).collect::<Vec<_>>();
        let wins: Vec<Vec<String>> = items.iter().map(values).collect();
        for group in 0..MAX_GROUPS {
            let mut trial = self.without_group(items, &wins, group);
            if trial.is_empty() {
                break;
            }
            let (text, tried) = self.optimizer.module(self.module, self.target, &trial, || ());
            let mut listing = compile(&text)?;
            for tried in tried.into_iter().filter(is_changed) {
                let (Some(code), Some(best)) = (listing.remove(&tried.name), after.get_mut(&tried.name)) else {
                    continue;
                };
                if code.instructions < best.instructions {
                    *best = code;
                    self.left_out.extend(trial.remove_entry(&tried.name));
                    let item = items.iter_mut().find(|item| item.name == tried.name).expect("it was among them");
                    *item = tried;
                }
            }
        }
        Ok(())
    }

    /// The module with the changes that the items still have.
    fn text(mut self, items: &[Item]) -> String {
        for item in items.iter().filter(|item| !is_changed(item)) {
            self.left_out.remove(&item.name);
        }
        let (text, _) = self.optimizer.module(self.module, self.target, &self.left_out, || ());
        text
    }
}

pub(super) struct Confirmer<'a> {
    pub optimizer: &'a Optimizer,
    pub targets: &'a Targets,
    pub machine: Option<&'static Machine>,
    pub width: Width,
}

impl Confirmer<'_> {
    fn rerun<'r>(&'r self, module: &'r Module, target: &'r Target, items: &[Item]) -> Rerun<'r> {
        let changed = items.iter().filter(|item| is_changed(item));
        let left_out = changed.map(|item| (item.name.clone(), FxHashSet::default())).collect();
        Rerun { optimizer: self.optimizer, module, target, left_out }
    }

    /// Takes the changes that llc does not confirm out of the results for `source`.
    pub fn with_llc(&self, source: &Source, optimized: &mut Optimized) -> Result<Comparisons> {
        let Optimized { text, items } = optimized;
        let named = |error: String| format!("{}: {error}", source.name);
        if source.format == Format::Souper {
            return Err(named("`--confirm` does not work on Souper's format".into()).into());
        }
        if source.format == Format::Snippets {
            let comparisons = programs(items, self.machine).map_err(named)?;
            *text = batch::with_results(source, items, self.width)?;
            return Ok(comparisons);
        }
        if !items.iter().any(is_changed) {
            return Ok(Vec::new());
        }
        let module = source.module()?;
        let target = self.targets.of(Some(&module));
        let compile = |text: &str| assembly::compile(text, module.triple, self.machine);
        let mut listings = Listings::of(&compile, &source.text, text).map_err(named)?;
        let mut rerun = self.rerun(&module, &target, items);
        rerun.leave_out_harmful(items, &mut listings.after, &compile).map_err(named)?;
        let comparisons = listings.drop_longer(items, |_, item| item.name.clone());
        *text = rerun.text(items);
        Ok(comparisons)
    }

    /// The compiler that made a module of C or C++ is at hand, and will unroll and vectorize what it gets back. So this
    /// takes out the changes of each function that it then makes longer, unless a loop has gone.
    pub fn with_own_compiler(&self, source: &Source, optimized: &mut Optimized) -> Result<Comparisons> {
        let Optimized { text, items } = optimized;
        let Some(origin) = &source.origin else { return Ok(Vec::new()) };
        let is_native_c = origin.unit.language != Language::Rust && origin.platform == Platform::Target;
        if !is_native_c || !items.iter().any(is_changed) {
            return Ok(Vec::new());
        }
        let module = source.module()?;
        let target = self.targets.of(Some(&module));
        if !target.is_machine() || target.objective != Objective::Size {
            return Ok(Vec::new());
        }
        let compile = |text: &str| assembly::recompile(text, origin);
        let listings =
            Listings::of(&compile, &source.text, text).map_err(|error| format!("{}: {error}", source.name))?;
        let rerun = self.rerun(&module, &target, items);
        let mut comparisons = Vec::new();
        for item in items.iter_mut() {
            let is_judged = is_changed(item) && !item.wins.iter().any(Win::removes_loop);
            match listings.machine_code(&item.name) {
                Some(code) if is_judged && code.is_longer() => {
                    undo(item);
                    comparisons.push(Some(code));
                }
                _ => comparisons.push(None),
            }
        }
        if comparisons.iter().any(Option::is_some) {
            *text = rerun.text(items);
        }
        Ok(comparisons)
    }
}
