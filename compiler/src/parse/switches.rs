//! Switches, as a tree of tests shaped by the profile, with jump tables for its dense parts.

use super::Parser;
use super::branches::{MIN_SAMPLES, PRIOR_SAMPLES, probability};
use crate::bytecode::Switch;
use crate::ir::*;

const MIN_TABLE_RANGES: usize = 6;
const MAX_TABLE_ENTRIES_PER_RANGE: i64 = 8;
/// A range that takes most of the executions gets a test of its own, but only so near the top of the tree.
const MAX_DEPTH_OF_HOT_TEST: u32 = 3;
/// A large switch finds new cases for a long time, and each would cost a compilation.
const MAX_DECOMPILATIONS: u32 = 2;

/// Keys that go to one place.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    /// Inclusive.
    high: i64,
    /// A bci. `None` is a trap.
    target: Option<u32>,
    count: u64,
}

fn weight(ranges: &[Range]) -> u64 {
    ranges.iter().map(|range| range.count).sum()
}

/// All ints, by rising key. A range between two cases may be empty. The default's count comes first among the counts.
fn all_ranges(switch: &Switch, counts: &[u32]) -> Vec<Range> {
    let inner_gaps = switch.cases.windows(2).filter(|pair| pair[0].key + 1 < pair[1].key).count();
    // The profile does not say which keys went to the default, so all gaps share its count, with the two outer ones.
    let gap_count = u64::from(counts[0]).div_ceil(inner_gaps as u64 + 2);
    let gap = |low, high| Range { low, high, target: Some(switch.default), count: gap_count };
    let mut ranges = Vec::new();
    let mut next = i64::from(i32::MIN);
    for (case, &count) in switch.cases.iter().zip(&counts[1..]) {
        let key = i64::from(case.key);
        ranges.push(gap(next, key - 1));
        ranges.push(Range { low: key, high: key, target: Some(case.target), count: count.into() });
        next = key + 1;
    }
    ranges.push(gap(next, i32::MAX.into()));
    ranges
}

/// Cuts the ranges down to what the key can be, and joins neighbours with one target.
fn simplified(ranges: Vec<Range>, key: Stamp) -> Vec<Range> {
    let mut simplified: Vec<Range> = Vec::new();
    for range in ranges {
        let range = Range { low: range.low.max(key.low), high: range.high.min(key.high), ..range };
        if range.low > range.high {
            continue;
        }
        match simplified.last_mut() {
            Some(last) if last.target == range.target => {
                last.high = range.high;
                last.count += range.count;
            }
            _ => simplified.push(range),
        }
    }
    simplified
}

/// Sorted.
fn targets_taken(switch: &Switch, counts: &[u32]) -> Vec<u32> {
    let mut taken = Vec::new();
    for (target, &count) in switch.targets().zip(counts) {
        if count > 0 {
            taken.push(target);
        }
    }
    taken.sort_unstable();
    taken.dedup();
    taken
}

/// Where to part the ranges into two sides of about equal weight. Each range counts once more, for lack of a profile.
fn balanced_split(ranges: &[Range]) -> usize {
    let total = weight(ranges) + ranges.len() as u64;
    let mut split = 1;
    let mut below = ranges[0].count + 1;
    while split < ranges.len() - 1 && 2 * below + ranges[split].count < total {
        below += ranges[split].count + 1;
        split += 1;
    }
    split
}

/// What all the tests of one switch share.
#[derive(Clone, Copy)]
struct Choice {
    key: Value,
    /// For the cases that the profile never saw, if those are left out.
    trap: Option<Trap>,
}

