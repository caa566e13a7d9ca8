//! What the compiler takes to be true without a test, for the stress modes that test it all the same.

use crate::job::Pass;

/// What an [`super::Op::Believe`] says when it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Belief {
    pub pass: Pass,
    pub subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Stamp,
    DecidedCondition,
    RemovedCheck,
    ForwardedLoad,
}

impl Subject {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stamp => "stamp",
            Self::DecidedCondition => "decided condition",
            Self::RemovedCheck => "removed check",
            Self::ForwardedLoad => "forwarded load",
        }
    }
}
