//! The gRPC port: its connections, and its services.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_stream::Stream;
use tokio_stream::wrappers::{ReceiverStream, UnixListenerStream};
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::Connected;
use tonic_health::ServingStatus;

use super::admin;
use super::conversation::Sessions;
use super::listener::Listener;
use super::tls::{self, Certificates};
use crate::session::Shared;
use crate::wire;

pub async fn serve(listener: Listener, certificates: Option<Arc<Certificates>>, shared: Arc<Shared>) -> Result<()> {
    let sessions = Sessions { shared: shared.clone(), certificates: certificates.clone() };
    let listener = match listener {
        Listener::Tcp(listener) => listener,
        Listener::Unix(listener) => {
            // So `jitserver status` finds a user's own server, whoever has the admin port.
            let admin = Some(admin::routes(shared.clone()));
            return serve_connections(UnixListenerStream::new(listener), admin, sessions).await;
        }
    };
    let (accepted, connections) = mpsc::channel(1);
    tokio::spawn(accept(listener, accepted, shared.clone()));
    match certificates {
        Some(certificates) => serve_connections(tls::secure(connections, certificates, shared), None, sessions).await,
        None => serve_connections(ReceiverStream::new(connections), None, sessions).await,
    }
}

/// Closes the port as soon as the server stops, so that new clients are refused at once and go elsewhere.
async fn accept(listener: TcpListener, accepted: mpsc::Sender<io::Result<TcpStream>>, shared: Arc<Shared>) {
    loop {
        let connection = tokio::select! {
            connection = listener.accept() => connection,
            () = shared.draining() => return,
        };
        match connection.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => _ = accepted.send(Ok(stream)).await,
            Err(error) => {
                // Out of file descriptors, most likely, and trying again at once would spin.
                shared.warn_now_and_then("cannot accept a connection", "", &error.to_string());
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn serve_connections<Io>(
    connections: impl Stream<Item = io::Result<Io>>,
    admin: Option<axum::Router>,
    sessions: Sessions,
) -> Result<()>
where
    Io: AsyncRead + AsyncWrite + Connected + Unpin + Send + 'static,
{
    let shared = sessions.shared.clone();
    let settings = &shared.config.server;
    let (health, health_service) = tonic_health::server::health_reporter();
    let set_health = async |status| {
        for service in ["", wire::ServiceServer::<Sessions>::NAME] {
            health.set_service_status(service, status).await;
        }
    };
    set_health(ServingStatus::Serving).await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let sessions = wire::ServiceServer::new(sessions);
    let mut routes = Routes::new(sessions.max_decoding_message_size(settings.max_message_size.as_u64() as usize))
        .add_service(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    let mut server = Server::builder()
        .accept_http1(admin.is_some())
        .http2_keepalive_interval(Some(settings.keepalive))
        .http2_keepalive_timeout(Some(settings.keepalive));
    if let Some(admin) = admin {
        routes = routes.into_axum_router().merge(admin).into();
    }
    let router = server.add_routes(routes);
    let stopping = async {
        shared.draining().await;
        set_health(ServingStatus::NotServing).await;
    };
    Ok(router.serve_with_incoming_shutdown(connections, stopping).await?)
}
