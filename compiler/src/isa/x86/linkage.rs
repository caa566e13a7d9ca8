//! Instruction sequences for frames, and for the calls and jumps that leave a piece of code.

use super::assembler::*;
use super::registers::*;
use crate::backend::regalloc::Register;
use crate::code::{ForeignTarget, Mark, SiteKind, VmAddress};
use crate::facts::Symbol;

/// The return address and the caller's rbp.
pub const LINK_BYTES: u32 = 16;

impl Assembler<'_> {
    /// The VM often has its classes low, where a shorter form will do. Such code fits only VMs that have them there too.
    pub fn load_address(&mut self, to: Register, address: VmAddress) {
        let form = match address {
            VmAddress::ClassBase | VmAddress::NegatedClassBase => {
                ImmediateForm::shortest(address.in_vm(self.vm) as i64)
            }
            VmAddress::Of(_) | VmAddress::CardTable => ImmediateForm::Full,
        };
        self.relocation(address);
        self.load_immediate_as(form, to, 0);
    }

    pub fn mark(&mut self, mark: Mark) {
        self.site(SiteKind::Mark(mark));
    }

    /// A call whose displacement the VM fills in, as the site before it says.
    pub fn call_by_site(&mut self, site: SiteKind) {
        self.site(site);
        self.patchable_call();
    }

    /// Calls code in the code cache that reaches no safepoint.
    pub fn call_near(&mut self, target: ForeignTarget) {
        self.call_by_site(SiteKind::ForeignCall { target, debug: None });
    }

    /// Calls a C function that reaches no safepoint, through r11.
    pub fn call_leaf(&mut self, routine: Symbol) {
        self.load_address(R11, VmAddress::Of(routine));
        self.call_indirect(R11);
    }

    pub fn jump_to_routine(&mut self, routine: Symbol) {
        self.jump_out(Jump::Always, ForeignTarget::Routine(routine));
    }

    /// The target is in the code cache.
    pub fn jump_out(&mut self, jump: Jump, target: ForeignTarget) {
        self.site(SiteKind::ForeignCall { target, debug: None });
        self.patchable_jump(jump);
    }

    /// With continuations the VM notes in it where the call's method and oop map are.
    pub fn post_call_nop(&mut self) {
        if self.vm.conventions.post_call_nops {
            self.wide_nop();
        }
    }

    /// `size` includes the return address.
    pub fn enter_frame(&mut self, size: u32) {
        self.push(RBP);
        if self.vm.conventions.preserve_frame_pointer {
            self.load(Qword, RBP, RSP);
        }
        self.alu_immediate(Alu::Sub, Qword, RSP, (size - LINK_BYTES) as i32);
    }

    pub fn leave_frame(&mut self, size: u32) {
        self.alu_immediate(Alu::Add, Qword, RSP, (size - LINK_BYTES) as i32);
        self.pop(RBP);
    }
}
