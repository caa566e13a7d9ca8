//! Runs the compiler so that a panic costs one method, and measures its CPU time.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The compiler recurses as it inlines. Only the pages that it touches take memory.
pub const STACK_SIZE: usize = 256 << 20;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: Cell<String> = const { Cell::new(String::new()) };
}

/// Only a hook learns where a panic happened.
pub fn install_panic_hook() {
    let ordinary = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !GUARDED.get() {
            return ordinary(panic);
        }
        let mut report = panic.to_string().replacen('\n', " ", 1);
        let backtrace = Backtrace::capture();
        if backtrace.status() == BacktraceStatus::Captured {
            report = format!("{report}\n{backtrace}");
        }
        LAST_PANIC.set(report);
    }));
}

/// The error is a panic's place and message.
pub fn catching_panics<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    GUARDED.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDED.set(false);
    result.map_err(|_| LAST_PANIC.take())
}

pub fn cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}

pub fn with_cpu_time<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = cpu_time();
    (work(), cpu_time().saturating_sub(start))
}
