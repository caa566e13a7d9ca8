//! What a session remembers of its JVM. Any entry may go at any time, since the server can ask again.

mod bytecodes;
mod graveyard;
mod kind;
mod weight;

use std::sync::Arc;

pub use bytecodes::Bytecodes;
use graveyard::Graveyard;
use jitserver_compiler::facts::{Fact, Query};
pub use kind::FactKind;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;

use crate::config;
use crate::wire::{Answer, Deaths, Facts};

/// Finding the entries that mention a dead id takes a pass over them all, so deaths are collected first.
const DEATHS_PER_SWEEP: usize = 4096;

pub struct FactCache {
    entries: Cache<Query, Answer, FxBuildHasher>,
    graveyard: RwLock<Graveyard>,
    bytecodes: Arc<Bytecodes>,
    enabled: [bool; FactKind::COUNT],
}

impl FactCache {
    pub fn new(config: &config::Cache, bytecodes: Arc<Bytecodes>) -> Self {
        // By recency alone: what the shim sends unasked is about to be read, though it never has been.
        let entries = Cache::builder()
            .max_capacity(config.session_size.as_u64())
            .eviction_policy(EvictionPolicy::lru())
            .weigher(|_, answer| weight::of_answer(answer))
            .build_with_hasher(FxBuildHasher);
        let enabled = FactKind::ALL
            .map(|kind| FactKind::cached().any(|it| it == kind) && !config.disabled.iter().any(|name| name.0 == kind));
        Self { entries, graveyard: RwLock::default(), bytecodes, enabled }
    }

    pub fn get(&self, query: &Query) -> Option<Answer> {
        if !self.enabled[FactKind::of(query) as usize] {
            return None;
        }
        self.entries.get(query).filter(|answer| !self.graveyard.read().is_mentioned_by(query, &answer.fact))
    }

    /// Keeps those of the facts that last, and makes their bytecode the one copy that all sessions share.
    pub fn learn(&self, facts: &mut Facts) {
        for (query, answer) in facts {
            if !self.enabled[FactKind::of(query) as usize] {
                continue;
            }
            if let Fact::Body(body) = &mut answer.fact {
                self.bytecodes.share(&mut Arc::make_mut(body).bytecode);
            }
            if answer.lasting {
                self.entries.insert(*query, answer.clone());
            }
        }
    }

    pub fn forget(&self, queries: &[Query]) {
        queries.iter().for_each(|query| self.entries.invalidate(query));
    }

    /// From now on no answer mentions these ids.
    pub fn bury(&self, deaths: Deaths) {
        let mut graveyard = self.graveyard.write();
        graveyard.add(deaths);
        if graveyard.len() >= DEATHS_PER_SWEEP {
            self.sweep(&mut graveyard);
        }
    }

    fn sweep(&self, graveyard: &mut Graveyard) {
        let entries: Vec<(Query, Fact)> = self.entries.iter().map(|(query, answer)| (*query, answer.fact)).collect();
        graveyard.add_members_of_dead_classes(&entries);
        for (query, _) in entries.iter().filter(|(query, fact)| graveyard.is_mentioned_by(query, fact)) {
            self.entries.invalidate(query);
        }
        *graveyard = Graveyard::default();
    }

    /// The number of entries, and their bytes.
    pub fn size(&self) -> (u64, u64) {
        self.entries.run_pending_tasks();
        (self.entries.entry_count(), self.entries.weighted_size())
    }
}
