//! The admin routes: probes, metrics and status. They answer on the admin port, and beside gRPC on a Unix socket.

use std::io;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Extensions, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use tonic::transport::server::UdsConnectInfo;

use super::caller::Caller;
use super::listener::Listener;
use crate::session::Shared;
use crate::status::SESSIONS_HIDDEN;

pub async fn serve(listener: Listener, shared: Arc<Shared>) -> io::Result<()> {
    let service = routes(shared).into_make_service_with_connect_info::<Caller>();
    match listener {
        Listener::Tcp(listener) => axum::serve(listener, service).await,
        Listener::Unix(listener) => axum::serve(listener, service).await,
    }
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
    let caller = caller(request.extensions());
    let headers = request.headers().clone();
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

fn caller(connection: &Extensions) -> Caller {
    if let Some(ConnectInfo(caller)) = connection.get() {
        return *caller;
    }
    connection.get::<UdsConnectInfo>().and_then(|socket| socket.peer_cred).into()
}
