//! Makes a graph in one forward walk, and optimises each node as it arrives: it folds constants, numbers values, drops
//! checks that are decided, and forwards stores to loads.
//!
//! What was learnt in a block holds in the blocks that it dominates, and is simply not seen from others. After a trap
//! that is always taken the builder is *dead*: it takes further nodes, drops them, and answers with zeros.

mod arithmetic;
mod audit;
mod conditions;
mod copies;
mod division;
mod dominance;
mod evaluate;
mod knowledge;
mod memory;
mod objects;
mod phis;
mod ranges;

pub use audit::{Audit, Stage, believe_stamps};
pub use conditions::Simplified;
use dominance::Dominance;
use knowledge::Knowledge;
use memory::Memory;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::facts::FactReader;
use crate::ir::*;
use crate::job::Request;

pub struct Builder<'a> {
    pub graph: Graph,
    pub facts: &'a FactReader<'a>,
    pub flow: Flow,
    audit: Option<Audit>,
    has_debugger: bool,
    block: Block,
    alive: bool,
    dominance: Dominance,
    knowledge: Knowledge,
    numbered: FxHashMap<(Op, Ty, Args), SmallVec<[Value; 2]>>,
}

/// What holds on a path, as opposed to in a block and all that it dominates.
#[derive(Clone, Default)]
pub struct Flow {
    memory: Memory,
    /// A state with no side effect after it, from which the interpreter could repeat the rest.
    pub restart: Option<StateId>,
    /// A safepoint is sure to have been passed since the last loop header.
    pub polled: bool,
}

/// A path that waits to go on.
pub struct Edge {
    block: Block,
    flow: Flow,
}

impl<'a> Builder<'a> {
    pub fn new(facts: &'a FactReader<'a>, request: &Request, audit: Option<Audit>) -> Self {
        let mut graph = Graph::default();
        Self {
            block: graph.add_block(),
            graph,
            facts,
            flow: Flow::default(),
            audit,
            has_debugger: request.keep_locals,
            alive: true,
            dominance: Dominance::new(),
            knowledge: Knowledge::default(),
            numbered: FxHashMap::default(),
        }
    }

    pub fn is_dead(&self) -> bool {
        !self.alive
    }

