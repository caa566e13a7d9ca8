//! Where objects, and the phis that may hold them, are used and live.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Shapes;
use crate::ir::*;

pub struct Uses {
    /// Each user with the position of the argument.
    arguments: FxHashMap<Value, Vec<(Value, usize)>>,
    /// The nodes whose states name it. Few compilations need them.
    states: Option<FxHashMap<Value, Vec<Value>>>,
}

impl Uses {
    pub(super) fn new(graph: &Graph, shapes: &Shapes) -> Self {
        let is_tracked =
            |&value: &Value| (graph[value].op, graph[value].ty) == (Op::Phi, Ty::Ref) || shapes.contains_key(&value);
        let mut arguments: FxHashMap<_, Vec<_>> =
            graph.placed().filter(is_tracked).map(|value| (value, Vec::new())).collect();
        for user in graph.placed() {
            for (position, used) in graph[user].args.iter().enumerate().filter(|(_, used)| graph[**used].ty == Ty::Ref)
            {
                arguments.get_mut(used).into_iter().for_each(|users| users.push((user, position)));
            }
        }
        Self { arguments, states: None }
    }

    pub fn of(&self, value: Value) -> &[(Value, usize)] {
        &self.arguments[&value]
    }

    pub fn in_states(&mut self, graph: &Graph, value: Value) -> &[Value] {
        let states = self.states.get_or_insert_with(|| {
            let (mut states, mut named) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<Value>>::default());
            for (user, state) in graph.placed().filter_map(|user| Some((user, graph[user].state?))) {
                let tracked =
                    || graph.state_values(state).into_iter().filter(|used| self.arguments.contains_key(used)).collect();
                named
                    .entry(state)
                    .or_insert_with(tracked)
                    .iter()
                    .for_each(|&used| states.entry(used).or_default().push(user));
            }
            states
        });
        states.get(&value).map_or(&[], Vec::as_slice)
    }

    /// The blocks at whose start it is live.
    pub fn live_blocks(&mut self, graph: &Graph, value: Value) -> FxHashSet<Block> {
        let mut work: Vec<Block> = self.in_states(graph, value).iter().map(|&user| graph[user].block).collect();
        work.extend(self.of(value).iter().map(|&(user, position)| block_of_use(graph, user, position)));
        let mut live = FxHashSet::default();
        while let Some(block) = work.pop() {
            if block != graph[value].block && live.insert(block) {
                work.extend(&graph[block].predecessors);
            }
        }
        live
    }
}

/// A phi uses its argument at the end of a predecessor.
pub fn block_of_use(graph: &Graph, user: Value, position: usize) -> Block {
    let block = graph[user].block;
    if graph[user].op == Op::Phi { graph[block].predecessors[position] } else { block }
}
