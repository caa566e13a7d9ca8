//! What the passes ask of a finished graph. Nothing here changes one, and an answer holds only until it changes.

mod induction;
mod loops;
#[cfg(test)]
mod tests;
mod uses;
mod writes;

pub use induction::{Counted, Direction, InductionVariable, sums};
pub use loops::{EntryMarker, Loop, is_invariant};
pub use uses::{Use, Uses};
pub use writes::LoopWrites;
