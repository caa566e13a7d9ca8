//! The basic blocks of a method's bytecode.

use std::ops::Range;

use smallvec::SmallVec;

use super::rotation::rotations;
use super::{Instruction, Located, handlers_at, malformed};
use crate::facts::Handler;
use crate::job::Refusal;

#[derive(Clone)]
pub struct BytecodeBlock {
    pub bci: u32,
    /// Indices of its instructions.
    pub instructions: Range<usize>,
    /// By rising bci. Handlers are among them if the block can throw.
    pub successors: SmallVec<[usize; 4]>,
    /// The handlers that cover it, whether it can throw or not.
    pub handlers: SmallVec<[usize; 2]>,
    /// For the top of a loop that is better headed by another of its blocks, the bci of that.
    pub better_header: Option<u32>,
    /// For a loop's header, the loop's part of [`BlockMap::order`].
    pub loop_body: Option<Range<usize>>,
}

pub struct BlockMap {
    /// By rising bci, and after those the copies for subroutines and those that give each loop a single entry.
    pub blocks: Vec<BytecodeBlock>,
    /// The reachable blocks. Every edge leads forwards, or to the header of a loop around it.
    pub order: Vec<usize>,
    /// How many blocks are not copies.
    originals: usize,
}

impl BlockMap {
    pub(super) fn new(instructions: &[Located], handlers: &[Handler], may_rotate: bool) -> Result<Self, Refusal> {
        let rotations = if may_rotate { rotations(instructions) } else { Vec::new() };
        let mut starts = block_starts(instructions, handlers)?;
        starts.extend(rotations.iter().map(|rotation| rotation.test));
        starts.sort_unstable();
        starts.dedup();

        let mut map = Self { blocks: Vec::with_capacity(starts.len()), order: Vec::new(), originals: starts.len() };
        for (index, &start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied().unwrap_or(instructions.len());
            map.blocks.push(BytecodeBlock {
                bci: instructions[start].bci,
                instructions: start..end,
                successors: SmallVec::new(),
                handlers: SmallVec::new(),
                better_header: None,
                loop_body: None,
            });
        }
        for block in 0..map.originals {
            map.add_edges(block, instructions, handlers)?;
        }
        for rotation in rotations {
            let top = map.starting_at(instructions[rotation.top].bci)?;
            map.blocks[top].better_header = Some(instructions[rotation.test].bci);
        }
        Ok(map)
    }

    fn add_edges(&mut self, block: usize, instructions: &[Located], handlers: &[Handler]) -> Result<(), Refusal> {
        let body = &instructions[self.blocks[block].instructions.clone()];
        let last = &body[body.len() - 1].instruction;
        let mut covering = SmallVec::new();
        for handler in handlers_at(handlers, body[0].bci) {
            covering.push(self.starting_at(handler.handler.into())?);
        }
        let mut successors = SmallVec::new();
        for target in last.targets() {
            successors.push(self.starting_at(target)?);
        }
        if last.falls_through() {
            successors.push(block + 1);
        }
        if body.iter().any(|located| located.instruction.can_throw()) {
            successors.extend_from_slice(&covering);
        }
        successors.sort_unstable();
        successors.dedup();
        self.blocks[block].successors = successors;
        self.blocks[block].handlers = covering;
        Ok(())
    }

    /// The original block, not a copy.
    pub fn starting_at(&self, bci: u32) -> Result<usize, Refusal> {
        self.blocks[..self.originals]
            .binary_search_by_key(&bci, |block| block.bci)
            .map_err(|_| malformed(format!("no block starts at {bci}")))
    }

    /// The one that starts at `bci`, which may be a copy.
    pub fn successor(&self, block: usize, bci: u32) -> usize {
        let successors = &self.blocks[block].successors;
        let found = successors.binary_search_by_key(&bci, |&successor| self.blocks[successor].bci);
        successors[found.expect("the parser follows only edges of the block map")]
    }
}

/// Indices of instructions, in no order.
fn block_starts(instructions: &[Located], handlers: &[Handler]) -> Result<Vec<usize>, Refusal> {
    let index_of = |bci: u32| instructions.binary_search_by_key(&bci, |located| located.bci);
    let start_at = |bci: u32| index_of(bci).map_err(|_| malformed(format!("no instruction starts at {bci}")));
    let mut starts = vec![0];
    for handler in handlers {
        starts.push(start_at(handler.start.into())?);
        starts.push(start_at(handler.handler.into())?);
        // The range may end with the code.
        if let Ok(end) = index_of(handler.end.into()) {
            starts.push(end);
        }
    }
    for (index, Located { instruction, .. }) in instructions.iter().enumerate() {
        for target in instruction.targets() {
            starts.push(start_at(target)?);
        }
        if instruction.is_jsr_or_ret() {
            starts.push(index);
        }
        let Some(next) = instructions.get(index + 1) else { break };
        // A block of its own lets the parser test or return each result of an inlined call apart.
        let consumes_result = matches!(instruction, Instruction::Invoke(_))
            && matches!(next.instruction, Instruction::If { with_zero: true, .. } | Instruction::Return(_));
        if consumes_result || !instruction.falls_through() || matches!(instruction, Instruction::If { .. }) {
            starts.push(index + 1);
        }
    }
    Ok(starts)
}
