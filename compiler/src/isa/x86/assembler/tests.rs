//! Holds each method against an independent disassembler.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::*;
use crate::backend::regalloc::Register;
use crate::ir::Binary;
use crate::isa::x86::registers::*;

const XMM9: Register = Register(XMM0.0 + 9);

fn text_with(features: &[&str], write: impl FnOnce(&mut Assembler)) -> String {
    let vm = VmDescription { features: features.iter().map(|&name| name.into()).collect(), ..VmDescription::default() };
    let mut asm = Assembler::new(&vm, Features::of(&vm));
    write(&mut asm);
    let code = asm.buffer.finish().machine_code;
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_branch_leading_zeros(false);
    let mut lines = Vec::new();
    for instruction in Decoder::new(64, &code, DecoderOptions::NONE) {
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        lines.push(line);
    }
    lines.join("; ")
}

#[track_caller]
fn check(write: impl FnOnce(&mut Assembler), expected: &str) {
    assert_eq!(text_with(&[], write), expected);
}

#[track_caller]
fn check_avx(write: impl FnOnce(&mut Assembler), expected: &str) {
    assert_eq!(text_with(&["avx", "avx2"], write), expected);
}

#[test]
fn the_bases_that_escape_to_other_forms_are_still_bases() {
    check(|asm| asm.load(Qword, RAX, at(RSP, 0)), "mov rax,[rsp]");
    check(|asm| asm.load(Qword, RAX, at(HEAP_BASE, 0)), "mov rax,[r12]");
    check(|asm| asm.load(Qword, RAX, at(RBP, 0)), "mov rax,[rbp]");
    check(|asm| asm.load(Dword, R9, indexed(Register(13), HEAP_BASE, 3, 0)), "mov r9d,[r13+r12*8]");
    check(|asm| asm.load(Qword, RAX, at(RCX, 128)), "mov rax,[rcx+80h]");
    check(|asm| asm.lea(Dword, RAX, Memory { base: None, index: Some(R8), scale: 2, offset: 0 }), "lea eax,[r8*4]");
}

#[test]
fn moves() {
    check(|asm| asm.store(Byte, at(RAX, 0), RSI), "mov [rax],sil");
    check(|asm| asm.store_immediate(Word, at(RAX, 0), 7), "mov word ptr [rax],7");
    check(|asm| asm.extend(Byte, Extension::Sign, RAX, RDI), "movsx eax,dil");
    check(|asm| asm.extend(Word, Extension::Zero, R8, RDI), "movzx r8d,di");
    check(|asm| asm.widen(R8, RDI), "movsxd r8,edi");
    check(|asm| asm.load_immediate(R8, 0xffff_ffff), "mov r8d,0FFFFFFFFh");
    check(|asm| asm.load_immediate(R8, -1), "mov r8,0FFFFFFFFFFFFFFFFh");
    check(|asm| asm.load_immediate(R8, 1 << 32), "mov r8,100000000h");
    check(|asm| asm.set_int_if(!LESS, RBP), "setge bpl; movzx ebp,bpl");
    check(|asm| asm.move_if(ABOVE, Qword, RAX, R9), "cmova rax,r9");
    check(|asm| asm.push(R9), "push r9");
    check(|asm| asm.pop(RDX), "pop rdx");
    check(|asm| asm.fill_bytes(), "rep stosb [rdi]");
    check(|asm| asm.prefetch(at(R9, 8)), "prefetcht0 [r9+8]");
    check(|asm| asm.read_time_stamp(), "rdtsc");
}

#[test]
fn a_constant_of_each_form_can_be_replaced() {
    let vm = VmDescription::default();
    let load = |to: Register, immediate: i64| {
        let mut asm = Assembler::new(&vm, Features::of(&vm));
        asm.load_immediate(to, immediate);
        asm.buffer.finish().machine_code
    };
    for to in [RDI, R9] {
        for (old, new) in [(0, 0xf000_0001), (-1, -0x7000_0001), (1 << 40, -1 << 50)] {
            let mut code = load(to, old);
            replace_immediate(&mut code, new);
            assert_eq!(code, load(to, new));
        }
    }
}

