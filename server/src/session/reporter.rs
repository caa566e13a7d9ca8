//! Logs and counts what happens to a session's compilations.

use std::sync::Arc;

use jitserver_compiler::Refusal;
use jitserver_compiler::facts::Query;
use tracing::{debug, error, trace, warn};

use crate::metrics::Metrics;
use crate::model::{FactKind, Progress};
use crate::wire::Outcome;

pub struct Reporter {
    pub session: u64,
    pub metrics: Arc<Metrics>,
}

pub enum Ending<'a> {
    Refused(&'a Refusal),
    /// By a fault of ours.
    Failed(&'a Refusal),
    Finished {
        outcome: Outcome,
        detail: &'a str,
    },
}

impl Reporter {
    pub fn callback(&self, progress: &Progress, queries: &[Query]) {
        self.metrics.callbacks.inc();
        for query in queries {
            self.metrics.queries.of(FactKind::of(query)).inc();
        }
        trace!(session = self.session, ordinal = progress.ordinal, ?queries, "callback");
    }

    /// Text that a client may have written is logged in its quoted, escaped form.
    pub fn end(&self, progress: &Progress, ending: Ending<'_>) {
        let Self { session, metrics } = self;
        let Progress { ordinal, method, osr_bci, callbacks, cpu, code_bytes, inlined_methods: inlined } = progress;
        let (outcome, reason, detail) = match ending {
            Ending::Refused(refusal) | Ending::Failed(refusal) => {
                metrics.refusals.with_label_values(&[refusal.reason]).inc();
                ("refused", Some(refusal.reason), refusal.detail.as_str())
            }
            Ending::Finished { outcome, detail } => (name(outcome), None, detail),
        };
        metrics.outcomes.with_label_values(&[outcome]).inc();
        metrics.compile_seconds.observe(cpu.as_secs_f64());
        match ending {
            Ending::Finished { outcome: Outcome::Installed, .. } => {
                metrics.installed_bytes.inc_by(*code_bytes as u64);
                metrics.installed_osr.inc_by(osr_bci.is_some().into());
            }
            Ending::Finished { outcome: Outcome::Rejected, .. } => {
                warn!(session, ordinal, method, detail, "the JVM rejected the code");
            }
            Ending::Failed(_) => error!(session, ordinal, method, detail, "a compilation failed"),
            _ => {}
        }
        let detail = (!detail.is_empty()).then_some(detail);
        debug!(
            session, ordinal, method, osr_bci, %outcome, reason, code_bytes, inlined, callbacks, ?cpu, detail,
            "compilation"
        );
    }
}

fn name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Abandoned => "abandoned",
        Outcome::Installed => "installed",
        Outcome::Stale => "stale",
        Outcome::Rejected => "rejected",
    }
}
