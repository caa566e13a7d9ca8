//! The back end for x86-64.
//!
//! r15 holds the thread and r12 the base of compressed references. r10 and xmm15 are scratch registers, which hold
//! nothing from one node to the next. An int in a register has zeros above it, so that it can serve as an index.

mod assembler;
mod barriers;
mod conventions;
mod decode;
mod emit;
mod features;
mod frame;
mod linkage;
mod lower;
mod objects;
mod registers;
mod stubs;

use assembler::{Assembler, Jump};
use features::Features;

use crate::backend::buffer::Label;
use crate::backend::frame::FrameRules;
use crate::backend::regalloc::{AllocatedNode, ByClass, Register, Registers};
use crate::backend::stubs::StubKind;
use crate::backend::{self, Isa};
use crate::code::{Code, DebugInfo, Place, SiteKind};
use crate::facts::VmDescription;
use crate::ir::{Binary, Graph, Kernel, Ty, Value};
use crate::target::Target;

type Emitter<'a> = backend::emit::Emitter<'a, X86>;
type Constrainer<'a> = backend::constraints::Constrainer<'a, X86>;

pub struct X86 {
    features: Features,
    target: Target,
}

impl X86 {
    pub fn new(vm: &VmDescription) -> Self {
        let features = Features::of(vm);
        Self { features, target: features::target(vm, features, emit::vectors::legal_operations()) }
    }
}

impl Isa for X86 {
    type Branch = Jump;
    type Assembler<'a> = Assembler<'a>;

    const FRAME_RULES: FrameRules = frame::FRAME_RULES;
    const LOOP_ALIGNMENT: u32 = 16;
    // The VM aligns a method's start to no more.
    const VECTOR_LOOP_ALIGNMENT: u32 = 32;
    const SCRATCH: Register = registers::SCRATCH;
    const VECTOR_SCRATCH: Register = registers::VECTOR_SCRATCH;
    const STUB_FRAME_SIZE: u32 = stubs::FRAME_SIZE;

    fn target(&self) -> &Target {
        &self.target
    }

    fn registers(&self, vm: &VmDescription, few: bool) -> ByClass<Registers> {
        let all = registers::allocatable(vm);
        if few { registers::few(all) } else { all }
    }

    fn assembler<'a>(&self, vm: &'a VmDescription) -> Assembler<'a> {
        Assembler::new(vm, self.features)
    }

    fn write_stub(asm: &mut Assembler, kind: StubKind) {
        stubs::write(asm, kind);
    }

    fn write_kernel(asm: &mut Assembler, kernel: Kernel) {
        stubs::kernels::write(asm, kernel);
    }

    fn lower(&self, graph: &mut Graph) {
        lower::lower(graph);
    }

    fn takes_memory(operation: Binary, ty: Ty) -> bool {
        lower::takes_memory(operation, ty)
    }

    fn constrain(constrainer: &mut Constrainer) {
        constrainer.any_node();
    }

    fn emit_node<'a>(emitter: &mut Emitter<'a>, allocated: &'a AllocatedNode) {
        emitter.any_node(allocated);
    }

    fn emit_entry(emitter: &mut Emitter) {
        emitter.enter();
    }

    fn emit_handlers(emitter: &mut Emitter) {
        emitter.write_handlers();
    }

    fn emit_move(emitter: &mut Emitter, to: Place, from: Place, ty: Ty) {
        emitter.move_between(to, from, ty);
    }

    fn emit_constant(emitter: &mut Emitter, to: Place, constant: Value) {
        emitter.put_constant(to, constant);
    }

    fn emit_trap_code(emitter: &mut Emitter, code: i64) {
        emitter.asm.load_immediate(Self::SCRATCH, code);
    }

    fn emit_stub_call(emitter: &mut Emitter, stub: StubKind, debug: DebugInfo) {
        emitter.asm.call_by_site(SiteKind::ForeignCall { target: stub.target(), debug: Some(debug) });
    }

    fn emit_stub_jump(emitter: &mut Emitter, stub: StubKind) {
        emitter.asm.jump_out(Jump::Always, stub.target());
    }

    fn emit_jump_by_chance(emitter: &mut Emitter, odds: u32, target: Label) {
        emitter.jump_by_chance(odds, target);
    }

    fn emit_end_of_vector_code(emitter: &mut Emitter) {
        emitter.end_vector_code();
    }

    fn emit_nop(emitter: &mut Emitter) {
        emitter.asm.nop();
    }

    fn fill_in_address(code: &mut [u8], address: u64) {
        assembler::replace_immediate(code, address as i64);
    }

    fn disassemble(code: &Code) -> String {
        decode::disassemble(code)
    }

    fn registers_written_by(instructions: &[u8]) -> Registers {
        decode::registers_written_by(instructions)
    }
}
