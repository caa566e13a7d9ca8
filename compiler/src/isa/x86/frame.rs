//! The rules for a frame, which ends in the caller's rbp and the return address.

use super::conventions::{STACK_ARGUMENT_BYTES, call_arguments};
use super::linkage::LINK_BYTES;
use crate::backend::frame::FrameRules;
use crate::code::Place;
use crate::ir::{Graph, Node, Op, Runtime};

/// A stub that enters the VM takes up to this many arguments from the stack.
pub const STUB_ARGUMENTS: usize = 2;
pub const STUB_ARGUMENT_BYTES: u32 = STUB_ARGUMENTS as u32 * STACK_ARGUMENT_BYTES;
/// The lengths of a multidimensional array follow them.
pub const DIMENSION_BYTES: u32 = 4;

pub const FRAME_RULES: FrameRules = FrameRules {
    link_bytes: LINK_BYTES,
    alignment: 16,
    // The VM wants this much of a method with an entry barrier.
    min_size: 32,
    outgoing_bytes,
};

fn outgoing_bytes(graph: &Graph, node: &Node) -> u32 {
    match node.op {
        Op::Call(_) | Op::Leaf { .. } => {
            let on_stack = call_arguments(graph, node).iter().filter(|place| matches!(place, Place::Stack(_))).count();
            STACK_ARGUMENT_BYTES * on_stack as u32
        }
        Op::Runtime(Runtime::NewMultiArray) => {
            (STUB_ARGUMENT_BYTES + DIMENSION_BYTES * node.args.len() as u32).next_multiple_of(STACK_ARGUMENT_BYTES)
        }
        Op::New { .. } | Op::NewArray { .. } | Op::Lock(_) | Op::Unlock(_) | Op::Runtime(_) => STUB_ARGUMENT_BYTES,
        _ => 0,
    }
}
