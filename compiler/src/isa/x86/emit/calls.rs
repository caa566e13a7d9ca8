//! Calls of Java methods, C functions and stubs, and polls.

use super::*;
use crate::code::{Mark, Place, SiteKind};
use crate::isa::x86::stubs::StubKind;

/// The bytes of `mov rax, imm64`.
const CACHE_LOAD: u32 = 10;
const STUB_ARGUMENTS: usize = 2;

impl<'a> Emitter<'a> {
    fn pass_arguments(&mut self, allocated: &AllocatedNode) {
        let types = || self.graph[allocated.value].args.iter().map(|&argument| self.graph[argument].ty);
        let places =
            call_arguments(self.graph, &self.graph[allocated.value]).into_iter().map(|argument| match argument {
                Argument::Register(register) => Place::Register(register.0),
                Argument::Stack(offset) => Place::Stack(offset),
            });
        self.shuffle(places.zip(&allocated.args).zip(types()).map(|((to, &from), ty)| (to, from, ty)).collect());
    }

    fn receive_result(&mut self, allocated: &AllocatedNode) {
        if self.graph[allocated.value].ty == Ty::Int {
            self.asm.load(Dword, RAX, RAX);
        }
    }

    pub fn call_java(&mut self, call: Call, allocated: &'a AllocatedNode) {
        self.pass_arguments(allocated);
        let debug = self.debug.safepoint_info(allocated);
        let site = SiteKind::JavaCall { method: call.method, direct: call.dispatch != Dispatch::Found, debug };
        // The VM patches the displacement while it runs, so that must be aligned.
        match call.dispatch {
            Dispatch::Static | Dispatch::Direct => {
                self.asm.align(4, 3);
                self.asm.mark(if call.dispatch == Dispatch::Static { Mark::InvokeStatic } else { Mark::InvokeSpecial });
                self.asm.call_by_site(site);
            }
            Dispatch::VirtualCache | Dispatch::InterfaceCache => {
                self.asm.align(4, (3 + CACHE_LOAD) % 4);
                self.asm.mark(if call.dispatch == Dispatch::VirtualCache {
                    Mark::InvokeVirtual
                } else {
                    Mark::InvokeInterface
                });
                self.asm.load_full_immediate(RAX, self.vm.conventions.inline_cache_sentinel);
                self.asm.call_by_site(site);
            }
            Dispatch::Found => {
                self.asm.load(Qword, RAX, at(RBX, self.vm.classes.method_compiled_entry));
                self.asm.mark(Mark::InlineInvoke);
                self.asm.site(site);
                self.asm.call_indirect(RAX);
            }
        }
        let pad = match call.on_exception {
            OnException::Unwind => Some(self.unwind_pad()),
            OnException::Catch => Some(self.successor(allocated, 1)),
            OnException::Deoptimize => self.pad_for_errors(allocated),
        };
        pad.inspect(|pad| self.asm.site(SiteKind::ExceptionHandler { pad: pad.as_offset() }));
        self.after_call();
        self.receive_result(allocated);
    }

    pub fn after_call(&mut self) {
        self.last_return = self.asm.fixed_length();
        self.asm.post_call_nop();
    }

    fn unwind_pad(&mut self) -> Label {
        let pad = self.unwind_pad.unwrap_or_else(|| {
            self.defer(|emitter| {
                emitter.take_exception(RAX);
                emitter.unwind();
            })
        });
        *self.unwind_pad.insert(pad)
    }

    pub fn take_exception(&mut self, to: Register) {
        self.asm.load(Qword, to, at(THREAD, self.vm.thread.exception_oop));
        self.asm.store_immediate(Qword, at(THREAD, self.vm.thread.exception_oop), 0);
        self.asm.store_immediate(Qword, at(THREAD, self.vm.thread.exception_pc), 0);
    }

    pub fn call_leaf(&mut self, target: Routine, allocated: &AllocatedNode) {
        self.pass_arguments(allocated);
        match target {
            Routine::Vm(routine) => self.asm.call_leaf(self.vm.address_of(routine)),
            Routine::Kernel(kernel) => self.asm.call_near(kernel.target()),
        }
        self.receive_result(allocated);
    }

    pub fn call_stub(&mut self, stub: StubKind, allocated: &AllocatedNode) {
        let debug = Some(self.debug.safepoint_info(allocated));
        self.asm.call_by_site(SiteKind::ForeignCall { target: stub.target(), debug });
        self.after_call();
        allocated.result.inspect(|&result| self.asm.load(Qword, result, SCRATCH));
    }

    /// One jump to a stub that reaches no safepoint serves all calls of it, since the VM has to relocate each.
    pub fn way_to(&mut self, stub: StubKind) -> Label {
        if let Some(&label) = self.ways_to_stubs.get(&stub) {
            return label;
        }
        let label = self.defer(move |emitter| emitter.asm.jump_out(None, stub.target()));
        *self.ways_to_stubs.entry(stub).or_insert(label)
    }

    fn store_argument(&mut self, offset: usize, allocated: &AllocatedNode, index: usize) {
        let size = Size::of(self.graph[self.graph[allocated.value].args[index]].ty);
        self.store_location(size, at(RSP, offset as i32), allocated.args[index]);
    }

    pub fn call_stub_with_arguments(&mut self, stub: StubKind, allocated: &AllocatedNode) {
        (0..allocated.args.len().min(STUB_ARGUMENTS))
            .for_each(|index| self.store_argument(8 * index, allocated, index));
        self.call_stub(stub, allocated);
    }

    pub fn call_runtime(&mut self, runtime: Runtime, allocated: &AllocatedNode) {
        let stub = match runtime {
            Runtime::NullPointer => StubKind::NullPointer,
            Runtime::DivisionByZero => StubKind::DivisionByZero,
            Runtime::IndexOutOfBounds => StubKind::IndexOutOfBounds,
            Runtime::ClassCast => StubKind::ClassCast,
            Runtime::ArrayStore => StubKind::ArrayStore,
            Runtime::NewMultiArray => {
                self.store_argument(0, allocated, 0);
                self.asm.store_immediate(Dword, at(RSP, 8), allocated.args.len() as i32 - 1);
                (1..allocated.args.len()).for_each(|index| self.store_argument(12 + 4 * index, allocated, index));
                return self.call_stub(StubKind::NewMultiArray, allocated);
            }
        };
        self.call_stub_with_arguments(stub, allocated);
    }

    pub fn poll(&mut self, allocated: &AllocatedNode) {
        let debug = self.debug.safepoint_info(allocated);
        self.asm.load(Qword, SCRATCH, at(THREAD, self.vm.thread.polling_page));
        self.asm.mark(Mark::PollFar);
        self.asm.site(SiteKind::Safepoint(debug));
        self.asm.test(Dword, RAX, at(SCRATCH, 0));
    }
}
