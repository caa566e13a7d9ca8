//! The passes between parsing and register allocation, and their order.

mod anchors;
mod cleanup;
mod copy;
mod empty_loops;
mod escape;
mod if_conversion;
mod initialize;
mod licm;
mod locks;
mod loops;
mod range_checks;
mod threading;

use crate::builder::{Builder, believe_stamps};
use crate::facts::FactReader;
use crate::ir::{Block, Cfg, Graph, Op, Pass, SpeculationLog};
use crate::job::{Options, Request, Stage};

/// Each round frees the objects that only those of the round before referred to.
const ESCAPE_ROUNDS: usize = 5;
/// Each round takes one invariant test out of a loop.
const INVARIANT_ROUNDS: usize = 2;
/// Each round takes a level off a nest of loops.
const EMPTY_LOOP_ROUNDS: usize = 4;

pub struct Optimizer<'a> {
    pub facts: &'a FactReader<'a>,
    pub request: &'a Request,
    pub options: &'a Options,
    pub speculations: &'a SpeculationLog,
    /// Sees the graph after each pass.
    pub inspect: &'a mut dyn FnMut(&str, &Graph),
}

impl<'a> Optimizer<'a> {
    pub fn run(&mut self, mut graph: Graph) -> Graph {
        cleanup::clean_up(&mut graph);
        self.believe_stamps(Stage::Parsing, Pass::Parse, &mut graph);
        (self.inspect)("cleanup", &graph);
        let has_loops = graph.nodes.iter().any(|node| matches!(node.op, Op::LoopEntry(_)));
        if has_loops || !self.threadable_blocks(&graph, &Cfg::new(&graph)).is_empty() {
            self.rebuild(&mut graph);
        }
        let mut identities = 0;
        // A debugger may ask for any local's object.
        let rounds = if self.options.enables("escape") && !self.request.keep_locals { ESCAPE_ROUNDS } else { 0 };
        for _ in 0..rounds {
            if !escape::run(&mut graph, self.facts, self.options, &mut identities) {
                break;
            }
            self.finish_pass(Stage::Optimizing, Pass::Escape, &mut graph);
            self.rebuild(&mut graph);
        }
        escape::unmark(&mut graph);
        for _ in 0..if self.options.enables("idle-loops") { EMPTY_LOOP_ROUNDS } else { 0 } {
            if !empty_loops::remove_empty_loops(&mut graph) {
                break;
            }
            self.finish_pass(Stage::Optimizing, Pass::IdleLoops, &mut graph);
            self.rebuild(&mut graph);
        }
        if has_loops && self.options.enables("rebuild") {
            self.reshape_loops(&mut graph);
        }
        for block in &mut graph.blocks {
            block.body.retain(|value| !matches!(graph.nodes[value.index()].op, Op::LoopEntry(_)));
        }
        if self.options.enables("selects") {
            if_conversion::convert_branches(&mut graph);
        }
        self.finish_pass(Stage::Finishing, Pass::Selects, &mut graph);
        if self.options.enables("coarsen") {
            locks::coarsen(&mut graph);
            (self.inspect)("coarsen", &graph);
        }
        if self.options.enables("initialize") {
            initialize::simplify_initialization(&mut graph, self.facts.vm);
            (self.inspect)("initialize", &graph);
        }
        anchors::keep_classes_loaded(&mut graph);
        (self.inspect)("anchors", &graph);
        graph
    }

    fn reshape_loops(&mut self, graph: &mut Graph) {
        let mut cfg = Cfg::new(graph);
        for _ in 0..INVARIANT_ROUNDS {
            let plans = self.plans_for_invariants(graph, &cfg);
            if plans.is_empty() {
                break;
            }
            *graph = copy::rebuild(graph, &cfg, self.builder(Stage::Optimizing, Pass::Unswitch), None, &plans, &[]);
            self.finish_pass(Stage::Optimizing, Pass::Unswitch, graph);
            self.rebuild(graph);
            cfg = Cfg::new(graph);
        }
        // A loop with a conditional move has no branch in the way of vector code, and is smaller.
        if self.options.enables("selects") && if_conversion::convert_branches(graph) {
            self.finish_pass(Stage::Optimizing, Pass::Selects, graph);
            cfg = Cfg::new(graph);
        }
        let plans = self.plans_for_counters(graph, &cfg);
        if !plans.is_empty() {
            *graph = copy::rebuild(graph, &cfg, self.builder(Stage::Unrolling, Pass::Unroll), None, &plans, &[]);
            self.finish_pass(Stage::Unrolling, Pass::Unroll, graph);
        }
    }

    fn rebuild(&mut self, graph: &mut Graph) {
        if self.options.enables("rebuild") {
            let speculations = self.options.enables("hoist").then_some(self.speculations);
            let cfg = Cfg::new(graph);
            *graph = copy::rebuild(
                graph,
                &cfg,
                self.builder(Stage::Optimizing, Pass::Rebuild),
                speculations,
                &[],
                &self.threadable_blocks(graph, &cfg),
            );
            self.finish_pass(Stage::Optimizing, Pass::Rebuild, graph);
        }
    }

    fn threadable_blocks(&self, graph: &Graph, cfg: &Cfg) -> Vec<Block> {
        if self.options.enables("thread") { threading::threadable_blocks(graph, cfg) } else { Vec::new() }
    }

    fn builder(&self, stage: Stage, pass: Pass) -> Builder<'a> {
        Builder::new(self.facts, self.request, self.options.audit(self.request, stage, pass))
    }

    fn believe_stamps(&self, stage: Stage, pass: Pass, graph: &mut Graph) {
        if self.options.audit(self.request, stage, pass).is_some() {
            believe_stamps(graph, self.facts, pass);
        }
    }

    fn finish_pass(&mut self, stage: Stage, pass: Pass, graph: &mut Graph) {
        cleanup::clean_up(graph);
        self.believe_stamps(stage, pass, graph);
        (self.inspect)(pass.name(), graph);
    }
}
