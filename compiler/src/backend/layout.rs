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

impl Layout {
    pub fn new(graph: &Graph, cfg: &Cfg, allocation: &Allocation) -> Self {
        let mut destinations: Vec<Block> = (0..graph.blocks.len()).map(Block::new).collect();
        for &block in cfg.order[1..].iter().rev() {
            let is_empty = allocation.steps[block.index()].len() == 1 && graph[graph.terminator(block)].op == Op::Goto;
            if is_empty && cfg.loop_headed_by(block).is_none() {
                destinations[block.index()] = destinations[graph[block].successors[0].0.index()];
            }
        }
        let blocks = || cfg.order.iter().copied().filter(|block| destinations[block.index()] == *block);
        let mut edges = Vec::new();
        for from in blocks() {
            let bonus = match graph[graph.terminator(from)].op {
                Op::Goto | Op::Catch => GOTO_BONUS,
                Op::If(_) => 1.0,
                _ => continue,
            };
            let weighted = |&(to, probability): &(Block, f32)| {
                (cfg.frequency(from) * probability * bonus, from, destinations[to.index()])
            };
            edges.extend(graph[from].successors.iter().map(weighted));
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));

        let (mut next, mut has_previous) = (vec![None; graph.blocks.len()], vec![false; graph.blocks.len()]);
        // For the first and the last block of a chain, the one at its other end.
        let mut other_end: Vec<Block> = (0..graph.blocks.len()).map(Block::new).collect();
        for (_, from, to) in edges {
            if next[from.index()].is_none() && !has_previous[to.index()] && other_end[from.index()] != to {
                (next[from.index()], has_previous[to.index()]) = (Some(to), true);
                let (first, last) = (other_end[from.index()], other_end[to.index()]);
                (other_end[first.index()], other_end[last.index()]) = (last, first);
            }
        }
        let chain = |first: Block| std::iter::successors(Some(first), |block| next[block.index()]);
        let mut firsts: Vec<Block> = blocks().filter(|block| !has_previous[block.index()]).collect();
        firsts.sort_by_cached_key(|&first| chain(first).all(|block| cfg.frequency(block) < COLD_FREQUENCY));
        Self { order: firsts.into_iter().flat_map(chain).collect(), destinations }
    }

    pub fn destination(&self, block: Block) -> Block {
        self.destinations[block.index()]
    }
}
