//! Reshapes innermost loops. A plan is made from the old graph, and carried out while that is rebuilt.

mod counted;
mod reshape;
mod vectorize;

use crate::job::Pass;
pub(super) use counted::Counted;
use rustc_hash::FxHashMap;
use vectorize::Vectorized;

use super::Optimizer;
use super::licm::entry_marker;
use crate::ir::*;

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
const TRIP_COUNTS_FOR_SPECULATION: std::ops::Range<f32> = 2.5..1000.0;
/// In iterations for each call of the root.
const MIN_FREQUENCY: f32 = 1.0;
/// A loop with fewer iterations than this needs no poll.
const SHORT_TRIP_COUNT: i64 = 1 << 15;

pub enum Plan {
    /// The first iteration comes before the loop, where its invariant guards settle those of all other iterations.
    Peel,
    /// One loop for each outcome of this invariant branch.
    Unswitch(Value),
    /// A loop of this many iterations at a time comes first.
    Unroll(Counted, u32),
    Vectorize(Counted, Vectorized),
    /// No poll, if need be on the speculation that the iterations are few.
    Short(Counted, Option<Trap>),
}

impl Plan {
    pub fn pass(&self) -> Pass {
        match self {
            Self::Peel => Pass::Peel,
            Self::Unswitch(_) => Pass::Unswitch,
            Self::Unroll(..) => Pass::Unroll,
            Self::Vectorize(..) => Pass::Vectorize,
            Self::Short(..) => Pass::ShortLoops,
        }
    }
}

/// An innermost loop with one back edge, which ends in its poll.
struct Candidate<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    index: usize,
    header: Block,
    latch: Block,
    size: usize,
    trip_count: f32,
}

impl<'a> Candidate<'a> {
    fn new(graph: &'a Graph, cfg: &'a Cfg, index: usize) -> Option<Self> {
        let found = &cfg.loops[index];
        let [preheader, latch] = graph[found.header].predecessors[..] else { return None };
        let frequency = cfg.frequency(found.header);
        let is_fit = found.is_innermost && frequency >= MIN_FREQUENCY && closing_poll(graph, latch).is_some();
        let size =
            found.blocks.iter().flat_map(|&block| &graph[block].body).map(|&value| graph[value].op.weight()).sum();
        let trip_count = frequency / cfg.frequency(preheader);
        is_fit.then_some(Self { graph, cfg, index, header: found.header, latch, size, trip_count })
    }

    fn nodes(&self) -> impl Iterator<Item = Value> + use<'a> {
        let graph = self.graph;
        self.cfg.loops[self.index].blocks.iter().flat_map(|&block| &graph[block].body).copied()
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.graph.is_constant(value) || self.cfg.loop_of(self.graph[value].block) != Some(self.index)
    }

    fn tests_invariants(&self, node: Value) -> bool {
        self.graph[node].op.predicate().is_some() && self.graph[node].args.iter().all(|&used| self.is_invariant(used))
    }

    fn invariant_branch(&self) -> Option<Value> {
        let is_common = |block| self.cfg.frequency(block) >= 0.3 * self.cfg.frequency(self.header);
        self.nodes().find(|&value| {
            let node = &self.graph[value];
            // The class of which that asks may not be there before the loop.
            matches!(node.op, Op::If(predicate) if predicate.test != Test::Subclass)
                && self.tests_invariants(value)
                && is_common(node.block)
        })
    }

    fn gains_by_peeling(&self) -> bool {
        self.nodes().any(|value| {
            matches!(self.graph[value].op, Op::Guard(..))
                && self.tests_invariants(value)
                && self.cfg.dominates(self.graph[value].block, self.latch)
        })
    }
}

/// Its state is that at the start of the next iteration.
fn closing_poll(graph: &Graph, latch: Block) -> Option<StateId> {
    let [.., poll, _] = graph[latch].body[..] else { return None };
    graph[poll].state.filter(|_| graph[poll].op == Op::Poll)
}

fn plans(graph: &Graph, cfg: &Cfg, plan: impl Fn(&Candidate) -> Option<Plan>) -> Vec<(usize, Plan)> {
    let mut candidates: Vec<_> = (0..cfg.loops.len()).filter_map(|index| Candidate::new(graph, cfg, index)).collect();
    candidates.sort_by(|a, b| cfg.frequency(b.header).total_cmp(&cfg.frequency(a.header)));
    candidates.iter().filter_map(|candidate| Some((candidate.index, plan(candidate)?))).take(MAX_PLANS).collect()
}

