//! Finds where vector code is over. There a processor may have to be told, before other code runs.

use rustc_hash::FxHashSet;

use crate::ir::{Cfg, Graph, Value};

/// On each path from a vector, the first node that spoils vectors. The verifier sees to it that none is live there.
pub fn ends_of_vector_code(graph: &Graph, cfg: &Cfg) -> FxHashSet<Value> {
    let mut ends = FxHashSet::default();
    if !graph.nodes.iter().any(|node| node.ty.is_vector()) {
        return ends;
    }
    let mut starts_in_vector_code = vec![false; graph.blocks.len()];
    let mut work = cfg.order.clone();
    while let Some(block) = work.pop() {
        let mut is_in_vector_code = starts_in_vector_code[block.index()];
        for &value in &graph[block].body {
            if graph[value].ty.is_vector() {
                is_in_vector_code = true;
            } else if is_in_vector_code && graph[value].spoils_vectors() {
                ends.insert(value);
                is_in_vector_code = false;
            }
        }
        for successor in graph.successors(block) {
            if is_in_vector_code && !starts_in_vector_code[successor.index()] {
                starts_in_vector_code[successor.index()] = true;
                work.push(successor);
            }
        }
    }
    ends
}
