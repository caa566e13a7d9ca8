//! The types of vectors, and what can be done to their lanes.
//!
//! Vectors have operations of their own, so that no rule for scalars can take one for a scalar. They are short-lived:
//! the VM and the stubs keep only the scalar part of a register, so none is live across [`Node::spoils_vectors`].

use super::{Node, Op, Ty};
use crate::facts::Kind;

listed_enum! {
    /// An integer or a float of so many bits.
    pub enum Lane {
        I8,
        I16,
        I32,
        I64,
        F32,
        F64,
    }
}

impl Lane {
    /// The lane that is just as large as an array's element.
    pub fn of(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Boolean | Kind::Byte => Some(Self::I8),
            Kind::Char | Kind::Short => Some(Self::I16),
            Kind::Int => Some(Self::I32),
            Kind::Long => Some(Self::I64),
            Kind::Float => Some(Self::F32),
            Kind::Double => Some(Self::F64),
            Kind::Object | Kind::Void => None,
        }
    }

    /// The base-2 logarithm of its bytes.
    pub fn scale(self) -> u8 {
        match self {
            Self::I8 => 0,
            Self::I16 => 1,
            Self::I32 | Self::F32 => 2,
            Self::I64 | Self::F64 => 3,
        }
    }

    pub fn bits(self) -> u32 {
        u8::BITS << self.scale()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The type of one lane as a value. A narrow lane has the low bits of an int.
    pub fn scalar(self) -> Ty {
        match self {
            Self::I8 | Self::I16 | Self::I32 => Ty::Int,
            Self::I64 => Ty::Long,
            Self::F32 => Ty::Float,
            Self::F64 => Ty::Double,
        }
    }

    /// Whether a load can fill it from such an element. A narrower integer is extended, as in a scalar load.
    pub fn can_load(self, element: Kind) -> bool {
        let Some(own) = Self::of(element) else { return false };
        own == self || !own.is_float() && !self.is_float() && own.scale() < self.scale()
    }
}

listed_enum! {
    /// A lane, and how many there are. As a list without fields it keeps [`Ty`] to one byte.
    pub enum VectorType {
        I8x16,
        I16x8,
        I32x4,
        I64x2,
        F32x4,
        F64x2,
        I8x32,
        I16x16,
        I32x8,
        I64x4,
        F32x8,
        F64x4,
    }
}

const _: () = assert!(size_of::<Ty>() == 1);

impl VectorType {
    pub fn of(lane: Lane, bytes: u32) -> Self {
        let found = Self::ALL.iter().find(|vector| vector.lane() == lane && vector.bytes() == bytes);
        *found.expect("each size of vector has a type for each lane")
    }

    pub fn lane(self) -> Lane {
        match self {
            Self::I8x16 | Self::I8x32 => Lane::I8,
            Self::I16x8 | Self::I16x16 => Lane::I16,
            Self::I32x4 | Self::I32x8 => Lane::I32,
            Self::I64x2 | Self::I64x4 => Lane::I64,
            Self::F32x4 | Self::F32x8 => Lane::F32,
            Self::F64x2 | Self::F64x4 => Lane::F64,
        }
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::I8x16 | Self::I16x8 | Self::I32x4 | Self::I64x2 | Self::F32x4 | Self::F64x2 => 16,
            Self::I8x32 | Self::I16x16 | Self::I32x8 | Self::I64x4 | Self::F32x8 | Self::F64x4 => 32,
        }
    }

    pub fn lanes(self) -> u32 {
        self.bytes() >> self.lane().scale()
    }
}

listed_enum! {
    /// Java's arithmetic on each lane by itself. Integers wrap at the size of the lane.
    pub enum Lanewise {
        Add,
        Sub,
        Mul,
        Div,
        And,
        Or,
        Xor,
        Minimum,
        Maximum,
        /// The second argument of a shift is a constant int, less than the bits of a lane.
        Shl,
        Shr,
        UnsignedShr,
        Abs,
        Sqrt,
        /// From integers of the same size.
        ToFloat,
    }
}

impl Lanewise {
    /// Whether it has a meaning, with such lanes in its result.
    pub fn is_defined_for(self, lane: Lane) -> bool {
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Abs => true,
            Self::Div | Self::Sqrt | Self::ToFloat => lane.is_float(),
            Self::And | Self::Or | Self::Xor | Self::Minimum | Self::Maximum => !lane.is_float(),
            Self::Shl | Self::Shr | Self::UnsignedShr => !lane.is_float(),
        }
    }

    pub fn is_unary(self) -> bool {
        matches!(self, Self::Abs | Self::Sqrt | Self::ToFloat)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr | Self::UnsignedShr)
    }

    /// On integers these are associative too.
    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::Minimum | Self::Maximum)
    }
}

impl Node {
    /// Whether its code may run other code: the caller's, the VM's, a stub's or a barrier's.
    pub fn spoils_vectors(&self) -> bool {
        let calls_out = match self.op {
            Op::Load(access) | Op::Store(access, _) | Op::Atomic(_, access) => access.kind == Kind::Object,
            Op::RefersTo(_) | Op::MirrorOf | Op::Leaf { .. } | Op::Unlock(_) | Op::Return | Op::Unwind => true,
            _ => false,
        };
        calls_out || self.state.is_some()
    }
}
