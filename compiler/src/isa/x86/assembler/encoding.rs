//! The formats of instructions: prefixes, and the ModRM and SIB bytes that name the operands.

use super::*;
use crate::backend::regalloc::Register;

pub const OPERAND_SIZE_PREFIX: u8 = 0x66;
pub const LOCK_PREFIX: u8 = 0xf0;
pub const REPEAT_PREFIX: u8 = 0xf3;
/// Starts an opcode of two or three bytes.
pub const ESCAPE: u8 = 0x0f;
const REX: u8 = 0x40;
const REX_WIDE: u8 = 0x08;
const SHORT_VEX: u8 = 0xc5;
const LONG_VEX: u8 = 0xc4;

/// ModRM's modes.
const NO_OFFSET: u8 = 0x00;
const BYTE_OFFSET: u8 = 0x40;
const FULL_OFFSET: u8 = 0x80;
const DIRECT: u8 = 0xc0;
/// In place of a base, it says that a SIB byte follows. In place of an index, that there is none.
const ESCAPE_REGISTER: u8 = 4;
/// As the base with [`NO_OFFSET`], it stands for the next instruction in ModRM, and for no base in SIB.
const NO_BASE: u8 = 5;

/// The prefix that is part of a vector opcode, in the order in which VEX numbers them.
#[derive(Clone, Copy)]
pub enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

/// The table of opcodes, by the bytes that lead to it, as VEX numbers them.
#[derive(Clone, Copy, PartialEq)]
pub enum Map {
    X0F = 1,
    X0F38 = 2,
    X0F3A = 3,
}

/// One that has an SSE form, a VEX form or both.
#[derive(Clone, Copy)]
pub struct VectorInstruction {
    prefix: Prefix,
    map: Map,
    opcode: u8,
}

impl VectorInstruction {
    pub(super) const fn new(prefix: Prefix, map: Map, opcode: u8) -> Self {
        Self { prefix, map, opcode }
    }
}

/// The operands of a [`VectorInstruction`].
pub struct VectorOperands {
    /// In ModRM's register field. For most instructions it is the result.
    pub register: Register,
    /// The first source, which only VEX can name.
    pub first: Option<Register>,
    pub operand: Operand,
    /// The W bit, which mostly says that a general register has 64 bits.
    pub is_wide: bool,
    /// The L bit: 32 bytes and not 16.
    pub is_long: bool,
}

impl VectorOperands {
    pub fn new(register: Register, first: Option<Register>, operand: impl Into<Operand>) -> Self {
        Self { register, first, operand: operand.into(), is_wide: false, is_long: false }
    }

    pub fn sized(self, size: Size) -> Self {
        Self { is_wide: size == Qword, ..self }
    }
}

fn low_bits(number: u8) -> u8 {
    number & 7
}

fn high_bit(number: u8) -> u8 {
    number >> 3 & 1
}

/// The X and B bits of a prefix.
fn extension_bits(operand: Operand) -> u8 {
    let bit = |register: Option<Register>| register.map_or(0, |register| high_bit(register.0));
    match operand {
        Operand::Register(register) => high_bit(register.0),
        Operand::Memory(memory) => bit(memory.index) << 1 | bit(memory.base),
        Operand::Data(_) => 0,
    }
}

