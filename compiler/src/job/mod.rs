//! What a caller asks of the compiler, and the ways in which that can fail.

use std::fmt;

use crate::builder::Audit;
use crate::facts::{MethodId, Query};
use crate::ir::Pass;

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

/// The optimisations that [`Options::disabled`] can name.
pub const OPTIONAL_PASSES: &[&str] = &[
    "inline",
    "intrinsics",
    "speculate",
    "escape",
    "merges",
    "sink",
    "rebuild",
    "hoist",
    "thread",
    "idle-loops",
    "peel",
    "unswitch",
    "unroll",
    "vectorize",
    "short-loops",
    "selects",
    "coarsen",
    "initialize",
    "implicit-nulls",
    "itable",
    "sized-searches",
];

/// The modes that [`Options::stress`] can name. They make code slow, and its rare paths common.
pub const STRESS_MODES: &[&str] =
    &["few-registers", "inline-all", "slow-paths", "deoptimize", "beliefs", "loads", "hostile"];

#[derive(Clone, Debug)]
pub struct Options {
    /// Names from [`OPTIONAL_PASSES`].
    pub disabled: Vec<String>,
    /// Names from [`STRESS_MODES`].
    pub stress: Vec<String>,
    /// Check the IR after each pass, and the register allocation. A fault is a panic.
    pub verify: bool,
    /// The most IR nodes that one method may take. Inlining stops well before that.
    pub node_budget: u32,
    /// Go on without the facts that only make code better, and report only those that it cannot do without.
    pub do_without_optional_facts: bool,
}

/// How far a compilation has got.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Stage {
    Parsing,
    Optimizing,
    Unrolling,
    Finishing,
}

impl Options {
    /// The tests stand in the way of later passes, whose faults they would hide. So only every other method has them
    /// from the start, and the others take turns at starting later.
    pub(crate) fn audit(&self, request: &Request, stage: Stage, pass: Pass) -> Option<Audit> {
        use Stage::*;
        let starts = [Parsing, Optimizing, Parsing, Unrolling, Parsing, Finishing];
        let start = starts[(request.method.get() as usize + request.failed_speculations.len()) % starts.len()];
        let includes_loads = self.stresses("loads");
        ((includes_loads || self.stresses("beliefs")) && stage >= start).then_some(Audit { pass, includes_loads })
    }

    pub(crate) fn stresses(&self, mode: &str) -> bool {
        debug_assert!(STRESS_MODES.contains(&mode));
        self.stress.iter().any(|name| name == mode)
    }

    pub(crate) fn enables(&self, pass: &str) -> bool {
        debug_assert!(OPTIONAL_PASSES.contains(&pass));
        !self.disabled.iter().any(|name| name == pass)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            disabled: Vec::new(),
            stress: Vec::new(),
            verify: false,
            node_budget: 200_000,
            do_without_optional_facts: false,
        }
    }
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

/// Receives the name of each stage and its result as text: the IR after a pass, and last the disassembly.
pub type Trace<'a> = &'a mut dyn FnMut(&str, &str);
