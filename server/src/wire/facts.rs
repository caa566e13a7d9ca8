//! Queries going out, and facts coming in.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use jitserver_compiler::facts::*;
use jitserver_proto::v1 as pb;

use super::encode;
use crate::model::{Answer, Facts, LoadedClass};

pub fn query(query: Query) -> pb::Query {
    use pb::query::Query as Out;
    let method_key = |class: ClassId, method: MethodId| pb::MethodKey { class: class.get(), method: method.get() };
    let query = match query {
        Query::Class(class) => Out::Class(class.get()),
        Query::Method(method) => Out::Method(method.get()),
        Query::Object(object) => Out::Object(object.get()),
        Query::Body(method) => Out::Body(method.get()),
        Query::Profile(method) => Out::Profile(method.get()),
        Query::Fields(class) => Out::Fields(class.get()),
        Query::Initialized(class) => Out::Initialized(class.get()),
        Query::Hierarchy(class) => Out::Hierarchy(class.get()),
        Query::Mirror(class) => Out::Mirror(class.get()),
        Query::Link(key) => {
            Out::Link(pb::LinkKey { pool: key.pool.get(), opcode: key.opcode.into(), operand: key.operand })
        }
        Query::Dispatch(class, method) => Out::Dispatch(method_key(class, method)),
        Query::UniqueMethod(class, method) => Out::UniqueMethod(method_key(class, method)),
        Query::Value(key) => Out::Value(value_key_message(key)),
    };
    pb::Query { query: Some(query) }
}

pub fn value_key_message(key: ValueKey) -> pb::ValueKey {
    let base = match key.base {
        ValueBase::Static(class) => pb::value_key::Base::Class(class.get()),
        ValueBase::Object(object) => pb::value_key::Base::Object(object.get()),
    };
    pb::ValueKey { base: Some(base), offset: key.offset, kind: kind_number(key.kind) }
}

/// Leaves out the kinds of fact that this release does not know.
pub fn facts(messages: Vec<pb::Fact>, recording: bool) -> Result<Facts> {
    let mut facts = Vec::with_capacity(messages.len());
    for message in messages {
        let encoded = recording.then(|| encode(&message));
        if let Some(message) = message.fact {
            let lasting = is_lasting(&message);
            let (query, fact) = fact(message)?;
            facts.push((query, Answer { fact, lasting, encoded }));
        }
    }
    Ok(facts)
}

fn is_lasting(message: &pb::fact::Fact) -> bool {
    use pb::fact::Fact as In;
    match message {
        In::Class(_) | In::Method(_) | In::Object(_) | In::Body(_) | In::Fields(_) | In::Mirror(_) => true,
        // Code that relies on these carries an assumption, so an outdated one makes it stale, not wrong.
        In::Hierarchy(_) | In::UniqueMethod(_) => true,
        In::Profile(_) => false,
        In::Initialized(class) => class.initialized,
        In::Link(link) => link.target.is_some(),
        In::Dispatch(choice) => choice.method != 0,
        In::Value(value) => value.settled && value.value.is_some(),
    }
}

fn fact(message: pb::fact::Fact) -> Result<(Query, Fact)> {
    use pb::fact::Fact as In;
    Ok(match message {
        In::Class(info) => {
            let info = class_info(info).context("in a ClassInfo")?;
            (Query::Class(info.id), Fact::Class(Arc::new(info)))
        }
        In::Method(info) => {
            let info = method_info(info).context("in a MethodInfo")?;
            (Query::Method(info.id), Fact::Method(Arc::new(info)))
        }
        In::Object(info) => (Query::Object(object(info.id)?), Fact::Object(object_info(info)?)),
        In::Body(it) => (Query::Body(method(it.method)?), Fact::Body(Arc::new(body(it).context("in a Body")?))),
        In::Profile(it) => {
            (Query::Profile(method(it.method)?), Fact::Profile(Arc::new(profile(it).context("in a Profile")?)))
        }
        In::Fields(table) => {
            let fields = table.fields.into_iter().map(field).collect::<Result<_>>().context("in a FieldTable")?;
            (Query::Fields(class(table.class)?), Fact::Fields(fields))
        }
        In::Initialized(it) => (Query::Initialized(class(it.class)?), Fact::Initialized(it.initialized)),
        In::Hierarchy(it) => (Query::Hierarchy(class(it.class)?), Fact::Hierarchy(hierarchy(it))),
        In::Mirror(it) => (Query::Mirror(class(it.class)?), Fact::Mirror(object(it.object)?)),
        In::Link(it) => link(it).context("in a Link")?,
        In::Dispatch(choice) => {
            let (class, method) = method_key(choice.key)?;
            (Query::Dispatch(class, method), Fact::Dispatch(MethodId::new(choice.method)))
        }
        In::UniqueMethod(choice) => {
            let (class, method) = method_key(choice.key)?;
            (Query::UniqueMethod(class, method), Fact::UniqueMethod(MethodId::new(choice.method)))
        }
        In::Value(it) => (Query::Value(value_key(it.key)?), Fact::Value(it.value.map(constant).transpose()?)),
    })
}

