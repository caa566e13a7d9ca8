//! Copies a graph through the builder, which now knows what the parser could not: what each loop writes, the ranges of
//! its phis, and the fields of objects that are gone. On the way, invariant code moves out of loops.

use super::hoist::Loops;
use crate::build::{Builder, Edge};
use crate::facts::Oracle;
use crate::ir::*;

pub struct Rebuilder<'a> {
    pub old: &'a Graph,
    pub cfg: &'a Cfg,
    pub build: Builder<'a>,
    pub loops: Loops,
    /// Without them nothing is hoisted.
    pub bets: Option<&'a LostBets>,
    values: Vec<Option<Value>>,
    states: Vec<Option<StateId>>,
    /// For each old block, the paths to it, each with its index among the old predecessors.
    incoming: Vec<Vec<(Edge, usize)>>,
}

pub fn rebuild<'a>(old: &Graph, oracle: &'a Oracle<'a>, bets: Option<&LostBets>) -> Graph {
    let cfg = Cfg::new(old);
    let mut rebuilder = Rebuilder {
        old,
        cfg: &cfg,
        build: Builder::new(oracle),
        loops: Loops::new(old, &cfg),
        bets,
        values: vec![None; old.nodes.len()],
        states: vec![None; old.states.len()],
        incoming: old.blocks.iter().map(|_| Vec::new()).collect(),
    };
    rebuilder.build.graph.tables = old.tables.clone();
    for &block in &cfg.order {
        rebuilder.copy_block(block);
    }
    rebuilder.build.graph
}

impl Rebuilder<'_> {
    /// `None` for a node that has not been reached.
    pub fn copy_of(&mut self, value: Value) -> Option<Value> {
        if self.values[value.index()].is_none() && self.old[value].op.is_floating() {
            let node = &self.old[value];
            let copy = if self.old.is_constant(value) {
                self.build.graph.intern(node.op, node.ty)
            } else {
                let fields = self.values_of(&node.args);
                self.build.graph.add_node(Block::ENTRY, node.op, node.ty, &fields)
            };
            self.build.graph[copy].stamp = node.stamp;
            self.values[value.index()] = Some(copy);
        }
        self.values[value.index()]
    }

    pub fn value(&mut self, value: Value) -> Value {
        self.copy_of(value).expect("a definition comes before its uses")
    }

    fn values_of(&mut self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn state(&mut self, state: StateId) -> StateId {
        if let Some(copy) = self.states[state.index()] {
            return copy;
        }
        let mut frame = self.old[state].clone();
        frame.caller = frame.caller.map(|caller| self.state(caller));
        frame.slots.iter_mut().flatten().for_each(|value| *value = self.value(*value));
        *self.states[state.index()].insert(self.build.graph.add_state(frame))
    }

    fn copy_block(&mut self, block: Block) {
        let old = self.old;
        let (edges, sources): (Vec<_>, Vec<_>) = std::mem::take(&mut self.incoming[block.index()]).into_iter().unzip();
        self.build.merge(edges);
        if self.build.is_dead() {
            return;
        }
        let is_header = self.cfg.loop_headed_by(block).inspect(|&index| self.open_loop(index)).is_some();
        for &phi in &old[block].phis {
            let args: Args = sources.iter().map(|&source| self.value(old[phi].args[source])).collect();
            let copy = if is_header { self.build.open_phi(&args) } else { self.build.phi(&args) };
            if is_header {
                self.build.graph[copy].stamp = old[phi].stamp;
            }
            self.build.refine(copy, old[phi].stamp);
            self.values[phi.index()] = Some(copy);
        }
        for &value in &old[block].body {
            let (node, args) = (&old[value], self.values_of(&old[value].args));
            if node.op.is_terminator() {
                self.copy_terminator(block, node, &args);
            } else if !self.build.is_dead() {
                self.values[value.index()] = self.hoist(node, &args).or_else(|| self.copy_node(node, &args));
                self.values[value.index()].inspect(|&copy| self.build.refine(copy, node.stamp));
            }
            if self.build.is_dead() {
                return;
            }
        }
    }

    fn copy_node(&mut self, node: &Node, args: &[Value]) -> Option<Value> {
        let state = node.state.map(|state| self.state(state));
        match (node.op, state) {
            (Op::Guard(predicate, trap), Some(state)) => self.build.guard(predicate.on(args), trap, state),
            (Op::Store(access, _), _) => self.build.store(access, &args[..access.operands()], args[access.operands()]),
            (Op::Poll, _) if self.build.flow.polled => {}
            (Op::Load(access), _) => return Some(self.build.load(access, args, node.stamp)),
            (op, _) if op.is_pure() => return Some(self.build.copy_pure(node, args, node.stamp)),
            (op, _) => return Some(self.build.append_with(op, node.ty, args, state, node.stamp)),
        }
        None
    }

    fn copy_terminator(&mut self, block: Block, node: &Node, args: &[Value]) {
        let successors = &self.old[block].successors;
        let edges: Vec<Option<Edge>> = match node.op {
            Op::Goto if self.cfg.is_back_edge(block, successors[0].0) => {
                return self.close_loop(block, successors[0].0);
            }
            Op::Goto => vec![self.build.leave()],
            Op::If(predicate) => <[_; 2]>::from(self.build.branch(predicate.on(args), successors[0].1)).into(),
            Op::Table(_) | Op::Catch => {
                let probabilities: Vec<f32> = successors.iter().map(|edge| edge.1).collect();
                self.build.split(node.op, args, &probabilities).into_iter().map(Some).collect()
            }
            op => {
                let state = node.state.map(|state| self.state(state));
                self.build.append(op, Ty::Void, args, state);
                return;
            }
        };
        for (edge, &(successor, _)) in edges.into_iter().zip(successors) {
            let source = self.old.predecessor_index(block, successor);
            self.incoming[successor.index()].extend(edge.map(|edge| (edge, source)));
        }
    }

    fn close_loop(&mut self, latch: Block, header: Block) {
        let (old, source) = (self.old, self.old.predecessor_index(latch, header));
        let values: Vec<Value> = old[header].phis.iter().map(|&phi| self.value(old[phi].args[source])).collect();
        let index = self.cfg.loop_headed_by(header).expect("a back edge leads to a header");
        self.build.close_loop(self.loops.new_header(index), &values);
    }
}

impl Builder<'_> {
    /// `stamp` is what holds of the result at this place.
    pub(super) fn copy_pure(&mut self, node: &Node, args: &[Value], stamp: Stamp) -> Value {
        match node.op {
            Op::Unary(operation) => self.unary(operation, node.ty, args[0]),
            Op::Binary(operation) => self.binary(operation, args[0], args[1]),
            Op::Compare(comparison) => self.compare(comparison, args[0], args[1]),
            Op::Holds(predicate) => self.holds(predicate.on(args)),
            Op::Select(predicate) => self.select_within(predicate.on(args), args[2], args[3], stamp),
            Op::ClassOf => self.class_of(args[0]),
            Op::MirrorOf => self.mirror_of(args[0]),
            op => self.pure(op, node.ty, args, stamp),
        }
    }
}
