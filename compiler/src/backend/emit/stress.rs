//! Where the stress modes take rare paths by chance.

use super::Emitter;
use crate::backend::Isa;
use crate::backend::buffer::Label;
use crate::backend::regalloc::AllocatedNode;
use crate::code::Resume;
use crate::facts::Need;
use crate::ir::{Belief, Op, Reason, Trap};
use crate::job::Stress;

/// One in two to the power of these.
const SLOW_PATH_ODDS: u32 = 2;
const TRAP_ODDS: u32 = 12;
const COLLECTION_ODDS: u32 = 15;

impl<'a, I: Isa> Emitter<'a, I> {
    pub fn stress_slow_path(&mut self, slow: Label) {
        if self.input.options.stresses(Stress::SlowPaths) {
            I::emit_jump_by_chance(self, SLOW_PATH_ODDS, slow);
        }
    }

    /// Goes before a node, but not before a lock, whose state is that after it.
    pub(super) fn stress_trap(&mut self, allocated: &AllocatedNode) {
        if !self.input.options.stresses(Stress::Deoptimize) {
            return;
        }
        let node = self.node(allocated);
        let can_restart = node.state.is_some_and(|state| self.graph[state].resume == Resume::Reexecute);
        if can_restart && !matches!(node.op, Op::Lock(_) | Op::Trap(_)) {
            let exit = self.exit(Trap::every_time(Reason::Constraint), allocated);
            I::emit_jump_by_chance(self, TRAP_ODDS, exit);
        }
    }

    /// Goes before a poll or an allocation. An argument that dies there is in no oop map, but these take no references.
    ///
    /// `collect` stays in the VM for as long as it takes to find the heap too small for a huge array. That collects all
    /// that can be, unloads classes, and gives other threads their handshakes.
    pub fn stress_collection(&mut self, collect: impl FnOnce(&mut Self) + 'a) {
        if self.input.options.stresses(Stress::Hostile) {
            let slow = self.slow_path(collect);
            I::emit_jump_by_chance(self, COLLECTION_ODDS, slow.start);
            self.asm.bind(slow.rejoin);
        }
    }

    /// For the VM's report of a fatal error.
    pub fn complaint(&self, belief: Belief) -> String {
        let facts = self.input.facts;
        let method = facts.method(self.input.request.method, Need::Incidental).expect("it was parsed");
        let holder = facts.known_class(method.holder);
        let subject = belief.subject.name();
        let pass = belief.pass.name();
        format!("jitserver: a false {subject} from the pass {pass}, in {}.{}", holder.name, method.name)
    }
}
