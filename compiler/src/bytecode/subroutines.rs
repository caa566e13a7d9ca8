//! Gives each chain of `jsr` calls its own copy of the method, in which a `ret` has one place to go.

use super::{BlockMap, Instruction, Located, malformed};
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
        let (originals, length) = (self.blocks.clone(), instructions.len());
        let count = originals.len();
        let mut chains: Vec<Vec<Activation>> = vec![Vec::new()];
        let (mut reached, mut work) = (vec![false; count], vec![0]);
        while let Some(index) = work.pop() {
            if std::mem::replace(&mut reached[index], true) {
                continue;
            }
            let (mut chain, original) = (chains[index / count].clone(), index % count);
            let first = |block: usize| &instructions[originals[block].instructions.start].instruction;
            let target = match *first(original) {
                Instruction::Subroutine(bci) => {
                    let start = self.starting_at(bci)?;
                    // Subroutines do not recurse, so one that is in the chain was left without a `ret`.
                    chain.truncate(chain.iter().position(|active| active.start == start).unwrap_or(chain.len()));
                    chain.push(Activation { start, resume: original + 1 });
                    start
                }
                Instruction::SubroutineReturn(local) => {
                    let code_of =
                        |active: &Activation| &instructions[originals[active.start].instructions.start..length];
                    let homes: Vec<_> = chain.iter().map(code_of).map(home_of_address).collect();
                    let left = chain.split_off(depth_left(&homes, local)?);
                    Some(left[0].resume).filter(|&block| block < count).ok_or_else(|| malformed("ret past the end"))?
                }
                _ => {
                    work.extend(self.blocks[index].successors.iter().chain(&self.blocks[index].handlers));
                    continue;
                }
            };
            let copy = chains.iter().position(|known| *known == chain).unwrap_or(chains.len());
            if copy == chains.len() {
                if instructions.len() + length > MAX_INSTRUCTIONS {
                    return Err(Refusal::new("too_large", "its subroutines need too many copies"));
                }
                chains.push(chain);
                instructions.extend_from_within(..length);
                reached.resize(reached.len() + count, false);
                self.blocks.extend(originals.iter().cloned().map(|mut block| {
                    block.instructions =
                        block.instructions.start + copy * length..block.instructions.end + copy * length;
                    block.successors.iter_mut().chain(&mut block.handlers).for_each(|other| *other += copy * count);
                    block
                }));
            }
            self.blocks[index].successors = [copy * count + target].into_iter().collect();
            work.push(copy * count + target);
        }
        reached.truncate(count);
        Ok(reached)
    }
}
