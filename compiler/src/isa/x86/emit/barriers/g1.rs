//! G1. While it marks, it must hear of each reference that is overwritten, so that it sees a snapshot of the heap at the
//! beginning (SATB). And it must hear of each card that may lead from an old region into another.

use super::*;
use crate::isa::x86::stubs::StubKind;

impl<'a> Emitter<'a> {
    pub(super) fn g1_pre_barrier(&mut self, field: Memory) {
        self.enqueue_while_marking(move |asm| {
            asm.load(asm.reference_size(), SCRATCH, field);
            asm.decode(SCRATCH);
        });
    }

    pub(super) fn g1_keep_alive(&mut self, referent: Register) {
        self.enqueue_while_marking(move |asm| asm.load(Qword, SCRATCH, referent));
    }

    /// For the reference that `fetch` puts in the scratch register.
    fn enqueue_while_marking(&mut self, fetch: impl FnOnce(&mut Assembler) + 'a) {
        self.asm.alu_immediate(Alu::Cmp, Byte, at(THREAD, self.vm.thread.satb_active), 0);
        let stub = self.way_to(StubKind::SatbEnqueue);
        self.slow_path_if(!EQUAL, move |Emitter { asm, .. }| {
            fetch(asm);
            asm.call(stub);
        });
    }

    /// The stored value must be in a register.
    pub(super) fn g1_post_barrier(&mut self, access: Access, allocated: &'a AllocatedNode) {
        let heap = &self.vm.heap;
        let spare = allocated.temporaries[0];
        let value = allocated.register(access.operands());
        let done = self.asm.label();
        self.load_marked_address(access, allocated);

        // Nothing is to do within one region, or for null.
        self.asm.load(Qword, spare, value);
        self.asm.alu(Alu::Xor, Qword, spare, SCRATCH);
        self.asm.shift(Shift::Right, Qword, spare, heap.region_shift);
        self.asm.jump_if(EQUAL, done);
        if !self.graph[self.graph[allocated.value].args[access.operands()]].stamp.is_non_null() {
            self.asm.test(Qword, value, value);
            self.asm.jump_if(EQUAL, done);
        }

        let card = self.card(spare);
        self.asm.alu_immediate(Alu::Cmp, Byte, card, heap.young_card as i32);
        let stub = self.way_to(StubKind::DirtyCard);
        self.slow_path_if(!EQUAL, move |Emitter { asm, .. }| {
            asm.alu(Alu::Add, Qword, SCRATCH, spare);
            asm.call(stub);
        });
        self.asm.bind(done);
    }
}
