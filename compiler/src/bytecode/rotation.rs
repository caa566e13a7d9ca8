//! Finds the small loops that do some work before they test their counter, such as `do … while (++i < n)`.
//!
//! With that test as its header, and a copy of the work before it, such a loop is an ordinary counted one. Any choice
//! of header is right, so a guess here costs no more than that copy.

use super::{Instruction, Located};
use crate::ir::Ty;

/// In instructions.
const MAX_LOOP_LENGTH: usize = 64;
const MAX_LIMIT_LENGTH: usize = 4;

/// Indices of instructions.
pub struct Rotation {
    pub top: usize,
    pub test: usize,
}

pub fn rotations(instructions: &[Located]) -> Vec<Rotation> {
    let mut back_jumps = Vec::new();
    for (index, located) in instructions.iter().enumerate() {
        let targets = located.instruction.targets().filter(|&target| target <= located.bci);
        back_jumps.extend(targets.map(|target| (instructions.partition_point(|it| it.bci < target), index)));
    }
    back_jumps.sort_unstable();
    let loops = back_jumps.chunk_by(|a, b| a.0 == b.0).filter_map(|jumps| match *jumps {
        [(top, end)] if end - top < MAX_LOOP_LENGTH => Some((top, end)),
        _ => None,
    });
    loops.filter_map(|(top, end)| Some(Rotation { top, test: top + late_test(&instructions[top..=end])? })).collect()
}

/// Where the first exit of an innermost loop starts to test a counter, if there is work before that.
fn late_test(body: &[Located]) -> Option<usize> {
    use Instruction::*;
    let (last, others) = body.split_last()?;
    if others.iter().any(|located| located.instruction.targets().any(|target| target <= located.bci)) {
        return None;
    }
    let leaves = |located: &Located| matches!(located.instruction, If { target, .. } if target > last.bci);
    let exit = others.iter().position(leaves).unwrap_or(others.len());
    let If { ty: Ty::Int, .. } = body[exit].instruction else { return None };
    let counts = |local| body.iter().any(|it| matches!(it.instruction, Increment(stepped, _) if stepped == local));
    let start = body[..exit].iter().rposition(|it| matches!(it.instruction, Load(Ty::Int, local) if counts(local)))?;
    let limit = &body[start + 1..exit];
    let is_plain = |(position, located): (usize, &Located)| match located.instruction {
        Load(..) | Constant(..) | LoadConstant { .. } | Field(_) | ArrayLength | Increment(..) => true,
        // As the first, it would take the counter for an argument.
        Invoke(_) | Binary(..) => position > 0,
        _ => false,
    };
    let works = |located: &Located| matches!(located.instruction, Store(..) | ArrayStore(_) | Increment(..));
    let is_late = body[..start].iter().any(works);
    (is_late && limit.len() <= MAX_LIMIT_LENGTH && limit.iter().enumerate().all(is_plain)).then_some(start)
}
