//! The numbers by which the server knows classes, methods, pools and objects. They keep nothing alive.

mod field_index;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use field_index::FieldIndex;
use jitserver_common::ids::{AnyId, ClassId, Id, MethodId, ObjectId, PoolId};
use jitserver_proto::v1::Update;
use rustc_hash::FxHashMap;

use crate::failure::{Failure, Result};
use crate::vm::{KeptMethod, Klass, Method, Object, Scope, WeakClass, WeakObject};

/// Every use of an id tests it anyway. The sweep only frees memory, here and on the server.
const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

/// Entries by id. No id is given twice.
struct Table<I, T> {
    entries: FxHashMap<I, T>,
    last: u32,
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self { entries: FxHashMap::default(), last: 0 }
    }
}

impl<I: Id, T> Table<I, T> {
    fn add(&mut self, entry: T) -> I {
        let id = self.last.checked_add(1).and_then(I::from_number).expect("the ids have run out");
        self.last = id.number();
        self.entries.insert(id, entry);
        id
    }

    fn get(&self, id: I) -> Result<&T> {
        match self.entries.get(&id) {
            Some(entry) => Ok(entry),
            None if id.number() <= self.last => Err(gone(id)),
            None => Err(Failure::Malformed(format!("there never was a {} {}", I::KIND, id.number()))),
        }
    }
}

fn gone<I: Id>(id: I) -> Failure {
    Failure::Stale(format!("{} {} is gone", I::KIND, id.number()))
}

struct ClassEntry {
    class: WeakClass,
    methods: Vec<MethodId>,
    fields: Option<Arc<FieldIndex>>,
}

struct MethodEntry {
    method: KeptMethod,
    holder: ClassId,
    /// Once its body has been read.
    pool: Option<PoolId>,
}

struct PoolEntry {
    address: usize,
    /// A method of the pool. Redefinition retires them all at once.
    user: MethodId,
    /// The flight recorder lets only an event's `commit` link its writer, so that method has to stay the user.
    is_user_fixed: bool,
}

#[derive(Default)]
pub struct Ids {
    classes: Table<ClassId, ClassEntry>,
    methods: Table<MethodId, MethodEntry>,
    pools: Table<PoolId, PoolEntry>,
    /// Each object's class.
    objects: Table<ObjectId, ClassId>,
    /// With whether it can be unloaded.
    class_at: FxHashMap<usize, (ClassId, bool)>,
    method_at: FxHashMap<usize, MethodId>,
    pool_at: FxHashMap<usize, PoolId>,
    /// By class, and then by rising id.
    instances: FxHashMap<ClassId, Vec<(WeakObject, ObjectId)>>,
    retired: Update,
    /// The time and the number of collections.
    last_sweep: Option<(Instant, u32)>,
    redefinitions: u64,
}

impl Ids {
    /// The id of the class that is loaded at an address, if it has one.
    pub fn class_at(&self, address: usize) -> Option<ClassId> {
        let &(id, is_unloadable) = self.class_at.get(&address)?;
        if is_unloadable && self.classes.entries[&id].class.is_unloaded() {
            return None;
        }
        Some(id)
    }

    pub fn name_class(&mut self, class: Klass) -> ClassId {
        self.class_at(class.address()).unwrap_or_else(|| {
            let weak = class.downgrade();
            let is_unloadable = weak.is_unloadable();
            let id = self.classes.add(ClassEntry { class: weak, methods: Vec::new(), fields: None });
            self.class_at.insert(class.address(), (id, is_unloadable));
            id
        })
    }

