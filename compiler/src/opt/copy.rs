//! Copies a graph through the builder, block by block. It knows no pass: a pass drives it, and may give it [`Hooks`].
//!
//! Blocks must be copied in the graph's order, so that all forward edges to one are there before it. A pass may copy a
//! block several times. It then names the block's values that are used further on as *carried*, and each path
//! remembers which copy of those it has.
//!
//! Nodes keep their order, unless a hook takes them. An old stamp holds of each copy of its node, since a copy runs
//! only where the node would have, with the same arguments.

use std::mem;

use crate::analysis::{self, EntryMarker, Loop, LoopWrites};
use crate::builder::{Builder, Edge};
use crate::ir::*;

/// Where a pass has a say in a copy. Nodes and blocks are of the old graph; arguments and conditions are of the new.
pub trait Hooks {
    /// A value to stand for a node, which is then not copied.
    fn replace(&mut self, _copier: &mut Copier, _node: &Node, _args: &[Value]) -> Option<Value> {
        None
    }

    /// Returns whether the hook has made sure of a guard's condition in another way. The guard is then not copied.
    fn secure(&mut self, _copier: &mut Copier, _guard: Guard) -> bool {
        false
    }

    /// For the `If` that ends a block.
    fn revise_branch(&mut self, _copier: &mut Copier, _block: Block, _branch: &mut Branch) {}

    fn drops_poll(&self, _poll: &Node) -> bool {
        false
    }

    /// Whether a back edge waits at its header as a forward edge does, and closes no loop.
    fn cuts_back_edges(&self) -> bool {
        false
    }
}

/// For a plain copy.
pub struct NoHooks;

impl Hooks for NoHooks {}

/// Two passes in one copy. The first is asked first.
impl<A: Hooks, B: Hooks> Hooks for (A, B) {
    fn replace(&mut self, copier: &mut Copier, node: &Node, args: &[Value]) -> Option<Value> {
        self.0.replace(copier, node, args).or_else(|| self.1.replace(copier, node, args))
    }

    fn secure(&mut self, copier: &mut Copier, guard: Guard) -> bool {
        self.0.secure(copier, guard) || self.1.secure(copier, guard)
    }

    fn revise_branch(&mut self, copier: &mut Copier, block: Block, branch: &mut Branch) {
        self.0.revise_branch(copier, block, branch);
        self.1.revise_branch(copier, block, branch);
    }

    fn drops_poll(&self, poll: &Node) -> bool {
        self.0.drops_poll(poll) || self.1.drops_poll(poll)
    }

    fn cuts_back_edges(&self) -> bool {
        self.0.cuts_back_edges() || self.1.cuts_back_edges()
    }
}

#[derive(Clone, Copy)]
pub struct Guard {
    pub block: Block,
    pub condition: Condition,
    pub trap: Trap,
}

pub struct Branch {
    pub condition: Condition,
    /// That the condition holds.
    pub probability: f32,
    /// Whether it holds, if a hook vouches for that. It is then not tested.
    pub outcome: Option<bool>,
}

/// A path of the new graph that waits at an old block.
pub struct IncomingEdge {
    pub edge: Edge,
    pub origin: Origin,
}

/// What decides the values that a path brings.
#[derive(Clone)]
pub struct Origin {
    /// Its index among the old block's predecessors.
    predecessor: usize,
    /// Its copy of each carried value.
    carried: Vec<Option<Value>>,
}

/// The start of a loop in the new graph.
#[derive(Clone, Copy)]
pub struct LoopStart {
    pub preheader: Block,
    header: Block,
    pub marker: EntryMarker,
}

#[derive(Clone, Copy)]
struct StateCopy {
    state: StateId,
    /// In which it was last known to be right.
    epoch: u32,
}

pub struct Copier<'a> {
    pub old: &'a Graph,
    pub cfg: &'a Cfg,
    pub writes: LoopWrites,
    pub build: Builder<'a>,
    /// The latest copy of each old value.
    values: Vec<Option<Value>>,
    /// Rises when a value gets another copy, which may outdate the copies of states and virtual objects.
    epoch: u32,
    states: Vec<Option<StateCopy>>,
    /// By old value: the epoch in which the copy of a virtual object was last known to be right.
    virtual_epochs: Vec<u32>,
    /// Sorted.
    carried: Vec<Value>,
    /// By old block.
    incoming: Vec<Vec<IncomingEdge>>,
    /// By old loop.
    loop_starts: Vec<Option<LoopStart>>,
}

/// Values and states.
impl<'a> Copier<'a> {
    pub fn new(old: &'a Graph, cfg: &'a Cfg, mut build: Builder<'a>, mut carried: Vec<Value>) -> Self {
        carried.sort_unstable();
        build.graph.tables = old.tables.clone();
        Self {
            old,
            cfg,
            writes: LoopWrites::new(old, cfg),
            build,
            values: vec![None; old.nodes.len()],
            epoch: 0,
            states: vec![None; old.states.len()],
            virtual_epochs: vec![0; old.nodes.len()],
            carried,
            incoming: old.blocks.iter().map(|_| Vec::new()).collect(),
            loop_starts: vec![None; cfg.loops.len()],
        }
    }

