//! Copies a graph through the builder, which now knows what the parser could not: what each loop writes, the ranges of
//! its phis, and the fields of objects that are gone. On the way, invariant code moves out of loops, or
//! loops are reshaped.
//!
//! Nodes keep their order unless `hoist` takes them. An old stamp holds of each copy of its node, since a copy runs
//! only where the node would have, with the same arguments.

use super::licm::Loops;
use super::loops::{Plan, values_that_leave};
use crate::builder::{Builder, Edge};
use crate::ir::*;

pub struct Copier<'a> {
    pub old: &'a Graph,
    pub cfg: &'a Cfg,
    pub build: Builder<'a>,
    pub loops: Loops,
    /// Without them nothing is hoisted.
    pub speculations: Option<&'a SpeculationLog>,
    values: Vec<Option<Value>>,
    /// Each with the `epoch` in which it was made.
    states: Vec<Option<(u32, StateId)>>,
    virtuals: Vec<u32>,
    /// Rises when a value gets another copy.
    epoch: u32,
    /// The values that have several copies, of loops or of threaded blocks, so that each path has to say which it means.
    carried: Vec<Value>,
    /// For each old block, the paths to it.
    pub incoming: Vec<Vec<IncomingEdge>>,
    iteration: Option<Iteration>,
}

pub struct IncomingEdge {
    pub edge: Edge,
    /// Its index among the old predecessors.
    pub source: usize,
    pub carried: Vec<Option<Value>>,
}

/// One copy of a reshaped loop's body.
struct Iteration {
    header: Block,
    options: CopyOptions,
    end: Option<IncomingEdge>,
}

#[derive(Clone, Copy, Default)]
pub struct CopyOptions {
    /// The header's test is known to go on with the loop.
    pub goes_on: bool,
    /// The probability that it does, if that is no longer the old one.
    pub staying: Option<f32>,
    pub drops_poll: bool,
}

/// Each plan is for the loop at its index, which is an innermost one with one back edge. With plans, no block is
/// threaded.
pub fn rebuild<'a>(
    old: &Graph,
    cfg: &Cfg,
    build: Builder<'a>,
    speculations: Option<&SpeculationLog>,
    plans: &[(usize, Plan)],
    threaded: &[Block],
) -> Graph {
    let mut carried = values_that_leave(old, cfg, plans);
    carried.extend(threaded.iter().flat_map(|&block| &old[block].phis));
    carried.sort_unstable();
    let mut copier = Copier {
        old,
        cfg,
        build,
        loops: Loops::new(old, cfg),
        speculations,
        values: vec![None; old.nodes.len()],
        states: vec![None; old.states.len()],
        virtuals: vec![0; old.nodes.len()],
        epoch: 0,
        carried,
        incoming: old.blocks.iter().map(|_| Vec::new()).collect(),
        iteration: None,
    };
    copier.build.graph.tables = old.tables.clone();
    for &block in &cfg.order {
        if threaded.binary_search(&block).is_ok() {
            copier.thread(block);
        }
        match plans.iter().find(|plan| Some(plan.0) == cfg.loop_of(block)) {
            None => copier.copy_block(block),
            Some((index, plan)) if cfg.loops[*index].header == block => {
                if let Some(start) = copier.arrive(block) {
                    copier.reshape(*index, plan, start.into_iter().map(|args| args[0]).collect());
                }
            }
            Some(_) => {}
        }
    }
    copier.build.graph
}

