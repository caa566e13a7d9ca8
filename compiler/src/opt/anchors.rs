//! Keeps each class loaded for as long as code holds its address.
//!
//! The collector does not see such an address. But each was read from an object, or from a class that was, and that
//! object, its anchor, keeps it loaded. So the anchor stays in the oop maps up to every use that a safepoint may
//! come before. No pass runs after this one.

use rustc_hash::FxHashMap;

use crate::ir::*;

pub fn keep_classes_loaded(graph: &mut Graph) {
    let mut anchors_of_phis = FxHashMap::default();
    for block in (0..graph.blocks.len()).map(Block::new) {
        let mut body = Vec::with_capacity(graph[block].body.len());
        // The addresses whose classes have been safe since the latest safepoint.
        let mut safe: Vec<Value> = Vec::new();
        for value in std::mem::take(&mut graph[block].body) {
            for used in graph[value].args.clone() {
                if graph[used].ty != Ty::Class || safe.contains(&used) {
                    continue;
                }
                let anchor = anchor(graph, &mut anchors_of_phis, used);
                if !graph.is_constant(anchor) {
                    body.push(graph.add_node(block, Op::KeepAlive, Ty::Void, &[anchor]));
                    safe.push(used);
                }
            }
            if graph[value].op.is_safepoint() {
                safe.clear();
            } else if graph[value].ty == Ty::Class {
                safe.push(value);
            }
            body.push(value);
        }
        graph[block].body = body;
    }
}

/// A constant if the code itself keeps the class loaded.
fn anchor(graph: &mut Graph, of_phis: &mut FxHashMap<Value, Value>, class: Value) -> Value {
    let class = graph.source_of_class(class);
    if graph[class].ty == Ty::Ref {
        return class;
    }
    if graph.is_constant(class) {
        return graph.constant(Ty::Ref, 0);
    }
    if let Some(&known) = of_phis.get(&class) {
        return known;
    }
    // A phi of classes gets a phi of their anchors. It is entered first, since a loop may lead back to it.
    let block = graph[class].block;
    let phi = graph.add_node(block, Op::Phi, Ty::Ref, &[]);
    graph[block].phis.push(phi);
    of_phis.insert(class, phi);
    for input in graph[class].args.clone() {
        let anchor = anchor(graph, of_phis, input);
        graph[phi].args.push(anchor);
    }
    phi
}
