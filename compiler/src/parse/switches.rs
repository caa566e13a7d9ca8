//! Switches, as a tree of tests shaped by the profile, with jump tables for its dense parts.

use super::Parser;
use super::branches::{MIN_SAMPLES, probability};
use crate::bytecode::Switch;
use crate::ir::*;

const MIN_TABLE_RANGES: usize = 6;
const MAX_TABLE_ENTRIES_PER_RANGE: i64 = 8;
/// A large switch finds new cases for a long time, and each would cost a compilation.
const MAX_DECOMPILATIONS: u32 = 2;

#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    /// `None` is a trap.
    target: Option<u32>,
    count: u64,
}

fn weight(ranges: &[Range]) -> u64 {
    ranges.iter().map(|range| range.count).sum()
}

impl Parser<'_> {
    pub fn switch(&mut self, switch: &Switch) {
        let key = self.pop();
        let mut counts = self.record().map(|record| record.counts.clone()).unwrap_or_default();
        counts.resize(switch.cases.len() + 1, 0);
        let targets = || std::iter::once(switch.default).chain(switch.cases.iter().map(|case| case.1));
        let mut seen: Vec<u32> = targets().zip(&counts).filter(|(_, count)| **count > 0).map(|(bci, _)| bci).collect();
        seen.sort_unstable();
        seen.dedup();
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        let may_prune = total >= MIN_SAMPLES && self.decompilations <= MAX_DECOMPILATIONS;
        let trap = self.speculate(SpeculationKind::Cases(seen.len() as u32), Reason::Unreached).filter(|_| may_prune);

        let bounds = self.build.stamp(key);
        let mut ranges: Vec<Range> = Vec::new();
        let mut add = |low: i64, high: i64, bci: u32, count: u64| {
            let (low, high) = (low.max(bounds.low), high.min(bounds.high));
            let target = (trap.is_none() || seen.binary_search(&bci).is_ok()).then_some(bci);
            match ranges.last_mut() {
                _ if low > high => {}
                Some(last) if last.target == target => (last.high, last.count) = (high, last.count + count),
                _ => ranges.push(Range { low, high, target, count }),
            }
        };
        let gaps = 2 + switch.cases.windows(2).filter(|pair| pair[0].0 + 1 < pair[1].0).count() as u64;
        let mut next = i64::from(i32::MIN);
        for (&(case, bci), &count) in switch.cases.iter().zip(&counts[1..]) {
            add(next, i64::from(case) - 1, switch.default, u64::from(counts[0]).div_ceil(gaps));
            add(case.into(), case.into(), bci, count.into());
            next = i64::from(case) + 1;
        }
        add(next, i32::MAX.into(), switch.default, u64::from(counts[0]).div_ceil(gaps));
        self.choose_among(key, &ranges, trap, 0);
    }

    /// The key is in one of the ranges. Between them may be keys that were ruled out.
    fn choose_among(&mut self, key: Value, ranges: &[Range], trap: Option<Trap>, depth: u32) {
        let total = weight(ranges);
        if self.build.is_dead() || ranges.iter().all(|range| range.target == ranges[0].target) {
            return self.go_to_case(ranges[0].target, trap);
        }
        let hottest = (0..ranges.len()).max_by_key(|&index| (ranges[index].count, index == 1)).unwrap_or_default();
        let inner = &ranges[1..ranges.len() - 1];
        let span = ranges[ranges.len() - 1].low - ranges[0].high;
        if 2 * ranges[hottest].count > total && depth < 4 || inner.len() == 1 && hottest == 1 {
            let others = [&ranges[..hottest], &ranges[hottest + 1..]].concat();
            let is_hottest = self.is_within(key, ranges[hottest].low, ranges[hottest].high);
            self.choose_between(key, is_hottest, [&ranges[hottest..=hottest], &others], trap, depth);
        } else if ranges.len() >= MIN_TABLE_RANGES && span <= MAX_TABLE_ENTRIES_PER_RANGE * ranges.len() as i64 {
            let outer = [ranges[0], ranges[ranges.len() - 1]];
            let is_inner = self.is_within(key, inner[0].low, inner[inner.len() - 1].high);
            let outside = self.build.continue_if(is_inner, probability(weight(inner), total));
            self.jump_by_table(key, inner, trap);
            self.build.resume_if_any(outside);
            self.choose_among(key, &outer, trap, depth);
        } else {
            let (mut split, mut below) = (1, ranges[0].count + 1);
            while split < ranges.len() - 1 && 2 * below + ranges[split].count < total + ranges.len() as u64 {
                (split, below) = (split + 1, below + ranges[split].count + 1);
            }
            let is_below = Test::Less.of(key, self.build.int(ranges[split].low as i32));
            self.choose_between(key, is_below, [&ranges[..split], &ranges[split..]], trap, depth);
        }
    }

    fn choose_between(
        &mut self,
        key: Value,
        is_first: Condition,
        sides: [&[Range]; 2],
        trap: Option<Trap>,
        depth: u32,
    ) {
        let only_traps = sides.map(|side| side.iter().all(|range| range.target.is_none()));
        if let Some(trap) = trap.filter(|_| only_traps.contains(&true)) {
            self.guard(is_first.negated_if(only_traps[0]), trap);
            return self.choose_among(key, sides[usize::from(only_traps[0])], Some(trap), depth);
        }
        let second =
            self.build.continue_if(is_first, probability(weight(sides[0]), weight(sides[0]) + weight(sides[1])));
        self.choose_among(key, sides[0], trap, depth + 1);
        self.build.resume_if_any(second);
        self.choose_among(key, sides[1], trap, depth + 1);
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

    fn jump_by_table(&mut self, key: Value, ranges: &[Range], trap: Option<Trap>) {
        let mut targets: Vec<Option<u32>> = ranges.iter().map(|range| range.target).collect();
        targets.sort_unstable();
        targets.dedup();
        let (mut table, mut counts) = (Vec::new(), vec![0; targets.len()]);
        for range in ranges {
            let successor = targets.partition_point(|&target| target < range.target);
            table.resize((range.high - ranges[0].low + 1) as usize, successor as u32);
            counts[successor] += range.count;
        }
        let total = (weight(ranges) as f32) + 0.2 * targets.len() as f32;
        let probabilities: Vec<f32> = counts.into_iter().map(|count| (count as f32 + 0.2) / total).collect();
        let index = self.build.binary_by(Binary::Sub, key, ranges[0].low);
        let op = Op::Table(self.build.graph.tables.len() as u32);
        self.build.graph.tables.push(table);
        for (edge, target) in self.build.split(op, &[index], &probabilities).into_iter().zip(targets) {
            self.build.resume(edge);
            self.go_to_case(target, trap);
        }
    }

    fn go_to_case(&mut self, target: Option<u32>, trap: Option<Trap>) {
        match target {
            Some(bci) => self.jump(bci),
            None => self.trap(trap.expect("only a speculation leaves a case out")),
        }
    }
}
