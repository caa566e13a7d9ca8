//! Keeps a session open, and opens another when one ends.

mod codec;
mod driver;
mod endpoint;

use std::error::Error;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use codec::SessionCodec;
use driver::Driver;
use jitserver_common::certificates;
use jitserver_proto::PROTOCOL_VERSION;
use jitserver_proto::v1::{Hello, ServerMessage, Welcome, shim_message};
use tokio::sync::watch;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::codegen::http::uri::PathAndQuery;
use tonic::{Code, Request, Status, Streaming};

use crate::isa;
use crate::session::{self, BYTES_RECEIVED, BYTES_SENT, Mailbox, ReceiveError, Reply, Session};
use crate::settings::Settings;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The second session in a row to end sooner than this counts as a failed attempt.
const SHORTEST_SESSION: Duration = Duration::from_secs(1);
/// How long the JVM's exit waits for the last messages to leave.
const CLOSE_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// With these a server says that it objects to what we sent.
const COMPLAINTS: [Code; 4] =
    [Code::InvalidArgument, Code::OutOfRange, Code::ResourceExhausted, Code::FailedPrecondition];

#[derive(Clone, Default)]
enum State {
    /// Requests wait: this is the first attempt since the start or since a session ended.
    #[default]
    Connecting,
    Open(Arc<Session>),
    Down,
    /// The JVM is exiting.
    Closing,
    Closed,
}

#[derive(Default)]
pub struct Connection {
    state: watch::Sender<State>,
    driver: OnceLock<&'static Driver>,
}

pub enum Event {
    Connected,
    /// The first failed attempt of an outage, and each that met a stranger.
    Failed(Problem),
}

/// Why there is no session.
pub enum Problem {
    Unreachable(String),
    /// The socket is another user's.
    Stranger(String),
}

impl From<String> for Problem {
    fn from(reason: String) -> Self {
        Self::Unreachable(reason)
    }
}

type Inbound = Streaming<(ServerMessage, usize)>;

