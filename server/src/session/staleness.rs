//! Decides which facts to stop believing when a JVM finds a compilation stale.
//!
//! The usual cause is a broken assumption, so the first time only the facts behind the code's assumptions go. If the
//! method is stale again, all that it read goes.

use jitserver_compiler::facts::Assumption;
use jitserver_compiler::facts::{MethodId, Query, ValueBase};
use rustc_hash::FxHashSet;

use crate::cache::{FactCache, Generation};
use crate::compilation::Compilation;
use crate::model::Progress;
use crate::wire::Outcome;

/// Forgetting them costs each at most one more compilation.
const MOST_STALE_METHODS: usize = 4096;

/// What one compilation rests on.
pub struct Reliance {
    method: MethodId,
    read: Vec<Query>,
    assumptions: Vec<Assumption>,
    generation: Generation,
}

#[derive(Default)]
pub struct Staleness {
    stale_last_time: FxHashSet<MethodId>,
}

impl Reliance {
    pub fn of(compilation: Compilation, assumptions: Vec<Assumption>) -> (Progress, Self) {
        let Compilation { request, facts, progress, .. } = compilation;
        let generation = facts.generation();
        (progress, Self { method: request.method, read: facts.into_read(), assumptions, generation })
    }
}

impl Staleness {
    pub fn judge(&mut self, reliance: Reliance, outcome: Outcome, cache: &FactCache) {
        let Reliance { method, mut read, assumptions, generation } = reliance;
        if outcome != Outcome::Stale {
            self.stale_last_time.remove(&method);
            return;
        }
        if self.stale_last_time.len() >= MOST_STALE_METHODS {
            self.stale_last_time.clear();
        }
        if self.stale_last_time.insert(method) {
            read.retain(|query| assumptions.iter().any(|assumption| may_rest_on(assumption, query)));
        }
        cache.distrust(&read, generation);
    }
}

fn may_rest_on(assumption: &Assumption, query: &Query) -> bool {
    match *assumption {
        Assumption::LeafType(context)
        | Assumption::ConcreteSubtype { context, .. }
        | Assumption::NoFinalizableSubclass(context) => *query == Query::Hierarchy(context),
        Assumption::ConcreteMethod { context, .. } => {
            matches!(*query, Query::UniqueMethod(class, _) if class == context)
        }
        Assumption::Value { key, .. } => *query == Query::Value(key),
        Assumption::CallSiteTarget { call_site, .. } => {
            matches!(query, Query::Value(key) if key.base == ValueBase::Object(call_site))
        }
    }
}
