//! Finds the targets of virtual and interface calls: by the receiver's stamp, the hierarchy, or the profile.

use std::cmp::Reverse;

use super::Parser;
use super::branches::probability;
use super::calls::CallSite;
use crate::bytecode::opcode;
use crate::facts::{Assumption, ClassId, MethodId, MethodInfo, Need};
use crate::ir::*;
use crate::job::Pass;

const MAX_TARGETS: usize = 4;
/// With more, a further one is too likely for a trap.
const MAX_SPECULATED_TARGETS: usize = 2;
const MAX_CLASS_TESTS: usize = 6;
/// The shares of a site's calls that earn a test: for a target that is inlined, and for one that is only called.
pub const MIN_INLINED_SHARE: f32 = 0.08;
const MIN_CALLED_SHARE: f32 = 0.3;
const MIN_SAMPLES: u64 = 10;
/// Of a method in a vtable or an itable.
const ENTRY_BYTES: i32 = 8;

/// What a call has seen of its receivers.
#[derive(Default)]
struct ReceiverProfile {
    /// The likeliest first.
    cases: Vec<Case>,
    /// All calls, also those whose class the profile had no room for.
    total: u64,
    /// The cases cover all calls, and those are enough to go by.
    is_complete: bool,
}

/// The receivers that select one method.
struct Case {
    target: MethodId,
    /// The likeliest first.
    receivers: Vec<Receiver>,
    count: u64,
}

struct Receiver {
    class: ClassId,
    count: u64,
}

impl ReceiverProfile {
    fn class_count(&self) -> usize {
        self.cases.iter().map(|case| case.receivers.len()).sum()
    }
}

