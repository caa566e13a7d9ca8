//! Code for the stress modes.

use super::*;
use crate::backend::emit::Shared;
use crate::facts::{Kind, Symbol};

/// Mixes the bits of the time stamp counter, of which the low ones may be coarse.
const GOLDEN_RATIO: u32 = 0x9e37_79b9;
/// The first argument of the VM's `vm_message`.
const IS_FATAL: i64 = 1;

impl<'a> Emitter<'a> {
    /// The time stamp counter is the dice.
    pub(in crate::isa::x86) fn jump_by_chance(&mut self, odds: u32, target: Label) {
        let asm = &mut self.asm;
        asm.push(RAX);
        asm.push(RDX);
        asm.read_time_stamp();
        asm.load_immediate(RDX, GOLDEN_RATIO.into());
        asm.multiply(Dword, RAX, RDX);
        asm.shift(Shift::Right, Dword, RAX, u32::BITS - odds);
        asm.pop(RDX);
        asm.pop(RAX);
        asm.jump_if(EQUAL, target);
    }

    pub(super) fn test_belief(&mut self, predicate: Predicate, belief: Belief, allocated: &'a AllocatedNode) {
        let fails = self.defer_exit_once(Shared::Complaint(belief), move |emitter| emitter.complain(belief));
        self.jump_unless(predicate, allocated, fails);
    }

    /// Has the VM report a fatal error.
    fn complain(&mut self, belief: Belief) {
        self.load_text(RSI, "%s");
        self.load_text(RDX, &self.complaint(belief));
        self.asm.load_immediate(RDI, IS_FATAL);
        if self.vm.has(Symbol::VmMessage) {
            self.asm.call_leaf(Symbol::VmMessage);
        }
        self.asm.breakpoint();
    }

    fn load_text(&mut self, to: Register, text: &str) {
        let label = self.add_bytes(format!("{text}\0").into_bytes());
        self.asm.lea(Qword, to, Operand::Data(label));
    }

    pub(super) fn collect_garbage(&mut self, allocated: &AllocatedNode) {
        self.asm.load_class(SCRATCH, self.input.facts.array_class(Kind::Long));
        self.call_stub_without_result(StubKind::Collect, allocated);
    }
}
