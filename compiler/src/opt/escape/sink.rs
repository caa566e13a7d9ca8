//! Moves an allocation to the rare places at which its object escapes. A copy is made there and takes over, which leaves
//! the first object to be replaced.
//!
//! The copy takes the state of an earlier node with no effect in between, so the interpreter can repeat the way there.
//! It may run out of memory somewhere else than the original, so no handler of that error may be near.

use super::rewritten::Rewritten;
use super::uses::{Uses, block_of_use};
use super::{Shape, Shapes};
use crate::code::Resume;
use crate::ir::*;

const MAX_COPIES: usize = 3;
/// Of the allocation's frequency.
const MAX_SHARE: f32 = 0.7;

/// Just before a node.
#[derive(Clone, Copy)]
struct Place {
    node: Value,
    block: Block,
}

impl Place {
    fn index(self, graph: &Graph) -> usize {
        graph[self.block].body.iter().position(|&value| value == self.node).expect("it is in its block")
    }

    fn of_use(graph: &Graph, user: Value, position: usize) -> Self {
        let block = block_of_use(graph, user, position);
        Self { node: if graph[user].op == Op::Phi { graph.terminator(block) } else { user }, block }
    }

    /// The nearest place, here or before, across which no raw address lives.
    fn before_raw_addresses(self, graph: &Graph) -> Self {
        let (body, mut first) = (&graph[self.block].body, self.index(graph));
        let mut used_later: Vec<Value> = Vec::new();
        for (index, &value) in body.iter().enumerate().rev() {
            if index < first && used_later.is_empty() {
                break;
            }
            first = first.min(index);
            used_later.retain(|&raw| raw != value);
            used_later.extend(
                graph[value].args.iter().filter(|&&used| graph[used].ty == Ty::Raw && !graph.is_constant(used)),
            );
        }
        Self { node: body[first], ..self }
    }

    fn dominates(self, graph: &Graph, cfg: &Cfg, other: Self) -> bool {
        if self.block == other.block {
            self.index(graph) <= other.index(graph)
        } else {
            cfg.dominates(self.block, other.block)
        }
    }

    /// A state from which the interpreter could repeat the way here.
    fn restart(self, graph: &Graph) -> Option<StateId> {
        let before = graph[self.block].body[..self.index(graph)].iter().rev().map(|&value| &graph[value]);
        let state = before.take_while(|node| node.op.writes().is_none()).find_map(|node| node.state)?;
        let can_resume = graph[state].resume == Resume::Reexecute && !graph[state].repeats_throw;
        (can_resume && !graph.handles_errors(state)).then_some(state)
    }
}

/// Returns whether there were any.
pub(super) fn sink_allocations(graph: &mut Graph, cfg: &Cfg, shapes: &Shapes, uses: &mut Uses) -> bool {
    let allocations = graph.placed().filter(|value| graph[*value].op.is_allocation() && shapes.contains_key(value));
    let allocation = Op::New { zeroed: Zeroed::MAX };
    if graph.placed().any(|value| allocation.outdates_result_of(graph[value].op)) {
        return false;
    }
    let mut changed = false;
    for object in allocations.collect::<Vec<_>>() {
        if let Some(places) = escapes(graph, cfg, &shapes[&object], uses, object) {
            places.into_iter().for_each(|place| copy_at(graph, cfg, &shapes[&object], uses, object, place));
            // The copies have stores and states that name other objects.
            (*uses, changed) = (Uses::new(graph, shapes), true);
        }
    }
    changed
}

/// The first escape on each path, if those are rare and no path that has met one joins another that needs the object.
fn escapes(graph: &Graph, cfg: &Cfg, shape: &Shape, uses: &mut Uses, object: Value) -> Option<Vec<Place>> {
    let users = uses.of(object).iter().filter(|&&(user, position)| !shape.is_accessed_by(&graph[user], position));
    if users.clone().any(|&(user, _)| matches!(graph[user].op, Op::Lock(_) | Op::Unlock(_))) {
        return None;
    }
    let places = users.map(|&(user, position)| Place::of_use(graph, user, position));
    let mut all: Vec<Place> = places.map(|place| place.before_raw_addresses(graph)).collect();
    let budget = MAX_SHARE * cfg.frequency(graph[object].block);
    if all.is_empty() || all.iter().any(|place| place.block == graph[object].block) {
        return None;
    }
    all.sort_by_key(|place| (cfg.position(place.block), place.index(graph)));
    let mut first: Vec<Place> = Vec::new();
    for place in all {
        if !first.iter().any(|earlier| earlier.dominates(graph, cfg, place)) {
            place.restart(graph).filter(|_| first.len() < MAX_COPIES)?;
            first.push(place);
        }
    }
    if first.iter().map(|place| cfg.frequency(place.block)).sum::<f32>() > budget {
        return None;
    }
    let is_near_handler = |&holder: &Value| graph[holder].state.is_some_and(|state| graph.handles_errors(state));
    if is_near_handler(&object) || uses.in_states(graph, object).iter().any(is_near_handler) {
        return None;
    }
    let rejoins = |live: Block, from: Block| {
        (live == from || !cfg.dominates(from, live))
            && graph[live].predecessors.iter().any(|&before| cfg.dominates(from, before))
    };
    let live = uses.live_blocks(graph, object);
    (!live.iter().any(|&live| first.iter().any(|place| rejoins(live, place.block)))).then_some(first)
}

fn copy_at(graph: &mut Graph, cfg: &Cfg, shape: &Shape, uses: &mut Uses, object: Value, place: Place) {
    let copy = Value::new(graph.nodes.len());
    let (block, state) = (place.block, place.restart(graph));
    graph.nodes.push(Node { block, proven_in: block, state, ..graph[object].clone() });
    let (mut added, mut copied) = (vec![copy], Vec::new());
    for &(user, position) in uses.of(object) {
        if place.dominates(graph, cfg, Place::of_use(graph, user, position)) {
            graph[user].args[position] = copy;
        } else if let (Op::Store(access, _), 0) = (graph[user].op, position)
            && graph[user].args[0] == object
            && shape.field(access).is_some()
            && !copied.contains(&access.offset)
        {
            let access = access.ordered(MemoryOrder::Plain);
            let field = graph.add_node(place.block, Op::Load(access), access.ty, &[object]);
            added.extend([
                field,
                graph.add_node(place.block, Op::Store(access, StoreFacts::default()), Ty::Void, &[copy, field]),
            ]);
            copied.push(access.offset);
        }
    }
    // The fence of the constructor goes with the original.
    added.push(graph.add_node(block, Op::ConstructorFence, Ty::Void, &[copy]));
    let mut rewritten = Rewritten::default();
    for &user in uses.in_states(graph, object) {
        if place.dominates(graph, cfg, Place { node: user, block: graph[user].block }) {
            graph[user].state = graph[user]
                .state
                .map(|state| rewritten.state(graph, state, &|value| (value == object).then_some(copy)));
        }
    }
    let index = place.index(graph);
    graph[place.block].body.splice(index..index, added);
}
