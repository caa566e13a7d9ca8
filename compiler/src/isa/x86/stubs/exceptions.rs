//! The stubs that make exceptions, and that find where one goes. The VM has an exception in rax and its pc in rdx.

use super::*;

impl StubWriter<'_, '_> {
    pub(super) fn find_handler(&mut self) {
        let thread = &self.asm.vm.thread;
        // To the VM this must look like a call from where the exception came.
        self.asm.store(Qword, at(RSP, 0), RDX);
        self.asm.store(Qword, at(THREAD, thread.exception_oop), RAX);
        self.asm.store(Qword, at(THREAD, thread.exception_pc), RDX);
        self.enter(NONE_SAVED);
        self.call_vm(Symbol::HandlerForPc, NONE_SAVED);
        self.leave(NONE_SAVED);
        self.asm.pop(SCRATCH);
        self.asm.jump_indirect(RAX);
    }

    pub(super) fn unwind(&mut self) {
        let asm = &mut *self.asm;
        let kept_by_c = RBX;
        asm.load(Qword, kept_by_c, RAX);
        asm.load(Qword, RDI, THREAD);
        asm.load(Qword, RSI, at(RSP, 0));
        // This aligns the stack.
        asm.push(RSI);
        asm.call_leaf(Symbol::HandlerForReturnAddress);
        asm.load(Qword, SCRATCH, RAX);
        asm.load(Qword, RAX, kept_by_c);
        asm.pop(RDX);
        asm.pop(RDX);
        asm.jump_indirect(SCRATCH);
    }

    /// The VM takes the name of the exception's class, and then a message or the classes to name in one.
    pub(super) fn make_exception(&mut self, kind: StubKind) {
        self.enter(SAVED);
        self.asm.load(Qword, RDX, argument(0));
        self.asm.load(Qword, RCX, argument(1));
        let (class, routine) = match kind {
            StubKind::ClassCast => ("java/lang/ClassCastException", Symbol::ThrowClassCast),
            StubKind::ArrayStore => ("java/lang/ArrayStoreException", Symbol::ThrowWithClassName),
            StubKind::IndexOutOfBounds => {
                self.format_index_message();
                ("java/lang/ArrayIndexOutOfBoundsException", Symbol::ThrowWithMessage)
            }
            StubKind::DivisionByZero => {
                self.load_text(RDX, "/ by zero");
                ("java/lang/ArithmeticException", Symbol::ThrowWithMessage)
            }
            StubKind::NullPointer => {
                self.asm.clear(RDX);
                ("java/lang/NullPointerException", Symbol::ThrowWithMessage)
            }
            _ => unreachable!("{kind:?} makes no exception"),
        };
        self.load_text(RSI, class);
        self.take_new_exception(routine);
        self.leave(SAVED);
        self.asm.ret();
    }

    /// If the VM has deoptimised the caller meanwhile, the exception stays pending, and the interpreter throws it.
    /// Repeating the bytecode would not do, for it may be that of `Thread.stop`.
    pub(super) fn take_new_exception(&mut self, routine: Symbol) {
        let is_deoptimized = self.asm.label();
        self.call_vm(routine, SAVED);
        self.asm.test(Dword, RAX, RAX);
        self.asm.jump_if(!EQUAL, is_deoptimized);
        self.take(self.asm.vm.thread.pending_exception);
        self.asm.bind(is_deoptimized);
    }

    /// Leaves its address in rdx.
    fn format_index_message(&mut self) {
        self.load_text(RDX, "Index %d out of bounds for length %d");
        let asm = &mut *self.asm;
        asm.lea(Qword, RDI, at(RSP, MESSAGE));
        asm.load_immediate(RSI, MESSAGE_BYTES.into());
        asm.load(Dword, RCX, argument(0));
        asm.load(Dword, R8, argument(1));
        // A function of variable arity takes the count of its floats there.
        asm.clear(RAX);
        asm.call_leaf(Symbol::Snprintf);
        asm.lea(Qword, RDX, at(RSP, MESSAGE));
    }
}
