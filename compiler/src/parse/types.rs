//! Classes: initialising them, making instances, and testing for them.

use smallvec::smallvec;

use super::Parser;
use super::branches::MIN_SAMPLES;
use crate::builder::Simplified;
use crate::bytecode::PoolRef;
use crate::facts::{Assumption, ClassId, ClassInfo, Kind, Link, Need};
use crate::ir::*;

impl Parser<'_> {
    /// The class has been read when this returns it.
    pub fn link_class(&mut self, pool_ref: PoolRef) -> Option<ClassId> {
        let Link::Class(class) = self.link(pool_ref)? else { panic!("a class operand linked to something else") };
        self.require(self.facts.class(class, Need::Required))?;
        Some(class)
    }

    /// Goes on where this thread may use the class. Returns whether its initialisation is known to be over.
    pub fn ensure_initialized(&mut self, class: ClassId) -> bool {
        if self.facts.initialized(class, Need::Required) != Some(false) {
            return true;
        }
        // If code of the class is hot, then its initialiser is running, perhaps for long.
        let root = &self.callers.first().unwrap_or(&self.scope).method;
        let is_running = root.holder.is_subtype_of(class);
        if !is_running && let Some(trap) = self.speculate(SpeculationKind::Uninitialized, Reason::Unresolved) {
            self.trap(trap);
        } else {
            self.test_initialization(class);
        }
        false
    }

    /// Goes on if the class has been initialised by now, or this thread is doing that.
    fn test_initialization(&mut self, class: ClassId) {
        let layout = &self.facts.vm.classes;
        let class = self.build.class(class);
        let state = self.build.runtime_data(Kind::Byte, class, layout.init_state);
        let final_state = self.build.int(layout.fully_initialized as i32);
        let mut paths = Vec::new();
        paths.extend(self.build.continue_if(!Test::Equal.of(state, final_state), 0.1));
        let initializer = self.build.raw_address_at(class, layout.init_thread);
        let thread = self.build.thread();
        self.interpret_unless(Test::Equal.of(initializer, thread), Reason::Unresolved);
        paths.extend(self.build.leave());
        self.build.merge(paths);

        // What the initialiser wrote is read after its end was seen. The interpreter may still repeat all this.
        let restart = self.build.flow.restart;
        self.build.append(Op::Fence(Fence::ACQUIRE), Ty::Void, &[], None);
        self.build.flow.restart = restart;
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
        let Simplified::Open(open) = self.build.simplify(general) else { return general };
        if matches!(open.predicate.test, Test::InstanceOf { exact: false, .. }) && self.has_no_subclass(class) {
            self.facts.assume(Assumption::LeafType(class));
            return self.build.is_instance(object, class, true, null);
        }
        general
    }

    fn has_no_subclass(&self, class: ClassId) -> bool {
        let Some(info) = self.facts.class(class, Need::Required) else { return false };
        if info.is_array() || info.flags.is_abstract() {
            return false;
        }
        self.facts.hierarchy(class, Need::Incidental).is_some_and(|hierarchy| hierarchy.is_leaf)
    }

    /// Speculates that a type check will go on seeing what it has seen: no null, or only one class.
    fn follow_type_profile(&mut self, object: Value, class: ClassId) {
        let is_instance = self.build.is_instance(object, class, false, Null::Fails);
        let Some(record) = self.record().cloned() else { return };
        let unlisted = u64::from(record.counts.first().copied().unwrap_or(0));
        let listed: u64 = record.classes.iter().map(|&(_, count)| u64::from(count)).sum();
        let Simplified::Open(open) = self.build.simplify(is_instance) else { return };
        let is_only_null_test = open.predicate.test == Test::Equal;
        if is_only_null_test || listed + unlisted < MIN_SAMPLES {
            return;
        }
        if !record.null_seen
            && let Some(trap) = self.speculate(SpeculationKind::NotNull, Reason::NullCheck)
        {
            self.guard_not_null(object, trap);
        }
        if let [(only, _)] = record.classes[..]
            && unlisted == 0
            && !self.facts.known_class(class).flags.is_final()
            && self.facts.class(only, Need::Wanted).is_some()
            && let Some(trap) = self.speculate(SpeculationKind::Classes(1), Reason::Unreached)
        {
            let is_only = self.build.is_instance(object, only, true, Null::Passes);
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
