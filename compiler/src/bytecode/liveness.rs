//! Which locals may still be read, before each instruction.

use super::{Analysis, BlockMap, Instruction, Located};
use crate::facts::Bytecode;
use crate::ir::Ty;
use crate::job::Refusal;

const MAX_WORDS: usize = 1 << 22;
const WORD_BITS: usize = u64::BITS as usize;

/// A set of locals for each instruction, found by going backwards over all blocks until nothing changes.
pub struct Liveness {
    /// In each set.
    words: usize,
    bits: Vec<u64>,
}

fn bit(local: usize) -> u64 {
    1 << (local % WORD_BITS)
}

fn add_all(set: &mut [u64], others: &[u64]) {
    for (word, more) in set.iter_mut().zip(others) {
        *word |= more;
    }
}

/// From what is live after the instruction to what is live before it.
fn step_back(live: &mut [u64], instruction: &Instruction) {
    match *instruction {
        Instruction::Store(_, local) => live[usize::from(local) / WORD_BITS] &= !bit(local.into()),
        Instruction::Load(_, local) | Instruction::Increment(local, _) | Instruction::SubroutineReturn(local) => {
            live[usize::from(local) / WORD_BITS] |= bit(local.into());
        }
        _ => {}
    }
}

impl Liveness {
    pub(super) fn new(instructions: &[Located], map: &BlockMap, bytecode: &Bytecode) -> Result<Self, Refusal> {
        let words = usize::from(bytecode.max_locals).div_ceil(WORD_BITS);
        if words * instructions.len() > MAX_WORDS {
            return Err(Refusal::new("too_large", "it has too many locals for its length"));
        }
        let mut liveness = Self { words, bits: vec![0; words * instructions.len()] };
        let mut live = vec![0; words];
        let mut live_in_handlers = vec![0; words];
        let mut has_changed = true;
        while has_changed {
            has_changed = false;
            for block in map.blocks.iter().rev() {
                liveness.union_at_starts(&mut live, map, &block.successors);
                liveness.union_at_starts(&mut live_in_handlers, map, &block.handlers);
                for index in block.instructions.clone().rev() {
                    step_back(&mut live, &instructions[index].instruction);
                    // An asynchronous exception may come at any instruction.
                    add_all(&mut live, &live_in_handlers);
                    for (stored, &word) in liveness.bits[index * words..].iter_mut().zip(&live) {
                        has_changed |= *stored != word;
                        *stored = word;
                    }
                }
            }
        }
        Ok(liveness)
    }

    fn union_at_starts(&self, union: &mut [u64], map: &BlockMap, blocks: &[usize]) {
        union.fill(0);
        for &block in blocks {
            add_all(union, self.before(map.blocks[block].instructions.start));
        }
    }

    fn before(&self, instruction: usize) -> &[u64] {
        &self.bits[instruction * self.words..][..self.words]
    }

    pub fn is_live(&self, instruction: usize, local: usize) -> bool {
        self.before(instruction)[local / WORD_BITS] & bit(local) != 0
    }
}

impl Analysis {
    pub fn assigns_local(&self, local: u16) -> bool {
        self.instructions.iter().any(|located| matches!(located.instruction, Instruction::Store(_, to) if to == local))
    }

    /// The type of a local that is live at the start of `block`. In verified code all its next readers agree on it.
    pub fn type_of_local(&self, block: usize, local: usize) -> Option<Ty> {
        self.next_read(block, local, |_| true)
    }

    /// Whether the interpreter may hand over a live reference that its collections have skipped.
    ///
    /// The callers of a subroutine may use a local for different types. The VM sorts that out only for the reads that
    /// it sees, and it sees a handler only from an instruction that can throw.
    pub(super) fn may_be_stale(&self, block: usize, local: usize) -> bool {
        let overwrites = |located: &Located| match located.instruction {
            Instruction::Store(ty, first) => (0..ty.kind().slots()).any(|slot| usize::from(first) + slot == local),
            _ => false,
        };
        self.type_of_local(block, local) == Some(Ty::Ref)
            && self.next_read(block, local, Instruction::can_throw).is_none()
            && self.instructions.iter().any(overwrites)
    }

    /// The type as which some path from the start of `block` reads the local before it writes it.
    fn next_read(&self, block: usize, local: usize, reaches_handlers: fn(&Instruction) -> bool) -> Option<Ty> {
        let mut seen = vec![false; self.blocks.blocks.len()];
        let mut work = vec![block];
        'blocks: while let Some(index) = work.pop() {
            let block = &self.blocks.blocks[index];
            if seen[index] || !self.liveness.is_live(block.instructions.start, local) {
                continue;
            }
            seen[index] = true;
            for located in &self.instructions[block.instructions.clone()] {
                if reaches_handlers(&located.instruction) {
                    work.extend(&block.handlers);
                }
                match located.instruction {
                    Instruction::Load(ty, read) if usize::from(read) == local => return Some(ty),
                    Instruction::Increment(read, _) if usize::from(read) == local => return Some(Ty::Int),
                    Instruction::Store(_, written) if usize::from(written) == local => continue 'blocks,
                    _ => {}
                }
            }
            work.extend(&block.successors);
        }
        None
    }
}
