//! Takes an `OutOfMemoryError` to the interpreter without the virtual objects, for which the heap has no room.
//!
//! No handler needs them: see `ir/handlers.rs`.

use super::*;
use crate::code::SiteKind;
use crate::isa::x86::stubs::StubKind;

impl<'a> Emitter<'a> {
    fn state_with_objects_to_drop(&self, allocated: &AllocatedNode) -> Option<StateId> {
        self.graph.state_for_errors(&self.graph[allocated.value]).filter(|&state| self.graph.has_virtual_objects(state))
    }

    pub fn allocate_in_vm(&mut self, stub: StubKind, allocated: &'a AllocatedNode) {
        let Some(state) = self.state_with_objects_to_drop(allocated) else {
            return self.call_stub_with_arguments(stub, allocated);
        };
        let stub = if stub == StubKind::NewArray { StubKind::NewArrayOrError } else { StubKind::NewInstanceOrError };
        self.call_stub_with_arguments(stub, allocated);
        let (result, action) = (allocated.output(), self.vm.deopt.action_none);
        self.asm.test_immediate(Byte, result, StubKind::ERROR_TAG);
        let failed = self.defer(move |emitter| {
            emitter.asm.alu_immediate(Alu::Sub, Qword, result, StubKind::ERROR_TAG);
            emitter.rethrow(state, allocated, result, action);
        });
        self.asm.jump_if(!EQUAL, failed);
    }

    /// For a call that has never thrown. Without a pad the VM deoptimises with all of the call's state.
    pub fn pad_for_errors(&mut self, allocated: &'a AllocatedNode) -> Option<Label> {
        let state = self.state_with_objects_to_drop(allocated)?;
        Some(self.defer(move |emitter| {
            emitter.take_exception(RAX);
            emitter.rethrow(state, allocated, RAX, emitter.vm.deopt.action_make_not_entrant);
        }))
    }

    fn rethrow(&mut self, state: StateId, allocated: &AllocatedNode, exception: Register, action: u32) {
        let debug = Some(self.debug.rethrow_info(state, allocated.snapshot(), exception));
        self.asm.load_immediate(SCRATCH, (self.vm.deopt.reason_constraint << 3 | action).into());
        self.asm.call_by_site(SiteKind::ForeignCall { target: StubKind::Trap.target(), debug });
    }
}
