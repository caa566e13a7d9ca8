//! Vector loops over strings and arrays, as stubs that are called like C functions but destroy fewer registers.
//!
//! Each takes raw addresses in rdi and rsi and a count of elements in rdx, and touches nothing beyond that count: the
//! last block overlaps the one before it.

use crate::backend::buffer::Label;
use crate::backend::regalloc::{Register, Registers};
use crate::ir::Kernel;
use crate::isa::x86::assembler::*;
use crate::isa::x86::registers::*;

const CLOBBERED: Registers = set_of(&[RAX, RCX, RDX, RSI, RDI, XMM0, XMM1]);
const CLOBBERED_BY_SEARCHES: Registers = CLOBBERED | set_of(&[R8, R9, R11, XMM2]);

/// The scales of elements.
const BYTES: u8 = 0;
const CHARS: u8 = 1;

/// In what `pmovmskb` gives, the bits for the low and the high bytes of chars.
const LOW_BYTES: i32 = 0x5555_5555;
const HIGH_BYTES: i32 = !LOW_BYTES;
const ALL_OF_SHORT_VECTOR: i32 = 0xffff;

pub fn clobbered_by(kernel: Kernel) -> Registers {
    if matches!(kernel, Kernel::FindBytes | Kernel::FindChars) { CLOBBERED_BY_SEARCHES } else { CLOBBERED }
}

