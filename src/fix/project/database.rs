//! A compilation database, `compile_commands.json`: the flags with which a build compiles each of its files.

use super::{Language, Unit, invocation};
use crate::engine::cost::Machine;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

pub(crate) struct Database {
    /// Those of C and C++. Each has a real path as its [`Unit::path`].
    pub units: Vec<Unit>,
}

impl Entry {
    /// The flags that decide what the file means.
    fn flags(&self) -> Result<Vec<String>, String> {
        let words = self.arguments.clone().or_else(|| invocation::split(self.command.as_ref()?));
        let words = words.ok_or("it needs `arguments`, or a `command` whose quotes are closed")?;
        invocation::clang_flags(&words, &self.directory, &self.file)
    }
}

impl Database {
    pub const FILE_NAME: &str = "compile_commands.json";

    /// `folder` holds the database. `flags` are added to every entry's own.
    pub fn read(
        text: &str,
        folder: &Path,
        flags: &[String],
        machine: Option<&Arc<Machine>>,
    ) -> Result<Database, String> {
        let entries: Vec<Entry> =
            serde_json::from_str(text).map_err(|error| format!("this is no compilation database: {error}"))?;
        let mut units = Vec::new();
        for (index, mut entry) in entries.into_iter().enumerate() {
            entry.directory = std::path::absolute(folder.join(&entry.directory)).unwrap_or(entry.directory);
            let path = entry.directory.join(&entry.file);
            let unit = Unit::of(&path.canonicalize().unwrap_or(path), flags, machine);
            // A build also lists its assembly and its Fortran.
            if let Some(unit) = unit.filter(|unit| unit.language != Language::Rust) {
                let own_flags = entry.flags().map_err(|error| format!("entry {}: {error}", index + 1))?;
                let flags = [&own_flags, flags].concat();
                units.push(Unit { flags, directory: entry.directory, is_from_build: true, ..unit });
            }
        }
        Ok(Database { units })
    }

    /// How to compile a file, given by its real path. One that is not listed, such as a header, borrows the flags of
    /// the listed file whose path is most like its own.
    pub fn unit(&self, path: &Path) -> Option<Unit> {
        let language = Language::of(path)?;
        if language == Language::Rust {
            return None;
        }
        let likeness = |unit: &&Unit| {
            let shared_folders = unit.file.iter().zip(path).take_while(|(theirs, ours)| theirs == ours).count();
            (unit.file == path, unit.file.file_stem() == path.file_stem(), shared_folders)
        };
        // `max_by_key` takes the last of equals, and a file's first entry is the one that counts.
        let nearest = self.units.iter().rev().max_by_key(likeness)?;
        let mut unit = Unit { file: path.to_owned(), ..nearest.clone() };
        if !unit.is_header() {
            unit.language = language;
        }
        Some(unit)
    }

    /// Every different way in which the build compiles a file, given by its real path; or else what [`Self::unit`] lends.
    pub fn units(&self, path: &Path) -> Vec<Unit> {
        let mut units: Vec<Unit> = Vec::new();
        for unit in self.units.iter().filter(|unit| unit.file == path) {
            if !units.iter().any(|seen| seen.flags == unit.flags && seen.directory == unit.directory) {
                units.push(unit.clone());
            }
        }
        if units.is_empty() { Vec::from_iter(self.unit(path)) } else { units }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_that_give_meaning_are_kept() {
        let text = r#"[{"directory": "/b", "file": "../s/a.c", "command":
            "ccache /usr/bin/arm-none-eabi-gcc -DNAME='\"a b\"' -I inc -O0 -g3 -MD -MF a.d -fwrapv -o a.o -c ../s/a.c"},
            {"directory": "/b", "file": "start.S", "arguments": ["cc", "start.S"]}]"#;
        let database = Database::read(text, Path::new(""), &["-DMORE".into()], None).unwrap();
        let [unit] = &database.units[..] else { panic!("assembly is left out") };
        assert_eq!(unit.flags, ["--target=arm-none-eabi", "-DNAME=\"a b\"", "-I", "inc", "-fwrapv", "-DMORE"]);
    }

    #[test]
    fn a_file_has_a_unit_for_each_configuration() {
        let entry = |flags| serde_json::json!({"directory": "/b", "file": "a.c", "command": format!("cc {flags} a.c")});
        let text = serde_json::json!(["-DA -o 1.o", "-DB", "-DA -O2 -o 2.o"].map(entry)).to_string();
        let database = Database::read(&text, Path::new(""), &[], None).unwrap();
        let flags = |path| Vec::from_iter(database.units(Path::new(path)).iter().map(|unit| unit.flags.join(" ")));
        assert_eq!(flags("/b/a.c"), ["-DA", "-DB"]);
        assert_eq!(flags("/b/a.h"), ["-DA"]);
    }
}
