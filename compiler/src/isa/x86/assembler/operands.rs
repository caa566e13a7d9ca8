//! What instructions work on.

use std::ops::Not;

use crate::backend::buffer::Label;
use crate::backend::regalloc::Register;
use crate::ir::Ty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Size {
    pub fn of(ty: Ty) -> Self {
        if ty.bits() == 32 { Self::Dword } else { Self::Qword }
    }

    /// A scale is the base-2 logarithm of a size in bytes.
    pub fn of_scale(scale: u8) -> Self {
        [Self::Byte, Self::Word, Self::Dword, Self::Qword][usize::from(scale)]
    }

    pub fn bytes(self) -> usize {
        1 << self as usize
    }
}

/// At `base + (index << scale) + offset`.
#[derive(Clone, Copy, PartialEq)]
pub struct Memory {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u8,
    pub offset: i32,
}

pub fn at(base: Register, offset: i32) -> Memory {
    Memory { base: Some(base), index: None, scale: 0, offset }
}

pub fn indexed(base: Register, index: Register, scale: u8, offset: i32) -> Memory {
    Memory { base: Some(base), index: Some(index), scale, offset }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    /// Data in the code. No immediate may follow it.
    Data(Label),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Self::Memory(memory)
    }
}

/// A condition on the flags, by its encoding.
#[derive(Clone, Copy, PartialEq)]
pub struct ConditionCode(pub(super) u8);

pub const OVERFLOW: ConditionCode = ConditionCode(0);
pub const BELOW: ConditionCode = ConditionCode(2);
pub const EQUAL: ConditionCode = ConditionCode(4);
pub const ABOVE: ConditionCode = ConditionCode(7);
pub const SIGN: ConditionCode = ConditionCode(8);
pub const PARITY: ConditionCode = ConditionCode(10);
pub const LESS: ConditionCode = ConditionCode(12);
pub const GREATER: ConditionCode = ConditionCode(15);

impl Not for ConditionCode {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl ConditionCode {
    /// What to test after `cmp b, a` to learn whether this holds after `cmp a, b`.
    pub fn for_swapped_operands(self) -> Self {
        match self {
            EQUAL => EQUAL,
            LESS => GREATER,
            BELOW => ABOVE,
            _ => unreachable!("no test of the IR compares like that"),
        }
    }
}