    pub fn finish(self) -> Graph {
        self.build.graph
    }

    /// `None` for a node that has not been reached.
    pub fn copy_of(&mut self, value: Value) -> Option<Value> {
        let node = &self.old[value];
        let known = self.values[value.index()];
        let copy = match node.op {
            op if op.is_constant() && known.is_none() => self.build.graph.intern(op, node.ty),
            Op::Virtual { .. } if known.is_none() || self.virtual_epochs[value.index()] != self.epoch => {
                self.virtual_epochs[value.index()] = self.epoch;
                let fields = self.values_of(&node.args);
                match known {
                    Some(known) if self.build.graph[known].args == fields => known,
                    _ => self.build.graph.add_node(Block::ENTRY, node.op, node.ty, &fields),
                }
            }
            _ => return known,
        };
        self.build.graph[copy].stamp = node.stamp;
        self.values[value.index()] = Some(copy);
        Some(copy)
    }

    pub fn value(&mut self, value: Value) -> Value {
        self.copy_of(value).expect("a definition comes before its uses")
    }

    pub fn values_of(&mut self, values: &[Value]) -> Args {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// From here on `copy` stands for `value`.
    pub fn bind(&mut self, value: Value, copy: Value) {
        let before = self.values[value.index()].replace(copy);
        if before.is_some_and(|before| before != copy) {
            self.epoch += 1;
        }
    }

    /// As [`Self::bind`], at the place of the old node, where its stamp holds.
    pub fn define(&mut self, value: Value, copy: Value) {
        self.build.refine(copy, self.old[value].stamp);
        self.bind(value, copy);
    }

    pub fn state(&mut self, state: StateId) -> StateId {
        let known = self.states[state.index()];
        if let Some(known) = known
            && known.epoch == self.epoch
        {
            return known.state;
        }
        let mut frame = self.old[state].clone();
        frame.caller = frame.caller.map(|caller| self.state(caller));
        for value in frame.slots.iter_mut().flatten() {
            *value = self.value(*value);
        }
        let copy = match known {
            Some(known) if self.build.graph[known.state] == frame => known.state,
            _ => self.build.graph.add_state(frame),
        };
        self.states[state.index()] = Some(StateCopy { state: copy, epoch: self.epoch });
        copy
    }
}

/// Blocks and the paths between them.
impl Copier<'_> {
    /// Merges the paths that wait at a block, if there are any, and copies it.
    pub fn copy_block(&mut self, block: Block, hooks: &mut dyn Hooks) {
        let Some(phi_args) = self.arrive(block) else { return };
        let headed_loop = self.cfg.loop_headed_by(block);
        if let Some(index) = headed_loop {
            self.start_loop(index);
        }
        for (&phi, args) in self.old[block].phis.iter().zip(phi_args) {
            let copy = if headed_loop.is_some() { self.open_phi(phi, args[0]) } else { self.build.phi(&args) };
            self.define(phi, copy);
        }
        self.copy_body(block, hooks);
    }

    pub fn take_incoming(&mut self, block: Block) -> Vec<IncomingEdge> {
        mem::take(&mut self.incoming[block.index()])
    }

    pub fn add_incoming(&mut self, block: Block, incoming: IncomingEdge) {
        self.incoming[block.index()].push(incoming);
    }

    /// Goes on with the paths that wait at a block, if there are any. Returns the arguments of each of its phis.
    pub fn arrive(&mut self, block: Block) -> Option<Vec<Args>> {
        let mut edges = Vec::new();
        let mut origins = Vec::new();
        for incoming in self.take_incoming(block) {
            edges.push(incoming.edge);
            origins.push(incoming.origin);
        }
        self.build.merge(edges);
        if self.build.is_dead() {
            return None;
        }
        let mut phi_args = Vec::new();
        for &phi in &self.old[block].phis {
            phi_args.push(origins.iter().map(|origin| self.phi_argument(phi, origin)).collect());
        }
        self.merge_carried_values(block, &origins);
        Some(phi_args)
    }

    fn phi_argument(&mut self, phi: Value, origin: &Origin) -> Value {
        let value = self.old[phi].args[origin.predecessor];
        if let Ok(index) = self.carried.binary_search(&value)
            && let Some(copy) = origin.carried[index]
        {
            return copy;
        }
        self.value(value)
    }

    fn merge_carried_values(&mut self, block: Block, origins: &[Origin]) {
        for index in 0..self.carried.len() {
            let value = self.carried[index];
            let home = self.old[value].block;
            if home != block && self.cfg.dominates(home, block) {
                let copies: Args =
                    origins.iter().map(|path| path.carried[index].expect("it is on each path")).collect();
                let copy = self.build.phi(&copies);
                self.bind(value, copy);
            }
        }
    }

