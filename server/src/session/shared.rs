//! What all sessions of one server have in common.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tracing::{debug, warn};

use super::warnings::RecentWarnings;
use super::{Job, SessionInfo};
use crate::cache::Bytecodes;
use crate::config::Config;
use crate::metrics::{Metrics, by_label};
use crate::model::FactKind;
use crate::pool::Pool;
use crate::recorder::RecordingFolder;
use crate::status::{BodyStatus, FactStatus, SessionStatus, Status};
use crate::wire;

const REQUESTS_PER_TRIM: u64 = 32;

pub struct Shared {
    pub config: Arc<Config>,
    pub metrics: Arc<Metrics>,
    pub recordings: Option<Arc<RecordingFolder>>,
    pub pool: Arc<Pool<Job>>,
    pub bytecodes: Arc<Bytecodes>,
    pub sessions: Mutex<BTreeMap<u64, Arc<SessionInfo>>>,
    /// One for each open stream.
    pub seats: Semaphore,
    recent_warnings: Mutex<RecentWarnings>,
    last_session_id: AtomicU64,
    ready: watch::Sender<bool>,
}

impl Shared {
    pub fn new(config: Config) -> Result<Self> {
        let metrics = Arc::new(Metrics::new()?);
        let pool = Pool::start(config.compiler.threads, config.compiler.queue, Job::run);
        Ok(Self {
            recordings: config.record.dir.as_deref().map(RecordingFolder::open).transpose()?.map(Arc::new),
            pool: pool.context("cannot start the threads that compiler.threads asks for")?,
            bytecodes: Arc::new(Bytecodes::new(config.cache.bytecode_size, metrics.shared_bodies.clone())),
            seats: Semaphore::new(config.server.max_sessions.get().min(Semaphore::MAX_PERMITS)),
            recent_warnings: Mutex::default(),
            config: Arc::new(config),
            metrics,
            sessions: Mutex::default(),
            last_session_id: AtomicU64::new(0),
            ready: watch::Sender::new(true),
        })
    }

    pub fn next_session_id(&self) -> u64 {
        self.last_session_id.fetch_add(1, Relaxed) + 1
    }

    /// Returns the number of requests so far.
    pub fn count_request(&self) -> u64 {
        self.metrics.requests.inc();
        let requests = self.metrics.requests.get();
        if requests.is_multiple_of(REQUESTS_PER_TRIM) {
            self.trim_caches();
        }
        requests
    }

    /// Empties the caches of the JVMs that have been quiet longest, since a warm JVM seldom needs its own again.
    fn trim_caches(&self) {
        let mut sessions: Vec<_> = self.sessions.lock().values().cloned().collect();
        let mut total: u64 = sessions.iter().map(|session| session.cache.approximate_bytes()).sum();
        sessions.sort_by_cached_key(|session| session.last_request.load(Relaxed));
        for session in sessions {
            if total <= self.config.cache.total_size.as_u64() {
                return;
            }
            let before = session.cache.approximate_bytes();
            session.cache.clear();
            total = total.saturating_sub(before.saturating_sub(session.cache.approximate_bytes()));
            self.metrics.caches_cleared.inc();
        }
    }

    /// Logs a warning unless it has been logged within the last minute.
    pub fn warn_now_and_then(&self, what: &'static str, peer: &str, reason: &str) {
        let text = format!("{what}: {}", wire::label(reason));
        let is_new = self.recent_warnings.lock().add(text, Instant::now());
        if is_new {
            warn!(peer, reason, "{what}");
        } else {
            debug!(peer, reason, "{what}");
        }
    }

    pub fn is_ready(&self) -> bool {
        *self.ready.borrow()
    }

    /// From now on no compilation starts, and each session ends when it has none left.
    pub fn drain(&self) {
        self.ready.send_replace(false);
    }

    pub async fn draining(&self) {
        // The sender is in `self`, so it cannot have gone.
        let _ = self.ready.subscribe().wait_for(|ready| !ready).await;
    }

    pub fn status(&self) -> Status {
        let metrics = &self.metrics;
        let sessions: Vec<_> = self.sessions.lock().values().cloned().collect();
        let fact = |kind: FactKind| FactStatus {
            hits: metrics.cache_hits.of(kind).get(),
            misses: metrics.cache_misses.of(kind).get(),
            queries: metrics.queries.of(kind).get(),
            invalidations: metrics.invalidations.of(kind).get(),
        };
        let bodies = self.bytecodes.size();
        Status {
            sessions: sessions.iter().map(|session| session_status(session)).collect(),
            requests: metrics.requests.get(),
            queued: self.pool.queued() as u64,
            outcomes: by_label(&metrics.outcomes),
            refusals: by_label(&metrics.refusals),
            installed_osr: metrics.installed_osr.get(),
            installed_bytes: metrics.installed_bytes.get(),
            compile_cpu_seconds: metrics.compile_seconds.get_sample_sum(),
            callbacks: metrics.callbacks.get(),
            facts: FactKind::ALL.into_iter().map(|kind| (kind.name().to_owned(), fact(kind))).collect(),
            bodies: BodyStatus { stored: bodies.count, bytes: bodies.bytes, shared: metrics.shared_bodies.get() },
        }
    }

    pub fn render_metrics(&self) -> prometheus::Result<String> {
        let Status { sessions, queued, .. } = self.status();
        self.metrics.sessions.set(sessions.len() as i64);
        self.metrics.queued.set(queued as i64);
        self.metrics.cache_bytes.set(sessions.iter().map(|session| session.cached_bytes as i64).sum());
        self.metrics.render()
    }
}

fn session_status(session: &SessionInfo) -> SessionStatus {
    let size = session.cache.size();
    SessionStatus {
        id: session.id,
        process_id: session.process_id,
        vm_version: session.vm_version.clone(),
        application: session.application.clone(),
        requests: session.requests.load(Relaxed),
        classes: size.classes,
        cached_facts: size.facts,
        cached_bytes: size.bytes,
    }
}