impl Parser<'_> {
    pub fn switch(&mut self, switch: &Switch) {
        let key = self.pop();
        let mut counts = self.record().map(|record| record.counts.clone()).unwrap_or_default();
        counts.resize(switch.cases.len() + 1, 0);
        let taken = targets_taken(switch, &counts);
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        let mut trap = None;
        if total >= MIN_SAMPLES && self.decompilations <= MAX_DECOMPILATIONS {
            trap = self.speculate(SpeculationKind::Cases(taken.len() as u32), Reason::Unreached);
        }
        let mut ranges = all_ranges(switch, &counts);
        if trap.is_some() {
            for range in &mut ranges {
                if range.target.is_some_and(|bci| taken.binary_search(&bci).is_err()) {
                    range.target = None;
                }
            }
        }
        let ranges = simplified(ranges, self.build.stamp(key));
        self.choose_among(Choice { key, trap }, &ranges, 0);
    }

    /// The key is in one of the ranges. Between them may be keys that were ruled out.
    fn choose_among(&mut self, choice: Choice, ranges: &[Range], depth: u32) {
        if self.build.is_dead() || ranges.iter().all(|range| range.target == ranges[0].target) {
            self.go_to_case(choice, ranges[0].target);
            return;
        }
        let [first, inner @ .., last] = ranges else { unreachable!("one range has one target") };
        let total = weight(ranges);
        // Among equals the second is preferred, since one test tells the middle one of three from both others.
        let hottest = (0..ranges.len()).max_by_key(|&index| (ranges[index].count, index == 1)).unwrap_or_default();
        let is_dominant = 2 * ranges[hottest].count > total && depth <= MAX_DEPTH_OF_HOT_TEST;
        let is_only_inner = inner.len() == 1 && hottest == 1;
        let is_dense = last.low - first.high <= MAX_TABLE_ENTRIES_PER_RANGE * ranges.len() as i64;

        if is_dominant || is_only_inner {
            let mut others = ranges.to_vec();
            let hottest = others.remove(hottest);
            let is_hottest = self.is_within(choice.key, hottest.low, hottest.high);
            self.choose_between(choice, is_hottest, &[hottest], &others, depth);
        } else if ranges.len() >= MIN_TABLE_RANGES && is_dense {
            let is_inner = self.is_within(choice.key, inner[0].low, inner[inner.len() - 1].high);
            let outside = self.build.continue_if(is_inner, probability(weight(inner), total));
            self.jump_by_table(choice, inner);
            self.build.resume_if_any(outside);
            self.choose_among(choice, &[*first, *last], depth);
        } else {
            let (below, above) = ranges.split_at(balanced_split(ranges));
            let bound = self.build.int(above[0].low as i32);
            self.choose_between(choice, Test::Less.of(choice.key, bound), below, above, depth);
        }
    }

    fn choose_between(&mut self, choice: Choice, is_first: Condition, first: &[Range], second: &[Range], depth: u32) {
        let only_traps = |side: &[Range]| side.iter().all(|range| range.target.is_none());
        match choice.trap {
            Some(trap) if only_traps(first) => {
                self.guard(!is_first, trap);
                self.choose_among(choice, second, depth);
            }
            Some(trap) if only_traps(second) => {
                self.guard(is_first, trap);
                self.choose_among(choice, first, depth);
            }
            _ => {
                let other =
                    self.build.continue_if(is_first, probability(weight(first), weight(first) + weight(second)));
                self.choose_among(choice, first, depth + 1);
                self.build.resume_if_any(other);
                self.choose_among(choice, second, depth + 1);
            }
        }
    }

    fn is_within(&mut self, key: Value, low: i64, high: i64) -> Condition {
        let bounds = self.build.stamp(key);
        if low == high {
            Test::Equal.of(key, self.build.int(low as i32))
        } else if low <= bounds.low {
            !Test::Less.of(self.build.int(high as i32), key)
        } else if high >= bounds.high {
            !Test::Less.of(key, self.build.int(low as i32))
        } else {
            let offset = self.build.binary_by(Binary::Sub, key, low);
            Test::Below.of(offset, self.build.int((high - low + 1) as i32))
        }
    }

    /// A key between two ranges cannot come, so its entry may be any.
    fn jump_by_table(&mut self, choice: Choice, ranges: &[Range]) {
        let mut targets: Vec<Option<u32>> = ranges.iter().map(|range| range.target).collect();
        targets.sort_unstable();
        targets.dedup();
        let lowest = ranges[0].low;
        let mut table = Vec::new();
        let mut counts = vec![0; targets.len()];
        for range in ranges {
            let successor = targets.partition_point(|&target| target < range.target);
            table.resize((range.high - lowest + 1) as usize, successor as u32);
            counts[successor] += range.count;
        }
        let prior = PRIOR_SAMPLES as f32;
        let total = weight(ranges) as f32 + prior * targets.len() as f32;
        let probabilities: Vec<f32> = counts.into_iter().map(|count| (count as f32 + prior) / total).collect();

        let index = self.build.binary_by(Binary::Sub, choice.key, lowest);
        let op = Op::Table(self.build.graph.tables.len() as u32);
        self.build.graph.tables.push(table);
        let edges = self.build.split(op, &[index], &probabilities);
        for (edge, target) in edges.into_iter().zip(targets) {
            self.build.resume(edge);
            self.go_to_case(choice, target);
        }
    }

    fn go_to_case(&mut self, choice: Choice, target: Option<u32>) {
        match target {
            Some(bci) => self.jump(bci),
            None => self.trap(choice.trap.expect("only a speculation leaves a case out")),
        }
    }
}
