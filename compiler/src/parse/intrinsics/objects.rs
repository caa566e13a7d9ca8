//! `Object`, `System`, `Thread` and `Reference`.

use super::{CallSite, Expansion, Parser};
use crate::facts::Assumption;
use crate::facts::{Kind, MethodInfo, Need, Symbol};
use crate::ir::*;

const HASH_MASK: i64 = 0x7fff_ffff;

impl Parser<'_> {
    pub(super) fn object_intrinsic(
        &mut self,
        site: &mut CallSite,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        let thread = &self.facts.vm.thread;
        Some(match (&*method.name, args) {
            ("<init>", &[object]) => self.construct_object(site, method, object),
            ("getClass", &[object]) => {
                let class = self.build.class_of(object);
                Expansion::Value(self.build.mirror_of(class))
            }
            ("hashCode" | "identityHashCode", &[object]) => self.identity_hash(site, object),
            ("clone", &[object]) => {
                let Expansion::Value(copy) = self.clone_object(object)? else { return None };
                self.build.append(Op::ConstructorFence, Ty::Void, &[copy], None);
                Expansion::Value(copy)
            }
            ("arraycopy", &[from, from_index, to, to_index, length]) => {
                return self.arraycopy(site, [from, from_index, to, to_index, length]);
            }
            ("nanoTime", []) => self.clock(Symbol::TimeNanos),
            ("currentTimeMillis", []) => self.clock(Symbol::TimeMillis),
            ("onSpinWait", []) => {
                self.build.append(Op::Pause, Ty::Void, &[], None);
                Expansion::Void
            }
            ("currentThread", []) => self.thread_object(thread.current_thread_handle),
            ("currentCarrierThread", []) => self.thread_object(thread.carrier_thread_handle),
            _ => return None,
        })
    }

    /// An agent may have put something before the `return`, or may do so later.
    fn is_still_empty(&mut self, method: &MethodInfo) -> bool {
        self.inlined.add_method(method.id);
        method.code_size == 1
    }

    /// Only an object with a finaliser needs the real constructor, which registers it.
    fn construct_object(&mut self, site: &mut CallSite, constructor: &MethodInfo, object: Value) -> Expansion {
        if !self.is_still_empty(constructor) {
            self.call(site);
            return Expansion::Finished;
        }
        let stamp = self.build.stamp(object);
        if let Some(class) = stamp.class.and_then(|class| self.facts.class(class, Need::Wanted)) {
            if stamp.exact && !class.has_finalizer {
                return Expansion::Void;
            }
            let hierarchy = (!stamp.exact).then(|| self.facts.hierarchy(class.id, Need::Incidental)).flatten();
            if !class.has_finalizer && hierarchy.is_some_and(|below| !below.has_finalizable_subclass) {
                self.facts.assume(Assumption::NoFinalizableSubclass(class.id));
                return Expansion::Void;
            }
        }
        let has_finalizer = self.has_finalizer(object);
        if let Some(trap) = self.usual_case().filter(|_| !stamp.exact) {
            self.guard(!has_finalizer, trap);
            return Expansion::Void;
        }
        let others = self.build.continue_if(has_finalizer, 0.1);
        self.call(site);
        self.build.resume_if_any(others);
        Expansion::Void
    }

    pub(in crate::parse) fn has_finalizer(&mut self, object: Value) -> Condition {
        let (layout, class) = (&self.facts.vm.classes, self.build.class_of(object));
        let flags = self.build.metadata(Kind::Byte, class, layout.finalizer_flag);
        !Test::NoCommonBits.of(flags, self.build.int(layout.finalizer_mask as i32))
    }

    fn identity_hash(&mut self, site: &mut CallSite, object: Value) -> Expansion {
        let layout = &self.facts.vm.objects;
        let (is_null, zero) = (self.build.is_null(object), self.build.int(0));
        self.return_if(site, is_null, 0.01, zero);
        let mark = self.build.runtime_data(Kind::Long, object, 0);
        let tag = self.build.binary_by(Binary::And, mark, layout.hash_valid_mask.into());
        let holds_hash = Test::Equal.of(tag, self.build.long(layout.hash_valid_bits.into()));
        let displaced = self.build.continue_if(holds_hash, 0.999);
        let shifted = self.build.binary_by(Binary::UnsignedShr, mark, layout.hash_shift.into());
        let low = self.build.unary(Unary::Convert, Ty::Int, shifted);
        let hash = self.build.binary_by(Binary::And, low, HASH_MASK);
        self.return_if(site, !Test::Equal.of(hash, zero), 0.99, hash);
        let paths = self.build.leave().into_iter().chain(displaced).collect();
        self.build.merge(paths);
        self.call(site);
        Expansion::Finished
    }

    fn clock(&mut self, routine: Symbol) -> Expansion {
        let op = Op::Leaf { target: Routine::Vm(routine), effect: Effect::Reads };
        Expansion::Value(self.build.append(op, Ty::Long, &[], None))
    }

    fn thread_object(&mut self, handle_offset: i32) -> Expansion {
        let thread = self.build.thread();
        let handle = self.build.raw_address_at(thread, handle_offset);
        let stamp = Stamp { class: self.facts.named_class("java/lang/Thread"), ..Stamp::NON_NULL };
        Expansion::Value(self.build.load(Access::off_heap_reference(Storage::Handle, 0), &[handle], stamp))
    }

    pub(super) fn reference_intrinsic(
        &mut self,
        site: &mut CallSite,
        method: &MethodInfo,
        args: &[Value],
    ) -> Option<Expansion> {
        match (&*method.name, args) {
            ("refersTo0", [_, _]) => {
                let is_phantom = self.facts.known_class(method.holder).is("java/lang/ref/PhantomReference");
                let access = Access::at(Kind::Object, Alias::Referent, self.facts.vm.objects.referent)
                    .of_referent(if is_phantom { Strength::Phantom } else { Strength::Weak });
                let truth = Stamp::of_kind(Kind::Boolean);
                Some(Expansion::Value(self.build.append_with(Op::RefersTo(access), Ty::Int, args, None, truth)))
            }
            ("reachabilityFence", &[object]) => {
                if !self.is_still_empty(method) {
                    // A call keeps its arguments alive until it is made.
                    self.call(site);
                    return Some(Expansion::Finished);
                }
                if !self.build.graph.is_constant(object) {
                    self.build.append(Op::KeepAlive, Ty::Void, args, None);
                }
                Some(Expansion::Void)
            }
            _ => None,
        }
    }
}
