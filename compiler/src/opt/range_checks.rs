//! Replaces the range check of an index that follows a loop's counter by checks of its two ends before the loop, and
//! gives a counter that is tested for equality a limit for that.
//!
//! The counter moves one way and cannot wrap on any back edge, and a test on the way to the access bounds it. So the
//! index lies between its ends, which are worked out as longs. The new checks may fail for iterations that never run, so
//! they are a speculation, and resume at the loop's entry.

use super::copy::Copier;
use super::licm::guard_unless_hopeless;
use super::loops::Counted;
use crate::builder::Builder;
use crate::ir::*;

/// The checks before the loop cost about as much as this many within it.
const MIN_GAIN: f32 = 3.0;
/// Of an index that follows a counter. Its way then fits a long with room to spare.
const MAX_STEP: i64 = 1 << 16;

/// A phi that moves one way, and is known here not to have passed a limit. The values are of the new graph.
struct Counter {
    start: Value,
    rises: bool,
    limit: Value,
    reaches_limit: bool,
}

/// The values that a phi takes.
enum InductionVariable {
    Counts(Counter),
    /// It starts at this value and has the first step, for each second one of the counter.
    Follows(Counter, Value, [i64; 2]),
}

impl Counter {
    /// As longs: its first value, and the furthest that it may have here.
    fn span(&self, build: &mut Builder) -> [Value; 2] {
        let (start, limit) = (build.widen(self.start), build.widen(self.limit));
        let towards_start = if self.rises { -1 } else { 1 };
        [start, build.binary_by(Binary::Add, limit, if self.reaches_limit { 0 } else { towards_start })]
    }
}

impl InductionVariable {
    /// As longs, the lowest and the highest.
    fn ends(&self, build: &mut Builder) -> [Value; 2] {
        let ([first, last], rises) = match *self {
            InductionVariable::Counts(ref counter) => (counter.span(build), counter.rises),
            InductionVariable::Follows(ref counter, start, [step, counter_step]) => {
                let ([from, to], start) = (counter.span(build), build.widen(start));
                let distance = build.binary(Binary::Sub, to, from);
                let trip_count = build.binary_by(Binary::Div, distance, counter_step);
                let way = build.binary_by(Binary::Mul, trip_count, step);
                ([start, build.binary(Binary::Add, start, way)], step > 0)
            }
        };
        if rises { [first, last] } else { [last, first] }
    }
}

