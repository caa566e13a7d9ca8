//! The shim's state, and the three things that HotSpot asks of it: to start, to compile and to stop.

use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Once};

use jitserver_proto::PROTOCOL_VERSION;
use jitserver_proto::v1::Hello;
use parking_lot::Mutex;

use crate::compilation;
use crate::connection::{Connection, Event, Problem};
use crate::log;
use crate::parking::Parking;
use crate::report::{Outcome, Report};
use crate::session::{BYTES_RECEIVED, BYTES_SENT};
use crate::session_state::SessionState;
use crate::settings::Settings;
use crate::vm::{self, Scope, Task, Unsupported, Verdict};

/// `EX_SOFTWARE`.
const STRICT_EXIT_STATUS: i32 = 70;

pub struct Shim {
    pub settings: Settings,
    pub connection: Connection,
    pub session_state: Mutex<SessionState>,
    pub parking: Parking,
    pub report: Mutex<Report>,
}

static SHIM: LazyLock<Shim> = LazyLock::new(|| {
    let (settings, mut complaints) = Settings::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into()));
    complaints.extend(log::start(settings.log.as_deref()).err());
    complaints.iter().for_each(|complaint| tracing::warn!(target: "jitserver", "{complaint}"));
    Shim {
        settings,
        connection: Connection::default(),
        session_state: Mutex::default(),
        parking: Parking::default(),
        report: Mutex::default(),
    }
});

/// This may run before `main`, so it does little.
pub fn start() {
    let shim = &*SHIM;
    std::panic::set_hook(Box::new(|panic| shim.fault("panic", &format!("the shim {panic}").replace('\n', " "))));
}

pub fn compile(task: &Task) -> Verdict {
    static CONNECTED: Once = Once::new();
    let shim = &*SHIM;
    CONNECTED.call_once(|| shim.connection.start(&shim.settings, shim.hello(task.scope), |event| SHIM.notice(event)));
    compilation::run(shim, task)
}

pub fn decline(Unsupported(reason): &Unsupported, is_osr: bool) -> Verdict {
    SHIM.report.lock().count(Outcome::Refused("unsupported_jvm"), is_osr);
    SHIM.fault("unsupported", &format!("cannot serve this JVM, so it runs on C1 code: {reason}"));
    Verdict::Never(reason.clone())
}

pub fn stop() {
    SHIM.connection.close();
    SHIM.write_report();
}

impl Shim {
    fn hello(&self, scope: &Scope) -> Hello {
        let (vm, facts) = self.session_state.lock().describe(scope);
        let application = scope.vm().application().into();
        Hello { protocol_version: PROTOCOL_VERSION, vm: Some(vm), process_id: std::process::id(), application, facts }
    }

    fn notice(&self, event: Event) {
        let url = &self.settings.url;
        match event {
            Event::Connected => {
                tracing::info!(target: "jitserver", "connected to {url}");
                self.parking.resume();
            }
            Event::Failed(problem) => {
                let (kind, reason) = match problem {
                    Problem::Unreachable(reason) => ("unreachable", reason),
                    Problem::Stranger(reason) => ("stranger", reason),
                };
                self.fault(
                    kind,
                    &format!(
                        "cannot use the server at {url}, so hot methods run on C1 code until it answers: {reason}"
                    ),
                );
            }
        }
    }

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

    fn write_report(&self) {
        let Some(path) = &self.settings.report else { return };
        // A panic may have struck while the report was locked.
        let Some(mut report) = self.report.try_lock_for(std::time::Duration::from_secs(1)) else { return };
        (report.bytes_sent, report.bytes_received) = (BYTES_SENT.load(Relaxed), BYTES_RECEIVED.load(Relaxed));
        report.class_load_seconds = vm::class_load_time().as_secs_f64();
        if let Err(error) = report.write(path) {
            log::warn_once("report", &format!("cannot write JITSERVER_REPORT to {}: {error}", path.display()));
        }
    }
}
