//! Sets of the ways in which two integers may compare, signed and unsigned at once.

use crate::ir::{Stamp, Test};

#[derive(Clone, Copy, PartialEq)]
pub struct Orders(u8);

impl Orders {
    const NONE: Self = Self(0);
    pub const EQUAL: Self = Self(1);
    /// Less and greater are signed; below and above are unsigned.
    const LESS_BELOW: Self = Self(1 << 1);
    pub const LESS_ABOVE: Self = Self(1 << 2);
    const GREATER_BELOW: Self = Self(1 << 3);
    const GREATER_ABOVE: Self = Self(1 << 4);

    pub const LESS: Self = Self::LESS_BELOW.or(Self::LESS_ABOVE);
    pub const GREATER: Self = Self::GREATER_BELOW.or(Self::GREATER_ABOVE);
    const BELOW: Self = Self::LESS_BELOW.or(Self::GREATER_BELOW);
    pub const ALL: Self = Self::EQUAL.or(Self::LESS).or(Self::GREATER);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn or_if(self, is_possible: bool, other: Self) -> Self {
        if is_possible { self.or(other) } else { self }
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn others(self) -> Self {
        Self(Self::ALL.0 & !self.0)
    }

    pub fn excludes(self, other: Self) -> bool {
        self.and(other) == Self::NONE
    }

    /// `None` for a test that is not about order.
    pub fn where_holds(test: Test) -> Option<Self> {
        match test {
            Test::Equal => Some(Self::EQUAL),
            Test::Less => Some(Self::LESS),
            Test::Below => Some(Self::BELOW),
            _ => None,
        }
    }

    pub fn of_ranges(a: Stamp, b: Stamp) -> Self {
        let negative = |range: Stamp| Stamp::range(range.low, range.high.min(-1));
        let not_negative = |range: Stamp| Stamp::range(range.low.max(0), range.high);
        Self::of_one_sign(negative(a), negative(b))
            .or(Self::of_one_sign(not_negative(a), not_negative(b)))
            .or_if(a.low < 0 && b.high >= 0, Self::LESS_ABOVE)
            .or_if(a.high >= 0 && b.low < 0, Self::GREATER_BELOW)
    }

    /// There the signed and the unsigned order agree. Either range may be empty.
    fn of_one_sign(a: Stamp, b: Stamp) -> Self {
        if a.low > a.high || b.low > b.high {
            return Self::NONE;
        }
        Self::NONE
            .or_if(a.low < b.high, Self::LESS_BELOW)
            .or_if(a.high > b.low, Self::GREATER_ABOVE)
            .or_if(a.low <= b.high && b.low <= a.high, Self::EQUAL)
    }

    /// For the two integers the other way round.
    pub fn swapped_if(self, swap: bool) -> Self {
        if !swap {
            return self;
        }
        self.and(Self::EQUAL)
            .or_if(!self.excludes(Self::LESS_BELOW), Self::GREATER_ABOVE)
            .or_if(!self.excludes(Self::GREATER_ABOVE), Self::LESS_BELOW)
            .or_if(!self.excludes(Self::LESS_ABOVE), Self::GREATER_BELOW)
            .or_if(!self.excludes(Self::GREATER_BELOW), Self::LESS_ABOVE)
    }
}

#[cfg(test)]
mod tests {
    use super::{Orders, Stamp};

    fn order_of(a: i64, b: i64) -> Orders {
        match (a < b, (a as u64) < b as u64) {
            _ if a == b => Orders::EQUAL,
            (true, true) => Orders::LESS_BELOW,
            (true, false) => Orders::LESS_ABOVE,
            (false, true) => Orders::GREATER_BELOW,
            (false, false) => Orders::GREATER_ABOVE,
        }
    }

    #[test]
    fn two_ranges_have_just_the_orders_of_their_members() {
        let ranges: Vec<Stamp> = (-3..=3).flat_map(|low| (low..=3).map(move |high| Stamp::range(low, high))).collect();
        for &a in &ranges {
            for &b in &ranges {
                let mut expected = Orders::NONE;
                for x in a.low..=a.high {
                    for y in b.low..=b.high {
                        expected = expected.or(order_of(x, y));
                    }
                }
                assert!(Orders::of_ranges(a, b) == expected, "{a:?}, {b:?}");
                assert!(Orders::of_ranges(b, a).swapped_if(true) == expected, "{a:?}, {b:?}");
            }
        }
    }
}
