//! Decides which calls to inline, and parses the callee in the place of the call.

use std::rc::Rc;
use std::sync::Arc;

use super::calls::CallSite;
use super::{Method, Parser, Scope};
use crate::facts::{Kind, MethodId, MethodInfo, Need};
use crate::ir::Value;
use crate::job::{Pass, Stress};

/// In bytes of bytecode. A trivial method takes no more code than a call of it.
const TRIVIAL_SIZE: u32 = 10;
const ORDINARY_SIZE: u32 = 35;
const WARM_SIZE: u32 = 100;
const HOT_SIZE: u32 = 325;
/// In executions for each call of the root.
const COLD_FREQUENCY: f32 = 0.005;
const WARM_FREQUENCY: f32 = 0.05;
const HOT_FREQUENCY: f32 = 0.2;
/// In bytes of machine code: a callee whose own compilation is larger is called.
const HOT_COMPILED_SIZE: u32 = 2500;
const COMPILED_SIZE: u32 = 1000;
const MAX_DEPTH: usize = 15;
const MAX_FORCED_DEPTH: usize = 100;
const MAX_INLINED_BYTES: u32 = 8000;
/// Parsing in order would let early calls use up the budget, so the rest of it is for hot ones.
const MAX_LUKEWARM_BYTES: u32 = 4000;
const MAX_NODES: usize = 30_000;
/// Calls of empty methods take no nodes, but each has states.
const MAX_STATES: usize = 20_000;

/// What it takes to guess which facts the parser will ask for. `session.proto` explains each field.
pub struct InliningLimits {
    pub trivial_size: u32,
    pub ordinary_size: u32,
    pub warm_size: u32,
    pub hot_size: u32,
    pub cold_frequency: f32,
    pub warm_frequency: f32,
    pub hot_frequency: f32,
    pub compiled_size: u32,
    pub hot_compiled_size: u32,
    pub max_depth: u32,
    pub min_receiver_share: f32,
    pub min_branch_samples: u32,
}

pub const INLINING_LIMITS: InliningLimits = InliningLimits {
    trivial_size: TRIVIAL_SIZE,
    ordinary_size: ORDINARY_SIZE,
    warm_size: WARM_SIZE,
    hot_size: HOT_SIZE,
    cold_frequency: COLD_FREQUENCY,
    warm_frequency: WARM_FREQUENCY,
    hot_frequency: HOT_FREQUENCY,
    compiled_size: COMPILED_SIZE,
    hot_compiled_size: HOT_COMPILED_SIZE,
    max_depth: MAX_DEPTH as u32,
    min_receiver_share: super::dispatch::MIN_INLINED_SHARE,
    min_branch_samples: super::branches::MIN_SAMPLES as u32,
};

