//! Speculations, and the checks that Java demands.

use super::Parser;
use crate::bytecode::Instruction;
use crate::facts::ProfileRecord;
use crate::ir::*;

const PASSING_PROBABILITY: f32 = 0.99;

impl Parser<'_> {
    pub fn site(&self) -> SpeculationSite {
        self.scope.method.site.at(self.scope.bci())
    }

    pub fn record(&self) -> Option<&ProfileRecord> {
        self.scope.method.profile.at(self.scope.bci())
    }

    pub fn has_thrown(&self) -> bool {
        self.record().is_some_and(|record| record.exception_seen)
    }

    /// The trap for a speculation at the current bytecode, if it may be made.
    pub fn speculate(&self, kind: SpeculationKind, reason: Reason) -> Option<Trap> {
        self.speculations.speculate(self.site(), kind, reason)
    }

    pub fn guard(&mut self, condition: Condition, trap: Trap) {
        if self.build.decide(condition) != Some(true) {
            let state = self.restart_state();
            self.build.guard(condition, trap, state);
        }
    }

    pub fn guard_not_null(&mut self, object: Value, trap: Trap) {
        let is_null = self.build.is_null(object);
        self.guard(!is_null, trap);
    }

    pub fn trap(&mut self, trap: Trap) {
        let state = self.restart_state();
        self.build.trap(trap, state);
    }

    /// Leaves the bytecode to the interpreter whenever the condition fails.
    pub fn interpret_unless(&mut self, condition: Condition, reason: Reason) {
        self.guard(condition, Trap::every_time(reason));
    }

    /// Throws unless the condition holds: by a trap at first, and in compiled code once that has happened.
    /// `exception` gives the call that makes it, on the path that throws.
    pub fn check(
        &mut self,
        condition: Condition,
        reason: Reason,
        exception: impl FnOnce(&mut Self) -> (Runtime, Args),
    ) {
        if self.build.decide(condition) == Some(true) {
            return;
        }
        // What a call has thrown most likely came from the callee.
        let instruction = &self.scope.method.analysis.instructions[self.scope.instruction].instruction;
        let has_failed = self.has_thrown() && !matches!(instruction, Instruction::Invoke(_) | Instruction::Throw);
        if !has_failed && let Some(trap) = self.speculate(SpeculationKind::Passes(reason), reason) {
            self.guard(condition, trap);
            return;
        }
        // For `athrow`, see `FrameState::repeats_throw`.
        if self.request.exceptions_watched || self.scope.method.is_throw(self.scope.instruction) {
            self.interpret_unless(condition, reason);
            return;
        }
        let (passes, fails) = self.build.branch(condition, PASSING_PROBABILITY);
        if self.build.resume_if_any(fails) {
            let (runtime, args) = exception(self);
            let state = self.state_before();
            let stamp = self.throwable();
            let exception = self.build.append_with(Op::Runtime(runtime), Ty::Ref, &args, Some(state), stamp);
            self.throw(exception);
        }
        self.build.resume_if_any(passes);
    }

    pub fn check_not_null(&mut self, object: Value) {
        let is_null = self.build.is_null(object);
        self.check(!is_null, Reason::NullCheck, |_| (Runtime::NullPointer, Args::new()));
    }
}
