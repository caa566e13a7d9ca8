//! Replaces the range check of an index that follows a loop's counter by checks of its two ends before the loop, and
//! gives a counter that is tested for equality a limit for that. Both are hooks of the copier.
//!
//! The counter moves one way and cannot wrap on any back edge, and a test on the way to the access bounds it. So the
//! index lies between its ends, which are worked out as longs. The new checks may fail for iterations that never run,
//! so they are a speculation, and resume at the loop's entry.

use super::copy::{Branch, Copier, Guard, Hooks};
use crate::analysis::{Direction, Loop, sums};
use crate::builder::{Builder, Simplified};
use crate::ir::*;

/// The checks before the loop cost about as much as this many within it.
const MIN_GAIN: f32 = 3.0;
/// Of an index that follows a counter. Its way then fits a long with room to spare.
const MAX_STEP: i64 = 1 << 16;

pub struct RangeChecks<'a> {
    pub speculations: &'a SpeculationLog,
}

impl Hooks for RangeChecks<'_> {
    fn secure(&mut self, copier: &mut Copier, guard: Guard) -> bool {
        let Some(index) = copier.cfg.loop_of(guard.block) else { return false };
        let old_loop = copier.old_loop(index);
        if old_loop.runs_per_entry(guard.block) < MIN_GAIN {
            return false;
        }
        let Simplified::Open(condition) = copier.build.simplify(guard.condition) else { return false };
        let is_checked = self.check_before_loop(copier, old_loop, condition, guard.trap);
        if is_checked {
            copier.build.assume(condition);
        }
        is_checked
    }

    fn revise_branch(&mut self, copier: &mut Copier, block: Block, branch: &mut Branch) {
        if let Some(index) = copier.cfg.loop_headed_by(block)
            && let Some(ordered) = self.ordered_exit(copier, copier.old_loop(index), branch.condition)
        {
            branch.condition = ordered;
        }
    }
}

impl RangeChecks<'_> {
    fn check_before_loop(&self, copier: &mut Copier, old_loop: Loop, condition: Condition, trap: Trap) -> bool {
        let [position, length] = condition.operands;
        let is_range_check =
            matches!(condition.predicate, Predicate { test: Test::Below | Test::Less, negated: false });
        if !is_range_check || copier.build.ty(length) != Ty::Int || !copier.are_invariant(old_loop.index, &[length]) {
            return false;
        }
        let Some(own) = trap.speculation else { return false };
        let start = copier.loop_start(old_loop.index);
        let site = start.marker.site.at(own);
        let Some(trap) = self.speculations.speculate(site, SpeculationKind::IndexRanges, Reason::Constraint) else {
            return false;
        };
        let Some(position) = BoundedIndex::of(copier, old_loop, position) else { return false };
        copier.build.in_dominator(start.preheader, |build| {
            let length = build.widen(length);
            let Ends { lowest, highest } = position.ends(build);
            let is_negative = build.is_negative(lowest);
            build.try_guard(!is_negative, trap, start.marker.state)
                && build.try_guard(Test::Less.of(highest, length), trap, start.marker.state)
        })
    }

    /// A loop that counts up by one until it equals a limit goes on while it is less, if it does not start beyond that.
    fn ordered_exit(&self, copier: &mut Copier, old_loop: Loop, condition: Condition) -> Option<Condition> {
        let Predicate { test: Test::Equal, negated } = condition.predicate else { return None };
        let (when_equal, _) = old_loop.graph[old_loop.header].successors[usize::from(negated)];
        for &phi in old_loop.phis() {
            let Some(variable) = old_loop.induction_variable(phi) else { continue };
            if variable.step != Some(1) {
                continue;
            }
            let counter = copier.value(phi);
            let limit = match condition.operands {
                [a, b] if a == counter => b,
                [a, b] if b == counter => a,
                _ => continue,
            };
            let first = copier.value(variable.start);
            if old_loop.contains(when_equal) || !copier.are_invariant(old_loop.index, &[limit]) {
                return None;
            }
            let start = copier.loop_start(old_loop.index);
            let kind = SpeculationKind::StartsBeforeLimit;
            let trap = self.speculations.speculate(start.marker.site, kind, Reason::Constraint)?;
            let starts_beyond = Test::Less.of(limit, first);
            if !copier.build.in_dominator(start.preheader, |it| it.try_guard(!starts_beyond, trap, start.marker.state))
            {
                return None;
            }
            return Some(Test::Less.of(counter, limit).negated_if(!negated));
        }
        None
    }
}

