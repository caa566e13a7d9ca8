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
        (0..graph[block].body.len()).for_each(|position| _ = allocate_just_before_copy(graph, vm, block, position));
        let mut incoming = graph[block].predecessors.iter().map(|from| newest_at_end[from.index()]);
        let mut newest = incoming.next().flatten().filter(|&first| incoming.all(|other| other == Some(first)));
        for position in 0..graph[block].body.len() {
            let value = graph[block].body[position];
            match graph[value].op {
                Op::New { .. } => {
                    graph[value].op = Op::New { zeroed: !overwritten_words(graph, vm, value, position) };
                    newest = Some(value);
                }
                Op::NewArray { .. } => newest = Some(value),
                Op::Store(access, barriers) if newest == Some(graph[value].args[0]) => {
                    let post = barriers.post && !vm.heap.fresh_objects_need_no_barriers;
                    graph[value].op = Op::Store(access, Barriers { pre: false, post });
                }
                op if op.is_safepoint() => newest = None,
                _ => {}
            }
        }
        newest_at_end[block.index()] = newest;
    }
}

fn overwritten_words(graph: &Graph, vm: &VmDescription, object: Value, position: usize) -> Zeroed {
    let mut words = 0;
    for node in graph[graph[object].block].body[position + 1..].iter().map(|&value| &graph[value]) {
        match node.op {
            Op::Store(access, _)
                if node.args[0] == object && access.is_plain() && !node.args[1..].contains(&object) =>
            {
                let covered: Zeroed = [0, 0, 1, 3][usize::from(vm.objects.scale(access.kind))];
                words |= covered.checked_shl(access.offset as u32 / 4).unwrap_or(0);
            }
            _ if node.state.is_some() || node.args.contains(&object) => break,
            _ => {}
        }
    }
    words
}

/// If the node at this position copies numbers to the start of an array that nothing has seen yet, the allocation moves
/// down to it and learns of the count.
fn allocate_just_before_copy(graph: &mut Graph, vm: &VmDescription, block: Block, position: usize) -> Option<()> {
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
    let distance = before.iter().rev().take(MAX_DISTANCE).position(|&value| is_fit && value == array)?;
    let index = before.len() - 1 - distance;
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
    Some(())
}
