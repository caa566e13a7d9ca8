//! With `compiler.verify`, decodes the code of each node, slow paths included. A write to a register that its constraints
//! do not declare is a fault.

use super::Emitter;
use crate::backend::Isa;
use crate::backend::buffer::{Assembled, Label};
use crate::backend::regalloc::{AllocatedNode, Register, Registers};
use crate::ir::{Op, Value};

#[derive(Default)]
pub struct ClobberLog<'a> {
    /// The node whose code is being written.
    pub current: Option<&'a AllocatedNode>,
    pieces: Vec<Piece>,
}

struct Piece {
    node: Value,
    start: Label,
    end: Label,
    declared: Registers,
}

impl<'a, I: Isa> Emitter<'a, I> {
    pub(super) fn write_for(&mut self, owner: Option<&'a AllocatedNode>, write: impl FnOnce(&mut Self)) {
        let Some(allocated) = owner.filter(|allocated| self.is_checked(allocated)) else { return write(self) };
        let start = self.asm.here();
        self.clobbers.current = owner;
        write(self);
        self.clobbers.current = None;
        let end = self.asm.here();

        let mut declared = self.input.constraints[allocated.value.index()].clobbers;
        for register in allocated.temporaries.iter().chain(&allocated.result) {
            declared |= register.bit();
        }
        self.clobbers.pieces.push(Piece { node: allocated.value, start, end, declared });
    }

    /// Nothing is live after the method's end.
    fn is_checked(&self, allocated: &AllocatedNode) -> bool {
        self.input.options.verify && !matches!(self.node(allocated).op, Op::Return | Op::Unwind)
    }
}

impl ClobberLog<'_> {
    pub fn check<I: Isa>(&self, code: &Assembled) -> Result<(), String> {
        for &Piece { node, start, end, declared } in &self.pieces {
            let range = code.offsets.of_label(start) as usize..code.offsets.of_label(end) as usize;
            let undeclared = I::registers_written_by(&code.machine_code[range]) & !declared;
            if let Some(register) = Register::each(undeclared).next() {
                return Err(format!("the code of {node:?} writes {register:?}"));
            }
        }
        Ok(())
    }
}
