//! Answers to the compiler's queries, and the record of what the server has been sent.

mod class_table;
mod classes;
mod fields;
mod limits;
mod links;
mod methods;
mod outline;
mod prefetch;
mod sent;
mod summary;
mod values;

pub use fields::instance_fields;
use jitserver_common::ids::{ClassId, MethodId, ObjectId};
use jitserver_proto::v1::query::Query;
use jitserver_proto::v1::{self as pb, fact::Fact};
pub use methods::is_skipped;
pub use sent::{RequestFacts, SentFacts};
use summary::FactSummary;
pub use values::confirm;

use crate::failure::Result;
use crate::id_numbers::FromMessage;
use crate::ids::Ids;
use crate::vm::{Klass, Method, Object, Scope};

/// Collects the facts of one message.
pub struct FactWriter<'a, 's> {
    scope: &'s Scope,
    ids: &'a mut Ids,
    sent: &'a mut SentFacts,
    request_facts: &'a mut RequestFacts,
    facts: Vec<pb::Fact>,
}

struct Answer {
    fact: Fact,
    summary: FactSummary,
    /// The server keeps it for the session.
    lasts: bool,
}

impl Answer {
    fn lasting(fact: Fact, summary: FactSummary) -> Self {
        Self { fact, summary, lasts: true }
    }
}

/// The key under which reports count a query.
pub fn kind_of(query: &Query) -> &'static str {
    match query {
        Query::Class(_) => "class",
        Query::Method(_) => "method",
        Query::Object(_) => "object",
        Query::Body(_) => "body",
        Query::Profile(_) => "profile",
        Query::Fields(_) => "fields",
        Query::Initialized(_) => "initialized",
        Query::Hierarchy(_) => "hierarchy",
        Query::Mirror(_) => "mirror",
        Query::Link(_) => "link",
        Query::Dispatch(_) => "dispatch",
        Query::UniqueMethod(_) => "unique_method",
        Query::Value(_) => "value",
    }
}

impl<'a, 's> FactWriter<'a, 's> {
    pub fn new(
        scope: &'s Scope,
        ids: &'a mut Ids,
        sent: &'a mut SentFacts,
        request_facts: &'a mut RequestFacts,
    ) -> Self {
        Self { scope, ids, sent, request_facts, facts: Vec::new() }
    }

    pub fn finish(self) -> Vec<pb::Fact> {
        self.facts
    }

    /// The summary of a fact that the server should have.
    fn lookup(&self, query: Query) -> Option<FactSummary> {
        let sent = if self.request_facts.resends_all { None } else { self.sent.get(&query, self.ids) };
        sent.or_else(|| self.request_facts.get(&query))
    }

    /// Adds the fact, unless the server should have it.
    fn offer(&mut self, query: Query) -> Result<FactSummary> {
        if let Some(summary) = self.lookup(query) {
            return Ok(summary);
        }
        let summary = self.write(query)?;
        // The server works this one out from its table. Only the classes that it mentions are of use there.
        if matches!(query, Query::Hierarchy(_)) && self.sent.classes.is_kept() {
            self.facts.pop();
        }
        Ok(summary)
    }

    fn write(&mut self, query: Query) -> Result<FactSummary> {
        let answer = match query {
            Query::Class(id) => self.class_info(ClassId::required(id)?),
            Query::Method(id) => self.method_info(MethodId::required(id)?),
            Query::Object(id) => self.object_info(ObjectId::required(id)?),
            Query::Body(id) => self.body(MethodId::required(id)?),
            Query::Profile(id) => self.profile(MethodId::required(id)?),
            Query::Fields(id) => self.field_table(ClassId::required(id)?),
            Query::Initialized(id) => self.initialized(ClassId::required(id)?),
            Query::Hierarchy(id) => self.hierarchy(ClassId::required(id)?),
            Query::Mirror(id) => self.mirror(ClassId::required(id)?),
            Query::Link(key) => self.link(key),
            Query::Dispatch(key) => self.dispatch(key),
            Query::UniqueMethod(key) => self.unique_method(key),
            Query::Value(key) => self.value(key),
        }?;
        if answer.lasts {
            self.sent.insert(query, answer.summary.clone());
        }
        if !answer.lasts || self.request_facts.resends_all {
            self.request_facts.insert(query, answer.summary.clone());
        }
        self.facts.push(pb::Fact { fact: Some(answer.fact) });
        Ok(answer.summary)
    }

    /// These three give an id, and see to it that the server can tell what it stands for.
    pub fn mention_class(&mut self, class: Klass<'s>) -> Result<ClassId> {
        let id = self.ids.name_class(class);
        self.offer(Query::Class(id.get()))?;
        Ok(id)
    }

    pub fn mention_method(&mut self, method: Method<'s>) -> Result<MethodId> {
        let id = self.ids.name_method(method);
        self.offer(Query::Method(id.get()))?;
        Ok(id)
    }

    fn mention_object(&mut self, object: Object<'s>) -> Result<ObjectId> {
        let id = self.ids.name_object(object)?;
        self.offer(Query::Object(id.get()))?;
        Ok(id)
    }

    fn mention_optional_class(&mut self, class: Option<Klass<'s>>) -> Result<Option<ClassId>> {
        class.map(|class| self.mention_class(class)).transpose()
    }

    fn mention_optional_method(&mut self, method: Option<Method<'s>>) -> Result<Option<MethodId>> {
        method.map(|method| self.mention_method(method)).transpose()
    }

    fn mention_optional_object(&mut self, object: Option<Object<'s>>) -> Result<Option<ObjectId>> {
        object.map(|object| self.mention_object(object)).transpose()
    }
}
