//! Saves compilations for `jitserver replay`, or whole sessions.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use jitserver_compiler::Request;
use tracing::warn;

use crate::compilation::{FILTERED, Progress};
use crate::config::{self, MethodPattern};
use crate::frontend::PinnedFacts;
use crate::wire::{self, Encoded, RECORDING_EXTENSION, Reply, ShimMessage};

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
        Some(Self {
            dir: config.dir.clone().filter(|_| config.keeps_compilations())?,
            only: config.only.clone(),
            panics_only: config.panics_only,
            prefix,
            vm,
        })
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
                complain(&path, &error);
            }
        }
    }
}

/// Saves all that one shim sends, for the load generator.
pub struct SessionRecorder(Option<(PathBuf, BufWriter<File>)>);

impl SessionRecorder {
    pub fn new(config: &config::Record, session: u64) -> Self {
        let Some(dir) = config.dir.as_ref().filter(|_| config.sessions) else { return Self(None) };
        let path = dir.join(format!("{}.{session}.jitsession", std::process::id()));
        let file = File::create(&path).and_then(|mut file| file.write_all(wire::SESSION_HEADER).map(|()| file));
        Self(file.inspect_err(|error| complain(&path, error)).ok().map(|file| (path, BufWriter::new(file))))
    }

    pub fn add(&mut self, message: &ShimMessage) {
        if let Some((path, file)) = &mut self.0
            && let Err(error) = file.write_all(&wire::session_entry(message))
        {
            complain(path, &error);
            self.0 = None;
        }
    }
}

fn complain(path: &Path, error: &io::Error) {
    warn!("cannot write {}: {error}", path.display());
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
