//! The `bitsat` command. It is a client of the library, and has no other way into it.

mod cli;

/// The search makes and drops a great many small vectors, and Z3 takes many megabytes for each context. With its `override`
/// feature this serves Z3 too, where glibc would hand that memory back to the system and fault it in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
