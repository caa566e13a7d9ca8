//! Copying and reflectively making arrays, through the VM's copy stubs, which include the collector's barriers.

use super::classes::is_array_class;
use super::{Expansion, Invocation, Parser};
use crate::facts::{Kind, Need, Symbol};
use crate::ir::*;

const MAX_CLONED_FIELDS: usize = 24;
/// In an instance class's layout helper, whose other bits are the size.
const NEEDS_THE_VM: i32 = 1;
const MARK_BYTES: i32 = 8;
const LOG_WORD_BYTES: i64 = 3;

#[derive(Clone, Copy)]
struct ArrayCopy {
    from: Value,
    from_index: Value,
    to: Value,
    to_index: Value,
    length: Value,
}

impl ArrayCopy {
    /// All checks have been made.
    fn by_stub(self, parser: &mut Parser, target: Routine, kind: Kind) {
        let element = parser.build.element(kind);
        let from = parser.build.address(element, &[self.from, self.from_index]);
        let to = parser.build.address(element, &[self.to, self.to_index]);
        let op = Op::Leaf { target, effect: Effect::Writes(element.alias) };
        parser.build.append(op, Ty::Void, &[from, to, self.length], None);
    }
}

/// It is right for arrays that differ, and for any overlap that moves elements down.
fn upward_stub(parser: &Parser, kind: Kind) -> Option<Routine> {
    parser.routine(match kind {
        Kind::Void | Kind::Boolean | Kind::Byte => Symbol::CopyDisjointBytes,
        Kind::Char | Kind::Short => Symbol::CopyDisjointShorts,
        Kind::Int | Kind::Float => Symbol::CopyDisjointInts,
        Kind::Long | Kind::Double => Symbol::CopyDisjointLongs,
        Kind::Object => Symbol::CopyDisjointReferences,
    })
}

fn overlapping_stub(parser: &Parser, kind: Kind) -> Option<Routine> {
    parser.routine(match kind {
        Kind::Void | Kind::Boolean | Kind::Byte => Symbol::CopyBytes,
        Kind::Char | Kind::Short => Symbol::CopyShorts,
        Kind::Int | Kind::Float => Symbol::CopyInts,
        Kind::Long | Kind::Double => Symbol::CopyLongs,
        Kind::Object => Symbol::CopyReferences,
    })
}

/// The kind of an array's elements, if its stamp shows that it is an array.
fn element_kind(parser: &Parser, array: Value) -> Option<Kind> {
    let class = parser.build.stamp(array).class?;
    let class = parser.facts.class(class, Need::Wanted)?;
    if class.is_array() { Some(class.element_kind) } else { None }
}

pub fn get_length(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [array] = call.args();
    let trap = parser.usual_case()?;
    parser.guard_not_null(array, trap);
    let class = parser.build.class_of(array);
    let is_array = is_array_class(parser, class);
    parser.guard(is_array, trap);
    Some(Expansion::Value(parser.build.array_length(array)))
}

/// The usual case is an array of references whose class exists.
pub fn new_array(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [element_mirror, length] = call.args();
    let trap = parser.usual_case()?;
    parser.guard_not_null(element_mirror, trap);
    let element_class = parser.build.mirrored_class(element_mirror);
    let is_primitive = parser.build.is_zero(element_class);
    parser.guard(!is_primitive, trap);
    let class = parser.build.class_at(Alias::Runtime, element_mirror, parser.facts.vm.objects.mirror_array_class);
    let is_missing = parser.build.is_zero(class);
    parser.guard(!is_missing, trap);
    parser.guard_not_negative(length, trap);
    Some(Expansion::Value(parser.allocate_array(class, Kind::Object, length)))
}

pub fn copy_of(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [from, length, mirror] = call.args();
    let start = parser.build.int(0);
    copy_references(parser, from, start, length, mirror)
}

