//! A recorded compilation: a line with the format's version, then one protobuf message.
//!
//! The message is made of the protocol's own, so recordings stay readable for as long as the protocol does.

use anyhow::{Context, Result, ensure};
use jitserver_compiler::Request;
use jitserver_compiler::facts::VmDescription;
use jitserver_proto::v1 as pb;
use prost::Message;
use prost::bytes::Bytes;

use super::{facts, vm};
use crate::model::{Encoded, Facts};

pub const RECORDING_EXTENSION: &str = "jitrec";
pub const SESSION_EXTENSION: &str = "jitsession";
const FORMAT: &str = "jitserver recording ";
const VERSION: &str = "1\n";

/// A recorded session is this line, and then the shim's messages, each after its length.
pub const SESSION_HEADER: &[u8] = b"jitserver session 1\n";

pub fn session_entry(message: &pb::ShimMessage) -> Vec<u8> {
    message.encode_length_delimited_to_vec()
}

#[derive(Message)]
struct File {
    /// A `VmDescription`.
    #[prost(bytes = "bytes", tag = "1")]
    vm: Bytes,
    /// Without facts.
    #[prost(message, optional, tag = "2")]
    request: Option<pb::Request>,
    /// Each a `Fact`, no two with one key.
    #[prost(bytes = "bytes", repeated, tag = "3")]
    facts: Vec<Bytes>,
}

pub struct Recording {
    pub vm: VmDescription,
    pub encoded_vm: Encoded,
    pub request: Request,
    pub facts: Facts,
}

impl Recording {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let rest = bytes.strip_prefix(FORMAT.as_bytes()).context("it is not a recording")?;
        let message = rest.strip_prefix(VERSION.as_bytes()).context("it is in another version of the format")?;
        let file = File::decode(message).context("it is damaged")?;
        ensure!(!file.facts.is_empty(), "it is cut short");
        let (request, _) = super::request(file.request.context("it has no request")?, false)?;
        let messages = file.facts.into_iter().map(pb::Fact::decode).collect::<Result<_, _>>()?;
        let vm = vm::description(pb::VmDescription::decode(&file.vm[..])?)?;
        Ok(Self { vm, encoded_vm: Encoded(file.vm), request, facts: facts::facts(messages, false)? })
    }
}

pub fn encode_recording<'a>(vm: &Encoded, request: &Request, facts: impl Iterator<Item = &'a Encoded>) -> Vec<u8> {
    let request = pb::Request {
        compilation: 0,
        method: request.method.get(),
        osr_bci: request.osr_bci,
        member_stack_effects: request.member_stack_effects.clone(),
        failed_speculations: request.failed_speculations.clone(),
        keep_locals: request.keep_locals,
        forces_inlining: request.forces_inlining,
        keep_boxes: request.keep_boxes,
        exceptions_watched: request.exceptions_watched,
        facts: Vec::new(),
    };
    let file = File { vm: vm.0.clone(), request: Some(request), facts: facts.map(|fact| fact.0.clone()).collect() };
    [FORMAT.as_bytes(), VERSION.as_bytes(), &file.encode_to_vec()].concat()
}
