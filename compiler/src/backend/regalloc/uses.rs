//! Liveness, with the distance to each value's next use.
//!
//! It scans the blocks backwards until no loop header gains a live value. Liveness is then exact. The distances only
//! steer the choice of registers, so they may be rough.

use std::ops::Range;

use super::{ByClass, RegisterClass};
use crate::ir::*;

/// Roughly in nodes.
pub type Distance = u32;
/// No register survives a call.
pub const CALL: Distance = 10_000;
const COLD_EDGE: Distance = 300;
const LOOP_EXIT: Distance = 100_000;
/// Only frame states use it.
pub const FAR: Distance = u32::MAX / 2;
pub const DEAD: Distance = u32::MAX;
const COLD_PROBABILITY: f32 = 0.05;

pub struct Uses {
    /// By block, sorted by value. It includes the block's phis.
    pub live_in: Vec<Vec<Live>>,
    /// By block: the most values that want a register at once.
    pub pressure: Vec<ByClass<u32>>,
    /// By value.
    pub at_node: Vec<AtNode>,
    pub next_uses: Vec<Distance>,
    pub deaths: Vec<Death>,
}

#[derive(Clone, Copy)]
pub struct Live {
    pub value: Value,
    /// To its next use.
    pub distance: Distance,
}

/// What happens to values at one node. Distances count from the start of its block.
#[derive(Clone, Default)]
pub struct AtNode {
    /// From here on, [`Uses::next_uses`] has the use after this one of each argument.
    pub args: usize,
    /// Of the node's own result.
    pub first_use: Distance,
    /// In [`Uses::deaths`].
    pub deaths: Range<usize>,
}

/// The last use of a value.
#[derive(Clone, Copy)]
pub struct Death {
    pub value: Value,
    pub in_state: bool,
}

impl Uses {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let uses = Self {
            live_in: vec![Vec::new(); graph.blocks.len()],
            pressure: vec![ByClass::default(); graph.blocks.len()],
            at_node: vec![AtNode::default(); graph.nodes.len()],
            next_uses: Vec::new(),
            deaths: Vec::new(),
        };
        let mut scanner = Scanner {
            graph,
            cfg,
            uses,
            state_values: vec![None; graph.states.len()],
            next_use: vec![DEAD; graph.nodes.len()],
            seen: Vec::new(),
            wanting: ByClass::default(),
        };
        while scanner.scan_all() {}
        scanner.uses
    }
}

struct Scanner<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    uses: Uses,
    /// By state, once they are needed.
    state_values: Vec<Option<Vec<Value>>>,
    /// By value. Between two blocks all are dead.
    next_use: Vec<Distance>,
    /// The values that have been live in this block.
    seen: Vec<Value>,
    /// How many values want a register here.
    wanting: ByClass<u32>,
}

