//! Locking, by bytecodes and by synchronized methods.

use super::{Outcome, Parser};
use crate::ir::*;

impl Parser<'_> {
    pub fn monitor_enter(&mut self) {
        let object = self.pop();
        self.check_not_null(object);
        if self.scope.method.is_throw(self.scope.instruction + 1) {
            // See `FrameState::repeats_throw`.
            self.trap(Trap::every_time(Reason::Constraint));
        }
        self.lock(object, self.scope.instruction + 1);
    }

    pub fn monitor_exit(&mut self) {
        let object = self.pop();
        let &owner = self.scope.frame.locks.last().expect("the monitors were found to be balanced");
        self.interpret_unless(Test::Equal.of(object, owner), Reason::Constraint);
        self.unlock(owner, self.scope.frame.locks.len() - 1);
        self.scope.frame.locks.pop();
    }

    /// The frame may be deoptimised once it has the lock, so the state is that of the `next` instruction.
    fn lock(&mut self, object: Value, next: usize) {
        let index = (self.scope.outer_locks + self.scope.frame.locks.len()) as u16;
        self.scope.frame.locks.push(object);
        let state = self.state_at(next);
        self.build.append(Op::Lock(index), Ty::Void, &[object], Some(state));
        self.build.flow.restart = Some(state);
    }

    fn unlock(&mut self, owner: Value, depth: usize) {
        self.build.append(Op::Unlock((self.scope.outer_locks + depth) as u16), Ty::Void, &[owner], None);
    }

    /// Parses the scope's method, whose arguments are in its frame, with the lock of a synchronized one.
    pub fn walk_from_start(&mut self) {
        let info = self.scope.method.info.clone();
        if info.flags.is_synchronized() {
            let owner = if info.flags.is_static() {
                let Some(mirror) = self.require_mirror(info.holder) else { return };
                mirror
            } else {
                self.local(0)
            };
            self.lock(owner, 0);
        }
        self.walk_and_unlock();
    }

    /// The frame has the lock of a synchronized method already.
    pub fn walk_and_unlock(&mut self) {
        let info = self.scope.method.info.clone();
        self.inlined.add_method(info.id);
        self.inlined.has_scoped_access |= info.scoped;
        self.inlined.has_reserved_stack_access |= info.reserved_stack_access;
        let outermost_lock = self.scope.frame.locks.first().copied();
        self.scope.constructor = self.start_constructor();
        self.walk();
        self.finish_constructor();
        if info.flags.is_synchronized()
            && let Some(owner) = outermost_lock
        {
            let returns = std::mem::take(&mut self.scope.returns);
            self.scope.returns = self.join_and_unlock(returns, owner);
            let throws = std::mem::take(&mut self.scope.throws);
            self.scope.throws = self.join_and_unlock(throws, owner);
        }
    }

    fn join_and_unlock(&mut self, paths: Vec<Outcome>, owner: Value) -> Vec<Outcome> {
        let value = self.build.join(paths);
        self.unlock(owner, 0);
        Vec::from_iter(self.leave_with(value))
    }
}
