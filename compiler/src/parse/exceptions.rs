//! Takes an exception to its handler, or out of the method.

use super::Parser;
use crate::bytecode::{PoolRef, handlers_at, opcode};
use crate::code::Resume;
use crate::facts::{Handler, Link, Need};
use crate::ir::*;

const CATCH_PROBABILITY: f32 = 0.8;
const CATCHING_OUT_OF_MEMORY: [&str; 4] =
    ["java/lang/Throwable", "java/lang/Error", "java/lang/VirtualMachineError", "java/lang/OutOfMemoryError"];

/// `None` for a handler of everything.
fn caught_class(handler: &Handler) -> Option<PoolRef> {
    if handler.catch_type == 0 {
        return None;
    }
    Some(PoolRef { opcode: opcode::INSTANCEOF, operand: handler.catch_type.into() })
}

impl Parser<'_> {
    pub fn throwable(&self) -> Stamp {
        Stamp { class: self.facts.named_class("java/lang/Throwable"), ..Stamp::NON_NULL }
    }

    /// Whether this compilation has to act on an exception from the current bytecode.
    pub fn is_protected(&self) -> bool {
        let scope = &self.scope;
        let mut handlers = handlers_at(&scope.method.body.bytecode.handlers, scope.bci());
        scope.is_protected || !scope.frame.locks.is_empty() || handlers.next().is_some()
    }

    /// What all the handlers that cover an instruction need and do.
    pub fn handlers_of(&mut self, instruction: usize) -> Handlers {
        let method = self.scope.method.clone();
        let bci = method.analysis.instructions[instruction].bci;
        let mut all = Handlers::default();
        for handler in handlers_at(&method.body.bytecode.handlers, bci) {
            let key = (method.info.id, *handler);
            if !self.handlers.contains_key(&key) {
                self.handlers.insert(key, self.describe_handler(handler));
            }
            all = all.union(self.handlers[&key]);
        }
        all
    }

    fn describe_handler(&self, handler: &Handler) -> Handlers {
        let method = &self.scope.method;
        let described = method.analysis.describe_handler(handler.handler.into(), method.body.bytecode.max_locals);
        if let Some(pool_ref) = caught_class(handler)
            && let Some(Link::Class(class)) = self.facts.link(method.key(pool_ref), Need::Incidental)
            && let Some(class) = self.facts.class(class, Need::Incidental)
            && !CATCHING_OUT_OF_MEMORY.iter().any(|name| class.is(name))
        {
            return Handlers { catch_errors: false, ..described };
        }
        described
    }

    pub fn throw_top(&mut self) {
        let exception = self.pop();
        self.check_not_null(exception);
        if self.request.exceptions_watched {
            self.trap(Trap::every_time(Reason::Constraint));
            return;
        }
        self.throw(exception);
    }

    /// Ends the path, and leaves the frame as it is for the instruction's other paths.
    pub fn throw(&mut self, exception: Value) {
        let method = self.scope.method.clone();
        let stack = std::mem::replace(&mut self.scope.frame.stack, vec![Some(exception)]);
        for handler in handlers_at(&method.body.bytecode.handlers, self.scope.bci()) {
            if !self.build.is_dead() {
                self.try_handler(exception, handler);
            }
        }
        // The interpreter has its own error for a method that is left with a monitor held.
        if self.scope.frame.locks.len() > usize::from(method.info.flags.is_synchronized()) {
            self.rethrow_in_interpreter(exception, Trap::every_time(Reason::Constraint));
        }
        let uncaught = self.leave_with(Some(exception));
        self.scope.throws.extend(uncaught);
        self.scope.frame.stack = stack;
    }

    /// Goes on with the exceptions that the handler does not catch.
    fn try_handler(&mut self, exception: Value, handler: &Handler) {
        let Some(pool_ref) = caught_class(handler) else {
            self.jump(handler.handler.into());
            return;
        };
        match self.facts.link(self.scope.method.key(pool_ref), Need::Required) {
            Some(Link::Class(class)) => {
                let matches = self.build.is_instance(exception, class, false, Null::Impossible);
                let others = self.build.continue_if(matches, CATCH_PROBABILITY);
                self.jump(handler.handler.into());
                self.build.resume_if_any(others);
            }
            Some(_) => self.rethrow_in_interpreter(exception, self.unlinked_trap(pool_ref)),
            None => self.build.abandon(),
        }
    }

    fn rethrow_in_interpreter(&mut self, exception: Value, trap: Trap) {
        let state = self.state(self.scope.instruction, Resume::Rethrow, &[Some(exception)]);
        self.build.trap(trap, state);
    }
}
