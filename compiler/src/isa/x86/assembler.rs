//! Instruction encodings.

use std::ops::{Deref, DerefMut, Not};

use super::buffer::{Buffer, Label};
use super::features::Features;
use super::registers::*;
use crate::backend::regalloc::Register;
use crate::code::{ForeignTarget, Mark, SiteKind};
use crate::facts::{Symbol, VmDescription};
use crate::ir::Ty;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}
pub use Size::*;

impl Size {
    pub fn of(ty: Ty) -> Self {
        if ty.bits() == 32 { Dword } else { Qword }
    }

    pub fn of_scale(scale: u8) -> Self {
        [Byte, Word, Dword, Qword][usize::from(scale)]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Memory {
    pub base: Option<Register>,
    /// With the logarithm of its scale.
    pub index: Option<(Register, u8)>,
    pub offset: i32,
}

pub fn at(base: Register, offset: i32) -> Memory {
    Memory { base: Some(base), index: None, offset }
}

pub fn indexed(base: Register, index: Register, scale: u8, offset: i32) -> Memory {
    Memory { base: Some(base), index: Some((index, scale)), offset }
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
pub struct ConditionCode(u8);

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

#[derive(Clone, Copy, PartialEq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shift {
    Rotate = 0,
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// The instructions of opcode `f7`.
#[derive(Clone, Copy)]
pub enum Single {
    Not = 2,
    Negate = 3,
    Multiply = 4,
    SignedMultiply = 5,
    SignedDivide = 7,
}

/// A vector instruction: its prefix byte or 0, its opcode map from 1 to 3, and its opcode.
#[derive(Clone, Copy)]
pub struct Vector(pub u8, pub u8, pub u8);

impl Vector {
    pub const MOVE: Vector = Vector(0, 1, 0x28);
    pub const AND: Vector = Vector(0, 1, 0x54);
    pub const XOR: Vector = Vector(0, 1, 0x57);
    pub const STORE_UNALIGNED: Vector = Vector(0, 1, 0x11);

    pub fn scalar(ty: Ty, opcode: u8) -> Self {
        Self(if ty == Ty::Float { 0xf3 } else { 0xf2 }, 1, opcode)
    }
}

pub struct Assembler<'a> {
    buffer: Buffer,
    pub vm: &'a VmDescription,
    pub features: Features,
}

impl Deref for Assembler<'_> {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}

impl DerefMut for Assembler<'_> {
    fn deref_mut(&mut self) -> &mut Buffer {
        &mut self.buffer
    }
}

/// The X and B bits of a prefix.
fn extension_bits(operand: Operand) -> u8 {
    let high = |register: Register| register.0 >> 3 & 1;
    match operand {
        Operand::Register(register) => high(register),
        Operand::Memory(memory) => memory.index.map_or(0, |index| high(index.0) << 1) | memory.base.map_or(0, high),
        Operand::Data(_) => 0,
    }
}

impl<'a> Assembler<'a> {
    pub fn new(vm: &'a VmDescription) -> Self {
        Self { buffer: Buffer::default(), vm, features: Features::of(vm) }
    }

    pub fn into_buffer(self) -> Buffer {
        self.buffer
    }

    fn put_operand(&mut self, field: u8, operand: Operand) {
        let field = (field & 7) << 3;
        let Memory { base, index, offset } = match operand {
            Operand::Register(register) => return self.put(&[0xc0 | field | register.0 & 7]),
            Operand::Data(label) => {
                self.put(&[field | 5]);
                return self.put_distance(label, None);
            }
            Operand::Memory(memory) => memory,
        };
        let base_bits = base.map_or(5, |base| base.0 & 7);
        let (mode, offset_bytes) = match (base, offset) {
            (None, _) => (0, 4),
            (_, 0) if base_bits != 5 => (0, 0),
            (_, -128..=127) => (0x40, 1),
            _ => (0x80, 4),
        };
        if index.is_none() && base.is_some() && base_bits != 4 {
            self.put(&[mode | field | base_bits]);
        } else {
            let index_bits = index.map_or(4 << 3, |(index, scale)| scale << 6 | (index.0 & 7) << 3);
            self.put(&[mode | field | 4, index_bits | base_bits]);
        }
        self.put(&offset.to_le_bytes()[..offset_bytes]);
    }

