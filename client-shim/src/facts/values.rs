//! Facts about objects, and the values of their fields.

use jitserver_common::ids::{ClassId, ObjectId};
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::{Constant, Kind, ObjectInfo, ValueFact, ValueKey};

use super::fields::FoundField;
use super::links::constant_summary;
use super::summary::FactSummary;
use super::{Answer, FactWriter, fields};
use crate::access::Access;
use crate::descriptor;
use crate::failure::{Failure, Result, require};
use crate::id_numbers::{FromMessage, number_or_zero};
use crate::ids::Ids;
use crate::vm::{Klass, Method, Object, Scope, Value};

/// A field or element that the compiler may take for a constant.
struct ConstantPlace<'s> {
    holder: Object<'s>,
    constancy: Constancy,
}

/// For how long a place keeps its value.
enum Constancy {
    Always,
    OnceSet,
    Never,
}

/// Whether a class is or extends one of the boot loader's.
pub(super) fn extends(class: Klass, name: &str) -> bool {
    class.ancestry().any(|class| class.is_named(name))
}

/// Fails if reflection or `Unsafe` has written a final field or stable element since the server was sent its value.
pub fn confirm(scope: &Scope, ids: &mut Ids, field: &ValueFact) -> Result<()> {
    let key = field.key.unwrap_or_default();
    let expected = field.value.unwrap_or_default();
    let fits = |field: Option<FoundField>| field.is_some_and(|field| descriptor::kind(&field.descriptor) == key.kind());
    let (holder, exists) = match key.base {
        Some(Base::Class(id)) => {
            let class = ids.class(scope, ClassId::required(id)?)?;
            (class.mirror(), !class.is_array() && fits(fields::static_at(ids, class, key.offset)))
        }
        Some(Base::Object(id)) => {
            let object = ids.object(scope, ObjectId::required(id)?)?;
            let class = object.class()?;
            let exists = if class.is_array() {
                is_element(object, class, key)?
            } else {
                fits(fields::instance_at(ids, class, key.offset))
            };
            (object, exists)
        }
        None => return Err(Failure::Malformed("a constant field has no base".into())),
    };
    require!(exists, "there is no field or element at {key:?}");
    let is_unchanged = match holder.read(key.offset, key.kind())? {
        Value::Primitive(bits) => bits == expected.bits,
        Value::Reference(None) => expected.bits == 0,
        Value::Reference(Some(object)) => {
            expected.bits != 0 && object.is(ids.object(scope, ObjectId::required(expected.bits as u32)?)?)
        }
    };
    if is_unchanged { Ok(()) } else { Err(Failure::Stale(format!("the constant at {key:?} has changed"))) }
}

fn is_element(array: Object, class: Klass, key: ValueKey) -> Result<bool> {
    let size = class.element_size();
    let length = array.array_length()?;
    let is_within = |position: u32| position.is_multiple_of(size) && position / size < length;
    // The VM's own reading counts bytes in an int, and an object may be padded by up to 256 of them.
    let is_readable = u64::from(length) * u64::from(size) < (1 << 31) - 512;
    Ok(is_readable
        && class.element_kind() == key.kind()
        && key.offset.checked_sub(class.array_base()).is_some_and(is_within))
}