impl Optimizer<'_> {
    /// The plans that take invariant tests out of loops.
    pub(super) fn plans_for_invariants(&self, graph: &Graph, cfg: &Cfg) -> Vec<(usize, Plan)> {
        plans(graph, cfg, |it| {
            let may =
                |pass, size| self.options.enables(pass) && it.size <= size && it.trip_count >= MIN_TRIP_COUNT_TO_COPY;
            let branch = may(Pass::Unswitch, MAX_UNSWITCHED_SIZE).then(|| it.invariant_branch()).flatten();
            branch
                .map(Plan::Unswitch)
                .or((may(Pass::Peel, MAX_PEELED_SIZE) && it.gains_by_peeling()).then_some(Plan::Peel))
        })
    }

    /// The plans that make iterations cheaper. They leave loops without the marks of their entries, so they come last.
    pub(super) fn plans_for_counters(&self, graph: &Graph, cfg: &Cfg) -> Vec<(usize, Plan)> {
        plans(graph, cfg, |it| {
            let counted = Counted::of(it)?;
            if self.options.enables(Pass::Vectorize)
                && it.trip_count >= MIN_TRIP_COUNT_TO_COPY
                && it.size <= MAX_VECTORIZED_SIZE
                && let Some(limits) = self.target.vectors
                && let Some(vectorized) = Vectorized::of(it, &counted, self.facts.vm, limits)
            {
                return Some(Plan::Vectorize(counted, vectorized));
            }
            let factor =
                [8, 4, 2].into_iter().find(|&n| n * it.size <= MAX_UNROLLED_SIZE && 3.0 * n as f32 <= it.trip_count);
            let is_light = it.nodes().all(|value| graph[value].op == Op::Poll || !graph[value].op.is_safepoint());
            let may_unroll =
                self.options.enables(Pass::Unroll) && is_light && it.trip_count >= MIN_TRIP_COUNT_TO_UNROLL;
            if let Some(factor) = factor.filter(|_| may_unroll) {
                return Some(Plan::Unroll(counted, factor as u32));
            }
            let is_quick = |value: Value| !matches!(graph[value].op, Op::Leaf { .. } | Op::NewArray { .. });
            if !self.options.enables(Pass::ShortLoops) || it.size > MAX_UNPOLLED_SIZE || !it.nodes().all(is_quick) {
                return None;
            }
            if counted.max_trip_count(graph) < SHORT_TRIP_COUNT
                || !self.facts.vm.conventions.safepoints_in_counted_loops
            {
                return Some(Plan::Short(counted, None));
            }
            let speculation = self.speculations.speculate(
                entry_marker(graph, cfg, it.index).0,
                SpeculationKind::ShortLoop,
                Reason::Constraint,
            );
            let may_speculate = TRIP_COUNTS_FOR_SPECULATION.contains(&it.trip_count);
            Some(Plan::Short(counted, Some(speculation.filter(|_| may_speculate)?)))
        })
    }
}

/// The values of planned loops that are used after them, sorted.
pub fn values_that_leave(graph: &Graph, cfg: &Cfg, plans: &[(usize, Plan)]) -> Vec<Value> {
    let mut is_copied = vec![false; cfg.loops.len()];
    plans.iter().for_each(|(index, plan)| is_copied[*index] = !matches!(plan, Plan::Short(..)));
    if !is_copied.contains(&true) {
        return Vec::new();
    }
    let copied_loop = |value: Value| cfg.loop_of(graph[value].block).filter(|&index| is_copied[index]);
    let mut in_states: FxHashMap<StateId, Vec<Value>> = FxHashMap::default();
    let mut leaving = Vec::new();
    for user in graph.placed() {
        let in_state = graph[user].state.map_or(&[][..], |state| {
            in_states.entry(state).or_insert_with(|| {
                graph.state_values(state).into_iter().filter(|&used| copied_loop(used).is_some()).collect()
            })
        });
        let leaves = |&&used: &&Value| copied_loop(used).is_some_and(|home| Some(home) != copied_loop(user));
        leaving.extend(graph[user].args.iter().chain(in_state).filter(leaves));
    }
    leaving.sort_unstable();
    leaving.dedup();
    leaving
}
