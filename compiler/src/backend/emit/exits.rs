//! The ways back to the interpreter. Each state costs the JVM time to install, so its traps share one call. Each trap
//! first moves the state's values to where that call describes them.

use rustc_hash::FxHashMap;

use super::Emitter;
use crate::backend::Isa;
use crate::backend::buffer::Label;
use crate::backend::regalloc::{AllocatedNode, Move, Register, Snapshot, ValueAt};
use crate::backend::stubs::StubKind;
use crate::code::{DebugInfo, SiteKind};
use crate::facts::DeoptCodes;
use crate::ir::{Reason, Speculation, StateId, Trap};

/// A trap's code has the VM's request in its low byte, and above that the place of its speculation among the code's.
const REQUEST_BITS: u32 = 8;
const ACTION_BITS: u32 = 3;
const SPECULATION_LENGTH_BITS: u32 = 5;

#[derive(Default)]
pub struct Exits {
    pub speculations: Vec<u8>,
    speculation_offsets: FxHashMap<Speculation, usize>,
    exits: Vec<Exit>,
    by_state: FxHashMap<StateId, usize>,
}

struct Exit {
    /// Where the state's first trap has its values.
    places: Vec<ValueAt>,
    debug: DebugInfo,
    entries: Vec<Entry>,
}

struct Entry {
    label: Label,
    /// What it tells the stub.
    code: i64,
    moves: Vec<Move>,
}

/// What the VM does with the code after a trap.
#[derive(Clone, Copy)]
pub enum Action {
    Keep,
    Recompile,
    ProfileAndRecompile,
}

/// The code of a trap that names no speculation.
pub fn trap_request(codes: &DeoptCodes, reason: Reason, action: Action) -> i64 {
    let reason = match reason {
        Reason::NullCheck => codes.reason_null_check,
        Reason::RangeCheck => codes.reason_range_check,
        Reason::ClassCheck => codes.reason_class_check,
        Reason::ArrayStoreCheck => codes.reason_array_check,
        Reason::DivisionByZero => codes.reason_div0_check,
        Reason::Unreached => codes.reason_unreached,
        Reason::Unresolved => codes.reason_unresolved,
        Reason::Constraint => codes.reason_constraint,
    };
    let action = match action {
        Action::Keep => codes.action_none,
        Action::Recompile => codes.action_make_not_entrant,
        Action::ProfileAndRecompile => codes.action_reinterpret,
    };
    (reason << ACTION_BITS | action).into()
}

impl Exits {
    fn trap_code(&mut self, codes: &DeoptCodes, trap: Trap) -> i64 {
        let Some(speculation) = trap.speculation else { return trap_request(codes, trap.reason, Action::Keep) };
        // Code that was never reached needs a profile before it is worth compiling.
        let is_new_code = matches!(trap.reason, Reason::Unreached | Reason::Unresolved);
        let action = if is_new_code { Action::ProfileAndRecompile } else { Action::Recompile };

        let bytes = speculation.bytes();
        let end = self.speculations.len();
        let offset = *self.speculation_offsets.entry(speculation).or_insert(end);
        if offset == end {
            self.speculations.extend(bytes);
        }
        let place = (offset << SPECULATION_LENGTH_BITS | bytes.len()) as i64;
        place << REQUEST_BITS | trap_request(codes, trap.reason, action)
    }
}

impl<'a, I: Isa> Emitter<'a, I> {
    /// Where to jump for a trap at this node.
    pub fn exit(&mut self, trap: Trap, allocated: &AllocatedNode) -> Label {
        if trap.patience > 0 {
            return self.patient_exit(trap, allocated);
        }
        let snapshot = allocated.snapshot();
        let index = self.exit_of_state(self.node(allocated).state.expect("it traps"), snapshot);
        let code = self.exits.trap_code(&self.vm.deopt, trap);
        let Exit { places, entries, .. } = &mut self.exits.exits[index];
        let mut moves = Vec::new();
        for &ValueAt { value, location: to } in places.iter() {
            let from = snapshot.location(value);
            if from != to {
                moves.push(Move { to, from, ty: self.graph[value].ty });
            }
        }
        if let Some(equal) = entries.iter().rfind(|entry| entry.code == code && entry.moves == moves) {
            return equal.label;
        }
        let label = self.asm.label();
        entries.push(Entry { label, code, moves });
        label
    }

    fn patient_exit(&mut self, trap: Trap, allocated: &AllocatedNode) -> Label {
        let gives_up = self.exit(Trap { patience: 0, ..trap }, allocated);
        let keeps_code = self.exit(Trap::every_time(trap.reason), allocated);
        self.defer(move |emitter| {
            I::emit_jump_by_chance(emitter, trap.patience.into(), gives_up);
            emitter.asm.jump(keeps_code);
        })
    }

    fn exit_of_state(&mut self, state: StateId, snapshot: &Snapshot) -> usize {
        let next = self.exits.exits.len();
        let index = *self.exits.by_state.entry(state).or_insert(next);
        if index != next {
            return index;
        }
        let values = self.graph.state_values(state);
        let places = values.into_iter().map(|value| ValueAt { value, location: snapshot.location(value) }).collect();
        let debug = self.debug.trap_info(state, snapshot);
        self.exits.exits.push(Exit { places, debug, entries: Vec::new() });
        index
    }

    /// If the node stands in for a null check, the next instruction is the one that faults.
    pub fn may_fault(&mut self, allocated: &AllocatedNode) {
        let Some(&trap) = self.input.null_checks.get(&allocated.value) else { return };
        // The VM keeps one state for each address.
        if self.asm.fixed_length() == self.last_return {
            I::emit_nop(self);
        }
        let dispatch = Some(self.exit(trap, allocated).as_offset());
        let debug = self.debug.fault_info();
        self.asm.site(SiteKind::ImplicitException { dispatch, debug });
    }

    /// The node's state, if an `OutOfMemoryError` must leave by it without its virtual objects. The heap has no room for
    /// them, and no handler needs them: see `ir/handlers.rs`.
    pub fn state_with_objects_to_drop(&self, allocated: &AllocatedNode) -> Option<StateId> {
        let state = self.graph.state_for_errors(self.node(allocated))?;
        self.graph.has_virtual_objects(state).then_some(state)
    }

    /// Has the interpreter throw the exception in such a state.
    pub fn rethrow(&mut self, state: StateId, allocated: &AllocatedNode, exception: Register, action: Action) {
        let debug = self.debug.rethrow_info(state, allocated.snapshot(), exception);
        I::emit_trap_code(self, trap_request(&self.vm.deopt, Reason::Constraint, action));
        I::emit_stub_call(self, StubKind::Trap, debug);
    }

    pub(super) fn write_exits(&mut self) {
        for Exit { debug, entries, .. } in std::mem::take(&mut self.exits.exits) {
            let call = self.asm.label();
            for (index, entry) in entries.iter().enumerate() {
                self.asm.bind(entry.label);
                self.shuffle_locations(&entry.moves);
                I::emit_trap_code(self, entry.code);
                if index + 1 < entries.len() {
                    self.asm.jump(call);
                }
            }
            self.asm.bind(call);
            I::emit_stub_call(self, StubKind::Trap, debug);
        }
    }
}
