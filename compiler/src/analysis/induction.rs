//! The phis of a loop that move in steps. There are three questions, and a pass asks the weakest that will do.
//!
//! | Question | What is then known of the phi | May it wrap? |
//! |---|---|---|
//! | [`Loop::induction_variable`] | each iteration adds the same invariant to it | yes |
//! | [`Loop::direction`] | each iteration adds some constant to it, and all have one sign | no |
//! | [`Loop::counted`] | both, and the header leaves the loop when it gets to an invariant limit | no |
//!
//! That a sum does not wrap is read from its stamp: the builder gives one that may wrap the whole range of its type.

use smallvec::{SmallVec, smallvec};

use super::loops::Loop;
use crate::ir::*;

/// An int or long that is `start + n * stride` in iteration `n`, in wrapping arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InductionVariable {
    pub phi: Value,
    pub start: Value,
    pub stride: Value,
    /// The stride, if that is a constant int other than zero.
    pub step: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Up,
    Down,
}

impl Direction {
    fn of(step: i64) -> Self {
        if step > 0 { Self::Up } else { Self::Down }
    }
}

/// The header's test of an int that moves by a constant step, and never wraps. The loop may have other exits too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counted {
    pub counter: Value,
    /// Among the header's phis.
    pub position: usize,
    pub start: Value,
    pub step: i64,
    pub limit: Value,
    /// The loop still goes on when the counter equals the limit.
    pub reaches_limit: bool,
}

impl Counted {
    pub fn direction(&self) -> Direction {
        Direction::of(self.step)
    }

    /// At least as many as the loop can have.
    pub fn max_trip_count(&self, graph: &Graph) -> i64 {
        let start = graph[self.start].stamp;
        let limit = graph[self.limit].stamp;
        let distance = match self.direction() {
            Direction::Up => limit.high - start.low,
            Direction::Down => start.high - limit.low,
        };
        distance / self.step.abs() + 1
    }
}

/// A value as `base + addend`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sum {
    pub base: Value,
    pub addend: Option<Value>,
}

/// The ways to read a value as a sum, for finding an index that is an induction variable plus an invariant.
pub fn sums(graph: &Graph, value: Value) -> SmallVec<[Sum; 3]> {
    let mut sums = smallvec![Sum { base: value, addend: None }];
    if let (Op::Binary(Binary::Add), &[a, b]) = (graph[value].op, &graph[value].args[..]) {
        sums.push(Sum { base: a, addend: Some(b) });
        sums.push(Sum { base: b, addend: Some(a) });
    }
    sums
}

impl Loop<'_> {
    /// `None` also for a value that is no phi of the header.
    pub fn induction_variable(self, phi: Value) -> Option<InductionVariable> {
        let node = &self.graph[phi];
        if node.op != Op::Phi || node.block != self.header || !matches!(node.ty, Ty::Int | Ty::Long) {
            return None;
        }
        let stride = addend(self.graph, phi, node.args[1])?;
        let is_uniform = node.args[2..].iter().all(|&next| addend(self.graph, phi, next) == Some(stride));
        if !is_uniform || !self.is_invariant(stride) {
            return None;
        }
        Some(InductionVariable { phi, start: node.args[0], stride, step: as_step(self.graph, stride) })
    }

    /// The way in which an int phi of the header moves on every back edge, without ever wrapping.
    pub fn direction(self, phi: Value) -> Option<Direction> {
        match self.exit_test() {
            Some(test) if test.counter == phi => Some(test.direction()),
            _ => direction_by_stamps(self.graph, phi),
        }
    }

    pub fn counted(self) -> Option<Counted> {
        self.exit_test().filter(|test| self.is_invariant(test.limit))
    }

    /// As [`Self::counted`], but the limit may vary.
    fn exit_test(self) -> Option<Counted> {
        let test = &self.graph[self.graph.terminator(self.header)];
        let Op::If(Predicate { test: Test::Less, negated }) = test.op else { return None };
        let successors = &self.graph[self.header].successors;
        let first_stays = self.contains(successors[0].0);
        if first_stays == self.contains(successors[1].0) {
            return None;
        }
        // The loop goes on while `low < high`, or while `low <= high` if it reaches the limit.
        let reaches_limit = negated == first_stays;
        let low = test.args[usize::from(reaches_limit)];
        let high = test.args[usize::from(!reaches_limit)];
        self.as_counter(low, Direction::Up, high, reaches_limit)
            .or_else(|| self.as_counter(high, Direction::Down, low, reaches_limit))
    }

    fn as_counter(self, counter: Value, direction: Direction, limit: Value, reaches_limit: bool) -> Option<Counted> {
        let variable = self.induction_variable(counter)?;
        let step = variable.step?;
        // As in `n-- > 0`, the sum may come before the test, and wrap. But it gets to the back edge only if the counter
        // was short of the limit, and so had room for a step of one.
        let has_room = step.abs() == 1 && !reaches_limit;
        let never_wraps = has_room || direction_by_stamps(self.graph, counter).is_some();
        if Direction::of(step) != direction || !never_wraps {
            return None;
        }
        let position = self.phis().iter().position(|&phi| phi == counter)?;
        Some(Counted { counter, position, start: variable.start, step, limit, reaches_limit })
    }
}

/// What `next` adds to the phi.
fn addend(graph: &Graph, phi: Value, next: Value) -> Option<Value> {
    sums(graph, next).into_iter().find(|sum| sum.base == phi)?.addend
}

/// Other passes may have left a sum with zero, which is no step.
fn as_step(graph: &Graph, stride: Value) -> Option<i64> {
    graph.bits(stride).filter(|&step| step != 0 && graph[stride].ty == Ty::Int)
}

fn direction_by_stamps(graph: &Graph, phi: Value) -> Option<Direction> {
    let mut common = None;
    for &next in &graph[phi].args[1..] {
        let direction = Direction::of(as_step(graph, addend(graph, phi, next)?)?);
        let may_wrap = graph[next].stamp == Stamp::any(Ty::Int);
        if may_wrap || common.is_some_and(|common| common != direction) {
            return None;
        }
        common = Some(direction);
    }
    common
}
