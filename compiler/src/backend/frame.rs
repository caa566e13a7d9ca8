//! What a frame holds. From the stack pointer upwards: outgoing arguments, spill slots, lock boxes, the slot in which
//! deoptimisation keeps the return address, and the architecture's link to the caller.

use super::Input;
use super::regalloc::{Location, Slot};
use crate::code::Place;
use crate::ir::{Graph, Node, Op};
use crate::job::Refusal;

const WORD: u32 = 8;
/// A generous count of the words that an interpreter frame has besides locals, stack and locks.
const INTERPRETER_OVERHEAD: u32 = 16;

/// An architecture's part.
pub struct FrameRules {
    /// The caller's frame pointer and the return address.
    pub link_bytes: u32,
    pub alignment: u32,
    pub min_size: u32,
    /// What a node passes on the stack.
    pub outgoing_bytes: fn(&Graph, &Node) -> u32,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub size: u32,
    /// The most stack that this frame may come to take, which deoptimisation does not check for.
    pub largest_size: u32,
    pub rescue_offset: u32,
    spills: u32,
    boxes: u32,
    /// By value.
    slots: &'a [Option<Slot>],
}

impl<'a> Frame<'a> {
    pub fn new(input: &Input<'a>, rules: &FrameRules) -> Result<Self, Refusal> {
        let graph = input.graph;
        let mut outgoing = 0;
        let mut locks = 0;
        let mut interpreted_size = 0;
        for node in input.cfg.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]) {
            outgoing = outgoing.max((rules.outgoing_bytes)(graph, node));
            locks = locks.max(lock_boxes(graph, node));
            interpreted_size = interpreted_size.max(size_when_interpreted(graph, node));
        }
        let boxes = outgoing + input.allocation.spill_bytes;
        let top_bytes = WORD + rules.link_bytes;
        let size = (boxes + WORD * locks + top_bytes).next_multiple_of(rules.alignment).max(rules.min_size);

        let slots = &input.allocation.slots[..];
        let mut reach = size;
        for slot in slots {
            if let Some(Slot::Incoming(offset)) = slot {
                reach = reach.max(size + offset);
            }
        }
        if reach > input.facts.vm.conventions.max_oop_map_offset {
            let detail = format!("its frame of {size} bytes is beyond the reach of an oop map");
            return Err(Refusal::new("too_large", detail));
        }
        let largest_size = size.max(interpreted_size);
        Ok(Self { size, largest_size, rescue_offset: size - top_bytes, spills: outgoing, boxes, slots })
    }

    /// None for a constant.
    pub fn place(&self, location: Location) -> Option<Place> {
        match location {
            Location::Register(register) => Some(Place::Register(register.0)),
            Location::Slot(value) => match self.slots[value.index()].expect("a value outside the registers has a slot")
            {
                Slot::Spill(offset) => Some(Place::Stack(self.spills + offset)),
                Slot::Incoming(offset) => Some(Place::Stack(self.size + offset)),
            },
            Location::Constant(_) => None,
        }
    }

    pub fn lock_box_offset(&self, index: usize) -> u32 {
        self.boxes + WORD * index as u32
    }
}

/// A lock that was eliminated has a box too, for deoptimisation to take it in.
fn lock_boxes(graph: &Graph, node: &Node) -> u32 {
    let frames = node.state.into_iter().flat_map(|state| graph.frames(state));
    let held: u32 = frames.map(|frame| u32::from(frame.locks)).sum();
    match node.op {
        Op::Lock(index) | Op::Unlock(index) | Op::AdoptLock(index) => held.max(u32::from(index) + 1),
        _ => held,
    }
}

fn size_when_interpreted(graph: &Graph, node: &Node) -> u32 {
    let mut words = 0;
    for frame in node.state.into_iter().flat_map(|state| graph.frames(state)) {
        words += u32::from(frame.locals) + frame.max_stack + 2 * u32::from(frame.locks) + INTERPRETER_OVERHEAD;
    }
    WORD * words
}
