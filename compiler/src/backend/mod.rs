//! The driver from an optimised graph to code, and all that the architectures share. Each supplies the rest as an [`Isa`].

pub mod buffer;
mod compressed;
pub mod constraints;
mod debug;
pub mod emit;
pub mod frame;
mod fusion;
pub mod gc;
mod interface;
mod layout;
mod moves;
mod null_checks;
pub mod regalloc;
pub mod stubs;
mod vectors;

pub use interface::Isa;
use null_checks::NullChecks;
use regalloc::{Allocation, Constraints};

use crate::code::{Code, Stub};
use crate::facts::{FactReader, VmDescription};
use crate::ir::{Cfg, Graph, Inlined};
use crate::job::{Options, Pass, Refusal, Request, Stress};
use crate::target::Target;

/// What the back end knows of a method besides its graph.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub inlined: &'a Inlined,
    pub facts: &'a FactReader<'a>,
    pub request: &'a Request,
    pub options: &'a Options,
}

/// A method that is ready to be emitted.
pub struct Input<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    /// By value.
    pub constraints: &'a [Constraints],
    pub allocation: &'a Allocation,
    pub null_checks: &'a NullChecks,
    pub inlined: &'a Inlined,
    pub facts: &'a FactReader<'a>,
    pub request: &'a Request,
    pub options: &'a Options,
}

/// A back end, for whichever architecture.
pub trait Backend: Send + Sync {
    fn target(&self) -> &Target;

    fn stubs(&self, vm: &VmDescription) -> Vec<Stub>;

    /// `trace` sees the graph after each step that changes it.
    fn generate(&self, graph: Graph, job: Job, trace: &mut dyn FnMut(&[Pass], &Graph)) -> Result<Code, Refusal>;

    /// `code` starts at the instruction of a relocation.
    fn fill_in_address(&self, code: &mut [u8], address: u64);

    fn disassemble(&self, code: &Code) -> String;
}

impl<I: Isa> Backend for I {
    fn target(&self) -> &Target {
        Isa::target(self)
    }

    fn stubs(&self, vm: &VmDescription) -> Vec<Stub> {
        stubs::write_all(self, vm)
    }

    fn generate(&self, mut graph: Graph, job: Job, trace: &mut dyn FnMut(&[Pass], &Graph)) -> Result<Code, Refusal> {
        let Job { inlined, facts, request, options } = job;

        self.lower(&mut graph);
        trace(&[Pass::Lower], &graph);
        if options.enables(Pass::KeepCompressed) && compressed::keep_compressed(&mut graph, facts.vm) {
            trace(&[Pass::KeepCompressed], &graph);
        }
        if options.enables(Pass::FuseLoads) && fusion::fuse_loads(&mut graph, I::takes_memory) {
            trace(&[Pass::FuseLoads], &graph);
        }

        let mut null_checks = NullChecks::default();
        if options.enables(Pass::ImplicitNulls) {
            null_checks = null_checks::fold_null_checks(&mut graph);
            trace(&[Pass::ImplicitNulls], &graph);
        }

        let graph = &graph;
        let cfg = &Cfg::new(graph);
        let constraints = &constraints::of_nodes(self, graph, cfg, job);
        let registers = self.registers(facts.vm, options.stresses(Stress::FewRegisters));
        let allocation = &regalloc::allocate(graph, cfg, constraints, registers);
        if options.verify
            && let Err(fault) = regalloc::check(graph, cfg, constraints, allocation)
        {
            panic!("bad register allocation: {fault}\n{graph}");
        }

        let null_checks = &null_checks;
        emit::emit(self, &Input { graph, cfg, constraints, allocation, null_checks, inlined, facts, request, options })
    }

    fn fill_in_address(&self, code: &mut [u8], address: u64) {
        I::fill_in_address(code, address);
    }

    fn disassemble(&self, code: &Code) -> String {
        I::disassemble(code)
    }
}
