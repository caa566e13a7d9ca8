//! What is known of a value: a range, and for a reference its class.

use super::{Op, Ty};
use crate::facts::{ClassId, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Inclusive. For a reference 0 stands for null and 1 for any object.
    pub low: i64,
    pub high: i64,
    /// If it is an object, it is an instance of this. Never a declared interface, which the verifier does not check.
    pub class: Option<ClassId>,
    pub exact: bool,
}

impl Stamp {
    pub const NULL: Stamp = Stamp::range(0, 0);
    pub const NON_NULL: Stamp = Stamp::range(1, 1);
    pub const LENGTH: Stamp = Stamp::range(0, i32::MAX as i64 - 1);

    pub const fn range(low: i64, high: i64) -> Self {
        Self { low, high, class: None, exact: false }
    }

    pub fn any(ty: Ty) -> Self {
        Self::of_kind(ty.kind())
    }

    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Boolean | Kind::Object => Self::range(0, 1),
            Kind::Byte => Self::range(i8::MIN.into(), i8::MAX.into()),
            Kind::Char => Self::range(0, u16::MAX.into()),
            Kind::Short => Self::range(i16::MIN.into(), i16::MAX.into()),
            Kind::Int => Self::range(i32::MIN.into(), i32::MAX.into()),
            Kind::Long | Kind::Float | Kind::Double | Kind::Void => Self::range(i64::MIN, i64::MAX),
        }
    }

    pub fn of_constant(op: Op, ty: Ty) -> Self {
        match (op, ty) {
            (Op::Constant(bits), Ty::Int | Ty::Long | Ty::Class | Ty::Raw) => Self::range(bits, bits),
            (Op::Constant(0), Ty::Ref | Ty::Narrow) => Self::NULL,
            (Op::Object(_), _) => Self::NON_NULL,
            _ => Self::any(ty),
        }
    }

    /// An object of exactly this class.
    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), exact: true, ..Self::NON_NULL }
    }

    pub fn non_null(self) -> Self {
        Self { low: 1, high: 1, ..self }
    }

    pub fn is_non_null(self) -> bool {
        self.low == 1
    }

    pub fn is_null(self) -> bool {
        self.high == 0
    }

    pub fn exact_class(self) -> Option<ClassId> {
        if self.exact { self.class } else { None }
    }

    pub fn contains(self, number: i64) -> bool {
        (self.low..=self.high).contains(&number)
    }

    pub fn is_within(self, other: Stamp) -> bool {
        self.low >= other.low && self.high <= other.high
    }
}
