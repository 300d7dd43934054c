//! The progress bar, which shows only on a terminal.

use bitsat::Event;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(250);

/// There is one only while some planned work is not done.
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(TICK);
    }
    bar
}

/// Prints something with the bar out of the way.
pub(super) fn beside<T>(print: impl FnOnce() -> T) -> T {
    let shown = bar().clone();
    match shown {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

pub(super) fn show(event: Event) {
    match event {
        Event::Planned(0) => {}
        Event::Planned(count) => bar().get_or_insert_with(new_bar).inc_length(count as u64),
        Event::Finished(count) => {
            let is_done = |bar: &mut ProgressBar| {
                bar.inc(count as u64);
                Some(bar.position()) >= bar.length()
            };
            bar().take_if(is_done).iter().for_each(ProgressBar::finish_and_clear);
        }
        Event::Note(text) => note!("note: {text}"),
        Event::Warning(text) => note!("warning: {text}"),
        _ => {}
    }
}