    /// Copies all of a block but its phis, which must be bound. Its paths then wait at its successors.
    pub fn copy_body(&mut self, block: Block, hooks: &mut dyn Hooks) {
        let old = self.old;
        for &value in &old[block].body {
            let node = &old[value];
            let args = self.values_of(&node.args);
            if node.op.is_terminator() {
                self.copy_terminator(block, node, &args, hooks);
            } else if !self.build.is_dead()
                && let Some(copy) = self.copy_node(node, &args, hooks)
                && node.ty != Ty::Void
            {
                self.define(value, copy);
            }
            if self.build.is_dead() {
                return;
            }
        }
    }

    fn copy_node(&mut self, node: &Node, args: &[Value], hooks: &mut dyn Hooks) -> Option<Value> {
        if let Op::Guard(predicate, trap) = node.op {
            if hooks.secure(self, Guard { block: node.block, condition: predicate.on(args), trap }) {
                return None;
            }
        } else if let Some(replacement) = hooks.replace(self, node, args) {
            return Some(replacement);
        }
        let state = node.state.map(|state| self.state(state));
        if node.op == Op::Poll && (self.build.flow.polled || hooks.drops_poll(node)) {
            return None;
        }
        self.build.copy_node(node, args, state)
    }

    fn copy_terminator(&mut self, block: Block, node: &Node, args: &[Value], hooks: &mut dyn Hooks) {
        let successors = &self.old[block].successors;
        let edges: Vec<Option<Edge>> = match node.op {
            Op::Goto if self.cfg.is_back_edge(block, successors[0].0) && !hooks.cuts_back_edges() => {
                return self.close_loop(block, successors[0].0);
            }
            Op::Goto => vec![self.build.leave()],
            Op::If(predicate) => self.copy_branch(block, predicate.on(args), hooks).into(),
            Op::Table(_) | Op::Catch => {
                let probabilities: Vec<f32> = successors.iter().map(|&(_, probability)| probability).collect();
                self.build.split(node.op, args, &probabilities).into_iter().map(Some).collect()
            }
            op => {
                let state = node.state.map(|state| self.state(state));
                self.build.append(op, Ty::Void, args, state);
                return;
            }
        };
        for (edge, &(successor, _)) in edges.into_iter().zip(successors) {
            let Some(edge) = edge else { continue };
            let predecessor = self.old.predecessor_index(block, successor);
            let carried = self.carried.iter().map(|value| self.values[value.index()]).collect();
            self.add_incoming(successor, IncomingEdge { edge, origin: Origin { predecessor, carried } });
        }
    }

    fn copy_branch(&mut self, block: Block, condition: Condition, hooks: &mut dyn Hooks) -> [Option<Edge>; 2] {
        let (_, probability) = self.old[block].successors[0];
        let mut branch = Branch { condition, probability, outcome: None };
        hooks.revise_branch(self, block, &mut branch);
        let Some(holds) = branch.outcome else { return self.build.branch(branch.condition, branch.probability).into() };
        self.build.assume(branch.condition.negated_if(!holds));
        let edge = self.build.leave();
        if holds { [edge, None] } else { [None, edge] }
    }
}

/// Loops. An index is that of an old one.
impl<'a> Copier<'a> {
    pub fn old_loop(&self, index: usize) -> Loop<'a> {
        Loop::new(self.old, self.cfg, index)
    }

    /// For a loop whose header [`Self::copy_block`] has come to.
    pub fn loop_start(&self, index: usize) -> LoopStart {
        self.loop_starts[index].expect("a loop is started before its body is copied")
    }

    /// Whether these new values are invariant in the copy of a loop. More may be than in the old one.
    pub fn are_invariant(&self, index: usize, values: &[Value]) -> bool {
        let preheader = self.loop_start(index).preheader;
        let dominates = |above, below| self.build.dominates(above, below);
        values.iter().all(|&value| analysis::is_invariant(&self.build.graph, value, preheader, dominates))
    }

    /// Goes on in a new header for a copy of the loop.
    pub fn open_header(&mut self, index: usize) -> Block {
        self.build.open_loop(|alias| self.writes.outdates(index, alias))
    }

    /// A phi of such a header, which has the stamp of the old one.
    pub fn open_phi(&mut self, phi: Value, start: Value) -> Value {
        let copy = self.build.open_phi(&[start]);
        self.build.graph[copy].stamp = self.old[phi].stamp;
        copy
    }

    /// For a loop that ends in a poll, once the values of its back edge are bound.
    pub fn state_of_next_iteration(&mut self, index: usize) -> StateId {
        self.state(self.old_loop(index).state_at_back_edge().expect("the loop ends in a poll"))
    }

    fn start_loop(&mut self, index: usize) {
        let preheader = self.build.block();
        let mut marker = self.old_loop(index).entry_marker();
        marker.state = self.state(marker.state);
        let header = self.open_header(index);
        self.loop_starts[index] = Some(LoopStart { preheader, header, marker });
    }

    fn close_loop(&mut self, latch: Block, header: Block) {
        let old = self.old;
        let predecessor = old.predecessor_index(latch, header);
        let values: Vec<Value> = old[header].phis.iter().map(|&phi| self.value(old[phi].args[predecessor])).collect();
        let index = self.cfg.loop_headed_by(header).expect("a back edge leads to a header");
        self.build.close_loop(self.loop_start(index).header, &values);
    }
}
