//! The passes between parsing and register allocation, and their order.

mod cleanup;
mod escape;
mod hoist;
mod idle_loops;
mod initialize;
mod ranges;
mod rebuild;
mod selects;

use crate::facts::Oracle;
use crate::ir::{Graph, LostBets, Op};
use crate::{Options, Request};

/// Each round frees the objects that only those of the round before referred to.
const ESCAPE_ROUNDS: usize = 4;
/// Each round takes a level off a nest of loops.
const IDLE_LOOP_ROUNDS: usize = 4;

pub struct Optimizer<'a> {
    pub oracle: &'a Oracle<'a>,
    pub request: &'a Request,
    pub options: &'a Options,
    pub bets: &'a LostBets,
    /// Sees the graph after each pass.
    pub inspect: &'a mut dyn FnMut(&str, &Graph),
}

impl Optimizer<'_> {
    pub fn run(&mut self, mut graph: Graph) -> Graph {
        self.finish_pass("cleanup", &mut graph);
        if graph.nodes.iter().any(|node| matches!(node.op, Op::LoopEntry(_))) {
            self.rebuild(&mut graph);
        }
        let mut identities = 0;
        // A debugger may ask for any local's object.
        let rounds = if self.options.enables("escape") && !self.request.keep_locals { ESCAPE_ROUNDS } else { 0 };
        for _ in 0..rounds {
            if !escape::replace_objects(&mut graph, self.oracle, &mut identities) {
                break;
            }
            self.finish_pass("escape", &mut graph);
            self.rebuild(&mut graph);
        }
        for _ in 0..if self.options.enables("idle-loops") { IDLE_LOOP_ROUNDS } else { 0 } {
            if !idle_loops::remove_idle_loops(&mut graph) {
                break;
            }
            self.finish_pass("idle-loops", &mut graph);
            self.rebuild(&mut graph);
        }
        for block in &mut graph.blocks {
            block.body.retain(|value| !matches!(graph.nodes[value.index()].op, Op::LoopEntry(_)));
        }
        if self.options.enables("selects") {
            selects::convert_branches(&mut graph);
        }
        self.finish_pass("selects", &mut graph);
        if self.options.enables("initialize") {
            initialize::simplify_initialization(&mut graph, self.oracle.vm);
            (self.inspect)("initialize", &graph);
        }
        graph
    }

    fn rebuild(&mut self, graph: &mut Graph) {
        if self.options.enables("rebuild") {
            *graph = rebuild::rebuild(graph, self.oracle, self.options.enables("hoist").then_some(self.bets));
            self.finish_pass("rebuild", graph);
        }
    }

    fn finish_pass(&mut self, name: &str, graph: &mut Graph) {
        cleanup::clean_up(graph);
        (self.inspect)(name, graph);
    }
}
