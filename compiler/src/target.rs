//! What the parser and the passes need to know of the machine, as data. Each architecture fills it in.

use crate::ir::{Lane, Lanewise, Unary};

pub struct Target {
    /// The operations for which the processor has no instruction. The JDK's own code has to do their work.
    pub missing: Vec<Unary>,
    pub has_fused_multiply_add: bool,
    /// The collector lets `clone` copy references as if they were numbers.
    pub may_clone_as_words: bool,
    /// Absent if there are no vector loops.
    pub vectors: Option<Vectors>,
}

impl Target {
    pub fn supports(&self, operation: Unary) -> bool {
        !self.missing.contains(&operation)
    }
}

/// Any processor with vectors can load, extend, store and broadcast lanes of each kind.
pub struct Vectors {
    /// Of one vector.
    pub bytes: u32,
    /// What else it can do. If it can combine two vectors of ints or longs, it can also reduce one in that way.
    pub operations: Vec<VectorOperation>,
}

#[derive(PartialEq)]
pub struct VectorOperation {
    pub operation: Lanewise,
    /// Of the result.
    pub lane: Lane,
}

impl Vectors {
    pub fn supports(&self, operation: Lanewise, lane: Lane) -> bool {
        self.operations.contains(&VectorOperation { operation, lane })
    }
}
