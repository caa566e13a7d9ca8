//! Builds the vector code of a plan. No vector may be live at a poll, so it is a short loop inside one that polls:
//!
//! ```text
//! while counter < bound:
//!     count = min(end - counter, MAX_ELEMENTS), in whole vectors
//!     find the address of each stream, broadcast the invariants, and spread the reduction over lanes
//!     do: the steps, at element `done` of each stream; done += lanes; while done < count
//!     combine the lanes of the reduction, add count to the counters, and poll
//! ```

use rustc_hash::FxHashMap;

use super::*;
use crate::analysis::{Counted, Loop};
use crate::builder::Builder;
use crate::opt::copy::Copier;
use crate::opt::loops::bounds;
use crate::opt::loops::iterations::{CopyOptions, copy_loop, main_loop};

/// Between two polls.
const MAX_ELEMENTS: i64 = 1 << 14;
/// The probabilities with which the polling loop and the loop for the rest go on.
const STAYING_IN_VECTORS: f32 = 0.45;
const STAYING_AFTER_VECTORS: f32 = 0.8;
/// The inner loop is taken to iterate at least this often, so that the back end treats it as the hot spot.
const MIN_INNER_TRIP_COUNT: f32 = 16.0;

impl VectorPlan {
    /// The builder is at the end of the preheader. `start` has the first value of each phi.
    pub fn build(&self, copier: &mut Copier, old_loop: Loop, counted: &Counted, start: &[Value]) {
        let limit = copier.value(counted.limit);
        let roomy_bound = bounds::leaving_room(&mut copier.build, counted, limit, self.lanes);
        let mut bound = roomy_bound;
        for &conflict in &self.conflicts {
            bound = self.bound_unless_near(copier, conflict, start, bound);
        }
        let rest = main_loop(copier, old_loop.index, counted, start, bound, STAYING_IN_VECTORS, |copier, phis| {
            Some(self.build_outer_iteration(copier, old_loop, counted, phis))
        });
        // If the vector code is sure to run, it leaves fewer iterations than it has lanes.
        let drops_poll = bound == roomy_bound;
        let options = CopyOptions { goes_on: false, staying: Some(STAYING_AFTER_VECTORS), drops_poll };
        copy_loop(copier, old_loop.index, &rest, options);
    }

    /// The bound, or one that no counter is short of if the later access is a few elements ahead in the same array.
    /// A vector would then do the earlier access of an element before the later one of a previous iteration.
    fn bound_unless_near(&self, copier: &mut Copier, conflict: Conflict, start: &[Value], bound: Value) -> Value {
        let earlier = self.streams[conflict.earlier];
        let later = self.streams[conflict.later];
        let earlier_index = earlier.index(copier, start);
        let later_index = later.index(copier, start);
        let is_same_array = Test::Equal.of(copier.value(earlier.array), copier.value(later.array));

        let build = &mut copier.build;
        let lead_by_index = build.binary(Binary::Sub, later_index, earlier_index);
        let scale = later.access.scale.expect("a stream has an index");
        let lead_by_offset = (later.access.offset - earlier.access.offset) >> scale;
        // One unsigned test for `0 < lead < lanes`.
        let lead_less_one = build.binary_by(Binary::Add, lead_by_index, i64::from(lead_by_offset) - 1);
        let is_near = Test::Below.of(lead_less_one, build.int(self.lanes as i32 - 1));
        let never = build.int(i32::MIN);
        let in_one_array = build.select(is_near, never, bound);
        build.select(is_same_array, in_one_array, bound)
    }

