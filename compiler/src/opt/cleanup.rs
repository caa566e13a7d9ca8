//! Removes phis that choose nothing and nodes that nothing uses, and joins blocks that always follow each other.
//!
//! It takes any valid graph. The table of effects says what may go, and a frame state counts as a use.

use std::mem;

use super::replacements::Replacements;
use crate::ir::*;

pub fn clean_up(graph: &mut Graph) {
    remove_trivial_phis(graph);
    remove_dead_nodes(graph);
    join_blocks(graph);
}

fn remove_trivial_phis(graph: &mut Graph) {
    let mut replacements = Replacements::new(graph);
    let mut has_replacements = false;
    // To remove one may make another trivial.
    while remove_some_trivial_phis(graph, &mut replacements) {
        has_replacements = true;
    }
    if has_replacements {
        replacements.apply(graph);
    }
}

/// Returns whether there were any.
fn remove_some_trivial_phis(graph: &mut Graph, replacements: &mut Replacements) -> bool {
    let mut has_removed = false;
    for block in &mut graph.blocks {
        block.phis.retain(|&phi| {
            let Some(input) = only_input(phi, &graph.nodes[phi.index()].args, replacements) else { return true };
            replacements.set(phi, input);
            has_removed = true;
            false
        });
    }
    has_removed
}

/// Apart from the phi itself.
fn only_input(phi: Value, args: &[Value], replacements: &Replacements) -> Option<Value> {
    let mut only = None;
    for &arg in args {
        let input = replacements.resolve(arg);
        if input == phi {
            continue;
        }
        if only.is_some_and(|only| only != input) {
            return None;
        }
        only = Some(input);
    }
    only
}

fn remove_dead_nodes(graph: &mut Graph) {
    let live = live_nodes(graph);
    for block in &mut graph.blocks {
        block.phis.retain(|value| live[value.index()]);
        block.body.retain(|value| match &graph.nodes[value.index()] {
            // It stays for as long as its object does.
            Node { op: Op::ConstructorFence, args, .. } => {
                args.iter().all(|object| live[object.index()] || graph.nodes[object.index()].op.is_constant())
            }
            _ => live[value.index()],
        });
    }
}

/// By value.
fn live_nodes(graph: &Graph) -> Vec<bool> {
    let mut live = vec![false; graph.nodes.len()];
    let mut live_states = vec![false; graph.states.len()];
    let mut work = Vec::new();
    for &value in graph.blocks.iter().flat_map(|block| &block.body) {
        if !graph.is_removable(value) && graph[value].op != Op::ConstructorFence {
            work.push(value);
        }
    }
    while let Some(value) = work.pop() {
        if live[value.index()] {
            continue;
        }
        live[value.index()] = true;
        work.extend(&graph[value].args);
        let mut next = graph[value].state;
        while let Some(state) = next
            && !live_states[state.index()]
        {
            live_states[state.index()] = true;
            work.extend(graph[state].slots.iter().flatten());
            next = graph[state].caller;
        }
    }
    live
}

fn join_blocks(graph: &mut Graph) {
    for block in (0..graph.blocks.len()).map(Block::new) {
        while let [(next, _)] = graph[block].successors[..]
            && graph[next].predecessors.len() == 1
            && graph[graph.terminator(block)].op == Op::Goto
        {
            join(graph, block, next);
        }
    }
}

fn join(graph: &mut Graph, block: Block, next: Block) {
    let taken = mem::take(&mut graph[next]);
    for &value in &taken.body {
        graph[value].block = block;
        // Each block runs whenever the other does, so the same holds in both.
        graph[value].proven_in = block;
    }
    for &(successor, _) in &taken.successors {
        let index = graph.predecessor_index(next, successor);
        graph[successor].predecessors[index] = block;
    }
    graph[block].body.pop();
    graph[block].body.extend(taken.body);
    graph[block].successors = taken.successors;
}
