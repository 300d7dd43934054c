//! A compilation database, `compile_commands.json`: the flags with which a build compiles each of its files.

use super::{Language, Machine, Unit};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// Programs that a build puts in front of its compiler.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "bitsat"];
/// Options that name an output in the next word.
const OUTPUT_OPTIONS: [&str; 6] = ["-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"];
/// The starts of flags that say what to write, how to optimize it or how to instrument it, and not what the code means.
const DROPPED: [&str; 17] = [
    "-o",
    "-O",
    "-M",
    "-Wp,-M",
    "-g",
    "-Werror",
    "-flto",
    "-fsanitize",
    "-fprofile",
    "-ftest-coverage",
    "--coverage",
    "-fplugin",
    "-fdiagnostics-color",
    "-fcolor-diagnostics",
    "-ffile-prefix-map",
    "-fdebug-prefix-map",
    "-save-temps",
];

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

/// What a compiler's name says: `arm-none-eabi-gcc` has a triple in it.
fn triple_in_name(compiler: &str) -> Option<&str> {
    let name = compiler.rsplit('/').next()?;
    let (triple, _) = ["-gcc", "-g++", "-clang", "-cc", "-c++"].iter().find_map(|tool| name.split_once(tool))?;
    let is_foreign = triple.contains('-') && !triple.starts_with(std::env::consts::ARCH);
    if is_foreign { Some(triple) } else { None }
}

impl Entry {
    fn words(&self) -> Option<Vec<String>> {
        self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?))
    }

    /// The flags that decide what the file means. The build's own compiler is never run.
    fn flags(&self, words: Vec<String>) -> Vec<String> {
        let is_launcher = |word: &String| LAUNCHERS.iter().any(|launcher| Path::new(word).ends_with(launcher));
        let mut words = words.into_iter().skip_while(is_launcher);
        let compiler = words.next().unwrap_or_default();
        let mut flags = Vec::new();
        if let Some(triple) = triple_in_name(&compiler) {
            flags.push(format!("--target={triple}"));
        }
        if compiler.contains("++") {
            flags.push("-xc++".to_owned());
        }
        let file = self.directory.join(&self.file).canonicalize().ok();
        while let Some(word) = words.next() {
            let is_file = Path::new(&word) == self.file
                || (file.is_some() && self.directory.join(&word).canonicalize().ok() == file);
            let is_action = matches!(word.as_str(), "-c" | "-S" | "--");
            if OUTPUT_OPTIONS.contains(&word.as_str()) {
                words.next();
            } else if word.starts_with("-X") || word == "-mllvm" {
                flags.push(word);
                flags.extend(words.next());
            } else if !is_file && !is_action && !DROPPED.iter().any(|start| word.starts_with(start)) {
                flags.push(word);
            }
        }
        flags
    }
}

impl Database {
    pub const FILE_NAME: &str = "compile_commands.json";

    /// `folder` holds the database. `flags` are added to every entry's own.
    pub fn read(
        text: &str,
        folder: &Path,
        flags: &[String],
        machine: Option<&'static Machine>,
    ) -> Result<Database, String> {
        let entries: Vec<Entry> =
            serde_json::from_str(text).map_err(|error| format!("this is no compilation database: {error}"))?;
        let mut units = Vec::new();
        for (index, mut entry) in entries.into_iter().enumerate() {
            let words = entry.words().ok_or_else(|| {
                format!("entry {}: it needs `arguments`, or a `command` whose quotes are closed", index + 1)
            })?;
            entry.directory = std::path::absolute(folder.join(&entry.directory)).unwrap_or(entry.directory);
            let path = entry.directory.join(&entry.file);
            let all_flags = [entry.flags(words), flags.to_vec()].concat();
            let unit = Unit::of(&path.canonicalize().unwrap_or(path), &all_flags, machine);
            // A build also lists its assembly and its Fortran.
            if let Some(unit) = unit.filter(|unit| unit.language != Language::Rust) {
                units.push(Unit { directory: entry.directory, is_from_build: true, ..unit });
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
}
