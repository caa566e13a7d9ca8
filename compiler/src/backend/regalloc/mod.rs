//! Register allocation, in one forward walk that knows how far off each value's next use is.
//!
//! It assumes SSA with no critical edge, and knows of the architecture only its registers and each node's constraints.
//!
//! A value is in at most one register, and has at most one stack slot. When registers run out, the value that is
//! needed last goes to its slot. Frame states take values wherever they are. Constants are made anew for each use.
//! A value never changes, so a slot that was written once stays good for as long as the value lives.
//!
//! `uses` finds the distances, `allocate` walks each block, `merges` joins the blocks, and `slots` places the stores.
//! `check` tests the result, with no trust in any of them.

mod allocate;
mod check;
mod constraints;
mod merges;
mod registers;
mod slots;
mod state;
mod uses;

pub use check::check;
pub use constraints::{Constraints, Output, Use};
use registers::RegisterClass;
pub use registers::{ByClass, Register, Registers};
use smallvec::SmallVec;

use crate::ir::{Cfg, Graph, Ty, Value};

/// `constraints` is by value.
pub fn allocate(graph: &Graph, cfg: &Cfg, constraints: &[Constraints], allocatable: ByClass<Registers>) -> Allocation {
    let uses = uses::Uses::new(graph, cfg);
    allocate::Allocator::new(graph, cfg, constraints, &uses, allocatable).run()
}

pub struct Allocation {
    /// By block.
    pub steps: Vec<Vec<Step>>,
    /// By value.
    pub slots: Vec<Option<Slot>>,
    /// The size of all spill slots together.
    pub spill_bytes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    /// At this offset among the spill slots. It is as large as its value, and aligned to a word.
    Spill(u32),
    /// At this offset among the caller's outgoing arguments.
    Incoming(u32),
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
    registers: SmallVec<[state::Held; 16]>,
    /// For a safepoint, every copy of a live reference, be it compressed or not.
    pub references: Vec<ValueAt>,
    /// References that are in their slot only if they turn out to be stored right after their definition.
    unsaved: Vec<Value>,
}

/// One copy of a value.
#[derive(Clone, Copy)]
pub struct ValueAt {
    pub value: Value,
    pub location: Location,
}

impl ValueAt {
    fn in_slot(value: Value) -> Self {
        Self { value, location: Location::Slot(value) }
    }
}

impl Snapshot {
    pub fn location(&self, value: Value) -> Location {
        match self.registers.iter().find(|held| held.value == value) {
            Some(held) => Location::Register(held.register),
            None => Location::Slot(value),
        }
    }
}
