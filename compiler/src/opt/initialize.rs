//! Makes the first stores into a new object cheap. Until the next safepoint the collector has not seen the object, so
//! they need no barriers; and a field that is written before anything can look at it need not be zeroed. Nor need
//! the elements that a copy fills. No copy through the builder may follow, since that takes new memory to be zero.
//!
//! Nothing can look before a node that has a state or takes the object. An allocation moves down only past nodes that
//! write nothing, so its state stays good, and past no read that it would outdate. Its success bounds its length, so it
//! passes nothing whose safety may rest on a range either.

use crate::facts::{Kind, VmDescription};
use crate::ir::*;

/// In nodes, from an array's allocation to the copy that fills it.
const MAX_DISTANCE: usize = 32;
/// The bytes that each bit of [`Zeroed`] stands for.
const WORD_SIZE: u32 = 4;

/// An object of which some part is written in place of being zeroed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unzeroed {
    /// The position in the block of the last node that does so.
    last_write: usize,
    object: Value,
}

pub fn simplify_initialization(graph: &mut Graph, vm: &VmDescription) {
    let cfg = Cfg::new(graph);
    let mut newest_at_end: Vec<Option<Value>> = vec![None; graph.blocks.len()];
    for &block in &cfg.order {
        spare_zeroing(graph, vm, block);
        // A back edge has none yet, so no object is new at a loop's header.
        let mut incoming = graph[block].predecessors.iter().map(|from| newest_at_end[from.index()]);
        let first = incoming.next().flatten();
        let newest = if incoming.all(|other| other == first) { first } else { None };
        newest_at_end[block.index()] = mark_stores_into_newest(graph, block, newest);
    }
}

/// `newest` is the latest allocation, if there has been no safepoint since. Returns that for the block's end.
fn mark_stores_into_newest(graph: &mut Graph, block: Block, mut newest: Option<Value>) -> Option<Value> {
    for position in 0..graph[block].body.len() {
        let value = graph[block].body[position];
        match graph[value].op {
            op if op.is_allocation() => newest = Some(value),
            op if op.is_safepoint() => newest = None,
            Op::Store(access, facts) if newest == Some(graph[value].args[0]) => {
                graph[value].op = Op::Store(access, StoreFacts { object_is_new: true, ..facts });
            }
            _ => {}
        }
    }
    newest
}

fn spare_zeroing(graph: &mut Graph, vm: &VmDescription, block: Block) {
    let mut unzeroed = Vec::new();
    for position in 0..graph[block].body.len() {
        unzeroed.extend(spare_copied_elements(graph, vm, block, position));
    }
    for position in 0..graph[block].body.len() {
        unzeroed.extend(spare_written_fields(graph, vm, block, position));
    }
    // The allocation's own fence comes too early for those writes, and another thread must not see garbage.
    unzeroed.sort_unstable();
    for Unzeroed { last_write, object } in unzeroed.into_iter().rev() {
        let fence = graph.add_node(block, Op::ConstructorFence, Ty::Void, &[object]);
        graph[block].body.insert(last_write + 1, fence);
    }
}

/// If the node at this position allocates an instance, it learns which words are written before anything can look.
fn spare_written_fields(graph: &mut Graph, vm: &VmDescription, block: Block, position: usize) -> Option<Unzeroed> {
    let object = graph[block].body[position];
    let Op::New { .. } = graph[object].op else { return None };
    let mut written: Zeroed = 0;
    let mut last_write = position;
    for (index, &value) in graph[block].body.iter().enumerate().skip(position + 1) {
        let node = &graph[value];
        match node.op {
            Op::Store(access, _)
                if node.args[0] == object && access.is_plain() && !node.args[1..].contains(&object) =>
            {
                written |= whole_words(vm, access);
                last_write = index;
            }
            Op::ConstructorFence => {}
            _ if node.state.is_some() || node.args.contains(&object) => break,
            _ => {}
        }
    }
    graph[object].op = Op::New { zeroed: !written };
    if written == 0 { None } else { Some(Unzeroed { last_write, object }) }
}

/// The words of which a store covers every byte.
fn whole_words(vm: &VmDescription, access: Access) -> Zeroed {
    let size: u32 = 1 << vm.objects.scale(access.kind);
    let words: Zeroed = (1 << (size / WORD_SIZE)) - 1;
    words.checked_shl(access.offset as u32 / WORD_SIZE).unwrap_or(0)
}

/// If the node at this position copies numbers to the start of an array that nothing has seen yet, the allocation moves
/// down to it and learns of the count.
fn spare_copied_elements(graph: &mut Graph, vm: &VmDescription, block: Block, position: usize) -> Option<Unzeroed> {
    let [ref before @ .., from, to, copy] = graph[block].body[..=position] else { return None };
    let Op::Leaf { target: Routine::Vm(_), effect: Effect::Writes(Alias::Element(kind)) } = graph[copy].op else {
        return None;
    };
    let start = Access::at(kind, Alias::Element(kind), vm.objects.elements(kind));
    if kind == Kind::Object || graph[copy].args[..2] != [from, to] || graph[to].op != Op::Address(start) {
        return None;
    }
    let array = graph[to].args[0];
    if !matches!(graph[array].op, Op::NewArray { .. }) || graph[from].args[0] == array {
        return None;
    }
    let allocated_at = position_if_movable_to_end(graph, before, array)?;
    let end = before.len();
    let count = graph[copy].args[2];
    graph[block].body[allocated_at..end].rotate_left(1);
    graph[array].args.push(count);
    Some(Unzeroed { last_write: position, object: array })
}

fn position_if_movable_to_end(graph: &Graph, nodes: &[Value], array: Value) -> Option<usize> {
    let mut distance = 0;
    for (position, &value) in nodes.iter().enumerate().rev() {
        if value == array {
            return Some(position);
        }
        if graph[value].op.weight() > 0 {
            distance += 1;
        }
        if distance == MAX_DISTANCE || !may_move_past(graph, array, &graph[value]) {
            return None;
        }
    }
    None
}

fn may_move_past(graph: &Graph, array: Value, node: &Node) -> bool {
    node.op.writes().is_none()
        && !node.op.is_safepoint()
        && node.ty != Ty::Raw
        && !node.op.may_rest_on_range()
        && !graph[array].op.outdates_result_of(node.op)
        && !node.args.contains(&array)
        && node.state.is_none_or(|state| !graph.state_values(state).contains(&array))
}