    /// `field` is a register's number or an extension of the opcode. With [`Byte`], registers 4 to 7 mean their low byte.
    pub fn encode(&mut self, size: Size, opcode: &[u8], field: u8, operand: impl Into<Operand>) {
        let operand = operand.into();
        if size == Word {
            self.put(&[0x66]);
        }
        let rex = u8::from(size == Qword) << 3 | (field >> 3 & 1) << 2 | extension_bits(operand);
        if rex != 0 || size == Byte && (field >= 4 || matches!(operand, Operand::Register(Register(4..)))) {
            self.put(&[0x40 | rex]);
        }
        self.put(opcode);
        self.put_operand(field, operand);
    }

    /// For the instructions whose byte form has the opcode before the others'.
    fn encode_sized(&mut self, size: Size, byte_opcode: u8, field: u8, operand: impl Into<Operand>) {
        self.encode(size, &[byte_opcode + u8::from(size != Byte)], field, operand);
    }

    fn put_immediate(&mut self, size: Size, immediate: i32) {
        self.put(&immediate.to_le_bytes()[..(1 << size as usize).min(4)]);
    }

    /// `first` is the VEX prefix's extra operand; `is_long` picks 256 bits.
    pub fn vex(
        &mut self,
        Vector(prefix, map, opcode): Vector,
        [is_wide, is_long]: [bool; 2],
        field: Register,
        first: Option<Register>,
        operand: Operand,
    ) {
        let prefix_bits = [0, 0x66, 0xf3, 0xf2].iter().position(|&known| known == prefix).unwrap_or_default() as u8;
        let last = (!first.map_or(0, |first| first.0) & 15) << 3 | u8::from(is_long) << 2 | prefix_bits;
        let inverted = !((field.0 >> 3 & 1) << 2 | extension_bits(operand)) << 5;
        if map == 1 && !is_wide && extension_bits(operand) == 0 {
            self.put(&[0xc5, inverted & 0x80 | last, opcode]);
        } else {
            self.put(&[0xc4, inverted | map, u8::from(is_wide) << 7 | last, opcode]);
        }
        self.put_operand(field.0, operand);
    }

    /// Without AVX, `first` must be `field` if it is there.
    pub fn vector(
        &mut self,
        instruction: Vector,
        size: Size,
        field: Register,
        first: Option<Register>,
        operand: impl Into<Operand>,
    ) {
        if self.features.avx {
            return self.vex(instruction, [size == Qword, false], field, first, operand.into());
        }
        let Vector(prefix, map, opcode) = instruction;
        if prefix != 0 {
            self.put(&[prefix]);
        }
        match map {
            1 => self.encode(size, &[0x0f, opcode], field.0 & 15, operand),
            _ => self.encode(size, &[0x0f, if map == 2 { 0x38 } else { 0x3a }, opcode], field.0 & 15, operand),
        }
    }

    pub fn clear_vector(&mut self, register: Register) {
        self.vector(Vector::XOR, Dword, register, Some(register), register);
    }

    /// Moves four or eight bytes into a register of either kind.
    pub fn load(&mut self, size: Size, to: Register, from: impl Into<Operand>) {
        let (from, ty) = (from.into(), if size == Dword { Ty::Float } else { Ty::Double });
        match (to.is_vector(), from) {
            (true, Operand::Register(from)) if from.is_vector() => self.vector(Vector::MOVE, Dword, to, None, from),
            (true, Operand::Register(from)) => self.vector(Vector(0x66, 1, 0x6e), size, to, None, from),
            (true, _) => self.vector(Vector::scalar(ty, 0x10), Dword, to, None, from),
            (false, Operand::Register(from)) if from.is_vector() => {
                self.vector(Vector(0x66, 1, 0x7e), size, from, None, to)
            }
            (false, _) => self.encode(size, &[0x8b], to.0, from),
        }
    }

    /// A load, unless the value is already there.
    pub fn mov(&mut self, size: Size, to: Register, from: impl Into<Operand>) {
        let from = from.into();
        if from != to.into() {
            self.load(size, to, from);
        }
    }

