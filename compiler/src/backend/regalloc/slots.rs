//! Decides where each value is stored to its slot, and lets values whose lives do not overlap share one.
//!
//! The walk stores a value wherever it evicts it. If those stores together run about as often as the definition, one
//! store right after the definition takes their place. That dominates them all.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::state::State;
use super::*;
use crate::ir::{Block, Op};

const WORD_BYTES: u32 = 8;
/// From this share of the definition's frequency on, a value is stored early. It is below 1 because frequencies are
/// rounded, and because one store is less code.
const EARLY_STORE_SHARE: f32 = 0.9;

/// The size of a value's spill slot.
pub fn slot_bytes(ty: Ty) -> u32 {
    WORD_BYTES.max(ty.bits() / u8::BITS)
}

/// A count of the nodes and edges that the walk has passed.
type Moment = u32;

/// The first and last moment at which a value is live.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    first: Moment,
    last: Moment,
}

pub struct Lifetimes {
    now: Moment,
    // By value.
    spans: Vec<Span>,
    slots: Vec<Option<Slot>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct TakenSlot {
    until: Moment,
    offset: u32,
}

/// What the walk has asked of one value's slot.
#[derive(Clone, Copy, Default)]
struct Demand {
    needs_slot: bool,
    /// Of all its stores together.
    frequency: f32,
}

impl Lifetimes {
    pub fn new(graph: &Graph) -> Self {
        let never = Span { first: Moment::MAX, last: 0 };
        Self { now: 0, spans: vec![never; graph.nodes.len()], slots: vec![None; graph.nodes.len()] }
    }

    pub fn advance(&mut self) {
        self.now += 1;
    }

    /// The value is live now.
    pub fn touch(&mut self, value: Value) {
        let span = &mut self.spans[value.index()];
        span.first = span.first.min(self.now);
        span.last = self.now;
    }

    pub fn set_incoming(&mut self, value: Value, offset: u32) {
        self.slots[value.index()] = Some(Slot::Incoming(offset));
    }

    /// `at_start` and `steps` are by block.
    pub fn finish(mut self, graph: &Graph, cfg: &Cfg, at_start: &[State], mut steps: Vec<Vec<Step>>) -> Allocation {
        let demands = find_demands(graph, cfg, at_start, &steps);
        let is_stored_early = |value: Value| {
            let is_incoming = matches!(self.slots[value.index()], Some(Slot::Incoming(_)));
            is_incoming || demands[value.index()].frequency >= EARLY_STORE_SHARE * cfg.frequency(graph[value].block)
        };
        for &block in &cfg.order {
            move_stores(graph, block, &at_start[block.index()], &mut steps[block.index()], is_stored_early);
        }
        let spill_bytes = self.share_slots(graph, &demands);
        Allocation { steps, slots: self.slots, spill_bytes }
    }

    /// A linear scan for each size of slot, so that two slots are either the same or apart. Returns the size of all.
    fn share_slots(&mut self, graph: &Graph, demands: &[Demand]) -> u32 {
        let mut values = Vec::new();
        for (index, demand) in demands.iter().enumerate() {
            if demand.needs_slot && self.slots[index].is_none() {
                values.push(Value::new(index));
            }
        }
        values.sort_by_key(|value| self.spans[value.index()]);

        let mut spill_bytes = 0;
        let mut taken_by_size: BTreeMap<u32, BinaryHeap<Reverse<TakenSlot>>> = BTreeMap::new();
        for value in values {
            let span = self.spans[value.index()];
            let size = slot_bytes(graph[value].ty);
            let taken = taken_by_size.entry(size).or_default();
            let mut offset = spill_bytes;
            if let Some(Reverse(earliest)) = taken.peek()
                && earliest.until < span.first
            {
                offset = earliest.offset;
                taken.pop();
            } else {
                spill_bytes += size;
            }
            taken.push(Reverse(TakenSlot { until: span.last, offset }));
            self.slots[value.index()] = Some(Slot::Spill(offset));
        }
        spill_bytes
    }
}

/// By value.
fn find_demands(graph: &Graph, cfg: &Cfg, at_start: &[State], steps: &[Vec<Step>]) -> Vec<Demand> {
    let mut demands = vec![Demand::default(); graph.nodes.len()];
    for &block in &cfg.order {
        for &phi in &graph[block].phis {
            if at_start[block.index()].register_of(phi).is_none() {
                // The edges write its slot, which then stays good.
                demands[phi.index()] = Demand { needs_slot: true, frequency: f32::INFINITY };
            }
        }
        for step in &steps[block.index()] {
            if let Step::Spill(value, _) = step {
                demands[value.index()].needs_slot = true;
                demands[value.index()].frequency += cfg.frequency(block);
            }
        }
    }
    demands
}

/// In one block, stores the values that are stored early after their definitions, and nowhere else.
fn move_stores(
    graph: &Graph,
    block: Block,
    at_start: &State,
    steps: &mut Vec<Step>,
    is_stored_early: impl Fn(Value) -> bool,
) {
    let old_steps = std::mem::replace(steps, Vec::with_capacity(steps.len()));
    for held in at_start.held() {
        let node = &graph[held.value];
        if node.op == Op::Phi && node.block == block && is_stored_early(held.value) {
            steps.push(Step::Spill(held.value, held.register));
        }
    }
    for step in old_steps {
        match step {
            Step::Spill(value, _) if is_stored_early(value) => {}
            Step::Node(mut allocated) => {
                // The collector must update each copy that may be read later.
                if let Some(snapshot) = &mut allocated.snapshot {
                    for value in snapshot.unsaved.drain(..) {
                        if is_stored_early(value) {
                            snapshot.references.push(ValueAt::in_slot(value));
                        }
                    }
                }
                let AllocatedNode { value, result, .. } = allocated;
                steps.push(Step::Node(allocated));
                if let Some(register) = result
                    && is_stored_early(value)
                {
                    steps.push(Step::Spill(value, register));
                }
            }
            _ => steps.push(step),
        }
    }
}
