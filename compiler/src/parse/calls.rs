//! Invocations, from the bytecode to either an inlined body or a call.

use std::sync::Arc;

use super::Parser;
use crate::builder::Edge;
use crate::bytecode::{PoolRef, opcode};
use crate::facts::{CallLink, Link, MethodId, MethodInfo, Need};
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
    pub results: Vec<(Edge, Option<Value>)>,
}

impl Parser<'_> {
    pub fn invoke(&mut self, pool_ref: PoolRef) -> Option<Value> {
        let Link::Call(link) = self.link(pool_ref)? else { panic!("an invocation linked to something else") };
        let method = self.require(self.facts.method(link.method, Need::Required))?;
        let mut args = self.pop_many(method.argument_kinds().len() - usize::from(link.appendix.is_some()));
        args.extend(link.appendix.map(|appendix| self.build.object(appendix)));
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

    fn call_frequency(&self) -> f32 {
        let invocations = self.scope.method.profile.invocations;
        if invocations == 0 && self.scope.method.profile.records.is_empty() {
            return self.scope.frequency;
        }
        let counts =
            self.record().into_iter().flat_map(|r| r.counts.iter().chain(r.classes.iter().map(|entry| &entry.1)));
        self.scope.frequency * counts.map(|&count| count as f32).sum::<f32>() / invocations.max(1) as f32
    }

    /// The verifier does not prove that `super.m()` in an interface has a receiver of that interface.
    fn check_receiver_of_special(&mut self, site: &CallSite) {
        let holder = self.scope.method.holder.clone();
        if site.opcode == opcode::INVOKESPECIAL && holder.flags.is_interface() && *site.method.name != *"<init>" {
            let implements = self.build.is_instance(site.args[0], holder.id, false, Null::Impossible);
            self.interpret_unless(implements, Reason::ClassCheck);
        }
    }

    fn go_on_after(&mut self, results: Vec<(Edge, Option<Value>)>) -> Option<Value> {
        let method = self.scope.method.clone();
        let (map, block) = (&method.analysis.blocks, self.scope.block);
        let is_last = map.blocks[block].instructions.end == self.scope.instruction + 1;
        if !(results.len() > 1 && is_last && self.is_threaded(map.successor(block, method.bci_after(block)))) {
            return self.build.join(results);
        }
        let depth = self.scope.frame.stack.len();
        for (edge, result) in results {
            self.build.resume(edge);
            result.into_iter().for_each(|result| self.push(result));
            self.jump(method.bci_after(block));
            self.scope.frame.stack.truncate(depth);
        }
        None
    }

    /// Ends the path as one on which the call has returned.
    pub fn return_to(&mut self, site: &mut CallSite, result: Option<Value>) {
        site.results.extend(self.build.leave().map(|edge| (edge, result)));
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
        let found = site.bound.is_none().then(|| self.find_method(site)).flatten();
        let args: Args = site.args.iter().copied().chain(found).collect();
        let dispatch = match site.bound {
            Some(_) if site.method.flags.is_static() => Dispatch::Static,
            Some(_) => Dispatch::Direct,
            None if found.is_some() => Dispatch::Found,
            None if site.opcode == opcode::INVOKEINTERFACE => Dispatch::InterfaceCache,
            None => Dispatch::VirtualCache,
        };
        let on_exception = if !self.is_protected() {
            OnException::Unwind
        } else if self.has_thrown()
            || self.decompilations > MAX_DECOMPILATIONS_WITHOUT_PADS
            || !self.speculations.allows_any()
        {
            OnException::Catch
        } else {
            OnException::Deoptimize
        };
        let method = site.bound.unwrap_or(site.link.method);
        let target = self.facts.method(method, Need::Incidental);
        // An interface's method may turn out to be `Reference.get`.
        let is_known = site.bound.is_some() || site.opcode != opcode::INVOKEINTERFACE;
        let polls = is_known && target.is_some_and(|target| !target.flags.is_native() && !target.intrinsic_candidate);
        let call = Call { method, dispatch, on_exception, polls };
        let kind = site.method.return_kind();
        let (state, stamp) = (self.state_in_call(), self.build.declared(kind, site.link.return_class));
        let result = self.build.append_with(Op::Call(call), Ty::of(kind), &args, Some(state), stamp);
        if on_exception == OnException::Catch {
            let mut edges = self.build.split(Op::Catch, &[], &[1.0 - THROWING_PROBABILITY, THROWING_PROBABILITY]);
            self.build.resume_if_any(edges.pop());
            let exception = self.build.append_with(Op::CaughtException, Ty::Ref, &[], None, self.throwable());
            self.throw(exception);
            self.build.resume_if_any(edges.pop());
        }
        self.return_to(site, (Ty::of(kind) != Ty::Void).then_some(result));
    }
}
