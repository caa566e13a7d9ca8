//! What an exception handler does.

use super::{Analysis, Instruction, has_subroutines};
use crate::ir::Handlers;

/// Beyond so many blocks, a handler is taken to return.
const MAX_BLOCKS: usize = 64;

impl Analysis {
    /// As if it caught everything.
    pub fn describe_handler(&self, bci: u32, max_locals: u16) -> Handlers {
        // Only the copies of a subroutine know what is live after it.
        if has_subroutines(&self.instructions) {
            return Handlers { catch_errors: true, may_return: true, locals: u64::MAX };
        }
        let block = self.blocks.starting_at(bci).expect("each handler starts a block");
        let start = self.blocks.blocks[block].instructions.start;
        let mut locals = 0;
        for local in 0..usize::from(max_locals) {
            if self.liveness.is_live(start, local) {
                locals |= Handlers::bit(local);
            }
        }
        Handlers { catch_errors: !self.only_unlocks(start), may_return: self.may_return(block), locals }
    }

    /// As javac ends a `synchronized` block, and with no further handler for what it throws again.
    fn only_unlocks(&self, start: usize) -> bool {
        use Instruction::*;
        let Some(first) = self.instructions[start..].first_chunk() else { return false };
        let first = first.each_ref().map(|located| &located.instruction);
        let [Store(_, saved), Load(..), MonitorExit, Load(_, thrown), Throw] = first else { return false };
        let throw = start + first.len() - 1;
        saved == thrown && !self.is_covered(throw)
    }

    fn is_covered(&self, instruction: usize) -> bool {
        self.blocks.blocks.iter().any(|block| block.instructions.contains(&instruction) && !block.handlers.is_empty())
    }

    fn may_return(&self, start: usize) -> bool {
        let mut reached = vec![start];
        let mut next = 0;
        while next < reached.len() {
            let block = &self.blocks.blocks[reached[next]];
            let last = &self.instructions[block.instructions.end - 1];
            if matches!(last.instruction, Instruction::Return(_)) || next > MAX_BLOCKS {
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
