//! The back end for x86-64.
//!
//! r15 holds the thread and r12 the base of compressed references. r10 and xmm15 are scratch registers, which hold
//! nothing from one node to the next. An int in a register has zeros above it, so that it can serve as an index.

mod assembler;
mod buffer;
mod disassemble;
mod emit;
mod kernels;
mod layout;
mod null_checks;
mod objects;
mod packed;
mod registers;
mod shapes;
mod stubs;

pub use disassemble::disassemble;
pub use stubs::all_stubs;

use crate::code::Code;
use crate::facts::Oracle;
use crate::ir::{Cfg, Graph};
use crate::parse::Contents;
use crate::{Options, Refusal, Request, regalloc};

pub fn generate(
    mut graph: Graph,
    contents: Contents,
    oracle: &Oracle,
    request: &Request,
    options: &Options,
) -> Result<Code, Refusal> {
    let null_checks =
        if options.enables("implicit-nulls") { null_checks::fold(&mut graph) } else { Default::default() };
    let cfg = Cfg::new(&graph);
    let parameters = shapes::parameters(oracle, request);
    let shapes = shapes::of_nodes(&graph, &cfg, oracle, &parameters);
    let all = registers::allocatable(oracle.vm);
    let allocation = regalloc::allocate(
        &graph,
        &cfg,
        &shapes,
        if options.stresses("few-registers") { registers::few(all) } else { all },
    );
    if options.verify
        && let Err(fault) = regalloc::check(&graph, &cfg, &shapes, &allocation)
    {
        panic!("bad register allocation: {fault}\n{graph}");
    }
    emit::emit(&emit::Input {
        graph: &graph,
        cfg: &cfg,
        allocation: &allocation,
        null_checks: &null_checks,
        contents: &contents,
        oracle,
        request,
        options,
    })
}
