//! The table of passes, and the driver that runs it.

use super::loops::Plan;
use super::{Optimizer, anchors, cleanup, copy, empty_loops, escape, if_conversion, initialize, locks, threading};
use crate::builder::{Audit, Builder, Stage, believe_stamps};
use crate::ir::{Block, Cfg, Graph, Op};
use crate::job::Pass;

struct Step {
    /// It runs if any of these is enabled.
    passes: &'static [Pass],
    /// Returns the passes that may have changed the graph. If there are none, the step is over.
    run: fn(&mut Pipeline, Stage) -> Vec<Pass>,
    rounds: usize,
    then: Then,
    stage: Stage,
}

/// What follows a round that has changed the graph.
#[derive(Clone, Copy, PartialEq)]
enum Then {
    Nothing,
    CleanUp,
    /// Also a copy through the builder, which finds what the change has made known.
    Rebuild,
}

const fn step(stage: Stage, passes: &'static [Pass], run: fn(&mut Pipeline, Stage) -> Vec<Pass>, then: Then) -> Step {
    Step { passes, run, rounds: 1, then, stage }
}

const REBUILD: Step = step(Stage::Optimizing, &[Pass::Rebuild, Pass::Hoist, Pass::Thread], rebuild, Then::CleanUp);

#[rustfmt::skip]
const STEPS: &[Step] = {
    use Pass::*;
    use Stage::*;
    &[
        step(Parsing, &[Cleanup], |_, _| vec![Cleanup], Then::CleanUp),
        Step { run: rebuild_after_parsing, ..REBUILD },
        // Each round frees the objects that only those of the round before referred to.
        Step { rounds: 5, ..step(Optimizing, &[Escape], replace_objects, Then::Rebuild) },
        step(Optimizing, &[Cleanup], remove_escape_markers, Then::Nothing),
        // Each round takes a level off a nest of loops.
        Step { rounds: 4, ..step(Optimizing, &[EmptyLoops], remove_empty_loops, Then::Rebuild) },
        // Each round takes one invariant test out of a loop.
        Step { rounds: 2, ..step(Optimizing, &[Unswitch, Peel], remove_invariant_tests, Then::Rebuild) },
        // A loop with a conditional move has no branch in the way of vector code, and is smaller.
        step(Optimizing, &[IfConversion], convert_branches_before_unrolling, Then::CleanUp),
        // It leaves loops without the markers of their entries, so nothing may be rebuilt after it.
        step(Unrolling, &[Vectorize, Unroll, ShortLoops], reshape_counted_loops, Then::CleanUp),
        step(Finishing, &[Cleanup], remove_loop_markers, Then::Nothing),
        step(Finishing, &[IfConversion], convert_branches, Then::CleanUp),
        step(Finishing, &[Cleanup], |_, _| vec![Cleanup], Then::CleanUp),
        step(Finishing, &[Coarsen], coarsen_locks, Then::Nothing),
        // It leaves memory unzeroed, which the builder does not expect.
        step(Finishing, &[Initialize], simplify_initialization, Then::Nothing),
        // Nothing may move a safepoint or the use of a class after it.
        step(Finishing, &[Anchors], keep_classes_loaded, Then::Nothing),
    ]
};

struct Pipeline<'a> {
    optimizer: &'a Optimizer<'a>,
    graph: Graph,
    /// As it was parsed.
    has_loops: bool,
    virtual_objects: u32,
    inspect: &'a mut dyn FnMut(&[Pass], &Graph),
}

impl Optimizer<'_> {
    /// `inspect` sees the graph after each step.
    pub fn run(&self, graph: Graph, inspect: &mut dyn FnMut(&[Pass], &Graph)) -> Graph {
        let has_loops = graph.nodes.iter().any(|node| matches!(node.op, Op::LoopEntry(_)));
        let mut pipeline = Pipeline { optimizer: self, graph, has_loops, virtual_objects: 0, inspect };
        for step in STEPS {
            pipeline.run(step);
        }
        pipeline.graph
    }
}

impl<'a> Pipeline<'a> {
    fn run(&mut self, step: &Step) {
        if !step.passes.iter().any(|&pass| self.enables(pass)) {
            return;
        }
        for _ in 0..step.rounds {
            let passes = (step.run)(self, step.stage);
            let Some(&first) = passes.first() else { return };
            if step.then != Then::Nothing {
                cleanup::clean_up(&mut self.graph);
                // What is known at first is the parser's doing.
                let author = if step.stage == Stage::Parsing { Pass::Parse } else { first };
                if self.audit(author, step.stage).is_some() {
                    believe_stamps(&mut self.graph, self.optimizer.facts, author);
                }
            }
            (self.inspect)(&passes, &self.graph);
            if step.then == Then::Rebuild {
                self.run(&REBUILD);
            }
        }
    }

