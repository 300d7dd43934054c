//! Where Cargo may write when it builds a user's workspace: in bitsat's cache, and never in the workspace.
//!
//! Cargo keeps `Cargo.lock` beside the root manifest, and no stable option moves it. So a workspace whose lock file is
//! missing or stale is built in a mirror, where all is a link but that file. The mirror starts at the root of the file
//! system, so that a dependency at `../other` is found.

use super::tools;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const LOCK_FILE: &str = "Cargo.lock";
const NAME_DIGITS: usize = 16;

/// One workspace's folder in the cache. Other runs wait for it until this is dropped.
pub(super) struct BuildFolder {
    path: PathBuf,
    _turn: File,
}

impl BuildFolder {
    /// `root` is the real path of the workspace's folder.
    pub fn of(root: &Path) -> io::Result<BuildFolder> {
        let cache = tools::cache_folder().ok_or_else(|| io::Error::other("set HOME or XDG_CACHE_HOME"))?;
        let digest = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
        let path = cache.join("cargo").join(&digest[..NAME_DIGITS]);
        fs::create_dir_all(&path)?;
        let turn = File::create(path.join("turn"))?;
        turn.lock()?;
        Ok(BuildFolder { path: path.canonicalize()?, _turn: turn })
    }

    pub fn target(&self) -> PathBuf {
        self.path.join("target")
    }

    /// Makes the mirror anew.
    pub fn mirror(&self, root: &Path) -> io::Result<Mirror> {
        let mirror = Mirror(self.path.join("mirror"));
        if mirror.0.exists() {
            fs::remove_dir_all(&mirror.0)?;
        }
        fs::create_dir_all(mirror.image(root))?;
        let lock_file = root.join(LOCK_FILE);
        // A folder on the way may be one that we can enter but not list.
        for entry in root.ancestors().flat_map(fs::read_dir).flatten() {
            let original = entry?.path();
            if original != lock_file && !root.starts_with(&original) {
                std::os::unix::fs::symlink(&original, mirror.image(&original))?;
            }
        }
        if lock_file.exists() {
            fs::write(mirror.image(&lock_file), fs::read(&lock_file)?)?;
        }
        Ok(mirror)
    }
}

pub(super) struct Mirror(PathBuf);

impl Mirror {
    /// Where an absolute path is in the mirror.
    pub fn image(&self, path: &Path) -> PathBuf {
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// A text with the user's own paths in place of the mirror's.
    pub fn undo(&self, text: &str) -> String {
        text.replace(&*self.0.to_string_lossy(), "")
    }
}
