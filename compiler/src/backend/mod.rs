//! What the back ends of all architectures share.

pub mod debug;
mod fences;
pub mod frame;
pub mod gc;
pub mod layout;
pub mod moves;
mod null_checks;
pub mod regalloc;

pub use fences::drop_constructor_fences;
pub use null_checks::{NullChecks, fold_null_checks};
use regalloc::Allocation;

use crate::facts::FactReader;
use crate::ir::{Cfg, Graph, Inlined};
use crate::job::{Options, Request};

/// A method that is ready to be emitted.
pub struct Input<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    pub allocation: &'a Allocation,
    pub null_checks: &'a NullChecks,
    pub inlined: &'a Inlined,
    pub facts: &'a FactReader<'a>,
    pub request: &'a Request,
    pub options: &'a Options,
}
