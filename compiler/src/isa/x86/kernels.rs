//! Vector loops over strings and arrays, as stubs that are called like C functions but destroy fewer registers.
//!
//! Each takes raw addresses in rdi and rsi and a count of elements in rdx, and touches nothing beyond that count: the
//! last block overlaps the one before it.

use super::assembler::*;
use super::buffer::Label;
use super::registers::*;
use crate::backend::regalloc::{Register, Registers};
use crate::ir::Kernel;

const XMM1: Register = Register(17);
const XMM2: Register = Register(18);
const CLOBBERED: Registers = RAX.bit() | RCX.bit() | RDX.bit() | RSI.bit() | RDI.bit() | XMM0.bit() | XMM1.bit();

const LOAD: Vector = Vector::LOAD_UNALIGNED;
const EQUAL_BYTES: Vector = Vector(0x66, 1, 0x74);
const EQUAL_WORDS: Vector = Vector(0x66, 1, 0x75);
const BYTE_SIGNS: Vector = Vector(0x66, 1, 0xd7);
const WIDEN_BYTES: Vector = Vector(0x66, 2, 0x30);
const EXTRACT_HALF: Vector = Vector(0x66, 3, 0x39);
const PACK_WORDS: Vector = Vector(0x66, 1, 0x67);
const ADD_WORDS_SATURATING: Vector = Vector(0x66, 1, 0xdd);

pub fn clobbered_by(kernel: Kernel) -> Registers {
    let searches = matches!(kernel, Kernel::FindBytes | Kernel::FindChars);
    CLOBBERED | if searches { R8.bit() | R9.bit() | R11.bit() | XMM2.bit() } else { 0 }
}

