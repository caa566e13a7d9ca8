//! Allocation in the thread's buffer, with the VM as the slow path.

use super::*;
use crate::facts::Kind;
use crate::isa::x86::objects::ClassOperand;
use crate::isa::x86::stubs::StubKind;

/// In bytes. Larger objects are zeroed by a loop, and beyond the second size out of line: with AVX2 by long vectors up
/// to the third, and else by `rep stos`.
const UNROLLED_SIZE: i32 = 160;
const LOOPED_SIZE: i32 = 256;
const LONG_VECTORS_SIZE: i32 = 2048;
const MARK_BYTES: i32 = 8;
/// Few buffers have room for a longer array, and its size cannot overflow.
const MAX_INLINE_LENGTH: i32 = 1 << 20;
const PREFETCH_DISTANCE: i32 = 256;

impl<'a> Emitter<'a> {
    fn class_operand(&self, allocated: &AllocatedNode) -> ClassOperand {
        match self.graph[self.graph[allocated.value].args[0]].op {
            Op::Class(class) => ClassOperand::Constant(class),
            _ => ClassOperand::Register(allocated.register(0)),
        }
    }

    fn slow_allocation(&mut self, stub: StubKind, allocated: &'a AllocatedNode) -> (Label, Label) {
        self.slow_path(move |emitter| emitter.allocate_in_vm(stub, allocated))
    }

    /// Takes the memory from the result register's address up to `end`'s.
    fn claim(&mut self, end: Register, slow: Label) {
        self.stress_slow_path(slow);
        self.asm.alu(Alu::Cmp, Qword, end, at(THREAD, self.vm.thread.tlab_end));
        self.asm.jump_if(ABOVE, slow);
        self.asm.store(Qword, at(THREAD, self.vm.thread.tlab_top), end);
        self.asm.encode(Dword, &[0x0f, 0x18], 1, at(end, PREFETCH_DISTANCE));
    }

    fn claim_fixed(&mut self, object: Register, size: i32, slow: Label) {
        self.asm.load(Qword, object, at(THREAD, self.vm.thread.tlab_top));
        self.asm.lea(Qword, SCRATCH, at(object, size));
        self.claim(SCRATCH, slow);
    }

    pub fn new_instance(&mut self, zeroed: Zeroed, allocated: &'a AllocatedNode) {
        let (object, class) = (allocated.output(), self.class_operand(allocated));
        if self.immediate(allocated.args[1]).is_none() {
            return self.new_instance_of_any_size(allocated);
        }
        let ClassOperand::Constant(id) = class else { panic!("a constant size is that of a constant class") };
        let info = self.input.facts.known_class(id);
        if info.slow_allocation {
            return self.allocate_in_vm(StubKind::NewInstance, allocated);
        }
        let (slow, done) = self.slow_allocation(StubKind::NewInstance, allocated);
        self.claim_fixed(object, info.instance_size as i32, slow);
        self.zero_fixed(object, self.vm.objects.header_size()..info.instance_size as i32, zeroed);
        self.asm.write_header(object, class);
        self.asm.bind(done);
    }

    fn new_instance_of_any_size(&mut self, allocated: &'a AllocatedNode) {
        let (object, end) = (allocated.output(), allocated.temporaries[0]);
        let (slow, done) = self.slow_allocation(StubKind::NewInstance, allocated);
        self.asm.load(Qword, object, at(THREAD, self.vm.thread.tlab_top));
        self.asm.lea(Qword, end, indexed(object, allocated.register(1), 0, 0));
        self.claim(end, slow);
        // With compact headers an object may be all mark.
        let zeroed = self.asm.label();
        self.asm.alu_immediate(Alu::Cmp, Dword, allocated.register(1), MARK_BYTES);
        self.asm.jump_if(EQUAL, zeroed);
        self.zero_between(at(object, MARK_BYTES), end);
        self.asm.bind(zeroed);
        self.asm.write_header(object, self.class_operand(allocated));
        self.asm.bind(done);
    }

