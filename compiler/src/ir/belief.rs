//! What the compiler takes to be true without a test, for the stress modes that test it all the same.

/// What an [`super::Op::Believe`] says when it fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Belief {
    pub pass: Pass,
    pub subject: Subject,
}

/// The passes that learn or move what is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Parse,
    Rebuild,
    Escape,
    IdleLoops,
    Unswitch,
    Unroll,
    Selects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Stamp,
    DecidedCondition,
    RemovedCheck,
    ForwardedLoad,
}

impl Pass {
    pub fn name(self) -> &'static str {
        match self {
            Self::Parse => "parse",
            Self::Rebuild => "rebuild",
            Self::Escape => "escape",
            Self::IdleLoops => "idle-loops",
            Self::Unswitch => "unswitch",
            Self::Unroll => "unroll",
            Self::Selects => "selects",
        }
    }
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
