//! One compilation's use of the frontend: typed questions, the misses among them, and the assumptions made.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::*;

/// What a miss means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// There is no correct code without the fact.
    Required,
    /// It makes the code better, and is worth a round trip.
    Wanted,
    /// It is used if it is at hand.
    Incidental,
}

pub(crate) struct FactReader<'a> {
    pub vm: &'a VmDescription,
    frontend: &'a dyn Frontend,
    fetch_wanted: bool,
    classes: RefCell<FxHashMap<ClassId, Arc<ClassInfo>>>,
    missing: RefCell<BTreeSet<Query>>,
    assumptions: RefCell<Vec<Assumption>>,
}

macro_rules! questions {
    ($($name:ident($($argument:ident: $type:ty),*) -> $variant:ident($answer:ty);)*) => {$(
        pub fn $name(&self, $($argument: $type,)* need: Need) -> Option<$answer> {
            match self.ask(Query::$variant($($argument),*), need)? {
                Fact::$variant(answer) => Some(answer),
                other => panic!("the frontend answered a query for {} with {other:?}", stringify!($name)),
            }
        }
    )*};
}

impl<'a> FactReader<'a> {
    pub fn new(vm: &'a VmDescription, frontend: &'a dyn Frontend, fetch_wanted: bool) -> Self {
        Self {
            vm,
            frontend,
            fetch_wanted,
            classes: RefCell::default(),
            missing: RefCell::default(),
            assumptions: RefCell::default(),
        }
    }

    fn ask(&self, query: Query, need: Need) -> Option<Fact> {
        let fact = self.frontend.fact(&query);
        if fact.is_none() && (need == Need::Required || need == Need::Wanted && self.fetch_wanted) {
            self.missing.borrow_mut().insert(query);
        }
        fact
    }

    questions! {
        uncached_class(id: ClassId) -> Class(Arc<ClassInfo>);
        method(id: MethodId) -> Method(Arc<MethodInfo>);
        object(id: ObjectId) -> Object(ObjectInfo);
        body(id: MethodId) -> Body(Arc<Body>);
        profile(id: MethodId) -> Profile(Arc<Profile>);
        fields(id: ClassId) -> Fields(Arc<[Field]>);
        initialized(id: ClassId) -> Initialized(bool);
        hierarchy(id: ClassId) -> Hierarchy(Hierarchy);
        mirror(id: ClassId) -> Mirror(ObjectId);
        link(key: LinkKey) -> Link(Link);
        dispatch(class: ClassId, method: MethodId) -> Dispatch(Option<MethodId>);
        unique_method(class: ClassId, method: MethodId) -> UniqueMethod(Option<MethodId>);
        value(key: ValueKey) -> Value(Option<Constant>);
    }

    pub fn class(&self, id: ClassId, need: Need) -> Option<Arc<ClassInfo>> {
        if let Some(class) = self.classes.borrow().get(&id) {
            return Some(class.clone());
        }
        let class = self.uncached_class(id, need)?;
        self.classes.borrow_mut().insert(id, class.clone());
        Some(class)
    }

    /// A class that an earlier stage has already read.
    pub fn known_class(&self, id: ClassId) -> Arc<ClassInfo> {
        self.class(id, Need::Incidental).expect("the IR names only classes that were read")
    }

    pub fn named_class(&self, name: &str) -> Option<ClassId> {
        self.vm.known_classes.get(name).copied()
    }

    /// The class of arrays of a primitive kind, or `Object[]`.
    pub fn array_class(&self, element: Kind) -> ClassId {
        self.named_class(element.array_name()).expect("the description was checked for the array classes")
    }

    /// False also if it is not known.
    pub fn is_subtype(&self, sub: ClassId, sup: ClassId) -> bool {
        sub == sup || self.class(sub, Need::Wanted).is_some_and(|class| class.is_subtype_of(sup))
    }

    pub fn take_missing(&self) -> Vec<Query> {
        self.missing.take().into_iter().collect()
    }

    pub fn assume(&self, assumption: Assumption) {
        self.assumptions.borrow_mut().push(assumption);
    }

    pub fn take_assumptions(&self) -> Vec<Assumption> {
        let mut seen = rustc_hash::FxHashSet::default();
        self.assumptions.take().into_iter().filter(|assumption| seen.insert(*assumption)).collect()
    }
}
