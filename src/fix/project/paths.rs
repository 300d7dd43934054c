//! Paths, as the file system resolves them and as people read them.

use std::path::{Component, Path, PathBuf};

/// A path as messages and reports show it.
pub fn name(path: &Path) -> String {
    if path == "-" { "<stdin>".into() } else { path.display().to_string() }
}

/// In lower case, and empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// An absolute path with no links and no `..`, for a file that need not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut real = PathBuf::new();
    for component in std::path::absolute(path).unwrap_or_default().components() {
        if component == Component::ParentDir {
            real.pop();
        } else {
            real.push(component);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// A real path as a person would give it: from the working folder, if it is under that.
pub fn shortened(path: &Path) -> PathBuf {
    let here = real_path(Path::new("."));
    path.strip_prefix(here).unwrap_or(path).to_owned()
}

/// Whether a path is a folder, or is meant as one, as `out/` is.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/")
}
