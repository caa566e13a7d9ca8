//! The state that all compilations share, and what becomes of a fault.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::connection::Connection;
use crate::parking::Parking;
use crate::report::Report;
use crate::session::{BYTES_RECEIVED, BYTES_SENT};
use crate::session_state::SessionState;
use crate::settings::Settings;
use crate::{log, vm};

/// `EX_SOFTWARE`.
const STRICT_EXIT_STATUS: i32 = 70;

pub struct Context {
    pub settings: Settings,
    pub connection: Connection,
    pub session_state: Mutex<SessionState>,
    pub parking: Parking,
    pub report: Mutex<Report>,
}

impl Context {
    /// Something that the shim gets by without, unless it is strict.
    pub fn fault(&self, kind: &'static str, message: &str) {
        if !self.settings.strict {
            return log::warn_once(kind, message);
        }
        // Whatever the log's filter, and even if nobody listens.
        let _ = writeln!(std::io::stderr(), "ERROR jitserver: {message} (fatal, since JITSERVER_STRICT is set)");
        self.write_report();
        vm::exit_at_once(STRICT_EXIT_STATUS);
    }

    pub fn write_report(&self) {
        let Some(path) = &self.settings.report else { return };
        // A panic may have struck while the report was locked.
        let Some(mut report) = self.report.try_lock_for(std::time::Duration::from_secs(1)) else { return };
        report.bytes_sent = BYTES_SENT.load(Relaxed);
        report.bytes_received = BYTES_RECEIVED.load(Relaxed);
        report.class_load_seconds = vm::class_load_time().as_secs_f64();
        if let Err(error) = report.write(path) {
            log::warn_once("report", &format!("cannot write JITSERVER_REPORT to {}: {error}", path.display()));
        }
    }
}
