//! Joins the load of an array's element to the operation that comes right after it and is its only user.
//!
//! Nothing is reordered, and the memory is still read once. A field's load stays, since it may stand in for a null check.

use crate::analysis::Uses;
use crate::ir::{Access, Binary, Graph, Op, Ty, Value};

struct Fusion {
    load: Value,
    access: Access,
    user: Value,
    operation: Binary,
    /// The user's other operand.
    other: Value,
}

/// `takes_memory` says which operations have such an instruction. Returns whether the graph has changed.
pub fn fuse_loads(graph: &mut Graph, takes_memory: fn(Binary, Ty) -> bool) -> bool {
    let mut fusions = Vec::new();
    for pair in graph.blocks.iter().flat_map(|block| block.body.windows(2)) {
        if let Some(fusion) = Fusion::of(graph, pair[0], pair[1])
            && takes_memory(fusion.operation, fusion.access.ty)
        {
            fusions.push(fusion);
        }
    }
    if fusions.is_empty() {
        return false;
    }
    let uses = Uses::new(graph, fusions.iter().map(|fusion| fusion.load));
    fusions.retain(|fusion| uses.users(graph, fusion.load).count() == 1);

    let mut is_fused = vec![false; graph.nodes.len()];
    for &Fusion { load, access, user, operation, other } in &fusions {
        let mut args = graph[load].args.clone();
        args.push(other);
        graph[user].op = Op::BinaryWithLoad(operation, access);
        graph[user].args = args;
        is_fused[load.index()] = true;
    }
    for block in &mut graph.blocks {
        block.body.retain(|value| !is_fused[value.index()]);
    }
    !fusions.is_empty()
}

impl Fusion {
    fn of(graph: &Graph, load: Value, user: Value) -> Option<Self> {
        let Op::Load(access) = graph[load].op else { return None };
        let Op::Binary(operation) = graph[user].op else { return None };
        let needs_no_widening = access.ty.kind() == access.kind;
        if !needs_no_widening || !access.is_plain() || access.scale.is_none() {
            return None;
        }
        let other = match graph[user].args[..] {
            [first, second] if first == second => return None,
            [first, second] if second == load => first,
            [first, second] if first == load && operation.is_commutative() => second,
            _ => return None,
        };
        // A constant would take the place of the memory in the instruction.
        if graph.is_constant(other) {
            return None;
        }
        Some(Self { load, access, user, operation, other })
    }
}
