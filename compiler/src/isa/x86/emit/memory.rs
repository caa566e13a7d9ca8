//! Loads, stores, atomic updates and fences. Those of references go to the collector's [`BarrierSet`].
//!
//! The processor keeps all accesses in order, except that a load may pass an earlier store.
//!
//! [`BarrierSet`]: crate::isa::x86::barriers::BarrierSet

use super::*;
use crate::backend::gc::{self, Purpose};
use crate::facts::Kind;
use crate::isa::x86::barriers::{ReferenceLoad, barrier_set};

/// The node's first arguments make it, and are in registers.
pub fn address(access: Access, allocated: &AllocatedNode) -> Memory {
    match access.scale {
        Some(scale) => indexed(allocated.register(0), allocated.register(1), scale, access.offset),
        None => at(allocated.register(0), access.offset),
    }
}

/// The arguments of these are in registers.
impl Emitter<'_> {
    pub(super) fn load(&mut self, access: Access, allocated: &AllocatedNode) {
        let from = address(access, allocated);
        let to = allocated.output();
        self.may_fault(allocated);
        match access.kind {
            Kind::Object => barrier_set(self.vm).load(self, ReferenceLoad { access, purpose: Purpose::Use, to, from }),
            Kind::Boolean => self.asm.extend(Byte, Extension::Zero, to, from),
            Kind::Byte => self.asm.extend(Byte, Extension::Sign, to, from),
            Kind::Char => self.asm.extend(Word, Extension::Zero, to, from),
            Kind::Short => self.asm.extend(Word, Extension::Sign, to, from),
            _ => self.asm.load(Size::of(access.ty), to, from),
        }
    }

    pub(super) fn refers_to(&mut self, access: Access, allocated: &AllocatedNode) {
        let from = address(access, allocated);
        barrier_set(self.vm).load(self, ReferenceLoad { access, purpose: Purpose::Peek, to: SCRATCH, from });
        self.asm.alu(Alu::Cmp, Qword, SCRATCH, allocated.register(1));
        self.asm.set_int_if(EQUAL, allocated.output());
    }

    pub(super) fn mirror_of(&mut self, allocated: &AllocatedNode) {
        self.asm.load(Qword, SCRATCH, at(allocated.register(0), self.vm.classes.mirror_handle));
        let access = Access::off_heap_reference(Storage::Handle, 0);
        let load = ReferenceLoad { access, purpose: Purpose::Use, to: allocated.output(), from: at(SCRATCH, 0) };
        barrier_set(self.vm).load(self, load);
    }
}

impl Constrainer<'_> {
    pub(super) fn store(&mut self, access: Access, facts: StoreFacts) {
        self.all_in_registers();
        self.in_register_or_constant(access.operands());
        if access.kind == Kind::Object {
            barrier_set(self.vm).constrain_store(self, access, gc::write_barriers(&self.vm.heap, access, facts));
        }
    }
}

impl Emitter<'_> {
    pub(super) fn store(&mut self, access: Access, facts: StoreFacts, allocated: &AllocatedNode) {
        if access.kind == Kind::Object {
            barrier_set(self.vm).store(self, access, gc::write_barriers(&self.vm.heap, access, facts), allocated);
        } else {
            self.store_number(access, allocated);
        }
        if access.order == MemoryOrder::Volatile {
            self.asm.full_fence();
        }
    }

    fn store_number(&mut self, access: Access, allocated: &AllocatedNode) {
        let size = Size::of_scale(self.vm.objects.scale(access.kind));
        let to = address(access, allocated);
        let value = allocated.args[access.operands()];
        if let Some(immediate) = self.immediate(value) {
            self.may_fault(allocated);
            self.asm.store_immediate(size, to, immediate);
        } else {
            let register = self.in_register(value, Ty::Long);
            self.may_fault(allocated);
            self.asm.store(size, to, register);
        }
    }
}

impl Constrainer<'_> {
    pub(super) fn atomic(&mut self, atomic: Atomic, access: Access) {
        let new_value = access.operands();
        for argument in 0..=new_value {
            self.in_register(argument);
        }
        if matches!(atomic, Atomic::CompareAndSet | Atomic::CompareAndExchange) {
            self.prefer(new_value + 1, RAX);
        }
        self.clobber(RAX.bit());
        self.output(Output::Fixed(RAX));
        if access.kind == Kind::Object {
            barrier_set(self.vm).constrain_atomic(self);
        }
    }
}

impl Emitter<'_> {
    /// Each is a full fence, whatever order it asks for.
    pub(super) fn atomic(&mut self, atomic: Atomic, access: Access, allocated: &AllocatedNode) {
        let expected_or_new = allocated.args[allocated.args.len() - 1];
        self.load_location(RAX, expected_or_new, Ty::of(access.kind));
        if access.kind == Kind::Object {
            return barrier_set(self.vm).atomic(self, atomic, access, allocated);
        }
        let size = Size::of_scale(self.vm.objects.scale(access.kind));
        self.update(atomic, size, address(access, allocated), allocated.register(access.operands()));
    }

    /// rax has the expected value, or without one the new value, and gets the result.
    pub(in crate::isa::x86) fn update(&mut self, atomic: Atomic, size: Size, memory: Memory, new: Register) {
        match atomic {
            Atomic::CompareAndSet => {
                self.asm.compare_and_exchange(size, memory, new);
                self.asm.set_int_if(EQUAL, RAX);
            }
            Atomic::CompareAndExchange => self.asm.compare_and_exchange(size, memory, new),
            Atomic::Exchange => self.asm.exchange(size, memory, RAX),
            Atomic::Add => self.asm.exchange_and_add(size, memory, RAX),
        }
    }

    pub(super) fn fence(&mut self, fence: Fence) {
        if fence.store_load {
            self.asm.full_fence();
        }
    }
}