/// An error and its causes, without the repetitions that transport errors are full of.
fn explain(error: &(dyn Error + 'static)) -> String {
    let mut parts: Vec<String> = Vec::new();
    for cause in std::iter::successors(Some(error), |&error| error.source()) {
        let text = cause.downcast_ref::<Status>().map_or_else(|| cause.to_string(), |status| status.message().into());
        if !text.is_empty() && text != "transport error" && !parts.iter().any(|part| part.contains(&text)) {
            parts.push(text);
        }
    }
    let explanation = if parts.is_empty() { error.to_string() } else { parts.join(": ") };
    match certificates::remedy(&explanation) {
        Some(remedy) => format!("{explanation}; {remedy}"),
        None => explanation,
    }
}

impl Connection {
    pub fn start(&'static self, settings: &'static Settings, hello: Hello, notify: fn(Event)) {
        let hello = session::encode(shim_message::Message::Hello(hello));
        match Driver::start(async move { self.maintain(settings, &hello, notify).await }) {
            Ok(driver) => _ = self.driver.set(driver),
            Err(error) => {
                self.set(State::Down);
                notify(Event::Failed(format!("the shim cannot start its thread: {error}").into()));
            }
        }
    }

    fn wait_while(&self, patience: Duration, condition: fn(&State) -> bool) {
        if condition(&self.state.borrow())
            && let Some(driver) = self.driver.get()
        {
            let mut states = self.state.subscribe();
            driver.wait(Instant::now() + patience, async { drop(states.wait_for(|state| !condition(state)).await) });
        }
    }

    /// None during an outage.
    pub fn session(&self) -> Option<Arc<Session>> {
        self.wait_while(2 * HANDSHAKE_TIMEOUT, |state| matches!(state, State::Connecting));
        if let State::Open(session) = &*self.state.borrow() { Some(session.clone()) } else { None }
    }

    pub fn receive(&self, mailbox: &mut Mailbox, deadline: Instant) -> Result<Reply, ReceiveError> {
        let driver = self.driver.get().expect("there is no session without it");
        driver.wait(deadline, mailbox.replies.recv()).ok_or(ReceiveError::TimedOut)?.ok_or(ReceiveError::Disconnected)
    }

    pub fn is_closed(&self) -> bool {
        matches!(*self.state.borrow(), State::Closing | State::Closed)
    }

    pub fn close(&self) {
        if let State::Open(session) = self.state.send_replace(State::Closing) {
            session.hang_up();
            self.wait_while(CLOSE_TIMEOUT, |state| matches!(state, State::Closing));
        }
    }

    /// False if the JVM is exiting.
    fn set(&self, new: State) -> bool {
        let mut goes_on = false;
        self.state.send_modify(|state| {
            goes_on = !matches!(state, State::Closing | State::Closed);
            *state = if goes_on { new } else { State::Closed };
        });
        goes_on
    }

    async fn maintain(&self, settings: &Settings, hello: &[u8], notify: fn(Event)) {
        let mut pause = FIRST_PAUSE;
        let mut in_outage = false;
        let mut last_was_short = false;
        for serial in 1.. {
            let attempt = tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake(settings, hello, serial)).await;
            let problem = match attempt {
                Err(_) => format!("no answer within {HANDSHAKE_TIMEOUT:?}").into(),
                Ok(Err(problem)) => problem,
                Ok(Ok((session, inbound))) => {
                    let start = Instant::now();
                    if !self.set(State::Open(session.clone())) {
                        return;
                    }
                    notify(Event::Connected);
                    let status = receive(&session, inbound).await;
                    let is_short = start.elapsed() < SHORTEST_SESSION;
                    let is_flapping = last_was_short && is_short;
                    last_was_short = is_short;
                    // Proxies cut streams and servers drain, which deserves no warning if the next attempt works.
                    let is_routine = !is_flapping && !COMPLAINTS.contains(&status.code());
                    let goes_on = self.set(if is_routine { State::Connecting } else { State::Down });
                    session.end();
                    let problem = explain(&status);
                    tracing::debug!(target: "jitserver", "the session ended: {problem}");
                    if !is_short {
                        pause = FIRST_PAUSE;
                        in_outage = false;
                    }
                    if goes_on && is_routine {
                        continue;
                    }
                    problem.into()
                }
            };
            if !self.set(State::Down) {
                return;
            }
            if !in_outage || matches!(problem, Problem::Stranger(_)) {
                notify(Event::Failed(problem));
            }
            in_outage = true;
            // With jitter, or a restarted server would meet all its clients at once.
            tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

async fn handshake(settings: &Settings, hello: &[u8], serial: u64) -> Result<(Arc<Session>, Inbound), Problem> {
    let channel = endpoint::connect(settings).await?;
    let mut client = tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    client.ready().await.map_err(|error| explain(&error))?;

    let (outbox, queue) = tokio::sync::mpsc::unbounded_channel();
    let messages = tokio_stream::once(Some(hello.to_vec())).chain(UnboundedReceiverStream::new(queue));
    let messages = messages.map_while(|message| {
        let bytes = message?;
        BYTES_SENT.fetch_add(bytes.len() as u64, Relaxed);
        Some(bytes)
    });
    let path = PathAndQuery::from_static("/jitserver.v1.Compiler/Session");
    let response = client.streaming(Request::new(messages), path, SessionCodec).await;
    let mut inbound = response.map_err(|status| explain(&status))?.into_inner();
    let Some(Reply::Welcome(welcome)) = next(&mut inbound).await.map_err(|status| explain(&status))? else {
        return Err(Problem::Unreachable("its first message was no welcome".into()));
    };
    check_welcome(&welcome)?;
    Ok((Arc::new(Session::new(serial, welcome, outbox)?), inbound))
}

fn check_welcome(welcome: &Welcome) -> Result<(), String> {
    if welcome.protocol_version != PROTOCOL_VERSION {
        return Err(format!("it speaks protocol {}, and this shim {PROTOCOL_VERSION}", welcome.protocol_version));
    }
    // By number: the accessor takes an architecture that it does not know for the first.
    if welcome.architecture != i32::from(isa::ARCHITECTURE) {
        return Err("it compiles for another processor architecture than this JVM's".into());
    }
    Ok(())
}

/// None for a message of a later protocol.
async fn next(inbound: &mut Inbound) -> Result<Option<Reply>, Status> {
    let (message, size) = inbound.message().await?.ok_or_else(|| Status::unavailable("it closed the stream"))?;
    BYTES_RECEIVED.fetch_add(size as u64, Relaxed);
    Ok(message.message)
}

/// Returns why the session ended.
async fn receive(session: &Session, mut inbound: Inbound) -> Status {
    loop {
        match next(&mut inbound).await {
            Ok(Some(reply)) => session.deliver(reply),
            Ok(None) => {}
            Err(status) => return status,
        }
    }
}
