//! What the checks on the way to a block have shown.
//!
//! Values never change, so what has been shown of them in a block holds in all that it dominates. Nothing is ever
//! taken back: a look-up skips what was learnt on other paths.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Builder;
use super::orders::Orders;
use crate::facts::{ClassId, Need};
use crate::ir::*;

/// Only the newest lessons are searched, which bounds the cost of a look-up.
const MAX_SEARCHED: usize = 48;
/// A client may claim that classes extend each other.
const MAX_SUPERCLASSES: usize = 256;

#[derive(Default)]
pub struct Knowledge {
    /// By value.
    stamps: Vec<Lessons<Stamp>>,
    /// The older value comes first.
    orders: FxHashMap<[Value; 2], Lessons<Orders>>,
    /// The outcomes of the tests that are not about order.
    tests: FxHashMap<(Test, [Value; 2]), Lessons<bool>>,
}

struct Lesson<T> {
    block: Block,
    fact: T,
}

/// On one subject, the oldest first. Each includes those that held where it was learnt.
type Lessons<T> = SmallVec<[Lesson<T>; 2]>;

fn newest<T: Copy>(lessons: Option<&Lessons<T>>, holds: impl Fn(Block) -> bool) -> Option<T> {
    let lesson = lessons?.iter().rev().take(MAX_SEARCHED).find(|lesson| holds(lesson.block))?;
    Some(lesson.fact)
}

