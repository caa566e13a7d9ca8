//! The passes between parsing and register allocation. `pipeline.rs` has their order.
//!
//! Some change the graph in place. The others make a new one with `copy.rs`, and so through the builder.

mod anchors;
mod cleanup;
mod context;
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
mod rebuild;
mod replacements;
mod threading;

pub use context::Context;
pub use pipeline::optimize;
