//! Serial and Parallel: each store of a reference dirties a card. G1 has such a table too.

use super::*;
use crate::code::VmAddress;
use crate::ir::Alias;

pub const DIRTY: i32 = 0;

pub struct CardTable;

impl BarrierSet for CardTable {
    fn load(&self, emitter: &mut Emitter, load: ReferenceLoad) {
        plain::load(&mut emitter.asm, load);
    }

    fn constrain_store(&self, constrainer: &mut Constrainer, _: Access, barriers: WriteBarriers) {
        if barriers.post {
            constrainer.temporaries(1);
        }
    }

    fn store(&self, emitter: &mut Emitter, access: Access, barriers: WriteBarriers, allocated: &AllocatedNode) {
        plain::store(emitter, access, allocated);
        if barriers.post {
            mark_card(&mut emitter.asm, access, allocated);
        }
    }

    fn constrain_atomic(&self, constrainer: &mut Constrainer) {
        constrainer.temporaries(1);
    }

    fn atomic(&self, emitter: &mut Emitter, atomic: Atomic, access: Access, allocated: &AllocatedNode) {
        plain::atomic(emitter, atomic, access, allocated);
        mark_card(&mut emitter.asm, access, allocated);
    }

    fn write_stub(&self, _: &mut StubWriter, _: StubKind) {}
}

fn mark_card(asm: &mut Assembler, access: Access, allocated: &AllocatedNode) {
    let done = asm.label();
    load_marked_address(asm, access, allocated);
    let card = find_card(asm, allocated.temporaries[0]);
    if asm.vm.heap.conditional_card_mark {
        asm.alu_immediate(Alu::Cmp, Byte, card, DIRTY);
        asm.jump_if(EQUAL, done);
    }
    asm.store_immediate(Byte, card, DIRTY);
    asm.bind(done);
}

/// Puts the address whose card counts in the scratch register: the object's start for a field, else the very place.
pub fn load_marked_address(asm: &mut Assembler, access: Access, allocated: &AllocatedNode) {
    if matches!(access.alias, Alias::Field { .. }) {
        asm.load(Qword, SCRATCH, allocated.register(0));
    } else {
        asm.lea(Qword, SCRATCH, address(access, allocated));
    }
}

/// The card of the address in the scratch register, which is at the sum of that register and `spare`.
pub fn find_card(asm: &mut Assembler, spare: Register) -> Memory {
    let shift = asm.vm.heap.card_shift;
    asm.shift(Shift::Right, Qword, SCRATCH, shift);
    asm.load_address(spare, VmAddress::CardTable);
    indexed(spare, SCRATCH, 0, 0)
}
