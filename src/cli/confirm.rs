//! `--confirm`: llc compiles each changed function before and after, and a change that makes it longer is dropped.

use super::Result;
use super::batch;
use super::settings::Targets;
use super::source::Source;
use crate::ir::{Program, Width};
use crate::llvm::write::ModuleWriter;
use crate::optimize::{Item, Status, Win};
use crate::project::Machine;
use crate::project::assembly::{self, Assembly};
use crate::report::MachineCode;
use crate::solve::Optimizer;
use rustc_hash::FxHashSet;

/// For each item, its machine code if it had changed and llc compiled it.
pub(super) type Comparisons = Vec<Option<MachineCode>>;

/// A module before and after, and the triple that it states.
struct Versions<'a> {
    before: &'a str,
    after: &'a str,
    triple: Option<&'a str>,
}

fn is_changed(item: &Item) -> bool {
    item.status == Status::Improved
}

fn undo(item: &mut Item) {
    item.status = Status::Unchanged;
    item.after = item.before;
    item.wins.clear();
}

/// Undoes the items that got longer. `symbol` names an item's function, given its position.
fn compare(
    versions: Versions,
    machine: Option<&Machine>,
    items: &mut [Item],
    symbol: impl Fn(usize, &Item) -> String,
) -> std::result::Result<Comparisons, String> {
    if !items.iter().any(is_changed) {
        return Ok(items.iter().map(|_| None).collect());
    }
    let compile = |text| assembly::compile(text, versions.triple, machine);
    let (before, after) = rayon::join(|| compile(versions.before), || compile(versions.after));
    let (mut before, mut after) = (before?, after?);
    let machine_code = |(old, new): (Assembly, Assembly)| MachineCode {
        instructions_before: old.instructions,
        instructions_after: new.instructions,
        assembly_before: old.text,
        assembly_after: new.text,
    };

    let mut comparisons = Vec::new();
    for (position, item) in items.iter_mut().enumerate() {
        if !is_changed(item) {
            comparisons.push(None);
            continue;
        }
        let symbol = symbol(position, item);
        let code = before.remove(&symbol).zip(after.remove(&symbol)).map(machine_code);
        // A body that is only there to be inlined has no machine code, so nothing confirms its change.
        if code.as_ref().is_none_or(MachineCode::is_longer) {
            undo(item);
        }
        comparisons.push(code);
    }
    Ok(comparisons)
}

/// Confirms expressions or snippets, each of which is one win.
pub(super) fn programs(items: &mut [Item], machine: Option<&Machine>) -> std::result::Result<Comparisons, String> {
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
    let before = module_of(|win| &win.region.program);
    let after = module_of(|win| &win.result);
    compare(Versions { before: &before, after: &after, triple: None }, machine, items, symbol)
}

pub(super) struct Confirmer<'a> {
    pub optimizer: &'a Optimizer,
    pub targets: &'a Targets,
    pub machine: Option<&'static Machine>,
    pub width: Width,
}

impl Confirmer<'_> {
    /// Takes the changes that llc does not confirm out of `text` and `items`, which are the results for `source`.
    pub fn file(&self, source: &Source, text: &mut String, items: &mut [Item]) -> Result<Comparisons> {
        let named = |error: String| format!("{}: {error}", source.name);
        if source.is_souper() {
            return Err(named("`--confirm` does not work on Souper's format".into()).into());
        }
        if source.is_sexp {
            let comparisons = programs(items, self.machine).map_err(named)?;
            *text = batch::with_results(source, items, self.width)?;
            return Ok(comparisons);
        }
        let module = source.module()?;
        let changed = items.iter().filter(|item| is_changed(item)).count();
        let versions = Versions { before: &source.text, after: text, triple: module.triple };
        let comparisons = compare(versions, self.machine, items, |_, item| item.name.clone()).map_err(named)?;

        let kept: FxHashSet<&str> = items.iter().filter(|item| is_changed(item)).map(|item| &*item.name).collect();
        if kept.len() < changed {
            // The optimizer remembers each region's solution, so this repeats no search.
            (*text, _) =
                self.optimizer.module(&module, &self.targets.of(Some(&module)), |name| kept.contains(name), || ());
        }
        Ok(comparisons)
    }
}