impl Scanner<'_> {
    /// Returns whether a loop's header has gained a value, of which the loop's blocks have yet to hear.
    fn scan_all(&mut self) -> bool {
        self.uses.next_uses.clear();
        self.uses.deaths.clear();
        let mut header_grew = false;
        for &block in self.cfg.order.iter().rev() {
            let before = self.uses.live_in[block.index()].len();
            self.scan_block(block);
            let has_grown = self.uses.live_in[block.index()].len() > before;
            header_grew |= has_grown && self.cfg.loop_headed_by(block).is_some();
        }
        header_grew
    }

    fn scan_block(&mut self, block: Block) {
        let graph = self.graph;
        let mut position = 0;
        for &value in &graph[block].body {
            position = further(position, length(graph[value].op));
        }
        self.start_with_live_out(block, position);

        let mut pressure = self.wanting;
        let mut last_state = None;
        for &value in graph[block].body.iter().rev() {
            let node = &graph[value];
            position = position.saturating_sub(length(node.op));
            let first_use = std::mem::replace(&mut self.next_use[value.index()], DEAD);
            if first_use < FAR {
                self.wanting[RegisterClass::of(node.ty)] -= 1;
            }
            let args = self.uses.next_uses.len();
            let first_death = self.uses.deaths.len();
            if let Some(state) = node.state
                && last_state != node.state
            {
                last_state = node.state;
                self.use_state(state);
            }
            self.use_arguments(node, position);
            pressure.raise_to(self.wanting);
            self.uses.at_node[value.index()] = AtNode { args, first_use, deaths: first_death..self.uses.deaths.len() };
        }
        self.uses.pressure[block.index()] = pressure;
        self.finish_with_live_in(block);
    }

    /// `end` is the length of the block.
    fn start_with_live_out(&mut self, block: Block, end: Distance) {
        let graph = self.graph;
        for &(successor, probability) in &graph[block].successors {
            let penalty = self.edge_length(block, successor, probability);
            let edge = if graph[successor].phis.is_empty() { 0 } else { graph.predecessor_index(block, successor) };
            for live in &self.uses.live_in[successor.index()] {
                let node = &graph[live.value];
                let value = if node.op == Op::Phi && node.block == successor { node.args[edge] } else { live.value };
                if graph.is_constant(value) {
                    continue;
                }
                let next_use = &mut self.next_use[value.index()];
                if *next_use == DEAD {
                    self.seen.push(value);
                }
                let distance = further(further(live.distance, penalty), end);
                *next_use = distance.min(*next_use);
            }
        }
        self.wanting = ByClass::default();
        for &value in &self.seen {
            if self.next_use[value.index()] < FAR {
                self.wanting[RegisterClass::of(graph[value].ty)] += 1;
            }
        }
    }

    /// A use that is seldom reached seems further off.
    fn edge_length(&self, from: Block, to: Block, probability: f32) -> Distance {
        if self.cfg.loop_of(from).is_some_and(|index| !self.cfg.is_in_loop(to, index)) {
            LOOP_EXIT
        } else if probability < COLD_PROBABILITY {
            COLD_EDGE
        } else {
            0
        }
    }

    fn use_state(&mut self, state: StateId) {
        let values = self.state_values[state.index()].get_or_insert_with(|| self.graph.state_values(state));
        for &used in values.iter() {
            if self.next_use[used.index()] == DEAD {
                self.next_use[used.index()] = FAR;
                self.uses.deaths.push(Death { value: used, in_state: true });
                self.seen.push(used);
            }
        }
    }

    fn use_arguments(&mut self, node: &Node, position: Distance) {
        // All come first, since an argument may repeat.
        for used in &node.args {
            self.uses.next_uses.push(self.next_use[used.index()]);
        }
        for &used in &node.args {
            if self.graph.is_constant(used) {
                continue;
            }
            let later = self.next_use[used.index()];
            // Like a state, this is content with a slot.
            let next_use = if node.op == Op::KeepAlive { later.min(FAR) } else { position };
            self.next_use[used.index()] = next_use;
            if later >= FAR && next_use < FAR {
                self.wanting[RegisterClass::of(self.graph[used].ty)] += 1;
            }
            if later == DEAD {
                self.uses.deaths.push(Death { value: used, in_state: false });
                self.seen.push(used);
            }
        }
    }

    fn finish_with_live_in(&mut self, block: Block) {
        let live_in = &mut self.uses.live_in[block.index()];
        live_in.clear();
        for value in self.seen.drain(..) {
            let distance = std::mem::replace(&mut self.next_use[value.index()], DEAD);
            if distance != DEAD {
                live_in.push(Live { value, distance });
            }
        }
        live_in.sort_unstable_by_key(|live| live.value);
    }
}

fn further(distance: Distance, by: Distance) -> Distance {
    if distance >= FAR { distance } else { (distance + by).min(FAR - 1) }
}

fn length(op: Op) -> Distance {
    if matches!(op, Op::Call(_)) { CALL } else { op.weight() as Distance }
}
