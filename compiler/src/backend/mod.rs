//! What the back ends of all architectures share.

mod null_checks;
pub mod regalloc;

pub use null_checks::{NullChecks, fold_null_checks};
