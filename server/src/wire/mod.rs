//! The only module that knows the protocol's types. What comes in is validated here, once.

mod code;
mod facts;
mod recording;
mod vm;

use anyhow::{Context, Result, ensure};
pub use code::Digester;
pub use facts::{facts, hierarchy_answer, query};
use jitserver_compiler::code::Code;
use jitserver_compiler::facts::{ClassId, MethodId, ObjectId, PoolId, Query, VmDescription};
use jitserver_compiler::{Compiler, INLINING_LIMITS, InliningLimits, Refusal, Request};
pub use jitserver_proto::DESCRIPTORS;
pub use jitserver_proto::v1::compiler_server::{Compiler as Service, CompilerServer as ServiceServer};
pub use jitserver_proto::v1::{ServerMessage, ShimMessage};
use jitserver_proto::{PROTOCOL_VERSION, v1 as pb};
use prost::Message;
pub use recording::{
    RECORDING_EXTENSION, Recording, SESSION_EXTENSION, SESSION_HEADER, encode_recording, session_entry,
};

use crate::config::Config;
use crate::model::{DeadIds, Encoded, Facts, Update};

pub struct Hello {
    pub vm: VmDescription,
    pub encoded_vm: Encoded,
    pub vm_version: String,
    pub process_id: u32,
    pub application: String,
    pub facts: Facts,
}

pub enum Inbound {
    Request { compilation: u64, request: Request, facts: Facts },
    Answers { compilation: u64, facts: Facts },
    Finished { compilation: u64, outcome: Outcome, detail: String },
    Update(Update),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Abandoned,
    Installed,
    Stale,
    Rejected,
}

#[derive(Debug, PartialEq)]
pub enum Reply {
    Callback(Vec<Query>),
    Code(Code),
    Refusal(Refusal),
    /// A refusal that is a fault of ours.
    Fault(Refusal),
}

pub fn hello(message: ShimMessage, recording: bool) -> Result<Hello> {
    let Some(pb::shim_message::Message::Hello(hello)) = message.message else {
        anyhow::bail!("a session must start with Hello");
    };
    ensure!(
        hello.protocol_version == PROTOCOL_VERSION,
        "the shim speaks protocol version {}, and this server only version {PROTOCOL_VERSION}",
        hello.protocol_version
    );
    let description = hello.vm.context("Hello has no description of the VM")?;
    Ok(Hello {
        encoded_vm: encode(&description),
        vm_version: label(&description.version),
        vm: vm::description(description)?,
        process_id: hello.process_id,
        application: label(&hello.application),
        facts: facts(hello.facts, recording)?,
    })
}

/// `None` for a kind of message that this release does not know.
pub fn inbound(message: ShimMessage, recording: bool) -> Result<Option<Inbound>> {
    use pb::shim_message::Message as In;
    let Some(message) = message.message else { return Ok(None) };
    Ok(Some(match message {
        In::Hello(_) => anyhow::bail!("a second Hello"),
        In::Request(message) => {
            let compilation = message.compilation;
            let (request, facts) = request(message, recording)?;
            Inbound::Request { compilation, request, facts }
        }
        In::Answers(answers) => {
            Inbound::Answers { compilation: answers.compilation, facts: facts(answers.facts, recording)? }
        }
        In::Finished(finished) => {
            let outcome = match finished.outcome() {
                pb::finished::Outcome::Abandoned => Outcome::Abandoned,
                pb::finished::Outcome::Installed => Outcome::Installed,
                pb::finished::Outcome::Stale => Outcome::Stale,
                pb::finished::Outcome::Rejected => Outcome::Rejected,
            };
            Inbound::Finished { compilation: finished.compilation, outcome, detail: finished.detail }
        }
        In::Update(message) => Inbound::Update(update(message)?),
    }))
}

pub fn update(message: pb::Update) -> Result<Update> {
    let loaded = message.loaded_classes.into_iter().map(facts::loaded_class);
    let dead = DeadIds {
        classes: message.unloaded_classes.into_iter().filter_map(ClassId::new).collect(),
        methods: message.retired_methods.into_iter().filter_map(MethodId::new).collect(),
        pools: message.retired_pools.into_iter().filter_map(PoolId::new).collect(),
        objects: message.collected_objects.into_iter().filter_map(ObjectId::new).collect(),
    };
    Ok(Update { loaded: loaded.collect::<Result<_>>().context("in a LoadedClass")?, dead })
}

fn request(message: pb::Request, recording: bool) -> Result<(Request, Facts)> {
    let request = Request {
        method: MethodId::new(message.method).context("a request names no method")?,
        osr_bci: message.osr_bci,
        member_stack_effects: message.member_stack_effects,
        failed_speculations: message.failed_speculations,
        keep_locals: message.keep_locals,
        forces_inlining: message.forces_inlining,
        keep_boxes: message.keep_boxes,
        exceptions_watched: message.exceptions_watched,
    };
    Ok((request, facts(message.facts, recording)?))
}

fn encode(message: &impl Message) -> Encoded {
    Encoded(message.encode_to_vec().into())
}

/// A client's name for something, made safe to show on a terminal and of bounded length.
pub fn label(text: &str) -> String {
    text.chars().take(1000).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect()
}

pub fn welcome(compiler: &Compiler, config: &Config) -> ServerMessage {
    let welcome = pb::Welcome {
        protocol_version: PROTOCOL_VERSION,
        stubs: compiler.stubs().iter().map(|stub| code::stub(stub.clone(), compiler)).collect(),
        prefetch_methods: config.compiler.prefetch_methods,
        trust_stable_in_user_classes: config.compiler.trust_stable_in_user_classes,
        skipped_methods: config.filter.skip.iter().map(ToString::to_string).collect(),
        architecture: vm::architecture_message(compiler.architecture()).into(),
        inlining: Some(inlining_limits(&INLINING_LIMITS)),
    };
    ServerMessage { message: Some(pb::server_message::Message::Welcome(welcome)) }
}

fn inlining_limits(limits: &InliningLimits) -> pb::InliningLimits {
    pb::InliningLimits {
        trivial_size: limits.trivial_size,
        ordinary_size: limits.ordinary_size,
        warm_size: limits.warm_size,
        hot_size: limits.hot_size,
        cold_frequency: limits.cold_frequency,
        warm_frequency: limits.warm_frequency,
        hot_frequency: limits.hot_frequency,
        compiled_size: limits.compiled_size,
        hot_compiled_size: limits.hot_compiled_size,
        max_depth: limits.max_depth,
        min_receiver_share: limits.min_receiver_share,
        min_branch_samples: limits.min_branch_samples,
    }
}

pub fn reply(compilation: u64, reply: Reply, compiler: &Compiler) -> ServerMessage {
    use pb::compilation_result::Result as Ending;
    use pb::server_message::Message as Out;
    let result = |ending| Out::Result(pb::CompilationResult { compilation, result: Some(ending) });
    let refusal = |Refusal { reason, detail, retry }, internal_error| {
        result(Ending::Refusal(pb::Refusal { reason: reason.into(), detail, retry, internal_error }))
    };
    let message = match reply {
        Reply::Callback(queries) => {
            Out::Callback(pb::Callback { compilation, queries: queries.into_iter().map(query).collect() })
        }
        Reply::Code(compiled) => result(Ending::Code(code::code(compiled, compiler))),
        Reply::Refusal(reason) => refusal(reason, false),
        Reply::Fault(reason) => refusal(reason, true),
    };
    ServerMessage { message: Some(message) }
}
