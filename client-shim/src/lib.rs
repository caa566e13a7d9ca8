//! The library that HotSpot loads as its JVMCI compiler. `docs/shim.md` shows the way through it.

#![deny(unsafe_code)]

#[cfg(panic = "abort")]
compile_error!("the shim must catch its panics, or they would end the JVM");

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the shim is for x86-64 Linux");

mod access;
mod annotations;
mod books;
// Public for the fuzzer in `tests/wire`.
#[doc(hidden)]
pub mod check;
mod compilation;
mod connection;
mod descriptor;
mod directives;
mod facts;
mod failure;
mod ids;
mod log;
mod opcode;
mod parking;
mod report;
mod settings;
mod shim;
#[allow(unsafe_code)]
mod vm;
