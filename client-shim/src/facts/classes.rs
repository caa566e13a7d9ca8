//! Facts about classes.

use jitserver_common::ids::ClassId;
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{ClassInfo, Hierarchy, Initialized, Mirror};

use super::summary::FactSummary;
use super::{Answer, FactWriter};
use crate::access::Access;
use crate::failure::Result;
use crate::id_numbers::number_or_zero;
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
            id: id.get(),
            name: class.name().text(),
            access_flags: class.access().0.into(),
            is_jdk: class.is_jdk()?,
            is_hidden: class.is_hidden(),
            is_record: class.is_record(),
            superclass: number_or_zero(self.mention_optional_class(class.superclass())?),
            supertypes: supertypes(self.ids, class).iter().map(|above| above.get()).collect(),
            secondary_super_count: class.secondary_supers().count() as u32,
            element_kind: class.element_kind().into(),
            element_class: number_or_zero(self.mention_optional_class(class.element_class())?),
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
                self.ids.class_at(above.address()).is_none_or(|id| self.lookup(Query::Class(id.get())).is_none())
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
        let fact = Fact::Initialized(Initialized { class: id.get(), initialized });
        Ok(Answer { fact, summary: FactSummary::Nothing, lasts: initialized })
    }

    pub(super) fn mirror(&mut self, id: ClassId) -> Result<Answer> {
        let mirror = self.ids.class(self.scope, id)?.mirror();
        let object = self.mention_object(mirror)?;
        Ok(Answer::lasting(Fact::Mirror(Mirror { class: id.get(), object: object.get() }), FactSummary::Object(object)))
    }

    pub(super) fn hierarchy(&mut self, id: ClassId) -> Result<Answer> {
        let class = self.ids.class(self.scope, id)?;
        let mut hierarchy = Hierarchy { class: id.get(), ..Hierarchy::default() };
        if class.is_interface() {
            hierarchy.implementer = number_or_zero(self.mention_optional_class(class.implementer()?)?);
            // The VM looks only at subclasses, and an interface has none.
            hierarchy.has_finalizable_subclass = true;
        } else if !class.is_array() {
            hierarchy.is_leaf = !class.has_subclass();
            hierarchy.has_finalizable_subclass = class.has_finalizable_subclass()?;
            if class.access().has(Access::ABSTRACT) {
                hierarchy.concrete_subtype =
                    number_or_zero(self.mention_optional_class(only_concrete_subclass(class)?)?);
            }
        }
        let summary = ClassId::new(hierarchy.implementer).map_or(FactSummary::Nothing, FactSummary::Class);
        Ok(Answer::lasting(Fact::Hierarchy(hierarchy), summary))
    }
}

fn only_concrete_subclass(class: Klass) -> Result<Option<Klass>> {
    let mut concrete = Vec::new();
    let mut visited = 0;
    let is_complete = class.walk_subclasses(|subclass| {
        visited += 1;
        if !subclass.access().has(Access::ABSTRACT) {
            concrete.push(subclass);
        }
        visited <= MAX_SUBCLASSES && concrete.len() <= 1
    })?;
    Ok(if is_complete { concrete.pop() } else { None })
}
