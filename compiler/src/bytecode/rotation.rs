//! Finds the small loops that do some work before they test their counter, such as `do … while (++i < n)`.
//!
//! With that test as its header, and a copy of the work before it, such a loop is an ordinary counted one. Any choice
//! of header is right, so a guess here costs no more than that copy.

use super::Instruction::*;
use super::Located;
use crate::ir::Ty;

/// In instructions.
const MAX_LOOP_LENGTH: usize = 64;
const MAX_LIMIT_LENGTH: usize = 4;

/// Indices of instructions.
pub struct Rotation {
    pub top: usize,
    pub test: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BackJump {
    to: usize,
    from: usize,
}

pub fn rotations(instructions: &[Located]) -> Vec<Rotation> {
    let mut back_jumps = Vec::new();
    for (from, located) in instructions.iter().enumerate() {
        for target in located.instruction.targets() {
            if target <= located.bci {
                let to = instructions.partition_point(|earlier| earlier.bci < target);
                back_jumps.push(BackJump { to, from });
            }
        }
    }
    back_jumps.sort_unstable();
    let mut rotations = Vec::new();
    for to_one_top in back_jumps.chunk_by(|a, b| a.to == b.to) {
        if let [BackJump { to: top, from: end }] = *to_one_top
            && end - top < MAX_LOOP_LENGTH
            && let Some(test) = late_test(&instructions[top..=end])
        {
            rotations.push(Rotation { top, test: top + test });
        }
    }
    rotations
}

/// Where the first exit of an innermost loop starts to test a counter, if there is work before that.
fn late_test(body: &[Located]) -> Option<usize> {
    let (last, others) = body.split_last()?;
    let jumps_back = |located: &Located| located.instruction.targets().any(|target| target <= located.bci);
    if others.iter().any(jumps_back) {
        return None;
    }
    let leaves = |located: &Located| matches!(located.instruction, If { target, .. } if target > last.bci);
    let exit = others.iter().position(leaves).unwrap_or(others.len());
    let If { ty: Ty::Int, .. } = body[exit].instruction else { return None };

    let loads_counter = |located: &Located| matches!(located.instruction, Load(Ty::Int, local) if steps(body, local));
    let start = body[..exit].iter().rposition(loads_counter)?;
    let is_work = |located: &Located| matches!(located.instruction, Store(..) | ArrayStore(_) | Increment(..));
    let is_late = body[..start].iter().any(is_work);
    if is_late && is_simple_limit(&body[start + 1..exit]) { Some(start) } else { None }
}

fn steps(body: &[Located], counter: u16) -> bool {
    body.iter().any(|located| matches!(located.instruction, Increment(local, _) if local == counter))
}

/// For the instructions between the load of a counter and its test.
fn is_simple_limit(limit: &[Located]) -> bool {
    let is_simple = |(position, located): (usize, &Located)| match located.instruction {
        Load(..) | Constant(..) | LoadConstant { .. } | Field(_) | ArrayLength | Increment(..) => true,
        // As the first, it would take the counter for an argument.
        Invoke(_) | Binary(..) => position > 0,
        _ => false,
    };
    limit.len() <= MAX_LIMIT_LENGTH && limit.iter().enumerate().all(is_simple)
}
