//! The registers, and the calling conventions.

use smallvec::SmallVec;

use crate::backend::regalloc::{ByClass, Register, Registers};
use crate::facts::VmDescription;
use crate::ir::{Dispatch, Graph, Node, Op, Ty};

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const SCRATCH: Register = Register(10);
pub const R11: Register = Register(11);
pub const HEAP_BASE: Register = Register(12);
pub const THREAD: Register = Register(15);
pub const XMM0: Register = Register(16);
pub const VECTOR_SCRATCH: Register = Register(31);

const GENERAL: Registers = 0xffff;
const VECTOR: Registers = GENERAL << XMM0.0;
pub const ALL_REGISTERS: Registers = GENERAL | VECTOR;

impl Register {
    pub fn is_vector(self) -> bool {
        self.is_in(VECTOR)
    }
}

pub const JAVA_ARGUMENTS: [Register; 6] = [RSI, RDX, RCX, R8, R9, RDI];
const C_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
const FLOAT_ARGUMENTS: u8 = 8;
/// What a C function may change: all but rbx, rsp, rbp and r12 to r15.
pub const C_VOLATILE: Registers = ALL_REGISTERS & !0xf038;

pub fn allocatable(vm: &VmDescription) -> ByClass<Registers> {
    let heap_base = if vm.objects.compressed_oops { HEAP_BASE.bit() } else { 0 };
    let frame_pointer = if vm.conventions.preserve_frame_pointer { RBP.bit() } else { 0 };
    let reserved = RSP.bit() | SCRATCH.bit() | THREAD.bit() | VECTOR_SCRATCH.bit() | heap_base | frame_pointer;
    ByClass { general: GENERAL & !reserved, float: VECTOR & !reserved }
}

/// As few as any node needs.
pub fn few(allocatable: ByClass<Registers>) -> ByClass<Registers> {
    let candidates = [RAX, RCX, RDX, RBX, RBP, Register(13), Register(14)];
    let general = candidates.into_iter().map(Register::bit).filter(|bit| allocatable.general & bit != 0).take(6);
    ByClass { general: general.sum(), float: 0b1111 << XMM0.0 }
}

/// A vector loop takes its registers from the top.
pub fn loop_register(number: usize) -> Register {
    Register(VECTOR_SCRATCH.0 - 1 - u8::try_from(number).expect("the loop was found to fit"))
}

pub fn result_register(ty: Ty) -> Register {
    if ty.is_float() { XMM0 } else { RAX }
}

#[derive(Clone, Copy)]
pub enum Argument {
    Register(Register),
    /// An offset from the caller's rsp.
    Stack(u32),
}

/// Where each argument of a call node goes.
pub fn call_arguments(graph: &Graph, node: &Node) -> SmallVec<[Argument; 8]> {
    let has_method = matches!(node.op, Op::Call(call) if call.dispatch == Dispatch::Found);
    let types = node.args[..node.args.len() - usize::from(has_method)].iter().map(|&argument| graph[argument].ty);
    let general = if matches!(node.op, Op::Call(_)) { JAVA_ARGUMENTS } else { C_ARGUMENTS };
    assign_arguments(types, general).chain(has_method.then_some(Argument::Register(RBX))).collect()
}

pub fn assign_arguments(types: impl Iterator<Item = Ty>, general: [Register; 6]) -> impl Iterator<Item = Argument> {
    let (mut general, mut vector) = (general.into_iter(), (0..FLOAT_ARGUMENTS).map(|index| Register(XMM0.0 + index)));
    let mut offsets = (0..).step_by(8);
    types.filter_map(move |ty| {
        let register = if ty.is_float() { vector.next() } else { general.next() };
        register.map(Argument::Register).or_else(|| offsets.next().map(Argument::Stack))
    })
}
