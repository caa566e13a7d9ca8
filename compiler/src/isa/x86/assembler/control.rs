//! Jumps, calls and padding.

use super::encoding::ESCAPE;
use super::*;
use crate::backend::buffer::{Branch, BranchForm, Label};
use crate::backend::regalloc::Register;

const CALL: u8 = 0xe8;

/// By length. None has eight bytes, which the VM would take for the nop after a call.
const NOPS: [&[u8]; 7] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
];

#[derive(Clone, Copy)]
pub enum Jump {
    Always,
    If(ConditionCode),
}

impl Branch for Jump {
    const ALWAYS: Self = Self::Always;

    fn length(self, form: BranchForm) -> u32 {
        match (form, self) {
            (BranchForm::Short, _) => 2,
            (BranchForm::Long, Self::Always) => 5,
            (BranchForm::Long, Self::If(_)) => 6,
        }
    }

    fn short_form_reaches(self, distance: i32) -> bool {
        i8::try_from(distance - self.length(BranchForm::Short) as i32).is_ok()
    }

    fn write(self, form: BranchForm, distance: i32, code: &mut Vec<u8>) {
        match (form, self) {
            (BranchForm::Short, Self::Always) => code.push(0xeb),
            (BranchForm::Short, Self::If(condition)) => code.push(0x70 | condition.0),
            (BranchForm::Long, Self::Always) => code.push(0xe9),
            (BranchForm::Long, Self::If(condition)) => code.extend([ESCAPE, 0x80 | condition.0]),
        }
        let from_end = distance - self.length(form) as i32;
        match form {
            BranchForm::Short => code.push(from_end as u8),
            BranchForm::Long => code.extend(from_end.to_le_bytes()),
        }
    }

    fn pad(length: u32, code: &mut Vec<u8>) {
        let mut left = length as usize;
        while left > 0 {
            let nop = NOPS[left.min(NOPS.len()) - 1];
            code.extend_from_slice(nop);
            left -= nop.len();
        }
    }
}

impl Assembler<'_> {
    pub const CALL_BYTES: u32 = 5;
    pub const FULL_LOAD_BYTES: u32 = 10;

    pub fn jump_if(&mut self, condition: ConditionCode, target: Label) {
        self.put_branch(Jump::If(condition), target);
    }

    pub fn jump_indirect(&mut self, target: Register) {
        self.encode(Dword, &[0xff], 4, target);
    }

    /// In the long form, for the VM to fill in the target.
    pub fn patchable_jump(&mut self, jump: Jump) {
        let mut bytes = Vec::new();
        jump.write(BranchForm::Long, jump.length(BranchForm::Long) as i32, &mut bytes);
        self.put(&bytes);
    }

    pub fn call(&mut self, target: Label) {
        self.put(&[CALL]);
        self.put_distance(target, None);
    }

    pub fn call_indirect(&mut self, target: Register) {
        self.encode(Dword, &[0xff], 2, target);
    }

    /// Calls the next instruction, unless the VM fills in another target.
    pub fn patchable_call(&mut self) {
        self.put(&[CALL, 0, 0, 0, 0]);
    }

    pub fn ret(&mut self) {
        self.put(&[0xc3]);
    }

    pub fn breakpoint(&mut self) {
        self.put(&[0xcc]);
    }

    pub fn nop(&mut self) {
        self.put(NOPS[0]);
    }

    /// One of eight bytes, of which the last four are free to hold data.
    pub fn wide_nop(&mut self) {
        self.put(&[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0]);
    }
}
