//! The stubs that have the VM allocate.

use super::*;
use crate::backend::emit::{Action, trap_request};
use crate::ir::Reason;

/// The length of the short array that tells whether the heap is really full.
const PROBE_LENGTH: i32 = 1 << 11;
/// As a string it takes no less room than an array of that length.
const LONG_MESSAGE_BYTES: usize = 8 * PROBE_LENGTH as usize;
const HUGE_LENGTH: i64 = 1 << 30;

impl StubWriter<'_, '_> {
    pub(super) fn allocate(&mut self, routine: Symbol) {
        let interpret = self.asm.label();
        self.return_if_allocated(routine, interpret);
        self.asm.bind(interpret);
        self.leave_to_interpreter();
    }

    pub(super) fn new_instance_or_error(&mut self) {
        // The VM also gives null for a class that is not initialised yet.
        let layout = &self.asm.vm.classes;
        let is_initialized = self.asm.label();
        let class_before_frame = at(RSP, WORD);
        self.asm.load(Qword, SCRATCH, class_before_frame);
        self.asm.alu_immediate(Alu::Cmp, Byte, at(SCRATCH, layout.init_state), layout.fully_initialized as i32);
        self.asm.jump_if(EQUAL, is_initialized);
        self.allocate(Symbol::NewInstance);
        self.asm.bind(is_initialized);

        let interpret = self.asm.label();
        self.return_if_allocated(Symbol::NewInstance, interpret);
        self.jump_if_exception_pends(interpret);
        self.return_error(interpret);
    }

    pub(super) fn new_array_or_error(&mut self) {
        let interpret = self.asm.label();
        self.return_if_allocated(Symbol::NewArray, interpret);
        self.jump_if_exception_pends(interpret);

        // If a short array fits, so do the virtual objects, and the interpreter knows best why the long one failed.
        self.asm.store_immediate(Dword, argument(1), PROBE_LENGTH);
        self.try_to_allocate(Symbol::NewArray);
        self.asm.jump_if(!EQUAL, interpret);
        self.jump_if_exception_pends(interpret);
        self.return_error(interpret);
    }

    pub(super) fn collect(&mut self) {
        self.enter(SAVED);
        self.asm.load(Qword, RSI, SCRATCH);
        self.asm.load_immediate(RDX, HUGE_LENGTH);
        self.call_vm(Symbol::NewArray, SAVED);
        self.take(self.asm.vm.thread.object_result);
        self.leave(SAVED);
        self.asm.ret();
    }

    /// Enters the frame. Goes on after this if the VM gave null, and at the label if it gave an exception too.
    fn return_if_allocated(&mut self, routine: Symbol, has_exception: Label) {
        let failed = self.asm.label();
        self.enter(SAVED);
        self.try_to_allocate(routine);
        self.asm.jump_if(EQUAL, failed);
        self.jump_if_exception_pends(has_exception);
        self.leave(SAVED);
        self.asm.ret();
        self.asm.bind(failed);
    }

    /// Leaves the object in r10, and the flags as a test of it sets them.
    fn try_to_allocate(&mut self, routine: Symbol) {
        self.asm.load(Qword, RSI, argument(0));
        self.asm.load(Dword, RDX, argument(1));
        self.asm.lea(Qword, RCX, argument(2));
        // 17 and 21 leave this as it is for a class that is not initialised, and C1 leaves an exception there.
        self.asm.store_immediate(Qword, at(THREAD, self.asm.vm.thread.object_result), 0);
        self.call_vm(routine, SAVED);
        self.take(self.asm.vm.thread.object_result);
        self.asm.test(Qword, SCRATCH, SCRATCH);
    }

    fn jump_if_exception_pends(&mut self, target: Label) {
        self.asm.alu_immediate(Alu::Cmp, Qword, at(THREAD, self.asm.vm.thread.pending_exception), 0);
        self.asm.jump_if(!EQUAL, target);
    }

    /// Ends the stub, and binds its way to the interpreter.
    fn return_error(&mut self, interpret: Label) {
        // So far the VM has kept the failures to itself. It reports one, as for `-XX:+ExitOnOutOfMemoryError`, when it
        // has no room for a message.
        self.make_error(&" ".repeat(LONG_MESSAGE_BYTES));
        self.jump_if_exception_pends(interpret);
        self.make_error("Java heap space");
        self.asm.alu_immediate(Alu::Add, Qword, SCRATCH, StubKind::ERROR_TAG);
        self.leave(SAVED);
        self.asm.ret();
        self.asm.bind(interpret);
        self.leave_to_interpreter();
    }

    fn make_error(&mut self, message: &str) {
        self.load_text(RSI, "java/lang/OutOfMemoryError");
        self.load_text(RDX, message);
        self.take_new_exception(Symbol::ThrowWithMessage);
    }

    /// An exception that is pending, such as that of `Thread.stop`, stays so. The interpreter throws it.
    fn leave_to_interpreter(&mut self) {
        self.leave(SAVED);
        self.asm.load_immediate(SCRATCH, trap_request(&self.asm.vm.deopt, Reason::Constraint, Action::Keep));
        self.trap();
    }
}
