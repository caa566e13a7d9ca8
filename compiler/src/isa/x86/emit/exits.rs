//! The ways back to the interpreter. Each state costs the JVM time to install, so its traps share one call.

use super::*;
use crate::code::{DebugInfo, SiteKind};
use crate::isa::x86::stubs::StubKind;

#[derive(Default)]
pub struct Exits {
    pub speculations: Vec<u8>,
    offsets: FxHashMap<Speculation, usize>,
    exits: Vec<Exit>,
    by_state: FxHashMap<StateId, usize>,
}

struct Exit {
    /// Where the state's first trap has its values.
    places: Vec<(Value, Location)>,
    debug: DebugInfo,
    entries: Vec<Entry>,
}

struct Entry {
    label: Label,
    /// What it tells the stub.
    code: i64,
    moves: Vec<Move>,
}

impl<'a> Emitter<'a> {
    fn trap_code(&mut self, trap: Trap) -> i64 {
        let codes = &self.vm.deopt;
        let reason = match trap.reason {
            Reason::NullCheck => codes.reason_null_check,
            Reason::RangeCheck => codes.reason_range_check,
            Reason::ClassCheck => codes.reason_class_check,
            Reason::ArrayStoreCheck => codes.reason_array_check,
            Reason::DivisionByZero => codes.reason_div0_check,
            Reason::Unreached => codes.reason_unreached,
            Reason::Unresolved => codes.reason_unresolved,
            Reason::Constraint => codes.reason_constraint,
        };
        let Some(speculation) = trap.speculation else { return (reason << 3 | codes.action_none).into() };
        // Code that was never reached needs a profile before it is worth compiling.
        let is_new_code = matches!(trap.reason, Reason::Unreached | Reason::Unresolved);
        let action = if is_new_code { codes.action_reinterpret } else { codes.action_make_not_entrant };
        let (Exits { speculations, offsets, .. }, bytes) = (&mut self.exits, speculation.bytes());
        let offset = *offsets.entry(speculation).or_insert_with(|| {
            speculations.extend(bytes);
            speculations.len() - bytes.len()
        });
        ((offset << 5 | bytes.len()) as i64) << 8 | i64::from(reason << 3 | action)
    }

    /// Where to jump for a trap at this node.
    pub fn exit(&mut self, trap: Trap, allocated: &AllocatedNode) -> Label {
        if trap.patience > 0 {
            let [lost, kept] =
                [Trap { patience: 0, ..trap }, Trap::every_time(trap.reason)].map(|trap| self.exit(trap, allocated));
            return self.defer(move |emitter| {
                emitter.jump_by_chance(trap.patience.into(), lost);
                emitter.asm.jump(kept);
            });
        }
        let (state, snapshot) = (self.graph[allocated.value].state.expect("it traps"), allocated.snapshot());
        let index = *self.exits.by_state.entry(state).or_insert(self.exits.exits.len());
        if index == self.exits.exits.len() {
            let values = self.graph.state_values(state).into_iter();
            let places: Vec<_> = values.map(|value| (value, snapshot.location(value))).collect();
            let debug = self.debug.trap_info(state, snapshot);
            self.exits.exits.push(Exit { places, debug, entries: Vec::new() });
        }
        let code = self.trap_code(trap);
        let Exit { places, entries, .. } = &mut self.exits.exits[index];
        let moves =
            places.iter().map(|&(value, to)| Move { to, from: snapshot.location(value), ty: self.graph[value].ty });
        let moves: Vec<Move> = moves.filter(|one| one.from != one.to).collect();
        if let Some(equal) = entries.iter().rfind(|entry| entry.code == code && entry.moves == moves) {
            return equal.label;
        }
        let label = self.asm.label();
        entries.push(Entry { label, code, moves });
        label
    }

    /// If the node stands in for a null check, the next instruction is the one that faults.
    pub fn may_fault(&mut self, allocated: &AllocatedNode) {
        let Some(&trap) = self.input.null_checks.get(&allocated.value) else { return };
        // The VM keeps one state for each address.
        if self.asm.fixed_length() == self.last_return {
            self.asm.put(&[0x90]);
        }
        let (dispatch, debug) = (Some(self.exit(trap, allocated).as_offset()), self.debug.fault_info());
        self.asm.site(SiteKind::ImplicitException { dispatch, debug });
    }

    pub fn write_exits(&mut self) {
        for Exit { debug, entries, .. } in std::mem::take(&mut self.exits.exits) {
            let call = self.asm.label();
            for (index, entry) in entries.iter().enumerate() {
                self.asm.bind(entry.label);
                self.shuffle_locations(&entry.moves);
                self.asm.load_immediate(SCRATCH, entry.code);
                self.go_to(call, (index == entries.len() - 1).then_some(call));
            }
            self.asm.bind(call);
            self.asm.call_by_site(SiteKind::ForeignCall { target: StubKind::Trap.target(), debug: Some(debug) });
        }
    }
}