    /// Does as many whole vectors as it may before a poll, and returns the next values of the phis.
    fn build_outer_iteration(
        &self,
        copier: &mut Copier,
        old_loop: Loop,
        counted: &Counted,
        phis: &[Value],
    ) -> Vec<Value> {
        let count = self.build_count(copier, counted, phis[counted.position]);
        let mut body = Body { plan: self, addresses: Vec::new(), vectors: FxHashMap::default() };
        for stream in &self.streams {
            let address = [copier.value(stream.array), stream.index(copier, phis)];
            body.addresses.push(copier.build.address(stream.access, &address));
        }
        for invariant in &self.invariants {
            let scalar = copier.value(invariant.value);
            body.vectors.insert(invariant.value, broadcast(&mut copier.build, invariant.vector, scalar));
        }
        let trip_count = old_loop.runs_per_entry(old_loop.header) / self.lanes as f32;
        let staying = 1.0 - 1.0 / trip_count.max(MIN_INNER_TRIP_COUNT);
        let reduced = body.build_inner_loop(&mut copier.build, phis, count, staying);

        let mut next_values = Vec::new();
        for (position, &old_phi) in old_loop.phis().iter().enumerate() {
            let next = match self.reduction {
                Some(reduction) if reduction.position == position => reduced.expect("the inner loop has reduced it"),
                _ => copier.build.binary(Binary::Add, phis[position], count),
            };
            copier.bind(old_loop.graph[old_phi].args[1], next);
            next_values.push(next);
        }
        let state = copier.state_of_next_iteration(old_loop.index);
        copier.build.append(Op::Poll, Ty::Void, &[], Some(state));
        next_values
    }

    /// The elements up to the next poll. The outer loop's test has shown that they fill at least one vector.
    fn build_count(&self, copier: &mut Copier, counted: &Counted, counter: Value) -> Value {
        let limit = copier.value(counted.limit);
        let build = &mut copier.build;
        let end = bounds::end(build, counted, limit);
        let counter = build.widen(counter);
        let left = build.binary(Binary::Sub, end, counter);
        let most = build.long(MAX_ELEMENTS);
        let count = build.minimum(left, most);
        let count = build.unary(Unary::Convert, Ty::Int, count);
        build.binary_by(Binary::And, count, -i64::from(self.lanes))
    }
}

impl Stream {
    /// When the phis have these values.
    fn index(self, copier: &mut Copier, phis: &[Value]) -> Value {
        let Some(addend) = self.addend else { return phis[self.counter] };
        let addend = copier.value(addend);
        copier.build.binary(Binary::Add, phis[self.counter], addend)
    }
}

/// The inner loop, as it is built.
struct Body<'a> {
    plan: &'a VectorPlan,
    /// For each stream, that of its first element.
    addresses: Vec<Value>,
    /// What stands for each old value.
    vectors: FxHashMap<Value, Value>,
}

impl Body<'_> {
    /// Goes on after the loop, and returns the result of the reduction.
    fn build_inner_loop(&mut self, build: &mut Builder, phis: &[Value], count: Value, staying: f32) -> Option<Value> {
        let plan = self.plan;
        let mut accumulator = None;
        if let Some(reduction) = plan.reduction {
            accumulator = Some(Accumulator::new(build, reduction, plan.lanes, phis[reduction.position]));
        }

        let header = build.open_loop(|alias| plan.streams.iter().any(|stream| stream.access.alias == alias));
        build.graph[header].heads_short_loop = true;
        let zero = build.int(0);
        let done = build.open_phi(&[zero]);
        if let Some(accumulator) = &mut accumulator {
            accumulator.lanes = build.open_phi(&[accumulator.lanes]);
        }

        for step in &plan.steps {
            let vector = self.build_step(build, &step.action, done);
            self.vectors.insert(step.node, vector);
        }
        if let Some(accumulator) = &mut accumulator {
            accumulator.take_in(build, self.vectors[&accumulator.reduction.operand]);
        }
        let done = build.binary_by(Binary::Add, done, plan.lanes.into());

        let mut next_values = vec![done];
        if let Some(accumulator) = &accumulator {
            next_values.push(accumulator.lanes);
        }
        let exit = build.continue_if(Test::Less.of(done, count), staying);
        build.close_loop(header, &next_values);
        build.resume_if_any(exit);
        Some(accumulator?.finish(build))
    }

    /// `done` is the number of elements before this vector.
    fn build_step(&self, build: &mut Builder, action: &Action, done: Value) -> Value {
        let access_of = |stream: usize| Access { offset: 0, ..self.plan.streams[stream].access };
        match *action {
            Action::Load { stream, vector } => {
                let address = [self.addresses[stream], done];
                build.append(Op::VectorLoad(access_of(stream)), Ty::Vector(vector), &address, None)
            }
            Action::Store { stream, stored } => {
                let args = [self.addresses[stream], done, self.vectors[&stored]];
                build.append(Op::VectorStore(access_of(stream)), Ty::Void, &args, None)
            }
            Action::Lanewise { operation, vector, ref operands } => {
                let args: Args = operands.iter().map(|operand| self.vectors[operand]).collect();
                lanewise(build, operation, vector, &args)
            }
            Action::Shift { operation, vector, operand, count } => {
                let args = [self.vectors[&operand], build.int(count)];
                lanewise(build, operation, vector, &args)
            }
            Action::Keep { operand } => self.vectors[&operand],
        }
    }
}

