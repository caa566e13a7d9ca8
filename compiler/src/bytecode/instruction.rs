//! Instructions. Bytecodes that differ only in a type or an operand are one instruction.

use crate::facts::Kind;
use crate::ir::{Binary, Comparison, Ty, Unary};

/// An operand that the constant pool resolves.
#[derive(Clone, Copy, Debug)]
pub struct PoolRef {
    pub opcode: u8,
    pub operand: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Debug)]
pub struct Switch {
    pub default: u32,
    /// By rising key.
    pub cases: Vec<Case>,
}

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub key: i32,
    pub target: u32,
}

impl Switch {
    /// The default comes first, as in a profile.
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        std::iter::once(self.default).chain(self.cases.iter().map(|case| case.target))
    }
}

/// A `u16` is the index of a local, and a `u32` a bci.
#[derive(Clone, Debug)]
pub enum Instruction {
    Nop,
    /// The bits of a number, or null.
    Constant(Ty, i64),
    LoadConstant {
        pool_ref: PoolRef,
        is_wide: bool,
    },
    Load(Ty, u16),
    Store(Ty, u16),
    Increment(u16, i16),
    ArrayLoad(Kind),
    ArrayStore(Kind),
    /// So many slots.
    Pop(u8),
    /// Copies the top `slots` slots to below `under` further ones.
    Duplicate {
        slots: u8,
        under: u8,
    },
    Swap,
    Binary(Ty, Binary),
    Unary {
        operation: Unary,
        from: Ty,
        to: Ty,
    },
    Compare(Ty, Comparison),
    If {
        ty: Ty,
        relation: Relation,
        with_zero: bool,
        target: u32,
    },
    Goto(u32),
    /// `jsr` and `ret`. A return address is the bci as an int.
    Subroutine(u32),
    SubroutineReturn(u16),
    Switch(Box<Switch>),
    Return(Ty),
    Field(PoolRef),
    Invoke(PoolRef),
    New(PoolRef),
    NewPrimitiveArray(Kind),
    NewObjectArray(PoolRef),
    NewMultiArray(PoolRef, u8),
    ArrayLength,
    Throw,
    CheckCast(PoolRef),
    InstanceOf(PoolRef),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Debug)]
pub struct Located {
    pub bci: u32,
    pub instruction: Instruction,
}

impl Instruction {
    pub fn pool_ref(&self) -> Option<PoolRef> {
        use Instruction::*;
        match *self {
            LoadConstant { pool_ref, .. }
            | Field(pool_ref)
            | Invoke(pool_ref)
            | New(pool_ref)
            | NewObjectArray(pool_ref)
            | NewMultiArray(pool_ref, _)
            | CheckCast(pool_ref)
            | InstanceOf(pool_ref) => Some(pool_ref),
            _ => None,
        }
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Switch(_) | Self::Return(_) | Self::Throw) && !self.is_jsr_or_ret()
    }

    pub fn is_jsr_or_ret(&self) -> bool {
        matches!(self, Self::Subroutine(_) | Self::SubroutineReturn(_))
    }

    /// In compiled code. A `monitorexit` that fails is left to the interpreter, so its handler may hold other monitors.
    pub fn can_throw(&self) -> bool {
        use Instruction::*;
        match self {
            ArrayLoad(_) | ArrayStore(_) | NewPrimitiveArray(_) | ArrayLength | Throw | MonitorEnter => true,
            Binary(Ty::Int | Ty::Long, operation) => matches!(operation, self::Binary::Div | self::Binary::Rem),
            other => other.pool_ref().is_some(),
        }
    }

    /// The bcis that it may jump to.
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        let (first, cases) = match self {
            Self::If { target, .. } | Self::Goto(target) | Self::Subroutine(target) => (Some(*target), &[][..]),
            Self::Switch(switch) => (Some(switch.default), &switch.cases[..]),
            _ => (None, &[][..]),
        };
        first.into_iter().chain(cases.iter().map(|case| case.target))
    }
}
