//! From the paths that a user gives to the files of a run.

use super::{Error, Optimizer};
use crate::engine::cost::Machine;
use crate::fix::project::{Database, Language, Unit, cargo, harmless_flags, paths, read_text};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::{DirEntry, WalkDir};

/// The extensions of what is read without a compiler.
const PLAIN_EXTENSIONS: [&str; 4] = ["ll", "sexp", "opt", "bc"];

/// One file of a run.
pub struct InputFile {
    /// As it was given, or from the working folder.
    pub path: PathBuf,
    /// Its place under the folder that holds all of the inputs.
    pub relative: PathBuf,
    /// The extension that it is read by, in lower case.
    pub extension: String,
    /// How to compile it, if it is source code.
    pub(super) unit: Option<Unit>,
    /// The other ways in which its build compiles it.
    pub(super) other_units: Vec<Unit>,
}

/// The files of a run.
pub struct Inputs {
    /// Each once, in the order in which they were found.
    pub files: Vec<InputFile>,
    /// The database's entries for all other files.
    pub(super) unlisted_units: Vec<Unit>,
    /// The folders and projects that could not be read.
    pub failures: Vec<Error>,
    /// Whether it is one file, given as such.
    pub is_single: bool,
}

/// Where to look for the files of a run, and how to compile them.
#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    /// Files, folders, a `Cargo.toml` or a `compile_commands.json`. `-` is standard input.
    pub paths: &'a [PathBuf],
    /// A `compile_commands.json` or its folder. With no paths, all of its files are inputs.
    pub database: Option<&'a Path>,
    /// For clang or rustc; for a `Cargo.toml`, for `cargo build`.
    pub flags: &'a [String],
    /// An extension such as `ll` or `c`, which each file that is named is taken to have.
    pub format: Option<&'a str>,
    /// A folder that holds no inputs, such as that of the outputs.
    pub skipped: Option<&'a Path>,
}

/// A file whose `relative` path is not known yet.
struct Found {
    /// Absolute.
    place: PathBuf,
    path: PathBuf,
    extension: String,
    unit: Option<Unit>,
}

struct Finder<'a> {
    flags: &'a [String],
    /// The same for clang, without those that would have it write a file.
    c_flags: Vec<String>,
    machine: Option<&'a Arc<Machine>>,
    /// The extension that a file which is named is taken to have.
    format: Option<&'a str>,
    database: Option<Database>,
    /// The real path of a folder that holds no inputs.
    skipped: Option<PathBuf>,
    found: Vec<Found>,
    /// The real folders that the inputs were found in.
    folders: Vec<PathBuf>,
    failures: Vec<Error>,
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own == name)
}

fn real_folder_of(file: &Path) -> PathBuf {
    match file.parent() {
        Some(folder) if folder != "" => paths::real_path(folder),
        _ => paths::real_path(Path::new(".")),
    }
}

fn common_ancestor(folders: &[PathBuf]) -> &Path {
    let Some(first) = folders.first() else { return Path::new("") };
    let holds_all = |ancestor: &&Path| folders.iter().all(|folder| folder.starts_with(ancestor));
    first.ancestors().find(holds_all).unwrap_or(Path::new(""))
}

