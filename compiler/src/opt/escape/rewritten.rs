//! Copies of frame states that name other objects.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// The copies so far, for one substitution. What the originals share, the copies share too.
#[derive(Default)]
pub struct Rewritten {
    states: FxHashMap<StateId, StateId>,
    virtuals: FxHashMap<Value, Value>,
}

impl Rewritten {
    pub fn state(&mut self, graph: &mut Graph, state: StateId, substitute: &dyn Fn(Value) -> Value) -> StateId {
        if let Some(&known) = self.states.get(&state) {
            return known;
        }
        let mut frame = graph[state].clone();
        frame.caller = frame.caller.map(|caller| self.state(graph, caller, substitute));
        for value in frame.slots.iter_mut().flatten() {
            *value = self.value(graph, *value, substitute);
        }
        let copy = if frame == graph[state] { state } else { graph.add_state(frame) };
        self.states.insert(state, copy);
        copy
    }

    fn value(&mut self, graph: &mut Graph, value: Value, substitute: &dyn Fn(Value) -> Value) -> Value {
        let op @ Op::Virtual { .. } = graph[value].op else { return substitute(value) };
        if let Some(&known) = self.virtuals.get(&value) {
            return known;
        }
        let mut fields = graph[value].args.clone();
        for field in &mut fields {
            *field = self.value(graph, *field, substitute);
        }
        let copy = if fields == graph[value].args { value } else { graph.add_node(Block::ENTRY, op, Ty::Ref, &fields) };
        self.virtuals.insert(value, copy);
        copy
    }
}
