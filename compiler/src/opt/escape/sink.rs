//! Moves an allocation to the rare places at which its object escapes. A copy is made there and takes over, which
//! leaves the first object to be replaced.
//!
//! The copy takes the state of an earlier node with no effect in between, so the interpreter can repeat the way there.
//! It may run out of memory somewhere else than the original, so no handler of that error may be near.

use super::rewritten::Rewritten;
use super::shape::{Shape, Shapes, find_uses};
use crate::analysis::{Use, Uses};
use crate::code::Resume;
use crate::ir::*;

const MAX_COPIES: usize = 3;
/// Of the allocation's frequency, for all its copies together.
const MAX_SHARE: f32 = 0.7;

/// Returns whether there were any. `uses` is kept up to date.
pub fn sink_allocations(graph: &mut Graph, cfg: &Cfg, shapes: &Shapes, uses: &mut Uses) -> bool {
    let allocation = Op::New { zeroed: Zeroed::MAX };
    if graph.placed().any(|value| allocation.outdates_result_of(graph[value].op)) {
        return false;
    }
    let is_candidate = |value: &Value| graph[*value].op.is_allocation() && shapes.contains_key(value);
    let objects: Vec<Value> = graph.placed().filter(is_candidate).collect();
    let mut has_sunk = false;
    for object in objects {
        let candidate = Candidate { cfg, uses, shape: &shapes[&object], object };
        let Some(places) = candidate.places_for_copies(graph) else { continue };
        for place in places {
            candidate.copy_at(graph, place);
        }
        // The copies have stores and states that name other objects.
        *uses = find_uses(graph, shapes);
        has_sunk = true;
    }
    has_sunk
}

/// Just before a node.
#[derive(Clone, Copy)]
struct Place {
    node: Value,
    block: Block,
}

impl Place {
    fn of_use(graph: &Graph, used: Use) -> Self {
        let block = used.block(graph);
        let node = if graph[used.user].op == Op::Phi { graph.terminator(block) } else { used.user };
        Self { node, block }
    }

    fn index(self, graph: &Graph) -> usize {
        graph[self.block].body.iter().position(|&value| value == self.node).expect("it is in its block")
    }

    /// The nearest place, here or before, across which no raw address lives.
    fn before_raw_addresses(self, graph: &Graph) -> Self {
        let body = &graph[self.block].body;
        let mut first = self.index(graph);
        let mut used_later: Vec<Value> = Vec::new();
        for (index, &value) in body.iter().enumerate().rev() {
            if index < first && used_later.is_empty() {
                break;
            }
            first = first.min(index);
            used_later.retain(|&raw| raw != value);
            for &used in &graph[value].args {
                if graph[used].ty == Ty::Raw && !graph.is_constant(used) {
                    used_later.push(used);
                }
            }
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
        for &value in graph[self.block].body[..self.index(graph)].iter().rev() {
            if graph[value].op.writes().is_some() {
                return None;
            }
            if let Some(state) = graph[value].state {
                let can_resume = graph[state].resume == Resume::Reexecute && !graph[state].repeats_throw;
                return if can_resume && !graph.handles_errors(state) { Some(state) } else { None };
            }
        }
        None
    }
}

struct Candidate<'a> {
    cfg: &'a Cfg,
    uses: &'a Uses,
    shape: &'a Shape,
    object: Value,
}

impl Candidate<'_> {
    /// The first escape on each path, if the object may and should be made only there.
    fn places_for_copies(&self, graph: &Graph) -> Option<Vec<Place>> {
        let mut places: Vec<Place> = Vec::new();
        for escape in self.escapes(graph)? {
            if places.iter().any(|earlier| earlier.dominates(graph, self.cfg, escape)) {
                continue;
            }
            if places.len() == MAX_COPIES || escape.restart(graph).is_none() {
                return None;
            }
            places.push(escape);
        }
        let frequency: f32 = places.iter().map(|place| self.cfg.frequency(place.block)).sum();
        let is_rare = frequency <= MAX_SHARE * self.cfg.frequency(graph[self.object].block);
        if places.is_empty() || !is_rare || self.is_near_handler(graph) || self.is_needed_after(graph, &places) {
            return None;
        }
        Some(places)
    }

    /// In the graph's order. `None` if the object is locked, or escapes in the block that makes it.
    fn escapes(&self, graph: &Graph) -> Option<Vec<Place>> {
        let mut escapes = Vec::new();
        for &used in self.uses.as_argument(self.object) {
            if self.shape.is_only_accessed(graph, used) {
                continue;
            }
            let place = Place::of_use(graph, used);
            if matches!(graph[used.user].op, Op::Lock(_) | Op::Unlock(_)) || place.block == graph[self.object].block {
                return None;
            }
            escapes.push(place.before_raw_addresses(graph));
        }
        escapes.sort_by_key(|place| (self.cfg.position(place.block), place.index(graph)));
        Some(escapes)
    }

    fn is_near_handler(&self, graph: &Graph) -> bool {
        let handles_errors = |&node: &Value| graph[node].state.is_some_and(|state| graph.handles_errors(state));
        handles_errors(&self.object) || self.uses.in_states(graph, self.object).iter().any(handles_errors)
    }

    /// Whether a path from one of these places leaves the copy's reach, or comes back to the place, with the object
    /// live.
    fn is_needed_after(&self, graph: &Graph, places: &[Place]) -> bool {
        for live in self.uses.live_blocks(graph, self.object) {
            for place in places {
                let has_copy = |block: Block| self.cfg.dominates(place.block, block);
                let starts_without_copy = live == place.block || !has_copy(live);
                if starts_without_copy && graph[live].predecessors.iter().any(|&from| has_copy(from)) {
                    return true;
                }
            }
        }
        false
    }

    fn copy_at(&self, graph: &mut Graph, place: Place) {
        let Self { cfg, uses, shape, object } = *self;
        let block = place.block;
        let copy = Value::new(graph.nodes.len());
        graph.nodes.push(Node { block, proven_in: block, state: place.restart(graph), ..graph[object].clone() });

        // Uses from here on go to the copy. Of the others, the stores say which fields may not be zero.
        let mut added = vec![copy];
        let mut copied_offsets = Vec::new();
        for &used in uses.as_argument(object) {
            if place.dominates(graph, cfg, Place::of_use(graph, used)) {
                graph[used.user].args[used.position] = copy;
            } else if let Op::Store(access, _) = graph[used.user].op
                && used.position == 0
                && graph[used.user].args[0] == object
                && shape.field(access).is_some()
                && !copied_offsets.contains(&access.offset)
            {
                let access = access.ordered(MemoryOrder::Plain);
                let load = graph.add_node(block, Op::Load(access), access.ty, &[object]);
                let store = graph.add_node(block, Op::Store(access, StoreFacts::default()), Ty::Void, &[copy, load]);
                added.extend([load, store]);
                copied_offsets.push(access.offset);
            }
        }
        // The fence of the constructor goes with the original.
        added.push(graph.add_node(block, Op::ConstructorFence, Ty::Void, &[copy]));

        let mut rewritten = Rewritten::default();
        let substitute = |value| if value == object { copy } else { value };
        for &user in uses.in_states(graph, object) {
            if place.dominates(graph, cfg, Place { node: user, block: graph[user].block }) {
                graph[user].state = graph[user].state.map(|state| rewritten.state(graph, state, &substitute));
            }
        }
        let index = place.index(graph);
        graph[block].body.splice(index..index, added);
    }
}
