//! The `bitsat` command.

fn main() -> std::process::ExitCode {
    bitsat::run_command_line()
}
