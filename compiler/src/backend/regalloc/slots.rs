//! Decides where each value is stored to its slot, and lets values whose lives do not overlap share one.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::allocate::State;
use super::*;
use crate::ir::Op;

/// For each value, the first and last moment at which it is live, in the order of allocation.
pub struct Lifetimes {
    now: u32,
    spans: Vec<(u32, u32)>,
    slots: Vec<Option<Slot>>,
}

impl Lifetimes {
    pub fn new(graph: &Graph) -> Self {
        Self { now: 0, spans: vec![(u32::MAX, 0); graph.nodes.len()], slots: vec![None; graph.nodes.len()] }
    }

    pub fn advance(&mut self) {
        self.now += 1;
    }

    pub fn touch(&mut self, value: Value) {
        let span = &mut self.spans[value.index()];
        *span = (span.0.min(self.now), self.now);
    }

    pub fn set_incoming(&mut self, value: Value, offset: u32) {
        self.slots[value.index()] = Some(Slot::Incoming(offset));
    }

    pub fn finish(mut self, graph: &Graph, cfg: &Cfg, at_start: &[State], mut steps: Vec<Vec<Step>>) -> Allocation {
        let mut spill_frequency = vec![0.0; graph.nodes.len()];
        let mut needs_slot = vec![false; graph.nodes.len()];
        for &block in &cfg.order {
            for &phi in graph[block].phis.iter().filter(|&&phi| at_start[block.index()].register_of(phi).is_none()) {
                needs_slot[phi.index()] = true;
                // The edges write its slot, which then stays good.
                spill_frequency[phi.index()] = f32::INFINITY;
            }
            for step in &steps[block.index()] {
                if let Step::Spill(value, _) = step {
                    spill_frequency[value.index()] += cfg.frequency(block);
                    needs_slot[value.index()] = true;
                }
            }
        }
        let is_stored_early = |value: Value| {
            matches!(self.slots[value.index()], Some(Slot::Incoming(_)))
                || spill_frequency[value.index()] >= 0.9 * cfg.frequency(graph[value].block)
        };
        for &block in &cfg.order {
            let phis = at_start[block.index()]
                .each()
                .filter(|held| graph[held.0].op == Op::Phi && graph[held.0].block == block);
            let mut moved: Vec<Step> =
                phis.filter(|held| is_stored_early(held.0)).map(|(phi, held)| Step::Spill(phi, held)).collect();
            for mut step in std::mem::take(&mut steps[block.index()]) {
                let mut spill = None;
                match &mut step {
                    Step::Spill(value, _) if is_stored_early(*value) => continue,
                    Step::Node(allocated) => {
                        if let Some(Snapshot { references, unsaved, .. }) = allocated.snapshot.as_deref_mut() {
                            references
                                .extend(unsaved.drain(..).filter(|&value| is_stored_early(value)).map(Location::Slot));
                        }
                        spill = allocated
                            .result
                            .filter(|_| is_stored_early(allocated.value))
                            .map(|held| Step::Spill(allocated.value, held));
                    }
                    _ => {}
                }
                moved.push(step);
                moved.extend(spill);
            }
            steps[block.index()] = moved;
        }
        let spill_slots = self.share_slots(&needs_slot);
        Allocation { steps, slots: self.slots, spill_slots }
    }

    fn share_slots(&mut self, needs_slot: &[bool]) -> u32 {
        let mut values: Vec<usize> =
            (0..needs_slot.len()).filter(|&value| needs_slot[value] && self.slots[value].is_none()).collect();
        values.sort_by_key(|&value| self.spans[value]);
        let mut taken_until = BinaryHeap::new();
        for value in values {
            let (start, end) = self.spans[value];
            let slot = match taken_until.peek() {
                Some(&Reverse((until, slot))) if until < start => {
                    taken_until.pop();
                    slot
                }
                _ => taken_until.len() as u32,
            };
            taken_until.push(Reverse((end, slot)));
            self.slots[value] = Some(Slot::Spill(slot));
        }
        taken_until.len() as u32
    }
}
