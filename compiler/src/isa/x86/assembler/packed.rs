//! Instructions on whole vectors: of 32 bytes if `is_long`, which takes AVX2, and else of 16.
//!
//! The constants have the names of Intel's manual. A scale is the base-2 logarithm of a lane's bytes.

use super::encoding::*;
use super::floats::{SQUARE_ROOT_OPCODE, arithmetic_opcode};
use super::*;
use crate::backend::regalloc::Register;
use crate::ir::Binary;

const fn on_floats(opcode: u8) -> VectorInstruction {
    VectorInstruction::new(Prefix::None, Map::X0F, opcode)
}

const fn on_integers(map: Map, opcode: u8) -> VectorInstruction {
    VectorInstruction::new(Prefix::X66, map, opcode)
}

pub const MOVAPS: VectorInstruction = on_floats(0x28);
pub const MOVDQU: VectorInstruction = VectorInstruction::new(Prefix::XF3, Map::X0F, 0x6f);
const MOVUPS_TO_MEMORY: VectorInstruction = on_floats(0x11);
pub const ANDPS: VectorInstruction = on_floats(0x54);
pub const XORPS: VectorInstruction = on_floats(0x57);
pub const CVTDQ2PS: VectorInstruction = on_floats(0x5b);

pub const PAND: VectorInstruction = on_integers(Map::X0F, 0xdb);
pub const POR: VectorInstruction = on_integers(Map::X0F, 0xeb);
pub const PXOR: VectorInstruction = on_integers(Map::X0F, 0xef);
pub const PMULLW: VectorInstruction = on_integers(Map::X0F, 0xd5);
pub const PMULLD: VectorInstruction = on_integers(Map::X0F38, 0x40);
pub const PMINSD: VectorInstruction = on_integers(Map::X0F38, 0x39);
pub const PMAXSD: VectorInstruction = on_integers(Map::X0F38, 0x3d);
pub const PABSD: VectorInstruction = on_integers(Map::X0F38, 0x1e);
pub const PADDUSW: VectorInstruction = on_integers(Map::X0F, 0xdd);
pub const PACKUSWB: VectorInstruction = on_integers(Map::X0F, 0x67);
pub const PUNPCKLBW: VectorInstruction = on_integers(Map::X0F, 0x60);
const PUNPCKLWD: VectorInstruction = on_integers(Map::X0F, 0x61);
/// Gathers the sign of each byte in a general register.
pub const PMOVMSKB: VectorInstruction = on_integers(Map::X0F, 0xd7);
const PSHUFD: VectorInstruction = on_integers(Map::X0F, 0x70);
const VEXTRACTI128: VectorInstruction = on_integers(Map::X0F3A, 0x39);

pub fn padd(scale: u8) -> VectorInstruction {
    on_integers(Map::X0F, [0xfc, 0xfd, 0xfe, 0xd4][usize::from(scale)])
}

pub fn psub(scale: u8) -> VectorInstruction {
    on_integers(Map::X0F, [0xf8, 0xf9, 0xfa, 0xfb][usize::from(scale)])
}

/// For lanes of up to four bytes.
pub fn pcmpeq(scale: u8) -> VectorInstruction {
    on_integers(Map::X0F, [0x74, 0x75, 0x76][usize::from(scale)])
}

/// `pmovsx` or `pmovzx`, from lanes of one scale to those of a larger one.
pub fn pmov_extending(extension: Extension, from: u8, to: u8) -> VectorInstruction {
    let first = if extension == Extension::Sign { 0x20 } else { 0x30 };
    let to_next_size = first + [0, 3, 5][usize::from(from)];
    on_integers(Map::X0F38, to_next_size + to - from - 1)
}

fn on_floats_of_scale(scale: u8, opcode: u8) -> VectorInstruction {
    VectorInstruction::new(if scale == 3 { Prefix::X66 } else { Prefix::None }, Map::X0F, opcode)
}

/// `addps`, `divpd` and the like.
pub fn packed_float_arithmetic(operation: Binary, scale: u8) -> VectorInstruction {
    on_floats_of_scale(scale, arithmetic_opcode(operation))
}

pub fn packed_square_root(scale: u8) -> VectorInstruction {
    on_floats_of_scale(scale, SQUARE_ROOT_OPCODE)
}

impl Assembler<'_> {
    /// `operand` is not `to` unless `first` is too.
    pub fn packed(
        &mut self,
        instruction: VectorInstruction,
        is_long: bool,
        to: Register,
        first: Option<Register>,
        operand: impl Into<Operand>,
    ) {
        if let Some(first) = first
            && !self.features.avx
        {
            self.mov(Qword, to, first);
        }
        self.encode_vector(instruction, VectorOperands { is_long, ..VectorOperands::new(to, first, operand) });
    }

    /// The memory need not be aligned.
    pub fn store_vector(&mut self, is_long: bool, to: Memory, from: Register) {
        self.packed(MOVUPS_TO_MEMORY, is_long, from, None, to);
    }

    pub fn clear_vector(&mut self, register: Register) {
        self.packed(XORPS, false, register, Some(register), register);
    }

    /// For lanes of at least two bytes. Those of eight have no signed shift.
    pub fn shift_lanes(&mut self, shift: Shift, scale: u8, is_long: bool, to: Register, from: Register, count: u8) {
        let instruction = on_integers(Map::X0F, 0x70 + scale);
        let opcode_extension = Register(match shift {
            Shift::Right => 2,
            Shift::SignedRight => 4,
            Shift::Left => 6,
            Shift::Rotate => unreachable!("lanes do not rotate without AVX-512"),
        });
        if self.features.avx {
            let operands = VectorOperands::new(opcode_extension, Some(to), from);
            self.encode_vex(instruction, VectorOperands { is_long, ..operands });
        } else {
            self.mov(Qword, to, from);
            self.encode_vector(instruction, VectorOperands::new(opcode_extension, None, to));
        }
        self.put(&[count]);
    }

    /// `pshufd` on 16 bytes: each int of the result is the one of `from` that `order` names.
    pub fn shuffle_ints(&mut self, to: Register, from: Register, order: [u8; 4]) {
        self.packed(PSHUFD, false, to, None, from);
        self.put(&[order[0] | order[1] << 2 | order[2] << 4 | order[3] << 6]);
    }

    /// Of a vector of 32 bytes.
    pub fn extract_upper_half(&mut self, to: Register, from: Register) {
        self.packed(VEXTRACTI128, true, from, None, to);
        self.put(&[1]);
    }

    /// Copies the first lane to all others.
    pub fn fill_lanes(&mut self, scale: u8, is_long: bool, register: Register) {
        if self.features.avx2 {
            let vpbroadcast = on_integers(Map::X0F38, [0x78, 0x79, 0x58, 0x59][usize::from(scale)]);
            return self.packed(vpbroadcast, is_long, register, None, register);
        }
        // Each of these doubles the lane, until it is an int.
        for &interleave in [PUNPCKLBW, PUNPCKLWD].iter().skip(scale.into()) {
            self.packed(interleave, false, register, Some(register), register);
        }
        self.shuffle_ints(register, register, if scale == 3 { [0, 1, 0, 1] } else { [0; 4] });
    }

    /// `vzeroupper`, without which code that does not use AVX would be slow from here on.
    pub fn clear_upper_halves(&mut self) {
        self.put(&[0xc5, 0xf8, 0x77]);
    }
}