/// A reduction that is spread over lanes. Each takes in the iterations that fall to it.
///
/// With a factor `f` and `n` lanes, the scalar value is the sum of each lane `i` times `f^(n - 1 - i)`. A vector is `n`
/// iterations, so it multiplies all that came before by `f^n`.
struct Accumulator {
    reduction: Reduction,
    vector: VectorType,
    /// What they hold so far.
    lanes: Value,
    /// `f^n` in each lane, unless there is no factor.
    growth: Option<Value>,
}

impl Accumulator {
    fn new(build: &mut Builder, reduction: Reduction, lane_count: u32, start: Value) -> Self {
        let lane = Lane::of(build.ty(start).kind()).expect("a reduction is of numbers");
        let vector = VectorType::of(lane, lane_count << lane.scale());
        let mut lanes = broadcast(build, vector, start);
        // These must count the start once. The last lane is the one that a factor does not weigh.
        if matches!(reduction.operation, Lanewise::Add | Lanewise::Xor) {
            let mask = constant(build, vector, |index| if index == lane_count - 1 { -1 } else { 0 });
            lanes = lanewise(build, Lanewise::And, vector, &[lanes, mask]);
        }
        let mut growth = None;
        if reduction.factor != 1 {
            growth = Some(constant(build, vector, |_| reduction.factor.wrapping_pow(lane_count).into()));
        }
        Self { reduction, vector, lanes, growth }
    }

    fn take_in(&mut self, build: &mut Builder, operand: Value) {
        if let Some(growth) = self.growth {
            self.lanes = lanewise(build, Lanewise::Mul, self.vector, &[self.lanes, growth]);
        }
        self.lanes = lanewise(build, self.reduction.operation, self.vector, &[self.lanes, operand]);
    }

    fn finish(self, build: &mut Builder) -> Value {
        let Self { reduction, vector, mut lanes, .. } = self;
        if reduction.factor != 1 {
            let last = vector.lanes() - 1;
            let weights = constant(build, vector, |index| reduction.factor.wrapping_pow(last - index).into());
            lanes = lanewise(build, Lanewise::Mul, vector, &[lanes, weights]);
        }
        build.append(Op::Reduce(reduction.operation), vector.lane().scalar(), &[lanes], None)
    }
}

fn broadcast(build: &mut Builder, vector: VectorType, scalar: Value) -> Value {
    build.append(Op::Broadcast, Ty::Vector(vector), &[scalar], None)
}

fn constant(build: &mut Builder, vector: VectorType, bits_of_lane: impl Fn(u32) -> i64) -> Value {
    let mut lanes = Vec::new();
    for index in 0..vector.lanes() {
        lanes.push(build.graph.constant(vector.lane().scalar(), bits_of_lane(index)));
    }
    build.append(Op::VectorConstant, Ty::Vector(vector), &lanes, None)
}

fn lanewise(build: &mut Builder, operation: Lanewise, vector: VectorType, args: &[Value]) -> Value {
    build.append(Op::Lanewise(operation), Ty::Vector(vector), args, None)
}
