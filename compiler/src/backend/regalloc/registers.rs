//! Registers, sets of them, and their classes.

use std::ops::{Index, IndexMut};

use crate::ir::Ty;

/// By the number that HotSpot's compiler interface has for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub u8);

/// A bit for each register.
pub type Registers = u64;

impl Register {
    pub const fn bit(self) -> Registers {
        1 << self.0
    }

    pub const fn is_in(self, set: Registers) -> bool {
        set & self.bit() != 0
    }

    /// From the lowest number up.
    pub fn each(mut set: Registers) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            if set == 0 {
                return None;
            }
            let lowest = Register(set.trailing_zeros() as u8);
            set &= !lowest.bit();
            Some(lowest)
        })
    }
}

/// Any register of a class can hold any value of that class.
#[derive(Clone, Copy, PartialEq)]
pub enum RegisterClass {
    General,
    /// For vectors too.
    Float,
}

impl RegisterClass {
    pub const ALL: [Self; 2] = [Self::General, Self::Float];

    pub fn of(ty: Ty) -> Self {
        if ty.is_float() || ty.is_vector() { Self::Float } else { Self::General }
    }
}

/// Something for each class, such as the registers that an architecture has in it.
#[derive(Clone, Copy, Default)]
pub struct ByClass<T> {
    pub general: T,
    pub float: T,
}

impl ByClass<u32> {
    pub(super) fn raise_to(&mut self, other: Self) {
        self.general = self.general.max(other.general);
        self.float = self.float.max(other.float);
    }
}

impl<T> Index<RegisterClass> for ByClass<T> {
    type Output = T;

    fn index(&self, class: RegisterClass) -> &T {
        match class {
            RegisterClass::General => &self.general,
            RegisterClass::Float => &self.float,
        }
    }
}

impl<T> IndexMut<RegisterClass> for ByClass<T> {
    fn index_mut(&mut self, class: RegisterClass) -> &mut T {
        match class {
            RegisterClass::General => &mut self.general,
            RegisterClass::Float => &mut self.float,
        }
    }
}
