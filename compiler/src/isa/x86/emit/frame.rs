//! The rules for a frame, which ends in the caller's rbp and the return address.

use super::*;
use crate::backend::frame::FrameRules;

const STUB_ARGUMENT_BYTES: u32 = 16;

pub const FRAME_RULES: FrameRules = FrameRules {
    link_bytes: 16,
    alignment: 16,
    // The VM wants this much of a method with an entry barrier.
    min_size: 32,
    outgoing_bytes,
};

fn outgoing_bytes(graph: &Graph, node: &Node) -> u32 {
    match node.op {
        Op::Call(_) | Op::Leaf { .. } => {
            let arguments = call_arguments(graph, node).into_iter();
            8 * arguments.filter(|argument| matches!(argument, Argument::Stack(_))).count() as u32
        }
        Op::Runtime(Runtime::NewMultiArray) => (STUB_ARGUMENT_BYTES + 4 * node.args.len() as u32).next_multiple_of(8),
        Op::New { .. } | Op::NewArray { .. } | Op::Lock(_) | Op::Unlock(_) | Op::Runtime(_) => STUB_ARGUMENT_BYTES,
        _ => 0,
    }
}

impl Emitter<'_> {
    pub fn lock_box(&self, index: usize) -> Memory {
        at(RSP, self.frame.lock_box_offset(index) as i32)
    }
}
