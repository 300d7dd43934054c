//! A lower cost is a prediction. Here a compiler makes machine code of each changed function, and a change that makes it
//! longer is dropped.

use super::Result;
use super::batch;
use super::settings::Targets;
use super::source::Source;
use crate::cost::{Objective, Target};
use crate::ir::{Program, Width};
use crate::llvm::Module;
use crate::llvm::write::ModuleWriter;
use crate::optimize::{Item, Selection, Status, Win};
use crate::project::assembly::{self, Assembly};
use crate::project::{Language, Machine, Origin, Platform};
use crate::report::MachineCode;
use crate::solve::Optimizer;
use rustc_hash::{FxHashMap, FxHashSet};

/// A function's wins are split into at most this many groups, and it is compiled once without each.
const MAX_GROUPS: usize = 6;

/// For each item, its machine code if it had changed and was compiled.
pub(super) type Comparisons = Vec<Option<MachineCode>>;

/// Each function's machine code, by name.
type Listing = FxHashMap<String, Assembly>;
type Compiler<'a> = &'a (dyn Fn(&str) -> std::result::Result<Listing, String> + Sync);

fn is_changed(item: &Item) -> bool {
    item.status == Status::Improved
}

fn undo(item: &mut Item) {
    item.status = Status::Unchanged;
    item.after = item.before;
    item.wins.clear();
}

fn compile_both(compile: Compiler, before: &str, after: &str) -> std::result::Result<[Listing; 2], String> {
    let (before, after) = rayon::join(|| compile(before), || compile(after));
    Ok([before?, after?])
}

fn machine_code([before, after]: &[Listing; 2], symbol: &str) -> Option<MachineCode> {
    let (old, new) = (before.get(symbol)?, after.get(symbol)?);
    Some(MachineCode {
        instructions_before: old.instructions,
        instructions_after: new.instructions,
        assembly_before: old.text.clone(),
        assembly_after: new.text.clone(),
    })
}

/// Undoes the items that got longer. `symbol` names an item's function, given its position.
fn drop_longer(listings: &[Listing; 2], items: &mut [Item], symbol: impl Fn(usize, &Item) -> String) -> Comparisons {
    let mut comparisons = Vec::new();
    for (position, item) in items.iter_mut().enumerate() {
        if !is_changed(item) {
            comparisons.push(None);
            continue;
        }
        let code = machine_code(listings, &symbol(position, item));
        // A body that is only there to be inlined has no machine code, so nothing confirms its change.
        if code.as_ref().is_none_or(MachineCode::is_longer) {
            undo(item);
        }
        comparisons.push(code);
    }
    comparisons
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
    let listings = compile_both(&compile, &module_of(|win| &win.region.program), &module_of(|win| &win.result))?;
    Ok(drop_longer(&listings, items, symbol))
}

/// The optimizer remembers each region's solution, so running it again on a module repeats no search.
struct Rerun<'a> {
    optimizer: &'a Optimizer,
    module: &'a Module<'a>,
    target: &'a Target,
    /// For each function that is still changed, the values whose wins are left out.
    left_out: FxHashMap<String, FxHashSet<String>>,
}

impl Selection for FxHashMap<String, FxHashSet<String>> {
    fn has_function(&self, function: &str) -> bool {
        self.contains_key(function)
    }

    fn has_win(&self, function: &str, value: &str) -> bool {
        !self[function].contains(value)
    }
}

impl Rerun<'_> {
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
            let mut trial = FxHashMap::default();
            for (item, wins) in items.iter().zip(&wins).filter(|(_, wins)| wins.len() > 1) {
                if let Some(more) = wins.chunks(wins.len().div_ceil(MAX_GROUPS)).nth(group) {
                    trial.insert(item.name.clone(), self.left_out[&item.name].iter().chain(more).cloned().collect());
                }
            }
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
        self.optimizer.module(self.module, self.target, &self.left_out, || ()).0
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

    /// Takes the changes that llc does not confirm out of `text` and `items`, which are the results for `source`.
    pub fn with_llc(&self, source: &Source, text: &mut String, items: &mut [Item]) -> Result<Comparisons> {
        let named = |error: String| format!("{}: {error}", source.name);
        if source.is_souper() {
            return Err(named("`--confirm` does not work on Souper's format".into()).into());
        }
        if source.is_sexp {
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
        let mut listings = compile_both(&compile, &source.text, text).map_err(named)?;
        let mut rerun = self.rerun(&module, &target, items);
        rerun.leave_out_harmful(items, &mut listings[1], &compile).map_err(named)?;
        let comparisons = drop_longer(&listings, items, |_, item| item.name.clone());
        *text = rerun.text(items);
        Ok(comparisons)
    }

    /// The compiler that made a module of C or C++ is at hand, and will unroll and vectorize what it gets back. So this
    /// takes out the changes of each function that it then makes longer, unless a loop has gone.
    pub fn with_own_compiler(&self, source: &Source, text: &mut String, items: &mut [Item]) -> Result<Comparisons> {
        let is_native =
            |origin: &&Origin| origin.unit.language != Language::Rust && origin.platform == Platform::Target;
        let Some(origin) = source.origin.as_ref().filter(is_native) else { return Ok(Vec::new()) };
        if !items.iter().any(is_changed) {
            return Ok(Vec::new());
        }
        let module = source.module()?;
        let target = self.targets.of(Some(&module));
        if !target.is_machine() || target.objective != Objective::Size {
            return Ok(Vec::new());
        }
        let compile = |text: &str| assembly::recompile(text, origin);
        let listings =
            compile_both(&compile, &source.text, text).map_err(|error| format!("{}: {error}", source.name))?;
        let rerun = self.rerun(&module, &target, items);
        let mut comparisons = Vec::new();
        for item in items.iter_mut() {
            let is_judged = is_changed(item) && !item.wins.iter().any(Win::removes_loop);
            let longer = machine_code(&listings, &item.name).filter(|code| is_judged && code.is_longer());
            if longer.is_some() {
                undo(item);
            }
            comparisons.push(longer);
        }
        if comparisons.iter().any(Option::is_some) {
            *text = rerun.text(items);
        }
        Ok(comparisons)
    }
}
