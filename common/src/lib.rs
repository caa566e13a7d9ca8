//! What the shim and the server must agree on, apart from their messages.

#![forbid(unsafe_code)]

pub mod certificates;
pub mod ids;
pub mod pattern;
pub mod socket;
pub mod users;
