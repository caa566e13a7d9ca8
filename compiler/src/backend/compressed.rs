//! Leaves a reference compressed where nothing needs its address: where it is only compared, copied to another field, or
//! kept for the interpreter.
//!
//! Compression is one to one, and takes null to zero, so two references are equal just if their compressed forms are.
//! Oop maps and frame states say which values are compressed, so the collector updates them like any other.

use rustc_hash::FxHashMap;

use super::gc;
use crate::facts::{Kind, VmDescription};
use crate::ir::{Graph, Node, Op, Test, Ty, Value};

/// Returns whether any load has changed.
pub fn keep_compressed(graph: &mut Graph, vm: &VmDescription) -> bool {
    if !vm.objects.compressed_oops {
        return false;
    }
    let nodes: Vec<Value> = graph.placed().collect();
    let stays_compressed = find_loads(graph, vm, &nodes);
    let mut has_changed = false;
    for value in nodes {
        if stays_compressed[value.index()] {
            graph[value].ty = Ty::Narrow;
            narrow_access(&mut graph[value]);
            has_changed = true;
        } else if graph[value].args.iter().any(|used| stays_compressed.get(used.index()) == Some(&true)) {
            adapt_user(graph, value);
        }
    }
    has_changed
}

/// By value.
fn find_loads(graph: &Graph, vm: &VmDescription, nodes: &[Value]) -> Vec<bool> {
    let mut stays_compressed = vec![false; graph.nodes.len()];
    for &value in nodes {
        if let Op::Load(access) = graph[value].op {
            stays_compressed[value.index()] = gc::may_load_compressed(&vm.heap, access);
        }
    }

    let mut full_width = Vec::new();
    let mut compared_with: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &value in nodes {
        let node = &graph[value];
        for (position, &used) in node.args.iter().enumerate() {
            if !stays_compressed[used.index()] {
                continue;
            }
            if position < 2 && compares_for_equality(node) {
                let other = node.args[1 - position];
                if stays_compressed[other.index()] {
                    compared_with.entry(used).or_default().push(other);
                } else if !graph.is_constant(other) {
                    full_width.push(used);
                }
            } else if !is_stored_as_it_is(vm, node, position) {
                full_width.push(used);
            }
        }
    }

    // Both sides of a comparison must have one width.
    while let Some(value) = full_width.pop() {
        stays_compressed[value.index()] = false;
        full_width.extend(compared_with.remove(&value).unwrap_or_default());
    }
    stays_compressed
}

fn compares_for_equality(node: &Node) -> bool {
    node.op.predicate().is_some_and(|predicate| predicate.test == Test::Equal)
}

fn is_stored_as_it_is(vm: &VmDescription, node: &Node, position: usize) -> bool {
    let Op::Store(access, facts) = node.op else { return false };
    position == access.operands() && access.kind == Kind::Object && gc::may_store_compressed(&vm.heap, access, facts)
}

/// For a store or a comparison of a reference that stays compressed.
fn adapt_user(graph: &mut Graph, user: Value) {
    if !compares_for_equality(&graph[user]) {
        return narrow_access(&mut graph[user]);
    }
    for position in 0..2 {
        let operand = graph[user].args[position];
        if graph.is_constant(operand) {
            graph[user].args[position] = graph.intern(graph[operand].op, Ty::Narrow);
        }
    }
}

fn narrow_access(node: &mut Node) {
    let (Op::Load(access) | Op::Store(access, _)) = &mut node.op else { unreachable!("it is a load or a store") };
    access.ty = Ty::Narrow;
}
