//! The signals that end a run.

use bitsat::interrupt;
use libc::{SIG_IGN, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use std::sync::{Mutex, PoisonError};

/// Shells give this plus its number as the exit code for a signal.
const SIGNALLED: i32 = 128;

/// What an interrupt does before the run ends.
static LAST_ACT: Mutex<Option<Box<dyn FnOnce() + Send>>> = Mutex::new(None);

/// Has an interrupt call `act`, in place of any earlier one, while the other threads go on.
pub(super) fn on_interrupt(act: impl FnOnce() + Send + 'static) {
    *LAST_ACT.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(act));
}

/// Has SIGINT, SIGTERM and SIGHUP end the run by [`interrupt::end`].
pub(super) fn install() {
    // SAFETY: ignoring a signal installs no handler.
    let is_under_nohup = unsafe { libc::signal(SIGHUP, SIG_IGN) } == SIG_IGN;
    let caught: &[i32] = if is_under_nohup { &[SIGINT, SIGTERM] } else { &[SIGINT, SIGTERM, SIGHUP] };
    // Without the handler an interrupt still stops the run.
    let Ok(mut signals) = Signals::new(caught) else { return };
    let _ = std::thread::Builder::new().spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        let mut last_act = LAST_ACT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(act) = last_act.take() {
            act();
        }
        interrupt::end(SIGNALLED + signal)
    });
}

/// Has a write past `ulimit -f` fail like any other, where it would end the run.
pub(super) fn survive_size_limit() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(SIGXFSZ, SIG_IGN) };
}
