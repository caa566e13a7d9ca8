//! A named method for each instruction. No opcode appears outside this folder.

mod control;
mod encoding;
mod floats;
mod integer;
mod operands;
mod packed;
#[cfg(test)]
mod tests;

use std::ops::{Deref, DerefMut};

pub use control::Jump;
pub use encoding::VectorInstruction;
pub use floats::Rounding;
pub use integer::{Alu, BitCount, Extension, ImmediateForm, Shift, Single, replace_immediate};
pub use operands::Size::*;
pub use operands::*;
pub use packed::*;

use super::features::Features;
use crate::backend::buffer::Buffer;
use crate::facts::VmDescription;

pub struct Assembler<'a> {
    buffer: Buffer<Jump>,
    pub vm: &'a VmDescription,
    pub features: Features,
}

impl<'a> Assembler<'a> {
    pub fn new(vm: &'a VmDescription, features: Features) -> Self {
        Self { buffer: Buffer::default(), vm, features }
    }
}

impl Deref for Assembler<'_> {
    type Target = Buffer<Jump>;

    fn deref(&self) -> &Buffer<Jump> {
        &self.buffer
    }
}

impl DerefMut for Assembler<'_> {
    fn deref_mut(&mut self) -> &mut Buffer<Jump> {
        &mut self.buffer
    }
}
