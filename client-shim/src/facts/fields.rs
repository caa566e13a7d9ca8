//! Field resolution, and field tables.

use std::sync::Arc;

use jitserver_common::ids::ClassId;
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::{Field, FieldTable};
use rustc_hash::FxHashSet;

use super::summary::FactSummary;
use super::{Answer, FactWriter};
use crate::access::Access;
use crate::descriptor;
use crate::failure::Result;
use crate::ids::{FieldIndex, Ids};
use crate::vm::{DeclaredField, Klass, Scope};

/// A field and the class that declares it.
pub struct FoundField<'s> {
    pub holder: Klass<'s>,
    fields: Arc<FieldIndex>,
    position: usize,
}

impl std::ops::Deref for FoundField<'_> {
    type Target = DeclaredField;

    fn deref(&self) -> &DeclaredField {
        &self.fields.fields[self.position]
    }
}

impl FoundField<'_> {
    pub fn is_final_for_good(&self) -> bool {
        self.access.has(Access::FINAL) && self.fields.knows_finals
    }
}

fn declared<'s>(
    ids: &mut Ids,
    holder: Klass<'s>,
    find: impl FnOnce(&FieldIndex) -> Option<usize>,
) -> Option<FoundField<'s>> {
    let fields = ids.fields(holder);
    find(&fields).map(|position| FoundField { holder, fields, position })
}

/// Field resolution: the class, then its interfaces, then its superclass.
pub(super) fn resolve<'s>(ids: &mut Ids, class: Klass<'s>, key: (usize, usize)) -> Option<FoundField<'s>> {
    let mut pending = vec![class];
    let mut seen = FxHashSet::default();
    while let Some(class) = pending.pop() {
        if let Some(found) = declared(ids, class, |fields| fields.by_key.get(&key).copied()) {
            return Some(found);
        }
        if seen.insert(class.address()) {
            pending.extend(class.superclass());
            pending.extend(Vec::from_iter(class.direct_interfaces()).into_iter().rev());
        }
    }
    None
}

pub(super) fn static_at<'s>(ids: &mut Ids, class: Klass<'s>, offset: u32) -> Option<FoundField<'s>> {
    declared(ids, class, |fields| fields.by_offset.get(&(true, offset)).copied())
}

pub(super) fn instance_at<'s>(ids: &mut Ids, class: Klass<'s>, offset: u32) -> Option<FoundField<'s>> {
    class.ancestry().find_map(|class| declared(ids, class, |fields| fields.by_offset.get(&(false, offset)).copied()))
}

/// For the JDK's own small classes.
pub(super) fn named<'s>(ids: &mut Ids, class: Klass<'s>, name: &str) -> Option<FoundField<'s>> {
    let find = |index: &FieldIndex| index.fields.iter().position(|field| &*field.name == name);
    class.ancestry().find_map(|class| declared(ids, class, find))
}

/// In the order in which a virtual object lists them.
pub fn instance_fields<'s>(ids: &mut Ids, scope: &Scope, class: Klass<'s>) -> Vec<FoundField<'s>> {
    let mut all = Vec::new();
    for holder in Vec::from_iter(class.ancestry()).into_iter().rev() {
        let fields = ids.fields(holder);
        let own = (0..fields.fields.len()).map(|position| FoundField { holder, fields: fields.clone(), position });
        all.extend(own.filter(|field| !field.access.has(Access::STATIC)));
    }
    if scope.orders_fields_by_offset() {
        all.sort_by_key(|field| field.offset);
    }
    all
}

impl<'s> FactWriter<'_, 's> {
    pub(super) fn is_stable(&self, field: &DeclaredField) -> bool {
        field.stable || field.annotated_stable && self.sent.trusts_stable
    }

    /// Without its declared class.
    pub(super) fn field(&mut self, field: &FoundField<'s>) -> Result<Field> {
        Ok(Field {
            holder: self.mention_class(field.holder)?.get(),
            offset: field.offset,
            kind: descriptor::kind(&field.descriptor).into(),
            access_flags: field.access.0.into(),
            stable: self.is_stable(field),
            name: field.name.to_string(),
            class: 0,
            dimensions: descriptor::dimensions(&field.descriptor) as u32,
        })
    }

    pub(super) fn field_table(&mut self, id: ClassId) -> Result<Answer> {
        let class = self.ids.class(self.scope, id)?;
        let fields = instance_fields(self.ids, self.scope, class);
        let fields = fields.iter().map(|field| self.field(field)).collect::<Result<_>>()?;
        Ok(Answer::lasting(Fact::Fields(FieldTable { class: id.get(), fields }), FactSummary::Nothing))
    }
}
