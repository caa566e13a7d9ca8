//! All that the shim knows of x86-64: registers, instruction forms, features and the C calling convention.

mod features;
pub mod instructions;
mod va_list;

pub use features::processor;
use jitserver_proto::v1::Architecture;
pub use va_list::VaList;

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("the shim is for x86-64 Linux");

pub const ARCHITECTURE: Architecture = Architecture::X8664;

/// The protocol numbers the general registers by their encoding, and then `xmm0` to `xmm15`.
pub const REGISTERS: u32 = 32;
pub const FIRST_FLOAT_REGISTER: u32 = 16;

/// The bytes of the widest vector that a safepoint has to save.
pub const MAX_REGISTER_SIZE: u16 = 16;

pub const STACK_ALIGNMENT: u32 = 16;

/// JVMCI's number for `xmm0`. 25 makes room for the general registers of APX.
pub fn first_jvmci_float_register(jdk_version: u32) -> u32 {
    if jdk_version < 25 { 16 } else { 32 }
}
