//! What the registers hold at one point of the code.

use super::{Register, Registers};
use crate::ir::Value;

/// A live value that is in no register is in its slot.
///
/// Each block keeps two of these, so an entry of `values` has no tag: only `occupied` says whether it counts.
#[derive(Clone, Copy)]
pub struct State {
    values: [Value; Registers::BITS as usize],
    occupied: Registers,
    /// Those whose value is in its slot as well.
    saved: Registers,
}

#[derive(Clone, Copy)]
pub struct Held {
    pub value: Value,
    pub register: Register,
}

impl State {
    pub fn empty() -> Self {
        Self { values: [Value::new(0); _], occupied: 0, saved: 0 }
    }

    pub fn occupied(&self) -> Registers {
        self.occupied
    }

    /// The register is occupied.
    pub fn value_in(&self, register: Register) -> Value {
        self.values[usize::from(register.0)]
    }

    pub fn register_of(&self, value: Value) -> Option<Register> {
        Register::each(self.occupied).find(|&register| self.value_in(register) == value)
    }

    pub fn held(&self) -> impl Iterator<Item = Held> {
        Register::each(self.occupied).map(|register| Held { value: self.value_in(register), register })
    }

    pub fn is_saved(&self, register: Register) -> bool {
        register.is_in(self.saved)
    }

    pub fn put(&mut self, register: Register, value: Value, is_saved: bool) {
        self.values[usize::from(register.0)] = value;
        self.occupied |= register.bit();
        if is_saved {
            self.saved |= register.bit();
        } else {
            self.saved &= !register.bit();
        }
    }

    pub fn clear(&mut self, register: Register) {
        self.occupied &= !register.bit();
    }
}
