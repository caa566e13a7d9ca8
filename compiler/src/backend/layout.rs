//! Orders the blocks so that the most frequent edges fall through (Pettis and Hansen), with cold code last.

use crate::backend::regalloc::Allocation;
use crate::ir::{Block, Cfg, Graph, Op};

/// Falling through instead of jumping saves an instruction, while a branch only changes its sense.
const GOTO_BONUS: f32 = 1.2;
/// Relative to the entry.
const COLD_FREQUENCY: f32 = 0.01;

pub struct Layout {
    /// Without the blocks that only jump on.
    pub order: Vec<Block>,
    /// By block: where a jump to it ends up.
    destinations: Vec<Block>,
}

struct Edge {
    from: Block,
    to: Block,
    /// What it is worth to let it fall through.
    weight: f32,
}

impl Layout {
    pub fn new(graph: &Graph, cfg: &Cfg, allocation: &Allocation) -> Self {
        let destinations = find_destinations(graph, cfg, allocation);
        let mut blocks = cfg.order.clone();
        blocks.retain(|&block| destinations[block.index()] == block);

        let mut chains = Chains::new(graph);
        for edge in heaviest_edges_first(graph, cfg, &blocks, &destinations) {
            chains.try_to_join(edge.from, edge.to);
        }

        let mut order = Vec::with_capacity(blocks.len());
        let mut cold = Vec::new();
        for first in blocks.into_iter().filter(|block| !chains.has_previous[block.index()]) {
            if chains.from(first).all(|block| cfg.frequency(block) < COLD_FREQUENCY) {
                cold.extend(chains.from(first));
            } else {
                order.extend(chains.from(first));
            }
        }
        order.extend(cold);
        Self { order, destinations }
    }

    pub fn destination(&self, block: Block) -> Block {
        self.destinations[block.index()]
    }
}

fn each_block(graph: &Graph) -> Vec<Block> {
    (0..graph.blocks.len()).map(Block::new).collect()
}

fn find_destinations(graph: &Graph, cfg: &Cfg, allocation: &Allocation) -> Vec<Block> {
    let mut destinations = each_block(graph);
    for &block in cfg.order[1..].iter().rev() {
        let only_jumps = allocation.steps[block.index()].len() == 1 && graph[graph.terminator(block)].op == Op::Goto;
        if only_jumps && cfg.loop_headed_by(block).is_none() {
            let (successor, _) = graph[block].successors[0];
            destinations[block.index()] = destinations[successor.index()];
        }
    }
    destinations
}

fn heaviest_edges_first(graph: &Graph, cfg: &Cfg, blocks: &[Block], destinations: &[Block]) -> Vec<Edge> {
    let mut edges = Vec::new();
    for &from in blocks {
        let bonus = match graph[graph.terminator(from)].op {
            Op::Goto | Op::Catch => GOTO_BONUS,
            Op::If(_) => 1.0,
            _ => continue,
        };
        for &(to, probability) in &graph[from].successors {
            edges.push(Edge { from, to: destinations[to.index()], weight: cfg.frequency(from) * probability * bonus });
        }
    }
    edges.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    edges
}

/// Runs of blocks that fall into each other. At first each block is one. All fields are by block.
struct Chains {
    next: Vec<Option<Block>>,
    has_previous: Vec<bool>,
    /// For the first and the last block of a chain, the one at its other end.
    other_end: Vec<Block>,
}

impl Chains {
    fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        Self { next: vec![None; count], has_previous: vec![false; count], other_end: each_block(graph) }
    }

    /// That takes the end of one chain and the start of another.
    fn try_to_join(&mut self, from: Block, to: Block) {
        let first = self.other_end[from.index()];
        let last = self.other_end[to.index()];
        if self.next[from.index()].is_some() || self.has_previous[to.index()] || first == to {
            return;
        }
        self.next[from.index()] = Some(to);
        self.has_previous[to.index()] = true;
        self.other_end[first.index()] = last;
        self.other_end[last.index()] = first;
    }

    fn from(&self, first: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(first), |block| self.next[block.index()])
    }
}