impl Copier<'_> {
    /// `None` for a node that has not been reached.
    pub fn copy_of(&mut self, value: Value) -> Option<Value> {
        let (node, known) = (&self.old[value], self.values[value.index()]);
        let copy = match node.op {
            op if op.is_constant() && known.is_none() => self.build.graph.intern(node.op, node.ty),
            Op::Virtual { .. } if known.is_none() || self.virtuals[value.index()] != self.epoch => {
                self.virtuals[value.index()] = self.epoch;
                let fields = self.values_of(&node.args);
                let same = known.filter(|&known| self.build.graph[known].args == fields);
                same.unwrap_or_else(|| self.build.graph.add_node(Block::ENTRY, node.op, node.ty, &fields))
            }
            _ => return known,
        };
        self.build.graph[copy].stamp = node.stamp;
        Some(*self.values[value.index()].insert(copy))
    }

    /// From here on `value` stands for `copy`.
    pub fn bind(&mut self, value: Value, copy: Value) {
        self.epoch += u32::from(self.values[value.index()].replace(copy).is_some_and(|before| before != copy));
    }

    pub fn value(&mut self, value: Value) -> Value {
        self.copy_of(value).expect("a definition comes before its uses")
    }

    fn values_of(&mut self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn state(&mut self, state: StateId) -> StateId {
        let known = self.states[state.index()];
        if let Some((_, copy)) = known.filter(|known| known.0 == self.epoch) {
            return copy;
        }
        let mut frame = self.old[state].clone();
        frame.caller = frame.caller.map(|caller| self.state(caller));
        frame.slots.iter_mut().flatten().for_each(|value| *value = self.value(*value));
        let same = known.map(|known| known.1).filter(|&known| self.build.graph[known] == frame);
        let copy = same.unwrap_or_else(|| self.build.graph.add_state(frame));
        self.states[state.index()] = Some((self.epoch, copy));
        copy
    }

    fn incoming_edge(&self, edge: Edge, from: Block, to: Block) -> IncomingEdge {
        let carried = self.carried.iter().map(|value| self.values[value.index()]).collect();
        IncomingEdge { edge, source: self.old.predecessor_index(from, to), carried }
    }

    /// Merges the paths to a block, if there are any, and returns the arguments of each of its phis.
    pub fn arrive(&mut self, block: Block) -> Option<Vec<Args>> {
        let (old, incoming) = (self.old, std::mem::take(&mut self.incoming[block.index()]));
        let (edges, paths): (Vec<_>, Vec<_>) =
            incoming.into_iter().map(|it| (it.edge, (it.source, it.carried))).unzip();
        self.build.merge(edges);
        if self.build.is_dead() {
            return None;
        }
        let mut argument = |phi: Value, (source, carried): &(usize, Vec<Option<Value>>)| {
            let value = old[phi].args[*source];
            self.carried
                .binary_search(&value)
                .ok()
                .and_then(|index| carried[index])
                .unwrap_or_else(|| self.value(value))
        };
        let phis = old[block].phis.iter().map(|&phi| paths.iter().map(|path| argument(phi, path)).collect()).collect();
        for index in 0..self.carried.len() {
            let (value, home) = (self.carried[index], old[self.carried[index]].block);
            if home != block && self.cfg.dominates(home, block) {
                let copies: Args = paths.iter().map(|path| path.1[index].expect("it is on each path")).collect();
                let copy = self.build.phi(&copies);
                self.bind(value, copy);
            }
        }
        Some(phis)
    }

    fn copy_block(&mut self, block: Block) {
        let Some(phis) = self.arrive(block) else { return };
        let is_header = self.cfg.loop_headed_by(block).inspect(|&index| self.open_loop(index)).is_some();
        for (&phi, args) in self.old[block].phis.iter().zip(phis) {
            let copy = if is_header { self.open_phi(phi, args[0]) } else { self.build.phi(&args) };
            self.build.refine(copy, self.old[phi].stamp);
            self.bind(phi, copy);
        }
        self.copy_body(block);
    }

    pub fn open_phi(&mut self, phi: Value, start: Value) -> Value {
        let copy = self.build.open_phi(&[start]);
        self.build.graph[copy].stamp = self.old[phi].stamp;
        copy
    }

    /// Copies one iteration of a loop, from these values of its phis. Goes on at its end with their next ones, if it has one.
    pub fn copy_iteration(&mut self, index: usize, values: &[Value], options: CopyOptions) -> Option<Vec<Value>> {
        let (old, found) = (self.old, &self.cfg.loops[index]);
        for (&phi, &copy) in old[found.header].phis.iter().zip(values) {
            self.build.refine(copy, old[phi].stamp);
            self.bind(phi, copy);
        }
        self.iteration = Some(Iteration { header: found.header, options, end: None });
        self.copy_body(found.header);
        found.blocks[1..].iter().for_each(|&block| self.copy_block(block));
        self.incoming[found.header.index()].extend(self.iteration.take()?.end);
        Some(self.arrive(found.header)?.into_iter().map(|args| args[0]).collect())
    }

    pub fn copy_body(&mut self, block: Block) {
        let old = self.old;
        for &value in &old[block].body {
            let (node, args) = (&old[value], self.values_of(&old[value].args));
            if node.op.is_terminator() {
                self.copy_terminator(block, node, &args);
            } else if !self.build.is_dead() {
                let copy = self.hoist(node, &args).or_else(|| self.copy_node(node, &args));
                if let Some(copy) = copy.filter(|_| node.ty != Ty::Void) {
                    self.build.refine(copy, node.stamp);
                    self.bind(value, copy);
                }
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
            (Op::Poll, _) if self.build.flow.polled || self.drops_poll_in(node.block) => {}
            (Op::Load(access), _) => return Some(self.build.load(access, args, node.stamp)),
            (op, _) if op.is_pure() => return Some(self.build.copy_pure(node, args, node.stamp)),
            (op, _) => return Some(self.build.append_with(op, node.ty, args, state, node.stamp)),
        }
        None
    }

    /// Only the poll that closes the loop. A way out may follow any other, and an outer loop count on that.
    fn drops_poll_in(&self, block: Block) -> bool {
        let Some(iteration) = self.iteration.as_ref().filter(|iteration| iteration.options.drops_poll) else {
            return false;
        };
        let only_successor = |&from: &Block| match self.old[from].successors[..] {
            [(next, _)] => Some(next),
            _ => None,
        };
        std::iter::successors(only_successor(&block), only_successor).any(|next| next == iteration.header)
    }

    fn copy_terminator(&mut self, block: Block, node: &Node, args: &[Value]) {
        let successors = &self.old[block].successors;
        let edges: Vec<Option<Edge>> = match node.op {
            Op::Goto if self.cfg.is_back_edge(block, successors[0].0) => {
                return self.close_loop(block, successors[0].0);
            }
            Op::Goto => vec![self.build.leave()],
            Op::If(predicate) => self.copy_branch(block, predicate.on(args)).into(),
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
            let incoming = edge.map(|edge| self.incoming_edge(edge, block, successor));
            self.incoming[successor.index()].extend(incoming);
        }
    }

    fn copy_branch(&mut self, block: Block, condition: Condition) -> [Option<Edge>; 2] {
        let condition = self.ordered_exit(block, condition).unwrap_or(condition);
        let (first, probability) = self.old[block].successors[0];
        let options = self
            .iteration
            .as_ref()
            .filter(|iteration| iteration.header == block)
            .map(|iteration| iteration.options)
            .unwrap_or_default();
        let first_stays = self.cfg.loop_of(first) == self.cfg.loop_of(block);
        if options.goes_on {
            self.build.assume(condition.negated_if(!first_stays));
            return if first_stays { [self.build.leave(), None] } else { [None, self.build.leave()] };
        }
        let probability =
            options.staying.map_or(probability, |staying| if first_stays { staying } else { 1.0 - staying });
        self.build.branch(condition, probability).into()
    }

    fn close_loop(&mut self, latch: Block, header: Block) {
        if let Some(iteration) = self.iteration.take() {
            let end = self.build.leave().map(|edge| self.incoming_edge(edge, latch, header));
            self.iteration = Some(Iteration { end, ..iteration });
            return;
        }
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
