//! Takes a node of another graph by the same way as a new one, so that it is folded and numbered again.

use super::Builder;
use crate::ir::*;

impl Builder<'_> {
    /// For any node but a phi or a terminator. The arguments and the state are of this graph.
    pub fn copy_node(&mut self, node: &Node, args: &[Value], state: Option<StateId>) -> Option<Value> {
        match node.op {
            Op::Guard(predicate, trap) => {
                self.guard(predicate.on(args), trap, state.expect("a guard has a state"));
                None
            }
            Op::Store(access, _) => {
                self.store(access, &args[..access.operands()], args[access.operands()]);
                None
            }
            Op::Load(access) => Some(self.load(access, args, node.stamp)),
            op if op.is_pure() => Some(self.copy_pure(node, args, node.stamp)),
            op => Some(self.append_with(op, node.ty, args, state, node.stamp)),
        }
    }

    /// `stamp` is what holds of the result at this place.
    pub fn copy_pure(&mut self, node: &Node, args: &[Value], stamp: Stamp) -> Value {
        match node.op {
            Op::Unary(operation) => self.unary(operation, node.ty, args[0]),
            Op::Binary(operation) => self.binary(operation, args[0], args[1]),
            Op::Compare(comparison) => self.compare(comparison, args[0], args[1]),
            Op::Holds(predicate) => self.holds(predicate.on(args)),
            Op::Select(predicate) => self.select_within(predicate.on(args), args[2], args[3], stamp),
            Op::ClassOf => self.class_of(args[0]),
            Op::MirrorOf => self.mirror_of(args[0]),
            op => self.pure(op, node.ty, args, stamp),
        }
    }
}
