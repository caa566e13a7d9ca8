//! Finds the targets of virtual and interface calls: by the receiver's stamp, the hierarchy, or the profile.

use super::Parser;
use super::branches::probability;
use super::calls::CallSite;
use crate::bytecode::opcode;
use crate::facts::Assumption;
use crate::facts::{ClassId, MethodId, MethodInfo, Need};
use crate::ir::*;
use crate::job::Pass;

const MAX_TARGETS: usize = 4;
const MAX_CLASS_TESTS: usize = 6;
/// The shares of a site's calls that earn a test: for a target that is inlined, and for one that is only called.
pub const MIN_INLINED_SHARE: f32 = 0.08;
const MIN_CALLED_SHARE: f32 = 0.3;
const MIN_SAMPLES: u64 = 10;

/// The receivers that select one method.
struct Case {
    target: MethodId,
    classes: Vec<(ClassId, u64)>,
    count: u64,
}

impl Parser<'_> {
    pub fn dispatch(&mut self, site: &mut CallSite) {
        let (method, receiver) = (site.method.clone(), site.args[0]);
        let named = site.link.named_class.unwrap_or(method.holder);
        if site.opcode == opcode::INVOKEINTERFACE && (method.flags.is_final() || method.flags.is_private()) {
            let implements = self.build.is_instance(receiver, named, false, Null::Impossible);
            self.interpret_unless(implements, Reason::ClassCheck);
        }
        if let Some(target) = self.only_target(&method, named, receiver) {
            return self.call_bound(site, target);
        }
        let (cases, total, is_complete) = self.profiled_cases(site, named);
        if !(is_complete && cases.len() == 1 && cases[0].classes.len() == 1) {
            if let Some(target) = self.target_below_stamp(&method, named, receiver) {
                return self.call_bound(site, target);
            }
            if cases.len() <= 1 && self.call_only_implementer(site, named) {
                return;
            }
        }
        self.call_by_cases(site, cases, total, is_complete);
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
        self.facts.is_subtype(class, named).then(|| self.facts.dispatch(class, method.id, Need::Wanted))??
    }

    fn unique_below(&self, context: ClassId, method: &MethodInfo) -> Option<MethodId> {
        let target = self.facts.unique_method(context, method.id, Need::Wanted)??;
        self.facts.assume(Assumption::ConcreteMethod { context, method: target });
        Some(target)
    }

    /// The receiver may be known to be of a narrower class than the call names.
    fn target_below_stamp(&self, method: &MethodInfo, named: ClassId, receiver: Value) -> Option<MethodId> {
        let class = self.facts.class(self.build.stamp(receiver).class?, Need::Wanted)?;
        let is_narrower = class.id != named && class.is_subtype_of(named);
        (is_narrower && !class.flags.is_interface() && !class.is_array())
            .then(|| self.unique_below(class.id, method))?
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

    /// The likeliest case first; then all calls seen, and whether the cases cover those.
    fn profiled_cases(&mut self, site: &CallSite, named: ClassId) -> (Vec<Case>, u64, bool) {
        let Some(record) = self.record().cloned() else { return (Vec::new(), 0, false) };
        let mut unknown = u64::from(record.counts.first().copied().unwrap_or(0));
        let mut cases: Vec<Case> = Vec::new();
        for (class, count) in record.classes.iter().map(|&(class, count)| (class, u64::from(count))) {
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
            let index = cases.iter().position(|case| case.target == target).unwrap_or_else(|| {
                cases.push(Case { target, classes: Vec::new(), count: 0 });
                cases.len() - 1
            });
            cases[index].classes.push((class, count));
            cases[index].count += count;
        }
        cases.iter_mut().for_each(|case| case.classes.sort_by_key(|entry| std::cmp::Reverse(entry.1)));
        cases.sort_by_key(|case| std::cmp::Reverse(case.count));
        let total = unknown + cases.iter().map(|case| case.count).sum::<u64>();
        (cases, total, unknown == 0 && total >= MIN_SAMPLES)
    }

    fn call_by_cases(&mut self, site: &mut CallSite, mut cases: Vec<Case>, total: u64, is_complete: bool) {
        let frequency = site.frequency;
        let seen: usize = cases.iter().map(|case| case.classes.len()).sum();
        let trap = self.speculate(SpeculationKind::Classes(seen as u32), Reason::Unreached);
        let trap = trap.filter(|_| is_complete && cases.len() <= 2 && seen <= MAX_CLASS_TESTS);
        if trap.is_none() {
            let mut tests = 0;
            cases.truncate(MAX_TARGETS);
            cases.retain_mut(|case| {
                case.classes.truncate(MAX_CLASS_TESTS - tests);
                case.classes.retain(|entry| entry.1 as f32 >= total as f32 * MIN_INLINED_SHARE / 2.0);
                let share = case.classes.iter().map(|entry| entry.1).sum::<u64>() as f32 / total.max(1) as f32;
                // An inline cache is as good as a test for as long as it sees one class.
                let is_worth_it = share >= MIN_CALLED_SHARE && seen > 1
                    || share >= MIN_INLINED_SHARE && self.would_expand(case.target, frequency * share);
                tests += if is_worth_it { case.classes.len() } else { 0 };
                is_worth_it
            });
        }
        let (mut left, mut tests_left) = (total, seen);
        for case in cases {
            let mut matched = Vec::new();
            for &(class, count) in &case.classes {
                let is_class = self.build.is_instance(site.args[0], class, true, Null::Impossible);
                tests_left -= 1;
                let others = match trap.filter(|_| tests_left == 0) {
                    Some(trap) => {
                        self.guard(is_class, trap);
                        None
                    }
                    None => self.build.continue_if(is_class, probability(count, left)),
                };
                left -= count;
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
        let (vm, method) = (self.facts.vm, &site.method);
        if vm.conventions.continuations || self.record().is_none_or(|record| record.classes.len() < 2) {
            return None;
        }
        if site.opcode != opcode::INVOKEINTERFACE {
            let offset = vm.classes.vtable + 8 * method.vtable_index? as i32;
            let class = self.build.class_of(site.args[0]);
            return Some(self.build.raw_address_at(class, offset));
        }
        let index =
            method.itable_index.filter(|_| vm.classes.itable_entry_size != 0 && self.options.enables(Pass::Itable))?;
        // The receiver must implement the interface that the call names, too.
        let [_, methods] = [site.link.named_class?, method.holder]
            .map(|interface| {
                let class = self.build.class_of(site.args[0]);
                self.build.pure(Op::InterfaceMethods(interface), Ty::Class, &[class], Stamp::any(Ty::Class))
            })
            .map(|methods| self.unless_missing(methods));
        let found = self.build.raw_address_at(methods, 8 * index as i32);
        Some(self.unless_missing(found))
    }

    /// The interpreter knows which error to throw.
    fn unless_missing(&mut self, address: Value) -> Value {
        let is_missing = self.build.is_zero(address);
        self.interpret_unless(!is_missing, Reason::ClassCheck);
        address
    }
}
