//! The passes between parsing and register allocation. `pipeline.rs` has their order.

mod anchors;
mod cleanup;
mod copy;
mod empty_loops;
mod escape;
mod if_conversion;
mod initialize;
mod licm;
mod locks;
mod loops;
mod pipeline;
mod range_checks;
mod threading;

use crate::facts::FactReader;
use crate::ir::SpeculationLog;
use crate::job::{Options, Request};
use crate::target::Target;

/// What the passes of one compilation share.
pub struct Optimizer<'a> {
    pub facts: &'a FactReader<'a>,
    pub target: &'a Target,
    pub request: &'a Request,
    pub options: &'a Options,
    pub speculations: &'a SpeculationLog,
}