    pub fn block(&self) -> Block {
        self.block
    }

    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominance.dominates(dominator, block)
    }

    pub fn int(&mut self, number: i32) -> Value {
        self.graph.constant(Ty::Int, number.into())
    }

    pub fn long(&mut self, number: i64) -> Value {
        self.graph.constant(Ty::Long, number)
    }

    pub fn zero(&mut self, ty: Ty) -> Value {
        self.graph.constant(ty, 0)
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.graph[value].ty
    }

    /// Adds a node as it is.
    pub fn append(&mut self, op: Op, ty: Ty, args: &[Value], state: Option<StateId>) -> Value {
        if !self.alive {
            return self.zero(ty);
        }
        let value = self.graph.add_node(self.block, op, ty, args);
        self.graph[value].state = state;
        self.graph[self.block].body.push(value);
        // It can reach a new object through a frame, and write to it.
        if self.has_debugger && op.is_safepoint() {
            self.flow.memory.publish_all();
        }
        self.flow.memory.pass(&self.graph, value);
        // Reading twice does no harm, whatever the order.
        if op.writes().is_some() && !matches!(op, Op::Load(_)) {
            self.flow.restart = None;
        }
        match op {
            Op::Call(Call { polls: true, .. }) | Op::Poll => self.flow.polled = true,
            // A callee that throws does not get to the poll of its return.
            Op::CaughtException => self.flow.polled = false,
            _ => {}
        }
        self.alive = !op.is_terminator();
        value
    }

    /// Adds a node whose result is known to fit a stamp.
    pub fn append_with(&mut self, op: Op, ty: Ty, args: &[Value], state: Option<StateId>, stamp: Stamp) -> Value {
        let value = self.append(op, ty, args, state);
        if self.alive {
            self.graph[value].stamp = stamp;
        }
        value
    }

    /// Adds a pure node, unless an equal one dominates this place.
    pub fn pure(&mut self, op: Op, ty: Ty, args: &[Value], stamp: Stamp) -> Value {
        if !self.alive {
            return self.zero(ty);
        }
        if matches!(ty, Ty::Int | Ty::Long) && stamp.low == stamp.high {
            if self.audit.is_some() {
                let value = self.append(op, ty, args, None);
                self.believe_stamp(value, stamp);
            }
            return self.graph.constant(ty, stamp.low);
        }
        let key = (op, ty, Args::from_slice(args));
        let mut equals = self.numbered.get(&key).into_iter().flatten().rev();
        if let Some(&value) = equals.find(|&&value| self.dominance.is_visible(self.graph[value].block)) {
            self.refine(value, stamp);
            return value;
        }
        let value = self.append_with(op, ty, args, None, stamp);
        self.numbered.entry(key).or_default().push(value);
        value
    }

    /// Traps unless the condition holds.
    pub fn guard(&mut self, condition: Condition, trap: Trap, state: StateId) {
        match self.simplify(condition) {
            Simplified::Open(condition) => {
                self.append(Op::Guard(condition.predicate, trap), Ty::Void, &condition.operands, Some(state));
                self.learn(condition);
            }
            Simplified::Decided(true) => {}
            Simplified::Decided(false) => self.trap(trap, state),
        }
    }

    /// As [`Self::guard`], but adds nothing and returns false if the condition is known to fail.
    pub fn try_guard(&mut self, condition: Condition, trap: Trap, state: StateId) -> bool {
        let may_pass = self.decide(condition) != Some(false);
        if may_pass {
            self.guard(condition, trap, state);
        }
        may_pass
    }

    pub fn trap(&mut self, trap: Trap, state: StateId) {
        self.append(Op::Trap(trap), Ty::Void, &[], Some(state));
    }

    /// Ends a path that will never be compiled, because a fact is missing.
    pub fn abandon(&mut self) {
        self.alive = false;
    }

    /// Sets the current path aside, if there is one.
    pub fn leave(&mut self) -> Option<Edge> {
        std::mem::take(&mut self.alive).then(|| Edge { block: self.block, flow: std::mem::take(&mut self.flow) })
    }

    pub fn resume(&mut self, edge: Edge) {
        debug_assert!(!self.alive, "the current path would be lost");
        (self.block, self.flow, self.alive) = (edge.block, edge.flow, true);
        self.dominance.move_to(edge.block);
    }

    /// Returns whether there was a path to resume.
    pub fn resume_if_any(&mut self, edge: Option<Edge>) -> bool {
        edge.map(|edge| self.resume(edge)).is_some()
    }

    fn add_block(&mut self, dominator: Block) -> Block {
        self.dominance.add_block(dominator);
        self.graph.add_block()
    }

    /// Ends the block with a terminator that has a successor for each probability.
    pub fn split(&mut self, op: Op, args: &[Value], probabilities: &[f32]) -> Vec<Edge> {
        if !self.alive {
            return Vec::new();
        }
        self.append(op, Ty::Void, args, None);
        let mut edges = Vec::with_capacity(probabilities.len());
        for &probability in probabilities {
            let block = self.add_block(self.block);
            self.graph.add_edge(self.block, block, probability);
            edges.push(Edge { block, flow: self.flow.clone() });
        }
        edges
    }

    /// Gives the paths on which the condition holds and fails, where they are possible.
    pub fn branch(&mut self, condition: Condition, probability: f32) -> (Option<Edge>, Option<Edge>) {
        let condition = match self.simplify(condition) {
            Simplified::Open(condition) => condition,
            Simplified::Decided(true) => return (self.leave(), None),
            Simplified::Decided(false) => return (None, self.leave()),
        };
        let mut edges = self.split(Op::If(condition.predicate), &condition.operands, &[probability, 1.0 - probability]);
        let [fails, holds] = [!condition, condition].map(|known| {
            self.resume(edges.pop()?);
            self.learn(known);
            self.leave()
        });
        (holds, fails)
    }

    /// Goes on where the condition holds, and returns the other path.
    pub fn continue_if(&mut self, condition: Condition, probability: f32) -> Option<Edge> {
        let (holds, fails) = self.branch(condition, probability);
        self.resume_if_any(holds);
        fails
    }

    /// Goes on with all these paths as one. [`Self::phi`] takes its arguments in the same order.
    pub fn merge(&mut self, mut edges: Vec<Edge>) {
        if edges.len() <= 1 {
            self.resume_if_any(edges.pop());
            return;
        }
        let dominator = edges.iter().fold(edges[0].block, |a, edge| self.dominance.common_dominator(a, edge.block));
        let block = self.add_block(dominator);
        edges.iter().for_each(|edge| self.connect(edge.block, block));
        let flow = edges.into_iter().map(|edge| edge.flow).reduce(|mut flow, other| {
            flow.memory.intersect(&other.memory);
            flow.restart = flow.restart.filter(|_| flow.restart == other.restart);
            flow.polled &= other.polled;
            flow
        });
        self.resume(Edge { block, flow: flow.unwrap_or_default() });
    }

    /// Merges paths that each have a value, or that all have none.
    pub fn join(&mut self, paths: Vec<(Edge, Option<Value>)>) -> Option<Value> {
        let (edges, values): (Vec<_>, Vec<_>) = paths.into_iter().unzip();
        self.merge(edges);
        let values: Args = values.into_iter().collect::<Option<_>>()?;
        (!values.is_empty()).then(|| self.phi(&values))
    }

    fn connect(&mut self, from: Block, to: Block) {
        let goto = self.graph.add_node(from, Op::Goto, Ty::Void, &[]);
        self.graph[from].body.push(goto);
        self.graph.add_edge(from, to, 1.0);
    }

    /// Goes on in a new loop header. `writes` tells whether the loop may change memory of an alias class.
    pub fn open_loop(&mut self, writes: impl Fn(Alias) -> bool) -> Block {
        let header = self.add_block(self.block);
        self.connect(self.block, header);
        self.block = header;
        self.dominance.move_to(header);
        self.flow.memory.enter_loop(writes);
        (self.flow.restart, self.flow.polled) = (None, false);
        header
    }

    /// Ends the path with a back edge. There is a value for each phi of the header.
    pub fn close_loop(&mut self, header: Block, values: &[Value]) {
        if self.leave().is_some() {
            self.connect(self.block, header);
            for (index, &value) in values.iter().enumerate() {
                let phi = self.graph[header].phis[index];
                self.graph[phi].args.push(value);
            }
        }
    }

    /// Adds nodes to the end of a dominating block, knowing only what is known there. They must leave it alive.
    pub fn in_dominator<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        let (here, flow) = (std::mem::replace(&mut self.block, block), std::mem::take(&mut self.flow));
        let terminator = self.graph[block].body.pop();
        self.dominance.move_to(block);
        let result = build(self);
        assert!(self.alive && self.block == block, "code that moves out of a loop cannot end a block");
        self.graph[block].body.extend(terminator);
        (self.block, self.flow) = (here, flow);
        self.dominance.move_to(here);
        result
    }
}
