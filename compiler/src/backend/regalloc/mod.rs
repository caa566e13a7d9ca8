//! Register allocation, in one forward walk that knows how far off each value's next use is.
//!
//! A value is in at most one register, and has at most one stack slot. When registers run out, the value that is
//! needed last goes to its slot. Frame states take values wherever they are. Constants are made anew for each use.

mod allocate;
mod check;
mod merges;
mod slots;
mod uses;

pub use check::check;
use smallvec::SmallVec;

use crate::ir::{Cfg, Graph, Ty, Value};

/// General registers by their encoding, then the vector registers from 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u8);

/// A bit for each register.
pub type Registers = u32;

impl Register {
    pub const fn bit(self) -> Registers {
        1 << self.0
    }

    pub fn is_vector(self) -> bool {
        self.0 >= 16
    }

    pub fn each(mut set: Registers) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let register = (set != 0).then(|| Register(set.trailing_zeros() as u8))?;
            set &= set - 1;
            Some(register)
        })
    }
}

fn bank(ty: Ty) -> Registers {
    if ty.is_float() { 0xffff_0000 } else { 0xffff }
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

/// What the code for a node needs. Temporaries, outputs that are not fixed and arguments that must be in registers
/// stay clear of the registers that it clobbers.
#[derive(Clone, Default)]
pub struct Constraints {
    pub uses: SmallVec<[Use; 4]>,
    pub output: Output,
    pub temporaries: u8,
    pub clobbers: Registers,
    /// For each argument, the register that the code will move it to.
    pub hints: SmallVec<[Option<Register>; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Register),
    /// The slot of this value.
    Slot(Value),
    Constant(Value),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Move {
    pub to: Location,
    pub from: Location,
    pub ty: Ty,
}

pub enum Step {
    Move(Move),
    /// Stores a value in its slot.
    Spill(Value, Register),
    /// The moves on the edge of the `Goto` that follows, all at once.
    Shuffle(Vec<Move>),
    Node(AllocatedNode),
}

/// A node with its locations.
pub struct AllocatedNode {
    pub value: Value,
    pub args: SmallVec<[Location; 4]>,
    pub temporaries: SmallVec<[Register; 4]>,
    pub result: Option<Register>,
    /// For a node with a frame state, and one that calls a stub.
    pub snapshot: Option<Box<Snapshot>>,
}

impl AllocatedNode {
    pub fn register(&self, index: usize) -> Register {
        let Location::Register(register) = self.args[index] else { panic!("the constraints asked for no register") };
        register
    }

    pub fn output(&self) -> Register {
        self.result.expect("the constraints asked for an output")
    }

    pub fn snapshot(&self) -> &Snapshot {
        self.snapshot.as_ref().expect("a node that the VM may see has a snapshot")
    }
}

/// Where values are while a node runs. One that is in no register is in its slot.
pub struct Snapshot {
    registers: SmallVec<[(Value, Register); 16]>,
    /// For a safepoint, every copy of a live reference.
    pub references: Vec<Location>,
    /// References that are in their slot only if they turn out to be stored right after their definition.
    unsaved: Vec<Value>,
}

impl Snapshot {
    pub fn location(&self, value: Value) -> Location {
        let held = self.registers.iter().find(|held| held.0 == value);
        held.map_or(Location::Slot(value), |held| Location::Register(held.1))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Spill(u32),
    Incoming(u32),
}

pub struct Allocation {
    /// By block.
    pub steps: Vec<Vec<Step>>,
    /// By value.
    pub slots: Vec<Option<Slot>>,
    pub spill_slots: u32,
}

/// `all_constraints` is by value.
pub fn allocate(graph: &Graph, cfg: &Cfg, all_constraints: &[Constraints], allocatable: Registers) -> Allocation {
    let uses = uses::Uses::new(graph, cfg);
    allocate::Allocator::new(graph, cfg, all_constraints, &uses, allocatable).run()
}
