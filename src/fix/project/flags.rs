//! The flags of a C or C++ compiler, sorted into those that write files, those that shape the output, and the rest.

use std::path::Path;

/// How deep response files may name one another.
const MAX_DEPTH: usize = 16;

/// Options that are about an output, and take the next word.
const OUTPUT_OPTIONS: &[&str] = &[
    "-o",
    "--output",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Xassembler",
    "-Xlinker",
    "-aux-info",
    "-coverage-data-file",
    "-coverage-notes-file",
    "-dependency-dot",
    "-dependency-file",
    "-diagnostic-log-file",
    "-dsym-dir",
    "-dumpbase",
    "-dumpbase-ext",
    "-dumpdir",
    "-gen-cdb-fragment-path",
    "-header-include-file",
    "-index-store-path",
    "-index-unit-output-path",
    "-info-output-file",
    "-module-dependency-dir",
    "-opt-record-file",
    "-opt-record-format",
    "-opt-record-passes",
    "-serialize-diagnostic-file",
    "-serialize-diagnostics",
    "--serialize-diagnostics",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-stack-usage-file",
];

/// The starts, after their dashes, of flags that write a file or name one.
const OUTPUT_STARTS: &[&str] = &[
    "M",
    "Wa,",
    "Wl,",
    "aux-info",
    "coverage",
    "dependencies",
    "dump",
    "emit-",
    "fcallgraph-info",
    "fcrash-diagnostics",
    "fdeps-",
    "fdiagnostics-add-output",
    "fdiagnostics-format",
    "fdiagnostics-set-output",
    "fdump-",
    "fmodule-mapper",
    "fmodule-output",
    "fmodules-cache-path",
    "fopt-info",
    "foptimization-record-",
    "fproc-stat-report",
    "fprofile-arcs",
    "fprofile-note",
    "fsave-optimization-record",
    "fstack-usage",
    "ftest-coverage",
    "fthin-link-bitcode",
    "ftime-trace",
    "gen-reproducer",
    "gsplit-dwarf",
    "info-output-file",
    "ir-dump-directory",
    "pass-remarks-output",
    "save-stats",
    "save-temps",
    "stats-file",
    "symbol-graph-dir",
    "user-dependencies",
    "write-dependencies",
    "write-user-dependencies",
];

/// Flags that say what kind of output to make.
const ACTIONS: &[&str] = &["-c", "-S", "-E", "-fsyntax-only", "--compile", "--analyze", "--precompile", "--"];

/// Options that hand the next word to a part of the compiler. So do `-Xarch_host` and its like.
const FORWARDERS: &[&str] = &["-Xclang", "-Xpreprocessor", "-mllvm"];

/// The starts of flags that say how to optimize, instrument or report, and not what the code means.
const BUILD_STARTS: &[&str] = &[
    "-O",
    "-g",
    "-Werror",
    "-flto",
    "-fsanitize",
    "-fprofile",
    "-fcoverage",
    "-fplugin",
    "-fdiagnostics-color",
    "-fcolor-diagnostics",
    "-ffile-prefix-map",
    "-fdebug-prefix-map",
];

/// What a backslash means in a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Posix,
    /// It is an escape only before a double quote.
    Windows,
}

/// The words of a command, if its quotes are closed.
pub(super) fn split(text: &str, quoting: Quoting) -> Option<Vec<String>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    match quoting {
        Quoting::Posix => shlex::split(&text),
        Quoting::Windows => shlex::split(&text.replace('\\', r"\\").replace(r#"\\""#, r#"\""#)),
    }
}

fn expand(words: &[String], directory: &Path, quoting: Quoting, depth: usize) -> Result<Vec<String>, String> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(name) = word.strip_prefix('@') else {
            expanded.push(word.clone());
            continue;
        };
        let path = directory.join(name);
        let failure = |reason: &str| format!("cannot read the response file {}: {reason}", path.display());
        if depth == MAX_DEPTH {
            return Err(failure(&format!("such files may be nested at most {MAX_DEPTH} deep")));
        }
        let text = std::fs::read_to_string(&path).map_err(|error| failure(&error.to_string()))?;
        let inner = split(&text, quoting).ok_or_else(|| failure("a quote is not closed"))?;
        expanded.extend(expand(&inner, directory, quoting, depth + 1)?);
    }
    Ok(expanded)
}

/// The words, with the contents of each response file, `@name`, in its place. Every name is from `directory`.
pub(super) fn expanded(words: &[String], directory: &Path, quoting: Quoting) -> Result<Vec<String>, String> {
    expand(words, directory, quoting, 0)
}

/// One word for the compiler, and the option that hands it on, if any.
struct Flag<'a> {
    forwarder: Option<&'a str>,
    word: &'a str,
}

