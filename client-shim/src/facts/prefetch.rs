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

use super::outline::{Note, Reached};
use super::told::{FieldGist, Gist, MethodTraits};
use super::{Teller, fields, values};
use crate::access::Access;
use crate::descriptor;
use crate::failure::Result;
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
    method: u32,
    depth: u32,
    /// With larger code of its own it is called instead.
    max_compiled_size: u32,
}

struct Prefetch<'t, 'a, 's> {
    teller: &'t mut Teller<'a, 's>,
    /// The profiles that may still be sent unasked.
    budget: u32,
    candidates: BinaryHeap<Candidate>,
    /// Each profile that was read, and the frequency at which its method was explored.
    visited: FxHashMap<u32, (Rc<Profile>, f32)>,
    objects: FxHashSet<u32>,
}

impl Teller<'_, '_> {
    /// `budget` bounds the methods whose profiles are sent.
    pub fn introduce(&mut self, method: u32, osr_bci: Option<u32>, budget: u32) -> Result<()> {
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
        let mut gists = Vec::new();
        for &query in queries {
            let gist = match query {
                Query::Profile(method) => prefetch.read_profile(method).map(|_| Gist::Nothing)?,
                _ => prefetch.teller.tell(query)?,
            };
            gists.push((query, gist));
        }
        for (query, gist) in gists.into_iter().take_while(|_| budget > 0) {
            prefetch.follow_answer(query, gist);
        }
        prefetch.finish();
        Ok(())
    }
}

fn total(record: &ProfileRecord) -> f32 {
    record.counts.iter().chain(&record.class_counts).map(|&count| count as f32).sum()
}

impl<'t, 'a, 's> Prefetch<'t, 'a, 's> {
    fn new(teller: &'t mut Teller<'a, 's>, budget: u32) -> Self {
        Self {
            teller,
            budget,
            candidates: BinaryHeap::new(),
            visited: FxHashMap::default(),
            objects: FxHashSet::default(),
        }
    }

    /// A fact that cannot be read is simply not sent.
    fn offer(&mut self, query: Query) -> Gist {
        self.teller.offer(query).unwrap_or(Gist::Unresolved)
    }

    fn read_profile(&mut self, method: u32) -> Result<Rc<Profile>> {
        let profile = Rc::new(self.teller.read_profile(method)?);
        self.teller.passing.insert(Query::Profile(method), Gist::Nothing);
        self.visited.insert(method, (profile.clone(), -1.0));
        Ok(profile)
    }

    fn finish(mut self) {
        while let Some(candidate) = self.candidates.pop() {
            self.visit(candidate);
        }
        let profiles = self.visited.into_values().map(|(profile, _)| Rc::unwrap_or_clone(profile));
        self.teller.facts.extend(profiles.map(|profile| pb::Fact { fact: Some(Fact::Profile(profile)) }));
    }

    /// Where a callback's queries arose is not known, so they are taken for hot.
    fn follow_answer(&mut self, query: Query, gist: Gist) {
        let place = Place { depth: 1, ..ROOT };
        match (query, gist) {
            (Query::Body(method) | Query::Profile(method), _) | (_, Gist::Method(method)) => {
                self.consider(method, place)
            }
            (Query::Link(key), gist) => _ = self.follow_link(key.opcode as u8, gist, None, place),
            (Query::Object(object), _) | (_, Gist::Object(object)) => _ = self.follow_object(object, place),
            _ => {}
        }
    }

