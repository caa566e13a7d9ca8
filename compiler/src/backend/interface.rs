//! All that an architecture has to supply.

use std::ops::DerefMut;

use super::buffer::{Branch, Buffer, Label};
use super::constraints::Constrainer;
use super::emit::Emitter;
use super::frame::FrameRules;
use super::regalloc::{AllocatedNode, ByClass, Register, Registers};
use super::stubs::StubKind;
use crate::code::{Code, DebugInfo, Place};
use crate::facts::VmDescription;
use crate::ir::{Binary, Graph, Kernel, Ty, Value};
use crate::target::Target;

/// An instruction set, with HotSpot's conventions for it. A value of the type knows the features of one VM's processor.
pub trait Isa: Sized + Send + Sync + 'static {
    type Branch: Branch;
    type Assembler<'a>: DerefMut<Target = Buffer<Self::Branch>>;

    const FRAME_RULES: FrameRules;
    /// The bytes to which the start of a hot loop is aligned.
    const LOOP_ALIGNMENT: u32;
    /// The same for a vector loop, which is short, and loses much if it lies across two cache lines.
    const VECTOR_LOOP_ALIGNMENT: u32;
    /// A general register that holds nothing from one node to the next.
    const SCRATCH: Register;
    /// The same for vectors.
    const VECTOR_SCRATCH: Register;
    /// The frame size that the VM is told for each stub.
    const STUB_FRAME_SIZE: u32;

    fn target(&self) -> &Target;

    /// Those that the allocator may hand out. With `few`, no more than the greediest node needs.
    fn registers(&self, vm: &VmDescription, few: bool) -> ByClass<Registers>;

    fn assembler<'a>(&self, vm: &'a VmDescription) -> Self::Assembler<'a>;

    // The stubs that all methods share.

    fn write_stub(asm: &mut Self::Assembler<'_>, kind: StubKind);

    fn write_kernel(asm: &mut Self::Assembler<'_>, kernel: Kernel);

    // A method's code.

    /// Rewrites the graph so that each node has an instruction, or a sequence of them.
    fn lower(&self, graph: &mut Graph);

    /// Whether one instruction can do this with its second operand in memory.
    fn takes_memory(operation: Binary, ty: Ty) -> bool;

    /// Says what [`Self::emit_node`] needs for a node.
    fn constrain(constrainer: &mut Constrainer<Self>);

    fn emit_node<'a>(emitter: &mut Emitter<'a, Self>, allocated: &'a AllocatedNode);

    /// The entry points, and the building of the frame.
    fn emit_entry(emitter: &mut Emitter<Self>);

    /// Where the VM goes on for an exception, and after it has invalidated the code.
    fn emit_handlers(emitter: &mut Emitter<Self>);

    /// Leaves [`Self::SCRATCH`] alone, unless that is the target. Within the frame it may use [`Self::VECTOR_SCRATCH`].
    fn emit_move(emitter: &mut Emitter<Self>, to: Place, from: Place, ty: Ty);

    fn emit_constant(emitter: &mut Emitter<Self>, to: Place, constant: Value);

    /// Puts the number where [`StubKind::Trap`] takes it from.
    fn emit_trap_code(emitter: &mut Emitter<Self>, code: i64);

    fn emit_stub_call(emitter: &mut Emitter<Self>, stub: StubKind, debug: DebugInfo);

    fn emit_stub_jump(emitter: &mut Emitter<Self>, stub: StubKind);

    /// Jumps once in two to the power of `odds` times, and keeps all registers.
    fn emit_jump_by_chance(emitter: &mut Emitter<Self>, odds: u32, target: Label);

    /// Vectors have been used, none is live, and other code is about to run. It keeps all scalars.
    fn emit_end_of_vector_code(emitter: &mut Emitter<Self>);

    fn emit_nop(emitter: &mut Emitter<Self>);

    // Finished code.

    /// `code` starts at the instruction of a relocation.
    fn fill_in_address(code: &mut [u8], address: u64);

    fn disassemble(code: &Code) -> String;

    /// What a decoder finds these instructions to leave changed, apart from the stack pointer and scratch registers.
    fn registers_written_by(instructions: &[u8]) -> Registers;
}
