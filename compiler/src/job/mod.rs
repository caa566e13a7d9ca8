//! What a caller asks of the compiler, and the ways in which that can fail.

mod options;

use std::fmt;

pub use options::{Options, Pass, Stress};

use crate::facts::{MethodId, Query};
use crate::text::*;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: MethodId,
    pub osr_bci: Option<u32>,
    /// With `osr_bci`: for each field access and call of the method, the slots that it pushes less those that it pops.
    pub member_stack_effects: Vec<i32>,
    pub failed_speculations: Vec<Vec<u8>>,
    pub keep_locals: bool,
    pub exceptions_watched: bool,
    /// Some callee's profile may say that it must be inlined.
    pub forces_inlining: bool,
    /// The VM could not rebuild a box that was replaced.
    pub keep_boxes: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// Try again with these facts.
    Missing(Vec<Query>),
    Refused(Refusal),
    /// The frontend asked for that.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// One of a small set of words, fit for a metric's label.
    pub reason: &'static str,
    pub detail: String,
    /// Asking again later may succeed.
    pub retry: bool,
}

impl Refusal {
    pub(crate) fn new(reason: &'static str, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), retry: false }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.reason, self.detail)
    }
}

/// Receives the passes of each step, which may be several, and its result as text: the IR, and last the disassembly.
pub type Trace<'a> = &'a mut dyn FnMut(&[Pass], &str);

text_records! {
    Request {
        method, osr_bci, member_stack_effects, failed_speculations, keep_locals, exceptions_watched, forces_inlining,
        keep_boxes,
    }
}

/// One line of a text test.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "request {}", self.text())
    }
}
