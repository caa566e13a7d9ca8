//! Takes a path straight past a branch whose outcome it knows, where paths meet only to be parted again.
//!
//! The block holds nothing but the branch, so a copy repeats no effect. The builder decides the branch from what is
//! known on that one path.

use super::copy::{Copier, IncomingEdge};
use crate::ir::*;

/// Each later merge has to ask which copy of a threaded block's phis it gets.
const MAX_PHIS: usize = 48;

/// The blocks that only test a phi that may settle the test, and those that go on to test it again. Sorted.
pub fn threadable_blocks(graph: &Graph, cfg: &Cfg) -> Vec<Block> {
    let tested = |block: Block| match graph[block].body.iter().find(|&&value| graph[value].op.weight() > 0) {
        Some(&first) if matches!(graph[first].op, Op::If(_)) && cfg.loop_headed_by(block).is_none() => {
            &graph[first].args[..]
        }
        _ => &[],
    };
    let is_telling = |phi: Value| {
        let says_more = |&value: &Value| graph.is_constant(value) || graph[value].stamp != graph[phi].stamp;
        graph[phi].args.iter().any(says_more)
    };
    let tests_own_phi =
        |&block: &Block| tested(block).iter().any(|&it| graph[block].phis.contains(&it) && is_telling(it));
    let mut merges: Vec<Block> = cfg.order.iter().copied().filter(tests_own_phi).collect();
    merges.sort_by(|&a, &b| cfg.frequency(b).total_cmp(&cfg.frequency(a)));
    let (mut blocks, mut phis) = (Vec::new(), 0);
    for merge in merges {
        phis += graph[merge].phis.len();
        let mut work = Vec::from_iter((phis <= MAX_PHIS).then_some(merge));
        while let Some(block) = work.pop() {
            blocks.push(block);
            let tests_again = |&next: &Block| tested(next).iter().any(|used| graph[merge].phis.contains(used));
            work.extend(graph.successors(block).filter(tests_again));
        }
    }
    blocks.sort_unstable();
    blocks
}

impl Copier<'_> {
    /// Leaves the other paths waiting at the block.
    pub fn thread(&mut self, block: Block) {
        let (old, mut undecided) = (self.old, Vec::new());
        let branch = &old[old.terminator(block)];
        let predicate = branch.op.predicate().expect("the block only branches");
        for incoming in std::mem::take(&mut self.incoming[block.index()]) {
            let (source, carried) = (incoming.source, incoming.carried.clone());
            self.incoming[block.index()].push(incoming);
            let phis = self.arrive(block).expect("there is a path");
            old[block].phis.iter().zip(phis).for_each(|(&phi, args)| self.bind(phi, args[0]));
            let condition = predicate.on(&[0, 1].map(|index| self.value(branch.args[index])));
            if self.build.decide(condition).is_some() {
                self.copy_body(block);
            } else {
                undecided.extend(self.build.leave().map(|edge| IncomingEdge { edge, source, carried }));
            }
        }
        self.incoming[block.index()] = undecided;
    }
}
