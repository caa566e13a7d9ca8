//! What the server should know already. It is only a hint: the server may forget, and then it asks.

use std::sync::Arc;

use jitserver_common::ids::{ClassId, MethodId, ObjectId, PoolId};
use jitserver_common::pattern::MethodPattern;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::{LinkKey, MethodKey, Update, ValueKey, Welcome};
use rustc_hash::{FxHashMap, FxHashSet};

use super::class_table::ClassTable;
use super::limits::Limits;
use super::summary::FactSummary;
use crate::directives::Directive;
use crate::ids::Ids;

/// Finding the hints about dead ids takes a pass over them all, so this many are collected first.
const RETIRED_PER_PURGE: usize = 4096;

/// The facts that last for the session.
#[derive(Default)]
pub struct SentFacts {
    summaries: FxHashMap<Query, FactSummary>,
    /// By class, the queries whose answers change with its subtypes.
    about_subtypes: FxHashMap<ClassId, Vec<Query>>,
    retired: usize,
    /// Rises when a link that has been sent may have ceased to hold.
    pub(super) epoch: u32,
    /// Those whose last compilation was stale.
    pub stale_methods: FxHashSet<MethodId>,
    pub classes: ClassTable,
    pub(super) limits: Limits,
    pub(super) trusts_stable: bool,
    pub(super) skipped: Arc<[MethodPattern]>,
}

/// The facts that last for one compilation.
#[derive(Default)]
pub struct RequestFacts {
    summaries: FxHashMap<Query, FactSummary>,
    /// The server has dropped all that the method's last, stale compilation read. So no hint counts.
    pub resends_all: bool,
    pub directive: Option<&'static Directive>,
}

impl RequestFacts {
    pub(super) fn get(&self, query: &Query) -> Option<FactSummary> {
        self.summaries.get(query).cloned()
    }

    pub(super) fn insert(&mut self, query: Query, summary: FactSummary) {
        self.summaries.insert(query, summary);
    }
}

impl SentFacts {
    pub fn for_session(welcome: &Welcome, skipped: Arc<[MethodPattern]>) -> Self {
        Self {
            limits: Limits::of(welcome),
            trusts_stable: welcome.trust_stable_in_user_classes,
            skipped,
            ..Self::default()
        }
    }

    /// The server drops a fact that mentions a dead id.
    pub(super) fn get(&self, query: &Query, ids: &Ids) -> Option<FactSummary> {
        self.summaries.get(query).filter(|summary| summary.is_alive(ids)).cloned()
    }

    pub(super) fn insert(&mut self, query: Query, summary: FactSummary) {
        if self.summaries.insert(query, summary).is_none()
            && let Query::Hierarchy(class) | Query::UniqueMethod(MethodKey { class, .. }) = query
            && let Some(class) = ClassId::new(class)
        {
            self.about_subtypes.entry(class).or_default().push(query);
        }
    }

    /// Drops what the server drops when it gets this update.
    pub fn apply(&mut self, update: &Update, ids: &Ids) {
        let mut changed = Vec::new();
        for class in update.unloaded_classes.iter().copied().filter_map(ClassId::new) {
            changed.push(class);
            changed.extend(self.classes.remove(class));
        }
        for class in &update.loaded_classes {
            changed.extend(class.supertypes.iter().copied().filter_map(ClassId::new));
        }
        for class in changed {
            for query in self.about_subtypes.remove(&class).unwrap_or_default() {
                self.summaries.remove(&query);
            }
        }
        if !update.retired_methods.is_empty() {
            self.epoch += 1;
        }
        self.retired += update.unloaded_classes.len() + update.retired_methods.len() + update.collected_objects.len();
        if self.retired >= RETIRED_PER_PURGE {
            self.purge(ids);
        }
    }

    /// Only frees memory: no id is given twice, so nobody looks these up again.
    fn purge(&mut self, ids: &Ids) {
        self.retired = 0;
        self.summaries.retain(|query, _| is_about_the_living(query, ids));
        for queries in self.about_subtypes.values_mut() {
            queries.retain(|query| self.summaries.contains_key(query));
        }
        self.stale_methods.retain(|&method| ids.has(method));
    }
}

fn is_about_the_living(query: &Query, ids: &Ids) -> bool {
    let class_lives = |number| ClassId::new(number).is_some_and(|id| ids.has(id));
    let method_lives = |number| MethodId::new(number).is_some_and(|id| ids.has(id));
    let pool_lives = |number| PoolId::new(number).is_some_and(|id| ids.has(id));
    let object_lives = |number| ObjectId::new(number).is_some_and(|id| ids.has(id));
    match *query {
        Query::Class(class)
        | Query::Fields(class)
        | Query::Initialized(class)
        | Query::Hierarchy(class)
        | Query::Mirror(class) => class_lives(class),
        Query::Method(method) | Query::Body(method) | Query::Profile(method) => method_lives(method),
        Query::Object(object) => object_lives(object),
        Query::Link(LinkKey { pool, opcode: _, operand: _ }) => pool_lives(pool),
        Query::Dispatch(MethodKey { class, method }) | Query::UniqueMethod(MethodKey { class, method }) => {
            class_lives(class) && method_lives(method)
        }
        Query::Value(ValueKey { base, offset: _, kind: _ }) => match base {
            Some(Base::Class(class)) => class_lives(class),
            Some(Base::Object(object)) => object_lives(object),
            None => false,
        },
    }
}
