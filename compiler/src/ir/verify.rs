//! Checks a graph:
//! - each block ends in its only terminator, with the successors that this needs, and no edge is critical;
//! - each loop is entered at its header, through the first predecessor alone;
//! - each definition dominates its uses, in frame states too;
//! - operands have the types that their operation takes;
//! - exactly the nodes that need a state have one, and callers in it are in a call;
//! - a raw pointer into an object is used before the next safepoint.

use super::*;
use crate::code::Resume;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub fn verify(graph: &Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let mut position = vec![None; graph.nodes.len()];
    for &block in &cfg.order {
        check_edges(graph, &cfg, block).map_err(|fault| format!("{block:?}: {fault}"))?;
        for (index, &value) in graph[block].phis.iter().chain(&graph[block].body).enumerate() {
            ensure!(graph[value].block == block, "{value:?} is in {block:?} but names another block");
            ensure!(position[value.index()].replace(index).is_none(), "{value:?} is placed twice");
        }
    }
    let verifier = Verifier { graph, cfg: &cfg, position };
    for &block in &cfg.order {
        for &value in graph[block].phis.iter().chain(&graph[block].body) {
            verifier.check_node(value).map_err(|fault| format!("{value:?} ({:?}): {fault}", graph[value].op))?;
        }
    }
    Ok(())
}

fn check_edges(graph: &Graph, cfg: &Cfg, block: Block) -> Result<(), String> {
    let data = &graph[block];
    let Some((&last, rest)) = data.body.split_last() else { return Err("it is empty".into()) };
    ensure!(graph[last].op.is_terminator(), "it has no terminator");
    ensure!(!rest.iter().any(|&value| graph[value].op.is_terminator()), "it has two terminators");
    let expected = match graph[last].op {
        Op::Goto => 1,
        Op::If(_) | Op::Catch => 2,
        Op::Table(table) => graph.tables[table as usize].iter().max().map_or(0, |&last| last as usize + 1),
        _ => 0,
    };
    ensure!(data.successors.len() == expected, "it has {} successors", data.successors.len());
    let catches = |&value: &Value| matches!(graph[value].op, Op::Call(call) if call.on_exception == OnException::Catch);
    ensure!(rest.last().is_some_and(catches) == (graph[last].op == Op::Catch), "a call is apart from its catch");
    for successor in graph.successors(block) {
        ensure!(graph[successor].predecessors.contains(&block), "{successor:?} does not list it");
        ensure!(graph[last].op == Op::Goto || graph[successor].predecessors.len() == 1, "it has a critical edge");
    }
    let is_header = cfg.loop_headed_by(block).is_some();
    for (index, &from) in data.predecessors.iter().enumerate() {
        ensure!(cfg.is_reachable(from) && graph.successors(from).any(|to| to == block), "{from:?} does not lead here");
        ensure!(!is_header || cfg.dominates(block, from) == (index > 0), "the loop is entered from {from:?}");
    }
    Ok(())
}

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    position: Vec<Option<usize>>,
}

impl Verifier<'_> {
    fn check_use(&self, used: Value, block: Block, position: usize) -> Result<(), String> {
        let graph = self.graph;
        if graph.is_constant(used) {
            return Ok(());
        }
        let Some(defined) = self.position[used.index()] else { return Err(format!("{used:?} is in no block")) };
        let home = graph[used].block;
        let dominates = if home == block { defined < position } else { self.cfg.dominates(home, block) };
        ensure!(dominates, "{used:?} does not dominate it");
        ensure!(graph[used].ty != Ty::Void, "{used:?} has no result");
        if let Op::Address(_) = graph[used].op {
            let phis = graph[home].phis.len();
            ensure!(home == block, "{used:?} leaves its block");
            let between = &graph[home].body[defined - phis..=position - phis];
            ensure!(!between.iter().any(|&value| graph[value].op.is_safepoint()), "{used:?} crosses a safepoint");
        }
        Ok(())
    }

    fn check_use_in_state(&self, used: Value, block: Block, position: usize) -> Result<(), String> {
        if let Op::Virtual { .. } = self.graph[used].op {
            return self.graph[used].args.iter().try_for_each(|&field| self.check_use_in_state(field, block, position));
        }
        self.check_use(used, block, position)
    }

    fn check_node(&self, value: Value) -> Result<(), String> {
        let graph = self.graph;
        let node = &graph[value];
        let position = self.position[value.index()].unwrap_or_default();
        if node.op == Op::Phi {
            let predecessors = &graph[node.block].predecessors;
            ensure!(node.args.len() == predecessors.len(), "it has {} arguments", node.args.len());
            node.args.iter().zip(predecessors).try_for_each(|(&used, &from)| self.check_use(used, from, usize::MAX))?;
        } else {
            node.args.iter().try_for_each(|&used| self.check_use(used, node.block, position))?;
        }
        ensure!(node.state.is_some() == node.op.needs_state(), "its state is missing or needless");
        if let Some(state) = node.state {
            let mut slots = graph.frames(state).flat_map(|frame| frame.slots.iter().flatten());
            slots.try_for_each(|&used| self.check_use_in_state(used, node.block, position))?;
            ensure!(graph.frames(state).skip(1).all(|frame| frame.resume == Resume::InCall), "a caller is in no call");
            let traps = matches!(node.op, Op::Guard(..) | Op::Trap(_));
            ensure!(!traps || graph[state].resume != Resume::InCall, "it traps into a call");
        }
        ensure!(has_fitting_types(graph, node), "its operands have the wrong types");
        Ok(())
    }
}

fn has_fitting_types(graph: &Graph, node: &Node) -> bool {
    let ty = |index: usize| graph[node.args[index]].ty;
    let operands_fit = node.op.predicate().is_none_or(|predicate| {
        let is_float = matches!(predicate.test, Test::FloatEqual | Test::FloatLess | Test::FloatLessOrEqual);
        ty(0) == ty(1) && ty(0).is_float() == is_float
    });
    operands_fit
        && match node.op {
            Op::Phi | Op::FusedMultiplyAdd => (0..node.args.len()).all(|index| ty(index) == node.ty),
            Op::Binary(operation) => ty(0) == node.ty && ty(1) == if operation.is_shift() { Ty::Int } else { node.ty },
            Op::Compare(_) => ty(0) == ty(1) && node.ty == Ty::Int,
            Op::Select(_) => ty(2) == node.ty && ty(3) == node.ty,
            Op::Load(access) => node.args.len() == access.operands() && node.ty == Ty::of(access.kind),
            Op::Store(access, _) | Op::Atomic(_, access) => ty(access.operands()) == Ty::of(access.kind),
            Op::ClassOf | Op::Lock(_) | Op::Unlock(_) | Op::Unwind => ty(0) == Ty::Ref,
            Op::New { .. } | Op::NewArray { .. } => ty(0) == Ty::Long && ty(1) == Ty::Int,
            _ => true,
        }
}
