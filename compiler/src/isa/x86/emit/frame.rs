//! The frame. From rsp upwards: outgoing arguments, spill slots, lock boxes, the deoptimisation rescue slot, the
//! caller's rbp and the return address.

use super::Input;
use crate::backend::regalloc::Slot;
use crate::ir::{Node, Op, Runtime};
use crate::isa::x86::assembler::{Memory, at};
use crate::isa::x86::registers::*;
use crate::job::Refusal;

/// The VM wants this much of a method with an entry barrier.
const MIN_SIZE: u32 = 32;
const STUB_ARGUMENT_BYTES: u32 = 16;
/// A generous count of the words that an interpreter frame has besides locals, stack and locks.
const INTERPRETER_OVERHEAD: u32 = 16;

pub struct Frame {
    pub size: u32,
    /// The most stack that this frame may come to take, which deoptimisation does not check for.
    pub largest_size: u32,
    spills: u32,
    boxes: u32,
}

impl Frame {
    pub fn new(input: &Input) -> Result<Self, Refusal> {
        let graph = input.graph;
        let (mut outgoing, mut locks, mut interpreted) = (0, 0, 0);
        for node in input.cfg.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]) {
            outgoing = outgoing.max(outgoing_bytes(input, node));
            if let Op::Lock(index) | Op::Unlock(index) | Op::AdoptLock(index) = node.op {
                locks = locks.max(u32::from(index) + 1);
            }
            let (mut held, mut words) = (0, 0);
            for frame in node.state.into_iter().flat_map(|state| graph.frames(state)) {
                held += u32::from(frame.locks);
                words += u32::from(frame.locals) + frame.max_stack + 2 * u32::from(frame.locks) + INTERPRETER_OVERHEAD;
            }
            (locks, interpreted) = (locks.max(held), interpreted.max(8 * words));
        }
        let boxes = outgoing + 8 * input.allocation.spill_slots;
        let size = (boxes + 8 * locks + 24).next_multiple_of(16).max(MIN_SIZE);
        let incoming = input
            .allocation
            .slots
            .iter()
            .filter_map(|slot| if let Some(Slot::Incoming(offset)) = slot { Some(offset) } else { None });
        if size + incoming.max().unwrap_or(&0) > input.facts.vm.conventions.max_oop_map_offset {
            return Err(Refusal::new(
                "too_large",
                format!("its frame of {size} bytes is beyond the reach of an oop map"),
            ));
        }
        Ok(Self { size, largest_size: size.max(interpreted), spills: outgoing, boxes })
    }

    pub fn slot_offset(&self, slot: Slot) -> u32 {
        match slot {
            Slot::Spill(index) => self.spills + 8 * index,
            Slot::Incoming(offset) => self.size + offset,
        }
    }

    pub fn lock_box(&self, index: usize) -> Memory {
        at(RSP, self.boxes as i32 + 8 * index as i32)
    }

    pub fn rescue_offset(&self) -> u32 {
        self.size - 24
    }
}

fn outgoing_bytes(input: &Input, node: &Node) -> u32 {
    match node.op {
        Op::Call(_) | Op::Leaf { .. } => {
            let arguments = call_arguments(input.graph, node).into_iter();
            8 * arguments.filter(|argument| matches!(argument, Argument::Stack(_))).count() as u32
        }
        Op::Runtime(Runtime::NewMultiArray) => (STUB_ARGUMENT_BYTES + 4 * node.args.len() as u32).next_multiple_of(8),
        Op::New { .. } | Op::NewArray { .. } | Op::Lock(_) | Op::Unlock(_) | Op::Runtime(_) => STUB_ARGUMENT_BYTES,
        _ => 0,
    }
}
