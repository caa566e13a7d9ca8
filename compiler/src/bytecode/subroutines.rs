//! Gives each chain of `jsr` calls its own copy of the method, in which a `ret` has one place to go.

use super::blocks::{BlockMap, BytecodeBlock};
use super::{Instruction, Located, malformed};
use crate::job::Refusal;

const MAX_INSTRUCTIONS: usize = 1 << 20;

/// A subroutine that has been entered, by its first block and the block that it returns to.
#[derive(Clone, Copy, PartialEq)]
struct Activation {
    start: usize,
    resume: usize,
}

/// The local in which a subroutine that starts so keeps its return address, if that is plain to see.
fn home_of_address(start: &[Located]) -> Option<u16> {
    let mut slots_above = 0;
    for Located { instruction, .. } in start {
        match *instruction {
            Instruction::Store(_, local) if slots_above == 0 => return Some(local),
            Instruction::Swap | Instruction::Duplicate { .. } => return None,
            _ if instruction.can_throw() => return None,
            _ if !instruction.falls_through() || instruction.targets().next().is_some() => return None,
            _ => slots_above += instruction.stack_effect()?,
        }
        if slots_above < 0 {
            return None;
        }
    }
    None
}

/// The place in the chain of the subroutine that a `ret` of this local leaves.
fn depth_left(homes: &[Option<u16>], local: u16) -> Result<usize, Refusal> {
    match homes {
        [_] => Ok(0),
        _ if homes.contains(&None) => Err(Refusal::new("tangled_subroutines", "a ret may leave one of several")),
        _ => homes.iter().rposition(|&home| home == Some(local)).ok_or_else(|| malformed("ret outside a subroutine")),
    }
}

impl BlockMap {
    /// Returns which of the original blocks run outside any subroutine.
    pub(super) fn expand_subroutines(&mut self, instructions: &mut Vec<Located>) -> Result<Vec<bool>, Refusal> {
        let originals = self.blocks.clone();
        let original_length = instructions.len();
        let mut expander = Expander { map: self, instructions, originals, original_length, chains: vec![Chain::new()] };
        expander.expand()
    }
}

/// The subroutines that are active, outermost first.
type Chain = Vec<Activation>;

/// The blocks and the instructions of each copy follow those of the one before. The first copy is the original.
struct Expander<'a> {
    map: &'a mut BlockMap,
    instructions: &'a mut Vec<Located>,
    originals: Vec<BytecodeBlock>,
    /// In instructions.
    original_length: usize,
    /// For each copy of the method.
    chains: Vec<Chain>,
}

impl Expander<'_> {
    fn expand(&mut self) -> Result<Vec<bool>, Refusal> {
        let count = self.originals.len();
        let mut reached = vec![false; count];
        let mut work = vec![0];
        while let Some(block) = work.pop() {
            if reached[block] {
                continue;
            }
            reached[block] = true;
            let mut chain = self.chains[block / count].clone();
            let original = block % count;
            // A `jsr` or a `ret` has a block to itself.
            let target = match self.code_from(original)[0].instruction {
                Instruction::Subroutine(bci) => self.enter(&mut chain, bci, original + 1)?,
                Instruction::SubroutineReturn(local) => self.leave(&mut chain, local)?,
                _ => {
                    work.extend(&self.map.blocks[block].successors);
                    work.extend(&self.map.blocks[block].handlers);
                    continue;
                }
            };
            let successor = self.copy_for(chain)? * count + target;
            reached.resize(self.map.blocks.len(), false);
            self.map.blocks[block].successors = [successor].into_iter().collect();
            work.push(successor);
        }
        reached.truncate(count);
        Ok(reached)
    }

    /// From an original block to the end of the method.
    fn code_from(&self, block: usize) -> &[Located] {
        &self.instructions[self.originals[block].instructions.start..self.original_length]
    }

    /// Returns the original block in which the subroutine starts.
    fn enter(&self, chain: &mut Chain, bci: u32, resume: usize) -> Result<usize, Refusal> {
        let start = self.map.starting_at(bci)?;
        // Subroutines do not recurse, so one that is in the chain was left without a `ret`.
        if let Some(depth) = chain.iter().position(|active| active.start == start) {
            chain.truncate(depth);
        }
        chain.push(Activation { start, resume });
        Ok(start)
    }

    /// Returns the original block that a `ret` of this local goes to.
    fn leave(&self, chain: &mut Chain, local: u16) -> Result<usize, Refusal> {
        let homes: Vec<_> = chain.iter().map(|active| home_of_address(self.code_from(active.start))).collect();
        let depth = depth_left(&homes, local)?;
        let resume = chain[depth].resume;
        chain.truncate(depth);
        if resume >= self.originals.len() {
            return Err(malformed("ret past the end"));
        }
        Ok(resume)
    }

    /// Makes the copy if there is none yet.
    fn copy_for(&mut self, chain: Chain) -> Result<usize, Refusal> {
        if let Some(copy) = self.chains.iter().position(|known| *known == chain) {
            return Ok(copy);
        }
        let first_instruction = self.instructions.len();
        if first_instruction + self.original_length > MAX_INSTRUCTIONS {
            return Err(Refusal::new("too_large", "its subroutines need too many copies"));
        }
        self.instructions.extend_from_within(..self.original_length);
        let first_block = self.map.blocks.len();
        for original in &self.originals {
            let mut block = original.clone();
            block.instructions.start += first_instruction;
            block.instructions.end += first_instruction;
            for other in block.successors.iter_mut().chain(&mut block.handlers) {
                *other += first_block;
            }
            self.map.blocks.push(block);
        }
        self.chains.push(chain);
        Ok(self.chains.len() - 1)
    }
}