fn class_info(info: pb::ClassInfo) -> Result<ClassInfo> {
    Ok(ClassInfo {
        id: class(info.id)?,
        name: info.name.into(),
        flags: flags(info.access_flags),
        is_jdk: info.is_jdk,
        is_hidden: info.is_hidden,
        is_record: info.is_record,
        superclass: ClassId::new(info.superclass),
        supertypes: info.supertypes.into_iter().map(class).collect::<Result<_>>()?,
        secondary_super_count: info.secondary_super_count,
        element_kind: kind(info.element_kind)?,
        element_class: ClassId::new(info.element_class),
        instance_size: info.instance_size,
        slow_allocation: info.slow_allocation,
        has_finalizer: info.has_finalizer,
        super_check_offset: info.super_check_offset,
        hash_slot: info.hash_slot,
    })
}

fn method_info(info: pb::MethodInfo) -> Result<MethodInfo> {
    Ok(MethodInfo {
        id: method(info.id)?,
        holder: class(info.holder)?,
        name: info.name.into(),
        descriptor: info.descriptor.into(),
        flags: flags(info.access_flags),
        code_size: info.code_size,
        vtable_index: info.vtable_index,
        itable_index: info.itable_index,
        force_inline: info.force_inline,
        dont_inline: info.dont_inline,
        intrinsic_candidate: info.intrinsic_candidate,
        caller_sensitive: info.caller_sensitive,
        reserved_stack_access: info.reserved_stack_access,
        changes_current_thread: info.changes_current_thread,
        scoped: info.scoped,
        blackhole: info.blackhole,
        intrinsic_disabled: info.intrinsic_disabled,
    })
}

fn object_info(info: pb::ObjectInfo) -> Result<ObjectInfo> {
    Ok(ObjectInfo {
        class: class(info.class).context("in an ObjectInfo")?,
        array_length: info.array_length,
        mirrored_class: ClassId::new(info.mirrored_class),
        target_method: MethodId::new(info.target_method),
    })
}

fn body(body: pb::Body) -> Result<Body> {
    let _: u16 = narrow(body.code.len(), "the length of the code")?;
    // The VM adds a slot to what the class file says.
    ensure!(body.max_stack <= 1 << 16, "max_stack is out of range: {}", body.max_stack);
    let bytecode = Bytecode {
        code: body.code.into(),
        max_locals: narrow(body.max_locals, "max_locals")?,
        max_stack: body.max_stack,
        handlers: body.handlers.into_iter().map(handler).collect::<Result<_>>()?,
        class_file_version: narrow(body.class_file_version, "class_file_version")?,
    };
    Ok(Body {
        bytecode: Arc::new(bytecode),
        pool: pool(body.pool)?,
        parameter_classes: body.parameter_classes.into_iter().map(ClassId::new).collect(),
    })
}

fn handler(handler: pb::body::Handler) -> Result<Handler> {
    Ok(Handler {
        start: narrow(handler.start, "a handler's start")?,
        end: narrow(handler.end, "a handler's end")?,
        handler: narrow(handler.handler, "a handler's bci")?,
        catch_type: narrow(handler.catch_type, "a handler's catch_type")?,
    })
}

fn profile(profile: pb::Profile) -> Result<Profile> {
    ensure!(profile.records.is_sorted_by_key(|record| record.bci), "the records are not by rising bci");
    Ok(Profile {
        invocations: profile.invocations,
        records: profile.records.into_iter().map(profile_record).collect::<Result<_>>()?,
        decompilations: profile.decompilations,
        compiled_size: profile.compiled_size,
        not_inlinable: profile.not_inlinable,
        must_inline: profile.must_inline,
    })
}

fn profile_record(record: pb::ProfileRecord) -> Result<ProfileRecord> {
    ensure!(record.classes.len() == record.class_counts.len(), "classes and class_counts differ in length");
    let classes = record.classes.into_iter().zip(record.class_counts);
    Ok(ProfileRecord {
        bci: record.bci,
        counts: record.counts,
        classes: classes.map(|(id, count)| Ok((class(id)?, count))).collect::<Result<_>>()?,
        null_seen: record.null_seen,
        exception_seen: record.exception_seen,
    })
}

fn field(field: pb::Field) -> Result<Field> {
    Ok(Field {
        holder: class(field.holder)?,
        offset: field.offset,
        kind: kind(field.kind)?,
        flags: flags(field.access_flags),
        stable: field.stable,
        name: field.name.into(),
        class: ClassId::new(field.class),
        dimensions: narrow(field.dimensions, "a field's dimensions")?,
    })
}

fn hierarchy(hierarchy: pb::Hierarchy) -> Hierarchy {
    Hierarchy {
        is_leaf: hierarchy.is_leaf,
        concrete_subtype: ClassId::new(hierarchy.concrete_subtype),
        implementer: ClassId::new(hierarchy.implementer),
        has_finalizable_subclass: hierarchy.has_finalizable_subclass,
        most_secondary_supers: hierarchy.most_secondary_supers,
    }
}

