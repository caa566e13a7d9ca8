//! One method's way through the compiler: attempts, with a callback between each and the next.

use std::sync::{Arc, Weak};
use std::time::Duration;

use jitserver_common::pattern::MethodPattern;
use jitserver_compiler::code::Code;
use jitserver_compiler::facts::{Fact, Frontend, Query};
use jitserver_compiler::{Compiler, Failure, Options, Refusal, Request};

use crate::cache::FactCache;
use crate::config::Config;
use crate::frontend::{MethodName, PinnedFacts};
use crate::guard::{catching_panics, cpu_time, with_cpu_time};
use crate::model::{FILTERED, Facts, Progress};
use crate::recorder::Recorder;
use crate::wire::Reply;

/// What all compilations for one JVM have in common.
pub struct Target {
    pub config: Arc<Config>,
    pub compiler: Compiler,
    pub cache: Arc<FactCache>,
    pub recorder: Option<Recorder>,
}

pub struct Compilation {
    target: Arc<Target>,
    pub request: Request,
    pub facts: PinnedFacts,
    /// The queries of the latest callback, and all that the shim has left unanswered.
    asked: Vec<Query>,
    pub progress: Progress,
}

pub fn refusal(reason: &'static str, detail: impl Into<String>, retry: bool) -> Refusal {
    Refusal { reason, detail: detail.into(), retry }
}

impl Compilation {
    pub fn new(target: Arc<Target>, ordinal: u64, request: Request) -> Self {
        let facts = PinnedFacts::over(target.cache.view());
        let progress = Progress { ordinal, osr_bci: request.osr_bci, ..Progress::default() };
        Self { target, request, facts, asked: Vec::new(), progress }
    }

    /// Runs the compiler once, with the facts of the request or of the answers to the latest callback.
    pub fn attempt(&mut self, facts: Facts, wanted: &Weak<Progress>) -> Reply {
        self.facts.offer(facts);
        self.asked.retain(|query| !self.facts.holds(query));
        let (result, cpu) = with_cpu_time(|| catching_panics(|| self.compile(wanted)));
        self.progress.cpu += cpu;
        let reply = match result {
            Ok(Ok(code)) => {
                self.progress.code_bytes = code.machine_code.len();
                self.progress.inlined_methods = code.methods.len().saturating_sub(1);
                Reply::Code(code)
            }
            Ok(Err(Failure::Missing(queries))) => self.ask(queries),
            Ok(Err(Failure::Refused(refusal))) => Reply::Refusal(refusal),
            Ok(Err(Failure::Interrupted)) => {
                let limit = self.target.config.compiler.time_limit;
                let detail = format!("it has taken more than {limit:?} of CPU, which is compiler.time_limit");
                Reply::Refusal(refusal("too_slow", detail, false))
            }
            Err(panic) => Reply::Fault(refusal("panic", panic, false)),
        };
        if let Some(recorder) = self.target.recorder.as_ref().filter(|_| wanted.strong_count() > 0) {
            recorder.consider(&self.progress, &self.request, &self.facts, &reply);
        }
        reply
    }

    fn compile(&mut self, wanted: &Weak<Progress>) -> Result<Code, Failure> {
        let Config { compiler: settings, filter, .. } = &*self.target.config;
        let Progress { method, ordinal, callbacks, cpu, .. } = &mut self.progress;
        if method.is_empty() {
            match self.facts.method_name(self.request.method) {
                MethodName::Known(name) => *method = name,
                MethodName::Needs(query) => return Err(Failure::Missing(vec![query])),
            }
        }
        if !filter.admits(method, *ordinal) {
            return Err(Failure::Refused(refusal(FILTERED, "the server's filter settings exclude it", false)));
        }
        assert!(!MethodPattern::any_matches(&filter.panic, method), "filter.panic names {method}");
        let do_without_optional_facts = *callbacks >= settings.optional_rounds || !self.asked.is_empty();
        let options = Options { do_without_optional_facts, ..settings.options() };
        let deadline = cpu_time().saturating_add(settings.time_limit.saturating_sub(*cpu));
        self.target.compiler.compile(&self.request, &Watched { facts: &self.facts, deadline, wanted }, &options, None)
    }

    fn ask(&mut self, mut queries: Vec<Query>) -> Reply {
        let limit = self.target.config.compiler.max_rounds;
        if self.progress.callbacks >= limit {
            let detail = format!("facts are still missing after {limit} callbacks, which is compiler.max_rounds");
            return Reply::Refusal(refusal("too_many_rounds", detail, false));
        }
        if let Some(query) = self.asked.iter().find(|query| queries.contains(query)) {
            return Reply::Fault(refusal("unanswered", format!("the shim left {query:?} unanswered"), false));
        }
        queries.sort_unstable();
        queries.dedup();
        self.progress.callbacks += 1;
        self.asked.extend(&queries);
        Reply::Callback(queries)
    }
}

/// Interrupts a compilation that is past its time, or that nobody waits for any more.
struct Watched<'a> {
    facts: &'a PinnedFacts,
    /// By this thread's CPU clock.
    deadline: Duration,
    wanted: &'a Weak<Progress>,
}

impl Frontend for Watched<'_> {
    fn fact(&self, query: &Query) -> Option<Fact> {
        self.facts.fact(query)
    }

    fn interrupts(&self) -> bool {
        self.wanted.strong_count() == 0 || cpu_time() > self.deadline
    }
}
