//! Makes the first stores into a new object cheap. Until the next safepoint the collector has not seen the object, so
//! they need no barriers; and a field that is written before anything can look at it need not be zeroed.

use crate::facts::VmDescription;
use crate::ir::*;

pub fn simplify_initialization(graph: &mut Graph, vm: &VmDescription) {
    let cfg = Cfg::new(graph);
    let mut newest_at_end: Vec<Option<Value>> = vec![None; graph.blocks.len()];
    for &block in &cfg.order {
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
                    let after = barriers.after && !vm.heap.fresh_objects_need_no_barriers;
                    graph[value].op = Op::Store(access, Barriers { before: false, after });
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
