//! Vector loops over strings and arrays, as stubs that are called like C functions but destroy fewer registers.
//!
//! Each takes raw addresses in rdi and rsi and a count of elements in rdx, and touches nothing beyond that count: the
//! last block overlaps the one before it.

use super::assembler::*;
use super::buffer::Label;
use super::registers::*;
use crate::ir::Kernel;
use crate::regalloc::{Register, Registers};

const XMM1: Register = Register(17);
pub const DESTROYED: Registers = RAX.bit() | RCX.bit() | RDX.bit() | RSI.bit() | RDI.bit() | XMM0.bit() | XMM1.bit();

const LOAD: Vector = Vector(0xf3, 1, 0x6f);
const EQUAL_BYTES: Vector = Vector(0x66, 1, 0x74);
const EQUAL_WORDS: Vector = Vector(0x66, 1, 0x75);
const BYTE_SIGNS: Vector = Vector(0x66, 1, 0xd7);
const INTERLEAVE_BYTES: Vector = Vector(0x66, 1, 0x60);
const PACK_WORDS: Vector = Vector(0x66, 1, 0x67);
const ADD_WORDS_SATURATING: Vector = Vector(0x66, 1, 0xdd);
const SHUFFLE: Vector = Vector(0x66, 1, 0x70);

pub fn write(asm: &mut Assembler, kernel: Kernel) {
    match kernel {
        Kernel::Mismatch => mismatch(asm),
        Kernel::FindByte => find(asm, Byte),
        Kernel::FindChar => find(asm, Word),
        Kernel::FindNegative => find_negative(asm),
        Kernel::Inflate => inflate(asm),
        Kernel::CompressLatin1 => compress(asm, 0xff),
        Kernel::CompressAscii => compress(asm, 0x7f),
    }
}

fn element(array: Register, scale: u8) -> Memory {
    indexed(array, RAX, scale, 0)
}

/// Runs `block` with rax at each `width` elements, and returns the count. Goes on after that with rax at 0 if there are
/// too few elements for one block.
fn by_blocks(asm: &mut Assembler, width: i32, block: impl FnOnce(&mut Assembler)) {
    let (too_few, next, start) = (asm.label(), asm.label(), asm.label());
    asm.clear(RAX);
    asm.load(Qword, RCX, RDX);
    asm.alu_immediate(Alu::Sub, Qword, RCX, width);
    asm.jump_if(BELOW, too_few);
    asm.jump(start);
    asm.bind(next);
    asm.alu_immediate(Alu::Add, Qword, RAX, width);
    asm.alu(Alu::Cmp, Qword, RAX, RCX);
    asm.move_if(ABOVE, Qword, RAX, RCX);
    asm.bind(start);
    block(asm);
    asm.alu(Alu::Cmp, Qword, RAX, RCX);
    asm.jump_if(BELOW, next);
    asm.load(Qword, RAX, RDX);
    asm.ret();
    asm.bind(too_few);
}

/// Runs `one` for each element from rax on, and returns the index at which that jumps to its label, or the count.
fn one_by_one(asm: &mut Assembler, one: impl FnOnce(&mut Assembler, Label)) {
    let (again, done) = (asm.here(), asm.label());
    asm.alu(Alu::Cmp, Qword, RAX, RDX);
    asm.jump_if(!BELOW, done);
    one(asm, done);
    asm.alu_immediate(Alu::Add, Qword, RAX, 1);
    asm.jump(again);
    asm.bind(done);
    asm.ret();
}

/// Returns the element whose first bit in r10 is the lowest one set. Each has `1 << shift` bits.
fn found_at(asm: &mut Assembler, label: Label, shift: u32) {
    asm.bind(label);
    asm.count_bits(0xbc, Qword, SCRATCH, SCRATCH);
    asm.shift(Shift::Right, Dword, SCRATCH, shift);
    asm.alu(Alu::Add, Qword, RAX, SCRATCH);
    asm.ret();
}

fn jump_unless_signs(asm: &mut Assembler, vector: Register, expected: i32, target: Label) {
    asm.vector(BYTE_SIGNS, Dword, SCRATCH, None, vector);
    asm.alu_immediate(Alu::Xor, Dword, SCRATCH, expected);
    asm.jump_if(!EQUAL, target);
}

/// Fills xmm1 with the four bytes in `from`.
fn broadcast(asm: &mut Assembler, from: Register) {
    asm.load(Dword, XMM1, from);
    asm.vector(SHUFFLE, Dword, XMM1, None, XMM1);
    asm.put(&[0]);
}