/// A phi that moves one way, and is known here not to have passed a limit. The values are of the new graph.
struct BoundedCounter {
    start: Value,
    direction: Direction,
    limit: Value,
    reaches_limit: bool,
}

/// An induction variable that moves in step with a counter.
struct Follower {
    start: Value,
    step: i64,
    counter_step: i64,
}

/// A counter or its follower, plus an invariant.
struct BoundedIndex {
    counter: BoundedCounter,
    follower: Option<Follower>,
    addend: Option<Value>,
}

/// As longs.
struct Ends {
    lowest: Value,
    highest: Value,
}

impl BoundedCounter {
    /// For an old phi. Each test of it in the loop suggests a limit, and the builder says whether that holds here.
    fn of(copier: &mut Copier, old_loop: Loop, phi: Value) -> Option<Self> {
        let direction = old_loop.direction(phi)?;
        let counter = copier.value(phi);
        for value in old_loop.nodes() {
            let test = &old_loop.graph[value];
            let Some(Predicate { test: Test::Less, .. }) = test.op.predicate() else { continue };
            let other = match test.args[..2] {
                [a, b] if a == phi => b,
                [a, b] if b == phi => a,
                _ => continue,
            };
            let Some(limit) = copier.copy_of(other) else { continue };
            if !copier.are_invariant(old_loop.index, &[limit]) {
                continue;
            }
            let [low, high] = if direction == Direction::Up { [counter, limit] } else { [limit, counter] };
            let reaches_limit = copier.build.decide(Test::Less.of(low, high)) != Some(true);
            let may_be_past_limit = copier.build.decide(Test::Less.of(high, low)) != Some(false);
            if !may_be_past_limit {
                let start = copier.value(old_loop.graph[phi].args[0]);
                return Some(Self { start, direction, limit, reaches_limit });
            }
        }
        None
    }

    /// As a long: the furthest value that it may have here.
    fn furthest(&self, build: &mut Builder) -> Value {
        let limit = build.widen(self.limit);
        let towards_start = if self.direction == Direction::Up { -1 } else { 1 };
        build.binary_by(Binary::Add, limit, if self.reaches_limit { 0 } else { towards_start })
    }
}

impl BoundedIndex {
    /// For a value of the new graph.
    fn of(copier: &mut Copier, old_loop: Loop, index: Value) -> Option<Self> {
        for sum in sums(&copier.build.graph, index) {
            if copier.are_invariant(old_loop.index, sum.addend.as_slice())
                && let Some(&phi) = old_loop.phis().iter().find(|&&phi| copier.value(phi) == sum.base)
                && let Some(bounded) = Self::of_phi(copier, old_loop, phi, sum.addend)
            {
                return Some(bounded);
            }
        }
        None
    }

    fn of_phi(copier: &mut Copier, old_loop: Loop, phi: Value, addend: Option<Value>) -> Option<Self> {
        if let Some(counter) = BoundedCounter::of(copier, old_loop, phi) {
            return Some(Self { counter, follower: None, addend });
        }
        let variable = old_loop.induction_variable(phi)?;
        let step = variable.step.filter(|step| step.abs() <= MAX_STEP)?;
        let start = copier.value(variable.start);
        for &other in old_loop.phis() {
            if let Some(other_variable) = old_loop.induction_variable(other)
                && let Some(counter_step) = other_variable.step
                && let Some(counter) = BoundedCounter::of(copier, old_loop, other)
            {
                return Some(Self { counter, follower: Some(Follower { start, step, counter_step }), addend });
            }
        }
        None
    }

    fn ends(&self, build: &mut Builder) -> Ends {
        let mut addend = build.long(0);
        if let Some(int) = self.addend {
            addend = build.widen(int);
        }
        let mut first = build.widen(self.counter.start);
        let mut last = self.counter.furthest(build);
        let mut rises = self.counter.direction == Direction::Up;
        if let Some(follower) = &self.follower {
            let start = build.widen(follower.start);
            let distance = build.binary(Binary::Sub, last, first);
            let steps_taken = build.binary_by(Binary::Div, distance, follower.counter_step);
            let way = build.binary_by(Binary::Mul, steps_taken, follower.step);
            first = start;
            last = build.binary(Binary::Add, start, way);
            rises = follower.step > 0;
        }
        let lowest = build.binary(Binary::Add, if rises { first } else { last }, addend);
        let highest = build.binary(Binary::Add, if rises { last } else { first }, addend);
        Ends { lowest, highest }
    }
}
