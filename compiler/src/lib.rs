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

#[macro_use]
mod text;

mod analysis;
mod backend;
mod builder;
mod bytecode;
pub mod code;
pub mod facts;
#[cfg(test)]
#[path = "../tests/filetests/runner.rs"]
mod filetests;
mod ir;
mod isa;
mod job;
mod opt;
mod parse;
mod target;

use backend::{Backend, Job};
use code::{Code, Relocation, Stub, VmAddress};
use facts::{Architecture, FactReader, Frontend, Need, VmDescription};
use ir::{Graph, Inlined, SpeculationLog};
pub use job::*;
pub use parse::{INLINING_LIMITS, InliningLimits, intrinsic_names};

/// The compiler for one VM.
pub struct Compiler {
    vm: VmDescription,
    backend: Box<dyn Backend>,
    stubs: Vec<Stub>,
}

fn backend_for(vm: &VmDescription) -> Box<dyn Backend> {
    match vm.architecture {
        Architecture::X86_64 => Box::new(isa::x86::X86::new(vm)),
    }
}

impl Compiler {
    /// Fails if the description lacks something that every method needs.
    pub fn new(vm: VmDescription) -> Result<Self, Refusal> {
        if let Some(name) = vm.first_lack() {
            return Err(Refusal::new("unsupported_vm", format!("the VM's description lacks {name}")));
        }
        let backend = backend_for(&vm);
        let stubs = backend.stubs(&vm);
        Ok(Self { vm, backend, stubs })
    }

    pub fn architecture(&self) -> Architecture {
        self.vm.architecture
    }

    /// The stubs that this compiler's code calls, by index.
    pub fn stubs(&self) -> &[Stub] {
        &self.stubs
    }

    /// In this VM's process.
    pub fn address(&self, address: VmAddress) -> u64 {
        address.in_vm(&self.vm)
    }

    /// Writes this VM's addresses into the code of a method or stub.
    pub fn relocate(&self, machine_code: &mut [u8], relocations: &[Relocation]) {
        for &Relocation { pc, address } in relocations {
            self.backend.fill_in_address(&mut machine_code[pc as usize..], self.address(address));
        }
    }

    /// Facts that contradict each other or the JVM specification may make it panic, but not hang.
    pub fn compile(
        &self,
        request: &Request,
        frontend: &dyn Frontend,
        options: &Options,
        trace: Option<Trace<'_>>,
    ) -> Result<Code, Failure> {
        let facts = FactReader::new(&self.vm, frontend, !options.do_without_optional_facts);
        let mut compilation = Compilation::new(&*self.backend, &facts, frontend, request, options, trace);
        let (graph, inlined) = compilation.parse()?;
        compilation.finish(graph, &inlined)
    }
}

struct Compilation<'a, 't> {
    backend: &'a dyn Backend,
    facts: &'a FactReader<'a>,
    frontend: &'a dyn Frontend,
    request: &'a Request,
    options: &'a Options,
    speculations: SpeculationLog,
    trace: Option<Trace<'t>>,
}

impl<'a, 't> Compilation<'a, 't> {
    fn new(
        backend: &'a dyn Backend,
        facts: &'a FactReader<'a>,
        frontend: &'a dyn Frontend,
        request: &'a Request,
        options: &'a Options,
        trace: Option<Trace<'t>>,
    ) -> Self {
        let decompilations = facts.profile(request.method, Need::Incidental).map_or(0, |it| it.decompilations);
        let speculations = SpeculationLog::new(request, options, decompilations);
        Self { backend, facts, frontend, request, options, speculations, trace }
    }

    fn parse(&mut self) -> Result<(Graph, Inlined), Failure> {
        let parsed = parse::parse(self.facts, self.backend.target(), self.request, self.options, &self.speculations);
        let parsed = parsed.map_err(Failure::Refused)?;
        self.may_go_on()?;
        let (graph, inlined) = parsed.expect("only a missing fact keeps a method from being parsed");
        inspect(&self.options.enabled_among(PARSER_PASSES), &graph, self.options, &mut self.trace);
        Ok((graph, inlined))
    }

    fn finish(&mut self, graph: Graph, inlined: &Inlined) -> Result<Code, Failure> {
        let Self { backend, facts, request, options, .. } = *self;
        let context =
            opt::Context { facts, target: backend.target(), request, options, speculations: &self.speculations };
        let graph =
            opt::optimize(&context, graph, &mut |passes, graph| inspect(passes, graph, options, &mut self.trace));
        self.may_go_on()?;

        let job = Job { inlined, facts, request, options };
        let code = backend.generate(graph, job, &mut |passes, graph| inspect(passes, graph, options, &mut self.trace));
        let code = code.map_err(Failure::Refused)?;
        self.may_go_on()?;
        if let Some(trace) = &mut self.trace {
            trace(&options.enabled_among(&[Pass::Code, Pass::SizedSearches]), &backend.disassemble(&code));
        }
        Ok(code)
    }

    fn may_go_on(&self) -> Result<(), Failure> {
        if self.frontend.interrupts() {
            return Err(Failure::Interrupted);
        }
        let missing = self.facts.take_missing();
        if missing.is_empty() { Ok(()) } else { Err(Failure::Missing(missing)) }
    }
}

const PARSER_PASSES: &[Pass] =
    &[Pass::Parse, Pass::Rotate, Pass::Inline, Pass::Intrinsics, Pass::Speculate, Pass::Itable];

fn inspect(passes: &[Pass], graph: &Graph, options: &Options, trace: &mut Option<Trace>) {
    if let Some(trace) = trace {
        trace(passes, &graph.to_string());
    }
    // An access that stands in for a null check has a state, which the verifier would object to.
    if !options.verify || passes == [Pass::ImplicitNulls] {
        return;
    }
    let mut result = ir::verify(graph);
    if passes == [Pass::Anchors] {
        result = result.and_then(|()| ir::verify_anchors(graph));
    }
    if let Err(fault) = result {
        let names: Vec<&str> = passes.iter().map(|pass| pass.name()).collect();
        panic!("bad IR after {}: {fault}", names.join(", "));
    }
}
