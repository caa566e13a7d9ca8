//! The ids that have died since the cache was last swept.

use jitserver_compiler::facts::{AnyId, Fact, Query, visit_ids};
use rustc_hash::FxHashSet;

use crate::model::DeadIds;

#[derive(Default)]
pub struct Tombstones(FxHashSet<AnyId>);

impl Tombstones {
    pub fn add(&mut self, dead: DeadIds) {
        self.0.extend(dead.classes.into_iter().map(AnyId::Class));
        self.0.extend(dead.methods.into_iter().map(AnyId::Method));
        self.0.extend(dead.pools.into_iter().map(AnyId::Pool));
        self.0.extend(dead.objects.into_iter().map(AnyId::Object));
    }

    /// The shim names only the class. Nothing alive refers to its methods and pool, but they take room.
    pub fn add_members_of_dead_classes(&mut self, entries: &[(Query, Fact)]) {
        let mut orphans = FxHashSet::default();
        for (_, fact) in entries {
            if let Fact::Method(method) = fact
                && self.0.contains(&AnyId::Class(method.holder))
            {
                orphans.insert(method.id);
            }
        }
        for entry in entries {
            if let (Query::Body(method), Fact::Body(body)) = entry
                && orphans.contains(method)
            {
                self.0.insert(AnyId::Pool(body.pool));
            }
        }
        self.0.extend(orphans.into_iter().map(AnyId::Method));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_mentioned_by(&self, query: &Query, fact: &Fact) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let mut mentions_dead = false;
        visit_ids(query, fact, |id| mentions_dead |= self.0.contains(&id));
        mentions_dead
    }
}
