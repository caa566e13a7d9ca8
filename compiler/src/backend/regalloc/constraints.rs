//! What an architecture tells the allocator about each node.

use smallvec::SmallVec;

use super::{Register, Registers};

/// What the code for a node needs. Temporaries, outputs that are not fixed and arguments that must be in registers
/// stay clear of the registers that it clobbers.
#[derive(Clone, Default)]
pub struct Constraints {
    /// For each argument.
    pub uses: SmallVec<[Use; 4]>,
    pub output: Output,
    /// How many general registers it needs for itself.
    pub temporaries: u8,
    pub clobbers: Registers,
    /// For each argument, the register that the code will move it to.
    pub hints: SmallVec<[Option<Register>; 4]>,
}

/// Where the code for a node can take an argument from.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Register,
    RegisterOrConstant,
    Anywhere,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Output {
    #[default]
    None,
    /// It is written last, so it may take the register of an argument.
    Late,
    /// It has a register to itself throughout.
    Early,
    Fixed(Register),
    /// A parameter at this offset among the caller's outgoing arguments.
    Incoming(u32),
}
