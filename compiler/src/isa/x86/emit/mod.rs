//! The code of each operation. In each file, what an operation needs of the register allocator comes just before its
//! code, under the same name.

mod allocation;
mod arithmetic;
mod calls;
mod conditions;
mod entry;
mod floats;
mod locks;
pub mod memory;
mod moves;
mod stress;
mod subtypes;
pub mod vectors;

use super::assembler::*;
use super::registers::*;
use super::{Constrainer, Emitter};
use crate::backend::buffer::Label;
use crate::backend::emit::Targets;
use crate::backend::regalloc::{AllocatedNode, Location, Output, Register};
use crate::backend::stubs::StubKind;
use crate::ir::*;

impl Constrainer<'_> {
    pub(super) fn any_node(&mut self) {
        match self.node.op {
            Op::Parameter(index) => self.parameter(index),
            Op::Unary(_) | Op::Compare(_) | Op::FusedMultiplyAdd => self.all_in_registers(),
            Op::Binary(_) if self.node.ty.is_float() => self.float_binary(),
            Op::Binary(operation) => self.binary(operation),
            Op::BinaryWithLoad(_, access) => self.binary_with_load(access),
            Op::Holds(predicate)
            | Op::Select(predicate)
            | Op::Guard(predicate, _)
            | Op::Believe(predicate, _)
            | Op::If(predicate) => self.test(predicate.test),
            Op::ClassOf | Op::MirrorOf | Op::Address(_) | Op::RefersTo(_) => self.all_in_registers(),
            Op::InterfaceMethods(_) => self.search_itable(),
            Op::Load(_) => self.all_in_registers(),
            Op::Store(access, facts) => self.store(access, facts),
            Op::Atomic(atomic, access) => self.atomic(atomic, access),
            Op::New { .. } => self.new_instance(),
            Op::NewArray { .. } => self.new_array(),
            Op::Broadcast | Op::VectorConstant => {}
            Op::VectorLoad(_) | Op::VectorStore(_) => self.all_in_registers(),
            Op::Lanewise(operation) => self.lanewise(operation),
            Op::Reduce(_) => self.reduce(),
            Op::Lock(_) | Op::Unlock(_) => self.lock_or_unlock(),
            Op::Call(_) => self.call_java(),
            Op::Leaf { target, .. } => self.call_leaf(target),
            Op::Table(_) => self.jump_by_table(),
            Op::Return | Op::Unwind => self.leave(),
            Op::Fence(_)
            | Op::ConstructorFence
            | Op::KeepAlive
            | Op::Blackhole
            | Op::Pause
            | Op::Thread
            | Op::AdoptLock(_) => {}
            Op::Runtime(_) | Op::CaughtException | Op::Poll | Op::Goto | Op::Catch | Op::Trap(_) => {}
            Op::Constant(_)
            | Op::Object(_)
            | Op::Symbol(_)
            | Op::Class(_)
            | Op::Virtual { .. }
            | Op::Phi
            | Op::Boxed(_)
            | Op::LoopEntry(_)
            | Op::Checkpoint => unreachable!("{:?} has no code", self.node.op),
        }
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn any_node(&mut self, allocated: &'a AllocatedNode) {
        let node = self.node(allocated);
        if node.op == Op::Poll || node.op.is_allocation() {
            self.stress_collection(move |emitter| emitter.collect_garbage(allocated));
        }
        match node.op {
            Op::Parameter(_) => self.parameter(allocated),
            Op::Unary(operation) if node.ty.is_float() || self.argument_type(allocated, 0).is_float() => {
                self.float_unary(operation, allocated)
            }
            Op::Unary(operation) => self.unary(operation, allocated),
            Op::Binary(operation) if node.ty.is_float() => self.float_binary(operation, allocated),
            Op::Binary(operation) => self.binary(operation, allocated),
            Op::BinaryWithLoad(operation, access) => self.binary_with_load(operation, access, allocated),
            Op::Compare(comparison) => self.three_way(comparison, allocated),
            Op::FusedMultiplyAdd => self.fused_multiply_add(allocated),
            Op::Holds(predicate) => self.holds(predicate, allocated),
            Op::Select(predicate) => self.select(predicate, allocated),
            Op::ClassOf => self.class_of(allocated),
            Op::InterfaceMethods(interface) => self.search_itable(interface, allocated),
            Op::MirrorOf => self.mirror_of(allocated),
            Op::Load(access) => self.load(access, allocated),
            Op::Store(access, facts) => self.store(access, facts, allocated),
            Op::Atomic(atomic, access) => self.atomic(atomic, access, allocated),
            Op::Address(access) => self.asm.lea(Qword, allocated.output(), memory::address(access, allocated)),
            Op::Fence(fence) => self.fence(fence),
            Op::ConstructorFence | Op::KeepAlive | Op::Blackhole => {}
            Op::RefersTo(access) => self.refers_to(access, allocated),
            Op::Pause => self.asm.pause(),
            Op::Thread => self.asm.load(Qword, allocated.output(), THREAD),
            Op::New { zeroed } => self.new_instance(zeroed, allocated),
            Op::NewArray { element } => self.new_array(element, allocated),
            Op::Broadcast => self.broadcast(allocated),
            Op::VectorConstant => self.vector_constant(allocated),
            Op::VectorLoad(access) => self.vector_load(access, allocated),
            Op::VectorStore(access) => self.vector_store(access, allocated),
            Op::Lanewise(operation) => self.lanewise(operation, allocated),
            Op::Reduce(operation) => self.reduce(operation, allocated),
            Op::Lock(index) => self.lock(index, allocated),
            Op::Unlock(index) => self.unlock(index, allocated),
            Op::AdoptLock(index) => self.adopt_lock(index, allocated),
            Op::Call(call) => self.call_java(call, allocated),
            Op::Leaf { target, .. } => self.call_leaf(target, allocated),
            Op::Runtime(runtime) => self.call_runtime(runtime, allocated),
            Op::CaughtException => self.take_exception(allocated.output()),
            Op::Poll => self.poll(allocated),
            Op::Guard(predicate, trap) => self.guard(predicate, trap, allocated),
            Op::Believe(predicate, belief) => self.test_belief(predicate, belief, allocated),
            Op::Goto | Op::Catch => self.go_to(self.successor(allocated, 0), self.next_block),
            Op::If(predicate) => self.branch_to_successors(predicate, allocated),
            Op::Table(table) => self.jump_by_table(table, allocated),
            Op::Return => self.leave(allocated),
            Op::Unwind => self.leave_with_exception(allocated),
            Op::Trap(trap) => {
                let exit = self.exit(trap, allocated);
                self.asm.jump(exit);
            }
            Op::Constant(_)
            | Op::Object(_)
            | Op::Symbol(_)
            | Op::Class(_)
            | Op::Virtual { .. }
            | Op::Phi
            | Op::Boxed(_)
            | Op::LoopEntry(_)
            | Op::Checkpoint => unreachable!("{:?} has no code", node.op),
        }
    }

    pub(super) fn slow_path_if(&mut self, condition: ConditionCode, write: impl FnOnce(&mut Self) + 'a) {
        let slow = self.slow_path(write);
        self.asm.jump_if(condition, slow.start);
        self.asm.bind(slow.rejoin);
    }
}
