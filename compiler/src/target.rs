//! What the parser and the passes need to know of the machine, as data. Each architecture fills it in.

use crate::ir::Unary;

pub struct Target {
    /// The operations for which the processor has no instruction. The JDK's own code has to do their work.
    pub missing: Vec<Unary>,
    pub has_fused_multiply_add: bool,
    /// Absent if there are no vector loops.
    pub vectors: Option<Vectors>,
}

/// What one vector loop may use.
#[derive(Clone, Copy)]
pub struct Vectors {
    /// Of one vector.
    pub bytes: u32,
    pub registers: usize,
    /// Each takes a general register.
    pub streams: usize,
    /// Each takes a vector register, beyond `registers`.
    pub float_invariants: usize,
}

impl Target {
    pub fn supports(&self, operation: Unary) -> bool {
        !self.missing.contains(&operation)
    }
}
