//! Keeps a lock that would be released and at once taken again, within one block.
//!
//! A program cannot count on another thread getting in between. No state lies there, so nothing can throw, wait or
//! deoptimise while the lock is held longer than the bytecode says.

use crate::ir::*;

pub fn coarsen(graph: &mut Graph) {
    for block in (0..graph.blocks.len()).map(Block::new) {
        let mut body: Vec<Value> = Vec::with_capacity(graph[block].body.len());
        // Where in `body` the latest unlock is, while no state has said that the lock is free.
        let mut released: Option<usize> = None;
        for &value in &graph[block].body {
            let node = &graph[value];
            if let Some(position) = released
                && takes_again(node, &graph[body[position]])
            {
                body.remove(position);
                released = None;
                continue;
            }
            if matches!(node.op, Op::Unlock(_)) {
                released = Some(body.len());
            } else if node.state.is_some() {
                released = None;
            }
            body.push(value);
        }
        graph[block].body = body;
    }
}

/// The same object must be locked with the same box.
fn takes_again(node: &Node, unlock: &Node) -> bool {
    let Op::Lock(index) = node.op else { return false };
    unlock.op == Op::Unlock(index) && unlock.args == node.args
}
