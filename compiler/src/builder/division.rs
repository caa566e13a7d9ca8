//! Division by a constant, as a multiplication (Granlund and Montgomery, "Division by invariant integers").

use super::Builder;
use crate::ir::Binary::*;
use crate::ir::{Ty, Unary, Value};

/// `x * multiplier >> shift`, plus 1 if `x` is negative, is the quotient.
struct Reciprocal {
    multiplier: u64,
    shift: u32,
}

/// For each signed `x` of `bits` bits. The divisor is above 2 and no power of two, and the multiplier is below
/// `2^bits`.
fn reciprocal(divisor: u64, bits: u32) -> Reciprocal {
    let divisor = u128::from(divisor);
    for shift in bits..2 * bits {
        let multiplier = (1 << shift) / divisor + 1;
        let error = multiplier * divisor - (1 << shift);
        if error <= 1 << (shift - bits + 1) {
            return Reciprocal { multiplier: multiplier as u64, shift };
        }
    }
    unreachable!("the error is at most the divisor")
}

impl Builder<'_> {
    pub(super) fn divide_by(&mut self, a: Value, divisor: i64) -> Option<Value> {
        let ty = self.ty(a);
        // The lowest number of a type has no magnitude in it.
        if divisor == 0 || divisor == i32::MIN.into() {
            return None;
        }
        let magnitude = divisor.checked_abs()?;
        let quotient = match magnitude {
            1 => a,
            _ if magnitude.count_ones() == 1 => self.divide_by_power_of_two(a, magnitude),
            _ => self.multiply_by_reciprocal(a, magnitude),
        };
        Some(if divisor < 0 { self.unary(Unary::Negate, ty, quotient) } else { quotient })
    }

    pub(super) fn remainder_by(&mut self, a: Value, divisor: i64) -> Option<Value> {
        if divisor > 0 && divisor.count_ones() == 1 && self.stamp(a).low >= 0 {
            return Some(self.binary_by(And, a, divisor - 1));
        }
        let quotient = self.divide_by(a, divisor)?;
        let product = self.binary_by(Mul, quotient, divisor);
        Some(self.binary(Sub, a, product))
    }

    /// -1 for a negative number, else 0.
    fn sign_mask(&mut self, a: Value) -> Value {
        self.binary_by(Shr, a, i64::from(self.ty(a).bits()) - 1)
    }

    /// A shift rounds down, so a negative number first gets `divisor - 1` added.
    fn divide_by_power_of_two(&mut self, a: Value, divisor: i64) -> Value {
        let shift = i64::from(divisor.trailing_zeros());
        let sign = self.sign_mask(a);
        let bias = self.binary_by(UnsignedShr, sign, i64::from(self.ty(a).bits()) - shift);
        let biased = self.binary(Add, a, bias);
        self.binary_by(Shr, biased, shift)
    }

    fn multiply_by_reciprocal(&mut self, a: Value, divisor: i64) -> Value {
        let ty = self.ty(a);
        let Reciprocal { multiplier, shift } = reciprocal(divisor as u64, ty.bits());
        let floor = if ty == Ty::Int {
            let wide = self.widen(a);
            let product = self.binary_by(Mul, wide, multiplier as i64);
            let shifted = self.binary_by(Shr, product, shift.into());
            self.unary(Unary::Convert, Ty::Int, shifted)
        } else {
            let high = self.binary_by(MulHigh, a, multiplier as i64);
            // The multiplication took a multiplier with the top bit set for 2^64 less.
            let high = if (multiplier as i64) < 0 { self.binary(Add, high, a) } else { high };
            self.binary_by(Shr, high, i64::from(shift) - 64)
        };
        let sign = self.sign_mask(a);
        self.binary(Sub, floor, sign)
    }
}

#[cfg(test)]
mod tests {
    use super::{Reciprocal, reciprocal};

    #[test]
    fn a_reciprocal_divides_the_ends_of_the_range_and_the_multiples_near_them() {
        for bits in [32, 64] {
            let most = i64::MAX >> (64 - bits);
            let divisors = (3..2000).chain([1_000_000_007, most / 3, most - 1, most]);
            for divisor in divisors.filter(|divisor: &i64| divisor.count_ones() > 1) {
                let Reciprocal { multiplier, shift } = reciprocal(divisor as u64, bits);
                assert!(u128::from(multiplier) < 1 << bits);
                let multiple = most / divisor * divisor;
                for x in [0, 1, divisor - 1, divisor, multiple - 1, multiple, most].map(|x| [x, -x, !x]).concat() {
                    let quotient = ((i128::from(x) * i128::from(multiplier)) >> shift) + i128::from(x < 0);
                    assert_eq!(quotient, i128::from(x / divisor), "{x} / {divisor} in {bits} bits");
                }
            }
        }
    }
}
