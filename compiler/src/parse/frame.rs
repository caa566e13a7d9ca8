//! The interpreter's frame as the parser tracks it, and frame states as snapshots of it.

use super::{Parser, Scope};
use crate::code::Resume;
use crate::ir::*;

/// A long or double is followed by an empty slot.
#[derive(Clone, Default)]
pub struct Frame {
    pub locals: Vec<Option<Value>>,
    pub stack: Vec<Option<Value>>,
    pub locks: Vec<Value>,
}

impl Frame {
    pub fn new(max_locals: u16) -> Self {
        Self { locals: vec![None; max_locals.into()], ..Self::default() }
    }
}

impl Parser<'_> {
    pub fn is_wide(&self, value: Value) -> bool {
        self.build.ty(value).kind().slots() == 2
    }

    pub fn push(&mut self, value: Value) {
        self.scope.frame.stack.push(Some(value));
        if self.is_wide(value) {
            self.scope.frame.stack.push(None);
        }
    }

    pub fn pop(&mut self) -> Value {
        loop {
            let slot = self.scope.frame.stack.pop().expect("verified code does not empty the stack");
            self.scope.popped.push(slot);
            if let Some(value) = slot {
                return value;
            }
        }
    }

    /// In the order in which they were pushed.
    pub fn pop_array<const N: usize>(&mut self) -> [Value; N] {
        let mut values = std::array::from_fn(|_| self.pop());
        values.reverse();
        values
    }

    pub fn pop_many(&mut self, count: usize) -> Args {
        let mut values: Args = (0..count).map(|_| self.pop()).collect();
        values.reverse();
        values
    }

    pub fn local(&self, local: u16) -> Value {
        self.scope.frame.locals[usize::from(local)].expect("verified code reads only locals that it has set")
    }

    pub fn set_local(&mut self, local: usize, value: Value) {
        // This overwrites half of a long or a double.
        if local > 0 && self.scope.frame.locals[local - 1].is_some_and(|before| self.is_wide(before)) {
            self.scope.frame.locals[local - 1] = None;
        }
        self.scope.frame.locals[local] = Some(value);
        if self.is_wide(value) {
            self.scope.frame.locals[local + 1] = None;
        }
    }

    pub fn set_arguments(&mut self, arguments: &[Value]) {
        let mut local = 0;
        for &argument in arguments {
            self.set_local(local, argument);
            local += 1 + usize::from(self.is_wide(argument));
        }
    }

    pub fn keeps_local(&self, instruction: usize, local: usize) -> bool {
        self.scope.method.keeps_dead_locals || self.scope.method.analysis.liveness.is_live(instruction, local)
    }

    pub fn state(&mut self, instruction: usize, resume: Resume, stack: &[Option<Value>]) -> StateId {
        let handlers = self.handlers_of(instruction);
        let Scope { frame, method, .. } = &self.scope;
        let mut slots = Vec::with_capacity(frame.locals.len() + stack.len() + frame.locks.len());
        for (local, &value) in frame.locals.iter().enumerate() {
            let is_kept = value.is_some() && self.keeps_local(instruction, local);
            slots.push(if is_kept { value } else { None });
        }
        slots.extend(stack);
        slots.extend(frame.locks.iter().copied().map(Some));
        self.build.graph.add_state(FrameState {
            caller: self.scope.caller_state,
            method: method.info.id,
            bci: method.analysis.instructions[instruction].bci,
            resume,
            slots,
            locals: frame.locals.len() as u16,
            locks: frame.locks.len() as u16,
            max_stack: method.body.bytecode.max_stack,
            handlers,
            repeats_throw: resume == Resume::Reexecute && method.is_throw(instruction),
        })
    }

    /// The state in which the interpreter would run this instruction, with the frame as it is now.
    pub fn state_at(&mut self, instruction: usize) -> StateId {
        let stack = self.scope.frame.stack.clone();
        self.state(instruction, Resume::Reexecute, &stack)
    }

    /// The state before the current instruction, which has had no effect and pushed nothing so far.
    pub fn state_before(&mut self) -> StateId {
        let mut stack = self.scope.frame.stack.clone();
        stack.extend(self.scope.popped.iter().rev());
        let state = self.state(self.scope.instruction, Resume::Reexecute, &stack);
        self.build.flow.restart = Some(state);
        state
    }

    /// A state for a guard. Guards that have the same one share their way out.
    pub fn restart_state(&mut self) -> StateId {
        self.build.flow.restart.unwrap_or_else(|| self.state_before())
    }

    /// Comes before these values escape, while the current instruction has had no effect. An allocation in an
    /// earlier block may then sink to here.
    pub fn note_escape(&mut self, values: &[Value]) {
        let graph = &self.build.graph;
        let here = self.build.block();
        if values.iter().any(|&value| graph[value].op.is_allocation() && graph[value].block != here) {
            let state = self.restart_state();
            self.build.append(Op::Checkpoint, Ty::Void, &[], Some(state));
        }
    }

    /// The state of a caller, whose arguments have left its stack.
    pub fn state_in_call(&mut self) -> StateId {
        let stack = self.scope.frame.stack.clone();
        self.state(self.scope.instruction, Resume::InCall, &stack)
    }
}
