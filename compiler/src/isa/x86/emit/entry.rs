//! The ways into and out of a method's code.

use smallvec::smallvec;

use super::*;
use crate::code::{ForeignTarget, Mark, Place, VmAddress};
use crate::facts::{ClassId, Kind, Need, Symbol};
use crate::isa::x86::conventions::*;

const PAGE: u32 = 4096;
const VERIFIED_ENTRY_ALIGNMENT: u32 = 16;
/// The VM patches the barrier's immediate while the code runs.
const ENTRY_BARRIER_ALIGNMENT: u32 = 4;

impl<'a> Emitter<'a> {
    pub(in crate::isa::x86) fn enter(&mut self) {
        let facts = self.input.facts;
        let is_osr = self.input.request.osr_bci.is_some();
        let method = facts.method(self.input.request.method, Need::Incidental).expect("it was parsed");
        if is_osr {
            self.asm.mark(Mark::OsrEntry);
        } else {
            self.asm.mark(Mark::UnverifiedEntry);
            if !method.flags.is_static() {
                self.check_inline_cache();
            }
            self.asm.mark(Mark::VerifiedEntry);
        }
        self.bang_stack();
        self.asm.enter_frame(self.frame.size);
        self.entry_barrier();
        if method.flags.is_static() && !is_osr && facts.initialized(method.holder, Need::Required) != Some(true) {
            self.initialization_barrier(method.holder);
        }
    }

    /// The caller has put the cache's word in rax: a class, or from 25 on the address of a record with one.
    fn check_inline_cache(&mut self) {
        let asm = &mut self.asm;
        let receiver = JAVA_ARGUMENTS[0];
        match self.vm.conventions.inline_cache_class {
            ..0 => {
                asm.load_class_of(R11, receiver);
                asm.alu(Alu::Cmp, Qword, R11, RAX);
            }
            offset => {
                asm.load_class_word(R11, receiver);
                asm.alu(Alu::Cmp, asm.class_word_size(), R11, at(RAX, offset));
            }
        }
        asm.jump_out(Jump::If(!EQUAL), ForeignTarget::Routine(Symbol::InlineCacheMiss));
        asm.align(VERIFIED_ENTRY_ALIGNMENT, 0);
    }

    /// Touches the stack ahead, so that it overflows here and not in the VM.
    fn bang_stack(&mut self) {
        let beyond_shadow = if self.frame.largest_size > PAGE { self.frame.largest_size } else { 0 };
        for further in (0..=beyond_shadow).step_by(PAGE as usize) {
            let depth = self.vm.conventions.stack_shadow_bytes + further;
            self.asm.store(Dword, at(RSP, -(depth as i32)), RAX);
        }
    }

    fn entry_barrier(&mut self) {
        let guard = self.vm.thread.entry_guard;
        if guard == 0 {
            return self.asm.mark(Mark::FrameComplete);
        }
        self.asm.align(ENTRY_BARRIER_ALIGNMENT, 0);
        self.asm.mark(Mark::FrameComplete);
        self.asm.mark(Mark::EntryBarrierPatch);
        self.asm.alu_full_immediate(Alu::Cmp, Dword, at(THREAD, guard), 0);
        self.slow_path_if(!EQUAL, |Emitter { asm, .. }| asm.call_near(ForeignTarget::Routine(Symbol::EntryBarrier)));
    }

    /// The thread that initialises the class may have bound a call site that others use too. They must wait.
    fn initialization_barrier(&mut self, class: ClassId) {
        let layout = &self.vm.classes;
        self.asm.load_class(SCRATCH, class);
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

impl Constrainer<'_> {
    pub(super) fn parameter(&mut self, index: u16) {
        let kinds = match self.facts.method(self.request.method, Need::Incidental) {
            Some(method) if self.request.osr_bci.is_none() => method.argument_kinds(),
            // The address of what the interpreter's frame held.
            _ => smallvec![Kind::Long],
        };
        match assign_arguments(kinds.into_iter().map(Ty::of), JAVA_ARGUMENTS)[usize::from(index)] {
            Place::Register(number) => self.output(Output::Fixed(Register(number))),
            Place::Stack(offset) => self.output(Output::Incoming(offset)),
        }
    }
}

impl Emitter<'_> {
    /// The caller may have left anything above an int.
    pub(super) fn parameter(&mut self, allocated: &AllocatedNode) {
        if let Some(register) = allocated.result
            && self.node(allocated).ty == Ty::Int
        {
            self.asm.load(Dword, register, register);
        }
    }
}