impl<'s> FactWriter<'_, 's> {
    pub(super) fn constant(&mut self, kind: Kind, value: Value<'s>) -> Result<Constant> {
        let bits = match value {
            Value::Primitive(bits) => bits,
            Value::Reference(object) => number_or_zero(self.mention_optional_object(object)?).into(),
        };
        Ok(Constant { kind: kind.into(), bits })
    }

    pub(super) fn object_info(&mut self, id: ObjectId) -> Result<Answer> {
        let object = self.ids.object(self.scope, id)?;
        let class = object.class()?;
        let mirrored_class = if class.is_named("java/lang/Class") { object.mirrored_class()? } else { None };
        let target_method = self.target_method(object, class)?.filter(|method| method.is_readable());
        let array_length = if class.is_array() { object.array_length()? } else { 0 };
        let class = self.mention_class(class)?;
        let mirrored_class = self.mention_optional_class(mirrored_class)?;
        let target_method = self.mention_optional_method(target_method)?;
        let info = ObjectInfo {
            id: id.get(),
            class: class.get(),
            array_length,
            mirrored_class: number_or_zero(mirrored_class),
            target_method: number_or_zero(target_method),
        };
        let summary = FactSummary::ObjectTraits { class, target_method };
        Ok(Answer::lasting(Fact::Object(info), summary))
    }

    fn target_method(&mut self, mut object: Object<'s>, class: Klass<'s>) -> Result<Option<Method<'s>>> {
        let path: &[&str] = if class.is_named("java/lang/invoke/MemberName") {
            &["method"]
        } else if extends(class, "java/lang/invoke/MethodHandle") {
            // From the class that declares it, since a subclass may have a field of the same name.
            &["form", "vmentry", "method"]
        } else {
            return Ok(None);
        };
        let mut holder = class.ancestry().filter(|class| class.superclass().is_some()).last().unwrap_or(class);
        for name in path {
            let Some(field) = fields::named(self.ids, holder, name) else { return Ok(None) };
            let Some(next) = object.read(field.offset, Kind::Object)?.object() else { return Ok(None) };
            object = next;
            holder = next.class()?;
        }
        let Some(field) = fields::named(self.ids, holder, "vmtarget") else { return Ok(None) };
        Ok(object.method_in(&field)?)
    }

    pub(super) fn value(&mut self, key: ValueKey) -> Result<Answer> {
        let place = match key.base {
            Some(Base::Class(id)) => self.static_place(ClassId::required(id)?, key)?,
            Some(Base::Object(id)) => self.instance_place(ObjectId::required(id)?, key)?,
            None => return Err(Failure::Malformed("a query for a value has no base".into())),
        };
        let mut fact = ValueFact { key: Some(key), value: None, settled: false };
        if let Some(ConstantPlace { holder, constancy }) = place {
            let value = self.constant(key.kind(), holder.read(key.offset, key.kind())?)?;
            fact.value = Some(value);
            fact.settled = match constancy {
                Constancy::Always => true,
                Constancy::OnceSet => value.bits != 0,
                Constancy::Never => false,
            };
        }
        let summary = fact.value.as_ref().map_or(FactSummary::Nothing, constant_summary);
        Ok(Answer { fact: Fact::Value(fact), summary, lasts: fact.settled })
    }

    fn static_place(&mut self, id: ClassId, key: ValueKey) -> Result<Option<ConstantPlace<'s>>> {
        let class = self.ids.class(self.scope, id)?;
        if !class.is_initialized() {
            return Ok(None);
        }
        let Some(field) = fields::static_at(self.ids, class, key.offset) else { return Ok(None) };
        if descriptor::kind(&field.descriptor) != key.kind() {
            return Ok(None);
        }
        let constancy = if field.access.has(Access::FINAL) {
            Constancy::Always
        } else if self.is_stable(&field) {
            Constancy::OnceSet
        } else {
            return Ok(None);
        };
        Ok(Some(ConstantPlace { holder: class.mirror(), constancy }))
    }

    fn instance_place(&mut self, id: ObjectId, key: ValueKey) -> Result<Option<ConstantPlace<'s>>> {
        let holder = self.ids.object(self.scope, id)?;
        let class = holder.class()?;
        if class.is_array() {
            if !is_element(holder, class, key)? {
                return Ok(None);
            }
            return Ok(Some(ConstantPlace { holder, constancy: Constancy::OnceSet }));
        }
        let Some(field) = fields::instance_at(self.ids, class, key.offset) else { return Ok(None) };
        if descriptor::kind(&field.descriptor) != key.kind() {
            return Ok(None);
        }
        if field.holder.is_named("java/lang/invoke/CallSite") && &*field.name == "target" {
            // Even a constant call site starts with a target that throws.
            return Ok(Some(ConstantPlace { holder, constancy: Constancy::Never }));
        }
        let is_stable = self.is_stable(&field);
        let is_final = field.access.has(Access::FINAL);
        if !is_stable && !is_final {
            return Ok(None);
        }
        let is_complete = field.holder.is_boot() && !is_stable || field.holder.is_named("java/lang/String");
        let constancy = if is_final && is_complete { Constancy::Always } else { Constancy::OnceSet };
        Ok(Some(ConstantPlace { holder, constancy }))
    }
}
