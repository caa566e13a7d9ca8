//! What a session remembers of its JVM. Any fact may go at any time, since the server can ask again.

mod bytecodes;
mod class_table;
#[cfg(test)]
mod model_jvm;
#[cfg(test)]
mod tests;
mod tombstones;
mod weight;

use std::sync::Arc;

pub use bytecodes::Bytecodes;
use bytesize::ByteSize;
use class_table::ClassTable;
pub use class_table::Generation;
use jitserver_compiler::facts::{Fact, Query};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxBuildHasher;
use tombstones::Tombstones;
use tracing::warn;

use crate::config::Config;
use crate::metrics::ByKind;
use crate::model::{Answer, FactKind, Facts, Update};
use crate::wire;

/// Finding the entries that mention a dead id takes a pass over them all, so such ids are collected first.
const TOMBSTONES_PER_SWEEP: usize = 4096;

pub struct FactCache {
    entries: Cache<Query, Entry, FxBuildHasher>,
    tombstones: RwLock<Tombstones>,
    /// None once it has outgrown its limit.
    classes: Mutex<Option<ClassTable>>,
    class_table_limit: ByteSize,
    bytecodes: Arc<Bytecodes>,
    invalidations: ByKind,
    enabled: [bool; FactKind::COUNT],
    recording: bool,
}

#[derive(Clone)]
struct Entry {
    answer: Answer,
    /// The shim read it no earlier than this.
    learned: Generation,
}

/// The cache as one compilation sees it, with a hierarchy that holds still.
pub struct CacheView {
    cache: Arc<FactCache>,
    classes: ClassTable,
}

#[derive(Default)]
pub struct CacheSize {
    pub facts: u64,
    pub classes: u64,
    pub bytes: u64,
}

impl FactCache {
    pub fn new(config: &Config, bytecodes: Arc<Bytecodes>, invalidations: ByKind) -> Self {
        // By recency alone: what the shim sends unasked is about to be read, though it never has been.
        let entries = Cache::builder()
            .max_capacity(config.cache.session_size.as_u64())
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, entry: &Entry| weight::of_answer(&entry.answer))
            .build_with_hasher(FxBuildHasher);
        let is_disabled = |kind| config.cache.disabled.iter().any(|name| name.0 == kind);
        Self {
            entries,
            tombstones: RwLock::default(),
            classes: Mutex::new(Some(ClassTable::default())),
            class_table_limit: config.cache.class_table_size,
            bytecodes,
            invalidations,
            enabled: FactKind::ALL.map(|kind| FactKind::cached().any(|it| it == kind) && !is_disabled(kind)),
            recording: config.record.keeps_compilations(),
        }
    }

    pub fn view(self: &Arc<Self>) -> CacheView {
        CacheView { cache: self.clone(), classes: self.classes.lock().clone().unwrap_or_default() }
    }

    /// From now on no answer mentions an id that has died, and a new view has the new hierarchy.
    pub fn update(&self, Update { mut loaded, dead }: Update) {
        let mut classes = self.classes.lock();
        if let Some(table) = &mut *classes {
            // A class has more supertypes than its superclass.
            loaded.sort_by_key(|class| class.supertypes.len());
            let limit = self.class_table_limit;
            let fits = loaded.into_iter().all(|class| {
                table.load(class);
                table.bytes() <= limit.as_u64()
            });
            for &class in &dead.classes {
                table.unload(class);
            }
            if !fits {
                warn!(
                    "a JVM's classes take more than {limit} (cache.class_table_size), so it will be asked about them"
                );
                *classes = None;
            }
        }
        drop(classes);
        let mut tombstones = self.tombstones.write();
        tombstones.add(dead);
        if tombstones.len() >= TOMBSTONES_PER_SWEEP {
            self.sweep(&mut tombstones);
        }
    }

    /// These answers, read as of `then`, may be why some code was stale.
    pub fn distrust(&self, queries: &[Query], then: Generation) {
        for query in queries {
            self.invalidate(query);
            if let (Query::Hierarchy(class), Some(table)) = (query, &mut *self.classes.lock()) {
                table.doubt(*class, then);
            }
        }
    }

    pub fn size(&self) -> CacheSize {
        self.entries.run_pending_tasks();
        let mut size = CacheSize { facts: self.entries.entry_count(), classes: 0, bytes: self.entries.weighted_size() };
        if let Some(table) = &*self.classes.lock() {
            size.classes = table.len() as u64;
            size.bytes += table.bytes();
        }
        size
    }

    /// Cheap, and a little behind.
    pub fn approximate_bytes(&self) -> u64 {
        self.entries.weighted_size() + self.classes.lock().as_ref().map_or(0, ClassTable::bytes)
    }

    /// Drops every fact, and keeps the class table.
    pub fn clear(&self) {
        for (query, _) in &self.entries {
            self.entries.invalidate(&*query);
        }
        self.entries.run_pending_tasks();
    }

    fn invalidate(&self, query: &Query) {
        if self.entries.remove(query).is_some() {
            self.invalidations.of(FactKind::of(query)).inc();
        }
    }

    fn sweep(&self, tombstones: &mut Tombstones) {
        let entries: Vec<(Query, Fact)> = self.entries.iter().map(|(query, it)| (*query, it.answer.fact)).collect();
        tombstones.add_members_of_dead_classes(&entries);
        for (query, _) in entries.iter().filter(|(query, fact)| tombstones.is_mentioned_by(query, fact)) {
            self.invalidate(query);
        }
        *tombstones = Tombstones::default();
    }
}

impl CacheView {
    pub fn generation(&self) -> Generation {
        self.classes.generation()
    }

    pub fn get(&self, query: &Query) -> Option<Answer> {
        let Self { cache, classes } = self;
        if !cache.enabled[FactKind::of(query) as usize] {
            return None;
        }
        if let Query::Hierarchy(class) = *query
            && let Some(hierarchy) = classes.hierarchy(class)
        {
            return Some(wire::hierarchy_answer(class, hierarchy, cache.recording));
        }
        let Entry { answer, learned } = cache.entries.get(query)?;
        let is_outdated = match (*query, &answer.fact) {
            (Query::UniqueMethod(class, _), Fact::UniqueMethod(None)) => classes.has_narrowed(class, learned),
            (Query::UniqueMethod(class, _) | Query::Hierarchy(class), _) => classes.has_changed(class, learned),
            _ => false,
        };
        if is_outdated || cache.tombstones.read().is_mentioned_by(query, &answer.fact) {
            cache.invalidate(query);
            return None;
        }
        Some(answer)
    }

    /// Keeps those of the facts that last, and makes their bytecode the one copy that all sessions share.
    pub fn learn(&self, facts: &mut Facts) {
        for (query, answer) in facts {
            if !self.cache.enabled[FactKind::of(query) as usize] {
                continue;
            }
            if let Fact::Body(body) = &mut answer.fact {
                self.cache.bytecodes.share(&mut Arc::make_mut(body).bytecode);
            }
            if answer.lasting {
                self.cache.entries.insert(*query, Entry { answer: answer.clone(), learned: self.generation() });
            }
        }
    }
}
