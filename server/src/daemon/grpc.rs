//! Connects each gRPC stream to a `Session`.

use std::sync::Arc;

use tokio::net::{TcpListener, UnixListener};
use tokio::sync::mpsc;
use tokio_stream::wrappers::{ReceiverStream, UnixListenerStream};
use tonic::transport::server::{Router, TcpIncoming};
use tonic::transport::{Error, Server};
use tonic::{Code, Request, Response, Status, Streaming};
use tracing::warn;

use super::Shared;
use crate::session::Session;
use crate::wire::{self, ServerMessage, ShimMessage};

/// A shim that stops reading stalls its own session once this many replies wait.
const UNSENT_REPLIES: usize = 64;

type Replies = mpsc::Sender<Result<ServerMessage, Status>>;

pub async fn serve_tcp(listener: TcpListener, shared: Arc<Shared>) -> Result<(), Error> {
    let connections = TcpIncoming::from(listener).with_nodelay(Some(true));
    router(&shared).serve_with_incoming_shutdown(connections, shared.draining()).await
}

pub async fn serve_unix(listener: UnixListener, shared: Arc<Shared>) -> Result<(), Error> {
    router(&shared).serve_with_incoming_shutdown(UnixListenerStream::new(listener), shared.draining()).await
}

fn router(shared: &Arc<Shared>) -> Router {
    let limit = shared.config.server.max_message_size.as_u64() as usize;
    Server::builder().add_service(wire::ServiceServer::new(Sessions(shared.clone())).max_decoding_message_size(limit))
}

struct Sessions(Arc<Shared>);

#[tonic::async_trait]
impl wire::Service for Sessions {
    type SessionStream = ReceiverStream<Result<ServerMessage, Status>>;

    async fn session(&self, stream: Request<Streaming<ShimMessage>>) -> Result<Response<Self::SessionStream>, Status> {
        let (replies, outbound) = mpsc::channel(UNSENT_REPLIES);
        let shared = self.0.clone();
        tokio::spawn(async move {
            if let Err(status) = converse(shared, stream.into_inner(), &replies).await {
                if status.code() != Code::Unavailable {
                    warn!(reason = status.message(), "ending a session");
                }
                // The shim may have gone.
                let _ = replies.send(Err(status)).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(outbound)))
    }
}

async fn converse(shared: Arc<Shared>, mut inbound: Streaming<ShimMessage>, replies: &Replies) -> Result<(), Status> {
    let recording = shared.config.record.dir.is_some();
    let Some(first) = next(&mut inbound).await? else { return Ok(()) };
    // Each compilation has at most one attempt under way, and a session's compilations are bounded.
    let (pool, mut attempts) = mpsc::unbounded_channel();
    let mut session = wire::hello(first, recording)
        .and_then(|hello| Session::open(shared.clone(), hello, pool))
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
            message = next(&mut inbound) => {
                let Some(message) = message? else { return Ok(()) };
                match wire::inbound(message, recording).map_err(malformed)? {
                    Some(message) => session.receive(message).map_err(malformed)?,
                    None => None,
                }
            }
            () = shared.draining(), if session.is_idle() => return Err(Status::unavailable("the server is stopping")),
        };
    }
}

/// `None` once the JVM has gone, be it by a broken connection.
async fn next(inbound: &mut Streaming<ShimMessage>) -> Result<Option<ShimMessage>, Status> {
    match inbound.message().await {
        // Only the transport's errors have a source.
        Err(status) if std::error::Error::source(&status).is_some() => Ok(None),
        other => other,
    }
}
