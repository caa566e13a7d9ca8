//! Allocation in the thread's buffer, with the VM as the slow path.

use super::*;
use crate::facts::{ClassId, Kind};
use crate::x86::stubs::StubKind;

/// In bytes. Larger objects are zeroed by a loop, and arrays beyond the second size by `rep stos`.
const UNROLLED_SIZE: i32 = 160;
const LOOPED_SIZE: i32 = 512;
/// Few buffers have room for a longer array, and its size cannot overflow.
const MAX_INLINE_LENGTH: i32 = 1 << 20;
const PREFETCH_DISTANCE: i32 = 256;

impl<'a> Emitter<'a> {
    fn class_operand(&self, placed: &Placed) -> Result<ClassId, Register> {
        match self.graph[self.graph[placed.value].args[0]].op {
            Op::Class(class) => Ok(class),
            _ => Err(placed.register(0)),
        }
    }

    fn slow_allocation(&mut self, stub: StubKind, placed: &'a Placed) -> (Label, Label) {
        self.detour(move |emitter| emitter.call_stub_with_arguments(stub, placed))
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

    pub fn new_instance(&mut self, zeroed: Zeroed, placed: &'a Placed) {
        let (object, class) = (placed.output(), self.class_operand(placed));
        let info = self.input.oracle.known_class(class.expect("the class of a new instance is constant"));
        if info.slow_allocation {
            return self.call_stub_with_arguments(StubKind::NewInstance, placed);
        }
        let (slow, done) = self.slow_allocation(StubKind::NewInstance, placed);
        self.claim_fixed(object, info.instance_size as i32, slow);
        self.zero_fixed(object, self.vm.objects.header_size()..info.instance_size as i32, zeroed);
        self.asm.write_header(object, class);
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

    pub fn new_array(&mut self, element: Kind, placed: &'a Placed) {
        let (layout, array, end) = (&self.vm.objects, placed.output(), placed.temporaries[0]);
        let (scale, first, alignment) = (layout.scale(element), layout.elements(element), layout.alignment as i32);
        let (slow, done) = self.slow_allocation(StubKind::NewArray, placed);
        match self.immediate(placed.args[1]) {
            Some(length @ 0..=LOOPED_SIZE) if length << scale <= LOOPED_SIZE => {
                let size = (first + (length << scale) + alignment - 1) & -alignment;
                self.claim_fixed(array, size, slow);
                self.zero_fixed(array, layout.array_length + 4..size, Zeroed::MAX);
            }
            _ => {
                let length = self.in_register(placed.args[1], Ty::Int);
                self.asm.alu_immediate(Alu::Cmp, Dword, length, MAX_INLINE_LENGTH);
                self.asm.jump_if(ABOVE, slow);
                self.asm.load(Qword, array, at(THREAD, self.vm.thread.tlab_top));
                self.asm.lea(Qword, end, indexed(array, length, scale, first + alignment - 1));
                self.asm.alu_immediate(Alu::And, Qword, end, -alignment);
                self.claim(end, slow);
                self.zero_up_to(array, end);
            }
        }
        self.asm.write_header(array, self.class_operand(placed));
        self.store_location(Dword, at(array, layout.array_length), placed.args[1]);
        self.asm.bind(done);
    }

    /// Zeroes at least all but the mark.
    fn zero_up_to(&mut self, array: Register, end: Register) {
        self.asm.alu(Alu::Sub, Qword, end, array);
        let (long, done) = self.detour(move |Emitter { asm, .. }| {
            [RAX, RCX, RDI].into_iter().for_each(|register| asm.push(register));
            asm.load(Qword, SCRATCH, array);
            asm.mov(Dword, RCX, end);
            asm.load(Qword, RDI, SCRATCH);
            asm.clear(RAX);
            asm.put(&[0xf3, 0xaa]);
            [RDI, RCX, RAX].into_iter().for_each(|register| asm.pop(register));
        });
        let asm = &mut self.asm;
        asm.alu_immediate(Alu::Cmp, Dword, end, LOOPED_SIZE);
        asm.jump_if(ABOVE, long);
        asm.clear_vector(VECTOR_SCRATCH);
        let again = asm.here();
        asm.vector(Vector::STORE_UNALIGNED, Dword, VECTOR_SCRATCH, None, indexed(array, end, 0, -16));
        asm.alu_immediate(Alu::Sub, Dword, end, 16);
        asm.alu_immediate(Alu::Cmp, Dword, end, 8);
        asm.jump_if(ABOVE, again);
        asm.bind(done);
    }
}
