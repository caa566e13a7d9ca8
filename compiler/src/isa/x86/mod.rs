//! The back end for x86-64.
//!
//! r15 holds the thread and r12 the base of compressed references. r10 and xmm15 are scratch registers, which hold
//! nothing from one node to the next. An int in a register has zeros above it, so that it can serve as an index.

mod assembler;
mod buffer;
mod constraints;
mod disassemble;
mod emit;
mod features;
mod kernels;
mod objects;
mod packed;
mod registers;
mod stubs;

pub use disassemble::disassemble;
pub use features::target;
pub use stubs::all_stubs;

use crate::backend::{Input, NullChecks, regalloc};
use crate::code::Code;
use crate::facts::FactReader;
use crate::ir::Inlined;
use crate::ir::{Cfg, Graph};
use crate::job::Stress;
use crate::job::{Options, Refusal, Request};

pub fn generate(
    graph: &Graph,
    null_checks: &NullChecks,
    inlined: &Inlined,
    facts: &FactReader,
    request: &Request,
    options: &Options,
) -> Result<Code, Refusal> {
    let cfg = Cfg::new(graph);
    let parameters = constraints::parameters(facts, request);
    let all_constraints = constraints::of_nodes(graph, &cfg, facts, &parameters);
    let all = registers::allocatable(facts.vm);
    let allocation = regalloc::allocate(
        graph,
        &cfg,
        &all_constraints,
        if options.stresses(Stress::FewRegisters) { registers::few(all) } else { all },
    );
    if options.verify
        && let Err(fault) = regalloc::check(graph, &cfg, &all_constraints, &allocation)
    {
        panic!("bad register allocation: {fault}\n{graph}");
    }
    emit::emit(&Input { graph, cfg: &cfg, allocation: &allocation, null_checks, inlined, facts, request, options })
}
