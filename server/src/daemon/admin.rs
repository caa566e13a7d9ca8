//! The admin port: probes, metrics and status.

use std::io;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use tokio::net::TcpListener;

use super::Shared;

pub async fn serve(listener: TcpListener, shared: Arc<Shared>) -> io::Result<()> {
    let routes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .route("/status", get(async |State(shared): State<Arc<Shared>>| Json(shared.status())));
    axum::serve(listener, routes.with_state(shared)).await
}

async fn readiness(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    if shared.is_ready() { (StatusCode::OK, "ready\n") } else { (StatusCode::SERVICE_UNAVAILABLE, "stopping\n") }
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    let text = shared.render_metrics().map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()));
    ([(CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)
}
