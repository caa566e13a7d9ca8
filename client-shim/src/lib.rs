//! The library that HotSpot loads as its JVMCI compiler. `docs/shim.md` shows the way through it.

#![deny(unsafe_code)]

#[cfg(panic = "abort")]
compile_error!("the shim must catch its panics, or they would end the JVM");

mod access;
mod annotations;

// What is public is for the fuzzer in `tests/wire`.
#[doc(hidden)]
pub mod check;
mod compilation;
mod connection;
mod context;
mod descriptor;
mod directives;
mod facts;
mod failure;
mod id_numbers;
mod ids;
#[doc(hidden)]
pub mod isa;
mod log;
mod opcode;
mod parking;
mod report;
mod resolver;
mod session;
mod session_state;
mod settings;
mod shim;
#[allow(unsafe_code)]
mod vm;

// For the tests in its documentation.
#[doc(hidden)]
pub use vm::Scope;
