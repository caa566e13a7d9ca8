//! The parts of a loop, and which values are invariant in it.

use crate::ir::*;

/// Whether a value is the same in all iterations of a loop, and exists at the end of its preheader.
///
/// In SSA the two are one question for any value that the loop uses. It needs only dominators, so it can also be asked
/// of a graph that is still being built.
pub fn is_invariant(graph: &Graph, value: Value, preheader: Block, dominates: impl Fn(Block, Block) -> bool) -> bool {
    graph[value].op.is_floating() || dominates(graph[value].block, preheader)
}

/// One loop of a graph, with the loops inside it.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    pub graph: &'a Graph,
    pub cfg: &'a Cfg,
    /// Among [`Cfg::loops`].
    pub index: usize,
    pub header: Block,
}

/// What an [`Op::LoopEntry`] holds.
#[derive(Clone, Copy)]
pub struct EntryMarker {
    pub site: SpeculationSite,
    /// From here the interpreter would run the whole loop.
    pub state: StateId,
}

impl<'a> Loop<'a> {
    pub fn new(graph: &'a Graph, cfg: &'a Cfg, index: usize) -> Self {
        Self { graph, cfg, index, header: cfg.loops[index].header }
    }

    /// An inner loop comes before the loop around it.
    pub fn all(graph: &'a Graph, cfg: &'a Cfg) -> impl Iterator<Item = Self> {
        (0..cfg.loops.len()).map(|index| Self::new(graph, cfg, index))
    }

    /// The header's only predecessor outside the loop.
    pub fn preheader(self) -> Block {
        self.graph[self.header].predecessors[0]
    }

    /// The block with the back edge, unless there are several.
    pub fn only_latch(self) -> Option<Block> {
        match self.graph[self.header].predecessors[..] {
            [_, latch] => Some(latch),
            _ => None,
        }
    }

    /// The header comes first.
    pub fn blocks(self) -> &'a [Block] {
        &self.cfg.loops[self.index].blocks
    }

    pub fn contains(self, block: Block) -> bool {
        self.cfg.is_in_loop(block, self.index)
    }

    pub fn is_innermost(self) -> bool {
        self.cfg.loops[self.index].is_innermost
    }

    /// Those of the header.
    pub fn phis(self) -> &'a [Value] {
        &self.graph[self.header].phis
    }

    /// All but the phis.
    pub fn nodes(self) -> impl Iterator<Item = Value> + 'a {
        self.blocks().iter().flat_map(move |&block| &self.graph[block].body).copied()
    }

    pub fn is_invariant(self, value: Value) -> bool {
        is_invariant(self.graph, value, self.preheader(), |above, below| self.cfg.dominates(above, below))
    }

    /// By the profile, how often a block runs each time that the loop is entered.
    pub fn runs_per_entry(self, block: Block) -> f32 {
        self.cfg.frequency(block) / self.cfg.frequency(self.preheader())
    }

    /// By the profile, how often a block runs in each iteration.
    pub fn runs_per_iteration(self, block: Block) -> f32 {
        self.cfg.frequency(block) / self.cfg.frequency(self.header)
    }

    /// Each loop has one, until counted loops are reshaped.
    pub fn entry_marker(self) -> EntryMarker {
        for &value in self.graph[self.preheader()].body.iter().rev() {
            if let Node { op: Op::LoopEntry(site), state: Some(state), .. } = self.graph[value] {
                return EntryMarker { site, state };
            }
        }
        panic!("the entry of a loop is not marked");
    }

    /// The state at the start of the next iteration. It is known if the only back edge comes straight after a poll.
    pub fn state_at_back_edge(self) -> Option<StateId> {
        let [.., last, _goto] = self.graph[self.only_latch()?].body[..] else { return None };
        if self.graph[last].op == Op::Poll { self.graph[last].state } else { None }
    }
}
