//! Code that has passed the checks, in a form with no part missing.

use jitserver_common::ids::MethodId;
use jitserver_proto::v1::assumption::Assumption;
use jitserver_proto::v1::foreign_call::Target;
use jitserver_proto::v1::{Code, DebugInfo, Mark, patch};

/// Only [`method`](super::method) and [`stub`](super::stub) make one, and nothing changes it afterwards.
pub struct CheckedCode<'a> {
    pub(super) code: &'a Code,
    pub(super) sites: Vec<CheckedSite<'a>>,
    pub(super) assumptions: Vec<Assumption>,
    pub(super) is_stub: bool,
}

impl<'a> CheckedCode<'a> {
    pub fn code(&self) -> &'a Code {
        self.code
    }

    pub fn sites(&self) -> &[CheckedSite<'a>] {
        &self.sites
    }

    pub fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    pub fn is_stub(&self) -> bool {
        self.is_stub
    }
}

#[derive(Clone, Copy)]
pub struct CheckedSite<'a> {
    pub pc: u32,
    pub kind: SiteKind<'a>,
}

#[derive(Clone, Copy)]
pub enum SiteKind<'a> {
    Mark(Mark),
    JavaCall { method: MethodId, is_direct: bool, debug: &'a DebugInfo },
    ForeignCall { target: Target, debug: Option<&'a DebugInfo> },
    Safepoint(&'a DebugInfo),
    ImplicitException { dispatch: Option<u32>, debug: &'a DebugInfo },
    ExceptionHandler(u32),
    Patch { constant: patch::Constant, narrow: bool },
}

impl<'a> SiteKind<'a> {
    pub fn debug(self) -> Option<&'a DebugInfo> {
        match self {
            Self::JavaCall { debug, .. } | Self::Safepoint(debug) | Self::ImplicitException { debug, .. } => {
                Some(debug)
            }
            Self::ForeignCall { debug, .. } => debug,
            Self::Mark(_) | Self::ExceptionHandler(_) | Self::Patch { .. } => None,
        }
    }
}
