//! Sends, unasked, what the compiler will probably want: the facts of the methods that it will inline.
//!
//! A wrong guess costs some bytes, and a missed one a round trip.

use std::collections::BinaryHeap;
use std::rc::Rc;

use jitserver_common::ids::{MethodId, ObjectId};
use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::{self as pb, LinkKey, MethodKey, Profile, ProfileRecord, ValueKey};
use rustc_hash::{FxHashMap, FxHashSet};

use super::limits::Limits;
use super::outline::{Outline, Reached, StepState};
use super::summary::{CallSummary, FactSummary, FieldSummary, MethodTraits};
use super::{FactWriter, fields, values};
use crate::access::Access;
use crate::descriptor;
use crate::failure::Result;
use crate::id_numbers::FromMessage;
use crate::opcode::*;

/// Counts move on while the request is under way, and a method's callers add up.
const MARGIN: f32 = 1.2;
/// Frequencies are capped, so that recursion ends.
const MAX_FREQUENCY: f32 = 1000.0;
/// The most objects that one message follows from constants.
const MAX_OBJECTS: usize = 256;
/// The compiler folds its way through the fields of these, and of their subclasses.
const FOLDED_CLASSES: [&str; 3] =
    ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle", "java/lang/invoke/CallSite"];

/// A place in the tree of inlined calls.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    /// Executions for each call of the root.
    frequency: f32,
    depth: u32,
}

const ROOT: Place = Place { frequency: MARGIN, depth: 0 };

/// A method that the compiler may parse. The most frequent comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Positive floats are in the order of their bits.
    frequency_bits: u32,
    method: MethodId,
    depth: u32,
    /// With larger code of its own it is called instead.
    max_compiled_size: u32,
}

/// A method whose profile was read.
struct Visited {
    profile: Rc<Profile>,
    /// The frequency at which it was explored, if it was.
    explored_at: Option<f32>,
}

/// A method that a virtual call has run.
struct Target {
    method: MethodId,
    count: f32,
}

struct Prefetch<'t, 'a, 's> {
    writer: &'t mut FactWriter<'a, 's>,
    limits: Limits,
    /// The profiles that may still be sent unasked.
    budget: u32,
    candidates: BinaryHeap<Candidate>,
    visited: FxHashMap<MethodId, Visited>,
    objects: FxHashSet<ObjectId>,
}

impl FactWriter<'_, '_> {
    /// Adds the method's profile, and what follows from it.
    pub fn prefetch_root(&mut self, method: MethodId, osr_bci: Option<u32>) -> Result<()> {
        let mut prefetch = Prefetch::new(self);
        let profile = prefetch.read_profile(method)?;
        if prefetch.budget > 0 {
            prefetch.explore(method, osr_bci.unwrap_or(0), &profile, ROOT);
        }
        // Or `finish` would have to copy it.
        drop(profile);
        prefetch.finish();
        Ok(())
    }

    /// Answers every query, and adds what follows from the answers.
    pub fn answer(&mut self, queries: &[Query]) -> Result<()> {
        let mut prefetch = Prefetch::new(self);
        let mut summaries = Vec::new();
        for &query in queries {
            if let Query::Profile(method) = query {
                prefetch.read_profile(MethodId::required(method)?)?;
                summaries.push(FactSummary::Nothing);
            } else {
                summaries.push(prefetch.writer.write(query)?);
            }
        }
        if prefetch.budget > 0 {
            for (&query, summary) in queries.iter().zip(summaries) {
                prefetch.follow_answer(query, summary)?;
            }
        }
        prefetch.finish();
        Ok(())
    }
}

fn total(record: &ProfileRecord) -> f32 {
    record.counts.iter().chain(&record.class_counts).map(|&count| count as f32).sum()
}

fn link_query(outline: &Outline, opcode: u8, operand: u32) -> Query {
    Query::Link(LinkKey { pool: outline.pool.get(), opcode: opcode.into(), operand })
}

