//! Sends, unasked, what the compiler will probably want: the facts of the methods that it will inline.
//!
//! A wrong guess costs some bytes, and a missed one a round trip. Neither changes the code.

use std::collections::VecDeque;

use jitserver_proto::v1::fact::Fact;
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::value_key::Base;
use jitserver_proto::v1::{self as pb, CallLink, LinkKey, MethodKey, Profile, ProfileRecord, ValueKey};
use rustc_hash::FxHashSet;

use super::outline::Step;
use super::told::{FieldGist, Gist, MethodTraits};
use super::{Teller, fields, values};
use crate::access::Access;
use crate::descriptor;
use crate::failure::Result;
use crate::opcode::*;

/// The compiler's limits on inlining.
const SMALL_METHOD: u32 = 35;
const HOT_METHOD: u32 = 325;
const HOT_SITE: u64 = 100;
const MAX_DEPTH: u32 = 15;
const LARGE_CODE: u32 = 2500;

/// The most objects that one message follows from method handles and call sites.
const MAX_OBJECTS: usize = 256;

/// A method that the compiler may parse.
#[derive(Clone, Copy)]
struct Candidate {
    method: u32,
    entry: u32,
    depth: u32,
    /// It is parsed however large its code is.
    forced: bool,
}

struct Prefetch<'t, 'a, 's> {
    teller: &'t mut Teller<'a, 's>,
    candidates: VecDeque<Candidate>,
    objects: FxHashSet<u32>,
}

impl Teller<'_, '_> {
    /// `budget` bounds the methods whose profiles are sent.
    pub fn introduce(&mut self, method: u32, osr_bci: Option<u32>, budget: u32) -> Result<()> {
        let mut prefetch = Prefetch::new(self);
        prefetch.visit(Candidate { method, entry: osr_bci.unwrap_or(0), depth: 0, forced: true }, budget > 0)?;
        prefetch.run(budget.saturating_sub(1));
        Ok(())
    }

    /// Answers every query, and adds what follows from the answers.
    pub fn answer(&mut self, queries: &[Query], budget: u32) -> Result<()> {
        let mut prefetch = Prefetch::new(self);
        let mut gists = Vec::new();
        for &query in queries {
            match query {
                Query::Profile(method) => {
                    prefetch.visit(Candidate { method, entry: 0, depth: 1, forced: false }, budget > 0)?;
                }
                _ => gists.push((query, prefetch.teller.tell(query)?)),
            }
        }
        for (query, gist) in gists.into_iter().take_while(|_| budget > 0) {
            prefetch.follow_answer(query, gist);
        }
        prefetch.run(budget);
        Ok(())
    }
}

impl<'t, 'a, 's> Prefetch<'t, 'a, 's> {
    fn new(teller: &'t mut Teller<'a, 's>) -> Self {
        Self { teller, candidates: VecDeque::new(), objects: FxHashSet::default() }
    }

    /// A fact that cannot be read is simply not sent.
    fn offer(&mut self, query: Query) -> Gist {
        self.teller.offer(query).unwrap_or(Gist::Nothing)
    }

    fn run(&mut self, mut budget: u32) {
        while budget > 0
            && let Some(candidate) = self.candidates.pop_front()
        {
            if self.teller.passing.get(&Query::Profile(candidate.method)).is_none() {
                budget -= 1;
                let _ = self.visit(candidate, true);
            }
        }
    }

    fn follow_answer(&mut self, query: Query, gist: Gist) {
        match (query, gist) {
            (Query::Body(method), _) => {
                self.candidates.push_back(Candidate { method, entry: 0, depth: 1, forced: true })
            }
            (Query::Link(key), gist) => {
                let step = Step { bci: 0, opcode: key.opcode as u8, operand: key.operand };
                self.follow_link(step, gist, None, 1);
            }
            (_, Gist::Method(method)) => self.consider(method, true, 1),
            (Query::Object(object), _) | (_, Gist::Object(object)) => self.follow_object(object, 1),
            _ => {}
        }
    }

    /// Sends the method's profile and, if `explore`, what the bytecodes that have run refer to.
    fn visit(&mut self, candidate: Candidate, explore: bool) -> Result<()> {
        let method = candidate.method;
        let Fact::Profile(profile) = self.teller.profile(method)?.fact else { unreachable!() };
        self.teller.passing.insert(Query::Profile(method), Gist::Nothing);
        if explore && (candidate.forced || profile.compiled_size <= LARGE_CODE) {
            self.explore(candidate, &profile);
        }
        self.teller.facts.push(pb::Fact { fact: Some(Fact::Profile(profile)) });
        Ok(())
    }

    fn explore(&mut self, Candidate { method, entry, depth, .. }: Candidate, profile: &Profile) {
        const SYNCHRONIZED: u16 = 0x20;
        let (Some(traits), Gist::Body(outline)) = (self.traits(method), self.offer(Query::Body(method))) else {
            return;
        };
        self.offer(Query::Initialized(traits.holder));
        if traits.access.has(Access::STATIC) && traits.access.has(SYNCHRONIZED) {
            self.offer(Query::Mirror(traits.holder));
        }
        let link = |opcode: u8, operand| Query::Link(LinkKey { pool: outline.pool, opcode: opcode.into(), operand });
        for handler in outline.handlers.iter().filter(|handler| handler.catch_type != 0) {
            self.offer(link(INSTANCEOF, handler.catch_type));
        }
        for (step, record) in outline.reached(entry, profile) {
            let gist = self.offer(link(step.opcode, step.operand));
            self.follow_link(step, gist, record, depth);
        }
    }

