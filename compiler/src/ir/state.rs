//! Frame states: what the interpreter needs in order to take over.

use super::{Graph, Handlers, Op, StateId, Value};
use crate::code::Resume;
use crate::facts::MethodId;

/// One interpreter frame. All states within an inlined call share the caller's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FrameState {
    pub caller: Option<StateId>,
    pub method: MethodId,
    pub bci: u32,
    pub resume: Resume,
    /// Locals, then the operand stack, then the owners of locks, outermost first. `None` is a dead slot. A lock whose
    /// owner is an [`Op::Virtual`] is eliminated.
    pub slots: Vec<Option<Value>>,
    pub locals: u16,
    pub locks: u16,
    pub max_stack: u32,
    pub handlers: Handlers,
    /// The VM can repeat an `athrow` after a trap. After a safepoint it would throw whatever a register holds.
    pub repeats_throw: bool,
}

impl Graph {
    /// A state and its callers.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self[state]), |frame| frame.caller.map(|caller| &self[caller]))
    }

    /// What is in the slots of a state and its callers. Some may repeat.
    pub fn in_slots(&self, state: StateId) -> impl Iterator<Item = Value> {
        self.frames(state).flat_map(|frame| frame.slots.iter().flatten()).copied()
    }

    /// The values that must exist at run time for this state: no constants, and the fields of virtual objects.
    pub fn state_values(&self, state: StateId) -> Vec<Value> {
        let mut values = self.mentioned_in(state);
        values.retain(|&value| !self[value].op.is_floating());
        values.sort_unstable();
        values.dedup();
        values
    }

    /// What is in the slots of a state and its callers, and in the fields of their virtual objects. Some may repeat.
    pub fn mentioned_in(&self, state: StateId) -> Vec<Value> {
        let mut values: Vec<Value> = self.in_slots(state).collect();
        let mut expanded = Vec::new();
        let mut next = 0;
        while let Some(&value) = values.get(next) {
            if matches!(self[value].op, Op::Virtual { .. }) && !expanded.contains(&value) {
                expanded.push(value);
                values.extend(&self[value].args);
            }
            next += 1;
        }
        values
    }
}
