//! Decides which loops are worth reshaping, and how.

use std::ops::Range;

use super::vectorize::VectorPlan;
use crate::analysis::{Counted, Loop};
use crate::ir::*;
use crate::job::Pass;
use crate::opt::context::Context;

/// In nodes.
const MAX_PEELED_SIZE: usize = 80;
const MAX_UNSWITCHED_SIZE: usize = 120;
const MAX_VECTORIZED_SIZE: usize = 1000;
const MAX_UNROLLED_SIZE: usize = 72;
/// In a larger loop a poll is not worth a thought.
const MAX_UNPOLLED_SIZE: usize = 100;
const MAX_PLANS: usize = 24;

/// In iterations for each entry.
const MIN_TRIP_COUNT_TO_COPY: f32 = 8.0;
const MIN_TRIP_COUNT_TO_UNROLL: f32 = 12.0;
const MIN_UNROLLED_TRIP_COUNT: f32 = 3.0;
const TRIP_COUNTS_FOR_SPECULATION: Range<f32> = 2.5..1000.0;
/// A loop with fewer iterations than this needs no poll.
pub const SHORT_TRIP_COUNT: i64 = 1 << 15;

/// In iterations for each call of the root.
const MIN_FREQUENCY: f32 = 1.0;
/// A loop is unswitched only by a branch that this share of its iterations get to.
const MIN_BRANCH_SHARE: f32 = 0.3;
const UNROLL_FACTORS: [u32; 3] = [8, 4, 2];

pub enum Plan {
    /// The first iteration comes before the loop, where its invariant guards settle those of all other iterations.
    Peel,
    /// One loop for each outcome of an invariant branch. The predicate is the one to test before the loop.
    Unswitch {
        branch: Value,
        predicate: Predicate,
    },
    /// A loop of `factor` iterations at a time comes first.
    Unroll {
        counted: Counted,
        factor: u32,
    },
    Vectorize {
        counted: Counted,
        plan: VectorPlan,
    },
    /// No poll, if need be on the speculation that the iterations are few.
    Short {
        counted: Counted,
        speculation: Option<Trap>,
    },
}

impl Plan {
    pub fn pass(&self) -> Pass {
        match self {
            Self::Peel => Pass::Peel,
            Self::Unswitch { .. } => Pass::Unswitch,
            Self::Unroll { .. } => Pass::Unroll,
            Self::Vectorize { .. } => Pass::Vectorize,
            Self::Short { .. } => Pass::ShortLoops,
        }
    }
}

/// An innermost loop with one back edge, which ends in its poll.
pub struct PlannedLoop {
    pub index: usize,
    pub plan: Plan,
}

/// The plans that take invariant tests out of loops.
pub fn plan_for_invariants(context: &Context, graph: &Graph, cfg: &Cfg) -> Vec<PlannedLoop> {
    plan_hottest(context, graph, cfg, |candidate| candidate.unswitch().or_else(|| candidate.peel()))
}

/// The plans that make iterations cheaper.
pub fn plan_for_counters(context: &Context, graph: &Graph, cfg: &Cfg) -> Vec<PlannedLoop> {
    plan_hottest(context, graph, cfg, |candidate| {
        let counted = candidate.old_loop.counted()?;
        candidate.vectorize(counted).or_else(|| candidate.unroll(counted)).or_else(|| candidate.drop_poll(counted))
    })
}

fn plan_hottest(context: &Context, graph: &Graph, cfg: &Cfg, plan: fn(&Candidate) -> Option<Plan>) -> Vec<PlannedLoop> {
    let mut candidates: Vec<Candidate> = Loop::all(graph, cfg).filter_map(|it| Candidate::new(context, it)).collect();
    candidates.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    let mut planned = Vec::new();
    for candidate in &candidates {
        if planned.len() < MAX_PLANS
            && let Some(plan) = plan(candidate)
        {
            planned.push(PlannedLoop { index: candidate.old_loop.index, plan });
        }
    }
    planned
}

struct Candidate<'a> {
    context: &'a Context<'a>,
    old_loop: Loop<'a>,
    latch: Block,
    size: usize,
    frequency: f32,
    trip_count: f32,
}

