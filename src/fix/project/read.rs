//! Reading a user's file.

use super::paths::name;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

const MAX_MEBIBYTES: u64 = 512;
const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("a file may have at most {MAX_MEBIBYTES} MiB"));
    let reader: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else if fs::metadata(path)?.len() > MAX_BYTES {
        return Err(too_large());
    } else {
        Box::new(File::open(path)?)
    };
    // A pipe has no size to ask for.
    let mut bytes = Vec::new();
    if reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

/// A file's text, or for `-` standard input's, without a byte-order mark.
pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    let bytes = read_bytes(path).map_err(|error| format!("{}: {error}", name(path)))?;
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        format!("{}:{line}: this is not UTF-8 text", name(path))
    })?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}
