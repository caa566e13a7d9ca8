//! Instruction sequences for the VM's references and classes, compressed or not.

use super::assembler::*;
use super::registers::*;
use crate::backend::regalloc::Register;
use crate::code::{SiteKind, VmAddress};
use crate::facts::{ClassId, ObjectId};

/// The offsets of a header's words.
pub const MARK: i32 = 0;
const CLASS_WORD: i32 = 8;
/// The mark of an object that is not locked, and has no hash or age.
const NEW_MARK: i32 = 1;

#[derive(Clone, Copy)]
pub enum ClassOperand {
    Constant(ClassId),
    Register(Register),
}

impl Assembler<'_> {
    /// The size of a reference in the heap.
    pub fn reference_size(&self) -> Size {
        if self.vm.objects.compressed_oops { Dword } else { Qword }
    }

    pub fn class_word_size(&self) -> Size {
        if self.vm.objects.compressed_classes { Dword } else { Qword }
    }

    pub fn load_object(&mut self, to: Register, object: ObjectId) {
        self.site(SiteKind::ObjectPatch { object, narrow: false });
        self.load_full_immediate(to, 0);
    }

    pub fn load_narrow_object(&mut self, to: Register, object: ObjectId) {
        self.site(SiteKind::ObjectPatch { object, narrow: true });
        self.load_immediate_as(ImmediateForm::Unsigned, to, 0);
    }

    pub fn load_class(&mut self, to: Register, class: ClassId) {
        self.site(SiteKind::ClassPatch { class, narrow: false });
        self.load_full_immediate(to, 0);
    }

    /// Widens a reference that was read from the heap.
    pub fn decompress(&mut self, register: Register) {
        let layout = &self.vm.objects;
        if !layout.compressed_oops {
            return;
        }
        self.shift(Shift::Left, Qword, register, layout.oop_shift);
        if layout.oop_base != 0 {
            let done = self.label();
            self.test(Qword, register, register);
            self.jump_if(EQUAL, done);
            self.alu(Alu::Add, Qword, register, HEAP_BASE);
            self.bind(done);
        }
    }

    /// Gives a register with the reference as the heap holds it: `from` if that is the same, else `spare`.
    pub fn compressed(&mut self, from: Register, spare: Register) -> Register {
        let layout = &self.vm.objects;
        if !layout.compressed_oops || layout.oop_base == 0 && layout.oop_shift == 0 {
            return from;
        }
        self.mov(Qword, spare, from);
        if layout.oop_base != 0 {
            self.test(Qword, spare, spare);
            self.move_if(EQUAL, Qword, spare, HEAP_BASE);
            self.alu(Alu::Sub, Qword, spare, HEAP_BASE);
        }
        self.shift(Shift::Right, Qword, spare, layout.oop_shift);
        spare
    }

    /// The first instruction reads the object.
    pub fn load_class_word(&mut self, to: Register, object: Register) {
        if self.vm.objects.compact_headers {
            self.load(Qword, to, at(object, MARK));
            self.shift(Shift::Right, Qword, to, self.vm.objects.mark_class_shift);
        } else {
            self.load(self.class_word_size(), to, at(object, CLASS_WORD));
        }
    }

    /// The first instruction reads the object. Uses the scratch register.
    pub fn load_class_of(&mut self, to: Register, object: Register) {
        let layout = &self.vm.objects;
        self.load_class_word(to, object);
        if layout.compressed_classes {
            self.shift(Shift::Left, Qword, to, layout.class_shift);
            if layout.class_base != 0 {
                self.load_address(SCRATCH, VmAddress::ClassBase);
                self.alu(Alu::Add, Qword, to, SCRATCH);
            }
        }
    }

    /// For compressed class pointers. The first instruction reads the object.
    pub fn compare_narrow_class(&mut self, object: Register, class: ClassId) {
        let mut word = Operand::from(at(object, CLASS_WORD));
        if self.vm.objects.compact_headers {
            self.load_class_word(SCRATCH, object);
            word = SCRATCH.into();
        }
        self.site(SiteKind::ClassPatch { class, narrow: true });
        self.alu_full_immediate(Alu::Cmp, Dword, word, 0);
    }

    /// Writes the mark and the class word. Uses the scratch register.
    pub fn write_header(&mut self, object: Register, class: ClassOperand) {
        if self.vm.objects.prototype_in_class {
            self.load_class_operand(SCRATCH, class);
            self.load(Qword, SCRATCH, at(SCRATCH, self.vm.classes.prototype_header));
            self.store(Qword, at(object, MARK), SCRATCH);
        } else {
            self.store_immediate(Qword, at(object, MARK), NEW_MARK);
        }
        if !self.vm.objects.compact_headers {
            self.write_class_word(at(object, CLASS_WORD), class);
        }
    }

    fn write_class_word(&mut self, word: Memory, class: ClassOperand) {
        if !self.vm.objects.compressed_classes {
            self.load_class_operand(SCRATCH, class);
            return self.store(Qword, word, SCRATCH);
        }
        match class {
            ClassOperand::Constant(class) => {
                self.site(SiteKind::ClassPatch { class, narrow: true });
                self.store_immediate(Dword, word, 0);
            }
            ClassOperand::Register(register) => {
                self.load_address(SCRATCH, VmAddress::NegatedClassBase);
                self.alu(Alu::Add, Qword, SCRATCH, register);
                self.shift(Shift::Right, Qword, SCRATCH, self.vm.objects.class_shift);
                self.store(Dword, word, SCRATCH);
            }
        }
    }

    fn load_class_operand(&mut self, to: Register, class: ClassOperand) {
        match class {
            ClassOperand::Constant(class) => self.load_class(to, class),
            ClassOperand::Register(register) => self.mov(Qword, to, register),
        }
    }
}
