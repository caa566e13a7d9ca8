//! Invocations, from the bytecode to either an inlined body or a call.

use std::sync::Arc;

use super::{Outcome, Parser, Scope};
use crate::bytecode::{PoolRef, opcode};
use crate::facts::{CallLink, Kind, Link, MethodId, MethodInfo, Need};
use crate::ir::*;

/// Code that was thrown away this often gets a landing pad for every call that could need one.
const MAX_DECOMPILATIONS_WITHOUT_PADS: u32 = 10;
const THROWING_PROBABILITY: f32 = 0.002;

pub struct CallSite {
    pub opcode: u8,
    pub link: CallLink,
    /// The method that the bytecode resolves to.
    pub method: Arc<MethodInfo>,
    pub args: Args,
    /// The method that the current path is known to run. The VM can find it from the bytecode and the receiver.
    pub bound: Option<MethodId>,
    /// Executions of the current path for each call of the root.
    pub frequency: f32,
    /// The paths on which the call has returned.
    pub results: Vec<Outcome>,
}

impl Parser<'_> {
    pub fn invoke(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let Link::Call(link) = self.link(pool_ref)? else { panic!("an invocation linked to something else") };
        let method = self.require(self.facts.method(link.method, Need::Required))?;
        // The VM passes the appendix of a linked call as a last argument, which is not on the stack.
        let on_stack = method.argument_kinds().len() - usize::from(link.appendix.is_some());
        let mut args = self.pop_many(on_stack);
        if let Some(appendix) = link.appendix {
            args.push(self.build.object(appendix));
        }
        if !matches!(pool_ref.opcode, opcode::INVOKESTATIC | opcode::INVOKEDYNAMIC) {
            self.check_not_null(args[0]);
        }
        let frequency = self.call_frequency();
        let mut site =
            CallSite { opcode: pool_ref.opcode, link, method, args, bound: None, frequency, results: Vec::new() };
        if site.method.flags.is_static() || pool_ref.opcode == opcode::INVOKESPECIAL {
            self.check_receiver_of_special(&site);
            self.call_bound(&mut site, link.method);
        } else {
            self.dispatch(&mut site);
        }
        self.go_on_after(site.results)
    }

    /// Executions of the current call for each call of the root.
    fn call_frequency(&self) -> f32 {
        let profile = &self.scope.method.profile;
        if profile.invocations == 0 && profile.records.is_empty() {
            return self.scope.frequency;
        }
        let mut calls = 0.0;
        if let Some(record) = self.record() {
            let by_class = record.classes.iter().map(|(_, count)| count);
            for &count in record.counts.iter().chain(by_class) {
                calls += count as f32;
            }
        }
        self.scope.frequency * calls / profile.invocations.max(1) as f32
    }

    /// The verifier does not prove that `super.m()` in an interface has a receiver of that interface.
    fn check_receiver_of_special(&mut self, site: &CallSite) {
        let holder = self.scope.method.holder.clone();
        if site.opcode == opcode::INVOKESPECIAL && holder.flags.is_interface() && !site.method.is_constructor() {
            let implements = self.build.is_instance(site.args[0], holder.id, false, Null::Impossible);
            self.interpret_unless(implements, Reason::ClassCheck);
        }
    }

    /// Returns the result, unless each path has gone on to the next block with its own.
    fn go_on_after(&mut self, results: Vec<Outcome>) -> Option<Value> {
        if results.len() <= 1 || !self.leads_to_threaded_block() {
            return self.build.join(results);
        }
        let next = self.scope.method.bci_after(self.scope.block);
        let depth = self.scope.frame.stack.len();
        for (edge, result) in results {
            self.build.resume(edge);
            if let Some(result) = result {
                self.push(result);
            }
            self.jump(next);
            self.scope.frame.stack.truncate(depth);
        }
        None
    }

    fn leads_to_threaded_block(&self) -> bool {
        let Scope { method, block, instruction, .. } = &self.scope;
        let map = &method.analysis.blocks;
        let is_last = map.blocks[*block].instructions.end == instruction + 1;
        is_last && self.is_threaded(map.successor(*block, method.bci_after(*block)))
    }

    /// Ends the path as one on which the call has returned.
    pub fn return_to(&mut self, site: &mut CallSite, result: Option<Value>) {
        site.results.extend(self.leave_with(result));
    }

    /// Runs the method that the receiver, if there is one, is known to select.
    pub fn call_bound(&mut self, site: &mut CallSite, target: MethodId) {
        site.bound = Some(target);
        let args = site.args.clone();
        if !self.expand(site, target, &args) {
            self.call(site);
        }
    }

    /// Puts an intrinsic or the method's body in the place of the call, if that is possible and worth it.
    pub fn expand(&mut self, site: &mut CallSite, target: MethodId, args: &[Value]) -> bool {
        if self.build.is_dead() {
            return true;
        }
        let Some(target) = self.facts.method(target, Need::Wanted) else { return false };
        self.intrinsic(site, &target, args) || self.inline(site, &target, args)
    }

    /// Ends the path with the call that the bytecode stands for.
    pub fn call(&mut self, site: &mut CallSite) {
        if self.build.is_dead() {
            return;
        }
        self.note_escape(&site.args);
        let mut args = site.args.clone();
        let dispatch = if site.bound.is_some() {
            if site.method.flags.is_static() { Dispatch::Static } else { Dispatch::Direct }
        } else if let Some(found) = self.find_method(site) {
            args.push(found);
            Dispatch::Found
        } else if site.opcode == opcode::INVOKEINTERFACE {
            Dispatch::InterfaceCache
        } else {
            Dispatch::VirtualCache
        };
        let method = site.bound.unwrap_or(site.link.method);
        let on_exception = self.on_exception();
        let call = Call { method, dispatch, on_exception, polls: self.is_sure_to_poll(site, method) };

        let kind = site.method.return_kind();
        let state = self.state_in_call();
        let stamp = self.build.declared(kind, site.link.return_class);
        let result = self.build.append_with(Op::Call(call), Ty::of(kind), &args, Some(state), stamp);
        if on_exception == OnException::Catch {
            self.add_landing_pad();
        }
        self.return_to(site, if kind == Kind::Void { None } else { Some(result) });
    }

    fn on_exception(&self) -> OnException {
        if !self.is_protected() {
            return OnException::Unwind;
        }
        let may_speculate = self.decompilations <= MAX_DECOMPILATIONS_WITHOUT_PADS && self.speculations.allows_any();
        if may_speculate && !self.has_thrown() { OnException::Deoptimize } else { OnException::Catch }
    }

    fn is_sure_to_poll(&self, site: &CallSite, method: MethodId) -> bool {
        let Some(target) = self.facts.method(method, Need::Incidental) else { return false };
        // An interface's method may turn out to be `Reference.get`.
        let is_known = site.bound.is_some() || site.opcode != opcode::INVOKEINTERFACE;
        is_known && !target.flags.is_native() && !target.intrinsic_candidate
    }

    /// Follows a call, and goes on where that returns.
    fn add_landing_pad(&mut self) {
        let mut edges = self.build.split(Op::Catch, &[], &[1.0 - THROWING_PROBABILITY, THROWING_PROBABILITY]);
        let thrown = edges.pop();
        let returned = edges.pop();
        self.build.resume_if_any(thrown);
        let exception = self.build.append_with(Op::CaughtException, Ty::Ref, &[], None, self.throwable());
        self.throw(exception);
        self.build.resume_if_any(returned);
    }
}
