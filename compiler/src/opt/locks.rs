//! Keeps a lock that would be released and at once taken again.
//!
//! A program cannot count on another thread getting in between. No state lies there, so nothing can throw, wait or
//! deoptimise while the lock is held longer than the bytecode says.

use crate::ir::*;

pub fn coarsen(graph: &mut Graph) {
    for block in (0..graph.blocks.len()).map(Block::new) {
        let mut body = Vec::with_capacity(graph[block].body.len());
        // Where in `body` the latest unlock is, while no state has said that the lock is free.
        let mut released: Option<usize> = None;
        for value in std::mem::take(&mut graph[block].body) {
            let node = &graph[value];
            if let (Op::Lock(index), Some(position)) = (node.op, released)
                && let Node { op, args, .. } = &graph[body[position]]
                && (*op, args) == (Op::Unlock(index), &node.args)
            {
                body.remove(position);
                released = None;
                continue;
            }
            match node.op {
                Op::Unlock(_) => released = Some(body.len()),
                _ if node.state.is_some() => released = None,
                _ => {}
            }
            body.push(value);
        }
        graph[block].body = body;
    }
}
