//! Replaces the range check of an index that follows a loop's counter by checks of its two ends before the loop.

use super::hoist::guard_unless_hopeless;
use super::rebuild::Rebuilder;
use crate::ir::*;

/// The checks before the loop cost about as much as this many within it.
const MIN_GAIN: f32 = 3.0;

/// A phi that moves one way, and is known here not to have passed a limit. The values are of the new graph.
struct Counter {
    start: Value,
    rises: bool,
    limit: Value,
    reaches_limit: bool,
}

impl Rebuilder<'_> {
    pub fn check_range_before_loop(&mut self, bets: &LostBets, guard: &Node, condition: Condition, trap: Trap) -> bool {
        let Some(index) = self.cfg.loop_of(guard.block) else { return false };
        let ([position, length], entry) = (condition.operands, self.loops.entry(index));
        let bet = trap.speculation.and_then(|own| bets.bet(entry.site.at(own), Bet::IndexRanges, Reason::Constraint));
        let is_candidate = condition == Test::Below.of(position, length)
            && self.build.ty(length) == Ty::Int
            && self.is_invariant(index, &[length])
            && self.gain(guard.block, index) >= MIN_GAIN;
        let Some(trap) = bet.filter(|_| is_candidate) else { return false };
        let node = &self.build.graph[position];
        let mut sums = vec![(position, None)];
        if node.op == Op::Binary(Binary::Add) {
            sums.extend([(node.args[0], Some(node.args[1])), (node.args[1], Some(node.args[0]))]);
        }
        sums.retain(|(_, offset)| self.is_invariant(index, offset.as_slice()));
        let Some((counter, offset)) =
            sums.into_iter().find_map(|(phi, offset)| Some((self.counter(index, phi)?, offset)))
        else {
            return false;
        };
        self.build.in_dominator(entry.preheader, |build| {
            let (start, limit, length) = (build.widen(counter.start), build.widen(counter.limit), build.widen(length));
            let short_of_limit = if counter.reaches_limit {
                0
            } else if counter.rises {
                -1
            } else {
                1
            };
            let last = build.binary_by(Binary::Add, limit, short_of_limit);
            let offset = offset.map_or(build.long(0), |offset| build.widen(offset));
            let ends = if counter.rises { [start, last] } else { [last, start] };
            let [low, high] = ends.map(|end| build.binary(Binary::Add, end, offset));
            let conditions = [!build.is_negative(low), Test::Less.of(high, length)];
            conditions.into_iter().all(|condition| guard_unless_hopeless(build, condition, trap, entry.state))
        })
    }

    fn counter(&mut self, index: usize, value: Value) -> Option<Counter> {
        let (old, found) = (self.old, &self.cfg.loops[index]);
        let &phi = old[found.header].phis.iter().find(|&&phi| self.copy_of(phi) == Some(value))?;
        let rises =
            [true, false].into_iter().find(|&up| old[phi].args[1..].iter().all(|&next| is_step(old, phi, next, up)))?;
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

/// A sum that may wrap has the whole range for its stamp.
pub fn is_step(graph: &Graph, phi: Value, next: Value, up: bool) -> bool {
    let node = &graph[next];
    node.op == Op::Binary(Binary::Add)
        && node.args[0] == phi
        && node.stamp != Stamp::any(Ty::Int)
        && graph.bits(node.args[1]).is_some_and(|step| (step > 0) == up)
}
