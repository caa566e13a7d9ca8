//! Makes the first stores into a new object cheap. Until the next safepoint the collector has not seen the object, so
//! they need no barriers; and a field that is written before anything can look at it need not be zeroed. Nor need
//! the elements that a copy fills.
//!
//! Nothing can look before a node that has a state or takes the object. An allocation moves down only past nodes that
//! write nothing, so its state stays good, and past no read that it would outdate. Its success bounds its length, so it
//! passes nothing whose safety may rest on a range either.

use crate::facts::{Kind, VmDescription};
use crate::ir::*;

/// In nodes, from an array's allocation to the copy that fills it.
const MAX_DISTANCE: usize = 32;

pub fn simplify_initialization(graph: &mut Graph, vm: &VmDescription) {
    let cfg = Cfg::new(graph);
    let mut newest_at_end: Vec<Option<Value>> = vec![None; graph.blocks.len()];
    for &block in &cfg.order {
        // Each with the position of the last node that writes in place of its zeroing.
        let mut unzeroed: Vec<(usize, Value)> = Vec::new();
        for position in 0..graph[block].body.len() {
            if let Some(array) = allocate_just_before_copy(graph, vm, block, position) {
                unzeroed.push((position, array));
            }
        }
        let mut incoming = graph[block].predecessors.iter().map(|from| newest_at_end[from.index()]);
        let mut newest = incoming.next().flatten().filter(|&first| incoming.all(|other| other == Some(first)));
        for position in 0..graph[block].body.len() {
            let value = graph[block].body[position];
            match graph[value].op {
                Op::New { .. } => {
                    let (words, last_store) = overwritten_words(graph, vm, value, position);
                    graph[value].op = Op::New { zeroed: !words };
                    if words != 0 {
                        unzeroed.push((last_store, value));
                    }
                    newest = Some(value);
                }
                Op::NewArray { .. } => newest = Some(value),
                Op::Store(access, facts) if newest == Some(graph[value].args[0]) => {
                    graph[value].op = Op::Store(access, StoreFacts { object_is_new: true, ..facts });
                }
                op if op.is_safepoint() => newest = None,
                _ => {}
            }
        }
        newest_at_end[block.index()] = newest;
        // The allocation's own fence comes too early for those writes, and another thread must not see garbage.
        unzeroed.sort_unstable();
        for (position, object) in unzeroed.into_iter().rev() {
            let fence = graph.add_node(block, Op::ConstructorFence, Ty::Void, &[object]);
            graph[block].body.insert(position + 1, fence);
        }
    }
}

/// Also returns the position of the last of those stores.
fn overwritten_words(graph: &Graph, vm: &VmDescription, object: Value, position: usize) -> (Zeroed, usize) {
    let mut words = 0;
    let mut last_store = position;
    for (index, &value) in graph[graph[object].block].body.iter().enumerate().skip(position + 1) {
        let node = &graph[value];
        match node.op {
            Op::Store(access, _)
                if node.args[0] == object && access.is_plain() && !node.args[1..].contains(&object) =>
            {
                let covered: Zeroed = [0, 0, 1, 3][usize::from(vm.objects.scale(access.kind))];
                words |= covered.checked_shl(access.offset as u32 / 4).unwrap_or(0);
                last_store = index;
            }
            Op::ConstructorFence => {}
            _ if node.state.is_some() || node.args.contains(&object) => break,
            _ => {}
        }
    }
    (words, last_store)
}

/// If the node at this position copies numbers to the start of an array that nothing has seen yet, the allocation moves
/// down to it and learns of the count. Returns that array.
fn allocate_just_before_copy(graph: &mut Graph, vm: &VmDescription, block: Block, position: usize) -> Option<Value> {
    let [.., from, to, copy] = graph[block].body[..=position] else { return None };
    let Op::Leaf { target: Routine::Vm(_), effect: Effect::Writes(Alias::Element(kind)) } = graph[copy].op else {
        return None;
    };
    let (array, count) = (*graph[to].args.first()?, graph[copy].args[2]);
    let start = Access::at(kind, Alias::Element(kind), vm.objects.elements(kind));
    let is_fit = kind != Kind::Object
        && graph[copy].args[..2] == [from, to]
        && graph[to].op == Op::Address(start)
        && matches!(graph[array].op, Op::NewArray { .. })
        && graph[from].args[0] != array;
    let before = &graph[block].body[..position - 2];
    let near = before.iter().enumerate().rev().filter(|&(_, &value)| graph[value].op.weight() > 0);
    let (index, _) = near.take(MAX_DISTANCE).find(|&(_, &value)| is_fit && value == array)?;
    let is_harmless = |node: &Node| {
        node.op.writes().is_none()
            && !node.op.is_safepoint()
            && node.ty != Ty::Raw
            && !node.op.may_rest_on_range()
            && !graph[array].op.outdates_result_of(node.op)
            && !node.args.contains(&array)
            && node.state.is_none_or(|state| !graph.state_values(state).contains(&array))
    };
    before[index + 1..].iter().all(|&value| is_harmless(&graph[value])).then_some(())?;
    graph[block].body[index..position - 2].rotate_left(1);
    graph[array].args.push(count);
    Some(array)
}
