//! The ways into and out of a method's code.

use super::*;
use crate::code::{ForeignTarget, Mark};
use crate::facts::{Need, Symbol};
use crate::isa::x86::stubs::StubKind;

const PAGE: u32 = 4096;

impl<'a> Emitter<'a> {
    pub fn enter(&mut self) {
        let (input, conventions) = (self.input, &self.vm.conventions);
        let method = input.facts.method(input.request.method, Need::Incidental).expect("it was parsed");
        if input.request.osr_bci.is_some() {
            self.asm.mark(Mark::OsrEntry);
        } else {
            self.asm.mark(Mark::UnverifiedEntry);
            if !method.flags.is_static() {
                self.check_inline_cache();
            }
            self.asm.mark(Mark::VerifiedEntry);
        }
        let beyond_shadow = if self.frame.largest_size > PAGE { self.frame.largest_size } else { 0 };
        for below in (0..=beyond_shadow).step_by(PAGE as usize) {
            self.asm.store(Dword, at(RSP, -((conventions.stack_shadow_bytes + below) as i32)), RAX);
        }
        self.asm.enter_frame(self.frame.size);
        self.entry_barrier();
        // The initialising thread may have bound a call site that others use too.
        if method.flags.is_static()
            && input.request.osr_bci.is_none()
            && input.facts.initialized(method.holder, Need::Required) != Some(true)
        {
            let layout = &self.vm.classes;
            self.asm.load_class(SCRATCH, method.holder);
            self.asm.alu_immediate(Alu::Cmp, Byte, at(SCRATCH, layout.init_state), layout.fully_initialized as i32);
            self.slow_path_if(!EQUAL, move |Emitter { asm, frame, .. }| {
                let is_initializer = asm.label();
                asm.alu(Alu::Cmp, Qword, THREAD, at(SCRATCH, layout.init_thread));
                asm.jump_if(EQUAL, is_initializer);
                asm.leave_frame(frame.size);
                asm.jump_to_routine(Symbol::HandleWrongMethod);
                asm.bind(is_initializer);
            });
        }
    }

    fn check_inline_cache(&mut self) {
        let (asm, receiver) = (&mut self.asm, JAVA_ARGUMENTS[0]);
        match self.vm.conventions.inline_cache_class {
            ..0 => {
                asm.load_class_of(R11, receiver);
                asm.alu(Alu::Cmp, Qword, R11, RAX);
            }
            offset => {
                asm.load_class_word(R11, receiver);
                asm.alu(Alu::Cmp, if self.vm.objects.compressed_classes { Dword } else { Qword }, R11, at(RAX, offset));
            }
        }
        asm.jump_out(Some(!EQUAL), ForeignTarget::Address(self.vm.address_of(Symbol::InlineCacheMiss)));
        asm.align(16, 0);
    }

    fn entry_barrier(&mut self) {
        let guard = self.vm.thread.entry_guard;
        if guard == 0 {
            return self.asm.mark(Mark::FrameComplete);
        }
        self.asm.align(4, 0);
        self.asm.mark(Mark::FrameComplete);
        self.asm.mark(Mark::EntryBarrierPatch);
        self.asm.put(&[0x41, 0x81, 0x7f, guard as u8, 0, 0, 0, 0]);
        self.slow_path_if(!EQUAL, |Emitter { asm, vm, .. }| {
            asm.call_near(ForeignTarget::Address(vm.address_of(Symbol::EntryBarrier)));
        });
    }

    pub fn leave(&mut self, allocated: &AllocatedNode) {
        if let Some(&result) = self.graph[allocated.value].args.first() {
            self.load_location(result_register(self.graph[result].ty), allocated.args[0], self.graph[result].ty);
        }
        let thread = &self.vm.thread;
        self.asm.leave_frame(self.frame.size);
        if self.input.inlined.has_reserved_stack_access {
            self.check_reserved_stack();
        }
        if self.vm.conventions.return_poll_by_watermark {
            let poll = self.asm.here();
            let slow = self.defer(move |Emitter { asm, .. }| {
                asm.lea(Qword, SCRATCH, Operand::Data(poll));
                asm.store(Qword, at(THREAD, thread.saved_exception_pc), SCRATCH);
                asm.jump_to_routine(Symbol::ReturnPollHandler);
            });
            self.asm.mark(Mark::PollReturnFar);
            self.asm.alu(Alu::Cmp, Qword, RSP, at(THREAD, thread.polling_word));
            self.asm.jump_if(ABOVE, slow);
        } else {
            self.asm.load(Qword, SCRATCH, at(THREAD, thread.polling_page));
            self.asm.mark(Mark::PollReturnFar);
            self.asm.test(Dword, RAX, at(SCRATCH, 0));
        }
        self.asm.ret();
    }

    /// A critical section that ran on the reserved stack gets its `StackOverflowError` now.
    fn check_reserved_stack(&mut self) {
        self.asm.alu(Alu::Cmp, Qword, RSP, at(THREAD, self.vm.thread.reserved_stack_activation));
        let overflowed = self.defer(|Emitter { asm, vm, .. }| {
            asm.push(RAX);
            asm.load(Qword, RDI, THREAD);
            asm.call_leaf(vm.address_of(Symbol::EnableReservedStack));
            asm.pop(RAX);
            asm.load_immediate(SCRATCH, vm.address_of(Symbol::ThrowDelayedStackOverflow) as i64);
            asm.jump_indirect(SCRATCH);
        });
        self.asm.jump_if(!BELOW, overflowed);
    }

    /// The exception is in rax.
    pub fn unwind(&mut self) {
        self.asm.leave_frame(self.frame.size);
        self.asm.jump_out(None, StubKind::Unwind.target());
    }

    /// The VM tells frames apart by these addresses, so none of them may be a call's return address.
    pub fn write_handlers(&mut self) {
        let asm = &mut self.asm;
        asm.breakpoint();
        asm.mark(Mark::ExceptionHandlerEntry);
        asm.call_near(StubKind::FindHandler.target());
        for mark in [Mark::DeoptHandlerEntry, Mark::DeoptMhHandlerEntry] {
            asm.breakpoint();
            asm.mark(mark);
            // Pushes its own address without touching a register.
            asm.put(&[0xe8, 0, 0, 0, 0]);
            asm.alu_immediate(Alu::Sub, Qword, at(RSP, 0), 5);
            asm.jump_to_routine(Symbol::DeoptUnpack);
        }
        asm.breakpoint();
    }
}
