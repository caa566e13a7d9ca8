//! Turns a phi of objects into a new object with phis for fields. Nothing may see the objects but through that phi from
//! there on, so no code can tell the copy from them.

use rustc_hash::FxHashSet;

use super::uses::Uses;
use super::{Shapes, make_anew};
use crate::ir::*;

/// Returns whether there were any. They get their shapes, and are all sure to be replaced. None of `real` is.
pub(super) fn dissolve(graph: &mut Graph, shapes: &mut Shapes, uses: &mut Uses, real: &FxHashSet<Value>) -> bool {
    let guessed = guess_shapes(graph, shapes);
    let mut phis: Vec<Value> = guessed.iter().copied().filter(|phi| !real.contains(phi)).collect();
    loop {
        let (before, members) = (phis.len(), phis.clone());
        phis.retain(|&phi| {
            let shape = &shapes[&phi];
            let stays_within = |object: Value| {
                let is_harmless = |&(user, position): &(Value, usize)| {
                    members.contains(&user) || shape.is_accessed_by(&graph[user], position)
                };
                let is_known = graph[object].op != Op::Phi || members.contains(&object);
                is_known && shapes.get(&object) == Some(shape) && uses.of(object).iter().all(is_harmless)
            };
            stays_within(phi) && graph[phi].args.iter().all(|&input| stays_within(input))
        });
        if phis.len() == before {
            phis.retain(|&phi| (0..graph[phi].args.len()).all(|edge| is_last_use(graph, uses, phi, edge)));
        }
        if phis.len() == before {
            break;
        }
    }
    guessed.iter().filter(|phi| !phis.contains(phi)).for_each(|phi| _ = shapes.remove(phi));
    phis.iter().for_each(|&phi| copy_at_merge(graph, shapes, phi));
    !phis.is_empty()
}

/// Each phi that an object flows into gets the shape of one such.
fn guess_shapes(graph: &Graph, shapes: &mut Shapes) -> Vec<Value> {
    const MAX_PHIS: usize = 64;
    let mut open: Vec<Value> =
        graph.blocks.iter().flat_map(|block| &block.phis).copied().filter(|&phi| graph[phi].ty == Ty::Ref).collect();
    open.retain(|&phi| graph[phi].args.iter().all(|input| graph[*input].op == Op::Phi || shapes.contains_key(input)));
    let mut guessed = Vec::new();
    while guessed.len() < MAX_PHIS
        && let Some((position, shape)) = open
            .iter()
            .enumerate()
            .find_map(|(position, &phi)| Some((position, graph[phi].args.iter().find_map(|input| shapes.get(input))?)))
    {
        guessed.push(open[position]);
        shapes.insert(open.remove(position), shape.clone());
    }
    guessed
}

fn is_last_use(graph: &Graph, uses: &mut Uses, phi: Value, edge: usize) -> bool {
    let (block, input) = (graph[phi].block, graph[phi].args[edge]);
    graph[block].phis.iter().all(|&other| other == phi || graph[other].args[edge] != input)
        && !uses.live_blocks(graph, input).contains(&block)
}

fn copy_at_merge(graph: &mut Graph, shapes: &Shapes, phi: Value) {
    let (block, inputs) = (graph[phi].block, graph[phi].args.clone());
    let mut fields = Vec::new();
    for &(offset, kind) in &shapes[&phi].layout {
        let (access, ty) = (Access::at(kind, Alias::Unknown, offset), Ty::of(kind));
        let mut loads = Args::new();
        for (&input, from) in inputs.iter().zip(graph[block].predecessors.clone()) {
            let (load, end) = (graph.add_node(from, Op::Load(access), ty, &[input]), graph[from].body.len() - 1);
            graph[from].body.insert(end, load);
            loads.push(load);
        }
        let field = graph.add_node(block, Op::Phi, ty, &loads);
        graph[block].phis.push(field);
        fields.push((access, field));
    }
    graph[block].phis.retain(|&other| other != phi);
    graph[block].body.insert(0, phi);
    make_anew(graph, phi, &fields);
}
