//! The shim's side of the server's class hierarchy table: which classes it has been sent.

use jitserver_common::ids::ClassId;
use jitserver_proto::v1::LoadedClass;
use rustc_hash::FxHashMap;

use super::classes::supertypes;
use crate::ids::Ids;
use crate::vm::{Klass, Scope, Thrown, has_virtual_threads};

#[derive(Default)]
pub struct ClassTable {
    /// Empty until the session has had the first, complete list.
    supertypes: FxHashMap<ClassId, Box<[ClassId]>>,
}

impl ClassTable {
    /// Whether the server's table is up to date.
    pub fn is_kept(&self) -> bool {
        !self.supertypes.is_empty() && !has_virtual_threads()
    }

    /// The classes that the server has yet to hear of.
    pub fn catch_up(&mut self, scope: &Scope, ids: &mut Ids) -> Result<Vec<LoadedClass>, Thrown> {
        let mut news = Vec::new();
        if has_virtual_threads() || self.is_kept() && !scope.has_new_classes() {
            return Ok(news);
        }
        // A scope of its own, or the compilation would keep them all loaded.
        scope.nested(|scope| {
            let classes = if self.is_kept() { scope.new_classes()? } else { scope.all_classes()?.unwrap_or_default() };
            for class in classes {
                if !class.is_array() {
                    self.add(class, ids, &mut news);
                }
            }
            Ok(news)
        })
    }

    /// Its supertypes come first: another thread may have loaded one of them, and not have reached its event yet.
    fn add(&mut self, class: Klass, ids: &mut Ids, news: &mut Vec<LoadedClass>) {
        let mut pending = vec![class];
        while let Some(&class) = pending.last() {
            let mut is_new = |class: &Klass| !self.supertypes.contains_key(&ids.name_class(*class));
            if !is_new(&class) {
                pending.pop();
            } else if let Some(above) = class.superclass().into_iter().chain(class.direct_interfaces()).find(is_new) {
                pending.push(above);
            } else {
                self.add_below_known(class, ids, news);
            }
        }
    }

    fn add_below_known(&mut self, class: Klass, ids: &mut Ids, news: &mut Vec<LoadedClass>) {
        let id = ids.name_class(class);
        let supertypes = supertypes(ids, class);
        self.supertypes.insert(id, supertypes[..].into());
        news.push(LoadedClass {
            id: id.get(),
            superclass: class.superclass().map_or(0, |superclass| ids.name_class(superclass).get()),
            supertypes: supertypes.iter().map(|above| above.get()).collect(),
            access_flags: class.access().0.into(),
            has_finalizer: class.has_finalizer(),
            secondary_super_count: class.secondary_supers().count() as u32,
        });
    }

    /// Returns its supertypes.
    pub(super) fn remove(&mut self, class: ClassId) -> Box<[ClassId]> {
        self.supertypes.remove(&class).unwrap_or_default()
    }
}
