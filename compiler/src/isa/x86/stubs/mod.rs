//! The code that all methods of a VM share.
//!
//! A stub that enters the VM takes its arguments from the caller's outgoing stack area, eight bytes each, keeps every
//! register but the scratch ones, and gives its result in r10. The others take what they need in r10, and `Unwind` its
//! exception in rax.

mod allocation;
mod exceptions;
pub mod kernels;

use super::assembler::*;
use super::barriers::barrier_set;
use super::conventions::{C_VOLATILE, STACK_ARGUMENT_BYTES};
use super::linkage::LINK_BYTES;
use super::registers::*;
use crate::backend::buffer::Label;
use crate::backend::regalloc::{Register, Registers};
use crate::backend::stubs::StubKind;
use crate::code::{DebugInfo, ForeignTarget, SiteKind};
use crate::facts::Symbol;

/// rbp is saved as in any frame, and r15 may have changed on purpose.
const SAVED: Registers = ALL_REGISTERS & !set_of(&[RSP, RBP, SCRATCH, THREAD, VECTOR_SCRATCH]);
const NONE_SAVED: Registers = 0;
const WORD: i32 = 8;

/// A stub's frame holds the saved registers, and then room for an exception's message.
const MESSAGE: i32 = WORD * SAVED.count_ones() as i32;
const MESSAGE_BYTES: i32 = 80;
pub const FRAME_SIZE: u32 = ((MESSAGE + MESSAGE_BYTES) as u32 + LINK_BYTES).next_multiple_of(16);

pub fn write(asm: &mut Assembler, kind: StubKind) {
    let mut writer = StubWriter { asm, texts: Vec::new() };
    writer.write(kind);
    let texts = writer.texts;
    asm.breakpoint();
    for (label, text) in texts {
        asm.bind(label);
        asm.put(text.as_bytes());
        asm.put(&[0]);
    }
}

pub struct StubWriter<'w, 'a> {
    pub asm: &'w mut Assembler<'a>,
    /// They follow the code.
    texts: Vec<(Label, String)>,
}

/// Each register with its offset in the frame.
fn save_area(registers: Registers) -> impl Iterator<Item = (Register, i32)> {
    Register::each(registers).zip((0..).step_by(WORD as usize))
}

/// Once the frame is entered.
fn argument(index: u32) -> Memory {
    at(RSP, (FRAME_SIZE + STACK_ARGUMENT_BYTES * index) as i32)
}

impl StubWriter<'_, '_> {
    fn write(&mut self, kind: StubKind) {
        match kind {
            StubKind::Trap => self.trap(),
            StubKind::FindHandler => self.find_handler(),
            StubKind::Unwind => self.unwind(),
            StubKind::NewInstance => self.allocate(Symbol::NewInstance),
            StubKind::NewArray => self.allocate(Symbol::NewArray),
            StubKind::NewMultiArray => self.allocate(Symbol::NewMultiArray),
            StubKind::NewInstanceOrError => self.new_instance_or_error(),
            StubKind::NewArrayOrError => self.new_array_or_error(),
            StubKind::Lock => self.monitor(Symbol::MonitorEnter),
            StubKind::Unlock => self.monitor(Symbol::MonitorExit),
            StubKind::NullPointer
            | StubKind::DivisionByZero
            | StubKind::IndexOutOfBounds
            | StubKind::ClassCast
            | StubKind::ArrayStore => self.make_exception(kind),
            StubKind::SatbEnqueue | StubKind::DirtyCard => barrier_set(self.asm.vm).write_stub(self, kind),
            StubKind::Collect => self.collect(),
        }
    }

    fn enter(&mut self, saved: Registers) {
        self.asm.enter_frame(FRAME_SIZE);
        for (register, offset) in save_area(saved) {
            self.asm.store(Qword, at(RSP, offset), register);
        }
    }

    fn leave(&mut self, saved: Registers) {
        for (register, offset) in save_area(saved) {
            self.asm.load(Qword, register, at(RSP, offset));
        }
        self.asm.leave_frame(FRAME_SIZE);
    }

    fn load_text(&mut self, to: Register, text: &str) {
        let label = self.asm.label();
        self.texts.push((label, text.into()));
        self.asm.lea(Qword, to, Operand::Data(label));
    }

    /// A call at which the VM may walk the stack. The thread becomes the first argument.
    fn call_vm(&mut self, routine: Symbol, saved: Registers) {
        let asm = &mut *self.asm;
        let thread = &asm.vm.thread;
        let after = asm.label();
        asm.lea(Qword, SCRATCH, Operand::Data(after));
        asm.store(Qword, at(THREAD, thread.last_java_pc), SCRATCH);
        asm.store(Qword, at(THREAD, thread.last_java_fp), RBP);
        asm.store(Qword, at(THREAD, thread.last_java_sp), RSP);
        asm.load(Qword, RDI, THREAD);
        let saved_registers = save_area(saved).map(|(register, offset)| (register.0, offset as u32)).collect();
        let debug = Some(DebugInfo { saved_registers, ..DebugInfo::default() });
        asm.site(SiteKind::ForeignCall { target: ForeignTarget::Routine(routine), debug });
        asm.load_full_immediate(RAX, 0);
        asm.call_indirect(RAX);
        asm.bind(after);
        for field in [thread.last_java_sp, thread.last_java_fp, thread.last_java_pc] {
            asm.store_immediate(Qword, at(THREAD, field), 0);
        }
    }

    /// Calls a C function that reaches no safepoint, with the thread and r10, and keeps all other registers.
    pub fn call_leaf_with_scratch(&mut self, routine: Symbol) {
        let saved = SAVED & C_VOLATILE;
        self.enter(saved);
        self.asm.load(Qword, RDI, THREAD);
        self.asm.load(Qword, RSI, SCRATCH);
        self.asm.call_leaf(routine);
        self.leave(saved);
    }

    /// Moves a field of the thread to r10.
    fn take(&mut self, field: i32) {
        self.asm.load(Qword, SCRATCH, at(THREAD, field));
        self.asm.store_immediate(Qword, at(THREAD, field), 0);
    }

    /// Splits the trap's code into its speculation and its request, which the VM wants inverted.
    fn trap(&mut self) {
        let asm = &mut *self.asm;
        asm.push(SCRATCH);
        asm.shift(Shift::Right, Qword, SCRATCH, u8::BITS);
        asm.store(Qword, at(THREAD, asm.vm.thread.pending_failed_speculation), SCRATCH);
        asm.pop(SCRATCH);
        asm.extend(Byte, Extension::Zero, SCRATCH, SCRATCH);
        asm.single(Single::Not, Dword, SCRATCH);
        asm.store(Dword, at(THREAD, asm.vm.thread.pending_deoptimization), SCRATCH);
        asm.jump_to_routine(Symbol::UncommonTrap);
    }

    fn monitor(&mut self, routine: Symbol) {
        self.enter(SAVED);
        self.asm.load(Qword, RSI, argument(0));
        self.asm.load(Qword, RDX, argument(1));
        self.call_vm(routine, SAVED);
        self.leave(SAVED);
        self.asm.ret();
    }
}
