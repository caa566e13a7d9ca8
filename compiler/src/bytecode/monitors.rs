//! Checks that each instruction is reached with one number of monitors held, and the method left with none.

use super::{BlockMap, Instruction, Located};
use crate::Refusal;

/// The monitors held at the start of each block.
pub(super) fn depths(instructions: &[Located], map: &BlockMap) -> Result<Vec<usize>, Refusal> {
    let uses_monitors =
        |located: &Located| matches!(located.instruction, Instruction::MonitorEnter | Instruction::MonitorExit);
    if !instructions.iter().any(uses_monitors) {
        return Ok(vec![0; map.blocks.len()]);
    }
    let unbalanced = |bci: u32| Refusal::new("unbalanced_monitors", format!("at bytecode {bci}"));
    let mut depths = vec![None; map.blocks.len()];
    let mut work = vec![(0, 0usize)];
    while let Some((index, mut depth)) = work.pop() {
        let block = &map.blocks[index];
        match depths[index].replace(depth) {
            Some(earlier) if earlier == depth => continue,
            Some(_) => return Err(unbalanced(block.bci)),
            None => {}
        }
        for Located { bci, instruction } in &instructions[block.instructions.clone()] {
            if instruction.can_throw() {
                work.extend(block.handlers.iter().map(|&handler| (handler, depth)));
            }
            match instruction {
                Instruction::MonitorEnter => depth += 1,
                Instruction::MonitorExit => depth = depth.checked_sub(1).ok_or_else(|| unbalanced(*bci))?,
                Instruction::Return(_) if depth > 0 => return Err(unbalanced(*bci)),
                _ => {}
            }
        }
        let last = &instructions[block.instructions.end - 1].instruction;
        work.extend(last.targets().map(|target| (map.successor(index, target), depth)));
        if let Instruction::SubroutineReturn(_) = last {
            work.extend(block.successors.iter().map(|&resumed| (resumed, depth)));
        }
        work.extend(last.falls_through().then_some((index + 1, depth)));
    }
    Ok(depths.into_iter().map(Option::unwrap_or_default).collect())
}