    /// May write over the header too.
    fn zero_fixed(&mut self, object: Register, bytes: std::ops::Range<i32>, zeroed: Zeroed) {
        if bytes.end > UNROLLED_SIZE {
            self.asm.clear_vector(VECTOR_SCRATCH);
            self.asm.load_immediate(SCRATCH, bytes.end.into());
            let again = self.asm.here();
            self.asm.vector(Vector::STORE_UNALIGNED, Dword, VECTOR_SCRATCH, None, indexed(object, SCRATCH, 0, -16));
            self.asm.alu_immediate(Alu::Sub, Dword, SCRATCH, 16);
            self.asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, 8);
            return self.asm.jump_if(ABOVE, again);
        }
        let needs = |offset: i32| bytes.contains(&offset) && zeroed >> (offset / 4) & 1 != 0;
        let (mut offset, mut has_zeros) = (bytes.start, false);
        while offset < bytes.end {
            if needs(offset) && (needs(offset + 8) || needs(offset + 12)) {
                if !std::mem::replace(&mut has_zeros, true) {
                    self.asm.clear_vector(VECTOR_SCRATCH);
                }
                offset = offset.min(bytes.end - 16);
                self.asm.vector(Vector::STORE_UNALIGNED, Dword, VECTOR_SCRATCH, None, at(object, offset));
                offset += 12;
            } else if needs(offset) {
                let is_pair = needs(offset + 4);
                self.asm.store_immediate(if is_pair { Qword } else { Dword }, at(object, offset), 0);
                offset += if is_pair { 4 } else { 0 };
            }
            offset += 4;
        }
    }

    pub fn new_array(&mut self, element: Kind, allocated: &'a AllocatedNode) {
        let (layout, array, end) = (&self.vm.objects, allocated.output(), allocated.temporaries[0]);
        let (scale, first, alignment) = (layout.scale(element), layout.elements(element), layout.alignment as i32);
        let (slow, done) = self.slow_allocation(StubKind::NewArray, allocated);
        match self.immediate(allocated.args[1]) {
            Some(length @ 0..=LOOPED_SIZE) if length << scale <= LOOPED_SIZE => {
                let size = (first + (length << scale) + alignment - 1) & -alignment;
                self.claim_fixed(array, size, slow);
                self.zero_fixed(array, layout.array_length + 4..size, Zeroed::MAX);
            }
            _ => {
                let length = self.in_register(allocated.args[1], Ty::Int);
                self.asm.alu_immediate(Alu::Cmp, Dword, length, MAX_INLINE_LENGTH);
                self.asm.jump_if(ABOVE, slow);
                self.asm.load(Qword, array, at(THREAD, self.vm.thread.tlab_top));
                self.asm.lea(Qword, end, indexed(array, length, scale, first + alignment - 1));
                self.asm.alu_immediate(Alu::And, Qword, end, -alignment);
                self.claim(end, slow);
                let start = match allocated.args.get(2) {
                    Some(&filled) => indexed(array, self.in_register(filled, Ty::Int), scale, first),
                    None => at(array, MARK_BYTES),
                };
                self.zero_between(start, end);
            }
        }
        self.asm.write_header(array, self.class_operand(allocated));
        self.store_location(Dword, at(array, layout.array_length), allocated.args[1]);
        self.asm.bind(done);
    }

    /// The last part goes down from `end`, and may pass `start` by less than 16 bytes, or by 16 if the two are equal.
    /// That stays within an object of at least 16 bytes, for any start after its mark.
    fn zero_between(&mut self, start: Memory, end: Register) {
        let (asm, count) = (&mut self.asm, end);
        asm.lea(Qword, SCRATCH, start);
        asm.alu(Alu::Sub, Qword, count, SCRATCH);
        asm.clear_vector(VECTOR_SCRATCH);
        let (again, done) = (asm.label(), asm.label());
        let long = self.defer(move |Emitter { asm, .. }| {
            if asm.features.avx2 {
                let longer = asm.label();
                asm.alu_immediate(Alu::Cmp, Dword, count, LONG_VECTORS_SIZE);
                asm.jump_if(ABOVE, longer);
                let next = asm.here();
                for offset in [0, 32] {
                    asm.packed(Vector::STORE_UNALIGNED, true, VECTOR_SCRATCH, None, at(SCRATCH, offset));
                }
                asm.alu_immediate(Alu::Add, Qword, SCRATCH, 64);
                asm.alu_immediate(Alu::Sub, Dword, count, 64);
                asm.alu_immediate(Alu::Cmp, Dword, count, 64);
                asm.jump_if(ABOVE, next);
                asm.jump(again);
                asm.bind(longer);
            }
            [RAX, RCX, RDI].into_iter().for_each(|register| asm.push(register));
            asm.mov(Dword, RCX, count);
            asm.load(Qword, RDI, SCRATCH);
            asm.clear(RAX);
            asm.put(&[0xf3, 0xaa]);
            [RDI, RCX, RAX].into_iter().for_each(|register| asm.pop(register));
            asm.jump(done);
        });
        let asm = &mut self.asm;
        asm.alu_immediate(Alu::Cmp, Dword, count, LOOPED_SIZE);
        asm.jump_if(ABOVE, long);
        asm.bind(again);
        asm.vector(Vector::STORE_UNALIGNED, Dword, VECTOR_SCRATCH, None, indexed(SCRATCH, count, 0, -16));
        asm.alu_immediate(Alu::Sub, Dword, count, 16);
        asm.jump_if(ABOVE, again);
        asm.bind(done);
    }
}
