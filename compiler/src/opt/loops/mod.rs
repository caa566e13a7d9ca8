//! Reshapes innermost loops. `plan.rs` decides from the old graph, and `reshape.rs` does it while that is copied.

mod bounds;
mod iterations;
mod plan;
mod reshape;
mod vectorize;

pub use plan::{PlannedLoop, plan_for_counters, plan_for_invariants};
pub use reshape::reshape_loops;
