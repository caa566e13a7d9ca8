//! The code that all methods of a VM share.
//!
//! A stub that enters the VM takes its arguments from the caller's outgoing stack area, eight bytes each, keeps every
//! register but the scratch ones, and gives its result in r10.

use super::assembler::*;
use super::buffer::Label;
use super::kernels;
use super::registers::*;
use crate::backend::regalloc::{Register, Registers};
use crate::code::{DebugInfo, ForeignTarget, SiteKind, Stub};
use crate::facts::{Collector, Symbol, VmDescription};
use crate::ir::Kernel;

listed_enum! {
    pub enum StubKind {
        /// Called with `speculation << 8 | reason << 3 | action` in r10. It does not return.
        Trap,
        /// Called from a method's exception entry. It goes on at the landing pad.
        FindHandler,
        /// Jumped to with the frame popped and the exception in rax.
        Unwind,
        /// If one of these three fails, the interpreter repeats the bytecode.
        NewInstance,
        NewArray,
        /// After the class and the number of dimensions come their lengths, four bytes each.
        NewMultiArray,
        /// If the heap is full, these two give the `OutOfMemoryError`, plus [`StubKind::ERROR_TAG`].
        NewInstanceOrError,
        NewArrayOrError,
        Lock,
        Unlock,
        NullPointer,
        DivisionByZero,
        IndexOutOfBounds,
        ClassCast,
        ArrayStore,
        /// G1's barriers, with the reference or the card's address in r10.
        SatbEnqueue,
        DirtyCard,
        /// For a stress mode: asks for an array of the class in r10 that no heap has room for.
        Collect,
    }
}
use StubKind::*;

impl Kernel {
    pub fn target(self) -> ForeignTarget {
        ForeignTarget::Stub(StubKind::ALL.len() as u32 + self as u32)
    }
}

impl StubKind {
    pub const ERROR_TAG: i32 = 1;

    pub fn target(self) -> ForeignTarget {
        ForeignTarget::Stub(self as u32)
    }
}

/// rbp is saved as in any frame, and r15 may have changed on purpose.
const SAVED: Registers = ALL_REGISTERS & !(RSP.bit() | RBP.bit() | SCRATCH.bit() | THREAD.bit() | VECTOR_SCRATCH.bit());
const PROBE_LENGTH: i32 = 1 << 11;
/// As a string it takes no less room than an array of that length.
const LONG_MESSAGE_BYTES: usize = 8 * PROBE_LENGTH as usize;
const MESSAGE_BYTES: i32 = 80;
const MESSAGE: i32 = 8 * SAVED.count_ones() as i32;
const FRAME_SIZE: u32 = ((MESSAGE + MESSAGE_BYTES) as u32 + 16).next_multiple_of(16);

pub fn all_stubs(vm: &VmDescription) -> Vec<Stub> {
    let stub = |kind: StubKind| {
        let mut writer = StubWriter { asm: Assembler::new(vm), texts: Vec::new() };
        writer.write(kind);
        writer.asm.breakpoint();
        for (label, text) in writer.texts {
            writer.asm.bind(label);
            writer.asm.put(text.as_bytes());
            writer.asm.put(&[0]);
        }
        let (machine_code, sites) = writer.asm.into_buffer().finish();
        Stub { name: format!("jitserver {kind:?}"), machine_code, frame_size: FRAME_SIZE, sites }
    };
    let kernel = |kernel: Kernel| {
        let mut asm = Assembler::new(vm);
        kernels::write(&mut asm, kernel);
        let (machine_code, sites) = asm.into_buffer().finish();
        Stub { name: format!("jitserver {kernel:?}"), machine_code, frame_size: FRAME_SIZE, sites }
    };
    StubKind::ALL.iter().copied().map(stub).chain(Kernel::ALL.iter().copied().map(kernel)).collect()
}

struct StubWriter<'a> {
    asm: Assembler<'a>,
    texts: Vec<(Label, String)>,
}

