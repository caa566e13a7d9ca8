//! One back end for each architecture.

pub mod x86;
