//! Carries out the plans.
//!
//! Every copy runs the iterations of the old loop in their order. An unrolled one skips the header's test only while the
//! counter is short of a bound that leaves that many iterations. An unswitched test is one that is safe on any value. A poll
//! goes only where the iterations are few, or C2 has none either.

use super::counted::Counted;
use super::{Plan, SHORT_TRIP_COUNT, closing_poll};
use crate::ir::*;
use crate::opt::copy::{Copier, CopyOptions};
use crate::opt::licm::{entry_marker, guard_unless_hopeless};

impl Copier<'_> {
    /// `start` has the first value of each phi.
    pub fn reshape(&mut self, index: usize, plan: &Plan, start: Vec<Value>) {
        let (old, (site, entry)) = (self.old, entry_marker(self.old, self.cfg, index));
        match plan {
            Plan::Peel => {
                let Some(next) = self.copy_iteration(index, &start, CopyOptions::default()) else { return };
                let state = self.state_of_next_iteration(index);
                self.build.append(Op::LoopEntry(site), Ty::Void, &[], Some(state));
                self.copy_loop(index, &next, CopyOptions::default());
            }
            &Plan::Unswitch(branch) => {
                let mut predicate = old[branch].op.predicate().expect("it is a branch");
                if let Test::InstanceOf { null: null @ Null::Impossible, .. } = &mut predicate.test {
                    *null = Null::Fails;
                }
                let (args, state) = ([0, 1].map(|index| self.value(old[branch].args[index])), self.state(entry));
                let ways = self.build.branch(predicate.on(&args), old[old[branch].block].successors[0].1);
                for way in <[_; 2]>::from(ways).into_iter().flatten() {
                    self.build.resume(way);
                    self.build.append(Op::LoopEntry(site), Ty::Void, &[], Some(state));
                    self.copy_loop(index, &start, CopyOptions::default());
                }
            }
            Plan::Short(counted, speculation) => {
                let drops_poll =
                    speculation.is_none_or(|trap| self.speculate_on_trip_count(counted, &start, trap, entry));
                self.copy_loop(index, &start, CopyOptions { drops_poll, ..CopyOptions::default() });
            }
            &Plan::Unroll(ref counted, factor) => {
                let limit = self.value(counted.limit);
                let bound = counted.bound_for(&mut self.build, limit, factor);
                let staying = 1.0 - (factor as f32 / self.gain(self.cfg.loops[index].header, index)).min(0.5);
                let rest = self.main_loop(index, counted, &start, bound, staying, |copier, values| {
                    let options = CopyOptions { goes_on: true, ..CopyOptions::default() };
                    (0..factor).try_fold(values.to_vec(), |values, _| copier.copy_iteration(index, &values, options))
                });
                self.copy_loop(
                    index,
                    &rest,
                    CopyOptions { staying: Some(0.6), drops_poll: true, ..CopyOptions::default() },
                );
            }
            Plan::Vectorize(counted, vectorized) => {
                let (bound, always_runs) = self.vector_bound(counted, vectorized, &start);
                let rest = self.main_loop(index, counted, &start, bound, 0.45, |copier, values| {
                    Some(copier.vector_iteration(index, counted, vectorized, values))
                });
                self.copy_loop(
                    index,
                    &rest,
                    CopyOptions { staying: Some(0.8), drops_poll: always_runs, ..CopyOptions::default() },
                );
            }
        }
    }

    pub(super) fn state_of_next_iteration(&mut self, index: usize) -> StateId {
        let latch = self.old[self.cfg.loops[index].header].predecessors[1];
        self.state(closing_poll(self.old, latch).expect("a planned loop ends in its poll"))
    }

    fn open_copy(&mut self, index: usize, start: &[Value]) -> (Block, Vec<Value>) {
        let (header, phis) = (self.open_header(index), &self.old[self.cfg.loops[index].header].phis);
        (header, phis.iter().zip(start).map(|(&phi, &start)| self.open_phi(phi, start)).collect())
    }

    fn copy_loop(&mut self, index: usize, start: &[Value], options: CopyOptions) {
        if self.build.is_dead() {
            return;
        }
        let (header, phis) = self.open_copy(index, start);
        self.build.graph[header].heads_short_loop = options.drops_poll;
        if let Some(next) = self.copy_iteration(index, &phis, options) {
            self.build.close_loop(header, &next);
        }
    }

    /// Repeats `body` while the counter is short of the bound, and goes on with the values that the phis then have.
    fn main_loop(
        &mut self,
        index: usize,
        counted: &Counted,
        start: &[Value],
        bound: Value,
        staying: f32,
        body: impl FnOnce(&mut Self, &[Value]) -> Option<Vec<Value>>,
    ) -> Vec<Value> {
        let (header, phis) = self.open_copy(index, start);
        let done = self.build.continue_if(counted.is_short_of(phis[counted.position], bound), staying);
        if !self.build.is_dead()
            && let Some(next) = body(self, &phis)
        {
            self.build.close_loop(header, &next);
        }
        self.build.resume_if_any(done);
        phis
    }

    fn speculate_on_trip_count(&mut self, counted: &Counted, start: &[Value], trap: Trap, entry: StateId) -> bool {
        let (limit, state) = (self.value(counted.limit), self.state(entry));
        let [start, limit] = [start[counted.position], limit].map(|int| self.build.widen(int));
        let (from, to) = if counted.step > 0 { (start, limit) } else { (limit, start) };
        let (distance, most) =
            (self.build.binary(Binary::Sub, to, from), self.build.long(SHORT_TRIP_COUNT * counted.step.abs()));
        guard_unless_hopeless(&mut self.build, Test::Less.of(distance, most), trap, state)
    }
}
