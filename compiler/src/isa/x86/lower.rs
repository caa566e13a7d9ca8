//! Rewrites a graph into the operations that x86 has.

use crate::ir::{Binary, Graph, Op, Ty};

pub fn lower(graph: &mut Graph) {
    drop_constructor_fences(graph);
}

/// Stores become visible in program order anyway. Without these, no object stays in a register for their sake.
fn drop_constructor_fences(graph: &mut Graph) {
    for block in &mut graph.blocks {
        block.body.retain(|value| graph.nodes[value.index()].op != Op::ConstructorFence);
    }
}

pub fn takes_memory(operation: Binary, ty: Ty) -> bool {
    use Binary::*;
    matches!(operation, Add | Sub | Mul | And | Or | Xor) && matches!(ty, Ty::Int | Ty::Long)
}
