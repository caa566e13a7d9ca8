//! Instructions on whole vectors: of 32 bytes if `is_long`, which takes AVX2, and else of 16.

use super::assembler::*;
use crate::backend::regalloc::Register;
use crate::ir::Binary;

impl Vector {
    pub const LOAD_UNALIGNED: Vector = Vector(0xf3, 1, 0x6f);
    pub const SHUFFLE: Vector = Vector(0x66, 1, 0x70);
    pub const INTERLEAVE_BYTES: Vector = Vector(0x66, 1, 0x60);
    const INTERLEAVE_WORDS: Vector = Vector(0x66, 1, 0x61);
}

impl Assembler<'_> {
    /// `operand` is not `field` unless `first` is too.
    pub fn packed(
        &mut self,
        instruction: Vector,
        is_long: bool,
        field: Register,
        first: Option<Register>,
        operand: impl Into<Operand>,
    ) {
        if self.features.avx {
            return self.vex(instruction, [false, is_long], field, first, operand.into());
        }
        first.into_iter().for_each(|first| self.mov(Qword, field, first));
        self.vector(instruction, Dword, field, None, operand);
    }

    pub fn shift_lanes(
        &mut self,
        operation: Binary,
        scale: u8,
        is_long: bool,
        to: Register,
        from: Register,
        count: u8,
    ) {
        let instruction = Vector(0x66, 1, 0x70 + scale);
        let extension = Register(match operation {
            Binary::UnsignedShr => 2,
            Binary::Shr => 4,
            _ => 6,
        });
        if self.features.avx {
            self.vex(instruction, [false, is_long], extension, Some(to), from.into());
        } else {
            self.mov(Qword, to, from);
            self.vector(instruction, Dword, extension, None, to);
        }
        self.put(&[count]);
    }

    /// Copies the first lane to all others.
    pub fn fill_lanes(&mut self, scale: u8, is_long: bool, register: Register) {
        if self.features.avx2 {
            let opcode = [0x78, 0x79, 0x58, 0x59][usize::from(scale)];
            return self.packed(Vector(0x66, 2, opcode), is_long, register, None, register);
        }
        for &interleave in [Vector::INTERLEAVE_BYTES, Vector::INTERLEAVE_WORDS].iter().skip(scale.into()) {
            self.packed(interleave, false, register, Some(register), register);
        }
        self.packed(Vector::SHUFFLE, false, register, None, register);
        self.put(&[if scale == 3 { 0x44 } else { 0 }]);
    }

    /// Or code without AVX would be slow from here on.
    pub fn clear_upper_halves(&mut self) {
        self.put(&[0xc5, 0xf8, 0x77]);
    }
}
