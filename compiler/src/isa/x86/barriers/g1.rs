//! G1. While it marks, it must hear of each reference that is overwritten, so that it sees a snapshot of the heap at the
//! beginning (SATB). And it must hear of each card that may lead from an old region into another.

use super::card_table::{DIRTY, find_card, load_marked_address};
use super::*;
use crate::backend::gc;
use crate::facts::Symbol;

/// The bytes of an entry in either of the thread's queues.
const ENTRY: i32 = 8;

pub struct G1;

impl BarrierSet for G1 {
    fn load(&self, emitter: &mut Emitter, load: ReferenceLoad) {
        plain::load(&mut emitter.asm, load);
        if gc::needs_keep_alive_barrier(&emitter.vm.heap, load.access, load.purpose) {
            enqueue_while_marking(emitter, move |asm| asm.load(Qword, SCRATCH, load.to));
        }
    }

    fn constrain_store(&self, constrainer: &mut Constrainer, access: Access, barriers: WriteBarriers) {
        if barriers.post {
            constrainer.in_register(access.operands());
            constrainer.temporaries(1);
        }
    }

    fn store(&self, emitter: &mut Emitter, access: Access, barriers: WriteBarriers, allocated: &AllocatedNode) {
        if barriers.pre {
            pre_barrier(emitter, address(access, allocated));
        }
        plain::store(emitter, access, allocated);
        if barriers.post {
            post_barrier(emitter, access, allocated);
        }
    }

    fn constrain_atomic(&self, constrainer: &mut Constrainer) {
        constrainer.temporaries(1);
    }

    fn atomic(&self, emitter: &mut Emitter, atomic: Atomic, access: Access, allocated: &AllocatedNode) {
        pre_barrier(emitter, address(access, allocated));
        plain::atomic(emitter, atomic, access, allocated);
        post_barrier(emitter, access, allocated);
    }

    fn write_stub(&self, writer: &mut StubWriter, kind: StubKind) {
        match kind {
            StubKind::SatbEnqueue => satb_enqueue_stub(writer),
            StubKind::DirtyCard => dirty_card_stub(writer),
            _ => {}
        }
    }
}

fn pre_barrier(emitter: &mut Emitter, field: Memory) {
    enqueue_while_marking(emitter, move |asm| {
        asm.load(asm.reference_size(), SCRATCH, field);
        asm.decompress(SCRATCH);
    });
}

/// For the reference that `fetch` puts in the scratch register.
fn enqueue_while_marking(emitter: &mut Emitter, fetch: impl FnOnce(&mut Assembler) + 'static) {
    emitter.asm.alu_immediate(Alu::Cmp, Byte, at(THREAD, emitter.vm.thread.satb_active), 0);
    let stub = emitter.way_to(StubKind::SatbEnqueue);
    emitter.slow_path_if(!EQUAL, move |Emitter { asm, .. }| {
        fetch(asm);
        asm.call(stub);
    });
}

fn post_barrier(emitter: &mut Emitter, access: Access, allocated: &AllocatedNode) {
    let heap = &emitter.vm.heap;
    let may_be_null = !emitter.graph[emitter.argument(allocated, access.operands())].stamp.is_non_null();
    let value = allocated.register(access.operands());
    let spare = allocated.temporaries[0];
    let asm = &mut emitter.asm;
    let done = asm.label();
    load_marked_address(asm, access, allocated);

    // Nothing is to do within one region, or for null.
    asm.load(Qword, spare, value);
    asm.alu(Alu::Xor, Qword, spare, SCRATCH);
    asm.shift(Shift::Right, Qword, spare, heap.region_shift);
    asm.jump_if(EQUAL, done);
    if may_be_null {
        asm.test(Qword, value, value);
        asm.jump_if(EQUAL, done);
    }

    let card = find_card(asm, spare);
    asm.alu_immediate(Alu::Cmp, Byte, card, heap.young_card as i32);
    let stub = emitter.way_to(StubKind::DirtyCard);
    emitter.slow_path_if(!EQUAL, move |Emitter { asm, .. }| {
        asm.alu(Alu::Add, Qword, SCRATCH, spare);
        asm.call(stub);
    });
    emitter.asm.bind(done);
}

fn satb_enqueue_stub(writer: &mut StubWriter) {
    let asm = &mut *writer.asm;
    let thread = &asm.vm.thread;
    let is_object = asm.label();
    asm.test(Qword, SCRATCH, SCRATCH);
    asm.jump_if(!EQUAL, is_object);
    asm.ret();
    asm.bind(is_object);
    enqueue(writer, thread.satb_index, thread.satb_buffer, Symbol::PreBarrier);
}

fn dirty_card_stub(writer: &mut StubWriter) {
    let asm = &mut *writer.asm;
    let thread = &asm.vm.thread;
    let is_clean = asm.label();
    // Or a thread that cleans the card might miss the store, while this one still sees the card dirty.
    asm.full_fence();
    asm.alu_immediate(Alu::Cmp, Byte, at(SCRATCH, 0), DIRTY);
    asm.jump_if(!EQUAL, is_clean);
    asm.ret();
    asm.bind(is_clean);
    asm.store_immediate(Byte, at(SCRATCH, 0), DIRTY);
    enqueue(writer, thread.card_queue_index, thread.card_queue_buffer, Symbol::PostBarrier);
}

/// Adds the scratch register to a queue, which fills from its end, and returns.
fn enqueue(writer: &mut StubWriter, index: i32, buffer: i32, when_full: Symbol) {
    let asm = &mut *writer.asm;
    let is_full = asm.label();
    asm.push(RAX);
    asm.load(Qword, RAX, at(THREAD, index));
    asm.alu_immediate(Alu::Sub, Qword, RAX, ENTRY);
    asm.jump_if(BELOW, is_full);
    asm.store(Qword, at(THREAD, index), RAX);
    asm.alu(Alu::Add, Qword, RAX, at(THREAD, buffer));
    asm.store(Qword, at(RAX, 0), SCRATCH);
    asm.pop(RAX);
    asm.ret();
    asm.bind(is_full);
    asm.pop(RAX);
    writer.call_leaf_with_scratch(when_full);
    writer.asm.ret();
}
