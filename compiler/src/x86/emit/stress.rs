//! Code for the stress modes, which take rare paths by chance. The time stamp counter is the dice.

use super::*;
use crate::code::Resume;

/// One in two to the power of these.
const SLOW_PATH_ODDS: u32 = 2;
const TRAP_ODDS: u32 = 12;
/// Mixes the counter's bits, of which the low ones may be coarse.
const GOLDEN_RATIO: u32 = 0x9e37_79b9;

impl Emitter<'_> {
    fn jump_by_chance(&mut self, odds: u32, target: Label) {
        let asm = &mut self.asm;
        asm.push(RAX);
        asm.push(RDX);
        asm.put(&[0x0f, 0x31]);
        asm.load_immediate(RDX, GOLDEN_RATIO.into());
        asm.multiply(Dword, RAX, RDX);
        asm.shift(Shift::Right, Dword, RAX, 32 - odds);
        asm.pop(RDX);
        asm.pop(RAX);
        asm.jump_if(EQUAL, target);
    }

    pub fn stress_slow_path(&mut self, slow: Label) {
        if self.input.options.stresses("slow-paths") {
            self.jump_by_chance(SLOW_PATH_ODDS, slow);
        }
    }

    /// Goes before a node. The state of a lock is that after it.
    pub fn stress_trap(&mut self, placed: &Placed) {
        let node = &self.graph[placed.value];
        let can_restart = node.state.is_some_and(|state| self.graph[state].resume == Resume::Reexecute);
        if can_restart && !matches!(node.op, Op::Lock(_) | Op::Trap(_)) && self.input.options.stresses("deoptimize") {
            let exit = self.exit(Trap::every_time(Reason::Constraint), placed);
            self.jump_by_chance(TRAP_ODDS, exit);
        }
    }
}
