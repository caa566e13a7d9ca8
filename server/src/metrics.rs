//! The server's counters. Every label's value is one of ours, never a client's.

use std::collections::BTreeMap;

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder, exponential_buckets,
};

use crate::model::{FactKind, Lookups};

pub struct Metrics {
    registry: Registry,
    pub sessions: IntGauge,
    pub queued: IntGauge,
    pub cache_bytes: IntGauge,
    pub sessions_started: IntCounter,
    pub sessions_failed: IntCounterVec,
    pub caches_cleared: IntCounter,
    pub requests: IntCounter,
    pub outcomes: IntCounterVec,
    pub refusals: IntCounterVec,
    pub installed_osr: IntCounter,
    pub installed_bytes: IntCounter,
    pub compile_seconds: Histogram,
    pub callbacks: IntCounter,
    pub shared_bodies: IntCounter,
    pub queries: ByKind,
    pub cache_hits: ByKind,
    pub cache_misses: ByKind,
    pub invalidations: ByKind,
}

/// A counter for each kind of fact, found without hashing a label.
#[derive(Clone)]
pub struct ByKind([IntCounter; FactKind::COUNT]);

impl ByKind {
    pub fn of(&self, kind: FactKind) -> &IntCounter {
        &self.0[kind as usize]
    }
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: C) -> prometheus::Result<C> {
            registry.register(Box::new(collector.clone())).map(|()| collector)
        }
        let registry = Registry::new_custom(Some("jitserver".into()), None)?;
        let gauge = |name, help| add(&registry, IntGauge::new(name, help)?);
        let counter = |name, help| add(&registry, IntCounter::new(name, help)?);
        let labelled = |name, help, label| add(&registry, IntCounterVec::new(Opts::new(name, help), &[label])?);
        let by_kind = |name, help| {
            labelled(name, help, "kind").map(|all| ByKind(FactKind::ALL.map(|it| all.with_label_values(&[it.name()]))))
        };
        let compile_seconds = HistogramOpts::new("compile_cpu_seconds", "CPU time of a compilation, in all attempts")
            .buckets(exponential_buckets(0.000_25, 4.0, 8)?);
        Ok(Self {
            sessions: gauge("sessions", "JVMs that are connected")?,
            queued: gauge("queued_compilations", "Compilations that wait for a thread")?,
            cache_bytes: gauge("cache_bytes", "Size of all sessions' caches")?,
            sessions_started: counter("sessions_started_total", "Sessions that were accepted")?,
            sessions_failed: labelled(
                "sessions_failed_total",
                "Sessions that the server turned away or ended",
                "reason",
            )?,
            caches_cleared: counter(
                "caches_cleared_total",
                "Sessions' caches emptied to keep within cache.total_size",
            )?,
            requests: counter("requests_total", "Compilations that JVMs asked for")?,
            outcomes: labelled("compilations_total", "Compilations that have ended", "outcome")?,
            refusals: labelled("refusals_total", "Compilations that the server refused", "reason")?,
            installed_osr: counter("installed_osr_total", "Installed compilations that enter a running loop")?,
            installed_bytes: counter("installed_code_bytes_total", "Machine code that JVMs installed")?,
            compile_seconds: add(&registry, Histogram::with_opts(compile_seconds)?)?,
            callbacks: counter("callbacks_total", "Batches of queries sent to JVMs")?,
            shared_bodies: counter("shared_bodies_total", "Method bodies received that were stored already")?,
            queries: by_kind("queries_total", "Queries sent to JVMs")?,
            cache_hits: by_kind("cache_hits_total", "Facts that a compilation found in its session's cache")?,
            cache_misses: by_kind("cache_misses_total", "Facts that a compilation sought there in vain")?,
            invalidations: by_kind("cache_invalidations_total", "Cached facts that were dropped as outdated")?,
            registry,
        })
    }

    pub fn count_lookups(&self, lookups: [Lookups; FactKind::COUNT]) {
        for (kind, Lookups { hits, misses }) in FactKind::ALL.into_iter().zip(lookups) {
            self.cache_hits.of(kind).inc_by(hits);
            self.cache_misses.of(kind).inc_by(misses);
        }
    }

    /// In Prometheus's text format.
    pub fn render(&self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}

pub fn by_label(counters: &IntCounterVec) -> BTreeMap<String, u64> {
    let families = counters.collect();
    let metrics = families.iter().flat_map(|family| family.get_metric());
    metrics.map(|it| (it.get_label()[0].value().to_owned(), it.get_counter().get_value() as u64)).collect()
}
