//! Serial and Parallel: each store of a reference dirties a card.

use super::*;

const DIRTY: i32 = 0;

impl Emitter<'_> {
    pub(super) fn mark_card(&mut self, access: Access, allocated: &AllocatedNode) {
        let done = self.asm.label();
        self.load_marked_address(access, allocated);
        let card = self.card(allocated.temporaries[0]);
        if self.vm.heap.conditional_card_mark {
            self.asm.alu_immediate(Alu::Cmp, Byte, card, DIRTY);
            self.asm.jump_if(EQUAL, done);
        }
        self.asm.store_immediate(Byte, card, DIRTY);
        self.asm.bind(done);
    }
}