impl Constrainer<'_> {
    pub(super) fn leave(&mut self) {
        if let Some(&result) = self.node.args.first() {
            self.prefer(0, result_register(self.graph[result].ty));
        }
    }
}

impl Emitter<'_> {
    pub(super) fn leave(&mut self, allocated: &AllocatedNode) {
        if let Some(&result) = allocated.args.first() {
            let ty = self.argument_type(allocated, 0);
            self.load_location(result_register(ty), result, ty);
        }
        self.asm.leave_frame(self.frame.size);
        if self.input.inlined.has_reserved_stack_access {
            self.check_reserved_stack();
        }
        self.poll_on_return();
        self.asm.ret();
    }

    /// A critical section that ran on the reserved stack gets its `StackOverflowError` now.
    fn check_reserved_stack(&mut self) {
        self.asm.alu(Alu::Cmp, Qword, RSP, at(THREAD, self.vm.thread.reserved_stack_activation));
        let overflowed = self.defer_exit(|Emitter { asm, .. }| {
            asm.push(RAX);
            asm.load(Qword, RDI, THREAD);
            asm.call_leaf(Symbol::EnableReservedStack);
            asm.pop(RAX);
            asm.load_address(SCRATCH, VmAddress::Of(Symbol::ThrowDelayedStackOverflow));
            asm.jump_indirect(SCRATCH);
        });
        self.asm.jump_if(!BELOW, overflowed);
    }

    fn poll_on_return(&mut self) {
        let thread = &self.vm.thread;
        if !self.vm.conventions.return_poll_by_watermark {
            self.asm.load(Qword, SCRATCH, at(THREAD, thread.polling_page));
            self.asm.mark(Mark::PollReturnFar);
            return self.asm.test(Dword, RAX, at(SCRATCH, 0));
        }
        let poll = self.asm.here();
        let slow = self.defer_exit(move |Emitter { asm, .. }| {
            asm.lea(Qword, SCRATCH, Operand::Data(poll));
            asm.store(Qword, at(THREAD, thread.saved_exception_pc), SCRATCH);
            asm.jump_to_routine(Symbol::ReturnPollHandler);
        });
        self.asm.mark(Mark::PollReturnFar);
        self.asm.alu(Alu::Cmp, Qword, RSP, at(THREAD, thread.polling_word));
        self.asm.jump_if(ABOVE, slow);
    }

    pub(super) fn leave_with_exception(&mut self, allocated: &AllocatedNode) {
        self.load_location(RAX, allocated.args[0], Ty::Ref);
        self.unwind();
    }

    /// The exception is in rax.
    pub(super) fn unwind(&mut self) {
        self.asm.leave_frame(self.frame.size);
        self.asm.jump_out(Jump::Always, StubKind::Unwind.target());
    }

    /// The VM tells frames apart by these addresses, so none of them may be a call's return address.
    pub(in crate::isa::x86) fn write_handlers(&mut self) {
        let asm = &mut self.asm;
        asm.breakpoint();
        asm.mark(Mark::ExceptionHandlerEntry);
        asm.call_near(StubKind::FindHandler.target());
        for mark in [Mark::DeoptHandlerEntry, Mark::DeoptMhHandlerEntry] {
            asm.breakpoint();
            asm.mark(mark);
            // Pushes its own address without touching a register.
            asm.patchable_call();
            asm.alu_immediate(Alu::Sub, Qword, at(RSP, 0), Assembler::CALL_BYTES as i32);
            asm.jump_to_routine(Symbol::DeoptUnpack);
        }
        asm.breakpoint();
    }
}
