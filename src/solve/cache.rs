//! Outcomes kept between runs, one file for each key.
//!
//! An entry is written under another name and then renamed, so processes can share a folder and may be killed at any
//! time. It starts with a checksum of its key and its contents, so one that is damaged or misplaced is a miss.

use super::region::Outcome;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) struct Cache {
    folder: PathBuf,
    /// The first failure to write an entry. The run goes on without it.
    pub failure: OnceLock<std::io::Error>,
}

impl Cache {
    pub fn open(folder: &Path) -> std::io::Result<Cache> {
        std::fs::create_dir_all(folder).map(|()| Cache { folder: folder.to_owned(), failure: OnceLock::new() })
    }

    /// Entries are spread over 256 subfolders.
    fn place(&self, key: &blake3::Hash) -> (PathBuf, PathBuf) {
        let name = key.to_hex();
        let folder = self.folder.join(&name[..2]);
        (folder.join(&name[2..]), folder)
    }

    pub(crate) fn get(&self, key: &blake3::Hash) -> Option<Outcome> {
        let bytes = std::fs::read(self.place(key).0).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        (blake3::keyed_hash(key.as_bytes(), body) == *checksum).then(|| serde_json::from_slice(body).ok())?
    }

    pub(crate) fn put(&self, key: &blake3::Hash, outcome: &Outcome) {
        let (path, folder) = self.place(key);
        let write = || -> std::io::Result<()> {
            let body = serde_json::to_vec(outcome)?;
            std::fs::create_dir_all(&folder)?;
            let mut file = tempfile::Builder::new().make_in(&folder, |path| std::fs::File::create_new(path))?;
            file.write_all(&[blake3::keyed_hash(key.as_bytes(), &body).as_bytes(), &body[..]].concat())?;
            Ok(file.persist(&path).map(drop)?)
        };
        if let Err(error) = write() {
            let _ = self.failure.set(error);
        }
    }
}
