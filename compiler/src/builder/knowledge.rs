//! What the checks on the way to a block have shown.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Builder;
use crate::facts::{ClassId, Need};
use crate::ir::*;

/// Each entry holds where its block dominates. Only the newest are searched, which bounds the cost of a look-up.
type Learnt<T> = SmallVec<[(Block, T); 2]>;
const SEARCHED: usize = 48;
/// A client may claim that classes extend each other.
const MAX_SUPERCLASSES: usize = 256;

#[derive(Default)]
pub struct Knowledge {
    stamps: Vec<Learnt<Stamp>>,
    orders: FxHashMap<[Value; 2], Learnt<Orders>>,
    tests: FxHashMap<(Test, [Value; 2]), Learnt<bool>>,
}

/// The ways in which two numbers may compare, signed and unsigned at once.
#[derive(Clone, Copy, PartialEq)]
struct Orders(u8);

impl Orders {
    const EQUAL: u8 = 1;
    const LESS_BELOW: u8 = 2;
    const LESS_ABOVE: u8 = 4;
    const GREATER_BELOW: u8 = 8;
    const GREATER_ABOVE: u8 = 16;
    const LESS: u8 = Self::LESS_BELOW | Self::LESS_ABOVE;
    const GREATER: u8 = Self::GREATER_BELOW | Self::GREATER_ABOVE;
    const ALL: u8 = 31;

    fn where_holds(test: Test) -> Option<u8> {
        match test {
            Test::Equal => Some(Self::EQUAL),
            Test::Less => Some(Self::LESS),
            Test::Below => Some(Self::LESS_BELOW | Self::GREATER_BELOW),
            _ => None,
        }
    }

    fn of_ranges(a: Stamp, b: Stamp) -> Self {
        let part = |stamp: Stamp, negative: bool| {
            let (low, high) = if negative { (stamp.low, stamp.high.min(-1)) } else { (stamp.low.max(0), stamp.high) };
            (low <= high).then_some((low, high))
        };
        let mut orders = 0;
        for (a_negative, b_negative) in [(false, false), (true, true), (true, false), (false, true)] {
            let (Some(a), Some(b)) = (part(a, a_negative), part(b, b_negative)) else { continue };
            if a_negative != b_negative {
                orders |= if a_negative { Self::LESS_ABOVE } else { Self::GREATER_BELOW };
                continue;
            }
            orders |= if a.0 < b.1 { Self::LESS_BELOW } else { 0 };
            orders |= if a.1 > b.0 { Self::GREATER_ABOVE } else { 0 };
            orders |= if a.0 <= b.1 && b.0 <= a.1 { Self::EQUAL } else { 0 };
        }
        Self(orders)
    }

    fn swapped_if(self, swap: bool) -> Self {
        let moved = |from: u8, to: u8| if self.0 & from != 0 { to } else { 0 };
        let both_ways = |a: u8, b: u8| moved(a, b) | moved(b, a);
        let others =
            both_ways(Self::LESS_BELOW, Self::GREATER_ABOVE) | both_ways(Self::LESS_ABOVE, Self::GREATER_BELOW);
        if swap { Self(self.0 & Self::EQUAL | others) } else { self }
    }
}

