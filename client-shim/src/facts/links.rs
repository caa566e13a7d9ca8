//! What the operands of bytecodes refer to.

use jitserver_common::ids::{ClassId, MethodId, ObjectId, PoolId};
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::link::Target;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{CallLink, Constant, Field, Kind, Link, LinkKey};

use super::fields::{self, FoundField};
use super::summary::{CallSummary, FactSummary, FieldSummary};
use super::{Answer, FactWriter};
use crate::access::Access;
use crate::descriptor;
use crate::failure::{Failure, Result};
use crate::id_numbers::{FromMessage, number_or_zero};
use crate::opcode::*;
use crate::vm::{Klass, Member, Method, Pool};

impl<'s> FactWriter<'_, 's> {
    pub(super) fn link(&mut self, key: LinkKey) -> Result<Answer> {
        let user = self.ids.pool_user(self.scope, PoolId::required(key.pool)?)?;
        let pool = user.pool();
        let malformed = || Failure::Malformed(format!("no bytecode has the link {key:?}"));
        let opcode = u8::try_from(key.opcode).map_err(|_| malformed())?;
        let member = || pool.member(opcode, key.operand).ok_or_else(malformed);
        let target = match opcode {
            LDC => match pool.constant(key.operand)? {
                Some((kind, value)) => Some(Target::Constant(self.constant(kind, value)?)),
                None => None,
            },
            NEW | INSTANCEOF | CHECKCAST | MULTIANEWARRAY => self.class_target(pool.class(key.operand)?)?,
            ANEWARRAY => self.class_target(pool.class(key.operand)?.and_then(Klass::array_class))?,
            GETSTATIC..=PUTFIELD => self.field_link(pool, member()?, opcode)?.map(Target::Field),
            _ => self.call_link(user, member()?, opcode)?.map(Target::Call),
        };
        let summary = match &target {
            Some(target) => target_summary(target)?,
            None => FactSummary::Unresolved,
        };
        Ok(Answer { lasts: target.is_some(), fact: Fact::Link(Link { key: Some(key), target }), summary })
    }

    /// The field of that name in a `Request`.
    pub fn member_stack_effects(&mut self, method: MethodId) -> Result<Vec<i32>> {
        let FactSummary::Body(outline) = self.offer(Query::Body(method.get()))? else {
            unreachable!("a body's summary is its outline")
        };
        let pool = self.ids.method(self.scope, method)?.pool();
        let mut effects = Vec::new();
        for step in outline.members() {
            let Some(member) = pool.member(step.opcode, step.operand) else {
                return Err(Failure::Stale("the constant pool does not fit the bytecode".into()));
            };
            effects.push(stack_effect(step.opcode, member.descriptor.bytes()));
        }
        Ok(effects)
    }

    fn class_target(&mut self, class: Option<Klass<'s>>) -> Result<Option<Target>> {
        let id = self.mention_optional_class(class)?;
        Ok(id.map(|id| Target::Class(id.get())))
    }

    /// Loader constraints make the two loaders agree, so either may say.
    fn declared_class(&mut self, descriptor: &[u8], holder: Klass<'s>, user: Klass<'s>) -> Result<Option<ClassId>> {
        let mut class = holder.find_loaded(descriptor)?;
        if class.is_none() && !user.shares_loader_with(holder) {
            class = user.find_loaded(descriptor)?;
        }
        self.mention_optional_class(class)
    }

    fn field_link(&mut self, pool: Pool<'s>, member: Member<'s>, opcode: u8) -> Result<Option<Field>> {
        let key = (member.name.key(), member.descriptor.key());
        let Some(named) = pool.class(member.class_index)? else { return Ok(None) };
        let Some(field) = fields::resolve(self.ids, named, key) else { return Ok(None) };
        let user = pool.holder();
        let is_static = matches!(opcode, GETSTATIC | PUTSTATIC);
        let is_final = field.access.has(Access::FINAL);
        let links = field.access.has(Access::STATIC) == is_static
            && (!field.is_declared_final || field.holder == user || matches!(opcode, GETSTATIC | GETFIELD))
            && (!is_final || field.is_final_for_good())
            && (member.is_resolved || is_accessible(&field, named, user) && loaders_agree(&field, user)?);
        if !links {
            return Ok(None);
        }
        let class = self.declared_class(&field.descriptor, field.holder, user)?;
        Ok(Some(Field { class: number_or_zero(class), ..self.field(&field)? }))
    }

    fn call_link(&mut self, caller: Method<'s>, member: Member<'s>, opcode: u8) -> Result<Option<CallLink>> {
        let pool = caller.pool();
        let named_class = match opcode {
            INVOKEDYNAMIC => None,
            _ => match pool.class(member.class_index)? {
                None => return Ok(None),
                class => class,
            },
        };
        let Some(method) = pool.method(member, named_class, caller)?.filter(|method| method.is_readable()) else {
            return Ok(None);
        };
        let is_adapter = opcode != INVOKESTATIC && method.access().has(Access::STATIC);
        let result = descriptor::result(method.descriptor().bytes());
        let method_id = self.mention_method(method)?;
        let mut link = CallLink { method: method_id.get(), ..CallLink::default() };
        if is_adapter {
            link.appendix = number_or_zero(self.mention_optional_object(pool.appendix(member)?)?);
        } else {
            link.named_class = number_or_zero(self.mention_optional_class(named_class)?);
        }
        link.return_class = number_or_zero(self.declared_class(result, method.holder(), pool.holder())?);
        Ok(Some(link))
    }
}