fn mismatch(asm: &mut Assembler) {
    let (in_vector, in_word) = (asm.label(), asm.label());
    by_blocks(asm, 16, |asm| {
        asm.vector(LOAD, Dword, XMM0, None, element(RDI, 0));
        asm.vector(LOAD, Dword, XMM1, None, element(RSI, 0));
        asm.vector(EQUAL_BYTES, Dword, XMM0, Some(XMM0), XMM1);
        jump_unless_signs(asm, XMM0, 0xffff, in_vector);
    });
    for (width, size) in [(8, Qword), (4, Dword)] {
        by_blocks(asm, width, |asm| {
            asm.load(size, SCRATCH, element(RDI, 0));
            asm.alu(Alu::Xor, size, SCRATCH, element(RSI, 0));
            asm.jump_if(!EQUAL, in_word);
        });
    }
    one_by_one(asm, |asm, done| {
        asm.extend(Byte, false, SCRATCH, element(RDI, 0));
        asm.alu(Alu::Cmp, Byte, SCRATCH, element(RSI, 0));
        asm.jump_if(!EQUAL, done);
    });
    found_at(asm, in_vector, 0);
    found_at(asm, in_word, 3);
}

/// The value to look for is in rsi.
fn find(asm: &mut Assembler, size: Size) {
    let (scale, found) = (u8::from(size == Word), asm.label());
    asm.load_immediate(SCRATCH, if size == Word { 0x0001_0001 } else { 0x0101_0101 });
    asm.multiply(Dword, SCRATCH, RSI);
    broadcast(asm, SCRATCH);
    by_blocks(asm, 16 >> scale, |asm| {
        asm.vector(LOAD, Dword, XMM0, None, element(RDI, scale));
        asm.vector(if size == Word { EQUAL_WORDS } else { EQUAL_BYTES }, Dword, XMM0, Some(XMM0), XMM1);
        jump_unless_signs(asm, XMM0, 0, found);
    });
    one_by_one(asm, |asm, done| {
        asm.alu(Alu::Cmp, size, RSI, element(RDI, scale));
        asm.jump_if(EQUAL, done);
    });
    found_at(asm, found, scale.into());
}

fn find_negative(asm: &mut Assembler) {
    let found = asm.label();
    by_blocks(asm, 16, |asm| {
        asm.vector(LOAD, Dword, XMM0, None, element(RDI, 0));
        jump_unless_signs(asm, XMM0, 0, found);
    });
    one_by_one(asm, |asm, done| {
        asm.alu_immediate(Alu::Cmp, Byte, element(RDI, 0), 0);
        asm.jump_if(LESS, done);
    });
    found_at(asm, found, 0);
}

fn inflate(asm: &mut Assembler) {
    asm.clear_vector(XMM1);
    for (width, size) in [(8, Qword), (4, Dword)] {
        by_blocks(asm, width, |asm| {
            asm.load(size, XMM0, element(RDI, 0));
            asm.vector(INTERLEAVE_BYTES, Dword, XMM0, Some(XMM0), XMM1);
            match size {
                Qword => asm.vector(Vector::STORE_UNALIGNED, Dword, XMM0, None, element(RSI, 1)),
                _ => asm.store(Qword, element(RSI, 1), XMM0),
            }
        });
    }
    one_by_one(asm, |asm, _| {
        asm.extend(Byte, false, SCRATCH, element(RDI, 0));
        asm.store(Word, element(RSI, 1), SCRATCH);
    });
}

/// Stops at the first char above `most`.
fn compress(asm: &mut Assembler, most: i32) {
    let too_large = asm.label();
    // Adding this sets the sign of just the chars that are too large.
    asm.load_immediate(SCRATCH, i64::from(0x7fff - most) * 0x0001_0001);
    broadcast(asm, SCRATCH);
    by_blocks(asm, 8, |asm| {
        asm.vector(LOAD, Dword, XMM0, None, element(RDI, 1));
        asm.load(Qword, VECTOR_SCRATCH, XMM0);
        asm.vector(ADD_WORDS_SATURATING, Dword, VECTOR_SCRATCH, Some(VECTOR_SCRATCH), XMM1);
        asm.vector(BYTE_SIGNS, Dword, SCRATCH, None, VECTOR_SCRATCH);
        asm.test_immediate(Dword, SCRATCH, 0xaaaa);
        asm.jump_if(!EQUAL, too_large);
        asm.vector(PACK_WORDS, Dword, XMM0, Some(XMM0), XMM0);
        asm.store(Qword, element(RSI, 0), XMM0);
    });
    asm.bind(too_large);
    one_by_one(asm, |asm, done| {
        asm.extend(Word, false, SCRATCH, element(RDI, 1));
        asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, most);
        asm.jump_if(ABOVE, done);
        asm.store(Byte, element(RSI, 0), SCRATCH);
    });
}
