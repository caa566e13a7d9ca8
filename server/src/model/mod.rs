//! The plain data that several of the server's layers share.

mod kind;

use std::time::Duration;

use jitserver_compiler::facts::{AccessFlags, ClassId, Fact, MethodId, ObjectId, PoolId, Query};
pub use kind::FactKind;
use prost::bytes::Bytes;

/// The reason for refusing a method that the `filter` settings exclude.
pub const FILTERED: &str = "filtered";

/// A message as it came, kept for a recording.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoded(pub Bytes);

impl Encoded {
    pub fn size(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub fact: Fact,
    /// False for what means "not yet", and for profiles.
    pub lasting: bool,
    /// Only while recording.
    pub encoded: Option<Encoded>,
}

pub type Facts = Vec<(Query, Answer)>;

/// What has changed in a JVM.
pub struct Update {
    pub loaded: Vec<LoadedClass>,
    pub dead: DeadIds,
}

/// Of what was unloaded, redefined or collected.
pub struct DeadIds {
    pub classes: Vec<ClassId>,
    pub methods: Vec<MethodId>,
    pub pools: Vec<PoolId>,
    pub objects: Vec<ObjectId>,
}

#[derive(Clone, Debug)]
pub struct LoadedClass {
    pub id: ClassId,
    pub superclass: Option<ClassId>,
    /// All proper supertypes, sorted.
    pub supertypes: Box<[ClassId]>,
    pub flags: AccessFlags,
    pub has_finalizer: bool,
    pub secondary_super_count: u32,
}

/// How the session's cache did on one kind of fact.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookups {
    pub hits: u64,
    pub misses: u64,
}

/// What the log says of a compilation.
#[derive(Clone, Default)]
pub struct Progress {
    /// The request's place in its session, from 1.
    pub ordinal: u64,
    /// Empty until it is known.
    pub method: String,
    pub osr_bci: Option<u32>,
    pub callbacks: u32,
    pub cpu: Duration,
    /// Of the code, once there is any.
    pub code_bytes: usize,
    pub inlined_methods: usize,
}
