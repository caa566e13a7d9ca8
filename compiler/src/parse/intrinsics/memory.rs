//! `Unsafe`: accesses in every memory order, atomic updates and fences. The receiver is of no use to any of them.

use std::sync::Arc;

use super::{Expansion, Invocation, Parser};
use crate::facts::{ClassInfo, Field, Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

pub fn fence(parser: &mut Parser, _: &mut Invocation, pairs: Fence) -> Option<Expansion> {
    parser.build.append(Op::Fence(pairs), Ty::Void, &[], None);
    Some(Expansion::Void)
}

pub fn allocate_instance(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, mirror] = call.args();
    let mirror = parser.build.graph.object(mirror)?;
    let class = parser.facts.object(mirror, Need::Wanted)?.mirrored_class?;
    let class = parser.facts.class(class, Need::Wanted)?;
    if class.slow_allocation || class.instance_size == 0 {
        return None;
    }
    // The native method tells an agent of the object, if one listens.
    if parser.facts.vm.has(Symbol::AllocationsAreWatched) {
        let flag = parser.build.symbol(Symbol::AllocationsAreWatched);
        let is_watched = parser.build.runtime_data(Kind::Int, flag, 0);
        let is_unwatched = parser.build.is_zero(is_watched);
        let trap = parser.usual_case()?;
        parser.guard(is_unwatched, trap);
    }
    Some(Expansion::Value(parser.allocate(&class)))
}

/// While a flag in the thread is set, the VM turns a fault in the stub into an exception.
pub fn copy_memory(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, from, from_offset, to, to_offset, bytes] = call.args();
    let flag_offset = parser.facts.vm.thread.doing_unsafe_access;
    if flag_offset == 0 {
        return None;
    }
    let target = parser.routine(Symbol::CopyMemory)?;
    let flag = Access::at(Kind::Byte, Alias::Runtime, flag_offset);
    let thread = parser.build.thread();
    let off = parser.build.int(0);
    let on = parser.build.int(1);

    parser.build.store(flag, &[thread], on);
    let from = raw_address(parser, from, from_offset);
    let to = raw_address(parser, to, to_offset);
    let op = Op::Leaf { target, effect: Effect::Writes(Alias::Unknown) };
    parser.build.append(op, Ty::Void, &[from, to, bytes], None);
    parser.build.store(flag, &[thread], off);
    parser.inlined.has_unsafe_access = true;
    Some(Expansion::Void)
}

/// The place that `Unsafe` means by a base, which may be null, and an offset.
pub fn raw_address(parser: &mut Parser, base: Value, offset: Value) -> Value {
    parser.build.address(at_offset(Kind::Byte, Alias::Unknown), &[base, offset])
}

/// The index is the offset in bytes.
fn at_offset(kind: Kind, alias: Alias) -> Access {
    Access::indexed(kind, alias, 0, 0)
}

/// The kind of what a method writes.
fn written_kind(method: &MethodInfo) -> Kind {
    *method.argument_kinds().last().expect("the value is an argument")
}

pub fn get_field_or_memory(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, base, offset] = call.args();
    let Some((holder, field)) = field_at(parser, base, offset, call.method.return_kind()) else {
        return get(parser, call, MemoryOrder::Plain);
    };
    parser.inlined.has_unsafe_access = true;
    Some(Expansion::Value(parser.load_field(&holder, &field, base)))
}

pub fn put_field_or_memory(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [_, base, offset, value] = call.args();
    let Some((holder, field)) = field_at(parser, base, offset, written_kind(call.method)) else {
        return put(parser, call, MemoryOrder::Plain);
    };
    parser.inlined.has_unsafe_access = true;
    parser.store_field(&holder, &field, base, value);
    Some(Expansion::Void)
}

