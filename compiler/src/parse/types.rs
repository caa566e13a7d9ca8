//! Classes: initialising them, making instances, and testing for them.

use smallvec::smallvec;

use super::Parser;
use super::branches::MIN_SAMPLES;
use crate::builder::Simplified;
use crate::bytecode::PoolRef;
use crate::facts::Assumption;
use crate::facts::{ClassId, ClassInfo, Kind, Link, Need};
use crate::ir::*;

impl Parser<'_> {
    /// The class has been read when this returns it.
    pub fn link_class(&mut self, pool_ref: PoolRef) -> Option<ClassId> {
        let Link::Class(class) = self.link(pool_ref)? else { panic!("a class operand linked to something else") };
        self.require(self.facts.class(class, Need::Required)).map(|_| class)
    }

    /// Goes on where this thread may use the class. Returns whether its initialisation is known to be over.
    pub fn ensure_initialized(&mut self, class: ClassId) -> bool {
        if self.facts.initialized(class, Need::Required) != Some(false) {
            return true;
        }
        let is_running = self.callers.first().unwrap_or(&self.scope).method.holder.is_subtype_of(class);
        if let Some(trap) = self.speculate(SpeculationKind::Uninitialized, Reason::Unresolved).filter(|_| !is_running) {
            self.trap(trap);
            return false;
        }
        let (layout, class) = (&self.facts.vm.classes, self.build.class(class));
        let state = self.build.runtime_data(Kind::Byte, class, layout.init_state);
        let is_done = Test::Equal.of(state, self.build.int(layout.fully_initialized as i32));
        let done = self.build.continue_if(!is_done, 0.1);
        let initializer = self.build.raw_address_at(class, layout.init_thread);
        let thread = self.build.thread();
        self.interpret_unless(Test::Equal.of(initializer, thread), Reason::Unresolved);
        let paths = done.into_iter().chain(self.build.leave()).collect();
        self.build.merge(paths);
        // What the initialiser wrote is read after its end was seen. The interpreter may still repeat all this.
        let restart = self.build.flow.restart;
        self.build.append(Op::Fence(Fence::ACQUIRE), Ty::Void, &[], None);
        self.build.flow.restart = restart;
        false
    }

    pub fn new_instance(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let class = self.link_class(pool_ref)?;
        Some(self.allocate(&self.facts.known_class(class)))
    }

    pub fn allocate(&mut self, class: &ClassInfo) -> Value {
        if class.flags.is_abstract() || class.flags.is_interface() || class.is("java/lang/Class") {
            self.trap(Trap::every_time(Reason::Unresolved));
        }
        // With -XX:-RegisterFinalizersAtInit the allocation itself runs Java code, and may not be repeated.
        if class.has_finalizer && class.slow_allocation {
            self.trap(Trap::every_time(Reason::Constraint));
        }
        self.ensure_initialized(class.id);
        let args = [self.build.class(class.id), self.build.int(class.instance_size as i32)];
        let state = self.state_before();
        self.build.append_with(Op::New { zeroed: Zeroed::MAX }, Ty::Ref, &args, Some(state), Stamp::exactly(class.id))
    }

    pub fn has_finalizer(&mut self, object: Value) -> Condition {
        let layout = &self.facts.vm.classes;
        let class = self.build.class_of(object);
        let flags = self.build.metadata(Kind::Byte, class, layout.finalizer_flag);
        let mask = self.build.int(layout.finalizer_mask as i32);
        !Test::NoCommonBits.of(flags, mask)
    }

    /// Comparing for one class is cheaper than for a subtype, and tells more.
    pub fn instance_test(&mut self, object: Value, class: ClassId, null: Null) -> Condition {
        let general = self.build.is_instance(object, class, false, null);
        let Simplified::Open(Condition { predicate, .. }) = self.build.simplify(general) else { return general };
        let may_be_leaf = matches!(predicate.test, Test::InstanceOf { exact: false, .. })
            && self
                .facts
                .class(class, Need::Required)
                .is_some_and(|info| !info.is_array() && !info.flags.is_abstract());
        if may_be_leaf && self.facts.hierarchy(class, Need::Incidental).is_some_and(|hierarchy| hierarchy.is_leaf) {
            self.facts.assume(Assumption::LeafType(class));
            return self.build.is_instance(object, class, true, null);
        }
        general
    }

    /// Speculates that a type check will go on seeing what it has seen: no null, or only one class.
    fn follow_type_profile(&mut self, object: Value, class: ClassId) {
        let is_instance = self.build.is_instance(object, class, false, Null::Fails);
        let Some(record) = self.record().cloned() else { return };
        let others = u64::from(record.counts.first().copied().unwrap_or(0));
        let samples = others + record.classes.iter().map(|entry| u64::from(entry.1)).sum::<u64>();
        let needs_class =
            matches!(self.build.simplify(is_instance), Simplified::Open(test) if test.predicate.test != Test::Equal);
        if !needs_class || samples < MIN_SAMPLES {
            return;
        }
        if let Some(trap) = self.speculate(SpeculationKind::NotNull, Reason::NullCheck).filter(|_| !record.null_seen) {
            let is_null = self.build.is_null(object);
            self.guard(!is_null, trap);
        }
        if let ([(only, _)], 0) = (&record.classes[..], others)
            && !self.facts.known_class(class).flags.is_final()
            && self.facts.class(*only, Need::Wanted).is_some()
            && let Some(trap) = self.speculate(SpeculationKind::Classes(1), Reason::Unreached)
        {
            let is_only = self.build.is_instance(object, *only, true, Null::Passes);
            self.guard(is_only, trap);
        }
    }

    /// A type check links its class only for an object, so without a link this goes on with null alone.
    fn checked_class(&mut self, pool_ref: PoolRef, object: Value) -> Option<ClassId> {
        if self.build.stamp(object).is_null() {
            return None;
        }
        if self.facts.link(self.scope.method.key(pool_ref), Need::Required) != Some(Link::Unresolved) {
            return self.link_class(pool_ref);
        }
        let is_null = self.build.is_null(object);
        self.guard(is_null, self.unlinked_trap(pool_ref));
        None
    }

    pub fn check_cast(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let object = self.pop();
        let Some(class) = self.checked_class(pool_ref, object) else { return Some(self.build.zero(Ty::Ref)) };
        self.follow_type_profile(object, class);
        let fits = self.instance_test(object, class, Null::Passes);
        self.check(fits, Reason::ClassCheck, |parser| {
            (Runtime::ClassCast, smallvec![parser.build.class_of(object), parser.build.class(class)])
        });
        Some(object)
    }

    pub fn instance_of(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let object = self.pop();
        let Some(class) = self.checked_class(pool_ref, object) else { return Some(self.build.int(0)) };
        self.follow_type_profile(object, class);
        let is_instance = self.instance_test(object, class, Null::Fails);
        Some(self.build.holds(is_instance))
    }
}