    fn enables(&self, pass: Pass) -> bool {
        self.optimizer.options.enables(pass)
    }

    fn audit(&self, pass: Pass, stage: Stage) -> Option<Audit> {
        Audit::of(pass, stage, self.optimizer.options, self.optimizer.request)
    }

    fn builder(&self, pass: Pass, stage: Stage) -> Builder<'a> {
        Builder::new(self.optimizer.facts, self.optimizer.request, self.audit(pass, stage))
    }

    fn threadable_blocks(&self, cfg: &Cfg) -> Vec<Block> {
        if self.enables(Pass::Thread) { threading::threadable_blocks(&self.graph, cfg) } else { Vec::new() }
    }

    fn reshape(&mut self, cfg: &Cfg, plans: &[(usize, Plan)], stage: Stage) -> Vec<Pass> {
        let is_planned = |&pass: &Pass| plans.iter().any(|(_, plan)| plan.pass() == pass);
        let passes: Vec<Pass> = Pass::ALL.iter().copied().filter(is_planned).collect();
        if let Some(&first) = passes.first() {
            self.graph = copy::rebuild(&self.graph, cfg, self.builder(first, stage), None, plans, &[]);
        }
        passes
    }
}

fn only_if(has_changed: bool, pass: Pass) -> Vec<Pass> {
    if has_changed { vec![pass] } else { Vec::new() }
}

/// One copy serves all three passes.
fn rebuild(it: &mut Pipeline, stage: Stage) -> Vec<Pass> {
    let cfg = Cfg::new(&it.graph);
    let threaded = it.threadable_blocks(&cfg);
    let hoists = it.enables(Pass::Hoist) && !cfg.loops.is_empty();
    let mut passes = only_if(it.enables(Pass::Rebuild), Pass::Rebuild);
    passes.extend(only_if(hoists, Pass::Hoist));
    passes.extend(only_if(!threaded.is_empty(), Pass::Thread));
    if let Some(&first) = passes.first() {
        let speculations = hoists.then_some(it.optimizer.speculations);
        it.graph = copy::rebuild(&it.graph, &cfg, it.builder(first, stage), speculations, &[], &threaded);
    }
    passes
}

/// Without loops, a copy would learn nothing that the parser did not know.
fn rebuild_after_parsing(it: &mut Pipeline, stage: Stage) -> Vec<Pass> {
    if it.has_loops || !it.threadable_blocks(&Cfg::new(&it.graph)).is_empty() { rebuild(it, stage) } else { Vec::new() }
}

fn replace_objects(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    // A debugger may ask for any local's object.
    if it.optimizer.request.keep_locals {
        return Vec::new();
    }
    escape::run(&mut it.graph, it.optimizer.facts, it.optimizer.options, &mut it.virtual_objects)
}

fn remove_escape_markers(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    escape::unmark(&mut it.graph);
    Vec::new()
}

fn remove_empty_loops(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    only_if(empty_loops::remove_empty_loops(&mut it.graph), Pass::EmptyLoops)
}

fn remove_invariant_tests(it: &mut Pipeline, stage: Stage) -> Vec<Pass> {
    if !it.has_loops {
        return Vec::new();
    }
    let cfg = Cfg::new(&it.graph);
    let plans = it.optimizer.plans_for_invariants(&it.graph, &cfg);
    it.reshape(&cfg, &plans, stage)
}

fn convert_branches_before_unrolling(it: &mut Pipeline, stage: Stage) -> Vec<Pass> {
    if it.has_loops { convert_branches(it, stage) } else { Vec::new() }
}

fn reshape_counted_loops(it: &mut Pipeline, stage: Stage) -> Vec<Pass> {
    if !it.has_loops {
        return Vec::new();
    }
    let cfg = Cfg::new(&it.graph);
    let plans = it.optimizer.plans_for_counters(&it.graph, &cfg);
    it.reshape(&cfg, &plans, stage)
}

fn remove_loop_markers(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    let graph = &mut it.graph;
    for block in &mut graph.blocks {
        block.body.retain(|value| !matches!(graph.nodes[value.index()].op, Op::LoopEntry(_)));
    }
    Vec::new()
}

fn convert_branches(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    only_if(if_conversion::convert_branches(&mut it.graph), Pass::IfConversion)
}

fn coarsen_locks(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    locks::coarsen(&mut it.graph);
    vec![Pass::Coarsen]
}

fn simplify_initialization(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    initialize::simplify_initialization(&mut it.graph, it.optimizer.facts.vm);
    vec![Pass::Initialize]
}

fn keep_classes_loaded(it: &mut Pipeline, _: Stage) -> Vec<Pass> {
    anchors::keep_classes_loaded(&mut it.graph);
    vec![Pass::Anchors]
}
