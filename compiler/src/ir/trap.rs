//! Traps, and the speculations by which the next compilation learns which of them was taken.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;

use rustc_hash::{FxHashSet, FxHasher};

/// A way back to the interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trap {
    pub reason: Reason,
    /// With none the code stays, and may trap again.
    pub speculation: Option<Speculation>,
    /// The speculation counts as failed only once in two to the power of this. Otherwise the code stays.
    pub patience: u8,
}

impl Trap {
    /// Leaves a rare case to the interpreter, each time that it comes up.
    pub fn every_time(reason: Reason) -> Self {
        Self { reason, speculation: None, patience: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    NullCheck,
    RangeCheck,
    ClassCheck,
    ArrayStoreCheck,
    DivisionByZero,
    /// The profile was wrong about a branch or a class.
    Unreached,
    Unresolved,
    Constraint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Speculation(NonZeroU64);

impl Speculation {
    pub fn bytes(self) -> [u8; 8] {
        self.0.get().to_le_bytes()
    }
}

/// A place in a method. It is made of names and not ids, because the VM remembers it beyond a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpeculationSite(u64);

impl SpeculationSite {
    pub fn of_method(holder: &str, name: &str, descriptor: &str) -> Self {
        Self(0).at((holder, name, descriptor))
    }

    pub fn at(self, part: impl Hash) -> Self {
        let mut hasher = FxHasher::default();
        (self.0, part).hash(&mut hasher);
        Self(hasher.finish())
    }
}

/// What code counts on at a site.
#[derive(Clone, Copy, Hash)]
pub enum SpeculationKind {
    /// The check for an exception passes.
    Passes(Reason),
    OneWay,
    /// No further case of a switch is taken than these many.
    Cases(u32),
    /// No further class turns up than these many.
    Classes(u32),
    Implementer,
    NotNull,
    ExactArray,
    /// The bytecode is not reached while it cannot be linked; the operand counts the attempts.
    Unlinked(u32),
    Uninitialized,
    /// An intrinsic's usual case.
    Usual,
    /// These three are for guards that move before a loop.
    InvariantChecks,
    InvariantClasses,
    IndexRanges,
    /// A loop ends soon enough to need no poll.
    ShortLoop,
    /// A counter that is tested for equality will get there without wrapping.
    StartsBeforeLimit,
}

/// The speculations that have failed in earlier code of the root method.
pub struct SpeculationLog(FxHashSet<[u8; 8]>);

impl SpeculationLog {
    pub fn new(failed_speculations: &[Vec<u8>]) -> Self {
        Self(failed_speculations.iter().filter_map(|bytes| bytes[..].try_into().ok()).collect())
    }

    /// The trap to take if the speculation fails, unless that has happened before.
    pub fn speculate(&self, site: SpeculationSite, speculation: SpeculationKind, reason: Reason) -> Option<Trap> {
        let speculation = Speculation(NonZeroU64::MIN | site.at(speculation).0 << 1);
        (!self.0.contains(&speculation.bytes())).then_some(Trap { reason, speculation: Some(speculation), patience: 0 })
    }
}
