//! Turns bytecode into a graph, in one pass that inlines as it goes and leaves out what the profile never saw.
//!
//! It assumes verified bytecode. `walk` visits the blocks so that each comes after its forward predecessors, and keeps
//! the interpreter's frame as SSA values; the builder folds each node as it arrives. Whatever is left out ends in a
//! trap with a snapshot of that frame, from which the interpreter goes on, so a wrong guess costs only time.
//!
//! Most methods here work on the builder's *current path*. One that "ends the path" leaves the builder dead.
//!
//! A fact that is missing ends a path or leaves a call opaque, and the walk goes on to find further ones. The graph is
//! then of no use, and the caller tries again with them.

mod arrays;
mod branches;
mod calls;
mod checks;
mod constructors;
mod dispatch;
mod entry;
mod exceptions;
mod fields;
mod frame;
mod inlining;
mod instructions;
mod intrinsics;
mod method;
mod monitors;
mod switches;
mod types;
mod walk;

use std::rc::Rc;

use constructors::Constructor;
use frame::Frame;
pub use inlining::{INLINING_LIMITS, InliningLimits};
pub use intrinsics::intrinsic_names;
use method::Method;
use rustc_hash::FxHashMap;
use walk::{OpenLoop, Path};

use crate::builder::{Audit, Builder, Edge, Stage};
use crate::facts::{ClassId, FactReader, Handler, MethodId, Need};
use crate::ir::{Graph, Handlers, Inlined, SpeculationLog, StateId, Value};
use crate::job::{Options, Pass, Refusal, Request};
use crate::target::Target;

/// `None` means that a fact about the method itself is missing.
pub fn parse<'a>(
    facts: &'a FactReader<'a>,
    target: &'a Target,
    request: &'a Request,
    options: &'a Options,
    speculations: &'a SpeculationLog,
) -> Result<Option<(Graph, Inlined)>, Refusal> {
    let Some(root) = Method::root(facts, request, options)? else { return Ok(None) };
    let mut parser = Parser {
        build: Builder::new(facts, request, Audit::of(Pass::Parse, Stage::Parsing, options, request)),
        facts,
        target,
        request,
        options,
        speculations,
        decompilations: root.profile.decompilations,
        scope: Scope::new(Rc::new(root)),
        callers: Vec::new(),
        callees: FxHashMap::default(),
        inlined: Inlined::default(),
        inlined_bytes: 0,
        declared_arrays: FxHashMap::default(),
        stable_dimensions: FxHashMap::default(),
        handlers: FxHashMap::default(),
        refusal: None,
    };
    parser.parse_root();
    match parser.refusal {
        Some(refusal) => Err(refusal),
        None => Ok(Some((parser.build.graph, parser.inlined))),
    }
}

/// A path that has left a method or a call, with its result or its exception.
type Outcome = (Edge, Option<Value>);

struct Parser<'a> {
    build: Builder<'a>,
    facts: &'a FactReader<'a>,
    target: &'a Target,
    request: &'a Request,
    options: &'a Options,
    speculations: &'a SpeculationLog,
    /// How often the root's code was thrown away. Speculations get fewer as it rises.
    decompilations: u32,
    scope: Scope,
    callers: Vec<Scope>,
    /// `None` for a method that cannot be inlined.
    callees: FxHashMap<MethodId, Option<Rc<Method>>>,
    inlined: Inlined,
    inlined_bytes: u32,
    /// Declared array types that a stamp may not hold. They are good for a speculation.
    declared_arrays: FxHashMap<Value, ClassId>,
    /// For each constant, the dimensions whose elements are `@Stable`.
    stable_dimensions: FxHashMap<Value, u8>,
    handlers: FxHashMap<(MethodId, Handler), Handlers>,
    refusal: Option<Refusal>,
}

/// The parsing of one method, the root or an inlined one.
struct Scope {
    method: Rc<Method>,
    caller_state: Option<StateId>,
    /// The locks that its callers hold.
    outer_locks: usize,
    /// A caller has a handler or a lock for an exception that leaves it.
    is_protected: bool,
    /// Calls of it for each call of the root.
    frequency: f32,
    /// Absent in any other kind of method.
    constructor: Option<Constructor>,
    frame: Frame,
    /// What the current instruction took off the stack, the top first.
    popped: Vec<Option<Value>>,
    block: usize,
    instruction: usize,
    /// For each block, the paths that wait at its start.
    incoming: Vec<Vec<Path>>,
    /// Innermost last.
    loops: Vec<OpenLoop>,
    returns: Vec<Outcome>,
    throws: Vec<Outcome>,
}

impl Scope {
    fn new(method: Rc<Method>) -> Self {
        let entry = method.analysis.blocks.order[0];
        Self {
            caller_state: None,
            outer_locks: 0,
            is_protected: false,
            frequency: 1.0,
            constructor: None,
            frame: Frame::new(method.body.bytecode.max_locals),
            popped: Vec::new(),
            block: entry,
            instruction: method.first_instruction(entry),
            incoming: method.analysis.blocks.blocks.iter().map(|_| Vec::new()).collect(),
            loops: Vec::new(),
            returns: Vec::new(),
            throws: Vec::new(),
            method,
        }
    }

    fn bci(&self) -> u32 {
        self.method.analysis.instructions[self.instruction].bci
    }
}

impl Parser<'_> {
    fn refuse(&mut self, reason: &'static str, detail: impl Into<String>) {
        self.refusal.get_or_insert_with(|| Refusal::new(reason, detail));
        self.build.abandon();
    }

    /// A miss hides the rest of its block, where each further one would cost a callback of its own. Once those have
    /// been many, this asks for all that the method may need.
    fn ask_ahead(&self) {
        let method = &self.scope.method;
        let rest_of_block = self.scope.instruction..method.analysis.blocks.blocks[self.scope.block].instructions.end;
        let all = 0..method.analysis.instructions.len();
        method.ask_for_operands(self.facts, if self.options.do_without_optional_facts { all } else { rest_of_block });
    }

    /// Sets the current path aside, if there is one, with the value that it gives.
    fn leave_with(&mut self, value: Option<Value>) -> Option<Outcome> {
        let edge = self.build.leave()?;
        Some((edge, value))
    }

    /// Goes on with the current path and the other as one. Their frames must agree.
    fn merge_with(&mut self, other: Option<Edge>) {
        let mut edges = Vec::new();
        edges.extend(self.build.leave());
        edges.extend(other);
        self.build.merge(edges);
    }

    /// Ends the path if the mirror is missing.
    fn require_mirror(&mut self, class: ClassId) -> Option<Value> {
        let mirror = self.require(self.facts.mirror(class, Need::Required))?;
        Some(self.build.object(mirror))
    }

    /// Ends the path if the fact is missing.
    fn require<T>(&mut self, fact: Option<T>) -> Option<T> {
        if fact.is_none() {
            self.ask_ahead();
            self.build.abandon();
        }
        fact
    }
}