    pub fn store(&mut self, size: Size, to: Memory, from: Register) {
        if from.is_vector() {
            self.vector(
                Vector::scalar(if size == Dword { Ty::Float } else { Ty::Double }, 0x11),
                Dword,
                from,
                None,
                to,
            );
        } else {
            self.encode_sized(size, 0x88, from.0, to);
        }
    }

    pub fn store_immediate(&mut self, size: Size, to: Memory, immediate: i32) {
        self.encode_sized(size, 0xc6, 0, to);
        self.put_immediate(size, immediate);
    }

    /// Loads a byte or word as an int.
    pub fn extend(&mut self, size: Size, is_signed: bool, to: Register, from: impl Into<Operand>) {
        let opcode = 0xb6 + u8::from(size == Word) + 8 * u8::from(is_signed);
        self.encode(if size == Byte { Byte } else { Dword }, &[0x0f, opcode], to.0, from);
    }

    pub fn widen(&mut self, to: Register, from: impl Into<Operand>) {
        self.encode(Qword, &[0x63], to.0, from);
    }

    /// For the instructions that have their register in the opcode.
    pub fn encode_short(&mut self, size: Size, escape: &[u8], opcode: u8, register: Register) {
        let rex = u8::from(size == Qword) << 3 | register.0 >> 3;
        if rex != 0 {
            self.put(&[0x40 | rex]);
        }
        self.put(escape);
        self.put(&[opcode | register.0 & 7]);
    }

    /// Leaves the flags alone.
    pub fn load_immediate(&mut self, to: Register, immediate: i64) {
        if let Ok(unsigned) = u32::try_from(immediate) {
            self.encode_short(Dword, &[], 0xb8, to);
            self.put(&unsigned.to_le_bytes());
        } else if let Ok(signed) = i32::try_from(immediate) {
            self.encode(Qword, &[0xc7], 0, to);
            self.put_immediate(Dword, signed);
        } else {
            self.load_full_immediate(to, immediate as u64);
        }
    }

    pub fn load_full_immediate(&mut self, to: Register, immediate: u64) {
        self.encode_short(Qword, &[], 0xb8, to);
        self.put(&immediate.to_le_bytes());
    }

    pub fn clear(&mut self, register: Register) {
        self.alu(Alu::Xor, Dword, register, register);
    }

    pub fn lea(&mut self, size: Size, to: Register, address: impl Into<Operand>) {
        self.encode(size, &[0x8d], to.0, address);
    }

    pub fn alu(&mut self, operation: Alu, size: Size, to: Register, from: impl Into<Operand>) {
        self.encode_sized(size, (operation as u8) << 3 | 2, to.0, from);
    }

    pub fn alu_immediate(&mut self, operation: Alu, size: Size, to: impl Into<Operand>, immediate: i32) {
        let (opcode, width) = match size {
            Byte => (0x80, Byte),
            _ if i8::try_from(immediate).is_ok() => (0x83, Byte),
            _ => (0x81, size),
        };
        self.encode(size, &[opcode], operation as u8, to);
        self.put_immediate(width, immediate);
    }

    pub fn test(&mut self, size: Size, a: Register, b: impl Into<Operand>) {
        self.encode_sized(size, 0x84, a.0, b);
    }

    pub fn test_immediate(&mut self, size: Size, a: impl Into<Operand>, mask: i32) {
        self.encode_sized(size, 0xf6, 0, a);
        self.put_immediate(size, mask);
    }

    /// Does nothing for a count of zero.
    pub fn shift(&mut self, shift: Shift, size: Size, register: Register, count: u32) {
        if count != 0 {
            self.encode(size, &[0xc1], shift as u8, register);
            self.put(&[count as u8]);
        }
    }

    pub fn single(&mut self, operation: Single, size: Size, operand: impl Into<Operand>) {
        self.encode(size, &[0xf7], operation as u8, operand);
    }

    pub fn multiply(&mut self, size: Size, to: Register, by: impl Into<Operand>) {
        self.encode(size, &[0x0f, 0xaf], to.0, by);
    }

