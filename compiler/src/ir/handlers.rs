//! What the handlers of a frame need when the heap has run out.
//!
//! Deoptimisation has to allocate a state's virtual objects, and if it cannot, it drops the frames without running
//! their handlers. So where a handler may catch an `OutOfMemoryError`, the error leaves by a state without those
//! objects, and all that any handler can reach has to be real: the first may throw something else, and a call may too.

use super::{Graph, Node, OnException, Op, Runtime, StateId, Value};

/// The handlers that cover a frame's bytecode.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Handlers {
    /// One may catch an `OutOfMemoryError`, and does more than release a monitor, as the VM does for a frame that it
    /// drops.
    pub catch_errors: bool,
    /// They do not all end by throwing.
    pub may_return: bool,
    /// A bit for each local that they may read. The last stands for all further ones.
    pub locals: u64,
}

impl Handlers {
    pub fn bit(local: usize) -> u64 {
        1 << local.min(u64::BITS as usize - 1)
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            catch_errors: self.catch_errors || other.catch_errors,
            may_return: self.may_return || other.may_return,
            locals: self.locals | other.locals,
        }
    }
}

impl Graph {
    pub fn handles_errors(&self, state: StateId) -> bool {
        self.frames(state).any(|frame| frame.handlers.catch_errors)
    }

    /// The state of a node from which an `OutOfMemoryError` would get to a handler by deoptimisation.
    pub fn state_for_errors(&self, node: &Node) -> Option<StateId> {
        let state = node.state?;
        let has_no_pad = match node.op {
            Op::Call(call) => call.on_exception == OnException::Deoptimize,
            op => op.is_allocation(),
        };
        if has_no_pad && self.handles_errors(state) { Some(state) } else { None }
    }

    /// The values of a node's state that may not be virtual objects.
    pub fn needed_by_handlers(&self, node: &Node) -> Vec<Value> {
        // It is too rare to have a way out without them.
        if node.op == Op::Runtime(Runtime::NewMultiArray)
            && let Some(state) = node.state
            && self.handles_errors(state)
        {
            return self.in_slots(state).collect();
        }
        match self.state_for_errors(node) {
            Some(state) => self.needed_after_error(state),
            None => Vec::new(),
        }
    }

    /// What the interpreter may read of a state once an exception has been thrown there.
    fn needed_after_error(&self, state: StateId) -> Vec<Value> {
        let mut needed = Vec::new();
        // Once a callee's handler may return, its callers go on as if nothing had been thrown.
        let mut goes_on = false;
        for frame in self.frames(state) {
            let first_lock = frame.slots.len() - usize::from(frame.locks);
            for (slot, &value) in frame.slots.iter().enumerate() {
                let is_read = slot < frame.locals.into() && frame.handlers.locals & Handlers::bit(slot) != 0;
                if goes_on || is_read || slot >= first_lock {
                    needed.extend(value);
                }
            }
            goes_on |= frame.handlers.may_return;
        }
        needed
    }

    pub fn has_virtual_objects(&self, state: StateId) -> bool {
        self.in_slots(state).any(|value| matches!(self[value].op, Op::Virtual { .. }))
    }
}
