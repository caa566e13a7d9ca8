//! The dominator tree of a graph that is still growing.

use crate::ir::Block;

pub struct Dominance {
    parent: Vec<Block>,
    depth: Vec<u32>,
    /// The dominators of the current block, by depth.
    path: Vec<Block>,
}

impl Dominance {
    pub fn new() -> Self {
        Self { parent: vec![Block::ENTRY], depth: vec![0], path: vec![Block::ENTRY] }
    }

    fn depth(&self, block: Block) -> usize {
        self.depth[block.index()] as usize
    }

    /// For the graph's next block.
    pub fn add_block(&mut self, parent: Block) {
        self.parent.push(parent);
        self.depth.push(self.depth[parent.index()] + 1);
    }

    /// Makes it the current block.
    pub fn move_to(&mut self, mut block: Block) {
        self.path.resize(self.depth(block) + 1, Block::ENTRY);
        while !self.is_visible(block) {
            let depth = self.depth(block);
            self.path[depth] = block;
            block = self.parent[block.index()];
        }
    }

    /// Whether it dominates the current block.
    pub fn is_visible(&self, block: Block) -> bool {
        self.path.get(self.depth(block)) == Some(&block)
    }

    pub fn dominates(&self, dominator: Block, mut block: Block) -> bool {
        while self.depth(block) > self.depth(dominator) {
            // From here on up the walk would follow the path.
            if self.is_visible(block) {
                return self.is_visible(dominator);
            }
            block = self.parent[block.index()];
        }
        block == dominator
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            if self.depth(a) > self.depth(b) {
                a = self.parent[a.index()];
            } else {
                b = self.parent[b.index()];
            }
        }
        a
    }
}