fn stack_effect(opcode: u8, descriptor: &[u8]) -> i32 {
    let receiver = i32::from(!matches!(opcode, GETSTATIC | PUTSTATIC | INVOKESTATIC | INVOKEDYNAMIC));
    let values = match opcode {
        GETSTATIC | GETFIELD => descriptor::slots(descriptor),
        PUTSTATIC | PUTFIELD => -descriptor::slots(descriptor),
        _ => {
            let parameters: i32 = descriptor::parameters(descriptor).map(descriptor::slots).sum();
            descriptor::slots(descriptor::result(descriptor)) - parameters
        }
    };
    values - receiver
}

fn target_summary(target: &Target) -> Result<FactSummary> {
    Ok(match target {
        Target::Class(class) => FactSummary::Class(ClassId::required(*class)?),
        Target::Call(call) => FactSummary::Call(CallSummary {
            method: MethodId::required(call.method)?,
            appendix: ObjectId::new(call.appendix),
            named_class: ClassId::new(call.named_class),
        }),
        Target::Constant(constant) => constant_summary(constant),
        Target::Field(field) => FactSummary::Field(FieldSummary {
            holder: ClassId::required(field.holder)?,
            offset: field.offset,
            kind: field.kind(),
            is_constant: field.stable || Access(field.access_flags as u16).has(Access::FINAL),
        }),
    })
}

pub(super) fn constant_summary(constant: &Constant) -> FactSummary {
    match ObjectId::new(constant.bits as u32) {
        Some(object) if constant.kind() == Kind::Object => FactSummary::Object(object),
        _ => FactSummary::Nothing,
    }
}

/// As in section 5.4.4 of the JVM specification. We do not ask the VM, which loads classes to hand over a refusal.
fn is_accessible(field: &FoundField, named: Klass, user: Klass) -> bool {
    if field.holder == user || field.access.has(Access::PUBLIC) {
        return true;
    }
    if field.access.has(Access::PRIVATE) {
        return field.holder.is_known_nestmate_of(user);
    }
    if package(field.holder) == package(user) && field.holder.shares_loader_with(user) {
        return true;
    }
    let extends = |class: Klass, other: Klass| class.ancestry().any(|ancestor| ancestor == other);
    field.access.has(Access::PROTECTED)
        && !user.is_interface()
        && extends(user, field.holder)
        && (field.access.has(Access::STATIC) || extends(user, named) || extends(named, user))
}

fn package<'s>(class: Klass<'s>) -> &'s [u8] {
    let name = class.name().bytes();
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// Whether the field's type is one class to both sides for good. If not, it takes the interpreter's loader constraint.
fn loaders_agree(field: &FoundField, user: Klass) -> Result<bool> {
    let element = &field.descriptor[descriptor::dimensions(&field.descriptor)..];
    if descriptor::kind(element) != Kind::Object || field.holder.shares_loader_with(user) {
        return Ok(true);
    }
    let of_holder = field.holder.find_loaded(element)?;
    Ok(of_holder.is_some() && of_holder == user.find_loaded(element)?)
}
