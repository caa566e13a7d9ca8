//! One JVM's session, as a state machine. `daemon::conversation` feeds it and sends its replies.

mod reporter;
mod shared;
mod staleness;
mod warnings;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use anyhow::{Result, anyhow, bail, ensure};
use jitserver_compiler::{Compiler, Request};
use reporter::{Ending, Reporter};
pub use shared::Shared;
use staleness::{Reliance, Staleness};
use tokio::sync::mpsc::UnboundedSender;
use tracing::info;

use crate::cache::FactCache;
use crate::compilation::{Compilation, Target, refusal};
use crate::guard::catching_panics;
use crate::model::{Facts, Progress};
use crate::pool::Admission;
use crate::recorder::Recorder;
use crate::wire::{self, Hello, Inbound, Outcome, Reply, ServerMessage};

pub struct Session {
    shared: Arc<Shared>,
    info: Arc<SessionInfo>,
    target: Arc<Target>,
    reporter: Reporter,
    staleness: Staleness,
    /// By the shim's numbers.
    compilations: HashMap<u64, Stage>,
    attempts: UnboundedSender<Attempt>,
}

/// What operators see of a session.
pub struct SessionInfo {
    pub id: u64,
    pub process_id: u32,
    pub vm_version: String,
    pub application: String,
    pub requests: AtomicU64,
    /// The server's count of requests at this session's latest.
    pub last_request: AtomicU64,
    pub cache: Arc<FactCache>,
}

enum Stage {
    /// On the pool. Its job stops once this has been dropped.
    Compiling(Arc<Progress>),
    AwaitingAnswers(Box<Compilation>),
    AwaitingInstallation(Progress, Reliance),
}

/// An attempt that waits for a thread.
pub struct Job {
    number: u64,
    compilation: Box<Compilation>,
    facts: Facts,
    wanted: Weak<Progress>,
    session: UnboundedSender<Attempt>,
}

/// An attempt that has been made.
pub struct Attempt {
    number: u64,
    compilation: Box<Compilation>,
    reply: Reply,
}

impl Job {
    pub fn run(self) {
        let Self { number, mut compilation, facts, wanted, session } = self;
        if wanted.strong_count() > 0 {
            let reply = compilation.attempt(facts, &wanted);
            // The session may have ended meanwhile.
            let _ = session.send(Attempt { number, compilation, reply });
        }
    }
}

impl Session {
    /// The pool hands each attempt to `attempts`, for `attempted`.
    pub fn open(shared: Arc<Shared>, id: u64, mut hello: Hello, attempts: UnboundedSender<Attempt>) -> Result<Self> {
        let compiler = catching_panics(|| Compiler::new(hello.vm))
            .map_err(|panic| anyhow!("the compiler {panic}"))?
            .map_err(|refusal| anyhow!("the compiler cannot serve this JVM: {refusal}"))?;
        let config = shared.config.clone();
        let cache = Arc::new(FactCache::new(&config, shared.bytecodes.clone(), shared.metrics.invalidations.clone()));
        cache.view().learn(&mut hello.facts);
        let Hello { process_id, vm_version, application, encoded_vm, .. } = hello;
        shared.metrics.sessions_started.inc();
        info!(session = id, process_id, vm_version, application, "session started");
        let info = Arc::new(SessionInfo {
            id,
            process_id,
            vm_version,
            application,
            requests: AtomicU64::new(0),
            last_request: AtomicU64::new(0),
            cache: cache.clone(),
        });
        shared.sessions.lock().insert(id, info.clone());
        let recorder = Recorder::new(shared.recordings.clone(), &config.record, id, encoded_vm);
        let target = Arc::new(Target { config, compiler, cache, recorder });
        let reporter = Reporter { session: id, metrics: shared.metrics.clone() };
        Ok(Self {
            shared,
            info,
            target,
            reporter,
            staleness: Staleness::default(),
            compilations: HashMap::new(),
            attempts,
        })
    }

    pub fn welcome(&self) -> ServerMessage {
        wire::welcome(&self.target.compiler, &self.shared.config)
    }

    pub fn is_idle(&self) -> bool {
        self.compilations.is_empty()
    }

    pub fn is_compiling(&self) -> bool {
        self.compilations.values().any(|stage| matches!(stage, Stage::Compiling(_)))
    }

