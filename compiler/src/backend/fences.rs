//! Drops the fences that a processor does not need, so that they cost no register and part no nodes.

use crate::ir::{Graph, Op};

/// For a processor whose stores become visible in program order.
pub fn drop_constructor_fences(graph: &mut Graph) {
    for block in &mut graph.blocks {
        block.body.retain(|value| graph.nodes[value.index()].op != Op::ConstructorFence);
    }
}