impl<'a> Candidate<'a> {
    fn new(context: &'a Context<'a>, old_loop: Loop<'a>) -> Option<Self> {
        let latch = old_loop.only_latch()?;
        let frequency = old_loop.cfg.frequency(old_loop.header);
        if !old_loop.is_innermost() || frequency < MIN_FREQUENCY || old_loop.state_at_back_edge().is_none() {
            return None;
        }
        let size = old_loop.nodes().map(|value| old_loop.graph[value].op.weight()).sum();
        Some(Self { context, old_loop, latch, size, frequency, trip_count: old_loop.runs_per_entry(old_loop.header) })
    }

    fn enables(&self, pass: Pass) -> bool {
        self.context.options.enables(pass)
    }

    fn is_worth_copying(&self, pass: Pass, max_size: usize) -> bool {
        self.enables(pass) && self.size <= max_size && self.trip_count >= MIN_TRIP_COUNT_TO_COPY
    }

    fn has_invariant_args(&self, node: &Node) -> bool {
        node.args.iter().all(|&value| self.old_loop.is_invariant(value))
    }

    fn has_node(&self, is_wanted: impl Fn(&Node) -> bool) -> bool {
        self.old_loop.nodes().any(|value| is_wanted(&self.old_loop.graph[value]))
    }

    fn unswitch(&self) -> Option<Plan> {
        if !self.is_worth_copying(Pass::Unswitch, MAX_UNSWITCHED_SIZE) {
            return None;
        }
        for branch in self.old_loop.nodes() {
            let node = &self.old_loop.graph[branch];
            if let Op::If(predicate) = node.op
                && let Some(predicate) = predicate.for_any_operands()
                && self.has_invariant_args(node)
                && self.old_loop.cfg.frequency(node.block) >= MIN_BRANCH_SHARE * self.frequency
            {
                return Some(Plan::Unswitch { branch, predicate });
            }
        }
        None
    }

    fn peel(&self) -> Option<Plan> {
        let is_settled_by_peeling = |node: &Node| {
            matches!(node.op, Op::Guard(..))
                && self.has_invariant_args(node)
                && self.old_loop.cfg.dominates(node.block, self.latch)
        };
        if self.is_worth_copying(Pass::Peel, MAX_PEELED_SIZE) && self.has_node(is_settled_by_peeling) {
            return Some(Plan::Peel);
        }
        None
    }

    fn vectorize(&self, counted: Counted) -> Option<Plan> {
        if !self.is_worth_copying(Pass::Vectorize, MAX_VECTORIZED_SIZE) {
            return None;
        }
        let vectors = self.context.target.vectors.as_ref()?;
        let plan = VectorPlan::of(self.old_loop, &counted, vectors)?;
        Some(Plan::Vectorize { counted, plan })
    }

    fn unroll(&self, counted: Counted) -> Option<Plan> {
        let is_heavy = |node: &Node| node.op.is_safepoint() && node.op != Op::Poll;
        if !self.enables(Pass::Unroll) || self.trip_count < MIN_TRIP_COUNT_TO_UNROLL || self.has_node(is_heavy) {
            return None;
        }
        let fits = |&factor: &u32| {
            factor as usize * self.size <= MAX_UNROLLED_SIZE
                && MIN_UNROLLED_TRIP_COUNT * factor as f32 <= self.trip_count
        };
        let factor = UNROLL_FACTORS.into_iter().find(fits)?;
        Some(Plan::Unroll { counted, factor })
    }

    fn drop_poll(&self, counted: Counted) -> Option<Plan> {
        let may_take_long = |node: &Node| matches!(node.op, Op::Leaf { .. } | Op::NewArray { .. });
        if !self.enables(Pass::ShortLoops) || self.size > MAX_UNPOLLED_SIZE || self.has_node(may_take_long) {
            return None;
        }
        let is_short = counted.max_trip_count(self.old_loop.graph) < SHORT_TRIP_COUNT;
        if is_short || !self.context.facts.vm.conventions.safepoints_in_counted_loops {
            return Some(Plan::Short { counted, speculation: None });
        }
        if !TRIP_COUNTS_FOR_SPECULATION.contains(&self.trip_count) {
            return None;
        }
        let site = self.old_loop.entry_marker().site;
        let trap = self.context.speculations.speculate(site, SpeculationKind::ShortLoop, Reason::Constraint)?;
        Some(Plan::Short { counted, speculation: Some(trap) })
    }
}