impl<'t, 'a, 's> Prefetch<'t, 'a, 's> {
    fn new(writer: &'t mut FactWriter<'a, 's>) -> Self {
        let limits = writer.sent.limits;
        Self {
            writer,
            limits,
            budget: limits.methods,
            candidates: BinaryHeap::new(),
            visited: FxHashMap::default(),
            objects: FxHashSet::default(),
        }
    }

    /// A fact that cannot be read is simply not sent.
    fn offer(&mut self, query: Query) -> FactSummary {
        self.writer.offer(query).unwrap_or(FactSummary::Unresolved)
    }

    /// True if they all last.
    fn offer_all(&mut self, queries: &[Query]) -> bool {
        for &query in queries {
            self.offer(query);
        }
        queries.iter().all(|query| self.writer.sent.get(query, self.writer.ids).is_some())
    }

    fn traits(&mut self, method: MethodId) -> Option<MethodTraits> {
        match self.offer(Query::Method(method.get())) {
            FactSummary::MethodTraits(traits) => Some(traits),
            _ => None,
        }
    }

    fn read_profile(&mut self, method: MethodId) -> Result<Rc<Profile>> {
        let profile = Rc::new(self.writer.read_profile(method)?);
        self.writer.request_facts.insert(Query::Profile(method.get()), FactSummary::Nothing);
        self.visited.insert(method, Visited { profile: profile.clone(), explored_at: None });
        Ok(profile)
    }

    fn finish(mut self) {
        while let Some(candidate) = self.candidates.pop() {
            self.visit(candidate);
        }
        for visited in self.visited.into_values() {
            let profile = Rc::unwrap_or_clone(visited.profile);
            self.writer.facts.push(pb::Fact { fact: Some(Fact::Profile(profile)) });
        }
    }

    /// Where a callback's queries arose is not known, so they are taken for hot.
    fn follow_answer(&mut self, query: Query, summary: FactSummary) -> Result<()> {
        let place = Place { depth: 1, ..ROOT };
        match (query, summary) {
            // The compiler asks for these only of a method that is within its limits.
            (Query::Body(method) | Query::Profile(method), _) => {
                let method = MethodId::required(method)?;
                if let Some(traits) = self.traits(method) {
                    self.enqueue(method, traits, place);
                }
            }
            (_, FactSummary::Method(method)) => self.consider(method, place),
            (Query::Link(key), summary) => _ = self.follow_link(key.opcode as u8, summary, None, place),
            (Query::Object(object), _) => _ = self.follow_object(ObjectId::required(object)?, place),
            (_, FactSummary::Object(object)) => _ = self.follow_object(object, place),
            _ => {}
        }
        Ok(())
    }

    fn visit(&mut self, candidate: Candidate) {
        let Candidate { frequency_bits, method, depth, max_compiled_size } = candidate;
        let frequency = f32::from_bits(frequency_bits);
        let profile = if let Some(visited) = self.visited.get(&method) {
            // A call in a loop can be more frequent than the one that was explored before it.
            if visited.explored_at.is_some_and(|before| frequency <= before * 2.0) {
                return;
            }
            visited.profile.clone()
        } else {
            let was_sent = self.writer.request_facts.get(&Query::Profile(method.get())).is_some();
            if was_sent || self.budget == 0 {
                return;
            }
            self.budget -= 1;
            let Ok(profile) = self.read_profile(method) else { return };
            profile
        };
        if profile.compiled_size <= max_compiled_size {
            self.explore(method, 0, &profile, Place { frequency, depth });
        }
    }

