//! One request, from HotSpot to the server and back. It occupies a compiler thread throughout.

use std::time::{Duration, Instant};

use jitserver_proto::v1::shim_message::Message;
use jitserver_proto::v1::{Answers, Callback, Code, Finished, Refusal, Request, compilation_result, finished};
use parking_lot::MutexGuard;

use crate::books::Books;
use crate::check::resolver::Resolver;
use crate::connection::{Mailbox, Reply, Session, Silence};
use crate::facts::{self, Passing};
use crate::failure::Failure;
use crate::parking::Subject;
use crate::report::Outcome;
use crate::shim::Shim;
use crate::vm::{Installation, Task, Thrown, Verdict};
use crate::{check, log};

/// HotSpot repeats a request at once, which a busy server does not need.
const BUSY_PAUSE: Duration = Duration::from_millis(20);
const CODE_CACHE_PAUSE: Duration = Duration::from_secs(10);

/// The ways to end without code.
enum Setback {
    Failed(Failure),
    Refused(Refusal),
    Skipped,
    Excluded,
    CodeCacheFull,
    TimedOut,
    Disconnected,
    NoServer,
}

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<Thrown> for Setback {
    fn from(thrown: Thrown) -> Self {
        Self::Failed(thrown.into())
    }
}

fn malformed(reason: &str) -> Setback {
    Failure::Malformed(reason.into()).into()
}

pub fn run(shim: &'static Shim, task: &Task) -> Verdict {
    let method = register(shim, task);
    let subject = Subject { method, is_osr: task.osr_bci.is_some() };
    shim.parking.requested(subject);
    let mut passing = Passing::default();
    passing.directive = task.scope.vm().directives.for_root(|| task.method.full_name());
    let result = match shim.connection.session() {
        _ if passing.directive.is_some_and(|directive| directive.excludes) => Err(Setback::Excluded),
        Some(session) if facts::is_skipped(task.method, &session.skipped) => Err(Setback::Skipped),
        Some(session) => {
            Exchange { shim, task, session: &session, mailbox: session.open_mailbox(), passing }.run(method)
        }
        None => Err(Setback::NoServer),
    };
    match result {
        Ok(inlined_bytecodes) => {
            tracing::debug!(target: "jitserver", osr_bci = task.osr_bci, "installed {}", task.method.label());
            shim.report.lock().count(Outcome::Installed, subject.is_osr);
            shim.parking.settled(subject);
            Verdict::Installed { inlined_bytecodes }
        }
        Err(_) if shim.connection.is_closed() => Verdict::Never("the JVM is exiting".into()),
        Err(setback) => give_up(shim, task, subject, &setback),
    }
}

/// Returns the method's id. Whatever becomes of the request, it is the occasion to let go of what has died.
fn register(shim: &Shim, task: &Task) -> u32 {
    let mut books = shim.books.lock();
    if books.ids.catch_up(task.scope, task.redefinitions()) {
        shim.parking.retain(|method| books.ids.has_method(method));
    }
    // Read under the lock, so no later session can have been told of these ids.
    books.report_deaths(shim.connection.session().as_deref());
    books.ids.name_method(task.method)
}

impl Setback {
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

fn give_up(shim: &'static Shim, task: &Task, subject: Subject, setback: &Setback) -> Verdict {
    shim.report.lock().count(setback.outcome(), subject.is_osr);
    let (vm, detail) = (task.scope.vm(), setback.detail());
    let message = |what: &str| format!("{what} {}: {detail}", task.method.label());
    tracing::debug!(target: "jitserver", osr_bci = task.osr_bci, "{}", message("no code for"));
    match setback {
        Setback::Failed(Failure::Malformed(_)) => shim.fault("malformed", &message("malformed code or query for")),
        Setback::Refused(refusal) if refusal.internal_error => {
            shim.fault("compiler", &message("the compiler failed on"))
        }
        Setback::TimedOut => shim.fault("timeout", &message("gave up on")),
        Setback::CodeCacheFull => log::warn_once("code_cache", &message("cannot install")),
        Setback::Refused(refusal) if refusal.retry => std::thread::sleep(BUSY_PAUSE),
        _ => {}
    }
    match setback {
        Setback::NoServer => {
            shim.parking.park(shim, vm, subject, None);
            // The server may have come back just before that.
            if shim.connection.session().is_some() {
                shim.parking.resume();
            }
        }
        Setback::CodeCacheFull => shim.parking.park(shim, vm, subject, Some(CODE_CACHE_PAUSE)),
        Setback::TimedOut => shim.parking.park(shim, vm, subject, Some(shim.settings.timeout)),
        Setback::Failed(Failure::Stale(_)) | Setback::Disconnected | Setback::Refused(Refusal { retry: true, .. }) => {
            if !shim.parking.set_back(shim, vm, subject) {
                return Verdict::Later(detail);
            }
        }
        Setback::Failed(_) | Setback::Refused(_) | Setback::Skipped | Setback::Excluded => {
            shim.parking.settled(subject)
        }
    }
    Verdict::Never(detail)
}

struct Exchange<'a, 's> {
    shim: &'static Shim,
    task: &'a Task<'s>,
    session: &'a Session,
    mailbox: Mailbox<'a>,
    passing: Passing,
}

impl Exchange<'_, '_> {
    /// Returns the size of the bytecode that was inlined.
    fn run(mut self, method: u32) -> Result<u32, Setback> {
        self.request(method)?;
        let result = self.await_code().and_then(|code| self.install(method, code));
        let outcome = match &result {
            Ok(_) => finished::Outcome::Installed,
            Err(Setback::Failed(Failure::Stale(_))) => finished::Outcome::Stale,
            Err(Setback::Failed(_) | Setback::CodeCacheFull) => finished::Outcome::Rejected,
            Err(_) => finished::Outcome::Abandoned,
        };
        let detail = result.as_ref().err().map(Setback::detail).unwrap_or_default();
        let finished = Finished { compilation: self.mailbox.compilation, outcome: outcome.into(), detail };
        let mut books = self.shim.books.lock();
        if outcome == finished::Outcome::Stale {
            books.told.stale_methods.insert(method);
        }
        books.send(self.session, Message::Finished(finished));
        result
    }

