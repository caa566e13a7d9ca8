//! The gRPC port: its connections, and its services.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::mpsc;
use tonic::server::NamedService;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use super::conversation::Sessions;
use super::listener::Listener;
use super::tls::{self, Certificates};
use super::{admin, http};
use crate::session::Shared;
use crate::wire;

pub async fn serve(listener: Listener, certificates: Option<Arc<Certificates>>, shared: Arc<Shared>) -> Result<()> {
    let settings = &shared.config.server;
    let (health, health_service) = tonic_health::server::health_reporter();
    set_health(&health, ServingStatus::Serving).await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(wire::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let sessions = wire::ServiceServer::new(Sessions { shared: shared.clone(), certificates: certificates.clone() });
    let mut routes = Routes::new(sessions.max_decoding_message_size(settings.max_message_size.as_u64() as usize))
        .add_service(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?);
    // So `jitserver status` finds a user's own server, whoever has the admin port.
    let has_admin_routes = matches!(listener, Listener::Unix(_));
    if has_admin_routes {
        routes = routes.into_axum_router().merge(admin::routes(shared.clone())).into();
    }
    let server = Server::builder()
        .accept_http1(has_admin_routes)
        .http2_keepalive_interval(Some(settings.keepalive))
        .http2_keepalive_timeout(Some(settings.keepalive));

    let (accepted, mut connections) = mpsc::channel(1);
    let accepting = tokio::spawn(http::accept(listener, accepted, shared.clone()));
    if let Some(certificates) = certificates {
        connections = tls::secure(connections, certificates, shared.clone());
    }
    let stopping = async move {
        shared.draining().await;
        set_health(&health, ServingStatus::NotServing).await;
        // This closes the port, so that new clients are refused at once and go elsewhere.
        accepting.abort();
    };
    http::serve(server, routes, connections, Box::pin(stopping)).await
}

async fn set_health(health: &HealthReporter, status: ServingStatus) {
    for service in ["", wire::ServiceServer::<Sessions>::NAME] {
        health.set_service_status(service, status).await;
    }
}
