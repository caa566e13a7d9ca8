//! Replaces a loop that only counts by the values that its induction variables end with.
//!
//! The loop must be a counted header and one more block, with nothing but arithmetic and a poll. So it is finite and
//! has no effect. The header stays, and runs once with the final values, as it did when it left the loop.

use super::replacements::Replacements;
use crate::analysis::{Counted, Direction, InductionVariable, Loop, Uses};
use crate::ir::*;

struct EmptyLoop {
    header: Block,
    body: Block,
    counted: Counted,
    /// The phis whose final values are used.
    results: Vec<InductionVariable>,
}

/// Returns whether there were any.
pub fn remove_empty_loops(graph: &mut Graph) -> bool {
    let loops = find_empty_loops(graph);
    if loops.is_empty() {
        return false;
    }
    let mut replacements = Replacements::new(graph);
    for empty in loops {
        empty.remove(graph, &mut replacements);
    }
    replacements.apply(graph);
    true
}

fn find_empty_loops(graph: &Graph) -> Vec<EmptyLoop> {
    let cfg = Cfg::new(graph);
    let candidates: Vec<Loop> = Loop::all(graph, &cfg).filter(|&it| only_computes(it)).collect();
    if candidates.is_empty() {
        return Vec::new();
    }
    let uses = Uses::new(graph, candidates.iter().flat_map(|candidate| candidate.phis()).copied());
    candidates.into_iter().filter_map(|candidate| EmptyLoop::of(candidate, &uses)).collect()
}

fn only_computes(candidate: Loop) -> bool {
    let &[header, body] = candidate.blocks() else { return false };
    candidate.nodes().all(|value| {
        let node = &candidate.graph[value];
        match node.op {
            Op::If(_) => node.block == header,
            Op::Poll | Op::Goto => node.block == body,
            op => op.is_pure(),
        }
    })
}

impl EmptyLoop {
    fn of(candidate: Loop, uses: &Uses) -> Option<Self> {
        let Loop { graph, header, .. } = candidate;
        let body = candidate.only_latch()?;
        let counted = candidate.counted()?;
        let goes_with_loop = |user: Value| graph[user].block == body || candidate.phis().contains(&user);
        let mut results = Vec::new();
        for &phi in candidate.phis() {
            if !uses.users(graph, phi).all(goes_with_loop) {
                results.push(candidate.induction_variable(phi)?);
            }
        }
        Some(Self { header, body, counted, results })
    }

    fn remove(&self, graph: &mut Graph, replacements: &mut Replacements) {
        let mut code = NewCode { graph, block: self.header, nodes: Vec::new() };
        let trip_count = code.trip_count(&self.counted);
        for variable in &self.results {
            replacements.set(variable.phi, code.final_value(variable, trip_count));
        }
        let added = code.nodes;

        let test = graph.terminator(self.header);
        graph[test].op = Op::Goto;
        graph[test].args.clear();
        let header = &mut graph[self.header];
        header.phis.clear();
        header.body.splice(..0, added);
        header.predecessors.truncate(1);
        header.successors.retain(|&mut (successor, _)| successor != self.body);
        header.successors[0].1 = 1.0;
        graph[self.body] = BlockData::default();
    }
}

/// Nodes for the start of a block. The next copy folds them.
struct NewCode<'a> {
    graph: &'a mut Graph,
    block: Block,
    nodes: Vec<Value>,
}

impl NewCode<'_> {
    fn add(&mut self, op: Op, ty: Ty, args: &[Value]) -> Value {
        let value = self.graph.add_node(self.block, op, ty, args);
        self.nodes.push(value);
        value
    }

    fn binary(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        self.add(Op::Binary(operation), self.graph[a].ty, &[a, b])
    }

    fn convert(&mut self, value: Value, to: Ty) -> Value {
        self.add(Op::Unary(Unary::Convert), to, &[value])
    }

    /// As a long, in which nothing here can wrap.
    fn trip_count(&mut self, counted: &Counted) -> Value {
        let start = self.convert(counted.start, Ty::Long);
        let limit = self.convert(counted.limit, Ty::Long);
        let distance = match counted.direction() {
            Direction::Up => self.binary(Binary::Sub, limit, start),
            Direction::Down => self.binary(Binary::Sub, start, limit),
        };
        let rounding = self.graph.constant(Ty::Long, counted.step.abs() - i64::from(!counted.reaches_limit));
        let step = self.graph.constant(Ty::Long, counted.step.abs());
        let zero = self.graph.constant(Ty::Long, 0);
        let rounded = self.binary(Binary::Add, distance, rounding);
        let quotient = self.binary(Binary::Div, rounded, step);
        let is_less = Predicate { test: Test::Less, negated: false };
        self.add(Op::Select(is_less), Ty::Long, &[quotient, zero, zero, quotient])
    }

    /// It wraps just as the loop's sums would have.
    fn final_value(&mut self, variable: &InductionVariable, mut trip_count: Value) -> Value {
        if self.graph[variable.phi].ty == Ty::Int {
            trip_count = self.convert(trip_count, Ty::Int);
        }
        let total = self.binary(Binary::Mul, trip_count, variable.stride);
        self.binary(Binary::Add, variable.start, total)
    }
}
