//! An optimising compiler from Java bytecode to x86-64 code for HotSpot.
//!
//! It is a pure function of a request and a [`facts::Frontend`]'s answers: no I/O, no clock, no global state.

#![forbid(unsafe_code)]

/// An enum whose `ALL` has each variant at the index of its number.
macro_rules! listed_enum {
    ($(#[$doc:meta])* pub enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

mod backend;
mod builder;
mod bytecode;
pub mod code;
pub mod facts;
mod ir;
mod isa;
mod job;
mod opt;
mod parse;

use code::{Code, Stub};
use facts::{FactReader, Frontend, VmDescription};
use ir::{Graph, SpeculationLog};
use isa::x86;
pub use job::*;
pub use parse::INTRINSICS;

/// The compiler for one VM.
pub struct Compiler {
    vm: VmDescription,
    stubs: Vec<Stub>,
}

impl Compiler {
    /// Fails if the description lacks something that every method needs.
    pub fn new(vm: VmDescription) -> Result<Self, Refusal> {
        if let Some(name) = vm.first_lack() {
            return Err(Refusal::new("unsupported_vm", format!("the VM's description lacks {name}")));
        }
        Ok(Self { stubs: x86::all_stubs(&vm), vm })
    }

    /// The stubs that this compiler's code calls, by index.
    pub fn stubs(&self) -> &[Stub] {
        &self.stubs
    }

    /// Facts that contradict each other or the JVM specification may make it panic, but not hang.
    pub fn compile(
        &self,
        request: &Request,
        frontend: &dyn Frontend,
        options: &Options,
        mut trace: Option<Trace<'_>>,
    ) -> Result<Code, Failure> {
        let facts = FactReader::new(&self.vm, frontend, !options.do_without_optional_facts);
        let may_go_on = || match facts.take_missing() {
            _ if frontend.interrupts() => Err(Failure::Interrupted),
            missing if missing.is_empty() => Ok(()),
            missing => Err(Failure::Missing(missing)),
        };
        let speculations = SpeculationLog::new(&request.failed_speculations);
        let parsed = parse::parse(&facts, request, options, &speculations).map_err(Failure::Refused)?;
        may_go_on()?;
        let (graph, inlined) = parsed.expect("only a missing fact keeps a method from being parsed");
        let verify = |check: fn(&Graph) -> Result<(), String>, pass: &str, graph: &Graph| {
            if options.verify
                && let Err(fault) = check(graph)
            {
                panic!("bad IR after {pass}: {fault}");
            }
        };
        let mut inspect = |pass: &str, graph: &Graph| {
            trace.iter_mut().for_each(|trace| trace(pass, &graph.to_string()));
            verify(ir::verify, pass, graph);
        };
        inspect("parse", &graph);
        let graph =
            opt::Optimizer { facts: &facts, request, options, speculations: &speculations, inspect: &mut inspect }
                .run(graph);
        verify(ir::verify_anchors, "anchors", &graph);
        may_go_on()?;
        let code = x86::generate(graph, inlined, &facts, request, options).map_err(Failure::Refused)?;
        may_go_on()?;
        trace.iter_mut().for_each(|trace| trace("code", &x86::disassemble(&code)));
        Ok(code)
    }
}
