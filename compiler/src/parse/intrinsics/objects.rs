//! `Object`, `System`, `Thread` and `Reference`.

use super::{Expansion, Invocation, Parser};
use crate::facts::{Assumption, Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

const HASH_MASK: i64 = 0x7fff_ffff;

/// An agent may have put something before the `return`, or may do so later, so the code depends on the body.
fn is_still_empty(parser: &mut Parser, method: &MethodInfo) -> bool {
    parser.inlined.add_method(method.id);
    method.code_size == 1
}

/// Only an object with a finaliser needs the real constructor, which registers it.
pub fn construct(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    if !is_still_empty(parser, call.method) {
        return Some(parser.call_instead(call));
    }
    let [object] = call.args();
    let stamp = parser.build.stamp(object);
    if rules_out_finalizer(parser, stamp) {
        return Some(Expansion::Void);
    }
    let has_finalizer = parser.has_finalizer(object);
    if !stamp.exact
        && let Some(trap) = parser.usual_case()
    {
        parser.guard(!has_finalizer, trap);
        return Some(Expansion::Void);
    }
    let others = parser.build.continue_if(has_finalizer, 0.1);
    parser.call(call.site);
    parser.build.resume_if_any(others);
    Some(Expansion::Void)
}

fn rules_out_finalizer(parser: &Parser, stamp: Stamp) -> bool {
    let Some(class) = stamp.class else { return false };
    let Some(info) = parser.facts.class(class, Need::Wanted) else { return false };
    if info.has_finalizer {
        return false;
    }
    if stamp.exact {
        return true;
    }
    let Some(hierarchy) = parser.facts.hierarchy(class, Need::Incidental) else { return false };
    if hierarchy.has_finalizable_subclass {
        return false;
    }
    parser.facts.assume(Assumption::NoFinalizableSubclass(class));
    true
}

pub fn get_class(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [object] = call.args();
    let class = parser.build.class_of(object);
    Some(Expansion::Value(parser.build.mirror_of(class)))
}

/// Takes the hash from the mark, and leaves it to the VM to make one, or to find it while the object is locked.
pub fn identity_hash(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [object] = call.args();
    let layout = &parser.facts.vm.objects;
    let is_null = parser.build.is_null(object);
    let zero = parser.build.int(0);
    parser.return_if(call, is_null, 0.01, zero);

    let mark = parser.build.runtime_data(Kind::Long, object, 0);
    let tag = parser.build.binary_by(Binary::And, mark, layout.hash_valid_mask.into());
    let valid_tag = parser.build.long(layout.hash_valid_bits.into());
    let displaced = parser.build.continue_if(Test::Equal.of(tag, valid_tag), 0.999);

    let shifted = parser.build.binary_by(Binary::UnsignedShr, mark, layout.hash_shift.into());
    let low = parser.build.unary(Unary::Convert, Ty::Int, shifted);
    let hash = parser.build.binary_by(Binary::And, low, HASH_MASK);
    parser.return_if(call, !Test::Equal.of(hash, zero), 0.99, hash);

    parser.merge_with(displaced);
    Some(parser.call_instead(call))
}

pub fn clock(parser: &mut Parser, _: &mut Invocation, routine: Symbol) -> Option<Expansion> {
    let op = Op::Leaf { target: Routine::Vm(routine), effect: Effect::Reads };
    Some(Expansion::Value(parser.build.append(op, Ty::Long, &[], None)))
}

pub fn on_spin_wait(parser: &mut Parser, _: &mut Invocation) -> Option<Expansion> {
    parser.build.append(Op::Pause, Ty::Void, &[], None);
    Some(Expansion::Void)
}

pub fn current_thread(parser: &mut Parser, _: &mut Invocation) -> Option<Expansion> {
    let offset = parser.facts.vm.thread.current_thread_handle;
    Some(Expansion::Value(thread_object(parser, offset)))
}

pub fn current_carrier_thread(parser: &mut Parser, _: &mut Invocation) -> Option<Expansion> {
    let offset = parser.facts.vm.thread.carrier_thread_handle;
    Some(Expansion::Value(thread_object(parser, offset)))
}

fn thread_object(parser: &mut Parser, handle_offset: i32) -> Value {
    let thread = parser.build.thread();
    let handle = parser.build.raw_address_at(thread, handle_offset);
    let stamp = Stamp { class: parser.facts.named_class("java/lang/Thread"), ..Stamp::NON_NULL };
    parser.build.load(Access::off_heap_reference(Storage::Handle, 0), &[handle], stamp)
}

pub fn refers_to(parser: &mut Parser, call: &mut Invocation, strength: Strength) -> Option<Expansion> {
    let referent = Access::at(Kind::Object, Alias::Referent, parser.facts.vm.objects.referent);
    let op = Op::RefersTo(referent.of_referent(strength));
    let truth = Stamp::of_kind(Kind::Boolean);
    Some(Expansion::Value(parser.build.append_with(op, Ty::Int, call.args, None, truth)))
}

pub fn reachability_fence(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    if !is_still_empty(parser, call.method) {
        // A call keeps its arguments alive until it is made.
        return Some(parser.call_instead(call));
    }
    let [object] = call.args();
    if !parser.build.graph.is_constant(object) {
        parser.build.append(Op::KeepAlive, Ty::Void, &[object], None);
    }
    Some(Expansion::Void)
}