/// The field that the place is known to be, with its holder, unless it is volatile.
fn field_at(parser: &Parser, base: Value, offset: Value, kind: Kind) -> Option<(Arc<ClassInfo>, Field)> {
    let stamp = parser.build.stamp(base);
    let offset = parser.build.graph.bits(offset)?;
    if !stamp.is_non_null() {
        return None;
    }
    let class = parser.facts.class(stamp.class?, Need::Wanted)?;
    // A mirror also has static fields, and `Unsafe` takes any byte but zero for true.
    if class.is_array() || class.flags.is_interface() || class.is("java/lang/Class") || kind == Kind::Boolean {
        return None;
    }
    let fields = parser.facts.fields(class.id, Need::Wanted)?;
    let field = fields.iter().find(|field| i64::from(field.offset) == offset && field.kind == kind)?;
    if field.flags.is_volatile() {
        return None;
    }
    let holder = parser.facts.class(field.holder, Need::Wanted)?;
    Some((holder, field.clone()))
}

/// For a load or a store. A plain one of a number in a byte array touches no other memory.
fn access_in(parser: &Parser, base: Value, kind: Kind, order: MemoryOrder) -> Access {
    let stamp = parser.build.stamp(base);
    let is_byte_array = stamp.is_non_null() && stamp.class == Some(parser.facts.array_class(Kind::Byte));
    let is_number = !matches!(kind, Kind::Object | Kind::Boolean);
    if is_byte_array && is_number && order == MemoryOrder::Plain {
        return at_offset(kind, Alias::Element(Kind::Byte));
    }
    at_offset(kind, Alias::Unknown).ordered(order)
}

pub fn get(parser: &mut Parser, call: &mut Invocation, order: MemoryOrder) -> Option<Expansion> {
    let [_, base, offset] = call.args();
    parser.inlined.has_unsafe_access = true;
    let kind = call.method.return_kind();
    let mut access = access_in(parser, base, kind, order);
    if kind == Kind::Boolean {
        access = access.seen_as(Kind::Byte);
    }
    if kind == Kind::Object && may_be_referent(parser, base, offset) {
        access = access.of_referent(Strength::Unknown);
    }
    let value = parser.build.load(access, &[base, offset], Stamp::of_kind(access.kind));
    if kind != Kind::Boolean {
        return Some(Expansion::Value(value));
    }
    let is_false = parser.build.is_zero(value);
    Some(Expansion::Value(parser.build.holds(!is_false)))
}

fn may_be_referent(parser: &mut Parser, base: Value, offset: Value) -> bool {
    let Some(reference) = parser.facts.named_class("java/lang/ref/Reference") else { return true };
    if !parser.build.stamp(offset).contains(parser.facts.vm.objects.referent.into()) {
        return false;
    }
    let is_reference = parser.build.is_instance(base, reference, false, Null::Fails);
    parser.facts.class(reference, Need::Wanted).is_none() || parser.build.decide(is_reference) != Some(false)
}

pub fn put(parser: &mut Parser, call: &mut Invocation, order: MemoryOrder) -> Option<Expansion> {
    let [_, base, offset, value] = call.args();
    parser.inlined.has_unsafe_access = true;
    let kind = written_kind(call.method);
    let mut access = access_in(parser, base, kind, order);
    // Outside the heap it changes no field or element.
    if parser.build.stamp(base).is_null() && order == MemoryOrder::Plain && kind != Kind::Object {
        access.alias = Alias::Runtime;
    }
    parser.build.store(access, &[base, offset], value);
    Some(Expansion::Void)
}

pub fn update(parser: &mut Parser, call: &mut Invocation, atomic: Atomic, order: MemoryOrder) -> Option<Expansion> {
    let &[_, base, offset, ref values @ ..] = call.args else { return None };
    parser.inlined.has_unsafe_access = true;
    let access = at_offset(written_kind(call.method), Alias::Unknown).ordered(order);
    let (access, mut args) = parser.build.fold_address(access, &[base, offset]);
    // Java has the expected value before the new one, and the node after it.
    args.extend(values.iter().rev().copied());
    let kind = call.method.return_kind();
    let result = parser.build.append_with(Op::Atomic(atomic, access), Ty::of(kind), &args, None, Stamp::of_kind(kind));
    Some(Expansion::Value(result))
}