/// An answer from the server's own table, which a recording holds as if the shim had given it.
pub fn hierarchy_answer(class: ClassId, hierarchy: Hierarchy, recording: bool) -> Answer {
    let message = pb::Hierarchy {
        class: class.get(),
        is_leaf: hierarchy.is_leaf,
        concrete_subtype: hierarchy.concrete_subtype.map_or(0, ClassId::get),
        implementer: hierarchy.implementer.map_or(0, ClassId::get),
        has_finalizable_subclass: hierarchy.has_finalizable_subclass,
        most_secondary_supers: hierarchy.most_secondary_supers,
    };
    let encoded = recording.then(|| encode(&pb::Fact { fact: Some(pb::fact::Fact::Hierarchy(message)) }));
    Answer { fact: Fact::Hierarchy(hierarchy), lasting: true, encoded }
}

pub fn loaded_class(loaded: pb::LoadedClass) -> Result<LoadedClass> {
    let mut supertypes: Vec<_> = loaded.supertypes.into_iter().map(class).collect::<Result<_>>()?;
    supertypes.sort_unstable();
    supertypes.dedup();
    Ok(LoadedClass {
        id: class(loaded.id)?,
        superclass: ClassId::new(loaded.superclass),
        supertypes: supertypes.into(),
        flags: flags(loaded.access_flags),
        has_finalizer: loaded.has_finalizer,
        secondary_super_count: loaded.secondary_super_count,
    })
}

fn link(link: pb::Link) -> Result<(Query, Fact)> {
    use pb::link::Target;
    let key = link.key.context("the key is missing")?;
    let key = LinkKey { pool: pool(key.pool)?, opcode: narrow(key.opcode, "the opcode")?, operand: key.operand };
    let target = match link.target {
        None => Link::Unresolved,
        Some(Target::Class(id)) => Link::Class(class(id)?),
        Some(Target::Field(it)) => Link::Field(field(it)?),
        Some(Target::Constant(it)) => Link::Constant(constant(it)?),
        Some(Target::Call(call)) => Link::Call(CallLink {
            method: method(call.method)?,
            appendix: ObjectId::new(call.appendix),
            named_class: ClassId::new(call.named_class),
            return_class: ClassId::new(call.return_class),
        }),
    };
    Ok((Query::Link(key), Fact::Link(target)))
}

fn method_key(key: Option<pb::MethodKey>) -> Result<(ClassId, MethodId)> {
    let key = key.context("a MethodChoice has no key")?;
    Ok((class(key.class)?, method(key.method)?))
}

fn value_key(key: Option<pb::ValueKey>) -> Result<ValueKey> {
    let key = key.context("a ValueFact has no key")?;
    let base = match key.base.context("a ValueKey has no base")? {
        pb::value_key::Base::Class(id) => ValueBase::Static(class(id)?),
        pb::value_key::Base::Object(id) => ValueBase::Object(object(id)?),
    };
    Ok(ValueKey { base, offset: key.offset, kind: kind(key.kind)? })
}

fn constant(constant: pb::Constant) -> Result<Constant> {
    let kind = kind(constant.kind)?;
    if kind == Kind::Object {
        let _: u32 = narrow(constant.bits, "a constant object's id")?;
    }
    Ok(Constant { kind, bits: constant.bits })
}

const KINDS: [(Kind, pb::Kind); 10] = [
    (Kind::Void, pb::Kind::Void),
    (Kind::Boolean, pb::Kind::Boolean),
    (Kind::Byte, pb::Kind::Byte),
    (Kind::Char, pb::Kind::Char),
    (Kind::Short, pb::Kind::Short),
    (Kind::Int, pb::Kind::Int),
    (Kind::Long, pb::Kind::Long),
    (Kind::Float, pb::Kind::Float),
    (Kind::Double, pb::Kind::Double),
    (Kind::Object, pb::Kind::Object),
];

fn kind(number: i32) -> Result<Kind> {
    let pair = KINDS.iter().find(|(_, wire)| *wire as i32 == number);
    pair.map(|(kind, _)| *kind).with_context(|| format!("{number} is no Kind"))
}

pub fn kind_number(kind: Kind) -> i32 {
    KINDS.iter().find(|(ours, _)| *ours == kind).expect("every kind is listed").1.into()
}

/// Above the class file's sixteen bits a VM may keep flags of its own.
fn flags(bits: u32) -> AccessFlags {
    AccessFlags(bits as u16)
}

fn narrow<Wide: Copy + std::fmt::Display, Narrow: TryFrom<Wide>>(value: Wide, what: &str) -> Result<Narrow> {
    value.try_into().map_err(|_| anyhow!("{what} is out of range: {value}"))
}

pub fn class(id: u32) -> Result<ClassId> {
    ClassId::new(id).context("a class id is 0")
}

fn method(id: u32) -> Result<MethodId> {
    MethodId::new(id).context("a method id is 0")
}

fn pool(id: u32) -> Result<PoolId> {
    PoolId::new(id).context("a pool id is 0")
}

fn object(id: u32) -> Result<ObjectId> {
    ObjectId::new(id).context("an object id is 0")
}
