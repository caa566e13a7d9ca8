//! The table of passes, and the driver that runs it.

use super::context::Context;
use super::loops::{self, PlannedLoop};
use super::{anchors, cleanup, empty_loops, escape, if_conversion, initialize, locks, rebuild, threading};
use crate::builder::{Audit, Builder, Stage, believe_stamps};
use crate::ir::{Block, Cfg, Graph, Op};
use crate::job::Pass;

enum Step {
    /// The steps after it belong to this stage, which matters only to the stress modes.
    Begin(Stage),
    CleanUp,
    /// Takes away nodes that are no code, once the last pass that reads them is over.
    RemoveMarkers(fn(&mut Graph)),
    Run(Transform),
}

struct Transform {
    /// It runs if any of these is enabled.
    passes: &'static [Pass],
    /// Returns the passes that may have changed the graph. If there are none, no further round runs.
    run: fn(&mut Pipeline) -> Vec<Pass>,
    rounds: usize,
    follow_up: FollowUp,
}

/// What comes after a round that has changed the graph.
#[derive(Clone, Copy, PartialEq)]
enum FollowUp {
    Nothing,
    CleanUp,
    /// Also a copy through the builder, which finds what the change has made known.
    Rebuild,
}

impl Step {
    const fn once(passes: &'static [Pass], run: fn(&mut Pipeline) -> Vec<Pass>, follow_up: FollowUp) -> Self {
        Self::up_to(1, passes, run, follow_up)
    }

    const fn up_to(
        rounds: usize,
        passes: &'static [Pass],
        run: fn(&mut Pipeline) -> Vec<Pass>,
        follow_up: FollowUp,
    ) -> Self {
        Self::Run(Transform { passes, run, rounds, follow_up })
    }
}

const REBUILD_PASSES: &[Pass] = &[Pass::Rebuild, Pass::Hoist, Pass::Thread];

const STEPS: &[Step] = &[
    Step::CleanUp,
    Step::Begin(Stage::Optimizing),
    Step::once(REBUILD_PASSES, rebuild_after_parsing, FollowUp::CleanUp),
    // Each round frees the objects that only those of the round before referred to.
    Step::up_to(5, &[Pass::Escape], replace_objects, FollowUp::Rebuild),
    Step::RemoveMarkers(escape::remove_markers),
    // Each round takes a level off a nest of loops.
    Step::up_to(4, &[Pass::EmptyLoops], remove_empty_loops, FollowUp::Rebuild),
    // Each round takes one invariant test out of a loop.
    Step::up_to(2, &[Pass::Unswitch, Pass::Peel], remove_invariant_tests, FollowUp::Rebuild),
    // A loop with a conditional move has no branch in the way of vector code, and is smaller.
    Step::once(&[Pass::IfConversion], convert_branches_before_unrolling, FollowUp::CleanUp),
    Step::Begin(Stage::Unrolling),
    // It leaves loops without the markers of their entries, so nothing may be rebuilt after it.
    Step::once(&[Pass::Vectorize, Pass::Unroll, Pass::ShortLoops], reshape_counted_loops, FollowUp::CleanUp),
    Step::Begin(Stage::Finishing),
    Step::RemoveMarkers(remove_loop_markers),
    Step::once(&[Pass::IfConversion], convert_branches, FollowUp::CleanUp),
    Step::CleanUp,
    Step::once(&[Pass::Coarsen], coarsen_locks, FollowUp::Nothing),
    // It leaves memory unzeroed, which the builder does not expect.
    Step::once(&[Pass::Initialize], simplify_initialization, FollowUp::Nothing),
    // Nothing may move a safepoint or the use of a class after it.
    Step::once(&[Pass::Anchors], keep_classes_loaded, FollowUp::Nothing),
];

struct Pipeline<'a> {
    context: &'a Context<'a>,
    graph: Graph,
    stage: Stage,
    /// As it was parsed.
    has_loops: bool,
    /// How many there have been, so that each gets an identity of its own.
    virtual_objects: u32,
    inspect: &'a mut dyn FnMut(&[Pass], &Graph),
}

/// `inspect` sees the graph after each step that may have changed its code.
pub fn optimize(context: &Context, graph: Graph, inspect: &mut dyn FnMut(&[Pass], &Graph)) -> Graph {
    let has_loops = graph.nodes.iter().any(|node| matches!(node.op, Op::LoopEntry(_)));
    let mut pipeline = Pipeline { context, graph, stage: Stage::Parsing, has_loops, virtual_objects: 0, inspect };
    for step in STEPS {
        pipeline.take(step);
    }
    pipeline.graph
}

impl<'a> Pipeline<'a> {
    fn take(&mut self, step: &Step) {
        match step {
            Step::Begin(stage) => self.stage = *stage,
            Step::CleanUp => self.conclude(&[Pass::Cleanup], FollowUp::CleanUp),
            Step::RemoveMarkers(remove) => remove(&mut self.graph),
            Step::Run(transform) => self.run(transform),
        }
    }

    fn run(&mut self, transform: &Transform) {
        if !transform.passes.iter().any(|&pass| self.enables(pass)) {
            return;
        }
        for _ in 0..transform.rounds {
            let passes = (transform.run)(self);
            if passes.is_empty() {
                return;
            }
            self.conclude(&passes, transform.follow_up);
        }
    }

