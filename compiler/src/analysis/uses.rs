//! Where values are used and live. The graph keeps no lists of uses, so a pass has them found for the values that it
//! needs.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

/// A value as an argument of a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Use {
    pub user: Value,
    /// Among the user's arguments.
    pub position: usize,
}

impl Use {
    /// A phi uses its argument at the end of a predecessor.
    pub fn block(self, graph: &Graph) -> Block {
        let user = &graph[self.user];
        if user.op == Op::Phi { graph[user.block].predecessors[self.position] } else { user.block }
    }
}

/// To ask of a value that is not tracked is a panic.
pub struct Uses {
    /// By value: its index in the lists below, if it is tracked.
    indices: Vec<Option<u32>>,
    as_argument: Vec<Vec<Use>>,
    /// Found at the first question, since states are large and many passes never ask.
    in_states: OnceCell<Vec<Vec<Value>>>,
}

impl Uses {
    pub fn new(graph: &Graph, tracked: impl IntoIterator<Item = Value>) -> Self {
        let mut indices = vec![None; graph.nodes.len()];
        let mut as_argument = Vec::new();
        for value in tracked {
            indices[value.index()] = Some(as_argument.len() as u32);
            as_argument.push(Vec::new());
        }
        for user in graph.placed() {
            for (position, used) in graph[user].args.iter().enumerate() {
                if let Some(index) = indices[used.index()] {
                    as_argument[index as usize].push(Use { user, position });
                }
            }
        }
        Self { indices, as_argument, in_states: OnceCell::new() }
    }

    pub fn as_argument(&self, value: Value) -> &[Use] {
        &self.as_argument[self.index_of(value).expect("the value is tracked")]
    }

    /// The nodes whose states name the value, in a slot or as a field of a virtual object.
    pub fn in_states(&self, graph: &Graph, value: Value) -> &[Value] {
        let in_states = self.in_states.get_or_init(|| self.find_in_states(graph));
        &in_states[self.index_of(value).expect("the value is tracked")]
    }

    /// Of both kinds. Some may repeat.
    pub fn users(&self, graph: &Graph, value: Value) -> impl Iterator<Item = Value> {
        let by_argument = self.as_argument(value).iter().map(|used| used.user);
        by_argument.chain(self.in_states(graph, value).iter().copied())
    }

    /// The blocks at whose start the value is live.
    pub fn live_blocks(&self, graph: &Graph, value: Value) -> FxHashSet<Block> {
        let mut work: Vec<Block> = self.in_states(graph, value).iter().map(|&user| graph[user].block).collect();
        work.extend(self.as_argument(value).iter().map(|used| used.block(graph)));
        let mut live = FxHashSet::default();
        while let Some(block) = work.pop() {
            if block != graph[value].block && live.insert(block) {
                work.extend(&graph[block].predecessors);
            }
        }
        live
    }

    fn index_of(&self, value: Value) -> Option<usize> {
        let index = (*self.indices.get(value.index())?)?;
        Some(index as usize)
    }

    fn find_in_states(&self, graph: &Graph) -> Vec<Vec<Value>> {
        let mut users = vec![Vec::new(); self.as_argument.len()];
        // Many nodes share a state.
        let mut tracked_in: FxHashMap<StateId, Vec<usize>> = FxHashMap::default();
        for user in graph.placed() {
            let Some(state) = graph[user].state else { continue };
            let tracked = tracked_in.entry(state).or_insert_with(|| {
                graph.state_values(state).into_iter().filter_map(|value| self.index_of(value)).collect()
            });
            for &index in tracked.iter() {
                users[index].push(user);
            }
        }
        users
    }
}
