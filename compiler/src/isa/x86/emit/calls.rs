//! Calls of Java methods, C functions and stubs, and polls.

use smallvec::SmallVec;

use super::*;
use crate::backend::emit::{Action, Delivery, Shared};
use crate::backend::regalloc::Registers;
use crate::backend::stubs::kernel_target;
use crate::code::{Mark, Place, SiteKind};
use crate::isa::x86::conventions::*;
use crate::isa::x86::frame::{DIMENSION_BYTES, STUB_ARGUMENT_BYTES, STUB_ARGUMENTS};
use crate::isa::x86::stubs::kernels;

/// The VM patches a call's displacement while the code runs, so that must lie within one aligned word.
const DISPLACEMENT_BYTES: u32 = 4;

impl Constrainer<'_> {
    pub(super) fn call_java(&mut self) {
        self.call(ALL_REGISTERS);
    }

    pub(super) fn call_leaf(&mut self, target: Routine) {
        match target {
            Routine::Vm(_) => self.call(C_VOLATILE),
            Routine::Kernel(kernel) => self.call(kernels::clobbered_by(kernel)),
        }
    }

    fn call(&mut self, clobbers: Registers) {
        self.constraints.hints.resize(self.node.args.len(), None);
        for (argument, place) in call_arguments(self.graph, self.node).into_iter().enumerate() {
            if let Place::Register(number) = place {
                self.prefer(argument, Register(number));
            }
        }
        self.clobber(clobbers);
        if self.node.ty != Ty::Void {
            self.output(Output::Fixed(result_register(self.node.ty)));
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn call_java(&mut self, call: Call, allocated: &'a AllocatedNode) {
        self.pass_arguments(allocated);
        let debug = self.debug.safepoint_info(allocated);
        let site = SiteKind::JavaCall { method: call.method, direct: call.dispatch != Dispatch::Found, debug };
        match call.dispatch {
            Dispatch::Static => self.call_bound(Mark::InvokeStatic, site),
            Dispatch::Direct => self.call_bound(Mark::InvokeSpecial, site),
            Dispatch::VirtualCache => self.call_by_inline_cache(Mark::InvokeVirtual, site),
            Dispatch::InterfaceCache => self.call_by_inline_cache(Mark::InvokeInterface, site),
            Dispatch::Found => {
                self.asm.load(Qword, RAX, at(METHOD, self.vm.classes.method_compiled_entry));
                self.asm.mark(Mark::InlineInvoke);
                self.asm.site(site);
                self.asm.call_indirect(RAX);
            }
        }
        if let Some(pad) = self.landing_pad(call, allocated) {
            self.asm.site(SiteKind::ExceptionHandler { pad: pad.as_offset() });
        }
        self.after_call();
        self.receive_result(allocated);
    }

    fn call_bound(&mut self, mark: Mark, site: SiteKind) {
        self.align_end_of_next(Assembler::CALL_BYTES);
        self.asm.mark(mark);
        self.asm.call_by_site(site);
    }

    fn call_by_inline_cache(&mut self, mark: Mark, site: SiteKind) {
        self.align_end_of_next(Assembler::FULL_LOAD_BYTES + Assembler::CALL_BYTES);
        self.asm.mark(mark);
        self.asm.load_full_immediate(RAX, self.vm.conventions.inline_cache_sentinel);
        self.asm.call_by_site(site);
    }

    /// For that many bytes which end in a displacement.
    fn align_end_of_next(&mut self, bytes: u32) {
        self.asm.align(DISPLACEMENT_BYTES, bytes.wrapping_neg() % DISPLACEMENT_BYTES);
    }

    /// Without one, the VM deoptimises with all of the call's state.
    fn landing_pad(&mut self, call: Call, allocated: &'a AllocatedNode) -> Option<Label> {
        match call.on_exception {
            OnException::Unwind => Some(self.defer_exit_once(Shared::UnwindPad, |emitter| {
                emitter.take_exception(RAX);
                emitter.unwind();
            })),
            OnException::Catch => Some(self.successor(allocated, 1)),
            OnException::Deoptimize => {
                let state = self.state_with_objects_to_drop(allocated)?;
                Some(self.defer_exit(move |emitter| {
                    emitter.take_exception(RAX);
                    emitter.rethrow(state, allocated, RAX, Action::Recompile);
                }))
            }
        }
    }

    pub(super) fn take_exception(&mut self, to: Register) {
        self.asm.load(Qword, to, at(THREAD, self.vm.thread.exception_oop));
        self.asm.store_immediate(Qword, at(THREAD, self.vm.thread.exception_oop), 0);
        self.asm.store_immediate(Qword, at(THREAD, self.vm.thread.exception_pc), 0);
    }

    pub(super) fn call_leaf(&mut self, target: Routine, allocated: &AllocatedNode) {
        self.pass_arguments(allocated);
        match target {
            Routine::Vm(routine) => self.asm.call_leaf(routine),
            Routine::Kernel(kernel) => self.asm.call_near(kernel_target(kernel)),
        }
        self.receive_result(allocated);
    }

    fn pass_arguments(&mut self, allocated: &AllocatedNode) {
        let mut deliveries = SmallVec::<[Delivery; 8]>::new();
        for (index, to) in call_arguments(self.graph, self.node(allocated)).into_iter().enumerate() {
            deliveries.push(Delivery { to, from: allocated.args[index], ty: self.argument_type(allocated, index) });
        }
        self.shuffle(&deliveries);
    }

    /// The callee may have left anything above an int.
    fn receive_result(&mut self, allocated: &AllocatedNode) {
        if self.node(allocated).ty == Ty::Int {
            self.asm.load(Dword, RAX, RAX);
        }
    }

    fn after_call(&mut self) {
        self.note_return_address();
        self.asm.post_call_nop();
    }
}

/// The stubs that enter the VM keep all registers, so their calls have no constraints.
impl Emitter<'_> {
    pub(super) fn call_runtime(&mut self, runtime: Runtime, allocated: &AllocatedNode) {
        let stub = match runtime {
            Runtime::NullPointer => StubKind::NullPointer,
            Runtime::DivisionByZero => StubKind::DivisionByZero,
            Runtime::IndexOutOfBounds => StubKind::IndexOutOfBounds,
            Runtime::ClassCast => StubKind::ClassCast,
            Runtime::ArrayStore => StubKind::ArrayStore,
            Runtime::NewMultiArray => return self.new_multi_array(allocated),
        };
        self.call_stub_with_arguments(stub, allocated);
    }

    fn new_multi_array(&mut self, allocated: &AllocatedNode) {
        let dimensions = allocated.args.len() - 1;
        self.store_argument(stub_argument(0), allocated, 0);
        self.asm.store_immediate(Dword, stub_argument(1), dimensions as i32);
        for dimension in 0..dimensions {
            let offset = STUB_ARGUMENT_BYTES + DIMENSION_BYTES * dimension as u32;
            self.store_argument(at(RSP, offset as i32), allocated, 1 + dimension);
        }
        self.call_stub(StubKind::NewMultiArray, allocated);
    }

    pub(super) fn call_stub_with_arguments(&mut self, stub: StubKind, allocated: &AllocatedNode) {
        for index in 0..allocated.args.len().min(STUB_ARGUMENTS) {
            self.store_argument(stub_argument(index), allocated, index);
        }
        self.call_stub(stub, allocated);
    }

    fn store_argument(&mut self, to: Memory, allocated: &AllocatedNode, index: usize) {
        self.store_location(Size::of(self.argument_type(allocated, index)), to, allocated.args[index]);
    }

    pub(super) fn call_stub(&mut self, stub: StubKind, allocated: &AllocatedNode) {
        self.call_stub_without_result(stub, allocated);
        if let Some(result) = allocated.result {
            self.asm.load(Qword, result, SCRATCH);
        }
    }

    pub(super) fn call_stub_without_result(&mut self, stub: StubKind, allocated: &AllocatedNode) {
        let debug = Some(self.debug.safepoint_info(allocated));
        self.asm.call_by_site(SiteKind::ForeignCall { target: stub.target(), debug });
        self.after_call();
    }

    pub(super) fn poll(&mut self, allocated: &AllocatedNode) {
        let debug = self.debug.safepoint_info(allocated);
        self.asm.load(Qword, SCRATCH, at(THREAD, self.vm.thread.polling_page));
        self.asm.mark(Mark::PollFar);
        self.asm.site(SiteKind::Safepoint(debug));
        self.asm.test(Dword, RAX, at(SCRATCH, 0));
    }
}

pub(super) fn stub_argument(index: usize) -> Memory {
    at(RSP, (STACK_ARGUMENT_BYTES * index as u32) as i32)
}