    /// For when these passes have changed the graph.
    fn conclude(&mut self, passes: &[Pass], follow_up: FollowUp) {
        if follow_up != FollowUp::Nothing {
            cleanup::clean_up(&mut self.graph);
            // What is known at first is the parser's doing.
            let author = if self.stage == Stage::Parsing { Pass::Parse } else { passes[0] };
            if self.audit(author).is_some() {
                believe_stamps(&mut self.graph, self.context.facts, author);
            }
        }
        (self.inspect)(passes, &self.graph);
        if follow_up == FollowUp::Rebuild {
            self.take(&Step::once(REBUILD_PASSES, rebuild, FollowUp::CleanUp));
        }
    }

    fn enables(&self, pass: Pass) -> bool {
        self.context.options.enables(pass)
    }

    fn audit(&self, pass: Pass) -> Option<Audit> {
        Audit::of(pass, self.stage, self.context.options, self.context.request)
    }

    fn builder(&self, pass: Pass) -> Builder<'a> {
        Builder::new(self.context.facts, self.context.request, self.audit(pass))
    }

    fn threadable_blocks(&self, cfg: &Cfg) -> Vec<Block> {
        if self.enables(Pass::Thread) { threading::threadable_blocks(&self.graph, cfg) } else { Vec::new() }
    }

    fn reshape_loops(&mut self, plan: fn(&Context, &Graph, &Cfg) -> Vec<PlannedLoop>) -> Vec<Pass> {
        if !self.has_loops {
            return Vec::new();
        }
        let cfg = Cfg::new(&self.graph);
        let planned = plan(self.context, &self.graph, &cfg);
        let mut passes = Pass::ALL.to_vec();
        passes.retain(|&pass| planned.iter().any(|planned| planned.plan.pass() == pass));
        if let Some(&first) = passes.first() {
            self.graph = loops::reshape_loops(&self.graph, &cfg, self.builder(first), &planned);
        }
        passes
    }
}

fn only_if(has_changed: bool, pass: Pass) -> Vec<Pass> {
    if has_changed { vec![pass] } else { Vec::new() }
}

/// One copy serves all three passes.
fn rebuild(pipeline: &mut Pipeline) -> Vec<Pass> {
    let cfg = Cfg::new(&pipeline.graph);
    let threaded = pipeline.threadable_blocks(&cfg);
    let hoists = pipeline.enables(Pass::Hoist) && !cfg.loops.is_empty();
    let mut passes = only_if(pipeline.enables(Pass::Rebuild), Pass::Rebuild);
    passes.extend(only_if(hoists, Pass::Hoist));
    passes.extend(only_if(!threaded.is_empty(), Pass::Thread));
    if let Some(&first) = passes.first() {
        let hoisting = if hoists { Some(pipeline.context.speculations) } else { None };
        pipeline.graph = rebuild::rebuild(&pipeline.graph, &cfg, pipeline.builder(first), hoisting, &threaded);
    }
    passes
}

/// Without loops or threading, a copy would learn nothing that the parser did not know.
fn rebuild_after_parsing(pipeline: &mut Pipeline) -> Vec<Pass> {
    if !pipeline.has_loops && pipeline.threadable_blocks(&Cfg::new(&pipeline.graph)).is_empty() {
        return Vec::new();
    }
    rebuild(pipeline)
}

fn replace_objects(pipeline: &mut Pipeline) -> Vec<Pass> {
    let context = pipeline.context;
    // A debugger may ask for any local's object.
    if context.request.keep_locals {
        return Vec::new();
    }
    escape::run(&mut pipeline.graph, context.facts, context.options, &mut pipeline.virtual_objects)
}

fn remove_empty_loops(pipeline: &mut Pipeline) -> Vec<Pass> {
    only_if(empty_loops::remove_empty_loops(&mut pipeline.graph), Pass::EmptyLoops)
}

fn remove_invariant_tests(pipeline: &mut Pipeline) -> Vec<Pass> {
    pipeline.reshape_loops(loops::plan_for_invariants)
}

fn convert_branches_before_unrolling(pipeline: &mut Pipeline) -> Vec<Pass> {
    if pipeline.has_loops { convert_branches(pipeline) } else { Vec::new() }
}

fn reshape_counted_loops(pipeline: &mut Pipeline) -> Vec<Pass> {
    pipeline.reshape_loops(loops::plan_for_counters)
}

fn remove_loop_markers(graph: &mut Graph) {
    for block in &mut graph.blocks {
        block.body.retain(|value| !matches!(graph.nodes[value.index()].op, Op::LoopEntry(_)));
    }
}

fn convert_branches(pipeline: &mut Pipeline) -> Vec<Pass> {
    only_if(if_conversion::convert_branches(&mut pipeline.graph), Pass::IfConversion)
}

fn coarsen_locks(pipeline: &mut Pipeline) -> Vec<Pass> {
    locks::coarsen(&mut pipeline.graph);
    vec![Pass::Coarsen]
}

fn simplify_initialization(pipeline: &mut Pipeline) -> Vec<Pass> {
    initialize::simplify_initialization(&mut pipeline.graph, pipeline.context.facts.vm);
    vec![Pass::Initialize]
}

fn keep_classes_loaded(pipeline: &mut Pipeline) -> Vec<Pass> {
    anchors::keep_classes_loaded(&mut pipeline.graph);
    vec![Pass::Anchors]
}
