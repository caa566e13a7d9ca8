//! Reads machine code back, with a decoder that shares nothing with the assembler.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, InstructionInfoFactory, IntelFormatter, Mnemonic, OpAccess};

use super::registers::*;
use crate::backend::regalloc::{Register, Registers};
use crate::code::{Code, DebugInfo, Place, Reference, SiteKind};

fn decoder(code: &[u8]) -> Decoder<'_> {
    Decoder::new(64, code, DecoderOptions::NONE)
}

/// A register that is pushed and then popped counts as unchanged.
pub fn registers_written_by(instructions: &[u8]) -> Registers {
    let mut factory = InstructionInfoFactory::new();
    let mut written = 0;
    let mut pushed = 0;
    for instruction in decoder(instructions) {
        assert!(!instruction.is_invalid(), "{instructions:x?} are no whole instructions");
        match instruction.mnemonic() {
            Mnemonic::Push => pushed |= mask_of(instruction.op0_register()),
            Mnemonic::Pop if pushed & mask_of(instruction.op0_register()) != 0 => {
                pushed &= !mask_of(instruction.op0_register());
            }
            // The verifier sees to it that no long vector is live there.
            Mnemonic::Vzeroupper => {}
            _ => {
                for used in factory.info(&instruction).used_registers() {
                    if !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                        written |= mask_of(used.register()) & !pushed;
                    }
                }
            }
        }
    }
    written & !(RSP.bit() | SCRATCH.bit() | VECTOR_SCRATCH.bit())
}

fn mask_of(register: iced_x86::Register) -> Registers {
    let number = register.full_register().number() as u8;
    if register.is_gpr() {
        Register(number).bit()
    } else if register.is_vector_register() {
        Register(XMM0.0 + number).bit()
    } else {
        0
    }
}

/// With the sites and relocations. Constants and jump tables at the end come out as nonsense.
pub fn disassemble(code: &Code) -> String {
    let mut formatter = IntelFormatter::new();
    formatter.options_mut().set_branch_leading_zeros(false);
    let mut text = String::new();
    let mut sites = code.sites.iter().peekable();
    let mut relocations = code.relocations.iter().peekable();
    for instruction in decoder(&code.machine_code) {
        let is_reached = |pc: u32| u64::from(pc) < instruction.next_ip();
        let _ = write!(text, "{:5x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        while let Some(site) = sites.next_if(|site| is_reached(site.pc)) {
            let _ = write!(text, "    ; {}", describe_site(code, &site.kind));
        }
        if let Some(relocation) = relocations.next_if(|relocation| is_reached(relocation.pc)) {
            let _ = write!(text, "    ; {:?}", relocation.address);
        }
        text.push('\n');
    }
    text
}

fn describe_site(code: &Code, site: &SiteKind) -> String {
    match site {
        SiteKind::JavaCall { method, debug, .. } => format!("method#{} from{}", method.get(), describe(code, debug)),
        SiteKind::ForeignCall { target, debug: Some(debug) } => format!("{target:x?}{}", describe(code, debug)),
        SiteKind::ForeignCall { target, debug: None } => format!("{target:x?}"),
        SiteKind::Safepoint(debug) => format!("safepoint{}", describe(code, debug)),
        SiteKind::ImplicitException { dispatch, .. } => format!("null goes to {:x}", dispatch.unwrap_or_default()),
        other => format!("{other:?}"),
    }
}

fn describe(code: &Code, debug: &DebugInfo) -> String {
    let mut text = String::new();
    let mut next = debug.frame;
    while let Some(index) = next {
        let frame = &code.frames[index as usize];
        text += &format!(" method#{}@{}", frame.method.get(), frame.bci);
        next = frame.caller;
    }
    if !debug.references.is_empty() {
        let references: Vec<String> = debug.references.iter().map(describe_reference).collect();
        text += &format!(", oops in {}", references.join(" "));
    }
    text
}

fn describe_reference(reference: &Reference) -> String {
    const GENERAL: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];
    let place = match reference.place {
        Place::Register(number) => GENERAL.get(usize::from(number)).map_or(format!("r{number}"), |&name| name.into()),
        Place::Stack(offset) => format!("[rsp+{offset:X}h]"),
    };
    if reference.narrow { format!("narrow {place}") } else { place }
}

#[test]
fn writes_are_found_even_where_no_operand_names_them() {
    let (idiv_rcx, push_rdx, pop_rdx) = ([0x48, 0xf7, 0xf9], [0x52], [0x5a]);
    assert_eq!(registers_written_by(&idiv_rcx), RAX.bit() | RDX.bit());
    assert_eq!(registers_written_by(&[&push_rdx[..], &idiv_rcx, &pop_rdx].concat()), RAX.bit());
    assert_eq!(registers_written_by(&[&push_rdx[..], &pop_rdx, &idiv_rcx].concat()), RAX.bit() | RDX.bit());
    let (addsd_xmm0_xmm1, cmp_rax_rcx) = ([0xf2, 0x0f, 0x58, 0xc1], [0x48, 0x39, 0xc8]);
    assert_eq!(registers_written_by(&addsd_xmm0_xmm1), XMM0.bit());
    assert_eq!(registers_written_by(&cmp_rax_rcx), 0);
}
