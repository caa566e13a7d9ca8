//! Making arrays, and reading and writing their elements.

use std::sync::Arc;

use smallvec::smallvec;

use super::Parser;
use crate::bytecode::PoolRef;
use crate::facts::{ClassId, ClassInfo, Kind, Need, ValueBase, ValueKey};
use crate::ir::*;

/// An array of more is left to the VM.
const MAX_EXPANDED_DIMENSIONS: usize = 3;

impl Parser<'_> {
    pub fn new_array(&mut self, class: ClassId) -> Option<Value> {
        let info = self.require(self.facts.class(class, Need::Required))?;
        let length = self.pop();
        let is_negative = self.build.is_negative(length);
        self.interpret_unless(!is_negative, Reason::Constraint);
        let class = self.build.class(class);
        Some(self.allocate_array(class, info.element_kind, length))
    }

    /// The current instruction must have had no effect so far, and the length is not negative.
    pub fn allocate_array(&mut self, class: Value, element: Kind, length: Value) -> Value {
        let stamp = match self.build.graph[class].op {
            Op::Class(class) => Stamp::exactly(class),
            _ => Stamp { class: Some(self.facts.array_class(element)), ..Stamp::NON_NULL },
        };
        let state = self.state_before();
        let op = Op::NewArray { element };
        let array = self.build.append_with(op, Ty::Ref, &[class, length], Some(state), stamp);
        self.build.refine(length, Stamp::LENGTH);
        array
    }

    pub fn new_multi_array(&mut self, pool_ref: PoolRef, dimensions: u8) -> Option<Value> {
        let class = self.link_class(pool_ref)?;
        let lengths = self.pop_many(dimensions.into());
        let levels = self.array_levels(class, lengths.len().min(MAX_EXPANDED_DIMENSIONS));
        if levels.len() == lengths.len() {
            for &length in &lengths {
                let is_negative = self.build.is_negative(length);
                self.interpret_unless(!is_negative, Reason::Constraint);
            }
            return Some(self.allocate_nest(&levels, &lengths));
        }
        let mut args = lengths;
        args.insert(0, self.build.class(class));
        let state = self.state_before();
        let op = Op::Runtime(Runtime::NewMultiArray);
        Some(self.build.append_with(op, Ty::Ref, &args, Some(state), Stamp::exactly(class)))
    }

    /// An array class, that of its elements and so on, up to a count or to a fact that is missing.
    fn array_levels(&self, class: ClassId, count: usize) -> Vec<Arc<ClassInfo>> {
        let outermost = self.facts.class(class, Need::Required);
        let levels = std::iter::successors(outermost, |array| self.facts.class(array.element_class?, Need::Wanted));
        levels.take(count).collect()
    }

    /// Nothing else sees these arrays yet, so the interpreter can start all over from any point.
    fn allocate_nest(&mut self, classes: &[Arc<ClassInfo>], lengths: &[Value]) -> Value {
        let class = self.build.class(classes[0].id);
        let array = self.allocate_array(class, classes[0].element_kind, lengths[0]);
        if lengths.len() == 1 || self.build.is_dead() {
            return array;
        }
        let state = self.state_before();
        let zero = self.build.int(0);
        self.build.append(Op::LoopEntry(self.site().at(lengths.len())), Ty::Void, &[], Some(state));
        let allocation = self.build.graph[array].op;
        let header = self.build.open_loop(|alias| alias == Alias::Element(Kind::Object) || allocation.outdates(alias));
        let index = self.build.open_phi(&[zero]);
        let done = self.build.continue_if(Test::Less.of(index, lengths[0]), 0.8);
        let inner = self.allocate_nest(&classes[1..], &lengths[1..]);
        self.build.store(self.build.element(Kind::Object), &[array, index], inner);
        let next = self.build.binary_by(Binary::Add, index, 1);
        self.build.append(Op::Poll, Ty::Void, &[], Some(state));
        self.build.close_loop(header, &[next]);
        self.build.finish_loop(header);
        self.build.resume_if_any(done);
        array
    }

    fn check_index(&mut self, array: Value, index: Value) {
        self.check_not_null(array);
        let length = self.build.array_length(array);
        self.check(Test::Below.of(index, length), Reason::RangeCheck, |_| {
            (Runtime::IndexOutOfBounds, smallvec![index, length])
        });
    }

    /// The element class of an array of references, as far as the stamp proves it.
    fn element_class(&self, array: Value) -> Option<ClassId> {
        self.facts.class(self.build.stamp(array).class?, Need::Wanted)?.element_class
    }

    pub fn load_element(&mut self, kind: Kind) -> Value {
        let [array, index] = self.pop_array();
        self.check_index(array, index);
        if let Some(constant) = self.stable_element(array, index, kind) {
            return constant;
        }
        let stamp = self.build.declared(kind, self.element_class(array));
        self.build.load(self.build.element(kind), &[array, index], stamp)
    }

    /// An element of a constant `@Stable` array never changes once it is not zero.
    fn stable_element(&mut self, array: Value, index: Value, kind: Kind) -> Option<Value> {
        let dimensions = *self.stable_dimensions.get(&array)?;
        if dimensions == 0 || self.build.is_dead() {
            return None;
        }
        let object = self.build.graph.object(array)?;
        let index = self.build.graph.bits(index)?;
        let class = self.facts.object(object, Need::Wanted)?.class;
        let stored = self.facts.class(class, Need::Wanted)?.element_kind;
        let layout = &self.facts.vm.objects;
        let offset = i64::from(layout.elements(kind)) + (index << layout.scale(kind));
        let key = ValueKey { base: ValueBase::Object(object), offset: offset.try_into().ok()?, kind: stored };
        let element = self.facts.value(key, Need::Wanted).flatten()?;
        if element.bits == 0 {
            return None;
        }
        Some(self.fold(key, element, dimensions - 1))
    }

    pub fn store_element(&mut self, kind: Kind) {
        let [array, index, mut value] = self.pop_array();
        self.check_index(array, index);
        match kind {
            Kind::Object => self.check_store(array, value),
            Kind::Byte => value = self.byte_or_boolean(array, value),
            _ => {}
        }
        self.note_escape(&[value]);
        self.build.store(self.build.element(kind), &[array, index], value);
    }

    /// `bastore` serves for both kinds of array, and stores only the lowest bit of a boolean.
    fn byte_or_boolean(&mut self, array: Value, value: Value) -> Value {
        if self.build.stamp(value).is_within(Stamp::of_kind(Kind::Boolean)) {
            return value;
        }
        let is_boolean = self.build.is_instance(array, self.facts.array_class(Kind::Boolean), true, Null::Impossible);
        if self.build.decide(is_boolean) == Some(false) {
            return value;
        }
        let bit = self.build.narrow(Kind::Boolean, value);
        self.build.select(is_boolean, bit, value)
    }

    fn check_store(&mut self, array: Value, value: Value) {
        if self.build.stamp(value).is_null() || self.build.is_dead() || self.came_from(array, value) {
            return;
        }
        // Most arrays are of just their declared type, and then the element's class is a constant.
        let likely = self.declared_array_class(array);
        if !self.build.stamp(array).exact
            && let Some(trap) = self.speculate(SpeculationKind::ExactArray, Reason::ArrayStoreCheck)
        {
            let is_likely = self.build.is_instance(array, likely, true, Null::Impossible);
            self.guard(is_likely, trap);
        }
        let exception = |parser: &mut Self| (Runtime::ArrayStore, smallvec![parser.build.class_of(value)]);
        if let Some(element) = self.element_class(array)
            && self.build.stamp(array).exact
        {
            let fits = self.instance_test(value, element, Null::Passes);
            self.check(fits, Reason::ArrayStoreCheck, exception);
            return;
        }
        let is_null = self.build.is_null(value);
        let null = self.build.continue_if(!is_null, 0.9);
        let class = self.build.class_of(value);
        let array_class = self.build.class_of(array);
        let element = self.build.class_at(Alias::Metadata, array_class, self.facts.vm.classes.element_class);
        self.check(Test::Subclass.of(class, element), Reason::ArrayStoreCheck, exception);
        self.merge_with(null);
    }

    /// For an array of references. It is a guess, since the verifier does not check arrays of interfaces.
    fn declared_array_class(&self, array: Value) -> ClassId {
        let object_array = self.facts.array_class(Kind::Object);
        if let Some(class) = self.build.stamp(array).class
            && class != object_array
            && self.facts.is_subtype(class, object_array)
        {
            return class;
        }
        self.declared_arrays.get(&array).copied().unwrap_or(object_array)
    }

    /// What was read from an array fits into it.
    fn came_from(&self, array: Value, value: Value) -> bool {
        let node = &self.build.graph[value];
        matches!(node.op, Op::Load(access) if access.alias == Alias::Element(Kind::Object)) && node.args[0] == array
    }
}