#[test]
fn arithmetic() {
    check(|asm| asm.alu(Alu::Sub, Qword, R8, at(RAX, 0)), "sub r8,[rax]");
    check(|asm| asm.alu_immediate(Alu::And, Dword, RCX, 128), "and ecx,80h");
    check(|asm| asm.alu_immediate(Alu::Cmp, Byte, at(RCX, 0), 1), "cmp byte ptr [rcx],1");
    check(|asm| asm.test_immediate(Byte, RSI, 1), "test sil,1");
    check(|asm| asm.shift(Shift::Rotate, Qword, R9, 3), "rol r9,3");
    check(|asm| asm.shift_by_cl(Shift::SignedRight, Dword, R9), "sar r9d,cl");
    check(|asm| asm.shift_by_register(Shift::Right, Qword, RAX, R9, RDX), "shrx rax,r9,rdx");
    check(|asm| asm.single(Single::SignedDivide, Dword, R9), "idiv r9d");
    check(|asm| asm.multiply(Qword, RAX, R9), "imul rax,r9");
    check(|asm| asm.multiply_immediate(Dword, RAX, R9, 7), "imul eax,r9d,7");
    check(|asm| asm.extend_dividend(Qword), "cqo");
    check(|asm| asm.count_bits(BitCount::Ones, Qword, R8, RAX), "popcnt r8,rax");
    check(|asm| asm.count_bits(BitCount::LeadingZeros, Dword, R8, RAX), "lzcnt r8d,eax");
    check(|asm| asm.reverse_bytes(Qword, R8), "bswap r8");
    check(|asm| asm.compare_and_exchange(Qword, at(RCX, 0), R8), "lock cmpxchg [rcx],r8");
    check(|asm| asm.exchange(Dword, at(RCX, 0), RAX), "xchg [rcx],eax");
    check(|asm| asm.exchange_and_add(Dword, at(RCX, 0), RAX), "lock xadd [rcx],eax");
    check(|asm| asm.pause(), "pause");
}

#[test]
fn floats() {
    check(|asm| asm.load(Qword, XMM9, R8), "movq xmm9,r8");
    check(|asm| asm.load(Dword, RAX, XMM9), "movd eax,xmm9");
    check(|asm| asm.store(Dword, at(R8, 0), XMM9), "movss [r8],xmm9");
    let subtract = |asm: &mut Assembler| asm.float_arithmetic(Binary::Sub, Qword, XMM0, XMM9, XMM0.into());
    check(subtract, "movaps xmm15,xmm9; subsd xmm15,xmm0; movaps xmm0,xmm15");
    check_avx(subtract, "vsubsd xmm0,xmm9,xmm0");
    check(|asm| asm.round_double(Rounding::Up, XMM0, XMM9), "movaps xmm0,xmm9; roundsd xmm0,xmm9,2");
    check(|asm| asm.compare_floats(Qword, XMM0, XMM9), "ucomisd xmm0,xmm9");
    check(|asm| asm.float_to_integer(Dword, Qword, R8, XMM9), "cvttss2si r8,xmm9");
    check_avx(|asm| asm.integer_to_float(Qword, Dword, XMM9, R8), "vcvtsi2sd xmm9,xmm9,r8d");
    check_avx(|asm| asm.change_precision(Dword, XMM0, XMM9), "vcvtss2sd xmm0,xmm9,xmm9");
    check_avx(|asm| asm.square_root(Dword, XMM0, XMM9), "vsqrtss xmm0,xmm9,xmm9");
    check_avx(|asm| asm.fused_multiply_add(Qword, XMM0, XMM9, XMM0), "vfmadd231sd xmm0,xmm9,xmm0");
    check_avx(|asm| asm.float_to_half(XMM0, XMM9), "vcvtps2ph xmm0,xmm9,4");
    check_avx(|asm| asm.half_to_float(XMM0, XMM9), "vcvtph2ps xmm0,xmm9");
}

#[test]
fn vectors() {
    check(|asm| asm.packed(padd(3), false, XMM0, Some(XMM9), XMM9), "movaps xmm0,xmm9; paddq xmm0,xmm9");
    check_avx(|asm| asm.packed(psub(0), true, XMM0, Some(XMM9), XMM0), "vpsubb ymm0,ymm9,ymm0");
    check(|asm| asm.packed(pmov_extending(Extension::Zero, 1, 3), false, XMM0, None, XMM9), "pmovzxwq xmm0,xmm9");
    check_avx(|asm| asm.store_vector(true, at(R8, 0), XMM9), "vmovups [r8],ymm9");
    check_avx(|asm| asm.shift_lanes(Shift::SignedRight, 2, true, XMM0, XMM9, 5), "vpsrad ymm0,ymm9,5");
    check_avx(|asm| asm.extract_upper_half(XMM0, XMM9), "vextracti128 xmm0,ymm9,1");
    check(|asm| asm.fill_lanes(1, false, XMM9), "punpcklwd xmm9,xmm9; pshufd xmm9,xmm9,0");
    check_avx(|asm| asm.fill_lanes(3, true, XMM9), "vpbroadcastq ymm9,xmm9");
    check_avx(|asm| asm.clear_upper_halves(), "vzeroupper");
}

#[test]
fn a_jump_grows_only_when_its_target_is_out_of_reach() {
    let forward_over = |bytes: usize| {
        let text = text_with(&[], |asm| {
            let target = asm.label();
            asm.jump_if(EQUAL, target);
            (0..bytes).for_each(|_| asm.nop());
            asm.bind(target);
        });
        text.split(';').next().unwrap().to_owned()
    };
    assert_eq!(forward_over(127), "je short 81h");
    assert_eq!(forward_over(128), "je 86h");
    let back_over = |bytes: usize| {
        let text = text_with(&[], |asm| {
            let target = asm.here();
            (0..bytes).for_each(|_| asm.nop());
            asm.jump(target);
        });
        text.rsplit("; ").next().unwrap().to_owned()
    };
    assert_eq!(back_over(126), "jmp short 0");
    assert_eq!(back_over(127), "jmp 0");
}