impl Finder<'_> {
    /// `path` is the database or its folder.
    fn read_database(&self, path: &Path) -> Result<Database, String> {
        let path = if path.is_dir() { path.join(Database::FILE_NAME) } else { path.to_owned() };
        let database = Database::read(&read_text(&path)?, &real_folder_of(&path), &self.c_flags, self.machine)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        if database.units.is_empty() {
            return Err(format!("{}: it lists no C or C++ file", path.display()));
        }
        Ok(database)
    }

    /// One for each way in which a file is compiled, and at least one.
    fn found(&self, place: PathBuf, path: &Path, format: Option<&str>) -> Vec<Found> {
        let extension = format.map_or_else(|| paths::extension(path), str::to_owned);
        let language =
            Language::of(&format.map_or(path.to_owned(), |format| Path::new("input").with_extension(format)));
        let listed = self.database.iter().flat_map(|database| database.units(&paths::real_path(path)));
        let mut units: Vec<Option<Unit>> = listed.map(Some).collect();
        if units.is_empty() {
            let flags = if language == Some(Language::Rust) { self.flags } else { &self.c_flags };
            units.push(language.map(|language| Unit::in_language(path, language, flags, self.machine)));
        }
        units
            .into_iter()
            .map(|unit| Found { place: place.clone(), path: path.to_owned(), extension: extension.clone(), unit })
            .collect()
    }

    fn add_file(&mut self, path: &Path) {
        let folder = real_folder_of(path);
        let place = folder.join(path.file_name().unwrap_or_default());
        self.found.extend(self.found(place, path, self.format));
        self.folders.push(folder);
    }

    fn add_units(&mut self, units: impl IntoIterator<Item = Unit>) {
        for unit in units {
            let place = paths::real_path(&unit.path());
            self.folders.push(real_folder_of(&place));
            self.found.push(Found {
                path: paths::shortened(&place),
                extension: paths::extension(&place),
                place,
                unit: Some(unit),
            });
        }
    }

    fn add_package(&mut self, manifest: &Path) -> Result<(), String> {
        let named = |error: String| format!("{}: {error}", manifest.display());
        let package = cargo::build(manifest, self.flags, self.machine).map_err(named)?;
        self.folders.push(real_folder_of(manifest));
        self.add_units(package.units);
        match package.failure {
            Some(failure) => Err(named(failure)),
            None => Ok(()),
        }
    }

    /// Every file under a folder that bitsat can read, leaving out hidden ones.
    fn walk(&mut self, folder: &Path) -> Vec<PathBuf> {
        let is_entered = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_skipped = entry.file_type().is_dir() && Some(paths::real_path(entry.path())) == self.skipped;
            entry.depth() == 0 || !(is_hidden || is_skipped)
        };
        let is_readable = |path: &Path| {
            !path.is_dir() && (PLAIN_EXTENSIONS.contains(&&*paths::extension(path)) || Language::of(path).is_some())
        };
        let mut paths = Vec::new();
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_entered) {
            match entry {
                Ok(entry) if is_readable(entry.path()) => paths.push(entry.into_path()),
                Ok(_) => {}
                Err(error) => self.failures.push(Error::input(error.to_string())),
            }
        }
        paths
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), String> {
        let real = paths::real_path(folder);
        self.folders.push(real.clone());
        let listed = self.database.iter().flat_map(|database| &database.units);
        let listed: Vec<Unit> = listed.filter(|unit| unit.path().starts_with(&real)).cloned().collect();
        if !listed.is_empty() {
            self.add_units(listed);
            return Ok(());
        }

        let mut found = Vec::new();
        for path in self.walk(folder) {
            let place = real.join(path.strip_prefix(folder).unwrap_or(&path));
            found.extend(self.found(place, &path, None));
        }
        // Many headers compile only within the files that include them, and are seen through those.
        let is_header = |file: &Found| file.unit.as_ref().is_some_and(Unit::is_header);
        if !found.iter().all(is_header) {
            found.retain(|file| !is_header(file));
        }
        if found.is_empty() {
            return Err(format!("{}: it holds no .ll, .sexp, .opt, .bc, .c, .cpp, .h or .rs file", folder.display()));
        }
        self.found.append(&mut found);
        Ok(())
    }

    fn add(&mut self, path: &Path) -> Result<(), String> {
        if path.is_dir() {
            self.add_folder(path)?;
        } else if is_named(path, cargo::MANIFEST) {
            self.add_package(path)?;
        } else if is_named(path, Database::FILE_NAME) {
            self.add_units(self.read_database(path)?.units);
        } else {
            self.add_file(path);
        }
        Ok(())
    }

    /// Each file once, in the order in which they were found.
    fn files(&mut self) -> Vec<InputFile> {
        let base = common_ancestor(&self.folders);
        let mut positions = FxHashMap::default();
        let mut files: Vec<InputFile> = Vec::new();
        for Found { place, path, extension, unit } in self.found.drain(..) {
            let relative = place.strip_prefix(base).unwrap_or(&place).to_owned();
            let position = *positions.entry(place).or_insert(files.len());
            let Some(file) = files.get_mut(position) else {
                files.push(InputFile { path, relative, extension, unit, other_units: Vec::new() });
                continue;
            };
            let is_known = |unit: &Unit| file.unit.iter().chain(&file.other_units).any(|known| known.is_like(unit));
            let other = unit.filter(|unit| !is_known(unit));
            file.other_units.extend(other);
        }
        files
    }
}

impl InputFile {
    /// Whether it is C, C++ or Rust, and so needs a compiler.
    pub fn is_source_code(&self) -> bool {
        self.unit.is_some()
    }

    /// Whether it is a header of C or C++.
    pub fn is_header(&self) -> bool {
        self.unit.as_ref().is_some_and(Unit::is_header)
    }
}

/// Whether a file says how others are built.
pub fn is_build_file(path: &Path) -> bool {
    is_named(path, cargo::MANIFEST) || is_named(path, Database::FILE_NAME)
}

impl Inputs {
    /// Those of its files.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }
}

impl Optimizer {
    /// Finds the files of a run. Source code will be compiled for the target's machine, if it has one.
    pub fn inputs(&self, search: Search) -> Result<Inputs, Error> {
        let mut finder = Finder {
            flags: search.flags,
            c_flags: harmless_flags(search.flags, Path::new("")).map_err(Error::setting)?,
            machine: self.machine(),
            format: search.format,
            database: None,
            skipped: search.skipped.map(paths::real_path),
            found: Vec::new(),
            folders: Vec::new(),
            failures: Vec::new(),
        };
        if let Some(path) = search.database {
            let database = finder.read_database(path).map_err(Error::input)?;
            if search.paths.is_empty() {
                finder.add_units(database.units.iter().cloned());
            }
            finder.database = Some(database);
        }
        for path in search.paths {
            if let Err(failure) = finder.add(path) {
                finder.failures.push(Error::input(failure));
            }
        }
        let is_single = matches!(search.paths, [only] if !only.is_dir() && !is_build_file(only));
        let files = finder.files();
        let listed: FxHashSet<PathBuf> = files.iter().map(|file| paths::real_path(&file.path)).collect();
        let all_units = finder.database.into_iter().flat_map(|database| database.units);
        let unlisted_units = all_units.filter(|unit| !listed.contains(&unit.path())).collect();
        Ok(Inputs { files, unlisted_units, failures: finder.failures, is_single })
    }
}
