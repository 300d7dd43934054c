//! Outcomes kept between runs, one file for each key.
//!
//! An entry is written under another name and then renamed, so processes can share a folder and may be killed at any
//! time. It starts with a checksum of its key and its contents, so one that is damaged or misplaced is a miss.

use serde::Serialize;
use serde::de::DeserializeOwned;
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
        std::fs::create_dir_all(folder)?;
        Ok(Cache { folder: folder.to_owned(), failure: OnceLock::new() })
    }

    /// Entries are spread over 256 subfolders.
    fn path(&self, key: &blake3::Hash) -> PathBuf {
        let name = key.to_hex();
        self.folder.join(&name[..2]).join(&name[2..])
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &blake3::Hash) -> Option<T> {
        let bytes = std::fs::read(self.path(key)).ok()?;
        let (stored_checksum, body) = bytes.split_first_chunk()?;
        if checksum(key, body) != *stored_checksum {
            return None;
        }
        serde_json::from_slice(body).ok()
    }

    pub(crate) fn put(&self, key: &blake3::Hash, outcome: &impl Serialize) {
        if let Err(error) = self.write(key, outcome) {
            self.failure.get_or_init(|| error);
        }
    }

    fn write(&self, key: &blake3::Hash, outcome: &impl Serialize) -> std::io::Result<()> {
        let body = serde_json::to_vec(outcome)?;
        let path = self.path(key);
        let subfolder = path.parent().expect("an entry is in a subfolder");
        std::fs::create_dir_all(subfolder)?;
        let _writing = crate::interrupt::defer();
        // A plain temporary file could be read only by its owner, and users may share a cache.
        let mut file = tempfile::Builder::new().make_in(subfolder, |path| std::fs::File::create_new(path))?;
        file.write_all(checksum(key, &body).as_bytes())?;
        file.write_all(&body)?;
        file.persist(&path)?;
        Ok(())
    }
}

fn checksum(key: &blake3::Hash, body: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(key.as_bytes(), body)
}
