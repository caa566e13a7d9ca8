//! Does without the objects that never leave the compilation, and makes later those that seldom do.
//!
//! An object stays within if it is only read and written at known offsets, locked, and named in frame states. Boxes and
//! phis of such objects first become plain allocations, so that one replacement serves for all. The graph must still
//! have its markers of boxes and its checkpoints.

mod merges;
mod replace;
mod rewritten;
mod shape;
mod sink;

use replace::Object;
use rustc_hash::FxHashSet;
use shape::{Shape, Shapes, find_uses};

use super::replacements::Replacements;
use crate::analysis::Uses;
use crate::facts::FactReader;
use crate::ir::*;
use crate::job::{Options, Pass};

const MAX_OBJECTS: usize = 512;

/// Returns the passes that had a part, if any object went. `identities` counts the virtual objects of the compilation.
pub fn run(graph: &mut Graph, facts: &FactReader, options: &Options, identities: &mut u32) -> Vec<Pass> {
    let real = must_stay_real(graph, facts);
    let mut shapes = find_shapes(graph, facts, &real);
    if shapes.is_empty() {
        return Vec::new();
    }
    let cfg = Cfg::new(graph);
    let mut uses = find_uses(graph, &shapes);
    let mut passes = vec![Pass::Escape];
    if options.enables(Pass::Merges) && merges::dissolve(graph, &mut shapes, &uses, &real) {
        passes.push(Pass::Merges);
        uses = find_uses(graph, &shapes);
    } else if options.enables(Pass::Sink) && sink::sink_allocations(graph, &cfg, &shapes, &mut uses) {
        passes.push(Pass::Sink);
    }

    let mut objects = Vec::new();
    for allocation in graph.placed() {
        if let Some(shape) = shapes.remove(&allocation) {
            objects.extend(unless_escaping(graph, &uses, allocation, shape));
        }
    }
    if objects.is_empty() {
        return Vec::new();
    }
    for object in &objects {
        for used in uses.as_argument(object.allocation) {
            keep_order_as_fence(graph, used.user);
        }
        if let Op::Boxed(access) = graph[object.allocation].op {
            let number = graph[object.allocation].args[1];
            replace::turn_into_allocation(graph, object.allocation, &[(access, number)]);
        }
    }
    replace::replace_objects(graph, &cfg, &objects, identities);
    passes
}

/// The values that deoptimisation could not be left to build.
fn must_stay_real(graph: &Graph, facts: &FactReader) -> FxHashSet<Value> {
    let mut real = FxHashSet::default();
    for value in graph.placed() {
        real.extend(graph.needed_by_handlers(&graph[value]));
        if !facts.vm.conventions.relocks_in_order
            && let Some(state) = graph[value].state
        {
            real.extend(locked_twice(graph, state));
        }
    }
    real
}

/// The objects that more than one frame has locked. If the VM locked one for the callee first, its return would free
/// it.
fn locked_twice(graph: &Graph, state: StateId) -> Vec<Value> {
    let mut by_callees = Vec::new();
    let mut twice = Vec::new();
    for frame in graph.frames(state) {
        let owners = &frame.slots[frame.slots.len() - usize::from(frame.locks)..];
        for &owner in owners.iter().flatten() {
            if by_callees.contains(&owner) {
                twice.push(owner);
            }
        }
        by_callees.extend(owners.iter().flatten());
    }
    twice
}

fn find_shapes(graph: &Graph, facts: &FactReader, real: &FxHashSet<Value>) -> Shapes {
    let mut shapes = Shapes::default();
    for value in graph.placed() {
        if shapes.len() == MAX_OBJECTS {
            break;
        }
        if !real.contains(&value)
            && let Some(shape) = Shape::of(graph, facts, value)
        {
            shapes.insert(value, shape);
        }
    }
    shapes
}

fn unless_escaping(graph: &Graph, uses: &Uses, allocation: Value, shape: Shape) -> Option<Object> {
    let mut stored_in = Vec::new();
    for &used in uses.as_argument(allocation) {
        let user = &graph[used.user];
        // A box may be one from the cache, which other threads can lock too.
        let is_private_lock = matches!(user.op, Op::Lock(_) | Op::Unlock(_)) && !shape.is_box;
        if !is_private_lock && !shape.is_only_accessed(graph, used) {
            return None;
        }
        if matches!(user.op, Op::Store(..)) {
            stored_in.push(user.block);
        }
    }
    Some(Object { allocation, shape, stored_in })
}

/// For an access that is about to go. Other accesses keep the order that it gave them.
fn keep_order_as_fence(graph: &mut Graph, access: Value) {
    let Some(pairs) = graph[access].op.trailing_fence() else { return };
    let block = graph[access].block;
    let fence = graph.add_node(block, Op::Fence(pairs), Ty::Void, &[]);
    let position = graph[block].body.iter().position(|&value| value == access).expect("it is in its block");
    graph[block].body.insert(position + 1, fence);
}

/// Takes away what only this pass reads.
pub fn remove_markers(graph: &mut Graph) {
    let boxes: Vec<Value> = graph.placed().filter(|&value| matches!(graph[value].op, Op::Boxed(_))).collect();
    for block in &mut graph.blocks {
        block.body.retain(|value| !matches!(graph.nodes[value.index()].op, Op::Boxed(_) | Op::Checkpoint));
    }
    if boxes.is_empty() {
        return;
    }
    let mut replacements = Replacements::new(graph);
    for boxed in boxes {
        replacements.set(boxed, graph[boxed].args[0]);
    }
    replacements.apply(graph);
}
