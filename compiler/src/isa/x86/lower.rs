//! Rewrites a graph into the operations that x86 has.

use crate::ir::{Graph, Op};

pub fn lower(graph: &mut Graph) {
    drop_constructor_fences(graph);
}

/// Stores become visible in program order anyway. Without these, no object stays in a register for their sake.
fn drop_constructor_fences(graph: &mut Graph) {
    for block in &mut graph.blocks {
        block.body.retain(|value| graph.nodes[value.index()].op != Op::ConstructorFence);
    }
}
