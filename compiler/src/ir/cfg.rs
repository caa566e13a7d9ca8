//! The shape of a finished graph: order, dominators, loops and frequencies.

use super::{Block, Graph};

/// No loop is taken to iterate more often than this, each time that it is entered.
const MAX_TRIP_COUNT: f32 = 10_000.0;
/// Products and quotients of frequencies within these stay finite.
const MIN_FREQUENCY: f32 = 1e-12;
const MAX_FREQUENCY: f32 = 1e12;
const UNREACHABLE: u32 = u32::MAX;

pub struct Loop {
    pub header: Block,
    pub parent: Option<usize>,
    /// In the graph's order, those of inner loops too.
    pub blocks: Vec<Block>,
    pub is_innermost: bool,
}

pub struct Cfg {
    /// The reachable blocks in reverse postorder, the likelier successor first.
    pub order: Vec<Block>,
    /// An inner loop comes before the loop around it.
    pub loops: Vec<Loop>,
    position: Vec<u32>,
    dominator: Vec<Block>,
    /// The numbers that a walk of the dominator tree gives to a block and to all that it dominates.
    dominated: Vec<std::ops::Range<u32>>,
    innermost_loop: Vec<Option<usize>>,
    frequency: Vec<f32>,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.blocks.len();
        let mut cfg = Self {
            order: reverse_postorder(graph),
            loops: Vec::new(),
            position: vec![UNREACHABLE; count],
            dominator: vec![Block::ENTRY; count],
            dominated: vec![0..1; count],
            innermost_loop: vec![None; count],
            frequency: vec![0.0; count],
        };
        for (position, block) in cfg.order.iter().enumerate() {
            cfg.position[block.index()] = position as u32;
        }
        cfg.find_dominators(graph);
        cfg.number_dominator_tree();
        cfg.find_loops(graph);
        cfg.estimate_frequencies(graph);
        cfg
    }

    pub fn position(&self, block: Block) -> u32 {
        self.position[block.index()]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != UNREACHABLE
    }

    /// Executions for each call of the method.
    pub fn frequency(&self, block: Block) -> f32 {
        self.frequency[block.index()]
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.position(to) <= self.position(from)
    }

    pub fn dominator(&self, block: Block) -> Block {
        self.dominator[block.index()]
    }

    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominated[dominator.index()].contains(&self.dominated[block.index()].start)
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.position(a) > self.position(b) { a = self.dominator(a) } else { b = self.dominator(b) }
        }
        a
    }

    pub fn loop_of(&self, block: Block) -> Option<usize> {
        self.innermost_loop[block.index()]
    }

    /// From the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(self.loop_of(block), |&index| self.loops[index].parent)
    }

    pub fn is_in_loop(&self, block: Block, index: usize) -> bool {
        self.loops_around(block).any(|around| around == index)
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<usize> {
        self.loop_of(block).filter(|&index| self.loops[index].header == block)
    }

    /// One pass is enough, because the graph is reducible.
    fn find_dominators(&mut self, graph: &Graph) {
        for &block in &self.order[1..] {
            let forward = graph[block].predecessors.iter().copied().filter(|&from| !self.is_back_edge(from, block));
            let dominator = forward.reduce(|a, b| self.common_dominator(a, b));
            self.dominator[block.index()] = dominator.expect("a reachable block has a predecessor before it");
        }
    }

    fn number_dominator_tree(&mut self) {
        // From the leaves up, each range gets its size, and its place within its dominator's.
        for &block in self.order[1..].iter().rev() {
            let size = self.dominated[block.index()].end;
            let above = self.dominator(block).index();
            let start = self.dominated[above].end;
            self.dominated[above].end += size;
            self.dominated[block.index()] = start..start + size;
        }
        // From the root down, those places become absolute.
        for &block in &self.order[1..] {
            let base = self.dominated[self.dominator(block).index()].start;
            let own = &mut self.dominated[block.index()];
            *own = base + own.start..base + own.end;
        }
    }

    /// Walks back from the latches of each header. Later headers come first, so an inner loop has claimed its blocks.
    fn find_loops(&mut self, graph: &Graph) {
        let mut visited_for = vec![usize::MAX; graph.blocks.len()];
        for &header in self.order.iter().rev() {
            let latches = graph[header].predecessors.iter().copied().filter(|&from| self.is_back_edge(from, header));
            let mut work: Vec<Block> = latches.collect();
            if work.is_empty() {
                continue;
            }
            let index = self.loops.len();
            let mut found = Loop { header, parent: None, blocks: vec![header], is_innermost: true };
            visited_for[header.index()] = index;
            self.innermost_loop[header.index()] = Some(index);
            while let Some(block) = work.pop() {
                if visited_for[block.index()] == index {
                    continue;
                }
                visited_for[block.index()] = index;
                found.blocks.push(block);
                work.extend(&graph[block].predecessors);
                let inner = *self.innermost_loop[block.index()].get_or_insert(index);
                if inner != index {
                    self.loops[inner].parent.get_or_insert(index);
                    found.is_innermost = false;
                }
            }
            found.blocks.sort_unstable_by_key(|&block| self.position(block));
            self.loops.push(found);
        }
    }

    /// Finds how often each loop iterates, inner ones first, and then spreads the entry's frequency over the method.
    fn estimate_frequencies(&mut self, graph: &Graph) {
        let mut trip_counts = vec![1.0; graph.blocks.len()];
        let mut frequency = std::mem::take(&mut self.frequency);
        for found in &self.loops {
            let returning = self.spread(graph, &found.blocks, &trip_counts, &mut frequency);
            trip_counts[found.header.index()] = 1.0 / f32::max(1.0 - returning, 1.0 / MAX_TRIP_COUNT);
        }
        self.spread(graph, &self.order, &trip_counts, &mut frequency);
        self.frequency = frequency;
    }

    /// Sends one execution through a region from its first block, and returns how much of it comes back there.
    fn spread(&self, graph: &Graph, region: &[Block], trip_counts: &[f32], frequency: &mut [f32]) -> f32 {
        for block in region {
            frequency[block.index()] = 0.0;
        }
        let first = region[0];
        frequency[first.index()] = 1.0;
        let mut returning = 0.0;
        for &block in region {
            let here = (frequency[block.index()] * trip_counts[block.index()]).clamp(MIN_FREQUENCY, MAX_FREQUENCY);
            frequency[block.index()] = here;
            for &(successor, probability) in &graph[block].successors {
                if successor == first {
                    returning += here * probability;
                } else if !self.is_back_edge(block, successor) {
                    frequency[successor.index()] += here * probability;
                }
            }
        }
        returning
    }
}

/// The walk takes the likeliest successor last, so that it ends up first.
fn reverse_postorder(graph: &Graph) -> Vec<Block> {
    let visit = |block: Block| {
        let mut successors = graph[block].successors.clone();
        successors.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        (block, successors)
    };
    let mut seen = vec![false; graph.blocks.len()];
    let mut order = Vec::with_capacity(graph.blocks.len());
    let mut stack = vec![visit(Block::ENTRY)];
    while let Some((block, successors_left)) = stack.last_mut() {
        let Some((next, _)) = successors_left.pop() else {
            order.push(*block);
            stack.pop();
            continue;
        };
        if !seen[next.index()] {
            seen[next.index()] = true;
            stack.push(visit(next));
        }
    }
    order.reverse();
    order
}
