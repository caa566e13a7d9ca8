//! Loads, stores and atomic updates, with the collector's barriers.

use super::*;
use crate::backend::gc;
use crate::code::SiteKind;
use crate::facts::Kind;

pub fn address(access: Access, allocated: &AllocatedNode) -> Memory {
    Memory {
        base: Some(allocated.register(0)),
        index: access.scale.map(|scale| (allocated.register(1), scale)),
        offset: access.offset,
    }
}

impl<'a> Emitter<'a> {
    fn size(&self, access: Access) -> Size {
        if access.storage != Storage::Heap { Qword } else { Size::of_scale(self.vm.objects.scale(access.kind)) }
    }

    pub fn load(&mut self, access: Access, allocated: &'a AllocatedNode) {
        let (to, from, size) = (allocated.output(), address(access, allocated), self.size(access));
        self.may_fault(allocated);
        match size {
            Byte | Word => self.asm.extend(size, matches!(access.kind, Kind::Byte | Kind::Short), to, from),
            _ => self.asm.load(size, to, from),
        }
        if access.kind == Kind::Object && size == Dword {
            self.asm.decode(to);
        }
        if gc::needs_keep_alive_barrier(access) {
            self.keep_alive_barrier(to);
        }
    }

    pub fn refers_to(&mut self, access: Access, allocated: &AllocatedNode) {
        let (asm, to) = (&mut self.asm, allocated.output());
        asm.load(asm.reference_size(), SCRATCH, address(access, allocated));
        asm.decode(SCRATCH);
        asm.alu(Alu::Cmp, Qword, SCRATCH, allocated.register(1));
        asm.set_if(EQUAL, to);
        asm.extend(Byte, false, to, to);
    }

    pub fn store(&mut self, access: Access, facts: StoreFacts, allocated: &'a AllocatedNode) {
        let (to, value, size) = (address(access, allocated), allocated.args[access.operands()], self.size(access));
        if access.kind != Kind::Object {
            let value = if self.immediate(value).is_some() {
                value
            } else {
                Location::Register(self.in_register(value, Ty::Long))
            };
            self.may_fault(allocated);
            return match value {
                Location::Register(register) => self.asm.store(size, to, register),
                constant => self.store_location(size, to, constant),
            };
        }
        if gc::needs_pre_barrier(access, facts) {
            self.pre_barrier(to);
        }
        let constant_object = if let Location::Constant(constant) = value { self.graph.object(constant) } else { None };
        match (value, constant_object) {
            (Location::Register(register), _) => {
                let encoded = self.asm.encoded(register, SCRATCH);
                self.asm.store(size, to, encoded);
            }
            (_, Some(object)) if size == Dword => {
                self.asm.site(SiteKind::ObjectPatch { object, narrow: true });
                self.asm.store_immediate(Dword, to, 0);
            }
            _ => self.store_location(size, to, value),
        }
        if gc::needs_post_barrier(&self.vm.heap, access, facts) {
            self.post_barrier(access, allocated);
        }
    }

    /// The result, and the expected value of a comparison, are in rax.
    pub fn atomic(&mut self, atomic: Atomic, access: Access, allocated: &'a AllocatedNode) {
        let (memory, size, is_reference) = (address(access, allocated), self.size(access), access.kind == Kind::Object);
        let (mut new, ty) = (allocated.register(access.operands()), Ty::of(access.kind));
        self.load_location(RAX, allocated.args[allocated.args.len() - 1], ty);
        if is_reference {
            self.pre_barrier(memory);
            self.asm.encoded(RAX, RAX);
            new = self.asm.encoded(new, SCRATCH);
        }
        match atomic {
            Atomic::CompareAndSet | Atomic::CompareAndExchange => self.asm.compare_and_exchange(size, memory, new),
            Atomic::Exchange => self.asm.encode(size, &[0x87], RAX.0, memory),
            Atomic::Add => {
                self.asm.put(&[0xf0]);
                self.asm.encode(size, &[0x0f, 0xc1], RAX.0, memory);
            }
        }
        if atomic == Atomic::CompareAndSet {
            self.asm.set_if(EQUAL, RAX);
            self.asm.extend(Byte, false, RAX, RAX);
        } else if is_reference {
            self.asm.decode(RAX);
        }
        if is_reference {
            self.post_barrier(access, allocated);
        }
    }
}
