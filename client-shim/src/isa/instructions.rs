//! The few instruction forms that HotSpot patches. Each function takes the code from the instruction on.

use std::ops::Range;

/// The length of `call rel32`.
pub fn direct_call(code: &[u8]) -> Option<u32> {
    matches!(code, [0xe8, _, _, _, _, ..]).then_some(5)
}

/// Whether HotSpot can patch the displacement of a `call rel32` at `pc` atomically.
pub fn is_direct_call_aligned(pc: u32) -> bool {
    (pc + 1).is_multiple_of(4)
}

/// The length of `call reg`.
pub fn register_call(code: &[u8]) -> Option<u32> {
    match code {
        [0xff, 0xd0..=0xd7, ..] => Some(2),
        [0x41, 0xff, 0xd0..=0xd7, ..] => Some(3),
        _ => None,
    }
}

/// The length of `call`, `jmp` or `jcc` with a 32-bit displacement.
pub fn relative_transfer(code: &[u8]) -> Option<u32> {
    match code {
        [0xe8 | 0xe9, _, _, _, _, ..] => Some(5),
        [0x0f, 0x80..=0x8f, _, _, _, _, ..] => Some(6),
        _ => None,
    }
}

fn is_wide_move(code: &[u8]) -> bool {
    matches!(code, [0x48 | 0x49, 0xb8..=0xbf, ..]) && code.len() >= 10
}

/// The length of `mov reg, imm64` and the call or jump through a register after it.
pub fn far_call(code: &[u8]) -> Option<u32> {
    match code.get(10..).filter(|_| is_wide_move(code))? {
        [0xff, 0xd0..=0xd7 | 0xe0..=0xe7, ..] => Some(12),
        [0x41, 0xff, 0xd0..=0xd7 | 0xe0..=0xe7, ..] => Some(13),
        _ => None,
    }
}

/// Where the immediate is in `mov reg, imm64`, or if `narrow` in a 32-bit `mov` or `cmp` with a full one.
pub fn immediate(code: &[u8], narrow: bool) -> Option<Range<usize>> {
    if !narrow {
        return is_wide_move(code).then_some(2..10);
    }
    let prefix = usize::from(matches!(code, [0x40..=0x47, ..]));
    let length = match code[prefix..] {
        [0xb8..=0xbf | 0x3d, ..] => 5,
        [0x81 | 0xc7, modrm, next, ..] => {
            // The opcode, the ModRM byte and the immediate take six bytes.
            6 + address_length(modrm, next)
        }
        _ => return None,
    };
    (code.len() >= prefix + length).then(|| prefix + length - 4..prefix + length)
}

/// The bytes of SIB and displacement that follow a ModRM byte. `next` is the first byte after it.
fn address_length(modrm: u8, next: u8) -> usize {
    let mode = modrm >> 6;
    let has_sib = mode != 3 && modrm & 7 == 4;
    let base = if has_sib { next & 7 } else { modrm & 7 };
    let displacement = match mode {
        0 if base == 5 => 4,
        1 => 1,
        2 => 4,
        _ => 0,
    };
    usize::from(has_sib) + displacement
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_immediate_must_be_whole_and_of_the_right_width() {
        let compare_class = [0x41, 0x81, 0x7c, 0x24, 0x08, 0, 0, 0, 0]; // cmp dword [r12 + 8], 0
        assert_eq!(immediate(&compare_class, true), Some(5..9));
        assert_eq!(immediate(&compare_class[..8], true), None);
        assert_eq!(immediate(&compare_class, false), None);
        assert_eq!(immediate(&[0x83, 0xf8, 0, 0, 0, 0], true), None); // cmp eax, imm8
        let load = [0x49, 0xba, 0, 0, 0, 0, 0, 0, 0, 0]; // mov r10, 0
        assert_eq!(immediate(&load, false), Some(2..10));
        assert_eq!(immediate(&load, true), None);
    }

    #[test]
    fn a_far_call_ends_after_its_second_instruction() {
        let load = [0x49, 0xba, 0, 0, 0, 0, 0, 0, 0, 0];
        assert_eq!(far_call(&[&load[..], &[0x41, 0xff, 0xd2]].concat()), Some(13));
        assert_eq!(far_call(&[&load[..], &[0x90, 0xff, 0xd0]].concat()), None);
        assert_eq!(far_call(&load), None);
    }
}