impl Builder<'_> {
    fn recall<T: Copy>(&self, lessons: Option<&Lessons<T>>) -> Option<T> {
        newest(lessons, |block| self.dominance.is_visible(block))
    }

    /// What is known of a value here.
    pub fn stamp(&self, value: Value) -> Stamp {
        self.recall(self.knowledge.stamps.get(value.index())).unwrap_or(self.graph[value].stamp)
    }

    /// What is known of a value at the end of another block.
    pub fn stamp_in(&self, value: Value, block: Block) -> Stamp {
        let lessons = self.knowledge.stamps.get(value.index());
        newest(lessons, |learnt_in| self.dominates(learnt_in, block)).unwrap_or(self.graph[value].stamp)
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
                self.knowledge.stamps.resize_with(self.graph.nodes.len(), Lessons::new);
            }
            self.knowledge.stamps[value.index()].push(Lesson { block: self.block, fact: new });
            self.believe_stamp(value, new);
        }
    }

    /// Stamps that contradict each other are on a path that never runs, so either will do.
    pub fn intersection(&self, a: Stamp, b: Stamp) -> Stamp {
        let low = a.low.max(b.low);
        let high = a.high.min(b.high);
        if low > high {
            return a;
        }
        let with_class = if self.says_more_of_class(b, a) { b } else { a };
        Stamp { low, high, ..with_class }
    }

    /// A stamp has room for one class. Of two unrelated ones, an interface is the less useful.
    fn says_more_of_class(&self, new: Stamp, old: Stamp) -> bool {
        let Some(new_class) = new.class else { return false };
        let Some(old_class) = old.class else { return true };
        if old.exact {
            return false;
        }
        if new.exact || self.facts.is_subtype(new_class, old_class) {
            return true;
        }
        if self.facts.is_subtype(old_class, new_class) {
            return false;
        }
        self.facts.class(new_class, Need::Wanted).is_some_and(|class| !class.flags.is_interface())
    }

    /// What holds of a value that fits either stamp.
    pub fn union(&self, a: Stamp, b: Stamp) -> Stamp {
        let range = Stamp::range(a.low.min(b.low), a.high.max(b.high));
        match (a.class, b.class) {
            (None, class) if a.is_null() => Stamp { class, exact: b.exact, ..range },
            (class, None) if b.is_null() => Stamp { class, exact: a.exact, ..range },
            (Some(x), Some(y)) => {
                Stamp { class: self.common_supertype(x, y), exact: x == y && a.exact && b.exact, ..range }
            }
            _ => range,
        }
    }

    fn common_supertype(&self, a: ClassId, b: ClassId) -> Option<ClassId> {
        if self.facts.is_subtype(a, b) {
            return Some(b);
        }
        let mut class = a;
        for _ in 0..MAX_SUPERCLASSES {
            if self.facts.is_subtype(b, class) {
                return Some(class);
            }
            class = self.facts.class(class, Need::Incidental)?.superclass?;
        }
        None
    }

    /// The ways in which `a` may compare with `b` here.
    fn orders(&self, a: Value, b: Value) -> Orders {
        if a == b {
            return Orders::EQUAL;
        }
        let learnt = match self.recall(self.knowledge.orders.get(&[a.min(b), a.max(b)])) {
            Some(orders) => orders.swapped_if(a > b),
            None => Orders::ALL,
        };
        let x = self.stamp(a);
        let y = self.stamp(b);
        // The range of a reference only tells it from null.
        if self.ty(a) == Ty::Ref && !x.is_null() && !y.is_null() {
            return learnt;
        }
        learnt.and(Orders::of_ranges(x, y))
    }

    /// Whether the test, which is not negated, is known to hold or to fail.
    pub(super) fn known_outcome(&self, test: Test, [a, b]: [Value; 2]) -> Option<bool> {
        let Some(holding) = Orders::where_holds(test) else {
            return self.recall(self.knowledge.tests.get(&(test, [a, b])));
        };
        let possible = self.orders(a, b);
        if possible.excludes(holding) {
            Some(false)
        } else if possible.excludes(holding.others()) {
            Some(true)
        } else {
            None
        }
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
        let Predicate { test, negated } = condition.predicate;
        let [a, b] = condition.operands;
        let block = self.block;
        let Some(holding) = Orders::where_holds(test) else {
            self.knowledge.tests.entry((test, [a, b])).or_default().push(Lesson { block, fact: !negated });
            if let Test::InstanceOf { class, exact, null } = test {
                self.learn_instance_test(a, Stamp { class: Some(class), exact, ..Stamp::any(Ty::Ref) }, null, negated);
            }
            return;
        };
        let orders = self.orders(a, b).and(if negated { holding.others() } else { holding });
        let lesson = Lesson { block, fact: orders.swapped_if(a > b) };
        self.knowledge.orders.entry([a.min(b), a.max(b)]).or_default().push(lesson);
        self.narrow_by(a, b, orders);
        self.narrow_by(b, a, orders.swapped_if(true));
    }

    fn learn_instance_test(&mut self, object: Value, instance: Stamp, null: Null, negated: bool) {
        match (negated, null) {
            (false, Null::Passes) => self.refine(object, instance),
            (false, _) => self.refine(object, instance.non_null()),
            (true, Null::Passes) => self.refine(object, Stamp::NON_NULL),
            (true, _) => {}
        }
    }

    /// Narrows the stamp of `value`, which compares with `other` in one of these ways.
    fn narrow_by(&mut self, value: Value, other: Value, orders: Orders) {
        let bound = self.stamp(other);
        if orders == Orders::EQUAL {
            return self.refine(value, bound);
        }
        let differs = orders.excludes(Orders::EQUAL);
        if self.ty(value) == Ty::Ref {
            if differs && bound.is_null() {
                self.refine(value, Stamp::NON_NULL);
            }
            return;
        }
        let Stamp { mut low, mut high, .. } = self.stamp(value);
        let gap = i64::from(differs);
        if orders.excludes(Orders::GREATER) {
            high = high.min(bound.high.saturating_sub(gap));
        }
        if orders.excludes(Orders::LESS) {
            low = low.max(bound.low.saturating_add(gap));
        }
        // As after a range check.
        if orders.excludes(Orders::LESS_ABOVE) && bound.low >= 0 {
            low = low.max(0);
        }
        // A constant that it differs from can come off an end of its range.
        if differs && bound.low == bound.high && low < high {
            low += i64::from(low == bound.low);
            high -= i64::from(high == bound.low);
        }
        self.refine(value, Stamp::range(low, high));
    }
}
