//! Messages on the JVM's standard error.

use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// `filter` is `JITSERVER_LOG`. A bad one is described in the error, and the default applies.
pub fn start(filter: Option<&str>) -> Result<(), String> {
    let default = || Targets::new().with_target("jitserver", LevelFilter::WARN);
    let parsed = filter.map_or_else(|| Ok(default()), str::parse::<Targets>);
    let result = parsed.as_ref().map(drop).map_err(|error| format!("JITSERVER_LOG is no tracing filter: {error}"));
    // Reporting a failed write would panic on a closed pipe.
    let format =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false).without_time();
    // This library has its own copy of tracing, so nothing else can have set a subscriber.
    let _ = tracing_subscriber::registry().with(format).with(parsed.unwrap_or_else(|_| default())).try_init();
    result
}

/// Warns the first time for each kind. After that the message is only for debugging.
pub fn warn_once(kind: &'static str, message: &str) {
    static WARNED: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let mut warned = WARNED.lock();
    if warned.contains(&kind) {
        tracing::debug!(target: "jitserver", "{message}");
    } else {
        warned.push(kind);
        tracing::warn!(target: "jitserver", "{message}");
    }
}
