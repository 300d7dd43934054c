//! The `bitsat` command. It is a client of the library, and has no other way into it.

mod cli;

/// The search makes and drops a great many small vectors.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Z3 takes many megabytes from the C library for each query. Left to itself, glibc hands them back to the system each
/// time, and faulting them in again costs more than most queries do.
#[cfg(target_env = "gnu")]
fn keep_freed_memory() {
    const MEGABYTE: i32 = 1 << 20;
    // SAFETY: these only set parameters of the allocator, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 * MEGABYTE);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 * MEGABYTE);
        libc::mallopt(libc::M_TOP_PAD, 24 * MEGABYTE);
    }
}

fn main() -> std::process::ExitCode {
    #[cfg(target_env = "gnu")]
    keep_freed_memory();
    cli::main()
}
