//! Sends, unasked, what the compiler will probably want: the facts of the methods that it will inline.
//!
//! A wrong guess costs some bytes, and a missed one a round trip. The limits here follow the inliner's.

use std::collections::BinaryHeap;
use std::rc::Rc;

use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::{self as pb, CallLink, LinkKey, MethodKey, Profile, ProfileRecord, ValueKey};
use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::{Reached, StepState};
use super::sent::{FactSummary, FieldSummary, MethodTraits};
use super::{FactWriter, fields, values};
use crate::access::Access;
use crate::descriptor;
use crate::failure::Result;
use crate::id_types::{ClassId, MethodId, ObjectId};
use crate::opcode::*;

/// The largest method that is inlined, in bytes of bytecode, from each frequency on.
const SIZE_LIMITS: [(f32, u32); 4] = [(HOT, 325), (0.05, 100), (COLD, 35), (0.0, TRIVIAL_SIZE)];
const HOT: f32 = 0.2;
const COLD: f32 = 0.005;
const TRIVIAL_SIZE: u32 = 10;
const CONSTRUCTOR_SIZE: u32 = 100;
/// In bytes of machine code.
const HOT_COMPILED_SIZE: u32 = 2500;
const COMPILED_SIZE: u32 = 1000;
const MAX_DEPTH: u32 = 15;
const MIN_RECEIVER_SHARE: f32 = 0.06;
/// Counts move on while the request is under way, and a method's callers add up.
const MARGIN: f32 = 1.2;

/// The most objects that one message follows from constants.
const MAX_OBJECTS: usize = 256;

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

struct Prefetch<'t, 'a, 's> {
    writer: &'t mut FactWriter<'a, 's>,
    /// The profiles that may still be sent unasked.
    budget: u32,
    candidates: BinaryHeap<Candidate>,
    /// Each profile that was read, and the frequency at which its method was explored.
    visited: FxHashMap<MethodId, (Rc<Profile>, f32)>,
    objects: FxHashSet<ObjectId>,
}

impl FactWriter<'_, '_> {
    /// `budget` bounds the methods whose profiles are sent.
    pub fn prefetch_root(&mut self, method: MethodId, osr_bci: Option<u32>, budget: u32) -> Result<()> {
        let mut prefetch = Prefetch::new(self, budget);
        let profile = prefetch.read_profile(method)?;
        if budget > 0 {
            prefetch.explore(method, osr_bci.unwrap_or(0), &profile, ROOT);
        }
        drop(profile);
        prefetch.finish();
        Ok(())
    }

    /// Answers every query, and adds what follows from the answers.
    pub fn answer(&mut self, queries: &[Query], budget: u32) -> Result<()> {
        let mut prefetch = Prefetch::new(self, budget);
        let mut summaries = Vec::new();
        for &query in queries {
            let summary = match query {
                Query::Profile(method) => prefetch.read_profile(MethodId(method)).map(|_| FactSummary::Nothing)?,
                _ => prefetch.writer.write(query)?,
            };
            summaries.push((query, summary));
        }
        for (query, summary) in summaries.into_iter().take_while(|_| budget > 0) {
            prefetch.follow_answer(query, summary);
        }
        prefetch.finish();
        Ok(())
    }
}

fn total(record: &ProfileRecord) -> f32 {
    record.counts.iter().chain(&record.class_counts).map(|&count| count as f32).sum()
}

impl<'t, 'a, 's> Prefetch<'t, 'a, 's> {
    fn new(writer: &'t mut FactWriter<'a, 's>, budget: u32) -> Self {
        Self {
            writer,
            budget,
            candidates: BinaryHeap::new(),
            visited: FxHashMap::default(),
            objects: FxHashSet::default(),
        }
    }

    /// A fact that cannot be read is simply not sent.
    fn offer(&mut self, query: Query) -> FactSummary {
        self.writer.offer(query).unwrap_or(FactSummary::Unresolved)
    }

    fn read_profile(&mut self, method: MethodId) -> Result<Rc<Profile>> {
        let profile = Rc::new(self.writer.read_profile(method)?);
        self.writer.request_facts.insert(Query::Profile(method.0), FactSummary::Nothing);
        self.visited.insert(method, (profile.clone(), -1.0));
        Ok(profile)
    }

    fn finish(mut self) {
        while let Some(candidate) = self.candidates.pop() {
            self.visit(candidate);
        }
        let profiles = self.visited.into_values().map(|(profile, _)| Rc::unwrap_or_clone(profile));
        self.writer.facts.extend(profiles.map(|profile| pb::Fact { fact: Some(Fact::Profile(profile)) }));
    }

