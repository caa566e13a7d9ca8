//! A snapshot of a server: what `/status` sends, and `jitserver status` and `run --summary` print.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// A header of `/status`, for a caller who may not know which JVMs are connected.
pub const SESSIONS_HIDDEN: &str = "jitserver-sessions-hidden";

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub sessions: Vec<SessionStatus>,
    pub requests: u64,
    pub queued: u64,
    pub outcomes: BTreeMap<String, u64>,
    pub refusals: BTreeMap<String, u64>,
    pub installed_osr: u64,
    pub installed_bytes: u64,
    pub compile_cpu_seconds: f64,
    pub callbacks: u64,
    pub facts: BTreeMap<String, FactStatus>,
    pub bodies: BodyStatus,
}

#[derive(Serialize, Deserialize)]
pub struct SessionStatus {
    pub id: u64,
    pub process_id: u32,
    pub vm_version: String,
    pub application: String,
    pub requests: u64,
    pub cached_facts: u64,
    pub classes: u64,
    pub cached_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct FactStatus {
    pub hits: u64,
    pub misses: u64,
    pub queries: u64,
    pub invalidations: u64,
}

/// The bytecode that sessions share.
#[derive(Serialize, Deserialize)]
pub struct BodyStatus {
    pub stored: u64,
    pub bytes: u64,
    pub shared: u64,
}

impl Status {
    pub fn summary(&self) -> String {
        let installed = self.outcomes.get("installed").unwrap_or(&0);
        let mut summary = format!(
            "{installed} of {} compilations installed ({} for running loops): {} of code in {:.2} s of CPU \
             and {} round trips",
            self.requests,
            self.installed_osr,
            ByteSize(self.installed_bytes),
            self.compile_cpu_seconds,
            self.requests + self.callbacks,
        );
        let other_outcomes = self.outcomes.iter().filter(|(name, _)| !["installed", "refused"].contains(&&name[..]));
        for (outcome, count) in other_outcomes {
            summary += &format!("; {count} {outcome}");
        }
        for (reason, count) in &self.refusals {
            summary += &format!("; {count} refused as {reason}");
        }
        summary
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}; {} queued\n", self.summary(), self.queued)?;
        writeln!(f, "session      pid  requests   classes     facts       cache  JVM")?;
        for session in &self.sessions {
            let SessionStatus { id, process_id, requests, classes, cached_facts, .. } = session;
            write!(f, "{id:>7} {process_id:>8} {requests:>9} {classes:>9} {cached_facts:>9} ")?;
            let size = ByteSize(session.cached_bytes).to_string();
            writeln!(f, "{size:>11}  {} {}", session.vm_version, session.application)?;
        }
        writeln!(f, "\nfact                 hits     misses    queries invalidations")?;
        for (kind, FactStatus { hits, misses, queries, invalidations }) in &self.facts {
            writeln!(f, "{kind:<14} {hits:>10} {misses:>10} {queries:>10} {invalidations:>13}")?;
        }
        let BodyStatus { stored, bytes, shared } = self.bodies;
        writeln!(f, "\n{stored} method bodies stored in {}; {shared} more were equal to one of them", ByteSize(bytes))
    }
}
