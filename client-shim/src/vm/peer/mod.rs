//! The Java VM that HotSpot takes this library for.
//!
//! HotSpot talks to a JVMCI native library through JNI, as if a second JVM ran the JVMCI classes. This module
//! plays that JVM: `table` is its JNI, `record` its objects and `upcalls` the few Java methods that it has.

mod names;
mod record;
mod table;
mod upcalls;

pub(super) use names::{Class, Field};
pub(super) use record::{Frame, Ref, Static, Word};
pub(super) use table::{env, java_vm, registered, take_exception};
