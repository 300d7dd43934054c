//! The units in which an earlier run found nothing. While their own files stay the same, they are not compiled again.

use super::Fixer;
use super::project::{Origin, Platform, Unit};
use super::source::Sources;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// All that the search of such a unit leaves behind. A function is known by its file and its start.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Barren {
    /// The unit's own files, as the compiler names them, each with a digest of its text.
    pub files: Vec<(PathBuf, String)>,
    /// The file and the name of each function.
    pub names: Vec<(PathBuf, String)>,
    pub claimed: Vec<(PathBuf, usize)>,
    /// Those that earlier units of that run had claimed.
    pub left_to_others: Vec<(PathBuf, usize)>,
}

impl Fixer<'_> {
    /// `None` if the search has a time limit, so that another run may find more.
    fn key(&self, unit: &Unit) -> Option<blake3::Hash> {
        if self.solver.prover.timeout.is_some() {
            return None;
        }
        let compiler = unit.command(Platform::Target).ok()?;
        let installed = which::which(compiler.get_program()).ok()?.metadata().ok()?.modified().ok();
        let place = (std::env::current_dir().ok()?, &unit.file, format!("{compiler:?}"), installed);
        Some(self.solver.key_of((
            place,
            self.is_for_style,
            self.allows_timing_changes,
            self.targets.of(None).digest,
            self.targets.of(None).objective,
        )))
    }

    pub(super) fn recalled(&self, unit: &Unit) -> Option<Barren> {
        let known: Barren = self.solver.cache.as_ref()?.get(&self.key(unit)?)?;
        let is_unchanged = |(name, digest): &(PathBuf, String)| {
            std::fs::read(unit.directory.join(name)).is_ok_and(|bytes| blake3::hash(&bytes).to_string() == *digest)
        };
        known.files.iter().all(is_unchanged).then_some(known)
    }

    pub(super) fn remember(&self, origin: &Origin, barren: Barren, sources: &Sources) -> Option<()> {
        let digest = |(name, path): (&PathBuf, &PathBuf)| {
            Some((name.clone(), blake3::hash(&sources.get(path, origin.unit.language).ok()?.bytes).to_string()))
        };
        let files = origin
            .own_files
            .iter()
            .map(digest)
            .collect::<Option<_>>()
            .filter(|_| origin.platform == Platform::Target)?;
        self.solver.cache.as_ref()?.put(&self.key(&origin.unit)?, &Barren { files, ..barren });
        Some(())
    }
}
