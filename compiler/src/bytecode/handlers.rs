//! What an exception handler does.

use super::{Analysis, Instruction};
use crate::ir::Handlers;

/// Beyond so many blocks, a handler is taken to return.
const MAX_BLOCKS: usize = 64;

impl Analysis {
    /// As if it caught everything.
    pub fn describe_handler(&self, bci: u32, max_locals: u16) -> Handlers {
        let block = self.blocks.starting_at(bci).expect("each handler starts a block");
        let start = self.blocks.blocks[block].instructions.start;
        let live = (0..max_locals.into()).filter(|&local| self.liveness.is_live(start, local));
        // Only the copies of a subroutine know what is live after it.
        if self.instructions.iter().any(|located| located.instruction.is_jsr_or_ret()) {
            return Handlers { catch_errors: true, may_return: true, locals: u64::MAX };
        }
        Handlers {
            catch_errors: !self.only_unlocks(start) || self.is_covered(start + 4),
            may_return: self.may_return(block),
            locals: live.fold(0, |bits, local| bits | Handlers::bit(local)),
        }
    }

    /// As javac ends a `synchronized` block.
    fn only_unlocks(&self, start: usize) -> bool {
        use Instruction::*;
        let first: Vec<_> = self.instructions[start..].iter().take(5).map(|located| &located.instruction).collect();
        matches!(first[..], [Store(_, saved), Load(..), MonitorExit, Load(_, thrown), Throw] if saved == thrown)
    }

    fn is_covered(&self, instruction: usize) -> bool {
        self.blocks.blocks.iter().any(|block| block.instructions.contains(&instruction) && !block.handlers.is_empty())
    }

    fn may_return(&self, block: usize) -> bool {
        let (mut reached, mut next) = (vec![block], 0);
        while let Some(block) = reached.get(next).map(|&index| &self.blocks.blocks[index]) {
            if matches!(self.instructions[block.instructions.end - 1].instruction, Instruction::Return(_))
                || next > MAX_BLOCKS
            {
                return true;
            }
            for &successor in block.successors.iter().chain(&block.handlers) {
                if !reached.contains(&successor) {
                    reached.push(successor);
                }
            }
            next += 1;
        }
        false
    }
}
