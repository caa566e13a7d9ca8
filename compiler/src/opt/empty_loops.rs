//! Replaces a loop that only counts by the values that its counters end with.
//!
//! The loop must be a header that tests a counter which cannot wrap, and one block of arithmetic. So it is finite.

use super::cleanup::Replacements;
use super::loops::Counted;
use crate::ir::*;

struct IdleLoop {
    header: Block,
    body: Block,
    counted: Counted,
}

/// Returns whether there were any.
pub fn remove_empty_loops(graph: &mut Graph) -> bool {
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

fn is_invariant(graph: &Graph, blocks: [Block; 2], value: Value) -> bool {
    graph.is_constant(value) || !blocks.contains(&graph[value].block)
}

impl IdleLoop {
    fn recognize(graph: &Graph, [header, body]: [Block; 2]) -> Option<Self> {
        let is_idle = |&value: &Value| graph[value].op.is_pure() || matches!(graph[value].op, Op::Goto | Op::If(_));
        if graph[body].successors.len() != 1
            || !graph[header].body.iter().all(is_idle)
            || !graph[body].body.iter().all(|value| is_idle(value) || graph[*value].op == Op::Poll)
        {
            return None;
        }
        let stays = |way: usize| graph[header].successors[way].0 == body;
        let counted = Counted::tested_by(graph, header, stays, |value| is_invariant(graph, [header, body], value))?;
        Some(Self { header, body, counted })
    }

    /// What each iteration adds to a phi, if that is always the same.
    fn stride(&self, graph: &Graph, phi: Value) -> Option<Value> {
        let next = &graph[graph[phi].args[1]];
        let position = next.args.iter().position(|&used| used == phi).filter(|_| next.op == Op::Binary(Binary::Add))?;
        Some(next.args[1 - position])
            .filter(|&stride| !next.ty.is_float() && is_invariant(graph, [self.header, self.body], stride))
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
        let (start, convert) = (graph[self.counted.counter].args[0], Op::Unary(Unary::Convert));
        let [start, limit] = [start, self.counted.limit].map(|int| add(graph, convert, Ty::Long, &[int]));
        let distance = add(
            graph,
            Op::Binary(Binary::Sub),
            Ty::Long,
            &if self.counted.step > 0 { [limit, start] } else { [start, limit] },
        );
        let [rounding, step, zero] =
            [self.counted.step.abs() - i64::from(!self.counted.reaches_limit), self.counted.step.abs(), 0]
                .map(|n| graph.constant(Ty::Long, n));
        let rounded = add(graph, Op::Binary(Binary::Add), Ty::Long, &[distance, rounding]);
        let quotient = add(graph, Op::Binary(Binary::Div), Ty::Long, &[rounded, step]);
        let trip_count = add(
            graph,
            Op::Select(Predicate { test: Test::Less, negated: false }),
            Ty::Long,
            &[quotient, zero, zero, quotient],
        );
        for (phi, stride) in ends {
            let (ty, start) = (graph[phi].ty, graph[phi].args[0]);
            let trip_count = if ty == Ty::Int { add(graph, convert, ty, &[trip_count]) } else { trip_count };
            let total = add(graph, Op::Binary(Binary::Mul), ty, &[trip_count, stride]);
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