    fn visit(&mut self, Candidate { frequency_bits, method, depth, max_compiled_size }: Candidate) {
        let frequency = f32::from_bits(frequency_bits);
        let profile = match self.visited.get(&method) {
            // A call in a loop can be more frequent than the one that was explored before it.
            Some((profile, explored_at)) if frequency > explored_at * 2.0 => profile.clone(),
            None if self.budget > 0 && self.teller.passing.get(&Query::Profile(method)).is_none() => {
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
    fn explore(&mut self, method: u32, entry: u32, profile: &Profile, place: Place) {
        self.visited.entry(method).and_modify(|visited| visited.1 = place.frequency);
        let Gist::Body(outline) = self.offer(Query::Body(method)) else { return };
        let mut notes = outline.notes.lock();
        let epoch = self.teller.told.epoch;
        if std::mem::replace(&mut notes.epoch, epoch) != epoch || self.teller.passing.starts_afresh {
            notes.steps.fill(Note::Open);
            notes.entry_is_settled = false;
        }
        let link = |opcode: u8, operand| Query::Link(LinkKey { pool: outline.pool, opcode: opcode.into(), operand });
        if !notes.entry_is_settled {
            let catch_types = outline.handlers.iter().map(|handler| handler.catch_type).filter(|&index| index != 0);
            let mut needed: Vec<_> = catch_types.map(|index| link(INSTANCEOF, index)).collect();
            if let Some(traits) = self.traits(method).filter(|traits| traits.access.has(Access::STATIC)) {
                needed.push(Query::Initialized(traits.holder));
                needed.extend(traits.access.has(Access::SYNCHRONIZED).then_some(Query::Mirror(traits.holder)));
            }
            notes.entry_is_settled = self.offer_all(&needed);
        }
        let is_profiled = profile.invocations > 0 || !profile.records.is_empty();
        for Reached { index, step, record } in outline.reached(entry, profile) {
            let share = if is_profiled { record.map_or(0.0, total) / profile.invocations.max(1) as f32 } else { 1.0 };
            let place = Place { frequency: place.frequency * share, ..place };
            match notes.steps[index] {
                Note::Settled => {}
                Note::Call(call, callee) => self.follow_call(step.opcode, call, callee, record, place),
                Note::Open => {
                    let gist = self.offer(link(step.opcode, step.operand));
                    notes.steps[index] = self.follow_link(step.opcode, gist, record, place);
                }
            }
        }
    }

    /// True if they all last.
    fn offer_all(&mut self, queries: &[Query]) -> bool {
        queries.iter().for_each(|&query| _ = self.offer(query));
        queries.iter().all(|query| self.teller.told.get(query, self.teller.ids).is_some())
    }

    fn traits(&mut self, method: u32) -> Option<MethodTraits> {
        match self.offer(Query::Method(method)) {
            Gist::MethodTraits(traits) => Some(traits),
            _ => None,
        }
    }

    fn follow_link(&mut self, opcode: u8, gist: Gist, record: Option<&ProfileRecord>, place: Place) -> Note {
        // Only calls have counts, and a constant may be for the hottest of them.
        let anywhere = Place { depth: place.depth, ..ROOT };
        let is_settled = match (opcode, gist) {
            (NEW, Gist::Class(class)) => self.offer_all(&[Query::Initialized(class), Query::Fields(class)]),
            (INSTANCEOF, Gist::Class(class)) if !self.teller.told.classes.is_kept() => {
                self.offer_all(&[Query::Hierarchy(class)])
            }
            (LDC, Gist::Object(object)) => self.follow_object(object, anywhere),
            (GETSTATIC | PUTSTATIC, Gist::Field(field)) => self.follow_static(field, opcode == GETSTATIC, anywhere),
            (_, Gist::Call(call)) => {
                let Some(callee) = self.traits(call.method) else { return Note::Open };
                self.follow_call(opcode, call, callee, record, place);
                return Note::Call(call, callee);
            }
            (_, Gist::Unresolved) => false,
            _ => true,
        };
        if is_settled { Note::Settled } else { Note::Open }
    }

    /// True if that need not be repeated.
    fn follow_static(&mut self, field: FieldGist, is_read: bool, place: Place) -> bool {
        let initialized = Query::Initialized(field.holder);
        if !(is_read && field.is_constant) {
            return self.offer_all(&[initialized, Query::Mirror(field.holder)]);
        }
        let key = ValueKey { base: Some(Base::Class(field.holder)), offset: field.offset, kind: field.kind.into() };
        let is_settled = self.offer_all(&[initialized, Query::Value(key)]);
        match self.offer(Query::Value(key)) {
            Gist::Object(object) => self.follow_object(object, place) && is_settled,
            _ if is_settled => true,
            _ => {
                self.offer(Query::Mirror(field.holder));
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
            self.follow_object(call.appendix, place);
        }
        if opcode == INVOKESTATIC {
            self.offer(Query::Initialized(callee.holder));
        }
        if callee.statically_bound || !matches!(opcode, INVOKEVIRTUAL | INVOKEINTERFACE) {
            return self.consider_known(call.method, callee, place);
        }
        let key = |class| MethodKey { class, method: call.method };
        let context = match opcode {
            INVOKEINTERFACE => self.offer(Query::Hierarchy(call.named_class)),
            _ => Gist::Class(call.named_class),
        };
        let mut is_bound = false;
        if let Gist::Class(context @ 1..) = context
            && let Gist::Method(unique @ 1..) = self.offer(Query::UniqueMethod(key(context)))
        {
            self.consider(unique, place);
            is_bound = true;
        }
        let Some(record) = record else { return };
        let mut targets: Vec<(u32, f32)> = Vec::new();
        for (&receiver, &count) in record.classes.iter().zip(&record.class_counts) {
            if let Gist::Method(target @ 1..) = self.offer(Query::Dispatch(key(receiver))) {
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

    fn consider(&mut self, method: u32, place: Place) {
        if let Some(traits) = (method != 0).then(|| self.traits(method)).flatten() {
            self.consider_known(method, traits, place);
        }
    }

    fn consider_known(&mut self, method: u32, traits: MethodTraits, Place { frequency, depth }: Place) {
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
    fn follow_object(&mut self, object: u32, place: Place) -> bool {
        if self.objects.len() >= MAX_OBJECTS || !self.objects.insert(object) {
            return false;
        }
        let Gist::ObjectTraits { class, target_method } = self.offer(Query::Object(object)) else { return false };
        self.consider(target_method, place);
        let Ok(class) = self.teller.ids.class(self.teller.scope, class) else { return false };
        const FOLDED: [&str; 3] =
            ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle", "java/lang/invoke/CallSite"];
        if !class.name().bytes().starts_with(b"java/lang/invoke/")
            || !FOLDED.iter().any(|name| values::extends(class, name))
        {
            return target_method == 0;
        }
        for field in fields::instance_fields(self.teller.ids, self.teller.scope, class) {
            let kind = descriptor::kind(&field.descriptor).into();
            let key = ValueKey { base: Some(Base::Object(object)), offset: field.offset, kind };
            if (field.stable || field.access.has(Access::FINAL))
                && let Gist::Object(next) = self.offer(Query::Value(key))
            {
                self.follow_object(next, place);
            }
        }
        false
    }
}
