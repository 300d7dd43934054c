//! The binary, as users run it.

mod arithmetic;
mod batch;
mod cc;
mod commands;
mod constructions;
mod corpus;
mod discover;
mod faults;
mod findings;
mod fix;
mod generalize;
mod input;
mod instructions;
mod llvm_folds;
mod manual;
mod modules;
mod other_compilers;
mod outputs;
mod page;
mod pasted;
mod pieces;
mod projects;
mod refinement;
mod safety;
mod scenarios;
mod sources;
mod stored;
mod targets;
#[path = "../../src/testing.rs"]
mod testing;

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const BINARY: &str = env!("CARGO_BIN_EXE_bitsat");

/// A file of the repository.
fn own(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

#[derive(Debug)]
struct Run {
    code: i32,
    out: String,
    err: String,
}

/// An empty folder to run in.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        read(self.path(name))
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn results(&self, report: &str) -> Vec<Value> {
        self.json(report)["results"].as_array().unwrap().clone()
    }

    /// A shell in which `bitsat` is the binary under test, and `$ROOT` the repository.
    fn command(&self, script: &str) -> Command {
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("bash");
        command
            .args(["-o", "pipefail", "-ec", script])
            .env("PATH", path)
            .env("ROOT", own(""))
            .current_dir(self.0.path());
        command
    }

    fn run(&self, script: &str) -> Run {
        let output = self.command(script).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!err.contains("panicked"), "{script}: {err}");
        Run { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    fn expect(&self, code: i32, script: &str) -> Run {
        let run = self.run(script);
        assert_eq!(run.code, code, "{script}: {run:?}");
        run
    }

    #[track_caller]
    fn ok(&self, script: &str) -> String {
        self.expect(0, script).out
    }
}
