//! TLS for the gRPC port, with certificates that can be renewed while it runs.

mod certificates;
mod files;

use std::io;
use std::sync::Arc;
use std::time::Duration;

pub use certificates::Certificates;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::{AlertDescription, CertificateError, Error};
use tracing::debug;

use super::connection::Connection;
use crate::session::Shared;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);
const LINGER_TIME: Duration = Duration::from_secs(1);
/// Without a new connection, the files are read this often, for the sake of the sessions that are open.
const RENEWAL_INTERVAL: Duration = Duration::from_secs(1);

pub fn secure(
    mut plain: mpsc::Receiver<Connection>,
    certificates: Arc<Certificates>,
    shared: Arc<Shared>,
) -> mpsc::Receiver<Connection> {
    let (accepted, connections) = mpsc::channel(1);
    tokio::spawn(async move {
        loop {
            let arrival = timeout(RENEWAL_INTERVAL, plain.recv()).await;
            for fault in certificates.renew() {
                shared.warn_now_and_then("keeping the certificates that were loaded", "", &format!("{fault:#}"));
            }
            let stream = match arrival {
                Ok(Some(stream)) => stream,
                Ok(None) => return,
                Err(_) => continue,
            };
            match certificates.acceptor() {
                // Side by side, so that a silent client holds up nobody.
                Ok(acceptor) => _ = tokio::spawn(handshake(acceptor, stream, accepted.clone(), shared.clone())),
                Err(error) => count_failure(&shared, &stream.peer.caller.host(), &format!("{error:#}")),
            }
        }
    });
    connections
}

async fn handshake(acceptor: TlsAcceptor, stream: Connection, accepted: mpsc::Sender<Connection>, shared: Arc<Shared>) {
    let peer = stream.peer.caller.host();
    match timeout(HANDSHAKE_TIME, acceptor.accept(stream).into_fallible()).await {
        // The server may have stopped meanwhile.
        Ok(Ok(stream)) => _ = accepted.send(Connection::tls(stream)).await,
        Ok(Err((error, mut stream))) => {
            report(&shared, &peer, &error);
            // Closing with data unread would reset the connection, and the client might lose the alert.
            let _ = timeout(LINGER_TIME, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
        }
        Err(_) => debug!(peer, "a TLS handshake timed out"),
    }
}

/// Probes and port scans break off or send rubbish, and only what a real client does deserves a warning.
fn report(shared: &Shared, peer: &str, error: &io::Error) {
    use AlertDescription::*;
    let reason = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(Error::NoCertificatesPresented) => "the client has no certificate, and tls.client_ca demands one",
        Some(Error::InvalidCertificate(CertificateError::Expired | CertificateError::ExpiredContext { .. })) => {
            "the client's certificate has expired"
        }
        Some(Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature)) => {
            "the client's certificate is not signed by tls.client_ca"
        }
        Some(fault @ Error::InvalidCertificate(_)) => {
            &format!("the client's certificate is invalid: {}", files::explain(fault.clone()))
        }
        Some(Error::AlertReceived(UnknownCA | DecryptError)) => "the client does not trust the CA that signed tls.cert",
        Some(Error::AlertReceived(CertificateExpired)) => "the client says that tls.cert has expired",
        Some(Error::AlertReceived(BadCertificate)) => "the client rejects tls.cert; does it hold the name in its URL?",
        Some(Error::InvalidMessage(_)) => "the client does not speak TLS; a shim's URL must start with https://",
        _ => return debug!(peer, %error, "a TLS handshake broke off"),
    };
    count_failure(shared, peer, reason);
}

fn count_failure(shared: &Shared, peer: &str, reason: &str) {
    shared.metrics.sessions_failed.with_label_values(&["tls"]).inc();
    shared.warn_now_and_then("a TLS handshake failed", peer, reason);
}
