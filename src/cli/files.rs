//! Writing so that no file is ever half written.

use super::progress;
use super::replace::{MAX_LINKS, replace};
use anyhow::{Result, anyhow};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::path::Path;

/// The open descriptor that a path such as `/dev/stdout` or `/dev/fd/3` stands for.
fn descriptor(path: &Path) -> Option<RawFd> {
    let descriptors = Path::new("/dev/fd").canonicalize().ok()?;
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent()?.canonicalize().ok()?;
        if folder == descriptors && path.exists() {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(path.read_link().ok()?);
    }
    None
}

/// Whether writing to a path replaces nothing: it is standard output, an open descriptor, a device or a pipe.
pub(super) fn is_stream(path: &Path) -> bool {
    let is_special = fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir());
    path == "-" || is_special || descriptor(path).is_some()
}

/// Text without the characters that a terminal would act on, which may come from a file or its name. Its lines and tabs stay.
pub(super) fn harmless(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), "\u{fffd}")
}

/// Writes text for people to standard output.
pub(super) fn show(text: &str) -> Result<()> {
    print(harmless(text))
}

/// Writes data to standard output, byte for byte unless that is a terminal. If nobody is reading any more, the rest of the run goes
/// on quietly.
pub(super) fn print(data: impl AsRef<[u8]>) -> Result<()> {
    let shown = io::stdout().is_terminal().then(|| harmless(&String::from_utf8_lossy(data.as_ref())));
    let bytes = shown.as_ref().map_or(data.as_ref(), String::as_bytes);
    match progress::beside(|| io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(anyhow!("cannot write the result: {error}")),
        _ => Ok(()),
    }
}

/// Opening the descriptor's path anew would cut short the file behind it, or write at another offset.
fn write_to_descriptor(descriptor: RawFd, text: &[u8]) -> io::Result<()> {
    // SAFETY: the descriptor was just seen to be open, and bitsat never closes one that it inherited.
    let borrowed = unsafe { BorrowedFd::borrow_raw(descriptor) };
    File::from(borrowed.try_clone_to_owned()?).write_all(text)
}

/// Writes to a file, or with none or `-` to standard output.
pub(super) fn write(path: Option<&Path>, text: impl AsRef<[u8]>) -> Result<()> {
    let text = text.as_ref();
    let path = path.unwrap_or(Path::new("-"));
    if path == "-" {
        return print(text);
    }
    let written = match descriptor(path) {
        Some(libc::STDOUT_FILENO) => return print(text),
        Some(descriptor) => write_to_descriptor(descriptor, text),
        None if is_stream(path) => fs::write(path, text),
        None => replace(path, text),
    };
    written.map_err(|error| anyhow!("cannot write {}: {error}", path.display()))
}
