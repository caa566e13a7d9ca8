//! Checks that each instruction is reached with one number of monitors held, and the method left with none.

use rustc_hash::FxHashSet;

use super::{BlockMap, Instruction, Located};
use crate::facts::Handler;
use crate::job::Refusal;

const MAX_PATHS: usize = 1 << 14;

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
        work.extend(ways_on(instructions, map, index).into_iter().map(|next| (next, depth)));
    }
    Ok(depths.into_iter().map(Option::unwrap_or_default).collect())
}

/// For each monitor that is held, outermost first, the local that is known to have its object.
type Homes = Vec<Option<u16>>;

/// The interpreter also goes on after a `monitorexit` of another object than the innermost, whether that fails or not.
/// It might then get to an OSR entry with other monitors than the code takes over.
pub(super) fn check_entry(
    instructions: &[Located],
    map: &BlockMap,
    handlers: &[Handler],
    entry: usize,
    depth: usize,
) -> Result<(), Refusal> {
    // Each path has a block, and what it holds there. That is `None` once an exit was in doubt.
    let mut work: Vec<(usize, Option<Homes>)> = vec![(0, Some(Homes::new()))];
    let mut seen = FxHashSet::default();
    while let Some((index, mut held)) = work.pop() {
        let block = &map.blocks[index];
        // A subroutine that was left without a `ret` goes on in a copy of the loop.
        let is_entry = block.bci == map.blocks[entry].bci;
        let has_depth = held.as_ref().is_some_and(|homes| homes.len() == depth);
        let has_too_many_paths = seen.len() > MAX_PATHS + map.blocks.len();
        if is_entry && !has_depth || has_too_many_paths {
            return Err(Refusal::new("unbalanced_monitors", "the loop may be entered with other monitors"));
        }
        if !seen.insert((index, held.clone())) {
            continue;
        }
        // If a handler's class cannot be linked, the VM throws that error from the handler's start.
        if handlers.iter().any(|handler| handler.catch_type != 0 && u32::from(handler.handler) == block.bci) {
            work.extend(block.handlers.iter().map(|&handler| (handler, held.clone())));
        }
        let body = &instructions[block.instructions.clone()];
        for (position, Located { instruction, .. }) in body.iter().enumerate() {
            let home = home_of_top(&body[..position]);
            let is_innermost = home.is_some() && held.as_ref().is_some_and(|homes| homes.last() == Some(&home));
            if matches!(instruction, Instruction::MonitorExit) && !is_innermost {
                held = None;
            }
            if instruction.can_throw() || held.is_none() {
                work.extend(block.handlers.iter().map(|&handler| (handler, held.clone())));
            }
            if let Some(homes) = &mut held {
                update_homes(homes, instruction, home);
            }
        }
        work.extend(ways_on(instructions, map, index).into_iter().map(|next| (next, held.clone())));
    }
    Ok(())
}

fn update_homes(homes: &mut Homes, instruction: &Instruction, home_of_top: Option<u16>) {
    match *instruction {
        Instruction::MonitorEnter => homes.push(home_of_top),
        Instruction::MonitorExit => _ = homes.pop(),
        Instruction::Store(_, local) => {
            for home in homes {
                if *home == Some(local) {
                    *home = None;
                }
            }
        }
        _ => {}
    }
}

/// The local that has the same value as the top of the stack, after these instructions.
fn home_of_top(before: &[Located]) -> Option<u16> {
    let mut latest = before.iter().rev().map(|located| &located.instruction);
    match (latest.next()?, latest.next()) {
        (&Instruction::Load(_, local), _) => Some(local),
        (&Instruction::Store(_, local), Some(Instruction::Duplicate { slots: 1, under: 0 })) => Some(local),
        _ => None,
    }
}

/// The successors of a block that has not thrown.
fn ways_on(instructions: &[Located], map: &BlockMap, index: usize) -> Vec<usize> {
    let block = &map.blocks[index];
    let last = &instructions[block.instructions.end - 1].instruction;
    if matches!(last, Instruction::SubroutineReturn(_)) {
        return block.successors.to_vec();
    }
    let mut ways: Vec<usize> = last.targets().map(|target| map.successor(index, target)).collect();
    if last.falls_through() {
        ways.push(index + 1);
    }
    ways
}