    /// Where a callback's queries arose is not known, so they are taken for hot.
    fn follow_answer(&mut self, query: Query, summary: FactSummary) {
        let place = Place { depth: 1, ..ROOT };
        match (query, summary) {
            (Query::Body(method) | Query::Profile(method), _) => self.consider(MethodId(method), place),
            (_, FactSummary::Method(method)) => self.consider(method, place),
            (Query::Link(key), summary) => _ = self.follow_link(key.opcode as u8, summary, None, place),
            (Query::Object(object), _) => _ = self.follow_object(ObjectId(object), place),
            (_, FactSummary::Object(object)) => _ = self.follow_object(object, place),
            _ => {}
        }
    }

    fn visit(&mut self, Candidate { frequency_bits, method, depth, max_compiled_size }: Candidate) {
        let frequency = f32::from_bits(frequency_bits);
        let profile = match self.visited.get(&method) {
            // A call in a loop can be more frequent than the one that was explored before it.
            Some((profile, explored_at)) if frequency > explored_at * 2.0 => profile.clone(),
            None if self.budget > 0 && self.writer.request_facts.get(&Query::Profile(method.0)).is_none() => {
                self.budget -= 1;
                let Ok(profile) = self.read_profile(method) else { return };
                profile
            }
            _ => return,
        };
        if profile.compiled_size <= max_compiled_size {
            self.explore(method, 0, &profile, Place { frequency, depth });
        }
    }

    /// Sends what the bytecodes that have run refer to.
    fn explore(&mut self, method: MethodId, entry: u32, profile: &Profile, place: Place) {
        self.visited.entry(method).and_modify(|visited| visited.1 = place.frequency);
        let FactSummary::Body(outline) = self.offer(Query::Body(method.0)) else { return };
        let mut cache = outline.cache.lock();
        let epoch = self.writer.sent.epoch;
        if std::mem::replace(&mut cache.epoch, epoch) != epoch || self.writer.request_facts.resends_all {
            cache.steps.fill(StepState::Open);
            cache.entry_is_settled = false;
        }
        let link = |opcode: u8, operand| Query::Link(LinkKey { pool: outline.pool.0, opcode: opcode.into(), operand });
        if !cache.entry_is_settled {
            let catch_types = outline.handlers.iter().map(|handler| handler.catch_type).filter(|&index| index != 0);
            let mut needed: Vec<_> = catch_types.map(|index| link(INSTANCEOF, index)).collect();
            if let Some(traits) = self.traits(method).filter(|traits| traits.access.has(Access::STATIC)) {
                needed.push(Query::Initialized(traits.holder.0));
                needed.extend(traits.access.has(Access::SYNCHRONIZED).then_some(Query::Mirror(traits.holder.0)));
            }
            cache.entry_is_settled = self.offer_all(&needed);
        }
        let is_profiled = profile.invocations > 0 || !profile.records.is_empty();
        for Reached { index, step, record } in outline.reached(entry, profile) {
            let share = if is_profiled { record.map_or(0.0, total) / profile.invocations.max(1) as f32 } else { 1.0 };
            let place = Place { frequency: place.frequency * share, ..place };
            match cache.steps[index] {
                StepState::Settled => {}
                StepState::Call(call, callee) => self.follow_call(step.opcode, call, callee, record, place),
                StepState::Open => {
                    let summary = self.offer(link(step.opcode, step.operand));
                    cache.steps[index] = self.follow_link(step.opcode, summary, record, place);
                }
            }
        }
    }

    /// True if they all last.
    fn offer_all(&mut self, queries: &[Query]) -> bool {
        queries.iter().for_each(|&query| _ = self.offer(query));
        queries.iter().all(|query| self.writer.sent.get(query, self.writer.ids).is_some())
    }