impl Assembler<'_> {
    /// `field` is a register's number or an extension of the opcode.
    pub(super) fn encode(&mut self, size: Size, opcode: &[u8], field: u8, operand: impl Into<Operand>) {
        let operand = operand.into();
        if size == Word {
            self.put(&[OPERAND_SIZE_PREFIX]);
        }
        let rex_bits = wide_bit(size) | high_bit(field) << 2 | extension_bits(operand);
        // Without the prefix, the bytes numbered 4 to 7 are ah to bh.
        let names_new_byte = size == Byte && (field >= 4 || matches!(operand, Operand::Register(Register(4..))));
        if rex_bits != 0 || names_new_byte {
            self.put(&[REX | rex_bits]);
        }
        self.put(opcode);
        self.put_operand(field, operand);
    }

    /// For the instructions whose byte form has the opcode before the others'.
    pub(super) fn encode_sized(&mut self, size: Size, byte_opcode: u8, field: u8, operand: impl Into<Operand>) {
        self.encode(size, &[byte_opcode + u8::from(size != Byte)], field, operand);
    }

    /// For the instructions that have their register in the opcode's last byte.
    pub(super) fn encode_in_opcode(&mut self, size: Size, escape: &[u8], opcode: u8, register: Register) {
        let rex_bits = wide_bit(size) | high_bit(register.0);
        if rex_bits != 0 {
            self.put(&[REX | rex_bits]);
        }
        self.put(escape);
        self.put(&[opcode | low_bits(register.0)]);
    }

    /// A [`Qword`] instruction takes four bytes too, and extends their sign.
    pub(super) fn put_immediate(&mut self, size: Size, immediate: i32) {
        self.put(&immediate.to_le_bytes()[..size.bytes().min(4)]);
    }

    fn put_operand(&mut self, field: u8, operand: Operand) {
        let field = low_bits(field) << 3;
        match operand {
            Operand::Register(register) => self.put(&[DIRECT | field | low_bits(register.0)]),
            Operand::Memory(memory) => self.put_address(field, memory),
            Operand::Data(label) => {
                self.put(&[NO_OFFSET | field | NO_BASE]);
                self.put_distance(label, None);
            }
        }
    }

    fn put_address(&mut self, field: u8, Memory { base, index, scale, offset }: Memory) {
        let base_bits = base.map_or(NO_BASE, |base| low_bits(base.0));
        let (mode, offset_bytes) = match (base, offset) {
            (None, _) => (NO_OFFSET, 4),
            (_, 0) if base_bits != NO_BASE => (NO_OFFSET, 0),
            (_, -128..=127) => (BYTE_OFFSET, 1),
            _ => (FULL_OFFSET, 4),
        };
        if index.is_none() && base.is_some() && base_bits != ESCAPE_REGISTER {
            self.put(&[mode | field | base_bits]);
        } else {
            let index_bits = index.map_or(ESCAPE_REGISTER, |index| low_bits(index.0));
            self.put(&[mode | field | ESCAPE_REGISTER, scale << 6 | index_bits << 3 | base_bits]);
        }
        self.put(&offset.to_le_bytes()[..offset_bytes]);
    }

    /// In the VEX form if the processor has AVX. Without it, a first source must be the register.
    pub(super) fn encode_vector(&mut self, instruction: VectorInstruction, operands: VectorOperands) {
        if self.features.avx {
            return self.encode_vex(instruction, operands);
        }
        let VectorInstruction { prefix, map, opcode } = instruction;
        match prefix {
            Prefix::None => {}
            Prefix::X66 => self.put(&[0x66]),
            Prefix::XF3 => self.put(&[0xf3]),
            Prefix::XF2 => self.put(&[0xf2]),
        }
        let opcode: &[u8] = match map {
            Map::X0F => &[ESCAPE, opcode],
            Map::X0F38 => &[ESCAPE, 0x38, opcode],
            Map::X0F3A => &[ESCAPE, 0x3a, opcode],
        };
        self.encode(if operands.is_wide { Qword } else { Dword }, opcode, operands.register.0, operands.operand);
    }

    /// VEX holds the numbers of registers inverted.
    pub(super) fn encode_vex(&mut self, instruction: VectorInstruction, operands: VectorOperands) {
        let VectorInstruction { prefix, map, opcode } = instruction;
        let VectorOperands { register, first, operand, is_wide, is_long } = operands;
        let first_bits = !first.map_or(0, |first| first.0) & 15;
        let last_byte = first_bits << 3 | u8::from(is_long) << 2 | prefix as u8;
        let high_bits = !(high_bit(register.0) << 2 | extension_bits(operand)) << 5;
        if map == Map::X0F && !is_wide && extension_bits(operand) == 0 {
            self.put(&[SHORT_VEX, high_bits & 0x80 | last_byte, opcode]);
        } else {
            self.put(&[LONG_VEX, high_bits | map as u8, u8::from(is_wide) << 7 | last_byte, opcode]);
        }
        self.put_operand(register.0, operand);
    }
}

fn wide_bit(size: Size) -> u8 {
    if size == Qword { REX_WIDE } else { 0 }
}
