//! Traps, and the speculations by which the next compilation learns which of them was taken.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;

use rustc_hash::{FxHashSet, FxHasher};

use crate::job::{Options, Pass, Request};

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
pub struct Speculation(pub(super) NonZeroU64);

impl Speculation {
    pub fn bytes(self) -> [u8; 8] {
        self.0.get().to_le_bytes()
    }
}

/// A place in a method. It is made of names and not ids, because the VM remembers it beyond a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpeculationSite(pub(super) u64);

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

/// What code counts on at a site. The order is part of the names that JVMs remember.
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

/// Code that was thrown away this often speculates no more.
const MAX_DECOMPILATIONS: u32 = 40;

/// The one gate for all speculations. It knows those that have failed in earlier code of the root method.
pub struct SpeculationLog {
    failed: FxHashSet<[u8; 8]>,
    is_open: bool,
}

impl SpeculationLog {
    pub fn new(request: &Request, options: &Options, decompilations: u32) -> Self {
        Self {
            failed: request.failed_speculations.iter().filter_map(|bytes| bytes[..].try_into().ok()).collect(),
            is_open: options.enables(Pass::Speculate) && decompilations < MAX_DECOMPILATIONS,
        }
    }

    pub fn allows_any(&self) -> bool {
        self.is_open
    }

    /// The trap to take if the speculation fails, if it may be made.
    pub fn speculate(&self, site: SpeculationSite, kind: SpeculationKind, reason: Reason) -> Option<Trap> {
        if self.is_open { self.unless_failed(site, kind, reason) } else { None }
    }

    /// The trap that asks for new code once a bytecode has been linked. There is no code to have in its place, so
    /// it is allowed even when speculations are not.
    pub fn await_link(&self, site: SpeculationSite, attempt: u32) -> Option<Trap> {
        self.unless_failed(site, SpeculationKind::Unlinked(attempt), Reason::Unresolved)
    }

    fn unless_failed(&self, site: SpeculationSite, kind: SpeculationKind, reason: Reason) -> Option<Trap> {
        let SpeculationSite(hash) = site.at(kind);
        // The lowest bit is set, so that no name is zero.
        let speculation = Speculation(NonZeroU64::MIN | hash << 1);
        if self.failed.contains(&speculation.bytes()) {
            return None;
        }
        Some(Trap { reason, speculation: Some(speculation), patience: 0 })
    }
}