impl Copier<'_> {
    pub fn check_range_before_loop(
        &mut self,
        speculations: &SpeculationLog,
        guard: &Node,
        condition: Condition,
        trap: Trap,
    ) -> bool {
        let Some(index) = self.cfg.loop_of(guard.block) else { return false };
        let ([position, length], entry) = (condition.operands, self.loops.entry(index));
        let speculation = trap.speculation.and_then(|own| {
            speculations.speculate(entry.site.at(own), SpeculationKind::IndexRanges, Reason::Constraint)
        });
        let is_candidate = [Test::Below, Test::Less].iter().any(|test| condition == test.of(position, length))
            && self.build.ty(length) == Ty::Int
            && self.is_invariant(index, &[length])
            && self.gain(guard.block, index) >= MIN_GAIN;
        let Some(trap) = speculation.filter(|_| is_candidate) else { return false };
        let node = &self.build.graph[position];
        let mut sums = vec![(position, None)];
        if node.op == Op::Binary(Binary::Add) {
            sums.extend([(node.args[0], Some(node.args[1])), (node.args[1], Some(node.args[0]))]);
        }
        sums.retain(|(_, offset)| self.is_invariant(index, offset.as_slice()));
        let induction_variable = |(phi, offset)| Some((self.induction_variable(index, phi)?, offset));
        let Some((induction_variable, offset)) = sums.into_iter().find_map(induction_variable) else { return false };
        self.build.in_dominator(entry.preheader, |build| {
            let (length, offset) = (build.widen(length), offset.map_or(build.long(0), |offset| build.widen(offset)));
            let [low, high] = induction_variable.ends(build).map(|end| build.binary(Binary::Add, end, offset));
            let conditions = [!build.is_negative(low), Test::Less.of(high, length)];
            conditions.into_iter().all(|condition| guard_unless_hopeless(build, condition, trap, entry.state))
        })
    }

    /// A loop that counts up by one until it equals a limit goes on while it is less, if it does not start beyond that.
    pub fn ordered_exit(&mut self, header: Block, condition: Condition) -> Option<Condition> {
        let (old, speculations, index) = (self.old, self.speculations?, self.cfg.loop_headed_by(header)?);
        let Predicate { test: Test::Equal, negated } = condition.predicate else { return None };
        let when_equal = old[header].successors[usize::from(negated)].0;
        let counters = old[header].phis.iter().copied().filter(|&phi| only_step(old, phi) == Some(1));
        let (phi, side) = counters.into_iter().find_map(|phi| {
            let copy = self.copy_of(phi)?;
            Some((phi, condition.operands.iter().position(|&operand| operand == copy)?))
        })?;
        let (counter, limit) = (condition.operands[side], condition.operands[1 - side]);
        let (start, entry) = (self.value(old[phi].args[0]), self.loops.entry(index));
        let trap = speculations.speculate(entry.site, SpeculationKind::StartsBeforeLimit, Reason::Constraint)?;
        let is_ordered = !self.cfg.is_in_loop(when_equal, index)
            && self.is_invariant(index, &[limit])
            && self.build.in_dominator(entry.preheader, |build| {
                guard_unless_hopeless(build, !Test::Less.of(limit, start), trap, entry.state)
            });
        is_ordered.then(|| Test::Less.of(counter, limit).negated_if(!negated))
    }

    fn induction_variable(&mut self, index: usize, value: Value) -> Option<InductionVariable> {
        let (old, phis) = (self.old, &self.old[self.cfg.loops[index].header].phis);
        let &phi = phis.iter().find(|&&phi| self.copy_of(phi) == Some(value))?;
        if let Some(counter) = self.counter(index, phi) {
            return Some(InductionVariable::Counts(counter));
        }
        let (step, start) = (only_step(old, phi).filter(|step| step.abs() <= MAX_STEP)?, self.value(old[phi].args[0]));
        phis.iter().find_map(|&other| {
            let steps = [step, only_step(old, other)?];
            Some(InductionVariable::Follows(self.counter(index, other)?, start, steps))
        })
    }

    fn counter(&mut self, index: usize, phi: Value) -> Option<Counter> {
        let (old, found, value) = (self.old, &self.cfg.loops[index], self.copy_of(phi)?);
        let stays = |way: usize| self.cfg.is_in_loop(old[found.header].successors[way].0, index);
        let counted = Counted::tested_by(old, found.header, stays, |_| true);
        let counted = counted.filter(|counted| counted.counter == phi);
        let goes = |up| {
            counted.is_some_and(|counted| (counted.step > 0) == up)
                || old[phi].args[1..].iter().all(|&next| is_step(old, phi, next, up))
        };
        let rises = [true, false].into_iter().find(|&up| goes(up))?;
        let nodes = found.blocks.iter().flat_map(|&block| &old[block].body).map(|&value| &old[value]);
        let tests = nodes.filter(|node| node.op.predicate().is_some_and(|predicate| predicate.test == Test::Less));
        for test in tests.filter(|test| test.args[..2].contains(&phi)) {
            let other = test.args[usize::from(test.args[0] == phi)];
            let Some(limit) = self.copy_of(other).filter(|&limit| self.is_invariant(index, &[limit])) else { continue };
            let (behind, ahead) = if rises { (value, limit) } else { (limit, value) };
            let reaches_limit = self.build.decide(Test::Less.of(behind, ahead)) != Some(true);
            if self.build.decide(Test::Less.of(ahead, behind)) == Some(false) {
                return Some(Counter { start: self.value(old[phi].args[0]), rises, limit, reaches_limit });
            }
        }
        None
    }
}

/// What `next` adds to an int. Other passes may have left a sum with zero, which is no step.
fn constant_step(graph: &Graph, phi: Value, next: Value) -> Option<i64> {
    let node = &graph[next];
    (node.op == Op::Binary(Binary::Add) && node.ty == Ty::Int && node.args[0] == phi)
        .then(|| graph.bits(node.args[1]).filter(|&step| step != 0))?
}

/// The step of an int that takes the same one on each back edge.
pub fn only_step(graph: &Graph, phi: Value) -> Option<i64> {
    let mut steps = graph[phi].args[1..].iter().map(|&next| constant_step(graph, phi, next));
    steps.next()?.filter(|&first| steps.all(|step| step == Some(first)))
}

/// A sum that may wrap has the whole range for its stamp.
pub fn is_step(graph: &Graph, phi: Value, next: Value, up: bool) -> bool {
    graph[next].stamp != Stamp::any(Ty::Int) && constant_step(graph, phi, next).is_some_and(|step| (step > 0) == up)
}
