//! What the server should know already. It is only a hint: the server may forget, and then it asks.

use std::sync::Arc;

use jitserver_common::pattern::MethodPattern;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::{CallLink, Kind, MethodKey, Update, Welcome};
use rustc_hash::{FxHashMap, FxHashSet};

use super::class_table::ClassTable;
use super::outline::Outline;
use crate::access::Access;
use crate::directives::Directive;
use crate::id_types::{ClassId, MethodId, ObjectId, PoolId};
use crate::ids::Ids;

/// Finding the hints about dead ids takes a pass over them all, so this many are collected first.
const RETIRED_PER_PURGE: usize = 4096;

/// As much of a fact as the prefetch needs to go on from it.
#[derive(Clone)]
pub(super) enum FactSummary {
    Nothing,
    Unresolved,
    Class(ClassId),
    Method(MethodId),
    Object(ObjectId),
    Call(CallLink),
    Field(FieldSummary),
    MethodTraits(MethodTraits),
    ObjectTraits { class: ClassId, target_method: MethodId },
    Body(Arc<Outline>),
}

#[derive(Clone, Copy)]
pub(super) struct FieldSummary {
    pub holder: ClassId,
    pub offset: u32,
    pub kind: Kind,
    pub is_constant: bool,
}

#[derive(Clone, Copy)]
pub(super) struct MethodTraits {
    pub holder: ClassId,
    pub access: Access,
    pub code_size: u32,
    pub force_inline: bool,
    pub dont_inline: bool,
    pub statically_bound: bool,
    pub is_constructor: bool,
}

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
        Self { trusts_stable: welcome.trust_stable_in_user_classes, skipped, ..Self::default() }
    }

    /// The server drops a fact that mentions a dead id.
    pub(super) fn get(&self, query: &Query, ids: &Ids) -> Option<FactSummary> {
        self.summaries.get(query).filter(|summary| summary.is_alive(ids)).cloned()
    }

    pub(super) fn insert(&mut self, query: Query, summary: FactSummary) {
        if self.summaries.insert(query, summary).is_none()
            && let Query::Hierarchy(class) | Query::UniqueMethod(MethodKey { class, .. }) = query
        {
            self.about_subtypes.entry(ClassId(class)).or_default().push(query);
        }
    }

    /// Drops what the server drops when it gets this update.
    pub fn apply(&mut self, update: &Update, ids: &Ids) {
        let mut changed = Vec::new();
        for &class in &update.unloaded_classes {
            changed.push(ClassId(class));
            changed.extend(self.classes.remove(ClassId(class)));
        }
        for class in &update.loaded_classes {
            changed.extend(class.supertypes.iter().copied().map(ClassId));
        }
        for class in changed {
            for query in self.about_subtypes.remove(&class).unwrap_or_default() {
                self.summaries.remove(&query);
            }
        }
        self.epoch += u32::from(!update.retired_methods.is_empty());
        self.retired += update.unloaded_classes.len() + update.retired_methods.len() + update.collected_objects.len();
        if self.retired >= RETIRED_PER_PURGE {
            self.retired = 0;
            self.summaries.retain(|query, _| has_live_ids(query, ids));
            self.about_subtypes
                .values_mut()
                .for_each(|queries| queries.retain(|query| self.summaries.contains_key(query)));
            self.stale_methods.retain(|&method| ids.has_method(method));
        }
    }
}

impl FactSummary {
    fn is_alive(&self, ids: &Ids) -> bool {
        let is_none_or_alive = |method| method == MethodId::NONE || ids.has_method(method);
        match *self {
            Self::Method(method) | Self::ObjectTraits { target_method: method, .. } => is_none_or_alive(method),
            Self::Call(call) => is_none_or_alive(MethodId(call.method)),
            Self::Object(object) => ids.has_object(object),
            _ => true,
        }
    }
}

fn has_live_ids(query: &Query, ids: &Ids) -> bool {
    match *query {
        Query::Class(id) | Query::Fields(id) | Query::Initialized(id) | Query::Hierarchy(id) | Query::Mirror(id) => {
            ids.has_class(ClassId(id))
        }
        Query::Method(id) | Query::Body(id) | Query::Profile(id) => ids.has_method(MethodId(id)),
        Query::Object(id) => ids.has_object(ObjectId(id)),
        Query::Link(key) => ids.has_pool(PoolId(key.pool)),
        Query::Dispatch(key) | Query::UniqueMethod(key) => {
            ids.has_class(ClassId(key.class)) && ids.has_method(MethodId(key.method))
        }
        Query::Value(key) => key.base.is_some_and(|base| match base {
            Base::Class(id) => ids.has_class(ClassId(id)),
            Base::Object(id) => ids.has_object(ObjectId(id)),
        }),
    }
}
