//! Saves compilations for `jitserver replay`, or whole sessions.

mod folder;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;

pub use folder::{RecordingFolder, SUBFOLDER_PREFIX};
use jitserver_common::pattern::MethodPattern;
use jitserver_compiler::Request;

use crate::config;
use crate::frontend::PinnedFacts;
use crate::model::{Encoded, FILTERED, Progress};
use crate::wire::{self, RECORDING_EXTENSION, Reply, SESSION_EXTENSION, ShimMessage};

pub struct Recorder {
    folder: Arc<RecordingFolder>,
    only: Vec<MethodPattern>,
    panics_only: bool,
    session: u64,
    vm: Encoded,
}

impl Recorder {
    pub fn new(
        folder: Option<Arc<RecordingFolder>>,
        config: &config::Record,
        session: u64,
        vm: Encoded,
    ) -> Option<Self> {
        let folder = folder.filter(|_| config.keeps_compilations())?;
        Some(Self { folder, only: config.only.clone(), panics_only: config.panics_only, session, vm })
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
            let method = file_name(&progress.method);
            let name = format!("{}-{:06}-{method}.{RECORDING_EXTENSION}", self.session, progress.ordinal);
            let recording = wire::encode_recording(&self.vm, request, facts.encoded().iter());
            if let Err(error) = self.folder.create(&name).and_then(|mut file| file.write_all(&recording)) {
                self.folder.complain(&error);
            }
        }
    }
}

/// Saves all that one shim sends, for the load generator.
pub struct SessionRecorder<'a>(Option<(&'a RecordingFolder, BufWriter<File>)>);

impl<'a> SessionRecorder<'a> {
    /// Without a folder it saves nothing.
    pub fn new(folder: Option<&'a RecordingFolder>, session: u64) -> Self {
        let Some(folder) = folder else { return Self(None) };
        let file = folder.create(&format!("{session}.{SESSION_EXTENSION}"));
        let file = file.and_then(|mut file| file.write_all(wire::SESSION_HEADER).map(|()| file));
        Self(file.inspect_err(|error| folder.complain(error)).ok().map(|file| (folder, BufWriter::new(file))))
    }

    pub fn add(&mut self, message: &ShimMessage) {
        if let Some((folder, file)) = &mut self.0
            && let Err(error) = file.write_all(&wire::session_entry(message))
        {
            folder.complain(&error);
            self.0 = None;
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
