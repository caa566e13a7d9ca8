//! Calls of Java methods, C functions and stubs, and polls.

use super::*;
use crate::code::{Mark, Place, SiteKind};
use crate::x86::stubs::StubKind;

/// The bytes of `mov rax, imm64`.
const CACHE_LOAD: u32 = 10;
const STUB_ARGUMENTS: usize = 2;

impl<'a> Emitter<'a> {
    fn pass_arguments(&mut self, placed: &Placed) {
        let types = || self.graph[placed.value].args.iter().map(|&argument| self.graph[argument].ty);
        let places = call_arguments(self.graph, &self.graph[placed.value]).into_iter().map(|argument| match argument {
            Argument::Register(register) => Place::Register(register.0),
            Argument::Stack(offset) => Place::Stack(offset),
        });
        self.shuffle(places.zip(&placed.args).zip(types()).map(|((to, &from), ty)| (to, from, ty)).collect());
    }

    fn receive_result(&mut self, placed: &Placed) {
        if self.graph[placed.value].ty == Ty::Int {
            self.asm.load(Dword, RAX, RAX);
        }
    }

    pub fn call_java(&mut self, call: Call, placed: &'a Placed) {
        self.pass_arguments(placed);
        let debug = self.safepoint_info(placed);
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
            OnException::Catch => Some(self.successor(placed, 1)),
            OnException::Deoptimize => self.pad_for_errors(placed),
        };
        pad.inspect(|pad| self.asm.site(SiteKind::ExceptionHandler { pad: pad.as_offset() }));
        self.after_call();
        self.receive_result(placed);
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

    pub fn call_leaf(&mut self, target: Routine, placed: &Placed) {
        self.pass_arguments(placed);
        match target {
            Routine::Address(address) => self.asm.call_leaf(address),
            Routine::Kernel(kernel) => self.asm.call_near(kernel.target()),
        }
        self.receive_result(placed);
    }

    pub fn call_stub(&mut self, stub: StubKind, placed: &Placed) {
        let debug = Some(self.safepoint_info(placed));
        self.asm.call_by_site(SiteKind::ForeignCall { target: stub.target(), debug });
        self.after_call();
        placed.result.inspect(|&result| self.asm.load(Qword, result, SCRATCH));
    }

    /// One jump to a stub that reaches no safepoint serves all calls of it, since the VM has to relocate each.
    pub fn way_to(&mut self, stub: StubKind) -> Label {
        if let Some(&label) = self.ways_to_stubs.get(&stub) {
            return label;
        }
        let label = self.defer(move |emitter| emitter.asm.jump_out(None, stub.target()));
        *self.ways_to_stubs.entry(stub).or_insert(label)
    }

    fn store_argument(&mut self, offset: usize, placed: &Placed, index: usize) {
        let size = Size::of(self.graph[self.graph[placed.value].args[index]].ty);
        self.store_location(size, at(RSP, offset as i32), placed.args[index]);
    }

    pub fn call_stub_with_arguments(&mut self, stub: StubKind, placed: &Placed) {
        (0..placed.args.len().min(STUB_ARGUMENTS)).for_each(|index| self.store_argument(8 * index, placed, index));
        self.call_stub(stub, placed);
    }

    pub fn call_runtime(&mut self, runtime: Runtime, placed: &Placed) {
        let stub = match runtime {
            Runtime::NullPointer => StubKind::NullPointer,
            Runtime::DivisionByZero => StubKind::DivisionByZero,
            Runtime::IndexOutOfBounds => StubKind::IndexOutOfBounds,
            Runtime::ClassCast => StubKind::ClassCast,
            Runtime::ArrayStore => StubKind::ArrayStore,
            Runtime::NewMultiArray => {
                self.store_argument(0, placed, 0);
                self.asm.store_immediate(Dword, at(RSP, 8), placed.args.len() as i32 - 1);
                (1..placed.args.len()).for_each(|index| self.store_argument(12 + 4 * index, placed, index));
                return self.call_stub(StubKind::NewMultiArray, placed);
            }
        };
        self.call_stub_with_arguments(stub, placed);
    }

    pub fn poll(&mut self, placed: &Placed) {
        let debug = self.safepoint_info(placed);
        self.asm.load(Qword, SCRATCH, at(THREAD, self.vm.thread.polling_page));
        self.asm.mark(Mark::PollFar);
        self.asm.site(SiteKind::Safepoint(debug));
        self.asm.test(Dword, RAX, at(SCRATCH, 0));
    }
}
