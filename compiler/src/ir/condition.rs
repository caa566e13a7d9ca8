//! What branches, guards and selections test.

use std::ops::Not;

use super::{Binary, Value};
use crate::facts::ClassId;

/// Each test has two operands. One that needs only the first has null for its second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Integers and references.
    Equal,
    Less,
    /// Unsigned.
    Below,
    /// `a & b == 0`.
    NoCommonBits,
    /// These three are false for NaN.
    FloatEqual,
    FloatLess,
    FloatLessOrEqual,
    /// The signed operation overflows.
    Overflows(Binary),
    InstanceOf {
        class: ClassId,
        exact: bool,
        null: Null,
    },
    /// The first class is the second, or a subtype of it.
    Subclass,
}

/// What [`Test::InstanceOf`] makes of null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Null {
    Passes,
    Fails,
    /// An earlier check has ruled it out.
    Impossible,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub test: Test,
    pub negated: bool,
}

/// A predicate with its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Condition {
    pub predicate: Predicate,
    pub operands: [Value; 2],
}

impl Test {
    pub fn of(self, a: Value, b: Value) -> Condition {
        Condition { predicate: Predicate { test: self, negated: false }, operands: [a, b] }
    }
}

impl Predicate {
    /// The operands are a node's first two arguments.
    pub fn on(self, args: &[Value]) -> Condition {
        Condition { predicate: self, operands: [args[0], args[1]] }
    }

    /// The same test, in a form that may run before the checks that its operands have passed.
    pub fn for_any_operands(mut self) -> Option<Self> {
        match &mut self.test {
            Test::InstanceOf { null: null @ Null::Impossible, .. } => *null = Null::Fails,
            // A class may not be there yet.
            Test::Subclass => return None,
            _ => {}
        }
        Some(self)
    }
}

impl Condition {
    pub fn negated_if(mut self, negate: bool) -> Self {
        self.predicate.negated ^= negate;
        self
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}
