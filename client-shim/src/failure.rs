//! Why the shim could not answer a query or install code.

#[derive(Debug)]
pub enum Failure {
    /// It rests on something that is gone or has changed, or the VM had no memory. Another attempt may succeed.
    Stale(String),
    /// The server broke the protocol.
    Malformed(String),
    /// It is well-formed, but beyond what HotSpot can encode.
    TooLarge(String),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Returns `Failure::Malformed` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::failure::Failure::Malformed(format!($($message)*)));
        }
    };
}
pub(crate) use require;
