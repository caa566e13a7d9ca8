//! Allocation in the thread's buffer, with the VM as the slow path. Stores keep their order on x86, so no fence follows.

use std::ops::Range;

use super::*;
use crate::backend::emit::{Action, SlowPath};
use crate::facts::Kind;
use crate::isa::x86::objects::ClassOperand;

/// In bytes. Larger objects are zeroed by a loop, and beyond the second size out of line: with AVX2 by long vectors up
/// to the third, and else by `rep stos`.
const UNROLLED_SIZE: i32 = 160;
const LOOPED_SIZE: i32 = 256;
const LONG_VECTORS_SIZE: i32 = 2048;
const MARK_BYTES: i32 = 8;
const VECTOR_BYTES: i32 = 16;
const LONG_VECTOR_BYTES: i32 = 32;
/// Each bit of [`Zeroed`] is for this many bytes, and so is an array's length.
const INT_BYTES: i32 = 4;
/// Few buffers have room for a longer array, and its size cannot overflow.
const MAX_INLINE_LENGTH: i32 = 1 << 20;
const PREFETCH_DISTANCE: i32 = 256;

impl Constrainer<'_> {
    pub(super) fn new_instance(&mut self) {
        self.output(Output::Early);
        if !self.is_constant(1) {
            self.in_register_or_constant(0);
            self.in_register(1);
            self.temporaries(1);
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn new_instance(&mut self, zeroed: Zeroed, allocated: &'a AllocatedNode) {
        if self.immediate(allocated.args[1]).is_none() {
            return self.new_instance_of_any_size(allocated);
        }
        let class = self.class_operand(allocated);
        let ClassOperand::Constant(id) = class else { panic!("a constant size is that of a constant class") };
        let info = self.input.facts.known_class(id);
        if info.slow_allocation {
            return self.allocate_in_vm(StubKind::NewInstance, allocated);
        }
        let object = allocated.output();
        let size = info.instance_size as i32;
        let slow = self.slow_allocation(StubKind::NewInstance, allocated);
        self.claim_fixed(object, size, slow.start);
        self.zero_fixed(object, self.vm.objects.header_size()..size, zeroed);
        self.asm.write_header(object, class);
        self.asm.bind(slow.rejoin);
    }

    fn new_instance_of_any_size(&mut self, allocated: &'a AllocatedNode) {
        let object = allocated.output();
        let size = allocated.register(1);
        let end = allocated.temporaries[0];
        let slow = self.slow_allocation(StubKind::NewInstance, allocated);
        self.asm.load(Qword, object, at(THREAD, self.vm.thread.tlab_top));
        self.asm.lea(Qword, end, indexed(object, size, 0, 0));
        self.claim(end, slow.start);

        // With compact headers an object may be all mark.
        let is_zeroed = self.asm.label();
        self.asm.alu_immediate(Alu::Cmp, Dword, size, MARK_BYTES);
        self.asm.jump_if(EQUAL, is_zeroed);
        self.zero_between(at(object, MARK_BYTES), end);
        self.asm.bind(is_zeroed);

        let class = self.class_operand(allocated);
        self.asm.write_header(object, class);
        self.asm.bind(slow.rejoin);
    }
}

impl Constrainer<'_> {
    pub(super) fn new_array(&mut self) {
        for argument in 0..self.node.args.len() {
            self.in_register_or_constant(argument);
        }
        self.temporaries(1);
        self.output(Output::Early);
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn new_array(&mut self, element: Kind, allocated: &'a AllocatedNode) {
        let layout = &self.vm.objects;
        let array = allocated.output();
        let scale = layout.scale(element);
        let slow = self.slow_allocation(StubKind::NewArray, allocated);
        match self.immediate(allocated.args[1]) {
            Some(length @ 0..=LOOPED_SIZE) if length << scale <= LOOPED_SIZE => {
                let used = layout.elements(element) + (length << scale);
                let size = (used as u32).next_multiple_of(layout.alignment) as i32;
                self.claim_fixed(array, size, slow.start);
                self.zero_fixed(array, layout.array_length + INT_BYTES..size, Zeroed::MAX);
            }
            _ => self.claim_and_zero_any_length(element, allocated, slow.start),
        }
        let class = self.class_operand(allocated);
        self.asm.write_header(array, class);
        self.store_location(Dword, at(array, layout.array_length), allocated.args[1]);
        self.asm.bind(slow.rejoin);
    }

    fn claim_and_zero_any_length(&mut self, element: Kind, allocated: &AllocatedNode, slow: Label) {
        let layout = &self.vm.objects;
        let scale = layout.scale(element);
        let first = layout.elements(element);
        let alignment = layout.alignment as i32;
        let array = allocated.output();
        let end = allocated.temporaries[0];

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

    fn class_operand(&self, allocated: &AllocatedNode) -> ClassOperand {
        match self.graph[self.argument(allocated, 0)].op {
            Op::Class(class) => ClassOperand::Constant(class),
            _ => ClassOperand::Register(allocated.register(0)),
        }
    }

    fn slow_allocation(&mut self, stub: StubKind, allocated: &'a AllocatedNode) -> SlowPath {
        self.slow_path(move |emitter| emitter.allocate_in_vm(stub, allocated))
    }

    fn allocate_in_vm(&mut self, stub: StubKind, allocated: &'a AllocatedNode) {
        let Some(state) = self.state_with_objects_to_drop(allocated) else {
            return self.call_stub_with_arguments(stub, allocated);
        };
        let stub = if stub == StubKind::NewArray { StubKind::NewArrayOrError } else { StubKind::NewInstanceOrError };
        self.call_stub_with_arguments(stub, allocated);
        let result = allocated.output();
        self.asm.test_immediate(Byte, result, StubKind::ERROR_TAG);
        let failed = self.defer_exit(move |emitter| {
            emitter.asm.alu_immediate(Alu::Sub, Qword, result, StubKind::ERROR_TAG);
            emitter.rethrow(state, allocated, result, Action::Keep);
        });
        self.asm.jump_if(!EQUAL, failed);
    }

    /// Takes the memory from the buffer's top up to `end`.
    fn claim(&mut self, end: Register, slow: Label) {
        self.stress_slow_path(slow);
        self.asm.alu(Alu::Cmp, Qword, end, at(THREAD, self.vm.thread.tlab_end));
        self.asm.jump_if(ABOVE, slow);
        self.asm.store(Qword, at(THREAD, self.vm.thread.tlab_top), end);
        self.asm.prefetch(at(end, PREFETCH_DISTANCE));
    }

    fn claim_fixed(&mut self, object: Register, size: i32, slow: Label) {
        self.asm.load(Qword, object, at(THREAD, self.vm.thread.tlab_top));
        self.asm.lea(Qword, SCRATCH, at(object, size));
        self.claim(SCRATCH, slow);
    }

    /// May write over the header too.
    fn zero_fixed(&mut self, object: Register, bytes: Range<i32>, zeroed: Zeroed) {
        let asm = &mut self.asm;
        if bytes.end > UNROLLED_SIZE {
            asm.clear_vector(VECTOR_SCRATCH);
            asm.load_immediate(SCRATCH, bytes.end.into());
            let again = asm.here();
            asm.store_vector(false, indexed(object, SCRATCH, 0, -VECTOR_BYTES), VECTOR_SCRATCH);
            asm.alu_immediate(Alu::Sub, Dword, SCRATCH, VECTOR_BYTES);
            asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, MARK_BYTES);
            return asm.jump_if(ABOVE, again);
        }

        let needs_zero = |offset: i32| bytes.contains(&offset) && zeroed >> (offset / INT_BYTES) & 1 != 0;
        let mut has_zero_vector = false;
        let mut offset = bytes.start;
        while offset < bytes.end {
            if !needs_zero(offset) {
                offset += INT_BYTES;
            } else if needs_zero(offset + 2 * INT_BYTES) || needs_zero(offset + 3 * INT_BYTES) {
                if !has_zero_vector {
                    asm.clear_vector(VECTOR_SCRATCH);
                    has_zero_vector = true;
                }
                offset = offset.min(bytes.end - VECTOR_BYTES);
                asm.store_vector(false, at(object, offset), VECTOR_SCRATCH);
                offset += VECTOR_BYTES;
            } else {
                let size = if needs_zero(offset + INT_BYTES) { Qword } else { Dword };
                asm.store_immediate(size, at(object, offset), 0);
                offset += size.bytes() as i32;
            }
        }
    }

    /// The last part goes down from `end`, and may pass `start` by less than 16 bytes, or by 16 if the two are equal.
    /// That stays within an object of at least 16 bytes, for any start after its mark.
    fn zero_between(&mut self, start: Memory, end: Register) {
        let count = end;
        self.asm.lea(Qword, SCRATCH, start);
        self.asm.alu(Alu::Sub, Qword, count, SCRATCH);
        self.asm.clear_vector(VECTOR_SCRATCH);
        let last_part = self.asm.label();
        let done = self.asm.label();
        let is_large = self.defer(move |Emitter { asm, .. }| {
            if asm.features.avx2 {
                zero_by_long_vectors(asm, count, last_part);
            }
            zero_by_string_store(asm, count);
            asm.jump(done);
        });

        let asm = &mut self.asm;
        asm.alu_immediate(Alu::Cmp, Dword, count, LOOPED_SIZE);
        asm.jump_if(ABOVE, is_large);
        asm.bind(last_part);
        asm.store_vector(false, indexed(SCRATCH, count, 0, -VECTOR_BYTES), VECTOR_SCRATCH);
        asm.alu_immediate(Alu::Sub, Dword, count, VECTOR_BYTES);
        asm.jump_if(ABOVE, last_part);
        asm.bind(done);
    }
}

/// From the scratch register on. It falls through if the count is too large for this way.
fn zero_by_long_vectors(asm: &mut Assembler, count: Register, last_part: Label) {
    const STEP: i32 = 2 * LONG_VECTOR_BYTES;
    let is_too_large = asm.label();
    asm.alu_immediate(Alu::Cmp, Dword, count, LONG_VECTORS_SIZE);
    asm.jump_if(ABOVE, is_too_large);
    let again = asm.here();
    asm.store_vector(true, at(SCRATCH, 0), VECTOR_SCRATCH);
    asm.store_vector(true, at(SCRATCH, LONG_VECTOR_BYTES), VECTOR_SCRATCH);
    asm.alu_immediate(Alu::Add, Qword, SCRATCH, STEP);
    asm.alu_immediate(Alu::Sub, Dword, count, STEP);
    asm.alu_immediate(Alu::Cmp, Dword, count, STEP);
    asm.jump_if(ABOVE, again);
    asm.jump(last_part);
    asm.bind(is_too_large);
}

/// From the scratch register on.
fn zero_by_string_store(asm: &mut Assembler, count: Register) {
    let used = [RAX, RCX, RDI];
    for register in used {
        asm.push(register);
    }
    asm.mov(Dword, RCX, count);
    asm.load(Qword, RDI, SCRATCH);
    asm.clear(RAX);
    asm.fill_bytes();
    for register in used.into_iter().rev() {
        asm.pop(register);
    }
}
