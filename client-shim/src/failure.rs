//! Why the shim could not answer a query or install code.

use crate::vm::Thrown;

#[derive(Debug)]
pub enum Failure {
    /// It names a class, method or object that is gone.
    Stale(String),
    /// The server broke the protocol.
    Malformed(String),
    /// It is well-formed, but beyond what HotSpot can encode.
    TooLarge(String),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Self {
        Self::Malformed(format!("HotSpot threw {}", thrown.0))
    }
}

/// Returns `Failure::Malformed` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::failure::Failure::Malformed(format!($($message)*)));
        }
    };
}
pub(crate) use require;
