//! A recorded session, arranged so that any server's callbacks can be answered from it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use jitserver_proto::v1::shim_message::Message as Sent;
use jitserver_proto::v1::{Fact, Initialized, Query, ShimMessage, fact, query};
use prost::Message;

pub struct Script {
    /// The Hello, and then the updates and requests.
    pub steps: Vec<ShimMessage>,
    /// By the encoded query: each answer that the shim gave, with the number of steps before it.
    answers: HashMap<Vec<u8>, Vec<(usize, Fact)>>,
    by_compilation: HashMap<u64, Vec<Fact>>,
}

impl Script {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read(path)?;
        let mut rest = bytes.strip_prefix(b"jitserver session 1\n").context("it is not a recorded session")?;
        let mut script = Self { steps: Vec::new(), answers: HashMap::new(), by_compilation: HashMap::new() };
        while !rest.is_empty() {
            let message = ShimMessage::decode_length_delimited(&mut rest).context("it is damaged")?;
            let (facts, is_step) = match &message.message {
                Some(Sent::Hello(hello)) => (&hello.facts[..], true),
                Some(Sent::Request(request)) => (&request.facts[..], true),
                Some(Sent::Update(_)) => (&[][..], true),
                Some(Sent::Answers(answers)) => {
                    script.by_compilation.entry(answers.compilation).or_default().extend_from_slice(&answers.facts);
                    (&answers.facts[..], false)
                }
                _ => continue,
            };
            for fact in facts {
                let key = question(fact).context("a fact has no key")?.encode_to_vec();
                script.answers.entry(key).or_default().push((script.steps.len(), fact.clone()));
            }
            if is_step {
                script.steps.push(message);
            }
        }
        Ok(script)
    }

    /// With the facts that the shim added unasked.
    pub fn answered_during(&self, compilation: u64) -> &[Fact] {
        self.by_compilation.get(&compilation).map_or(&[], Vec::as_slice)
    }

    /// What the shim had last said by that step, or else what it said first. A class of which it never said so
    /// counts as initialised, since a later server may ask about more classes than the recorded one did.
    pub fn answer(&self, query: &Query, step: usize) -> Option<Fact> {
        let Some(answers) = self.answers.get(&query.encode_to_vec()) else {
            let Some(query::Query::Initialized(class)) = query.query else { return None };
            return Some(Fact { fact: Some(fact::Fact::Initialized(Initialized { class, initialized: true })) });
        };
        let known = answers.partition_point(|(position, _)| *position <= step);
        Some(answers[known.saturating_sub(1)].1.clone())
    }
}

fn question(fact: &Fact) -> Option<Query> {
    use fact::Fact as Of;
    use query::Query as For;
    let query = match fact.fact.as_ref()? {
        Of::Class(it) => For::Class(it.id),
        Of::Method(it) => For::Method(it.id),
        Of::Object(it) => For::Object(it.id),
        Of::Body(it) => For::Body(it.method),
        Of::Profile(it) => For::Profile(it.method),
        Of::Fields(it) => For::Fields(it.class),
        Of::Initialized(it) => For::Initialized(it.class),
        Of::Hierarchy(it) => For::Hierarchy(it.class),
        Of::Mirror(it) => For::Mirror(it.class),
        Of::Link(it) => For::Link(it.key?),
        Of::Dispatch(it) => For::Dispatch(it.key?),
        Of::UniqueMethod(it) => For::UniqueMethod(it.key?),
        Of::Value(it) => For::Value(it.key?),
    };
    Some(Query { query: Some(query) })
}