    /// Sends what the bytecodes that have run refer to.
    fn explore(&mut self, method: MethodId, entry: u32, profile: &Profile, place: Place) {
        if let Some(visited) = self.visited.get_mut(&method) {
            visited.explored_at = Some(place.frequency);
        }
        let FactSummary::Body(outline) = self.offer(Query::Body(method.get())) else { return };
        let mut cache = outline.cache.lock();
        if cache.epoch != self.writer.sent.epoch || self.writer.request_facts.resends_all {
            cache.epoch = self.writer.sent.epoch;
            cache.steps.fill(StepState::Open);
            cache.entry_is_settled = false;
        }
        if !cache.entry_is_settled {
            cache.entry_is_settled = self.follow_entry(method, &outline);
        }
        let is_profiled = profile.invocations > 0 || !profile.records.is_empty();
        let min_samples = self.limits.inlining.min_branch_samples;
        for Reached { index, step, record } in outline.reached(entry, profile, min_samples) {
            let share = if is_profiled { record.map_or(0.0, total) / profile.invocations.max(1) as f32 } else { 1.0 };
            let place = Place { frequency: place.frequency * share, ..place };
            match cache.steps[index] {
                StepState::Settled => {}
                StepState::Call(call, callee) => self.follow_call(step.opcode, call, callee, record, place),
                StepState::Open => {
                    let summary = self.offer(link_query(&outline, step.opcode, step.operand));
                    cache.steps[index] = self.follow_link(step.opcode, summary, record, place);
                }
            }
        }
    }

    /// Sends the catch types, and what entering the method needs. True if that need not be repeated.
    fn follow_entry(&mut self, method: MethodId, outline: &Outline) -> bool {
        let mut needed = Vec::new();
        for handler in &outline.handlers {
            if handler.catch_type != 0 {
                needed.push(link_query(outline, INSTANCEOF, handler.catch_type));
            }
        }
        if let Some(traits) = self.traits(method)
            && traits.access.has(Access::STATIC)
        {
            needed.push(Query::Initialized(traits.holder.get()));
            if traits.access.has(Access::SYNCHRONIZED) {
                needed.push(Query::Mirror(traits.holder.get()));
            }
        }
        self.offer_all(&needed)
    }

    fn follow_link(
        &mut self,
        opcode: u8,
        summary: FactSummary,
        record: Option<&ProfileRecord>,
        place: Place,
    ) -> StepState {
        // Only calls have counts, and a constant may be for the hottest of them.
        let anywhere = Place { depth: place.depth, ..ROOT };
        let is_settled = match (opcode, summary) {
            (NEW, FactSummary::Class(class)) => {
                self.offer_all(&[Query::Initialized(class.get()), Query::Fields(class.get())])
            }
            (INSTANCEOF, FactSummary::Class(class)) if !self.writer.sent.classes.is_kept() => {
                self.offer_all(&[Query::Hierarchy(class.get())])
            }
            (LDC, FactSummary::Object(object)) => self.follow_object(object, anywhere),
            (GETSTATIC | PUTSTATIC, FactSummary::Field(field)) => {
                self.follow_static(field, opcode == GETSTATIC, anywhere)
            }
            (_, FactSummary::Call(call)) => {
                let Some(callee) = self.traits(call.method) else { return StepState::Open };
                self.follow_call(opcode, call, callee, record, place);
                return StepState::Call(call, callee);
            }
            (_, FactSummary::Unresolved) => false,
            _ => true,
        };
        if is_settled { StepState::Settled } else { StepState::Open }
    }

    /// True if that need not be repeated.
    fn follow_static(&mut self, field: FieldSummary, is_read: bool, place: Place) -> bool {
        let holder = field.holder.get();
        if !(is_read && field.is_constant) {
            return self.offer_all(&[Query::Initialized(holder), Query::Mirror(holder)]);
        }
        let key = ValueKey { base: Some(Base::Class(holder)), offset: field.offset, kind: field.kind.into() };
        let is_settled = self.offer_all(&[Query::Initialized(holder), Query::Value(key)]);
        if let FactSummary::Object(object) = self.offer(Query::Value(key)) {
            return self.follow_object(object, place) && is_settled;
        }
        if !is_settled {
            self.offer(Query::Mirror(holder));
        }
        is_settled
    }

