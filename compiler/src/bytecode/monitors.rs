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
        work.extend(ways_on(instructions, map, index).map(|next| (next, depth)));
    }
    Ok(depths.into_iter().map(Option::unwrap_or_default).collect())
}

/// The interpreter also goes on after a `monitorexit` of another object than the innermost, whether that fails or not.
/// It might then get to an OSR entry with other monitors than the code takes over.
pub(super) fn check_entry(
    instructions: &[Located],
    map: &BlockMap,
    handlers: &[Handler],
    entry: usize,
    depth: usize,
) -> Result<(), Refusal> {
    // For each monitor, the local that is known to hold its object. `None` once an exit was in doubt.
    let mut work: Vec<(usize, Option<Vec<Option<u16>>>)> = vec![(0, Some(Vec::new()))];
    let mut seen = FxHashSet::default();
    while let Some((index, mut held)) = work.pop() {
        // A subroutine that was left without a `ret` goes on in a copy of the loop.
        let is_entry = map.blocks[index].bci == map.blocks[entry].bci;
        if is_entry && held.as_ref().map(Vec::len) != Some(depth) || seen.len() > MAX_PATHS + map.blocks.len() {
            return Err(Refusal::new("unbalanced_monitors", "the loop may be entered with other monitors"));
        }
        if !seen.insert((index, held.clone())) {
            continue;
        }
        let block = &map.blocks[index];
        // If a handler's class cannot be linked, the VM throws that error from the handler's start.
        if handlers.iter().any(|handler| handler.catch_type != 0 && u32::from(handler.handler) == block.bci) {
            work.extend(block.handlers.iter().map(|&handler| (handler, held.clone())));
        }
        let body = &instructions[block.instructions.clone()];
        for (position, Located { instruction, .. }) in body.iter().enumerate() {
            let (home, is_exit) = (home_of_top(&body[..position]), matches!(instruction, Instruction::MonitorExit));
            held.take_if(|homes| is_exit && (home.is_none() || homes.last() != Some(&home)));
            if instruction.can_throw() || held.is_none() {
                work.extend(block.handlers.iter().map(|&handler| (handler, held.clone())));
            }
            match (instruction, &mut held) {
                (Instruction::MonitorEnter, Some(homes)) => homes.push(home),
                (Instruction::MonitorExit, Some(homes)) => _ = homes.pop(),
                (Instruction::Store(_, local), Some(homes)) => {
                    homes.iter_mut().for_each(|home| _ = home.take_if(|it| it == local));
                }
                _ => {}
            }
        }
        work.extend(ways_on(instructions, map, index).map(|next| (next, held.clone())));
    }
    Ok(())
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
fn ways_on<'a>(instructions: &'a [Located], map: &'a BlockMap, index: usize) -> impl Iterator<Item = usize> + 'a {
    let block = &map.blocks[index];
    let last = &instructions[block.instructions.end - 1].instruction;
    let resumed = block.successors.iter().copied().filter(move |_| matches!(last, Instruction::SubroutineReturn(_)));
    let targets = last.targets().map(move |target| map.successor(index, target));
    targets.chain(resumed).chain(last.falls_through().then_some(index + 1))
}
