//! Control flow. The builder is on one path at a time, and each of the others waits as an [`Edge`].

use std::mem;

use super::{Builder, Edge, Simplified};
use crate::ir::*;

impl Builder<'_> {
    /// Ends a path that will never be compiled, because a fact is missing.
    pub fn abandon(&mut self) {
        self.alive = false;
    }

    /// Sets the current path aside, if there is one.
    pub fn leave(&mut self) -> Option<Edge> {
        if !self.alive {
            return None;
        }
        self.alive = false;
        Some(Edge { block: self.block, flow: mem::take(&mut self.flow) })
    }

    pub fn resume(&mut self, edge: Edge) {
        debug_assert!(!self.alive, "the current path would be lost");
        self.alive = true;
        self.flow = edge.flow;
        self.move_to(edge.block);
    }

    /// Returns whether there was a path to resume.
    pub fn resume_if_any(&mut self, edge: Option<Edge>) -> bool {
        let Some(edge) = edge else { return false };
        self.resume(edge);
        true
    }

    fn move_to(&mut self, block: Block) {
        self.block = block;
        self.dominance.move_to(block);
    }

    fn add_block(&mut self, dominator: Block) -> Block {
        self.dominance.add_block(dominator);
        self.graph.add_block()
    }

    fn connect(&mut self, from: Block, to: Block) {
        let goto = self.graph.add_node(from, Op::Goto, Ty::Void, &[]);
        self.graph[from].body.push(goto);
        self.graph.add_edge(from, to, 1.0);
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
        let fails = self.learn_on(edges.pop(), !condition);
        let holds = self.learn_on(edges.pop(), condition);
        (holds, fails)
    }

    fn learn_on(&mut self, edge: Option<Edge>, condition: Condition) -> Option<Edge> {
        self.resume(edge?);
        self.learn(condition);
        self.leave()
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
        let mut dominator = edges[0].block;
        for edge in &edges {
            dominator = self.dominance.common_dominator(dominator, edge.block);
        }
        let block = self.add_block(dominator);
        for edge in &edges {
            self.connect(edge.block, block);
        }
        let mut flow = mem::take(&mut edges[0].flow);
        for Edge { flow: other, .. } in &edges[1..] {
            flow.memory.intersect(&other.memory);
            if flow.restart != other.restart {
                flow.restart = None;
            }
            flow.polled &= other.polled;
        }
        self.resume(Edge { block, flow });
    }

    /// Merges paths that each have a value, or that all have none.
    pub fn join(&mut self, paths: Vec<(Edge, Option<Value>)>) -> Option<Value> {
        let mut edges = Vec::new();
        let mut values = Args::new();
        for (edge, value) in paths {
            edges.push(edge);
            values.extend(value);
        }
        let has_values = !values.is_empty() && values.len() == edges.len();
        self.merge(edges);
        if has_values { Some(self.phi(&values)) } else { None }
    }

    /// Goes on in a new loop header. `writes` tells whether the loop may change memory of an alias class.
    pub fn open_loop(&mut self, writes: impl Fn(Alias) -> bool) -> Block {
        let header = self.add_block(self.block);
        self.connect(self.block, header);
        self.move_to(header);
        self.flow.memory.enter_loop(writes);
        self.flow.restart = None;
        self.flow.polled = false;
        header
    }

    /// Ends the path with a back edge. There is a value for each phi of the header.
    pub fn close_loop(&mut self, header: Block, values: &[Value]) {
        let Some(latch) = self.leave() else { return };
        self.connect(latch.block, header);
        for (index, &value) in values.iter().enumerate() {
            let phi = self.graph[header].phis[index];
            self.graph[phi].args.push(value);
        }
    }

    /// Adds nodes to the end of a dominating block, knowing only what is known there. They must leave it alive.
    pub fn in_dominator<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        let here = self.block;
        let flow = mem::take(&mut self.flow);
        let terminator = self.graph[block].body.pop();
        self.move_to(block);
        let result = build(self);
        assert!(self.alive && self.block == block, "code that moves out of a loop cannot end a block");
        self.graph[block].body.extend(terminator);
        self.flow = flow;
        self.move_to(here);
        result
    }
}
