//! What the back ends of all architectures share.

pub mod regalloc;
