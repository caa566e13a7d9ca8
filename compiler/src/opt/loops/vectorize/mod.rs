//! Turns a counted loop without branches or guards into vector code, with the old loop after it for the rest.
//!
//! Its accesses must go up by one element at each iteration. Besides such indices it may carry one reduction.
//!
//! No guard is left, so each index is in bounds for each iteration that the counter allows. Lanes reorder only accesses of
//! different iterations, and where two of those may meet the distance is tested first. Floats are never reassociated.
//!
//! `recognize.rs` makes a [`VectorPlan`] from the old loop, and `build.rs` makes the new loops from that.

mod build;
mod recognize;
mod reduction;

use smallvec::SmallVec;

use crate::ir::*;

/// Its values are those of the old graph.
pub struct VectorPlan {
    /// How many iterations one vector stands for.
    lanes: u32,
    streams: Vec<Stream>,
    invariants: Vec<Invariant>,
    /// In the order of the old loop.
    steps: Vec<Step>,
    reduction: Option<Reduction>,
    conflicts: Vec<Conflict>,
}

/// The elements that an access goes through. The index is `counter + addend`.
#[derive(Clone, Copy, PartialEq)]
struct Stream {
    access: Access,
    array: Value,
    /// Among the header's phis.
    counter: usize,
    /// It is invariant.
    addend: Option<Value>,
}

/// A value that is the same in all lanes.
struct Invariant {
    value: Value,
    vector: VectorType,
}

/// How to do one node for all lanes.
struct Step {
    node: Value,
    action: Action,
}

/// A stream is named by its index.
enum Action {
    Load {
        stream: usize,
        vector: VectorType,
    },
    Store {
        stream: usize,
        stored: Value,
    },
    Lanewise {
        operation: Lanewise,
        vector: VectorType,
        operands: SmallVec<[Value; 2]>,
    },
    Shift {
        operation: Lanewise,
        vector: VectorType,
        operand: Value,
        count: i32,
    },
    /// A conversion that leaves the bits of a lane as they are.
    Keep {
        operand: Value,
    },
}

/// A phi that becomes `phi * factor (operation) operand` in each iteration. All other phis count.
#[derive(Clone, Copy)]
struct Reduction {
    /// Among the header's phis.
    position: usize,
    operation: Lanewise,
    /// Other than 1 only for a sum of ints.
    factor: i32,
    operand: Value,
}

/// The streams of two accesses that may touch the same element, and of which one writes.
#[derive(Clone, Copy, PartialEq)]
struct Conflict {
    /// Within an iteration.
    earlier: usize,
    later: usize,
}
