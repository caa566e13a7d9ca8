//! Liveness, with the distance to each value's next use.

use std::ops::Range;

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

/// What happens to values at one node. Distances count from the start of its block.
#[derive(Clone, Default)]
pub struct AtNode {
    /// In [`Uses::next_uses`], the use after this one of each argument.
    pub args: usize,
    pub first_use: Distance,
    /// In [`Uses::deaths`].
    pub deaths: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Death {
    pub value: Value,
    pub in_state: bool,
}

pub struct Uses {
    /// By block, sorted by value. It includes the block's phis.
    pub live_in: Vec<Vec<(Value, Distance)>>,
    /// By block: the most values that want a register at once, general ones and then vector ones.
    pub pressure: Vec<[u32; 2]>,
    /// By value.
    pub at_node: Vec<AtNode>,
    pub next_uses: Vec<Distance>,
    pub deaths: Vec<Death>,
    state_values: Vec<Option<Vec<Value>>>,
    /// By value, during a scan.
    next_use: Vec<Distance>,
}

fn further(distance: Distance, by: Distance) -> Distance {
    if distance >= FAR { distance } else { (distance + by).min(FAR - 1) }
}

fn length(op: Op) -> Distance {
    if matches!(op, Op::Call(_)) { CALL } else { op.weight() as Distance }
}

impl Uses {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut uses = Self {
            live_in: vec![Vec::new(); graph.blocks.len()],
            pressure: vec![[0; 2]; graph.blocks.len()],
            at_node: vec![AtNode::default(); graph.nodes.len()],
            next_uses: Vec::new(),
            deaths: Vec::new(),
            state_values: vec![None; graph.states.len()],
            next_use: vec![DEAD; graph.nodes.len()],
        };
        loop {
            uses.next_uses.clear();
            uses.deaths.clear();
            let mut header_grew = false;
            for &block in cfg.order.iter().rev() {
                let before = uses.live_in[block.index()].len();
                uses.scan(graph, cfg, block);
                header_grew |= cfg.loop_headed_by(block).is_some() && uses.live_in[block.index()].len() > before;
            }
            if !header_grew {
                return uses;
            }
        }
    }

    fn scan(&mut self, graph: &Graph, cfg: &Cfg, block: Block) {
        let mut position = graph[block].body.iter().fold(0, |sum, &value| further(sum, length(graph[value].op)));
        let mut seen = self.start_with_live_out(graph, cfg, block, position);
        let bank = |value: Value| usize::from(graph[value].ty.is_float());
        let mut wanting = [0; 2];
        seen.iter().filter(|value| self.next_use[value.index()] < FAR).for_each(|&value| wanting[bank(value)] += 1);
        let (mut pressure, mut last_state) = (wanting, None);
        for &value in graph[block].body.iter().rev() {
            let node = &graph[value];
            position = position.saturating_sub(length(node.op));
            let first_use = std::mem::replace(&mut self.next_use[value.index()], DEAD);
            wanting[bank(value)] -= u32::from(first_use < FAR);
            let (args, first_death) = (self.next_uses.len(), self.deaths.len());
            if let Some(state) = node.state.filter(|&state| last_state.replace(state) != Some(state)) {
                for &used in self.state_values[state.index()].get_or_insert_with(|| graph.state_values(state)).iter() {
                    if self.next_use[used.index()] == DEAD {
                        self.next_use[used.index()] = FAR;
                        self.deaths.push(Death { value: used, in_state: true });
                        seen.push(used);
                    }
                }
            }
            self.next_uses.extend(node.args.iter().map(|used| self.next_use[used.index()]));
            for &used in node.args.iter().filter(|&&used| !graph.is_constant(used)) {
                let later = self.next_use[used.index()];
                // Like a state, this is content with a slot.
                let next_use = if node.op == Op::KeepAlive { later.min(FAR) } else { position };
                self.next_use[used.index()] = next_use;
                wanting[bank(used)] += u32::from(later >= FAR && next_use < FAR);
                if later == DEAD {
                    self.deaths.push(Death { value: used, in_state: false });
                    seen.push(used);
                }
            }
            pressure = [0, 1].map(|bank| pressure[bank].max(wanting[bank]));
            self.at_node[value.index()] = AtNode { args, first_use, deaths: first_death..self.deaths.len() };
        }
        let taken = seen.into_iter().map(|value| (value, std::mem::replace(&mut self.next_use[value.index()], DEAD)));
        let mut live: Vec<_> = taken.filter(|entry| entry.1 != DEAD).collect();
        live.sort_unstable();
        (self.live_in[block.index()], self.pressure[block.index()]) = (live, pressure);
    }

    fn start_with_live_out(&mut self, graph: &Graph, cfg: &Cfg, block: Block, end: Distance) -> Vec<Value> {
        let mut seen = Vec::new();
        for &(successor, probability) in &graph[block].successors {
            let leaves_loop = cfg.loop_of(block).is_some_and(|index| !cfg.is_in_loop(successor, index));
            let penalty = match () {
                _ if leaves_loop => LOOP_EXIT,
                _ if probability < COLD_PROBABILITY => COLD_EDGE,
                _ => 0,
            };
            let edge = if graph[successor].phis.is_empty() { 0 } else { graph.predecessor_index(block, successor) };
            for &(value, distance) in &self.live_in[successor.index()] {
                let node = &graph[value];
                let value = if node.op == Op::Phi && node.block == successor { node.args[edge] } else { value };
                if !graph.is_constant(value) {
                    let next_use = &mut self.next_use[value.index()];
                    seen.extend((*next_use == DEAD).then_some(value));
                    *next_use = further(further(distance, penalty), end).min(*next_use);
                }
            }
        }
        seen
    }
}