impl Builder<'_> {
    fn recall<T: Copy>(&self, learnt: Option<&Learnt<T>>) -> Option<T> {
        learnt?.iter().rev().take(SEARCHED).find(|entry| self.dominance.is_visible(entry.0)).map(|entry| entry.1)
    }

    /// What is known of a value here.
    pub fn stamp(&self, value: Value) -> Stamp {
        self.recall(self.knowledge.stamps.get(value.index())).unwrap_or(self.graph[value].stamp)
    }

    /// What is known of a value at the end of another block.
    pub fn stamp_in(&self, value: Value, block: Block) -> Stamp {
        let mut learnt = self.knowledge.stamps.get(value.index()).into_iter().flatten().rev().take(SEARCHED);
        learnt.find(|entry| self.dominance.dominates(entry.0, block)).map_or(self.graph[value].stamp, |entry| entry.1)
    }

    /// From here on the value also fits this stamp.
    pub fn refine(&mut self, value: Value, stamp: Stamp) {
        if self.is_dead() || self.graph.is_constant(value) {
            return;
        }
        let old = self.stamp(value);
        let new = self.intersection(old, stamp);
        if new != old {
            if self.knowledge.stamps.len() <= value.index() {
                self.knowledge.stamps.resize_with(self.graph.nodes.len(), Learnt::new);
            }
            self.knowledge.stamps[value.index()].push((self.block, new));
            self.believe_stamp(value, new);
        }
    }

    /// Stamps that contradict each other are on a path that never runs, so either will do.
    pub fn intersection(&self, a: Stamp, b: Stamp) -> Stamp {
        let (low, high) = (a.low.max(b.low), a.high.min(b.high));
        if low > high {
            return a;
        }
        let takes_new_class = match (a.class, b.class) {
            (_, None) => false,
            (None, _) => true,
            (Some(old), Some(new)) => {
                let is_class = |class| self.facts.class(class, Need::Wanted).is_some_and(|c| !c.flags.is_interface());
                !a.exact
                    && (b.exact || self.facts.is_subtype(new, old) || !self.facts.is_subtype(old, new) && is_class(new))
            }
        };
        Stamp { low, high, ..if takes_new_class { b } else { a } }
    }

    /// What holds of a value that fits either stamp.
    pub fn union(&self, a: Stamp, b: Stamp) -> Stamp {
        let (class, exact) = match (a.class, b.class) {
            (None, class) if a.is_null() => (class, b.exact),
            (class, None) if b.is_null() => (class, a.exact),
            (Some(x), Some(y)) => (self.common_supertype(x, y), x == y && a.exact && b.exact),
            _ => (None, false),
        };
        Stamp { low: a.low.min(b.low), high: a.high.max(b.high), class, exact }
    }

    fn common_supertype(&self, a: ClassId, b: ClassId) -> Option<ClassId> {
        if self.facts.is_subtype(a, b) {
            return Some(b);
        }
        let superclass = |&class: &ClassId| self.facts.class(class, Need::Incidental)?.superclass;
        std::iter::successors(Some(a), superclass).take(MAX_SUPERCLASSES).find(|&class| self.facts.is_subtype(b, class))
    }

    fn orders(&self, a: Value, b: Value) -> Orders {
        if a == b {
            return Orders(Orders::EQUAL);
        }
        let learnt = self.recall(self.knowledge.orders.get(&[a.min(b), a.max(b)]));
        let learnt = learnt.map_or(Orders::ALL, |orders| orders.swapped_if(a > b).0);
        let (x, y) = (self.stamp(a), self.stamp(b));
        if self.ty(a) == Ty::Ref && !x.is_null() && !y.is_null() {
            return Orders(learnt);
        }
        Orders(learnt & Orders::of_ranges(x, y).0)
    }

    /// Whether the test, which is not negated, is known to hold or to fail.
    pub(super) fn known_outcome(&self, test: Test, [a, b]: [Value; 2]) -> Option<bool> {
        let Some(holding) = Orders::where_holds(test) else {
            return self.recall(self.knowledge.tests.get(&(test, [a, b])));
        };
        let possible = self.orders(a, b).0;
        if possible & holding == 0 { Some(false) } else { (possible & !holding == 0).then_some(true) }
    }

    /// From here on the condition holds, though no code here has tested it.
    pub fn assume(&mut self, condition: Condition) {
        self.believe(Subject::RemovedCheck, condition);
        self.learn(condition);
    }

    /// From here on the condition holds.
    pub(super) fn learn(&mut self, condition: Condition) {
        if self.is_dead() {
            return;
        }
        let Condition { predicate: Predicate { test, negated }, operands: [a, b] } = condition;
        let Some(holding) = Orders::where_holds(test) else {
            self.knowledge.tests.entry((test, [a, b])).or_default().push((self.block, !negated));
            if let Test::InstanceOf { class, exact, null } = test {
                self.assume_instance_test(a, Stamp { class: Some(class), exact, ..Stamp::any(Ty::Ref) }, null, negated);
            }
            return;
        };
        let orders = Orders(self.orders(a, b).0 & if negated { !holding } else { holding });
        self.knowledge.orders.entry([a.min(b), a.max(b)]).or_default().push((self.block, orders.swapped_if(a > b)));
        self.narrow_by(a, b, orders);
        self.narrow_by(b, a, orders.swapped_if(true));
    }

    fn assume_instance_test(&mut self, object: Value, instance: Stamp, null: Null, negated: bool) {
        match (negated, null) {
            (false, Null::Passes) => self.refine(object, instance),
            (false, _) => self.refine(object, instance.non_null()),
            (true, Null::Passes) => self.refine(object, Stamp::NON_NULL),
            (true, _) => {}
        }
    }

    /// Narrows the stamp of `value`, which compares with `other` in one of these ways.
    fn narrow_by(&mut self, value: Value, other: Value, Orders(orders): Orders) {
        let (own, bound) = (self.stamp(value), self.stamp(other));
        if orders == Orders::EQUAL {
            return self.refine(value, bound);
        }
        let strict = i64::from(orders & Orders::EQUAL == 0);
        if self.ty(value) == Ty::Ref {
            if strict == 1 && bound.is_null() {
                self.refine(value, Stamp::NON_NULL);
            }
            return;
        }
        let (mut low, mut high) = (own.low, own.high);
        if orders & Orders::GREATER == 0 {
            high = high.min(bound.high.saturating_sub(strict));
        }
        if orders & Orders::LESS == 0 {
            low = low.max(bound.low.saturating_add(strict));
        }
        if orders & Orders::LESS_ABOVE == 0 && bound.low >= 0 {
            low = low.max(0);
        }
        if strict == 1 && bound.low == bound.high && low < high {
            low += i64::from(low == bound.low);
            high -= i64::from(high == bound.low);
        }
        self.refine(value, Stamp::range(low, high));
    }
}
