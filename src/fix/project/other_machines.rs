//! A unit of C or C++ as it would be compiled where `long`, `char` or the order of bytes is not as it is here.
//!
//! The headers of those machines are seldom installed, so this machine's stand in for them. They need not be right in
//! every detail, since a compilation for another machine can only speak against a patch.

use super::tools::{self, Scratch};
use super::{Origin, Unit};

/// Between them they have each size of `long` and `size_t`, each sign of `char` and each order of bytes.
const MACHINES: [(&str, &[&str]); 3] = [
    ("a 32-bit machine", &["--target=i386-linux-gnu"]),
    ("a big-endian machine whose `char` has no sign", &["--target=powerpc64-linux-gnu"]),
    (
        "a 64-bit machine whose `long` has 32 bits",
        &["--target=x86_64-w64-mingw32", "-U_WIN32", "-U_WIN64", "-U__MINGW32__", "-U__MINGW64__", "-D__linux__"],
    ),
];

/// The headers in which glibc says what machine it is for, and what stands in for them.
const SHIMS: [(&str, &str); 2] = [
    ("gnu/stubs.h", ""),
    ("bits/wordsize.h", "#if __SIZEOF_LONG__ == 8\n#define __WORDSIZE 64\n#else\n#define __WORDSIZE 32\n#endif\n"),
];

/// With these, its attribute for x86 and its `uintptr_t` are no errors.
const LENIENCE: [&str; 2] = ["-D__regparm__(count)=", "-fms-extensions"];

pub(crate) struct OtherMachines {
    /// Each with its description.
    pub units: Vec<(&'static str, Unit)>,
    _shims: Scratch,
}

/// The flags that do not say which machine the code is for.
fn portable_flags(flags: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut flags = flags.iter();
    while let Some(flag) = flags.next() {
        let is_about_machine = flag.starts_with("-m") || flag.starts_with("--target=") || flag.ends_with("signed-char");
        if matches!(flag.as_str(), "-target" | "-arch" | "-mllvm") {
            flags.next();
        } else if !is_about_machine {
            kept.push(flag.clone());
        }
    }
    kept
}

impl OtherMachines {
    pub fn of(origin: &Origin) -> Result<OtherMachines, String> {
        let shims = Scratch::new()?;
        for (name, text) in SHIMS {
            let path = shims.path(name);
            std::fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(|error| error.to_string())?;
            shims.write(name, text)?;
        }
        let flags = portable_flags(&origin.unit.flags);
        let plain = Unit { flags, machine: None, ..origin.unit.clone() };
        let listing = tools::messages(plain.command(origin.platform)?.args(["-w", "-E", "-v", "-"]))?;
        let folders = listing.lines().skip_while(|line| !line.starts_with("#include <")).skip(1);
        let mut shared = vec!["-nostdinc".to_owned(), format!("-isystem{}", shims.folder().display())];
        // A folder that is named both ways would hold system headers.
        let is_own = |folder: &str| plain.flags.iter().any(|flag| flag.strip_prefix("-I").unwrap_or(flag) == folder);
        let folders = folders.map_while(|line| line.strip_prefix(' ')).filter(|folder| !is_own(folder));
        shared.extend(folders.map(|folder| format!("-isystem{folder}")).chain(LENIENCE.map(str::to_owned)));

        let unit_for = |&(description, own): &(&'static str, &[&str])| {
            let flags = plain.flags.iter().chain(&shared).cloned().chain(own.iter().map(|&flag| flag.to_owned()));
            (description, Unit { flags: flags.collect(), ..plain.clone() })
        };
        Ok(OtherMachines { units: MACHINES.iter().map(unit_for).collect(), _shims: shims })
    }
}