impl Parser<'_> {
    pub fn would_expand(&mut self, target: MethodId, frequency: f32) -> bool {
        let Some(target) = self.facts.method(target, Need::Wanted) else { return false };
        target.intrinsic_candidate || self.worth_inlining(&target, frequency).is_some()
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.callers.iter().chain([&self.scope])
    }

    fn may_inline(&self, target: &MethodInfo) -> bool {
        let node_limit = MAX_NODES.min(self.options.node_budget as usize / 2);
        target.code_size > 0
            && !target.dont_inline
            && (!target.changes_current_thread || self.scopes().all(|scope| scope.method.info.changes_current_thread))
            && self.callers.len() < MAX_FORCED_DEPTH
            && self.build.graph.nodes.len() < node_limit
            && self.build.graph.states.len() < MAX_STATES
            && self.options.enables(Pass::Inline)
    }

    fn fits_budget(&self, target: &MethodInfo, frequency: f32) -> bool {
        let size_limit = match frequency {
            HOT_FREQUENCY.. => HOT_SIZE,
            WARM_FREQUENCY.. => WARM_SIZE,
            COLD_FREQUENCY.. if target.is_constructor() => WARM_SIZE,
            COLD_FREQUENCY.. => ORDINARY_SIZE,
            _ => TRIVIAL_SIZE,
        };
        let bytes_limit = if frequency >= HOT_FREQUENCY { MAX_INLINED_BYTES } else { MAX_LUKEWARM_BYTES };
        let depth = self.scopes().filter(|scope| !scope.method.info.force_inline).count();
        let recursion = self.scopes().filter(|scope| scope.method.info.id == target.id).count();
        target.code_size <= size_limit
            && (target.code_size <= TRIVIAL_SIZE || self.inlined_bytes + target.code_size <= bytes_limit)
            && depth <= MAX_DEPTH
            && recursion <= 1
    }

    fn is_forced_by_directive(&self, target: &MethodInfo) -> bool {
        self.request.forces_inlining
            && self.scopes().all(|scope| scope.method.info.id != target.id)
            && self.facts.profile(target.id, Need::Wanted).is_some_and(|profile| profile.must_inline)
    }

    fn worth_inlining(&mut self, target: &Arc<MethodInfo>, frequency: f32) -> Option<Rc<Method>> {
        if !self.may_inline(target) {
            return None;
        }
        let is_forced = target.force_inline || self.is_forced_by_directive(target);
        if !is_forced && !self.is_small_enough(target, frequency) {
            return None;
        }
        let read = || Method::callee(self.facts, self.request, self.options, target.clone()).map(Rc::new);
        let callee = self.callees.entry(target.id).or_insert_with(read).clone()?;
        if callee.profile.not_inlinable { None } else { Some(callee) }
    }

    fn is_small_enough(&self, target: &MethodInfo, frequency: f32) -> bool {
        if self.options.stresses(Stress::InlineAll) {
            return self.fits_budget(target, HOT_FREQUENCY);
        }
        if !self.fits_budget(target, frequency) {
            return false;
        }
        if target.code_size <= TRIVIAL_SIZE {
            return true;
        }
        let limit = if frequency >= HOT_FREQUENCY { HOT_COMPILED_SIZE } else { COMPILED_SIZE };
        self.facts.profile(target.id, Need::Wanted).is_none_or(|profile| profile.compiled_size <= limit)
    }

    /// Returns whether it did, and has then ended the path.
    pub fn inline(&mut self, site: &mut CallSite, target: &Arc<MethodInfo>, args: &[Value]) -> bool {
        let Some(callee) = self.worth_inlining(target, site.frequency) else { return false };
        if target.flags.is_static() {
            self.ensure_initialized(target.holder);
        }
        if self.build.is_dead() {
            return true;
        }
        if !target.force_inline {
            self.inlined_bytes += target.code_size;
        }
        self.learn_declared_types(&callee, args);
        // The callee's first guards then need one frame less.
        self.restart_state();
        let scope = Scope {
            caller_state: Some(self.state_in_call()),
            outer_locks: self.scope.outer_locks + self.scope.frame.locks.len(),
            is_protected: self.is_protected(),
            frequency: site.frequency,
            ..Scope::new(callee)
        };
        self.callers.push(std::mem::replace(&mut self.scope, scope));
        self.set_arguments(args);
        self.walk_from_start();
        let caller = self.callers.pop().expect("it was pushed above");
        let finished = std::mem::replace(&mut self.scope, caller);
        site.results.extend(finished.returns);
        if let Some(exception) = self.build.join(finished.throws) {
            self.throw(exception);
        }
        true
    }

    /// Dispatch has shown the receiver's class, and a method handle passes arguments whose types were erased.
    fn learn_declared_types(&mut self, callee: &Method, args: &[Value]) {
        for (&argument, class) in args.iter().zip(callee.argument_classes()) {
            if class.is_some() && !self.build.stamp(argument).exact {
                self.build.refine(argument, self.build.declared(Kind::Object, class));
            }
        }
    }
}
