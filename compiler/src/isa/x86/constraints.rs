//! What the code for each node needs of the register allocator. It must agree with what `emit` does.

use smallvec::smallvec;

use super::features::Features;
use super::registers::*;
use crate::backend::gc;
use crate::backend::regalloc::{Constraints, Output, Registers, Use};
use crate::facts::{Collector, FactReader, Kind, Locking, Need};
use crate::ir::*;
use crate::job::Request;

use Use::{Anywhere, Register as InRegister, RegisterOrConstant};

pub fn parameters(facts: &FactReader, request: &Request) -> Vec<Argument> {
    let kinds = match facts.method(request.method, Need::Incidental) {
        Some(method) if request.osr_bci.is_none() => method.argument_kinds(),
        _ => smallvec![Kind::Long],
    };
    assign_arguments(kinds.into_iter().map(Ty::of), JAVA_ARGUMENTS).collect()
}

/// By value.
pub fn of_nodes(graph: &Graph, cfg: &Cfg, facts: &FactReader, parameters: &[Argument]) -> Vec<Constraints> {
    let mut all_constraints = vec![Constraints::default(); graph.nodes.len()];
    for &value in cfg.order.iter().flat_map(|&block| &graph[block].body) {
        let node = &graph[value];
        let constraints = &mut all_constraints[value.index()];
        constraints.uses.resize(node.args.len(), Anywhere);
        constraints.output = if node.ty == Ty::Void { Output::None } else { Output::Late };
        if let Some(predicate) = node.op.predicate() {
            of_test(constraints, graph, facts, predicate.test, node);
        }
        of_node(constraints, graph, facts, parameters, node);
    }
    all_constraints
}

fn of_test(constraints: &mut Constraints, graph: &Graph, facts: &FactReader, test: Test, node: &Node) {
    match test {
        Test::Equal | Test::Less | Test::Below | Test::NoCommonBits => {
            constraints.uses[usize::from(graph.is_constant(node.args[0]))] = InRegister;
        }
        Test::FloatEqual => constraints.uses[0] = InRegister,
        Test::FloatLess | Test::FloatLessOrEqual | Test::Overflows(_) => constraints.uses[1] = InRegister,
        Test::InstanceOf { class, exact, .. } => {
            let is_secondary =
                facts.known_class(class).super_check_offset as i32 == facts.vm.classes.secondary_super_cache;
            constraints.uses[0] = InRegister;
            constraints.temporaries = match () {
                _ if exact => u8::from(!facts.vm.objects.compressed_classes),
                _ if is_secondary => 3,
                _ => 1,
            };
        }
        Test::Subclass => {
            constraints.uses[..2].fill(InRegister);
            constraints.temporaries = 2;
        }
    }
}

fn of_call(constraints: &mut Constraints, graph: &Graph, node: &Node, clobbers: Registers) {
    let arguments = call_arguments(graph, node).into_iter();
    constraints.hints =
        arguments.map(|place| if let Argument::Register(register) = place { Some(register) } else { None }).collect();
    constraints.clobbers = clobbers;
    if node.ty != Ty::Void {
        constraints.output = Output::Fixed(result_register(node.ty));
    }
}

fn of_node(constraints: &mut Constraints, graph: &Graph, facts: &FactReader, parameters: &[Argument], node: &Node) {
    let vm = facts.vm;
    match node.op {
        Op::Parameter(index) => {
            constraints.output = match parameters[usize::from(index)] {
                Argument::Register(register) => Output::Fixed(register),
                Argument::Stack(offset) => Output::Incoming(offset),
            };
        }
        Op::Unary(_) | Op::ClassOf | Op::MirrorOf | Op::Load(_) | Op::Address(_) => constraints.uses.fill(InRegister),
        Op::RefersTo(_) => constraints.uses.copy_from_slice(&[InRegister, InRegister]),
        Op::Binary(_) if node.ty.is_float() => constraints.uses[0] = InRegister,
        Op::Binary(operation @ (Binary::Div | Binary::Rem | Binary::MulHigh | Binary::UnsignedMulHigh)) => {
            (constraints.uses[1], constraints.clobbers) = (InRegister, RAX.bit() | RDX.bit());
            constraints.output = Output::Fixed(if operation == Binary::Div { RAX } else { RDX });
        }
        Op::Binary(operation) if operation.is_shift() && !graph.is_constant(node.args[1]) => {
            if Features::of(vm).bmi2 && operation != Binary::RotateLeft {
                constraints.uses.fill(InRegister)
            } else {
                constraints.clobbers = RCX.bit()
            }
        }
        Op::Binary(_) => constraints.uses[0] = RegisterOrConstant,
        Op::Compare(_) | Op::FusedMultiplyAdd => constraints.uses.fill(InRegister),
        Op::Store(access, known) => {
            constraints.uses.fill(InRegister);
            let marks_card = gc::needs_post_barrier(&vm.heap, access, known);
            constraints.temporaries = marks_card.into();
            if !(marks_card && vm.heap.collector == Collector::G1) {
                constraints.uses[access.operands()] = RegisterOrConstant;
            }
        }
        Op::Atomic(atomic, access) => {
            constraints.uses[..=access.operands()].fill(InRegister);
            constraints.temporaries = (access.kind == Kind::Object).into();
            (constraints.clobbers, constraints.output) = (RAX.bit(), Output::Fixed(RAX));
            if matches!(atomic, Atomic::CompareAndSet | Atomic::CompareAndExchange) {
                constraints.hints = node.args.iter().map(|_| None).collect();
                constraints.hints[access.operands() + 1] = Some(RAX);
            }
        }
        Op::InterfaceMethods(_) => {
            (constraints.uses[0], constraints.temporaries, constraints.output) = (InRegister, 1, Output::Early)
        }
        Op::New { .. } if graph.is_constant(node.args[1]) => constraints.output = Output::Early,
        Op::New { .. } | Op::NewArray { .. } => {
            constraints.uses.fill(RegisterOrConstant);
            (constraints.temporaries, constraints.output) = (1, Output::Early);
        }
        Op::Lock(_) | Op::Unlock(_) => {
            (constraints.uses[0], constraints.temporaries) = (InRegister, 1);
            constraints.clobbers = if vm.conventions.locking == Locking::RuntimeOnly { 0 } else { RAX.bit() };
        }
        Op::Vector(index) => {
            let body = &graph.vector_loops[index as usize];
            for (position, &argument) in node.args.iter().enumerate() {
                constraints.uses[position] =
                    if position <= body.streams || graph[argument].ty.is_float() { InRegister } else { Anywhere };
            }
            constraints.clobbers = (0..body.registers().1).map(|number| loop_register(number).bit()).sum();
        }
        Op::Call(_) => of_call(constraints, graph, node, ALL_REGISTERS),
        Op::Leaf { target: Routine::Kernel(kernel), .. } => {
            of_call(constraints, graph, node, super::kernels::clobbered_by(kernel))
        }
        Op::Leaf { .. } => of_call(constraints, graph, node, C_VOLATILE),
        Op::Table(_) => (constraints.uses[0], constraints.temporaries) = (InRegister, 1),
        Op::Return | Op::Unwind => {
            constraints.hints = node.args.iter().map(|&result| Some(result_register(graph[result].ty))).collect()
        }
        _ => {}
    }
}
