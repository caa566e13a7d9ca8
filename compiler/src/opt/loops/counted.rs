//! Loops whose header tests an int that moves by a constant step, and cannot wrap, against an invariant limit.

use super::Candidate;
use crate::builder::Builder;
use crate::ir::*;
use crate::opt::range_checks::{is_step, only_step};

#[derive(Clone, Copy)]
pub struct Counted {
    pub counter: Value,
    /// Among the header's phis.
    pub position: usize,
    pub step: i64,
    pub limit: Value,
    pub reaches_limit: bool,
}

impl Counted {
    pub(super) fn of(it: &Candidate) -> Option<Self> {
        let stays = |way: usize| it.cfg.loop_of(it.graph[it.header].successors[way].0) == Some(it.index);
        Self::tested_by(it.graph, it.header, stays, |value| it.is_invariant(value))
    }

    /// `stays` tells whether the header's successor of that index is in the loop.
    pub fn tested_by(
        graph: &Graph,
        header: Block,
        stays: impl Fn(usize) -> bool,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<Self> {
        let test = &graph[graph.terminator(header)];
        let Op::If(Predicate { test: Test::Less, negated }) = test.op else { return None };
        let [first_stays, second_stays] = [0, 1].map(stays);
        if first_stays == second_stays {
            return None;
        }
        // The loop goes on while `low < high`, or `low <= high` if it reaches the limit.
        let reaches_limit = negated == first_stays;
        let (low, high) = if reaches_limit { (test.args[1], test.args[0]) } else { (test.args[0], test.args[1]) };
        [(low, high, true), (high, low, false)].into_iter().find_map(|(counter, limit, rises)| {
            let position = graph[header].phis.iter().position(|&phi| phi == counter)?;
            let step = only_step(graph, counter)?;
            // As in `n-- > 0`, the step may come before the test. If it is taken, there was room for it.
            let has_room = step == if rises { 1 } else { -1 } && !reaches_limit;
            let never_wraps = graph[counter].args[1..].iter().all(|&next| is_step(graph, counter, next, rises));
            let is_counter = (has_room || never_wraps) && is_invariant(limit);
            is_counter.then_some(Self { counter, position, step, limit, reaches_limit })
        })
    }

    pub fn max_trip_count(&self, graph: &Graph) -> i64 {
        let (start, limit) = (graph[graph[self.counter].args[0]].stamp, graph[self.limit].stamp);
        let distance = if self.step > 0 { limit.high - start.low } else { start.high - limit.low };
        distance / self.step.abs() + 1
    }

    /// As a long: the first value that the counter does not get to.
    pub fn end(&self, build: &mut Builder, limit: Value) -> Value {
        let limit = build.widen(limit);
        build.binary_by(Binary::Add, limit, if self.reaches_limit { self.step.signum() } else { 0 })
    }

    /// While the counter is short of this int, at least that many iterations are left, which is more than one.
    pub fn bound_for(&self, build: &mut Builder, limit: Value, trip_count: u32) -> Value {
        let end = self.end(build, limit);
        let bound = build.binary_by(Binary::Sub, end, i64::from(trip_count - 1) * self.step);
        let edge = build.long(if self.step > 0 { i32::MIN } else { i32::MAX }.into());
        let bound = if self.step > 0 { build.maximum(bound, edge) } else { build.minimum(bound, edge) };
        build.unary(Unary::Convert, Ty::Int, bound)
    }

    pub fn is_short_of(&self, counter: Value, bound: Value) -> Condition {
        if self.step > 0 { Test::Less.of(counter, bound) } else { Test::Less.of(bound, counter) }
    }
}