    fn traits(&mut self, method: u32) -> Option<MethodTraits> {
        match self.offer(Query::Method(method)) {
            Gist::MethodTraits(traits) => Some(traits),
            _ => None,
        }
    }

    fn follow_link(&mut self, step: Step, gist: Gist, record: Option<&ProfileRecord>, depth: u32) {
        match (step.opcode, gist) {
            (NEW, Gist::Class(class)) => {
                self.offer(Query::Initialized(class));
                self.offer(Query::Fields(class));
            }
            (INSTANCEOF, Gist::Class(class)) => {
                self.offer(Query::Hierarchy(class));
            }
            (LDC, Gist::Object(object)) => self.follow_object(object, depth),
            (GETSTATIC | PUTSTATIC, Gist::Field(field)) => self.follow_static(field, step.opcode == GETSTATIC, depth),
            (_, Gist::Call(call)) => self.follow_call(step.opcode, call, record, depth),
            _ => {}
        }
    }

    fn follow_static(&mut self, field: FieldGist, is_read: bool, depth: u32) {
        self.offer(Query::Initialized(field.holder));
        self.offer(Query::Mirror(field.holder));
        let key = ValueKey { base: Some(Base::Class(field.holder)), offset: field.offset, kind: field.kind.into() };
        if is_read
            && field.is_constant
            && let Gist::Object(object) = self.offer(Query::Value(key))
        {
            self.follow_object(object, depth);
        }
    }

    fn follow_call(&mut self, opcode: u8, call: CallLink, record: Option<&ProfileRecord>, depth: u32) {
        let Some(callee) = self.traits(call.method) else { return };
        let calls =
            record.map_or(0, |record| record.counts.iter().chain(&record.class_counts).map(|&it| u64::from(it)).sum());
        let is_hot = calls >= HOT_SITE;
        if call.appendix != 0 {
            self.follow_object(call.appendix, depth);
        }
        if callee.access.has(Access::STATIC) {
            self.offer(Query::Initialized(callee.holder));
        }
        if callee.statically_bound || !matches!(opcode, INVOKEVIRTUAL | INVOKEINTERFACE) {
            return self.consider(call.method, is_hot, depth + 1);
        }
        let key = |class| MethodKey { class, method: call.method };
        if opcode == INVOKEINTERFACE {
            self.offer(Query::Hierarchy(call.named_class));
        } else if let Gist::Method(unique @ 1..) = self.offer(Query::UniqueMethod(key(call.named_class))) {
            return self.consider(unique, is_hot, depth + 1);
        }
        for receiver in record.map(likely_receivers).unwrap_or_default() {
            if let Gist::Method(target @ 1..) = self.offer(Query::Dispatch(key(receiver))) {
                self.consider(target, is_hot, depth + 1);
            }
        }
    }

    fn consider(&mut self, method: u32, is_hot: bool, depth: u32) {
        let Some(traits) = (method != 0).then(|| self.traits(method)).flatten() else { return };
        let fits = traits.code_size <= if is_hot { HOT_METHOD } else { SMALL_METHOD } && depth <= MAX_DEPTH;
        if traits.code_size > 0 && !traits.dont_inline && (fits || traits.force_inline) {
            self.candidates.push_back(Candidate { method, entry: 0, depth, forced: traits.force_inline });
        }
    }

    /// The compiler folds its way through the objects of `java.lang.invoke`, down to the methods that they run.
    fn follow_object(&mut self, object: u32, depth: u32) {
        if self.objects.len() >= MAX_OBJECTS || !self.objects.insert(object) {
            return;
        }
        let Gist::ObjectTraits { class, target_method } = self.offer(Query::Object(object)) else { return };
        self.consider(target_method, true, depth + 1);
        let Ok(class) = self.teller.ids.class(self.teller.scope, class) else { return };
        const FOLDED: [&str; 3] =
            ["java/lang/invoke/MethodHandle", "java/lang/invoke/VarHandle", "java/lang/invoke/CallSite"];
        if !class.name().bytes().starts_with(b"java/lang/invoke/")
            || !FOLDED.iter().any(|name| values::extends(class, name))
        {
            return;
        }
        for field in fields::instance_fields(self.teller.ids, self.teller.scope, class) {
            let kind = descriptor::kind(&field.descriptor).into();
            let key = ValueKey { base: Some(Base::Object(object)), offset: field.offset, kind };
            if (field.stable || field.access.has(Access::FINAL))
                && let Gist::Object(next) = self.offer(Query::Value(key))
            {
                self.follow_object(next, depth);
            }
        }
    }
}

/// All receivers if there are at most two, or else one that takes nearly every call.
fn likely_receivers(record: &ProfileRecord) -> Vec<u32> {
    if record.classes.len() <= 2 {
        return record.classes.clone();
    }
    let total: u64 = record.counts.iter().chain(&record.class_counts).map(|&count| u64::from(count)).sum();
    let rows = record.classes.iter().zip(&record.class_counts);
    rows.filter(|&(_, &count)| u64::from(count) * 10 >= total * 9).map(|(&class, _)| class).collect()
}
