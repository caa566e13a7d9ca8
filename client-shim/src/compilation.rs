//! One request, from HotSpot to the server and back. It occupies a compiler thread throughout.

use std::time::{Duration, Instant};

use jitserver_common::ids::MethodId;
use jitserver_proto::v1::shim_message::Message;
use jitserver_proto::v1::{Answers, Callback, Code, Finished, Refusal, Request, compilation_result, finished};
use parking_lot::MutexGuard;

use crate::context::Context;
use crate::facts::{self, RequestFacts};
use crate::failure::Failure;
use crate::id_numbers::FromMessage;
use crate::parking::CompileKey;
use crate::report::Outcome;
use crate::resolver::Resolver;
use crate::session::{Mailbox, ReceiveError, Reply, Session};
use crate::session_state::SessionState;
use crate::vm::{Installation, Task, Thrown, Verdict};
use crate::{check, log};

/// HotSpot repeats a request at once, which a busy server does not need.
const BUSY_PAUSE: Duration = Duration::from_millis(20);
const CODE_CACHE_PAUSE: Duration = Duration::from_secs(10);

/// The ways to end without code.
enum Bailout {
    Failed(Failure),
    Refused(Refusal),
    Skipped,
    Excluded,
    CodeCacheFull,
    TimedOut,
    Disconnected,
    NoServer,
}

impl From<Failure> for Bailout {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Thrown> for Bailout {
    fn from(thrown: Thrown) -> Self {
        Self::Failed(thrown.into())
    }
}

fn malformed(reason: &str) -> Bailout {
    Failure::Malformed(reason.into()).into()
}

pub fn run(context: &'static Context, task: &Task) -> Verdict {
    let method = register(context, task);
    let key = CompileKey { method, is_osr: task.osr_bci.is_some() };
    context.parking.requested(key);
    let mut request_facts = RequestFacts::default();
    request_facts.directive = task.scope.vm().directives.for_root(|| task.method.full_name());
    let result = match context.connection.session() {
        _ if request_facts.directive.is_some_and(|directive| directive.excludes) => Err(Bailout::Excluded),
        Some(session) if facts::is_skipped(task.method, &session.skipped) => Err(Bailout::Skipped),
        Some(session) => {
            Exchange { context, task, session: &session, mailbox: session.open_mailbox(), request_facts }.run(method)
        }
        None => Err(Bailout::NoServer),
    };
    match result {
        Ok(inlined_bytecodes) => {
            tracing::debug!(target: "jitserver", osr_bci = task.osr_bci, "installed {}", task.method.label());
            context.report.lock().count(Outcome::Installed, key.is_osr);
            context.parking.settled(key);
            Verdict::Installed { inlined_bytecodes }
        }
        Err(_) if context.connection.is_closed() => Verdict::Never("the JVM is exiting".into()),
        Err(bailout) => give_up(context, task, key, &bailout),
    }
}

/// Returns the method's id. Whatever becomes of the request, it is the occasion to let go of what has died.
fn register(context: &Context, task: &Task) -> MethodId {
    let mut state = context.session_state.lock();
    if state.ids.catch_up(task.scope, task.redefinitions()) {
        context.parking.retain(|method| state.ids.has(method));
    }
    // Read under the lock, so no later session can have been sent these ids.
    state.report_retired(context.connection.session().as_deref());
    state.ids.name_method(task.method)
}

impl Bailout {
    fn outcome(&self) -> Outcome<'_> {
        Outcome::Refused(match self {
            Self::Failed(Failure::Stale(_)) => return Outcome::Stale,
            Self::Failed(Failure::Malformed(_)) => "malformed",
            Self::Failed(Failure::TooLarge(_)) => "too_large",
            Self::Refused(refusal) => &refusal.reason,
            Self::Skipped | Self::Excluded => "filtered",
            Self::CodeCacheFull => "code_cache_full",
            Self::TimedOut => "timeout",
            Self::Disconnected | Self::NoServer => "no_server",
        })
    }

