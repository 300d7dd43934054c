//! Running the binary in an empty folder.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const BINARY: &str = env!("CARGO_BIN_EXE_bitsat");

/// A file of the repository.
pub fn own(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// An empty folder to run in.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        read(self.path(name))
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn results(&self, report: &str) -> Vec<Value> {
        self.json(report)["results"].as_array().unwrap().clone()
    }

    /// A shell in which `bitsat` is the binary under test, and `$ROOT` the repository.
    pub fn command(&self, script: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command
            .args(["-o", "pipefail", "-ec", script])
            .env("PATH", path)
            .env("ROOT", own(""))
            .current_dir(self.0.path());
        command
    }

    pub fn run(&self, script: &str) -> Run {
        let output = self.command(script).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{script}: {err}");
        Run { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    pub fn expect(&self, code: i32, script: &str) -> Run {
        let run = self.run(script);
        assert_eq!(run.code, code, "{script}: {run:?}");
        run
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> String {
        self.expect(0, script).out
    }
}

/// `BITSAT_UPDATE=1` rewrites the file first.
pub fn assert_expected(path: &str, found: &str) {
    if std::env::var_os("BITSAT_UPDATE").is_some() {
        std::fs::write(own(path), found).unwrap();
    }
    let expected = read(own(path));
    let difference = expected.lines().zip(found.lines()).enumerate().find(|(_, (expected, found))| expected != found);
    assert!(expected == found, "{path} differs: {difference:?}");
}
