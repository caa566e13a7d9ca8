//! The HTTP server behind both the gRPC port and the admin port.

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::mpsc;
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tonic::service::Routes;
use tonic::transport::Server;

use super::connection::Connection;
use super::listener::Listener;
use crate::session::Shared;

const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

/// Holds the port open until it is dropped.
pub async fn accept(listener: Listener, accepted: mpsc::Sender<Connection>, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok(connection) => _ = accepted.send(connection).await,
            Err(error) => {
                // Out of file descriptors, most likely, and trying again at once would spin.
                shared.warn_now_and_then("cannot accept a connection", "", &error.to_string());
                tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
            }
        }
    }
}

/// Once `stopping` is ready or no more connections can come, it waits for those that are open.
pub async fn serve(
    mut server: Server,
    routes: Routes,
    connections: mpsc::Receiver<Connection>,
    stopping: Pin<Box<dyn Future<Output = ()> + Send>>,
) -> Result<()> {
    let connections = ReceiverStream::new(connections).map(Ok::<_, Infallible>);
    Ok(server.add_routes(routes).serve_with_incoming_shutdown(connections, stopping).await?)
}
