//! Reading text, and writing it so that no file is ever half written.

use super::Result;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::RwLock;

const MAX_MEBIBYTES: u64 = 512;

/// Shared by whoever has a temporary file open; an interrupt waits for them.
static WRITING: RwLock<()> = RwLock::new(());

pub(super) fn stop_cleanly_on_interrupt() {
    unsafe extern "C" {
        /// Unlike `exit`, it does not tear Z3 down under the threads that are still in it.
        safe fn _exit(code: i32) -> !;
    }
    // Without the handler an interrupt still stops the run.
    let _ = ctrlc::set_handler(|| {
        let _all_written = WRITING.write();
        _exit(130)
    });
}

/// A path as messages and reports show it.
pub(super) fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// A file's text, or for `-` standard input's, without a byte-order mark.
pub(super) fn read(path: &Path) -> Result<String> {
    let (limit, mut bytes) = (MAX_MEBIBYTES << 20, Vec::new());
    let is_oversized = fs::metadata(path).is_ok_and(|file| file.len() > limit);
    let done = match () {
        _ if is_oversized => Ok(0),
        _ if path == "-" => io::stdin().take(limit + 1).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes)),
    };
    if done.map_err(|error| format!("{}: {error}", name(path)))? as u64 > limit || is_oversized {
        return Err(format!("{}: a file may have at most {MAX_MEBIBYTES} MiB", name(path)).into());
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let line =
            1 + error.as_bytes()[..error.utf8_error().valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        format!("{}:{line}: this is not UTF-8 text", name(path))
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

/// Writes to standard output. If nobody is reading any more, the rest of the run goes on quietly.
pub(super) fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write the result: {error}").into())
        }
        _ => Ok(()),
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe is written to, not replaced.
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return fs::write(path, text);
    }
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let _writing = WRITING.read();
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    existing.map(|old| file.as_file().set_permissions(old.permissions())).transpose()?;
    Ok(file.persist(&path).map(drop)?)
}

/// Writes to a file, or with none or `-` to standard output.
pub(super) fn write(path: Option<&Path>, text: &str) -> Result<()> {
    match path.filter(|path| *path != "-") {
        Some(path) => replace(path, text).map_err(|error| format!("cannot write {}: {error}", path.display()).into()),
        None => print(text),
    }
}
