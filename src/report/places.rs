//! From the places in debug info to the user's files and lines.

use super::entry::Place;
use crate::fix::project::{Language, Origin, paths, read_text};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

pub(super) struct Locator<'a> {
    /// Of a module that bitsat had compiled.
    origin: Option<&'a Origin>,
    /// The lines of each file that has been asked for.
    lines: FxHashMap<PathBuf, Vec<String>>,
}

/// A module can name any file, so only source code is read.
fn source_lines(path: &Path) -> Vec<String> {
    if Language::of(path).is_none() || !path.is_file() {
        return Vec::new();
    }
    read_text(path)
        .map(|text| text.replace("\r\n", "\n").split(crate::lang::LINE_ENDS).map(str::to_owned).collect())
        .unwrap_or_default()
}

impl<'a> Locator<'a> {
    pub fn new(origin: Option<&'a Origin>) -> Locator<'a> {
        Locator { origin, lines: FxHashMap::default() }
    }

    fn place(&mut self, path: PathBuf, line: u32, column: u32) -> Place {
        let lines = self.lines.entry(path.clone()).or_insert_with(|| source_lines(&path));
        let text = line.checked_sub(1).and_then(|index| lines.get(index as usize));
        let mut place = Place { file: path.display().to_string(), line, column: None, text: None };
        // Debug info has 0 for a column that is not known.
        if column > 0 {
            place.column = Some(column);
        }
        let Some(text) = text else { return place };
        place.text = Place::excerpt(text);
        // clang counts bytes, where rustc and editors count characters.
        if column > 0
            && Language::of(&path) != Some(Language::Rust)
            && let Some(before) = text.get(..column as usize - 1)
        {
            place.column = Some(before.chars().count() as u32 + 1);
        }
        place
    }

    /// Where to show what debug info puts at `place`, in `function`. Code of a library is shown at the user's function.
    pub fn locate(&mut self, function: &str, place: Option<&crate::llvm::Place>) -> Option<Place> {
        let Some(origin) = self.origin else {
            let place = place?;
            return Some(self.place(place.file.clone().into(), place.line, place.column));
        };
        for place in std::iter::successors(place, |place| place.inlined_at.as_deref()) {
            if let Some(path) = origin.own_file(Path::new(&place.file)) {
                return Some(self.place(paths::shortened(&path), place.line, place.column));
            }
        }
        let definition = origin.own_functions.get(function)?;
        let path = origin.own_file(definition.file.as_ref()?)?;
        Some(self.place(paths::shortened(&path), definition.line, 0))
    }
}
