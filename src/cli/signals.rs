//! Being interrupted, without leaving a file half written.

use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard};

/// The exit code that shells give for SIGINT.
const INTERRUPTED: i32 = 130;

/// Shared by whoever has a temporary file open; an interrupt waits for them.
static WRITING: RwLock<()> = RwLock::new(());

/// What an interrupt does before the run ends.
static LAST_ACT: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Has an interrupt call `act`, in place of any earlier one, while the other threads go on.
pub(super) fn on_interrupt(act: impl FnOnce() + Send + 'static) {
    *LAST_ACT.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(act));
}

/// An interrupt waits until the result is dropped.
pub(super) fn defer_interrupts() -> RwLockReadGuard<'static, ()> {
    WRITING.read().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps signals from ending the run in the middle of a write.
pub(super) fn install() {
    // Without the handler an interrupt still stops the run.
    let _ = ctrlc::set_handler(|| {
        let mut last_act = LAST_ACT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(act) = last_act.take() {
            act();
        }
        let _all_written = WRITING.write();
        // SAFETY: `_exit` has no precondition. Unlike `exit`, it does not tear Z3 down under the threads that use it.
        unsafe { libc::_exit(INTERRUPTED) }
    });
    // SAFETY: ignoring a signal installs no handler. A write past `ulimit -f` then fails like any other.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}
