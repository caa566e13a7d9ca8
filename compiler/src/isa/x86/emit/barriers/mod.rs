//! The collector's barriers. Each is emitted within the node of its access, so no safepoint can split it off.

mod card_table;
mod g1;

use super::memory::address;
use super::*;
use crate::facts::Collector;

impl<'a> Emitter<'a> {
    /// Before a reference at this address is overwritten.
    pub fn pre_barrier(&mut self, field: Memory) {
        match self.vm.heap.collector {
            Collector::CardTable => {}
            Collector::G1 => self.g1_pre_barrier(field),
        }
    }

    /// After a node has stored a reference. It needs one temporary.
    pub fn post_barrier(&mut self, access: Access, allocated: &'a AllocatedNode) {
        match self.vm.heap.collector {
            Collector::CardTable => self.mark_card(access, allocated),
            Collector::G1 => self.g1_post_barrier(access, allocated),
        }
    }

    /// After a weak reference's referent has been read.
    pub fn keep_alive_barrier(&mut self, referent: Register) {
        match self.vm.heap.collector {
            Collector::CardTable => {}
            Collector::G1 => self.g1_keep_alive(referent),
        }
    }

    /// Puts the address whose card counts in the scratch register: the object's start for a field, else the very place.
    fn load_marked_address(&mut self, access: Access, allocated: &AllocatedNode) {
        if matches!(access.alias, Alias::Field { .. }) {
            self.asm.load(Qword, SCRATCH, allocated.register(0));
        } else {
            self.asm.lea(Qword, SCRATCH, address(access, allocated));
        }
    }

    /// The card of the address in the scratch register.
    fn card(&mut self, spare: Register) -> Memory {
        self.asm.shift(Shift::Right, Qword, SCRATCH, self.vm.heap.card_shift);
        self.asm.load_immediate(spare, self.vm.heap.card_table as i64);
        indexed(spare, SCRATCH, 0, 0)
    }
}
