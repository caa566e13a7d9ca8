//! What the code for each node needs of the register allocator. It must agree with what `emit` does.

use smallvec::smallvec;

use super::registers::*;
use crate::Request;
use crate::facts::{Collector, Kind, Locking, Oracle, Urgency};
use crate::ir::*;
use crate::regalloc::{Output, Registers, Shape, Use};

use Use::{Anywhere, Register as InRegister, RegisterOrConstant};

pub fn parameters(oracle: &Oracle, request: &Request) -> Vec<Argument> {
    let kinds = match oracle.method(request.method, Urgency::Incidental) {
        Some(method) if request.osr_bci.is_none() => method.argument_kinds(),
        _ => smallvec![Kind::Long],
    };
    assign_arguments(kinds.into_iter().map(Ty::of), JAVA_ARGUMENTS).collect()
}

/// By value.
pub fn of_nodes(graph: &Graph, cfg: &Cfg, oracle: &Oracle, parameters: &[Argument]) -> Vec<Shape> {
    let mut shapes = vec![Shape::default(); graph.nodes.len()];
    for &value in cfg.order.iter().flat_map(|&block| &graph[block].body) {
        let node = &graph[value];
        let shape = &mut shapes[value.index()];
        shape.uses.resize(node.args.len(), Anywhere);
        shape.output = if node.ty == Ty::Void { Output::None } else { Output::Late };
        if let Some(predicate) = node.op.predicate() {
            of_test(shape, graph, oracle, predicate.test, node);
        }
        of_node(shape, graph, oracle, parameters, node);
    }
    shapes
}

fn of_test(shape: &mut Shape, graph: &Graph, oracle: &Oracle, test: Test, node: &Node) {
    match test {
        Test::Equal | Test::Less | Test::Below | Test::NoCommonBits => {
            shape.uses[usize::from(graph.is_constant(node.args[0]))] = InRegister;
        }
        Test::FloatEqual => shape.uses[0] = InRegister,
        Test::FloatLess | Test::FloatLessOrEqual | Test::Overflows(_) => shape.uses[1] = InRegister,
        Test::InstanceOf { class, exact, .. } => {
            let is_secondary =
                oracle.known_class(class).super_check_offset as i32 == oracle.vm.classes.secondary_super_cache;
            shape.uses[0] = InRegister;
            shape.temporaries = match () {
                _ if exact => u8::from(!oracle.vm.objects.compressed_classes),
                _ if is_secondary => 3,
                _ => 1,
            };
        }
        Test::Subclass => {
            shape.uses[..2].fill(InRegister);
            shape.temporaries = 2;
        }
    }
}

fn of_call(shape: &mut Shape, graph: &Graph, node: &Node, destroys: Registers) {
    let arguments = call_arguments(graph, node).into_iter();
    shape.preferences =
        arguments.map(|place| if let Argument::Register(register) = place { Some(register) } else { None }).collect();
    shape.destroys = destroys;
    if node.ty != Ty::Void {
        shape.output = Output::Fixed(result_register(node.ty));
    }
}

fn of_node(shape: &mut Shape, graph: &Graph, oracle: &Oracle, parameters: &[Argument], node: &Node) {
    let vm = oracle.vm;
    match node.op {
        Op::Parameter(index) => {
            shape.output = match parameters[usize::from(index)] {
                Argument::Register(register) => Output::Fixed(register),
                Argument::Stack(offset) => Output::Incoming(offset),
            };
        }
        Op::Unary(_) | Op::ClassOf | Op::MirrorOf | Op::Load(_) | Op::Address(_) => shape.uses.fill(InRegister),
        Op::RefersTo => shape.uses.copy_from_slice(&[InRegister, InRegister]),
        Op::Binary(_) if node.ty.is_float() => shape.uses[0] = InRegister,
        Op::Binary(operation @ (Binary::Div | Binary::Rem | Binary::MulHigh | Binary::UnsignedMulHigh)) => {
            (shape.uses[1], shape.destroys) = (InRegister, RAX.bit() | RDX.bit());
            shape.output = Output::Fixed(if operation == Binary::Div { RAX } else { RDX });
        }
        Op::Binary(operation) if operation.is_shift() && !graph.is_constant(node.args[1]) => {
            if vm.processor.bmi2 && operation != Binary::RotateLeft {
                shape.uses.fill(InRegister)
            } else {
                shape.destroys = RCX.bit()
            }
        }
        Op::Binary(_) => shape.uses[0] = RegisterOrConstant,
        Op::Compare(_) | Op::FusedMultiplyAdd => shape.uses.fill(InRegister),
        Op::Store(access, barriers) => {
            shape.uses.fill(InRegister);
            let marks_card = access.kind == Kind::Object && barriers.after;
            shape.temporaries = marks_card.into();
            if !(marks_card && vm.heap.collector == Collector::G1) {
                shape.uses[access.operands()] = RegisterOrConstant;
            }
        }
        Op::Atomic(atomic, access) => {
            shape.uses[..=access.operands()].fill(InRegister);
            shape.temporaries = (access.kind == Kind::Object).into();
            (shape.destroys, shape.output) = (RAX.bit(), Output::Fixed(RAX));
            if matches!(atomic, Atomic::CompareAndSet | Atomic::CompareAndExchange) {
                shape.preferences = node.args.iter().map(|_| None).collect();
                shape.preferences[access.operands() + 1] = Some(RAX);
            }
        }
        Op::InterfaceMethods(_) => (shape.uses[0], shape.temporaries, shape.output) = (InRegister, 1, Output::Early),
        Op::New { .. } if graph.is_constant(node.args[1]) => shape.output = Output::Early,
        Op::New { .. } | Op::NewArray { .. } => {
            shape.uses.fill(RegisterOrConstant);
            (shape.temporaries, shape.output) = (1, Output::Early);
        }
        Op::Lock(_) | Op::Unlock(_) => {
            (shape.uses[0], shape.temporaries) = (InRegister, 1);
            shape.destroys = if vm.conventions.locking == Locking::RuntimeOnly { 0 } else { RAX.bit() };
        }
        Op::Vector(index) => {
            let body = &graph.vector_loops[index as usize];
            for (position, &argument) in node.args.iter().enumerate() {
                shape.uses[position] =
                    if position <= body.streams || graph[argument].ty.is_float() { InRegister } else { Anywhere };
            }
            shape.destroys = (0..body.registers().1).map(|number| loop_register(number).bit()).sum();
        }
        Op::Call(_) => of_call(shape, graph, node, Registers::MAX),
        Op::Leaf { target: Routine::Kernel(kernel), .. } => {
            of_call(shape, graph, node, super::kernels::destroyed_by(kernel))
        }
        Op::Leaf { .. } => of_call(shape, graph, node, C_VOLATILE),
        Op::Table(_) => (shape.uses[0], shape.temporaries) = (InRegister, 1),
        Op::Return | Op::Unwind => {
            shape.preferences = node.args.iter().map(|&result| Some(result_register(graph[result].ty))).collect()
        }
        _ => {}
    }
}