fn parse(words: &[String]) -> Vec<Flag<'_>> {
    let mut flags = Vec::new();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if FORWARDERS.contains(&word) || word.starts_with("-Xarch_") {
            flags.extend(words.next().map(|next| Flag { forwarder: Some(word), word: next }));
        } else if let Some(list) = word.strip_prefix("-Wp,") {
            flags.extend(list.split(',').map(|word| Flag { forwarder: Some("-Xpreprocessor"), word }));
        } else if let Some(word) = word.strip_prefix("-Xclang=") {
            flags.push(Flag { forwarder: Some("-Xclang"), word });
        } else {
            flags.push(Flag { forwarder: None, word });
        }
    }
    flags
}

impl Flag<'_> {
    fn names_output_next(&self) -> bool {
        let is_preprocessors = self.forwarder == Some("-Xpreprocessor");
        OUTPUT_OPTIONS.contains(&self.word) || (is_preprocessors && matches!(self.word, "-MD" | "-MMD"))
    }

    fn is_about_output(&self) -> bool {
        let name = self.word.trim_start_matches('-');
        // LLVM has many options that start with an `o`.
        let is_joined_output = self.forwarder.is_none() && (self.word.starts_with("-o") || name.starts_with("output="));
        let is_listed = OUTPUT_STARTS.iter().any(|start| name.starts_with(start));
        self.word.starts_with('-') && (is_joined_output || is_listed || ACTIONS.contains(&self.word))
    }

    fn is_about_build(&self) -> bool {
        self.forwarder.is_none() && BUILD_STARTS.iter().any(|start| self.word.starts_with(start))
    }
}

fn without_outputs(words: &[String]) -> Vec<Flag<'_>> {
    let mut kept = Vec::new();
    let mut flags = parse(words).into_iter();
    while let Some(flag) = flags.next() {
        if flag.names_output_next() {
            flags.next();
        } else if !flag.is_about_output() {
            kept.push(flag);
        }
    }
    kept
}

fn spelled<'a>(flags: impl IntoIterator<Item = Flag<'a>>) -> Vec<String> {
    flags.into_iter().flat_map(|flag| flag.forwarder.into_iter().chain([flag.word])).map(str::to_owned).collect()
}

/// A user's flags for clang, with response files expanded, and without any that writes a file or names an output.
pub(crate) fn harmless_flags(words: &[String], directory: &Path) -> Result<Vec<String>, String> {
    Ok(spelled(without_outputs(&expanded(words, directory, Quoting::Posix)?)))
}

/// Of a build's flags, [`expanded`] already, those that decide what the code means.
pub(super) fn meaningful(words: &[String]) -> Vec<String> {
    spelled(without_outputs(words).into_iter().filter(|flag| !flag.is_about_build()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn harmless(line: &str, directory: &Path) -> Result<String, String> {
        Ok(harmless_flags(&shlex::split(line).unwrap(), directory)?.join(" "))
    }

    #[test]
    fn no_flag_that_writes_is_kept() {
        for flags in [
            "-o a.o -oa.o --output a.o --output=a.o -c",
            "-MD -MF a.d -MFa.d -MT a -MJ a.json -Wp,-MD,a.d --write-dependencies",
            "-Xpreprocessor -MMD -Xpreprocessor a.d",
            "-save-temps --save-temps=obj -save-stats -ftime-trace=t -fstack-usage -gsplit-dwarf --coverage",
            "-fsave-optimization-record -foptimization-record-file=r -fdump-tree-all -dumpdir d",
            "--serialize-diagnostics a.dia -fcrash-diagnostics-dir=d -fmodules-cache-path=d",
            "-Xclang -dependency-file -Xclang a.d -Xclang=-stats-file=s -Xarch_host -ftime-trace",
            "-Wa,-adhln=a.lst -Wl,-Map,a.map -Xlinker -Map -mllvm -info-output-file=i",
        ] {
            assert_eq!(harmless(&format!("-O1 {flags} -D MAX"), Path::new("")).unwrap(), "-O1 -D MAX", "{flags}");
        }
    }

    #[test]
    fn other_flags_that_are_handed_on_are_kept() {
        let kept = harmless("-Wp,-MD,a.d,-DA -Xclang -fwrapv -mllvm -opt-bisect-limit=1", Path::new(""));
        assert_eq!(kept.unwrap(), "-Xpreprocessor -DA -Xclang -fwrapv -mllvm -opt-bisect-limit=1");
    }

    #[test]
    fn response_files_are_expanded_first() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("outer", "-DA\r\n@inner"), ("inner", "'-DB' -o"), ("cycle", "@cycle")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        assert_eq!(harmless("@outer a.o -DC", folder.path()).unwrap(), "-DA -DB -DC");
        assert!(harmless("@cycle", folder.path()).unwrap_err().contains("nested"));
        assert!(harmless("@missing", folder.path()).unwrap_err().contains("missing: No such file"));
    }
}
