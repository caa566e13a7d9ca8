//! An optimising compiler from Java bytecode to x86-64 code for HotSpot.
//!
//! It is a pure function of a request and a [`facts::Frontend`]'s answers: no I/O, no clock, no global state.

#![forbid(unsafe_code)]

pub mod code;
pub mod facts;
mod job;

use code::{Code, Stub};
use facts::{Frontend, VmDescription};
pub use job::*;

/// The compiler for one VM.
pub struct Compiler {
    _vm: VmDescription,
    stubs: Vec<Stub>,
}

impl Compiler {
    /// Fails if the description lacks something that every method needs.
    pub fn new(vm: VmDescription) -> Result<Self, Refusal> {
        Ok(Self { _vm: vm, stubs: Vec::new() })
    }

    /// The stubs that this compiler's code calls, by index.
    pub fn stubs(&self) -> &[Stub] {
        &self.stubs
    }

    /// Facts that contradict each other or the JVM specification may make it panic, but not hang.
    pub fn compile(
        &self,
        _request: &Request,
        _frontend: &dyn Frontend,
        _options: &Options,
        _trace: Option<Trace<'_>>,
    ) -> Result<Code, Failure> {
        Err(Failure::Refused(Refusal::new("unbuilt", "the compiler has no code generator yet")))
    }
}
