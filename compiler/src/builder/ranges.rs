//! The range of an integer operation's result.

use super::Builder;
use crate::facts::Kind;
use crate::ir::*;

/// The smallest `2^n - 1` that is at least `high`, which is not negative.
fn all_ones_up_to(high: i64) -> i64 {
    i64::MAX >> ((high | 1).leading_zeros() - 1)
}

fn fitting(ty: Ty, ends: impl IntoIterator<Item = i128>) -> Option<Stamp> {
    let (low, high) = ends.into_iter().fold((i128::MAX, i128::MIN), |(low, high), end| (low.min(end), high.max(end)));
    let stamp = Stamp::range(low.try_into().ok()?, high.try_into().ok()?);
    stamp.is_within(Stamp::any(ty)).then_some(stamp)
}

impl Builder<'_> {
    /// The range of a sum, difference or product, if it cannot overflow.
    pub(super) fn exact_range(&self, operation: Binary, a: Value, b: Value) -> Option<Stamp> {
        let (x, y) = (self.stamp(a), self.stamp(b));
        let corners = [(x.low, y.low), (x.low, y.high), (x.high, y.low), (x.high, y.high)];
        let result = |(x, y): (i64, i64)| match operation {
            Binary::Add => i128::from(x) + i128::from(y),
            Binary::Sub => i128::from(x) - i128::from(y),
            _ => i128::from(x) * i128::from(y),
        };
        fitting(self.ty(a), corners.map(result))
    }

    pub(super) fn binary_range(&self, operation: Binary, a: Value, b: Value) -> Option<Stamp> {
        let (ty, x, y) = (self.ty(a), self.stamp(a), self.stamp(b));
        let count = self.graph.bits(b).map(|count| count as u32 & (ty.bits() - 1));
        let range = |low, high| Some(Stamp::range(low, high));
        match (operation, count) {
            _ if ty.is_float() => None,
            (Binary::Add | Binary::Sub | Binary::Mul, _) => self.exact_range(operation, a, b),
            (Binary::Div, _) if y.low > 0 => range((x.low / y.low).min(0), (x.high / y.low).max(0)),
            (Binary::Rem, _) => {
                let most = y.low.unsigned_abs().max(y.high.unsigned_abs()).saturating_sub(1) as i64;
                range(x.low.clamp(-most, 0), x.high.clamp(0, most))
            }
            (Binary::And, _) => range(0, [x, y].iter().filter(|stamp| stamp.low >= 0).map(|stamp| stamp.high).min()?),
            (Binary::Or | Binary::Xor, _) if x.low >= 0 && y.low >= 0 => range(0, all_ones_up_to(x.high | y.high)),
            (Binary::Shl, Some(count)) => fitting(ty, [x.low, x.high].map(|end| i128::from(end) << count)),
            (Binary::Shr, Some(count)) => range(x.low >> count, x.high >> count),
            (Binary::Shr, None) => range(x.low.min(0), x.high.max(0)),
            (Binary::UnsignedShr, Some(count)) if x.low >= 0 => range(x.low >> count, x.high >> count),
            (Binary::UnsignedShr, Some(count @ 1..)) => range(0, Stamp::any(ty).high >> (count - 1)),
            (Binary::UnsignedShr, None) if x.low >= 0 => range(0, x.high),
            _ => None,
        }
    }

    pub(super) fn unary_range(&self, operation: Unary, to: Ty, a: Value) -> Option<Stamp> {
        let (from, x) = (self.ty(a), self.stamp(a));
        match operation {
            Unary::ToHalf => Some(Stamp::of_kind(Kind::Short)),
            _ if from.is_float() || to.is_float() => None,
            Unary::Negate => fitting(to, [x.low, x.high].map(|end| -i128::from(end))),
            Unary::Abs => fitting(to, [0, x.low, x.high].map(|end| i128::from(end).abs())),
            Unary::Convert => x.is_within(Stamp::any(to)).then_some(x),
            Unary::ZeroExtend => Some(if x.low >= 0 { x } else { Stamp::range(0, u32::MAX.into()) }),
            Unary::ToByte => Some(Stamp::of_kind(Kind::Byte)),
            Unary::ToChar => Some(Stamp::of_kind(Kind::Char)),
            Unary::ToShort => Some(Stamp::of_kind(Kind::Short)),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount => Some(Stamp::range(0, from.bits().into())),
            _ => None,
        }
    }
}
