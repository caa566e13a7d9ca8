//! What the operands of bytecodes refer to.

use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::link::Target;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{CallLink, Constant, Field, Kind, Link, LinkKey};

use super::fields::{self, FoundField};
use super::outline::Step;
use super::sent::{FactSummary, FieldSummary};
use super::{Answer, FactWriter};
use crate::access::Access;
use crate::descriptor;
use crate::failure::{Failure, Result};
use crate::id_types::{ClassId, MethodId, ObjectId, PoolId};
use crate::opcode::*;
use crate::vm::{Klass, Member, Method, Pool};

impl<'s> FactWriter<'_, 's> {
    pub(super) fn link(&mut self, key: LinkKey) -> Result<Answer> {
        let user = self.ids.pool_user(self.scope, PoolId(key.pool))?;
        let (pool, operand) = (user.pool(), key.operand);
        let malformed = || Failure::Malformed(format!("no bytecode has the link {key:?}"));
        let opcode = u8::try_from(key.opcode).map_err(|_| malformed())?;
        let member = || pool.member(opcode, operand).ok_or_else(malformed);
        let target = match opcode {
            LDC => match pool.constant(operand)? {
                Some((kind, value)) => Some(Target::Constant(self.constant(kind, value)?)),
                None => None,
            },
            NEW | INSTANCEOF | CHECKCAST | MULTIANEWARRAY => self.class_target(pool.class(operand)?)?,
            ANEWARRAY => self.class_target(pool.class(operand)?.and_then(Klass::array_class))?,
            GETSTATIC..=PUTFIELD => self.field_link(pool, member()?, opcode)?.map(Target::Field),
            _ => self.call_link(user, member()?, opcode)?.map(Target::Call),
        };
        let summary = match &target {
            Some(Target::Class(class)) => FactSummary::Class(ClassId(*class)),
            Some(Target::Call(call)) => FactSummary::Call(*call),
            Some(Target::Constant(constant)) => constant_summary(constant),
            Some(Target::Field(field)) => FactSummary::Field(FieldSummary {
                holder: ClassId(field.holder),
                offset: field.offset,
                kind: field.kind(),
                is_constant: field.stable || Access(field.access_flags as u16).has(Access::FINAL),
            }),
            None => FactSummary::Unresolved,
        };
        Ok(Answer { lasts: target.is_some(), fact: Fact::Link(Link { key: Some(key), target }), summary })
    }

    /// The field of that name in a `Request`.
    pub fn member_stack_effects(&mut self, method: MethodId) -> Result<Vec<i32>> {
        let FactSummary::Body(outline) = self.offer(Query::Body(method.0))? else {
            unreachable!("a body's summary is its outline")
        };
        let pool = self.ids.method(self.scope, method)?.pool();
        let effect =
            |step: Step| Some(stack_effect(step.opcode, pool.member(step.opcode, step.operand)?.descriptor.bytes()));
        let effects: Option<_> = outline.members().map(effect).collect();
        effects.ok_or_else(|| Failure::Stale("the constant pool does not fit the bytecode".into()))
    }

    fn class_target(&mut self, class: Option<Klass<'s>>) -> Result<Option<Target>> {
        class.map(|class| self.mention_class(class).map(|id| Target::Class(id.0))).transpose()
    }

    /// Loader constraints make the two loaders agree, so either may say.
    fn declared_class(&mut self, descriptor: &[u8], holder: Klass<'s>, user: Klass<'s>) -> Result<ClassId> {
        match holder.find_loaded(descriptor)? {
            None if !user.shares_loader_with(holder) => self.mention_class(user.find_loaded(descriptor)?),
            found => self.mention_class(found),
        }
    }

    fn field_link(&mut self, pool: Pool<'s>, member: Member<'s>, opcode: u8) -> Result<Option<Field>> {
        let key = (member.name.key(), member.descriptor.key());
        let Some(named) = pool.class(member.class_index)? else { return Ok(None) };
        let Some(field) = fields::resolve(self.ids, named, key) else { return Ok(None) };
        let (user, is_static) = (pool.holder(), matches!(opcode, GETSTATIC | PUTSTATIC));
        let is_final = field.access.has(Access::FINAL);
        let links = field.access.has(Access::STATIC) == is_static
            && (!field.is_declared_final || field.holder == user || matches!(opcode, GETSTATIC | GETFIELD))
            && (!is_final || field.is_final_for_good())
            && (member.is_resolved || is_accessible(&field, named, user) && loaders_agree(&field, user)?);
        if !links {
            return Ok(None);
        }
        let class = self.declared_class(&field.descriptor, field.holder, user)?;
        Ok(Some(Field { class: class.0, ..self.field(&field)? }))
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
        Ok(Some(CallLink {
            method: self.mention_method(method)?.0,
            appendix: self.mention_object(if is_adapter { pool.appendix(member)? } else { None })?.0,
            named_class: self.mention_class(named_class.filter(|_| !is_adapter))?.0,
            return_class: self.declared_class(result, method.holder(), pool.holder())?.0,
        }))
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

pub(super) fn constant_summary(constant: &Constant) -> FactSummary {
    if constant.kind() == Kind::Object && constant.bits != 0 {
        FactSummary::Object(ObjectId(constant.bits as u32))
    } else {
        FactSummary::Nothing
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
