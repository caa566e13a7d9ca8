//! Carries out the plans, by driving the copier. Each loop must still have its entry marked.
//!
//! Every copy runs the iterations of the old loop in their order. An unrolled one skips the header's test only while
//! the counter is short of a bound that leaves that many iterations. An unswitched test is one that is safe on any
//! value. A poll goes only where the iterations are few, or C2 has none either.

use super::bounds;
use super::iterations::{CopyOptions, arrive_at_header, copy_iteration, copy_loop, main_loop};
use super::plan::{Plan, PlannedLoop, SHORT_TRIP_COUNT};
use crate::analysis::{Counted, Direction, Loop, Uses};
use crate::builder::Builder;
use crate::ir::*;
use crate::opt::copy::{Copier, NoHooks};

/// The probabilities with which the new loops go on. An unrolled one's comes from the profile, but is at least this.
const MIN_STAYING_UNROLLED: f32 = 0.5;
const STAYING_AFTER_UNROLLED: f32 = 0.6;

pub fn reshape_loops(old: &Graph, cfg: &Cfg, build: Builder, planned: &[PlannedLoop]) -> Graph {
    let mut copier = Copier::new(old, cfg, build, values_that_leave(old, cfg, planned));
    for &block in &cfg.order {
        let Some(planned) = planned.iter().find(|planned| cfg.loop_of(block) == Some(planned.index)) else {
            copier.copy_block(block, &mut NoHooks);
            continue;
        };
        // All of a planned loop is copied when its header comes up.
        let old_loop = copier.old_loop(planned.index);
        if block == old_loop.header
            && let Some(start) = arrive_at_header(&mut copier, block)
        {
            Reshaper { copier: &mut copier, old_loop, start }.carry_out(&planned.plan);
        }
    }
    copier.finish()
}

/// The values that get several copies, and are used after their loops.
fn values_that_leave(graph: &Graph, cfg: &Cfg, planned: &[PlannedLoop]) -> Vec<Value> {
    let mut values = Vec::new();
    for planned in planned {
        if !matches!(planned.plan, Plan::Short { .. }) {
            for &block in &cfg.loops[planned.index].blocks {
                values.extend(&graph[block].phis);
                values.extend(&graph[block].body);
            }
        }
    }
    if !values.is_empty() {
        let uses = Uses::new(graph, values.iter().copied());
        let loop_of = |value: Value| cfg.loop_of(graph[value].block);
        values.retain(|&value| uses.users(graph, value).any(|user| loop_of(user) != loop_of(value)));
    }
    values
}

/// For one loop, with the builder at the end of its preheader.
struct Reshaper<'c, 'a> {
    copier: &'c mut Copier<'a>,
    old_loop: Loop<'a>,
    /// The first value of each phi.
    start: Vec<Value>,
}

impl Reshaper<'_, '_> {
    fn carry_out(self, plan: &Plan) {
        match plan {
            Plan::Peel => self.peel(),
            Plan::Unswitch { branch, predicate } => self.unswitch(*branch, *predicate),
            Plan::Unroll { counted, factor } => self.unroll(counted, *factor),
            Plan::Vectorize { counted, plan } => plan.build(self.copier, self.old_loop, counted, &self.start),
            Plan::Short { counted, speculation } => self.drop_poll(counted, *speculation),
        }
    }

    fn peel(self) {
        let Self { copier, old_loop, start } = self;
        let Some(next) = copy_iteration(copier, old_loop.index, &start, CopyOptions::default()) else { return };
        let state = copier.state_of_next_iteration(old_loop.index);
        copier.build.append(Op::LoopEntry(old_loop.entry_marker().site), Ty::Void, &[], Some(state));
        copy_loop(copier, old_loop.index, &next, CopyOptions::default());
    }

    /// In each copy the builder knows the outcome, and so leaves out the branch.
    fn unswitch(self, branch: Value, predicate: Predicate) {
        let Self { copier, old_loop, start } = self;
        let branch = &old_loop.graph[branch];
        let (_, probability) = old_loop.graph[branch.block].successors[0];
        let condition = predicate.on(&copier.values_of(&branch.args));
        let marker = old_loop.entry_marker();
        let state = copier.state(marker.state);
        let (holds, fails) = copier.build.branch(condition, probability);
        for way in [holds, fails].into_iter().flatten() {
            copier.build.resume(way);
            copier.build.append(Op::LoopEntry(marker.site), Ty::Void, &[], Some(state));
            copy_loop(copier, old_loop.index, &start, CopyOptions::default());
        }
    }

    fn unroll(self, counted: &Counted, factor: u32) {
        let Self { copier, old_loop, start } = self;
        let limit = copier.value(counted.limit);
        let bound = bounds::leaving_room(&mut copier.build, counted, limit, factor);
        let leaving = factor as f32 / old_loop.runs_per_entry(old_loop.header);
        let staying = (1.0 - leaving).max(MIN_STAYING_UNROLLED);
        let rest = main_loop(copier, old_loop.index, counted, &start, bound, staying, |copier, phis| {
            let options = CopyOptions { goes_on: true, ..CopyOptions::default() };
            let mut values = phis.to_vec();
            for _ in 0..factor {
                values = copy_iteration(copier, old_loop.index, &values, options)?;
            }
            Some(values)
        });
        let options = CopyOptions { goes_on: false, staying: Some(STAYING_AFTER_UNROLLED), drops_poll: true };
        copy_loop(copier, old_loop.index, &rest, options);
    }

    fn drop_poll(mut self, counted: &Counted, speculation: Option<Trap>) {
        let drops_poll = match speculation {
            Some(trap) => self.try_guard_trip_count(counted, trap),
            None => true,
        };
        copy_loop(self.copier, self.old_loop.index, &self.start, CopyOptions { drops_poll, ..CopyOptions::default() });
    }

    fn try_guard_trip_count(&mut self, counted: &Counted, trap: Trap) -> bool {
        let limit = self.copier.value(counted.limit);
        let state = self.copier.state(self.old_loop.entry_marker().state);
        let build = &mut self.copier.build;
        let start = build.widen(self.start[counted.position]);
        let limit = build.widen(limit);
        let distance = match counted.direction() {
            Direction::Up => build.binary(Binary::Sub, limit, start),
            Direction::Down => build.binary(Binary::Sub, start, limit),
        };
        let most = build.long(SHORT_TRIP_COUNT * counted.step.abs());
        build.try_guard(Test::Less.of(distance, most), trap, state)
    }
}
