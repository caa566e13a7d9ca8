//! Copying and reflectively making arrays, through the VM's copy stubs, which include the collector's barriers.

use super::{CallSite, Expansion, Parser};
use crate::facts::{Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

const MAX_CLONED_FIELDS: usize = 24;
/// In an instance class's layout helper, whose other bits are the size.
const NEEDS_THE_VM: i32 = 1;
const MARK_BYTES: i32 = 8;

impl Parser<'_> {
    pub(super) fn array_intrinsic(&mut self, method: &MethodInfo, args: &[Value]) -> Option<Expansion> {
        let result = match (&*method.name, args) {
            ("getLength", &[array]) => {
                let trap = self.usual_case()?;
                self.guard_not_null(array, trap);
                let class = self.build.class_of(array);
                let is_array = self.is_array_class(class);
                self.guard(is_array, trap);
                self.build.array_length(array)
            }
            ("newArray", &[element, length]) => self.new_array_of(element, length)?,
            ("copyOf", &[from, length, mirror]) => {
                let start = self.build.int(0);
                self.copy_of_range(from, start, length, mirror)?
            }
            ("copyOfRange", &[from, start, end, mirror]) => self.copy_of_range(from, start, end, mirror)?,
            _ => return None,
        };
        Some(Expansion::Value(result))
    }

    /// The usual case is an array of references whose class exists.
    fn new_array_of(&mut self, element: Value, length: Value) -> Option<Value> {
        let trap = self.usual_case()?;
        self.guard_not_null(element, trap);
        let element_class = self.build.mirrored_class(element);
        let is_primitive = self.build.is_zero(element_class);
        self.guard(!is_primitive, trap);
        let class = self.build.class_at(Alias::Runtime, element, self.facts.vm.objects.mirror_array_class);
        let is_missing = self.build.is_zero(class);
        self.guard(!is_missing, trap);
        self.guard_not_negative(length, trap);
        Some(self.allocate_array(class, Kind::Object, length))
    }

    fn copy_of_range(&mut self, from: Value, start: Value, end: Value, mirror: Value) -> Option<Value> {
        let (trap, stub) = (self.usual_case()?, self.copy_stub(Kind::Object, true)?);
        self.guard_not_null(from, trap);
        self.guard_not_null(mirror, trap);
        let class = self.build.mirrored_class(mirror);
        let (is_primitive, objects) =
            (self.build.is_zero(class), self.build.class(self.facts.array_class(Kind::Object)));
        self.guard(!is_primitive, trap);
        let from_class = self.build.class_of(from);
        if from_class != class {
            self.guard(Test::Subclass.of(class, objects), trap);
            self.guard(Test::Subclass.of(from_class, class), trap);
        }
        let old_length = self.build.array_length(from);
        self.guard(!Test::Below.of(old_length, start), trap);
        self.guard(!Test::Less.of(end, start), trap);
        let (length, available) =
            (self.build.binary(Binary::Sub, end, start), self.build.binary(Binary::Sub, old_length, start));
        let (to, count, zero) = (
            self.allocate_array(class, Kind::Object, length),
            self.build.minimum(length, available),
            self.build.int(0),
        );
        self.copy_elements(stub, Kind::Object, [from, start, to, zero, count]);
        Some(to)
    }

    /// The kind of an array's elements, if its stamp shows that it is an array.
    fn element_kind(&self, array: Value) -> Option<Kind> {
        let class = self.facts.class(self.build.stamp(array).class?, Need::Wanted)?;
        class.is_array().then_some(class.element_kind)
    }

    fn copy_stub(&self, kind: Kind, is_disjoint: bool) -> Option<Routine> {
        let (overlapping, disjoint) = match kind {
            Kind::Void | Kind::Boolean | Kind::Byte => (Symbol::CopyBytes, Symbol::CopyDisjointBytes),
            Kind::Char | Kind::Short => (Symbol::CopyShorts, Symbol::CopyDisjointShorts),
            Kind::Int | Kind::Float => (Symbol::CopyInts, Symbol::CopyDisjointInts),
            Kind::Long | Kind::Double => (Symbol::CopyLongs, Symbol::CopyDisjointLongs),
            Kind::Object => (Symbol::CopyReferences, Symbol::CopyDisjointReferences),
        };
        self.routine(if is_disjoint { disjoint } else { overlapping })
    }

    fn copy_elements(&mut self, target: Routine, kind: Kind, [from, from_index, to, to_index, length]: [Value; 5]) {
        let element = self.build.element(kind);
        let args =
            [self.build.address(element, &[from, from_index]), self.build.address(element, &[to, to_index]), length];
        let effect = Effect::Writes(element.alias);
        self.build.append(Op::Leaf { target, effect }, Ty::Void, &args, None);
    }

    pub(super) fn arraycopy(&mut self, site: &mut CallSite, args: [Value; 5]) -> Option<Expansion> {
        self.usual_arraycopy(args).or_else(|| {
            // Whatever this stub leaves undone ends in an exception, and the VM may copy the start again.
            let op = Op::Leaf { target: self.routine(Symbol::CopyAnyArray)?, effect: Effect::Writes(Alias::Unknown) };
            let outcome = self.build.append(op, Ty::Int, &args, None);
            let is_done = self.build.is_zero(outcome);
            let done = self.build.continue_if(!is_done, 0.001);
            self.call(site);
            self.build.resume_if_any(done);
            Some(Expansion::Void)
        })
    }

    fn usual_arraycopy(&mut self, args: [Value; 5]) -> Option<Expansion> {
        let [from, from_index, to, to_index, length] = args;
        let (trap, kind) = (self.usual_case()?, self.element_kind(from).or(self.element_kind(to))?);
        // The stub for disjoint arrays copies upwards, which is right for any overlap that moves elements down.
        let stub = self.copy_stub(kind, self.build.graph.bits(to_index) == Some(0))?;
        for array in [from, to] {
            self.guard_not_null(array, trap);
            let is_array = self.build.is_instance(array, self.facts.array_class(kind), false, Null::Impossible);
            self.guard(is_array, trap);
        }
        if kind == Kind::Object && from != to {
            let classes = [self.build.class_of(from), self.build.class_of(to)];
            self.guard(Test::Subclass.of(classes[0], classes[1]), trap);
        }
        for (array, start) in [(from, from_index), (to, to_index)] {
            let whole = self.build.array_length(array);
            self.guard_part(whole, start, length, trap);
        }
        self.copy_elements(stub, kind, args);
        Some(Expansion::Void)
    }

    pub(super) fn guard_part(&mut self, length: Value, start: Value, count: Value, trap: Trap) {
        self.guard(!Test::Below.of(length, start), trap);
        let available = self.build.binary(Binary::Sub, length, start);
        self.build.refine(available, Stamp::LENGTH);
        self.guard(!Test::Below.of(available, count), trap);
    }

    pub(super) fn clone_object(&mut self, object: Value) -> Option<Expansion> {
        let Some(kind) = self.element_kind(object) else {
            return self.clone_fields(object).or_else(|| self.clone_words(object));
        };
        let stub = self.copy_stub(kind, true)?;
        let (class, length, zero) = (self.build.class_of(object), self.build.array_length(object), self.build.int(0));
        let copy = self.allocate_array(class, kind, length);
        self.build.refine(copy, self.build.stamp(object));
        self.copy_elements(stub, kind, [object, zero, copy, zero, length]);
        Some(Expansion::Value(copy))
    }

    /// Field by field, which may let the copy or the original vanish.
    fn clone_fields(&mut self, object: Value) -> Option<Expansion> {
        let class = self.facts.class(self.build.stamp(object).exact_class()?, Need::Wanted)?;
        let extends = |name| self.facts.named_class(name).map(|named| class.is_subtype_of(named));
        if class.slow_allocation
            || class.has_finalizer
            || !extends("java/lang/Cloneable")?
            || extends("java/lang/ref/Reference")?
        {
            return None;
        }
        let fields = self.facts.fields(class.id, Need::Wanted).filter(|fields| fields.len() <= MAX_CLONED_FIELDS)?;
        let holders = fields.iter().map(|field| self.facts.class(field.holder, Need::Wanted));
        let holders = holders.collect::<Option<Vec<_>>>()?;
        let copy = self.allocate(&class);
        for (field, holder) in fields.iter().zip(holders) {
            let access = self.field_access(&holder, field);
            let value = self.build.load(access, &[object], Stamp::of_kind(field.kind));
            self.build.store(access, &[copy], value);
        }
        Some(Expansion::Value(copy))
    }

    fn clone_words(&mut self, object: Value) -> Option<Expansion> {
        let (vm, stamp) = (self.facts.vm, self.build.stamp(object));
        let known = self.facts.class(stamp.class?, Need::Wanted)?;
        let (trap, target) = (self.usual_case()?, self.copy_stub(Kind::Long, true)?);
        let cloneable = self.facts.class(self.facts.named_class("java/lang/Cloneable")?, Need::Wanted)?;
        let may_be_special = known.superclass.is_none()
            || known.flags.is_interface()
            || known.is_subtype_of(self.facts.named_class("java/lang/ref/Reference")?);
        if may_be_special || !vm.heap.fresh_objects_need_no_barriers {
            return None;
        }
        let is_cloneable = self.build.is_instance(object, cloneable.id, false, Null::Impossible);
        self.guard(is_cloneable, trap);
        let class = self.build.class_of(object);
        let (size, slow) =
            (self.build.metadata(Kind::Int, class, vm.classes.layout_helper), self.build.int(NEEDS_THE_VM));
        self.guard(Test::NoCommonBits.of(size, slow), trap);
        let has_finalizer = self.has_finalizer(object);
        self.guard(!has_finalizer, trap);
        let after_mark = self.build.binary_by(Binary::Sub, size, MARK_BYTES.into());
        let (words, state) = (self.build.binary_by(Binary::UnsignedShr, after_mark, 3), self.state_before());
        let op = Op::New { zeroed: Zeroed::MAX };
        let copy = self.build.append_with(op, Ty::Ref, &[class, size], Some(state), stamp.non_null());
        let [from, to] =
            [object, copy].map(|base| self.build.address(Access::at(Kind::Long, Alias::Unknown, MARK_BYTES), &[base]));
        let op = Op::Leaf { target, effect: Effect::Writes(Alias::Unknown) };
        self.build.append(op, Ty::Void, &[from, to, words], None);
        Some(Expansion::Value(copy))
    }
}
