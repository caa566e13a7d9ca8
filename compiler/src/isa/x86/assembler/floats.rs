//! Instructions on one float or double, which is a [`Dword`] or a [`Qword`].

use super::encoding::*;
use super::*;
use crate::backend::regalloc::Register;
use crate::ir::Binary;
use crate::isa::x86::registers::*;

const MOVD_TO_VECTOR: VectorInstruction = VectorInstruction::new(Prefix::X66, Map::X0F, 0x6e);
const MOVD_FROM_VECTOR: VectorInstruction = VectorInstruction::new(Prefix::X66, Map::X0F, 0x7e);
const ROUNDSD: VectorInstruction = VectorInstruction::new(Prefix::X66, Map::X0F3A, 0x0b);
const VFMADD231: VectorInstruction = VectorInstruction::new(Prefix::X66, Map::X0F38, 0xb9);
const VCVTPS2PH: VectorInstruction = VectorInstruction::new(Prefix::X66, Map::X0F3A, 0x1d);
const VCVTPH2PS: VectorInstruction = VectorInstruction::new(Prefix::X66, Map::X0F38, 0x13);

pub(super) const SQUARE_ROOT_OPCODE: u8 = 0x51;

/// By its encoding.
#[derive(Clone, Copy)]
pub enum Rounding {
    ToNearestEven = 0,
    Down = 1,
    Up = 2,
    /// As the control register says, which in Java code is to the nearest.
    Current = 4,
}

/// The same for one number and for a vector of them.
pub(super) fn arithmetic_opcode(operation: Binary) -> u8 {
    match operation {
        Binary::Add => 0x58,
        Binary::Mul => 0x59,
        Binary::Sub => 0x5c,
        Binary::Div => 0x5e,
        _ => unreachable!("{operation:?} is for integers"),
    }
}

fn scalar(size: Size, opcode: u8) -> VectorInstruction {
    VectorInstruction::new(if size == Dword { Prefix::XF3 } else { Prefix::XF2 }, Map::X0F, opcode)
}

impl Assembler<'_> {
    pub(super) fn load_float(&mut self, size: Size, to: Register, from: Operand) {
        let operands = VectorOperands::new(to, None, from);
        match from {
            Operand::Register(from) if from.is_vector() => self.encode_vector(MOVAPS, operands),
            Operand::Register(_) => self.encode_vector(MOVD_TO_VECTOR, operands.sized(size)),
            Operand::Memory(_) | Operand::Data(_) => self.encode_vector(scalar(size, 0x10), operands),
        }
    }

    pub(super) fn move_from_vector(&mut self, size: Size, to: Register, from: Register) {
        self.encode_vector(MOVD_FROM_VECTOR, VectorOperands::new(from, None, to).sized(size));
    }

    pub(super) fn store_float(&mut self, size: Size, to: Memory, from: Register) {
        self.encode_vector(scalar(size, 0x11), VectorOperands::new(from, None, to));
    }

    /// `to = a op b`, also where only the two-address form exists. May use the scratch vector register.
    fn three_address(&mut self, instruction: VectorInstruction, to: Register, a: Register, b: Operand) {
        if self.features.avx {
            return self.encode_vector(instruction, VectorOperands::new(to, Some(a), b));
        }
        let work = if b == to.into() && a != to { VECTOR_SCRATCH } else { to };
        self.mov(Qword, work, a);
        self.encode_vector(instruction, VectorOperands::new(work, Some(work), b));
        self.mov(Qword, to, work);
    }

    /// Both sources are one register, so the instruction's bytes come last, and an immediate may follow.
    fn float_unary(&mut self, instruction: VectorInstruction, to: Register, from: Register) {
        self.three_address(instruction, to, from, from.into());
    }

    /// May use the scratch vector register.
    pub fn float_arithmetic(&mut self, operation: Binary, size: Size, to: Register, a: Register, b: Operand) {
        self.three_address(scalar(size, arithmetic_opcode(operation)), to, a, b);
    }

    /// The mask is not in `to`.
    pub fn float_and(&mut self, to: Register, from: Register, mask: Register) {
        self.three_address(ANDPS, to, from, mask.into());
    }

    /// The mask is not in `to`.
    pub fn float_xor(&mut self, to: Register, from: Register, mask: Register) {
        self.three_address(XORPS, to, from, mask.into());
    }

    pub fn square_root(&mut self, size: Size, to: Register, from: Register) {
        self.float_unary(scalar(size, SQUARE_ROOT_OPCODE), to, from);
    }

    pub fn round_double(&mut self, rounding: Rounding, to: Register, from: Register) {
        self.float_unary(ROUNDSD, to, from);
        self.put(&[rounding as u8]);
    }

    /// `sum += a * b`.
    pub fn fused_multiply_add(&mut self, size: Size, sum: Register, a: Register, b: Register) {
        self.encode_vex(VFMADD231, VectorOperands::new(sum, Some(a), b).sized(size));
    }

    /// Sets the flags as for unsigned integers. NaN sets those for "below", "equal" and parity.
    pub fn compare_floats(&mut self, size: Size, a: Register, b: impl Into<Operand>) {
        let prefix = if size == Dword { Prefix::None } else { Prefix::X66 };
        self.encode_vector(VectorInstruction::new(prefix, Map::X0F, 0x2e), VectorOperands::new(a, None, b));
    }

    /// From a float to a double, or back.
    pub fn change_precision(&mut self, from_size: Size, to: Register, from: Register) {
        self.float_unary(scalar(from_size, 0x5a), to, from);
    }

    pub fn integer_to_float(&mut self, float: Size, integer: Size, to: Register, from: Register) {
        self.encode_vector(scalar(float, 0x2a), VectorOperands::new(to, Some(to), from).sized(integer));
    }

    /// Rounds towards zero, and gives the least integer for all that does not fit.
    pub fn float_to_integer(&mut self, float: Size, integer: Size, to: Register, from: Register) {
        self.encode_vector(scalar(float, 0x2c), VectorOperands::new(to, None, from).sized(integer));
    }

    pub fn float_to_half(&mut self, to: Register, from: Register) {
        self.encode_vex(VCVTPS2PH, VectorOperands::new(from, None, to));
        self.put(&[Rounding::Current as u8]);
    }

    pub fn half_to_float(&mut self, to: Register, from: Register) {
        self.encode_vex(VCVTPH2PS, VectorOperands::new(to, None, from));
    }
}