pub fn write(asm: &mut Assembler, kernel: Kernel) {
    match kernel {
        Kernel::Mismatch => mismatch(asm),
        Kernel::FindByte => find(asm, 0),
        Kernel::FindChar => find(asm, 1),
        Kernel::FindNegative => find_negative(asm),
        Kernel::FindBytes => find_text(asm, 0),
        Kernel::FindChars => find_text(asm, 1),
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
fn by_blocks(asm: &mut Assembler, width: i32, is_long: bool, block: impl FnOnce(&mut Assembler)) {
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
    leave(asm, is_long);
    asm.bind(too_few);
}

fn leave(asm: &mut Assembler, is_long: bool) {
    if is_long {
        asm.clear_upper_halves();
    }
    asm.ret();
}

/// As [`by_blocks`], with each length of vector that the processor has. To stop, `block` jumps to its label
/// with a bit in r10 for each byte that counts. `prepare` runs once the vectors are known to fit.
fn by_vectors(
    asm: &mut Assembler,
    scale: u8,
    prepare: impl Fn(&mut Assembler, bool),
    block: impl Fn(&mut Assembler, bool, Label),
) {
    for is_long in [true, false].into_iter().skip(usize::from(!asm.features.avx2)) {
        let (width, found, too_few) = (if is_long { 32 } else { 16 } >> scale, asm.label(), asm.label());
        asm.alu_immediate(Alu::Cmp, Qword, RDX, width);
        asm.jump_if(BELOW, too_few);
        prepare(asm, is_long);
        by_blocks(asm, width, is_long, |asm| block(asm, is_long, found));
        found_at(asm, found, scale.into(), is_long);
        asm.bind(too_few);
    }
    asm.clear(RAX);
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
fn found_at(asm: &mut Assembler, label: Label, shift: u32, is_long: bool) {
    asm.bind(label);
    asm.count_bits(0xbc, Qword, SCRATCH, SCRATCH);
    asm.shift(Shift::Right, Dword, SCRATCH, shift);
    asm.alu(Alu::Add, Qword, RAX, SCRATCH);
    leave(asm, is_long);
}

fn jump_unless_signs(asm: &mut Assembler, is_long: bool, expected: i32, target: Label) {
    asm.packed(BYTE_SIGNS, is_long, SCRATCH, None, XMM0);
    asm.alu_immediate(Alu::Xor, Dword, SCRATCH, expected);
    asm.jump_if(!EQUAL, target);
}

fn broadcast(asm: &mut Assembler, scale: u8, is_long: bool, to: Register, from: Register) {
    asm.load(Dword, to, from);
    asm.fill_lanes(scale, is_long, to);
}

/// Sets the lanes of `to` in which the memory equals `wanted`.
fn compare(asm: &mut Assembler, scale: u8, is_long: bool, to: Register, array: Register, wanted: Register) {
    asm.packed(LOAD, is_long, to, None, element(array, scale));
    asm.packed(if scale == 1 { EQUAL_WORDS } else { EQUAL_BYTES }, is_long, to, Some(to), wanted);
}

fn mismatch(asm: &mut Assembler) {
    let in_word = asm.label();
    let block = |asm: &mut Assembler, is_long, found| {
        asm.packed(LOAD, is_long, XMM1, None, element(RSI, 0));
        compare(asm, 0, is_long, XMM0, RDI, XMM1);
        jump_unless_signs(asm, is_long, if is_long { -1 } else { 0xffff }, found);
    };
    by_vectors(asm, 0, |_, _| {}, block);
    for (width, size) in [(8, Qword), (4, Dword)] {
        by_blocks(asm, width, false, |asm| {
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
    found_at(asm, in_word, 3, false);
}

/// The value to look for is in rsi.
fn find(asm: &mut Assembler, scale: u8) {
    let block = |asm: &mut Assembler, is_long, found| {
        compare(asm, scale, is_long, XMM0, RDI, XMM1);
        jump_unless_signs(asm, is_long, 0, found);
    };
    by_vectors(asm, scale, |asm, is_long| broadcast(asm, scale, is_long, XMM1, RSI), block);
    one_by_one(asm, |asm, done| {
        asm.alu(Alu::Cmp, Size::of_scale(scale), RSI, element(RDI, scale));
        asm.jump_if(EQUAL, done);
    });
}

fn find_negative(asm: &mut Assembler) {
    let block = |asm: &mut Assembler, is_long, found| {
        asm.packed(LOAD, is_long, XMM0, None, element(RDI, 0));
        jump_unless_signs(asm, is_long, 0, found);
    };
    by_vectors(asm, 0, |_, _| {}, block);
    one_by_one(asm, |asm, done| {
        asm.alu_immediate(Alu::Cmp, Byte, element(RDI, 0), 0);
        asm.jump_if(LESS, done);
    });
}

/// The count is that of the places at which the text at rsi could start, and rcx has its length, which is not 0. Only
/// the places at which its first and last element match are compared in full.
fn find_text(asm: &mut Assembler, scale: u8) {
    let (size, last, ends, place) = (Size::of_scale(scale), R8, R9, R11);
    asm.lea(Qword, last, at(RCX, -1));
    asm.lea(Qword, ends, indexed(RDI, last, scale, 0));
    // Goes on with the zero flag set if the text is at `place`.
    let is_there = |asm: &mut Assembler| {
        let done = asm.label();
        [RAX, RCX].into_iter().for_each(|register| asm.push(register));
        asm.load(Qword, RCX, last);
        let again = asm.here();
        asm.extend(size, false, RAX, indexed(RSI, RCX, scale, 0));
        asm.alu(Alu::Cmp, size, RAX, indexed(place, RCX, scale, 0));
        asm.jump_if(!EQUAL, done);
        asm.alu_immediate(Alu::Sub, Qword, RCX, 1);
        asm.jump_if(!BELOW, again);
        asm.clear(RCX);
        asm.bind(done);
        [RCX, RAX].into_iter().for_each(|register| asm.pop(register));
    };
    let prepare = |asm: &mut Assembler, is_long| {
        for (to, from) in [(XMM1, at(RSI, 0)), (XMM2, indexed(RSI, last, scale, 0))] {
            asm.extend(size, false, SCRATCH, from);
            broadcast(asm, scale, is_long, to, SCRATCH);
        }
    };
    by_vectors(asm, scale, prepare, |asm, is_long, found| {
        let none = asm.label();
        compare(asm, scale, is_long, XMM0, RDI, XMM1);
        compare(asm, scale, is_long, VECTOR_SCRATCH, ends, XMM2);
        asm.packed(Vector::AND, is_long, XMM0, Some(XMM0), VECTOR_SCRATCH);
        asm.packed(BYTE_SIGNS, is_long, SCRATCH, None, XMM0);
        asm.alu_immediate(Alu::And, Dword, SCRATCH, if scale == 1 { 0x5555_5555 } else { -1 });
        asm.jump_if(EQUAL, none);
        let next = asm.here();
        asm.count_bits(0xbc, Dword, place, SCRATCH);
        asm.alu(Alu::Add, Qword, place, RDI);
        asm.lea(Qword, place, element(place, scale));
        is_there(asm);
        asm.jump_if(EQUAL, found);
        asm.lea(Dword, place, at(SCRATCH, -1));
        asm.alu(Alu::And, Dword, SCRATCH, place);
        asm.jump_if(!EQUAL, next);
        asm.bind(none);
    });
    one_by_one(asm, |asm, done| {
        asm.lea(Qword, place, element(RDI, scale));
        is_there(asm);
        asm.jump_if(EQUAL, done);
    });
}

fn inflate(asm: &mut Assembler) {
    if asm.features.avx2 {
        by_blocks(asm, 16, true, |asm| {
            asm.packed(WIDEN_BYTES, true, XMM0, None, element(RDI, 0));
            asm.packed(Vector::STORE_UNALIGNED, true, XMM0, None, element(RSI, 1));
        });
    }
    asm.clear_vector(XMM1);
    for (width, size) in [(8, Qword), (4, Dword)] {
        by_blocks(asm, width, false, |asm| {
            asm.load(size, XMM0, element(RDI, 0));
            asm.vector(Vector::INTERLEAVE_BYTES, Dword, XMM0, Some(XMM0), XMM1);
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
    asm.load_immediate(SCRATCH, (0x7fff - most).into());
    broadcast(asm, 1, false, XMM1, SCRATCH);
    if asm.features.avx2 {
        let (short, long_too_large) = (asm.label(), asm.label());
        asm.alu_immediate(Alu::Cmp, Qword, RDX, 16);
        asm.jump_if(BELOW, short);
        asm.fill_lanes(1, true, XMM1);
        by_blocks(asm, 16, true, |asm| {
            asm.packed(LOAD, true, XMM0, None, element(RDI, 1));
            asm.packed(ADD_WORDS_SATURATING, true, VECTOR_SCRATCH, Some(XMM0), XMM1);
            asm.packed(BYTE_SIGNS, true, SCRATCH, None, VECTOR_SCRATCH);
            asm.test_immediate(Dword, SCRATCH, 0xaaaa_aaaa_u32 as i32);
            asm.jump_if(!EQUAL, long_too_large);
            // From the register, since another thread may have changed the array.
            asm.packed(EXTRACT_HALF, true, XMM0, None, VECTOR_SCRATCH);
            asm.put(&[1]);
            asm.packed(PACK_WORDS, false, XMM0, Some(XMM0), VECTOR_SCRATCH);
            asm.packed(Vector::STORE_UNALIGNED, false, XMM0, None, element(RSI, 0));
        });
        asm.bind(long_too_large);
        asm.clear_upper_halves();
        asm.jump(too_large);
        asm.bind(short);
    }
    by_blocks(asm, 8, false, |asm| {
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
