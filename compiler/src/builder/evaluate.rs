//! Operations on constants, with Java's semantics. An int is held sign-extended, and a float as its bits.
//!
//! The caller cuts a result down to its type. `None` leaves the operation to run time.

use crate::ir::{Binary, Comparison, Test, Ty, Unary};

fn number(ty: Ty, bits: i64) -> f64 {
    if ty == Ty::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// The bits of a NaN are the processor's to choose.
fn bits_of(ty: Ty, number: f64) -> Option<i64> {
    if number.is_nan() {
        return None;
    }
    Some(if ty == Ty::Float { (number as f32).to_bits().into() } else { number.to_bits() as i64 })
}

fn unsigned(ty: Ty, bits: i64) -> u64 {
    if ty == Ty::Int { u64::from(bits as u32) } else { bits as u64 }
}

pub fn binary(operation: Binary, ty: Ty, a: i64, b: i64) -> Option<i64> {
    if ty.is_float() {
        // A double has enough digits for the second rounding of these to change nothing.
        let a = number(ty, a);
        let b = number(ty, b);
        return match operation {
            Binary::Add => bits_of(ty, a + b),
            Binary::Sub => bits_of(ty, a - b),
            Binary::Mul => bits_of(ty, a * b),
            Binary::Div => bits_of(ty, a / b),
            _ => None,
        };
    }
    let count = b as u32 & (ty.bits() - 1);
    Some(match operation {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div | Binary::Rem if b == 0 => return None,
        Binary::Div => a.wrapping_div(b),
        Binary::Rem => a.wrapping_rem(b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::UnsignedShr => (unsigned(ty, a) >> count) as i64,
        Binary::RotateLeft if ty == Ty::Int => (a as i32).rotate_left(count).into(),
        Binary::RotateLeft => a.rotate_left(count),
        Binary::MulHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
        Binary::UnsignedMulHigh => ((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64,
    })
}

pub fn unary(operation: Unary, from: Ty, to: Ty, a: i64) -> Option<i64> {
    if from.is_float() {
        let x = number(from, a);
        return match operation {
            Unary::Reinterpret => Some(a),
            Unary::Convert if to == Ty::Int => Some((x as i32).into()),
            Unary::Convert if to == Ty::Long => Some(x as i64),
            Unary::Convert => bits_of(to, x),
            Unary::Negate => bits_of(to, -x),
            Unary::Abs => bits_of(to, x.abs()),
            Unary::Sqrt => bits_of(to, x.sqrt()),
            _ => None,
        };
    }
    let unused_bits = i64::BITS - from.bits();
    Some(match operation {
        Unary::Convert if to == Ty::Float => (a as f32).to_bits().into(),
        Unary::Convert if to == Ty::Double => (a as f64).to_bits() as i64,
        Unary::Convert | Unary::Reinterpret => a,
        Unary::Negate => a.wrapping_neg(),
        Unary::Abs => a.wrapping_abs(),
        Unary::ZeroExtend => unsigned(from, a) as i64,
        Unary::ToByte => (a as i8).into(),
        Unary::ToChar => (a as u16).into(),
        Unary::ToShort => (a as i16).into(),
        Unary::LeadingZeros => (unsigned(from, a).leading_zeros() - unused_bits).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(from.bits()).into(),
        Unary::BitCount => unsigned(from, a).count_ones().into(),
        Unary::ReverseBytes => a.swap_bytes() >> unused_bits,
        Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Rint | Unary::ToHalf | Unary::FromHalf => return None,
    })
}

pub fn compare(comparison: Comparison, ty: Ty, a: i64, b: i64) -> i64 {
    let order = if ty.is_float() { number(ty, a).partial_cmp(&number(ty, b)) } else { Some(a.cmp(&b)) };
    match order {
        Some(order) => order as i64,
        None if comparison == Comparison::UnorderedIsLess => -1,
        None => 1,
    }
}

pub fn test(test: Test, ty: Ty, a: i64, b: i64) -> Option<bool> {
    Some(match test {
        Test::Equal => a == b,
        Test::Less => a < b,
        Test::Below => unsigned(ty, a) < unsigned(ty, b),
        Test::NoCommonBits => a & b == 0,
        Test::FloatEqual => number(ty, a) == number(ty, b),
        Test::FloatLess => number(ty, a) < number(ty, b),
        Test::FloatLessOrEqual => number(ty, a) <= number(ty, b),
        Test::Overflows(_) | Test::InstanceOf { .. } | Test::Subclass => return None,
    })
}
