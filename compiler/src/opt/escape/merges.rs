//! Turns a phi of objects into a new object with phis for fields. Nothing may see the objects but through that phi from
//! there on, so no code can tell the copy from them.
//!
//! Phis may feed each other, as round a loop. So all are first taken to be fit, and then struck off until none fails.

use rustc_hash::FxHashSet;

use super::replace::turn_into_allocation;
use super::shape::Shapes;
use crate::analysis::{Use, Uses};
use crate::ir::*;

const MAX_PHIS: usize = 64;

/// Returns whether there were any. They get their shapes, and are all sure to be replaced. None of `real` is.
pub fn dissolve(graph: &mut Graph, shapes: &mut Shapes, uses: &Uses, real: &FxHashSet<Value>) -> bool {
    let guessed = guess_shapes(graph, shapes);
    let mut phis = guessed.clone();
    phis.retain(|phi| !real.contains(phi));
    loop {
        let members = phis.clone();
        phis.retain(|&phi| stays_within(graph, shapes, uses, &members, phi));
        // Liveness costs more, so it waits until the rest has settled.
        if phis.len() == members.len() {
            phis.retain(|&phi| (0..graph[phi].args.len()).all(|edge| is_last_use(graph, uses, phi, edge)));
        }
        if phis.len() == members.len() {
            break;
        }
    }
    for phi in &guessed {
        if !phis.contains(phi) {
            shapes.remove(phi);
        }
    }
    for &phi in &phis {
        copy_at_merge(graph, shapes, phi);
    }
    !phis.is_empty()
}

/// Each phi that an object flows into gets the shape of one such. Returns those phis.
fn guess_shapes(graph: &Graph, shapes: &mut Shapes) -> Vec<Value> {
    let may_have_shape = |input: &Value| graph[*input].op == Op::Phi || shapes.contains_key(input);
    let mut open: Vec<Value> = graph.blocks.iter().flat_map(|block| &block.phis).copied().collect();
    open.retain(|&phi| graph[phi].ty == Ty::Ref && graph[phi].args.iter().all(may_have_shape));
    let mut guessed = Vec::new();
    while guessed.len() < MAX_PHIS {
        let shape_of_input = |phi: Value| graph[phi].args.iter().find_map(|input| shapes.get(input));
        let Some(position) = open.iter().position(|&phi| shape_of_input(phi).is_some()) else { break };
        let phi = open.remove(position);
        let shape = shape_of_input(phi).expect("it was just found").clone();
        shapes.insert(phi, shape);
        guessed.push(phi);
    }
    guessed
}

/// Whether the phi and its inputs have one shape, and are only accessed or merged by the phis in `members`.
fn stays_within(graph: &Graph, shapes: &Shapes, uses: &Uses, members: &[Value], phi: Value) -> bool {
    let shape = &shapes[&phi];
    let is_harmless = |&used: &Use| members.contains(&used.user) || shape.is_only_accessed(graph, used);
    let is_fit = |object: Value| {
        let is_known = graph[object].op != Op::Phi || members.contains(&object);
        is_known && shapes.get(&object) == Some(shape) && uses.as_argument(object).iter().all(is_harmless)
    };
    is_fit(phi) && graph[phi].args.iter().all(|&input| is_fit(input))
}

/// Whether the object that comes by this edge has no other name after the merge.
fn is_last_use(graph: &Graph, uses: &Uses, phi: Value, edge: usize) -> bool {
    let block = graph[phi].block;
    let input = graph[phi].args[edge];
    let has_other_phi = graph[block].phis.iter().any(|&other| other != phi && graph[other].args[edge] == input);
    !has_other_phi && !uses.live_blocks(graph, input).contains(&block)
}

fn copy_at_merge(graph: &mut Graph, shapes: &Shapes, phi: Value) {
    let block = graph[phi].block;
    let inputs = graph[phi].args.clone();
    let mut stores = Vec::new();
    for field in &shapes[&phi].fields {
        let access = Access::at(field.kind, Alias::Unknown, field.offset);
        let mut loads = Args::new();
        for (&input, from) in inputs.iter().zip(graph[block].predecessors.clone()) {
            let load = graph.add_node(from, Op::Load(access), access.ty, &[input]);
            let before_terminator = graph[from].body.len() - 1;
            graph[from].body.insert(before_terminator, load);
            loads.push(load);
        }
        let merged = graph.add_node(block, Op::Phi, access.ty, &loads);
        graph[block].phis.push(merged);
        stores.push((access, merged));
    }
    graph[block].phis.retain(|&other| other != phi);
    graph[block].body.insert(0, phi);
    turn_into_allocation(graph, phi, &stores);
}
