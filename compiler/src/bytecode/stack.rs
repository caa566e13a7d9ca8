//! How deep the operand stack is where a block starts.

use super::{Analysis, Instruction, Located, malformed};
use crate::ir::Ty;
use crate::job::Refusal;

impl Analysis {
    /// In slots. `member_effects` is that of the [`crate::job::Request`].
    pub fn entry_stack_depth(&self, member_effects: &[i32]) -> Result<i64, Refusal> {
        let members = self.member_bcis();
        if members.len() != member_effects.len() {
            return Err(malformed("the request has not one stack effect for each field access and call"));
        }
        let member_effect = |bci| member_effects[members.partition_point(|&earlier| earlier < bci)];
        let blocks = &self.blocks.blocks;
        let entry_bci = blocks[self.blocks.order[0]].bci;
        // In verified code all paths to a block agree, so the first that gets there will do.
        let mut seen = vec![false; blocks.len()];
        let mut work = vec![(0, 0)];
        while let Some((index, mut depth)) = work.pop() {
            let block = &blocks[index];
            if block.bci == entry_bci {
                return Ok(depth);
            }
            if seen[index] {
                continue;
            }
            seen[index] = true;
            for Located { bci, instruction } in &self.instructions[block.instructions.clone()] {
                depth += i64::from(instruction.stack_effect().unwrap_or_else(|| member_effect(*bci)));
            }
            for &next in &block.successors {
                // A successor may be a copy of the handler. There the exception is all that the stack has.
                let is_handler = block.handlers.iter().any(|&handler| blocks[handler].bci == blocks[next].bci);
                work.push((next, if is_handler { 1 } else { depth }));
            }
        }
        Err(malformed("no path leads to the entry"))
    }

    /// Of the field accesses and calls, sorted.
    fn member_bcis(&self) -> Vec<u32> {
        let members = self.instructions.iter().filter(|located| located.instruction.stack_effect().is_none());
        let mut bcis: Vec<u32> = members.map(|located| located.bci).collect();
        // Those in subroutines have copies.
        bcis.sort_unstable();
        bcis.dedup();
        bcis
    }
}

impl Instruction {
    /// The slots that it pushes, less those that it pops. `None` if that depends on a descriptor.
    pub(super) fn stack_effect(&self) -> Option<i32> {
        use Instruction::*;
        let slots = |ty: Ty| ty.kind().slots() as i32;
        Some(match *self {
            Field(_) | Invoke(_) => return None,
            Nop | Increment(..) | Swap | Goto(_) | SubroutineReturn(_) | ArrayLength => 0,
            NewPrimitiveArray(_) | NewObjectArray(_) | CheckCast(_) | InstanceOf(_) => 0,
            Subroutine(_) | New(_) => 1,
            Switch(_) | Throw | MonitorEnter | MonitorExit => -1,
            Constant(ty, _) | Load(ty, _) => slots(ty),
            LoadConstant { is_wide, .. } => 1 + i32::from(is_wide),
            Store(ty, _) | Return(ty) => -slots(ty),
            ArrayLoad(kind) => kind.slots() as i32 - 2,
            ArrayStore(kind) => -(kind.slots() as i32) - 2,
            Pop(count) => -i32::from(count),
            Duplicate { slots, .. } => slots.into(),
            Binary(_, operation) if operation.is_shift() => -1,
            Binary(ty, _) => -slots(ty),
            Unary { from, to, .. } => slots(to) - slots(from),
            Compare(ty, _) => 1 - 2 * slots(ty),
            If { with_zero, .. } => i32::from(with_zero) - 2,
            NewMultiArray(_, dimensions) => 1 - i32::from(dimensions),
        })
    }
}
