//! Takes a path straight past a branch whose outcome it knows, where paths meet only to be parted again.
//!
//! It drives the copier, which must carry the phis of the threaded blocks. Such a block holds only the branch and
//! constructors' fences, so a copy repeats no effect. The builder decides the branch from what its one path knows.

use super::copy::{Copier, IncomingEdge, NoHooks};
use crate::ir::*;

/// Each later merge has to ask which copy of a threaded block's phis it gets.
const MAX_PHIS: usize = 48;

/// The blocks that only test a phi that may settle the test, and those that go on to test it again. Sorted.
pub fn threadable_blocks(graph: &Graph, cfg: &Cfg) -> Vec<Block> {
    let mut merges = Vec::new();
    for &block in &cfg.order {
        let is_promising = |value: &Value| graph[block].phis.contains(value) && has_telling_input(graph, *value);
        if tested_values(graph, cfg, block).iter().any(is_promising) {
            merges.push(block);
        }
    }
    merges.sort_by(|&a, &b| cfg.frequency(b).total_cmp(&cfg.frequency(a)));

    let mut blocks = Vec::new();
    let mut phi_count = 0;
    for merge in merges {
        let phis = &graph[merge].phis;
        phi_count += phis.len();
        if phi_count > MAX_PHIS {
            break;
        }
        let mut work = vec![merge];
        while let Some(block) = work.pop() {
            blocks.push(block);
            for next in graph.successors(block) {
                if tested_values(graph, cfg, next).iter().any(|value| phis.contains(value)) {
                    work.push(next);
                }
            }
        }
    }
    blocks.sort_unstable();
    blocks
}

/// The operands of a block's branch, if it computes nothing else and heads no loop.
fn tested_values<'a>(graph: &'a Graph, cfg: &Cfg, block: Block) -> &'a [Value] {
    match graph[block].body.iter().find(|&&value| graph[value].op.weight() > 0) {
        Some(&first) if matches!(graph[first].op, Op::If(_)) && cfg.loop_headed_by(block).is_none() => {
            &graph[first].args
        }
        _ => &[],
    }
}

/// Whether more is known on some path than after the merge.
fn has_telling_input(graph: &Graph, phi: Value) -> bool {
    graph[phi].args.iter().any(|&input| graph.is_constant(input) || graph[input].stamp != graph[phi].stamp)
}

/// Copies the block for each waiting path that decides its branch, and leaves the other paths waiting.
pub fn thread(copier: &mut Copier, block: Block) {
    let old = copier.old;
    let branch = &old[old.terminator(block)];
    let predicate = branch.op.predicate().expect("the block only branches");
    let mut undecided = Vec::new();
    for incoming in copier.take_incoming(block) {
        let origin = incoming.origin.clone();
        copier.add_incoming(block, incoming);
        let phi_args = copier.arrive(block).expect("there is a path");
        for (&phi, args) in old[block].phis.iter().zip(phi_args) {
            copier.bind(phi, args[0]);
        }
        let condition = predicate.on(&copier.values_of(&branch.args));
        if copier.build.decide(condition).is_some() {
            copier.copy_body(block, &mut NoHooks);
        } else if let Some(edge) = copier.build.leave() {
            undecided.push(IncomingEdge { edge, origin });
        }
    }
    for incoming in undecided {
        copier.add_incoming(block, incoming);
    }
}
