//! Makes a graph in one forward walk, and optimises each node as it arrives: it folds constants, numbers values, drops
//! checks that are decided, and forwards stores to loads.
//!
//! The caller must finish all forward paths to a block before it merges them, and say what a loop writes as it opens
//! it. What was learnt in a block then holds in the blocks that it dominates, and is simply not seen from others. After
//! a trap that is always taken the builder is *dead*: it takes further nodes, drops them, and answers with zeros.

mod accesses;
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
mod orders;
mod paths;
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
    /// The pure nodes so far. There may be equal ones, in different blocks.
    numbered: FxHashMap<Expression, SmallVec<[Value; 2]>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    ty: Ty,
    args: Args,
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
        // A debugger can reach a new object through a frame, and write to it.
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
        let expression = Expression { op, ty, args: Args::from_slice(args) };
        let mut equals = self.numbered.get(&expression).into_iter().flatten().rev();
        if let Some(&value) = equals.find(|&&value| self.dominance.is_visible(self.graph[value].block)) {
            self.refine(value, stamp);
            return value;
        }
        let value = self.append_with(op, ty, args, None, stamp);
        self.numbered.entry(expression).or_default().push(value);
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
}
