//! Machine code as text, with its sites.

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use crate::code::{Code, DebugInfo, Place, Reference, SiteKind};

/// Constants and jump tables at the end come out as nonsense.
pub fn disassemble(code: &Code) -> String {
    let (mut text, mut formatter) = (String::new(), IntelFormatter::new());
    formatter.options_mut().set_branch_leading_zeros(false);
    let mut sites = code.sites.iter().peekable();
    for instruction in Decoder::new(64, &code.machine_code, DecoderOptions::NONE) {
        let _ = write!(text, "{:5x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        while let Some(site) = sites.next_if(|site| u64::from(site.pc) < instruction.next_ip()) {
            let _ = write!(text, "    ; {}", describe(code, &site.kind));
        }
        text.push('\n');
    }
    text
}

fn describe(code: &Code, site: &SiteKind) -> String {
    let place = |debug: &DebugInfo| {
        let frames = std::iter::successors(debug.frame, |&frame| code.frames[frame as usize].caller);
        let frames = frames.map(|frame| &code.frames[frame as usize]);
        let mut text: String = frames.map(|frame| format!(" method#{}@{}", frame.method.get(), frame.bci)).collect();
        if !debug.references.is_empty() {
            let references: Vec<String> = debug.references.iter().map(describe_reference).collect();
            text += &format!(", oops in {}", references.join(" "));
        }
        text
    };
    match site {
        SiteKind::JavaCall { method, debug, .. } => format!("method#{} from{}", method.get(), place(debug)),
        SiteKind::ForeignCall { target, debug } => {
            format!("{target:x?}{}", debug.as_ref().map(place).unwrap_or_default())
        }
        SiteKind::Safepoint(debug) => format!("safepoint{}", place(debug)),
        SiteKind::ImplicitException { dispatch, .. } => format!("null goes to {:x}", dispatch.unwrap_or_default()),
        other => format!("{other:?}"),
    }
}

fn describe_reference(reference: &Reference) -> String {
    const GENERAL: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];
    let place = match reference.place {
        Place::Register(number) => GENERAL.get(usize::from(number)).map_or(format!("r{number}"), |&name| name.into()),
        Place::Stack(offset) => format!("[rsp+{offset:X}h]"),
    };
    if reference.narrow { format!("narrow {place}") } else { place }
}