    fn detail(&self) -> String {
        match self {
            Self::Failed(Failure::Stale(reason) | Failure::Malformed(reason) | Failure::TooLarge(reason)) => {
                reason.clone()
            }
            Self::Refused(refusal) => format!("{}: {}", refusal.reason, refusal.detail),
            Self::Skipped => "the server's filter.skip names it".into(),
            Self::Excluded => "a compiler directive excludes it".into(),
            Self::CodeCacheFull => "the code cache is full".into(),
            Self::TimedOut => "the server did not answer within JITSERVER_TIMEOUT".into(),
            Self::Disconnected => "the session ended".into(),
            Self::NoServer => "there is no server".into(),
        }
    }
}

fn give_up(context: &'static Context, task: &Task, key: CompileKey, bailout: &Bailout) -> Verdict {
    context.report.lock().count(bailout.outcome(), key.is_osr);
    let vm = task.scope.vm();
    let detail = bailout.detail();
    let message = |what: &str| format!("{what} {}: {detail}", task.method.label());
    tracing::debug!(target: "jitserver", osr_bci = task.osr_bci, "{}", message("no code for"));
    match bailout {
        Bailout::Failed(Failure::Malformed(_)) => context.fault("malformed", &message("malformed code or query for")),
        Bailout::Refused(refusal) if refusal.internal_error => {
            context.fault("compiler", &message("the compiler failed on"))
        }
        Bailout::TimedOut => context.fault("timeout", &message("gave up on")),
        Bailout::CodeCacheFull => log::warn_once("code_cache", &message("cannot install")),
        Bailout::Refused(refusal) if refusal.retry => std::thread::sleep(BUSY_PAUSE),
        _ => {}
    }
    match bailout {
        Bailout::NoServer => {
            context.parking.park(vm, key, None);
            // The server may have come back just before that.
            if context.connection.session().is_some() {
                context.parking.resume();
            }
        }
        Bailout::CodeCacheFull => context.parking.park(vm, key, Some(CODE_CACHE_PAUSE)),
        Bailout::TimedOut => context.parking.park(vm, key, Some(context.settings.timeout)),
        Bailout::Failed(Failure::Stale(_)) | Bailout::Disconnected | Bailout::Refused(Refusal { retry: true, .. }) => {
            if !context.parking.count_failure(vm, key) {
                return Verdict::Later(detail);
            }
        }
        Bailout::Failed(_) | Bailout::Refused(_) | Bailout::Skipped | Bailout::Excluded => context.parking.settled(key),
    }
    Verdict::Never(detail)
}

struct Exchange<'a, 's> {
    context: &'static Context,
    task: &'a Task<'s>,
    session: &'a Session,
    mailbox: Mailbox<'a>,
    request_facts: RequestFacts,
}

impl Exchange<'_, '_> {
    /// Returns the size of the bytecode that was inlined.
    fn run(mut self, method: MethodId) -> Result<u32, Bailout> {
        self.request(method)?;
        let result = self.await_code().and_then(|code| self.install(method, code));
        let outcome = match &result {
            Ok(_) => finished::Outcome::Installed,
            Err(Bailout::Failed(Failure::Stale(_))) => finished::Outcome::Stale,
            Err(Bailout::Failed(_) | Bailout::CodeCacheFull) => finished::Outcome::Rejected,
            Err(_) => finished::Outcome::Abandoned,
        };
        let detail = result.as_ref().err().map(Bailout::detail).unwrap_or_default();
        let finished = Finished { compilation: self.mailbox.compilation, outcome: outcome.into(), detail };
        let mut state = self.context.session_state.lock();
        if outcome == finished::Outcome::Stale {
            state.sent.stale_methods.insert(method);
        }
        state.send(self.session, Message::Finished(finished));
        result
    }