    fn follow_call(
        &mut self,
        opcode: u8,
        call: CallSummary,
        callee: MethodTraits,
        record: Option<&ProfileRecord>,
        place: Place,
    ) {
        if let Some(appendix) = call.appendix {
            self.follow_object(appendix, place);
        }
        if opcode == INVOKESTATIC {
            self.offer(Query::Initialized(callee.holder.get()));
        }
        if callee.statically_bound || !matches!(opcode, INVOKEVIRTUAL | INVOKEINTERFACE) {
            return self.consider_known(call.method, callee, place);
        }
        let unique = self.unique_target(opcode, call);
        if let Some(unique) = unique {
            self.consider(unique, place);
        }
        let Some(record) = record else { return };
        let targets = self.seen_targets(call.method, record);
        if unique.is_some() {
            return;
        }
        for target in &targets {
            let share = target.count / total(record);
            if targets.len() <= 2 || share * MARGIN >= self.limits.inlining.min_receiver_share {
                self.consider(target.method, Place { frequency: place.frequency * share, ..place });
            }
        }
    }

    /// The only method that the loaded classes leave for a virtual or interface call.
    fn unique_target(&mut self, opcode: u8, call: CallSummary) -> Option<MethodId> {
        let mut context = call.named_class?;
        if opcode == INVOKEINTERFACE {
            let FactSummary::Class(implementer) = self.offer(Query::Hierarchy(context.get())) else { return None };
            context = implementer;
        }
        match self.offer(Query::UniqueMethod(MethodKey { class: context.get(), method: call.method.get() })) {
            FactSummary::Method(unique) => Some(unique),
            _ => None,
        }
    }

    fn seen_targets(&mut self, called: MethodId, record: &ProfileRecord) -> Vec<Target> {
        let mut targets: Vec<Target> = Vec::new();
        for (&receiver, &count) in record.classes.iter().zip(&record.class_counts) {
            let key = MethodKey { class: receiver, method: called.get() };
            let FactSummary::Method(method) = self.offer(Query::Dispatch(key)) else { continue };
            match targets.iter_mut().find(|known| known.method == method) {
                Some(known) => known.count += count as f32,
                None => targets.push(Target { method, count: count as f32 }),
            }
        }
        targets
    }

    fn consider(&mut self, method: MethodId, place: Place) {
        if let Some(traits) = self.traits(method) {
            self.consider_known(method, traits, place);
        }
    }

    fn consider_known(&mut self, method: MethodId, traits: MethodTraits, place: Place) {
        if self.limits.admit(traits, place.frequency, place.depth) {
            self.enqueue(method, traits, place);
        }
    }

    fn enqueue(&mut self, method: MethodId, traits: MethodTraits, place: Place) {
        if traits.code_size == 0 || traits.dont_inline {
            return;
        }
        self.candidates.push(Candidate {
            frequency_bits: place.frequency.min(MAX_FREQUENCY).to_bits(),
            method,
            depth: if traits.force_inline { place.depth } else { place.depth + 1 },
            max_compiled_size: self.limits.max_compiled_size(traits, place.frequency),
        });
    }

    /// The compiler folds its way through the objects of `java.lang.invoke`, down to the methods that they run.
    /// True for any other object, which leads nowhere.
    fn follow_object(&mut self, object: ObjectId, place: Place) -> bool {
        if self.objects.len() >= MAX_OBJECTS || !self.objects.insert(object) {
            return false;
        }
        let FactSummary::ObjectTraits { class, target_method } = self.offer(Query::Object(object.get())) else {
            return false;
        };
        if let Some(method) = target_method {
            self.consider(method, place);
        }
        let Ok(class) = self.writer.ids.class(self.writer.scope, class) else { return false };
        let is_folded = class.name().bytes().starts_with(b"java/lang/invoke/")
            && FOLDED_CLASSES.iter().any(|name| values::extends(class, name));
        if !is_folded {
            return target_method.is_none();
        }
        for field in fields::instance_fields(self.writer.ids, self.writer.scope, class) {
            let kind = descriptor::kind(&field.descriptor).into();
            let key = ValueKey { base: Some(Base::Object(object.get())), offset: field.offset, kind };
            if (field.stable || field.access.has(Access::FINAL))
                && let FactSummary::Object(next) = self.offer(Query::Value(key))
            {
                self.follow_object(next, place);
            }
        }
        false
    }
}