impl Parser<'_> {
    /// Tries the ways to a known target from the cheapest on, and ends the path.
    pub fn dispatch(&mut self, site: &mut CallSite) {
        let method = site.method.clone();
        let receiver = site.args[0];
        let named = site.link.named_class.unwrap_or(method.holder);
        if site.opcode == opcode::INVOKEINTERFACE && (method.flags.is_final() || method.flags.is_private()) {
            let implements = self.build.is_instance(receiver, named, false, Null::Impossible);
            self.interpret_unless(implements, Reason::ClassCheck);
        }
        if let Some(target) = self.only_target(&method, named, receiver) {
            self.call_bound(site, target);
            return;
        }
        let profile = self.receiver_profile(site, named);
        // A test for the one class that there is tells more of the receiver than the hierarchy does.
        let is_monomorphic = profile.is_complete && profile.class_count() == 1;
        if !is_monomorphic {
            if let Some(target) = self.target_below_stamp(&method, named, receiver) {
                self.call_bound(site, target);
                return;
            }
            if profile.cases.len() <= 1 && self.call_only_implementer(site, named) {
                return;
            }
        }
        self.call_by_cases(site, profile);
    }

    /// The target that needs no test of the receiver.
    pub fn only_target(&mut self, method: &MethodInfo, named: ClassId, receiver: Value) -> Option<MethodId> {
        if method.flags.is_final() || method.flags.is_private() {
            return Some(method.id);
        }
        let class = self.facts.class(named, Need::Wanted)?;
        if class.is_array() || class.flags.is_final() && method.holder == named {
            return Some(method.id);
        }
        match self.build.stamp(receiver).exact_class() {
            Some(exact) if exact == method.holder && exact == named && !method.flags.is_abstract() => Some(method.id),
            Some(exact) => self.selected_by(exact, method, named),
            None if class.flags.is_interface() => None,
            None => self.unique_below(named, method),
        }
    }

    fn selected_by(&self, class: ClassId, method: &MethodInfo, named: ClassId) -> Option<MethodId> {
        if !self.facts.is_subtype(class, named) {
            return None;
        }
        self.facts.dispatch(class, method.id, Need::Wanted).flatten()
    }

    fn unique_below(&self, context: ClassId, method: &MethodInfo) -> Option<MethodId> {
        let target = self.facts.unique_method(context, method.id, Need::Wanted).flatten()?;
        self.facts.assume(Assumption::ConcreteMethod { context, method: target });
        Some(target)
    }

    /// The receiver may be known to be of a narrower class than the call names.
    fn target_below_stamp(&self, method: &MethodInfo, named: ClassId, receiver: Value) -> Option<MethodId> {
        let class = self.facts.class(self.build.stamp(receiver).class?, Need::Wanted)?;
        let is_narrower = class.id != named && class.is_subtype_of(named);
        if !is_narrower || class.flags.is_interface() || class.is_array() {
            return None;
        }
        self.unique_below(class.id, method)
    }

    fn call_only_implementer(&mut self, site: &mut CallSite, named: ClassId) -> bool {
        if site.opcode == opcode::INVOKEINTERFACE
            && site.frequency > 0.0
            && let Some(trap) = self.speculate(SpeculationKind::Implementer, Reason::Unreached)
            && let Some(class) = self.facts.hierarchy(named, Need::Wanted).and_then(|below| below.implementer)
            && self.facts.is_subtype(class, named)
            && let Some(target) = self.unique_below(class, &site.method)
        {
            let is_implementer = self.instance_test(site.args[0], class, Null::Impossible);
            self.guard(is_implementer, trap);
            self.call_bound(site, target);
            return true;
        }
        false
    }

    fn receiver_profile(&mut self, site: &CallSite, named: ClassId) -> ReceiverProfile {
        let Some(record) = self.record().cloned() else { return ReceiverProfile::default() };
        let mut unknown = u64::from(record.counts.first().copied().unwrap_or(0));
        let mut cases: Vec<Case> = Vec::new();
        for &(class, count) in &record.classes {
            let count = u64::from(count);
            // The profile mixes all callers of this method, so it has classes that this receiver cannot be.
            let is_known = self.facts.class(class, Need::Wanted).is_some();
            let is_class = self.build.is_instance(site.args[0], class, true, Null::Impossible);
            if is_known && self.build.decide(is_class) == Some(false) {
                continue;
            }
            let Some(target) = self.selected_by(class, &site.method, named) else {
                unknown += count;
                continue;
            };
            let receiver = Receiver { class, count };
            match cases.iter_mut().find(|case| case.target == target) {
                Some(case) => {
                    case.receivers.push(receiver);
                    case.count += count;
                }
                None => cases.push(Case { target, receivers: vec![receiver], count }),
            }
        }
        let mut total = unknown;
        for case in &mut cases {
            case.receivers.sort_by_key(|receiver| Reverse(receiver.count));
            total += case.count;
        }
        cases.sort_by_key(|case| Reverse(case.count));
        ReceiverProfile { cases, total, is_complete: unknown == 0 && total >= MIN_SAMPLES }
    }

    /// The cases and classes that earn a test before a virtual call.
    fn worthwhile_cases(&mut self, profile: ReceiverProfile, frequency: f32) -> Vec<Case> {
        // An inline cache is as good as a test for as long as it sees one class.
        let is_polymorphic = profile.class_count() > 1;
        let min_count = profile.total as f32 * MIN_INLINED_SHARE / 2.0;
        let mut tests_left = MAX_CLASS_TESTS;
        let mut worthwhile = Vec::new();
        for mut case in profile.cases.into_iter().take(MAX_TARGETS) {
            case.receivers.truncate(tests_left);
            case.receivers.retain(|receiver| receiver.count as f32 >= min_count);
            let count: u64 = case.receivers.iter().map(|receiver| receiver.count).sum();
            let share = count as f32 / profile.total.max(1) as f32;
            let gains_by_call = share >= MIN_CALLED_SHARE && is_polymorphic;
            if gains_by_call || share >= MIN_INLINED_SHARE && self.would_expand(case.target, frequency * share) {
                tests_left -= case.receivers.len();
                worthwhile.push(case);
            }
        }
        worthwhile
    }

    /// Tests for one class after the other. Those that are left meet a trap, or else a virtual call.
    fn call_by_cases(&mut self, site: &mut CallSite, profile: ReceiverProfile) {
        let frequency = site.frequency;
        let total = profile.total;
        let classes = profile.class_count();
        let mut trap = None;
        if profile.is_complete && profile.cases.len() <= MAX_SPECULATED_TARGETS && classes <= MAX_CLASS_TESTS {
            trap = self.speculate(SpeculationKind::Classes(classes as u32), Reason::Unreached);
        }
        let cases = if trap.is_some() { profile.cases } else { self.worthwhile_cases(profile, frequency) };

        let mut calls_left = total;
        let mut classes_left = classes;
        for case in cases {
            let mut matched = Vec::new();
            for receiver in &case.receivers {
                let is_class = self.build.is_instance(site.args[0], receiver.class, true, Null::Impossible);
                classes_left -= 1;
                let mut others = None;
                match trap {
                    Some(trap) if classes_left == 0 => self.guard(is_class, trap),
                    _ => others = self.build.continue_if(is_class, probability(receiver.count, calls_left)),
                }
                calls_left -= receiver.count;
                matched.extend(self.build.leave());
                self.build.resume_if_any(others);
            }
            let others = self.build.leave();
            self.build.merge(matched);
            site.frequency = frequency * case.count as f32 / total.max(1) as f32;
            self.call_bound(site, case.target);
            self.build.resume_if_any(others);
        }
        site.bound = None;
        self.call(site);
    }

    /// An inline cache that has seen several classes goes through one of the VM's stubs, which a search here avoids.
    pub fn find_method(&mut self, site: &CallSite) -> Option<Value> {
        let is_polymorphic = self.record().is_some_and(|record| record.classes.len() > 1);
        if self.facts.vm.conventions.continuations || !is_polymorphic {
            return None;
        }
        if site.opcode == opcode::INVOKEINTERFACE {
            return self.find_in_itable(site);
        }
        let offset = self.facts.vm.classes.vtable + ENTRY_BYTES * site.method.vtable_index? as i32;
        let class = self.build.class_of(site.args[0]);
        Some(self.build.raw_address_at(class, offset))
    }

    fn find_in_itable(&mut self, site: &CallSite) -> Option<Value> {
        if self.facts.vm.classes.itable_entry_size == 0 || !self.options.enables(Pass::Itable) {
            return None;
        }
        let index = site.method.itable_index?;
        let named = site.link.named_class?;
        // The receiver must implement the interface that the call names, too.
        let of_named = self.interface_methods(site.args[0], named);
        let of_holder = self.interface_methods(site.args[0], site.method.holder);
        self.interpret_if_missing(of_named);
        self.interpret_if_missing(of_holder);
        let found = self.build.raw_address_at(of_holder, ENTRY_BYTES * index as i32);
        self.interpret_if_missing(found);
        Some(found)
    }

    fn interface_methods(&mut self, receiver: Value, interface: ClassId) -> Value {
        let class = self.build.class_of(receiver);
        self.build.pure(Op::InterfaceMethods(interface), Ty::Class, &[class], Stamp::any(Ty::Class))
    }

    /// The interpreter knows which error to throw.
    fn interpret_if_missing(&mut self, address: Value) {
        let is_missing = self.build.is_zero(address);
        self.interpret_unless(!is_missing, Reason::ClassCheck);
    }
}