pub fn copy_of_range(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [from, start, end, mirror] = call.args();
    copy_references(parser, from, start, end, mirror)
}

/// Into a new array of the mirror's class. The usual case is that no element needs a check.
fn copy_references(parser: &mut Parser, from: Value, start: Value, end: Value, mirror: Value) -> Option<Expansion> {
    let trap = parser.usual_case()?;
    let stub = upward_stub(parser, Kind::Object)?;
    parser.guard_not_null(from, trap);
    parser.guard_not_null(mirror, trap);
    let class = parser.build.mirrored_class(mirror);
    let is_primitive = parser.build.is_zero(class);
    let object_array = parser.build.class(parser.facts.array_class(Kind::Object));
    parser.guard(!is_primitive, trap);
    let from_class = parser.build.class_of(from);
    if from_class != class {
        parser.guard(Test::Subclass.of(class, object_array), trap);
        parser.guard(Test::Subclass.of(from_class, class), trap);
    }
    let old_length = parser.build.array_length(from);
    parser.guard(!Test::Below.of(old_length, start), trap);
    parser.guard(!Test::Less.of(end, start), trap);

    let new_length = parser.build.binary(Binary::Sub, end, start);
    let available = parser.build.binary(Binary::Sub, old_length, start);
    let to = parser.allocate_array(class, Kind::Object, new_length);
    let length = parser.build.minimum(new_length, available);
    let zero = parser.build.int(0);
    ArrayCopy { from, from_index: start, to, to_index: zero, length }.by_stub(parser, stub, Kind::Object);
    Some(Expansion::Value(to))
}

pub fn arraycopy(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [from, from_index, to, to_index, length] = call.args();
    if let Some(expansion) = usual_arraycopy(parser, ArrayCopy { from, from_index, to, to_index, length }) {
        return Some(expansion);
    }
    // Whatever this stub leaves undone ends in an exception, and the VM may copy the start again.
    let op = Op::Leaf { target: parser.routine(Symbol::CopyAnyArray)?, effect: Effect::Writes(Alias::Unknown) };
    let outcome = parser.build.append(op, Ty::Int, call.args, None);
    let is_done = parser.build.is_zero(outcome);
    let done = parser.build.continue_if(!is_done, 0.001);
    parser.call(call.site);
    parser.build.resume_if_any(done);
    Some(Expansion::Void)
}

/// The kind of the elements is known, nothing throws, and no element needs a check.
fn usual_arraycopy(parser: &mut Parser, copy: ArrayCopy) -> Option<Expansion> {
    let ArrayCopy { from, from_index, to, to_index, length } = copy;
    let trap = parser.usual_case()?;
    let kind = element_kind(parser, from).or(element_kind(parser, to))?;
    let moves_down = parser.build.graph.bits(to_index) == Some(0);
    let stub = if moves_down { upward_stub(parser, kind)? } else { overlapping_stub(parser, kind)? };
    for array in [from, to] {
        parser.guard_not_null(array, trap);
        let is_array = parser.build.is_instance(array, parser.facts.array_class(kind), false, Null::Impossible);
        parser.guard(is_array, trap);
    }
    if kind == Kind::Object && from != to {
        let from_class = parser.build.class_of(from);
        let to_class = parser.build.class_of(to);
        parser.guard(Test::Subclass.of(from_class, to_class), trap);
    }
    for (array, start) in [(from, from_index), (to, to_index)] {
        let whole = parser.build.array_length(array);
        parser.guard_part(whole, start, length, trap);
    }
    copy.by_stub(parser, stub, kind);
    Some(Expansion::Void)
}

pub fn clone(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [object] = call.args();
    let copy = match element_kind(parser, object) {
        Some(kind) => clone_array(parser, object, kind)?,
        None => clone_fields(parser, object).or_else(|| clone_words(parser, object))?,
    };
    // The copy may have final fields, and no constructor runs for it.
    parser.build.append(Op::ConstructorFence, Ty::Void, &[copy], None);
    Some(Expansion::Value(copy))
}

