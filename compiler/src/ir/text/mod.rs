//! The IR as text. The printer loses nothing, so the parser gives the same graph back.
//!
//! ```text
//! b1: from [b0, b2]  // frequency 10.000
//!   v4: Int 0..99 = Phi 0 v7
//!   Guard(Below, RangeCheck #1234) v4 v3 @s2
//!   If(not Less) v4 100L
//!   to b2 0.9, b3 0.1
//! s2: method#1 at 7 Reexecute [v0 _ | v4 | ] { max_stack=2 }
//! ```
//!
//! A node has its type and stamp, its operation, its arguments and its state. A state has its locals, stack and locks.

mod operations;
#[cfg(test)]
mod parse;
mod print;

#[cfg(test)]
pub use parse::parse_graph;