    fn books(&self) -> Result<MutexGuard<'static, Books>, Setback> {
        let mut books = self.shim.books.lock();
        if books.turn_to(self.session) { Ok(books) } else { Err(Setback::Disconnected) }
    }

    fn request(&mut self, method: u32) -> Result<(), Setback> {
        let (task, budget) = (self.task, self.session.welcome.prefetch_methods);
        // The VM makes room for these on demand, and may have none.
        let failed_speculations =
            task.method.failed_speculations().map_err(|thrown| Failure::Stale(thrown.to_string()))?;
        let mut books = self.books()?;
        books.catch_up(task, self.session, self.shim.settings.watch_loading)?;
        self.passing.starts_afresh = books.told.stale_methods.remove(&method);
        let (member_stack_effects, facts) = books.tell(task.scope, &mut self.passing, |teller| {
            teller.mention_method(task.method)?;
            teller.introduce(method, task.osr_bci, budget)?;
            task.osr_bci.map_or(Ok(Vec::new()), |_| teller.member_stack_effects(method))
        })?;
        let request = Request {
            compilation: self.mailbox.compilation,
            method,
            osr_bci: task.osr_bci,
            member_stack_effects,
            failed_speculations,
            forces_inlining: self.passing.directive.is_some_and(|directive| directive.forces_inlining()),
            keep_boxes: !task.scope.are_box_caches_ready()?,
            keep_locals: task.keeps_locals(),
            exceptions_watched: task.exceptions_watched(),
            facts,
        };
        books.send(self.session, Message::Request(request));
        Ok(())
    }

    fn await_code(&mut self) -> Result<Code, Setback> {
        let deadline = Instant::now() + self.shim.settings.timeout;
        loop {
            let reply = self.shim.connection.receive(&mut self.mailbox, deadline).map_err(|silence| match silence {
                Silence::TimedOut => Setback::TimedOut,
                Silence::Disconnected => Setback::Disconnected,
            })?;
            self.shim.report.lock().round_trips += 1;
            match reply {
                Reply::Callback(callback) => self.answer(callback)?,
                Reply::Result(result) => match result.result {
                    Some(compilation_result::Result::Code(code)) => return Ok(code),
                    Some(compilation_result::Result::Refusal(refusal)) => return Err(Setback::Refused(refusal)),
                    None => return Err(malformed("the result is of an unknown kind")),
                },
                Reply::Welcome(_) => return Err(malformed("a second welcome came")),
            }
        }
    }

    fn answer(&mut self, callback: Callback) -> Result<(), Setback> {
        let queries: Option<Vec<_>> = callback.queries.into_iter().map(|query| query.query).collect();
        let queries = queries.ok_or_else(|| malformed("a query is of an unknown kind"))?;
        let mut report = self.shim.report.lock();
        queries.iter().for_each(|query| *report.callbacks.entry(facts::kind_of(query)).or_default() += 1);
        drop(report);
        let (mut books, budget) = (self.books()?, self.session.welcome.prefetch_methods);
        let ((), facts) = books.tell(self.task.scope, &mut self.passing, |teller| teller.answer(&queries, budget))?;
        books.send(self.session, Message::Answers(Answers { compilation: self.mailbox.compilation, facts }));
        Ok(())
    }

    fn install(&self, method: u32, mut code: Code) -> Result<u32, Setback> {
        let mut books = self.books()?;
        let stubs = books.stubs(self.task.scope, self.session)?.ok_or(Setback::CodeCacheFull)?;
        let mut resolver = Resolver::new(self.task.scope, &mut books.ids, &stubs);
        check::method(&mut resolver, method, self.task.osr_bci.is_some(), &code, stubs.len())?;
        let referents = resolver.referents;
        code.constant_fields.iter().try_for_each(|field| facts::confirm(self.task.scope, &mut books.ids, field))?;
        drop(books);
        match self.task.install(&mut code, &referents)? {
            Installation::Installed => Ok(code.methods[1..].iter().map(|id| referents.methods[id].code_size()).sum()),
            Installation::Stale(reason) => Err(Failure::Stale(reason).into()),
            Installation::TooLarge => {
                Err(Failure::TooLarge("it exceeds -XX:JVMCINMethodSizeLimit, or a table of the VM".into()).into())
            }
            Installation::CodeCacheFull => Err(Setback::CodeCacheFull),
        }
    }
}
