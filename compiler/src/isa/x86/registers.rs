//! The registers: the general ones by their encoding, and then the vector ones.

use crate::backend::regalloc::{ByClass, Register, Registers};
use crate::facts::VmDescription;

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
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const THREAD: Register = Register(15);
pub const XMM0: Register = Register(16);
pub const XMM1: Register = Register(17);
pub const XMM2: Register = Register(18);
pub const XMM3: Register = Register(19);
pub const VECTOR_SCRATCH: Register = Register(31);

const GENERAL: Registers = 0xffff;
const VECTOR: Registers = GENERAL << XMM0.0;
pub const ALL_REGISTERS: Registers = GENERAL | VECTOR;

impl Register {
    pub fn is_vector(self) -> bool {
        self.is_in(VECTOR)
    }
}

pub const fn set_of(registers: &[Register]) -> Registers {
    match registers {
        [] => 0,
        [first, rest @ ..] => first.bit() | set_of(rest),
    }
}

pub fn allocatable(vm: &VmDescription) -> ByClass<Registers> {
    let mut reserved = set_of(&[RSP, SCRATCH, THREAD, VECTOR_SCRATCH]);
    if vm.objects.compressed_oops {
        reserved |= HEAP_BASE.bit();
    }
    if vm.conventions.preserve_frame_pointer {
        reserved |= RBP.bit();
    }
    ByClass { general: GENERAL & !reserved, float: VECTOR & !reserved }
}

/// No more than the greediest node needs.
pub fn few(allocatable: ByClass<Registers>) -> ByClass<Registers> {
    let sixth = if RBP.is_in(allocatable.general) { RBP } else { R14 };
    ByClass { general: set_of(&[RAX, RCX, RDX, RBX, R13, sixth]), float: set_of(&[XMM0, XMM1, XMM2, XMM3]) }
}