fn save_area(registers: Registers) -> impl Iterator<Item = (Register, i32)> {
    Register::each(registers).zip((0..).step_by(8))
}

fn argument(index: i32) -> Memory {
    at(RSP, FRAME_SIZE as i32 + 8 * index)
}

impl StubWriter<'_> {
    fn write(&mut self, kind: StubKind) {
        match kind {
            Trap => self.trap(),
            FindHandler => self.find_handler(),
            Unwind => self.unwind(),
            NewInstance => self.allocate(Symbol::NewInstance),
            NewArray => self.allocate(Symbol::NewArray),
            NewMultiArray => self.allocate(Symbol::NewMultiArray),
            NewInstanceOrError => self.allocate_or_fail(Symbol::NewInstance, false),
            NewArrayOrError => self.allocate_or_fail(Symbol::NewArray, true),
            Lock => self.monitor(Symbol::MonitorEnter),
            Unlock => self.monitor(Symbol::MonitorExit),
            NullPointer | DivisionByZero | IndexOutOfBounds | ClassCast | ArrayStore => self.make_exception(kind),
            SatbEnqueue | DirtyCard if self.asm.vm.heap.collector != Collector::G1 => {}
            SatbEnqueue => self.satb_enqueue(),
            DirtyCard => self.dirty_card(),
            Collect => self.collect(),
        }
    }

    fn enter(&mut self, saved: Registers) {
        self.asm.enter_frame(FRAME_SIZE);
        save_area(saved).for_each(|(register, offset)| self.asm.store(Qword, at(RSP, offset), register));
    }

    fn leave(&mut self, saved: Registers) {
        save_area(saved).for_each(|(register, offset)| self.asm.load(Qword, register, at(RSP, offset)));
        self.asm.leave_frame(FRAME_SIZE);
    }

    fn load_text(&mut self, to: Register, text: &str) {
        let label = self.asm.label();
        self.texts.push((label, text.into()));
        self.asm.lea(Qword, to, Operand::Data(label));
    }

    /// The thread becomes the first argument.
    fn call_vm(&mut self, routine: Symbol, saved: Registers) {
        let asm = &mut self.asm;
        let (thread, target, after) = (&asm.vm.thread, asm.vm.address_of(routine), asm.label());
        asm.lea(Qword, SCRATCH, Operand::Data(after));
        asm.store(Qword, at(THREAD, thread.last_java_pc), SCRATCH);
        asm.store(Qword, at(THREAD, thread.last_java_fp), RBP);
        asm.store(Qword, at(THREAD, thread.last_java_sp), RSP);
        asm.load(Qword, RDI, THREAD);
        let saved_registers = save_area(saved).map(|(register, offset)| (register.0, offset as u32)).collect();
        asm.site(SiteKind::ForeignCall {
            target: ForeignTarget::Address(target),
            debug: Some(DebugInfo { saved_registers, ..DebugInfo::default() }),
        });
        asm.load_full_immediate(RAX, 0);
        asm.call_indirect(RAX);
        asm.bind(after);
        for field in [thread.last_java_sp, thread.last_java_fp, thread.last_java_pc] {
            asm.store_immediate(Qword, at(THREAD, field), 0);
        }
    }

    fn take(&mut self, field: i32) {
        self.asm.load(Qword, SCRATCH, at(THREAD, field));
        self.asm.store_immediate(Qword, at(THREAD, field), 0);
    }

    fn trap(&mut self) {
        let asm = &mut self.asm;
        asm.push(SCRATCH);
        asm.shift(Shift::Right, Qword, SCRATCH, 8);
        asm.store(Qword, at(THREAD, asm.vm.thread.pending_failed_speculation), SCRATCH);
        asm.pop(SCRATCH);
        asm.extend(Byte, false, SCRATCH, SCRATCH);
        asm.single(Single::Not, Dword, SCRATCH);
        asm.store(Dword, at(THREAD, asm.vm.thread.pending_deoptimization), SCRATCH);
        asm.jump_to_routine(Symbol::UncommonTrap);
    }

    fn find_handler(&mut self) {
        let thread = &self.asm.vm.thread;
        self.asm.store(Qword, at(RSP, 0), RDX);
        self.asm.store(Qword, at(THREAD, thread.exception_oop), RAX);
        self.asm.store(Qword, at(THREAD, thread.exception_pc), RDX);
        self.enter(0);
        self.call_vm(Symbol::HandlerForPc, 0);
        self.leave(0);
        self.asm.pop(SCRATCH);
        self.asm.jump_indirect(RAX);
    }

    fn unwind(&mut self) {
        let asm = &mut self.asm;
        asm.load(Qword, RBX, RAX);
        asm.load(Qword, RDI, THREAD);
        asm.load(Qword, RSI, at(RSP, 0));
        asm.push(RSI);
        asm.call_leaf(asm.vm.address_of(Symbol::HandlerForReturnAddress));
        asm.load(Qword, SCRATCH, RAX);
        asm.load(Qword, RAX, RBX);
        asm.pop(RDX);
        asm.pop(RDX);
        asm.jump_indirect(SCRATCH);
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

    /// An exception that is pending, such as that of `Thread.stop`, stays so. The interpreter throws it.
    fn leave_to_interpreter(&mut self) {
        let codes = &self.asm.vm.deopt;
        self.leave(SAVED);
        self.asm.load_immediate(SCRATCH, (codes.reason_constraint << 3 | codes.action_none).into());
        self.trap();
    }

    fn enter_and_allocate(&mut self, routine: Symbol, unless_out_of_memory: Label) {
        let failed = self.asm.label();
        self.enter(SAVED);
        self.try_to_allocate(routine);
        self.asm.jump_if(EQUAL, failed);
        self.jump_if_exception_pends(unless_out_of_memory);
        self.leave(SAVED);
        self.asm.ret();
        self.asm.bind(failed);
    }

    fn allocate(&mut self, routine: Symbol) {
        let interpret = self.asm.label();
        self.enter_and_allocate(routine, interpret);
        self.asm.bind(interpret);
        self.leave_to_interpreter();
    }

    fn allocate_or_fail(&mut self, routine: Symbol, is_array: bool) {
        let interpret = self.asm.label();
        if !is_array {
            // The VM also gives null for a class that is not initialised yet.
            let (layout, is_initialized) = (&self.asm.vm.classes, self.asm.label());
            self.asm.load(Qword, SCRATCH, at(RSP, 8));
            self.asm.alu_immediate(Alu::Cmp, Byte, at(SCRATCH, layout.init_state), layout.fully_initialized as i32);
            self.asm.jump_if(EQUAL, is_initialized);
            self.allocate(routine);
            self.asm.bind(is_initialized);
        }
        self.enter_and_allocate(routine, interpret);
        self.jump_if_exception_pends(interpret);
        if is_array {
            // If a short array fits, so do the virtual objects, and the interpreter knows best why the long one failed.
            self.asm.store_immediate(Dword, argument(1), PROBE_LENGTH);
            self.try_to_allocate(routine);
            self.asm.jump_if(!EQUAL, interpret);
            self.jump_if_exception_pends(interpret);
        }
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

    /// If the VM has deoptimised the caller meanwhile, the exception stays pending, and the interpreter throws it.
    /// Repeating the bytecode would not do, for it may be that of `Thread.stop`.
    fn take_new_exception(&mut self, routine: Symbol) {
        let is_deoptimized = self.asm.label();
        self.call_vm(routine, SAVED);
        self.asm.test(Dword, RAX, RAX);
        self.asm.jump_if(!EQUAL, is_deoptimized);
        self.take(self.asm.vm.thread.pending_exception);
        self.asm.bind(is_deoptimized);
    }

    fn collect(&mut self) {
        self.enter(SAVED);
        self.asm.load(Qword, RSI, SCRATCH);
        self.asm.load_immediate(RDX, 1 << 30);
        self.call_vm(Symbol::NewArray, SAVED);
        self.take(self.asm.vm.thread.object_result);
        self.leave(SAVED);
        self.asm.ret();
    }

    fn monitor(&mut self, routine: Symbol) {
        self.enter(SAVED);
        self.asm.load(Qword, RSI, argument(0));
        self.asm.load(Qword, RDX, argument(1));
        self.call_vm(routine, SAVED);
        self.leave(SAVED);
        self.asm.ret();
    }

    fn make_exception(&mut self, kind: StubKind) {
        self.enter(SAVED);
        self.asm.load(Qword, RDX, argument(0));
        self.asm.load(Qword, RCX, argument(1));
        let with_message = Symbol::ThrowWithMessage;
        let (class, routine) = match kind {
            ClassCast => ("java/lang/ClassCastException", Symbol::ThrowClassCast),
            ArrayStore => ("java/lang/ArrayStoreException", Symbol::ThrowWithClassName),
            IndexOutOfBounds => {
                self.format_index_message();
                ("java/lang/ArrayIndexOutOfBoundsException", with_message)
            }
            DivisionByZero => {
                self.load_text(RDX, "/ by zero");
                ("java/lang/ArithmeticException", with_message)
            }
            _ => {
                self.asm.clear(RDX);
                ("java/lang/NullPointerException", with_message)
            }
        };
        self.load_text(RSI, class);
        self.take_new_exception(routine);
        self.leave(SAVED);
        self.asm.ret();
    }

    fn format_index_message(&mut self) {
        self.load_text(RDX, "Index %d out of bounds for length %d");
        let asm = &mut self.asm;
        asm.lea(Qword, RDI, at(RSP, MESSAGE));
        asm.load_immediate(RSI, MESSAGE_BYTES.into());
        asm.load(Dword, RCX, argument(0));
        asm.load(Dword, R8, argument(1));
        asm.clear(RAX);
        asm.call_leaf(asm.vm.address_of(Symbol::Snprintf));
        asm.lea(Qword, RDX, at(RSP, MESSAGE));
    }

    fn satb_enqueue(&mut self) {
        let (thread, is_object) = (&self.asm.vm.thread, self.asm.label());
        self.asm.test(Qword, SCRATCH, SCRATCH);
        self.asm.jump_if(!EQUAL, is_object);
        self.asm.ret();
        self.asm.bind(is_object);
        self.enqueue(thread.satb_index, thread.satb_buffer, Symbol::PreBarrier);
    }

    fn dirty_card(&mut self) {
        let (thread, is_clean) = (&self.asm.vm.thread, self.asm.label());
        self.asm.full_fence();
        self.asm.alu_immediate(Alu::Cmp, Byte, at(SCRATCH, 0), 0);
        self.asm.jump_if(!EQUAL, is_clean);
        self.asm.ret();
        self.asm.bind(is_clean);
        self.asm.store_immediate(Byte, at(SCRATCH, 0), 0);
        self.enqueue(thread.card_queue_index, thread.card_queue_buffer, Symbol::PostBarrier);
    }

    fn enqueue(&mut self, index: i32, buffer: i32, when_full: Symbol) {
        let (asm, saved) = (&mut self.asm, SAVED & C_VOLATILE);
        let is_full = asm.label();
        asm.push(RAX);
        asm.load(Qword, RAX, at(THREAD, index));
        asm.alu_immediate(Alu::Sub, Qword, RAX, 8);
        asm.jump_if(BELOW, is_full);
        asm.store(Qword, at(THREAD, index), RAX);
        asm.alu(Alu::Add, Qword, RAX, at(THREAD, buffer));
        asm.store(Qword, at(RAX, 0), SCRATCH);
        asm.pop(RAX);
        asm.ret();
        asm.bind(is_full);
        asm.pop(RAX);
        self.enter(saved);
        self.asm.load(Qword, RDI, THREAD);
        self.asm.load(Qword, RSI, SCRATCH);
        self.asm.call_leaf(self.asm.vm.address_of(when_full));
        self.leave(saved);
        self.asm.ret();
    }
}