fn clone_array(parser: &mut Parser, from: Value, kind: Kind) -> Option<Value> {
    let stub = upward_stub(parser, kind)?;
    let class = parser.build.class_of(from);
    let length = parser.build.array_length(from);
    let zero = parser.build.int(0);
    let to = parser.allocate_array(class, kind, length);
    parser.build.refine(to, parser.build.stamp(from));
    ArrayCopy { from, from_index: zero, to, to_index: zero, length }.by_stub(parser, stub, kind);
    Some(to)
}

/// Field by field, which may let the copy or the original vanish.
fn clone_fields(parser: &mut Parser, object: Value) -> Option<Value> {
    let facts = parser.facts;
    let class = parser.build.stamp(object).exact_class()?;
    let class = facts.class(class, Need::Wanted)?;
    let is_cloneable = class.is_subtype_of(facts.named_class("java/lang/Cloneable")?);
    let is_reference = class.is_subtype_of(facts.named_class("java/lang/ref/Reference")?);
    if class.slow_allocation || class.has_finalizer || !is_cloneable || is_reference {
        return None;
    }
    let fields = facts.fields(class.id, Need::Wanted)?;
    if fields.len() > MAX_CLONED_FIELDS {
        return None;
    }
    let mut accesses = Vec::new();
    for field in fields.iter() {
        let holder = facts.class(field.holder, Need::Wanted)?;
        accesses.push(parser.field_access(&holder, field));
    }
    let copy = parser.allocate(&class);
    for access in accesses {
        let value = parser.build.load(access, &[object], Stamp::of_kind(access.kind));
        parser.build.store(access, &[copy], value);
    }
    Some(copy)
}

/// Copies all but the mark as longs, whatever the exact class.
fn clone_words(parser: &mut Parser, object: Value) -> Option<Value> {
    let facts = parser.facts;
    let stamp = parser.build.stamp(object);
    let known = facts.class(stamp.class?, Need::Wanted)?;
    let trap = parser.usual_case()?;
    let target = upward_stub(parser, Kind::Long)?;
    let cloneable = facts.class(facts.named_class("java/lang/Cloneable")?, Need::Wanted)?;
    let may_be_anything = known.superclass.is_none() || known.flags.is_interface();
    let is_reference = known.is_subtype_of(facts.named_class("java/lang/ref/Reference")?);
    if may_be_anything || is_reference || !parser.target.may_clone_as_words {
        return None;
    }

    let is_cloneable = parser.build.is_instance(object, cloneable.id, false, Null::Impossible);
    parser.guard(is_cloneable, trap);
    let class = parser.build.class_of(object);
    let size = parser.build.metadata(Kind::Int, class, facts.vm.classes.layout_helper);
    let needs_the_vm = parser.build.int(NEEDS_THE_VM);
    parser.guard(Test::NoCommonBits.of(size, needs_the_vm), trap);
    let has_finalizer = parser.has_finalizer(object);
    parser.guard(!has_finalizer, trap);

    let bytes = parser.build.binary_by(Binary::Sub, size, MARK_BYTES.into());
    let words = parser.build.binary_by(Binary::UnsignedShr, bytes, LOG_WORD_BYTES);
    let state = parser.state_before();
    let op = Op::New { zeroed: Zeroed::MAX };
    let copy = parser.build.append_with(op, Ty::Ref, &[class, size], Some(state), stamp.non_null());
    let after_mark = Access::at(Kind::Long, Alias::Unknown, MARK_BYTES);
    let from = parser.build.address(after_mark, &[object]);
    let to = parser.build.address(after_mark, &[copy]);
    let op = Op::Leaf { target, effect: Effect::Writes(Alias::Unknown) };
    parser.build.append(op, Ty::Void, &[from, to, words], None);
    Some(copy)
}
