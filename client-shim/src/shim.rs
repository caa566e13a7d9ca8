//! The three things that HotSpot asks of the shim: to start, to compile and to stop.

use std::sync::{LazyLock, Once};

use jitserver_proto::PROTOCOL_VERSION;
use jitserver_proto::v1::Hello;
use parking_lot::Mutex;

use crate::connection::{Connection, Event, Problem};
use crate::context::Context;
use crate::parking::Parking;
use crate::report::Outcome;
use crate::settings::Settings;
use crate::vm::{self, Callbacks, Scope, Task, Unsupported, Verdict};
use crate::{compilation, log};

vm::export_compiler!(Callbacks { start, compile, decline, stop });

static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
    let (settings, mut complaints) = Settings::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into()));
    complaints.extend(log::start(settings.log.as_deref()).err());
    for complaint in complaints {
        tracing::warn!(target: "jitserver", "{complaint}");
    }
    Context {
        settings,
        connection: Connection::default(),
        session_state: Mutex::default(),
        parking: Parking::new(|scope, id| CONTEXT.session_state.lock().ids.method(scope, id).ok()),
        report: Mutex::default(),
    }
});

/// This may run before `main`, so it does little.
fn start() {
    let context = &*CONTEXT;
    std::panic::set_hook(Box::new(|panic| context.fault("panic", &format!("the shim {panic}").replace('\n', " "))));
}

fn compile(task: &Task) -> Verdict {
    static CONNECTED: Once = Once::new();
    CONNECTED.call_once(|| CONTEXT.connection.start(&CONTEXT.settings, hello(task.scope), on_connection_event));
    compilation::run(&CONTEXT, task)
}

fn decline(Unsupported(reason): &Unsupported, is_osr: bool) -> Verdict {
    CONTEXT.report.lock().count(Outcome::Refused("unsupported_jvm"), is_osr);
    CONTEXT.fault("unsupported", &format!("cannot serve this JVM, so it runs on C1 code: {reason}"));
    Verdict::Never(reason.clone())
}

fn stop() {
    CONTEXT.connection.close();
    CONTEXT.write_report();
}

fn hello(scope: &Scope) -> Hello {
    let (vm, facts) = CONTEXT.session_state.lock().describe(scope);
    let application = scope.vm().application().into();
    Hello { protocol_version: PROTOCOL_VERSION, vm: Some(vm), process_id: std::process::id(), application, facts }
}

fn on_connection_event(event: Event) {
    let url = &CONTEXT.settings.url;
    let fail = |kind, reason| {
        let message =
            format!("cannot use the server at {url}, so hot methods run on C1 code until it answers: {reason}");
        CONTEXT.fault(kind, &message);
    };
    match event {
        Event::Connected => {
            tracing::info!(target: "jitserver", "connected to {url}");
            CONTEXT.parking.resume();
        }
        Event::Failed(Problem::Unreachable(reason)) => fail("unreachable", reason),
        Event::Failed(Problem::Stranger(reason)) => fail("stranger", reason),
    }
}