    pub fn class<'s>(&mut self, scope: &'s Scope, id: ClassId) -> Result<Klass<'s>> {
        self.classes.get(id)?.class.upgrade(scope).ok_or_else(|| {
            self.retire_class(scope, id);
            gone(id)
        })
    }

    pub fn fields(&mut self, class: Klass) -> Arc<FieldIndex> {
        let id = self.name_class(class);
        let kept = &mut self.classes.entries.get_mut(&id).expect("it was just named").fields;
        if let Some(fields) = kept {
            return fields.clone();
        }
        // Linking may show that a final field is not.
        let is_linked = class.is_linked();
        let fields = Arc::new(FieldIndex::of(class));
        if is_linked {
            *kept = Some(fields.clone());
        }
        fields
    }

    pub fn name_method(&mut self, method: Method) -> MethodId {
        let holder = self.name_class(method.holder());
        // With another holder, the entry is of an unloaded class that had this address.
        let known = self.method_at.get(&method.address()).filter(|id| self.methods.entries[id].holder == holder);
        known.copied().unwrap_or_else(|| {
            let id = self.methods.add(MethodEntry { method: method.keep(), holder, pool: None });
            self.method_at.insert(method.address(), id);
            self.classes.entries.get_mut(&holder).expect("it was just named").methods.push(id);
            id
        })
    }

    /// HotSpot catches a redefinition only during the compilation or later. This catches those before it.
    pub fn method<'s>(&mut self, scope: &'s Scope, id: MethodId) -> Result<Method<'s>> {
        let entry = self.methods.get(id)?;
        let method = match entry.method.upgrade_if_permanent(scope) {
            Some(method) => method,
            None => {
                let holder = self.class(scope, entry.holder)?;
                self.methods.entries[&id].method.upgrade(holder)
            }
        };
        if method.is_old() {
            self.retire_method(id);
            return Err(gone(id));
        }
        Ok(method)
    }

    pub fn name_pool(&mut self, method: Method) -> PoolId {
        let address = method.pool().address();
        let user = self.name_method(method);
        let holder = |method: MethodId| self.methods.entries[&method].holder;
        let known = self.pool_at.get(&address).filter(|id| holder(self.pools.entries[id].user) == holder(user));
        let entry = || PoolEntry { address, user, is_user_fixed: commits_event(method) };
        let id = known.copied().unwrap_or_else(|| self.pools.add(entry()));
        self.pool_at.insert(address, id);
        if !self.pools.entries[&id].is_user_fixed {
            self.pools.entries.insert(id, entry());
        }
        self.methods.entries.get_mut(&user).expect("it was just named").pool = Some(id);
        id
    }

    /// A method that has this pool.
    pub fn pool_user<'s>(&mut self, scope: &'s Scope, id: PoolId) -> Result<Method<'s>> {
        self.method(scope, self.pools.get(id)?.user)
    }

    pub fn name_object(&mut self, object: Object) -> Result<ObjectId> {
        let class = self.name_class(object.class()?);
        let instances = self.instances.entry(class).or_default();
        Ok(object.find_in(instances.iter().map(|(weak, id)| (weak, *id))).unwrap_or_else(|| {
            let weak = object.downgrade();
            let id = self.objects.add(class);
            instances.push((weak, id));
            id
        }))
    }

    pub fn object<'s>(&mut self, scope: &'s Scope, id: ObjectId) -> Result<Object<'s>> {
        let instances = self.instances.get_mut(self.objects.get(id)?).expect("its class has instances");
        let index = instances.binary_search_by_key(&id, |instance| instance.1).expect("it is one of them");
        instances[index].0.upgrade(scope).ok_or_else(|| {
            instances.remove(index).0.release(scope);
            self.objects.entries.remove(&id);
            self.retired.collected_objects.push(id.get());
            gone(id)
        })
    }

    fn retire_method(&mut self, id: MethodId) {
        let Some(entry) = self.methods.entries.remove(&id) else { return };
        remove_if(&mut self.method_at, entry.method.address(), id);
        self.retired.retired_methods.push(id.get());
        if let Some((id, pool)) = entry.pool.and_then(|id| self.pools.entries.remove_entry(&id)) {
            remove_if(&mut self.pool_at, pool.address, id);
            self.retired.retired_pools.push(id.get());
        }
        if let Some(holder) = self.classes.entries.get_mut(&entry.holder) {
            holder.methods.retain(|&method| method != id);
            // A redefinition may change the fields' annotations.
            holder.fields = None;
        }
    }

    fn retire_class(&mut self, scope: &Scope, id: ClassId) {
        let Some(entry) = self.classes.entries.remove(&id) else { return };
        remove_if(&mut self.class_at, entry.class.address(), (id, true));
        entry.class.release(scope);
        for method in entry.methods {
            self.retire_method(method);
        }
        self.retired.unloaded_classes.push(id.get());
    }

    /// Retires what has been unloaded, collected or redefined. Returns whether any method was among it.
    pub fn catch_up(&mut self, scope: &Scope, redefinitions: u64) -> bool {
        let collections = scope.collections();
        if self.last_sweep.is_none_or(|(time, count)| count != collections && time.elapsed() >= SWEEP_INTERVAL) {
            self.last_sweep = Some((Instant::now(), collections));
            self.sweep(scope);
        }
        if redefinitions > self.redefinitions {
            self.redefinitions = redefinitions;
            let methods = Vec::from_iter(self.methods.entries.keys().copied());
            // Looking a method up retires it if it is old.
            scope.nested(|scope| {
                for id in methods {
                    let _ = self.method(scope, id);
                }
            });
        }
        !self.retired.retired_methods.is_empty()
    }

    fn sweep(&mut self, scope: &Scope) {
        let unloaded = self.classes.entries.iter().filter(|(_, entry)| entry.class.is_unloaded());
        for id in Vec::from_iter(unloaded.map(|(&id, _)| id)) {
            self.retire_class(scope, id);
        }
        self.instances.retain(|_, instances| {
            for (weak, id) in instances.extract_if(.., |(weak, _)| weak.is_collected()) {
                weak.release(scope);
                self.objects.entries.remove(&id);
                self.retired.collected_objects.push(id.get());
            }
            !instances.is_empty()
        });
    }

    /// The ids that were retired since the last call.
    pub fn take_retired(&mut self) -> Update {
        std::mem::take(&mut self.retired)
    }

    /// False once it has been retired.
    pub fn has(&self, id: impl Into<AnyId>) -> bool {
        match id.into() {
            AnyId::Class(id) => self.classes.entries.contains_key(&id),
            AnyId::Method(id) => self.methods.entries.contains_key(&id),
            AnyId::Pool(id) => self.pools.entries.contains_key(&id),
            AnyId::Object(id) => self.objects.entries.contains_key(&id),
        }
    }
}

/// The address may have a new owner already.
fn remove_if<T: PartialEq>(ids: &mut FxHashMap<usize, T>, address: usize, id: T) {
    if ids.get(&address) == Some(&id) {
        ids.remove(&address);
    }
}

/// The JDK's own events may have a static `commit`, with their fields as parameters.
fn commits_event(method: Method) -> bool {
    method.name().bytes() == b"commit" && (method.descriptor().bytes() == b"()V" || method.holder().is_boot())
}
