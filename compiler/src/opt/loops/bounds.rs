//! Code that works out how far the counter of a loop may go. It computes in longs, where nothing wraps.
//!
//! `limit` is always the new graph's copy of the loop's limit.

use crate::analysis::{Counted, Direction};
use crate::builder::Builder;
use crate::ir::*;

/// As a long: the first value at which the counter leaves the loop.
pub fn end(build: &mut Builder, counted: &Counted, limit: Value) -> Value {
    let limit = build.widen(limit);
    build.binary_by(Binary::Add, limit, if counted.reaches_limit { counted.step.signum() } else { 0 })
}

/// While the counter is short of this int, at least `trip_count` iterations are left, which is more than one.
pub fn leaving_room(build: &mut Builder, counted: &Counted, limit: Value, trip_count: u32) -> Value {
    let end = end(build, counted, limit);
    let bound = build.binary_by(Binary::Sub, end, i64::from(trip_count - 1) * counted.step);
    // No int is short of the end of the range, so that stands for any bound beyond it.
    let bound = match counted.direction() {
        Direction::Up => {
            let lowest = build.long(i32::MIN.into());
            build.maximum(bound, lowest)
        }
        Direction::Down => {
            let highest = build.long(i32::MAX.into());
            build.minimum(bound, highest)
        }
    };
    build.unary(Unary::Convert, Ty::Int, bound)
}

pub fn is_short_of(counted: &Counted, counter: Value, bound: Value) -> Condition {
    match counted.direction() {
        Direction::Up => Test::Less.of(counter, bound),
        Direction::Down => Test::Less.of(bound, counter),
    }
}
