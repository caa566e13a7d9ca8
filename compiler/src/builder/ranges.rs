//! The range of an integer operation's result.
//!
//! A sum, difference or product that may wrap gets no range. The analysis of induction variables counts on that.

use super::Builder;
use crate::facts::Kind;
use crate::ir::*;

/// The smallest `2^n - 1` that is at least `high`, which is not negative.
fn all_ones_up_to(high: i64) -> i64 {
    i64::MAX >> ((high | 1).leading_zeros() - 1)
}

/// The smallest range around these numbers, if the type has room for it.
fn fitting(ty: Ty, numbers: &[i128]) -> Option<Stamp> {
    let low = *numbers.iter().min()?;
    let high = *numbers.iter().max()?;
    let stamp = Stamp::range(low.try_into().ok()?, high.try_into().ok()?);
    if stamp.is_within(Stamp::any(ty)) { Some(stamp) } else { None }
}

impl Builder<'_> {
    /// The range of a sum, difference or product, if it cannot overflow.
    pub(super) fn exact_range(&self, operation: Binary, a: Value, b: Value) -> Option<Stamp> {
        let x = self.stamp(a);
        let y = self.stamp(b);
        let exact = |x: i64, y: i64| match operation {
            Binary::Add => i128::from(x) + i128::from(y),
            Binary::Sub => i128::from(x) - i128::from(y),
            _ => i128::from(x) * i128::from(y),
        };
        fitting(self.ty(a), &[exact(x.low, y.low), exact(x.low, y.high), exact(x.high, y.low), exact(x.high, y.high)])
    }

    pub(super) fn binary_range(&self, operation: Binary, a: Value, b: Value) -> Option<Stamp> {
        let ty = self.ty(a);
        if ty.is_float() {
            return None;
        }
        let x = self.stamp(a);
        let y = self.stamp(b);
        let shift_count = self.graph.bits(b).map(|count| count as u32 & (ty.bits() - 1));
        let range = |low, high| Some(Stamp::range(low, high));
        match (operation, shift_count) {
            (Binary::Add | Binary::Sub | Binary::Mul, _) => self.exact_range(operation, a, b),
            (Binary::Div, _) if y.low > 0 => range((x.low / y.low).min(0), (x.high / y.low).max(0)),
            (Binary::Rem, _) => {
                let most = y.low.unsigned_abs().max(y.high.unsigned_abs()).saturating_sub(1) as i64;
                range(x.low.clamp(-most, 0), x.high.clamp(0, most))
            }
            (Binary::And, _) if x.low >= 0 && y.low >= 0 => range(0, x.high.min(y.high)),
            (Binary::And, _) if x.low >= 0 => range(0, x.high),
            (Binary::And, _) if y.low >= 0 => range(0, y.high),
            (Binary::Or | Binary::Xor, _) if x.low >= 0 && y.low >= 0 => range(0, all_ones_up_to(x.high | y.high)),
            (Binary::Shl, Some(count)) => fitting(ty, &[x.low, x.high].map(|end| i128::from(end) << count)),
            (Binary::Shr, Some(count)) => range(x.low >> count, x.high >> count),
            (Binary::Shr, None) => range(x.low.min(0), x.high.max(0)),
            (Binary::UnsignedShr, Some(count)) if x.low >= 0 => range(x.low >> count, x.high >> count),
            (Binary::UnsignedShr, Some(count @ 1..)) => range(0, Stamp::any(ty).high >> (count - 1)),
            (Binary::UnsignedShr, None) if x.low >= 0 => range(0, x.high),
            _ => None,
        }
    }

    pub(super) fn unary_range(&self, operation: Unary, to: Ty, a: Value) -> Option<Stamp> {
        let from = self.ty(a);
        let x = self.stamp(a);
        match operation {
            Unary::ToHalf => Some(Stamp::of_kind(Kind::Short)),
            _ if from.is_float() || to.is_float() => None,
            Unary::Negate => fitting(to, &[x.low, x.high].map(|end| -i128::from(end))),
            Unary::Abs => fitting(to, &[0, x.low, x.high].map(|end| i128::from(end).abs())),
            Unary::Convert if x.is_within(Stamp::any(to)) => Some(x),
            Unary::ZeroExtend => Some(if x.low >= 0 { x } else { Stamp::range(0, u32::MAX.into()) }),
            Unary::ToByte => Some(Stamp::of_kind(Kind::Byte)),
            Unary::ToChar => Some(Stamp::of_kind(Kind::Char)),
            Unary::ToShort => Some(Stamp::of_kind(Kind::Short)),
            Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount => Some(Stamp::range(0, from.bits().into())),
            _ => None,
        }
    }
}
