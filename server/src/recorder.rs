//! Saves compilations for `jitserver replay`.

use std::fs;
use std::path::PathBuf;

use jitserver_compiler::Request;
use tracing::warn;

use crate::compilation::{FILTERED, Progress};
use crate::config::{self, MethodPattern};
use crate::frontend::PinnedFacts;
use crate::wire::{self, Encoded, RECORDING_EXTENSION, Reply};

pub struct Recorder {
    dir: PathBuf,
    only: Vec<MethodPattern>,
    panics_only: bool,
    /// Tells this session's files from those of others.
    prefix: String,
    vm: Encoded,
}

impl Recorder {
    pub fn new(config: &config::Record, session: u64, vm: Encoded) -> Option<Self> {
        let prefix = format!("{}.{session}", std::process::id());
        Some(Self { dir: config.dir.clone()?, only: config.only.clone(), panics_only: config.panics_only, prefix, vm })
    }

    /// Comes before the reply is sent, since bad code may crash the JVM, and `run` ends with it.
    pub fn consider(&self, progress: &Progress, request: &Request, facts: &PinnedFacts, reply: &Reply) {
        let wanted = match reply {
            Reply::Callback(_) => false,
            Reply::Code(_) => !self.panics_only,
            Reply::Refusal(refusal) => !self.panics_only && refusal.reason != FILTERED,
            Reply::Fault(_) => true,
        };
        if wanted && (self.only.is_empty() || MethodPattern::any_matches(&self.only, &progress.method)) {
            let name = file_name(&progress.method);
            let path = self.dir.join(format!("{}-{:06}-{name}.{RECORDING_EXTENSION}", self.prefix, progress.ordinal));
            if let Err(error) = fs::write(&path, wire::encode_recording(&self.vm, request, facts.encoded().iter())) {
                warn!("cannot write {}: {error}", path.display());
            }
        }
    }
}

/// The name is a client's, so it keeps only what is harmless in a path and a shell.
fn file_name(method: &str) -> String {
    let name = method.split('(').next().unwrap_or_default().replace("::", ".");
    name.chars().take(180).map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' }).collect()
}

#[test]
fn a_name_cannot_leave_the_folder() {
    assert_eq!(file_name("../../a b$1::<init>(La/B;)V"), ".._.._a_b_1._init_");
}
