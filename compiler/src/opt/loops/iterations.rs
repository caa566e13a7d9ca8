//! The parts from which a reshaped loop is put together: one iteration, a whole copy, and a main loop with any body.
//!
//! The old loop must be an innermost one with one back edge. A list of values has one for each phi of its header.

use super::bounds;
use crate::analysis::{Counted, Loop};
use crate::ir::*;
use crate::opt::copy::{Branch, Copier, Hooks};

/// How a copy differs from the old loop.
#[derive(Clone, Copy, Default)]
pub struct CopyOptions {
    /// The header's test is known to go on with the loop.
    pub goes_on: bool,
    /// The probability that it does, if that is no longer the old one.
    pub staying: Option<f32>,
    pub drops_poll: bool,
}

struct Iteration<'a> {
    old_loop: Loop<'a>,
    options: CopyOptions,
}

impl Hooks for Iteration<'_> {
    fn revise_branch(&mut self, _: &mut Copier, block: Block, branch: &mut Branch) {
        if block != self.old_loop.header {
            return;
        }
        let (first, _) = self.old_loop.graph[block].successors[0];
        let first_stays = self.old_loop.contains(first);
        if self.options.goes_on {
            branch.outcome = Some(first_stays);
        }
        if let Some(staying) = self.options.staying {
            branch.probability = if first_stays { staying } else { 1.0 - staying };
        }
    }

    /// Only the poll that closes the loop. A way out may follow any other, and an outer loop count on that.
    fn drops_poll(&self, poll: &Node) -> bool {
        if !self.options.drops_poll {
            return false;
        }
        let mut block = poll.block;
        while let [(next, _)] = self.old_loop.graph[block].successors[..] {
            if next == self.old_loop.header {
                return true;
            }
            block = next;
        }
        false
    }

    fn cuts_back_edges(&self) -> bool {
        true
    }
}

/// Copies one iteration from these values. Goes on at its end and returns the next ones, if any path gets there.
pub fn copy_iteration(copier: &mut Copier, index: usize, values: &[Value], options: CopyOptions) -> Option<Vec<Value>> {
    let old_loop = copier.old_loop(index);
    for (&phi, &value) in old_loop.phis().iter().zip(values) {
        copier.define(phi, value);
    }
    let mut hooks = Iteration { old_loop, options };
    copier.copy_body(old_loop.header, &mut hooks);
    for &block in &old_loop.blocks()[1..] {
        copier.copy_block(block, &mut hooks);
    }
    arrive_at_header(copier, old_loop.header)
}

/// Goes on with the one path that waits at the header, if there is one, and returns the values that it brings.
pub fn arrive_at_header(copier: &mut Copier, header: Block) -> Option<Vec<Value>> {
    let phi_args = copier.arrive(header)?;
    Some(phi_args.iter().map(|args| args[0]).collect())
}

/// Copies the whole loop. Its ways out then wait at the old loop's exits.
pub fn copy_loop(copier: &mut Copier, index: usize, start: &[Value], options: CopyOptions) {
    if copier.build.is_dead() {
        return;
    }
    let header = copier.open_header(index);
    let phis = open_phis(copier, index, start);
    copier.build.graph[header].heads_short_loop = options.drops_poll;
    if let Some(next) = copy_iteration(copier, index, &phis, options) {
        copier.build.close_loop(header, &next);
    }
}

/// Repeats `body` while the counter is short of the bound, and goes on with the values that the phis then have.
/// `staying` is the probability of each repetition.
pub fn main_loop<'a>(
    copier: &mut Copier<'a>,
    index: usize,
    counted: &Counted,
    start: &[Value],
    bound: Value,
    staying: f32,
    body: impl FnOnce(&mut Copier<'a>, &[Value]) -> Option<Vec<Value>>,
) -> Vec<Value> {
    let header = copier.open_header(index);
    let phis = open_phis(copier, index, start);
    let done = copier.build.continue_if(bounds::is_short_of(counted, phis[counted.position], bound), staying);
    if !copier.build.is_dead()
        && let Some(next) = body(copier, &phis)
    {
        copier.build.close_loop(header, &next);
    }
    copier.build.resume_if_any(done);
    phis
}

fn open_phis(copier: &mut Copier, index: usize, start: &[Value]) -> Vec<Value> {
    let phis = copier.old_loop(index).phis();
    phis.iter().zip(start).map(|(&phi, &start)| copier.open_phi(phi, start)).collect()
}
