//! The admin routes: probes, metrics and status. They answer on the admin port, and beside gRPC on a Unix socket.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{CONTENT_TYPE, HOST};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use tokio::sync::mpsc;
use tonic::transport::Server;

use super::caller::Caller;
use super::connection::Peer;
use super::http;
use super::listener::Listener;
use crate::session::Shared;
use crate::status::SESSIONS_HIDDEN;

/// It goes on while the server drains, for the probes.
pub async fn serve(listener: Listener, shared: Arc<Shared>) -> anyhow::Result<()> {
    let (accepted, connections) = mpsc::channel(1);
    tokio::spawn(http::accept(listener, accepted, shared.clone()));
    let server = Server::builder().accept_http1(true);
    http::serve(server, routes(shared).into(), connections, Box::pin(std::future::pending())).await
}

pub fn routes(shared: Arc<Shared>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .route("/status", get(status))
        .with_state(shared)
}

async fn readiness(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    if shared.is_ready() { (StatusCode::OK, "ready\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "stopping\n") }
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    let text = shared.render_metrics().map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()));
    ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)
}

async fn status(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let caller = request.extensions().get::<Peer>().map_or(Caller::Unknown, |peer| peer.caller);
    let mut headers = request.headers().clone();
    // That is where HTTP/2 names the host.
    if let Some(authority) = request.uri().authority() {
        let host = HeaderValue::from_str(authority.as_str()).expect("an authority is visible ASCII");
        headers.entry(HOST).or_insert(host);
    }
    let config = shared.config.clone();
    let check = tokio::task::spawn_blocking(move || caller.may_see_names(&headers, config.server.admin_token.as_ref()));
    let may_see_names = check.await.unwrap_or(false);
    let mut status = shared.status();
    if may_see_names {
        return Json(status).into_response();
    }
    status.sessions.clear();
    ([(SESSIONS_HIDDEN, "true")], Json(status)).into_response()
}
