//! Connects each gRPC stream to a `Session`.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status, Streaming};

use super::connection::Peer;
use super::tls::Certificates;
use crate::recorder::SessionRecorder;
use crate::session::{Session, Shared};
use crate::wire::{self, ServerMessage, ShimMessage};

/// A shim that stops reading stalls its own session once this many replies wait.
const UNSENT_REPLIES: usize = 64;
const HELLO_TIME: Duration = Duration::from_secs(30);

type Replies = mpsc::Sender<Result<ServerMessage, Status>>;

pub struct Sessions {
    pub shared: Arc<Shared>,
    /// None without TLS.
    pub certificates: Option<Arc<Certificates>>,
}

#[tonic::async_trait]
impl wire::Service for Sessions {
    type SessionStream = ReceiverStream<Result<ServerMessage, Status>>;

    async fn session(&self, stream: Request<Streaming<ShimMessage>>) -> Result<Response<Self::SessionStream>, Status> {
        let (replies, outbound) = mpsc::channel(UNSENT_REPLIES);
        let shared = self.shared.clone();
        let certificates = self.certificates.clone();
        let peer = stream.extensions().get::<Peer>().expect("each connection has one").clone();
        tokio::spawn(async move {
            let ending = tokio::select! {
                // The connection may be older than the change that shut its client out.
                biased;
                status = distrusted(certificates.as_deref(), &peer.certificates) => Err(status),
                ending = converse(&shared, stream.into_inner(), &replies) => ending,
            };
            if let Err(status) = ending {
                if let Some(reason) = failure(status.code()) {
                    shared.metrics.sessions_failed.with_label_values(&[reason]).inc();
                    shared.warn_now_and_then("ending a session", &peer.caller.host(), status.message());
                }
                // The shim may have gone.
                let _ = replies.send(Err(status)).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(outbound)))
    }
}

async fn distrusted(certificates: Option<&Certificates>, chain: &[CertificateDer<'static>]) -> Status {
    let Some(certificates) = certificates else { return std::future::pending().await };
    let reason = certificates.distrusted(chain).await;
    Status::unauthenticated(format!("tls.client_ca no longer admits the client's certificate: {reason}"))
}

fn failure(code: Code) -> Option<&'static str> {
    match code {
        Code::Unavailable => None,
        Code::ResourceExhausted => Some("full"),
        Code::FailedPrecondition => Some("unsupported"),
        Code::Unauthenticated => Some("tls"),
        Code::OutOfRange => Some("too_large"),
        _ => Some("malformed"),
    }
}

async fn converse(shared: &Arc<Shared>, mut inbound: Streaming<ShimMessage>, replies: &Replies) -> Result<(), Status> {
    let _seat = shared.seats.try_acquire().map_err(|_| {
        let limit = shared.config.server.max_sessions;
        Status::resource_exhausted(format!("the server has {limit} sessions, which is server.max_sessions"))
    })?;
    let first = timeout(HELLO_TIME, next(&mut inbound)).await;
    let Some(first) = first.map_err(|_| Status::deadline_exceeded("no Hello came"))?? else { return Ok(()) };
    let id = shared.next_session_id();
    let recording = shared.config.record.keeps_compilations();
    let mut recorder = SessionRecorder::new(shared.recordings.as_deref().filter(|_| shared.config.record.sessions), id);
    recorder.add(&first);
    // Each compilation has at most one attempt under way, and a session's compilations are bounded.
    let (pool, mut attempts) = mpsc::unbounded_channel();
    let mut session = wire::hello(first, recording)
        .and_then(|hello| Session::open(shared.clone(), id, hello, pool))
        .map_err(|error| Status::failed_precondition(format!("{error:#}")))?;
    let malformed = |error| Status::invalid_argument(format!("{error:#}"));
    let mut reply = Some(session.welcome());
    loop {
        if let Some(reply) = reply {
            // If the shim has gone, its last messages are still to be read.
            let _ = replies.send(Ok(reply)).await;
        }
        reply = tokio::select! {
            biased;
            Some(attempt) = attempts.recv() => session.attempted(attempt),
            () = shared.draining(), if session.is_idle() => return Err(Status::unavailable("the server is stopping")),
            message = next(&mut inbound) => {
                let Some(message) = message? else { return Ok(()) };
                recorder.add(&message);
                match wire::inbound(message, recording).map_err(malformed)? {
                    Some(message) => session.receive(message).map_err(malformed)?,
                    None => None,
                }
            }
        };
    }
}

/// `None` once the JVM has gone, be it by a broken connection.
async fn next(inbound: &mut Streaming<ShimMessage>) -> Result<Option<ShimMessage>, Status> {
    match inbound.message().await {
        // Only the transport's errors have a source.
        Err(status) if std::error::Error::source(&status).is_some() => Ok(None),
        Err(status) if status.code() == Code::OutOfRange => {
            Err(Status::out_of_range(format!("{}, which is server.max_message_size", status.message())))
        }
        other => other,
    }
}
