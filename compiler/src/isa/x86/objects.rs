//! Instruction sequences for the VM's references and classes, compressed or not.

use super::assembler::*;
use super::registers::*;
use crate::backend::regalloc::Register;
use crate::code::SiteKind;
use crate::facts::{ClassId, ObjectId};

const CLASS_WORD: i32 = 8;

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

    pub fn load_object(&mut self, to: Register, object: ObjectId) {
        self.site(SiteKind::ObjectPatch { object, narrow: false });
        self.load_full_immediate(to, 0);
    }

    pub fn load_class(&mut self, to: Register, class: ClassId) {
        self.site(SiteKind::ClassPatch { class, narrow: false });
        self.load_full_immediate(to, 0);
    }

    /// Widens a reference that was read from the heap.
    pub fn decode(&mut self, register: Register) {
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
    pub fn encoded(&mut self, from: Register, spare: Register) -> Register {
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
        let layout = &self.vm.objects;
        if layout.compact_headers {
            self.load(Qword, to, at(object, 0));
            self.shift(Shift::Right, Qword, to, layout.mark_class_shift);
        } else {
            self.load(if layout.compressed_classes { Dword } else { Qword }, to, at(object, CLASS_WORD));
        }
    }

    /// The first instruction reads the object. Uses the scratch register.
    pub fn load_class_of(&mut self, to: Register, object: Register) {
        let layout = &self.vm.objects;
        self.load_class_word(to, object);
        if layout.compressed_classes {
            self.shift(Shift::Left, Qword, to, layout.class_shift);
            if layout.class_base != 0 {
                self.load_immediate(SCRATCH, layout.class_base as i64);
                self.alu(Alu::Add, Qword, to, SCRATCH);
            }
        }
    }

    /// The first instruction reads the object. `spare` is needed only without compressed class pointers.
    pub fn compare_class(&mut self, object: Register, class: ClassId, spare: Option<Register>) {
        if let Some(spare) = spare.filter(|_| !self.vm.objects.compressed_classes) {
            self.load_class_word(spare, object);
            self.load_class(SCRATCH, class);
            return self.alu(Alu::Cmp, Qword, spare, SCRATCH);
        }
        let mut word = Operand::from(at(object, CLASS_WORD));
        if self.vm.objects.compact_headers {
            self.load_class_word(SCRATCH, object);
            word = SCRATCH.into();
        }
        self.site(SiteKind::ClassPatch { class, narrow: true });
        self.encode(Dword, &[0x81], Alu::Cmp as u8, word);
        self.put(&[0; 4]);
    }

    /// Writes the mark and the class word. Uses the scratch register.
    pub fn write_header(&mut self, object: Register, class: ClassOperand) {
        let layout = &self.vm.objects;
        let in_register = |asm: &mut Self| match class {
            ClassOperand::Constant(class) => asm.load_class(SCRATCH, class),
            ClassOperand::Register(register) => asm.mov(Qword, SCRATCH, register),
        };
        if layout.prototype_in_class {
            in_register(self);
            self.load(Qword, SCRATCH, at(SCRATCH, self.vm.classes.prototype_header));
            self.store(Qword, at(object, 0), SCRATCH);
        } else {
            self.store_immediate(Qword, at(object, 0), 1);
        }
        match class {
            _ if layout.compact_headers => {}
            _ if !layout.compressed_classes => {
                in_register(self);
                self.store(Qword, at(object, CLASS_WORD), SCRATCH);
            }
            ClassOperand::Constant(class) => {
                self.site(SiteKind::ClassPatch { class, narrow: true });
                self.store_immediate(Dword, at(object, CLASS_WORD), 0);
            }
            ClassOperand::Register(register) => {
                self.load_immediate(SCRATCH, (layout.class_base as i64).wrapping_neg());
                self.alu(Alu::Add, Qword, SCRATCH, register);
                self.shift(Shift::Right, Qword, SCRATCH, layout.class_shift);
                self.store(Dword, at(object, CLASS_WORD), SCRATCH);
            }
        }
    }
}