pub fn write(asm: &mut Assembler, kernel: Kernel) {
    match kernel {
        Kernel::Mismatch => mismatch(asm),
        Kernel::FindByte => find(asm, BYTES),
        Kernel::FindChar => find(asm, CHARS),
        Kernel::FindNegative => find_negative(asm),
        Kernel::FindBytes => find_text(asm, BYTES),
        Kernel::FindChars => find_text(asm, CHARS),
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
    let too_few = asm.label();
    let next = asm.label();
    let start = asm.label();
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
    let lengths: &[bool] = if asm.features.avx2 { &[true, false] } else { &[false] };
    for &is_long in lengths {
        let vector_bytes = if is_long { 32 } else { 16 };
        let width = vector_bytes >> scale;
        let found = asm.label();
        let too_few = asm.label();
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
    let again = asm.here();
    let done = asm.label();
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
    asm.count_bits(BitCount::TrailingZeros, Qword, SCRATCH, SCRATCH);
    asm.shift(Shift::Right, Dword, SCRATCH, shift);
    asm.alu(Alu::Add, Qword, RAX, SCRATCH);
    leave(asm, is_long);
}

fn jump_unless_signs(asm: &mut Assembler, is_long: bool, expected: i32, target: Label) {
    asm.packed(PMOVMSKB, is_long, SCRATCH, None, XMM0);
    asm.alu_immediate(Alu::Xor, Dword, SCRATCH, expected);
    asm.jump_if(!EQUAL, target);
}

fn broadcast(asm: &mut Assembler, scale: u8, is_long: bool, to: Register, from: Register) {
    asm.load(Dword, to, from);
    asm.fill_lanes(scale, is_long, to);
}

/// Sets the lanes of `to` in which the memory equals `wanted`.
fn compare(asm: &mut Assembler, scale: u8, is_long: bool, to: Register, array: Register, wanted: Register) {
    asm.packed(MOVDQU, is_long, to, None, element(array, scale));
    asm.packed(pcmpeq(scale), is_long, to, Some(to), wanted);
}

fn mismatch(asm: &mut Assembler) {
    let in_word = asm.label();
    let block = |asm: &mut Assembler, is_long, found| {
        asm.packed(MOVDQU, is_long, XMM1, None, element(RSI, BYTES));
        compare(asm, BYTES, is_long, XMM0, RDI, XMM1);
        jump_unless_signs(asm, is_long, if is_long { -1 } else { ALL_OF_SHORT_VECTOR }, found);
    };
    by_vectors(asm, BYTES, |_, _| {}, block);
    for (width, size) in [(8, Qword), (4, Dword)] {
        by_blocks(asm, width, false, |asm| {
            asm.load(size, SCRATCH, element(RDI, BYTES));
            asm.alu(Alu::Xor, size, SCRATCH, element(RSI, BYTES));
            asm.jump_if(!EQUAL, in_word);
        });
    }
    one_by_one(asm, |asm, done| {
        asm.extend(Byte, Extension::Zero, SCRATCH, element(RDI, BYTES));
        asm.alu(Alu::Cmp, Byte, SCRATCH, element(RSI, BYTES));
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
        asm.packed(MOVDQU, is_long, XMM0, None, element(RDI, BYTES));
        jump_unless_signs(asm, is_long, 0, found);
    };
    by_vectors(asm, BYTES, |_, _| {}, block);
    one_by_one(asm, |asm, done| {
        asm.alu_immediate(Alu::Cmp, Byte, element(RDI, BYTES), 0);
        asm.jump_if(LESS, done);
    });
}

/// The count is that of the places at which the text at rsi could start, and rcx has its length, which is not 0. Only
/// the places at which its first and last element match are compared in full.
fn find_text(asm: &mut Assembler, scale: u8) {
    let size = Size::of_scale(scale);
    let last = R8;
    let ends = R9;
    let place = R11;
    asm.lea(Qword, last, at(RCX, -1));
    asm.lea(Qword, ends, indexed(RDI, last, scale, 0));
    // Goes on with the zero flag set if the text is at `place`.
    let is_there = |asm: &mut Assembler| {
        let done = asm.label();
        asm.push(RAX);
        asm.push(RCX);
        asm.load(Qword, RCX, last);
        let again = asm.here();
        asm.extend(size, Extension::Zero, RAX, indexed(RSI, RCX, scale, 0));
        asm.alu(Alu::Cmp, size, RAX, indexed(place, RCX, scale, 0));
        asm.jump_if(!EQUAL, done);
        asm.alu_immediate(Alu::Sub, Qword, RCX, 1);
        asm.jump_if(!BELOW, again);
        asm.clear(RCX);
        asm.bind(done);
        asm.pop(RCX);
        asm.pop(RAX);
    };
    let prepare = |asm: &mut Assembler, is_long| {
        for (to, from) in [(XMM1, at(RSI, 0)), (XMM2, indexed(RSI, last, scale, 0))] {
            asm.extend(size, Extension::Zero, SCRATCH, from);
            broadcast(asm, scale, is_long, to, SCRATCH);
        }
    };
    by_vectors(asm, scale, prepare, |asm, is_long, found| {
        let none = asm.label();
        compare(asm, scale, is_long, XMM0, RDI, XMM1);
        compare(asm, scale, is_long, VECTOR_SCRATCH, ends, XMM2);
        asm.packed(ANDPS, is_long, XMM0, Some(XMM0), VECTOR_SCRATCH);
        asm.packed(PMOVMSKB, is_long, SCRATCH, None, XMM0);
        asm.alu_immediate(Alu::And, Dword, SCRATCH, if scale == CHARS { LOW_BYTES } else { -1 });
        asm.jump_if(EQUAL, none);
        let next = asm.here();
        asm.count_bits(BitCount::TrailingZeros, Dword, place, SCRATCH);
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
            asm.packed(pmov_extending(Extension::Zero, BYTES, CHARS), true, XMM0, None, element(RDI, BYTES));
            asm.store_vector(true, element(RSI, CHARS), XMM0);
        });
    }
    asm.clear_vector(XMM1);
    for (width, size) in [(8, Qword), (4, Dword)] {
        by_blocks(asm, width, false, |asm| {
            asm.load(size, XMM0, element(RDI, BYTES));
            asm.packed(PUNPCKLBW, false, XMM0, Some(XMM0), XMM1);
            match size {
                Qword => asm.store_vector(false, element(RSI, CHARS), XMM0),
                _ => asm.store(Qword, element(RSI, CHARS), XMM0),
            }
        });
    }
    one_by_one(asm, |asm, _| {
        asm.extend(Byte, Extension::Zero, SCRATCH, element(RDI, BYTES));
        asm.store(Word, element(RSI, CHARS), SCRATCH);
    });
}

/// Stops at the first char above `most`.
fn compress(asm: &mut Assembler, most: i32) {
    let too_large = asm.label();
    // Adding this sets the sign of just the chars that are too large.
    asm.load_immediate(SCRATCH, (i32::from(i16::MAX) - most).into());
    broadcast(asm, CHARS, false, XMM1, SCRATCH);
    if asm.features.avx2 {
        let short = asm.label();
        let long_too_large = asm.label();
        asm.alu_immediate(Alu::Cmp, Qword, RDX, 16);
        asm.jump_if(BELOW, short);
        asm.fill_lanes(CHARS, true, XMM1);
        by_blocks(asm, 16, true, |asm| {
            asm.packed(MOVDQU, true, XMM0, None, element(RDI, CHARS));
            asm.packed(PADDUSW, true, VECTOR_SCRATCH, Some(XMM0), XMM1);
            asm.packed(PMOVMSKB, true, SCRATCH, None, VECTOR_SCRATCH);
            asm.test_immediate(Dword, SCRATCH, HIGH_BYTES);
            asm.jump_if(!EQUAL, long_too_large);
            // From the register, since another thread may have changed the array.
            asm.extract_upper_half(VECTOR_SCRATCH, XMM0);
            asm.packed(PACKUSWB, false, XMM0, Some(XMM0), VECTOR_SCRATCH);
            asm.store_vector(false, element(RSI, BYTES), XMM0);
        });
        asm.bind(long_too_large);
        asm.clear_upper_halves();
        asm.jump(too_large);
        asm.bind(short);
    }
    by_blocks(asm, 8, false, |asm| {
        asm.packed(MOVDQU, false, XMM0, None, element(RDI, CHARS));
        asm.load(Qword, VECTOR_SCRATCH, XMM0);
        asm.packed(PADDUSW, false, VECTOR_SCRATCH, Some(VECTOR_SCRATCH), XMM1);
        asm.packed(PMOVMSKB, false, SCRATCH, None, VECTOR_SCRATCH);
        asm.test_immediate(Dword, SCRATCH, HIGH_BYTES & ALL_OF_SHORT_VECTOR);
        asm.jump_if(!EQUAL, too_large);
        asm.packed(PACKUSWB, false, XMM0, Some(XMM0), XMM0);
        asm.store(Qword, element(RSI, BYTES), XMM0);
    });
    asm.bind(too_large);
    one_by_one(asm, |asm, done| {
        asm.extend(Word, Extension::Zero, SCRATCH, element(RDI, CHARS));
        asm.alu_immediate(Alu::Cmp, Dword, SCRATCH, most);
        asm.jump_if(ABOVE, done);
        asm.store(Byte, element(RSI, BYTES), SCRATCH);
    });
}

#[test]
fn no_kernel_writes_more_registers_than_it_declares() {
    use crate::facts::VmDescription;
    use crate::isa::x86::decode::registers_written_by;
    use crate::isa::x86::features::Features;

    for features in [vec![], vec!["avx".into(), "avx2".into()]] {
        let vm = VmDescription { features, ..VmDescription::default() };
        for &kernel in Kernel::ALL {
            let mut asm = Assembler::new(&vm, Features::of(&vm));
            write(&mut asm, kernel);
            let written = registers_written_by(&std::mem::take(&mut *asm).finish().machine_code);
            assert_ne!(written & RAX.bit(), 0, "{kernel:?}");
            assert_eq!(written & !clobbered_by(kernel), 0, "{kernel:?}");
        }
    }
}