    fn lock_state(&self) -> Result<MutexGuard<'static, SessionState>, Bailout> {
        let mut state = self.context.session_state.lock();
        if state.switch_to(self.session) { Ok(state) } else { Err(Bailout::Disconnected) }
    }

    fn request(&mut self, method: MethodId) -> Result<(), Bailout> {
        let task = self.task;
        // The VM makes room for these on demand, and may have none.
        let failed_speculations =
            task.method.failed_speculations().map_err(|thrown| Failure::Stale(thrown.to_string()))?;
        let mut state = self.lock_state()?;
        state.catch_up(task, self.session, self.context.settings.watch_loading)?;
        self.request_facts.resends_all = state.sent.stale_methods.remove(&method);
        let (member_stack_effects, facts) = state.write_facts(task.scope, &mut self.request_facts, |writer| {
            writer.mention_method(task.method)?;
            writer.prefetch_root(method, task.osr_bci)?;
            if task.osr_bci.is_some() { writer.member_stack_effects(method) } else { Ok(Vec::new()) }
        })?;
        let request = Request {
            compilation: self.mailbox.compilation,
            method: method.get(),
            osr_bci: task.osr_bci,
            member_stack_effects,
            failed_speculations,
            forces_inlining: self.request_facts.directive.is_some_and(|directive| directive.forces_inlining()),
            keep_boxes: !task.scope.are_box_caches_ready()?,
            keep_locals: task.keeps_locals(),
            exceptions_watched: task.exceptions_watched(),
            facts,
        };
        state.send(self.session, Message::Request(request));
        Ok(())
    }

    fn await_code(&mut self) -> Result<Code, Bailout> {
        let deadline = Instant::now() + self.context.settings.timeout;
        loop {
            let reply = self.context.connection.receive(&mut self.mailbox, deadline).map_err(|error| match error {
                ReceiveError::TimedOut => Bailout::TimedOut,
                ReceiveError::Disconnected => Bailout::Disconnected,
            })?;
            self.context.report.lock().round_trips += 1;
            match reply {
                Reply::Callback(callback) => self.answer(callback)?,
                Reply::Result(result) => match result.result {
                    Some(compilation_result::Result::Code(code)) => return Ok(code),
                    Some(compilation_result::Result::Refusal(refusal)) => return Err(Bailout::Refused(refusal)),
                    None => return Err(malformed("the result is of an unknown kind")),
                },
                Reply::Welcome(_) => return Err(malformed("a second welcome came")),
            }
        }
    }

    fn answer(&mut self, callback: Callback) -> Result<(), Bailout> {
        let queries: Option<Vec<_>> = callback.queries.into_iter().map(|query| query.query).collect();
        let queries = queries.ok_or_else(|| malformed("a query is of an unknown kind"))?;
        let mut report = self.context.report.lock();
        for query in &queries {
            *report.callbacks.entry(facts::kind_of(query)).or_default() += 1;
        }
        drop(report);
        let mut state = self.lock_state()?;
        let ((), facts) =
            state.write_facts(self.task.scope, &mut self.request_facts, |writer| writer.answer(&queries))?;
        state.send(self.session, Message::Answers(Answers { compilation: self.mailbox.compilation, facts }));
        Ok(())
    }

    fn install(&self, method: MethodId, code: Code) -> Result<u32, Bailout> {
        let mut state = self.lock_state()?;
        let stubs = state.stubs(self.task.scope, self.session)?.ok_or(Bailout::CodeCacheFull)?;
        let mut resolver = Resolver::new(self.task.scope, &mut state.ids, &stubs);
        let checked = check::method(&mut resolver, method, self.task.osr_bci.is_some(), &code, stubs.len())?;
        let referents = resolver.referents;
        for field in &code.constant_fields {
            facts::confirm(self.task.scope, &mut state.ids, field)?;
        }
        drop(state);
        match self.task.install(&checked, &referents)? {
            Installation::Installed => {
                let inlined = code.methods[1..].iter().map(|&id| referents.methods[&MethodId::checked(id)]);
                Ok(inlined.map(|method| method.code_size()).sum())
            }
            Installation::Stale(reason) => Err(Failure::Stale(reason).into()),
            Installation::TooLarge => {
                Err(Failure::TooLarge("it exceeds -XX:JVMCINMethodSizeLimit, or a table of the VM".into()).into())
            }
            Installation::CodeCacheFull => Err(Bailout::CodeCacheFull),
        }
    }
}
