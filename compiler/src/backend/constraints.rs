//! Asks the architecture what the code for each node needs of the register allocator.

use super::regalloc::{Constraints, Output, Register, Registers, Use};
use super::{Isa, Job};
use crate::facts::{FactReader, VmDescription};
use crate::ir::{Cfg, Graph, Node, Ty};
use crate::job::Request;

/// Collects the constraints of one node. At first its arguments may be anywhere, and its result is [`Output::Late`].
pub struct Constrainer<'a, I> {
    pub isa: &'a I,
    pub graph: &'a Graph,
    pub facts: &'a FactReader<'a>,
    pub vm: &'a VmDescription,
    pub request: &'a Request,
    pub node: &'a Node,
    pub constraints: &'a mut Constraints,
}

/// By value.
pub fn of_nodes<I: Isa>(isa: &I, graph: &Graph, cfg: &Cfg, job: Job) -> Vec<Constraints> {
    let Job { facts, request, .. } = job;
    let mut all_constraints = vec![Constraints::default(); graph.nodes.len()];
    for &value in cfg.order.iter().flat_map(|&block| &graph[block].body) {
        let node = &graph[value];
        let constraints = &mut all_constraints[value.index()];
        constraints.uses.resize(node.args.len(), Use::Anywhere);
        constraints.output = if node.ty == Ty::Void { Output::None } else { Output::Late };
        I::constrain(&mut Constrainer { isa, graph, facts, vm: facts.vm, request, node, constraints });
    }
    all_constraints
}

impl<I> Constrainer<'_, I> {
    pub fn is_constant(&self, argument: usize) -> bool {
        self.graph.is_constant(self.node.args[argument])
    }

    pub fn in_register(&mut self, argument: usize) {
        self.constraints.uses[argument] = Use::Register;
    }

    pub fn all_in_registers(&mut self) {
        self.constraints.uses.fill(Use::Register);
    }

    pub fn in_register_or_constant(&mut self, argument: usize) {
        self.constraints.uses[argument] = Use::RegisterOrConstant;
    }

    /// The code will move the argument there.
    pub fn prefer(&mut self, argument: usize, register: Register) {
        self.constraints.hints.resize(self.node.args.len(), None);
        self.constraints.hints[argument] = Some(register);
    }

    /// General registers.
    pub fn temporaries(&mut self, count: u8) {
        self.constraints.temporaries = count;
    }

    pub fn clobber(&mut self, registers: Registers) {
        self.constraints.clobbers |= registers;
    }

    pub fn output(&mut self, output: Output) {
        self.constraints.output = output;
    }
}
