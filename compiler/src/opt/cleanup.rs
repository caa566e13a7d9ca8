//! Removes phis that choose nothing and nodes that nothing uses, and joins blocks that always follow each other.
//!
//! The table of effects says what may go. A frame state counts as a use.

use super::replacements::Replacements;
use crate::ir::*;

pub fn clean_up(graph: &mut Graph) {
    remove_trivial_phis(graph);
    remove_dead_nodes(graph);
    join_blocks(graph);
}

fn remove_trivial_phis(graph: &mut Graph) {
    let mut replacements = Replacements::new(graph);
    let (mut changed, mut any) = (true, false);
    while std::mem::take(&mut changed) {
        for block in &mut graph.blocks {
            block.phis.retain(|&phi| {
                let args = graph.nodes[phi.index()].args.iter();
                let mut others = args.map(|&value| replacements.resolve(value)).filter(|&value| value != phi);
                let only = others.next().filter(|&first| others.all(|value| value == first));
                only.inspect(|&only| replacements.set(phi, only));
                changed |= only.is_some();
                only.is_none()
            });
        }
        any |= changed;
    }
    if any {
        graph.substitute(|value| replacements.resolve(value));
    }
}

fn remove_dead_nodes(graph: &mut Graph) {
    let (mut live, mut live_states) = (vec![false; graph.nodes.len()], vec![false; graph.states.len()]);
    let allocated = graph.blocks.iter().flat_map(|block| &block.body).copied();
    let mut work: Vec<Value> =
        allocated.filter(|&value| !graph.is_removable(value) && graph[value].op != Op::ConstructorFence).collect();
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        work.extend(&graph[value].args);
        let mut next = graph[value].state;
        while let Some(state) = next.filter(|state| !std::mem::replace(&mut live_states[state.index()], true)) {
            work.extend(graph[state].slots.iter().flatten());
            next = graph[state].caller;
        }
    }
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

fn join_blocks(graph: &mut Graph) {
    for block in (0..graph.blocks.len()).map(Block::new) {
        while let [(next, _)] = graph[block].successors[..]
            && graph[next].predecessors.len() == 1
            && graph[graph.terminator(block)].op == Op::Goto
        {
            let taken = std::mem::take(&mut graph[next]);
            // Each block runs whenever the other does, so the same holds in both.
            taken.body.iter().for_each(|&value| (graph[value].block, graph[value].proven_in) = (block, block));
            for &(successor, _) in &taken.successors {
                graph[successor].predecessors.iter_mut().filter(|from| **from == next).for_each(|from| *from = block);
            }
            graph[block].body.pop();
            graph[block].body.extend(taken.body);
            graph[block].successors = taken.successors;
        }
    }
}
