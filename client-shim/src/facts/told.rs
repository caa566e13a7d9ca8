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
use crate::ids::Ids;

/// Finding the hints about dead ids takes a pass over them all, so deaths are collected first.
const DEATHS_PER_PURGE: usize = 4096;

/// As much of a fact as the prefetch needs to go on from it.
#[derive(Clone)]
pub(super) enum Gist {
    Nothing,
    Unresolved,
    Class(u32),
    Method(u32),
    Object(u32),
    Call(CallLink),
    Field(FieldGist),
    MethodTraits(MethodTraits),
    ObjectTraits { class: u32, target_method: u32 },
    Body(Arc<Outline>),
}

#[derive(Clone, Copy)]
pub(super) struct FieldGist {
    pub holder: u32,
    pub offset: u32,
    pub kind: Kind,
    pub is_constant: bool,
}

#[derive(Clone, Copy)]
pub(super) struct MethodTraits {
    pub holder: u32,
    pub access: Access,
    pub code_size: u32,
    pub force_inline: bool,
    pub dont_inline: bool,
    pub statically_bound: bool,
    pub is_constructor: bool,
}

/// The facts that last for the session.
#[derive(Default)]
pub struct Told {
    gists: FxHashMap<Query, Gist>,
    /// By class, the queries whose answers change with its subtypes.
    about_subtypes: FxHashMap<u32, Vec<Query>>,
    deaths: usize,
    /// Rises when a link that has been told may have ceased to hold.
    pub(super) epoch: u32,
    /// Those whose last compilation was stale.
    pub stale_methods: FxHashSet<u32>,
    pub classes: ClassTable,
    pub(super) trusts_stable: bool,
    pub(super) skipped: Arc<[MethodPattern]>,
}

/// The facts that last for one compilation.
#[derive(Default)]
pub struct Passing {
    gists: FxHashMap<Query, Gist>,
    /// The server has dropped all that the method's last, stale compilation read. So no hint counts.
    pub starts_afresh: bool,
    pub directive: Option<&'static Directive>,
}

impl Passing {
    pub(super) fn get(&self, query: &Query) -> Option<Gist> {
        self.gists.get(query).cloned()
    }

    pub(super) fn insert(&mut self, query: Query, gist: Gist) {
        self.gists.insert(query, gist);
    }
}

impl Told {
    pub fn for_session(welcome: &Welcome, skipped: Arc<[MethodPattern]>) -> Self {
        Self { trusts_stable: welcome.trust_stable_in_user_classes, skipped, ..Self::default() }
    }

    /// The server drops a fact that mentions a dead id.
    pub(super) fn get(&self, query: &Query, ids: &Ids) -> Option<Gist> {
        self.gists.get(query).filter(|gist| gist.is_alive(ids)).cloned()
    }

    pub(super) fn insert(&mut self, query: Query, gist: Gist) {
        if self.gists.insert(query, gist).is_none()
            && let Query::Hierarchy(class) | Query::UniqueMethod(MethodKey { class, .. }) = query
        {
            self.about_subtypes.entry(class).or_default().push(query);
        }
    }

    /// Drops what the server drops when it gets this update.
    pub fn apply(&mut self, update: &Update, ids: &Ids) {
        let above_unloaded =
            Vec::from_iter(update.unloaded_classes.iter().flat_map(|&class| self.classes.remove(class)));
        let above_loaded = update.loaded_classes.iter().flat_map(|class| &class.supertypes);
        for class in above_loaded.chain(&above_unloaded).chain(&update.unloaded_classes) {
            self.about_subtypes.remove(class).into_iter().flatten().for_each(|query| _ = self.gists.remove(&query));
        }
        self.epoch += u32::from(!update.retired_methods.is_empty());
        self.deaths += update.unloaded_classes.len() + update.retired_methods.len() + update.collected_objects.len();
        if self.deaths >= DEATHS_PER_PURGE {
            self.deaths = 0;
            self.gists.retain(|query, _| is_about_the_living(query, ids));
            self.about_subtypes.values_mut().for_each(|queries| queries.retain(|query| self.gists.contains_key(query)));
            self.stale_methods.retain(|&method| ids.has_method(method));
        }
    }
}

impl Gist {
    fn is_alive(&self, ids: &Ids) -> bool {
        match *self {
            Self::Method(method)
            | Self::Call(CallLink { method, .. })
            | Self::ObjectTraits { target_method: method, .. } => method == 0 || ids.has_method(method),
            Self::Object(object) => ids.has_object(object),
            _ => true,
        }
    }
}

fn is_about_the_living(query: &Query, ids: &Ids) -> bool {
    match *query {
        Query::Class(id) | Query::Fields(id) | Query::Initialized(id) | Query::Hierarchy(id) | Query::Mirror(id) => {
            ids.has_class(id)
        }
        Query::Method(id) | Query::Body(id) | Query::Profile(id) => ids.has_method(id),
        Query::Object(id) => ids.has_object(id),
        Query::Link(key) => ids.has_pool(key.pool),
        Query::Dispatch(key) | Query::UniqueMethod(key) => ids.has_class(key.class) && ids.has_method(key.method),
        Query::Value(key) => key.base.is_some_and(|base| match base {
            Base::Class(id) => ids.has_class(id),
            Base::Object(id) => ids.has_object(id),
        }),
    }
}
