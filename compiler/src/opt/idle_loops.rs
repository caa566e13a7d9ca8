//! Replaces a loop that only counts by the values that its counters end with.
//!
//! The loop must be a header that tests a counter which cannot wrap, and one block of arithmetic. So it is finite.

use super::cleanup::Replacements;
use super::ranges::is_step;
use crate::ir::*;

struct IdleLoop {
    header: Block,
    body: Block,
    counter: Value,
    step: i64,
    limit: Value,
    reaches_limit: bool,
}

/// Returns whether there were any.
pub fn remove_idle_loops(graph: &mut Graph) -> bool {
    let cfg = Cfg::new(graph);
    let found = cfg.loops.iter().filter_map(|found| IdleLoop::recognize(graph, found.blocks[..].try_into().ok()?));
    let found: Vec<IdleLoop> = found.collect();
    if found.is_empty() {
        return false;
    }
    let needed = needed_values(graph, &found);
    let (mut replacements, mut any) = (Replacements::new(graph), false);
    for idle in found {
        let mut phis = graph[idle.header].phis.iter().filter(|phi| needed[phi.index()]);
        if phis.all(|&phi| idle.stride(graph, phi).is_some()) {
            idle.remove(graph, &needed, &mut replacements);
            any = true;
        }
    }
    graph.substitute(|value| replacements.resolve(value));
    any
}

/// By value: whether anything uses it but the body and the back edge of its own loop.
fn needed_values(graph: &Graph, loops: &[IdleLoop]) -> Vec<bool> {
    let mut needed = vec![false; graph.nodes.len()];
    for node in graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.body)).map(|&value| &graph[value]) {
        let own = loops.iter().find(|idle| idle.body == node.block || idle.header == node.block && node.op == Op::Phi);
        for used in node.args.iter().copied().chain(node.state.into_iter().flat_map(|state| graph.state_values(state)))
        {
            needed[used.index()] |= own.is_none_or(|own| graph[used].block != own.header);
        }
    }
    needed
}

impl IdleLoop {
    fn recognize(graph: &Graph, [header, body]: [Block; 2]) -> Option<Self> {
        let is_idle = |&value: &Value| graph[value].op.is_pure() || matches!(graph[value].op, Op::Goto | Op::If(_));
        let test = &graph[graph.terminator(header)];
        let Op::If(Predicate { test: Test::Less, negated }) = test.op else { return None };
        if graph[body].successors.len() != 1
            || !graph[header].body.iter().all(is_idle)
            || !graph[body].body.iter().all(|value| is_idle(value) || graph[*value].op == Op::Poll)
        {
            return None;
        }
        // The loop goes on while `low < high`, or `low <= high` if it reaches the limit.
        let reaches_limit = negated == (graph[header].successors[0].0 == body);
        let (low, high) = if reaches_limit { (test.args[1], test.args[0]) } else { (test.args[0], test.args[1]) };
        [(low, high, true), (high, low, false)].into_iter().find_map(|(counter, limit, rises)| {
            let next = *graph[counter].args.get(1).filter(|_| graph[header].phis.contains(&counter))?;
            let is_counter = graph[counter].ty == Ty::Int && is_step(graph, counter, next, rises);
            let step = graph.bits(*graph[next].args.get(1).filter(|_| is_counter)?)?;
            Some(Self { header, body, counter, step, limit, reaches_limit })
                .filter(|idle| idle.is_invariant(graph, limit))
        })
    }

    fn is_invariant(&self, graph: &Graph, value: Value) -> bool {
        graph.is_constant(value) || ![self.header, self.body].contains(&graph[value].block)
    }

    /// What each turn adds to a phi, if that is always the same.
    fn stride(&self, graph: &Graph, phi: Value) -> Option<Value> {
        let next = &graph[graph[phi].args[1]];
        let position = next.args.iter().position(|&used| used == phi).filter(|_| next.op == Op::Binary(Binary::Add))?;
        Some(next.args[1 - position]).filter(|&stride| !next.ty.is_float() && self.is_invariant(graph, stride))
    }

    fn remove(&self, graph: &mut Graph, needed: &[bool], replacements: &mut Replacements) {
        let phis = std::mem::take(&mut graph[self.header].phis);
        let ends =
            phis.into_iter().filter(|phi| needed[phi.index()]).filter_map(|phi| Some((phi, self.stride(graph, phi)?)));
        let ends: Vec<(Value, Value)> = ends.collect();
        let mut added = Vec::new();
        let mut add = |graph: &mut Graph, op, ty, args: &[Value]| {
            added.push(graph.add_node(self.header, op, ty, args));
            added[added.len() - 1]
        };
        let (start, convert) = (graph[self.counter].args[0], Op::Unary(Unary::Convert));
        let [start, limit] = [start, self.limit].map(|int| add(graph, convert, Ty::Long, &[int]));
        let distance =
            add(graph, Op::Binary(Binary::Sub), Ty::Long, &if self.step > 0 { [limit, start] } else { [start, limit] });
        let [rounding, step, zero] =
            [self.step.abs() - i64::from(!self.reaches_limit), self.step.abs(), 0].map(|n| graph.constant(Ty::Long, n));
        let rounded = add(graph, Op::Binary(Binary::Add), Ty::Long, &[distance, rounding]);
        let quotient = add(graph, Op::Binary(Binary::Div), Ty::Long, &[rounded, step]);
        let turns = add(
            graph,
            Op::Select(Predicate { test: Test::Less, negated: false }),
            Ty::Long,
            &[quotient, zero, zero, quotient],
        );
        for (phi, stride) in ends {
            let (ty, start) = (graph[phi].ty, graph[phi].args[0]);
            let turns = if ty == Ty::Int { add(graph, convert, ty, &[turns]) } else { turns };
            let total = add(graph, Op::Binary(Binary::Mul), ty, &[turns, stride]);
            replacements.set(phi, add(graph, Op::Binary(Binary::Add), ty, &[start, total]));
        }
        let test = graph.terminator(self.header);
        (graph[test].op, graph[test].args) = (Op::Goto, Args::new());
        graph[self.header].body.splice(..0, added);
        graph[self.header].predecessors.truncate(1);
        graph[self.header].successors.retain(|edge| edge.0 != self.body);
        graph[self.header].successors[0].1 = 1.0;
        graph[self.body] = BlockData::default();
    }
}