    /// `popcnt` is `b8`, `tzcnt` `bc` and `lzcnt` `bd`.
    pub fn count_bits(&mut self, opcode: u8, size: Size, to: Register, from: impl Into<Operand>) {
        self.put(&[0xf3]);
        self.encode(size, &[0x0f, opcode], to.0, from);
    }

    pub fn set_if(&mut self, flags: ConditionCode, to: Register) {
        self.encode(Byte, &[0x0f, 0x90 | flags.0], 0, to);
    }

    pub fn move_if(&mut self, flags: ConditionCode, size: Size, to: Register, from: impl Into<Operand>) {
        self.encode(size, &[0x0f, 0x40 | flags.0], to.0, from);
    }

    /// Compares with rax.
    pub fn compare_and_exchange(&mut self, size: Size, memory: Memory, new: Register) {
        self.put(&[0xf0]);
        self.encode(size, &[0x0f, 0xb1], new.0, memory);
    }

    /// Cheaper than `mfence`. The word below the stack is not in use.
    pub fn pause(&mut self) {
        self.put(&[0xf3, 0x90]);
    }

    pub fn full_fence(&mut self) {
        self.put(&[0xf0]);
        self.alu_immediate(Alu::Add, Dword, at(RSP, -64), 0);
    }

    pub fn push(&mut self, register: Register) {
        self.encode_short(Dword, &[], 0x50, register);
    }

    pub fn pop(&mut self, register: Register) {
        self.encode_short(Dword, &[], 0x58, register);
    }

    pub fn jump(&mut self, target: Label) {
        self.put_jump(None, target);
    }

    pub fn jump_if(&mut self, flags: ConditionCode, target: Label) {
        self.put_jump(Some(flags.0), target);
    }

    pub fn jump_indirect(&mut self, target: Register) {
        self.encode(Dword, &[0xff], 4, target);
    }

    pub fn call(&mut self, target: Label) {
        self.put(&[0xe8]);
        self.put_distance(target, None);
    }

    pub fn call_indirect(&mut self, target: Register) {
        self.encode(Dword, &[0xff], 2, target);
    }

    pub fn ret(&mut self) {
        self.put(&[0xc3]);
    }

    pub fn breakpoint(&mut self) {
        self.put(&[0xcc]);
    }

    pub fn mark(&mut self, mark: Mark) {
        self.site(SiteKind::Mark(mark));
    }

    /// A call whose displacement the VM fills in, as the site before it says.
    pub fn call_by_site(&mut self, site: SiteKind) {
        self.site(site);
        self.put(&[0xe8, 0, 0, 0, 0]);
    }

    /// Calls code in the code cache that reaches no safepoint.
    pub fn call_near(&mut self, target: ForeignTarget) {
        self.call_by_site(SiteKind::ForeignCall { target, debug: None });
    }

    /// Calls a C function that reaches no safepoint, through r11.
    pub fn call_leaf(&mut self, address: u64) {
        self.load_immediate(R11, address as i64);
        self.call_indirect(R11);
    }

    pub fn jump_to_routine(&mut self, routine: Symbol) {
        self.jump_out(None, ForeignTarget::Address(self.vm.address_of(routine)));
    }

    /// The target is in the code cache.
    pub fn jump_out(&mut self, flags: Option<ConditionCode>, target: ForeignTarget) {
        self.site(SiteKind::ForeignCall { target, debug: None });
        match flags {
            Some(flags) => self.put(&[0x0f, 0x80 | flags.0, 0, 0, 0, 0]),
            None => self.put(&[0xe9, 0, 0, 0, 0]),
        }
    }

    pub fn post_call_nop(&mut self) {
        if self.vm.conventions.post_call_nops {
            self.put(&[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]);
        }
    }

    /// `size` includes the return address.
    pub fn enter_frame(&mut self, size: u32) {
        self.push(RBP);
        if self.vm.conventions.preserve_frame_pointer {
            self.load(Qword, RBP, RSP);
        }
        self.alu_immediate(Alu::Sub, Qword, RSP, size as i32 - 16);
    }

    pub fn leave_frame(&mut self, size: u32) {
        self.alu_immediate(Alu::Add, Qword, RSP, size as i32 - 16);
        self.pop(RBP);
    }
}