    fn traits(&mut self, method: MethodId) -> Option<MethodTraits> {
        match self.offer(Query::Method(method.0)) {
            FactSummary::MethodTraits(traits) => Some(traits),
            _ => None,
        }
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
            (NEW, FactSummary::Class(ClassId(class))) => {
                self.offer_all(&[Query::Initialized(class), Query::Fields(class)])
            }
            (INSTANCEOF, FactSummary::Class(ClassId(class))) if !self.writer.sent.classes.is_kept() => {
                self.offer_all(&[Query::Hierarchy(class)])
            }
            (LDC, FactSummary::Object(object)) => self.follow_object(object, anywhere),
            (GETSTATIC | PUTSTATIC, FactSummary::Field(field)) => {
                self.follow_static(field, opcode == GETSTATIC, anywhere)
            }
            (_, FactSummary::Call(call)) => {
                let Some(callee) = self.traits(MethodId(call.method)) else { return StepState::Open };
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
        let initialized = Query::Initialized(field.holder.0);
        if !(is_read && field.is_constant) {
            return self.offer_all(&[initialized, Query::Mirror(field.holder.0)]);
        }
        let key = ValueKey { base: Some(Base::Class(field.holder.0)), offset: field.offset, kind: field.kind.into() };
        let is_settled = self.offer_all(&[initialized, Query::Value(key)]);
        match self.offer(Query::Value(key)) {
            FactSummary::Object(object) => self.follow_object(object, place) && is_settled,
            _ if is_settled => true,
            _ => {
                self.offer(Query::Mirror(field.holder.0));
                false
            }
        }
    }

    fn follow_call(
        &mut self,
        opcode: u8,
        call: CallLink,
        callee: MethodTraits,
        record: Option<&ProfileRecord>,
        place: Place,
    ) {
        if call.appendix != 0 {
            self.follow_object(ObjectId(call.appendix), place);
        }
        if opcode == INVOKESTATIC {
            self.offer(Query::Initialized(callee.holder.0));
        }
        if callee.statically_bound || !matches!(opcode, INVOKEVIRTUAL | INVOKEINTERFACE) {
            return self.consider_known(MethodId(call.method), callee, place);
        }
        let key = |class| MethodKey { class, method: call.method };
        let context = match opcode {
            INVOKEINTERFACE => self.offer(Query::Hierarchy(call.named_class)),
            _ => FactSummary::Class(ClassId(call.named_class)),
        };
        let mut is_bound = false;
        if let FactSummary::Class(ClassId(context @ 1..)) = context
            && let FactSummary::Method(unique @ MethodId(1..)) = self.offer(Query::UniqueMethod(key(context)))
        {
            self.consider(unique, place);
            is_bound = true;
        }
        let Some(record) = record else { return };
        let mut targets: Vec<(MethodId, f32)> = Vec::new();
        for (&receiver, &count) in record.classes.iter().zip(&record.class_counts) {
            if let FactSummary::Method(target @ MethodId(1..)) = self.offer(Query::Dispatch(key(receiver))) {
                match targets.iter_mut().find(|known| known.0 == target) {
                    Some(known) => known.1 += count as f32,
                    None => targets.push((target, count as f32)),
                }
            }
        }
        for &(target, count) in targets.iter().filter(|_| !is_bound) {
            let share = count / total(record);
            if targets.len() <= 2 || share >= MIN_RECEIVER_SHARE {
                self.consider(target, Place { frequency: place.frequency * share, ..place });
            }
        }
    }

    fn consider(&mut self, method: MethodId, place: Place) {
        if method != MethodId::NONE
            && let Some(traits) = self.traits(method)
        {
            self.consider_known(method, traits, place);
        }
    }

    fn consider_known(&mut self, method: MethodId, traits: MethodTraits, Place { frequency, depth }: Place) {
        let limit = SIZE_LIMITS.iter().find(|limit| frequency >= limit.0).map_or(0, |limit| limit.1);
        let limit = if traits.is_constructor && frequency >= COLD { limit.max(CONSTRUCTOR_SIZE) } else { limit };
        let fits = traits.force_inline || traits.code_size <= limit && depth < MAX_DEPTH;
        if traits.code_size > 0 && !traits.dont_inline && fits {
            self.candidates.push(Candidate {
                // Bounded, so that recursion ends.
                frequency_bits: frequency.min(1000.0).to_bits(),
                method,
                depth: depth + u32::from(!traits.force_inline),
                max_compiled_size: match frequency {
                    _ if traits.force_inline || traits.code_size <= TRIVIAL_SIZE => u32::MAX,
                    HOT.. => HOT_COMPILED_SIZE,
                    _ => COMPILED_SIZE,
                },
            });
        }
    }

    /// The compiler folds its way through the objects of `java.lang.invoke`, down to the methods that they run.
    /// True for any other object, which leads nowhere.
    fn follow_object(&mut self, object: ObjectId, place: Place) -> bool {
        if self.objects.len() >= MAX_OBJECTS || !self.objects.insert(object) {
            return false;
        }
        let FactSummary::ObjectTraits { class, target_method } = self.offer(Query::Object(object.0)) else {
            return false;
        };
        self.consider(target_method, place);
        let Ok(class) = self.writer.ids.class(self.writer.scope, class) else { return false };
        const FOLDED: [&str; 3] =
            ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle", "java/lang/invoke/CallSite"];
        if !class.name().bytes().starts_with(b"java/lang/invoke/")
            || !FOLDED.iter().any(|name| values::extends(class, name))
        {
            return target_method == MethodId::NONE;
        }
        for field in fields::instance_fields(self.writer.ids, self.writer.scope, class) {
            let kind = descriptor::kind(&field.descriptor).into();
            let key = ValueKey { base: Some(Base::Object(object.0)), offset: field.offset, kind };
            if (field.stable || field.access.has(Access::FINAL))
                && let FactSummary::Object(next) = self.offer(Query::Value(key))
            {
                self.follow_object(next, place);
            }
        }
        false
    }
}
