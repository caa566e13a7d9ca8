//! The ids that have died since the cache was last swept.

use jitserver_compiler::facts::*;
use rustc_hash::FxHashSet;

use crate::model::DeadIds;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id {
    Class(ClassId),
    Method(MethodId),
    Pool(PoolId),
    Object(ObjectId),
}

#[derive(Default)]
pub struct Tombstones(FxHashSet<Id>);

impl Tombstones {
    pub fn add(&mut self, dead: DeadIds) {
        self.0.extend(dead.classes.into_iter().map(Id::Class));
        self.0.extend(dead.methods.into_iter().map(Id::Method));
        self.0.extend(dead.pools.into_iter().map(Id::Pool));
        self.0.extend(dead.objects.into_iter().map(Id::Object));
    }

    /// The shim names only the class. Nothing alive refers to its methods and pool, but they take room.
    pub fn add_members_of_dead_classes(&mut self, entries: &[(Query, Fact)]) {
        let mut orphans = FxHashSet::default();
        for (_, fact) in entries {
            if let Fact::Method(method) = fact
                && self.class(method.holder)
            {
                orphans.insert(method.id);
            }
        }
        for entry in entries {
            if let (Query::Body(method), Fact::Body(body)) = entry
                && orphans.contains(method)
            {
                self.0.insert(Id::Pool(body.pool));
            }
        }
        self.0.extend(orphans.into_iter().map(Id::Method));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_mentioned_by(&self, query: &Query, fact: &Fact) -> bool {
        !self.0.is_empty() && (self.query(query) || self.fact(fact))
    }

    fn query(&self, query: &Query) -> bool {
        match *query {
            Query::Class(class)
            | Query::Fields(class)
            | Query::Initialized(class)
            | Query::Hierarchy(class)
            | Query::Mirror(class)
            | Query::Value(ValueKey { base: ValueBase::Static(class), .. }) => self.class(class),
            Query::Method(method) | Query::Body(method) | Query::Profile(method) => self.method(method),
            Query::Object(object) | Query::Value(ValueKey { base: ValueBase::Object(object), .. }) => {
                self.object(object)
            }
            Query::Link(key) => self.0.contains(&Id::Pool(key.pool)),
            Query::Dispatch(class, method) | Query::UniqueMethod(class, method) => {
                self.class(class) || self.method(method)
            }
        }
    }

    fn fact(&self, fact: &Fact) -> bool {
        match fact {
            // A class keeps its supertypes and its element class alive, and profiles are never kept.
            Fact::Class(_) | Fact::Fields(_) | Fact::Initialized(_) | Fact::Profile(_) => false,
            Fact::Method(method) => self.class(method.holder),
            Fact::Object(object) => {
                self.class(object.class) || self.class(object.mirrored_class) || self.method(object.target_method)
            }
            Fact::Body(body) => {
                self.0.contains(&Id::Pool(body.pool)) || body.parameter_classes.iter().any(|&class| self.class(class))
            }
            Fact::Hierarchy(below) => self.class(below.concrete_subtype) || self.class(below.implementer),
            Fact::Mirror(object) => self.object(*object),
            Fact::Link(link) => self.link(link),
            Fact::Dispatch(method) | Fact::UniqueMethod(method) => self.method(*method),
            Fact::Value(value) => value.is_some_and(|value| self.constant(value)),
        }
    }

    fn link(&self, link: &Link) -> bool {
        match link {
            Link::Unresolved => false,
            Link::Class(class) => self.class(*class),
            Link::Field(field) => self.class(field.holder) || self.class(field.class),
            Link::Call(call) => {
                self.method(call.method)
                    || self.object(call.appendix)
                    || self.class(call.named_class)
                    || self.class(call.return_class)
            }
            Link::Constant(constant) => self.constant(*constant),
        }
    }

    fn constant(&self, constant: Constant) -> bool {
        constant.kind == Kind::Object && self.object(ObjectId::new(constant.bits as u32))
    }

    fn class(&self, id: impl Into<Option<ClassId>>) -> bool {
        id.into().is_some_and(|id| self.0.contains(&Id::Class(id)))
    }

    fn method(&self, id: impl Into<Option<MethodId>>) -> bool {
        id.into().is_some_and(|id| self.0.contains(&Id::Method(id)))
    }

    fn object(&self, id: impl Into<Option<ObjectId>>) -> bool {
        id.into().is_some_and(|id| self.0.contains(&Id::Object(id)))
    }
}
