//! Arithmetic, with its identities.
//!
//! Those of integers hold in wrapping arithmetic, or by the ranges known at this place. Floats get only exact ones.

use super::{Builder, evaluate};
use crate::facts::Kind;
use crate::ir::*;

/// For a power of two whose reciprocal is a normal number too.
fn exact_reciprocal(ty: Ty, bits: i64) -> Option<i64> {
    let fraction_bits = if ty == Ty::Float { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
    let bias = i64::from(if ty == Ty::Float { f32::MAX_EXP } else { f64::MAX_EXP } - 1);
    let exponent_mask = 2 * bias + 1;
    let exponent = (bits >> fraction_bits) & exponent_mask;
    if bits.trailing_zeros() < fraction_bits || !(1..2 * bias).contains(&exponent) {
        return None;
    }
    let sign = bits & !(exponent_mask << fraction_bits);
    Some(sign | (2 * bias - exponent) << fraction_bits)
}

impl Builder<'_> {
    pub fn binary(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        let ty = self.ty(a);
        let mut a = self.as_known_here(a);
        let mut b = self.as_known_here(b);
        // Of two NaNs the processor keeps the first, so floats stay in order.
        if operation.is_commutative() && !ty.is_float() && self.belongs_on_the_right(a, b) {
            std::mem::swap(&mut a, &mut b);
        }
        if let (Some(x), Some(y)) = (self.graph.bits(a), self.graph.bits(b))
            && let Some(result) = evaluate::binary(operation, ty, x, y)
        {
            return self.graph.constant(ty, result);
        }
        let range = self.binary_range(operation, a, b).unwrap_or(Stamp::any(ty));
        let simpler = match self.graph.bits(b) {
            Some(bits) if ty.is_float() && operation == Binary::Div => {
                exact_reciprocal(ty, bits).map(|reciprocal| self.binary_by(Binary::Mul, a, reciprocal))
            }
            _ if ty.is_float() || self.is_dead() => None,
            Some(constant) => self.with_constant(operation, a, constant),
            None => self.with_variable(operation, a, b),
        };
        if let Some(simpler) = simpler {
            self.refine(simpler, range);
            return simpler;
        }
        self.pure(Op::Binary(operation), ty, &[a, b], range)
    }

    /// `a` with a constant, of the type that the operation takes.
    pub fn binary_by(&mut self, operation: Binary, a: Value, constant: i64) -> Value {
        let b = self.graph.constant(if operation.is_shift() { Ty::Int } else { self.ty(a) }, constant);
        self.binary(operation, a, b)
    }

    fn with_constant(&mut self, operation: Binary, a: Value, constant: i64) -> Option<Value> {
        use Binary::*;
        let ty = self.ty(a);
        let width = i64::from(ty.bits());
        let is_low_mask = constant > 0 && constant & constant.wrapping_add(1) == 0;
        Some(match (operation, constant) {
            (Add | Or | Xor | Shl | Shr | UnsignedShr | RotateLeft, 0) | (Mul, 1) | (And, -1) => a,
            (Mul | And, 0) | (Or, -1) => self.graph.constant(ty, constant),
            (Sub, _) => self.binary_by(Add, a, constant.wrapping_neg()),
            (Mul, -1) => self.unary(Unary::Negate, ty, a),
            (Mul, 2..) if constant.count_ones() == 1 => self.binary_by(Shl, a, constant.trailing_zeros().into()),
            (Div, _) => self.divide_by(a, constant)?,
            (Rem, _) => self.remainder_by(a, constant)?,
            (And, _) if is_low_mask && self.stamp(a).is_within(Stamp::range(0, constant)) => a,
            _ if operation.is_shift() && !(0..width).contains(&constant) => {
                self.binary_by(operation, a, constant & (width - 1))
            }
            _ => return self.with_second_constant(operation, a, constant),
        })
    }

    /// Looks into `a` for an operation that combines with this one.
    fn with_second_constant(&mut self, operation: Binary, a: Value, outer: i64) -> Option<Value> {
        use Binary::*;
        let ty = self.ty(a);
        let node = self.graph[a].clone();
        match (operation, node.op, outer) {
            (Xor, Op::Holds(predicate), 1) => return Some(self.holds(!predicate.on(&node.args))),
            (And, Op::Unary(Unary::Convert), 0xffff_ffff) if self.ty(node.args[0]) == Ty::Int => {
                return Some(self.unary(Unary::ZeroExtend, ty, node.args[0]));
            }
            _ => {}
        }
        let (x, inner) = self.as_binary_by(operation, a)?;
        match operation {
            Add | Mul | And | Or | Xor => {
                Some(self.binary_by(operation, x, evaluate::binary(operation, ty, inner, outer)?))
            }
            Shl | Shr | UnsignedShr if inner + outer < ty.bits().into() => {
                Some(self.binary_by(operation, x, inner + outer))
            }
            _ => None,
        }
    }

    /// The operands of a value that is this operation with a constant.
    pub fn as_binary_by(&self, operation: Binary, value: Value) -> Option<(Value, i64)> {
        let node = &self.graph[value];
        if node.op != Op::Binary(operation) {
            return None;
        }
        Some((node.args[0], self.graph.bits(node.args[1])?))
    }

    fn with_variable(&mut self, operation: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let ty = self.ty(a);
        let left = &self.graph[a];
        match operation {
            Sub | Xor if a == b => Some(self.zero(ty)),
            And | Or if a == b => Some(a),
            Sub if self.graph.bits(a) == Some(0) => Some(self.unary(Unary::Negate, ty, b)),
            Sub if left.op == Op::Binary(Add) && left.args[0] == b => Some(left.args[1]),
            Sub if left.op == Op::Binary(Add) && left.args[1] == b => Some(left.args[0]),
            Or => self.as_rotation(a, b).or_else(|| self.as_rotation(b, a)),
            _ if operation.is_shift() => {
                let (count, mask) = self.as_binary_by(And, b)?;
                // A shift masks its count anyway.
                let used_bits = i64::from(ty.bits() - 1);
                if mask & used_bits == used_bits { Some(self.binary(operation, a, count)) } else { None }
            }
            _ => None,
        }
    }

    /// For `left | right`.
    fn as_rotation(&mut self, left: Value, right: Value) -> Option<Value> {
        let (Op::Binary(Binary::Shl), &[x, up]) = (self.graph[left].op, &self.graph[left].args[..]) else {
            return None;
        };
        let (Op::Binary(Binary::UnsignedShr), &[y, down]) = (self.graph[right].op, &self.graph[right].args[..]) else {
            return None;
        };
        let width = i64::from(self.ty(left).bits());
        let is_rotation =
            x == y && (self.is_opposite_count(down, up, width) || self.is_opposite_count(up, down, width));
        if is_rotation { Some(self.binary(Binary::RotateLeft, x, up)) } else { None }
    }

    /// Whether two counts of shifts add up to a multiple of the width.
    fn is_opposite_count(&self, count: Value, other: Value, width: i64) -> bool {
        match (self.graph[count].op, &self.graph[count].args[..]) {
            (Op::Constant(count), _) => self.graph.bits(other) == Some(width - count),
            (Op::Unary(Unary::Negate), &[negated]) => negated == other,
            (Op::Binary(Binary::Sub), &[whole, part]) => part == other && self.graph.bits(whole) == Some(width),
            _ => false,
        }
    }

    pub fn unary(&mut self, operation: Unary, to: Ty, a: Value) -> Value {
        let from = self.ty(a);
        let a = self.as_known_here(a);
        if let Some(result) = self.graph.bits(a).and_then(|bits| evaluate::unary(operation, from, to, bits)) {
            return self.graph.constant(to, result);
        }
        let range = self.unary_range(operation, to, a).unwrap_or(Stamp::any(to));
        let stamp = self.stamp(a);
        let inner = &self.graph[a];
        match (operation, inner.op) {
            (Unary::ToByte | Unary::ToChar | Unary::ToShort, _) if stamp.is_within(range) => a,
            (Unary::Abs, _) if !to.is_float() && stamp.low >= 0 => a,
            (Unary::Negate | Unary::Reinterpret, Op::Unary(first)) if first == operation => inner.args[0],
            (Unary::Convert, Op::Unary(Unary::Convert | Unary::ZeroExtend))
                if self.ty(inner.args[0]) == Ty::Int && from == Ty::Long && to == Ty::Int =>
            {
                inner.args[0]
            }
            _ => self.pure(Op::Unary(operation), to, &[a], range),
        }
    }

    pub fn widen(&mut self, int: Value) -> Value {
        self.unary(Unary::Convert, Ty::Long, int)
    }

    /// What is left of a value in a field or element of this kind.
    pub fn narrow(&mut self, kind: Kind, value: Value) -> Value {
        match kind {
            Kind::Boolean => self.binary_by(Binary::And, value, 1),
            Kind::Byte => self.unary(Unary::ToByte, Ty::Int, value),
            Kind::Char => self.unary(Unary::ToChar, Ty::Int, value),
            Kind::Short => self.unary(Unary::ToShort, Ty::Int, value),
            _ => value,
        }
    }

    pub fn compare(&mut self, comparison: Comparison, a: Value, b: Value) -> Value {
        match (self.graph.bits(a), self.graph.bits(b)) {
            (Some(x), Some(y)) => self.graph.constant(Ty::Int, evaluate::compare(comparison, self.ty(a), x, y)),
            _ => self.pure(Op::Compare(comparison), Ty::Int, &[a, b], Stamp::range(-1, 1)),
        }
    }

    pub fn minimum(&mut self, a: Value, b: Value) -> Value {
        let x = self.stamp(a);
        let y = self.stamp(b);
        let minimum = self.select_within(Test::Less.of(a, b), a, b, Stamp::range(x.low.min(y.low), x.high.min(y.high)));
        self.assume(!Test::Less.of(a, minimum));
        self.assume(!Test::Less.of(b, minimum));
        minimum
    }

    pub fn maximum(&mut self, a: Value, b: Value) -> Value {
        let x = self.stamp(a);
        let y = self.stamp(b);
        let maximum = self.select_within(Test::Less.of(a, b), b, a, Stamp::range(x.low.max(y.low), x.high.max(y.high)));
        self.assume(!Test::Less.of(maximum, a));
        self.assume(!Test::Less.of(maximum, b));
        maximum
    }
}
