//! A made-up JVM that answers every query by brute force, to compare the cache with.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jitserver_compiler::facts::*;
use jitserver_proto::v1 as pb;
use pb::fact::Fact as Out;

const ABSTRACT: u32 = 0x400;
const INTERFACE: u32 = 0x600;
pub const ROOT: u32 = 1;

/// Each class has one method. If it `overrides`, that one overrides the root's.
struct Class {
    listing: pb::LoadedClass,
    overrides: bool,
    method: u32,
    pool: u32,
    initialized: bool,
    /// What its pool's one entry has been resolved to.
    resolved: Option<u32>,
    /// Its one static field, which is stable.
    stable: i64,
}

#[derive(Default)]
pub struct ModelJvm {
    classes: BTreeMap<u32, Class>,
    last_id: u32,
    pub pending: pb::Update,
}

impl ModelJvm {
    pub fn new() -> Self {
        let mut model = Self::default();
        model.define(0, 0, &[], true, false);
        model
    }

    fn next_id(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    fn pick(&self, rng: &mut Rng, wanted: impl Fn(&Class) -> bool) -> Option<u32> {
        let ids: Vec<_> = self.classes.iter().filter(|(_, class)| wanted(class)).map(|(&id, _)| id).collect();
        rng.choice(ids)
    }

    pub fn define(&mut self, flags: u32, superclass: u32, interfaces: &[u32], overrides: bool, finalizer: bool) -> u32 {
        let direct = || interfaces.iter().chain([&superclass]).filter_map(|id| self.classes.get(id));
        let supertypes: BTreeSet<_> =
            direct().flat_map(|it| it.listing.supertypes.iter().copied().chain([it.listing.id])).collect();
        let listing = pb::LoadedClass {
            secondary_super_count: supertypes.iter().filter(|id| self.classes[id].is_interface()).count() as u32,
            has_finalizer: finalizer || direct().any(|it| it.listing.has_finalizer),
            id: self.next_id(),
            superclass,
            supertypes: supertypes.into_iter().rev().collect(),
            access_flags: flags,
        };
        self.pending.loaded_classes.insert(0, listing.clone());
        let id = listing.id;
        let method = self.next_id();
        let pool = self.next_id();
        self.classes
            .insert(id, Class { listing, overrides, method, pool, initialized: false, resolved: None, stable: 0 });
        id
    }

    pub fn load(&mut self, rng: &mut Rng) {
        let flags = [0, 0, ABSTRACT, INTERFACE][rng.usize(..4)];
        let interfaces: Vec<_> = (0..rng.usize(..3)).filter_map(|_| self.pick(rng, Class::is_interface)).collect();
        let superclass = self.pick(rng, |it| !it.is_interface()).filter(|_| flags != INTERFACE).unwrap_or(ROOT);
        self.define(flags, superclass, &interfaces, rng.u8(..4) == 0, flags != INTERFACE && rng.u8(..8) == 0);
    }

    /// A class goes with all that keeps it alive.
    pub fn unload(&mut self, rng: &mut Rng) {
        let mut dead = Vec::from_iter(self.pick(rng, |it| it.listing.id != ROOT));
        while let Some(id) = dead.pop() {
            if self.classes.remove(&id).is_some() {
                self.pending.unloaded_classes.push(id);
                let needs = |it: &&Class| it.resolved == Some(id) || it.listing.supertypes.contains(&id);
                dead.extend(self.classes.values().filter(needs).map(|it| it.listing.id));
            }
        }
    }

    pub fn redefine(&mut self, rng: &mut Rng) {
        let id = self.pick(rng, |_| true).unwrap();
        let method = self.next_id();
        let pool = self.next_id();
        let class = self.classes.get_mut(&id).unwrap();
        self.pending.retired_methods.push(std::mem::replace(&mut class.method, method));
        self.pending.retired_pools.push(std::mem::replace(&mut class.pool, pool));
        class.resolved = None;
    }

    /// The changes of which the server hears nothing.
    pub fn settle(&mut self, rng: &mut Rng) {
        let id = self.pick(rng, |_| true).unwrap();
        let other = self.pick(rng, |_| true);
        let class = self.classes.get_mut(&id).unwrap();
        match rng.u8(..3) {
            0 => class.initialized = true,
            1 if id != ROOT => class.resolved = class.resolved.or(other),
            _ => class.stable = id.into(),
        }
    }

    pub fn root_method(&self) -> MethodId {
        MethodId::new(self.classes[&ROOT].method).unwrap()
    }

    pub fn random_query(&self, rng: &mut Rng) -> Query {
        let it = &self.classes[&self.pick(rng, |_| true).unwrap()];
        let class = ClassId::new(it.listing.id).unwrap();
        let method = MethodId::new(it.method).unwrap();
        match rng.u8(..11) {
            0 => Query::Class(class),
            1 => Query::Method(method),
            2 => Query::Body(method),
            3 => Query::Initialized(class),
            4 => Query::Link(LinkKey { pool: PoolId::new(it.pool).unwrap(), opcode: 182, operand: 1 }),
            5 => Query::Value(ValueKey { base: ValueBase::Static(class), offset: 8, kind: Kind::Int }),
            6 => Query::Dispatch(class, self.root_method()),
            7 | 8 if !it.is_interface() => Query::UniqueMethod(class, self.root_method()),
            _ => Query::Hierarchy(class),
        }
    }

    pub fn answer(&self, query: Query) -> pb::Fact {
        use pb::query::Query as In;
        let holder = |method| self.classes.values().find(|it| it.method == method).unwrap();
        let fact = match crate::wire::query(query).query.unwrap() {
            In::Class(id) => {
                let supertypes = self.classes[&id].listing.supertypes.clone();
                Out::Class(pb::ClassInfo { id, name: "all/alike".into(), supertypes, ..Default::default() })
            }
            In::Method(id) => Out::Method(pb::MethodInfo { id, holder: holder(id).listing.id, ..Default::default() }),
            In::Body(method) => Out::Body(pb::Body {
                method,
                code: vec![method as u8 % 3],
                pool: holder(method).pool,
                ..Default::default()
            }),
            In::Initialized(class) => {
                Out::Initialized(pb::Initialized { class, initialized: self.classes[&class].initialized })
            }
            In::Link(key) => {
                let resolved = self.classes.values().find(|it| it.pool == key.pool).unwrap().resolved;
                let call =
                    |id| pb::CallLink { method: self.classes[&id].method, named_class: id, ..Default::default() };
                Out::Link(pb::Link { key: Some(key), target: resolved.map(call).map(pb::link::Target::Call) })
            }
            In::Value(key) => {
                let Some(pb::value_key::Base::Class(id)) = key.base else { unreachable!() };
                let bits = self.classes[&id].stable;
                let value = Some(pb::Constant { kind: key.kind, bits });
                Out::Value(pb::ValueFact { key: Some(key), value, settled: bits != 0 })
            }
            In::Dispatch(key) => Out::Dispatch(pb::MethodChoice { key: Some(key), method: self.dispatch(key.class) }),
            In::UniqueMethod(key) => {
                let receivers = self.below(key.class).chain([&self.classes[&key.class]]).filter(|it| it.is_concrete());
                let method = only(receivers.map(|it| self.dispatch(it.listing.id)));
                Out::UniqueMethod(pb::MethodChoice { key: Some(key), method })
            }
            In::Hierarchy(class) => Out::Hierarchy(self.hierarchy(class)),
            other => unreachable!("{other:?}"),
        };
        pb::Fact { fact: Some(fact) }
    }

    fn below(&self, id: u32) -> impl Iterator<Item = &Class> {
        self.classes.values().filter(move |it| it.listing.supertypes.contains(&id))
    }

    fn dispatch(&self, id: u32) -> u32 {
        let class = &self.classes[&id];
        if class.overrides { class.method } else { self.dispatch(class.listing.superclass) }
    }

    fn hierarchy(&self, class: u32) -> pb::Hierarchy {
        let it = &self.classes[&class];
        let concrete = || self.below(class).filter(|it| it.is_concrete());
        let implements = |id| self.classes[&id].listing.supertypes.contains(&class);
        let roots = self.below(class).filter(|it| !it.is_interface() && !implements(it.listing.superclass));
        pb::Hierarchy {
            class,
            is_leaf: !it.is_interface() && self.below(class).next().is_none(),
            concrete_subtype: only(concrete().filter(|_| it.listing.access_flags == ABSTRACT).map(|it| it.listing.id)),
            implementer: only(roots.filter(|_| it.is_interface()).map(|it| it.listing.id)),
            has_finalizable_subclass: it.is_interface()
                || self.below(class).chain([it]).any(|it| it.listing.has_finalizer),
            most_secondary_supers: concrete().map(|it| it.listing.secondary_super_count).max().unwrap_or(0),
        }
    }
}

impl Class {
    fn is_interface(&self) -> bool {
        self.listing.access_flags == INTERFACE
    }

    fn is_concrete(&self) -> bool {
        self.listing.access_flags == 0
    }
}

fn only(ids: impl Iterator<Item = u32>) -> u32 {
    let ids: BTreeSet<_> = ids.collect();
    if ids.len() == 1 { ids.into_iter().sum() } else { 0 }
}
