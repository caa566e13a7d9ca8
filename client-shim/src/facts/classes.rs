//! Facts about classes.

use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{ClassInfo, Hierarchy, Initialized, Mirror};

use super::sent::FactSummary;
use super::{Answer, FactWriter};
use crate::access::Access;
use crate::failure::Result;
use crate::id_types::ClassId;
use crate::ids::Ids;
use crate::vm::Klass;

/// An abstract class with more subclasses than this is taken to have several concrete ones.
const MAX_SUBCLASSES: usize = 64;

/// Every proper supertype, once.
pub(super) fn supertypes(ids: &mut Ids, class: Klass) -> Vec<ClassId> {
    let all = class.ancestry().chain(class.secondary_supers()).filter(|&other| other != class);
    let mut supertypes: Vec<_> = all.map(|other| ids.name_class(other)).collect();
    supertypes.sort_unstable();
    supertypes.dedup();
    supertypes
}

impl<'s> FactWriter<'_, 's> {
    pub(super) fn class_info(&mut self, id: ClassId) -> Result<Answer> {
        let class = self.ids.class(self.scope, id)?;
        self.mention_classes_above(class)?;
        let info = ClassInfo {
            id: id.0,
            name: class.name().text(),
            access_flags: class.access().0.into(),
            is_jdk: class.is_jdk()?,
            is_hidden: class.is_hidden(),
            is_record: class.is_record(),
            superclass: self.mention_class(class.superclass())?.0,
            supertypes: supertypes(self.ids, class).iter().map(|above| above.0).collect(),
            secondary_super_count: class.secondary_supers().count() as u32,
            element_kind: class.element_kind().into(),
            element_class: self.mention_class(class.element_class())?.0,
            instance_size: class.instance_size(),
            slow_allocation: class.needs_slow_allocation(),
            has_finalizer: class.has_finalizer(),
            super_check_offset: class.super_check_offset(),
            hash_slot: class.hash_slot(),
        };
        Ok(Answer::lasting(Fact::Class(info), FactSummary::Nothing))
    }

    /// From the top, so that each finds its superclass and element sent. This thread's stack may be too small for them.
    fn mention_classes_above(&mut self, class: Klass<'s>) -> Result<()> {
        let mut pending = vec![class];
        while let Some(&last) = pending.last() {
            let is_new = |above: &Klass| {
                self.ids.class_at(above.address()).is_none_or(|id| self.lookup(Query::Class(id.0)).is_none())
            };
            if let Some(above) = last.superclass().into_iter().chain(last.element_class()).find(is_new) {
                pending.push(above);
            } else if pending.pop() != Some(class) {
                self.mention_class(last)?;
            }
        }
        Ok(())
    }

    pub(super) fn initialized(&mut self, id: ClassId) -> Result<Answer> {
        let initialized = self.ids.class(self.scope, id)?.is_initialized();
        let fact = Fact::Initialized(Initialized { class: id.0, initialized });
        Ok(Answer { fact, summary: FactSummary::Nothing, lasts: initialized })
    }

    pub(super) fn mirror(&mut self, id: ClassId) -> Result<Answer> {
        let mirror = self.ids.class(self.scope, id)?.mirror();
        let object = self.mention_object(mirror)?;
        Ok(Answer::lasting(Fact::Mirror(Mirror { class: id.0, object: object.0 }), FactSummary::Object(object)))
    }

    pub(super) fn hierarchy(&mut self, id: ClassId) -> Result<Answer> {
        let class = self.ids.class(self.scope, id)?;
        let mut hierarchy = Hierarchy { class: id.0, ..Hierarchy::default() };
        if class.is_interface() {
            hierarchy.implementer = self.mention_class(class.implementer()?)?.0;
            // The VM looks only at subclasses, and an interface has none.
            hierarchy.has_finalizable_subclass = true;
        } else if !class.is_array() {
            hierarchy.is_leaf = !class.has_subclass();
            hierarchy.has_finalizable_subclass = class.has_finalizable_subclass()?;
            if class.access().has(Access::ABSTRACT) {
                hierarchy.concrete_subtype = self.mention_class(only_concrete_subclass(class)?)?.0;
            }
        }
        let summary = FactSummary::Class(ClassId(hierarchy.implementer));
        Ok(Answer::lasting(Fact::Hierarchy(hierarchy), summary))
    }
}

fn only_concrete_subclass(class: Klass) -> Result<Option<Klass>> {
    let (mut found, mut budget) = (None, 0..MAX_SUBCLASSES);
    let complete = class.walk_subclasses(|subclass| {
        budget.next().is_some() && (subclass.access().has(Access::ABSTRACT) || found.replace(subclass).is_none())
    })?;
    Ok(found.filter(|_| complete))
}
