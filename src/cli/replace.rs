//! Giving a file new contents, and changing nothing else about it.

use bitsat::interrupt;
use bitsat::project::paths::real_path;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// As many as Linux follows.
pub(super) const MAX_LINKS: usize = 40;

/// Where a path leads, even by a link to a file that does not exist yet.
fn destination(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(real_path(&link.parent()?.join(link.read_link().ok()?)));
    std::iter::successors(Some(real_path(path)), follow).take(MAX_LINKS).last().unwrap_or_default()
}

fn temporary_in(folder: &Path) -> io::Result<NamedTempFile> {
    // `create_new` gives the usual permissions, where a temporary file would be private.
    tempfile::Builder::new().make_in(folder, |path| File::create_new(path))
}

/// An empty file that can take another's place with nobody the wiser, if we may make one.
fn successor(old: &Metadata, folder: &Path) -> Option<NamedTempFile> {
    if old.nlink() > 1 {
        return None;
    }
    let file = temporary_in(folder).ok()?;
    fchown(file.as_file(), Some(old.uid()), Some(old.gid())).ok()?;
    file.as_file().set_permissions(old.permissions()).ok()?;
    Some(file)
}

/// The file grows first, so a full disk shows before any old byte is touched. After any failure they are put back.
fn overwrite(file: &File, old: &[u8], new: &[u8]) -> io::Result<()> {
    let (start, growth) = new.split_at(old.len().min(new.len()));
    let write = || {
        file.write_all_at(growth, start.len() as u64)?;
        file.sync_data()?;
        file.write_all_at(start, 0)?;
        file.set_len(new.len() as u64)
    };
    write().inspect_err(|_| {
        let _ = file.set_len(old.len() as u64);
        let _ = file.write_all_at(old, 0);
    })
}

/// Makes or replaces a file. Its owner, group, mode and links stay, and a failure or an interrupt loses nothing.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = destination(path);
    let folder = path.parent().unwrap_or(&path);
    let _writing = interrupt::defer();
    let old = match fs::metadata(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            let mut file = temporary_in(folder)?;
            file.as_file_mut().write_all(bytes)?;
            file.persist(&path)?;
            return Ok(());
        }
        old => old?,
    };
    // Root may open any file, and a rename asks only the folder.
    if old.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let file = File::options().write(true).open(&path)?;
    if let Some(mut successor) = successor(&old, folder) {
        successor.as_file_mut().write_all(bytes)?;
        // Nothing can be renamed over a file that is mounted on its own, as containers do.
        if successor.persist(&path).is_ok() {
            return Ok(());
        }
    }
    overwrite(&file, &fs::read(&path)?, bytes)
}
