//! `bitsat cc`.

use super::files;
use anyhow::{Error, Result};
use bitsat::{interrupt, project};
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

/// The options for `optimize`.
const FLAGS: &str = "BITSAT_FLAGS";

/// Optimizes in a process of its own, so that the build survives whatever becomes of that.
struct Subprocess;

impl project::Helper for Subprocess {
    fn optimize(&self, module: &Path, left_alone: &[String]) -> Result<(), String> {
        let flags =
            shlex::split(&env::var(FLAGS).unwrap_or_default()).ok_or(format!("{FLAGS} has an unclosed quote"))?;
        let has = |option: &str| flags.iter().any(|flag| flag.starts_with(option));
        let mut command = Command::new(env::current_exe().map_err(|error| error.to_string())?);
        command.arg("optimize").arg(module).arg("-o").arg(module);
        command.args(left_alone.iter().map(|symbol| format!("--except={symbol}")));
        // The build runs its compilers in parallel already.
        if !has("--jobs") && !has("-j") {
            command.args(["--jobs", "1"]);
        }
        if !has("--cache")
            && let Some(folder) = super::setup::default_cache()
        {
            command.arg("--cache").arg(folder);
        }
        let output = interrupt::output(command.args(&flags)).map_err(|error| error.to_string())?;
        if output.status.success() {
            return Ok(());
        }
        Err(format!(
            "`bitsat optimize` failed ({}):\n{}",
            output.status,
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))
    }

    fn warn(&self, message: &str) {
        note!("bitsat: warning: {message}");
    }
}

pub(super) fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let (code, printed) = project::stand_in_for_clang(arguments, &Subprocess).map_err(Error::msg)?;
    files::print(printed)?;
    Ok(code)
}
