//! Carries out the plans.
//!
//! Every copy runs the turns of the old loop in their order. An unrolled one skips the header's test only while the
//! counter is short of a bound that leaves that many turns. An unswitched test is one that is safe on any value. A poll
//! goes only where the turns are few, or C2 has none either.

use super::counted::Counted;
use super::{FEW_TURNS, Plan, closing_poll};
use crate::ir::*;
use crate::opt::hoist::{entry_marker, guard_unless_hopeless};
use crate::opt::rebuild::{Manner, Rebuilder};

impl Rebuilder<'_> {
    /// `start` has the first value of each phi.
    pub fn reshape(&mut self, index: usize, plan: &Plan, start: Vec<Value>) {
        let (old, (site, entry)) = (self.old, entry_marker(self.old, self.cfg, index));
        match plan {
            Plan::Peel => {
                let Some(next) = self.copy_turn(index, &start, Manner::default()) else { return };
                let state = self.state_of_next_turn(index);
                self.build.append(Op::LoopEntry(site), Ty::Void, &[], Some(state));
                self.copy_loop(index, &next, Manner::default());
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
                    self.copy_loop(index, &start, Manner::default());
                }
            }
            Plan::Short(counted, bet) => {
                let drops_poll = bet.is_none_or(|trap| self.bet_on_few_turns(counted, &start, trap, entry));
                self.copy_loop(index, &start, Manner { drops_poll, ..Manner::default() });
            }
            &Plan::Unroll(ref counted, factor) => {
                let limit = self.value(counted.limit);
                let bound = counted.bound_for(&mut self.build, limit, factor);
                let staying = 1.0 - (factor as f32 / self.gain(self.cfg.loops[index].header, index)).min(0.5);
                let rest = self.main_loop(index, counted, &start, bound, staying, |rebuilder, values| {
                    let manner = Manner { goes_on: true, ..Manner::default() };
                    (0..factor).try_fold(values.to_vec(), |values, _| rebuilder.copy_turn(index, &values, manner))
                });
                self.copy_loop(index, &rest, Manner { staying: Some(0.6), drops_poll: true, ..Manner::default() });
            }
            Plan::Vectorize(counted, vectorized) => {
                let (bound, always_runs) = self.vector_bound(counted, vectorized, &start);
                let rest = self.main_loop(index, counted, &start, bound, 0.45, |rebuilder, values| {
                    Some(rebuilder.vector_turn(index, counted, vectorized, values))
                });
                self.copy_loop(
                    index,
                    &rest,
                    Manner { staying: Some(0.8), drops_poll: always_runs, ..Manner::default() },
                );
            }
        }
    }

    pub(super) fn state_of_next_turn(&mut self, index: usize) -> StateId {
        let latch = self.old[self.cfg.loops[index].header].predecessors[1];
        self.state(closing_poll(self.old, latch).expect("a planned loop ends in its poll"))
    }

    fn open_copy(&mut self, index: usize, start: &[Value]) -> (Block, Vec<Value>) {
        let (header, phis) = (self.open_header(index), &self.old[self.cfg.loops[index].header].phis);
        (header, phis.iter().zip(start).map(|(&phi, &start)| self.open_phi(phi, start)).collect())
    }

    fn copy_loop(&mut self, index: usize, start: &[Value], manner: Manner) {
        if self.build.is_dead() {
            return;
        }
        let (header, phis) = self.open_copy(index, start);
        self.build.graph[header].heads_short_loop = manner.drops_poll;
        if let Some(next) = self.copy_turn(index, &phis, manner) {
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

    fn bet_on_few_turns(&mut self, counted: &Counted, start: &[Value], trap: Trap, entry: StateId) -> bool {
        let (limit, state) = (self.value(counted.limit), self.state(entry));
        let [start, limit] = [start[counted.position], limit].map(|int| self.build.widen(int));
        let (from, to) = if counted.step > 0 { (start, limit) } else { (limit, start) };
        let (distance, most) =
            (self.build.binary(Binary::Sub, to, from), self.build.long(FEW_TURNS * counted.step.abs()));
        guard_unless_hopeless(&mut self.build, Test::Less.of(distance, most), trap, state)
    }
}
