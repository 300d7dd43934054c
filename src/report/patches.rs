//! What `fix` found, as entries and as lines for a terminal.

use super::diagnostics::shortened;
use super::entry::{Change, Entry, Formula, NearMiss, Place, Replacement, Status, Work};
use crate::fix::{Finding, Gain, Kind, Loop};
use crate::lang::Edit;
use crate::lang::diagnostic::inert;
use rustc_hash::FxHashSet;

fn replacement(text: &str, edit: &Edit) -> Replacement {
    let [start, end] = [edit.span.start, edit.span.end].map(|offset| Place::at("", text, offset));
    Replacement {
        line: start.line,
        column: start.column.unwrap_or(1),
        end_line: end.line,
        end_column: end.column.unwrap_or(1),
        text: edit.text.clone(),
    }
}

fn on_one_line(code: &str) -> String {
    code.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn change(source: Place, old_code: &str, gain: &Gain) -> Change {
    let formula = Formula {
        before: on_one_line(old_code),
        after: on_one_line(&gain.code),
        inputs: Vec::new(),
        given: Vec::new(),
        group: source.to_string(),
    };
    Change {
        source: Some(source),
        cost_before: gain.before.instructions,
        cost_after: gain.after.instructions,
        removes_loop: gain.after.loops < gain.before.loops,
        removes_division: gain.after.divisions() < gain.before.divisions(),
        method: gain.methods.to_string(),
        confirmed_by: gain.methods.confirmed_by_z3().then_some("z3"),
        before: Some(old_code.to_owned()),
        after: Some(gain.code.clone()),
        formula: Some(formula),
        work: gain.removed_loop.map(|Loop { rounds, per_round, once, replacement }| Work {
            most_before: once + rounds * per_round,
            after: replacement,
            quicker_within: replacement
                .checked_sub(once + 1)
                .map(|spare| spare / per_round)
                .filter(|&rounds| rounds > 0),
        }),
        ..Change::default()
    }
}

impl Entry {
    /// Its costs are machine instructions. `file` is the name of the finding's.
    pub fn of_finding(file: &str, finding: &Finding) -> Entry {
        let text = &finding.file.text;
        let source = Place::at(file, text, finding.span.start);
        let old_code = &text[finding.span.clone()];
        let mut entry = Entry::new(&finding.function, file, Status::Unchanged);
        match &finding.kind {
            Kind::NearMiss(message) => {
                entry.near_misses.push(NearMiss { message: message.clone(), source: Some(source) })
            }
            Kind::Unread(reason) => {
                entry.status = Status::Unsupported;
                entry.reason = Some(format!("{source}: {reason}"));
            }
            Kind::Unpatched { gain, reason } => {
                entry.status = Status::Skipped;
                entry.reason = Some(reason.clone());
                entry.wins.push(change(source, old_code, gain));
            }
            Kind::Patch { gain, edits, builds, unused } => {
                entry.status = Status::Improved;
                entry.cost_before = Some(gain.before.instructions);
                entry.cost_after = Some(gain.after.instructions);
                entry.method = Some(gain.methods.to_string());
                let patch = edits.iter().map(|edit| replacement(text, edit)).collect();
                entry.wins.push(Change {
                    patch,
                    builds: builds.clone(),
                    leaves_unused: unused.clone(),
                    ..change(source, old_code, gain)
                });
            }
        }
        entry
    }
}

/// What a patch saves, as work that is done and not as code that is there.
fn work_saved(change: &Change) -> String {
    let (before, after) = (change.cost_before, change.cost_after);
    match &change.work {
        Some(Work { most_before, after, quicker_within }) => {
            let caveat = match quicker_within {
                Some(1) => " (the loop was quicker if it ended in its first round)".to_owned(),
                Some(rounds) => format!(" (the loop was quicker if it ended within {rounds} rounds)"),
                None => String::new(),
            };
            format!("{after} instructions, where the loop ran up to {most_before}{caveat}")
        }
        None if change.removes_loop => format!("{after} instructions, where the loop repeated {before}"),
        None if change.removes_division => format!("{before} -> {after} instructions, and no division"),
        None if before == after => "the same work, in plainer code".to_owned(),
        None => format!("{before} -> {after} instructions"),
    }
}

/// One line on an entry of `fix`, as a compiler would put it.
pub fn patch_remark(entry: &Entry) -> String {
    let name = &entry.name;
    let at = |place: &Option<Place>| place.as_ref().map_or(entry.file.clone(), Place::to_string);
    if let Some(miss) = entry.near_misses.first() {
        return inert(&format!("{}: warning: {name}: likely a bug: {}", at(&miss.source), miss.message));
    }
    let Some(change) = entry.wins.first() else {
        let (place, reason) = entry.reason.as_deref().and_then(|reason| reason.rsplit_once(": ")).unwrap_or_default();
        return inert(&format!("{place}: note: {name}: not searched, as {reason}"));
    };
    let mut saving = work_saved(change);
    if !change.leaves_unused.is_empty() {
        saving += &format!("; `{}` is now unused, and can go", change.leaves_unused.join("`, `"));
    }
    let place = at(&change.source);
    if let Some(reason) = &entry.reason
        && let Some(formula) = &change.formula
    {
        let code = shortened(&formula.after);
        return inert(&format!("{place}: note: {name}: not patched, as {reason}: `{code}` would give {saving}"));
    }
    inert(&format!("{place}: {name}: {saving}"))
}

/// The last line of `fix`.
pub fn patch_summary(patches: &[Entry], unread: usize, are_written: bool) -> String {
    let unread = match unread {
        0 => String::new(),
        1 => "; 1 function was not searched".to_owned(),
        count => format!("; {count} functions were not searched"),
    };
    if patches.is_empty() {
        return format!("nothing to patch{unread}");
    }
    let files = patches.iter().map(|entry| &entry.file).collect::<FxHashSet<_>>().len();
    let patches = if patches.len() == 1 { "1 patch".to_owned() } else { format!("{} patches", patches.len()) };
    let files = if files == 1 { "1 file".to_owned() } else { format!("{files} files") };
    let verb = if are_written { "written to" } else { "for" };
    format!("{patches} {verb} {files}, proved in every build that this run can see{unread}")
}
