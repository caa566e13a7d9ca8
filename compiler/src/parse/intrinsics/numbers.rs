//! `Math`, and the bit operations and boxes of the wrapper classes.

use super::{Expansion, Invocation, Parser};
use crate::facts::{Need, Symbol};
use crate::ir::*;

const TWO: i64 = 2f64.to_bits() as i64;

pub fn unary(parser: &mut Parser, call: &mut Invocation, operation: Unary) -> Option<Expansion> {
    if !parser.target.supports(operation) {
        return None;
    }
    let [value] = call.args();
    let ty = Ty::of(call.method.return_kind());
    Some(Expansion::Value(parser.build.unary(operation, ty, value)))
}

pub fn binary(parser: &mut Parser, call: &mut Invocation, operation: Binary) -> Option<Expansion> {
    let [a, b] = call.args();
    Some(Expansion::Value(parser.build.binary(operation, a, b)))
}

pub fn minimum(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [a, b] = call.args();
    Some(Expansion::Value(parser.build.minimum(a, b)))
}

pub fn maximum(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [a, b] = call.args();
    Some(Expansion::Value(parser.build.maximum(a, b)))
}

pub fn fused_multiply_add(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    if !parser.target.has_fused_multiply_add {
        return None;
    }
    let ty = Ty::of(call.method.return_kind());
    Some(Expansion::Value(parser.build.pure(Op::FusedMultiplyAdd, ty, call.args, Stamp::any(ty))))
}

pub fn exact(parser: &mut Parser, call: &mut Invocation, operation: Binary) -> Option<Expansion> {
    let [a, b] = call.args();
    without_overflow(parser, operation, a, b)
}

pub fn exact_by_one(parser: &mut Parser, call: &mut Invocation, operation: Binary) -> Option<Expansion> {
    let [value] = call.args();
    let ty = parser.build.ty(value);
    let one = parser.build.graph.constant(ty, 1);
    without_overflow(parser, operation, value, one)
}

fn without_overflow(parser: &mut Parser, operation: Binary, a: Value, b: Value) -> Option<Expansion> {
    let trap = parser.usual_case()?;
    parser.guard(!Test::Overflows(operation).of(a, b), trap);
    Some(Expansion::Value(parser.build.binary(operation, a, b)))
}

/// The interpreter uses the same stubs, so all tiers agree to the bit.
pub fn by_stub(parser: &mut Parser, call: &mut Invocation, stub: Symbol) -> Option<Expansion> {
    let op = Op::Leaf { target: parser.routine(stub)?, effect: Effect::Pure };
    Some(Expansion::Value(parser.build.pure(op, Ty::Double, call.args, Stamp::any(Ty::Double))))
}

pub fn power(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [base, exponent] = call.args();
    if parser.build.graph.bits(exponent) == Some(TWO) {
        return Some(Expansion::Value(parser.build.binary(Binary::Mul, base, base)));
    }
    by_stub(parser, call, Symbol::Pow)
}

/// Inlines `valueOf`, and marks its result so that later passes can do without the box.
pub fn value_of(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    if parser.request.keep_boxes {
        return None;
    }
    let fields = parser.facts.fields(call.holder.id, Need::Wanted)?;
    let [field] = &fields[..] else { return None };
    let method = parser.facts.method(call.method.id, Need::Incidental)?;
    let earlier_results = call.site.results.len();
    if !parser.inline(call.site, &method, call.args) {
        return None;
    }
    let results = call.site.results.split_off(earlier_results);
    let Some(object) = parser.build.join(results) else { return Some(Expansion::Finished) };
    let op = Op::Boxed(parser.field_access(call.holder, field));
    let number = parser.build.narrow(field.kind, call.args[0]);
    let boxed = parser.build.pure(op, Ty::Ref, &[object, number], Stamp::exactly(call.holder.id));
    Some(Expansion::Value(boxed))
}

pub fn check_index(parser: &mut Parser, call: &mut Invocation) -> Option<Expansion> {
    let [index, length, _formatter] = call.args();
    let trap = parser.usual_case()?;
    parser.guard_not_negative(length, trap);
    parser.guard(Test::Below.of(index, length), trap);
    Some(Expansion::Value(index))
}