    /// An error ends the session.
    pub fn receive(&mut self, message: Inbound) -> Result<Option<ServerMessage>> {
        match message {
            Inbound::Request { compilation, request, facts } => return self.request(compilation, request, facts),
            Inbound::Answers { compilation: number, mut facts } => {
                let Some(Stage::AwaitingAnswers(compilation)) = self.compilations.remove(&number) else {
                    bail!("answers came for compilation {number}, which asked nothing");
                };
                compilation.facts.share(&mut facts);
                return Ok(self.submit(number, compilation, facts));
            }
            // A compilation that was refused has been forgotten already.
            Inbound::Finished { compilation, outcome, detail } => {
                if let Some(stage) = self.compilations.remove(&compilation) {
                    self.finish(stage, outcome, &detail);
                }
            }
            Inbound::Update(update) => self.target.cache.update(update),
        }
        Ok(None)
    }

    pub fn attempted(&mut self, Attempt { number, compilation, reply }: Attempt) -> Option<ServerMessage> {
        self.shared.metrics.count_lookups(compilation.facts.take_lookups());
        self.compilations.remove(&number)?;
        Some(self.reply(number, compilation, reply))
    }

    fn request(&mut self, number: u64, request: Request, mut facts: Facts) -> Result<Option<ServerMessage>> {
        ensure!(!self.compilations.contains_key(&number), "compilation {number} was requested twice");
        self.info.last_request.store(self.shared.count_request(), Relaxed);
        let ordinal = self.info.requests.fetch_add(1, Relaxed) + 1;
        let compilation = Box::new(Compilation::new(self.target.clone(), ordinal, request));
        compilation.facts.share(&mut facts);
        let limit = self.shared.config.server.compilations_per_session;
        Ok(if !self.shared.is_ready() {
            self.postpone(number, compilation, "the server is shutting down".into())
        } else if self.compilations.len() >= limit.get() {
            self.postpone(
                number,
                compilation,
                format!("{limit} are under way, which is server.compilations_per_session"),
            )
        } else {
            self.submit(number, compilation, facts)
        })
    }

    fn submit(&mut self, number: u64, compilation: Box<Compilation>, facts: Facts) -> Option<ServerMessage> {
        let progress = Arc::new(compilation.progress.clone());
        let job = Job { number, compilation, facts, wanted: Arc::downgrade(&progress), session: self.attempts.clone() };
        if let Admission::QueueFull(job) = self.shared.pool.submit(self.info.id, job) {
            let detail = format!("{} are queued, which is compiler.queue", self.shared.config.compiler.queue);
            return self.postpone(number, job.compilation, detail);
        }
        self.compilations.insert(number, Stage::Compiling(progress));
        None
    }

    fn postpone(&mut self, number: u64, compilation: Box<Compilation>, detail: String) -> Option<ServerMessage> {
        Some(self.reply(number, compilation, Reply::Refusal(refusal("busy", detail, true))))
    }

    fn reply(&mut self, number: u64, compilation: Box<Compilation>, reply: Reply) -> ServerMessage {
        match &reply {
            Reply::Callback(queries) => {
                self.reporter.callback(&compilation.progress, queries);
                self.compilations.insert(number, Stage::AwaitingAnswers(compilation));
            }
            Reply::Code(code) => {
                let (progress, reliance) = Reliance::of(*compilation, code.assumptions.clone());
                self.compilations.insert(number, Stage::AwaitingInstallation(progress, reliance));
            }
            Reply::Refusal(refusal) => self.reporter.end(&compilation.progress, Ending::Refused(refusal)),
            Reply::Fault(refusal) => self.reporter.end(&compilation.progress, Ending::Failed(refusal)),
        }
        wire::reply(number, reply, &self.target.compiler)
    }

    fn finish(&mut self, stage: Stage, outcome: Outcome, detail: &str) {
        let ending = Ending::Finished { outcome, detail };
        let (progress, reliance) = match stage {
            Stage::Compiling(progress) => return self.reporter.end(&progress, ending),
            Stage::AwaitingAnswers(compilation) => Reliance::of(*compilation, Vec::new()),
            Stage::AwaitingInstallation(progress, reliance) => (progress, reliance),
        };
        self.staleness.judge(reliance, outcome, &self.target.cache);
        self.reporter.end(&progress, ending);
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        for stage in std::mem::take(&mut self.compilations).into_values() {
            self.finish(stage, Outcome::Abandoned, "the session ended");
        }
        self.shared.sessions.lock().remove(&self.info.id);
        info!(session = self.info.id, requests = self.info.requests.load(Relaxed), "session ended");
    }
}
